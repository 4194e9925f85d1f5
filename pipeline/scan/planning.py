"""Cutting videos into the fixed chunks that workers scan."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ...clips.catalogue import Video
from ...configs.io.digests import digest
from ...configs.settings import Settings
from ...models.regions import Box
from ..store.workspace import Workspace
from .tasks import ChunkTask

RECIPE_VERSION = 1  # raise it when new features cannot stand beside old ones, and projects rescan
# A chunk's small frames are all in memory at once, each as background for the rest. At 4 frames a second
# this is three minutes and 250 MB. No chunk needs frames of another, so nothing is decoded twice.
CHUNK_FRAMES = 720
MAX_CHUNK_CLIPS = 300
SHORT_FILE_S = 90
COMPANIONS = 6


@dataclass(frozen=True)
class Plan:
    video: Video
    recipe: str
    spacing_s: float
    masks: list[Box]
    chunks: list[range]


def sample_spacing_s(video: Video, settings: Settings) -> float:
    """Playback seconds between examined frames. Every clip gets at least one, and time-lapse loses none."""
    return (
        0 if video.grid.time_lapse else min(video.grid.clip_s, 1 / settings.scan.frames_per_second / video.grid.speed)
    )


def masks_of(video: Video, settings: Settings) -> list[Box]:
    return [(a / 100, b / 100, c / 100, d / 100) for a, b, c, d in settings.masks.get(video.deployment.name, [])]


def plan_video(video: Video, settings: Settings, backbone_digest: str) -> Plan:
    grid, spacing_s, masks = video.grid, sample_spacing_s(video, settings), masks_of(video, settings)
    frames_per_clip = grid.clip_s / (spacing_s or 1 / video.row.frame_rate)
    usual_clips = min(MAX_CHUNK_CLIPS, max(1, round(CHUNK_FRAMES / frames_per_clip)))
    count = max(1, round(grid.count / usual_clips))
    edges = [grid.count * number // count for number in range(count + 1)]
    recipe = digest(RECIPE_VERSION, backbone_digest, round(grid.clip_s, 6), round(spacing_s, 6), masks)
    return Plan(video, recipe, spacing_s, masks, [range(first, stop) for first, stop in pairwise(edges)])


def tasks_of(
    workspace: Workspace, plan: Plan, todo: Sequence[range], neighbours: Sequence[Video], quick: bool, device: str
) -> Iterator[ChunkTask]:
    video, recording = plan.video, workspace.recording(plan.video)
    others = [
        workspace.recording(other)
        for other in neighbours
        if video.real_s < SHORT_FILE_S and other is not video and other.deployment.name == video.deployment.name
    ]
    size = recording.info.width, recording.info.height
    companions = [other for other in others if (other.info.width, other.info.height) == size]
    spacing_s = video.grid.clip_s / 2 if quick else plan.spacing_s
    for clips in todo:
        yield ChunkTask(
            video.id, recording, video.grid, clips, spacing_s, quick, plan.masks, companions,
            workspace.backbone_name, "" if quick else workspace.close_up_model, device,
            workspace.settings.scan.hardware_decoding,
        )  # fmt: skip
