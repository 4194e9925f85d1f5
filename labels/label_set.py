"""What people said, read onto the timeline's clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..clips.timeline import Flags, Timeline
from .entries import Answer, Entry, Exclusion, FinalSay, Label, Watched

Opinions = dict[int, dict[str, Label]]  # clip -> person -> their answer
EntryKind = TypeVar("EntryKind", bound=Entry)


class LabelSet:
    """A pure fold of one target's log entries, oldest first."""

    def __init__(self, entries: Sequence[Entry], timeline: Timeline) -> None:
        self.entries, self.timeline = entries, timeline
        self.opinions = self._gather(self.of_kind(Label))
        self.watched = self._covered_by(self.of_kind(Watched))
        self.answers = np.where(self.watched, np.int8(Answer.NO), np.int8(Answer.NONE))
        self.answers[list(self.opinions)] = np.fromiter(map(_settled, self.opinions.values()), np.int8)

    def of_kind(self, kind: type[EntryKind]) -> list[EntryKind]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def clips_of(self, entry: Entry) -> range:
        return self.timeline.clips_in(entry.video_id, entry.start_s, entry.end_s)

    def _gather(self, labels: Iterable[Label]) -> Opinions:
        """Each person's latest answer for each clip. A final say sweeps away what came before it."""
        opinions: Opinions = defaultdict(dict)
        for label in labels:
            for clip in self.clips_of(label):
                said = opinions[clip]
                if isinstance(label, FinalSay):
                    said.clear()
                if label.answer:
                    said[label.person] = label
                else:
                    said.pop(label.person, None)
        return {clip: said for clip, said in opinions.items() if said}

    def _covered_by(self, entries: Iterable[Entry]) -> Flags:
        flags = np.zeros(self.timeline.clip_count, bool)
        for entry in entries:
            clips = self.timeline.clips_in(entry.video_id, entry.start_s, entry.end_s, whole=True)
            flags[clips.start : clips.stop] = True
        return flags

    @cached_property
    def own_opinions(self) -> Opinions:
        """What each person said for themselves, whatever was settled afterwards."""
        return self._gather(label for label in self.of_kind(Label) if not isinstance(label, FinalSay))

    @cached_property
    def disputed(self) -> list[int]:
        shared = ((clip, said) for clip, said in self.opinions.items() if len(said) > 1)
        return sorted(clip for clip, said in shared if len({label.answer for label in said.values()}) > 1)

    @cached_property
    def excluded(self) -> Flags:
        return self._covered_by(self.of_kind(Exclusion))

    @property
    def positive(self) -> Flags:
        return self.answers >= Answer.HARD

    @cached_property
    def asked_in_order(self) -> list[tuple[int, Label]]:
        """Each clip with an answer, and the latest label of the first person to give it one."""
        firsts = [(clip, next(iter(said.values()))) for clip, said in self.opinions.items()]
        return sorted(firsts, key=lambda pair: pair[1].id)


def _settled(said: dict[str, Label]) -> Answer:
    """Any disagreement is `unsure` until somebody has the final say."""
    answers = {label.answer for label in said.values()}
    return answers.pop() if len(answers) == 1 else Answer.UNSURE
