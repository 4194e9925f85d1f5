"""Every detector by name. To add one, write its file and give it a line here."""

from ...configs.io.errors import require_choice
from .default import DefaultDetector
from .detector import Detector, DetectorSetup
from .megadetector import MegaDetector
from .pretrained import PretrainedDetector
from .training import TrainedDetector

DETECTORS: dict[str, type[Detector]] = {
    "default": DefaultDetector,
    "faster-rcnn": TrainedDetector,
    "detectron2": TrainedDetector,
    "detr": PretrainedDetector,
    "coco": PretrainedDetector,
    "megadetector": MegaDetector,
}


def make_detector(setup: DetectorSetup) -> Detector:
    require_choice(setup.options.name, DETECTORS, "detector")
    return DETECTORS[setup.options.name](setup)
