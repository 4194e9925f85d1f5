"""The record of the files that rarefind wrote for people, with the footage that each shows.

It is not in cache/, which may be deleted, nor in the project's database, which an export must leave as it is.
Without it nothing is lost: every file then counts as the user's own.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ...clips.spans import ROUNDING_S, Span

RECORD_NAME = "outputs.sqlite"
SCHEMA = """
PRAGMA foreign_keys = ON;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, name TEXT NOT NULL, sha256 TEXT NOT NULL,
    output TEXT NOT NULL, within TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS files_by_name ON files (name, sha256);
CREATE INDEX IF NOT EXISTS files_by_path ON files (path);
CREATE TABLE IF NOT EXISTS shown (
    file_id INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    fingerprint TEXT NOT NULL, start_s REAL NOT NULL, end_s REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS shown_by_file ON shown (file_id);
CREATE INDEX IF NOT EXISTS shown_by_footage ON shown (fingerprint, start_s);
CREATE TABLE IF NOT EXISTS withheld (id INTEGER PRIMARY KEY, footage TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS visit_rows (
    target TEXT NOT NULL, visit TEXT NOT NULL, cells TEXT NOT NULL, PRIMARY KEY (target, visit, cells)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS visits_tables (path TEXT PRIMARY KEY, rows TEXT NOT NULL);
"""
FootageSpans = Mapping[str, Sequence[Span]]  # by each video's fingerprint


class WrittenFile(NamedTuple):
    path: str  # relative to the record's folder, if it lies there
    name: str
    sha256: str
    output: str  # which export, report or list it is part of
    within: str  # its place in the folder of that output, which finds it again when the folder has been moved


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class OutputRecord:
    """The record in one folder. Where it cannot be read or written, it knows nothing and keeps nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = folder / RECORD_NAME

    def knows(self, name: str, sha256: str) -> bool:
        """Whether it wrote just these bytes under this name, in whichever folder."""
        return bool(self._rows("SELECT 1 FROM files WHERE name = ? AND sha256 = ?", [(name, sha256)]))

    def has_written_at(self, path: str) -> bool:
        return bool(self._rows("SELECT 1 FROM files WHERE path = ?", [(path,)]))

    def files_of(self, output: str) -> list[WrittenFile]:
        sql = f"SELECT {', '.join(WrittenFile._fields)} FROM files WHERE output = ?"
        return list(map(WrittenFile._make, self._rows(sql, [(output,)])))

    def files_showing(self, footage: FootageSpans) -> list[WrittenFile]:
        sql = f"""SELECT {", ".join(WrittenFile._fields)} FROM files WHERE id IN
            (SELECT file_id FROM shown WHERE fingerprint = ? AND start_s < ? AND end_s > ?)"""
        spans = [
            (fingerprint, end_s - ROUNDING_S, start_s + ROUNDING_S)
            for fingerprint, own in footage.items()
            for start_s, end_s in own
        ]
        return list(map(WrittenFile._make, dict.fromkeys(self._rows(sql, spans))))

    def shown_by(self, paths: Iterable[str]) -> list[tuple[str, Span]]:
        sql = "SELECT fingerprint, start_s, end_s FROM shown JOIN files ON id = file_id WHERE path = ?"
        rows = self._rows(sql, [(path,) for path in paths])
        return [(fingerprint, (start_s, end_s)) for fingerprint, start_s, end_s in rows]

    def add(self, file: WrittenFile, shown: FootageSpans) -> None:
        with suppress(sqlite3.Error), self._connected() as connection:
            file_id = connection.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)", file).lastrowid
            rows = ((file_id, fingerprint, *span) for fingerprint, spans in shown.items() for span in spans)
            connection.executemany("INSERT INTO shown VALUES (?, ?, ?, ?)", rows)

    def forget_earlier(self, path: str) -> None:
        """Forget all that was written at a path but the latest."""
        sql = "DELETE FROM files WHERE path = ?1 AND id < (SELECT max(id) FROM files WHERE path = ?1)"
        self._rows(sql, [(path,)])

    def forget(self, path: str) -> None:
        self._rows("DELETE FROM files WHERE path = ?", [(path,)])
        self._rows("DELETE FROM visits_tables WHERE path = ?", [(path,)])

    def add_visit_rows(self, target: str, rows: Iterable[Mapping[str, str]]) -> None:
        """So that an import of that table can tell what was typed in it from what has changed since."""
        with suppress(sqlite3.Error), self._connected() as connection:
            values = ((target, row["visit"], json.dumps(row)) for row in rows)
            connection.executemany("INSERT OR IGNORE INTO visit_rows VALUES (?, ?, ?)", values)

    def visit_rows(self, target: str, visits: Iterable[str]) -> list[dict[str, str]]:
        """Every row that was ever written for these visits, less its empty cells."""
        sql = "SELECT cells FROM visit_rows WHERE target = ? AND visit = ?"
        return [json.loads(cells) for (cells,) in self._rows(sql, [(target, visit) for visit in visits])]

    def save_visits_table(self, path: str, rows: Sequence[Mapping[str, str]]) -> None:
        """For a table that is typed in where it was written, this leaves no doubt about what it said."""
        with suppress(sqlite3.Error), self._connected() as connection:
            connection.execute("INSERT OR REPLACE INTO visits_tables VALUES (?, ?)", [path, json.dumps(rows)])

    def visits_table(self, path: str) -> list[dict[str, str]]:
        tables = self._rows("SELECT rows FROM visits_tables WHERE path = ?", [(path,)])
        return list(json.loads(tables[0][0])) if tables else []

    def last_withheld(self) -> FootageSpans:
        """What was withheld when the outputs were last brought into line with that."""
        rows = self._rows("SELECT footage FROM withheld", [()])
        stored = json.loads(rows[0][0]) if rows else {}
        return {fingerprint: [(start_s, end_s) for start_s, end_s in spans] for fingerprint, spans in stored.items()}

    def save_withheld(self, footage: FootageSpans) -> None:
        with suppress(sqlite3.Error), self._connected() as connection:
            connection.execute("INSERT OR REPLACE INTO withheld VALUES (1, ?)", [json.dumps(footage)])

    def _rows(self, sql: str, each_with: Sequence[Sequence[object]]) -> list[Any]:
        if each_with and self._path.exists():
            with suppress(sqlite3.Error), self._connected() as connection:
                return [row for values in each_with for row in connection.execute(sql, values).fetchall()]
        return []

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """One transaction. A damaged record is deleted, so that the next output starts a new one."""
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as connection, connection:
                connection.executescript(SCHEMA)
                yield connection
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                with suppress(OSError):
                    self._path.unlink()
            raise
