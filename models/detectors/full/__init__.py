"""Detectors that look at whole frames. Importing this package does not import torch; building a detector does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ....configs.io.errors import require_choice
from ...embedding.weights import BACKBONE, LARGE_BACKBONE
from ...regions import Box

Image = NDArray[np.uint8]
TRAINABLE = ("faster-rcnn", "detectron2")


class Detection(NamedTuple):
    box: Box
    confidence: float


@dataclass(frozen=True)
class Size:
    backbone: str
    depth: int
    pixels: int  # frames are shrunk to about this many
    crop_side: int | None  # train on squares of this side, or on whole frames
    pyramid_channels: int
    head_width: int
    anchors: tuple[int, ...]
    proposals: int
    batch: int
    steps: int
    learning_rate: float


SIZES = {
    "small": Size(BACKBONE, 18, 640 * 360, 160, 64, 256, (16, 32, 64, 128, 256), 64, 8, 400, 3e-4),
    "r50-fpn": Size(LARGE_BACKBONE, 50, 1333 * 750, None, 256, 1024, (32, 64, 128, 256, 512), 1000, 4, 5000, 1e-4),
}


@dataclass(frozen=True)
class Spec:
    """Enough to build a detector in any process."""

    name: str
    size: str = "small"
    weights: str = ""
    config: str = ""
    classes: tuple[str, ...] = ()
    device: str = "cpu"
    backbone: str = ""  # a folder to use in place of the size's download
    trained: bool = False  # `weights` came from `rarefind train`
    may_unpickle: bool = False  # the user named `weights` just now, so they may be a pickle, which can run code

    @property
    def pixels(self) -> int:
        return SIZES[self.size if self.name in TRAINABLE and not self.config else "r50-fpn"].pixels


class FrameModel(Protocol):
    def detect(self, images: Sequence[Image]) -> list[list[Detection]]:
        """Boxes with confidences for each RGB image."""


class TrainableModel(FrameModel, Protocol):
    model: Any

    def loss(self, images: Sequence[Image], boxes: Sequence[NDArray[np.float32]]) -> Any:
        """`boxes` has a (count, 4) array of pixels for each image, which is empty for a negative."""


def class_numbers(wanted: Sequence[str], names: Sequence[str]) -> list[int]:
    known = [name.casefold() for name in names]
    for name in wanted:
        require_choice(name.casefold(), known, "class")
    return [known.index(name.casefold()) for name in wanted]


def as_detections(image: Image, boxes: Any, confidences: Any, labels: Any, classes: Sequence[int]) -> list[Detection]:
    """From torch's pixel boxes."""
    height, width = image.shape[:2]
    return [
        Detection((left / width, top / height, right / width, bottom / height), confidence)
        for (left, top, right, bottom), confidence, label in zip(
            boxes.tolist(), confidences.tolist(), labels.tolist(), strict=True
        )
        if label in classes
    ]
