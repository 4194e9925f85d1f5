"""Each clip's score: the default detector's, or a full detector's where one has been run."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ...models.regions import Box, Floats
from .detectors.default import DefaultDetector
from .detectors.rescoring import Rescoring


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
        scores = self.default.ratings["scores"]
        return self.rescoring.combined_with(scores) if self.rescoring else scores

    def of(self, clip: int) -> float:
        """Covering needs no scores, so the whole archive is not scored just to fill in its list."""
        return float(self.values[clip] if self.rescoring else self._by_default(clip)["score"])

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
