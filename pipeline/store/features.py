"""The feature file: one fixed-size record for each clip, in whatever order the chunks were finished.

Records are written and flushed before the database mentions them, so a kill leaves only unclaimed rows,
which the next scan writes over.
"""

import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...clips.catalogue import Chunk
from ...clips.timeline import Timeline
from ...configs.io.digests import digest
from ...models.regions import CLIP_RECORD, Records

NO_ROW = -1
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

    def damaged(self, chunks: Sequence[Chunk]) -> list[Chunk]:
        stored = sorted((chunk for chunk in chunks if chunk.first_row is not None), key=lambda p: p.first_row or 0)
        if not self.path.exists():
            return stored
        found = []
        with self.path.open("rb") as file:
            for chunk in stored:
                file.seek((chunk.first_row or 0) * CLIP_RECORD.itemsize)
                if zlib.crc32(file.read(chunk.clip_count * CLIP_RECORD.itemsize)) != chunk.checksum:
                    found.append(chunk)
        return found


class FreeRows:
    """Hands out rows of the feature file, filling the holes left by discarded chunks first."""

    def __init__(self, chunks: Iterable[Chunk]) -> None:
        self._holes, self._end = [], 0
        for first_row, count in sorted((p.first_row, p.clip_count) for p in chunks if p.first_row is not None):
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


@dataclass(frozen=True)
class FeatureIndex:
    """Where each clip's record lies in the feature file."""

    rows: NDArray[np.int32]  # NO_ROW for a clip with no features
    key: str  # changes when any clip's number or features do

    @classmethod
    def of(cls, timeline: Timeline, chunks: Iterable[Chunk], backbone: str) -> "FeatureIndex":
        rows, contents = np.full(timeline.clip_count, NO_ROW, np.int32), []
        for chunk in chunks:
            video = timeline.by_id.get(chunk.video_id)
            if video and video.is_cut_into(chunk.clip_s):
                clips = chunk.clips_among(video)
                contents.append((clips.start, chunk.checksum, chunk.unread))
                if chunk.first_row is not None and chunk.backbone == backbone:
                    rows[clips] = np.arange(chunk.first_row, chunk.first_row + chunk.clip_count)
        rows[~timeline.seen] = NO_ROW
        return cls(rows, digest(backbone, sorted(contents), timeline.deployment_starts.tolist(), timeline.clip_count))
