"""The proximity graph. Time edges are implicit, so it costs one flag a clip."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class TimedClips:
    """One deployment's clips that have a clock, by start time."""

    clips: NDArray[np.int64]
    starts_s: NDArray[np.float64]
    lengths_s: NDArray[np.float64]

    def during(self, start_s: float, end_s: float) -> list[int]:
        first, stop = self.starts_s.searchsorted([start_s + 0.01, end_s - 0.01])
        first -= bool(first and self.starts_s[first - 1] + self.lengths_s[first - 1] > start_s + 0.01)
        return [int(clip) for clip in self.clips[first:stop]]


@dataclass(frozen=True)
class SameMoment:
    """Joins each of one deployment's clips to what another filmed at the same time."""

    clips: range
    starts_s: NDArray[np.float64]
    lengths_s: NDArray[np.float64]
    other: TimedClips
    distance: float


@dataclass(frozen=True)
class ProximityGraph:
    linked: NDArray[np.bool_]  # an edge of length 1 joins clip i to clip i + 1
    same_moments: Sequence[SameMoment] = ()
    edges: Mapping[int, list[tuple[int, float]]] = field(default_factory=dict)  # given in both directions

    def neighbours(self, clip: int) -> Iterator[tuple[int, float]]:
        if clip and self.linked[clip - 1]:
            yield clip - 1, 1.0
        if clip + 1 < len(self.linked) and self.linked[clip]:
            yield clip + 1, 1.0
        yield from self.edges.get(clip, ())
        for link in self.same_moments:
            if clip in link.clips and np.isfinite(start_s := link.starts_s[clip - link.clips.start]):
                end_s = start_s + link.lengths_s[clip - link.clips.start]
                yield from ((other, link.distance) for other in link.other.during(start_s, end_s))

    def within(self, sources: Iterable[int], radius: float) -> dict[int, float]:
        """Every clip within `radius` of any source, with its distance, nearest first."""
        frontier = sorted((0.0, int(source)) for source in sources)
        reached: dict[int, float] = {}
        while frontier:
            distance, clip = heapq.heappop(frontier)
            if clip not in reached:
                reached[clip] = distance
                for other, length in self.neighbours(clip):
                    if other not in reached and distance + length <= radius + 1e-9:
                        heapq.heappush(frontier, (distance + length, other))
        return reached
