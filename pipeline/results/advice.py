"""The advice for a project as it stands. `run`, `status`, the live page and the report all show this."""

import math
from typing import Any

from ...labels.advice import Advice, Progress, advise
from ...labels.entries import Answer
from ...labels.remaining import range_of
from ...labels.visits import unfinished_clips
from ..loop.estimating import estimate_of
from ..loop.snapshot import Snapshot
from .audit import audit_results


def advice_for(snapshot: Snapshot) -> Advice:
    labels, timeline, settings = snapshot.labels, snapshot.timeline, snapshot.settings
    unlabelled = snapshot.undecided & (labels.answers == Answer.NONE)
    unfinished = (visit for visit in snapshot.visits if unlabelled[list(unfinished_clips([visit], timeline))].any())
    estimate = estimate_of(snapshot)
    progress = Progress(
        found=len(snapshot.visits),
        remaining=estimate.remaining if estimate else None,
        is_all_labelled=bool(timeline.seen.any() and not unlabelled.any()),
        seconds_a_label=settings.clips.seconds + 2 * settings.lists.context_seconds,
        glanced_clips=int((unlabelled & ~timeline.read).sum()),
        undecided_clips=int(snapshot.undecided.sum() - unlabelled.sum()),
        disputed_clips=len(labels.disputed),
        unfinished_visits=sum(1 for _ in unfinished),
        audits=audit_results(snapshot),
    )
    return advise(progress)


def advice_facts(advice: Advice) -> dict[str, Any]:
    """As `status --json` gives it, under `remaining`."""
    remaining = advice.progress.remaining
    labels = remaining.labels_to_next if remaining else None
    by_deployment = [
        {"deployment": name, "visits": round(visits, 2), **dict(zip(("low", "high"), range_of(visits), strict=True))}
        for name, visits in (remaining.by_deployment.items() if remaining else [])
    ]
    return {
        "visits": remaining and round(remaining.visits, 2),
        "low": remaining and remaining.low,
        "high": remaining and remaining.high,
        "advice": advice.verdict,
        "labels_to_next_visit": labels,
        "seconds_to_next_visit": labels and math.ceil(labels * advice.progress.seconds_a_label),
        "deployments": by_deployment,
        "next_step": advice.next_step,
        "text": str(advice),
    }
