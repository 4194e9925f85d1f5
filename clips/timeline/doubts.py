"""What is in doubt about the footage's time, and the one step that settles it. Every warning and table asks here."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..catalogue import Video
from ..deployments import Deployment
from ..moments import ClockSource, Doubt
from ..names import camera_folder


class TimeDoubt(NamedTuple):
    """Something that nobody knows for sure about a time, a duration or an effort."""

    mark: str  # for a cell of a table
    advice: str  # what is missing, and the step that supplies it. `advice_on` fills in {rate}


SET_IT = "Set the true time with `rarefind clock`"
CLOCK_DOUBTS = {
    Doubt.SOURCES_DISAGREE: TimeDoubt(
        "name and metadata disagree",
        "the time in the name and the time in the metadata disagree. `rarefind clock` shows which was used. Put name "
        "or metadata under clock_from in deployments.csv to say which is right.",
    ),
    Doubt.PICTURE_DISAGREES: TimeDoubt(
        "picture's clock disagrees",
        "the clock in the picture, which was used, disagrees with the name or the metadata. "
        f"{SET_IT}, even if it is the one shown.",
    ),
    Doubt.FAR_FROM_FOLDER_DATE: TimeDoubt(
        "far from folder's date",
        f"the time is months from the date in its folder's name. {SET_IT}, even if it is the one shown.",
    ),
    Doubt.UTC_WITHOUT_ZONE: TimeDoubt(
        "UTC with no time zone",
        "the time is in UTC, and is shown so. Give time_zone in deployments.csv or rarefind.toml to get local time.",
    ),
    Doubt.RESET: TimeDoubt(
        "clock reset",
        f"the camera's clock seems to have been reset, as by a change of batteries. {SET_IT}, or give "
        "clock_correction_s in deployments.csv.",
    ),
    Doubt.FUTURE: TimeDoubt(
        "in the future",
        f"the time is over a year in the future. {SET_IT}, or give clock_correction_s in deployments.csv.",
    ),
    Doubt.REPEATED_HOUR: TimeDoubt(
        "hour comes twice",
        "this falls in the hour that comes twice when summer time ends, and the first was assumed. "
        f"{SET_IT}, with its offset, like 2026-10-25T02:30+01:00.",
    ),
    Doubt.PAUSED: TimeDoubt(
        "timestamps jump",
        "its own timestamps jump. A jump forward was taken for a pause, and one back was ignored. "
        "Check a time after it, and set that with `rarefind clock --at`, even if it is the one shown.",
    ),
    Doubt.OVERLAPS: TimeDoubt(
        "overlaps another recording",
        "starts before the previous recording of its deployment ends. If it is from another camera, part the two "
        "in deployments.csv. If not, correct one of them with `rarefind clock`.",
    ),
}
NO_CLOCK = TimeDoubt(
    "no clock",
    "the start time is unknown. Try `rarefind clock --from-picture`, or see `rarefind clock --help`.",
)
NO_INTERVAL = TimeDoubt(
    "may be time-lapse",
    "this looks like time-lapse, so its times and durations are unknown. If it is, scan with --frame-interval "
    "SECONDS. If it is ordinary video, put {rate} under frame_rate in deployments.csv.",
)
NO_PHOTO_INTERVAL = TimeDoubt(
    "no interval",
    "nothing says how far apart these photos were taken. If they are time-lapse, scan with --frame-interval SECONDS. "
    "If not, put yes under triggered in deployments.csv.",
)
NO_FRAME_RATE = TimeDoubt(
    "no frame rate",
    "this states no frame rate, so 25 a second is a guess, and its times and durations are unknown. Give frame_rate "
    "in deployments.csv, and scan again.",
)
NO_FIELD_DATES = TimeDoubt(
    "no set-up or retrieval date",
    "nothing says for how long this triggered camera was working, so it has no effort and no rates. Give the set-up "
    "and retrieval as start and end in deployments.csv.",
)


def pace_doubt(video: Video) -> TimeDoubt | None:
    """Why nobody knows how many real seconds pass between two of its pictures. None if that is known."""
    if video.grid.time_lapse:  # each picture stands alone, so it takes a clock or an interval to space them
        is_spaced = video.is_time_lapse or video.start_epoch_s is not None or video.deployment.triggered
        return None if is_spaced else NO_PHOTO_INTERVAL
    if video.deployment.frame_rate or video.clock_source is ClockSource.PICTURE:
        return None
    if video.row.rate_is_guess:
        return NO_FRAME_RATE
    return NO_INTERVAL if video.may_be_time_lapse else None


def clock_doubts(video: Video, seconds: float = 0) -> list[TimeDoubt]:
    """Why the camera's clock cannot be relied on at this playback time."""
    if video.epoch_s(seconds) is None:
        return [NO_CLOCK]
    if not video.doubts:
        return []
    return [doubt for kind, doubt in CLOCK_DOUBTS.items() if kind in video.doubts]


def time_doubts(video: Video, seconds: float = 0) -> list[TimeDoubt]:
    """All that is in doubt about when this playback time was filmed."""
    pace = pace_doubt(video)
    return [pace, *clock_doubts(video, seconds)] if pace else clock_doubts(video, seconds)


def leaves_day_certain(doubts: Iterable[TimeDoubt]) -> bool:
    """Whether the date is right in spite of these. Both passes of a repeated hour are on one day."""
    return all(doubt == CLOCK_DOUBTS[Doubt.REPEATED_HOUR] for doubt in doubts)


def lacks_field_dates(deployment: Deployment) -> bool:
    """Whether a triggered camera's working time is unknown. From its first trigger to its last is too short."""
    return not (deployment.start and deployment.end)


def other_possible_deployments(footage: Iterable[tuple[Video, float]], table: Sequence[Deployment]) -> list[Deployment]:
    """Rows of deployments.csv that name this footage, and that lost it only by a clock that is in doubt."""
    dated = [row for row in table if row.start or row.end]
    # One file speaks for those of its kind in its folder, of which there can be a million.
    samples = {
        (video.deployment.name, video.row.camera_id, video.row.first_folder, video.file.rpartition(".")[2]): video
        for video, seconds in (footage if dated else ())
        if not leaves_day_certain(clock_doubts(video, seconds))
    }
    found = {}
    for video in samples.values():
        path = video.row.first_place[1]
        camera = camera_folder(video.source.name, video.row.first_folder)
        paths = path, f"{video.source.name}/{path}", f"{camera}/{path.rpartition('/')[2]}"
        for row in dated:
            if row.name != video.deployment.name and any(map(row.matches, paths)):
                found[row.name] = row
    return list(found.values())


def advice_on(doubt: TimeDoubt, video: Video) -> str:
    # With every digit of the rate, stating it leaves the clips as they were scanned.
    return doubt.advice.format(rate=f"{video.row.frame_rate:.10g}") if doubt is NO_INTERVAL else doubt.advice


def marks(doubts: Iterable[TimeDoubt]) -> str:
    """The doubts as one cell of a table, which is empty if there are none."""
    return "; ".join(sorted({doubt.mark for doubt in doubts}))


def known_clock(video: Video, seconds: float, is_end: bool = False) -> str:
    """The clock time, for a row that also holds its `marks`. Empty where there is no clock, or no pace to count by."""
    return "" if pace_doubt(video) else video.clock(seconds, is_end)


def marked_clock(video: Video, seconds: float) -> str:
    """The clock time, for a person to read: it says itself if it is in doubt."""
    clock = known_clock(video, seconds)
    return f"{clock} (in doubt)" if clock and video.doubts else clock
