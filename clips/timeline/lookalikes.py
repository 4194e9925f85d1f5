"""Media that look alike and share a time or a name, which are proposed as one.

Likeness alone says nothing, since a fixed camera's pictures are all alike. Cameras side by side share names and times
too, so there must also be a sign that a program has been at work.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from ..catalogue import VideoRow
from ..media.likeness import SHARE_NOT_DRAWN_ON, likeness
from ..names import start_from_path
from .copies import have_same_length, is_named_as_copy

DIGIT_OF_NAME = re.compile(r"\d(?=[^/]*$)")
MOST_NAMESAKES = 500  # that are compared with one medium


def suspects(rows: Sequence[VideoRow], new: Collection[int]) -> list[list[VideoRow]]:
    """Groups of media that share a time, or a name with no two times against it. Each has a new one."""
    groups = _sharing(rows, lambda row: row.created)
    if untimed_stems := {_stem(row) for row in rows if not (row.created and row.is_photo)}:
        stems = set(map(_stem, rows))
        bases = {stem: _longest_within(stem, stems) for stem in untimed_stems}
        named = set(bases.values())
        groups += _sharing(rows, lambda row: bases.get(stem := _stem(row), stem if stem in named else ""))
    # Photos of one folder that share a second are a burst, unless their names say otherwise.
    return [group for group in groups if any(row.id in new for row in group) and not _is_burst(group)]


def _longest_within(stem: str, stems: Collection[str]) -> str:
    """The name that this one was made from by adding words to it, or else itself."""
    breaks = [match.start() for match in re.finditer(r"[\W_]", stem)]
    parts = [*(stem[:place] for place in breaks), *(stem[place + 1 :] for place in breaks)]
    return max((part for part in parts if part in stems), key=len, default=stem)


def _sharing(rows: Sequence[VideoRow], key_of: Callable[[VideoRow], str]) -> list[list[VideoRow]]:
    counts = Counter(map(key_of, rows))
    groups = defaultdict(list)
    for row in rows:
        if (key := key_of(row)) and counts[key] > 1:
            groups[key, row.is_photo].append(row)
    return [group[-MOST_NAMESAKES:] for group in groups.values() if len(group) > 1]


def _is_burst(group: Sequence[VideoRow]) -> bool:
    places = {row.first_place for row in group}
    patterns = {(source_id, DIGIT_OF_NAME.sub("0", path)) for source_id, path in places}
    return len(places) == len(group) and len(patterns) == 1


def find_lookalikes(
    groups: Iterable[Sequence[VideoRow]],
    new: Collection[int],
    looks: Mapping[int, bytes],
    pixels: Callable[[int], int],
    rows: Iterable[VideoRow],
) -> dict[int, int]:
    """Each new medium that looks like an earlier one, with that one. `rows` are all the media that count."""
    pairs: dict[int, int] = {}
    unexplained = []
    for group in groups:
        for row in (row for row in group if row.id in new and row.id not in pairs):
            others = [other for other in group if other.id < row.id or other.id not in new]
            for other, share in _shares_alike(row, [each for each in others if _may_be_one(row, each)], looks):
                if row.first_place == other.first_place:
                    is_copy = share == 1  # another card in the same reader may differ only in its animal
                elif not _are_namesakes(row, other):
                    is_copy = pixels(row.id) != pixels(other.id)
                else:
                    is_copy = _is_reworked(row, other, pixels)
                    if not is_copy and row.is_photo and (row.created or other.created):
                        unexplained.append((row, other))
                if is_copy:
                    pairs.setdefault(row.id, other.id)
    return _in_folders_of_copies(unexplained, rows) | pairs


def _shares_alike(
    row: VideoRow, others: Sequence[VideoRow], looks: Mapping[int, bytes]
) -> list[tuple[VideoRow, float]]:
    """Those that look like it, most alike first. One with no look, whose place and time it has, is taken to."""
    displaced = (other for other in others if other.first_place == row.first_place and other.id not in looks)
    unseen = [(other, 1.0) for other in displaced if _has_time(row)]
    seen = [other for other in others if other.id in looks]
    shares = likeness([looks[other.id] for other in seen], looks[row.id]).tolist() if seen else []
    alike = (pair for pair in zip(seen, shares, strict=True) if pair[1] >= SHARE_NOT_DRAWN_ON)
    return [*unseen, *sorted(alike, key=lambda pair: -pair[1])]


def _may_be_one(one: VideoRow, other: VideoRow) -> bool:
    is_same_name = _stem(one) == _stem(other)
    is_same_time = bool(one.created) and one.created == other.created
    if is_same_name and start_from_path(_name(one)):
        is_same_time = True
    elif one.created and other.created and not is_same_time:
        return False
    if not is_same_time and not any(map(str.isdigit, _stem(one))):
        return False  # a name with no number, such as video.mp4, may be in every camera's folder
    if not (_has_time(one) or _has_time(other)) and one.first_place == other.first_place:
        return False  # the next card of a camera that keeps no time
    return have_same_length(one, other) or (is_same_time and is_same_name)


def _are_namesakes(one: VideoRow, other: VideoRow) -> bool:
    """Whether one name holds the other, as IMG_7_boxed and north_IMG_7 do IMG_7, but IMG_70 does not.

    Nor does IMG_7-2 or IMG_7b, as the photos of a burst are called when they are named after their second.
    """
    shorter, longer = sorted((_stem(one), _stem(other)), key=len)
    return bool(re.search(rf"(?<!\d){re.escape(shorter)}(?!\d|[\W_]*(\d+|[a-z])\W*$)", longer))


def _is_reworked(one: VideoRow, other: VideoRow, pixels: Callable[[int], int]) -> bool:
    """Whether the two differ as a copy does from its original: in size, format or name, or by a folder."""
    # With no time, a file of another card that has been renamed would pass for a copy.
    is_placed = _has_time(one) or _has_time(other) or _folder(one) == _folder(other)
    is_renamed = _name(one).casefold() != _name(other).casefold() and (is_placed or _stem(one) == _stem(other))
    if is_renamed or pixels(one.id) != pixels(other.id):
        return True
    if is_named_as_copy(one) != is_named_as_copy(other):
        return True
    shorter, longer = sorted((one.first_folder, other.first_folder), key=len)
    is_nested = shorter and (longer.endswith(f"/{shorter}") or longer.startswith(f"{shorter}/"))
    return bool(is_nested and (one.created or other.created))


def _in_folders_of_copies(pairs: Sequence[tuple[VideoRow, VideoRow]], rows: Iterable[VideoRow]) -> dict[int, int]:
    """Those of the pairs of which one lies in a folder that has nothing but lookalikes of a larger one's photos."""
    if not pairs:
        return {}
    sizes = Counter(map(_folder, rows))
    matched = defaultdict(set)
    for pair in pairs:
        smaller, larger = sorted(pair, key=lambda row: sizes[_folder(row)])
        if sizes[_folder(smaller)] < sizes[_folder(larger)]:
            matched[_folder(smaller)].add(smaller.id)
    copies = {video_id for folder, own in matched.items() if len(own) == sizes[folder] for video_id in own}
    return {row.id: other.id for row, other in pairs if {row.id, other.id} & copies}


def _has_time(row: VideoRow) -> bool:
    return bool(row.created or start_from_path(_name(row)))


def _folder(row: VideoRow) -> tuple[int, str]:
    return row.first_place[0], row.first_folder


def _name(row: VideoRow) -> str:
    return row.first_place[1].rpartition("/")[2]


def _stem(row: VideoRow) -> str:
    return _name(row).rpartition(".")[0].casefold()
