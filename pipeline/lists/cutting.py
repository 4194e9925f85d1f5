"""Cutting previews and whole visits, in worker processes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from ...clips.catalogue import Video
from ...clips.media.previews import PREVIEW_PIXELS, Excerpt, cut
from ...clips.media.skimming import SkimJob
from ...clips.media.video.container import MAX_PIXELS
from ...configs.io.files import admit
from ...labels.visits import Visit
from ...models.regions import Box
from ..detectors.scoring import Scores
from ..runtime.progress import notice, progress
from ..runtime.workers import Failure, LocalPool, heartbeat
from ..scan.planning import sample_spacing_s
from ..state.snapshot import Snapshot
from ..store.workspace import Workspace, name_absent_sources

PREVIEW_FRAMES_PER_SECOND = 16
LONGEST_PREVIEW_S = 12  # a longer event plays condensed


@dataclass(frozen=True)
class CutJob:
    excerpts: list[Excerpt]
    out: Path
    max_pixels: int
    edges_s: Sequence[float] = ()  # of the clips in a preview, in playback seconds

    def page_facts(self) -> dict[str, Any]:
        """Where the clips lie within the preview, and where to zoom."""
        first = self.excerpts[0]
        return {
            "from": first.in_cut(first.start_s),
            "until": first.in_cut(first.end_s),
            "box": first.box,
            "edges_ms": [round(edge_s * 1000) for edge_s in self.edges_s],
            "pace": first.pace,
            "frame_s": max(first.spacing_s, 1 / first.recording.info.frame_rate) * first.pace,
        }


Job = TypeVar("Job", CutJob, SkimJob)
Outcome = TypeVar("Outcome")


def run_cut(job: CutJob) -> None:
    cut(job.excerpts, job.out, job.max_pixels, heartbeat)


def preview_job(snapshot: Snapshot, scores: Scores, clips: range, out: Path) -> CutJob:
    settings, (video, span) = snapshot.settings, snapshot.timeline.locate_all(clips)
    boxes = np.array([sighting.box for clip in clips if (sighting := scores.sighting(clip))]).reshape(-1, 4)
    box = cast(Box, (*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist())) if len(boxes) else None
    excerpt = Excerpt.of(snapshot.workspace.recording(video), video.grid, span, settings.lists.context_seconds, box)
    # A whole number of frames for each one that the scan sampled, so that those are all among them.
    per_sample = math.ceil(PREVIEW_FRAMES_PER_SECOND / settings.scan.frames_per_second)
    spacing_s = sample_spacing_s(video, settings) / per_sample
    speed_up = (
        math.ceil((excerpt.end_s - excerpt.start_s) * excerpt.pace / LONGEST_PREVIEW_S - 1e-6) if len(clips) > 1 else 1
    )
    excerpt = replace(excerpt, spacing_s=spacing_s * speed_up, pace=excerpt.pace / speed_up)
    edges_s = [*(video.grid.span(clip - video.first_clip)[0] for clip in clips), span[1]]
    return CutJob([excerpt], out, PREVIEW_PIXELS, edges_s)


def visit_job(workspace: Workspace, visit: Visit, out: Path, margin_s: float = 0) -> CutJob:
    """The visit at full resolution, with `margin_s` real seconds on both sides, across files if need be."""
    parts = workspace.timeline.across_run(visit.video.run, visit.start_run_s - margin_s, visit.end_run_s + margin_s)
    excerpts = [Excerpt.of(workspace.recording(v), v.grid, span, 0, None) for v, span in parts]
    return CutJob(excerpts, out, MAX_PIXELS)


def cut_all(workspace: Workspace, jobs: Sequence[CutJob], videos: Sequence[Video]) -> set[Path]:
    """Returns the files that were written. The others are named, with the reason."""
    return set(cut_with(run_cut, workspace, jobs, videos))


def cut_with(
    run: Callable[[Job], Outcome], workspace: Workspace, jobs: Sequence[Job], videos: Sequence[Video]
) -> dict[Path, Outcome]:
    admit(*(job.out for job in jobs))
    name_absent_sources(videos)
    possible, sources = [], {job.out: video.path for job, video in zip(jobs, videos, strict=True)}
    for job, video in zip(jobs, videos, strict=True):
        if workspace.holds(video):
            possible.append(job)
        elif video.path.exists():
            notice(f"{video.path} has changed since it was scanned, so nothing was cut from it. Scan it again.")
    scan, done = workspace.settings.scan, {}
    with (
        workspace.scans.giving_way(),
        LocalPool(scan.workers, scan.stall_seconds) as pool,
        progress("Cutting videos", len(possible)) as advance,
    ):
        for job, outcome in pool.run(run, possible):
            if isinstance(outcome, Failure):
                notice(f"{job.out.name} was not made: {sources[job.out]} {outcome.reason}")
            else:
                done[job.out] = outcome
            advance(1)
    return done
