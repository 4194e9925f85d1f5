"""Putting each video in its deployment, on the clock, and in order."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from itertools import pairwise

from ...configs.io.values import parse_zone
from ...configs.settings import Settings
from ..catalogue import Photo, PhotoRoll, Source, Video, VideoRow
from ..clocks.photo_times import carry_corrections, space_photos, timed_roll
from ..clocks.weighing import FOLLOW_S, STATED, compare_neighbours, pictured, weigh
from ..deployments import Deployment, DeploymentTable
from ..grid import ClipGrid
from ..moments import ClockSource, Reading
from ..names import camera_folder, chapter_of, start_from_path

SHORTEST_LAPSE_S = 0.25  # frames closer than this are ordinary video, whose header has the wrong rate


@dataclass(frozen=True)
class Holdings:
    """What the store has of the footage. Photos and readings are by the id of their video."""

    rows: Sequence[VideoRow]
    sources: Mapping[int, Source]
    photos: Mapping[int, Sequence[Photo]] = field(default_factory=dict)
    readings: Mapping[int, Sequence[Reading]] = field(default_factory=dict)
    each_folder_is_a_camera: bool = False  # as in projects that were begun before cards' folders were seen through


def default_zone(settings: Settings) -> tzinfo | None:
    return parse_zone(settings.clock.time_zone) if settings.clock.time_zone else None


def arrange_videos(holdings: Holdings, table: Sequence[Deployment], settings: Settings) -> list[Video]:
    """The videos by deployment and time, so that clips that follow each other have consecutive numbers."""
    cameras = _camera_folders(holdings)
    by_camera = _default_deployments(cameras, holdings.sources, table, default_zone(settings))
    rows_by_path, videos = DeploymentTable(table), []
    corrections = carry_corrections(holdings.rows, holdings.photos, holdings.readings)
    for row in holdings.rows:
        if row.roll_origin_s is not None and row.id not in holdings.photos:
            continue  # other photos have taken the place of all of its own
        under = _placer(row, holdings, corrections.get(row.id), settings)
        camera = cameras[row.source_id, row.folder]
        paths = paths_of(holdings.sources[row.source_id].name, row.path, camera)
        deployment = rows_by_path.row_for(paths, lambda each: _when_s(under(each)))  # noqa: B023
        videos.append(under(deployment or by_camera[row.source_id, camera]))
    _join_chapters(videos)
    by_deployment = defaultdict(list)
    for video in videos:
        by_deployment[video.deployment.name].append(video)
    for own in by_deployment.values():
        compare_neighbours(v for v in own if type(v) is Video and v.clock_source is not ClockSource.PREVIOUS_CHAPTER)
    _join_chapters(videos)  # a first chapter may have moved
    for own in by_deployment.values():
        space_photos(sorted((video for video in own if isinstance(video, PhotoRoll)), key=_order), settings)
    videos.sort(key=_order)
    _number(videos)
    return videos


def _when_s(video: Video) -> float | None:
    """The time by which a file goes to a deployment: a video's start, or the middle one of a roll's photos."""
    if isinstance(video, PhotoRoll):
        return video.epoch_s(video.grid.starts_s[video.grid.count // 2]) or video.start_epoch_s
    return video.start_epoch_s


def paths_of(source_name: str, path: str, camera: str) -> list[str]:
    """The ways in which a row of deployments.csv may name a file."""
    paths = [path, f"{source_name}/{path}"]
    return paths if path.startswith(camera) else [*paths, f"{camera}/{path.rpartition('/')[2]}"]


def _placer(
    row: VideoRow, holdings: Holdings, carried: tuple[float, Reading] | None, settings: Settings
) -> Callable[[Deployment], Video]:
    """A function that gives the video as it would be in a deployment, whose settings shape its clock and clips."""
    source, readings = holdings.sources[row.source_id], holdings.readings.get(row.id, ())
    if row.roll_origin_s is not None:
        photos, pattern = holdings.photos[row.id], settings.clock.pattern
        return lambda deployment: timed_roll(row, holdings.sources, photos, deployment, readings, carried, pattern)
    named = start_from_path(f"{source.name}/{row.path}", settings.clock.pattern)
    shown_s = next((reading.interval_s for reading in pictured(readings)), None) if readings else None
    shown_interval_s, shown_rate = (None, 1 / shown_s) if shown_s and shown_s < SHORTEST_LAPSE_S else (shown_s, None)
    made: dict[int, Video] = {}

    def under(deployment: Deployment) -> Video:
        if id(deployment) not in made:
            interval_s, rate = deployment.frame_interval_s or row.frame_interval_s, deployment.frame_rate
            if not (interval_s or rate):
                interval_s, rate = shown_interval_s, shown_rate
            grid = ClipGrid.of(row.duration_s, row.frame_rate, settings.clips.seconds, interval_s, rate)
            clock = weigh(row, named, readings, deployment, grid.speed)
            made[id(deployment)] = Video(
                row, source, deployment, grid, clock.start_epoch_s, clock.source, clock.is_corrected,
                chapter_of(row.path), jumps=clock.jumps, doubts=clock.doubts,
            )  # fmt: skip
        return made[id(deployment)]

    return under


def _camera_folders(holdings: Holdings) -> dict[tuple[int, str], str]:
    folders = {(row.source_id, row.folder) for row in holdings.rows}
    if holdings.each_folder_is_a_camera:
        return {place: place[1] for place in folders}
    return {(source, folder): camera_folder(holdings.sources[source].name, folder) for source, folder in folders}


def _default_deployments(
    cameras: Mapping[tuple[int, str], str],
    sources: Mapping[int, Source],
    table: Sequence[Deployment],
    zone: tzinfo | None,
) -> dict[tuple[int, str], Deployment]:
    """Each camera's folder is a deployment named after it. A name that is taken gets its source's name in front."""
    deployments, taken = {}, {deployment.name for deployment in table}
    for source_id, camera in sorted({(source_id, camera) for (source_id, _), camera in cameras.items()}):
        name = camera or sources[source_id].name
        while name in taken:
            name = f"{sources[source_id].name}/{name}"
        taken.add(name)
        deployments[source_id, camera] = Deployment(name, zone=zone)
    return deployments


def _is_next_chapter(earlier: Video, later: Video) -> bool:
    if not earlier.chapter or earlier.source != later.source:
        return False
    return later.chapter == (earlier.chapter[0], earlier.chapter[1] + 1)


def _join_chapters(videos: Sequence[Video]) -> None:
    """Chapters often share one creation time, so each starts where the one before it ends."""
    chapters = sorted((video for video in videos if video.chapter), key=lambda video: (video.source.id, video.chapter))
    for earlier, later in pairwise(chapters):
        if _is_next_chapter(earlier, later) and later.clock_source not in (*STATED, ClockSource.PICTURE):
            later.deployment = earlier.deployment
            if earlier.end_epoch_s is not None:
                later.start_epoch_s, later.doubts = earlier.end_epoch_s + earlier.cut_off_s, earlier.doubts
                later.clock_source, later.clock_is_corrected = ClockSource.PREVIOUS_CHAPTER, False


def _order(video: Video) -> tuple[str, bool, bool, float, int, tuple[str, float]]:
    """Photos come after videos, so that a roll never parts two videos that follow each other."""
    start, origin = video.start_epoch_s, video.row.roll_origin_s
    place = video.chapter or ((video.file, 0) if origin is None else (video.row.folder, origin))
    return video.deployment.name, origin is not None, start is None, start or 0, video.source.id, place


def _start_in_run_s(earlier: Video, later: Video) -> float | None:
    """Where the later one starts in the earlier one's run, if it follows with no gap."""
    if earlier.deployment.name != later.deployment.name or type(earlier) is not type(later):
        return None
    if isinstance(earlier, PhotoRoll):
        if not earlier.is_close_to_next[-1]:
            return None
        last_s = earlier.grid.starts_s[-1]
        from_s, until_s = earlier.epoch_s(last_s), later.epoch_s(0)
        if from_s is None or until_s is None:
            return earlier.in_run(earlier.grid.duration_s)
        return max(earlier.in_run(earlier.grid.duration_s), earlier.in_run(last_s) + until_s - from_s)
    if (end_s := earlier.end_epoch_s) is None or later.start_epoch_s is None:
        follows = _is_next_chapter(earlier, later) and not earlier.cut_off_s
    else:
        follows = abs(later.start_epoch_s - end_s) <= FOLLOW_S
    return earlier.run_offset_s + earlier.real_s if follows else None


def _number(videos: Sequence[Video]) -> None:
    for earlier, later in pairwise(videos):
        later.first_clip = earlier.first_clip + earlier.grid.count
        if (offset_s := _start_in_run_s(earlier, later)) is None:
            later.run = earlier.run + 1
        else:
            later.run, later.run_offset_s = earlier.run, offset_s
