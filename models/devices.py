"""Choosing where torch computes, and carrying on when a GPU's memory runs out."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from ..configs.io.errors import RarefindError, require_choice

Item = TypeVar("Item")
Result = TypeVar("Result")


def choose_device(name: str, worth_importing_torch: bool = True) -> str:
    """The scan passes False: with no NVIDIA driver in sight it would pay seconds of start-up to learn nothing."""
    require_choice(name, ["auto", "cpu", "cuda", "mps"], "device")
    if name == "cpu" or (name == "auto" and not worth_importing_torch and not shutil.which("nvidia-smi")):
        return "cpu"
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        return next((device for device, is_present in present.items() if is_present), "cpu")
    if not present[name]:
        raise RarefindError(f"torch finds no '{name}' device here. Use the device 'cpu', or install its driver.")
    return name


def mixed_precision(device: str) -> AbstractContextManager[Any]:
    import torch

    return torch.autocast("cuda" if device == "cuda" else "cpu", enabled=device == "cuda")


def is_out_of_memory(error: RuntimeError) -> bool:
    return "out of memory" in str(error).lower()  # MPS raises a plain RuntimeError


class Batcher:
    """Runs a model over items in batches, and halves the batch for good each time that memory runs out."""

    def __init__(self, size: int) -> None:
        self.size = size

    def run(self, model: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]) -> list[Result]:
        results: list[Result] = []
        while len(results) < len(items):
            try:
                results.extend(model(items[len(results) : len(results) + self.size]))
            except RuntimeError as error:
                self.shrink_after(error)
        return results

    def shrink_after(self, error: RuntimeError) -> None:
        if not is_out_of_memory(error):
            raise error
        if self.size == 1:
            raise RarefindError("The GPU has too little memory even for one picture. Use the device 'cpu'.") from error
        self.size //= 2
