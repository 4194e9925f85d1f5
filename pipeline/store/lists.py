"""The lists that were handed out, and why each clip was on them."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from ...labels.reasons import Reason
from .database import Database, new_uid, now

ListKind = Literal["search", "finish", "verdict", "audit", "live", "visits"]


class ListRecord(NamedTuple):
    id: int
    target: str
    kind: ListKind
    selector: str
    path: str  # relative to the project if it is inside
    person: str
    time: str
    released: bool
    design: dict[str, Any]  # an audit's strata, or the settings that chose the clips

    @property
    def has_stretches(self) -> bool:
        """Whether it is an audit of visits."""
        return "minutes" in self.design


class ListRow(NamedTuple):
    video_id: int
    start_ms: int
    end_ms: int
    reason: Reason
    stratum: int | None = None
    reason_detail: str = ""


class Lists:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self, target: str | None = None) -> list[ListRecord]:
        sql = f"SELECT {', '.join(ListRecord._fields)} FROM lists WHERE ?1 IS NULL OR target = ?1 ORDER BY id"
        rows = self._db.run(sql, [target])
        return [ListRecord._make((*row[:-1], json.loads(row[-1]))) for row in rows]

    def next_id(self) -> int:
        return int(self._db.run("SELECT coalesce(max(id), 0) + 1 FROM lists")[0][0])

    def revision(self) -> tuple[int, int]:
        """Changes when a list goes out or is released."""
        ((count, released),) = self._db.run("SELECT count(*), total(released) FROM lists WHERE kind != 'live'")
        return count, int(released)

    def add(
        self,
        number: int,
        target: str,
        kind: ListKind,
        rows: Sequence[ListRow],
        *,
        selector: str = "",
        path: str = "",
        person: str = "",
        design: Mapping[str, object] | None = None,
    ) -> None:
        with self._db.transaction():
            values = [number, target, kind, selector, path, person, now(), json.dumps(design or {}), new_uid()]
            self._db.run("INSERT INTO lists VALUES (?, ?, ?, ?, ?, ?, ?, 0, ?, ?)", values)
            numbered = ((number, position, *row[:3], row.reason.value, *row[4:]) for position, row in enumerate(rows))
            self._db.run_many("INSERT INTO list_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)", numbered)

    def rows(self, list_id: int) -> list[ListRow]:
        sql = f"SELECT {', '.join(ListRow._fields)} FROM list_rows WHERE list_id = ? ORDER BY position"
        return [ListRow._make((*row[:3], Reason(row[3]), *row[4:])) for row in self._db.run(sql, [list_id])]

    def unreleased_rows(self, target: str) -> list[tuple[int, int, int, int]]:
        """List id, video id, start and end of every row that is still out, answered or not. Stretches are left out."""
        return self._db.run(
            """SELECT list_id, video_id, start_ms, end_ms FROM list_rows JOIN lists ON lists.id = list_id
            WHERE target = ? AND NOT released AND reason != ?""",
            [target, Reason.STRETCH.value],
        )

    def holding(self, clips: Iterable[tuple[int, int]]) -> Counter[int]:
        """How many of these (video id, start in ms) each list has."""
        sql = "SELECT list_id FROM list_rows WHERE video_id = ? AND start_ms = ?"
        return Counter(row[0] for clip in clips for row in self._db.run(sql, clip))

    def release(self, list_id: int) -> None:
        self._db.run("UPDATE lists SET released = 1 WHERE id = ?", [list_id])
