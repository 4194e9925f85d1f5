"""Which cells of a returned sheet are new. Several people may each send several saves of their own copy of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ...configs.io.tables import Row, tidy_name
from ...labels.acts import person_name
from ...labels.formats.visit_sheets import EDITS, filled_cells
from ..store.lists import ListRecord
from .asking import WHICH_IS_NEWER, Order
from .ledger import Ledger
from .memory import sheet_origin

Cells = dict[str, str]
Rows = dict[str, Row]  # by visit, and for a copied row with a + and a number after that


@dataclass(frozen=True)
class ReturnedSheet:
    path: Path
    record: ListRecord | None
    target: str
    rows: Rows


def sheet_before_and_now(ledger: Ledger, sheet: ReturnedSheet, order: Order | None) -> tuple[Rows, Rows]:
    """The sheet's rows as they stood after its last import, and with what this file changes in them."""
    return _SheetWeighing(ledger, sheet, order).before_and_now()


class _SheetWeighing:
    def __init__(self, ledger: Ledger, sheet: ReturnedSheet, order: Order | None) -> None:
        self._ledger = ledger
        self._sheet = sheet
        self._order = order
        record = sheet.record
        self._file_origin = ledger.memory.origin(sheet.path, record.id if record else None)
        self._origin = sheet_origin(record.id) if record else self._file_origin
        self._before = self._said_by(self._origin)  # in any copy
        self._in_file = self._said_by(self._file_origin)
        self._first_row = next(iter(sheet.rows.values()))
        self._saves_key = f"saved:{person_name(self._first_row['person'])}"
        self._saved = max(row["saved"] for row in sheet.rows.values())
        self._last_saved: str = ledger.memory.last_said(self._origin).get(self._saves_key, ("", 0))[0]
        self._is_later_save = bool(self._last_saved and self._saved > self._last_saved)
        written = record.sheet.get("visits", []) if record else []
        self._prefilled = {
            (v["visit"], tidy_name(name)): value for v in written for name, value in v["details"].items()
        }

    def _said_by(self, origin: str) -> dict[str, Cells]:
        pairs = ((key.partition("\t"), said) for key, (said, _) in self._ledger.memory.last_said(origin).items())
        return {name: said for (owner, _, name), said in pairs if owner == self._sheet.target and said is not None}

    def before_and_now(self) -> tuple[Rows, Rows]:
        memory = self._ledger.memory
        rows = self._sheet.rows
        is_earlier_save = self._saved and self._saved < self._last_saved and not self._in_file
        now = self._before if is_earlier_save and self._order != "newer" else self._with_this_file()
        if self._saved > self._last_saved:
            memory.remember(self._origin, self._saves_key, self._saved)
        for name in self._before.keys() | now.keys():
            memory.remember(self._origin, self._key(name), now.get(name))
        for name in self._in_file.keys() | rows.keys():
            if name in rows or "+" in name:
                memory.remember(self._file_origin, self._key(name), filled_cells(rows[name]) if name in rows else None)
        return self._as_rows(self._before), self._as_rows(now)

    def _key(self, name: str) -> str:
        return f"{self._sheet.target}\t{name}"

    def _as_rows(self, said: Mapping[str, Cells]) -> Rows:
        return {
            name: replace(self._sheet.rows.get(name, self._first_row), cells=cells | {"visit": name.partition("+")[0]})
            for name, cells in said.items()
        }

    def _with_this_file(self) -> dict[str, Cells]:
        rows = self._sheet.rows
        now = dict(self._before)
        visits = {row["visit"].lower() for row in rows.values()}
        # A copied row is deleted only by a file that had it. Another copy of the sheet just never knew of it.
        for name in self._before.keys() - rows.keys():
            if name.partition("+")[0] in visits and (name in self._in_file or self._is_later_save):
                del now[name]
        for name, row in rows.items():
            if filled_cells(row) != self._in_file.get(name) or self._order == "newer":
                emptied = self._emptied(name, row)
                kept = {column: cell for column, cell in self._before.get(name, {}).items() if column not in emptied}
                now[name] = kept | self._new_cells(name, row)
        return now

    @property
    def _follows_its_last(self) -> bool:
        """Whether the file is a later state of one that was imported, so that an emptied cell is taken back."""
        return bool(self._in_file) or self._is_later_save

    def _emptied(self, name: str, row: Row) -> list[str]:
        if not self._follows_its_last:
            return []
        columns = (column for column in [*EDITS, "not_a_visit"] if not row[column])
        return [column for column in columns if not self._in_file or column in self._in_file.get(name, {})]

    def _new_cells(self, name: str, row: Row) -> Cells:
        cells = filled_cells(row)
        if self._order == "newer":
            return cells
        cells = {column: cell for column, cell in cells.items() if self._in_file.get(name, {}).get(column) != cell}
        if self._follows_its_last:
            return cells
        earlier = self._before.get(name, {})
        # What rarefind filled in is nobody's correction.
        cells = {c: cell for c, cell in cells.items() if c not in earlier or cell != self._prefilled.get((name, c))}
        differing = [column for column, cell in cells.items() if earlier.get(column, cell) != cell]
        if differing and not self._is_newer(name, row, differing[0]):
            return {column: cell for column, cell in cells.items() if column not in differing}
        return cells

    def _is_newer(self, name: str, row: Row, column: str) -> bool:
        if self._order:
            return self._order == "newer"
        ledger = self._ledger
        said, batch = ledger.memory.last_said(self._origin)[self._key(name)]
        saved_at_s = ledger.saved_at_s(self._sheet.path)
        if saved_at_s > (ledger.workspace.log.recorded_at_s(batch) or math.inf):
            return True
        raise row.error(
            f"{column} is '{row[column]}', where another copy of this sheet has '{said[column]}'.", *WHICH_IS_NEWER
        )
