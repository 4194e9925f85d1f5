"""JSON from other tools: MegaDetector's results, and COCO boxes."""

from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...clips.timeline import Timeline
from ...configs.io.errors import RarefindError
from ...configs.io.files import MEGABYTE, require_small
from ...models.detectors.full import class_numbers
from ...models.regions import Box, Records
from ..runtime.progress import counted, notice
from .rescoring import DETECTION

MAX_JSON_BYTES = 1000 * MEGABYTE
FrameNumber = Annotated[int, Field(ge=0, le=10**9)]


class Strict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


Model = TypeVar("Model", bound=Strict)


def _read(path: Path, model: type[Model], what: str) -> Model:
    require_small(path, MAX_JSON_BYTES)
    try:
        return model.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top"
        raise RarefindError(f"{path} is not {what}: at {where}, {first['msg']}. Export it again.") from error


class _Found(Strict):
    category: str
    conf: float = Field(ge=0, le=1)
    bbox: tuple[float, float, float, float]
    frame_number: FrameNumber | None = None
    classifications: list[tuple[str, float]] = []


class _Video(Strict):
    file: str
    detections: list[_Found] | None = None
    frames_processed: list[FrameNumber] = []


class _Results(Strict):
    images: list[_Video]
    detection_categories: dict[str, str]
    classification_categories: dict[str, str] = {}


def read_megadetector(path: Path, timeline: Timeline, classes: tuple[str, ...]) -> Records:
    """Each clip's best detection. A file may list only a video's best frame, so silence about a clip is no score."""
    results = _read(path, _Results, "MegaDetector's output")
    names = [*results.detection_categories.values(), *results.classification_categories.values()]
    wanted = {names[number] for number in class_numbers(classes or ["animal"], names)}
    best: dict[tuple[int, int], tuple[float, float, Box]] = {}
    unknown = []
    for entry in results.images:
        try:
            video = timeline.find_video(entry.file, suggesting=False)
        except RarefindError:
            unknown.append(entry.file)
            continue
        found: list[tuple[int, float, Box]] = []
        if entry.detections == []:
            found = [(frame, 0.0, (0, 0, 1, 1)) for frame in entry.frames_processed]
        for each in entry.detections or []:
            if each.frame_number is None:
                raise RarefindError(f"{path} has no frame numbers for {entry.file}. Export it in format 1.5 or later.")
            beliefs = [float(results.detection_categories.get(each.category) in wanted)]
            beliefs += [p for n, p in each.classifications if results.classification_categories.get(n) in wanted]
            x, y, width, height = each.bbox
            found += [(each.frame_number, each.conf * max(beliefs), (x, y, x + width, y + height))] * (max(beliefs) > 0)
        for frame, confidence, box in found:
            seconds = frame / video.row.frame_rate
            if (clip := video.grid.clip_at(seconds)) < video.grid.count:
                best[video.id, clip] = max(best.get((video.id, clip), (-1.0, 0.0, box)), (confidence, seconds, box))
    if not best:
        example = f", such as {unknown[0]}" if unknown else ""
        raise RarefindError(
            f"{path} has no results for the videos in this project{example}. Check its paths and classes."
        )
    if unknown:
        notice(f"{counted(len(unknown), 'file')} in {path} could not be matched to one video, such as {unknown[0]}.")
    return np.array([(*clip, *values) for clip, values in best.items()], DETECTION)


class _Image(Strict):
    id: str
    file_name: str
    width: int = Field(gt=0)
    height: int = Field(gt=0)


class _Annotation(Strict):
    image_id: str
    bbox: tuple[float, float, float, float]


class _Coco(Strict):
    images: list[_Image]
    annotations: list[_Annotation]


def read_coco(path: Path) -> dict[Path, list[Box]]:
    """Each picture with its boxes. Every box is taken for the target."""
    coco = _read(path, _Coco, "a COCO file")
    images = {image.id: image for image in coco.images}
    boxes: dict[str, list[Box]] = {name: [] for name in images}
    for annotation in coco.annotations:
        x, y, width, height = annotation.bbox
        if (image := images.get(annotation.image_id)) is None or width <= 0 or height <= 0:
            raise RarefindError(
                f"{path} has an empty box, or one for an unlisted image ({annotation.image_id}). Remove it."
            )
        boxes[image.id].append(
            (x / image.width, y / image.height, (x + width) / image.width, (y + height) / image.height)
        )
    files = {path.parent / image.file_name.replace("\\", "/"): boxes[image.id] for image in coco.images}
    if missing := next((file for file in files if not file.is_file()), None):
        raise RarefindError(f"{path} names {missing}, which does not exist. Keep the pictures beside it.")
    return files
