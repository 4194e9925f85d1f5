"""Keeping arrays that are slow to compute."""

from collections.abc import Callable
from typing import Any, Protocol

from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


class Cache(Protocol):
    """Holds one set of arrays under each name. `key` says what they were computed from."""

    def load(self, name: str, key: str) -> Arrays | None: ...

    def save(self, name: str, key: str, arrays: Arrays) -> None: ...


class MemoryCache:
    def __init__(self) -> None:
        self._kept: dict[str, tuple[str, Arrays]] = {}

    def load(self, name: str, key: str) -> Arrays | None:
        kept = self._kept.get(name)
        return kept[1] if kept and kept[0] == key else None

    def save(self, name: str, key: str, arrays: Arrays) -> None:
        self._kept[name] = key, arrays


def cached(store: Cache, name: str, key: str, compute: Callable[[], Arrays]) -> Arrays:
    if (arrays := store.load(name, key)) is None:
        arrays = compute()
        store.save(name, key, arrays)
    return arrays
