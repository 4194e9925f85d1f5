"""The second-pass sheet: a row for each visit, in which a person fills in fields, moves the ends, splits and merges."""

from dataclasses import dataclass, field
from typing import Any

from ...clips.catalogue import Video
from ...configs.io.tables import Row, Table, tidy_name
from ...configs.io.values import parse_seconds
from ...configs.settings import VisitSettings
from ..entries import Entry, VisitCheck
from ..label_set import LabelSet
from ..visits import Visit, checks_by_run, find_visits, visit_name

FACTS = ["visit", "file", "start_s", "end_s", "clock", "video"]


EDITS = ["new_start_s", "new_end_s", "split_at_s", "merge_with"]


LAYOUT = {"visit", *EDITS}


@dataclass
class _Edit:
    """One visit as its rows leave it. Times are real seconds of its run."""

    row: Row
    visit: Visit
    start_s: float
    end_s: float
    covers: tuple[float, float]
    details: dict[str, str]
    ends_are_set: bool
    splits_s: list[float]
    absorbed: list[Visit] = field(default_factory=list)


def read_sheet(table: Table, labels: LabelSet, settings: VisitSettings, author: Entry, rows: list[Row]) -> list[Entry]:
    """The entries for `rows`, which are those of `table` that say something new."""
    visits, timeline = find_visits(labels, settings.gap_seconds), labels.timeline
    # Finds may have joined two visits since the sheet was written, so any of a visit's clips can name it.
    by_name = {visit_name(v, span[0]): visit for visit in visits for v, span in map(timeline.locate, visit.clips)}
    by_name |= {visit.name: visit for visit in visits}
    checks = {check.name: check for run in checks_by_run(labels).values() for check in run}
    spelling = {tidy_name(name): name for name in settings.fields}
    fields = {key: spelling.get(key, typed) for key, typed in table.headings.items() if key not in [*FACTS, *EDITS]}
    edits: dict[str, _Edit] = {}

    def edit_of(row: Row, column: str) -> _Edit:
        if (visit := by_name.get(row[column].lower())) is None:
            raise row.error(f"'{row[column]}' is not a visit of this project and target, or no longer is. Correct it.")
        span, check = (visit.start_run_s, visit.end_run_s), checks.get(visit.name)
        covers = _hull(span, check.covers) if check and check.covers else span
        fresh = _Edit(row, visit, *span, covers, dict(visit.details), bool(check and check.covers), [])
        return edits.setdefault(visit.name, fresh)

    for row in rows:
        edit = edit_of(row, "visit")
        edit.details |= {name: row[key] for key, name in fields.items() if row[key]}
        _move_ends(edit, row, labels)
    merged_into: dict[str, str] = {}
    for row in (row for row in rows if row["merge_with"]):
        keeper, other = (edits[_root(edit_of(row, c).visit.name, merged_into)] for c in ("merge_with", "visit"))
        if keeper is not other:
            _merge(keeper, other, row)
            merged_into[other.visit.name] = keeper.visit.name
    kept = [edit for name, edit in edits.items() if name not in merged_into]
    return [entry for edit in kept for entry in _entries(edit, author, visits)]


def says_something(row: Row) -> dict[str, str]:
    return {name: cell for name, cell in row.cells.items() if cell and name not in FACTS}


def _root(name: str, merged_into: dict[str, str]) -> str:
    while name in merged_into:
        name = merged_into[name]
    return name


def _hull(a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
    return min(a[0], b[0]), max(a[1], b[1])


def _move_ends(edit: _Edit, row: Row, labels: LabelSet) -> None:
    video = _row_video(row, edit.visit, labels)
    start_s, end_s = row.parse("new_start_s", parse_seconds), row.parse("new_end_s", parse_seconds)
    splits_s = row.parse("split_at_s", lambda text: [parse_seconds(part) for part in text.split()]) or []
    if splits_s and abs(video.in_run(min(splits_s)) - edit.end_s) < 0.01 and edit.ends_are_set:
        splits_s, end_s = [], None  # an earlier import of this row made the split, and the end is the last part's
    edit.start_s = edit.start_s if start_s is None else video.in_run(start_s)
    edit.end_s = edit.end_s if end_s is None else video.in_run(end_s)
    edit.splits_s += [video.in_run(split_s) for split_s in splits_s]
    edit.ends_are_set |= start_s is not None or end_s is not None or bool(splits_s)
    last = labels.timeline.runs[video.run][-1]
    if not -0.01 <= edit.start_s < edit.end_s <= last.in_run(last.grid.duration_s) + 0.01:
        raise row.error("the new ends are out of order or outside the recording. Count seconds as start_s does.")
    if edit.end_s <= edit.covers[0] or edit.start_s >= edit.covers[1]:
        raise row.error("the new ends lie away from the visit. Count seconds as start_s does, from the file's start.")
    if not all(
        edit.covers[0] < split_s < edit.covers[1] and edit.start_s < split_s < edit.end_s for split_s in edit.splits_s
    ):
        raise row.error("split_at_s is outside the visit. Give seconds between start_s and end_s.")


def _row_video(row: Row, visit: Visit, labels: LabelSet) -> Video:
    """Times count from the row's own file, though the visit may since have grown into an earlier one."""
    named = (
        video
        for video in labels.timeline.runs[visit.video.run]
        if row["file"].casefold() in (video.file_at(start_s).casefold() for start_s, _ in video.file_spans())
    )
    return next(named, visit.video)


def _merge(keeper: _Edit, other: _Edit, row: Row) -> None:
    if keeper.visit.video.run != other.visit.video.run:
        raise row.error("those two visits are in different deployments, or have a gap between them. Empty merge_with.")
    keeper.start_s, keeper.end_s = _hull((keeper.start_s, keeper.end_s), (other.start_s, other.end_s))
    keeper.covers, keeper.ends_are_set = _hull(keeper.covers, other.covers), True
    keeper.details = other.details | keeper.details
    keeper.splits_s += other.splits_s
    keeper.absorbed += [other.visit, *other.absorbed]


def _entries(edit: _Edit, author: Entry, visits: list[Visit]) -> list[Entry]:
    video, own = edit.visit.video, {edit.visit.name, *(visit.name for visit in edit.absorbed)}
    for other in visits if edit.ends_are_set else []:
        overlaps = min(edit.end_s, other.end_run_s) - max(edit.start_s, other.start_run_s) > 0.01
        if other.video.run == video.run and other.name not in own and overlaps:
            raise edit.row.error(f"it would run into the visit {other.name}. Merge that one too, or move the end back.")

    def entry(start_s: float, end_s: float, **fields: Any) -> Entry:
        span = round(video.from_run(start_s), 3), round(video.from_run(end_s), 3)
        return VisitCheck(author.target, video.id, *span, author.person, **fields)

    entries = [entry(v.start_run_s, v.end_run_s, visit=v.name, merged=edit.visit.name) for v in edit.absorbed]
    splits_s = sorted(set(edit.splits_s))
    ends, reaches = [edit.start_s, *splits_s, edit.end_s], [edit.covers[0], *splits_s, edit.covers[1]]
    for part in range(len(ends) - 1):
        name = f"{visit_name(video, video.from_run(ends[part]))}s" if part else edit.visit.name
        covers = [round(video.from_run(s), 3) for s in reaches[part : part + 2]] if edit.ends_are_set else None
        entries.append(entry(ends[part], ends[part + 1], visit=name, details=edit.details, covers=covers))
    return entries
