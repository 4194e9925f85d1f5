"""Where a full read is most wanted: around finds, and then where a detector has seen something."""

import numpy as np

from ...labels.entries import Answer
from ...models.regions import Floats
from ..detectors.learned import scores_of
from ..state.snapshot import Snapshot
from ..store.workspace import Workspace

FIND = 2.0  # above any score
# Key frames show the middle of a visit more often than its ends, which may lie in the next stretch.
REACH_CLIPS, FADING = 2, 0.8


def promise_of(workspace: Workspace) -> Floats:
    """For each clip, over all the targets that anyone is looking for."""
    promise = np.zeros(workspace.timeline.clip_count, np.float32)
    for target in workspace.targets():
        snapshot = Snapshot(workspace, target)
        if target == workspace.settings.target or snapshot.labels.opinions or workspace.target_folder(target).exists():
            labels = snapshot.labels
            own = np.where(labels.positive, FIND, np.where(labels.answers == Answer.NO, 0, scores_of(snapshot).ranking))
            np.maximum(promise, np.where(labels.excluded, 0, own), out=promise)
    for _ in range(REACH_CLIPS):
        beside = np.float32(FADING) * promise
        np.maximum(promise[1:], beside[:-1], out=promise[1:])
        np.maximum(promise[:-1], beside[1:], out=promise[:-1])
    return promise
