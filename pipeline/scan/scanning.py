"""A scan, from a folder's listing to its features. Only this process writes; workers read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...clips.catalogue import Video
from ...configs.io.errors import RarefindError
from ..runtime.cluster import open_pool
from ..runtime.progress import notice
from ..runtime.workers import Pool
from ..store.scans import ScanRunning
from ..store.workspace import Workspace
from .inventory import Listing, set_copies_aside, take_inventory
from .order import spread_order
from .probing import open_videos, unopened
from .reading import Depth, Promise, Reading

# Opening every video of a long study takes many minutes, and hours if they have no index. A few are looked at first.
FIRST_LOOK_VIDEOS, FIRST_LOOK_ABOVE_BYTES = 12, 20_000_000_000


@dataclass(frozen=True)
class ScanOptions:
    frame_interval_s: float | None = None  # 0 takes an earlier interval back
    depth: Depth = field(default_factory=Depth)
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.frame_interval_s and not 0.001 <= self.frame_interval_s <= 86_400:
            raise RarefindError("The frame interval must be from 0.001 to 86400 seconds. Correct it.")
        if not 0 <= self.depth.share <= 1:
            raise RarefindError("The share must be from 0 to 1. For a fifth of the footage, give 0.2.")
        if self.depth.quick and self.depth.share < 1:
            raise RarefindError("A quick scan reads nothing in full, so it takes no share. Leave out one of the two.")


def scan(workspace: Workspace, listings: Sequence[Listing], options: ScanOptions, promise: Promise) -> None:
    """The caller holds `workspace.scans.running()`."""
    with open_pool(workspace.settings, options.cluster) as pool:
        workspace.database.set_fact("clip_seconds", str(workspace.settings.clips.seconds))
        prints = [_take_in(workspace, pool, listing, options) for listing in listings]
        _read(workspace, pool, set().union(*prints), options.depth, promise)
    for listing, own in zip(listings, prints, strict=True):
        _require_something_read(workspace, listing, own)


def scan_again(workspace: Workspace, videos: Sequence[Video]) -> None:
    """For videos whose clips have changed."""
    try:
        with workspace.scans.running(), open_pool(workspace.settings, None) as pool:
            _read(workspace, pool, {video.row.fingerprint for video in videos}, Depth(), None)
    except ScanRunning:
        notice("Their clips have changed. The running scan reads again those that are in its folder; scan the others.")


def _take_in(workspace: Workspace, pool: Pool, listing: Listing, options: ScanOptions) -> set[str | None]:
    """Put a folder's footage on the timeline, and return its fingerprints."""
    inventory = take_inventory(workspace, listing, pool, options.depth.retry)
    prints = {file.fingerprint for file in inventory.files}
    prints.update(video.fingerprint for video in workspace.footage.videos() if video.id in inventory.rolls)
    new = unopened(workspace, inventory.files)

    def add(paths: Sequence[Path]) -> None:
        open_videos(workspace, pool, {path: new.pop(path) for path in paths})
        set_copies_aside(workspace)
        if options.frame_interval_s is not None:
            _set_interval(workspace, listing.root, prints, options.frame_interval_s or None)
        workspace.refresh()

    if len(new) > FIRST_LOOK_VIDEOS and sum(same[0].size_bytes for same in new.values()) > FIRST_LOOK_ABOVE_BYTES:
        paths = sorted(new)
        first = [paths[number] for number in spread_order([listing.root] * len(paths))[:FIRST_LOOK_VIDEOS]]
        first_prints = {new[path][0].fingerprint for path in first}
        add(first)
        Reading(workspace, pool, first_prints, Depth(quick=True), None).first_look()
    add(list(new))
    return prints


def _read(
    workspace: Workspace, pool: Pool, prints: Collection[str | None], depth: Depth, promise: Promise | None
) -> None:
    is_due = any(video.row.fingerprint in prints for video in workspace.timeline.videos)
    while is_due:
        reading = Reading(workspace, pool, prints, depth, promise)
        reading.read()
        is_due = reading.is_outdated()


def _require_something_read(workspace: Workspace, listing: Listing, prints: Collection[str | None]) -> None:
    timeline = workspace.timeline
    videos = [video for video in timeline.videos if video.row.fingerprint in prints]
    counted_elsewhere = any(row.copy_of and row.fingerprint in prints for row in workspace.footage.videos())
    if not (counted_elsewhere or any(timeline.read_spans(v) or timeline.glanced_spans(v) for v in videos)):
        reasons = [f"{file.path} {file.problem}" for file in workspace.footage.odd_files() if file.problem]
        reasons += [f"{v.file} {chunk.problem}" for v in videos for chunk in timeline.irregular_chunks[v.id][:1]]
        raise RarefindError("\n".join([f"No video in {listing.root} could be read.", *reasons[:20]]))


def _set_interval(workspace: Workspace, root: Path, prints: set[str | None], interval_s: float | None) -> None:
    """The interval sticks to these videos, and to later ones in the same source if the whole of it was named."""
    footage = workspace.footage
    footage.save_videos(v._replace(frame_interval_s=interval_s) for v in footage.videos() if v.fingerprint in prints)
    for source in footage.sources():
        if Path(source.path) == root:
            footage.save_source(source._replace(frame_interval_s=interval_s))
