"""What an audit's answers, and footage watched in full, say was missed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from ..clips.timeline import Flags
from ..configs.io.wording import counted
from . import audit_statistics
from .entries import Answer, Label
from .label_set import LabelSet
from .visits import Visit


class AuditDesign(TypedDict):
    """Stored when the sample is drawn."""

    id: str
    strata: list[tuple[int, int]]  # the size of each, and of its sample
    deployments: list[str]
    batch: int  # the point of the log
    videos: list[int]


@dataclass(frozen=True)
class AuditResult:
    """Counts are of clips. `missed` and `recall` are as of now: every find since the draw counts as found."""

    list: int
    deployments: Sequence[str]
    sampled: int
    undecided: int
    found: int
    missed: tuple[float, float, float]  # estimate, then the 95% interval
    recall: tuple[float, float, float] | None
    recall_when_drawn: tuple[float, float, float] | None  # of the search alone, before the audit added its hits
    hits: Sequence[dict[str, Any]]

    def __str__(self) -> str:
        where = f" of {', '.join(self.deployments)}" if self.deployments else ""
        lines = [f"Audit {self.list:03}{where}: {counted(len(self.hits), 'hit')} in {self.sampled:,} sampled clips."]
        if self.undecided == self.sampled:
            return f"Audit {self.list:03}{where} has no answers yet."
        if self.recall:
            estimate, low, high = self.recall
            lines.append(
                f"Recall of clips (not of visits) is about {estimate:.0%} (95% interval {low:.0%} to {high:.0%})."
            )
        if self.recall_when_drawn and self.recall_when_drawn != self.recall:
            lines.append("When the audit was drawn it was {:.0%} ({:.0%} to {:.0%}).".format(*self.recall_when_drawn))
        lines.append("Positive clips still missed: about {:,.0f} ({:,.0f} to {:,.0f}).".format(*self.missed))
        if self.undecided:
            lines.append(
                f"{self.undecided:,} unanswered or unsure rows count as positives for the lower bound on recall."
            )
        for hit in self.hits:
            lines.append(
                f"{hit['file']} at {hit['start_s']:g} s is {'a new' if hit['new_visit'] else 'part of a known'} visit."
            )
        return "\n".join(lines)


def read_audit(
    number: int, design: AuditDesign, sample: Mapping[int, int | None], labels: LabelSet, visits: Sequence[Visit]
) -> AuditResult:
    """`sample` gives the stratum of each sampled clip."""
    timeline, strata = labels.timeline, []
    for stratum, (size, sampled) in enumerate(design["strata"]):
        answers = labels.answers[[clip for clip in sample if sample[clip] == stratum]]
        decided = int((answers >= Answer.NO).sum())
        strata.append(audit_statistics.Stratum(size, sampled, int((answers >= Answer.HARD).sum()), sampled - decided))
    videos = [timeline.by_id[video_id] for video_id in design["videos"] if video_id in timeline.by_id]
    scope = clip_flags(timeline.clip_count, [range(v.first_clip, v.first_clip + v.grid.count) for v in videos])
    scope &= timeline.read & ~labels.excluded
    before = LabelSet([entry for entry in labels.entries if entry.batch_id <= design["batch"]], timeline)
    known_before = before.answers != Answer.NONE
    found, found_since = (int((labels.positive & scope & which).sum()) for which in (scope, ~known_before))
    estimate, low, high = (max(0.0, count - found_since) for count in audit_statistics.estimate_positives(strata))
    high += int((scope & known_before & (labels.answers <= Answer.UNSURE)).sum())
    recall = (found / (found + estimate), found / (found + high), found / (found + low)) if found else None
    earlier = 1 - found_since / max(1, found)
    then = (recall[0] * earlier, recall[1] * earlier, recall[2] * earlier) if recall else None
    new = {clip for visit in visits if not before.positive[visit.clips].any() for clip in visit.clips}
    hits = [
        {"file": video.file_at(span[0]), "start_s": round(span[0], 3), "new_visit": clip in new}
        for clip in sorted(clip for clip in sample if labels.answers[clip] >= Answer.HARD)
        for video, span in [timeline.locate(clip)]
    ]
    sampled, undecided = sum(s.sampled for s in strata), sum(s.undecided for s in strata)
    return AuditResult(
        number, design["deployments"], sampled, undecided, found, (estimate, low, high), recall, then, hits
    )


@dataclass(frozen=True)
class FullWatchCheck:
    visits: int
    found_by_search: int

    def __str__(self) -> str:
        low, high = audit_statistics.exact_share_interval(self.found_by_search, self.visits)
        return (
            f"In footage watched in full there are {counted(self.visits, 'visit')}, and the search had found "
            f"{self.found_by_search} ({self.found_by_search / self.visits:.0%}, 95% interval {low:.0%} to {high:.0%}). "
            "This is fair only if that log was imported after the search."
        )


def check_full_watch(labels: LabelSet, visits: Sequence[Visit], searches: Collection[int]) -> FullWatchCheck | None:
    """`searches` are the numbers of the lists that a selector chose."""
    watched = [visit for visit in visits if labels.watched[visit.clips].any()]
    finds = (label for label in labels.of_kind(Label) if label.list_id in searches and label.answer >= Answer.HARD)
    clips = {clip for label in finds for clip in labels.clips_of(label)}
    return FullWatchCheck(len(watched), sum(not clips.isdisjoint(v.clips) for v in watched)) if watched else None


def clip_flags(count: int, ranges: Sequence[range]) -> Flags:
    flags = np.zeros(count, bool)
    for clips in ranges:
        flags[clips.start : clips.stop] = True
    return flags
