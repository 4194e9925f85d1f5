"""What results say of themselves where a time is in doubt."""

from collections.abc import Iterable

from ...clips.catalogue import Video
from ...clips.timeline.cautions import doubt_warnings
from ...clips.timeline.doubts import TimeDoubt, pace_doubt, time_doubts
from ...configs.io.messages import joined_messages
from ...labels.visits import Visit
from ..runtime.progress import notice

NA = "NA"
DOUBT_COLUMN = "time_doubt"


def ends_of(visit: Visit) -> list[tuple[Video, float]]:
    """Where a visit starts and ends, each as a video and a playback time."""
    return [(visit.video, visit.start_s), (visit.last_video, visit.end_s)]


def visit_doubts(visit: Visit) -> list[TimeDoubt]:
    return [doubt for video, seconds in ends_of(visit) for doubt in time_doubts(video, seconds)]


def known_duration_s(visit: Visit) -> float | None:
    """A visit's real seconds, or None where the time between its pictures is unknown.

    One that ends in a triggered photo lasts until that was taken. If that is when it began, nothing shows how long.
    """
    first, last = visit.video, visit.last_video
    if pace_doubt(first) or pace_doubt(last):
        return None
    if not last.is_photo or last.is_time_lapse:
        return visit.duration_s
    start_s, end_s = first.epoch_s(visit.start_s), last.epoch_s(visit.end_s)
    return end_s - start_s if start_s is not None and end_s is not None and end_s > start_s else None


def warn_of_doubts(consequence: str, footage: Iterable[tuple[Video, float]], more: Iterable[str] = ()) -> None:
    """Say what an export lacks and how to supply it, if any of this footage is in doubt or there are `more` lines."""
    if lines := [*doubt_warnings(footage), *more]:
        notice(joined_messages([f"Some times are unknown or in doubt. {consequence}", *lines], "\n  "))
