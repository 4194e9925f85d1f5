"""The append-only log of what people said. Entries arrive in numbered batches, which can be undone."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from ...labels.entries import ANY_TARGET, Answer, Entry, Kind
from .database import Database, now

ANSWERS = {answer.word: answer for answer in Answer}
KINDS = {kind.value: kind for kind in Kind}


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
            self._db.run_many(
                "INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (batch, e.kind.value, e.target, e.video_id, e.start_s, e.end_s, e.answer.word, e.person,
                     e.list_id, e.reason, json.dumps(e.fields) if e.fields else "")
                    for e in entries
                ),
            )  # fmt: skip
        return batch

    def latest_batch(self) -> int:
        return int(self._db.run("SELECT coalesce(max(id), 0) FROM batches")[0][0])

    def batches(self) -> list[Batch]:
        sql = "SELECT b.*, count(*) FROM batches b JOIN log ON log.batch_id = b.id GROUP BY b.id ORDER BY b.id"
        return list(map(Batch._make, self._db.run(sql)))

    def undone(self, as_of: int | None = None) -> set[int]:
        """Batches that are cancelled. Undoing an undo brings its batch back."""
        cancelled = set()
        for batch, fields in self._db.run("SELECT batch_id, fields FROM log WHERE kind = 'undo' ORDER BY id DESC"):
            if batch not in cancelled and (as_of is None or batch <= as_of):
                cancelled.add(json.loads(fields)["batch"])
        return cancelled

    def entries(self, target: str, as_of: int | None = None, with_undone: bool = False) -> list[Entry]:
        """The entries in force for a target, oldest first, as they stood after batch `as_of`."""
        undone = set() if with_undone else self.undone(as_of)
        rows = self._db.run(
            """SELECT kind, target, video_id, start_s, end_s, answer, person, list_id, reason, fields,
                log.id, batch_id, time FROM log JOIN batches ON batches.id = batch_id
            WHERE target IN (?1, ?2) AND kind != 'undo' AND (?3 IS NULL OR batch_id <= ?3) ORDER BY log.id""",
            [target, ANY_TARGET, as_of],
        )
        return [
            Entry(KINDS[r[0]], r[1], r[2], r[3], r[4], ANSWERS[r[5]], r[6], r[7], r[8],
                  json.loads(r[9]) if r[9] else {}, r[10], r[11], r[12])
            for r in rows
            if r[11] not in undone
        ]  # fmt: skip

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
