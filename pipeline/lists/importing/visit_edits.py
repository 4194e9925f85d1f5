"""Editing one visit on the spot, by the rules of a second-pass sheet."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ....configs.io.errors import RarefindError
from ....configs.io.tables import Row, tidy_name
from ....configs.io.values import format_duration
from ....labels.formats.visit_sheets import SheetReader, edited_visits, rows_by_id
from ....labels.visits import Visit, as_check, standing_checks
from ...state.snapshot import Snapshot
from .batch import ImportBatch, ImportOptions
from .returned_sheets import keep_apart


class _Edit(Row):
    """A sheet's row that is in no file."""

    def error(self, cause: str) -> RarefindError:
        return RarefindError(f"Nothing was changed: {cause}")


def find_visit(snapshot: Snapshot, name: str) -> Visit:
    if visit := next((visit for visit in snapshot.visits if visit.name == name), None):
        return visit
    raise RarefindError("That visit is no longer there. It was merged or struck out, or its answers were changed.")


def edit_visit(
    snapshot: Snapshot, name: str, edits: Sequence[Mapping[str, str]], person: str, as_typed: bool = False
) -> int | None:
    """Each edit has a sheet's cells, and a second one is another animal. Returns the log's batch, if anything changed.

    Unlike in a sheet, a field that is given as empty is taken back.
    """
    workspace, shown = snapshot.workspace, find_visit(snapshot, name)
    details = shown.details
    place = f"{shown.video.file} at {format_duration(shown.start_s)}"
    written = {visit.name: as_check(visit, snapshot.target) for visit in snapshot.visits}
    rows = rows_by_id(
        _Edit(Path(), 0, {tidy_name(c): cell.strip() for c, cell in e.items()} | {"visit": name}) for e in edits
    )
    headings = {tidy_name(column): column for edit in edits for column in edit}
    fields = ImportBatch(workspace, ImportOptions(as_typed=as_typed)).fields
    after = SheetReader(written, snapshot.timeline, fields, headings, written).visits_after(rows)
    after[name].details |= {field: "" for field, cell in edits[0].items() if details.get(field) and not cell.strip()}
    if not (edited := edited_visits(written, after, standing_checks(snapshot.labels.entries))):
        return None
    keep_apart(edited, snapshot, rows)
    entries = [replace(visit, person=person, id=0, given_at_s=time.time()) for visit in edited]
    return workspace.log.append(f"visit in {place} edited by {person}", entries)
