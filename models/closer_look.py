"""Which clips of a stretch get a close-up, and making it. One costs as much as the rest of a clip's scan."""

from collections.abc import Callable

import numpy as np

from .embedding.close_ups import SCENE_SIZE, TIGHT, WIDE, Summarise, crop_of, fitted
from .proposals.change import Image
from .regions import Kind, Records, box_of, pack_close_ups
from .tracks import tracks_of

CLOSE_UPS_PER_FRAME, LEAST_CLOSE_UPS = 1 / 40, 8
STANDS_OUT = {Kind.PASSING: 3.4, Kind.LASTING: 4.0, Kind.SPECK: 3.3}  # about one quiet clip in twenty gets this far
LARGE_SHARE = 0.3  # of the picture's height or width. The scene says little of anything smaller.
SHARP_ENOUGH_PIXELS = 45  # in the scan's small picture. A smaller region's frame is decoded again.
Picture = Callable[[int, int, bool], Image]  # of a clip's slot, and whether it must have the footage's own resolution


def choose(records: Records, frame_count: int) -> list[tuple[int, int]]:
    """Clips and slots. Every track gets its turn before any gets a second."""
    regions = records["regions"]
    if is_stills(records, frame_count):
        bodies = regions["change"] * np.where(regions["kind"] == Kind.SPECK, 0.1, 1)
        return [(clip, int(bodies[clip].argmax())) for clip in np.flatnonzero(regions["change"][:, 0]).tolist()]
    merit = regions["change"] / np.array([STANDS_OUT[kind] for kind in Kind])[regions["kind"]]
    ranked = []
    for track in tracks_of(records, merit >= 1):
        best_first = sorted(track, key=lambda sighting: -merit[sighting.clip, sighting.slot])
        ranked += [(merit[s.clip, s.slot] / (1 + turn), s.clip, s.slot) for turn, s in enumerate(best_first)]
    slots: dict[int, int] = {}
    for _, clip, slot in sorted(ranked, reverse=True):
        slots.setdefault(clip, slot)
    return sorted(list(slots.items())[: max(LEAST_CLOSE_UPS, round(CLOSE_UPS_PER_FRAME * frame_count))])


def is_stills(records: Records, frame_count: int) -> bool:
    """With one frame a clip, as in photos, change is a poor guide, so every clip is looked at."""
    return frame_count <= len(records)


def add_close_ups(records: Records, frame_count: int, picture: Picture, summarise: Summarise) -> None:
    details, stills = records["details"], is_stills(records, frame_count)
    for clip, slot in choose(records, frame_count):
        box, rgb = box_of(records["regions"][clip, slot]), picture(clip, slot, False)
        width, height = box[2] - box[0], box[3] - box[1]
        if stills or max(width, height) >= LARGE_SHARE:
            details["scene"][clip] = pack_close_ups(summarise(fitted(rgb, SCENE_SIZE)))[0]
        if max(width * rgb.shape[1], height * rgb.shape[0]) < SHARP_ENOUGH_PIXELS:
            rgb = picture(clip, slot, True)
        # Round a small visitor, the summary is mostly about the flower, so only the middle patches count. In a still,
        # the box is often part of a larger animal, and the summary of a wider crop finds the rest.
        summary, middle = summarise(crop_of(rgb, box, WIDE if stills else TIGHT))
        details["close_up"][clip] = pack_close_ups((summary + middle if stills else middle)[None])[0]
        details["close_up_slot"][clip] = slot + 1
