"""Looks: tiny grey pictures, by which a copy that was encoded again, shrunk or drawn on is still like its original."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from .video.pictures import Image

LOOK_SIZE = (16, 12)
LEAST_SPREAD = 2.0  # grey levels; flatter pictures, such as those of night, are all alike
CLOSE_SPREADS = 0.25
SHARE_NOT_DRAWN_ON = 0.75


def look_of(grey: "Image") -> bytes:
    import cv2

    return cv2.resize(grey, LOOK_SIZE, interpolation=cv2.INTER_AREA).tobytes()


def likeness(looks: list[bytes], to: bytes) -> NDArray[np.float64]:
    """For each look, the share of its cells that are close to those of `to`, whatever its brightness and contrast."""
    cells = np.frombuffer(b"".join([to, *looks]), np.uint8).reshape(len(looks) + 1, -1).astype(np.float64)
    low, middle, high = np.percentile(cells, [15, 50, 85], axis=1, keepdims=True)
    spreads = high - low
    evened = (cells - middle) / np.maximum(spreads, LEAST_SPREAD)
    is_close = abs(evened[1:] - evened[0]) <= CLOSE_SPREADS
    return np.asarray(is_close.mean(axis=1) * (np.minimum(spreads[1:, 0], spreads[0, 0]) >= LEAST_SPREAD))
