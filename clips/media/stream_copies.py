"""Handing a browser the camera's own packets, with no decoding and no encoding.

A copy starts at a key frame, so it has a lead that the page skips. An edit list would hide that, but not in Firefox.
"""

import itertools
import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av.video.stream import VideoStream

from ...configs.io.files import MEGABYTE, replacing
from ..grid import SLACK_S
from ..spans import overlap
from .previews import Excerpt
from .video.skipping import Packet, starts_afresh
from .video.timing import FrameReader, seconds_per_tick

BROWSER_PIXEL_FORMATS = {"yuv420p", "yuvj420p"}
PROGRESSIVE = (0, 1)  # FFmpeg's field orders "unknown" and "progressive"
MOST_UNSEEN_PIXELS = 150 * 1920 * 1080  # a browser decodes these again each time that it loops
MOST_BYTES = 200 * MEGABYTE
MOST_REORDERED_FRAMES = 16
TICK_S = Fraction(1, 90_000)


class Timed(NamedTuple):
    seconds: float  # when its frame is shown
    packet: Packet


def copy_stream(excerpt: Excerpt, codecs: Collection[str], out: Path, on_progress: Callable[[], None]) -> float | None:
    """Write a lead, and then the excerpt as `cut` times it. Returns the lead, or None if it needs encoding."""
    recording = excerpt.recording
    reader = FrameReader(recording.path, recording.info)
    container, stream, packets = reader.open_at(excerpt.from_s)
    with container:
        if not _is_playable(stream, codecs) or (recording.info.stamping != "pts" and stream.codec_context.has_b_frames):
            return None
        timed = _timed(packets, reader, seconds_per_tick(stream), on_progress)
        copied = _packets_of(excerpt, timed)
        if not (copied and _can_start_with(copied, excerpt, stream)):
            return None
        return _write(copied, excerpt, stream, out)


def _is_playable(stream: VideoStream, codecs: Collection[str]) -> bool:
    codec = stream.codec_context
    return codec.name in codecs and codec.pix_fmt in BROWSER_PIXEL_FORMATS and codec.field_order in PROGRESSIVE


def _timed(
    packets: Iterable[Packet], reader: FrameReader, tick_s: float, on_progress: Callable[[], None]
) -> Iterator[Timed]:
    """A packet that is damaged or has no time gets NaN."""
    for packet in packets:
        on_progress()
        seconds = reader.packet_s(packet, tick_s)
        yield Timed(math.nan if seconds is None or packet.is_corrupt else seconds, packet)


def _packets_of(excerpt: Excerpt, timed: Iterator[Timed]) -> list[Timed]:
    """From the last key frame before it. None at all if they are too many, or would show a frame from after it."""
    copied: list[Timed] = []
    size_bytes = 0
    for each in timed:
        if each.seconds + SLACK_S >= excerpt.until_s:
            break
        if each.packet.is_keyframe and each.seconds <= excerpt.from_s + SLACK_S:
            copied.clear()
            size_bytes = 0
        copied.append(each)
        size_bytes += each.packet.size
        if size_bytes > MOST_BYTES or math.isnan(each.seconds):
            return []
    # A B-frame comes after the later frame that it is made from.
    if any(each.seconds + SLACK_S < excerpt.end_s for each in itertools.islice(timed, MOST_REORDERED_FRAMES)):
        return []
    has_own_frame = any(excerpt.start_s <= each.seconds + SLACK_S < excerpt.end_s for each in copied)
    return copied if has_own_frame else []


def _can_start_with(copied: Sequence[Timed], excerpt: Excerpt, stream: VideoStream) -> bool:
    codec = stream.codec_context
    unseen = sum(each.seconds + SLACK_S < excerpt.from_s for each in copied)
    return (
        starts_afresh(bytes(copied[0].packet), codec.name, codec.extradata or b"")
        and unseen * codec.width * codec.height <= MOST_UNSEEN_PIXELS
        and not overlap([(copied[0].seconds, excerpt.until_s)], excerpt.recording.withheld)
    )


def _write(copied: Sequence[Timed], excerpt: Excerpt, like: VideoStream, out: Path) -> float:
    shown_s = sorted(each.seconds for each in copied)
    earlier_s = [-math.inf, *shown_s]
    ticks = [round(excerpt.frame_in_cut(*pair) / TICK_S) for pair in zip(shown_s, earlier_s, strict=False)]
    ends = [*ticks[1:], round(excerpt.in_cut(excerpt.until_s) / TICK_S)]
    places = [bisect_left(shown_s, each.seconds) for each in copied]
    delay = max(tick - ticks[place] for tick, place in zip(ticks, places, strict=True))
    with replacing(out) as partial, av.open(str(partial.absolute()), "w", options={"movflags": "+faststart"}) as file:
        stream = file.add_stream_from_template(like)
        stream.time_base = TICK_S
        if like.codec_context.name == "hevc":
            stream.codec_context.codec_tag = "hvc1"  # Safari plays no other
        for (_, packet), place, tick in zip(copied, places, ticks, strict=True):
            packet.stream = stream
            packet.time_base = TICK_S
            packet.pts = ticks[place] - ticks[0]
            packet.dts = tick - ticks[0] - delay
            packet.duration = ends[place] - ticks[place]
            file.mux(packet)
    return float(-ticks[0] * TICK_S)
