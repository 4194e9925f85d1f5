"""A person's acts on a span. Each kind stands apart from the others, and the one that they gave last counts."""

import operator
import unicodedata
from collections.abc import Iterable
from typing import TypeVar

from .entries import DrawnBox, Entry, Label, Note, PersonFlag, Signature

Act = Label | Note | PersonFlag | DrawnBox
ActKind = TypeVar("ActKind", bound=Entry)
ActKey = tuple[type[Entry], str, int, int, int]
TICK_S = 0.001  # how finely acts are timed
in_order_given = operator.attrgetter("given_at_s", "id")


def act_key(act: Entry) -> ActKey:
    """The same for an act and for any that corrects it."""
    return type(act), act.person, act.video_id, round(act.start_s * 1000), round(act.end_s * 1000)


def act_value(act: Act) -> object:
    if isinstance(act, Label):
        return act.answer, tuple(act.species)
    if isinstance(act, DrawnBox):
        return tuple(act.box)
    return act.note if isinstance(act, Note) else act.person_in_picture


def act_in_words(act: Act) -> str:
    if isinstance(act, Label):
        return " ".join([act.answer.word or "no answer", *(f"({name})" for name in act.species)])
    if isinstance(act, PersonFlag):
        return "a person in the picture" if act.person_in_picture else "nobody in the picture"
    return f"the note '{act.note[:40]}'" if isinstance(act, Note) else "a box"


def flaggers(flags: Iterable[Entry]) -> list[str]:
    """Who set these person flags, in words."""
    names = (f"{flag.person} (#person in a note)" if isinstance(flag, Note) else flag.person for flag in flags)
    return list(dict.fromkeys(names))


def standing(acts: Iterable[ActKind]) -> list[ActKind]:
    """Those that no later one corrects, in the order given."""
    latest = {act_key(act): act for act in sorted(acts, key=in_order_given)}
    return sorted(latest.values(), key=in_order_given)


def just_after(acts: Iterable[Entry], time_s: float) -> float:
    """`time_s`, unless another computer's fast clock would put an act that is known to be later before these."""
    return max([time_s, *(act.given_at_s + TICK_S for act in acts)])


def with_signatures(entries: list[Entry]) -> list[Entry]:
    """The entries, oldest first, each under the name that it was last signed with."""
    for signature in [entry for entry in entries if isinstance(entry, Signature)]:
        for entry in entries:
            if entry is signature:
                break
            if (entry.list_id, entry.person) == (signature.list_id, signature.earlier):
                entry.person, entry.is_signed = signature.person, True
    return entries


def person_name(typed: str) -> str:
    return " ".join(unicodedata.normalize("NFC", typed).casefold().split())
