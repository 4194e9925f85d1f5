"""DETR as published, trained on COCO."""

from collections.abc import Sequence

import torch

from ....configs.io.errors import RarefindError
from ...devices import mixed_precision
from . import Detection, Image, Spec, as_detections, class_numbers

DEFAULT_WEIGHTS = "facebook/detr-resnet-50"
SHORT_SIDES = (480, 800)  # the range that it was trained on; enlarging small frames further only costs time


class Detr:
    def __init__(self, spec: Spec) -> None:
        try:
            import transformers
        except ImportError as error:
            raise RarefindError('DETR needs transformers. In rarefind\'s folder, run: pip install ".[detr]"') from error
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        name = spec.weights or DEFAULT_WEIGHTS
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(name)
            model = transformers.AutoModelForObjectDetection.from_pretrained(name, use_safetensors=True)
        except (OSError, ValueError) as error:
            raise RarefindError(
                f"'{name}' could not be loaded. Connect to the internet once, or download "
                f"https://huggingface.co/{DEFAULT_WEIGHTS} into a folder and give it with --weights."
            ) from error
        self._model, self._device = model.to(spec.device).eval(), spec.device
        names = model.config.id2label
        self._classes = class_numbers(spec.classes or ["bird"], [names.get(n, "") for n in range(max(names) + 1)])

    def detect(self, images: Sequence[Image]) -> list[list[Detection]]:
        size = {
            "shortest_edge": min(max(SHORT_SIDES[0], min(images[0].shape[:2])), SHORT_SIDES[1]),
            "longest_edge": 1333,
        }
        inputs = self._processor(images=list(images), size=size, return_tensors="pt").to(self._device)
        with torch.inference_mode(), mixed_precision(self._device):
            output = self._model(**inputs)
        # Each query's belief in the wanted classes, even where it prefers another: that still ranks faint birds.
        confidences = output.logits.float().softmax(-1)[..., self._classes].sum(-1).cpu()
        middles, sides = output.pred_boxes.float().cpu().split(2, dim=-1)
        corners = torch.cat([middles - sides / 2, middles + sides / 2], dim=-1).clamp(0, 1)
        return [
            as_detections(image, boxes * torch.tensor(image.shape[1::-1] * 2), own, torch.zeros(len(own)), [0])
            for image, boxes, own in zip(images, corners, confidences, strict=True)
        ]
