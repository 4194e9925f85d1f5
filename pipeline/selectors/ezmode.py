"""EZMODE as published, its ablation `rank`, and the two ways to start."""

import numpy as np

from .evidence import Evidence, Pick, Reason
from .neighbours import Indexes, smallest


def uniform(evidence: Evidence, count: int, rng: np.random.Generator) -> list[Pick]:
    clips = np.flatnonzero(evidence.available)
    return [Pick(clip, Reason.RANDOM) for clip in rng.choice(clips, min(count, len(clips)), replace=False).tolist()]


def _turns(groups: Indexes) -> Indexes:
    """For each item, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    turns = np.empty(len(groups), np.int64)
    turns[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return turns


def unusual(evidence: Evidence, count: int) -> list[Pick]:
    """Deployments take turns, within each its days do, and within each day its hours, so no gust can fill a list."""
    clips = np.flatnonzero(evidence.available)
    clips = clips[np.argsort(-evidence.scores[clips], kind="stable")]
    deployments, hours = evidence.deployment_starts.searchsorted(clips, side="right"), evidence.hours()[clips]
    kept = np.arange(len(clips))
    for groups in (deployments << 32 | hours, deployments << 32 | hours // 24, deployments):
        turns = _turns(groups[kept])
        kept, turns = kept[turns < count], turns[turns < count]
        kept = kept[np.lexsort((kept, turns))]
    return [Pick(clip, Reason.UNUSUAL) for clip in clips[kept[:count]].tolist()]


def start(evidence: Evidence, count: int, rng: np.random.Generator) -> list[Pick]:
    return uniform(evidence, count, rng) if evidence.settings.lists.start == "random" else unusual(evidence, count)


def rank(evidence: Evidence, count: int, rng: np.random.Generator) -> list[Pick]:
    if not evidence.knows_target:
        return start(evidence, count, rng)
    return [Pick(clip, Reason.SCORE) for clip in smallest(-evidence.scores, evidence.available, count).tolist()]


def open_neighbours(evidence: Evidence, hits: Indexes) -> list[Pick]:
    reached = evidence.graph.within(hits.tolist(), evidence.settings.lists.radius)
    return [Pick(clip, Reason.NEAR) for clip in reached if evidence.available[clip]]


def ezmode(evidence: Evidence, count: int, rng: np.random.Generator) -> list[Pick]:
    """Distance sampling first: every open clip within R of a hit. New hits carry the recursion into the next call."""
    near = open_neighbours(evidence, evidence.positives)[:count]
    taken = {pick.clip for pick in near}
    top = rank(evidence, count, rng) if len(near) < count else []
    return [*near, *(pick for pick in top if pick.clip not in taken)][:count]
