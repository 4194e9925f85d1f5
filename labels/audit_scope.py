"""An audit speaks only for the footage that it was drawn from, less what has been excluded since."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import numpy as np

from ..clips.timeline.reading import awaiting_clips
from ..clips.timeline.timeline import Flags, Timeline
from ..configs.io.wording import counted, named
from .label_set import LabelSet

NO_FAIR_SAMPLE = "That footage had been read first because it looked promising, so it is no fair sample of the rest."


class AuditDesign(TypedDict):
    """Stored when the sample is drawn."""

    id: str
    strata: list[tuple[int, int]]  # the size of each, and of its sample
    deployments: list[str]
    videos: list[int]
    # What was unread or excluded in those videos, as a video's id and a span. Format 1 did not keep it.
    left_out: NotRequired[list[tuple[int, float, float]]]
    is_picked: NotRequired[bool]  # some of it had been read ahead of the rest, because it looked promising
    # Only an audit of stretches has these:
    minutes: NotRequired[float]
    crowding: NotRequired[float]


@dataclass(frozen=True)
class Coverage:
    share: float  # of the clips that count as effort, or will when the scan has read them
    deployments_outside: Sequence[str]  # those with any footage that the audit does not speak for
    has_new_exclusions: bool
    is_picked: bool = False
    unopened_videos: int = 0  # of unknown length, so in no share

    def in_words(self) -> str:
        sentences = []
        if self.share < 1:
            sentences.append(
                f"It speaks only for the {self.percent} of today's footage that it was drawn from, and says nothing "
                f"of the rest, in {named(self.deployments_outside)}."
            )
            if self.is_picked:
                sentences.append(NO_FAIR_SAMPLE)
        if self.unopened_videos:
            sentences.append(
                f"It says nothing of the {counted(self.unopened_videos, 'video')} that the scan has not opened."
            )
        if self.has_new_exclusions:
            sentences.append("Footage that has been excluded since the draw is left out.")
        return " ".join(sentences)

    @property
    def percent(self) -> str:
        return f"{math.floor(1000 * self.share) / 10:g}%"


def clip_flags(count: int, ranges: Sequence[range]) -> Flags:
    flags = np.zeros(count, bool)
    for clips in ranges:
        flags[clips.start : clips.stop] = True
    return flags


def runs_of(flags: Flags, first: int = 0) -> list[range]:
    """Each unbroken run of set flags, numbered from `first`."""
    edges = first + np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [range(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def clips_to_audit(labels: LabelSet, deployments: Sequence[str]) -> Flags:
    timeline = labels.timeline
    scope = timeline.read & ~labels.excluded
    if deployments:
        scope &= clip_flags(timeline.clip_count, [timeline.deployment_clips(name) for name in deployments])
    return scope


def describe_scope(scope: Flags, timeline: Timeline) -> tuple[list[int], list[tuple[int, float, float]]]:
    """A design's `videos` and `left_out`. They name spans, so they outlast any renumbering of the clips."""
    videos = [timeline.videos[number] for number in np.unique(timeline.video_numbers(np.flatnonzero(scope))).tolist()]
    left_out = [
        (video.id, *timeline.locate_all(clips)[1])
        for video in videos
        if not (video.is_photo or scope[video.clips].all())
        for clips in runs_of(~scope[video.clips], video.first_clip)
    ]
    return [video.id for video in videos], left_out


def audited_clips(design: AuditDesign, labels: LabelSet, before: LabelSet) -> Flags:
    """`before` has the labels as they stood at the draw."""
    timeline = labels.timeline
    videos = [timeline.by_id[video_id] for video_id in design["videos"] if video_id in timeline.by_id]
    scope = clip_flags(timeline.clip_count, [range(video.clips.start, video.clips.stop) for video in videos])
    left_out = clip_flags(timeline.clip_count, [timeline.clips_in(*span) for span in design.get("left_out", [])])
    return scope & timeline.read & ~(left_out | before.excluded | labels.excluded)


def deployments_with(flags: Flags, timeline: Timeline) -> list[str]:
    if not flags.any():
        return []
    return [name for name, (_, clips) in timeline.deployments.items() if flags[clips.start : clips.stop].any()]


def coverage_of(design: AuditDesign, scope: Flags, labels: LabelSet, before: LabelSet) -> Coverage:
    timeline = labels.timeline
    whole = (timeline.read | awaiting_clips(timeline)) & ~labels.excluded
    return Coverage(
        share=int(np.count_nonzero(scope)) / max(1, int(np.count_nonzero(whole))),
        deployments_outside=deployments_with(whole & ~scope, timeline),
        has_new_exclusions=bool((labels.excluded & ~before.excluded).any()),
        is_picked=design.get("is_picked", False),
    )
