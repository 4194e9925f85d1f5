"""What every selector does."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...labels.entries import Answer
from ...labels.reasons import Reason
from .space import Pick, SearchSpace


@dataclass
class Selector(ABC):
    """Its fields are its parameters. Each is filled in from the setting of that name, and stored with every list."""

    # Where answers come at once: retrain and choose again after this many, and not only when a round is used up.
    answers_between_trainings: ClassVar[int | None] = None
    is_steered: ClassVar[bool] = False  # between those, it chooses again after every answer
    ranks_by_score: ClassVar[bool] = False  # whether the detector's score decides what comes first

    @abstractmethod
    def select(self, space: SearchSpace, count: int, rng: np.random.Generator) -> list[Pick]:
        """Up to `count` available clips, the best first."""

    @abstractmethod
    def describe(self) -> str:
        """Completes "Clips were chosen by", in the report's methods."""

    def after_answer(self, space: SearchSpace, clip: int, answer: Answer) -> list[Pick]:
        """What to ask about straight away. The loop passes over those that are labelled."""
        return []

    def left_open(self, space: SearchSpace) -> list[Pick]:
        """What answers from earlier lists have opened, to be asked about first."""
        return []

    @property
    def parameters(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.init}


def near(space: SearchSpace, hits: Iterable[int], radius: float) -> list[Pick]:
    """Every clip within `radius` of a hit, nearest first."""
    return [Pick(clip, Reason.NEAR) for clip in space.graph.within(hits, radius)]
