"""Visits that are kept from one answer to the next, so that a large study's screens open at once."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ..clips.timeline.timeline import Flags
from .entries import Entry
from .label_set import LabelSet
from .visits import Visit


class KnownVisits:
    """For one timeline. A deployment's visits are found again only when what was said of it has changed."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[list[Entry], list[Visit]]] = {}

    def visits(self, labels: LabelSet, find_among: Callable[[Flags], list[Visit]]) -> list[Visit]:
        timeline, known = labels.timeline, self._known
        said, visits = defaultdict[str, list[Entry]](list), defaultdict[str, list[Visit]](list)
        for entry in labels.entries:
            if video := timeline.by_id.get(entry.video_id):
                said[video.deployment.name].append(entry)
        changed = np.zeros(timeline.clip_count, bool)
        for name, entries in said.items():
            if name in known and known[name][0] == entries:
                visits[name] = known[name][1]
            else:
                _, clips = timeline.deployments[name]
                changed[clips.start : clips.stop] = True
        for visit in find_among(changed):
            visits[visit.video.deployment.name].append(visit)
        self._known = {name: (entries, visits[name]) for name, entries in said.items()}
        return [visit for name in timeline.deployments for visit in visits[name]]
