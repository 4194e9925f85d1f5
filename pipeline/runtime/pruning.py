"""Keeping files that can be made again within a size."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def beyond_limit(paths: Iterable[Path], most_bytes: int) -> list[Path]:
    """The oldest files or folders, without which the others fit. The newest always stays."""
    sized = []
    for path in paths:
        with suppress(OSError):  # it has just been deleted
            size_bytes = sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
            sized.append((path.stat().st_mtime, size_bytes, path))
    excess = []
    total_bytes = 0
    for place, (_, size_bytes, path) in enumerate(sorted(sized, reverse=True)):
        total_bytes += size_bytes
        if place and total_bytes > most_bytes:
            excess.append(path)
    return excess


def delete_quietly(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):  # Windows keeps a file that is open, until next time
            path.unlink()
