"""Reading a second-pass sheet that has come back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ....configs.io.errors import RarefindError
from ....configs.io.tables import Row, Table, tidy_name
from ....configs.io.values import parse_number
from ....labels.acts import person_name
from ....labels.entries import VisitCheck
from ....labels.fields import species_of
from ....labels.formats.visit_sheets import EDITS, SheetReader, Visits, edited_visits, filled_cells, rows_by_id
from ....labels.label_set import LabelSet
from ....labels.merging import TOUCH_S, hull, overlap
from ....labels.visits import Visit, as_check, find_visits, standing_checks
from ...state.snapshot import Snapshot
from ...store.database import account_name
from ...store.lists import ListRecord
from .batch import ImportBatch


def read_sheet(batch: ImportBatch, path: Path, table: Table) -> None:
    rows = rows_by_id(table.rows)
    if not rows:
        return
    record = _sheet_of(batch, path, rows)
    first = next(iter(rows.values()))
    target = record.target if record else first["target"] or batch.workspace.target(batch.options.target)
    rows_before, rows = _before_and_now(batch, path, record, target, rows)
    if _filled(rows) == _filled(rows_before):
        batch.summary.already_imported += len(rows_before)
        return
    snapshot = Snapshot(batch.workspace, target)
    starts_at_s = record.design.get("starts_at_s", {}) if record else {}
    reader = SheetReader(_written(snapshot, record), snapshot.timeline, batch.fields, table.headings, {}, starts_at_s)
    before = replace(reader, fields=batch.fields.lenient()).visits_after(rows_before)
    after = replace(reader, earlier=before).visits_after(rows)
    standing = standing_checks(
        [*snapshot.labels.entries, *(entry for entry in batch.entries if entry.target == target)]
    )
    edited = edited_visits(before, after, standing)
    keep_apart(edited, snapshot, rows)
    person = batch.person or person_name(first["person"] or account_name())
    batch.entries += [
        replace(visit, target=target, person=person, id=0, given_at_s=batch.started_at_s) for visit in edited
    ]


def _sheet_of(batch: ImportBatch, path: Path, rows: Mapping[str, Row]) -> ListRecord | None:
    """By its `list` column. A sheet of format 1 has none, and is known by its folder, or else by its visits."""
    first, folder = next(iter(rows.values())), Path(batch.workspace.stored_path(path)).parent
    sheets = [
        r
        for r in batch.lists.values()
        if r.kind == "visits"
        and (first["target"] or batch.options.target or r.target).casefold() == r.target.casefold()
    ]
    if number := batch.options.list_number or first.parse("list", parse_number):
        return next((record for record in sheets if record.id == number), None)
    sheets = [record for record in sheets if Path(record.path).parent == folder] or sheets
    if len(sheets) > 1:
        names = {row["visit"].lower() for row in rows.values()}
        sheets = [r for r in sheets if names <= _written(Snapshot(batch.workspace, r.target), r).keys()]
    if len(sheets) > 1:
        choices = " or ".join(f"{record.id} (target {record.target})" for record in sheets[-4:])
        raise RarefindError(f"{path} could be sheet {choices}. Which is it? Import it by itself with --list NUMBER.")
    return sheets[0] if sheets else None


def _written(snapshot: Snapshot, record: ListRecord | None) -> Visits:
    """The visits that a sheet was written with. Format 1 did not keep them, so there they are worked out again."""
    if record and "visits" in record.design:
        visits = [VisitCheck(**values) for values in record.design["visits"]]
        return {visit.visit: visit for visit in visits if visit.video_id in snapshot.timeline.by_id}
    as_listed: list[Visit] = []
    if record:
        # Its own imports came later, even if within the same second.
        own = [batch for _, batch in snapshot.workspace.log.imported(f"list {record.id}").values() if batch]
        last = min([snapshot.workspace.batch_at(record.time) or 0, *(batch - 1 for batch in own)])
        then = LabelSet([entry for entry in snapshot.labels.entries if entry.batch_id <= last], snapshot.timeline)
        as_listed = find_visits(then, snapshot.settings.visits.gap_seconds)
    taken = {clip for visit in as_listed for clip in visit.clips}
    since = [visit for visit in snapshot.visits if taken.isdisjoint(visit.clips)]
    return {visit.name: as_check(visit, snapshot.target) for visit in [*since, *as_listed]}


def _before_and_now(
    batch: ImportBatch, path: Path, record: ListRecord | None, target: str, rows: dict[str, Row]
) -> tuple[dict[str, Row], dict[str, Row]]:
    """The sheet's rows as they stood after its last import, and with what this file changes in them."""
    own_origin = batch.origin(path, record.id if record else None)
    origin, first = f"list {record.id}" if record else own_origin, next(iter(rows.values()))

    def said_by(where: str) -> dict[str, dict[str, str]]:
        pairs = ((key.partition("\t"), said) for key, (said, _) in batch.last_said(where).items())
        return {name: said for (owner, _, name), said in pairs if owner == target and said is not None}

    sheet, file = said_by(origin), said_by(own_origin)
    saved = max((row["saved"] for row in rows.values()), default="")
    who, last_save = f"saved by {person_name(first['person'])}", batch.last_said(origin)
    last_saved = last_save.get(who, ("", 0))[0]
    now, written = dict(sheet), record.design.get("visits", []) if record else []
    prefilled = {(v["visit"], tidy_name(field)): value for v in written for field, value in v["details"].items()}
    if not (saved and saved < last_saved and not file) or batch.options.order == "newer":
        is_later_save = bool(saved and last_saved and saved > last_saved)
        is_whole = bool(file) or is_later_save  # so an emptied cell is taken back
        visits = {row["visit"].lower() for row in rows.values()}
        # A copied row is deleted only by a file that had it. Another copy of the sheet just never knew of it.
        for name in sheet.keys() - rows.keys():
            if name.partition("+")[0] in visits and (name in file or is_later_save):
                del now[name]
        for name, row in rows.items():
            cells, earlier = filled_cells(row), sheet.get(name, {})
            if name in file and cells == file[name] and batch.options.order != "newer":
                continue
            cells = {
                column: cell
                for column, cell in cells.items()
                if file.get(name, {}).get(column) != cell or batch.options.order == "newer"
            }
            if not is_whole and batch.options.order != "newer":  # what rarefind filled in is nobody's correction
                cells = {c: cell for c, cell in cells.items() if c not in earlier or cell != prefilled.get((name, c))}
            differing = [column for column, cell in cells.items() if earlier.get(column, cell) != cell]
            if (
                differing
                and not is_whole
                and not _is_newer(batch, path, origin, f"{target}\t{name}", row, differing[0])
            ):
                cells = {column: cell for column, cell in cells.items() if column not in differing}
            emptied = [
                c for c in [*EDITS, "not_a_visit"] if is_whole and not row[c] and (not file or c in file.get(name, {}))
            ]
            now[name] = {column: cell for column, cell in earlier.items() if column not in emptied} | cells
        if saved > last_saved:
            batch.remember(origin, who, saved)
    for name in sheet.keys() | now.keys():
        batch.remember(origin, f"{target}\t{name}", now.get(name))
    for name in file.keys() | rows.keys():
        if name in rows or "+" in name:
            batch.remember(own_origin, f"{target}\t{name}", filled_cells(rows[name]) if name in rows else None)

    def as_rows(said: Mapping[str, dict[str, str]]) -> dict[str, Row]:
        return {
            name: replace(rows.get(name, first), cells=cells | {"visit": name.partition("+")[0]})
            for name, cells in said.items()
        }

    return as_rows(sheet), as_rows(now)


def _filled(rows: Mapping[str, Row]) -> dict[str, dict[str, str]]:
    return {name: cells for name, row in rows.items() if (cells := filled_cells(row)) or "+" in name}


def _is_newer(batch: ImportBatch, path: Path, origin: str, key: str, row: Row, column: str) -> bool:
    if batch.options.order:
        return batch.options.order == "newer"
    said, number = batch.last_said(origin)[key]
    if batch.saved_at_s(path) > batch.workspace.log.recorded_at_s().get(number, math.inf):
        return True
    raise row.error(
        f"{column} is '{row[column]}', where another copy of this sheet has '{said[column]}'. Is this file the newer "
        "one? Import it by itself with --newer if so, and with --older if not."
    )


def keep_apart(edited: Sequence[VisitCheck], snapshot: Snapshot, rows: Mapping[str, Row]) -> None:
    """A visit may overlap only another animal's, whose finds it then leaves alone."""
    timeline = snapshot.timeline
    others = {visit.name: as_check(visit, snapshot.target) for visit in snapshot.visits} | {
        visit.visit: visit for visit in edited
    }
    kept = [other for other in others.values() if not other.merged and not other.struck_out]
    videos = [timeline.by_id[other.video_id] for other in kept]
    places = np.array(
        [(v.run, v.in_run(o.start_s), v.in_run(o.end_s)) for v, o in zip(videos, kept, strict=True)]
    ).reshape(-1, 3)
    overlapped = {visit.name: (visit.start_run_s, visit.end_run_s) for visit in snapshot.visits}
    for visit in (visit for visit in edited if not visit.merged):
        video, species = timeline.by_id[visit.video_id], species_of(visit.details)
        span = video.in_run(visit.start_s), video.in_run(visit.end_s)
        # What was trimmed off it is still its own, so it must leave another animal's finds alone there too.
        reach = hull(span, (video.in_run(visit.covers[0]), video.in_run(visit.covers[1])) if visit.covers else span)
        shared_s = np.minimum(places[:, 2], reach[1]) - np.maximum(places[:, 1], reach[0])
        for number in np.flatnonzero((places[:, 0] == video.run) & (shared_s > TOUCH_S)):
            other = kept[number]
            is_overlapped = overlap(span, (places[number, 1], places[number, 2]))
            if other.visit not in overlapped or visit.visit not in overlapped or other.visit == visit.visit:
                continue  # a new part of the same visit
            was_apart, theirs = not overlap(overlapped[visit.visit], overlapped[other.visit]), species_of(other.details)
            if theirs not in ("", species):
                visit.beside = sorted({*visit.beside, theirs})
            elif is_overlapped and was_apart and not visit.struck_out and visit.visit in rows:
                raise rows[visit.visit].error(
                    f"it would run into the visit {other.visit}. Merge that one too, or move the end back."
                )
