"""The ways to know a medium again: by its uid, its bytes, its pictures or its look."""

import json
from collections.abc import Iterable, Sequence

from ...clips.catalogue import FileRow, VideoRow
from ...clips.grid import PHOTO_MS
from ...labels.formats.lists import ClipId
from .database import Database
from .footage import AT_HOME, MEDIA_COLUMNS

MOST_NAMESAKES = 100  # of one picture at one time; only blank pictures have more than a few


class Identities:
    def __init__(self, database: Database) -> None:
        self._db = database

    def _media(self, where: str, values: Sequence[object]) -> list[VideoRow]:
        return list(map(VideoRow._make, self._db.run(f"SELECT {MEDIA_COLUMNS} FROM media WHERE {where}", values)))

    def last_id(self) -> int:
        return int(self._db.run("SELECT coalesce(max(id), 0) FROM media")[0][0])

    def with_uid(self, uid: str) -> VideoRow | None:
        return next(iter(self._media("fingerprint = ?", [uid])), None)

    def with_bytes(self, bytes_key: str) -> VideoRow | None:
        """The medium that has these bytes now, or had them at first."""
        return next(iter(self._media("bytes_key = ?1 OR fingerprint = ?1 LIMIT 1", [bytes_key])), None)

    def with_pictures(self, pictures_key: str, created: str | None = None) -> list[VideoRow]:
        """Those of one recorded time, or else any two."""
        if created is None:
            return self._media("pictures_key = ? LIMIT 2", [pictures_key])
        return self._media(f"pictures_key = ? AND created = ? LIMIT {MOST_NAMESAKES}", [pictures_key, created])

    def at(self, source_id: int, path: str) -> list[tuple[VideoRow, str]]:
        """The media that are taken from this place, each with its pictures' key."""
        sql = f"SELECT pictures_key, {MEDIA_COLUMNS} FROM media WHERE source_id = ? AND path = ?"
        return [(VideoRow._make(row[1:]), row[0]) for row in self._db.run(sql, [source_id, path])]

    def place_of(self, clip: ClipId) -> tuple[int, int, int] | None:
        """A clip's medium, and its start and end in ms. None if the project has no such clip."""
        if rows := self._db.run("SELECT id, duration_s FROM media WHERE fingerprint = ?", [clip.fingerprint]):
            ((video_id, duration_s),) = rows
            return (video_id, clip.start_ms, clip.end_ms) if clip.start_ms <= 1000 * duration_s else None
        # Lists of format 2 name photos by their roll.
        places = self.formerly_in(clip.fingerprint)
        photos = [photo_id for at_ms, photo_id in places if clip.start_ms <= at_ms < clip.end_ms]
        return (photos[0], 0, len(photos) * PHOTO_MS) if photos else None

    def formerly_in(self, roll: str) -> list[tuple[int, int]]:
        """The photos of one of format 2's rolls, in order, each as its place in ms and its id."""
        rows = self._db.run(
            "SELECT former_place, id FROM media WHERE former_place != '' AND former_place BETWEEN ? AND ?",
            [f"{roll}-", f"{roll}."],
        )
        return sorted((int(place.partition("-")[2]), video_id) for place, video_id in rows)

    def homeless(self) -> list[VideoRow]:
        """The media whose path does not hold them, and those that are set aside until they turn up."""
        holding = f"SELECT 1 FROM files WHERE {AT_HOME} AND video_id = media.id"
        return self._media(f"replaced OR NOT EXISTS ({holding})", [])

    def unkeyed_without_files(self) -> list[VideoRow]:
        """The media of earlier formats whose files were gone, or held other bytes, when format 3 first looked."""
        holding = "SELECT video_id FROM files WHERE video_id IS NOT NULL"
        return self._media(f"pictures_key = '' AND copy_of IS NULL AND id NOT IN ({holding})", [])

    def changed_files(self) -> list[FileRow]:
        """The files from which media are taken that have other bytes now, or whose pictures have no key yet."""
        rows = self._db.run(
            f"""SELECT files.* FROM media JOIN files ON {AT_HOME} AND video_id = id
            WHERE problem IS NULL AND (files.fingerprint != bytes_key OR pictures_key = '')"""
        )
        return list(map(FileRow._make, rows))

    def cameras_by_folder(self) -> list[tuple[int, str, int]]:
        """Each source and folder, with its closing slash, and each camera that has a file there."""
        return self._db.run(
            """SELECT DISTINCT files.source_id, rtrim(files.path, replace(files.path, '/', '')), camera_id
            FROM files JOIN media ON video_id = id"""
        )

    def save_looks(self, looks: Iterable[tuple[int, bytes]], is_compared: bool = False) -> None:
        self._db.run_many("INSERT OR IGNORE INTO looks VALUES (?, ?, ?)", ((*look, is_compared) for look in looks))

    def looks(self, video_ids: Iterable[int]) -> dict[int, bytes]:
        sql = "SELECT video_id, look FROM looks WHERE video_id IN (SELECT value FROM json_each(?))"
        return dict(self._db.run(sql, [json.dumps(list(video_ids))]))

    def uncompared(self) -> set[int]:
        return {video_id for (video_id,) in self._db.run("SELECT video_id FROM looks WHERE NOT is_compared")}

    def mark_as_compared(self) -> None:
        self._db.run("UPDATE looks SET is_compared = 1 WHERE NOT is_compared")

    def lookalikes(self) -> dict[int, int]:
        """Each medium that is proposed as a copy, with the one that it looks like."""
        return dict(self._db.run("SELECT id, looks_like FROM media WHERE looks_like IS NOT NULL"))

    def save_lookalikes(self, pairs: Iterable[tuple[int, int]]) -> None:
        self._db.run_many("UPDATE media SET looks_like = ?2 WHERE id = ?1", pairs)

    def distinct(self) -> set[int]:
        """The media of which a person has said that they are no copies."""
        return {video_id for (video_id,) in self._db.run("SELECT id FROM media WHERE is_distinct")}

    def save_distinct(self, video_ids: Iterable[int], is_distinct: bool) -> None:
        self._db.run_many("UPDATE media SET is_distinct = ? WHERE id = ?", ((is_distinct, n) for n in video_ids))
