"""Footage and labels as plain values, for testing rules with no project."""

from dataclasses import replace

from rarefind.clips.catalogue import Source, Video, VideoRow
from rarefind.clips.deployments import Deployment
from rarefind.clips.grid import ClipGrid
from rarefind.clips.timeline import Timeline
from rarefind.labels.entries import Answer, Label
from rarefind.labels.label_set import LabelSet


def timeline_of(*durations_s, speed=1.0):
    """One camera's videos, with the ids 1, 2 and so on, each following the one before."""
    videos, first_clip, offset_s = [], 0, 0.0
    for number, duration_s in enumerate(durations_s, 1):
        row = VideoRow(
            number, f"{number:x}" * 16, 1, f"{number}.mp4", False, None, duration_s, duration_s, 30, False, ""
        )
        grid = ClipGrid.of(duration_s, 30, 2, None, 30 / speed)
        source, camera = Source(1, "card", "card", None), Deployment("camera")
        videos.append(Video(row, source, camera, grid, offset_s, None, False, None, first_clip, 0, offset_s))
        first_clip, offset_s = first_clip + grid.count, offset_s + duration_s * speed
    return Timeline(videos, {})


def said(person, start_s, answer, kind=Label, *, video=1, length_s=2, **more):
    return kind("default", video, start_s, start_s + length_s, person, answer=Answer[answer.upper()], **more)


def label_set(timeline, *entries):
    return LabelSet([replace(entry, id=n, batch_id=n) for n, entry in enumerate(entries, 1)], timeline)
