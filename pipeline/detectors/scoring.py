"""Each clip's score: the default detector's, or a full detector's where one has been run."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from ...clips.timeline.timeline import Clips
from ...models.regions import Box, Floats
from .default import DefaultDetector
from .rescoring import Rescoring


class Sighting(NamedTuple):
    """Where and when in a clip the detector is most confident."""

    seconds: float
    box: Box


class Finding(NamedTuple):
    rank: float  # as in `Scores.ranking`
    sighting: Sighting | None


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

    def findings(self, clips: Clips) -> dict[int, Finding]:
        """By clip, without scoring any other."""
        detections = next(self.default.score(clips))
        ranks = np.zeros(len(self.default.features), np.float32)
        ranks[clips] = np.nan_to_num(detections["score"])
        if self.rescoring:
            ranks = self.rescoring.ranked_with(ranks)
        return {
            clip: Finding(float(ranks[clip]), self._sighting(clip, detection))
            for clip, detection in zip(clips.tolist(), detections, strict=True)
        }

    def sighting(self, clip: int) -> Sighting | None:
        return self._sighting(clip, self._by_default(clip))

    def sightings(self, clips: Clips) -> list[Sighting | None]:
        return list(map(self._sighting, clips.tolist(), next(self.default.score(clips))))

    def _sighting(self, clip: int, by_default: np.void) -> Sighting | None:
        if self.rescoring and (found := self.rescoring.sighting(clip)):
            return Sighting(*found)
        left, top, right, bottom = by_default["box"].tolist()
        return None if np.isnan(left) else Sighting(float(by_default["seconds"]), (left, top, right, bottom))

    def _by_default(self, clip: int) -> np.void:
        return cast(np.void, next(self.default.score(np.array([clip])))[0])

    @property
    def outside_knowledge(self) -> bool:
        start = self.default.setup.head_start
        return bool(self.rescoring or start.head or start.examples)
