"""The feature file: one fixed-size record for each clip, in whatever order the pieces were finished.

Records are written and flushed before the database mentions them, so a kill leaves only unclaimed rows,
which the next scan writes over.
"""

import os
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...models.regions import CLIP_RECORD, Records
from .footage import Piece

ROWS_PER_MAPPING = 2048  # each scattered row draws in 64 KB or more around it


class FeatureFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def stamp(self) -> str:
        """Changes whenever anything writes to the file, so that checksums need verifying only then."""
        return f"{self.path.stat().st_size}-{self.path.stat().st_mtime_ns}" if self.path.exists() else "absent"

    def read(self, rows: NDArray[np.integer]) -> Records:
        """Copies of the records. Mapping the file anew each time keeps it out of the process's memory."""
        copies = np.empty((len(rows), CLIP_RECORD.itemsize), np.uint8)
        for first in range(0, len(rows), ROWS_PER_MAPPING):
            shape = self.path.stat().st_size // CLIP_RECORD.itemsize, CLIP_RECORD.itemsize
            part = slice(first, first + ROWS_PER_MAPPING)
            copies[part] = np.asarray(np.memmap(self.path, np.uint8, "r", shape=shape)).take(rows[part], axis=0)
        return copies.view(CLIP_RECORD)[:, 0]

    def write(self, blocks: Iterable[tuple[int, Records]]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("r+b" if self.path.exists() else "wb") as file:
            for first_row, records in blocks:
                file.seek(first_row * CLIP_RECORD.itemsize)
                file.write(records.tobytes())
            file.flush()
            os.fsync(file.fileno())

    def damaged(self, pieces: Sequence[Piece]) -> list[Piece]:
        stored = sorted((piece for piece in pieces if piece.first_row is not None), key=lambda p: p.first_row or 0)
        if not self.path.exists():
            return stored
        found = []
        with self.path.open("rb") as file:
            for piece in stored:
                file.seek((piece.first_row or 0) * CLIP_RECORD.itemsize)
                if zlib.crc32(file.read(piece.clip_count * CLIP_RECORD.itemsize)) != piece.checksum:
                    found.append(piece)
        return found


class FreeRows:
    """Hands out rows of the feature file, filling the holes left by discarded pieces first."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._holes, self._end = [], 0
        for first_row, count in sorted((p.first_row, p.clip_count) for p in pieces if p.first_row is not None):
            if first_row > self._end:
                self._holes.append((self._end, first_row - self._end))
            self._end = first_row + count

    def take(self, count: int) -> int:
        while self._holes:
            first_row, size = self._holes.pop()
            if size >= count:
                self._holes.append((first_row + count, size - count))
                return first_row
        self._end += count
        return self._end - count
