"""A project's cached regions and embeddings, by clip number."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....clips.catalogue import Video
from ....clips.grid import SLACK_S
from ....clips.timeline import Clips, Flags, Timeline
from ....configs.io.errors import RarefindError
from ....models.detectors.head import BLOCK_REGIONS, Regions
from ....models.regions import CLIP_RECORD, Floats, Records, embeddings_of
from ...store.features import NO_ROW, FeatureIndex
from ...store.workspace import Workspace

QUIET_CHANGE, QUIET_PRIOR_CLIPS = 2.45, 15  # what a camera with few clips is assumed to be like


SAMPLE_PER_DEPLOYMENT = 500


QUIET_CLIPS, QUIET_STRENGTH = 1000, 0.15


FULL_EMBEDDING_CLIPS, REDUCED_SIZE = 200_000, 64


FAR_AWAY = 10.0  # where a clip with no features lies, so that covering comes to it last


class FeatureCache:
    """Regions and embeddings by clip number."""

    def __init__(self, workspace: Workspace, timeline: Timeline) -> None:
        self._workspace, self._timeline = workspace, timeline
        self.deployment_starts = timeline.deployment_starts

    @cached_property
    def index(self) -> FeatureIndex:
        return FeatureIndex.of(self._timeline, self._workspace.footage.chunks(), self._workspace.backbone_digest)

    @cached_property
    def _rows(self) -> NDArray[np.int32]:
        if self._workspace.damaged_chunks():
            raise RarefindError(f"{self._workspace.features.path} is damaged. Run the scan again, which rebuilds it.")
        return self.index.rows

    @cached_property
    def has_features(self) -> Flags:
        return np.asarray(self._rows != NO_ROW)

    def records(self, clips: Clips | slice) -> Records:
        rows = self._rows[clips]
        if (rows != NO_ROW).all():
            return self._workspace.features.read(rows)["regions"]
        records = np.zeros(len(rows), CLIP_RECORD)
        records[rows != NO_ROW] = self._workspace.features.read(rows[rows != NO_ROW])
        return records["regions"]

    def __len__(self) -> int:
        return self._timeline.clip_count

    def __getitem__(self, clips: Any, /) -> Floats:
        """Clip embeddings: the look of each clip's most changed region."""
        first = self.records(clips)[:, 0]
        parts = (embeddings_of(part) for part in np.array_split(first, 1 + len(first) // BLOCK_REGIONS))
        looks = np.concatenate([part if self._axes is None else part @ self._axes for part in parts])
        looks[first["change"] == 0] = FAR_AWAY / np.sqrt(looks.shape[1])
        return looks

    @cached_property
    def _axes(self) -> Floats | None:
        """In a large archive, the main axes of the looks: measuring distances along all of them would take hours."""
        if len(self) <= FULL_EMBEDDING_CLIPS:
            return None
        sample = embeddings_of(self.records(spread(range(len(self)), 20_000))[:, 0])
        return np.ascontiguousarray(np.linalg.eigh(np.cov(sample.T))[1][:, -REDUCED_SIZE:], np.float32)

    @cached_property
    def _usual_change(self) -> Floats:
        """For each deployment, the change in an ordinary clip: passing, then lasting."""
        usual = []
        for _, clips in self._timeline.deployments.values():
            records = self.records(spread(clips, SAMPLE_PER_DEPLOYMENT))
            records = records[records["change"][:, 0] > 0]
            passing, lasting = (
                np.where(records["lasting"] == kind, records["change"], 0).max(axis=1) for kind in (0, 1)
            )
            quiet = max(1.0, np.quantile(np.append(passing, [QUIET_CHANGE] * QUIET_PRIOR_CLIPS), 0.4))
            usual.append([quiet, max(quiet, np.quantile(np.append(lasting, [0] * 6 * QUIET_PRIOR_CLIPS), 0.8))])
        return np.array(usual, np.float32).reshape(-1, 2)

    def regions(self, clips: Clips) -> Regions:
        records = self.records(clips)
        usual = self._usual_change[
            self.deployment_starts.searchsorted(clips, side="right")[:, None] - 1, records["lasting"]
        ]
        return Regions(records, np.log(np.maximum(records["change"].astype(np.float32), 0.01) / usual))

    @cached_property
    def sample(self) -> Regions:
        return self.regions(spread(range(len(self)), QUIET_CLIPS))

    @cached_property
    def quiet(self) -> Regions:
        """Ordinary background. It is chosen without looking at labels, so a hard label cannot reach training by it."""
        is_quiet = self.sample.strengths.max(axis=1) < QUIET_STRENGTH
        return Regions(self.sample.records[is_quiet], self.sample.strengths[is_quiet])


def spread(clips: range, count: int) -> Clips:
    return np.unique(np.linspace(clips.start, clips.stop - 1, min(count, len(clips))).astype(np.int64))


def region_seconds(video: Video, start_s: float, region: np.void) -> float:
    """Just before the region's frame is shown, so that the next frame to be read is that one."""
    return max(0.0, start_s + (int(region["moment"]) - 0.5) / 65535 * video.grid.clip_s - SLACK_S / 2)
