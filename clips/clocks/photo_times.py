"""When each photo was taken, how long it stands for, and which photos are neighbours."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...configs.settings import Settings
from ..catalogue import Jump, Photo, PhotoRoll, Source, VideoRow
from ..deployments import Deployment, Trusted
from ..grid import PHOTO_S, PhotoGrid
from ..media.stills.rolls import LONGEST_PAUSE_S
from ..moments import AGREE_S, ClockSource, Doubt, Reading, to_epoch, to_moment
from ..names import start_from_path
from .weighing import FOLLOW_S, STATED, doubt_dates, second_pass_s, stated

Seconds = NDArray[np.float64]
CLOSE_S = 60  # triggered photos this near each other are neighbours
LONGEST_CLOSE_INTERVAL_S = 600  # a time-lapse's photos are neighbours up to this interval
LONGEST_BURST = 12  # photos; more than this at a steady pace is time-lapse


def carry_corrections(
    rows: Sequence[VideoRow], photos: Mapping[int, Sequence[Photo]], readings: Mapping[int, Sequence[Reading]]
) -> dict[int, tuple[float, Reading]]:
    """A time given for one photo corrects its whole folder, as far as the camera's clock ran on without a break.

    Gives each roll the reading that holds at its start, with the camera's own time for that reading's photo.
    """
    folders = defaultdict(list)
    for row in rows:
        if row.roll_origin_s is not None and row.id in photos:
            folders[row.source_id, row.folder, row.is_timed].append((row.roll_origin_s, row.id))
    carried = {}
    for rolls in folders.values():
        stretches: list[list[tuple[float, int]]] = []
        end_s = -np.inf
        for origin_s, roll in sorted(rolls):
            if origin_s + photos[roll][0].at_ms / 1000 - end_s > LONGEST_PAUSE_S:
                stretches.append([])
            stretches[-1].append((origin_s, roll))
            end_s = origin_s + photos[roll][-1].at_ms / 1000
        for stretch in stretches:
            said = [
                (_camera_s(origin_s, photos[roll], reading.at_s), reading)
                for origin_s, roll in stretch
                for reading in stated(readings.get(roll, ()))
            ]
            for origin_s, roll in stretch if said else ():
                carried[roll] = next((each for each in reversed(said) if each[0] <= origin_s), said[0])
    return carried


def _camera_s(origin_s: float, photos: Sequence[Photo], at_s: float) -> float:
    taken_s = next((photo.taken_s for photo in photos if photo.at_ms == round(at_s * 1000)), None)
    return origin_s + at_s if taken_s is None else taken_s


def timed_roll(
    row: VideoRow,
    sources: Mapping[int, Source],
    photos: Sequence[Photo],
    deployment: Deployment,
    readings: Sequence[Reading],
    carried: tuple[float, Reading] | None,
    pattern: str,
) -> PhotoRoll:
    """A roll with each photo's time. `space_photos` then says how long each stands for."""
    zone, origin_s = deployment.zone, row.roll_origin_s or 0
    starts_s = np.array([photo.at_ms for photo in photos]) / 1000
    interval_s = None if row.is_timed else deployment.frame_interval_s or row.frame_interval_s
    source = ClockSource.EXIF if photos[0].has_exif_time else ClockSource.FILE_NAME
    doubts = set()
    if pattern or deployment.clock_from is Trusted.NAME:
        photos, source = _by_name(photos, sources, pattern, source)
    elif not deployment.clock_from and any(photo.name_disagrees for photo in photos):
        doubts.add(Doubt.SOURCES_DISAGREE)
    if not zone and any(photo.utc_offset_s == 0 and not photo.has_exif_time for photo in photos):
        doubts.add(Doubt.UTC_WITHOUT_ZONE)
    epochs_s = _epochs_s(photos, zone, doubts)
    shown = {r.at_s: r for r in readings if r.source is ClockSource.PICTURE}
    if shown:
        before_s, source = epochs_s.copy(), ClockSource.PICTURE
        _set_photos(epochs_s, starts_s, [shown[at_s] for at_s in sorted(shown)], zone, row.is_timed)
        doubts = {Doubt.PICTURE_DISAGREES} if (abs(epochs_s - before_s) > AGREE_S).any() else set()
    epochs_s += deployment.clock_correction_s
    said = stated(readings)
    if carried and (row.is_timed or interval_s):
        camera_s, reading = carried
        if row.is_timed:
            wrong_s = to_epoch(to_moment(camera_s, None), zone) + deployment.clock_correction_s
            epochs_s += to_epoch(reading.moment, zone) - wrong_s
        else:
            epochs_s = to_epoch(reading.moment, zone) + (origin_s + starts_s - camera_s) * (interval_s or 1)
        source, doubts = reading.source, set()
    if said:
        _set_photos(epochs_s, starts_s, said, zone, row.is_timed or bool(interval_s))
        source, doubts = said[0].source, set()
    known_s = epochs_s[~np.isnan(epochs_s)]
    if len(known_s) and not (deployment.epochs_s[0] <= known_s.min() and known_s.max() < deployment.epochs_s[1]):
        doubts.add(Doubt.PAST_ITS_DEPLOYMENT)
    grid = PhotoGrid(0, PHOTO_S, interval_s or 1, True, len(photos), starts_s.tolist(), ())
    return PhotoRoll(
        row, sources[row.source_id], deployment, start_epoch_s=float(known_s[0]) if len(known_s) else None,
        clock_source=source if len(known_s) else None, chapter=None, doubts=frozenset(doubts),
        clock_is_corrected=bool(deployment.clock_correction_s) and source not in STATED,
        grid=grid, photos=photos, sources=sources, epochs_s=epochs_s.tolist(),
    )  # fmt: skip


def _by_name(
    photos: Sequence[Photo], sources: Mapping[int, Source], pattern: str, source: ClockSource
) -> tuple[list[Photo], ClockSource]:
    renamed = []
    for photo in photos:
        stamp = start_from_path(f"{sources[photo.source_id].name}/{photo.path}", pattern)
        if stamp and (stamp.source is ClockSource.OWN_PATTERN or not pattern):
            offset, source = stamp.moment.utcoffset(), stamp.source
            offset_s = None if offset is None else round(offset.total_seconds())
            photo = photo._replace(taken_s=to_epoch(stamp.moment, None), utc_offset_s=offset_s, has_exif_time=False)
        renamed.append(photo)
    return renamed, source


def _epochs_s(photos: Sequence[Photo], zone: tzinfo | None, doubts: set[Doubt]) -> Seconds:
    walls_s = np.array([photo.taken_s for photo in photos], np.float64)
    if zone is None or np.isnan(walls_s).all():
        return walls_s
    offsets_s = np.array([photo.utc_offset_s for photo in photos], np.float64)

    def offset_s(wall_s: float) -> float:
        return np.nan if np.isnan(wall_s) else wall_s - to_epoch(to_moment(wall_s, None), zone)

    first_s, last_s = offset_s(np.nanmin(walls_s) - 7200), offset_s(np.nanmax(walls_s) + 7200)
    if first_s == last_s and np.nanmax(walls_s) - np.nanmin(walls_s) < 120 * 86_400:  # summer time did not change
        return walls_s - np.where(np.isnan(offsets_s), first_s, offsets_s)
    epochs_s = walls_s - np.where(np.isnan(offsets_s), [offset_s(wall_s) for wall_s in walls_s], offsets_s)
    unzoned = np.flatnonzero(np.isnan(offsets_s) & ~np.isnan(walls_s)).tolist()
    repeated = [n for n in unzoned if second_pass_s(epochs_s[n], zone) > epochs_s[n] + 1]
    repeated.sort(key=lambda number: photos[number].path)
    steps_back = [n for n, (earlier, later) in enumerate(pairwise(repeated), 1) if walls_s[later] < walls_s[earlier]]
    if len(steps_back) == 1:
        for number in repeated[steps_back[0] :]:
            epochs_s[number] = second_pass_s(epochs_s[number], zone)
    elif repeated:
        doubts.add(Doubt.REPEATED_HOUR)
    return epochs_s


def _set_photos(
    epochs_s: Seconds, starts_s: Seconds, readings: Sequence[Reading], zone: tzinfo | None, moves_later_ones: bool
) -> None:
    """Give each reading's photo its time. Photos that are known to keep step with it move by as much."""
    for reading in readings:
        number = int(np.abs(starts_s - reading.at_s).argmin())
        if abs(starts_s[number] - reading.at_s) < PHOTO_S / 2:
            true_s = to_epoch(reading.moment, zone)
            if moves_later_ones:
                epochs_s[number:] += true_s - epochs_s[number]
            epochs_s[number] = true_s


def steady_interval_s(gaps_s: Seconds) -> float | None:
    """The interval of a time-lapse, or None for photos that come in bursts or at no steady pace."""
    if np.isnan(gaps_s).all():
        return None
    usual_s = float(np.nanmedian(gaps_s))
    is_steady = abs(gaps_s - usual_s) <= max(1.0, usual_s / 10)  # times are cut to the second
    stretches = np.diff(np.flatnonzero(np.r_[True, ~is_steady, True]))  # photos between two pauses
    if not (is_steady.all() or stretches[stretches > LONGEST_BURST].sum() > len(gaps_s) / 2):
        return None
    return float(gaps_s[is_steady].mean()) or None if len(gaps_s) > 1 else None


def space_photos(rolls: Sequence[PhotoRoll], settings: Settings) -> None:
    """For one deployment's rolls in time order, set how long each photo stands for and whether the next is close.

    A time-lapse's photo stands for its interval, and any other for a clip's length. Neither reaches past the next.
    """
    if not rolls:
        return
    epochs_s = np.concatenate([roll.epochs_s for roll in rolls])
    gaps_s = np.append(np.diff(epochs_s), np.nan)
    given_s = rolls[0].deployment.frame_interval_s or rolls[0].row.frame_interval_s
    interval_s = None if rolls[0].deployment.triggered else given_s or steady_interval_s(gaps_s[:-1])
    close_s = max(CLOSE_S, settings.visits.gap_seconds)
    if interval_s:  # a missed photo or two parts no visit, but a pause does
        close_s = max(settings.visits.gap_seconds, min(1.5 * interval_s + 1, LONGEST_CLOSE_INTERVAL_S + 1))
    first = 0
    for roll, following in zip(rolls, [*rolls[1:], None], strict=True):
        starts_s, own_gaps_s = np.array(roll.grid.starts_s), gaps_s[first : first + roll.grid.count]
        first += roll.grid.count
        speed = 1.0 if roll.row.is_timed else interval_s or 1.0
        steps_s = np.append(np.diff(starts_s), np.inf)
        if following and roll.row.is_timed and own_gaps_s[-1] >= 0:
            steps_s[-1] = max(PHOTO_S, own_gaps_s[-1])
        if given_s and not roll.row.is_timed:  # with no times, only the numbers in the names say what follows what
            to_next = (following.row.roll_origin_s or 0) - (roll.row.roll_origin_s or 0) if following else np.inf
            numbered_s = np.append(steps_s[:-1], to_next - starts_s[-1]) * given_s
            own_gaps_s = np.where(np.isnan(own_gaps_s), numbered_s, own_gaps_s)
        usual_s = max(PHOTO_S, (interval_s or settings.clips.seconds) / speed if roll.row.is_timed else 1.0)
        longest_s = 1.1 * usual_s + 1 if interval_s and roll.row.is_timed else usual_s
        reaches_s = starts_s + np.where(steps_s <= longest_s, steps_s, usual_s)
        roll.grid = replace(roll.grid, duration_s=float(reaches_s[-1]), speed=speed, reaches_s=reaches_s.tolist())
        roll.is_close_to_next, roll.has_steady_pace = (abs(own_gaps_s) <= close_s).tolist(), bool(interval_s)
        ahead_s = np.nan_to_num(np.array(roll.epochs_s) - starts_s * speed - (roll.start_epoch_s or 0), nan=-1e12)
        jumped = np.flatnonzero(abs(np.diff(ahead_s)) > FOLLOW_S) + 1
        roll.jumps = [Jump(float(starts_s[number]), float(ahead_s[number])) for number in jumped]
    timed = [roll for roll in rolls if roll.start_epoch_s is not None and roll.clock_source not in STATED]
    doubt_dates(sorted(timed, key=lambda roll: (roll.source.id, len(roll.file), roll.file)))
