"""Arrays that are slow to compute, kept in the project's cache folder under a key for what they came from."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...configs.io.files import replacing, through
from ...labels.entries import ANY_TARGET
from ..runtime.caching import Arrays


def load_cache(path: Path, key: str | None = None) -> Arrays | None:
    """None if the file is missing, damaged (each array has a checksum), or was computed from something else."""
    with suppress(Exception), path.open("rb") as file, np.load(file) as stored:  # damage raises a dozen kinds
        if key is None or stored["key"] == key:
            return {name: stored[name] for name in stored.files if name != "key"}
    return None


def save_cache(path: Path, key: str, arrays: Arrays) -> None:
    named: dict[str, Any] = {"key": key, **arrays}
    # A project that cannot be written can still be read.
    with suppress(RarefindError), through(None), replacing(path) as partial:
        np.savez(partial, **named)


@dataclass(frozen=True)
class DiskCache:
    folder: Path
    target: str = ANY_TARGET

    def _path(self, name: str) -> Path:
        return self.folder / (f"{name}-{digest(self.target)[:8]}.npz" if self.target else f"{name}.npz")

    def holds(self, name: str) -> bool:
        return self._path(name).exists()

    def load(self, name: str, key: str) -> Arrays | None:
        return load_cache(self._path(name), key)

    def save(self, name: str, key: str, arrays: Arrays) -> None:
        save_cache(self._path(name), key, arrays)
