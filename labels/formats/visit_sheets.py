"""The second-pass sheet: a row for each visit, in which a person fills in fields, moves the ends, splits and merges.

A sheet is always read against the visits that it was written with, and only what differs from its last import is
recorded. So importing it again changes nothing, and a cell that nobody touched never undoes a later correction.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from ...clips.timeline.timeline import Timeline
from ...configs.io.tables import Row
from ...configs.io.values import parse_flag, parse_seconds
from ..entries import VisitCheck
from ..fields import SPECIES, FieldReader, species_of, split_species
from ..merging import TOUCH_S
from ..visits import unused_name, visit_name

FACTS = ["visit", "file", "start_s", "end_s", "clock", "video"]
EDITS = ["new_start_s", "new_end_s", "split_at_s", "merge_with"]
MORE = ["not_a_visit", "suggested", "person", "list", "target", "saved"]
LAYOUT = {"visit", *EDITS}
ABOUT_THE_FILE = MORE[1:]
Visits = dict[str, VisitCheck]


def filled_cells(row: Row) -> dict[str, str]:
    return {name: cell for name, cell in row.cells.items() if cell and name not in FACTS and name not in ABOUT_THE_FILE}


def rows_by_id(rows: Iterable[Row]) -> dict[str, Row]:
    """A copy of a row is another animal at the same time, or another part of the visit."""
    found: dict[str, Row] = {}
    for row in (row for row in rows if row["visit"]):
        name = row["visit"].lower()
        found[
            next(n for n in itertools.chain([name], (f"{name}+{n}" for n in itertools.count(2))) if n not in found)
        ] = row
    return found


@dataclass(frozen=True)
class SheetReader:
    written: Visits  # as the sheet showed them
    timeline: Timeline
    fields: FieldReader
    headings: Mapping[str, str]
    earlier: Visits  # as its last import left them
    # A sheet of format 2 counts a visit's seconds from the start of its roll of photos, so many before its photo.
    starts_at_s: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def visits_after(self, rows: Mapping[str, Row]) -> Visits:
        visits = {name: replace(visit, details=dict(visit.details)) for name, visit in self.written.items()}
        # A + marks a copy within one sheet, so it must not get into an id that a later sheet will show.
        rows = {unused_name(n.replace("+", "-c"), self.written) if "+" in n else n: row for n, row in rows.items()}
        for name, row in rows.items():
            visits |= self._parts(name, row, visits)
        for name, row in rows.items():
            if row["merge_with"]:
                self._merge(_root(self._known(row, "merge_with", visits), visits), _root(name, visits), row)
        return visits

    def _known(self, row: Row, column: str, visits: Visits) -> str:
        if row[column].lower() not in visits:
            raise row.error(f"'{row[column]}' is not a visit of this sheet, project and target. Correct it.")
        return row[column].lower()

    def _parts(self, name: str, row: Row, taken: Visits) -> Visits:
        written = self.written[self._known(row, "visit", self.written)]
        visit = replace(written, visit=name, struck_out=bool(row.parse("not_a_visit", parse_flag)))

        def seconds(text: str) -> float:
            return round(parse_seconds(text) - self.starts_at_s.get(written.visit, 0), 6)

        start_s, end_s = row.parse("new_start_s", seconds), row.parse("new_end_s", seconds)
        if start_s is not None:
            visit.start_s, visit.open_start = start_s, False
        if end_s is not None:
            visit.end_s, visit.open_end = end_s, False
        splits_s = sorted(row.parse("split_at_s", lambda text: {seconds(part) for part in text.split()}) or [])
        covers = list(written.covers or (written.start_s, written.end_s))
        self._check_times(visit, covers, splits_s, row)
        ends_s, reaches_s, parts = [visit.start_s, *splits_s, visit.end_s], [covers[0], *splits_s, covers[1]], Visits()
        for number in range(len(splits_s) + 1):
            part_name = f"{visit_name(self.timeline.by_id[visit.video_id], ends_s[number])}s"
            own_name = unused_name(part_name, taken) if number else name
            part = replace(
                visit,
                visit=own_name,
                start_s=ends_s[number],
                end_s=ends_s[number + 1],
                covers=reaches_s[number : number + 2],
            )
            part.open_start, part.open_end = visit.open_start and not number, visit.open_end and number == len(splits_s)
            made_before = self.earlier.get(own_name) if number else None  # so it has details of its own by now
            own_row = (
                replace(row, cells={c: cell for c, cell in row.cells.items() if "|" in cell}) if made_before else row
            )
            part.details = (made_before or written).details | self._details(own_row, written, number, len(splits_s) + 1)
            is_new = species_of(part.details) != species_of(written.details)
            parts |= {each.visit: each for each in (one_for_each_species(part) if is_new else [part])}
        return parts

    def _details(self, row: Row, written: VisitCheck, part: int, parts: int) -> dict[str, str]:
        """The parts of a split can each have their own, with | between them."""
        details = {}
        for column in (column for column in filled_cells(row) if column not in [*EDITS, *MORE]):
            field, pieces = self.fields.name_of(self.headings.get(column, column)), row[column].split("|")
            text = pieces[part].strip() if len(pieces) == parts else row[column]
            if text and text != written.details.get(field):
                details[field] = replace(row, cells={column: text}).require(column, partial(self.fields.value, field))
        return details

    def _check_times(self, visit: VisitCheck, covers: Sequence[float], splits_s: Sequence[float], row: Row) -> None:
        if not (row["new_start_s"] or row["new_end_s"] or splits_s):
            return
        video = self.timeline.by_id[visit.video_id]
        last = self.timeline.runs[video.run][-1]
        if (
            not -TOUCH_S
            <= video.in_run(visit.start_s)
            < video.in_run(visit.end_s)
            <= last.in_run(last.grid.duration_s) + TOUCH_S
        ):
            raise row.error(
                "the new ends are out of order or outside the recording. Count seconds from the file's start, "
                f"up to {round(video.from_run(last.in_run(last.grid.duration_s)), 2):g}."
            )
        if visit.end_s <= covers[0] or visit.start_s >= covers[1]:
            raise row.error("the new ends lie away from the visit. Count seconds from the file's start.")
        if not all(max(covers[0], visit.start_s) < split_s < min(covers[1], visit.end_s) for split_s in splits_s):
            raise row.error("split_at_s is outside the visit. Give seconds between start_s and end_s.")

    def _merge(self, keeper: VisitCheck, other: VisitCheck, row: Row) -> None:
        if keeper is other:
            return
        video, other_video = self.timeline.by_id[keeper.video_id], self.timeline.by_id[other.video_id]
        if video.run != other_video.run:
            raise row.error(
                "those two visits are in different deployments, or have a gap between them. Empty merge_with."
            )
        for field, value in other.details.items():
            if (own := keeper.details.setdefault(field, value)) != value:
                if not self.fields.is_text(field):
                    raise row.error(
                        f"it has the {field} '{value}', and the visit that it joins has '{own}'. "
                        "Make them the same, or empty merge_with."
                    )
                keeper.details[field] = f"{own}; {value}"
        times_s = other.start_s, other.end_s, *(other.covers or ())
        start_s, end_s, *covers = (round(video.from_run(other_video.in_run(seconds)), 3) for seconds in times_s)
        if start_s < keeper.start_s:
            keeper.start_s, keeper.open_start = start_s, other.open_start
        if end_s > keeper.end_s:
            keeper.end_s, keeper.open_end = end_s, other.open_end
        keeper.covers = [min(*covers, *keeper.covers or ()), max(*covers, *keeper.covers or ())]
        other.merged = keeper.visit


def one_for_each_species(visit: VisitCheck) -> list[VisitCheck]:
    """Two animals at once are two visits."""
    field = next((name for name in visit.details if name.casefold() == SPECIES), SPECIES)
    return [
        replace(
            visit, visit=visit.visit if place == 1 else f"{visit.visit}-{place}", details=visit.details | {field: name}
        )
        for place, name in enumerate(split_species(species_of(visit.details)), 1)
    ] or [visit]


def _root(name: str, visits: Visits) -> VisitCheck:
    return _root(visits[name].merged, visits) if visits[name].merged else visits[name]


def edited_visits(before: Visits, after: Visits, standing: Visits) -> list[VisitCheck]:
    """What changed between two readings of a sheet, laid over whatever else has been said of those visits."""
    edited = [replace(standing.get(name, visit), merged=name) for name, visit in before.items() if name not in after]
    for name, visit in after.items():
        if (earlier := before.get(name)) == visit:
            continue
        current = standing.get(name)
        if (
            earlier is None
            or current is None
            or not (current.covers or current.merged)
            or current.video_id != visit.video_id
        ):
            edited.append(visit)
            continue
        changes = {key: value for key, value in asdict(visit).items() if value != getattr(earlier, key)}
        details = {field: value for field, value in visit.details.items() if earlier.details.get(field) != value}
        changes["details"] = current.details | details
        changes.setdefault("covers", current.covers or visit.covers)
        edited.append(replace(current, **changes))
    return edited
