"""Part of the migration to format 3: taking the rolls of format 2 apart.

A roll held up to 300 photos, each at a place in seconds, and everything named a photo by its roll and a span of those.
"""

import json
import math
import re
import sqlite3
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import numpy as np

from ....configs.io.digests import digest
from ....configs.io.files import replacing
from ..features import FeatureFile, checksum_of

PHOTO_MS = 20
PHOTO_S = 0.02
SLACK_S = 0.0011
THERE, REPLACED = 0, 2  # of a photo's presence
Part = tuple[int, float, float]  # a photo's id, and a span in seconds after it
LISTED_ROW = re.compile(r"(\w+\t[^\t]*)\t(\d+)\t(\d+)\t(\d+)")
LOGGED_ROW = re.compile(r"([^\t]*\t[^\t]*)\t(\d+) ([\d.]+) ([\d.]+|watched)( \w+)?")


@dataclass(frozen=True)
class Roll:
    ids: list[int]  # of its photos, as media
    places_s: list[float]
    counted: list[int]  # the ids of those that were its clips

    def touched(self, start_s: float, end_s: float) -> list[int]:
        first = bisect_right(self.places_s, start_s + SLACK_S - PHOTO_S)
        return self.ids[first : bisect_left(self.places_s, max(end_s - SLACK_S, start_s + SLACK_S))]

    def photo_at(self, seconds: float) -> tuple[int, float]:
        """The last photo taken by then, and its place."""
        number = max(0, bisect_right(self.places_s, seconds + SLACK_S) - 1)
        return self.ids[number], self.places_s[number]

    def photos(self, start_s: float, end_s: float) -> list[Part]:
        """Each photo in the span. A span between two photos stays one, after the first of them."""
        photo_id, at_s = self.photo_at(start_s)
        between = photo_id, round(start_s - at_s, 3), round(end_s - at_s, 3)
        return [(each, 0.0, PHOTO_S) for each in self.touched(start_s, end_s)] or [between]

    def stretch(self, start_s: float, end_s: float) -> Part:
        """The span as its first photo, and so many photos' lengths."""
        parts = self.photos(start_s, end_s)
        count = sum(part[0] in self.counted for part in parts)
        return (parts[0][0], 0.0, round(count * PHOTO_S, 3)) if count > 1 else parts[0]

    def time_covered(self, start_s: float, end_s: float) -> list[Part]:
        """The span, cut at each photo."""
        parts = [
            (photo_id, round(max(0.0, start_s - at_s), 3), round(min(end_s, next_s) - at_s, 3))
            for photo_id, at_s, next_s in zip(self.ids, self.places_s, [*self.places_s[1:], math.inf], strict=True)
            if start_s + SLACK_S < next_s and at_s < end_s - SLACK_S
        ]
        return parts or self.photos(start_s, end_s)


def unroll(connection: sqlite3.Connection, folder: Path, cameras: Mapping[int, int]) -> None:
    rolls = _add_photos(connection, cameras)
    _part_chunks(connection, rolls, FeatureFile(folder / "cache" / "features.bin"))
    _move_log(connection, rolls)
    _move_lists(connection, rolls)
    _move_imported_rows(connection, rolls)
    for path in sorted(folder.glob("cache/detections/*/[0-9]*.npz")):
        _copy_detections(path, rolls)


def _add_photos(connection: sqlite3.Connection, cameras: Mapping[int, int]) -> dict[int, Roll]:
    run = connection.execute
    ((photo_id,),) = run("SELECT max(id) FROM (SELECT id FROM media UNION SELECT id FROM rolls)")
    # A database that was rebuilt from its journal has seen no files yet, and none may seem to be gone.
    has_been_scanned = bool(run("SELECT 1 FROM pieces LIMIT 1").fetchall())
    rolls = {}
    listed = run("SELECT id, fingerprint, source_id, path, frame_interval_s, info FROM rolls ORDER BY id").fetchall()
    for roll_id, roll_print, home_source, home_path, interval_s, info in listed:
        size = json.dumps({side: json.loads(info)[side] for side in ("width", "height")})
        home_folder = home_path.rpartition("/")[0]
        roll = Roll([], [], [])
        for row in run("SELECT * FROM photos WHERE video_id = ? ORDER BY at_ms", [roll_id]).fetchall():
            at_ms, source_id, folder, path, size_bytes, modified_ns, bytes_key, identity = row[1:9]
            taken_s, utc_offset_s, has_exif_time, _, presence = row[9:]
            photo_id += 1
            # A photo that was moved away from the others belonged with them all the same.
            is_at_home = (source_id, folder) == (home_source, home_folder)
            first_place = (0, "") if is_at_home else (home_source, f"{home_folder}/{Path(path).name}".lstrip("/"))
            created = _as_text(taken_s, utc_offset_s) if has_exif_time else ""
            run(
                """INSERT INTO media (
                    id, fingerprint, source_id, path, replaced, frame_interval_s, created, info, camera_id,
                    first_source_id, first_path, bytes_key, former_place,
                    duration_s, claimed_s, frame_rate, looks_time_lapse, created_as, is_photo
                ) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0.02, 0, 50, 0, 'exif', 1)""",
                [
                    photo_id, identity, source_id, path, presence == REPLACED, interval_s, created, size,
                    cameras[roll_id], *first_place, bytes_key, f"{roll_print}-{at_ms}",
                ],
            )  # fmt: skip
            if presence == THERE and has_been_scanned:
                file = source_id, path, size_bytes, modified_ns, bytes_key, None, photo_id
                run("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", file)
            roll.ids.append(photo_id)
            roll.places_s.append(at_ms / 1000)
            if presence != REPLACED:
                roll.counted.append(photo_id)
        if roll.ids:
            rolls[roll_id] = roll
    run("UPDATE files SET video_id = (SELECT id FROM media WHERE media.fingerprint = files.fingerprint) "
        "WHERE video_id IS NULL")  # fmt: skip
    return rolls


def _as_text(wall_s: float, utc_offset_s: int | None) -> str:
    zone = None if utc_offset_s is None else timezone(timedelta(seconds=utc_offset_s))
    return datetime.fromtimestamp(round(wall_s, 3), UTC).replace(tzinfo=zone).isoformat()


def _part_chunks(connection: sqlite3.Connection, rolls: Mapping[int, Roll], features: FeatureFile) -> None:
    """Each photo keeps its row of the feature file. If its roll's rows were damaged, so are its own."""
    chunks = connection.execute("SELECT * FROM pieces WHERE video_id IN (SELECT id FROM rolls)").fetchall()
    connection.execute("DELETE FROM pieces WHERE video_id IN (SELECT id FROM rolls)")
    for roll_id, first, count, *recipe, first_row, checksum, unread, problem, close_ups in chunks:
        if not (roll := rolls.get(roll_id)):
            continue
        lost = {photo_id for span in json.loads(unread or "[]") for photo_id in roll.touched(*span)}
        records = None if checksum is None else features.read(first_row + np.arange(count))
        is_sound = records is not None and checksum_of(records) == checksum
        for number, photo_id in enumerate(roll.counted[first : first + count]):
            row = None if first_row is None else first_row + number
            own_checksum = checksum_of(records[number : number + 1]) if records is not None and is_sound else checksum
            fault = (json.dumps([[0, PHOTO_S]]), problem) if photo_id in lost else ("", "")
            values = photo_id, 0, 1, *recipe, row, own_checksum, *fault, close_ups
            connection.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)


def _move_log(connection: sqlite3.Connection, rolls: Mapping[int, Roll]) -> None:
    """An entry about several photos becomes one for each. All are numbered anew, so that their order stays."""
    cursor = connection.execute("SELECT * FROM log ORDER BY id")
    columns = [column[0] for column in cursor.description]
    entries = [dict(zip(columns, row, strict=True)) for row in cursor]
    moved = (each for entry in entries for each in _entries_for(entry, rolls.get(entry["video_id"])))
    connection.execute("DELETE FROM log")
    sql = f"INSERT INTO log VALUES ({', '.join(f':{column}' for column in columns)})"
    connection.executemany(sql, (entry | {"id": number} for number, entry in enumerate(moved, 1)))


def _entries_for(entry: dict[str, Any], roll: Roll | None) -> Iterator[dict[str, Any]]:
    if roll is None:
        yield entry
        return
    kind = entry["kind"]
    span = (entry["start_s"], entry["end_s"])
    if kind == "visit":
        fields = json.loads(entry["fields"])
        visit = _moved_visit(entry | {"covers": fields.get("covers")}, roll)[0]
        # A table's row for one photo was made a visit of its own. It now only gives details to the visit that it is in.
        is_one_row = visit["covers"] == [0, PHOTO_S] and not fields.keys() & {"merged", "struck_out"}
        yield visit | {"fields": json.dumps(fields | {"covers": None if is_one_row else visit["covers"]})}
        return
    if kind in ("watched", "excluded"):
        parts = roll.time_covered(*span)
    elif kind not in ("label", "verdict", "note", "flag"):
        parts = [(roll.photo_at(span[0])[0], 0.0, 0.0)]
    elif entry["reason"] == "stretch":
        parts = [roll.stretch(*span)]
    else:
        parts = roll.photos(*span)
    for number, (photo_id, start_s, end_s) in enumerate(parts):
        uid = digest(entry["uid"], number) if number else entry["uid"]
        yield entry | {"video_id": photo_id, "start_s": start_s, "end_s": end_s, "uid": uid}


def _moved_visit(visit: dict[str, Any], roll: Roll) -> tuple[dict[str, Any], float]:
    """The visit, timed from its first photo, and that photo's place in the roll."""
    photo_id, at_s = roll.photo_at(visit["start_s"])
    times = {end: round(visit[end] - at_s, 3) for end in ("start_s", "end_s")}
    covers = visit["covers"] and [round(seconds - at_s, 3) for seconds in visit["covers"]]
    return visit | times | {"video_id": photo_id, "covers": covers}, at_s


def _move_lists(connection: sqlite3.Connection, rolls: Mapping[int, Roll]) -> None:
    run = connection.execute
    for list_id, position, video_id, start_ms, end_ms, *_ in run("SELECT * FROM list_rows").fetchall():
        if roll := rolls.get(video_id):
            photo_id, start_s, end_s = roll.stretch(start_ms / 1000, end_ms / 1000)
            values = photo_id, round(start_s * 1000), round(end_s * 1000), list_id, position
            run(
                "UPDATE list_rows SET video_id = ?, start_ms = ?, end_ms = ? WHERE list_id = ? AND position = ?", values
            )
    for list_id, text in run("SELECT id, design FROM lists WHERE kind IN ('audit', 'visits')").fetchall():
        design = json.loads(text)
        if "videos" in design:
            _move_audit(design, rolls)
        for number, visit in enumerate(design.get("visits", [])):
            if roll := rolls.get(visit["video_id"]):
                design["visits"][number], at_s = _moved_visit(visit, roll)
                design.setdefault("starts_at_s", {})[visit["visit"]] = at_s
        run("UPDATE lists SET design = ? WHERE id = ?", [json.dumps(design), list_id])


def _move_audit(design: dict[str, Any], rolls: Mapping[int, Roll]) -> None:
    spans = design.get("left_out", [])
    left_out = {photo_id for number, *span in spans if number in rolls for photo_id in rolls[number].touched(*span)}
    media = (each for number in design["videos"] for each in (rolls[number].counted if number in rolls else [number]))
    design["videos"] = [video_id for video_id in media if video_id not in left_out]
    if spans:
        design["left_out"] = [span for span in spans if span[0] not in rolls]


def _move_imported_rows(connection: sqlite3.Connection, rolls: Mapping[int, Roll]) -> None:
    """What each row of a file said is kept by its place, so that importing the file again adds nothing."""
    for origin, key, said, batch in connection.execute("SELECT * FROM imported").fetchall():
        if keys := _keys_for(key, rolls):
            connection.execute("DELETE FROM imported WHERE origin = ? AND row = ?", [origin, key])
            rows = ((origin, each, said, batch) for each in keys)
            connection.executemany("INSERT OR REPLACE INTO imported VALUES (?, ?, ?, ?)", rows)


def _keys_for(key: str, rolls: Mapping[int, Roll]) -> list[str]:
    if (listed := LISTED_ROW.fullmatch(key)) and (roll := rolls.get(int(listed[2]))):
        photo_id, start_s, end_s = roll.stretch(int(listed[3]) / 1000, int(listed[4]) / 1000)
        return [f"{listed[1]}\t{photo_id}\t{round(start_s * 1000)}\t{round(end_s * 1000)}"]
    if (logged := LOGGED_ROW.fullmatch(key)) and (roll := rolls.get(int(logged[2]))):
        if logged[4] == "watched":
            return [f"{logged[1]}\t{roll.photo_at(float(logged[3]))[0]} watched"]
        parts = roll.photos(float(logged[3]), float(logged[4]))
        return [f"{logged[1]}\t{photo_id} {start:.3f} {end:.3f}{logged[5] or ''}" for photo_id, start, end in parts]
    return []


def _copy_detections(path: Path, rolls: Mapping[int, Roll]) -> None:
    """A full detector's results for rolls are written again for their photos. The old file stays, for a kill."""
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        in_rolls = np.isin(stored["detections"]["video_id"], list(rolls))
        detections = stored["detections"][in_rolls]
        if len(detections):
            places = zip(detections["video_id"].tolist(), detections["seconds"].tolist(), strict=True)
            detections["video_id"] = [rolls[roll_id].photo_at(seconds)[0] for roll_id, seconds in places]
            detections["clip"] = detections["seconds"] = 0
            with replacing(path.with_name(f"{path.stem}-photos.npz")) as partial:
                np.savez(partial, detections=detections, clip_s=stored["clip_s"][in_rolls])
