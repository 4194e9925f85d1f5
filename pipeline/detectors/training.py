"""`rarefind train`: gathering a target's examples, and fine-tuning a Faster R-CNN on them."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError, require_choice
from ...configs.io.files import write_text
from ...configs.settings import DetectorSettings
from ...labels.entries import Answer
from ...models.detectors.full import SIZES, TRAINABLE, Detector, Spec, build_trainable
from ...models.devices import choose_device
from ..runtime.progress import counted, notice, progress
from ..search import Search
from ..store.workspace import Workspace
from .frames import FRAME_NAME, Frame, labelled_frames, save_stills
from .outside_files import read_coco
from .starts import target_folder

if TYPE_CHECKING:
    from ...models.detectors.full.training import Example

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Trained:
    name: str
    size: str
    version: str
    positive_frames: int
    negative_frames: int
    held_out_videos: int
    precision: float | None  # among held-out clips with a confidence of 0.5 or more
    average_precision: float | None

    def __str__(self) -> str:
        frames = f"{self.positive_frames:,} frames with the target and {self.negative_frames:,} without"
        text = f"{self.name} ({self.size}) is trained on {frames}."
        if self.average_precision is None:
            return f"{text} Precision cannot be measured until at least two videos have a clip labelled yes."
        precision = (
            "no clip reached a confidence of 0.5" if self.precision is None else f"precision is {self.precision:.0%}"
        )
        return (
            f"{text} On the labelled clips of {counted(self.held_out_videos, 'video')} that it did not train on, "
            f"{precision}, and average precision is {self.average_precision:.2f}."
        )


def model_path(workspace: Workspace, target: str, name: str) -> Path:
    return target_folder(workspace, target) / f"{name}.safetensors"


def trained_model(workspace: Workspace, target: str, name: str) -> Trained | None:
    path = model_path(workspace, target, name)
    try:
        return Trained(**json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))) if path.exists() else None
    except (OSError, ValueError, TypeError):
        return None


def spec_of(workspace: Workspace, options: DetectorSettings, device: str | None) -> Spec:
    # Somebody who gave the scan a folder of ResNet-18, for want of internet, should not be sent online here.
    folder = workspace.backbone_name if options.size == "small" else ""
    is_resnet18 = Path(folder, "config.json").is_file() and '"resnet18"' in Path(folder, "config.json").read_text(
        "utf-8"
    )
    return Spec(
        options.name, options.size, workspace.file_or_name(options.weights), workspace.file_or_name(options.config),
        tuple(options.classes), device or workspace.settings.scan.device, folder if is_resnet18 else "",
    )  # fmt: skip


def train(search: Search, options: DetectorSettings, device: str | None, coco: Path | None) -> Trained:
    require_choice(options.name, TRAINABLE, "trainable detector")
    from ...models.detectors.full.training import Example, fit, save_weights

    workspace, target, size = search.workspace, search.labels.target, SIZES[options.size]
    spec = spec_of(workspace, options, device)
    spec = replace(spec, config="", device=choose_device(spec.device))
    given, redrawn = _coco_examples(search, coco) if coco else ([], set())
    folder = workspace.folder / "cache" / f"frames-{options.size}"
    frames = save_stills(workspace, [f for f in labelled_frames(search) if f.clip not in redrawn], folder, size.pixels)
    held_out = _held_out_videos(frames)
    kept = [frame for frame in frames if frame.video.id not in held_out]
    examples = given + [Example(folder / f.name, [f.box] * f.is_target, f.box) for f in kept]
    if not (positives := sum(bool(example.boxes) for example in examples)):
        raise RarefindError(
            "There is no clip labelled yes to train on, or its drive is not plugged in. Label a list first."
        )
    steps = options.steps or size.steps
    version = digest(spec.name, spec.size, spec.weights, steps, [(e.image.name, e.boxes) for e in examples])
    if (before := trained_model(workspace, target, spec.name)) and before.version == version:
        return before
    detector, path = build_trainable(spec), model_path(workspace, target, spec.name)
    checkpoint = workspace.folder / "cache" / f"training-{version}.safetensors"
    notice(f"{'Resuming' if checkpoint.exists() else 'Starting'} {steps:,} steps of training on the {spec.device}.")
    with progress("Training", steps) as advance:
        done = 0

        def on_step(step: int) -> None:
            nonlocal done
            advance(step - done)
            done = step

        fit(detector, examples, size, steps, spec.device, checkpoint, on_step)
    precisions = _precisions(detector, [frame for frame in frames if frame.video.id in held_out], folder, size.pixels)
    trained = Trained(spec.name, spec.size, version, positives, len(examples) - positives, len(held_out), *precisions)
    path.with_suffix(".json").unlink(missing_ok=True)  # or a kill could pair the new weights with the old version
    save_weights(detector.model, path)
    write_text(path.with_suffix(".json"), json.dumps(asdict(trained)))
    for old in checkpoint.parent.glob("training-*.safetensors"):
        old.unlink()
    return trained


def _coco_examples(search: Search, path: Path) -> tuple[list["Example"], set[int]]:
    """Also gives the clips whose frames came from `export coco`, and so have had their boxes redrawn."""
    from ...models.detectors.full.training import Example

    videos = {video.row.fingerprint: video for video in search.timeline.videos}
    examples, redrawn = [], set[int]()
    for file, boxes in read_coco(path).items():
        if (named := FRAME_NAME.search(file.name)) and named[1] in videos:
            clips = search.timeline.clips_in(videos[named[1]].id, int(named[2]) / 1000, int(named[2]) / 1000)
            if (search.answers[clips] == Answer.HARD).any():
                continue
            redrawn.update(clips)
        examples.append(Example(file, boxes, boxes[0] if boxes else (0.4, 0.4, 0.6, 0.6)))
    return examples, redrawn


def _held_out_videos(frames: Sequence[Frame]) -> set[int]:
    """Whole videos, since neighbouring frames are near-copies. Fingerprints make the choice arbitrary but steady."""
    held_out: set[int] = set()
    with_target = {frame.video.id for frame in frames if frame.is_target}
    for wanted in (True, False) if len(with_target) > 1 else ():
        videos = sorted(
            {(f.video.row.fingerprint, f.video.id) for f in frames if (f.video.id in with_target) == wanted}
        )
        held_out |= {number for _, number in videos[: max(wanted, math.floor(HELD_OUT_SHARE * len(videos) + 0.5))]}
    return held_out


def _precisions(
    detector: Detector, frames: Sequence[Frame], folder: Path, pixels: int
) -> tuple[float | None, float | None]:
    from sklearn.metrics import average_precision_score

    from ...models.detectors.full.training import read_image

    one_each = list({frame.clip: frame for frame in reversed(frames)}.values())  # or positives would get more tries
    if not one_each:
        return None, None
    scores = np.zeros(len(one_each))
    with progress("Checking on other videos", len(one_each)) as advance:
        for row, frame in enumerate(one_each):
            found = detector.detect([read_image(folder / frame.name, pixels)])[0]
            scores[row] = max((detection.confidence for detection in found), default=0)
            advance(1)
    truth = np.array([frame.is_target for frame in one_each])
    precision = float(truth[scores >= 0.5].mean()) if (scores >= 0.5).any() else None
    return precision, float(average_precision_score(truth, scores))
