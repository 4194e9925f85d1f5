"""Effort, and visits for each unit of it. Effort is the time read, or the time that a triggered camera was working."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path

import numpy as np

from ...clips.catalogue import Video
from ...clips.deployments import Deployment
from ...clips.moments import to_epoch, to_moment
from ...clips.spans import Span, joined, without
from ...clips.timeline.cautions import field_date_warnings
from ...clips.timeline.doubts import (
    NO_FIELD_DATES,
    TimeDoubt,
    lacks_field_dates,
    leaves_day_certain,
    marks,
    other_possible_deployments,
    pace_doubt,
    time_doubts,
)
from ...clips.timeline.timeline import Timeline
from ...clips.timeline.triggers import working_spans
from ...configs.io.tables import write_table
from ...configs.io.wording import named
from ...labels.entries import Answer, Exclusion, Outage
from ...labels.label_set import LabelSet
from ...labels.names import UNIDENTIFIED
from ..detectors.learned import scores_of
from ..loop.estimating import HIGH_SCORE
from ..runtime.progress import notice
from ..state.snapshot import Snapshot
from ..study.flowers import read_flowers
from .coverage import search_coverage
from .doubted import DOUBT_COLUMN, NA, warn_of_doubts
from .unfinished import unfinished_triggered
from .visits import own_columns

EFFORT_COLUMNS = ["seconds_read", "seconds_excluded", "seconds_unread", "seconds_key_frames_only"]
RATE_COLUMNS = [
    "seconds_read", "visits", "visits_per_hour", "open_flowers", "visits_per_flower_hour", "labels_spent",
    "high_scorers_unwatched",
]  # fmt: skip
TRIGGER_COLUMNS = ["seconds_working", "camera_days", "visits_per_camera_day"]  # where there is a triggered camera
PICKED_COLUMN = "seconds_picked"  # while any footage is picked
IN_TABLES = f"What depends on them is NA, and {DOUBT_COLUMN} says why."


@dataclass
class Hour:
    deployment: str
    start: datetime | None  # None gathers the deployment's footage whose time is unknown or in doubt
    has_length: bool = True  # False gathers that whose pace is in doubt, so its seconds are not real ones
    seconds_read: float = 0  # less what is excluded
    seconds_excluded: float = 0
    seconds_unread: float = 0
    seconds_key_frames_only: float = 0
    seconds_picked: float = 0  # the part of `seconds_read` that was read because it looked promising
    is_fair: bool = True
    visits: int = 0
    labels_spent: int = 0
    high_scorers_unwatched: int = 0
    is_searched: bool = False  # see coverage.py
    is_triggered: bool = False
    seconds_working: float | None = None  # only for a triggered camera with both its dates
    is_day: bool = False
    visits_by_species: Counter[str] = field(default_factory=Counter)
    doubts: frozenset[TimeDoubt] = frozenset()  # why its time, its effort or its count is unknown
    doubted_footage: list[tuple[Video, float]] = field(default_factory=list)  # its own, less what is excluded
    shares_footage: bool = False  # a clock in doubt leaves open whether some footage is its deployment's or another's

    @property
    def has_effort(self) -> bool:
        """Whether its effort is known."""
        return self.seconds_working is not None if self.is_triggered else self.has_length

    @property
    def effort_s(self) -> float:
        """The effort that is known."""
        if self.is_triggered:
            return self.seconds_working or 0.0
        return self.seconds_read if self.has_length else 0.0

    @property
    def is_day_in_doubt(self) -> bool:
        """Whether it is a triggered camera's, and nobody knows on which days that worked or had its visits."""
        return self.is_triggered and not leaves_day_certain(self.doubts)

    @property
    def counts(self) -> bool:
        """Whether it counts toward a rate. What was found in it has no say in that."""
        if not self.is_fair or not self.is_searched or self.is_day_in_doubt:
            return False
        if self.seconds_working and self.seconds_key_frames_only:
            return False
        if self.seconds_working and not self.seconds_read:  # nothing set it off, unless that went unread
            return not self.seconds_unread
        return self.effort_s > 0

    def real(self, seconds: float) -> float | None:
        """Seconds of its footage, or None if they are not real ones."""
        return seconds if self.has_length or not seconds else None


class Hours:
    def __init__(self, triggered: set[str]) -> None:
        self.all: dict[tuple[str, float, bool], Hour] = {}
        self._triggered = triggered

    def at(self, video: Video, seconds: float) -> tuple[Hour, float]:
        """The hour of the local clock that a moment falls in, and the playback time at which that hour ends."""
        name = video.deployment.name
        epoch_s = video.epoch_s(seconds)
        doubts = time_doubts(video, seconds)
        # A triggered camera's rates are by the day, so there the day is enough.
        is_placed = leaves_day_certain(doubts) if name in self._triggered else not doubts
        if epoch_s is not None and is_placed:
            hour, left_s = self.on_clock(video.deployment, epoch_s)
            return hour, seconds + left_s / video.grid.speed
        has_length = not pace_doubt(video)
        key = name, np.inf, has_length
        if key not in self.all:
            self.all[key] = Hour(name, None, has_length)
        return self.all[key], np.inf

    def on_clock(self, deployment: Deployment, epoch_s: float) -> tuple[Hour, float]:
        """The hour that an instant falls in, and the seconds that are left of it."""
        name, moment = deployment.name, to_moment(epoch_s, deployment.zone)
        into_s = moment.minute * 60 + moment.second + moment.microsecond / 1e6
        key = name, round(epoch_s - into_s), True  # by the instant, since summer time's end repeats an hour's name
        if key not in self.all:
            self.all[key] = Hour(name, to_moment(key[1], deployment.zone))
        return self.all[key], 3600 - into_s

    def across(self, video: Video, spans: Iterable[Span]) -> Iterator[tuple[Hour, Span]]:
        for start_s, end_s in (steady for span in spans for steady in video.steady_spans(span)):
            while end_s - start_s > 1e-3 / video.grid.speed:
                hour, hour_end_s = self.at(video, start_s)
                yield hour, (start_s, min(end_s, hour_end_s))
                start_s = hour_end_s

    def in_order(self) -> list[Hour]:
        return [self.all[key] for key in sorted(self.all)]


def effort_by_hour(snapshot: Snapshot) -> Hours:
    labels = snapshot.labels
    timeline = snapshot.timeline
    hours = Hours(timeline.triggered)
    exclusions = defaultdict(list)
    for entry in labels.of_kind(Exclusion):
        exclusions[entry.video_id].append((entry.start_s, entry.end_s))
    for video in timeline.videos:
        read, glanced = timeline.read_spans(video), timeline.glanced_spans(video)
        counted = without(read, exclusions[video.id])
        cut_off = video.grid.duration_s, video.grid.duration_s + video.cut_off_s / video.grid.speed
        unread = without([video.own_span, cut_off], read + glanced)
        for column, spans in zip(EFFORT_COLUMNS, (counted, without(read, counted), unread, glanced), strict=True):
            for hour, (start_s, end_s) in hours.across(video, spans):
                setattr(hour, column, getattr(hour, column) + (end_s - start_s) * video.grid.speed)
                if doubts := time_doubts(video, start_s):
                    hour.doubts = hour.doubts.union(doubts)
                    if without([(start_s, end_s)], exclusions[video.id]):
                        hour.doubted_footage.append((video, start_s))
        for hour, (start_s, end_s) in hours.across(video, counted if video.id in snapshot.picked else []):
            hour.seconds_picked += (end_s - start_s) * video.grid.speed
    _add_working_time(hours, labels)
    _spread_doubts(hours, snapshot.workspace.deployments_table(), timeline.triggered)
    unfair = unfinished_triggered(snapshot)
    for hour in hours.all.values():
        hour.is_fair = not hour.seconds_picked and hour.deployment not in unfair
    return hours


def _add_working_time(hours: Hours, labels: LabelSet) -> None:
    timeline, lost = labels.timeline, defaultdict[str, list[Span]](list)
    for entry in [*labels.of_kind(Outage), *labels.of_kind(Exclusion)]:
        if video := timeline.by_id.get(entry.video_id):
            if isinstance(entry, Outage):
                since_s, until_s = (
                    to_epoch(datetime.fromisoformat(text), video.deployment.zone) for text in (entry.since, entry.until)
                )
                lost[video.deployment.name].append((since_s, until_s))
            elif leaves_day_certain(time_doubts(video, entry.start_s)):
                from_s = video.epoch_s(entry.start_s) or 0
                lost[video.deployment.name].append((from_s, video.epoch_s(entry.end_s, is_end=True) or from_s))
    dated = {name for name in timeline.triggered if not lacks_field_dates(timeline.deployments[name][0])}
    for name in dated:
        for start_s, end_s in working_spans(timeline.by_deployment[name], joined(lost[name])):
            while end_s - start_s > 1e-3:
                hour, left_s = hours.on_clock(timeline.deployments[name][0], start_s)
                hour.seconds_working = (hour.seconds_working or 0) + min(left_s, end_s - start_s)
                start_s += left_s
    for hour in hours.all.values():
        hour.is_triggered = hour.deployment in timeline.triggered
        if hour.deployment in dated:
            hour.seconds_working = hour.seconds_working or 0.0
        elif hour.is_triggered:
            hour.doubts |= {NO_FIELD_DATES}


def _spread_doubts(hours: Hours, table: Sequence[Deployment], triggered: set[str]) -> None:
    """A trigger whose time is unknown may belong to any day of its camera, so every one of those is in doubt."""
    doubts = defaultdict[str, set[TimeDoubt]](set)
    sharing = set()
    for hour in hours.all.values():
        if hour.start is None and hour.doubted_footage:
            others = other_possible_deployments(hour.doubted_footage, table)
            own_doubts = {doubt for place in hour.doubted_footage for doubt in time_doubts(*place)}
            names = [hour.deployment, *(row.name for row in others)]
            for name in names:
                doubts[name] |= own_doubts
            if others:
                sharing.update(names)
            # The seconds that a triggered camera filmed are no effort, whichever deployment they have fallen to.
            hour.is_triggered |= any(row.triggered or row.name in triggered for row in others)
    for hour in hours.all.values():
        hour.shares_footage = hour.deployment in sharing
        if hour.is_triggered:
            hour.doubts |= doubts[hour.deployment]


def by_camera_day(hours: Iterable[Hour]) -> Iterator[tuple[Hour, bool]]:
    """Triggered cameras' hours as days, and the others as they are. Each comes with whether it counts."""
    for _, group in groupby(hours, lambda hour: (hour.deployment, hour.start and hour.start.date(), hour.has_length)):
        own = list(group)
        if not own[0].is_triggered:
            yield from ((hour, hour.counts) for hour in own)
            continue
        day = replace(own[0], is_day=True, visits_by_species=sum((h.visits_by_species for h in own), Counter()))
        day.doubts = day.doubts.union(*(hour.doubts for hour in own))
        if day.has_effort:
            day.seconds_working = sum(hour.effort_s for hour in own)
        for column in ("seconds_read", PICKED_COLUMN, "visits", "labels_spent", "high_scorers_unwatched"):
            setattr(day, column, sum(getattr(hour, column) for hour in own))
        yield day, day.effort_s > 0 and all(hour.counts for hour in own if hour.effort_s)


def rates_by_hour(snapshot: Snapshot) -> list[Hour]:
    labels = snapshot.labels
    timeline = snapshot.timeline
    hours = effort_by_hour(snapshot)
    spent = np.zeros(timeline.clip_count, bool)
    spent[list(labels.opinions)] = True
    waiting = (scores_of(snapshot).values >= HIGH_SCORE) & (labels.answers < Answer.NO) & ~labels.excluded
    coverage = search_coverage(snapshot)
    for hour in hours.all.values():
        # A triggered camera's hours count all together, or those in which nothing set it off would count alone.
        is_triggered = hour.deployment in timeline.triggered
        hour.is_searched = not is_triggered or hour.deployment in coverage.searched
    for video in timeline.videos:
        for hour, span in hours.across(video, [video.own_span]):
            first, stop = (video.grid.within(seconds, video.grid.duration_s).start for seconds in span)
            starting = slice(video.first_clip + first, video.first_clip + min(stop, video.grid.count))
            hour.labels_spent += int(spent[starting].sum())
            hour.high_scorers_unwatched += int(waiting[starting].sum())
            touching = slice(video.first_clip + video.grid.clip_at(span[0]), starting.stop)
            hour.is_searched &= not coverage.is_open[touching].any()
    for visit in snapshot.visits:
        if timeline.read[visit.clips].any():  # a visit counts where its effort does
            hour = hours.at(visit.video, visit.start_s)[0]
            hour.visits += 1
            hour.visits_by_species[visit.species or UNIDENTIFIED] += 1
    return hours.in_order()


def unsearched_in_words(hours: Iterable[Hour], lacking: str = "rates") -> str:
    """Which deployments lack rates because their search is not over, and what to do. Empty if none does."""
    unsearched = (h for h in hours if (h.effort_s or h.seconds_read) and h.is_fair and not h.is_searched)
    names = list(dict.fromkeys(hour.deployment for hour in unsearched))
    if not names:
        return ""
    return (
        f"The search of {named(names)} is not over, so {lacking} there are not known yet: a search looks first where "
        "the visits are. Label on, in every deployment, until the advice is to stop."
    )


def warn_if_unsearched(hours: Iterable[Hour], lacking: str = "rates") -> None:
    if words := unsearched_in_words(hours, lacking):
        notice(words)


def warn_if_in_doubt(hours: Iterable[Hour], timeline: Timeline, consequence: str = IN_TABLES) -> None:
    footage = (place for hour in hours for place in hour.doubted_footage)
    warn_of_doubts(consequence, footage, field_date_warnings(timeline))


def write_hours(out: Path, timeline: Timeline, columns: list[str], rows: Sequence[tuple[Hour, list[object]]]) -> None:
    has_doubts = any(hour.doubts for hour, _ in rows)
    header = ["deployment", "date", "hour", "hour_start", *columns]
    own_names, own_values = own_columns(timeline, header)
    header += own_names
    # Columns that were added later go after the user's own, so that no script finds one of those moved.
    order = sorted(range(len(header)), key=lambda place: header[place] in (*TRIGGER_COLUMNS, PICKED_COLUMN))

    def cells(hour: Hour, values: list[object]) -> list[object]:
        when = [hour.start.date().isoformat(), hour.start.hour, hour.start.isoformat()] if hour.start else [NA] * 3
        if hour.is_day:
            when[1:] = NA, NA
        rounded = (NA if value is None else round(value, 4) if isinstance(value, float) else value for value in values)
        row = [hour.deployment, *when, *rounded, *own_values[hour.deployment]]
        return [*(row[place] for place in order), *([marks(hour.doubts)] if has_doubts else [])]

    names = [*(header[place] for place in order), *([DOUBT_COLUMN] if has_doubts else [])]
    write_table(out, names, (cells(*row) for row in rows))


def write_effort(snapshot: Snapshot, out: Path) -> None:
    hours = effort_by_hour(snapshot).in_order()
    columns = [*EFFORT_COLUMNS, "seconds_working"] if snapshot.timeline.triggered else EFFORT_COLUMNS
    if snapshot.picked:
        columns = [*columns, PICKED_COLUMN]

    def values(hour: Hour) -> list[object]:
        return [hour.seconds_working if c == "seconds_working" else hour.real(getattr(hour, c)) for c in columns]

    warn_if_in_doubt(hours, snapshot.timeline)
    write_hours(out, snapshot.timeline, columns, [(hour, values(hour)) for hour in hours])


def write_rates(snapshot: Snapshot, out: Path, flowers: Path | None = None) -> None:
    if flowers is None and (snapshot.workspace.folder / "flowers.csv").exists():
        flowers = snapshot.workspace.folder / "flowers.csv"
    counts = read_flowers(flowers, snapshot.timeline) if flowers else {}
    columns = [*RATE_COLUMNS, *TRIGGER_COLUMNS] if snapshot.timeline.triggered else RATE_COLUMNS
    if snapshot.picked:
        columns = [*columns, PICKED_COLUMN]

    def values(hour: Hour, is_counted: bool) -> list[object]:
        rate = hour.visits * 3600 / hour.effort_s if is_counted else None
        open_flowers = counts.get((hour.deployment, hour.start.date())) if hour.start else None
        cells = {
            "seconds_read": hour.real(hour.seconds_read),
            "visits": hour.visits if is_counted else None,
            "visits_per_hour": rate,
            "open_flowers": open_flowers,
            "visits_per_flower_hour": rate / open_flowers if rate is not None and open_flowers else None,
            "labels_spent": hour.labels_spent,
            "high_scorers_unwatched": hour.high_scorers_unwatched,
            "seconds_working": hour.seconds_working,
            "camera_days": hour.effort_s / 86_400 if hour.is_day and hour.has_effort else None,
            "visits_per_camera_day": 24 * rate if hour.is_day and rate is not None else None,
            PICKED_COLUMN: hour.real(hour.seconds_picked),
        }
        return [cells[column] for column in columns]

    hours = rates_by_hour(snapshot)
    warn_if_unsearched(hours)
    warn_if_in_doubt(hours, snapshot.timeline)
    rows = [(hour, values(hour, is_counted)) for hour, is_counted in by_camera_day(hours)]
    write_hours(out, snapshot.timeline, columns, rows)
