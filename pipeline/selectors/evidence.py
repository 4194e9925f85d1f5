"""What a selector may know: arrays over numbered clips, and nothing of video or files."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...configs.settings import Settings
from ...labels.entries import Answer
from ...models.detectors.head import Regions
from .covering import NearestPositive
from .graph import ProximityGraph
from .neighbours import Floats, Indexes, Points, kth_neighbour_distance

NEVER = np.iinfo(np.int32).max


class Reason(StrEnum):
    """Why a clip was chosen. These words are stored in the log, and read back."""

    UNUSUAL = "unusual change"
    RANDOM = "random"
    SCORE = "high score"
    NEAR = "near a find"
    COVERING = "looks like a find (covering)"
    NOVEL = "unlike anything labelled"
    SHARE = "best of a deployment with few labels"
    EDGE = "edge of a visit"
    HOLE = "hole in a visit"
    DISPUTED = "people disagree"
    AUDIT = "audit"


class Pick(NamedTuple):
    clip: int
    reason: str
    stratum: int | None = None  # in an audit


class Evidence(ABC):
    def __init__(self, settings: Settings, points: Points, available: NDArray[np.bool_]) -> None:
        self.settings, self.points, self.available = settings, points, available
        self.answers = np.zeros(len(available), np.int8)
        self.asked_at = np.full(len(available), NEVER, np.int32)  # each labelled clip's place in the order of asking
        self.by_covering = np.zeros(len(available), bool)
        self._asked_count = 0
        self._nearest: dict[bool, NearestPositive] = {}

    def record(self, picks: Sequence[Pick], answers: Sequence[Answer]) -> None:
        """Take in answers. The scores stay as they are until `retrain`."""
        clips = np.array([pick.clip for pick in picks], np.int64)
        self.answers[clips] = answers
        self.available[clips] = self.answers[clips] == Answer.NONE
        self.by_covering[clips] = [pick.reason == Reason.COVERING for pick in picks]
        self.asked_at[clips] = np.where(self.available[clips], NEVER, self._asked_count + np.arange(len(clips)))
        self._asked_count += len(clips)

    def retrain(self) -> None:
        self.__dict__.pop("scores", None)

    @property
    def positives(self) -> Indexes:
        return np.flatnonzero(self.answers >= Answer.HARD)

    @cached_property
    def scores(self) -> Floats:
        return self.compute_scores()

    @abstractmethod
    def compute_scores(self) -> Floats:
        """Every clip's highest confidence, from a detector trained on the answers so far."""

    @property
    def knows_target(self) -> bool:
        """Whether the scores say anything about the target yet."""
        return bool((self.answers == Answer.YES).any())

    @property
    def outside_knowledge(self) -> bool:
        """Whether the scores know something that the labelled regions do not: a full detector, or a head start."""
        return False

    @cached_property
    def graph(self) -> ProximityGraph:
        return ProximityGraph(np.zeros(len(self.answers), bool))

    @cached_property
    def deployment_starts(self) -> Indexes:
        return np.zeros(1, np.int64)

    def hours(self) -> Indexes:
        """Each clip's hour, counted so that 24 make a day."""
        return np.zeros(len(self.answers), np.int64)

    def regions(self, clips: Indexes) -> Regions | None:
        """None for data that is not video."""
        return None

    @cached_property
    def strengths(self) -> Floats:
        """How unusual each clip's most changed region is for its camera."""
        return np.zeros(len(self.answers), np.float32)

    @cached_property
    def radii(self) -> Floats:
        return kth_neighbour_distance(self.points, self.settings.covering.neighbours)

    def distances_to(self, positives: Indexes, adaptive: bool) -> Floats:
        if adaptive not in self._nearest:
            self._nearest[adaptive] = NearestPositive(self.points)
        self._nearest[adaptive].update(positives)
        return self._nearest[adaptive].distances
