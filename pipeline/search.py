"""A project as its selectors see it: labels, scores, embeddings and the graph, cached where that pays."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..clips.catalogue import Video
from ..clips.grid import SLACK_S
from ..clips.timeline import Clips
from ..configs.io.digests import digest
from ..labels.entries import Answer
from ..models.detectors.head import Head, Regions
from ..models.regions import Box, box_of
from .detectors import default, starts
from .detectors.rescoring import Rescoring, load_rescoring
from .labelling.state import Labels
from .proximity import build_graph
from .runtime.progress import progress
from .selectors.covering import NearestPositive
from .selectors.evidence import Evidence, Pick
from .selectors.graph import ProximityGraph
from .selectors.neighbours import Floats, kth_neighbour_distance
from .store.workspace import Arrays, load_cache, save_cache

SCORES_VERSION = 1  # raise it when the head changes, so that cached scores are not reused


class Sighting(NamedTuple):
    """Where and when in a clip the detector is most confident."""

    seconds: float
    box: Box


def region_seconds(video: Video, start_s: float, region: np.void) -> float:
    """Just before the region's frame is shown, so that the next frame to be read is that one."""
    return max(0.0, start_s + (int(region["moment"]) - 0.5) / 65535 * video.grid.clip_s - SLACK_S / 2)


class Search(Evidence):
    """With `pretend`, it starts from no labels and keeps nothing that depends on them: that is a simulation."""

    def __init__(self, labels: Labels, *, pretend: bool = False, with_hard: bool = False) -> None:
        self.labels, self.workspace, self.timeline = labels, labels.workspace, labels.timeline
        self.features = default.FeatureCache(self.workspace, self.timeline)
        self._pretend, self._with_hard = pretend, with_hard
        available = self.timeline.seen & ~labels.excluded if pretend else labels.available()
        super().__init__(self.workspace.settings, self.features, available)
        if not pretend:
            self.answers[labels.watched], self.asked_at[labels.watched] = Answer.NO, -1
            picks = [Pick(clip, entry.reason) for clip, entry in labels.asked_in_order]
            self.record(picks, labels.answers[[pick.clip for pick in picks]].tolist())

    @cached_property
    def head_start(self) -> default.HeadStart:
        return default.HeadStart() if self._pretend else starts.load_start(self.workspace, self.labels.target)

    @cached_property
    def rescoring(self) -> Rescoring | None:
        return None if self._pretend else load_rescoring(self.labels)

    @cached_property
    def _head(self) -> Head:
        return default.train(self.features, self.answers, self.head_start, self._with_hard)

    @cached_property
    def by_default_detector(self) -> Arrays:
        def compute() -> Arrays:
            return default.score_all(self.features, self._head)

        if self._pretend or self.labels.as_of is not None:
            return compute()
        taught = [np.flatnonzero(self.answers == answer) for answer in (Answer.YES, Answer.NO)]
        start = starts.start_key(self.workspace, self.labels.target)
        key = digest(SCORES_VERSION, self.features.index.key, start, len(taught[0]), *taught)
        return self.workspace.cached(self.workspace.cache_path("scores", self.labels.target), key, compute)

    def retrain(self) -> None:
        super().retrain()
        self.__dict__.pop("_head", None)
        self.__dict__.pop("by_default_detector", None)

    def compute_scores(self) -> Floats:
        scores = self.by_default_detector["scores"]
        return self.rescoring.combined_with(scores) if self.rescoring else scores

    def _rated(self, clip: int, name: str) -> float:
        """Covering needs no scores, so the whole archive is not scored just to fill in its list."""
        if "by_default_detector" in self.__dict__:
            return float(self.by_default_detector[name][clip])
        return float(default.score(self.features, self._head, np.array([clip]))[name][0])

    def score_of(self, clip: int) -> float:
        return float(self.scores[clip]) if self.rescoring else self._rated(clip, "scores")

    def sighting(self, clip: int) -> Sighting | None:
        if self.rescoring and (found := self.rescoring.sighting(clip)):
            return Sighting(*found)
        region = self.features.records(np.array([clip]))[0, int(self._rated(clip, "slots"))]
        video, (start_s, _) = self.timeline.locate(clip)
        return Sighting(region_seconds(video, start_s, region), box_of(region)) if region["change"] > 0.02 else None

    @property
    def outside_knowledge(self) -> bool:
        return bool(self.rescoring or self.head_start.head or self.head_start.examples)

    @property
    def knows_target(self) -> bool:
        return super().knows_target or self.outside_knowledge

    @cached_property
    def graph(self) -> ProximityGraph:
        return build_graph(self.workspace, self.timeline)

    @cached_property
    def deployment_starts(self) -> Clips:
        return self.features.deployment_starts

    def hours(self) -> Clips:
        """By the clock where it is known. Otherwise the footage itself is counted off in hours."""
        by_count = np.arange(len(self.answers)) * self.settings.clips.seconds
        return np.asarray(
            np.where(np.isnan(self.timeline.epochs_s), by_count, self.timeline.epochs_s) // 3600, np.int64
        )

    def regions(self, clips: Clips) -> Regions:
        return self.features.regions(clips)

    @cached_property
    def strengths(self) -> Floats:
        return self.by_default_detector["strengths"].astype(np.float32)

    @cached_property
    def radii(self) -> Floats:
        neighbours = self.settings.covering.neighbours

        def compute() -> Arrays:
            with progress("Measuring density (once)", len(self.features)) as advance:
                return {"radii": kth_neighbour_distance(self.features, neighbours, advance=advance)}

        key = digest(self.features.index.key, neighbours)
        return self.workspace.cached(self.workspace.cache_path("density"), key, compute)["radii"]

    def distances_to(self, positives: Clips, adaptive: bool) -> Floats:
        if self._pretend:
            return super().distances_to(positives, adaptive)
        path = self.workspace.cache_path("nearest" if adaptive else "nearest-first", self.labels.target)
        if adaptive not in self._nearest:
            self._nearest[adaptive] = NearestPositive(self.points, **load_cache(path, self.features.index.key) or {})
        nearest = self._nearest[adaptive]
        with progress("Measuring distances to finds", len(self.features)) as advance:
            if nearest.update(positives, advance):
                save_cache(path, self.features.index.key, {"positives": positives, "distances": nearest.distances})
        return nearest.distances
