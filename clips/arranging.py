"""Putting each video in its deployment, on the clock, and in order."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise

from ..configs.io.values import parse_zone
from ..configs.settings import Settings
from .catalogue import Source, Video, VideoRow
from .clocks import ClockSource, chapter_of, start_from_metadata, start_from_path, to_epoch
from .deployments import Deployment
from .grid import ClipGrid

FOLLOW_S = 1.5  # names give starts to the second, and cameras drop a few frames between files


def default_zone(settings: Settings) -> tzinfo | None:
    return parse_zone(settings.clock.time_zone) if settings.clock.time_zone else None


def arrange_videos(
    rows: Sequence[VideoRow],
    sources: Mapping[int, Source],
    table: Sequence[Deployment],
    settings: Settings,
    set_starts: Mapping[int, datetime],
) -> list[Video]:
    """The videos by deployment and time, so that clips that follow each other have consecutive numbers."""
    by_folder = _folder_deployments(rows, sources, table, default_zone(settings))
    videos, repeated_hours = [], {}
    for row in rows:
        source = sources[row.source_id]
        full_path = f"{source.name}/{row.path}"
        named = start_from_path(full_path, settings.clock.pattern)
        matching = [d for d in table if d.matches(row.path) or d.matches(full_path)]
        for deployment in [*matching, by_folder[row.source_id, row.path.rpartition("/")[0]]]:
            found = named or start_from_metadata(row.created, deployment.metadata_is_utc)
            moment, origin = found or (None, None)
            is_corrected = False
            if row.id in set_starts:
                moment, origin = set_starts[row.id], ClockSource.BY_HAND
            elif moment and deployment.clock_correction_s:
                moment, is_corrected = moment + timedelta(seconds=deployment.clock_correction_s), True
            start = to_epoch(moment, deployment.zone) if moment else None
            if _holds(deployment, start):
                break
        if (
            moment
            and start
            and deployment.zone
            and (again := to_epoch(moment.replace(fold=1), deployment.zone)) > start
        ):
            repeated_hours[row.id] = again
        interval_s = deployment.frame_interval_s or row.frame_interval_s
        grid = ClipGrid.of(row.duration_s, row.frame_rate, settings.clips.seconds, interval_s, deployment.frame_rate)
        videos.append(Video(row, source, deployment, grid, start, origin, is_corrected, chapter_of(row.path)))
    _join_chapters(videos)
    _settle_repeated_hour(videos, repeated_hours)
    videos.sort(key=_order)
    _number(videos)
    return videos


def _folder_deployments(
    rows: Sequence[VideoRow], sources: Mapping[int, Source], table: Sequence[Deployment], zone: tzinfo | None
) -> dict[tuple[int, str], Deployment]:
    """Each folder is a deployment named after it. A name that is taken gets its source's name in front."""
    deployments, taken = {}, {deployment.name for deployment in table}
    for source_id, folder in sorted({(row.source_id, row.path.rpartition("/")[0]) for row in rows}):
        name = folder or sources[source_id].name
        while name in taken:
            name = f"{sources[source_id].name}/{name}"
        taken.add(name)
        deployments[source_id, folder] = Deployment(name, zone=zone)
    return deployments


def _holds(deployment: Deployment, start_epoch_s: float | None) -> bool:
    if start_epoch_s is None:
        return not (deployment.start or deployment.end)
    after_start = not deployment.start or to_epoch(deployment.start, deployment.zone) <= start_epoch_s
    return after_start and (not deployment.end or start_epoch_s < to_epoch(deployment.end, deployment.zone))


def _is_next_chapter(earlier: Video, later: Video) -> bool:
    if not earlier.chapter or earlier.source != later.source:
        return False
    return later.chapter == (earlier.chapter[0], earlier.chapter[1] + 1)


def _join_chapters(videos: Sequence[Video]) -> None:
    """Chapters often share one creation time, so each starts where the one before it ends."""
    chapters = sorted((video for video in videos if video.chapter), key=lambda video: (video.source.id, video.chapter))
    for earlier, later in pairwise(chapters):
        if _is_next_chapter(earlier, later) and later.clock_source is not ClockSource.BY_HAND:
            later.deployment = earlier.deployment
            if earlier.start_epoch_s is not None:
                later.start_epoch_s = earlier.start_epoch_s + earlier.real_s + earlier.cut_off_s
                later.clock_source, later.clock_is_corrected = ClockSource.PREVIOUS_CHAPTER, False


def _settle_repeated_hour(videos: Sequence[Video], second_readings: Mapping[int, float]) -> None:
    """When summer time ends, an hour's names come twice. Take the second reading if only it follows a file."""

    def follows_a_file(video: Video, start_s: float) -> bool:
        ends = (v.start_epoch_s + v.real_s for v in videos if v.start_epoch_s and v.deployment is video.deployment)
        return any(abs(end_s - start_s) <= FOLLOW_S for end_s in ends)

    for video in sorted((v for v in videos if v.id in second_readings), key=_order):
        if follows_a_file(video, second_readings[video.id]) and not follows_a_file(video, video.start_epoch_s or 0):
            video.start_epoch_s = second_readings[video.id]


def _order(video: Video) -> tuple[str, bool, float, int, tuple[str, int]]:
    start = video.start_epoch_s
    return video.deployment.name, start is None, start or 0, video.source.id, video.chapter or (video.file, 0)


def _follows(earlier: Video, later: Video) -> bool:
    if earlier.deployment.name != later.deployment.name:
        return False
    if earlier.start_epoch_s is None or later.start_epoch_s is None:
        return _is_next_chapter(earlier, later) and not earlier.cut_off_s
    return abs(later.start_epoch_s - earlier.start_epoch_s - earlier.real_s) <= FOLLOW_S


def _number(videos: Sequence[Video]) -> None:
    for earlier, later in pairwise(videos):
        later.first_clip = earlier.first_clip + earlier.grid.count
        if _follows(earlier, later):
            later.run, later.run_offset_s = earlier.run, earlier.run_offset_s + earlier.real_s
        else:
            later.run = earlier.run + 1
