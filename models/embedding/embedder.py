"""The frozen backbone as a torch module. On a CPU it runs once, to be exported for ONNX Runtime."""

import hashlib
import warnings
from pathlib import Path

import numpy as np
import torch

from ...configs.io.errors import RarefindError
from ..regions import PART_SIZES
from .weights import load_timm

# At 64 pixels the last stage of a ResNet sees too coarsely to add anything, and is a quarter of the cost.
STRIDES = (8, 16)


class Embedder(torch.nn.Module):
    """Crops and masks (N, 3 or 1, side, side; 0 to 1) to features averaged over the masked object."""

    def __init__(self, name: str) -> None:
        super().__init__()
        strides = load_timm(name, features_only=True).feature_info.reduction()
        if not set(STRIDES) <= set(strides):
            raise RarefindError(f"The network '{name}' has no stages at strides 8 and 16. Use a convolutional one.")
        self.network = load_timm(name, features_only=True, out_indices=[strides.index(s) for s in STRIDES])
        config = self.network.pretrained_cfg
        self.mean, self.deviation = (
            torch.nn.Parameter(torch.tensor(config[key]).view(1, 3, 1, 1)) for key in ("mean", "std")
        )
        # A wider or narrower network than ResNet-18 gives an even sample of its channels.
        self.channels = [
            np.linspace(0, count - 1, size).round().astype(int).tolist()
            for count, size in zip(self.network.feature_info.channels(), PART_SIZES, strict=False)
        ]
        self.eval().requires_grad_(False)

    def forward(self, crops: torch.Tensor, masks: torch.Tensor) -> torch.Tensor:
        pooled = []
        stages = self.network((crops - self.mean) / self.deviation)
        for stage, stride, channels in zip(stages, STRIDES, self.channels, strict=True):
            weights = torch.nn.functional.avg_pool2d(masks, stride) + 1e-3
            pooled.append(((stage * weights).sum((2, 3)) / weights.sum((2, 3)))[:, channels])
        return torch.cat(pooled, dim=1)

    def digest(self) -> str:
        hashed = hashlib.sha256()
        for tensor in self.state_dict().values():
            hashed.update(tensor.numpy().tobytes())
        return hashed.hexdigest()[:16]

    def export(self, path: Path, side: int) -> None:
        example = torch.zeros(1, 3, side, side), torch.zeros(1, 1, side, side)
        names = ["crops", "masks"]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the tracing exporter is deprecated, but needs no further package
            axes = {name: {0: "count"} for name in names}
            torch.onnx.export(self, example, str(path), input_names=names, dynamic_axes=axes, dynamo=False)
