"""Sorting a folder's photos into rolls, which are to photos what files are to video.

A photo's place is its time, counted from its roll's origin. Labels are tied to that place, and it never changes:
a photo that arrives later takes a free place in the roll that covers its time, or else joins a new roll.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from ...grid import PHOTO_MS

ROLL_PHOTOS = 300  # the scan takes a roll's photos as background for each other
SMALL_ROLL_PHOTOS = 100  # a roll that grows is scanned again, so only a small one is added to at its end
LONGEST_PAUSE_S = 60 * 86_400  # beyond this the camera was put away, or its clock was reset


@dataclass(frozen=True)
class StoredRoll:
    id: int
    origin_s: float
    first_s: float  # of its first and last photos, on the same clock as the origin
    last_s: float
    photo_count: int
    has_lost_photos: bool  # scanning it again would lose what is known of them


class Placed(NamedTuple):
    """Where some of the new photos go. They are named by their numbers among the times that were given."""

    roll_id: int | None  # None for a new roll
    origin_s: float
    numbers: range
    places_ms: list[int]


def place_photos(
    times_s: Sequence[float],
    rolls: Sequence[StoredRoll],
    taken_ms: Callable[[int], set[int]],
    boundaries_s: Sequence[float] = (),
) -> Iterator[Placed]:
    """`times_s` must be sorted. No new roll crosses a boundary, which is where a deployment starts or ends."""
    rolls = sorted(rolls, key=lambda roll: roll.first_s)
    firsts_s = [roll.first_s for roll in rolls]

    def side(seconds: float) -> int:
        return bisect_right(boundaries_s, seconds)

    def home(number: int) -> tuple[int, bool, int]:
        """The roll before a photo, whether the photo lies within it, and its side of the boundaries."""
        before = bisect_right(firsts_s, times_s[number]) - 1
        return before, before >= 0 and times_s[number] <= rolls[before].last_s, side(times_s[number])

    for (before, is_within, own_side), group in groupby(range(len(times_s)), home):
        first = next(group)
        for stretch in _without_pauses(times_s, range(first, max(group, default=first) + 1)):
            roll = rolls[before] if before >= 0 else None
            if roll and (is_within or (side(roll.last_s) == own_side and _has_room(roll, times_s, stretch))):
                yield Placed(
                    roll.id, roll.origin_s, stretch, _places(times_s, stretch, roll.origin_s, taken_ms(roll.id))
                )
                continue
            count = math.ceil(len(stretch) / ROLL_PHOTOS)
            for start, stop in pairwise(len(stretch) * part // count for part in range(count + 1)):
                numbers, origin_s = stretch[start:stop], times_s[stretch[start]]
                yield Placed(None, origin_s, numbers, _places(times_s, numbers, origin_s, set()))


def _has_room(roll: StoredRoll, times_s: Sequence[float], stretch: range) -> bool:
    is_small = roll.photo_count < SMALL_ROLL_PHOTOS and roll.photo_count + len(stretch) <= ROLL_PHOTOS
    return is_small and not roll.has_lost_photos and times_s[stretch[0]] - roll.last_s <= LONGEST_PAUSE_S


def _without_pauses(times_s: Sequence[float], numbers: range) -> list[range]:
    pauses = [number for number in numbers[1:] if times_s[number] - times_s[number - 1] > LONGEST_PAUSE_S]
    return [range(start, stop) for start, stop in pairwise([numbers.start, *pauses, numbers.stop])]


def _places(times_s: Sequence[float], numbers: range, origin_s: float, taken_ms: set[int]) -> list[int]:
    """A burst within one second of the camera's clock is spread over that second."""
    places_ms: list[int] = []
    for seconds, group in groupby(times_s[number] for number in numbers):
        count = len(list(group))
        for turn in range(count):
            place_ms = round((seconds - origin_s + turn / count) * 1000 / PHOTO_MS) * PHOTO_MS
            place_ms = max(place_ms, places_ms[-1] + PHOTO_MS) if places_ms else place_ms
            while place_ms in taken_ms:
                place_ms += PHOTO_MS
            places_ms.append(place_ms)
    return places_ms
