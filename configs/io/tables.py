"""Tables as spreadsheets save them. Every CSV and .xlsx file goes in and out through here."""

import csv
import datetime
import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from .errors import RarefindError
from .files import MEGABYTE, replacing, require_small
from .messages import Message, Remedy, message_of

MAX_BYTES = 100 * MEGABYTE
MAX_ROWS = 500_000
MAX_COLUMNS = 500
MAX_TITLE_ROWS = 50
SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# A short year needs slashes, since 06.02.11 may be a time.
YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4})|/(\d\d))(?![\d/])")
Value = TypeVar("Value")


class NoSuchHeader(RarefindError):
    """The file is some other table than the one wanted."""

    def __init__(self, message: str, headings: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.headings = headings  # of its fullest row near the top


@dataclass(frozen=True)
class Row:
    """One row's cells under tidied column names, and where it stands, for messages."""

    path: Path
    number: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, cause: str, *remedies: Remedy) -> RarefindError:
        return RarefindError(Message(cause, *remedies).after(f"{self.path}, row {self.number}: "))

    def parse(self, column: str, parser: Callable[[str], Value]) -> Value | None:
        """The cell's value, or None if it is empty. `parser` raises ValueError with advice."""
        try:
            return parser(self[column]) if self[column] else None
        except ValueError as error:
            raise self.error(message_of(error).after(f"{column} '{self[column][:80]}' ")) from error

    def require(self, column: str, parser: Callable[[str], Value]) -> Value:
        value = self.parse(column, parser)
        if value is None:
            raise self.error(f"{column} is empty. Fill it in, or delete the row.")
        return value


@dataclass(frozen=True)
class Table:
    headings: dict[str, str]  # tidied name to the name as typed
    rows: list[Row]


def tidy_name(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def read_table(
    path: Path,
    layouts: Sequence[set[str]],
    aliases: Mapping[str, str] | None = None,
    renames: Mapping[str, str] | None = None,
) -> Table:
    """Read the rows below the first header that has all the columns of one of `layouts`.

    An alias gives way to a column that has the name itself. A rename does not.
    """
    require_small(path, MAX_BYTES)
    widest: list[str] = []
    for grid in _sheets(path) if zipfile.is_zipfile(path) else _separated(path):
        numbered = enumerate(grid, 1)
        with suppress(csv.Error):  # not this separator
            for _, cells in itertools.islice(numbered, MAX_TITLE_ROWS):
                names = _names([tidy_name(cell) for cell in cells], aliases or {}, renames or {})
                widest = max(widest, [cell.strip() for cell in cells if cell.strip()], key=len)
                if any(layout <= set(names) for layout in layouts):
                    headings = {name: _cell_text(cell) for name, cell in zip(names, cells, strict=True) if name}
                    return Table(headings, _all_rows(path, names, numbered))
    wanted = " or ".join(f"'{', '.join(sorted(layout))}'" for layout in layouts)
    raise NoSuchHeader(
        f"{path} has no header row with the columns {wanted}. Add them, and save it as CSV or .xlsx.", widest
    )


def with_dates_settled(table: Table, columns: Sequence[str]) -> Table:
    """The table with the dates in these columns written year first, if one such as 14/8/2013 shows their order.

    If none does, or two disagree, they stay as typed, and those that could be read two ways are refused when parsed.
    """
    dates = [date for row in table.rows for column in columns if (date := YEAR_LAST.search(row[column]))]
    is_day_first = any(int(date[2]) <= 12 < int(date[1]) <= 31 for date in dates)
    is_month_first = any(int(date[1]) <= 12 < int(date[2]) <= 31 for date in dates)
    if is_day_first == is_month_first:
        return table

    def year_first(date: re.Match[str]) -> str:
        year = date[3] or datetime.datetime.strptime(date[4], "%y").year
        day, month = date.group(1, 2) if is_day_first else date.group(2, 1)
        try:
            datetime.date(int(year), int(month), int(day))
        except ValueError:
            return date[0]  # so that the message quotes what was typed
        return f"{year}-{month}-{day}"

    def settled(row: Row) -> Row:
        cells = {column: YEAR_LAST.sub(year_first, row[column], count=1) for column in columns if row[column]}
        return replace(row, cells=row.cells | cells)

    return replace(table, rows=[settled(row) for row in table.rows])


def _names(typed: list[str], aliases: Mapping[str, str], renames: Mapping[str, str]) -> list[str]:
    names = [renames.get(name, f"own_{name}" if name in renames.values() else name) for name in typed]
    for alias, name in aliases.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
    return names


def _all_rows(path: Path, names: list[str], numbered: Iterator[tuple[int, list[str]]]) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(_rows(path, names, numbered))
    except csv.Error as error:
        where = f"after row {rows[-1].number}" if rows else "in its first row"
        raise RarefindError(
            f"{path} has a quotation mark that is never closed, or is out of place, {where} ({error}). Remove it."
        ) from error
    return rows


def _rows(path: Path, names: list[str], numbered: Iterator[tuple[int, list[str]]]) -> Iterator[Row]:
    if len(names) > MAX_COLUMNS:
        raise RarefindError(f"{path} is over the limit of {MAX_COLUMNS} columns. Delete those that are not needed.")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise RarefindError(f"{path} has two columns that mean '{twice[0]}'. Rename or delete one.")
    for number, cells in numbered:
        if not any(cell.strip() for cell in cells):
            continue
        if number > MAX_ROWS:
            raise RarefindError(f"{path} is over the limit of {MAX_ROWS:,} rows. Split it into smaller files.")
        row = Row(path, number, {name: _cell_text(cell) for name, cell in zip(names, cells, strict=False) if name})
        if any(cell.strip() for cell in cells[len(names) :]):
            raise row.error("it has more cells than the header has columns. Put quotes around text with a separator.")
        if not all(tidy_name(cell) == name for name, cell in row.cells.items()):  # a header repeated by pasting
            yield row


def _cell_text(cell: str) -> str:
    text = cell.strip()
    return text[1:] if text.startswith("'") and text[1:].startswith(FORMULA_STARTS) else text


def _separated(path: Path) -> Iterator[Iterator[list[str]]]:
    """The file as read with each separator in turn: the right one is the one that shows the header."""
    from bs4.dammit import UnicodeDammit

    # A byte-order mark counts first. Then the encodings are tried in this order, so valid UTF-8 is never misread.
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    for separator in SEPARATORS:
        # Strict, or a quote that is never closed would quietly swallow every row after it.
        yield csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)


def _sheets(path: Path) -> Iterator[Iterator[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 5 * MAX_BYTES:
                raise ValueError(f"it unpacks to over {5 * MAX_BYTES // MEGABYTE} MB")
        for sheet in openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True):
            sheet.reset_dimensions()  # some programs write wrong ones, which would hide rows
            rows = itertools.islice(sheet.iter_rows(), MAX_ROWS + 1)
            yield iter([[_as_shown(cell.value, cell.number_format or "") for cell in row] for row in rows])
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise RarefindError(f"{path} is not a readable workbook ({error}). Save it again as CSV or .xlsx.") from error


def _as_shown(value: object, number_format: str) -> str:
    """Excel takes a typed 0:02 for hours and minutes, and shows it as typed. Read it as its CSV would have it."""
    if isinstance(value, datetime.time) and "AM/PM" not in number_format:
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if not isinstance(value, datetime.timedelta):
        return "" if value is None else str(value)
    minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
    shown = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{shown}:{seconds:06.3f}".removesuffix(".000") if "s" in number_format.lower() else shown


def as_text(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula. Numbers, typed or not, are left alone."""
    if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS):
        return cell if re.fullmatch(r"-\d+(\.\d+)?", cell) else f"'{cell}"
    return cell


def write_table(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]], *, bom: bool = False) -> None:
    """Excel needs the byte-order mark to see UTF-8; R and other programs do better without."""
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8-sig" if bom else "utf-8") as file:
        csv.writer(file).writerows(map(as_text, row) for row in itertools.chain([header], rows))
