"""The closer look: DINOv2 on a region at the footage's own resolution, and on the whole scene.

In 8 bits it takes 60% of the time, and its summaries keep a cosine of 0.99 with the exact ones.
"""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from ..proposals.change import Image
from ..regions import Box, Floats
from .runtime import converted, digest_of, open_session, quantise

CROP_SIZE, SCENE_SIZE = (112, 112), (224, 154)  # width and height, in whole patches of 14 pixels
TIGHT, WIDE = (1.15, 28), (1.5, 72)  # a crop's side over that of its box, and its least side in pixels
LEAST_ASPECT = 0.7
MAX_GAIN = 5
Summarise = Callable[[Image], Floats]  # from a picture of one of the two sizes to its summary and its middle


def exported_close_ups(name: str) -> tuple[dict[tuple[int, int], Path], str]:
    """An ONNX file for each size of picture, and the weights' hash."""
    files = {size: converted(name, str(size), partial(_export, name, size)) for size in (CROP_SIZE, SCENE_SIZE)}
    return {size: path for size, (path, _) in files.items()}, files[CROP_SIZE][1]


def _export(name: str, size: tuple[int, int], path: Path) -> str:
    import torch

    from .embedder import CloseUpEmbedder, to_onnx

    embedder = CloseUpEmbedder(name, size)
    to_onnx(embedder, {"pictures": torch.zeros(1, size[1], size[0], 3, dtype=torch.uint8)}, path)
    quantise(path)
    return digest_of(embedder)


@cache
def load_close_ups(name: str) -> Summarise:
    sessions = {size: open_session(path) for size, path in exported_close_ups(name)[0].items()}

    def summarise(picture: Image) -> Floats:
        session = sessions[picture.shape[1], picture.shape[0]]
        return np.asarray(session.run(None, {"pictures": picture[None]})[0][0], np.float32)

    return summarise


def crop_of(rgb: Image, box: Box, framing: tuple[float, int], size: tuple[int, int] = CROP_SIZE) -> Image:
    """The box and some surroundings. A long animal is squeezed a little, so that it fills more of the square."""
    (height, width), (margin, least_pixels) = rgb.shape[:2], framing
    wanted = margin * (box[2] - box[0]) * width, margin * (box[3] - box[1]) * height
    least = max(least_pixels, LEAST_ASPECT * max(wanted))
    columns, rows = round(min(width, max(least, wanted[0]))), round(min(height, max(least, wanted[1])))
    left = round(np.clip((box[0] + box[2]) / 2 * width - columns / 2, 0, width - columns))
    top = round(np.clip((box[1] + box[3]) / 2 * height - rows / 2, 0, height - rows))
    return fitted(rgb[top : top + rows, left : left + columns], size)


def fitted(rgb: Image, size: tuple[int, int]) -> Image:
    """Resized, and with its contrast stretched, which brings an animal out of night and fog."""
    small = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if rgb.shape[1] > size[0] else cv2.INTER_CUBIC)
    darkest, lightest = np.percentile(small[::2, ::2], [0.5, 99.7])
    gain = min(MAX_GAIN, 235 / max(1, lightest - 0.7 * darkest))
    return np.clip((small - np.float32(0.7 * darkest)) * np.float32(gain), 0, 255).astype(np.uint8)
