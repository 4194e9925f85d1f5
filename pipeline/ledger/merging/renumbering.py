"""Turning the row numbers of one copy of a project into another's."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from ....labels.numbers import Numbers


class Renumbering:
    def __init__(self, known: Mapping[int, int], new: Iterable[int], last_own: int) -> None:
        """`known` gives our number for each of theirs that we have. The `new` ones get those after `last_own`."""
        self.new = {theirs: ours for ours, theirs in enumerate(new, last_own + 1)}
        self.ours = {**known, **self.new}

    @property
    def new_numbers(self) -> Numbers:
        return Numbers.of(self.new.values())

    def of(self, theirs: Numbers) -> Numbers:
        """Less those that we have no row for."""
        return Numbers.from_runs(
            (max(first, start) + offset, min(last, end) + offset)
            for first, last in theirs.runs
            for start, end, offset in self._stretches
        )

    @cached_property
    def _stretches(self) -> list[tuple[int, int, int]]:
        """Runs of their numbers, each with what turns them into ours. There are few, however long the log is."""
        stretches: list[tuple[int, int, int]] = []
        for theirs, ours in sorted(self.ours.items()):
            if stretches and stretches[-1][1:] == (theirs - 1, ours - theirs):
                stretches[-1] = stretches[-1][0], theirs, ours - theirs
            else:
                stretches.append((theirs, theirs, ours - theirs))
        return stretches
