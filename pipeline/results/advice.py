"""The advice for a project as it stands. `run`, `status`, the live page and the report all show this."""

import math
from typing import Any

import numpy as np

from ...labels.advice import Advice, Progress, advise
from ...labels.entries import Answer
from ...labels.remaining import range_of
from ...labels.visits import unfinished_clips
from ..loop.estimating import estimate_of
from ..state.snapshot import Snapshot
from .audits.audit import audit_results
from .unfinished import picked_deployments

UNKNOWN: dict[str, float | None] = {"visits": None, "low": None, "high": None}


def advice_for(snapshot: Snapshot) -> Advice:
    labels, timeline, settings = snapshot.labels, snapshot.timeline, snapshot.settings
    unlabelled = snapshot.undecided & (labels.answers == Answer.NONE)
    unfinished = (
        visit for visit in snapshot.rough_visits if unlabelled[list(unfinished_clips([visit], timeline))].any()
    )
    estimate = estimate_of(snapshot)
    progress = Progress(
        found=len(snapshot.rough_visits),
        remaining=estimate.remaining if estimate else None,
        is_all_labelled=bool(timeline.seen.any() and not unlabelled.any()),
        seconds_a_label=settings.clips.seconds + 2 * settings.lists.context_seconds,
        awaiting_share=int(np.count_nonzero(snapshot.awaiting)) / max(1, int(np.count_nonzero(~labels.excluded))),
        awaiting_in=snapshot.unfinished_deployments,
        has_clips=bool(timeline.seen.any()),
        is_scanning=snapshot.scan is not None,
        unopened_videos=snapshot.unopened_videos,
        is_picked=bool(picked_deployments(snapshot)),
        undecided_clips=int(snapshot.undecided.sum() - unlabelled.sum()),
        disputed_clips=len(labels.disputed),
        unfinished_visits=sum(1 for _ in unfinished),
        audits=audit_results(snapshot),
    )
    return advise(progress)


def advice_facts(advice: Advice) -> dict[str, Any]:
    """As `status --json` gives it, under `remaining`. What is left is unknown wherever footage awaits a full read."""
    remaining = advice.progress.remaining
    labels = remaining.labels_to_next if remaining else None
    awaiting_in = set(advice.progress.awaiting_in)
    so_far = _range(remaining.visits, remaining.low, remaining.high) if remaining else UNKNOWN
    by_deployment = [
        {"deployment": name, **(UNKNOWN if name in awaiting_in else _range(visits, *range_of(visits)))}
        for name, visits in (remaining.by_deployment.items() if remaining else [])
    ]
    return {
        **(UNKNOWN if advice.progress.is_partly_read else so_far),
        "advice": advice.verdict,
        "labels_to_next_visit": labels,
        "seconds_to_next_visit": labels and math.ceil(labels * advice.progress.seconds_a_label),
        "deployments": by_deployment,
        "next_step": advice.next_step,
        "text": str(advice),
        "so_far": dict(so_far),
    }


def _range(visits: float, low: int, high: int) -> dict[str, float | None]:
    return {"visits": round(visits, 2), "low": low, "high": high}
