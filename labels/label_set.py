"""What people said, read onto the timeline's clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..clips.grid import SLACK_S
from ..clips.spans import Span, without
from ..clips.timeline.timeline import Flags, Timeline
from .acts import act_key, in_order_given, standing
from .entries import (
    Answer,
    Borrowed,
    DrawnBox,
    Entry,
    Exclusion,
    FinalSay,
    Label,
    Note,
    PersonFlag,
    Watched,
    flags_a_person,
)
from .reasons import Reason

Opinions = dict[int, dict[str, Label]]  # clip -> person -> their answer
EntryKind = TypeVar("EntryKind", bound=Entry)


class LabelSet:
    """A pure fold of one target's log entries, oldest first."""

    def __init__(self, entries: Sequence[Entry], timeline: Timeline) -> None:
        self.entries, self.timeline = entries, timeline
        self._labels = [label for label in self.of_kind(Label) if label.reason is not Reason.STRETCH]
        self.opinions = self._gather(self._labels)
        if marks := self._new_marks():
            self._labels += marks
            self.opinions = self._gather(self._labels)
        self.watched = self._covered_by(self.of_kind(Watched))
        self.answers = np.zeros(timeline.clip_count, np.int8)
        if self.of_kind(Watched):
            self.answers[self.watched] = Answer.NO
        self.answers[list(self.opinions)] = np.fromiter(map(_settled, self.opinions.values()), np.int8)

    def of_kind(self, kind: type[EntryKind]) -> list[EntryKind]:
        return [entry for entry in self.entries if isinstance(entry, kind)]

    def clips_of(self, entry: Entry) -> range:
        return self.timeline.clips_in(entry.video_id, entry.start_s, entry.end_s)

    def _gather(self, labels: Iterable[Label]) -> Opinions:
        touching: dict[int, list[Label]] = defaultdict(list)
        opinions: Opinions = {}
        for label in sorted(labels, key=in_order_given):
            video, clips = self.timeline.by_id.get(label.video_id), self.clips_of(label)
            is_one_clip = video and len(clips) == 1 and label.end_s - label.start_s > video.grid.clip_s - SLACK_S
            for clip in clips:
                if is_one_clip and label.answer and clip not in touching:  # nearly all are, and need no more work
                    opinions[clip] = {label.person: label}
                else:
                    opinions[clip] = {}
                touching[clip].append(label)
        for clip in [clip for clip, said in opinions.items() if not said]:
            opinions[clip] = _opinions_of(self.timeline.locate(clip)[1], touching[clip])
        return {clip: said for clip, said in opinions.items() if said}

    @cached_property
    def _skimmed(self) -> list[Label]:
        """What stands of the answers in audits of visits. A later audit corrects nothing in an earlier one."""
        labels = [label for label in self.of_kind(Label) if label.reason is Reason.STRETCH]
        latest = {(label.list_id, act_key(label)): label for label in sorted(labels, key=in_order_given)}
        return [label for label in latest.values() if label.answer]

    @cached_property
    def stretch_answers(self) -> dict[tuple[int | None, range], Answer]:
        """By list and clips. Such an answer labels no clip: footage that was watched fast stays open to the search."""
        in_order = sorted(self._skimmed, key=lambda label: label.answer)
        return {(label.list_id, self._stretch_of(label)): label.answer for label in in_order}

    def _stretch_of(self, label: Label) -> range:
        return self.timeline.stretch(label.video_id, label.start_s, label.end_s)

    def _new_marks(self) -> list[Label]:
        """An auditor's mark on one clip is a find. Known visits are shown to test the auditor, and stay as they are."""
        marks: dict[int, Label] = {}
        for label in self._skimmed:
            if label.answer >= Answer.HARD and len(clips := self._stretch_of(label)) == 1:
                marks.setdefault(clips[0], label)
        return [
            mark
            for clip, mark in marks.items()
            if all(other.answer < Answer.HARD for other in self.opinions.get(clip, {}).values())
        ]

    def _covered_by(self, entries: Iterable[Entry]) -> Flags:
        flags = np.zeros(self.timeline.clip_count, bool)
        for entry in entries:
            clips = self.timeline.clips_in(entry.video_id, entry.start_s, entry.end_s, whole=True)
            flags[clips.start : clips.stop] = True
        return flags

    @cached_property
    def own_opinions(self) -> Opinions:
        """What each person said for themselves, whatever was settled afterwards."""
        return self._gather(label for label in self._labels if not isinstance(label, FinalSay))

    @cached_property
    def disputed(self) -> list[int]:
        """Clips for which people gave different answers, or named different species."""
        shared = ((clip, said.values()) for clip, said in self.opinions.items() if len(said) > 1)
        return sorted(
            clip for clip, said in shared if len({label.answer for label in said}) > 1 or len(_namings(said)) > 1
        )

    def species_in(self, clip: int) -> tuple[str, ...]:
        """Empty where nobody named any, or people differ."""
        namings = _namings(self.opinions.get(clip, {}).values())
        return namings.pop() if len(namings) == 1 else ()

    @cached_property
    def answered_as_events(self) -> list[int]:
        """Clips that nobody has answered by themselves."""
        return [clip for clip, said in self.opinions.items() if all(label.for_event for label in said.values())]

    @cached_property
    def notes(self) -> dict[int, list[Note]]:
        return self._by_clip(note for note in standing(self.of_kind(Note)) if note.note)

    @cached_property
    def boxes(self) -> dict[int, list[DrawnBox]]:
        return self._by_clip(box for box in standing(self.of_kind(DrawnBox)) if box.box)

    @cached_property
    def person_flags(self) -> dict[int, list[Entry]]:
        """The flags that stand, and notes with the tag that means the same, on the clips where nobody lifted them."""
        said = standing(self.of_kind(PersonFlag))
        flags = self._by_clip(filter(flags_a_person, [*said, *standing(self.of_kind(Note))]))
        for lifting in (flag for flag in said if flag.overrules):
            for clip in self.timeline.clips_in(lifting.video_id, lifting.start_s, lifting.end_s, whole=True):
                # By the log's order, not by when it was given: a flag that came in later is one that nobody weighed.
                flags[clip] = [flag for flag in flags.get(clip, []) if flag.id > lifting.id]
        return {clip: own for clip, own in flags.items() if own}

    def flags_in(self, clips: range) -> list[Entry]:
        """The `person_flags` of these clips. One that covers several of them comes several times."""
        return [flag for clip in clips for flag in self.person_flags.get(clip, [])]

    def _by_clip(self, entries: Iterable[EntryKind]) -> dict[int, list[EntryKind]]:
        found: dict[int, list[EntryKind]] = {}
        for entry in entries:
            for clip in self.clips_of(entry):
                found.setdefault(clip, []).append(entry)
        return found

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
        return sorted(firsts, key=lambda pair: in_order_given(pair[1]))


def _settled(said: dict[str, Label]) -> Answer:
    """Any disagreement is `unsure` until somebody has the final say."""
    answers = {label.answer for label in said.values()}
    return answers.pop() if len(answers) == 1 else Answer.UNSURE


def _namings(labels: Iterable[Label]) -> set[tuple[str, ...]]:
    return {tuple(sorted(label.species)) for label in labels if label.species}


def _opinions_of(clip: Span, labels: Sequence[Label]) -> dict[str, Label]:
    """What each person says of one clip, from all the labels that touch it, in the order given.

    After a change of frame rate a label covers only part of a clip. So a label corrects another only where it covers
    it, a find in any part makes the clip a find, and any other answer must cover the whole clip to count.
    """

    def lies_under(label: Label, later: Label) -> bool:
        start_s, end_s = max(label.start_s, clip[0]), min(label.end_s, clip[1])
        return later.start_s <= start_s + 2 * SLACK_S and later.end_s >= end_s - 2 * SLACK_S

    own: list[Label] = []  # what nobody has corrected or taken back
    for label in labels:
        author = type(label), label.person
        own = [each for each in own if (type(each), each.person) != author or not lies_under(each, label)]
        own += [label] if label.answer else []
    own = [label for label in own if not isinstance(label, Borrowed)] or own
    by_person: dict[str, list[Label]] = {}
    for place, label in enumerate(own):
        if not any(isinstance(later, FinalSay) and lies_under(label, later) for later in own[place + 1 :]):
            by_person.setdefault(label.person, []).append(label)
    opinions = {}
    for person, said in by_person.items():
        said = [label for label in said if label is said[-1] or not lies_under(label, said[-1])]  # after a final say
        surest = max(reversed(said), key=lambda label: label.answer)
        gaps = without([clip], [(label.start_s - 2 * SLACK_S, label.end_s + 2 * SLACK_S) for label in said])
        if surest.answer >= Answer.HARD or not gaps or surest.reason is Reason.VISIT_LOG:
            opinions[person] = surest
    return opinions
