"""Footage and labels as plain values, for testing rules with no project."""

from dataclasses import replace
from functools import cache

import numpy as np

from rarefind.clips.catalogue import Camera, Source, Video, VideoRow
from rarefind.clips.deployments import Deployment
from rarefind.clips.grid import PHOTO_S, ClipGrid
from rarefind.clips.names import camera_folder
from rarefind.clips.timeline.arranging import Holdings, arrange_videos
from rarefind.clips.timeline.timeline import Timeline
from rarefind.configs.settings import load_settings
from rarefind.labels.entries import Answer, Label
from rarefind.labels.label_set import LabelSet
from rarefind.models.detectors.head import Regions
from rarefind.models.regions import (
    CLIP_RECORD,
    CLOSE_UP_SIZE,
    EMBEDDING_SIZE,
    JUMP_UNIT,
    pack_close_ups,
    pack_embeddings,
)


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


def file_row(path, duration_s=60, created="", **more):
    return VideoRow(0, "", 1, path, False, None, duration_s, duration_s, 30, False, created)._replace(**more)


def photo_row(path, taken=None, **more):
    created = taken.isoformat() if taken else ""
    return file_row(path, PHOTO_S, created, claimed_s=0, frame_rate=50, created_as="exif", is_photo=True, **more)


def arranged(*rows, table=(), readings=(), read=1):
    """A timeline of `file_row`s, which get the ids 1, 2 and so on. `readings` belong to the id `read`."""
    folders = sorted({camera_folder("card", row.folder) for row in rows})
    cameras = {folder: Camera(number, folder or "card", 1, folder) for number, folder in enumerate(folders, 1)}
    rows = [
        row._replace(id=number, fingerprint=f"{number:016x}", camera_id=cameras[camera_folder("card", row.folder)].id)
        for number, row in enumerate(rows, 1)
    ]
    by_id = {camera.id: camera for camera in cameras.values()}
    holdings = Holdings(rows, {1: Source(1, "card", "card", None)}, by_id, {read: readings})
    return Timeline(arrange_videos(holdings, table, default_settings()), {})


@cache
def default_settings():
    return load_settings()


def starts(timeline):
    return [video.clock(0) for video in sorted(timeline.videos, key=lambda video: video.id)]


def made_up_regions(count, things, close_ups=None, places=None, jumps=()):
    """Clips with one region each: a leaf, or the kind of thing that `things` names for that clip."""
    records, rng = np.zeros(count, CLIP_RECORD), np.random.default_rng(0)
    first, details = records["regions"][:, 0], records["details"]

    def typical(kind, size):
        return np.random.default_rng(list(kind.encode())).normal(size=size) + rng.normal(0, 0.2, size)

    pack_embeddings(first, np.exp([2 * typical(things.get(n, "leaf"), EMBEDDING_SIZE) for n in range(count)]))
    first["change"], details["jump"] = [6 if n in things else 2.5 for n in range(count)], JUMP_UNIT
    corners = [(places or {}).get(n, rng.integers(240, size=2)) for n in range(count)]
    first["box"] = np.hstack([corners, np.add(corners, 8)])
    details["jump"][list(jumps)] = 10 * JUMP_UNIT
    for clip, kind in (close_ups or {}).items():
        details["close_up"][clip] = pack_close_ups(typical(kind, CLOSE_UP_SIZE)[None])[0]
        details["close_up_slot"][clip] = 1
    strengths = np.log(np.maximum(records["regions"]["change"].astype(np.float32), 0.01) / 2.5)
    return Regions(records["regions"], strengths, details)
