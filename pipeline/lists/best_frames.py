"""The frames that show a visit best."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from ...clips.grid import SLACK_S
from ...labels.visits import Visit
from ..detectors.frames import Frame
from ..detectors.learned import recent_scores_of
from ..detectors.scoring import Finding
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot


def best_frames(snapshot: Snapshot, visits: Sequence[Visit], count: int) -> list[list[Frame]]:
    """For each visit, the clearest frames that lie within it and are not withheld, one from each clip."""
    people = privacy_of(snapshot).people
    shown = [[clip for clip in visit.clips if not people[clip]] for visit in visits]
    every_clip = np.unique(np.array([clip for clips in shown for clip in clips], np.int64))
    findings = recent_scores_of(snapshot).findings(every_clip) if len(every_clip) else {}
    return [
        list(islice(_clearest_first(snapshot, visit, clips, findings), count)) or _start_of(snapshot, visit, clips)
        for visit, clips in zip(visits, shown, strict=True)
    ]


def _clearest_first(
    snapshot: Snapshot, visit: Visit, clips: Sequence[int], findings: Mapping[int, Finding]
) -> Iterator[Frame]:
    answers = snapshot.labels.answers
    privacy = privacy_of(snapshot)
    for clip in sorted(clips, key=lambda clip: (answers[clip], findings[clip].rank), reverse=True):
        video, (clip_start_s, clip_end_s) = snapshot.timeline.locate(clip)
        start_s = max(clip_start_s, video.from_run(visit.start_run_s))
        end_s = min(clip_end_s, video.from_run(visit.end_run_s))
        sighting = findings[clip].sighting
        if sighting and start_s - 2 * SLACK_S <= sighting.seconds < end_s:
            frame = Frame(clip, video, *sighting, True)
            if not privacy.withholds(video, frame.span):
                yield frame


def _start_of(snapshot: Snapshot, visit: Visit, clips: Sequence[int]) -> list[Frame]:
    """It must do where nothing was seen between the visit's ends."""
    if not clips:
        return []
    video, (start_s, _) = snapshot.timeline.locate(clips[0])
    return [Frame(clips[0], video, max(start_s, video.from_run(visit.start_run_s)), (0, 0, 1, 1), True)]
