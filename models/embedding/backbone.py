"""Running the backbone. Importing torch takes longer than scanning a short video, so a CPU uses ONNX Runtime."""

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from ...configs.io.files import replacing, write_text
from ..devices import Batcher, choose_device, mixed_precision
from ..regions import Floats

CROP_SIDE = 64
EXPORT_VERSION = 1
Embed = Callable[[Floats, Floats], Floats]


def exported(name: str) -> tuple[Path, str]:
    """The backbone as an ONNX file, made on first use and kept beside the hub's downloads, and its weights' hash."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    weights = Path(name, "model.safetensors")
    stamp = weights.stat().st_mtime_ns if weights.exists() else 0
    key = hashlib.sha256(f"{EXPORT_VERSION} {name} {stamp}".encode()).hexdigest()[:16]
    path = Path(HF_ASSETS_CACHE, "rarefind", f"{key}.onnx")
    with suppress(OSError, ValueError, KeyError):
        facts = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        if facts["checksum"] == zlib.crc32(path.read_bytes()):
            return path, facts["digest"]
    from .embedder import Embedder

    embedder = Embedder(name)
    with replacing(path) as partial:
        embedder.export(partial, CROP_SIDE)
    facts = {"name": name, "digest": embedder.digest(), "checksum": zlib.crc32(path.read_bytes())}
    write_text(path.with_suffix(".json"), json.dumps(facts))
    return path, facts["digest"]


@cache
def load_backbone(name: str, device: str) -> Embed:
    device = choose_device(device, worth_importing_torch=False)
    return _with_onnx(name) if device == "cpu" else with_torch(name, device)


def _with_onnx(name: str) -> Embed:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(exported(name)[0]), options, providers=["CPUExecutionProvider"])

    def embed(crops: Floats, masks: Floats) -> Floats:
        batches = (slice(first, first + 8) for first in range(0, len(crops), 8))  # small enough to stay in cache
        return np.concatenate([session.run(None, {"crops": crops[b], "masks": masks[b]})[0] for b in batches])

    return embed


def with_torch(name: str, device: str) -> Embed:
    import torch

    from .embedder import Embedder

    embedder, batcher = Embedder(name).to(device), Batcher(512)

    def embed(crops: Floats, masks: Floats) -> Floats:
        def some(rows: Sequence[int]) -> list[Floats]:
            with torch.inference_mode(), mixed_precision(device):
                features = embedder(*(torch.from_numpy(array[list(rows)]).to(device) for array in (crops, masks)))
            return list(features.float().cpu().numpy())

        return np.array(batcher.run(some, range(len(crops))))

    return embed
