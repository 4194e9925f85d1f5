"""Reading JSON from other tools, and COCO boxes."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...configs.io.errors import RarefindError
from ...configs.io.files import MEGABYTE, require_small
from ...models.regions import Box

MAX_JSON_BYTES = 1000 * MEGABYTE


class Strict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


Model = TypeVar("Model", bound=Strict)


def read_json(path: Path, model: type[Model], what: str) -> Model:
    require_small(path, MAX_JSON_BYTES)
    try:
        return model.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top"
        raise RarefindError(f"{path} is not {what}: at {where}, {first['msg']}. Export it again.") from error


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
    coco = read_json(path, _Coco, "a COCO file")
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
