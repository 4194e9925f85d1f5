"""Which photo lies at which place of a roll, and where its file was last seen."""

from collections.abc import Iterable
from enum import IntEnum
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from ...clips.catalogue import Photo
from ...clips.media.discovery import PhotoFile
from ...clips.media.stills.rolls import StoredRoll
from .database import Database


class Presence(IntEnum):
    THERE = 0
    GONE = 1  # deleted or moved away; it still counts, as a video on an unplugged drive does
    REPLACED = 2  # another photo has its path; it counts again if it turns up


class PhotoRow(NamedTuple):
    video_id: int
    at_ms: int
    source_id: int
    folder: str
    path: str
    size_bytes: int
    modified_ns: int
    fingerprint: str
    identity: str
    taken_s: float | None
    utc_offset_s: int | None
    has_exif_time: bool
    name_disagrees: bool
    presence: int


COLUMNS = ", ".join(PhotoRow._fields)
COUNTS = f"presence != {Presence.REPLACED:d}"


class Photos:
    def __init__(self, database: Database) -> None:
        self._db = database

    def by_roll(self) -> dict[int, list[Photo]]:
        rolls = [row[0] for row in self._db.run("SELECT id FROM videos WHERE roll_origin_s IS NOT NULL")]
        sql = f"SELECT {', '.join(Photo._fields)} FROM photos WHERE video_id = ? AND {COUNTS} ORDER BY at_ms"
        return {roll: photos for roll in rolls if (photos := list(map(Photo._make, self._db.run(sql, [roll]))))}

    def files(self, roll: int) -> list[PhotoFile]:
        rows = self._db.run(
            f"""SELECT at_ms, sources.path, photos.path, fingerprint FROM photos JOIN sources ON sources.id = source_id
            WHERE video_id = ? AND {COUNTS} ORDER BY at_ms""",
            [roll],
        )
        return [PhotoFile(at_ms / 1000, Path(root, path), content) for at_ms, root, path, content in rows]

    def _rows(self, where: str, values: list[object]) -> list[PhotoRow]:
        return list(map(PhotoRow._make, self._db.run(f"SELECT {COLUMNS} FROM photos WHERE {where}", values)))

    def in_folder(self, source_id: int, folder: str, after: str, until: str) -> list[PhotoRow]:
        """Those whose paths sort after one, up to and including the other."""
        where = f"source_id = ? AND folder = ? AND path > ? AND path <= ? AND {COUNTS}"
        return self._rows(where, [source_id, folder, after, until])

    def in_roll(self, roll: int) -> list[PhotoRow]:
        return self._rows("video_id = ? ORDER BY at_ms", [roll])

    def with_identity(self, identity: str) -> PhotoRow | None:
        return next(iter(self._rows("identity = ?", [identity])), None)

    def folders(self) -> list[tuple[int, str]]:
        return self._db.run(f"SELECT DISTINCT source_id, folder FROM photos WHERE presence = {Presence.THERE:d}")

    def absent(self) -> dict[int, list[PhotoRow]]:
        """By roll, the photos that are gone or replaced."""
        rows = self._rows(f"presence != {Presence.THERE:d} ORDER BY video_id, at_ms", [])
        return {roll: list(own) for roll, own in groupby(rows, itemgetter(0))}

    def rolls(self, source_id: int, folder: str, is_timed: bool) -> list[StoredRoll]:
        rolls = self._db.run(
            """SELECT id, roll_origin_s, path FROM videos
            WHERE source_id = ? AND is_timed = ? AND roll_origin_s IS NOT NULL AND substr(path, 1, ?) = ?""",
            [source_id, is_timed, len(folder), folder],
        )
        sql = "SELECT min(at_ms) / 1000.0, max(at_ms) / 1000.0, count(*), max(presence) FROM photos WHERE video_id = ?"
        found = []
        for roll, origin_s, path in rolls:
            if path.rpartition("/")[0] == folder:
                first_s, last_s, count, presence = self._db.run(sql, [roll])[0]
                found.append(StoredRoll(roll, origin_s, origin_s + first_s, origin_s + last_s, count, bool(presence)))
        return found

    def spans_in_use(self, roll: int) -> list[tuple[float, float]]:
        """What the log and the lists say anything about."""
        return self._db.run(
            """SELECT start_s, end_s FROM log WHERE video_id = ?1
            UNION SELECT start_ms / 1000.0, end_ms / 1000.0 FROM list_rows WHERE video_id = ?1""",
            [roll],
        )

    def remove(self, rows: Iterable[PhotoRow]) -> None:
        self._db.run_many("DELETE FROM photos WHERE video_id = ? AND at_ms = ?", (row[:2] for row in rows))

    def save(self, rows: Iterable[PhotoRow]) -> None:
        self._db.run_many(
            f"INSERT OR REPLACE INTO photos ({COLUMNS}) VALUES ({', '.join('?' * len(PhotoRow._fields))})", rows
        )
