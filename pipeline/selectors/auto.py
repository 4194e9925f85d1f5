"""The default selector: one chance of a find for each clip, from its score, its look and the labels around it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...configs.settings import Start
from ...labels.entries import Answer
from ...labels.reasons import Reason
from ...models.regions import Floats, confidence, share_of_smaller
from .baselines import Rank
from .clues import CLUES, Clues, gather_clues
from .neighbours import Indexes, smallest
from .selector import Selector, near
from .space import Pick, SearchSpace

# Where the weights start. benchmarks/fit_auto.py fits them, on archives that no reported target comes from.
# Those hold no bird that sits still, so the fit's harsh view of `lasting` (-2.3) is softened.
PRIOR = {
    "constant": -6.75, "strength": 1.25, "solid": 1.6, "persistence": -0.65, "lasting": -1.0, "likeness": 1.4,
    "solid_likeness": 5.3, "solid_novelty": 3.15, "next_to_hit": 0.8, "near_hit": 1.55, "far_hit": 0.65,
    "between_hits": 0.25, "behind_a_no": 0.45, "solid_near_hit": 0.0, "like_near_hit": 1.1, "continues_hit": 0.0,
    "continues_no": -2.65,
}  # fmt: skip
PRIOR_FIRMNESS = 4.0  # one over the variance of each weight before the archive has its say
# The default detector's score only draws up the shortlist: beside likeness it measured as adding nothing.
OUTSIDE_SCORE_WEIGHT = 0.8
SHORTLIST = 1500
MAX_LABELLED = 4000
MAX_WEIGHED_PICKS = 3000
SAME_EVENT_PENALTY, LOOK_ALIKE_PENALTY = 3.0, 1.0
FAIR_SHARE = 0.1  # of all labels, split evenly, is the least that a deployment gets


@dataclass
class Auto(Selector):
    start: Start
    radius: float
    answers_between_plans = 6

    def select(self, space: SearchSpace, count: int, rng: np.random.Generator) -> list[Pick]:
        rank = Rank(self.start)
        is_random = self.start == "random" and not len(space.positives)
        is_video = space.regions(np.zeros(0, np.int64)) is not None
        if not is_video or (not space.knows_target and (is_random or not space.answers.any())):
            return rank.select(space, count, rng)
        clues, offsets = shortlist_clues(space, min(count, MAX_WEIGHED_PICKS), self.radius)
        logits = np.where(_usable(clues), clues.values @ fit_weights(space, clues), -np.inf) + offsets[:, None]
        picks = _pick(space, clues, logits, min(count, MAX_WEIGHED_PICKS))
        if len(picks) < count:
            taken = {pick.clip for pick in picks}
            picks += [pick for pick in rank.select(space, count, rng) if pick.clip not in taken]
        return picks[:count]

    def after_answer(self, space: SearchSpace, clip: int, answer: Answer) -> list[Pick]:
        """The adjoining clips come at once. Farther ones are weighed with the rest."""
        return near(space, [clip], min(1, self.radius)) if answer >= Answer.HARD else []

    def describe(self) -> str:
        return "rarefind's auto selector, which weighs change, likeness to labelled clips and nearness to finds"


def _usable(clues: Clues) -> NDArray[np.bool_]:
    """A clip with no features still has its neighbours' clues, in its first slot."""
    usable = clues.regions.filled.copy()
    usable[:, 0] = True
    return usable


def shortlist_clues(space: SearchSpace, count: int, radius: float) -> tuple[Clues, Floats]:
    """Clues for the clips worth weighing and for labelled ones, and what the detector's score adds to each."""
    available, scores, size = space.available, space.scores, max(SHORTLIST, 2 * count)
    reached = space.graph.within(space.positives.tolist(), radius)
    close = np.array([clip for clip in reached if available[clip]], np.int64)
    groups = [smallest(-scores, available, size), smallest(-space.strengths, available, size)]
    groups += [close[:size], close[np.argsort(-scores[close], kind="stable")[: size // 2]]]
    edges = [*space.deployment_starts.tolist(), len(scores)]
    for first, stop in pairwise(edges):
        groups.append(first + smallest(-scores[first:stop], available[first:stop], 3))
    for labelled in (space.positives, np.flatnonzero(space.answers == Answer.NO)):
        groups.append(labelled[np.argsort(space.asked_at[labelled], kind="stable")[-MAX_LABELLED // 2 :]])
    clips = np.unique(np.concatenate(groups))
    regions = space.regions(clips)
    assert regions is not None
    bounded = np.clip(scores[clips], 1e-3, 1 - 1e-3)
    weight = OUTSIDE_SCORE_WEIGHT * space.outside_knowledge
    return gather_clues(space, clips, regions, radius), (weight * (np.log(bounded / (1 - bounded)) + 3)).astype(
        np.float32
    )


def fit_weights(space: SearchSpace, clues: Clues) -> Floats:
    """Logistic regression, drawn towards the prior. This is where the archive shows how far its visits reach."""
    prior = np.array([PRIOR[name] for name in CLUES])
    answers = space.answers[clues.clips]
    rows = np.flatnonzero(answers >= Answer.NO)
    slots = np.where(_usable(clues), clues.values @ prior, -np.inf)[rows].argmax(axis=1)
    inputs, outcomes, weights = clues.values[rows, slots], answers[rows] >= Answer.HARD, prior.copy()
    for _ in range(12):  # Newton's method, in steps short enough not to overshoot
        chances = confidence(inputs @ weights)
        gradient = inputs.T @ (chances - outcomes) + PRIOR_FIRMNESS * (weights - prior)
        curvature = (inputs.T * chances * (1 - chances)) @ inputs + PRIOR_FIRMNESS * np.eye(len(prior))
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(1.0, np.abs(step).max())
    return weights.astype(np.float32)


def _pick(space: SearchSpace, clues: Clues, logits: Floats, count: int) -> list[Pick]:
    """Best first. Answers come back only with the list, so near-copies of a doubtful pick wait for the next one."""
    rows = np.flatnonzero(space.available[clues.clips])
    slots = logits[rows].argmax(axis=1)
    clips, merit, values = clues.clips[rows], logits[rows, slots].astype(np.float64), clues.values[rows, slots]
    looks, boxes = clues.looks[rows, slots], clues.regions.records["box"][rows, slots]
    doubt, waiting = 1 - confidence(merit), np.zeros(len(rows))
    deployments = space.deployment_starts.searchsorted(clips, side="right") - 1
    owed = _owed(space, count)
    picks: list[Pick] = []
    for place in range(min(count, len(rows))):
        standing = merit - waiting
        best, reason = int(standing.argmax()), None
        if place % 10 == 9 and (due := (owed[deployments] >= 1) & np.isfinite(merit)).any():
            best, reason = int(np.where(due, standing, -np.inf).argmax()), Reason.SHARE
        picks.append(Pick(int(clips[best]), reason or _reason(values[best], space.knows_target)))
        owed[deployments[best]] -= 1
        close = np.flatnonzero(np.abs(clips - clips[best]) <= 3)
        same_event = close[share_of_smaller(boxes[close], boxes[best] + np.array([-10, -10, 10, 10])) > 0.25]
        waiting[same_event] += SAME_EVENT_PENALTY * doubt[best]
        waiting += LOOK_ALIKE_PENALTY * doubt[best] * np.exp(-24 * (1 - looks @ looks[best]))
        merit[best] = -np.inf
    return picks


def _owed(space: SearchSpace, count: int) -> Floats:
    """How many labels each deployment lacks of its minimum share, so that a new plant is not passed over."""
    labelled: Indexes = np.add.reduceat(space.answers != Answer.NONE, space.deployment_starts, dtype=np.int64)
    return np.asarray(np.ceil(FAIR_SHARE * (labelled.sum() + count) / len(labelled)) - labelled, np.float32)


def _reason(values: Floats, knows_target: bool) -> Reason:
    clue = dict(zip(CLUES, values, strict=True))
    if clue["near_hit"] > 0.12:
        return Reason.NEAR
    if clue["solid_novelty"] > 0.5 and clue["likeness"] < 0.1:
        return Reason.NOVEL
    return Reason.SCORE if knows_target else Reason.UNUSUAL
