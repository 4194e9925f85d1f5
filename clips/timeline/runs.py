"""Putting one deployment's media in a line: their order, their neighbours, and how long each photo stands for."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np

from ...configs.settings import Settings
from ..catalogue import Photo, Video
from ..clocks.photo_times import photo_numbers
from ..clocks.weighing import FOLLOW_S, STATED
from ..grid import PHOTO_S, photo_grid
from ..moments import Doubt
from .pace import BURST_STEP_S, LONGEST_CLOSE_INTERVAL_S, time_lapse_interval_s

CLOSE_S = 60  # triggered photos this near each other are neighbours
BURST_TO_VIDEO_S = 15  # a camera takes a while to switch to filming
LONGEST_REPEAT_S = 120  # a recorder may begin a file this long before it ends the last


def is_next_chapter(earlier: Video, later: Video) -> bool:
    if not earlier.chapter or earlier.row.camera_id != later.row.camera_id:
        return False
    return later.chapter == (earlier.chapter[0], earlier.chapter[1] + 1)


def line_up(media: Sequence[Video], settings: Settings) -> list[tuple[Video, float | None]]:
    """The media in order, each with the real seconds from its start to that of the next, if that is its neighbour."""
    videos = sorted((video for video in media if not video.is_photo), key=_order)
    _note_overlaps(videos)
    spacing = _PhotoSpacing([photo for photo in media if isinstance(photo, Photo)], settings)
    line = [*videos, *spacing.photos] if spacing.interval_s else _interleaved(videos, spacing.photos)
    steps_s: list[float | None] = []
    for earlier, later in zip(line, [*line[1:], None], strict=True):
        if isinstance(earlier, Photo):
            steps_s.append(spacing.stand_until(earlier, later))
        elif later is None:
            steps_s.append(None)
        elif later.is_photo:
            steps_s.append(spacing.step_from_video_s(earlier, later))
        else:
            steps_s.append(_video_step_s(earlier, later))
    return list(zip(line, steps_s, strict=True))


def number_clips(line: Sequence[tuple[Video, float | None]]) -> None:
    """Give each medium its first clip, its run and its place in that, and its burst."""
    for (earlier, step_s), (later, _) in pairwise(line):
        later.first_clip = earlier.first_clip + earlier.grid.count
        if step_s is None:
            later.run = earlier.run + 1
            continue
        later.run = earlier.run
        later.run_offset_s = earlier.run_offset_s + step_s
        longest_s = BURST_STEP_S if later.is_photo else BURST_TO_VIDEO_S
        if earlier.is_photo and not earlier.is_time_lapse and step_s <= longest_s:
            later.burst = earlier.burst = earlier.first_clip if earlier.burst is None else earlier.burst


def _order(video: Video) -> tuple[bool, float, int, tuple[str, float]]:
    source_id, path = video.row.first_place
    return video.start_epoch_s is None, video.start_epoch_s or 0, source_id, video.chapter or (path, 0)


def _note_overlaps(videos: Sequence[Video]) -> None:
    """A short overlap is the recorder's own. A long one means two cameras, or a wrong clock."""
    for earlier, (previous, later) in zip(accumulate(videos, _ending_last), pairwise(videos), strict=False):
        if earlier.end_epoch_s is None or later.start_epoch_s is None:
            continue
        shared_s = earlier.end_epoch_s - later.start_epoch_s
        if shared_s <= FOLLOW_S:
            continue
        is_steady = earlier is previous and not (earlier.jumps or earlier.is_time_lapse)
        if is_steady and shared_s <= min(LONGEST_REPEAT_S, earlier.real_s / 2, later.real_s / 2):
            earlier.repeated_s = shared_s / earlier.grid.speed
        elif later.clock_source not in STATED or earlier.clock_source in STATED:
            later.doubts |= {Doubt.OVERLAPS}
        else:
            earlier.doubts |= {Doubt.OVERLAPS}


def _ending_last(one: Video, other: Video) -> Video:
    return one if (one.end_epoch_s or 0) > (other.end_epoch_s or 0) else other


def _video_step_s(earlier: Video, later: Video) -> float | None:
    if earlier.repeated_s:
        return earlier.own_span[1] * earlier.grid.speed
    if (end_s := earlier.end_epoch_s) is None or later.start_epoch_s is None:
        follows = is_next_chapter(earlier, later) and not earlier.cut_off_s
    else:
        follows = abs(later.start_epoch_s - end_s) <= FOLLOW_S
    return earlier.real_s if follows else None


def _interleaved(videos: Sequence[Video], photos: Sequence[Photo]) -> list[Video]:
    """Triggered photos go between the videos, by time. Those that were taken while it was filming come after all."""
    timed = [video for video in videos if video.start_epoch_s is not None]
    if not timed:
        return [*videos, *photos]
    starts_s = [video.start_epoch_s or 0 for video in timed]
    before: list[list[Video]] = [[] for _ in range(len(timed) + 1)]
    apart = []
    for photo in photos:
        place = bisect_right(starts_s, (photo.start_epoch_s or 0) - FOLLOW_S)
        filmed_until_s = (timed[place - 1].end_epoch_s or 0) if place else -math.inf
        if photo.start_epoch_s is None or photo.start_epoch_s < filmed_until_s + FOLLOW_S:
            apart.append(photo)
        else:
            before[place].append(photo)
    line = [each for own, video in zip(before, timed, strict=False) for each in (*own, video)]
    return [*line, *before[-1], *videos[len(timed) :], *apart]


class _PhotoSpacing:
    """A time-lapse's photo stands for its interval, and any other for a clip's length, up to the next."""

    def __init__(self, photos: Sequence[Photo], settings: Settings) -> None:
        self._numbers = _numbers_of([photo for photo in photos if not photo.has_own_time])
        self.photos = sorted(photos, key=self._order)
        self._clip_s = settings.clips.seconds
        self.interval_s = None
        if photos and not photos[0].deployment.triggered:
            given_s = photos[0].deployment.frame_interval_s or photos[0].row.frame_interval_s
            epochs_s = np.array([photo.start_epoch_s for photo in self.photos], np.float64)
            self.interval_s = given_s or time_lapse_interval_s(epochs_s[~np.isnan(epochs_s)])
        self._close_s = max(CLOSE_S, settings.visits.gap_seconds)
        if self.interval_s:  # a missed photo or two parts no visit, but a pause does
            longest_s = min(1.5 * self.interval_s, LONGEST_CLOSE_INTERVAL_S) + 1
            self._close_s = max(settings.visits.gap_seconds, longest_s)
        self._late_s = _spread_over_their_second(self.photos)

    def _order(self, photo: Photo) -> tuple[Any, ...]:
        row = photo.row
        if photo.start_epoch_s is not None:
            return False, photo.start_epoch_s, row.first_path or row.path
        return True, row.camera_id, row.first_folder, self._numbers[row.id], row.first_path or row.path

    def _gap_s(self, photo: Photo, later: Video) -> float | None:
        if photo.start_epoch_s is not None and later.start_epoch_s is not None:
            late_s = self._late_s.get(later.row.id, 0) - self._late_s.get(photo.row.id, 0)
            gap_s = later.start_epoch_s - photo.start_epoch_s + late_s
            return gap_s if gap_s > -FOLLOW_S - 1 else None
        is_one_folder = later.id in self._numbers and later.row.first_folder == photo.row.first_folder
        if self.interval_s and photo.start_epoch_s is None and is_one_folder:
            return (self._numbers[later.id] - self._numbers[photo.id]) * self.interval_s
        return None

    def stand_until(self, photo: Photo, later: Video | None) -> float | None:
        """Set how long the photo stands for. Returns the real seconds to the next medium, if that is its neighbour."""
        # Times given for a photo that has only a number are counted in photos, so that they outlast a new interval.
        speed = 1.0 if photo.has_own_time else self.interval_s or 1.0
        usual_s = self.interval_s or (self._clip_s if photo.has_own_time else 1.0)
        longest_s = 1.1 * usual_s + 1 if self.interval_s else usual_s
        gap_s = self._gap_s(photo, later) if later else None
        step_s = math.inf if gap_s is None else max(PHOTO_S * speed, round(gap_s, 3))
        photo.grid = photo_grid(step_s if step_s <= longest_s else usual_s, speed)
        photo.has_steady_pace = bool(self.interval_s)
        return step_s if step_s <= self._close_s else None

    def step_from_video_s(self, video: Video, photo: Video) -> float | None:
        if self.interval_s or video.end_epoch_s is None or photo.start_epoch_s is None:
            return None
        gap_s = photo.start_epoch_s - video.end_epoch_s
        return video.real_s + gap_s if 0 <= gap_s <= self._close_s else None


def _numbers_of(photos: Sequence[Photo]) -> dict[int, int]:
    folders = defaultdict(list)
    for photo in photos:
        folders[photo.row.camera_id, photo.row.first_folder].append(photo.row)
    return {row.id: number for rows in folders.values() for row, number in zip(rows, photo_numbers(rows), strict=True)}


def _spread_over_their_second(photos: Sequence[Photo]) -> dict[int, float]:
    """For photos that share one second of the camera's clock, how long after its start each is taken to be."""
    late_s: dict[int, float] = {}
    for epoch_s, group in groupby(photos, lambda photo: photo.start_epoch_s):
        if epoch_s is not None and len(burst := list(group)) > 1:
            turns = enumerate(burst[1:], 1)
            late_s |= {photo.id: round(turn / len(burst) / PHOTO_S) * PHOTO_S for turn, photo in turns}
    return late_s
