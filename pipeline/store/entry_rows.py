"""Typed entries as the log's rows hold them: a kind, the columns that all share, and the rest as JSON."""

import dataclasses
import json
from typing import NamedTuple

from ...labels.entries import (
    Answer,
    ClockReading,
    DrawnBox,
    Entry,
    Exclusion,
    FinalSay,
    Label,
    Note,
    Outage,
    VisitCheck,
    Watched,
)
from ...labels.reasons import Reason

KINDS: dict[str, type[Entry]] = {
    "label": Label,
    "verdict": FinalSay,
    "note": Note,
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
IN_COLUMNS = {*(field.name for field in dataclasses.fields(Entry)), "answer", "reason", "cause"}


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


def to_row(entry: Entry) -> EntryRow:
    values = {field.name: getattr(entry, field.name) for field in dataclasses.fields(entry)}
    rest = {name: value for name, value in values.items() if value and name not in IN_COLUMNS}
    reason = values["reason"].value if values.get("reason") else values.get("cause", "")
    return EntryRow(
        KIND_NAMES[type(entry)], entry.target, entry.video_id, entry.start_s, entry.end_s,
        values.get("answer", Answer.NONE).word, entry.person, entry.list_id, reason, json.dumps(rest) if rest else "",
        entry.id, entry.batch_id,
    )  # fmt: skip


def from_row(row: EntryRow) -> Entry:
    name, target, video_id, start_s, end_s, answer, person, list_id, reason, fields, entry_id, batch_id = row
    kind, rest = KINDS[name], json.loads(fields) if fields else {}
    shared = target, video_id, start_s, end_s, person, list_id, entry_id, batch_id
    if issubclass(kind, Label):
        return kind(*shared, ANSWERS[answer], REASONS.get(reason), **rest)
    if kind is Note:
        return Note(*shared, REASONS.get(reason), **rest)
    if kind is Exclusion:
        return Exclusion(*shared, reason)
    return kind(*shared, **rest)
