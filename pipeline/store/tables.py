"""Whole rows of any table, by the names of their columns, for copying them from one project to another."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .database import Database

Cells = dict[str, Any]


def rows_of(database: Database, table: str, where: str = "1") -> Iterator[Cells]:
    """In the order of their key."""
    about = database.run(f"PRAGMA table_info({table})")
    names = [row[1] for row in about]
    if names[0] == "id":
        rows = database.rows(table, ", ".join(names), where)
    else:
        rows = iter(database.run(f"SELECT * FROM {table} WHERE {where}"))
    return (dict(zip(names, row, strict=True)) for row in rows)


def ids_by(database: Database, table: str, column: str) -> dict[Any, int]:
    return {value: row_id for row_id, value in database.rows(table, f"id, {column}")}


def last_id(database: Database, table: str) -> int:
    return int(database.run(f"SELECT coalesce(max(id), 0) FROM {table}")[0][0])


def add_rows(database: Database, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        names = list(rows[0])
        sql = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        database.run_many(sql, ([row[name] for name in names] for row in rows))
