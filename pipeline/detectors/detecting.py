"""`rarefind detect`: scoring clips with a full detector, here or on a cluster."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...clips.discovery import fingerprint
from ...clips.grid import ClipGrid
from ...clips.recording import Recording
from ...clips.timeline import Clips
from ...clips.video.info import fitted_size
from ...clips.video.pictures import to_rgb
from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...configs.io.values import format_duration
from ...configs.settings import DetectorSettings
from ...models.detectors.full import TRAINABLE, Detector, Image, Spec, build
from ...models.devices import Batcher, choose_device
from ...models.regions import Box, Records
from ..labelling.cutting import name_absent_sources
from ..runtime.cluster import open_pool
from ..runtime.progress import counted, notice, progress
from ..runtime.workers import MAX_WORKERS_PER_GPU, Failure, LocalPool, Pool, SetUpError, heartbeat
from ..scan.planning import masks_of, sample_spacing_s
from ..search import Search, region_seconds
from ..selectors.neighbours import smallest
from .outside_files import read_megadetector
from .rescoring import DETECTION, DetectionCache, use_detector
from .training import model_path, spec_of, trained_model

CLIPS_PER_TASK = 8
SAVE_EVERY_S = 5.0
MEMORY_PER_WORKER_BYTES = 2_500_000_000
GPU_BATCH = 8


@dataclass(frozen=True)
class DetectTask:
    spec: Spec
    version: str
    video_id: int
    recording: Recording
    grid: ClipGrid
    clips: dict[int, list[float]]  # within the video, with the times of the frames to look at; none means all sampled
    spacing_s: float
    masks: list[Box]


@lru_cache(maxsize=1)
def _loaded(spec: Spec, version: str) -> tuple[Detector, Batcher]:
    try:
        spec = replace(spec, device=choose_device(spec.device))
        return build(spec), Batcher(1 if spec.device == "cpu" else GPU_BATCH)
    except RarefindError as error:
        raise SetUpError(str(error)) from error


def _frames(task: DetectTask) -> Iterator[tuple[int, float, Image]]:
    reader, size = task.recording.reader(on_progress=heartbeat), fitted_size(task.recording.info, task.spec.pixels)
    for _, run in itertools.groupby(enumerate(sorted(task.clips)), lambda pair: pair[1] - pair[0]):
        clips = [clip for _, clip in run]  # neighbours are read in one go, with one seek
        times_s = sorted(seconds for clip in clips for seconds in task.clips[clip])
        for seconds, frame in reader.frames(task.grid.span(clips[0])[0], task.grid.span(clips[-1])[1], task.spacing_s):
            clip = min(task.grid.clip_at(seconds), clips[-1])
            due = [wanted_s for wanted_s in times_s if wanted_s <= seconds + 0.002]
            times_s = times_s[len(due) :]
            if due or not task.clips[clip]:
                yield clip, seconds, to_rgb(frame, task.recording.info, size)


def detect_clips(task: DetectTask) -> tuple[Records, float]:
    """Each clip's most confident box, and the seconds that this took once the model was loaded."""
    detector, batcher = _loaded(task.spec, task.version)
    started, frames = time.monotonic(), _frames(task)
    best: dict[int, tuple[float, float, Box]] = {}
    while batch := list(itertools.islice(frames, batcher.size)):
        heartbeat()
        for (clip, seconds, _), found in zip(batch, batcher.run(detector.detect, [b[2] for b in batch]), strict=True):
            seen = [(d.confidence, seconds, d.box) for d in found if not _is_masked(d.box, task.masks)]
            best[clip] = max([best.get(clip, (0.0, seconds, (0.0, 0.0, 1.0, 1.0))), *seen])
    return np.array(
        [(task.video_id, clip, *values) for clip, values in best.items()], DETECTION
    ), time.monotonic() - started


def _is_masked(box: Box, masks: list[Box]) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in masks)


def detect(search: Search, options: DetectorSettings, device: str | None, cluster: str | None) -> int:
    """Makes this detector the one that drives the target's rounds, and returns how many clips it has scored."""
    workspace, timeline, target = search.workspace, search.timeline, search.labels.target
    if options.name == "default":
        use_detector(workspace, target, "", "")
        return timeline.clip_count
    if options.name == "megadetector":
        if not options.weights:
            raise RarefindError("MegaDetector is run apart from rarefind. Give its JSON file with --results.")
        results = Path(workspace.file_or_name(options.weights))
        detections = read_megadetector(results, timeline, tuple(options.classes))
        cache = DetectionCache(workspace, digest(detections))
        if len(cache.load(timeline)[0]) < len(detections):
            cache.add(timeline, detections)
    else:
        spec, weights_version = _runnable(search, options, device)
        settings = workspace.settings
        how = spec.name, spec.classes, options.frames_per_clip, settings.scan.frames_per_second, settings.masks
        cache = DetectionCache(workspace, digest(weights_version, *how))
        wanted = np.flatnonzero(timeline.seen)
        if options.top:
            wanted = np.sort(smallest(-search.by_default_detector["scores"], search.available, options.top))
        with open_pool(settings, cluster) as pool:
            _score(search, pool, cache, spec, np.setdiff1d(wanted, cache.load(timeline)[0]), options.frames_per_clip)
    use_detector(workspace, target, options.name, cache.version)
    return len(cache.load(timeline)[0])


def _runnable(search: Search, options: DetectorSettings, device: str | None) -> tuple[Spec, str]:
    workspace, target = search.workspace, search.labels.target
    spec = spec_of(workspace, options, device)
    if spec.name in TRAINABLE and not (spec.name == "detectron2" and spec.config):
        if (trained := trained_model(workspace, target, spec.name)) is None:
            raise RarefindError(f"{spec.name} is not trained yet. Run `rarefind train --detector {spec.name}` first.")
        path = model_path(workspace, target, spec.name)
        return replace(spec, weights=str(path), size=trained.size, config="", trained=True), trained.version
    files = [Path(spec.weights), Path(spec.weights, "model.safetensors"), Path(spec.config)]
    return spec, digest([fingerprint(file) for file in files if file.is_file()] or spec.weights, Path(spec.config).name)


def _score(search: Search, pool: Pool, cache: DetectionCache, spec: Spec, clips: Clips, frames_per_clip: int) -> None:
    timeline = search.timeline
    videos = [timeline.videos[number] for number in np.unique(timeline.video_numbers(clips))]
    name_absent_sources(videos)
    absent = [timeline.video_numbers(np.array([v.first_clip]))[0] for v in videos if not search.workspace.holds(v)]
    clips = clips[~np.isin(timeline.video_numbers(clips), absent)]
    if not len(clips):
        return
    if isinstance(pool, LocalPool):  # a cluster's workers each make their own choice
        spec = replace(spec, device=choose_device(spec.device))
        pool.limit(MEMORY_PER_WORKER_BYTES, pool.size if spec.device == "cpu" else MAX_WORKERS_PER_GPU)
    waiting: list[Records] = []
    saved_at = time.monotonic()
    try:
        with progress("Detecting", len(clips)) as advance:
            for part in (clips[:1], clips[1:]):  # one clip first, to say how long the rest will take
                for task, outcome in pool.run(detect_clips, _tasks(search, cache.version, spec, part, frames_per_clip)):
                    advance(len(task.clips))
                    if isinstance(outcome, Failure):
                        notice(f"{task.recording.path} {outcome.reason}")
                        continue
                    waiting.append(outcome[0])
                    if part[0] == clips[0]:
                        estimate = format_duration(outcome[1] * len(clips) / max(1, min(pool.size, len(clips))))
                        notice(f"{counted(len(clips), 'clip')} will take about {estimate} (device: {spec.device}).")
                    if time.monotonic() - saved_at > SAVE_EVERY_S:
                        cache.add(timeline, np.concatenate(waiting))
                        waiting, saved_at = [], time.monotonic()
    finally:
        if waiting:
            cache.add(timeline, np.concatenate(waiting))


def _tasks(search: Search, version: str, spec: Spec, clips: Clips, frames_per_clip: int) -> Iterator[DetectTask]:
    numbers = search.timeline.video_numbers(clips)
    for own in np.split(clips, np.flatnonzero(np.diff(numbers)) + 1) if len(clips) else []:
        video = search.timeline.locate(own[0])[0]
        recording, spacing_s = search.workspace.recording(video), sample_spacing_s(video, search.settings)
        for first in range(0, len(own), CLIPS_PER_TASK):
            some = own[first : first + CLIPS_PER_TASK].tolist()
            times_s = {clip - video.first_clip: _frame_times(search, clip, frames_per_clip) for clip in some}
            masks = masks_of(video, search.settings)
            yield DetectTask(spec, version, video.id, recording, video.grid, times_s, spacing_s, masks)


def _frame_times(search: Search, clip: int, count: int) -> list[float]:
    """The frames with the most change, and then evenly spaced ones."""
    if not count:
        return []
    video, (start_s, end_s) = search.timeline.locate(clip)
    changed = [region_seconds(video, start_s, r) for r in search.features.records(np.array([clip]))[0] if r["change"]]
    changed = list(dict.fromkeys(changed))[:count]
    return [*changed, *np.linspace(start_s, end_s, count - len(changed), endpoint=False).tolist()]
