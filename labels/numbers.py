"""Sets of row numbers, such as the batches that a log had at some moment. They are mostly long unbroken runs."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

Run = tuple[int, int]  # its first number and its last


@dataclass(frozen=True, slots=True)
class Numbers:
    runs: tuple[Run, ...] = ()

    @classmethod
    def from_runs(cls, runs: Iterable[Run]) -> Self:
        joined: list[Run] = []
        for first, last in sorted(run for run in runs if run[0] <= run[1]):
            if joined and first <= joined[-1][1] + 1:
                joined[-1] = joined[-1][0], max(joined[-1][1], last)
            else:
                joined.append((first, last))
        return cls(tuple(joined))

    @classmethod
    def of(cls, numbers: Iterable[int]) -> Self:
        return cls.from_runs((number, number) for number in numbers)

    @classmethod
    def up_to(cls, last: int) -> Self:
        return cls.from_runs([(1, last)])

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(tuple((first, last) for first, last in json.loads(text)))

    def __str__(self) -> str:
        return json.dumps(self.runs, separators=(",", ":"))

    def __contains__(self, number: int) -> bool:
        place = bisect_right(self.runs, number, key=lambda run: run[0])
        return bool(place) and number <= self.runs[place - 1][1]

    def __iter__(self) -> Iterator[int]:
        return (number for first, last in self.runs for number in range(first, last + 1))

    def __bool__(self) -> bool:
        return bool(self.runs)

    def __or__(self, other: "Numbers") -> "Numbers":
        return Numbers.from_runs([*self.runs, *other.runs])

    def __sub__(self, other: "Numbers") -> "Numbers":
        left = []
        for first, last in self.runs:
            for gap_first, gap_last in other.runs:
                if gap_first <= last and first <= gap_last:
                    left.append((first, gap_first - 1))
                    first = gap_last + 1
            left.append((first, last))
        return Numbers.from_runs(left)

    @property
    def last(self) -> int:
        return self.runs[-1][1] if self.runs else 0
