"""Sources, files, videos, and the chunks in which they were scanned."""

import json
from collections.abc import Iterable
from dataclasses import asdict

from ...clips.catalogue import Chunk, FileRow, Source, VideoRow
from ...clips.video.info import VideoInfo
from .database import Database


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
            WHERE problem IS NOT NULL OR videos.source_id != files.source_id OR videos.path != files.path"""
        )
        return list(map(FileRow._make, rows))

    def save_files(self, files: Iterable[FileRow]) -> None:
        self._db.run_many("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", files)

    def remove_files(self, places: Iterable[tuple[int, str]]) -> None:
        self._db.run_many("DELETE FROM files WHERE source_id = ? AND path = ?", places)

    def videos(self, replaced: bool | None = None) -> list[VideoRow]:
        sql = f"SELECT {', '.join(VideoRow._fields)} FROM videos WHERE ?1 IS NULL OR replaced = ?1"
        return list(map(VideoRow._make, self._db.run(sql, [replaced])))

    def add_video(self, file: FileRow, info: VideoInfo, frame_interval_s: float | None) -> None:
        place = [file.fingerprint, file.source_id, file.path, frame_interval_s]
        facts = [info.duration_s, info.claimed_s, info.frame_rate, info.looks_time_lapse, info.created]
        values = [*place, *facts, json.dumps(asdict(info))]
        self._db.run("INSERT INTO videos VALUES (NULL, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?)", values)

    def save_videos(self, videos: Iterable[VideoRow]) -> None:
        self._db.run_many(
            "UPDATE videos SET source_id = ?, path = ?, replaced = ?, frame_interval_s = ? WHERE id = ?",
            ((v.source_id, v.path, v.replaced, v.frame_interval_s, v.id) for v in videos),
        )

    def info(self, video_id: int) -> VideoInfo:
        return VideoInfo(**json.loads(self._db.run("SELECT info FROM videos WHERE id = ?", [video_id])[0][0]))

    def chunks(self, video_ids: Iterable[int] | None = None) -> list[Chunk]:
        if video_ids is None:
            rows = self._db.run("SELECT * FROM pieces ORDER BY video_id, first_clip")
        else:
            sql = "SELECT * FROM pieces WHERE video_id = ? ORDER BY first_clip"
            rows = [row for video_id in video_ids for row in self._db.run(sql, [video_id])]
        return list(map(Chunk._make, rows))

    def clips_read(self, backbone: str) -> list[tuple[int, float, int]]:
        """For each video and clip length, how many clips were read in full and with no fault."""
        return self._db.run(
            """SELECT video_id, clip_s, sum(clip_count) FROM pieces
            WHERE NOT quick AND problem = '' AND backbone = ? GROUP BY video_id, clip_s""",
            [backbone],
        )

    def save_chunks(self, chunks: Iterable[Chunk]) -> None:
        self._db.run_many("INSERT OR REPLACE INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", chunks)

    def remove_chunks(self, chunks: Iterable[Chunk]) -> None:
        self._db.run_many("DELETE FROM pieces WHERE video_id = ? AND first_clip = ?", (chunk[:2] for chunk in chunks))
