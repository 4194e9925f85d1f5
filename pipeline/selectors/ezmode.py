"""EZMODE as published.

1. Init: label a first sample, until it holds an easy positive.
2. Subset and train: drop the hard positives, and train the detector on the other labels.
3. Select: ask about the K top scores in order. After each positive, easy or hard, ask about every unlabelled clip
   within R of it, and repeat from each new positive (distance sampling).
4. Go back to 2.

The loop does step 4: it calls `select` again once those K, and all that they opened, are answered.
"""

from dataclasses import dataclass

import numpy as np

from ...configs.settings import Start
from ...labels.entries import Answer
from .baselines import top_scores
from .first_sample import first_sample
from .selector import Selector, near
from .space import Pick, SearchSpace


@dataclass
class Ezmode(Selector):
    start: Start
    radius: float  # R
    ranks_by_score = True

    def select(self, space: SearchSpace, count: int, rng: np.random.Generator) -> list[Pick]:
        if not space.knows_target:
            return first_sample(self.start, space, count, rng)  # step 1
        return top_scores(space, count)  # steps 2 and 3, with K = count

    def after_answer(self, space: SearchSpace, clip: int, answer: Answer) -> list[Pick]:
        return near(space, [clip], self.radius) if answer >= Answer.HARD else []

    def left_open(self, space: SearchSpace) -> list[Pick]:
        """A list's answers come back late, so the next list starts with their distance sampling."""
        return near(space, space.positives.tolist(), self.radius)

    def describe(self) -> str:
        return f"EZMODE (the top scores, with distance sampling within {self.radius:g} clips of each find)"
