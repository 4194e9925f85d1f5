"""What speaks for and against each region, in the terms that `auto` weighs.

A labelled clip's clues are worked out from the labels that came before it, just as they stood when it was
asked about. So the archive's own labels can say how much each clue is worth, without flattering any.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...labels.entries import Answer
from ...models.detectors.head import Regions
from ...models.regions import EMBEDDING_SIZE, Floats, confidence, embeddings_of, share_of_smaller
from .neighbours import Indexes, squared_distances
from .space import SearchSpace

CLUES = (
    "constant", "strength", "solid", "persistence", "lasting", "likeness", "solid_likeness", "solid_novelty",
    "next_to_hit", "near_hit", "far_hit", "between_hits", "behind_a_no", "solid_near_hit", "like_near_hit",
    "continues_hit", "continues_no",
)  # fmt: skip
KERNEL_SHARPNESS = 3.0
LABEL_NOISE = 0.25
SHARE_OF_TARGETS = 0.15  # among solid things that look like nothing labelled
MAX_REFERENCES = 2500
WINDOW = 30  # clips on either side in which a hit counts as a clue


@dataclass(frozen=True)
class Clues:
    clips: Indexes  # sorted
    regions: Regions
    values: Floats  # (clips, slots, clues)
    looks: Floats  # (clips, slots, EMBEDDING_SIZE)


def solidity(strengths: Floats) -> Floats:
    """Roughly the chance that a region is a thing, and not wind or noise."""
    return confidence(12 * (strengths - 0.3))


def gather_clues(space: SearchSpace, clips: Indexes, regions: Regions, radius: float) -> Clues:
    filled, answers, asked_at = regions.filled, space.answers[clips], space.asked_at[clips]
    looks = np.zeros((*filled.shape, EMBEDDING_SIZE), np.float32)
    looks[filled] = embeddings_of(regions.records[filled])
    solid = solidity(regions.strengths) * filled
    targets = _targets(regions, looks, answers)
    likeness, novelty = _likeness(looks, filled, solid, targets, answers, asked_at)
    window = _Window(space, clips)
    rows, known = window.rows, window.known
    is_hit, is_no = (
        known & (space.answers[window.clips] >= Answer.HARD),
        known & (space.answers[window.clips] == Answer.NO),
    )
    steps = np.abs(window.offsets)
    before, after = (
        np.where(is_hit & side, steps, np.inf).min(axis=1) for side in (window.offsets < 0, window.offsets > 0)
    )
    distance = np.minimum(before, after)
    towards = np.where(before <= after, -1, 1)[:, None] * window.offsets
    behind_a_no = (is_no & (towards > 0) & (towards < distance[:, None])).sum(axis=1) * np.isfinite(distance)
    for clip, graph_distance in _other_ways_to_hits(space, radius).items():
        row = min(int(clips.searchsorted(clip)), len(clips) - 1)
        if clips[row] == clip and graph_distance < distance[row]:
            distance[row] = max(1, graph_distance)

    # A thing in the same place in the next clip is the same thing, so its views and its labels carry over.
    boxes = regions.records["box"]
    pooled, weight = np.zeros_like(likeness), np.zeros_like(likeness)
    continues_hit, continues_no, like_near_hit = (np.zeros_like(likeness) for _ in range(3))
    for column in np.flatnonzero(steps <= 2):
        others, step = rows[:, column], steps[column]
        there = (others >= 0)[:, None, None] & filled[others][:, None, :]
        same = there & (share_of_smaller(_widened(boxes, step)[:, :, None], boxes[others][:, None, :]) > 0.25)
        # Clips asked about later were judged with this clip's own label in hand.
        fair = (asked_at[others] <= asked_at) | (answers == Answer.NONE)
        views = (
            same * (solid[others] * (fair & ~known[:, column])[:, None] + 0.02 * (step == 0))[:, None, :] / (1 + step)
        )
        pooled += (views * likeness[others][:, None, :]).sum(axis=2)
        weight += views.sum(axis=2)
        for clue, kind, amount in ((continues_hit, is_hit, targets), (continues_no, is_no, solid)):
            carried = (same * amount[others][:, None, :]).max(axis=2) * kind[:, column, None] / max(1, step)
            np.maximum(clue, carried, out=clue)
    likeness[:] = pooled / np.maximum(weight, 1e-6)
    target_looks = looks[np.arange(len(clips)), (targets * (1 + solid)).argmax(axis=1)]
    for column in np.flatnonzero(steps <= 12):
        near = np.flatnonzero(is_hit[:, column] & (rows[:, column] >= 0))
        similarity = np.einsum("csd,cd->cs", looks[near], target_looks[rows[near, column]])
        like_near_hit[near] = np.maximum(like_near_hit[near], np.exp(-4 * KERNEL_SHARPNESS * (1 - similarity)))

    near_hit = np.exp(-(distance - 1) / 4)[:, None]
    columns: list[ArrayLike] = [
        1.0, np.clip(regions.strengths, -0.5, 2), solid, regions.records["persistence"] / 255,
        regions.records["lasting"], likeness, solid * likeness, solid * novelty,
        (distance <= 1)[:, None], near_hit, np.exp(-distance / 15)[:, None], np.exp(-(before + after - 2) / 6)[:, None],
        np.minimum(behind_a_no, 5)[:, None] / 5, solid * near_hit, like_near_hit, continues_hit, continues_no,
    ]  # fmt: skip
    values = np.stack([np.broadcast_to(column, filled.shape) for column in columns], axis=-1).astype(np.float32)
    return Clues(clips, regions, values, looks)


class _Window:
    """Each clip's neighbours in time, one column for each offset."""

    def __init__(self, space: SearchSpace, clips: Indexes) -> None:
        self.offsets = np.arange(-WINDOW, WINDOW + 1)
        wanted = clips[:, None] + self.offsets
        self.clips = np.clip(wanted, 0, len(space.answers) - 1)
        links = space.graph.linked[self.clips] & (wanted == self.clips)
        earlier = np.logical_and.accumulate(links[:, WINDOW - 1 :: -1], axis=1)[:, ::-1]
        later = np.logical_and.accumulate(links[:, WINDOW:-1], axis=1)
        joined = np.hstack([earlier, np.ones((len(clips), 1), bool), later])
        self.known = joined & (space.asked_at[self.clips] < space.asked_at[clips][:, None])
        rows = np.minimum(clips.searchsorted(self.clips), len(clips) - 1)
        self.rows = np.where(joined & (clips[rows] == self.clips), rows, -1)  # -1 where no regions were read


def _other_ways_to_hits(space: SearchSpace, radius: float) -> dict[int, float]:
    graph = space.graph
    if not graph.edges and not graph.same_moments:
        return {}
    reached = graph.within(space.positives.tolist(), radius)
    return {clip: distance for clip, distance in reached.items() if space.available[clip]}


def _widened(boxes: NDArray[np.uint8], steps: int) -> Floats:
    """Room for a thing to have moved."""
    return np.asarray(boxes + np.array([-1, -1, 1, 1], np.float32) * 10 * steps, np.float32)


def _targets(regions: Regions, looks: Floats, answers: NDArray[np.int8]) -> Floats:
    """Which regions of each positive clip are the target: the strongest, unless it is just like a rejected thing."""
    hits = np.flatnonzero(answers >= Answer.HARD)
    rejected = looks[(answers == Answer.NO)[:, None] & regions.filled & (regions.strengths > 0.35)][-MAX_REFERENCES:]
    merit = np.where(regions.filled, regions.strengths, -np.inf)
    if len(rejected) and len(hits):
        similarity = (looks[hits] @ rejected.T).max(axis=2)
        merit[hits] -= 8 * np.maximum(similarity - 0.85, 0)
    return (regions.same_place_as(merit.argmax(axis=1)) & (answers >= Answer.HARD)[:, None]).astype(np.float32)


def _likeness(
    looks: Floats,
    filled: NDArray[np.bool_],
    solid: Floats,
    targets: Floats,
    answers: NDArray[np.int8],
    asked_at: NDArray[np.int32],
) -> tuple[Floats, Floats]:
    """A Gaussian process on looks: how like the finds a region is, and how unlike everything labelled."""
    from scipy.linalg import cholesky, solve_triangular

    trust = np.where((answers == Answer.NO)[:, None], filled * (0.1 + solid), targets * (0.05 + solid))
    rows, slots = np.nonzero(trust)
    kept = np.argsort(-trust[rows, slots], kind="stable")[:MAX_REFERENCES]
    kept = kept[np.argsort(asked_at[rows[kept]], kind="stable")]
    rows, slots = rows[kept], slots[kept]
    likeness, novelty = np.zeros(filled.shape, np.float32), np.ones(filled.shape, np.float32)
    if not len(rows):
        return likeness, novelty
    references = looks[rows, slots]
    noise = np.diag(LABEL_NOISE / trust[rows, slots])
    factor = cholesky(np.exp(-KERNEL_SHARPNESS * squared_distances(references, references)) + noise, lower=True)
    factor = factor.astype(np.float32)
    surprises = solve_triangular(factor, targets[rows, slots] - SHARE_OF_TARGETS, lower=True)
    loadings = solve_triangular(
        factor, np.exp(-KERNEL_SHARPNESS * squared_distances(references, looks[filled])), lower=True
    )
    # With references in the order of asking, a Cholesky factor's first rows are the model as it then stood.
    loadings *= asked_at[rows][:, None] < np.broadcast_to(asked_at[:, None], filled.shape)[filled]
    likeness[filled] = surprises @ loadings
    novelty[filled] = 1 - np.einsum("rq,rq->q", loadings, loadings)
    return likeness, novelty
