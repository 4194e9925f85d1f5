"""Effort, and visits for each unit of it. Effort is the time read, or the time that a triggered camera was working."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from pathlib import Path

import numpy as np

from ...clips.catalogue import Video
from ...clips.deployments import Deployment
from ...clips.moments import to_epoch, to_moment
from ...clips.spans import Span, joined, without
from ...clips.timeline.timeline import Timeline
from ...clips.timeline.triggers import working_spans
from ...configs.io.tables import write_table
from ...configs.io.wording import named
from ...labels.entries import Answer, Exclusion, Outage
from ...labels.fields import UNIDENTIFIED
from ...labels.label_set import LabelSet
from ..detectors.learned import scores_of
from ..loop.estimating import HIGH_SCORE
from ..runtime.progress import notice
from ..state.snapshot import Snapshot
from ..study.flowers import read_flowers
from .coverage import search_coverage
from .unfinished import unfinished_triggered
from .visits import own_columns

NA = "NA"
EFFORT_COLUMNS = ["seconds_read", "seconds_excluded", "seconds_unread", "seconds_key_frames_only"]
RATE_COLUMNS = [
    "seconds_read", "visits", "visits_per_hour", "open_flowers", "visits_per_flower_hour", "labels_spent",
    "high_scorers_unwatched",
]  # fmt: skip
TRIGGER_COLUMNS = ["seconds_working", "camera_days", "visits_per_camera_day"]  # where there is a triggered camera
PICKED_COLUMN = "seconds_picked"  # while any footage is picked


@dataclass
class Hour:
    deployment: str
    start: datetime | None  # None gathers the deployment's footage that has no clock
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
    seconds_working: float | None = None  # only for a triggered camera
    is_day: bool = False
    visits_by_species: Counter[str] = field(default_factory=Counter)

    @property
    def effort_s(self) -> float:
        return self.seconds_read if self.seconds_working is None else self.seconds_working

    @property
    def counts(self) -> bool:
        """Whether it counts toward a rate. What was found in it has no say in that."""
        if not self.is_fair or not self.is_searched or (self.seconds_working and self.seconds_key_frames_only):
            return False
        if self.seconds_working and not self.seconds_read:  # nothing set it off, unless that went unread
            return not self.seconds_unread
        return self.effort_s > 0


class Hours:
    def __init__(self) -> None:
        self.all: dict[tuple[str, float], Hour] = {}

    def at(self, video: Video, seconds: float) -> tuple[Hour, float]:
        """The hour of the local clock that a moment falls in, and the playback time at which that hour ends."""
        name, epoch_s = video.deployment.name, video.epoch_s(seconds)
        if epoch_s is None:
            return self.all.setdefault((name, np.inf), Hour(name, None)), np.inf
        hour, left_s = self.on_clock(video.deployment, epoch_s)
        return hour, seconds + left_s / video.grid.speed

    def on_clock(self, deployment: Deployment, epoch_s: float) -> tuple[Hour, float]:
        """The hour that an instant falls in, and the seconds that are left of it."""
        name, moment = deployment.name, to_moment(epoch_s, deployment.zone)
        into_s = moment.minute * 60 + moment.second + moment.microsecond / 1e6
        key = name, round(epoch_s - into_s)  # by the instant, since summer time's end repeats an hour's name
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
    labels, timeline, hours, exclusions = snapshot.labels, snapshot.timeline, Hours(), defaultdict(list)
    for entry in labels.of_kind(Exclusion):
        exclusions[entry.video_id].append((entry.start_s, entry.end_s))
    for video in timeline.videos:
        read, glanced = timeline.read_spans(video), timeline.glanced_spans(video)
        counted = without(read, exclusions[video.id])
        cut_off = video.grid.duration_s, video.grid.duration_s + video.cut_off_s / video.grid.speed
        unread = without([*video.grid.covered(range(video.grid.count)), cut_off], read + glanced)
        for column, spans in zip(EFFORT_COLUMNS, (counted, without(read, counted), unread, glanced), strict=True):
            for hour, (start_s, end_s) in hours.across(video, spans):
                setattr(hour, column, getattr(hour, column) + (end_s - start_s) * video.grid.speed)
        for hour, (start_s, end_s) in hours.across(video, counted if video.id in snapshot.picked else []):
            hour.seconds_picked += (end_s - start_s) * video.grid.speed
    _add_working_time(hours, labels)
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
            elif (from_s := video.epoch_s(entry.start_s)) is not None:
                lost[video.deployment.name].append((from_s, video.epoch_s(entry.end_s, is_end=True) or from_s))
    for name in timeline.triggered:
        for start_s, end_s in working_spans(timeline.by_deployment[name], joined(lost[name])):
            while end_s - start_s > 1e-3:
                hour, left_s = hours.on_clock(timeline.deployments[name][0], start_s)
                hour.seconds_working = (hour.seconds_working or 0) + min(left_s, end_s - start_s)
                start_s += left_s
    for hour in hours.all.values():
        if hour.deployment in timeline.triggered:
            hour.seconds_working = hour.seconds_working or 0.0


def by_camera_day(hours: Iterable[Hour]) -> Iterator[tuple[Hour, bool]]:
    """Triggered cameras' hours as days, and the others as they are. Each comes with whether it counts."""
    for _, group in groupby(hours, lambda hour: (hour.deployment, hour.start and hour.start.date())):
        own = list(group)
        if own[0].seconds_working is None:
            yield from ((hour, hour.counts) for hour in own)
            continue
        day = replace(own[0], is_day=True, visits_by_species=sum((h.visits_by_species for h in own), Counter()))
        for column in (
            "seconds_read",
            "seconds_working",
            PICKED_COLUMN,
            "visits",
            "labels_spent",
            "high_scorers_unwatched",
        ):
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
        for hour, span in hours.across(video, video.grid.covered(range(video.grid.count))):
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


def unsearched_in_words(hours: Iterable[Hour]) -> str:
    """Which deployments lack rates because their search is not over, and what to do. Empty if none does."""
    unsearched = (hour for hour in hours if hour.effort_s and hour.is_fair and not hour.is_searched)
    names = list(dict.fromkeys(hour.deployment for hour in unsearched))
    if not names:
        return ""
    return (
        f"The search of {named(names)} is not over, so rates there are not known yet: a search looks first where the "
        "visits are. Label on, in every deployment, until the advice is to stop."
    )


def warn_if_unsearched(hours: Iterable[Hour]) -> None:
    if words := unsearched_in_words(hours):
        notice(words)


def write_hours(out: Path, timeline: Timeline, columns: list[str], rows: Iterable[tuple[Hour, list[object]]]) -> None:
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
        return [row[place] for place in order]

    write_table(out, [header[place] for place in order], (cells(*row) for row in rows))


def write_effort(snapshot: Snapshot, out: Path) -> None:
    hours = effort_by_hour(snapshot).in_order()
    columns = [*EFFORT_COLUMNS, "seconds_working"] if snapshot.timeline.triggered else EFFORT_COLUMNS
    if snapshot.picked:
        columns = [*columns, PICKED_COLUMN]
    write_hours(out, snapshot.timeline, columns, ((hour, [getattr(hour, c) for c in columns]) for hour in hours))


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
            "seconds_read": hour.seconds_read,
            "visits": hour.visits if is_counted else None,
            "visits_per_hour": rate,
            "open_flowers": open_flowers,
            "visits_per_flower_hour": rate / open_flowers if rate is not None and open_flowers else None,
            "labels_spent": hour.labels_spent,
            "high_scorers_unwatched": hour.high_scorers_unwatched,
            "seconds_working": hour.seconds_working,
            "camera_days": hour.effort_s / 86_400 if hour.is_day else None,
            "visits_per_camera_day": 24 * rate if hour.is_day and rate is not None else None,
            PICKED_COLUMN: hour.seconds_picked,
        }
        return [cells[column] for column in columns]

    hours = rates_by_hour(snapshot)
    warn_if_unsearched(hours)
    rows = ((hour, values(hour, is_counted)) for hour, is_counted in by_camera_day(hours))
    write_hours(out, snapshot.timeline, columns, rows)
