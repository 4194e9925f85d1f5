"""The live page's charts: finds against labels, and each deployment's footage as a line with its labels on it."""

from typing import Any

import numpy as np

from ...labels.entries import Answer
from ..loop.snapshot import Snapshot
from ..selectors.space import History

MAX_TIMELINES, MAX_MARKS, CURVE_POINTS = 40, 150, 100


def charts(snapshot: Snapshot, history: History) -> dict[str, Any]:
    clips = np.array([clip for clip in history.reasons if history.answers[clip]], np.int64)
    found = history.answers[clips] >= Answer.HARD
    finds, timelines = np.append(0, found.cumsum()), []
    for name, (_, own) in list(snapshot.timeline.deployments.items())[:MAX_TIMELINES]:
        rows = np.flatnonzero((clips >= own.start) & (clips < own.stop))
        places = (clips[rows] - own.start) * MAX_MARKS // len(own) + MAX_MARKS * found[rows]  # finds are drawn last
        shown = rows[np.unique(places, return_index=True)[1]]
        timelines.append({"name": name, "marks": [_mark(snapshot, int(clips[r]), bool(found[r]), own) for r in shown]})
    curve = [[int(n), int(finds[n])] for n in np.unique(np.linspace(0, len(clips), CURVE_POINTS).astype(int))]
    return {"labels": len(clips), "finds": int(finds[-1]), "curve": curve, "timelines": timelines}


def _mark(snapshot: Snapshot, clip: int, found: bool, own: range) -> dict[str, Any]:
    video, (start_s, _) = snapshot.timeline.locate(clip)
    text = video.clock(start_s) or f"{video.file_at(start_s)} at {start_s:g} s"
    return {"at": (clip - own.start) / len(own), "clip": str(snapshot.clip_id(clip)), "found": found, "text": text}
