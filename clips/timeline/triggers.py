"""Cameras that record only when something sets them off. Their effort is the time that they stood ready."""

from collections.abc import Sequence

import numpy as np

from ..catalogue import Video
from ..moments import Doubt
from ..spans import Span, joined, without
from .pace import has_triggers_between_checks

LONGEST_TRIGGER_S = 125  # the usual recording is no longer than this
SAME_TRIGGER_S = 2
MOST_FILMED_SHARE = 0.05
# A few short files are as likely to be samples of a longer recording, unless they lie very far apart.
MANY_TRIGGERS = 5
FAR_APART_S = 12 * 3600
SCHEDULE_SLACK_S = 10


def _filmed(videos: Sequence[Video]) -> list[Span]:
    """The clock times that the footage covers."""
    return [
        (start_s, start_s + SAME_TRIGGER_S if video.is_photo else video.end_epoch_s or start_s)
        for video in videos
        if (start_s := video.start_epoch_s) is not None
    ]


def looks_triggered(videos: Sequence[Video]) -> bool:
    """Short recordings at no fixed times, which fill little of the time between the first and the last."""
    if any(video.is_time_lapse for video in videos):
        return False
    if 2 * sum(video.real_s > LONGEST_TRIGGER_S for video in videos) > len(videos):
        return False
    believed = [video for video in videos if Doubt.RESET not in video.doubts] or videos
    triggers = joined((start_s, end_s + SAME_TRIGGER_S) for start_s, end_s in _filmed(believed))
    if len(triggers) < 2:
        return False
    starts_s, ends_s = np.array(triggers).T
    lengths_s, whole_s, steps_s = ends_s - starts_s, ends_s[-1] - starts_s[0], np.diff(starts_s)
    if lengths_s.sum() > MOST_FILMED_SHARE * whole_s or np.median(lengths_s) > LONGEST_TRIGGER_S:
        return False
    on_schedule = len(steps_s) > 1 and np.mean(abs(np.diff(steps_s)) <= SCHEDULE_SLACK_S) > 0.6
    if on_schedule:
        return has_triggers_between_checks(starts_s)
    return len(triggers) >= MANY_TRIGGERS or bool(whole_s >= FAR_APART_S)


def working_spans(videos: Sequence[Video], outages: Sequence[Span]) -> list[Span]:
    """Clock times from set-up to retrieval, less the outages. An end that nobody has given is infinite."""
    return without([videos[0].deployment.epochs_s], outages)
