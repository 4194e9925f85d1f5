"""Visits, from the positive clips and the second pass."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from ..clips.catalogue import Video
from ..clips.timeline import Timeline
from .entries import Answer, VisitCheck
from .label_set import LabelSet
from .merging import Check, Find, MergedVisit, merge_visits
from .reasons import Reason


class Edge(Enum):
    """How well the start or the end of a visit is known. The values are only ever shown."""

    CHECKED = "checked"
    UNCHECKED = "unchecked"
    CUT = "recording ends"


@dataclass(frozen=True)
class Visit:
    name: str
    video: Video  # where it starts
    last_video: Video
    start_run_s: float
    end_run_s: float
    clips: list[int]  # the positive ones
    details: dict[str, str]
    start_edge: Edge
    end_edge: Edge

    @property
    def start_s(self) -> float:
        return max(0.0, self.video.from_run(self.start_run_s))

    @property
    def end_s(self) -> float:
        return self.last_video.from_run(self.end_run_s)

    @property
    def duration_s(self) -> float:
        return self.end_run_s - self.start_run_s


def visit_name(video: Video, start_s: float) -> str:
    return f"v{video.row.fingerprint[:8]}-{round(start_s * video.grid.speed, 2):.10g}"


def checks_by_run(labels: LabelSet) -> dict[int, list[Check]]:
    """The latest word on each visit."""
    latest: dict[str, VisitCheck] = {}
    for entry in labels.of_kind(VisitCheck):
        latest.pop(entry.visit, None)
        latest[entry.visit] = entry
    checks = defaultdict(list)
    for name, entry in latest.items():
        if (video := labels.timeline.by_id.get(entry.video_id)) and not entry.merged:
            covers = entry.covers
            reach = (video.in_run(covers[0]), video.in_run(covers[1])) if covers else None
            span = video.in_run(entry.start_s), video.in_run(entry.end_s)
            checks[video.run].append(Check(name, *span, entry.details, reach))
    return checks


def find_visits(labels: LabelSet, gap_s: float) -> list[Visit]:
    timeline, checks, visits = labels.timeline, checks_by_run(labels), []
    for run, finds in _unbroken_stretches(labels):
        videos = timeline.runs[run]
        offsets = [video.run_offset_s for video in videos]
        for merged in merge_visits(finds, checks[run], gap_s):
            first = videos[max(0, bisect_right(offsets, merged.start_s + 1e-3) - 1)]
            last = videos[max(0, bisect_left(offsets, merged.end_s - 1e-3) - 1)]
            clips, span = [find.clip for find in merged.finds], (merged.start_s, merged.end_s)
            visits.append(Visit(merged.name, first, last, *span, clips, merged.details, *_edges(labels, merged)))
    return visits


def _unbroken_stretches(labels: LabelSet) -> Iterator[tuple[int, list[Find]]]:
    """The finds, parted wherever the recording has a gap or an exclusion."""
    timeline, finds, run = labels.timeline, list[Find](), 0
    clips = np.flatnonzero(labels.positive & ~labels.excluded)
    stretches = np.flatnonzero(~timeline.linked | labels.excluded).searchsorted(clips).tolist()
    for place, clip in enumerate(clips.tolist()):
        video, (start_s, end_s) = timeline.locate(clip)
        # A person's word that the visit went on outweighs the scan's failure to read that part.
        unread_but_labelled = (
            bool(finds) and finds[-1].clip == clip - 1 and not timeline.seen[clip - 1 : clip + 1].all()
        )
        if finds and (video.run != run or (stretches[place] != stretches[place - 1] and not unread_but_labelled)):
            yield run, finds
            finds = []
        end_s = video.grid.reach(clip - video.first_clip)[1]
        run, order = video.run, min(entry.id for entry in labels.opinions[clip].values())
        finds.append(Find(clip, video.in_run(start_s), video.in_run(end_s), order, visit_name(video, start_s)))
    if finds:
        yield run, finds


def _outer_clips(timeline: Timeline, clips: Sequence[int]) -> tuple[int | None, int | None]:
    before, after = clips[0] - 1, clips[-1] + 1
    return before if before >= 0 and timeline.linked[before] else None, after if timeline.linked[after - 1] else None


def _edges(labels: LabelSet, visit: MergedVisit) -> tuple[Edge, Edge]:
    outer = _outer_clips(labels.timeline, [find.clip for find in visit.finds])
    start, end = (
        Edge.CUT if clip is None else Edge.CHECKED if is_set or labels.answers[clip] >= Answer.NO else Edge.UNCHECKED
        for clip, is_set in zip(outer, (visit.start_is_set, visit.end_is_set), strict=True)
    )
    return start, end


def unfinished_clips(visits: Sequence[Visit], timeline: Timeline) -> dict[int, Reason]:
    """The clips at each visit's unchecked edges and between its finds, in time order."""
    reasons: dict[int, Reason] = {}
    for visit in visits:
        for clip, edge in zip(_outer_clips(timeline, visit.clips), (visit.start_edge, visit.end_edge), strict=True):
            if clip is not None and edge is Edge.UNCHECKED:
                reasons[clip] = Reason.EDGE
        reasons |= dict.fromkeys(range(visit.clips[0], visit.clips[-1]), Reason.HOLE)
    return dict(sorted(reasons.items()))
