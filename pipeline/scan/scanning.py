"""The scan's coordinator: it decides what needs reading, and is the only process that writes."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...clips.catalogue import Chunk, FileRow, PhotoRoll, Video
from ...clips.discovery import fingerprint
from ...clips.video.info import VideoInfo
from ...configs.io.errors import RarefindError
from ...configs.io.wording import counted
from ...models.devices import choose_device
from ...models.embedding.backbone import exported
from ...models.regions import Records
from ..runtime.cluster import open_pool
from ..runtime.progress import notice, progress
from ..runtime.workers import Failure, LocalPool, Pool
from ..store.features import FreeRows, checksum_of
from ..store.workspace import Workspace
from .inventory import Listing, set_copies_aside, take_inventory
from .planning import COMPANIONS, Plan, plan_video, tasks_of
from .tasks import ChunkTask, Scanned, probe_file, scan_chunk

SAVE_EVERY_S = 1.0
PROBES_PER_SAVE = 200
FAILURES_PER_VIDEO = 3
GPU_WORKERS, GPU_WORKER_BYTES = 16, 2_000_000_000  # each holds its own copy of torch and of CUDA


@dataclass(frozen=True)
class ScanOptions:
    frame_interval_s: float | None = None  # 0 takes an earlier interval back
    quick: bool = False
    retry: bool = False
    rescan: bool = False  # also read what was scanned with no closer look, or with another model
    cluster: str | None = None


def scan(workspace: Workspace, listing: Listing, options: ScanOptions) -> None:
    if options.frame_interval_s and not 0.001 <= options.frame_interval_s <= 86_400:
        raise RarefindError("The frame interval must be from 0.001 to 86400 seconds. Correct it.")
    with workspace.database.writing(), open_pool(workspace.settings, options.cluster) as pool:
        inventory = take_inventory(workspace, listing, pool, options.retry)
        _probe_new_files(workspace, pool, inventory.files)
        set_copies_aside(workspace)
        prints = {file.fingerprint for file in inventory.files}
        prints.update(video.fingerprint for video in workspace.footage.videos() if video.id in inventory.rolls)
        if options.frame_interval_s is not None:
            _set_interval(workspace, listing.root, prints, options.frame_interval_s or None)
        workspace.database.set_fact("clip_seconds", str(workspace.settings.clips.seconds))
        workspace.refresh()
        if any(video.row.fingerprint in prints for video in workspace.timeline.videos):
            _scan_videos(workspace, pool, prints, options)
        timeline = workspace.timeline
        videos = [video for video in timeline.videos if video.row.fingerprint in prints]
        counted_elsewhere = any(row.copy_of and row.fingerprint in prints for row in workspace.footage.videos())
        if not (counted_elsewhere or any(timeline.read_spans(v) or timeline.glanced_spans(v) for v in videos)):
            reasons = [f"{file.path} {file.problem}" for file in workspace.footage.odd_files() if file.problem]
            reasons += [f"{v.file} {chunk.problem}" for v in videos for chunk in timeline.irregular_chunks[v.id][:1]]
            raise RarefindError("\n".join([f"No video in {listing.root} could be read.", *reasons[:20]]))


def scan_again(workspace: Workspace, videos: Sequence[Video]) -> None:
    """For videos whose clips have changed."""
    with open_pool(workspace.settings, None) as pool:
        _scan_videos(workspace, pool, {video.row.fingerprint for video in videos}, ScanOptions())


def _probe_new_files(workspace: Workspace, pool: Pool, files: Sequence[FileRow]) -> None:
    footage = workspace.footage
    sources, known = (
        {source.id: source for source in footage.sources()},
        {v.fingerprint: v.id for v in footage.videos()},
    )
    unsurveyed = footage.unsurveyed()
    copies: dict[str, list[FileRow]] = {}
    for file in files:
        is_wanted = file.fingerprint not in known or known[file.fingerprint] in unsurveyed
        if file.fingerprint and is_wanted and not file.problem:
            copies.setdefault(file.fingerprint, []).append(file)
    new = {Path(sources[same[0].source_id].path, same[0].path): same for same in copies.values()}
    if isinstance(pool, LocalPool) and new:
        pool.start(pool.size if sum(same[0].size_bytes for same in new.values()) > 5e7 else len(new))
    paths = list(new)
    with progress("Opening videos", len(paths)) as advance:
        for first in range(0, len(paths), PROBES_PER_SAVE):
            outcomes = dict(pool.run(probe_file, paths[first : first + PROBES_PER_SAVE]))
            with workspace.database.transaction():
                for path in sorted(path for path in outcomes if _still_holds(path, new[path][0])):
                    outcome, file = outcomes[path], new[path][0]
                    if video_id := known.get(file.fingerprint or ""):
                        if not isinstance(outcome, Failure):
                            footage.save_info(video_id, _with_survey(footage.info(video_id), outcome))
                    elif isinstance(outcome, Failure):
                        footage.save_files(copy._replace(problem=outcome.reason) for copy in new[path])
                    else:
                        footage.add_video(file, outcome, sources[file.source_id].frame_interval_s)
            advance(len(outcomes))


def _still_holds(path: Path, file: FileRow) -> bool:
    """False if the card was pulled out or swapped after it was listed."""
    try:
        return fingerprint(path) == file.fingerprint
    except OSError:
        return False


def _with_survey(old: VideoInfo, new: VideoInfo) -> VideoInfo:
    """Labels rest on the old playback times, so those stay. A late first picture moves the clock instead."""
    pauses = [(at_s - new.lead_s, jump_s) for at_s, jump_s in new.pauses]
    return replace(
        new, duration_s=old.duration_s, claimed_s=old.claimed_s, first_frame_tick=old.first_frame_tick, lead_s=0,
        pauses=[(0, new.lead_s), *pauses] if new.lead_s else pauses,
    )  # fmt: skip


def _set_interval(workspace: Workspace, root: Path, prints: set[str | None], interval_s: float | None) -> None:
    """The interval sticks to these videos, and to later ones in the same source if the whole of it was named."""
    footage = workspace.footage
    footage.save_videos(v._replace(frame_interval_s=interval_s) for v in footage.videos() if v.fingerprint in prints)
    for source in footage.sources():
        if Path(source.path) == root:
            footage.save_source(source._replace(frame_interval_s=interval_s))


def _scan_videos(workspace: Workspace, pool: Pool, prints: set[str | None], options: ScanOptions) -> None:
    backbone = exported(workspace.backbone_name)[1]
    workspace.database.set_fact("backbone", backbone)
    videos = workspace.timeline.videos
    plans = {v.id: plan_video(v, workspace.settings, backbone) for v in videos if v.row.fingerprint in prints}
    # The model is loaded before anything is discarded, and not at all when there is nothing to read.
    close_ups = _close_ups_digest(workspace, options) if options.rescan else None
    kept = _discard_stale_chunks(workspace, plans, options, close_ups)
    done = {(chunk.video_id, chunk.first_clip) for chunk in kept}
    todo = {n: [clips for clips in plan.chunks if (n, clips.start) not in done] for n, plan in plans.items()}
    total = sum(len(clips) for chunks in todo.values() for clips in chunks)
    device: str = workspace.settings.scan.device  # a cluster's workers each make their own choice
    if (
        total
        and isinstance(pool, LocalPool)
        and (device := choose_device(device, worth_importing_torch=False)) != "cpu"
    ):
        pool.limit(GPU_WORKER_BYTES, GPU_WORKERS)
    recorder = _Recorder(workspace, plans, kept, backbone, _close_ups_digest(workspace, options) if total else "")

    def tasks() -> Iterator[ChunkTask]:
        for place, video in enumerate(videos):
            if todo.get(video.id):
                neighbours = videos[max(0, place - COMPANIONS // 2) : place + COMPANIONS // 2 + 1]
                quick = options.quick and not isinstance(video, PhotoRoll)  # photos have no key frames to skip to
                for task in tasks_of(workspace, plans[video.id], todo[video.id], neighbours, quick, device):
                    if recorder.failures[video.id] < FAILURES_PER_VIDEO:
                        yield task
                    else:  # a long file that hangs throughout would hold up the batch for hours
                        recorder.add(task, recorder.last_failure[video.id])

    if total:
        notice(f"Scanning {_in_words(plans, todo)} (device: {device}).")
    try:
        with progress("Scanning", total) as advance:
            for task, outcome in pool.run(scan_chunk, tasks()):
                recorder.add(task, outcome)
                advance(len(task.clips))
    finally:
        recorder.save()
        workspace.refresh()


def _in_words(plans: dict[int, Plan], todo: dict[int, list[range]]) -> str:
    clips = {number: sum(map(len, chunks)) for number, chunks in todo.items() if chunks}
    photos = sum(clips.pop(number) for number in list(clips) if isinstance(plans[number].video, PhotoRoll))
    parts = [f"{counted(sum(clips.values()), 'clip')} in {counted(len(clips), 'video')}"] if clips else []
    return " and ".join([*parts, counted(photos, "photo")] if photos else parts)


def _close_ups_digest(workspace: Workspace, options: ScanOptions) -> str:
    if options.quick or not workspace.close_up_model:
        return ""
    from ...models.embedding.close_ups import exported_close_ups

    digest = exported_close_ups(workspace.close_up_model)[1]
    workspace.database.set_fact("close_ups", digest)
    return digest


def _discard_stale_chunks(
    workspace: Workspace, plans: dict[int, Plan], options: ScanOptions, close_ups: str | None
) -> list[Chunk]:
    """Returns the chunks that are kept. Those of videos that are not in this folder always are."""
    chunks, current = workspace.footage.chunks(), workspace.timeline.by_id
    damaged = set(workspace.damaged_chunks())
    if damaged:
        notice(f"{counted(len(damaged), 'chunk')} of the feature cache had been damaged, and will be made again.")

    def is_stale(chunk: Chunk) -> bool:
        if (plan := plans.get(chunk.video_id)) is None:
            return chunk.video_id not in current
        wanted_again = (chunk.quick and not options.quick) or (options.retry and bool(chunk.problem))
        lost_features = chunk in damaged or (chunk.first_row is None and not chunk.problem)
        is_outdated = options.rescan and not options.quick and chunk.close_ups != close_ups
        return chunk.recipe != plan.recipe or wanted_again or is_outdated or lost_features

    stale = {chunk for chunk in chunks if is_stale(chunk)}
    with workspace.database.transaction():
        workspace.footage.remove_chunks(stale)
        # Footage that is not at hand keeps its effort, and gets its features back when it is next scanned.
        workspace.footage.save_chunks(chunk._replace(first_row=None, checksum=None) for chunk in damaged - stale)
    return workspace.footage.chunks() if stale or damaged else chunks


class _Recorder:
    """Saves finished chunks, features first and then the database rows that claim them."""

    def __init__(
        self, workspace: Workspace, plans: dict[int, Plan], kept: Sequence[Chunk], backbone: str, close_ups: str
    ) -> None:
        self._workspace, self._plans, self._backbone, self._close_ups = workspace, plans, backbone, close_ups
        self._free = FreeRows(kept)
        self._chunks: list[Chunk] = []
        self._blocks: list[tuple[int, Records]] = []
        self._saved_at = time.monotonic()
        self.failures: Counter[int] = Counter()
        self.last_failure: dict[int, Failure] = {}

    def add(self, task: ChunkTask, outcome: Scanned | Failure) -> None:
        plan = self._plans[task.video_id]
        first_row = checksum = None
        if isinstance(outcome, Failure):
            unread, problem = task.grid.covered(task.clips), outcome.reason
            self.failures[task.video_id] += 1
            self.last_failure[task.video_id] = outcome
        else:
            unread, problem = outcome.unread, _problem(outcome, plan.video)
        if not task.recording.is_at_hand():
            return  # unplugged, swapped or overwritten meanwhile: it stays unscanned, and the next scan tries again
        if isinstance(outcome, Scanned):
            first_row, checksum = self._free.take(len(task.clips)), checksum_of(outcome.records)
            self._blocks.append((first_row, outcome.records))
        self._chunks.append(
            Chunk(
                task.video_id, task.clips.start, len(task.clips), task.grid.clip_s, plan.recipe, self._backbone,
                task.quick, first_row, checksum, json.dumps(unread) if unread else "", problem, self._close_ups,
            )
        )  # fmt: skip
        if time.monotonic() - self._saved_at > SAVE_EVERY_S:
            self.save()

    def save(self) -> None:
        workspace = self._workspace
        chunks, blocks, self._chunks, self._blocks = self._chunks, self._blocks, [], []
        if blocks:
            workspace.features.write(blocks)
        with workspace.database.transaction():
            workspace.footage.save_chunks(chunks)
            workspace.database.set_fact("features_stamp", workspace.features.stamp())
        self._saved_at = time.monotonic()


def _problem(outcome: Scanned, video: Video) -> str:
    if isinstance(video, PhotoRoll):
        return "is damaged or gone, and counts as unread. Try copying it from the card again." if outcome.unread else ""
    if outcome.damaged_frames:
        return "is damaged in places, and the rest of it was read. Try copying it from the card again."
    return "has a stretch with no frames, which counts as unread. Check that it plays in VLC." if outcome.unread else ""
