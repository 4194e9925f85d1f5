"""The selectors that the others are measured against."""

from dataclasses import dataclass

import numpy as np

from ...configs.settings import Start
from ...labels.reasons import Reason
from .first_sample import first_sample, uniform
from .neighbours import smallest
from .selector import Selector
from .space import Pick, SearchSpace


@dataclass
class Uniform(Selector):
    def select(self, space: SearchSpace, count: int, rng: np.random.Generator) -> list[Pick]:
        return uniform(space, count, rng)

    def describe(self) -> str:
        return "uniform random sampling"


@dataclass
class Rank(Selector):
    start: Start
    ranks_by_score = True

    def select(self, space: SearchSpace, count: int, rng: np.random.Generator) -> list[Pick]:
        if not space.knows_target:
            return first_sample(self.start, space, count, rng)
        return top_scores(space, count)

    def describe(self) -> str:
        return "score alone"


def top_scores(space: SearchSpace, count: int) -> list[Pick]:
    return [Pick(clip, Reason.SCORE) for clip in smallest(-space.scores, space.available, count).tolist()]
