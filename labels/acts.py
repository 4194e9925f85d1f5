"""A person's acts on a span. Each kind stands apart from the others, and the one that they gave last counts."""

import json
import operator
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from .entries import Details, DrawnBox, Entry, Label, Note, PersonFlag, Signature

Act = Label | Note | PersonFlag | DrawnBox | Details
ActKind = TypeVar("ActKind", bound=Entry)
ActKey = tuple[type[Entry], str, int, int, int]
LogPlace = tuple[int, str, int]  # as `in_order_recorded` gives it
BEFORE_ALL: LogPlace = (0, "", -1)
TICK_S = 0.001  # how finely acts are timed
in_order_recorded = operator.attrgetter("recorded.turn", "recorded.uid", "id")
in_order_given = operator.attrgetter("turn_s", "recorded.turn", "recorded.uid", "id")


def act_key(act: Entry) -> ActKey:
    """The same for an act and for any that corrects it."""
    return type(act), act.person, act.video_id, round(act.start_s * 1000), round(act.end_s * 1000)


def act_value(act: Act) -> object:
    if isinstance(act, Label):
        return act.answer, tuple(act.species)
    if isinstance(act, DrawnBox):
        return tuple(act.box)
    if isinstance(act, Details):
        return json.dumps(act.values, sort_keys=True)
    return act.note if isinstance(act, Note) else act.person_in_picture


def act_in_words(act: Act) -> str:
    if isinstance(act, Label):
        return " ".join([act.answer.word or "no answer", *(f"({name})" for name in act.species)])
    if isinstance(act, Details):
        return ", ".join(f"{field} {value[:40]}" for field, value in act.values.items())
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


def with_signatures(entries: list[Entry]) -> list[Entry]:
    """The entries, oldest first, each under the name that it was last signed with."""
    signatures = [entry for entry in entries if isinstance(entry, Signature)]
    by_list = defaultdict(list)
    for entry in entries if signatures else ():
        by_list[entry.list_id].append(entry)
    for signature in signatures:
        for entry in by_list[signature.list_id]:
            if entry.person == signature.earlier and signature.knew_of(entry) and not isinstance(entry, Signature):
                entry.person = signature.person
                entry.is_signed = True
    return entries


def person_name(typed: str) -> str:
    return " ".join(unicodedata.normalize("NFC", typed).casefold().split())
