"""From the sampled frames of one stretch to a record for each of its clips."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .embedding.backbone import Embed
from .embedding.crops import Cutout, cut_out, features_of
from .proposals.change import Background, Image, map_size, signature
from .proposals.peaks import Proposal, find_peaks, link, same_place
from .regions import CLIP_RECORD, REGION, SLOTS, Box, Floats, Records, pack_embeddings

# Embedding is the costly step, so quiet clips get one region, and the rest go where something happens.
SECOND_PLACE_CHANGE = 2.6
SECOND_VIEW_CHANGE = 2.9
LASTING_CHANGE = 2.6
PEAKS_PER_FRAME = 2
LASTING_REACH = 2  # a lasting region is also there this many clips earlier or later
CROPS_AT_ONCE = 128
LEAST_CHANGE = 0.01


@dataclass(frozen=True)
class Sample:
    picture: Image  # I420
    signature: Image
    real_s: float
    clip: int  # counted within the stretch
    moment: float  # how far into its clip, from 0 to 1


def visible_part(picture: Image, masks: Sequence[Box]) -> Floats:
    width, height = map_size(picture)
    visible = np.ones((height, width), np.float32)
    for left, top, right, bottom in masks:
        rows = slice(int(top * height), int(np.ceil(bottom * height)))
        visible[rows, int(left * width) : int(np.ceil(right * width))] = 0
    return visible


def describe(
    samples: Sequence[Sample],
    clip_count: int,
    other_files: Sequence[Image],
    masks: Sequence[Box],
    embed: Embed,
    on_progress: Callable[[], None],
) -> Records:
    """`other_files` holds I420 pictures from the same camera's other files, if there are any."""
    records = np.zeros(clip_count, CLIP_RECORD)
    if not samples:
        return records
    frames_by_clip: dict[int, list[int]] = {}
    for frame, sample in enumerate(samples):
        frames_by_clip.setdefault(sample.clip, []).append(frame)
    visible = visible_part(samples[0].picture, masks)
    background = Background([s.signature for s in samples], [s.real_s for s in samples], visible)
    passing = background.passing_change()
    middles = [frames[len(frames) // 2] for frames in frames_by_clip.values()]
    lasting = _held(background.lasting_change(middles, [signature(picture) for picture in other_files]))
    chosen: list[tuple[int, int, Proposal, Cutout]] = []
    peaks, lasting_peaks = find_peaks(passing, PEAKS_PER_FRAME, by_place=True), find_peaks(lasting, 1, by_place=False)
    for number, (clip, frames) in enumerate(frames_by_clip.items()):
        tracks, middle = link([peak for frame in frames for peak in peaks[frame]], len(frames)), middles[number]
        sitters = [replace(peak, frame=middle, lasting=True, persistence=1.0) for peak in lasting_peaks[number]]
        for slot, proposal in enumerate(_worth_embedding(tracks, sitters) or [_nothing_moved(middle)]):
            rgb = np.asarray(cv2.cvtColor(samples[proposal.frame].picture, cv2.COLOR_YUV2RGB_I420), np.uint8)
            change = lasting[number] if proposal.lasting else passing[proposal.frame]
            cutout = cut_out(rgb, change if proposal.change > LEAST_CHANGE else None, proposal.box)
            chosen.append((clip, slot, proposal, cutout))
    for first in range(0, len(chosen), CROPS_AT_ONCE):
        on_progress()
        clips, slots, proposals, cutouts = zip(*chosen[first : first + CROPS_AT_ONCE], strict=True)
        records["regions"][clips, slots] = as_regions(
            proposals, [samples[p.frame].moment for p in proposals], cutouts, embed
        )
    return records


def as_regions(
    proposals: Sequence[Proposal], moments: Sequence[float], cutouts: Sequence[Cutout], embed: Embed
) -> Records:
    regions = np.zeros(len(proposals), REGION)
    regions["change"] = [max(LEAST_CHANGE, proposal.change) for proposal in proposals]
    regions["moment"] = np.clip(moments, 0, 1) * 65535
    regions["box"] = np.rint(np.array([proposal.box for proposal in proposals]) * 255)
    regions["persistence"] = [255 * proposal.persistence for proposal in proposals]
    regions["lasting"] = [proposal.lasting for proposal in proposals]
    pack_embeddings(regions, features_of(cutouts, embed))
    return regions


def _held(maps: Floats) -> Floats:
    """Keep what stays put for several clips on one side or the other, which drops most sway."""
    numbers = np.arange(len(maps))
    before, after = numbers - LASTING_REACH, numbers + LASTING_REACH
    earlier = maps[np.where(before >= 0, before, np.minimum(after, len(maps) - 1))]
    later = maps[np.where(after < len(maps), after, np.maximum(before, 0))]
    return np.asarray(np.minimum(maps, np.maximum(earlier, later)))


def _nothing_moved(frame: int) -> Proposal:
    return Proposal(frame, (0.0, 0.0, 1.0, 1.0), LEAST_CHANGE)


def _worth_embedding(tracks: list[list[Proposal]], sitters: list[Proposal]) -> list[Proposal]:
    places = [track[0] for rank, track in enumerate(tracks[:3]) if not rank or track[0].change > SECOND_PLACE_CHANGE]
    views = [view for track in tracks[:2] for view in track[1:3] if view.change > SECOND_VIEW_CHANGE]
    sitters = [
        sitter
        for sitter in sitters
        if sitter.change > LASTING_CHANGE
        and not any(same_place(sitter.box, place.box) and 1.5 * place.change > sitter.change for place in places)
    ]
    wanted = [*places[:2], *sitters, *views[:1], *places[2:], *views[1:]][:SLOTS]
    return sorted(wanted, key=lambda proposal: -proposal.change)
