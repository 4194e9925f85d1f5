"""Which entries of the log still count, for a table that shows them all."""

from collections.abc import Sequence

from ..clips.timeline.timeline import Timeline
from .acts import Act, act_key, in_order_given
from .entries import Entry, FinalSay, Label, PersonFlag, VisitCheck
from .label_set import LabelSet
from .reasons import Reason

IN_FORCE = "in force"
SUPERSEDED = "superseded"
OVERRULED = "overruled"


class EntryStates:
    """The states of entries that were not undone."""

    def __init__(self, entries: Sequence[Entry], flags: Sequence[Entry], timeline: Timeline) -> None:
        """`entries` are one target's, and `flags` those of every target. Both are oldest first."""
        self._labels = LabelSet(entries, timeline)
        self._flags = LabelSet(flags, timeline)
        acts = [entry for entry in entries if isinstance(entry, Act)]
        acts += [flag for flag in flags if isinstance(flag, PersonFlag)]
        visits = [entry for entry in entries if isinstance(entry, VisitCheck)]
        self._latest_ids = {_subject(entry): entry.id for entry in [*sorted(acts, key=in_order_given), *visits]}

    def of(self, entry: Entry) -> str:
        if self._latest_ids.get(_subject(entry), entry.id) != entry.id:
            return SUPERSEDED
        if not (clips := self._labels.clips_of(entry)):
            return IN_FORCE
        if isinstance(entry, PersonFlag) and entry.person_in_picture:
            return IN_FORCE if any(flag.id == entry.id for flag in self._flags.flags_in(clips)) else OVERRULED
        if isinstance(entry, Label) and entry.answer and entry.reason is not Reason.STRETCH:
            return self._of_answer(entry, clips)
        return IN_FORCE

    def _of_answer(self, label: Label, clips: range) -> str:
        """An answer that counts for any one of its clips is in force."""
        state = SUPERSEDED
        for clip in clips:
            said = self._labels.opinions.get(clip, {})
            later = [each for each in said.values() if in_order_given(each) > in_order_given(label)]
            if any(isinstance(each, FinalSay) for each in later):
                state = OVERRULED
            elif not any(each.person == label.person for each in later):
                return IN_FORCE
        return state


def _subject(entry: Entry) -> object:
    """The same for an entry and for any that replaces it."""
    if isinstance(entry, VisitCheck):
        return entry.visit
    if isinstance(entry, Label) and entry.reason is Reason.STRETCH:  # a later audit corrects nothing in an earlier one
        return entry.list_id, act_key(entry)
    return act_key(entry)
