"""A list's table, as CSV or as a workbook to fill in."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...configs.io.tables import is_named_as_workbook, tidy_name, write_table
from ...configs.io.workbooks import Form, write_workbook
from ...labels.entries import Answer
from ...labels.formats.lists import EMPTY_PHOTOS, FACTS, LIST_COLUMNS, PERSON_FLAG
from ..state.snapshot import Snapshot
from .places import ListPlace

SHOWN_FACTS = ["preview", "suggested", "file", "start_s", "end_s", "clock"]
Cells = Mapping[str, object]


def write_list_table(snapshot: Snapshot, place: ListPlace, rows: Sequence[Cells]) -> None:
    if not is_named_as_workbook(place.table):
        write_table(place.table, LIST_COLUMNS, (row.values() for row in rows), bom=True)
    if place.table == place.workbook or (place.has_own_folder and snapshot.settings.lists.workbook):
        _write_workbook(snapshot, place.workbook, rows)


def handed_out(rows: Sequence[Cells]) -> list[Cells]:
    """What the store keeps of each row, so that an import can tell what was changed."""
    return [{column: row[column] for column in ("clip", *FACTS)} for row in rows]


def _write_workbook(snapshot: Snapshot, path: Path, rows: Sequence[Cells]) -> None:
    fields = {
        name: kind for name, kind in snapshot.settings.visits.fields.items() if tidy_name(name) not in LIST_COLUMNS
    }
    has_bursts = any(row["last_file"] for row in rows)
    answers = ["label", "species", "count", *[EMPTY_PHOTOS] * has_bursts, *fields, "note"]
    shown = [*answers, *SHOWN_FACTS, *["last_file"] * has_bursts, PERSON_FLAG, "person"]
    hidden = [column for column in LIST_COLUMNS if column not in shown]
    choices = {
        "label": [answer.word for answer in (Answer.YES, Answer.HARD, Answer.NO, Answer.UNSURE)],
        "species": snapshot.species.names,
        PERSON_FLAG: ["yes", "no"],
        **{name: kind for name, kind in fields.items() if isinstance(kind, list)},
    }
    header = [*shown, *hidden]
    form = Form([*answers, PERSON_FLAG, "person"], choices, ["preview"], hidden)
    write_workbook(path, header, ([row.get(column, "") for column in header] for row in rows), form)
