"""Selectors pick the next clips, each with a reason. Lists, the review page and simulations all call `select`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...configs.io.errors import require_choice
from ...labels.entries import Answer
from .auto import auto
from .covering import ADAPTIVE, DENSITY_ADJUSTED, next_queries
from .evidence import Evidence, Pick, Reason
from .ezmode import ezmode, rank, start, uniform

__all__ = ["SELECTORS", "Evidence", "Pick", "Reason", "covering_misses", "select"]


def _covering(method: str, evidence: Evidence, count: int, rng: np.random.Generator) -> list[Pick]:
    """The first sample is every label that covering did not ask for."""
    positives = evidence.positives
    if method not in ADAPTIVE:
        positives = positives[~evidence.by_covering[positives]]
    if not len(positives):
        return start(evidence, count, rng)
    distances = evidence.distances_to(positives, method in ADAPTIVE)
    radii = evidence.radii if method in DENSITY_ADJUSTED else None
    return [Pick(clip, Reason.COVERING) for clip in next_queries(distances, radii, evidence.available, count).tolist()]


SELECTORS: dict[str, Callable[[Evidence, int, np.random.Generator], list[Pick]]] = {
    "auto": auto,
    "ezmode": ezmode,
    "rank": rank,
    **{method: partial(_covering, method) for method in ("daa", "dana", "active", "offline")},
    "uniform": uniform,
}


def select(name: str, evidence: Evidence, count: int, rng: np.random.Generator) -> list[Pick]:
    require_choice(name, SELECTORS, "selector")
    return SELECTORS[name](evidence, count, rng) if evidence.available.any() else []


def covering_misses(answers: list[Answer]) -> int:
    """The run of negatives at the end of covering's own queries. An `unsure` neither adds to it nor ends it."""
    last_hit = max((place for place, answer in enumerate(answers) if answer >= Answer.HARD), default=-1)
    return answers[last_hit + 1 :].count(Answer.NO)
