"""What a returned list adds to the log. Nothing rests on the order of imports: where a file leaves it open who gave
an answer, or which of two came later, and that matters, the person importing it is asked.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ..configs.io.errors import RarefindError
from .acts import TICK_S, Act, ActKey, act_in_words, act_key, act_value, in_order_given, just_after
from .entries import Entry, Label, Signature

Order = Literal["newer", "older"]


class Remembered(NamedTuple):
    """What one cell of a file said when that file was last imported."""

    value: object
    batch: int
    stamp_s: float = 0


@dataclass
class Returned:
    """One file's acts for one list."""

    name: str
    acts: list[Act]
    blank: set[tuple[int, int, int]]  # video, start and end in ms of the rows with no label
    remembered: dict[ActKey, Remembered]


@dataclass
class Ledger:
    """The acts so far for one target, with those that this import is about to add."""

    recorded_at_s: Mapping[int, float]  # by batch
    undone: Mapping[ActKey, Sequence[Act]]  # that must not come back unasked
    signatures: list[Signature]
    acts: dict[ActKey, list[Act]] = field(default_factory=lambda: defaultdict(list))
    news: list[Entry] = field(default_factory=list)
    changed: list[tuple[Act, Act]] = field(default_factory=list)  # answers, before and after
    outdated: int = 0

    def know(self, acts: Iterable[Act]) -> None:
        for act in acts:
            self.acts[act_key(act)].append(act)

    def add(self, returned: Returned, order: Order | None) -> None:
        for act in returned.acts:
            history = self.acts[act_key(act)]
            latest = max(reversed(history), key=lambda each: each.given_at_s, default=None)
            if self._is_known(act, latest, returned, order):
                continue
            if latest and act_value(latest) != act_value(act):
                if self._is_later(act, latest, returned, order):
                    act.given_at_s = just_after([latest], act.given_at_s)
                    self.changed += [(latest, act)] if isinstance(act, Label) else []
                else:
                    self.outdated += isinstance(act, Label)
                    act.given_at_s = min(act.given_at_s, latest.given_at_s - TICK_S)
            history.append(act)
            self.news.append(act)

    def stays_undone(self, act: Act) -> bool:
        own = self.acts[act_key(act)], self.undone.get(act_key(act), [])
        in_force, undone = (act.is_dated and any(_is_same(act, each) for each in acts) for acts in own)
        return undone and not in_force

    def _is_known(self, act: Act, latest: Act | None, returned: Returned, order: Order | None) -> bool:
        if order == "newer" and latest and act_value(latest) != act_value(act):
            return False
        before = returned.remembered.get(act_key(act))
        if act.is_dated:
            if any(_is_same(act, each) for each in [*self.acts[act_key(act)], *self.undone.get(act_key(act), [])]):
                return True
            return bool(before and before.value == act_value(act) and before.stamp_s == act.given_at_s)
        if before:
            return before.value == act_value(act) or bool(latest and act_value(latest) == act_value(act))
        if latest is None:
            return False
        # A correction made elsewhere, as in the live page, outlasts any copy of the list that says what it said then.
        on_list = [each for each in self.acts[act_key(act)] if each.list_id == act.list_id]
        return act_value(act) in (act_value(latest), on_list and act_value(max(on_list, key=in_order_given)))

    def _is_later(self, act: Act, latest: Act, returned: Returned, order: Order | None) -> bool:
        """An act with no stamp was given at some time before its file was saved."""
        if order:
            return order == "newer"
        if latest.is_dated and act.given_at_s < latest.given_at_s:
            return False
        if act.is_dated and act.given_at_s > (latest.given_at_s or self.recorded_at_s[latest.batch_id]):
            return True
        was_edited = act_key(act) in returned.remembered
        if not act.is_dated and (was_edited or self._is_correction(act, latest, returned)):
            return True
        who = f"{act.person} gave" if act.is_signed else "Another file gave"
        others = "" if act.is_signed else " If the files are by different people, give each its --person."
        raise RarefindError(
            f"{returned.name} has {act_in_words(act)} at {act.start_s:g} s of a video. {who} {act_in_words(latest)} "
            "there, and nothing shows which came later. Is this file the newer one? Import it by itself with "
            f"--newer if so, and with --older if not.{others}"
        )

    def _is_correction(self, act: Act, latest: Act, returned: Returned) -> bool:
        """A file that was saved after the other answer was recorded, and shows no sign of being an earlier stage."""
        if act.given_at_s <= self.recorded_at_s.get(latest.batch_id, math.inf):
            return False
        if any(act_value(each) == act_value(act) for each in self.acts[act_key(act)]):
            return False
        answered = (self.acts.get((type(act), act.person, *span), []) for span in returned.blank)
        return not any(each.list_id == act.list_id for acts in answered for each in acts)

    def author_of(self, returned: Returned, nameless: Sequence[Act], account: str) -> tuple[str, bool]:
        """Whose the answers with no name are, and whether that name is one that somebody gave."""
        others = self._overlapping(nameless)
        for person, theirs in others.items():
            values = {(act_key(each), act_value(each)) for each in theirs}
            if all((act_key(replace(act, person=person)), act_value(act)) in values for act in nameless):
                return person, theirs[0].is_signed  # a copy of what they have said already
        same_file = {key[1] for key in returned.remembered}
        same_stamps = {person for person, theirs in others.items() if _share_a_stamp(nameless, theirs)}
        unnamed = {person for person, theirs in others.items() if not any(each.is_signed for each in theirs)}
        for people in (same_stamps, same_file):
            if len(people) == 1:
                return (person := people.pop()), person not in unnamed and (person != account or person in others)
        if named := sorted((others.keys() - unnamed) | same_file):
            raise RarefindError(
                f"{returned.name} does not say whose answers it holds, and {' and '.join(named)} answered the same "
                "clips. Whose are they? Import it by itself with --person NAME."
            )
        return min(unnamed, default=account), False

    def sign(self, returned: Returned, person: str, is_asserted: bool, unnamed_by: str | None) -> None:
        """Put `person`'s name to their earlier answers on this list, which had none or another."""
        own = [act for act in returned.acts if act.person == person and act.is_signed]
        for earlier, theirs in self._overlapping(own).items():
            is_unnamed, is_same_save = not any(each.is_signed for each in theirs), _share_a_stamp(own, theirs)
            if earlier == person or not (is_unnamed or is_same_save):
                continue
            if not is_unnamed and not is_asserted:
                raise RarefindError(
                    f"{returned.name} is signed {person}, and holds the very answers that are recorded for {earlier}. "
                    "Whose are they? Import it by itself with --person NAME."
                )
            is_same_file = any(key[1] == earlier for key in returned.remembered)
            if not (name := person if is_same_save else unnamed_by or (person if is_same_file else "")):
                raise RarefindError(
                    f"{returned.name} is by {person}, and the same clips were answered before with no name. Who gave "
                    f'those answers? Import it with --unnamed NAME, such as --unnamed "{person}".'
                )
            self._rename(theirs[0], name, returned)

    def _rename(self, example: Act, name: str, returned: Returned) -> None:
        earlier, list_id = example.person, example.list_id
        place = example.target, example.video_id, example.start_s, example.end_s
        self.signatures.append(Signature(*place, name, list_id, earlier=earlier))
        self.news.append(self.signatures[-1])
        every = [act for acts in self.acts.values() for act in acts]
        for act in every:
            if (act.list_id, act.person) == (list_id, earlier):
                act.person, act.is_signed = name, True
        self.acts.clear()
        self.know(every)
        returned.remembered = renamed(returned.remembered, earlier, name)

    def _overlapping(self, acts: Sequence[Act]) -> dict[str, list[Act]]:
        """By person, what else has been said of these spans on the same list."""
        spans, found = {(act.list_id, *act_key(act)[2:]) for act in acts}, defaultdict(list)
        for key, theirs in self.acts.items():
            for act in theirs:
                if (act.list_id, *key[2:]) in spans:
                    found[act.person].append(act)
        return found


def renamed(remembered: dict[ActKey, Remembered], earlier: str, name: str) -> dict[ActKey, Remembered]:
    theirs = {(key[0], name, *key[2:]): said for key, said in remembered.items() if key[1] == earlier}
    return theirs | {key: said for key, said in remembered.items() if key[1] != earlier}


def _is_same(act: Act, other: Act) -> bool:
    return other.is_dated and abs(act.given_at_s - other.given_at_s) < TICK_S / 2 and act_value(act) == act_value(other)


def _share_a_stamp(acts: Sequence[Act], others: Sequence[Act]) -> bool:
    """Two people never act on one clip in the same millisecond."""

    def stamps(some: Sequence[Act]) -> set[tuple[int, float, float]]:
        return {(act.video_id, act.start_s, act.given_at_s) for act in some if act.is_dated}

    return not stamps(acts).isdisjoint(stamps(others))
