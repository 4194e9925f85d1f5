"""Sources, files, videos, and the chunks in which they were scanned."""

import json
from collections.abc import Iterable
from dataclasses import replace

from ...clips.catalogue import Chunk, FileRow, Source, VideoRow
from ...clips.grid import PHOTO_S
from ...clips.media.frame_numbers import packed
from ...clips.media.video.info import VideoInfo
from ...configs.io.digests import digest
from .database import Database
from .photos import PhotoRow

LONGEST_ROLL_S = 1e9  # a roll grows, so its true length is in its grid


class Footage:
    def __init__(self, database: Database) -> None:
        self._db = database

    def sources(self) -> list[Source]:
        return list(map(Source._make, self._db.run("SELECT * FROM sources ORDER BY id")))

    def add_source(self, name: str, path: str) -> Source:
        return Source(self._db.insert("INSERT INTO sources VALUES (NULL, ?, ?, NULL)", [name, path]), name, path, None)

    def save_source(self, source: Source) -> None:
        values = [source.path, source.frame_interval_s, source.id]
        self._db.run("UPDATE sources SET path = ?, frame_interval_s = ? WHERE id = ?", values)

    def files(self) -> list[FileRow]:
        return list(map(FileRow._make, self._db.run("SELECT * FROM files")))

    def odd_files(self) -> list[FileRow]:
        """Files that could not be read, or are not where their video is taken from."""
        rows = self._db.run(
            """SELECT files.* FROM files LEFT JOIN videos USING (fingerprint)
            WHERE problem IS NOT NULL OR videos.source_id != files.source_id OR videos.path != files.path
            OR files.fingerprint IN (SELECT identity FROM photos)"""
        )
        return list(map(FileRow._make, rows))

    def save_files(self, files: Iterable[FileRow]) -> None:
        self._db.run_many("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", files)

    def remove_files(self, places: Iterable[tuple[int, str]]) -> None:
        self._db.run_many("DELETE FROM files WHERE source_id = ? AND path = ?", places)

    def videos(self, replaced: bool | None = None) -> list[VideoRow]:
        sql = f"SELECT {', '.join(VideoRow._fields)} FROM videos WHERE ?1 IS NULL OR replaced = ?1"
        return list(map(VideoRow._make, self._db.run(sql, [replaced])))

    def add_video(self, file: FileRow, info: VideoInfo, frame_interval_s: float | None) -> int:
        place = [file.fingerprint, file.source_id, file.path, frame_interval_s]
        video_id = self._db.insert(
            """INSERT INTO videos (fingerprint, source_id, path, frame_interval_s, duration_s, claimed_s, frame_rate,
            looks_time_lapse, created, info) VALUES (?, ?, ?, ?, ?, ?, ?, ?, '', '')""",
            [*place, info.duration_s, info.claimed_s, info.frame_rate, info.looks_time_lapse],
        )
        self.save_info(video_id, info)
        return video_id

    def save_info(self, video_id: int, info: VideoInfo) -> None:
        facts = [info.created, info.created_as, info.rate_is_guess, info.unread_part]
        pauses, marks = json.dumps(info.pauses) if info.pauses else "", packed(info.frame_marks, info.lead_s)
        self._db.run(
            """UPDATE videos SET created = ?, created_as = ?, rate_is_guess = ?, unread_part = ?, pauses = ?,
            frame_marks = ?, info = ? WHERE id = ?""",
            [*facts, pauses, marks, json.dumps(vars(replace(info, frame_marks=()))), video_id],
        )

    def unopened_count(self) -> int:
        """Videos that a scan has listed and not yet opened. Their length is unknown, so they are on no timeline."""
        sql = """SELECT count(DISTINCT fingerprint) FROM files WHERE problem IS NULL
            AND fingerprint NOT IN (SELECT fingerprint FROM videos UNION ALL SELECT identity FROM photos)"""
        return int(self._db.run(sql)[0][0])

    def unsurveyed(self) -> set[int]:
        """Videos of format 1, which recorded less about them."""
        return {row[0] for row in self._db.run("SELECT id FROM videos WHERE instr(info, 'longest_group') = 0")}

    def add_roll(
        self, first: PhotoRow, size: tuple[int, int], origin_s: float, is_timed: bool, frame_interval_s: float | None
    ) -> int:
        info = VideoInfo(LONGEST_ROLL_S, 0, 1 / PHOTO_S, *size, 0, False, "", "pts", 0, 0, None)
        file = FileRow(
            first.source_id, first.path, 0, 0, digest(first.identity, self._db.run("SELECT max(id) FROM videos")), None
        )
        roll = self.add_video(file, info, frame_interval_s)
        self._db.run("UPDATE videos SET roll_origin_s = ?, is_timed = ? WHERE id = ?", [origin_s, is_timed, roll])
        return roll

    def move_video(self, video_id: int, source_id: int, path: str) -> None:
        self._db.run("UPDATE videos SET source_id = ?, path = ? WHERE id = ?", [source_id, path, video_id])

    def in_use(self) -> set[int]:
        """The videos that a label or a list refers to."""
        return {row[0] for row in self._db.run("SELECT video_id FROM log UNION SELECT video_id FROM list_rows")}

    def gone(self) -> set[int]:
        """The videos that were no longer in their folder when it was last scanned."""
        sql = """SELECT id FROM videos WHERE roll_origin_s IS NULL AND NOT replaced AND NOT EXISTS
            (SELECT 1 FROM files WHERE files.source_id = videos.source_id AND files.path = videos.path)
            AND EXISTS (SELECT 1 FROM files)"""  # a database that was rebuilt from its journal has no files yet
        return {row[0] for row in self._db.run(sql)}

    def save_videos(self, videos: Iterable[VideoRow]) -> None:
        self._db.run_many(
            "UPDATE videos SET source_id = ?, path = ?, replaced = ?, frame_interval_s = ?, copy_of = ? WHERE id = ?",
            ((v.source_id, v.path, v.replaced, v.frame_interval_s, v.copy_of, v.id) for v in videos),
        )

    def ranked(self) -> set[int]:
        """The videos that a scan has been reading in order of promise."""
        return set(json.loads(self._db.fact("ranked_videos") or "[]"))

    def save_ranked(self, video_ids: Iterable[int]) -> None:
        self._db.set_fact("ranked_videos", json.dumps(sorted(video_ids)))

    def info(self, video_id: int) -> VideoInfo:
        return VideoInfo(**json.loads(self._db.run("SELECT info FROM videos WHERE id = ?", [video_id])[0][0]))

    def chunks(self, video_ids: Iterable[int] | None = None) -> list[Chunk]:
        if video_ids is None:
            rows = self._db.run("SELECT * FROM pieces ORDER BY video_id, first_clip")
        else:
            sql = (
                "SELECT * FROM pieces WHERE video_id IN (SELECT value FROM json_each(?)) ORDER BY video_id, first_clip"
            )
            rows = self._db.run(sql, [json.dumps(list(video_ids))])
        return list(map(Chunk._make, rows))

    def clips_read(self, backbone: str) -> list[tuple[int, float, int]]:
        """For each video and clip length, how many clips were read in full and with no fault."""
        return self._db.run(
            """SELECT video_id, clip_s, sum(clip_count) FROM pieces
            WHERE NOT quick AND problem = '' AND backbone = ? GROUP BY video_id, clip_s""",
            [backbone],
        )

    def videos_lacking_close_ups(self) -> set[int]:
        sql = "SELECT DISTINCT video_id FROM pieces WHERE coalesce(close_ups, '') = '' AND first_row >= 0 AND NOT quick"
        return {video_id for (video_id,) in self._db.run(sql)}

    def save_chunks(self, chunks: Iterable[Chunk]) -> None:
        self._db.run_many("INSERT OR REPLACE INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", chunks)

    def forget_scan(self, video_id: int, only_if_faulty: bool = False) -> None:
        self._db.run("DELETE FROM pieces WHERE video_id = ? AND (problem != '' OR NOT ?)", [video_id, only_if_faulty])

    def remove_chunks(self, chunks: Iterable[Chunk]) -> None:
        self._db.run_many("DELETE FROM pieces WHERE video_id = ? AND first_clip = ?", (chunk[:2] for chunk in chunks))
