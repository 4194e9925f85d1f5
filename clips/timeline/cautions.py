"""What a person should know about the footage's clocks and cameras. Each is said once for a camera."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from pathlib import Path

from ...configs.io.wording import named
from ..catalogue import PhotoRoll, Video
from ..clocks.weighing import FOLLOW_S
from .doubts import NO_CLOCK, NO_FIELD_DATES, advice_on, lacks_field_dates, time_doubts
from .timeline import Timeline

CAMERAS_APART = 5  # a warning that holds for more cameras than this is given once for them all


def warning_about(videos: Sequence[Video], text: str) -> Iterator[str]:
    cameras = defaultdict(list)
    for video in videos:
        cameras[video.deployment.name].append(video.file)
    if len(cameras) > CAMERAS_APART:
        yield f"{named([video.file for video in videos])}, of {len(cameras):,} cameras: {text}"
    else:
        yield from (f"{named(files)}: {text}" for files in cameras.values())


def doubt_warnings(footage: Iterable[tuple[Video, float]]) -> Iterator[str]:
    """What is in doubt at these playback times, and the step that settles it."""
    by_advice: dict[str, dict[int, Video]] = defaultdict(dict)
    for video, seconds in footage:
        for doubt in time_doubts(video, seconds):
            by_advice[advice_on(doubt, video)][video.id] = video
    for advice, videos in by_advice.items():
        yield from warning_about(list(videos.values()), advice)


def field_date_warnings(timeline: Timeline) -> Iterator[str]:
    """The triggered cameras whose working time is unknown, and the step that supplies it."""
    if names := [name for name in sorted(timeline.triggered) if lacks_field_dates(timeline.deployments[name][0])]:
        yield f"{named(names)}: {NO_FIELD_DATES.advice}"


def cautions(timeline: Timeline) -> Iterator[str]:
    yield from doubt_warnings((video, 0) for video in timeline.videos)
    videos = [video for video in timeline.videos if not isinstance(video, PhotoRoll)]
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
    for roll in rolls:
        if roll.start_epoch_s is not None:
            photos = zip(roll.photos, roll.epochs_s, strict=True)
            if files := [photo.path for photo, epoch_s in photos if math.isnan(epoch_s)]:
                yield f"{named(files)}: {NO_CLOCK.advice}"
    yield from _about_triggers(timeline)


def _about_triggers(timeline: Timeline) -> Iterator[str]:
    deployments = [timeline.deployments[name][0] for name in sorted(timeline.triggered)]
    if guessed := [deployment.name for deployment in deployments if deployment.triggered is None]:
        yield (
            f"{named(guessed)}: this looks like a triggered camera, so its effort is the time that it stood ready, and "
            "its rates are by camera-day. Put yes or no under triggered in deployments.csv to settle it."
        )
    yield from field_date_warnings(timeline)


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
