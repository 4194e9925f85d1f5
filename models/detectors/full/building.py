"""Building a detector by its name. Only that imports torch."""

from ....configs.io.errors import require_choice
from . import TRAINABLE, FrameModel, Spec, TrainableModel


def build_trainable(spec: Spec) -> TrainableModel:
    require_choice(spec.name, TRAINABLE, "trainable detector")
    import torch

    torch.manual_seed(0)  # the new layers start alike each time, so the same labels give the same model
    if spec.name == "detectron2":
        from .with_detectron2 import Detectron2

        return Detectron2(spec)
    from .with_torchvision import TorchvisionRcnn

    return TorchvisionRcnn(spec)


def build(spec: Spec) -> FrameModel:
    if spec.name == "detr":
        from .detr import Detr

        return Detr(spec)
    if spec.name == "coco":
        from .with_torchvision import TorchvisionRcnn

        return TorchvisionRcnn(spec)
    return build_trainable(spec)
