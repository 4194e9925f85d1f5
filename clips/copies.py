"""Files that differ in their bytes and hold the same recording: proxies, and copies in another format."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from .catalogue import VideoRow

_MARK = r"prox(?:y|ies)|low[-_ ]?res|converted|transcoded|re-?encoded|compressed"
COPY_FOLDER = re.compile(rf"(?<![^/])(?:{_MARK}|sub|lrv)/", re.IGNORECASE)
COPY_ENDING = re.compile(rf"(?:[-_. ]?(?:{_MARK})|(?<=\d{{4}})s03|\.(?:avi|mts|mov|h264|tlv|dav))$", re.IGNORECASE)
SAME_LENGTH_S = 0.25


def have_same_length(one: VideoRow, other: VideoRow) -> bool:
    slack_s = SAME_LENGTH_S + 1 / min(one.frame_rate, other.frame_rate)
    return abs(one.duration_s - other.duration_s) <= slack_s


def find_copies(
    rows: Sequence[VideoRow], gone: Collection[int], in_use: Collection[int], pixels: Callable[[int], int]
) -> dict[int, int]:
    """Each video that need not count, with the one that counts for it. One that labels or lists use always counts.

    Cameras side by side give equal names and lengths too, so something more must tie the two together.
    """
    namesakes, copies = defaultdict(list), {}
    for row in rows:
        if row.roll_origin_s is None:
            stem = row.path.rpartition("/")[2].rpartition(".")[0]
            namesakes[row.source_id, COPY_ENDING.sub("", stem).lower()].append(row)

    def are_one(one: VideoRow, other: VideoRow) -> bool:
        if not have_same_length(one, other):
            return False
        is_smaller_twin = one.created and one.created == other.created and pixels(one.id) != pixels(other.id)
        return _home(one) == _home(other) or bool(is_smaller_twin)

    def worth(row: VideoRow) -> tuple[bool, bool, bool, int, int]:
        is_named_as_copy = COPY_FOLDER.search(row.path) or COPY_ENDING.search(row.path.rpartition(".")[0])
        return row.id in in_use, row.id not in gone, not is_named_as_copy, pixels(row.id), -row.id

    for same in namesakes.values():
        for group in _near_each_other(same):
            counted: list[VideoRow] = []
            for row in sorted(group, key=worth, reverse=True):
                original = next((other for other in counted if are_one(row, other)), None)
                if original and row.id not in in_use:
                    copies[row.id] = original.id
                else:
                    counted.append(row)
    return copies


def _home(row: VideoRow) -> str:
    """Its folder, or the folder of its original. Sony keeps originals in CLIP, beside their proxies in SUB."""
    return COPY_FOLDER.sub("", f"{row.folder}/").removesuffix("CLIP/").strip("/")


def _near_each_other(rows: Sequence[VideoRow]) -> list[list[VideoRow]]:
    """Every card has an IMG_0001, so only those in one folder, or in a folder and the one above it, are compared."""
    folders = {row.id: _home(row) for row in rows}
    known, groups = set(folders.values()), defaultdict(list)
    for row in rows:
        above = folders[row.id].rpartition("/")[0]
        groups[above if above in known else folders[row.id]].append(row)
    return [group for group in groups.values() if len(group) > 1]
