"""The append-only log of what people said. Entries arrive in numbered batches, which can be undone."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from ...configs.io.errors import RarefindError
from ...labels.entries import ANY_TARGET, Entry
from .database import Database, now
from .entry_rows import EntryRow, from_row, to_row

COLUMNS = ", ".join(EntryRow._fields)


class Batch(NamedTuple):
    id: int
    time: str
    description: str
    entries: int


class Log:
    def __init__(self, database: Database) -> None:
        self._db = database

    def append(self, description: str, entries: Iterable[Entry]) -> int:
        with self._db.transaction():
            batch = self._db.insert("INSERT INTO batches VALUES (NULL, ?, ?)", [now(), description])
            rows = (to_row(entry)._replace(batch_id=batch) for entry in entries)
            # An id of 0 stands for "the next one".
            marks = ", ".join("nullif(?, 0)" if name == "id" else "?" for name in EntryRow._fields)
            self._db.run_many(f"INSERT INTO log ({COLUMNS}) VALUES ({marks})", rows)
        return batch

    def undo(self, batch: int | None, person: str) -> Batch:
        """Cancel a batch by adding to the log: by default the latest that is in force, and is no undo itself."""
        undone = self.undone()
        in_force = {each.id: each for each in self.batches() if each.id not in undone}
        if batch is None:
            batch = max(in_force.keys() - self._undos().keys(), default=0)
        if batch not in in_force:
            raise RarefindError("There is no such change to undo. `rarefind log` shows those that are in force.")
        with self._db.transaction():
            number = self._db.insert("INSERT INTO batches VALUES (NULL, ?, ?)", [now(), f"undo of {batch}"])
            self._db.run(
                """INSERT INTO log (batch_id, kind, target, start_s, end_s, answer, person, reason, fields)
                VALUES (?, 'undo', ?, 0, 0, '', ?, '', ?)""",
                [number, ANY_TARGET, person, json.dumps({"batch": batch})],
            )
        return in_force[batch]

    def _undos(self) -> dict[int, int]:
        """Each undo with the batch that it cancels, latest first."""
        rows = self._db.run("SELECT batch_id, fields FROM log WHERE kind = 'undo' ORDER BY id DESC")
        return {batch: json.loads(fields)["batch"] for batch, fields in rows}

    def latest_batch(self) -> int:
        return int(self._db.run("SELECT coalesce(max(id), 0) FROM batches")[0][0])

    def batches(self) -> list[Batch]:
        sql = "SELECT b.*, count(*) FROM batches b JOIN log ON log.batch_id = b.id GROUP BY b.id ORDER BY b.id"
        return list(map(Batch._make, self._db.run(sql)))

    def undone(self, as_of: int | None = None) -> set[int]:
        """Batches that are cancelled. Undoing an undo brings its batch back."""
        cancelled = set()
        for batch, target_batch in self._undos().items():
            if batch not in cancelled and (as_of is None or batch <= as_of):
                cancelled.add(target_batch)
        return cancelled

    def entries(self, target: str, as_of: int | None = None, with_undone: bool = False) -> list[Entry]:
        """The entries in force for a target, oldest first, as they stood after batch `as_of`."""
        undone = set() if with_undone else self.undone(as_of)
        rows = self._db.run(
            f"""SELECT {COLUMNS} FROM log
            WHERE target IN (?1, ?2) AND kind != 'undo' AND (?3 IS NULL OR batch_id <= ?3) ORDER BY id""",
            [target, ANY_TARGET, as_of],
        )
        return [entry for entry in map(from_row, rows) if entry.batch_id not in undone]

    def targets(self) -> list[str]:
        rows = self._db.run("SELECT target FROM log UNION SELECT target FROM lists")
        return sorted(row[0] for row in rows if row[0] != ANY_TARGET)

    def label_counts(self) -> dict[int, int]:
        """How many labels each video has, for all targets."""
        return dict(self._db.run("SELECT video_id, count(*) FROM log WHERE kind = 'label' GROUP BY video_id"))

    def last_person(self, list_id: int) -> str:
        rows = self._db.run("SELECT person FROM log WHERE list_id = ? ORDER BY id DESC LIMIT 1", [list_id])
        return str(rows[0][0]) if rows else ""

    def imported(self, origin: str) -> dict[str, tuple[str, int]]:
        """What each row of a file or list said when it was last imported, and in which batch."""
        rows = self._db.run("SELECT row, said, batch_id FROM imported WHERE origin = ?", [origin])
        return {row: (said, batch) for row, said, batch in rows}

    def remember_imported(self, rows: Iterable[tuple[str, str, str, int]]) -> None:
        self._db.run_many("INSERT OR REPLACE INTO imported VALUES (?, ?, ?, ?)", rows)
