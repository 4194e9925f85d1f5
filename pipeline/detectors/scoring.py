"""Each clip's score: the default detector's, or a full detector's where one has been run."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ...models.regions import Box, Floats
from .default import DefaultDetector
from .rescoring import Rescoring


class Sighting(NamedTuple):
    """Where and when in a clip the detector is most confident."""

    seconds: float
    box: Box


@dataclass
class Scores:
    default: DefaultDetector
    rescoring: Rescoring | None

    @cached_property
    def values(self) -> Floats:
        """Each clip's confidence, as its detector gave it. NaN where none has, which is not the same as low."""
        values = np.where(self.default.features.has_features, self.default.ratings["scores"], np.float32(np.nan))
        if self.rescoring:
            values[self.rescoring.clips] = self.rescoring.detections["score"]
        return values

    @cached_property
    def ranking(self) -> Floats:
        """For putting clips in order, and nothing else: no threshold means anything here."""
        scores = np.nan_to_num(self.default.ratings["scores"])
        return self.rescoring.ranked_with(scores) if self.rescoring else scores

    def of(self, clip: int) -> float:
        """Covering needs no scores, so the whole archive is not scored just to fill in its list."""
        if self.rescoring:
            return float(self.values[clip])
        return float(self._by_default(clip)["score"]) if self.default.features.has_features[clip] else math.nan

    def sighting(self, clip: int) -> Sighting | None:
        if self.rescoring and (found := self.rescoring.sighting(clip)):
            return Sighting(*found)
        detection = self._by_default(clip)
        left, top, right, bottom = detection["box"].tolist()
        return None if np.isnan(left) else Sighting(float(detection["seconds"]), (left, top, right, bottom))

    def _by_default(self, clip: int) -> np.void:
        return cast(np.void, next(self.default.score(np.array([clip])))[0])

    @property
    def outside_knowledge(self) -> bool:
        start = self.default.setup.head_start
        return bool(self.rescoring or start.head or start.examples)
