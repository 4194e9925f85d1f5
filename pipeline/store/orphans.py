"""Mending a database that was replayed from a journal which has lost a line."""

import sqlite3
from pathlib import Path

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError

LONG_AGO = "1970-01-01T00:00:00+00:00"


def adopt_orphans(connection: sqlite3.Connection, journal: Path) -> bool:
    """Give answers whose list or batch is lost one that stands in for it. Returns whether there were any."""
    run = connection.execute
    if not run("PRAGMA foreign_key_check").fetchall():
        return False
    lost_lists = "SELECT list_id, min(target) FROM log WHERE list_id NOT IN (SELECT id FROM lists) GROUP BY list_id"
    for list_id, target in run(lost_lists).fetchall():
        cells = {"target": target, "kind": "search", "selector": "", "path": "", "person": "", "design": "{}"}
        _insert(connection, "lists", list_id, cells | {"released": 1, "number": list_id})
    for (batch_id,) in run(
        "SELECT DISTINCT batch_id FROM log WHERE batch_id NOT IN (SELECT id FROM batches)"
    ).fetchall():
        _insert(connection, "batches", batch_id, {"description": "a change whose line of the journal was lost"})
    run("DELETE FROM list_rows WHERE list_id NOT IN (SELECT id FROM lists)")
    if faults := run("PRAGMA foreign_key_check").fetchall():
        raise RarefindError(
            f"{journal} has lost a line that says which footage its {faults[0][0]} are about. Put that line back, "
            "as far as it can be read, or restore your own copy of the project."
        )
    return True


def _insert(connection: sqlite3.Connection, table: str, row_id: int, cells: dict[str, object]) -> None:
    """With those of the cells that this format has."""
    columns = {row[1] for row in connection.execute(f"PRAGMA table_info({table})")}
    cells = {"id": row_id, "time": LONG_AGO, "uid": digest("lost", table, row_id, cells), **cells}
    own = {name: value for name, value in cells.items() if name in columns}
    connection.execute(f"INSERT INTO {table} ({', '.join(own)}) VALUES ({', '.join('?' * len(own))})", [*own.values()])
