"""The append-only log of what people said. Entries arrive in numbered batches, which can be undone."""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from ...configs.io.errors import RarefindError
from ...labels.acts import with_signatures
from ...labels.entries import ANY_TARGET, Entry, Exclusion, Note, PersonFlag
from .database import Database, new_uid, now
from .entry_rows import EntryRow, from_rows, to_row

COLUMNS = ", ".join(EntryRow._fields)
BATCH, KIND = (EntryRow._fields.index(name) for name in ("batch_id", "kind"))
REVIEW_BY = "review by"  # how a batch from the live page is described, before the name


class Batch(NamedTuple):
    id: int
    time: str
    description: str
    entries: int


class Log:
    def __init__(self, database: Database) -> None:
        self._db = database

    def append(self, description: str, entries: Iterable[Entry], recorded_at_s: float | None = None) -> int:
        with self._db.transaction():
            batch = self._new_batch(description, recorded_at_s)
            rows = ((*to_row(entry)._replace(batch_id=batch), new_uid()) for entry in entries)
            # An id of 0 stands for "the next one".
            marks = ", ".join("nullif(?, 0)" if name == "id" else "?" for name in EntryRow._fields)
            self._db.run_many(f"INSERT INTO log ({COLUMNS}, uid) VALUES ({marks}, ?)", rows)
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
            number = self._new_batch(f"undo of {batch}", None)
            self._db.run(
                """INSERT INTO log (batch_id, kind, target, start_s, end_s, answer, person, reason, fields, uid)
                VALUES (?, 'undo', ?, 0, 0, '', ?, '', ?, ?)""",
                [number, ANY_TARGET, person, json.dumps({"batch": batch}), new_uid()],
            )
        return in_force[batch]

    def _new_batch(self, description: str, recorded_at_s: float | None) -> int:
        values = [now(), description, recorded_at_s or time.time(), new_uid()]
        return self._db.insert("INSERT INTO batches VALUES (NULL, ?, ?, ?, ?)", values)

    def recorded_at_s(self) -> dict[int, float]:
        return dict(self._db.run("SELECT id, recorded_at_s FROM batches"))

    def _undos(self) -> dict[int, int]:
        """Each undo with the batch that it cancels, latest first."""
        rows = self._db.run("SELECT batch_id, fields FROM log WHERE kind = 'undo' ORDER BY id DESC")
        return {batch: json.loads(fields)["batch"] for batch, fields in rows}

    def latest_batch(self) -> int:
        return int(self._db.run("SELECT coalesce(max(id), 0) FROM batches")[0][0])

    def batches(self) -> list[Batch]:
        sql = (
            "SELECT b.id, time, description, count(*) FROM batches b JOIN log ON batch_id = b.id GROUP BY 1 ORDER BY 1"
        )
        return list(map(Batch._make, self._db.run(sql)))

    def outside_reviews(self, count: int) -> list[Batch]:
        """The latest batches, latest first, less the single answers of live reviews."""
        sql = """SELECT b.id, b.time, description, count(*) FROM batches b JOIN log ON batch_id = b.id
            WHERE description NOT GLOB ? GROUP BY 1 ORDER BY 1 DESC LIMIT ?"""
        return list(map(Batch._make, self._db.run(sql, [f"{REVIEW_BY} *", count])))

    def has_reviews(self) -> bool:
        return any(self._db.run("SELECT 1 FROM batches WHERE description GLOB ? LIMIT 1", [f"{REVIEW_BY} *"]))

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
        return with_signatures(
            from_rows(row for row in rows if row[BATCH] not in undone) if undone else from_rows(rows)
        )

    def flags_and_exclusions(self) -> list[Entry]:
        """The entries in force, of any target, that can withhold footage. Format 1 kept flags with undated answers."""
        undone = self.undone()
        rows = self._db.run(
            f"""SELECT {COLUMNS} FROM log WHERE kind IN ('flag', 'note', 'signature', 'excluded')
            OR (kind IN ('label', 'verdict') AND given_at_s = 0) ORDER BY id"""
        )
        entries = with_signatures(from_rows(row for row in rows if row[BATCH] not in undone))
        return [entry for entry in entries if isinstance(entry, PersonFlag | Note | Exclusion)]

    def brought_up_to_date(self, entries: list[Entry], target: str) -> list[Entry]:
        """What `entries(target)` gives now, from what it gave before. Only the newer rows are read, if that will do."""
        rows = self._db.run(
            f"SELECT {COLUMNS} FROM log WHERE id > ? AND target IN (?, ?) ORDER BY id",
            [entries[-1].id if entries else 0, target, ANY_TARGET],
        )
        if any(row[KIND] in ("undo", "signature") for row in rows):  # these change what came before
            return self.entries(target)
        return [*entries, *from_rows(rows)]

    def targets(self) -> list[str]:
        rows = self._db.run("SELECT target FROM log UNION SELECT target FROM lists")
        return sorted(row[0] for row in rows if row[0] != ANY_TARGET)

    def targets_naming_species(self) -> list[str]:
        return [row[0] for row in self._db.run("""SELECT DISTINCT target FROM log WHERE fields LIKE '%"species"%'""")]

    def label_counts(self) -> dict[int, int]:
        """How many labels each video has, for all targets."""
        return dict(self._db.run("SELECT video_id, count(*) FROM log WHERE kind = 'label' GROUP BY video_id"))

    def imported(self, origin: str) -> dict[str, tuple[str, int]]:
        """What each row of a file said when it was last imported, and in which batch."""
        rows = self._db.run("SELECT row, said, batch_id FROM imported WHERE origin = ?", [origin])
        return {row: (said, batch) for row, said, batch in rows}

    def imported_paths(self) -> set[str]:
        """An origin is a list's number, if it has one, then a space and the file's path."""
        return {row[0].partition(" ")[2] for row in self._db.run("SELECT DISTINCT origin FROM imported")}

    def remember_imported(self, rows: Iterable[tuple[str, str, str, int]]) -> None:
        self._db.run_many("INSERT OR REPLACE INTO imported VALUES (?, ?, ?, ?)", rows)
