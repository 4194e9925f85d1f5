"""Letting one count, where two media hold the same recording in other pictures: encoded again, shrunk or drawn on."""

from collections.abc import Callable, Collection, Iterable
from functools import cache

from ...clips.catalogue import VideoRow
from ...clips.media.likeness import look_of
from ...clips.media.recording import Recording
from ...clips.timeline.copies import find_copies
from ...clips.timeline.lookalikes import find_lookalikes, suspects
from ..runtime.failures import Failure
from ..runtime.workers import Pool
from ..store.workspace import Workspace

LOOKED_AT_PIXELS = 320 * 180


def set_copies_aside(workspace: Workspace) -> None:
    footage = workspace.footage
    lookalikes = workspace.identities.lookalikes()
    rows = {row.id: row for row in footage.videos("NOT replaced AND (NOT is_photo OR copy_of IS NOT NULL)")}
    rows |= {video_id: footage.video(video_id) for video_id in {*lookalikes, *lookalikes.values()} - rows.keys()}
    in_use = footage.in_use()
    counts_anyway = in_use | workspace.identities.distinct()
    copies = find_copies(list(rows.values()), lookalikes, footage.gone(), in_use, counts_anyway, _pixels_in(workspace))
    changed = (row for row in rows.values() if row.copy_of != copies.get(row.id))
    footage.save_videos(row._replace(copy_of=copies.get(row.id)) for row in changed)


def let_stand_in(workspace: Workspace, copies: Iterable[VideoRow]) -> None:
    """Their files hold their originals, from the next inventory on."""
    files = ((workspace.footage.file_at(*row.place), row.copy_of) for row in copies)
    workspace.footage.save_files([file._replace(video_id=original) for file, original in files if file])


def propose_copies(workspace: Workspace, pool: Pool) -> bool:
    """Compare what has just been scanned with the media that share its time or its name. Returns whether any match."""
    identities = workspace.identities
    if not (new := identities.uncompared()):
        return False
    groups = suspects([video.row for video in workspace.timeline.videos], new)
    looks = _looks_of(workspace, pool, {row.id for group in groups for row in group})
    rows = (video.row for video in workspace.timeline.videos)
    pairs = find_lookalikes(groups, new, looks, _pixels_in(workspace), rows)
    with workspace.database.transaction():
        identities.save_lookalikes(pairs.items())
        identities.mark_as_compared()
    return bool(pairs)


def look_at(recording: Recording) -> bytes:
    import cv2
    import numpy as np

    return look_of(np.asarray(cv2.cvtColor(recording.still(0, LOOKED_AT_PIXELS), cv2.COLOR_RGB2GRAY), np.uint8))


def _looks_of(workspace: Workspace, pool: Pool, video_ids: Collection[int]) -> dict[int, bytes]:
    """Media that were scanned before format 3 have none yet, and get one if they are at hand."""
    looks = workspace.identities.looks(video_ids)
    lacking = {
        video.row.fingerprint: video for n in video_ids if n not in looks for video in [workspace.timeline.by_id[n]]
    }
    recordings = filter(lambda recording: recording.is_at_hand(), map(workspace.recording, lacking.values()))
    outcomes = pool.run(look_at, recordings) if lacking else ()
    found = {lacking[task.fingerprint].id: look for task, look in outcomes if not isinstance(look, Failure)}
    workspace.identities.save_looks(found.items(), is_compared=True)
    return looks | found


def _pixels_in(workspace: Workspace) -> Callable[[int], int]:
    @cache
    def pixels(video_id: int) -> int:
        info = workspace.footage.info(video_id)
        return info.width * info.height

    return pixels
