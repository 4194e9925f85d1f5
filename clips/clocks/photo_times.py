"""Carrying the time of one photo to the others of its folder, which are on the same clock."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import tzinfo
from itertools import groupby, pairwise
from typing import NamedTuple

from ..catalogue import VideoRow
from ..moments import ClockSource, Reading, to_epoch, to_moment
from ..names import counter_of
from .weighing import DAY_S, is_reset, order_made, series_of, stated

LONGEST_PAUSE_S = 60 * DAY_S  # beyond this the camera was put away, or its clock was reset
Placed = tuple[float, VideoRow]  # a photo, after the wall time of its camera's clock, or else after its number


class Carried(NamedTuple):
    """A reading of another photo. The places of the two are on their camera's clock, or else are their numbers."""

    reading: Reading
    from_place: float
    to_place: float
    is_timed: bool

    def as_reading(self, zone: tzinfo | None, interval_s: float | None) -> Reading | None:
        """None for numbered photos whose interval is unknown."""
        if self.is_timed:
            later_s = to_epoch(to_moment(self.to_place, None), zone) - to_epoch(to_moment(self.from_place, None), zone)
        elif interval_s:
            later_s = (self.to_place - self.from_place) * interval_s
        else:
            return None
        return self.reading._replace(moment=to_moment(to_epoch(self.reading.moment, zone) + later_s, zone))


def photo_numbers(rows: Sequence[VideoRow]) -> list[int]:
    """The number of each photo of one folder, from its name. They go on counting where the camera's counter wraps."""
    names = [row.first_place[1].rpartition("/")[2] for row in rows]
    counters = [counter_of(name) for name in names]
    used = sorted({counter for counter in counters if counter is not None})
    numbers = dict(zip(used, used, strict=True))
    if len(used) > 1:
        lap = 10 ** len(str(used[-1])) - (used[0] > 0)  # most cameras go from 9999 to 0001
        widest, first = max((later - earlier, later) for earlier, later in pairwise(used))
        if lap >= 999 and used[0] + lap - used[-1] < widest and widest > lap / 2:
            numbers |= {counter: counter + lap for counter in used if counter < first}
    unnumbered = sorted(name for name, counter in zip(names, counters, strict=True) if counter is None)
    after_all = {name: number for number, name in enumerate(unnumbered, max(numbers.values(), default=0) + 1)}
    return [after_all[name] if n is None else numbers[n] for name, n in zip(names, counters, strict=True)]


def carry_readings(
    rows: Sequence[VideoRow], readings: Mapping[int, Sequence[Reading]], wall_s: Callable[[VideoRow], float | None]
) -> dict[int, list[Carried]]:
    """By photo, the readings of other photos that hold for it. `wall_s` gives a photo's time as its camera had it."""
    read = {(row.camera_id, row.first_folder) for row in rows if row.is_photo and row.id in readings}
    folders = defaultdict(list)
    for row in rows if read else ():
        if row.is_photo and (row.camera_id, row.first_folder) in read:
            folders[row.camera_id, row.first_folder].append(row)
    carried = defaultdict(list)
    for photos in folders.values():
        walls_s = [wall_s(row) for row in photos]
        timed = [(seconds, row) for seconds, row in zip(walls_s, photos, strict=True) if seconds is not None]
        untimed = [row for seconds, row in zip(walls_s, photos, strict=True) if seconds is None]
        numbered: list[Placed] = sorted(zip(photo_numbers(untimed), untimed, strict=True))
        for stretch in [*_unbroken_stretches(timed), numbered]:
            for video_id, each in _carried_along(stretch, readings, is_timed=stretch is not numbered):
                carried[video_id].append(each)
    return carried


def _unbroken_stretches(photos: Sequence[Placed]) -> Iterator[list[Placed]]:
    """The photos in time order, parted where the camera's clock was reset, or it took none for a long time."""
    resets: dict[object, int] = defaultdict(int)
    before_s: dict[object, float] = {}
    eras = []
    for seconds, row in sorted(photos, key=lambda placed: order_made(placed[1])):
        series = series_of(row)
        resets[series] += is_reset(before_s.get(series, seconds) - seconds, to_moment(seconds, None))
        before_s[series] = seconds
        eras.append((resets[series], seconds, order_made(row), row))
    for _, era in groupby(sorted(eras), key=lambda each: each[0]):
        stretch: list[Placed] = []
        for _, seconds, _, row in era:
            if stretch and seconds - stretch[-1][0] > LONGEST_PAUSE_S:
                yield stretch
                stretch = []
            stretch.append((seconds, row))
        yield stretch


def _carried_along(
    stretch: Sequence[Placed], readings: Mapping[int, Sequence[Reading]], is_timed: bool
) -> Iterator[tuple[int, Carried]]:
    """What a person said holds up to the next photo that they set, and the first also for all before it.

    A printed clock holds only between two photos from which it was read.
    """
    said = {}
    shown = {}
    for number, (_, row) in enumerate(stretch):
        for reading in readings.get(row.id, ()):
            if reading.source is ClockSource.PICTURE and is_timed:
                shown[number] = reading
        for reading in stated(readings.get(row.id, ())):
            said[number] = reading
    within_shown = range(min(shown), max(shown)) if shown else range(0)
    for read, numbers in ((shown, within_shown), (said, range(len(stretch) if said else 0))):
        in_order = list(read)
        for number in (number for number in numbers if number not in read):
            nearest = in_order[max(0, bisect_right(in_order, number) - 1)]
            place, row = stretch[number]
            yield row.id, Carried(read[nearest], stretch[nearest][0], place, is_timed)
