"""Typed entries as the log's rows hold them: a kind, the columns that all share, and the rest as JSON."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...labels.entries import (
    PERSON_TAG,
    Answer,
    ClockReading,
    Details,
    DrawnBox,
    Entry,
    Exclusion,
    FinalSay,
    Label,
    Note,
    Outage,
    PersonFlag,
    Recorded,
    Signature,
    VisitCheck,
    Watched,
)
from ...labels.formats.lists import PERSON_FLAG
from ...labels.reasons import Reason

KINDS: dict[str, type[Entry]] = {
    "label": Label,
    "verdict": FinalSay,
    "note": Note,
    "details": Details,
    "flag": PersonFlag,
    "signature": Signature,
    "watched": Watched,
    "excluded": Exclusion,
    "visit": VisitCheck,
    "box": DrawnBox,
    "clock": ClockReading,
    "outage": Outage,
}
KIND_NAMES = {kind: name for name, kind in KINDS.items()}
ANSWERS = {answer.word: answer for answer in Answer}
REASONS = {reason.value: reason for reason in Reason}
OWN_FIELDS = {kind: [f.name for f in dataclasses.fields(kind)][len(dataclasses.fields(Entry)) :] for kind in KIND_NAMES}
IN_COLUMNS = {"answer", "reason", "cause"}


class EntryRow(NamedTuple):
    kind: str
    target: str
    video_id: int
    start_s: float
    end_s: float
    answer: str
    person: str
    list_id: int | None
    reason: str
    fields: str
    id: int
    batch_id: int
    given_at_s: float
    is_dated: bool
    is_signed: bool
    uid: str
    replaces: str
    shift_s: float


def to_row(entry: Entry) -> EntryRow:
    values = {name: getattr(entry, name) for name in OWN_FIELDS[type(entry)]}
    rest = {name: value for name, value in values.items() if value and name not in IN_COLUMNS}
    if values.get("changed") is not None:
        rest["changed"] = values["changed"]
    reason = values["reason"].value if values.get("reason") else values.get("cause", "")
    return EntryRow(
        KIND_NAMES[type(entry)], entry.target, entry.video_id, entry.start_s, entry.end_s,
        values.get("answer", Answer.NONE).word, entry.person, entry.list_id, reason, json.dumps(rest) if rest else "",
        entry.id, entry.batch_id, entry.given_at_s, entry.is_dated, entry.is_signed,
        entry.uid, entry.replaces, entry.shift_s,
    )  # fmt: skip


def from_rows(rows: Iterable[EntryRow], recorded: Mapping[int, Recorded]) -> list[Entry]:
    """`recorded` is by batch."""
    entries: list[Entry] = []
    has_note: set[object] = set()
    for row in rows:
        name, target, video_id, start_s, end_s, answer, person, list_id, reason, fields = row[:10]
        entry_id, batch_id, given_at_s, is_dated, is_signed, uid, replaces, shift_s = row[10:]
        kind = KINDS[name]
        rest = json.loads(fields) if fields else {}
        shared = target, video_id, start_s, end_s, person, list_id, entry_id, batch_id, given_at_s, is_dated, is_signed
        note = rest.get("note", "")
        first = len(entries)
        if issubclass(kind, Label):
            own = {key: value for key, value in rest.items() if key not in ("note", PERSON_FLAG)} if rest else rest
            entries.append(kind(*shared, ANSWERS[answer], REASONS.get(reason), **own))
        elif kind is Exclusion:
            entries.append(Exclusion(*shared, cause=reason))
        else:
            entries.append(kind(*shared, **({"note": note} if kind is Note else rest)))
        # Format 1 kept a note and a flag in the row of the answer, and the next answer replaced the note.
        if (rest or has_note) and not given_at_s and isinstance(entries[-1], Label | Note):
            if kind is not Note and (note or shared[:5] in has_note):
                entries.append(Note(*shared, note=note))
            if note:
                has_note.add(shared[:5])
            if rest.get(PERSON_FLAG) and not PERSON_TAG.search(note):
                entries.append(PersonFlag(*shared, person_in_picture=True))
        for entry in entries[first:]:
            entry.uid = uid
            entry.replaces = replaces
            entry.shift_s = shift_s
            entry.recorded = recorded[batch_id]
    return entries
