"""Reading the times in an old visit log, as spans of scanned videos."""

import re
from collections.abc import Callable
from datetime import datetime, time, timedelta

from ...clips.catalogue import Video
from ...clips.clocks import to_epoch, to_moment
from ...clips.spans import Span
from ...clips.timeline import NamedFile, Timeline
from ...configs.io.errors import RarefindError
from ...configs.io.tables import Row, Table
from ...configs.io.values import format_duration, parse_moment, parse_number, parse_seconds

TIME_COLUMNS = [("start_s", "end_s"), ("start_frame", "end_frame"), ("start_clock", "end_clock"), ("start", "end")]
LAYOUTS = [*({"file", *pair} for pair in TIME_COLUMNS), *({"deployment", *pair} for pair in TIME_COLUMNS[2:])]
ALIASES = {
    **dict.fromkeys(["video", "filename", "file_name", "media_file_name"], "file"),
    **dict.fromkeys(["start_seconds", "start_sec"], "start_s"),
    **dict.fromkeys(["stop_s", "end_seconds", "end_sec"], "end_s"),
    **dict.fromkeys(["stop", "end_time", "stop_time"], "end"),
    "start_time": "start",
    "notes": "note",
}
TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]\.?m\.?)?", re.IGNORECASE)


def file_of(row: Row, timeline: Timeline) -> NamedFile:
    name = row.require("file", str)
    try:
        return timeline.find_file(name, row["source"])
    except RarefindError as error:
        raise row.error(str(error)) from error


def spans_of(row: Row, table: Table, timeline: Timeline) -> list[tuple[Video, Span]]:
    """What a row covers: nothing if it has no times, and several spans if it runs on into the next file."""
    columns = next((pair for pair in TIME_COLUMNS if set(pair) <= table.headings.keys() and row[pair[0]]), None)
    if row["file"] and (columns or row["label"]):
        video, _, photo = file_of(row, timeline)
        if photo is not None and not _spans_photos(row, columns, video.grid.span(photo)[0]):
            return [(video, video.grid.span(photo))]
    if columns is None:
        if stray := next((end for _, end in TIME_COLUMNS if row[end]), None):
            raise row.error(f"it has {stray} but no start. Fill that in.")
        return []
    if "file" not in table.headings:
        return _by_deployment(row, columns, timeline)
    video = file_of(row, timeline).video
    start_s, end_s = _playback_span(row, columns, video)
    if not 0 <= start_s < video.grid.duration_s:
        length = format_duration(video.grid.duration_s)
        raise row.error(
            f"{columns[0]} '{row[columns[0]]}' is outside {video.file}, which is {length} long. Correct it."
        )
    if end_s < start_s:
        raise row.error("it ends before it starts. Correct the times.")
    if end_s <= video.grid.duration_s:
        return [(video, (start_s, end_s))]
    last = timeline.runs[video.run][-1]
    if video.in_run(end_s) > last.in_run(last.grid.duration_s + last.grid.clip_s):
        raise row.error(f"{columns[1]} '{row[columns[1]]}' is after the recording ends. Correct it.")
    return list(timeline.across_run(video.run, video.in_run(start_s), video.in_run(end_s)))


def _spans_photos(row: Row, columns: tuple[str, str] | None, photo_s: float) -> bool:
    """A row that names a photo is about it alone, unless it has clock times, or times that rarefind gave it."""
    if columns == ("start_s", "end_s"):
        return photo_s > 0 and abs(row.require("start_s", parse_seconds) - photo_s) < 0.005
    return columns == ("start_clock", "end_clock")


def _playback_span(row: Row, columns: tuple[str, str], video: Video) -> Span:
    def both(parser: Callable[[str], float]) -> Span:
        return row.require(columns[0], parser), row.require(columns[1], parser)

    if columns[0] == "start_frame":  # counted from 0, and the last frame is part of the visit
        first, last = both(parse_number)
        start_s, end_s = video.frame_seconds([first, last + 1])
        return start_s, end_s
    if columns[0] == "start_s" or (columns[0] == "start" and not _is_clock_time(row, video)):
        return both(parse_seconds)
    if (origin_s := video.start_epoch_s) is None:
        raise row.error(f"it has clock times, but the start of {video.file} is unknown. Set it with `rarefind clock`.")
    start_s = row.require(columns[0], lambda text: _epoch_s(text, video, origin_s - 1))
    end_s = row.require(columns[1], lambda text: _epoch_s(text, video, start_s))
    return video.seconds_at(start_s), video.seconds_at(end_s)


def _is_clock_time(row: Row, video: Video) -> bool:
    """A plain `start` column may hold either kind of time. Only one reading may fit the video."""
    try:
        as_offset_s = parse_seconds(row["start"])
    except ValueError:
        return True
    if video.start_epoch_s is None or not TIME_OF_DAY.fullmatch(row["start"]):
        return False
    try:
        as_clock_s = _epoch_s(row["start"], video, video.start_epoch_s) - video.start_epoch_s
    except ValueError:
        return False
    if as_clock_s < video.real_s and as_offset_s < video.grid.duration_s and abs(as_clock_s - as_offset_s) > 0.5:
        raise row.error(
            f"'{row['start']}' could be a time of day or a time in the video. "
            "Rename the columns start_clock and end_clock, or start_s and end_s."
        )
    return as_clock_s < video.real_s


def _time_of_day(text: str) -> time:
    try:
        return parse_moment(f"2000-01-01 {text}").time()
    except ValueError:
        raise ValueError("is not a time of day. Write it like 06:02:11.") from None


def _epoch_s(text: str, video: Video, not_before_s: float) -> float:
    """A moment. A time with no date is the next one after `not_before_s`."""
    zone = video.deployment.zone
    if not TIME_OF_DAY.fullmatch(text):
        return to_epoch(parse_moment(text), zone)
    moment = datetime.combine(to_moment(not_before_s, zone).date(), _time_of_day(text))
    return to_epoch(moment + timedelta(days=to_epoch(moment, zone) < not_before_s - 1e-3), zone)


def _by_deployment(row: Row, columns: tuple[str, str], timeline: Timeline) -> list[tuple[Video, Span]]:
    day = row.parse("date", parse_moment)
    start, end = (f"{day.date()} {row[c]}" if day and TIME_OF_DAY.fullmatch(row[c]) else row[c] for c in columns)
    try:
        return clock_spans(timeline, row["deployment"], start, end)
    except RarefindError as error:
        raise row.error(str(error)) from error


def clock_spans(timeline: Timeline, deployment: str, start: str, end: str) -> list[tuple[Video, Span]]:
    """The footage of a deployment between two clock times."""
    timeline.deployment_clips(deployment)
    videos = [video for video in timeline.videos if video.deployment.name == deployment]
    epochs_s = []
    for text in (start, end):
        try:
            epochs_s.append(to_epoch(parse_moment(text), videos[0].deployment.zone))
        except ValueError as error:
            raise RarefindError(f"'{text}' {error}") from error
    if epochs_s[1] < epochs_s[0]:
        raise RarefindError(f"'{end}' is before '{start}'. Correct the times; past midnight, give the date too.")
    spans = timeline.filmed_between(deployment, *epochs_s)
    if not spans:
        raise RarefindError(f"{deployment} has no footage from {start} to {end}. Check the times and its clock.")
    return spans
