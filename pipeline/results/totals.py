"""The report's numbers. Each is a sum of what an export holds, so the two cannot disagree."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ...clips.spans import Span, without
from ...clips.timeline.doubts import pace_doubt
from ...configs.io.values import format_duration
from ...labels.entries import Answer, Exclusion, VisitCheck
from ...labels.label_set import LabelSet
from ...labels.visits import Timing, Visit, find_visits
from ..state.snapshot import Snapshot
from .effort import Hour


@dataclass(frozen=True)
class Totals:
    name: str  # of the deployment; empty for the whole project
    hours: Sequence[Hour]  # the rows of `effort` and `rates`
    visits: Sequence[Visit]  # the rows of `visits`
    positives: int  # clips in those visits
    hard: int

    @classmethod
    def of(cls, name: str, hours: Sequence[Hour], visits: Sequence[Visit], labels: LabelSet) -> "Totals":
        clips = list({clip for visit in visits for clip in visit.clips})
        return cls(name, hours, visits, len(clips), int((labels.answers[clips] == Answer.HARD).sum()))

    def sum(self, column: str) -> float:
        """Seconds. Footage whose real length is unknown adds none."""
        return float(sum(getattr(hour, column) or 0 for hour in self.hours if hour.has_length))

    def is_whole(self, column: str) -> bool:
        """Whether the sum leaves out nothing of unknown size."""
        if column == "effort_s":
            return all(hour.has_effort for hour in self.hours)
        return not any(getattr(hour, column) for hour in self.hours if not hour.has_length)

    def in_words(self, column: str) -> str:
        seconds = self.sum(column)
        if self.is_whole(column):
            return format_duration(seconds)
        return f"over {format_duration(seconds)}" if seconds else "unknown"

    @property
    def untimed_visits(self) -> int:
        """Visits that no hour of the clock holds."""
        return sum(hour.visits for hour in self.hours if hour.start is None)

    @property
    def labels(self) -> int:
        return sum(hour.labels_spent for hour in self.hours)

    @property
    def unknown_s(self) -> float:
        """Effort whose count of visits is NA."""
        return sum(hour.effort_s for hour in self.hours if not hour.counts)

    @property
    def is_triggered(self) -> bool:
        return any(hour.is_triggered for hour in self.hours)


def totals_by_deployment(whole: Totals, labels: LabelSet) -> list[Totals]:
    visits: dict[str, list[Visit]] = {}
    for visit in whole.visits:
        visits.setdefault(visit.video.deployment.name, []).append(visit)
    groups = itertools.groupby(whole.hours, lambda hour: hour.deployment)
    return [Totals.of(name, list(hours), visits.get(name, []), labels) for name, hours in groups]


def excluded_by_cause(labels: LabelSet) -> dict[str, float]:
    """Real seconds that were read. Where exclusions overlap, the time goes to the first."""
    timeline, seconds = labels.timeline, dict[str, float]()
    left: dict[int, list[Span]] = {}
    for entry in labels.of_kind(Exclusion):
        if (video := timeline.by_id.get(entry.video_id)) and not pace_doubt(video):
            before = left[video.id] if video.id in left else timeline.read_spans(video)
            left[video.id] = without(before, [(entry.start_s, entry.end_s)])
            removed_s = sum(end_s - start_s for start_s, end_s in without(before, left[video.id]))
            seconds[entry.cause] = seconds.get(entry.cause, 0) + removed_s * video.grid.speed
    return {cause: total for cause, total in seconds.items() if total}


@dataclass(frozen=True)
class VisitEdits:
    """How people changed the visits that the rule gave: by_rule - struck_out - merged + split_off is the count."""

    by_rule: int
    struck_out: int
    merged: int
    split_off: int
    trimmed: int


def visit_edits(snapshot: Snapshot) -> VisitEdits:
    labels, visits = snapshot.labels, snapshot.visits
    by_rule = visits
    if labels.of_kind(VisitCheck):
        unchecked = LabelSet([entry for entry in labels.entries if not isinstance(entry, VisitCheck)], labels.timeline)
        by_rule = find_visits(unchecked, snapshot.settings.visits.gap_seconds)
    holders: dict[int, list[Visit]] = {}
    for visit in visits:
        for clip in visit.clips:
            holders.setdefault(clip, []).append(visit)
    heirs = Counter[str]()
    for visit in by_rule:
        if own := [holder for clip in visit.clips for holder in holders.get(clip, [])]:
            heirs[max(own, key=lambda holder: holder.species == visit.species).name] += 1
    trimmed = sum(Timing.PERSON in (visit.start_from, visit.end_from) for visit in visits)
    return VisitEdits(
        len(by_rule), len(by_rule) - heirs.total(), heirs.total() - len(heirs), len(visits) - len(heirs), trimmed
    )
