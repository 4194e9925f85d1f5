"""Drawing an audit, and reading from its answers how much was missed."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...configs.io.errors import RarefindError
from ...configs.io.wording import counted
from ...configs.settings import MAX_LIST_ROWS
from ...labels import audit_statistics
from ...labels.audits import AuditDesign, AuditResult, FullWatchCheck, check_full_watch, clip_flags, read_audit
from ...labels.entries import Answer
from ...labels.reasons import Reason
from ..loop.rounds import listed_picks
from ..loop.snapshot import Snapshot
from ..selectors.space import Pick
from ..store.lists import ListRecord


@dataclass(frozen=True)
class AuditPlan:
    picks: list[Pick]
    design: AuditDesign
    outlook: str


def plan_audit(snapshot: Snapshot, count: int, deployments: Sequence[str], seed: int | None) -> AuditPlan:
    if not audit_statistics.MIN_SAMPLE <= count <= MAX_LIST_ROWS:
        raise RarefindError(
            f"An audit takes from {audit_statistics.MIN_SAMPLE} to {MAX_LIST_ROWS:,} clips. Correct --count."
        )
    labels, timeline = snapshot.labels, snapshot.timeline
    scope = timeline.read & ~labels.excluded
    if deployments:
        scope &= clip_flags(timeline.clip_count, [timeline.deployment_clips(name) for name in deployments])
    clips = np.flatnonzero(scope & (labels.answers == Answer.NONE))
    if not len(clips):
        raise RarefindError("There are no unlabelled clips from a full scan to audit. Scan without --quick first.")
    strata, rng = audit_statistics.allocate(len(clips), count), np.random.default_rng(seed)
    samples = audit_statistics.draw(clips[np.argsort(-snapshot.scores.ranking[clips], kind="stable")], strata, rng)
    picks = [Pick(clip, Reason.AUDIT, stratum) for stratum, sample in enumerate(samples) for clip in sample.tolist()]
    design: AuditDesign = {
        "id": secrets.token_hex(4),
        "strata": strata,
        "deployments": list(deployments),
        "batch": snapshot.workspace.log.latest_batch(),
        "videos": [v.id for v in timeline.videos if scope[v.clips].any()],
    }
    outlook = _outlook(int((labels.positive & scope).sum()), len(clips), len(picks))
    return AuditPlan([picks[place] for place in rng.permutation(len(picks))], design, outlook)


def _outlook(found: int, population: int, sample: int) -> str:
    if not found:
        return (
            "Nothing has been found yet, so an audit can say how many positive clips there are, but proves no recall."
        )
    return (
        f"With {counted(found, 'positive clip')} found and {population:,} unlabelled, an audit of {sample:,} "
        "clips can at best (if it finds none) show that recall is at least "
        f"{audit_statistics.best_lower_bound(found, population, sample):.0%}. "
        f"Showing 90% would take at least {audit_statistics.sample_to_prove(0.9, found, population):,} audited clips."
    )


def audit_results(snapshot: Snapshot) -> list[AuditResult]:
    """One for each audit, oldest first. An audit that was split among people counts once."""
    parts: dict[str, list[ListRecord]] = {}
    for record in snapshot.lists:
        if record.kind == "audit" and (snapshot.as_of is None or record.design["batch"] <= snapshot.as_of):
            parts.setdefault(record.design["id"], []).append(record)
    results = []
    for records in parts.values():
        sample = {pick.clip: pick.stratum for record in records for pick in listed_picks(snapshot, record)}
        design = cast(AuditDesign, records[0].design)
        results.append(read_audit(records[0].id, design, sample, snapshot.labels, snapshot.visits))
    return results


def full_watch_check(snapshot: Snapshot) -> FullWatchCheck | None:
    searches = {record.id for record in snapshot.lists if record.kind in ("search", "live")}
    return check_full_watch(snapshot.labels, snapshot.visits, searches)
