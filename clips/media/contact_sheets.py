"""Photos as one picture to hand out. It has none of their tags, such as the place."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from ...configs.io.files import replacing
from .previews import MARK_COLOUR, Box, mark, to_jpeg
from .recording import Recording
from .video.info import UnreadableVideo, fitted_size
from .video.pictures import Image

MOST_COLUMNS = 4


def save_contact_sheet(
    photos: Sequence[Recording],
    boxes: Sequence[Box | None],
    max_pixels: int,
    out: Path,
    on_progress: Callable[[], None],
) -> None:
    """Each photo has `max_pixels` at most, and its box marked. Several are numbered, and set in rows."""
    if len(photos) == 1:
        sheet = _marked(photos[0], boxes[0], max_pixels)
    else:
        width, height = fitted_size(photos[0].info, max_pixels)
        columns = min(MOST_COLUMNS, math.ceil(math.sqrt(len(photos))))
        sheet = np.zeros((math.ceil(len(photos) / columns) * height, columns * width, 3), np.uint8)
        for place, (photo, box) in enumerate(zip(photos, boxes, strict=True)):
            on_progress()
            row, column = divmod(place, columns)
            cell = sheet[row * height : (row + 1) * height, column * width : (column + 1) * width]
            words = f"{place + 1} is missing"
            with suppress(UnreadableVideo):
                cell[:] = cv2.resize(_marked(photo, box, max_pixels), (width, height), interpolation=cv2.INTER_AREA)
                words = str(place + 1)
            _number(cell, words)
    with replacing(out) as partial:
        partial.write_bytes(to_jpeg(sheet))


def _marked(photo: Recording, box: Box | None, max_pixels: int) -> Image:
    image = photo.still(0, max_pixels)
    if box and not photo.withholds(0):
        mark(image, box)
    return image


def _number(cell: Image, words: str) -> None:
    """On a plate, since cameras print their own figures along the edges."""
    scale = cell.shape[0] / 300
    weight = max(1, round(2 * scale))
    (width, height), margin = cv2.getTextSize(words, cv2.FONT_HERSHEY_SIMPLEX, scale, weight)
    cell[: height + 2 * margin, : width + 2 * margin] = MARK_COLOUR
    cv2.putText(cell, words, (margin, height + margin), cv2.FONT_HERSHEY_SIMPLEX, scale, (0, 0, 0), weight, cv2.LINE_AA)
