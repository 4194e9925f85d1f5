"""What is known of the footage, as plain values: sources, files, videos and the chunks that were scanned."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .clocks import ClockSource, format_clock
from .deployments import Deployment
from .grid import ClipGrid

TIME_LAPSE_NAME = re.compile(r"\.tl[vs]$|time[-_ ]?lapse", re.IGNORECASE)


class Source(NamedTuple):
    id: int
    name: str
    path: str
    frame_interval_s: float | None


class FileRow(NamedTuple):
    """What lay at one path when it was last looked at."""

    source_id: int
    path: str
    size_bytes: int
    modified_ns: int
    fingerprint: str | None
    problem: str | None


class VideoRow(NamedTuple):
    id: int
    fingerprint: str
    source_id: int
    path: str
    replaced: bool  # other footage now lies at its path, and it has not been seen elsewhere
    frame_interval_s: float | None
    duration_s: float
    claimed_s: float
    frame_rate: float
    looks_time_lapse: bool
    created: str


class Chunk(NamedTuple):
    """Part of a video, scanned as one task."""

    video_id: int
    first_clip: int
    clip_count: int
    clip_s: float  # playback seconds, which ties the chunk to one way of cutting clips
    recipe: str  # a hash of every setting that shaped its features
    backbone: str
    quick: bool
    first_row: int | None  # in the feature file; None if it has no features
    checksum: int | None
    unread: str  # JSON spans in playback seconds, or empty
    problem: str

    @property
    def unread_spans(self) -> list[tuple[float, float]]:
        return [(start_s, end_s) for start_s, end_s in json.loads(self.unread)] if self.unread else []

    def clips_among(self, video: "Video") -> slice:
        """Its clips, among all the timeline's."""
        return slice(video.first_clip + self.first_clip, video.first_clip + self.first_clip + self.clip_count)


@dataclass(slots=True)
class Video:
    row: VideoRow
    source: Source
    deployment: Deployment
    grid: ClipGrid
    start_epoch_s: float | None
    clock_source: ClockSource | None
    clock_is_corrected: bool
    chapter: tuple[str, int] | None
    first_clip: int = 0  # among all the archive's clips
    # Files that follow each other with no gap make one run, which has its own line of real seconds.
    run: int = 0
    run_offset_s: float = 0

    @property
    def id(self) -> int:
        return self.row.id

    @property
    def file(self) -> str:
        return self.row.path

    @property
    def path(self) -> Path:
        return Path(self.source.path, self.row.path)

    @property
    def real_s(self) -> float:
        return self.grid.duration_s * self.grid.speed

    @property
    def cut_off_s(self) -> float:
        """Real seconds that the header promises and the file lacks."""
        missing_s = self.row.claimed_s - self.row.duration_s
        return missing_s * self.grid.speed if missing_s > max(0.5, 2.5 / self.row.frame_rate) else 0.0

    @property
    def may_be_time_lapse(self) -> bool:
        return bool(self.row.looks_time_lapse or TIME_LAPSE_NAME.search(self.file))

    @property
    def clock_origin(self) -> str:
        """Where its start time came from, in words."""
        words = self.clock_source.value if self.clock_source else ""
        return f"{words}, corrected" if self.clock_is_corrected else words

    @property
    def clips(self) -> slice:
        """Its clips, among all the timeline's."""
        return slice(self.first_clip, self.first_clip + self.grid.count)

    def epoch_s(self, seconds: float) -> float | None:
        return None if self.start_epoch_s is None else self.start_epoch_s + seconds * self.grid.speed

    def clock(self, seconds: float) -> str:
        return format_clock(self.epoch_s(seconds), self.deployment.zone)

    def is_cut_into(self, clip_s: float) -> bool:
        """Chunks that were cut to other clips than today's are of no use until they are scanned again."""
        return math.isclose(clip_s, self.grid.clip_s)

    def in_run(self, seconds: float) -> float:
        return self.run_offset_s + seconds * self.grid.speed

    def from_run(self, run_s: float) -> float:
        return (run_s - self.run_offset_s) / self.grid.speed
