"""What a returned list adds to the log.

Nothing rests on the order of imports: where a file leaves it open which of two answers came later, the person
importing it is asked.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ...configs.io.errors import RarefindError
from ...configs.io.messages import Remedy, Step
from ...labels.acts import TICK_S, Act, ActKey, act_in_words, act_key, act_value, in_order_given
from ...labels.entries import Answer, Details, FinalSay, Label, Note, PersonFlag
from ...labels.formats.lists import PERSON_FLAG, ClipId
from ...labels.merging import overlap
from ...labels.numbers import Numbers
from ..store.entry_rows import ANSWERS, KIND_NAMES, KINDS
from ..store.lists import ListKind, ListRecord
from .asking import WHICH_IS_NEWER, Replies
from .authors import author_of_nameless, sign_earlier_answers
from .ledger import PENDING, Ledger

CLOCK_SLACK_S = 5  # two clocks that differ by less are both right


class Remembered(NamedTuple):
    """What one cell of a file said when that file was last imported."""

    value: object
    stamp_s: float = 0


@dataclass(frozen=True)
class Returned:
    """The acts on one list that one file holds, or that its page sent."""

    acts: Sequence[Act]
    record: ListRecord | None
    path: Path | None = None
    blank: frozenset[tuple[int, int, int]] = frozenset()  # video, start and end in ms of the rows with no label
    # The times of the page's stamps beside cells that were then changed by hand, by the kind of act and its span.
    typed_over: Mapping[tuple[object, ...], float] = field(default_factory=dict)
    assumed: Sequence[Label] = ()  # for the rows with no label, where a blank is said to mean no

    @property
    def name(self) -> str:
        return str(self.path or "The list")


def take_returned(ledger: Ledger, returned: Returned, replies: Replies) -> None:
    record = returned.record
    origin = ledger.memory.origin(returned.path, record.id if record else None) if returned.path else ""
    _settle_authors(ledger, returned, origin, replies)
    returned = replace(returned, acts=[*returned.acts, *_unanswered(ledger, returned)])
    for act in returned.acts:
        _keep_what_is_not_typed_over(act, ledger.latest_like(act))
    weighing = _Weighing(ledger, returned, _remembered(ledger, origin, record), replies)
    new_spans = {act_key(act)[2:] for act in returned.acts if weighing.take(act)}
    ledger.known_rows += len({act_key(act)[2:] for act in returned.acts} - new_spans)
    for act in returned.acts if origin else ():
        if not weighing.stays_undone(act):  # so that an import by hand still takes it
            same = [each.batch_id for each in ledger.acts_like(act) if act_value(each) == act_value(act)]
            key = "\t".join(map(str, [KIND_NAMES[type(act)], *act_key(act)[1:]]))
            said = {"value": act_value(act), "stamp_s": act.given_at_s if act.is_dated else 0}
            ledger.memory.remember(origin, key, said, same[-1] if same and same[-1] != PENDING else 0)


def _unanswered(ledger: Ledger, returned: Returned) -> list[Label]:
    """The blank rows that count as no: those of which their author has said nothing, here or before."""

    def is_answered(blank: Label) -> bool:
        near = [*ledger.history(blank.target, blank.video_id).touching(blank), *in_file[blank.video_id]]
        own = (each for each in near if isinstance(each, Label) and each.answer and each.person == blank.person)
        return any(overlap((each.start_s, each.end_s), (blank.start_s, blank.end_s)) for each in own)

    in_file = defaultdict(list)
    for act in returned.acts:
        in_file[act.video_id].append(act)
    return [blank for blank in returned.assumed if not is_answered(blank)]


def _keep_what_is_not_typed_over(act: Act, latest: Act | None) -> None:
    """An empty cell never erases. Only the page takes a species back, and it stamps that."""
    if isinstance(act, Details) and isinstance(latest, Details):
        act.values = latest.values | act.values
    elif isinstance(act, Label) and isinstance(latest, Label) and not (act.species or act.is_dated or act.names_anew):
        is_of_a_kind = act.answer == latest.answer or min(act.answer, latest.answer) >= Answer.HARD
        if is_of_a_kind:
            act.species = latest.species


def _settle_authors(ledger: Ledger, returned: Returned, origin: str, replies: Replies) -> None:
    def earlier_authors() -> set[str]:
        return {key[1] for key in _remembered(ledger, origin, returned.record)}

    if nameless := [act for act in [*returned.acts, *returned.assumed] if not act.person]:
        typed = [act for act in returned.acts if not act.person]
        person, is_signed = author_of_nameless(ledger, returned.name, typed or nameless, earlier_authors())
        for act in nameless:
            act.person = person
            act.is_signed = is_signed
    for person in sorted({act.person for act in returned.acts}):
        own = [act for act in returned.acts if act.person == person and act.is_signed]
        sign_earlier_answers(ledger, returned.name, own, earlier_authors(), replies)


class _Weighing:
    def __init__(
        self, ledger: Ledger, returned: Returned, remembered: Mapping[ActKey, Remembered], replies: Replies
    ) -> None:
        self._ledger = ledger
        self._returned = returned
        self._remembered = remembered
        self._order = replies.order
        record = returned.record
        is_handed_out = record and record.kind is not ListKind.LIVE
        self._had = record.had if record and is_handed_out else Numbers()
        self._written_at_s = datetime.fromisoformat(record.time).timestamp() if record and is_handed_out else 0

    def take(self, act: Act) -> bool:
        """Returns whether it was new."""
        ledger = self._ledger
        latest = ledger.latest_like(act)
        if self._is_known(act, latest):
            return False
        if not latest or act_value(latest) == act_value(act):
            ledger.add_act(act, lambda rival: self._was_there_first(rival, act))
        elif self._is_later(act, latest):
            ledger.corrections += [(latest, act)] if isinstance(act, Label) else []
            ledger.add_act(act, lambda rival: rival is latest or self._was_there_first(rival, act))
        else:
            ledger.outdated += isinstance(act, Label)
            ledger.add_act(act, lambda rival: self._was_there_first(rival, act), before=latest)
        return True

    def stays_undone(self, act: Act) -> bool:
        return any(_is_same(act, each) for each in self._undone_like(act)) and not any(
            _is_same(act, each) for each in self._ledger.acts_like(act)
        )

    def _undone_like(self, act: Act) -> list[Act]:
        """Those that must not come back unasked."""
        return [] if self._ledger.revives else self._ledger.history(act.target, act.video_id).undone_of(act_key(act))

    def _was_there_first(self, rival: Act, act: Act) -> bool:
        return rival.batch_id in self._had or rival.recorded.at_s < act.given_at_s <= self._ledger.started_at_s

    def _is_known(self, act: Act, latest: Act | None) -> bool:
        if self._order == "newer" and latest and act_value(latest) != act_value(act):
            return False
        before = self._remembered.get(act_key(act))
        history = self._ledger.acts_like(act)
        if act.is_dated:
            is_recorded = any(_is_same(act, each) for each in [*history, *self._undone_like(act)])
            return is_recorded or before == (act_value(act), act.given_at_s)
        if before:
            return before.value == act_value(act) or bool(latest and act_value(latest) == act_value(act))
        if latest is None:
            return False
        # A correction made elsewhere, as in the live page, outlasts any copy of the list that says what it said then.
        on_list = [each for each in history if each.list_id == act.list_id]
        return act_value(act) in (act_value(latest), on_list and act_value(max(on_list, key=in_order_given)))

    def _is_later(self, act: Act, latest: Act) -> bool:
        if isinstance(act, Details) and isinstance(latest, Details) and latest.values.items() <= act.values.items():
            return True  # it only adds a field, so nothing hangs on which came first
        if self._order:
            return self._order == "newer"
        typed_over_s = self._returned.typed_over.get((type(act), *act_key(act)[2:]))
        if latest.batch_id in self._had or typed_over_s == latest.given_at_s:  # no clock is needed to tell
            return True
        is_later = self._by_stamps(act, latest) if act.is_dated else self._by_saving(act, latest)
        if is_later is not None:
            return is_later
        who = f"{act.person} gave" if act.is_signed else "Another file gave"
        others = [] if act.is_signed else [Remedy(Step.NAME_PERSON, "If they are by different people, name this one's")]
        file = self._ledger.workspace.footage.video(act.video_id).path
        raise RarefindError(
            f"{self._returned.name} has {act_in_words(act)} at {act.start_s:g} s of {file}. {who} "
            f"{act_in_words(latest)} there, and nothing shows which came later.",
            *WHICH_IS_NEWER,
            *others,
        )

    def _by_stamps(self, act: Act, latest: Act) -> bool | None:
        """None where a clock was wrong: no answer is given before its list is written, or after it is imported."""
        now_s = self._ledger.started_at_s + CLOCK_SLACK_S
        is_fast = act.given_at_s > now_s
        was_fast = latest.given_at_s > latest.recorded.at_s + CLOCK_SLACK_S
        if act.given_at_s > (latest.turn_s or latest.recorded.at_s):
            return None if is_fast and latest.is_dated and not was_fast else True
        if not latest.is_dated:
            return None
        if latest.turn_s > latest.recorded.at_s + CLOCK_SLACK_S and not is_fast:
            return True if latest.recorded.at_s < act.given_at_s and latest.turn_s > now_s else None
        is_slow = act.given_at_s < self._written_at_s - CLOCK_SLACK_S <= latest.given_at_s
        return None if is_slow else False

    def _by_saving(self, act: Act, latest: Act) -> bool | None:
        """An act with no stamp was given at some time before its file was saved."""
        if latest.is_dated and act.given_at_s < min(latest.given_at_s, latest.recorded.at_s):
            return False
        return True if act_key(act) in self._remembered or self._is_correction(act, latest) else None

    def _is_correction(self, act: Act, latest: Act) -> bool:
        """A file that was saved after the other answer was recorded, and shows no sign of being an earlier stage."""
        if act.given_at_s <= latest.recorded.at_s:
            return False
        if any(act_value(each) == act_value(act) for each in self._ledger.acts_like(act)):
            return False
        answered = (
            self._ledger.history(act.target, span[0]).of((type(act), act.person, *span))
            for span in self._returned.blank
        )
        return not any(each.list_id == act.list_id for acts in answered for each in acts)


def _is_same(act: Act, other: Act) -> bool:
    is_same_moment = abs(act.given_at_s - other.given_at_s) < TICK_S / 2
    return act.is_dated and other.is_dated and is_same_moment and act_value(act) == act_value(other)


def _remembered(ledger: Ledger, origin: str, record: ListRecord | None) -> dict[ActKey, Remembered]:
    remembered: dict[ActKey, Remembered] = {}
    rows = ledger.memory.last_said(origin) if origin else {}
    for key, (said, _) in sorted(rows.items(), key=lambda pair: isinstance(pair[1][0], dict)):
        if isinstance(said, dict):
            kind, person, video_id, start_ms, end_ms = key.split("\t")
            value = (said["value"][0], tuple(said["value"][1])) if isinstance(said["value"], list) else said["value"]
            place = int(video_id), int(start_ms), int(end_ms)
            remembered[KINDS[kind], person, *place] = Remembered(value, said["stamp_s"])
            continue
        # Format 1 remembered a row whole, as its answer and its other cells.
        _, person, text = key.split("\t")
        with suppress(ValueError):  # the row of a visit log
            word, cells = said
            place = ledger.workspace.identities.place_of(ClipId.parse(text)) or (0, 0, 0)
            label = FinalSay if record and record.kind is ListKind.FINAL_SAY else Label
            values = {label: word and (ANSWERS[word], ()), Note: cells.get("note"), PersonFlag: cells.get(PERSON_FLAG)}
            remembered |= {(each, person, *place): Remembered(value) for each, value in values.items() if value}
    for signature in ledger.signatures:
        if signature.list_id == (record.id if record else None):
            remembered = _renamed(remembered, signature.earlier, signature.person)
    return remembered


def _renamed(remembered: dict[ActKey, Remembered], earlier: str, name: str) -> dict[ActKey, Remembered]:
    theirs = {(key[0], name, *key[2:]): said for key, said in remembered.items() if key[1] == earlier}
    return theirs | {key: said for key, said in remembered.items() if key[1] != earlier}
