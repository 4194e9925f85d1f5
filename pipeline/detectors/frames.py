"""Still frames of labelled clips, with boxes: what Faster R-CNN trains on, and what the COCO export holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import NDArray

from ...clips.catalogue import Video
from ...clips.media.recording import Recording
from ...configs.io.files import admit, replacing
from ...labels.entries import Answer
from ...models.regions import Box, box_of
from ..runtime.progress import notice, progress
from ..runtime.workers import Failure, LocalPool
from ..store.feature_cache import region_seconds
from ..store.workspace import Workspace, name_absent_sources
from .default import LEAST_SEEN_CHANGE, DefaultDetector

MAX_REJECTED_CLIPS = 3000
FRAME_NAME = re.compile(r"([0-9a-f]{16})-(\d+)\.jpg$")


@dataclass(frozen=True)
class Frame:
    clip: int
    video: Video
    seconds: float
    box: Box
    is_target: bool  # if not, the box is only what drew the default detector's eye

    @property
    def name(self) -> str:
        return f"{self.video.row.fingerprint}-{round(self.seconds * 1000)}.jpg"


def labelled_frames(default: DefaultDetector, answers: NDArray[np.int8]) -> list[Frame]:
    """Easy positives with their boxes, and rejected clips. Hard positives are left out."""
    labels, timeline = default.setup.labels, default.timeline
    drawn = {clip: {each.start_s: cast(Box, tuple(each.box)) for each in boxes} for clip, boxes in labels.boxes.items()}
    rejected = np.flatnonzero(answers == Answer.NO)
    rejected = np.sort(
        rejected[np.argsort(-default.ratings["strengths"][rejected], kind="stable")[:MAX_REJECTED_CLIPS]]
    )
    is_easy = default.for_training(answers) == Answer.YES
    is_easy[list(drawn)] = answers[list(drawn)] == Answer.YES
    clips = np.concatenate([np.flatnonzero(is_easy), rejected])
    regions = default.features.regions(clips)
    best = default.ratings["slots"][clips].astype(np.int64)
    views, frames = regions.same_place_as(best), []
    for row, clip in enumerate(clips.tolist()):
        video, (start_s, _) = timeline.locate(clip)
        is_target = bool(answers[clip] == Answer.YES)
        # A region is the outline of what changed, so its box is already tight around the object.
        own = regions.records[row][views[row] if is_target else [best[row]]]
        boxes = {
            region_seconds(video, start_s, r): box_of(r)
            for r in own
            if not is_target or r["change"] > LEAST_SEEN_CHANGE
        }
        boxes = drawn.get(clip, boxes) if is_target else boxes
        frames += [Frame(clip, video, seconds, box, is_target) for seconds, box in boxes.items()]
    return frames


StillJob = tuple[Recording, float, int, Path]


def _save_still(job: StillJob) -> None:
    from ...clips.media.previews import to_jpeg

    recording, seconds, pixels, out = job
    image = recording.still(seconds, pixels)
    with replacing(out) as partial:
        partial.write_bytes(to_jpeg(image))


def save_stills(workspace: Workspace, frames: Sequence[Frame], folder: Path, pixels: int) -> list[Frame]:
    """Write those that are not in `folder` yet, and return the frames that now are."""
    missing = [frame for frame in frames if not (folder / frame.name).exists()]
    admit(*(folder / frame.name for frame in missing))
    name_absent_sources([frame.video for frame in missing])
    videos = {f.video.id: f.video for f in missing}
    at_hand = {number: workspace.recording(video) for number, video in videos.items() if workspace.holds(video)}
    jobs = [(at_hand[f.video.id], f.seconds, pixels, folder / f.name) for f in missing if f.video.id in at_hand]
    scan = workspace.settings.scan
    with LocalPool(scan.workers, scan.stall_seconds) as pool, progress("Reading frames", len(jobs)) as advance:
        for job, outcome in pool.run(_save_still, jobs):
            if isinstance(outcome, Failure):
                notice(f"{job[0].path} {outcome.reason}")
            advance(1)
    return [frame for frame in frames if (folder / frame.name).exists()]
