"""What a person should know about the footage's clocks and cameras. Each is said once for a camera."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from ...configs.io.wording import named
from ..catalogue import PhotoRoll, Video
from ..clocks.weighing import FOLLOW_S
from ..moments import ClockSource, Doubt
from .timeline import Timeline

CAMERAS_APART = 5  # a warning that holds for more cameras than this is given once for them all
SET_IT = "Set the true time with `rarefind clock`"
DOUBTS = {
    Doubt.SOURCES_DISAGREE: (
        "the time in the name and the time in the metadata disagree. `rarefind clock` shows which was used. Put name "
        "or metadata under clock_from in deployments.csv to say which is right."
    ),
    Doubt.PICTURE_DISAGREES: (
        f"the clock in the picture, which was used, disagrees with the name or the metadata. {SET_IT} if it is wrong."
    ),
    Doubt.FAR_FROM_FOLDER_DATE: f"the time is months from the date in its folder's name. {SET_IT} if it is wrong.",
    Doubt.UTC_WITHOUT_ZONE: (
        "the time is in UTC, and is shown so. Give time_zone in deployments.csv or rarefind.toml to get local time."
    ),
    Doubt.RESET: (
        f"the camera's clock seems to have been reset, as by a change of batteries. {SET_IT}, or give "
        "clock_correction_s in deployments.csv."
    ),
    Doubt.FUTURE: f"the time is over a year in the future. {SET_IT}, or give clock_correction_s in deployments.csv.",
    Doubt.REPEATED_HOUR: (
        "this falls in the hour that comes twice when summer time ends, and the first was assumed. "
        f"{SET_IT}, with its offset, like 2026-10-25T02:30+01:00."
    ),
    Doubt.PAUSED: (
        "its own timestamps jump. A jump forward was taken for a pause, and one back was ignored. "
        "Check a time after it, and set it with `rarefind clock --at` if it is wrong."
    ),
    Doubt.PAST_ITS_DEPLOYMENT: (
        "some of the photos that follow lie outside their deployment's start and end, but count in it. "
        "Scan again to part them. If this stays, they are on a list already: `rarefind exclude` them."
    ),
}


def warning_about(videos: Sequence[Video], text: str) -> Iterator[str]:
    cameras = defaultdict(list)
    for video in videos:
        cameras[video.deployment.name].append(video.file)
    if len(cameras) > CAMERAS_APART:
        yield f"{named([video.file for video in videos])}, of {len(cameras):,} cameras: {text}"
    else:
        yield from (f"{named(files)}: {text}" for files in cameras.values())


def cautions(timeline: Timeline) -> Iterator[str]:
    videos = [video for video in timeline.videos if not isinstance(video, PhotoRoll)]
    at_face_value = [
        video
        for video in videos
        if not (video.grid.time_lapse or video.deployment.frame_rate or video.clock_source is ClockSource.PICTURE)
    ]
    yield from warning_about(
        [video for video in at_face_value if video.may_be_time_lapse],
        "this looks like time-lapse. If it is, scan with --frame-interval SECONDS, or its times will be wrong.",
    )
    yield from warning_about(
        [video for video in at_face_value if video.row.rate_is_guess],
        "this states no frame rate, so 25 a second is a guess. Give frame_rate in deployments.csv, or its times "
        "may be wrong.",
    )
    yield from warning_about(
        [later for earlier, later in pairwise(videos) if _overlap(earlier, later)],
        "starts before the previous recording of its deployment ends. Check `rarefind clock`, or part the cameras "
        "in deployments.csv.",
    )
    rolls = [video for video in timeline.videos if isinstance(video, PhotoRoll)]
    yield from warning_about(
        [later for earlier, later in pairwise(rolls) if _photos_interleave(earlier, later)],
        "these photos were taken among those of another folder of their deployment. If they come from another "
        "camera, part the two in deployments.csv, or their effort counts twice.",
    )
    yield from warning_about(
        [roll for roll in rolls if roll.is_time_lapse and _is_also_filmed(roll, timeline)],
        "these photos were taken while their deployment was also filming, so that time counts twice. Part the photos "
        "from the videos in deployments.csv, with a path such as cam/*.jpg.",
    )
    yield from warning_about(
        _copied_rolls(rolls),
        "these photos have the names and times of others in a folder above. If they are resized copies, "
        "`rarefind exclude` them, or they count twice.",
    )
    doubted = [video for video in timeline.videos if video.doubts]
    for doubt, text in DOUBTS.items():
        yield from warning_about([video for video in doubted if doubt in video.doubts], text)
    unknown = "the start time is unknown. Try `rarefind clock --from-picture`, or see `rarefind clock --help`."
    yield from warning_about([video for video in timeline.videos if video.start_epoch_s is None], unknown)
    for roll in rolls:
        if roll.start_epoch_s is not None:
            photos = zip(roll.photos, roll.epochs_s, strict=True)
            if files := [photo.path for photo, epoch_s in photos if math.isnan(epoch_s)]:
                yield f"{named(files)}: {unknown}"
    yield from _about_triggers(timeline)


def _about_triggers(timeline: Timeline) -> Iterator[str]:
    deployments = [timeline.deployments[name][0] for name in sorted(timeline.triggered)]
    if guessed := [deployment.name for deployment in deployments if deployment.triggered is None]:
        yield (
            f"{named(guessed)}: this looks like a triggered camera, so its effort is the time that it stood ready, and "
            "its rates are by camera-day. Put yes or no under triggered in deployments.csv to settle it."
        )
    if open_ended := [deployment.name for deployment in deployments if not (deployment.start and deployment.end)]:
        yield (
            f"{named(open_ended)}: effort runs from the first trigger to the last, which makes rates too high. "
            "Give the set-up and retrieval as start and end in deployments.csv."
        )


def _overlap(earlier: Video, later: Video) -> bool:
    if earlier.deployment.name != later.deployment.name or earlier.end_epoch_s is None or later.start_epoch_s is None:
        return False
    return later.start_epoch_s < earlier.end_epoch_s - FOLLOW_S


def _photos_interleave(earlier: PhotoRoll, later: PhotoRoll) -> bool:
    is_one_camera = earlier.deployment.name == later.deployment.name and earlier.row.folder != later.row.folder
    return is_one_camera and later.epochs_s[0] < earlier.epochs_s[-1] - FOLLOW_S


def _is_also_filmed(roll: PhotoRoll, timeline: Timeline) -> bool:
    videos = takewhile(lambda video: type(video) is Video, timeline.by_deployment[roll.deployment.name])
    first_s, last_s = roll.epochs_s[0], roll.epochs_s[-1]
    return any((v.start_epoch_s or math.inf) < last_s and first_s < (v.end_epoch_s or 0) - FOLLOW_S for v in videos)


def _copied_rolls(rolls: Sequence[PhotoRoll]) -> list[PhotoRoll]:
    folders = defaultdict(list)
    for roll in rolls:
        if roll.photos[0].taken_s is not None:
            folders[roll.source.id, Path(roll.file).stem, roll.photos[0].taken_s].append(roll)
    return [
        roll
        for same in folders.values()
        for roll in same
        if any(Path(other.row.folder) in Path(roll.row.folder).parents for other in same)
    ]
