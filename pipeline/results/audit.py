"""Drawing an audit, and reading from its answers how much was missed."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...clips.timeline import Flags
from ...configs.io.errors import RarefindError
from ...configs.settings import MAX_LIST_ROWS
from ...labels import audit_statistics as sampling
from ...labels.entries import Answer, Kind
from ..labelling.state import Labels
from ..runtime.progress import counted
from ..search import Search
from ..selectors.evidence import Pick, Reason
from ..store.lists import ListRecord
from .visits import find_visits


@dataclass(frozen=True)
class AuditPlan:
    picks: list[Pick]
    design: dict[str, Any]
    outlook: str


def plan_audit(search: Search, count: int, deployments: Sequence[str], seed: int | None) -> AuditPlan:
    if not sampling.MIN_SAMPLE <= count <= MAX_LIST_ROWS:
        raise RarefindError(f"An audit takes from {sampling.MIN_SAMPLE} to {MAX_LIST_ROWS:,} clips. Correct --count.")
    labels, timeline = search.labels, search.timeline
    scope = timeline.read & ~labels.excluded
    if deployments:
        scope &= _flags(timeline.clip_count, [timeline.deployment_clips(name) for name in deployments])
    clips = np.flatnonzero(scope & (labels.answers == Answer.NONE))
    if not len(clips):
        raise RarefindError("There are no unlabelled clips from a full scan to audit. Scan without --quick first.")
    strata, rng = sampling.allocate(len(clips), count), np.random.default_rng(seed)
    samples = sampling.draw(clips[np.argsort(-search.scores[clips], kind="stable")], strata, rng)
    picks = [Pick(clip, Reason.AUDIT, stratum) for stratum, sample in enumerate(samples) for clip in sample.tolist()]
    design = {
        "id": secrets.token_hex(4),
        "strata": strata,
        "deployments": list(deployments),
        "batch": search.workspace.log.latest_batch(),
        "videos": [v.id for v in timeline.videos if scope[v.clips].any()],
    }
    outlook = _outlook(int((labels.positive & scope).sum()), len(clips), len(picks))
    return AuditPlan([picks[place] for place in rng.permutation(len(picks))], design, outlook)


def _flags(count: int, ranges: Sequence[range]) -> Flags:
    flags = np.zeros(count, bool)
    for clips in ranges:
        flags[clips.start : clips.stop] = True
    return flags


def _outlook(found: int, population: int, sample: int) -> str:
    if not found:
        return (
            "Nothing has been found yet, so an audit can say how many positive clips there are, but proves no recall."
        )
    return (
        f"With {counted(found, 'positive clip')} found and {population:,} unlabelled, an audit of {sample:,} "
        "clips can at best (if it finds none) show that recall is at least "
        f"{sampling.best_lower_bound(found, population, sample):.0%}. "
        f"Showing 90% would take at least {sampling.sample_to_prove(0.9, found, population):,} audited clips."
    )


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


def audit_results(labels: Labels) -> list[AuditResult]:
    """One for each audit, oldest first. An audit that was split among people counts once."""
    parts: dict[str, list[ListRecord]] = {}
    for record in labels.workspace.lists.all(labels.target):
        if record.kind == "audit" and (labels.as_of is None or record.design["batch"] <= labels.as_of):
            parts.setdefault(record.design["id"], []).append(record)
    return [_result(labels, records) for records in parts.values()]


def _result(labels: Labels, records: list[ListRecord]) -> AuditResult:
    timeline, design = labels.timeline, records[0].design
    rows = {row[:2]: row for record in records for row in labels.workspace.lists.rows(record.id)}.values()
    located = [(row.stratum, timeline.clips_in(row.video_id, row.start_ms / 1000, row.start_ms / 1000)) for row in rows]
    strata = []
    for number, (size, sampled) in enumerate(design["strata"]):
        answers = labels.answers[[clips[0] for stratum, clips in located if stratum == number and clips]]
        decided = int((answers >= Answer.NO).sum())
        strata.append(sampling.Stratum(size, sampled, int((answers >= Answer.HARD).sum()), sampled - decided))
    videos = [timeline.by_id[number] for number in design["videos"] if number in timeline.by_id]
    scope = _flags(timeline.clip_count, [range(v.first_clip, v.first_clip + v.grid.count) for v in videos])
    scope &= timeline.read & ~labels.excluded
    before = Labels(labels.workspace, labels.target, design["batch"], timeline)
    known_before = before.answers != Answer.NONE
    found, found_since = (int((labels.positive & scope & which).sum()) for which in (scope, ~known_before))
    estimate, low, high = (max(0.0, count - found_since) for count in sampling.estimate_positives(strata))
    high += int((scope & known_before & (labels.answers <= Answer.UNSURE)).sum())
    recall = (found / (found + estimate), found / (found + high), found / (found + low)) if found else None
    earlier = 1 - found_since / max(1, found)
    then = (recall[0] * earlier, recall[1] * earlier, recall[2] * earlier) if recall else None
    new = {clip for visit in find_visits(labels) if not before.positive[visit.clips].any() for clip in visit.clips}
    hits = [
        {"file": video.file, "start_s": round(span[0], 3), "new_visit": clip in new}
        for clip in sorted(clips[0] for _, clips in located if clips and labels.answers[clips[0]] >= Answer.HARD)
        for video, span in [timeline.locate(clip)]
    ]
    sampled, undecided = sum(s.sampled for s in strata), sum(s.undecided for s in strata)
    return AuditResult(
        records[0].id, design["deployments"], sampled, undecided, found, (estimate, low, high), recall, then, hits
    )


@dataclass(frozen=True)
class FullWatchCheck:
    visits: int
    found_by_search: int

    def __str__(self) -> str:
        low, high = sampling.exact_share_interval(self.found_by_search, self.visits)
        return (
            f"In footage watched in full there are {counted(self.visits, 'visit')}, and the search had found "
            f"{self.found_by_search} ({self.found_by_search / self.visits:.0%}, 95% interval {low:.0%} to {high:.0%}). "
            "This is fair only if that log was imported after the search."
        )


def full_watch_check(labels: Labels) -> FullWatchCheck | None:
    visits = [visit for visit in find_visits(labels) if labels.watched[visit.clips].any()]
    searching = {record.id for record in labels.workspace.lists.all(labels.target) if record.kind in ("search", "live")}
    found = (e for e in labels.of_kind(Kind.LABEL) if e.list_id in searching and e.answer >= Answer.HARD)
    clips = {clip for entry in found for clip in labels.clips_of(entry)}
    return FullWatchCheck(len(visits), sum(not clips.isdisjoint(v.clips) for v in visits)) if visits else None
