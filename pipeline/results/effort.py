"""Seconds really read, and visits for each of them, by deployment, day and hour."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np

from ...clips.catalogue import Video
from ...clips.clocks import to_moment
from ...clips.spans import Span, without
from ...clips.timeline import Timeline
from ...configs.io.errors import suggest
from ...configs.io.tables import read_table, write_table
from ...configs.io.values import parse_count, parse_moment
from ...labels.entries import Answer, Exclusion
from ...labels.label_set import LabelSet
from ..loop.snapshot import Snapshot
from .visits import own_columns

HIGH_SCORE = 0.25
NA = "NA"
EFFORT_COLUMNS = ["seconds_read", "seconds_excluded", "seconds_unread", "seconds_key_frames_only"]
RATE_COLUMNS = [
    "seconds_read", "visits", "visits_per_hour", "open_flowers", "visits_per_flower_hour", "labels_spent",
    "high_scorers_unwatched",
]  # fmt: skip


@dataclass
class Hour:
    deployment: str
    start: datetime | None  # None gathers the deployment's footage that has no clock
    seconds_read: float = 0  # less what is excluded
    seconds_excluded: float = 0
    seconds_unread: float = 0
    seconds_key_frames_only: float = 0
    visits: int = 0
    labels_spent: int = 0
    high_scorers_unwatched: int = 0
    looked_into: bool = False
    ranked: bool = True  # all of it took part in a round that was answered

    @property
    def reviewed(self) -> bool:
        """A quiet hour is a zero too, once a trained detector has ranked it and has left no high scorer in it."""
        return self.seconds_read > 0 and (self.looked_into or (self.ranked and not self.high_scorers_unwatched))


class Hours:
    def __init__(self) -> None:
        self.all: dict[tuple[str, float], Hour] = {}

    def at(self, video: Video, seconds: float) -> tuple[Hour, float]:
        """The hour of the local clock that a moment falls in, and the playback time at which that hour ends."""
        name, epoch_s = video.deployment.name, video.epoch_s(seconds)
        if epoch_s is None:
            return self.all.setdefault((name, np.inf), Hour(name, None)), np.inf
        moment = to_moment(epoch_s, video.deployment.zone)
        into_s = moment.minute * 60 + moment.second + moment.microsecond / 1e6
        key = name, round(epoch_s - into_s)  # by the instant, since summer time's end repeats an hour's name
        if key not in self.all:
            self.all[key] = Hour(name, to_moment(key[1], video.deployment.zone))
        return self.all[key], seconds + (3600 - into_s) / video.grid.speed

    def across(self, video: Video, spans: Iterable[Span]) -> Iterator[tuple[Hour, Span]]:
        for start_s, end_s in spans:
            while end_s - start_s > 1e-3 / video.grid.speed:
                hour, hour_end_s = self.at(video, start_s)
                yield hour, (start_s, min(end_s, hour_end_s))
                start_s = hour_end_s

    def in_order(self) -> list[Hour]:
        return [self.all[key] for key in sorted(self.all)]


def effort_by_hour(labels: LabelSet) -> Hours:
    timeline, hours, exclusions = labels.timeline, Hours(), defaultdict(list)
    for entry in labels.of_kind(Exclusion):
        exclusions[entry.video_id].append((entry.start_s, entry.end_s))
    for video in timeline.videos:
        read, glanced = timeline.read_spans(video), timeline.glanced_spans(video)
        counted = without(read, exclusions[video.id])
        unread = without([(0, video.grid.duration_s + video.cut_off_s / video.grid.speed)], read + glanced)
        for column, spans in zip(EFFORT_COLUMNS, (counted, without(read, counted), unread, glanced), strict=True):
            for hour, (start_s, end_s) in hours.across(video, spans):
                setattr(hour, column, getattr(hour, column) + (end_s - start_s) * video.grid.speed)
    return hours


def rates_by_hour(snapshot: Snapshot) -> list[Hour]:
    labels, timeline, hours = snapshot.labels, snapshot.timeline, effort_by_hour(snapshot.labels)
    answered = {entry.list_id for entry in labels.entries}
    records = snapshot.lists
    rounds = [record.design for record in records if record.id in answered and record.kind in ("search", "live")]
    latest = rounds[-1] if rounds else {}
    ranked = set(range(latest.get("ranked_videos", 0) + 1)) - set(latest.get("unranked_videos", []))
    decided, spent = labels.answers >= Answer.NO, np.zeros(timeline.clip_count, bool)
    spent[list(labels.opinions)] = True
    waiting = (snapshot.scores.values >= HIGH_SCORE) & ~decided & ~labels.excluded
    with_labels = {name for name, (_, clips) in timeline.deployments.items() if decided[clips.start : clips.stop].any()}
    for video in timeline.videos:
        for hour, (start_s, end_s) in hours.across(video, [(0, video.grid.duration_s)]):
            first, stop = (video.grid.within(s, video.grid.duration_s).start for s in (start_s, end_s))
            clips = slice(video.first_clip + first, video.first_clip + min(stop, video.grid.count))
            hour.labels_spent += int(spent[clips].sum())
            hour.high_scorers_unwatched += int(waiting[clips].sum())
            hour.looked_into |= bool(decided[clips].any())
            hour.ranked &= video.id in ranked and video.deployment.name in with_labels
    for visit in snapshot.visits:
        if timeline.read[visit.clips].any():  # a visit counts where its effort does
            hour = hours.at(visit.video, visit.start_s)[0]
            hour.visits, hour.looked_into = hour.visits + 1, True
    return hours.in_order()


def read_flowers(path: Path, timeline: Timeline) -> dict[tuple[str, date], float]:
    counts: dict[tuple[str, date], float] = {}
    names = {name.casefold(): name for name in timeline.deployments}
    aliases = {"flowers": "open_flowers", "count": "open_flowers", "day": "date"}
    for row in read_table(path, [{"deployment", "date", "open_flowers"}], aliases).rows:
        if row["open_flowers"].upper() in ("", NA):
            continue
        if row["deployment"].casefold() not in names:
            raise row.error(f"'{row['deployment']}' is not a deployment. {suggest(row['deployment'], names.values())}")
        key = names[row["deployment"].casefold()], row.require("date", parse_moment).date()
        count = row.require("open_flowers", parse_count)
        if counts.setdefault(key, count) != count:
            raise row.error("this day already has another count. Delete one of the two rows.")
    return counts


def _write_hours(out: Path, timeline: Timeline, columns: list[str], rows: Iterable[tuple[Hour, list[object]]]) -> None:
    header = ["deployment", "date", "hour", "hour_start", *columns]
    own_names, own_values = own_columns(timeline, header)

    def cells(hour: Hour, values: list[object]) -> list[object]:
        when = [hour.start.date().isoformat(), hour.start.hour, hour.start.isoformat()] if hour.start else [NA] * 3
        rounded = (NA if value is None else round(value, 4) if isinstance(value, float) else value for value in values)
        return [hour.deployment, *when, *rounded, *own_values[hour.deployment]]

    write_table(out, [*header, *own_names], (cells(*row) for row in rows))


def write_effort(snapshot: Snapshot, out: Path) -> None:
    hours = effort_by_hour(snapshot.labels).in_order()
    _write_hours(out, snapshot.timeline, EFFORT_COLUMNS, ((h, [getattr(h, c) for c in EFFORT_COLUMNS]) for h in hours))


def write_rates(snapshot: Snapshot, out: Path, flowers: Path | None = None) -> None:
    if flowers is None and (snapshot.workspace.folder / "flowers.csv").exists():
        flowers = snapshot.workspace.folder / "flowers.csv"
    counts = read_flowers(flowers, snapshot.timeline) if flowers else {}

    def values(hour: Hour) -> list[object]:
        rate = hour.visits * 3600 / hour.seconds_read if hour.reviewed else None
        open_flowers = counts.get((hour.deployment, hour.start.date())) if hour.start else None
        per_flower = rate / open_flowers if rate is not None and open_flowers else None
        visits = hour.visits if hour.reviewed else None
        return [
            hour.seconds_read,
            visits,
            rate,
            open_flowers,
            per_flower,
            hour.labels_spent,
            hour.high_scorers_unwatched,
        ]

    _write_hours(out, snapshot.timeline, RATE_COLUMNS, ((hour, values(hour)) for hour in rates_by_hour(snapshot)))
