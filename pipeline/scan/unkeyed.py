"""Knowing media again whose files were changed before format 3 had keyed their pictures.

Their features are all that is left of them, and the same pictures give the same features.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

import numpy as np

from ...clips.catalogue import VideoRow
from ...configs.io.digests import digest
from ..store.workspace import Workspace
from .copies import let_stand_in

FEWEST_ALIKE = 2  # of a folder, that show what was done to its other files


def rejoin_unkeyed(workspace: Workspace) -> bool:
    """Among what has just been scanned. Returns whether any file now stands in for such a medium."""
    footage = workspace.footage
    new_ids = workspace.identities.uncompared()
    if not (new_ids and (lost := workspace.identities.unkeyed_without_files())):
        return False
    new = [footage.video(video_id) for video_id in new_ids]
    own = _by_features(workspace, lost)
    pairs = {
        rows[0]: own[key][0] for key, rows in _by_features(workspace, new).items() if len(rows) == 1 == len(own[key])
    }
    pairs |= _shifted_alike(pairs, new, set(lost) - set(pairs.values()))
    if not pairs:
        return False
    with workspace.database.transaction():
        workspace.identities.save_lookalikes((row.id, earlier.id) for row, earlier in pairs.items())
        in_use = footage.in_use()  # a new one may have been answered during the scan
        let_stand_in(workspace, [row._replace(copy_of=pairs[row].id) for row in pairs if row.id not in in_use])
    return True


def _by_features(workspace: Workspace, rows: Iterable[VideoRow]) -> dict[str, list[VideoRow]]:
    """By where and how much their first chunks change. Embeddings are left out, since they vary with the hardware."""
    by_id = {row.id: row for row in rows}
    found = defaultdict(list)
    for chunk in workspace.footage.chunks(by_id):
        if chunk.first_clip == 0 and chunk.first_row is not None:
            regions = workspace.features.read(chunk.first_row + np.arange(chunk.clip_count))["regions"]
            if regions["change"].any():
                found[digest(regions["box"].tobytes(), regions["change"].tobytes())].append(by_id[chunk.video_id])
    return found


def _shifted_alike(
    pairs: dict[VideoRow, VideoRow], new: Iterable[VideoRow], lost: Collection[VideoRow]
) -> dict[VideoRow, VideoRow]:
    """Those that took a lost one's place, and whose times were changed just as in the pairs of their folder.

    Nothing may stir in them, or a photo may have new neighbours to be compared with.
    """
    changes = Counter(_change(earlier, row) for row, earlier in pairs.items())
    by_place = {row.first_place: row for row in lost}
    return {
        row: earlier
        for row in new
        if row not in pairs and (earlier := by_place.get(row.first_place)) and earlier.created
        if changes[_change(earlier, row)] >= FEWEST_ALIKE
    }


def _change(earlier: VideoRow, row: VideoRow) -> tuple[int, str, float | None]:
    """The folder, and by how many seconds the time was shifted. None if it was stripped."""
    if not (earlier.created and row.created):
        return row.source_id, row.folder, None
    before, after = (datetime.fromisoformat(each.created).replace(tzinfo=None) for each in (earlier, row))
    return row.source_id, row.folder, (after - before).total_seconds()
