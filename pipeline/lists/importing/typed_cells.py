"""Telling what somebody typed in a table from what a spreadsheet has only written in its own way."""

import re
from collections.abc import Collection
from contextlib import suppress

from ....configs.io.tables import Table
from ....configs.io.values import parse_seconds
from ...ledger.ledger import Ledger

ROW_NUMBERS = re.compile(r"x(_\d+)?|unnamed_\d+|\d")  # as R and pandas head their column of those
DECIMAL = re.compile(r"-?\d+(\.\d+)?(e-\d+)?")
MOMENT = re.compile(r"\d{4}-\d\d-\d\dT")


def is_retyped(cell: str, handed_out: str) -> bool:
    """An emptied cell is not, since an empty cell never erases."""
    if cell.casefold() in ("", "na", handed_out.casefold()):
        return False
    if DECIMAL.fullmatch(handed_out):
        return not _is_same_number(cell, handed_out)
    if MOMENT.match(handed_out) and _numbers_in(cell):  # it may have lost its century, its seconds or its 24 hours
        forms = {form for number in _numbers_in(handed_out) for form in (number, number % 100, number % 12 or 12, 0)}
        return not forms.issuperset(_numbers_in(cell))
    return _ascii_of(cell) != _ascii_of(handed_out)  # another encoding may have lost its accents


def is_seconds(cell: str) -> bool:
    """One that a spreadsheet has turned into a date is not."""
    try:
        parse_seconds(cell)
    except ValueError:
        return False
    return True


def _is_same_number(cell: str, handed_out: str) -> bool:
    with suppress(ValueError):
        decimals = len(re.split(r"[.,]", cell)[1]) if re.fullmatch(r"-?\d+[.,]\d+", cell) else 3
        if abs(parse_seconds(cell) - float(handed_out)) <= 0.5001 * 10 ** -max(
            decimals, 2
        ):  # it was saved as it was shown
            return True
    # Where the comma is the decimal mark, 12.345 is taken for thousands, and 12.5 for the twelfth of May.
    whole, _, fraction = handed_out.partition(".")
    is_date = not re.fullmatch(r"[\d.,:]+", cell) or cell.count(".") > 1
    is_thousands = len(fraction) > 2 and _ascii_of(cell).lstrip("0") == f"{whole}{fraction}".lstrip("0")
    return is_thousands or (is_date and fraction.strip("0") != "" and _numbers_in(whole)[0] in _numbers_in(cell))


def _numbers_in(text: str) -> list[int]:
    return [int(digits[:18]) for digits in re.findall(r"\d+", text)]


def _ascii_of(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", text.casefold())


def fields_of(ledger: Ledger, table: Table, own_columns: Collection[str]) -> dict[str, str]:
    """The visit's field that each other column stands for."""
    added = (column for column in table.headings if column not in own_columns and not ROW_NUMBERS.fullmatch(column))
    return {column: ledger.fields.name_of(table.headings[column]) for column in added}
