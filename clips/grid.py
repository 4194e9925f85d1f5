"""Clips are arithmetic: this turns between a video's playback seconds and its clip numbers."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .spans import Span, joined

# Timestamps are rounded to the millisecond by some containers and by lists, so edges get this much slack.
SLACK_S = 0.0011
PHOTO_MS = 20
PHOTO_S = PHOTO_MS / 1000


@dataclass(frozen=True, slots=True)
class ClipGrid:
    duration_s: float  # playback seconds
    clip_s: float  # playback seconds in one clip
    speed: float  # real seconds in one playback second
    time_lapse: bool
    count: int

    @classmethod
    def of(
        cls, duration_s: float, playback_rate: float, clip_real_s: float, interval_s: float | None, rate: float | None
    ) -> "ClipGrid":
        """`interval_s` is a time-lapse's capture interval; `rate` is the true frame rate, where the header errs."""
        speed = interval_s * playback_rate if interval_s else playback_rate / rate if rate else 1.0
        clip_s = max(clip_real_s, interval_s or 0) / speed
        return cls(duration_s, clip_s, speed, bool(interval_s), max(1, math.ceil((duration_s - 2 * SLACK_S) / clip_s)))

    def clip_at(self, seconds: float) -> int:
        return math.floor((seconds + SLACK_S) / self.clip_s)

    def span(self, clip: int) -> tuple[float, float]:
        return clip * self.clip_s, min((clip + 1) * self.clip_s, self.duration_s)

    def reach(self, clip: int) -> Span:
        """The time that a clip stands for, in visits and effort."""
        return self.span(clip)

    def lengths_s(self) -> NDArray[np.float64]:
        """How long each clip stands for."""
        return np.full(self.count, self.clip_s)

    def covered(self, clips: range) -> list[Span]:
        """The time that these clips stand for."""
        return [(self.span(clips[0])[0], self.span(clips[-1])[1])] if clips else []

    def overlapping(self, start_s: float, end_s: float, numbered_from: int = 0) -> range:
        """The clips that a span touches. An instant touches the clip that it falls in."""
        # This runs for every label that a command loads, so it calls as little as it can.
        first, stop = int((start_s + SLACK_S) / self.clip_s), math.ceil((end_s - SLACK_S) / self.clip_s)
        stop = stop if stop > first else first + 1
        return range(numbered_from + first, numbered_from + (stop if stop < self.count else self.count))

    def within(self, start_s: float, end_s: float) -> range:
        """The clips that a span covers whole."""
        stop = self.count if end_s + SLACK_S >= self.duration_s else self.clip_at(end_s)
        return range(max(0, math.ceil((start_s - SLACK_S) / self.clip_s)), stop)


@dataclass(frozen=True, slots=True)
class PhotoGrid(ClipGrid):
    """Each clip is one photo. Its span is an instant, so that its label never spreads to a photo added beside it."""

    starts_s: Sequence[float]
    reaches_s: Sequence[float]  # until when each photo stands for the scene

    def clip_at(self, seconds: float) -> int:
        """The last photo taken by then."""
        return max(0, bisect_right(self.starts_s, seconds + SLACK_S) - 1)

    def span(self, clip: int) -> Span:
        return self.starts_s[clip], self.starts_s[clip] + PHOTO_S

    def reach(self, clip: int) -> Span:
        return self.starts_s[clip], self.reaches_s[clip]

    def covered(self, clips: range) -> list[Span]:
        return joined(map(self.reach, clips))

    def lengths_s(self) -> NDArray[np.float64]:
        return np.asarray(np.subtract(self.reaches_s, self.starts_s), np.float64)

    def overlapping(self, start_s: float, end_s: float, numbered_from: int = 0) -> range:
        first = bisect_right(self.starts_s, start_s + SLACK_S - PHOTO_S)
        stop = bisect_left(self.starts_s, max(end_s - SLACK_S, start_s + SLACK_S))
        return range(numbered_from + first, numbered_from + stop)

    def within(self, start_s: float, end_s: float) -> range:
        first = bisect_left(self.starts_s, start_s - SLACK_S)
        return range(first, bisect_right(self.starts_s, end_s + SLACK_S - PHOTO_S))

    def missing(self, clips: range, read_s: Sequence[float]) -> list[Span]:
        """The time that is unread when, of these clips, only the photos at `read_s` decoded."""
        read = set(map(self.clip_at, read_s))
        return joined(self.reach(clip) for clip in clips if clip not in read)
