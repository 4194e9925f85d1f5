"""Weighing the sources of each video's clock against each other, and against the camera's other files."""

import json
import re
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from typing import NamedTuple

from ..catalogue import Jump, Video, VideoRow
from ..deployments import Deployment, Trusted
from ..grid import SLACK_S
from ..moments import AGREE_S, ClockSource, Doubt, Reading, Stamp, start_from_metadata, to_epoch, to_moment
from ..names import date_of_folder

FOLLOW_S = 1.5  # names give starts to the second, and cameras drop a few frames between files
DAY_S = 86_400
FOLDER_DATE_DAYS = 120  # a folder may be named for the day of set-up or of retrieval
RESET_STEP_S = 300 * DAY_S
STATED = (ClockSource.BY_HAND, ClockSource.TABLE)  # true times, which need no correction and are not doubted


class Clock(NamedTuple):
    start_epoch_s: float | None = None
    source: ClockSource | None = None
    is_corrected: bool = False
    jumps: Sequence[Jump] = ()
    doubts: frozenset[Doubt] = frozenset()


def weigh(
    row: VideoRow, named: Stamp | None, readings: Sequence[Reading], deployment: Deployment, speed: float
) -> Clock:
    """A person outweighs the picture, the picture the path, and the path the metadata, unless it is bare digits."""
    zone, real_s = deployment.zone, row.duration_s * speed
    written = start_from_metadata(row.created, deployment.metadata_is_utc, row.created_as, real_s)
    stamp, doubts = _choose(named, written, deployment, real_s)
    correction_s = deployment.clock_correction_s
    source = stamp.source if stamp else None
    # Each piece of the file has the time at which the file would have started, had the clock never jumped.
    pieces = [(0.0, to_epoch(stamp.moment, zone) + correction_s if stamp else 0.0)]
    for at_s, paused_s in json.loads(row.pauses) if row.pauses else ():
        pieces.append((at_s, pieces[-1][1] + max(0, paused_s)))
        doubts.add(Doubt.PAUSED)
    if shown := pictured(readings):
        from_stamp_s = pieces[0][1]
        pieces = [(r.at_s, to_epoch(r.moment, zone) + correction_s - r.at_s * speed) for r in shown]
        if stamp and source is not ClockSource.METADATA_LOCAL:
            is_off = abs(from_stamp_s - pieces[0][1]) > AGREE_S + real_s
        else:  # such metadata is often UTC, or the time of a later copy
            is_off = False
        source = ClockSource.PICTURE
        doubts = {Doubt.PICTURE_DISAGREES} if is_off and not deployment.clock_from else set()
    if said := stated(readings):
        pieces, source, doubts, correction_s = _set_to(pieces, said, zone, speed), said[0].source, set(), 0
    if source is None:
        return Clock(doubts=frozenset(doubts))
    start_s = pieces[0][1]
    jumps = [Jump(at_s, from_s - start_s) for (_, before_s), (at_s, from_s) in pairwise(pieces) if from_s != before_s]
    return Clock(start_s, source, bool(correction_s), jumps, frozenset(doubts))


def _choose(
    named: Stamp | None, written: Stamp | None, deployment: Deployment, real_s: float
) -> tuple[Stamp | None, set[Doubt]]:
    stamp, doubts, zone = named or written, set(), deployment.zone
    if named and written:
        if deployment.clock_from:
            stamp = named if deployment.clock_from is Trusted.NAME else written
        elif not _agree(named.moment, written.moment, zone, real_s):
            stamp = written if named.is_weak else named
            if named.source is not ClockSource.OWN_PATTERN:
                doubts.add(Doubt.SOURCES_DISAGREE)
        elif named.moment.tzinfo is UTC and written.source is ClockSource.METADATA_WITH_OFFSET:
            stamp = written
    if stamp and stamp.moment.tzinfo is UTC and not zone and stamp.source is not ClockSource.METADATA_WITH_OFFSET:
        doubts.add(Doubt.UTC_WITHOUT_ZONE)
    return stamp, doubts


def _agree(named: datetime, written: datetime, zone: tzinfo | None, real_s: float) -> bool:
    """Either may mark the start or the end, and metadata that passes for local time may be UTC."""
    if zone:
        meanings = [written] if written.tzinfo else [written, written.replace(tzinfo=UTC)]
        differences_s = [to_epoch(meaning, zone) - to_epoch(named, zone) for meaning in meanings]
    else:
        difference_s = to_epoch(written, None) - to_epoch(named, None)
        differences_s = [difference_s + 1800 * half_hours for half_hours in sorted(range(-24, 29), key=abs)]
    return any(
        abs(difference_s) <= AGREE_S or abs(abs(difference_s) - real_s) <= AGREE_S for difference_s in differences_s
    )


def pictured(readings: Sequence[Reading]) -> list[Reading]:
    """The latest reading of a video's picture, which starts at its first frame."""
    shown = [reading for reading in readings if reading.source is ClockSource.PICTURE]
    return shown[max((n for n, reading in enumerate(shown) if reading.at_s == 0), default=0) :]


def stated(readings: Sequence[Reading]) -> list[Reading]:
    """What people said, by playback time. A reading replaces earlier ones of its frame, and any that it contradicts."""
    kept: list[Reading] = []
    for new in (reading for reading in readings if reading.source in STATED):
        kept = [old for old in kept if abs(new.at_s - old.at_s) > SLACK_S and not _runs_backwards(old, new)]
        kept.append(new)
    return sorted(kept, key=lambda reading: reading.at_s)


def _runs_backwards(one: Reading, other: Reading) -> bool:
    zone = one.moment.tzinfo or other.moment.tzinfo
    return (one.at_s - other.at_s) * (to_epoch(one.moment, zone) - to_epoch(other.moment, zone)) < 0


def _set_to(
    pieces: Sequence[tuple[float, float]], said: Sequence[Reading], zone: tzinfo | None, speed: float
) -> list[tuple[float, float]]:
    """Each reading moves the clock from its frame on, and the first also what lies before. Known jumps stay."""

    def before(at_s: float) -> float:
        return pieces[bisect_right(pieces, (at_s + SLACK_S,)) - 1][1]

    shifts_s = [to_epoch(r.moment, zone) - r.at_s * speed - before(r.at_s) for r in said]
    froms_s = [0.0, *(reading.at_s for reading in said[1:])]
    edges_s = sorted({*froms_s, *(at_s for at_s, _ in pieces)})
    return [(at_s, before(at_s) + shifts_s[bisect_right(froms_s, at_s) - 1]) for at_s in edges_s]


def compare_neighbours(videos: Iterable[Video]) -> None:
    """Settle or doubt the clocks of one deployment's videos, from how they follow each other."""
    timed = [video for video in videos if video.start_epoch_s is not None and video.clock_source not in STATED]
    timed.sort(key=lambda video: (video.source.id, len(video.file), video.file))
    _notice_end_stamps(timed)
    _settle_summer_time(timed)
    doubt_dates(timed)


def _start_s(video: Video) -> float:
    return video.start_epoch_s or 0.0


def _notice_end_stamps(videos: Sequence[Video]) -> None:
    """Files of unequal lengths that only fit end to end if their stamps mark their ends."""
    stamped = [v for v in videos if v.clock_source in (ClockSource.METADATA_LOCAL, ClockSource.METADATA_UTC)]
    steps = [(_start_s(later) - _start_s(earlier), earlier, later) for earlier, later in pairwise(stamped)]
    as_starts = sum(abs(step_s - earlier.real_s) <= FOLLOW_S for step_s, earlier, _ in steps)
    as_ends = sum(abs(step_s - later.real_s) <= FOLLOW_S for step_s, _, later in steps)
    if as_ends > max(1, as_starts):
        for video in stamped:
            video.start_epoch_s, video.clock_source = _start_s(video) - video.real_s, ClockSource.METADATA_END


def second_pass_s(epoch_s: float, zone: tzinfo) -> float:
    """The later instant with this wall time, in the hour that comes twice when summer time ends. Else the same."""
    return datetime.fromtimestamp(epoch_s, zone).replace(fold=1).timestamp()


def _settle_summer_time(videos: Sequence[Video]) -> None:
    """A file in the repeated hour is in its second pass if the clock has stepped back, or if it only fits there."""
    if not videos or (zone := videos[0].deployment.zone) is None or zone.utcoffset(None) is not None:
        return
    zoned = (ClockSource.METADATA_UTC, ClockSource.METADATA_WITH_OFFSET, ClockSource.METADATA_END)
    nights: dict[int, list[tuple[Video, float]]] = defaultdict(list)
    for video in videos:
        if video.clock_source not in zoned and (again_s := second_pass_s(_start_s(video), zone)) > _start_s(video) + 1:
            nights[to_moment(again_s, zone).year].append((video, again_s))
    for repeated in nights.values():
        steps_back = [n for n, (a, b) in enumerate(pairwise(repeated), 1) if b[1] <= a[1]]
        if len(steps_back) == 1:
            for video, again_s in repeated[steps_back[0] :]:
                video.start_epoch_s = again_s
            continue
        for video, again_s in sorted(repeated, key=lambda pair: pair[1]):
            fits_first, fits_second = (_fits(video, start_s, videos) for start_s in (_start_s(video), again_s))
            if fits_second and not fits_first:
                video.start_epoch_s = again_s
            elif not fits_first:
                video.doubts |= {Doubt.REPEATED_HOUR}


def _fits(video: Video, start_s: float, others: Sequence[Video]) -> bool:
    """Whether a file that started then would follow another, or be followed by one."""
    return any(
        min(abs((other.end_epoch_s or 0) - start_s), abs(start_s + video.real_s - _start_s(other))) <= FOLLOW_S
        for other in others
        if other is not video
    )


def doubt_dates(videos: Sequence[Video]) -> None:
    """`videos` are one camera's, in the order of their names, which is the order in which it made them."""
    next_year_s, before_reset_s = time.time() + 366 * DAY_S, None
    for number, video in enumerate(videos):
        start_s, earlier = _start_s(video), videos[number - 1]
        moment = to_moment(start_s, video.deployment.zone)
        is_new_year = (moment.month, moment.day) == (1, 1)
        back_s = _start_s(earlier) - start_s if number else 0
        if back_s > (DAY_S if is_new_year else RESET_STEP_S) and _series(earlier) == _series(video):
            before_reset_s = _start_s(earlier)
        elif before_reset_s and (start_s >= before_reset_s or _series(earlier) != _series(video)):
            before_reset_s = None
        starts_from_nothing = is_new_year and moment.hour == 0 and not (number and 0 <= -back_s <= 2 * DAY_S)
        goes_on_from_reset = number and Doubt.RESET in earlier.doubts and 0 <= -back_s <= 60 * DAY_S
        if before_reset_s or starts_from_nothing or goes_on_from_reset or (moment.year, moment.month) == (2000, 1):
            video.doubts |= {Doubt.RESET}
        elif start_s > next_year_s:
            video.doubts |= {Doubt.FUTURE}
        elif (day := date_of_folder(video.row.folder)) and abs(moment.date() - day) > timedelta(FOLDER_DATE_DAYS):
            video.doubts |= {Doubt.FAR_FROM_FOLDER_DATE}


def _series(video: Video) -> tuple[int, str]:
    return video.source.id, re.sub(r"\d", "", video.file)
