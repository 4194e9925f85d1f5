"""The one module that owns video time: how long a file is, and when each frame is shown.

Times are playback seconds, as a player shows them. The scan, previews and detectors all read through
`FrameReader`, which is why a preview shows the very frames that were scored.
"""

import bisect
import itertools
import math
import statistics
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from ..clocks import avchd_time, creation_time
from ..grid import SLACK_S
from .container import MAX_PIXELS, open_video, read_packets
from .info import Stamping, UnreadableVideo, UnreadPart, VideoInfo
from .survey import Survey, unread_part

Packet: TypeAlias = "av.Packet[Any]"
MAX_DURATION_S = 31 * 86_400
MAX_STREAM_GAP_S = 3600  # a longer jump in a file with no index is a pause or a reset, and is closed up
MAX_PACKETS_BEFORE_A_FRAME = 2000
SEEK_POINT_SPACING_S = 10
LEAST_LEAD_S = 1.0  # the picture often starts a few frames after the sound, which shifts nothing that matters
LONGEST_ROUGH_GROUP = 64  # frames; without the loop filter, errors build up from each key frame to the next
# Other decoders read `skip_frame` once, as they start, and would then skip frames that are wanted later.
SKIPPING_CODECS = {"h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4"}
RAW_FORMATS = {"h264", "hevc", "mjpeg", "m4v", "mpegvideo"}
# Seeking by time overshoots or fails in these, and their timestamps can wrap, so they are indexed by byte.
UNINDEXED_FORMATS = RAW_FORMATS | {"mpegts", "mpeg", "dhav"}


def _nothing() -> None:
    pass


def probe(path: Path, on_progress: Callable[[], None] = _nothing) -> VideoInfo:
    container, stream = open_video(path)
    with container:
        name, codec = container.format.name, stream.codec_context
        stamping: Stamping = "count" if name in RAW_FORMATS else "order" if name in ("avi", "asf") else "pts"
        # AVI and raw streams misstate the average rate; elsewhere the guess may be a field rate or a time base.
        rate = float((stamping == "pts" and stream.average_rate) or stream.guessed_rate or 25)
        tick_s = _tick_s(stream)
        packets = read_packets(container, stream)
        if name in UNINDEXED_FORMATS:
            packets = _restamped(packets, stamping, 0, rate, tick_s)
        opening = list(itertools.islice(packets, 1))
        frame, first_packet_tick = _first_frame(stream, itertools.chain(opening, packets))
        first_tick = frame.pts if stamping == "pts" else frame.dts
        if first_tick is None:
            first_tick = first_packet_tick
        width = round(frame.width * float(stream.sample_aspect_ratio or 1))
        turns = round(frame.rotation / 90) % 4
        created, created_as = creation_time(container.metadata)
        created = created.encode("ascii", "ignore").decode() or avchd_time(bytes(opening[0]))
        lead_s = _lead_s(container, stream, name, first_tick) if stamping == "pts" else 0.0
        unread = unread_part(path, container, stream)
        claimed_s = 0.0 if name in UNINDEXED_FORMATS else _claimed_s(container, stream)
        # Time-lapse cameras write silent JPEG sequences, whatever rate they claim.
        looks_time_lapse = rate <= 2 or (codec.name == "mjpeg" and not container.streams.audio)
    container, stream = open_video(path)
    with container:
        rate_is_guess = stamping == "count" and (name == "mjpeg" or not _states_its_rate(stream, opening[0]))
        points: list[tuple[int, int]] | None = None
        jumps: list[tuple[int, int]] = []
        survey = Survey.of_index(stream) if name == "avi" or name.startswith("mov") else Survey()
        if survey.longest_group and not survey.frame_marks(tick_s, rate):
            packets = _last_packets(container, stream, first_packet_tick, claimed_s)
        else:
            survey, packets = Survey(), read_packets(container, stream)
            if name in UNINDEXED_FORMATS:
                points = []
                packets = _restamped(packets, stamping, 0, rate, tick_s, jumps)
                packets = _noting_seek_points(packets, points, SEEK_POINT_SPACING_S / tick_s)
            packets = survey.watch(packets, stamping == "pts")
        first_tick -= round(lead_s / tick_s)
        origin = first_tick if stamping == "pts" else first_packet_tick
        duration_s = _end_s(packets, stamping, tick_s, rate, on_progress) - origin * tick_s
    if points is not None and not unread and survey.has_silent_bytes(path.stat().st_size):
        unread = UnreadPart.SILENT_BYTES
    if not 0 < duration_s <= min(MAX_DURATION_S, path.stat().st_size) or not 0 < width <= 8 * frame.width:
        raise UnreadableVideo("has a damaged header, or is over the limit of 31 days. Try copying or splitting it.")
    width, height = (frame.height, width) if turns % 2 else (width, frame.height)
    return VideoInfo(
        round(duration_s, 6), claimed_s and claimed_s + lead_s, rate, width, height, turns, looks_time_lapse, created,
        stamping, first_tick, first_packet_tick, points, created_as, rate_is_guess, unread, lead_s,
        max(1, survey.longest_group), _pauses(jumps, tick_s, lead_s), survey.frame_marks(tick_s, rate),
    )  # fmt: skip


def _lead_s(container: InputContainer, stream: VideoStream, format_name: str, first_tick: int) -> float:
    """How long a player shows nothing, because the sound has started and the picture has not."""
    if not container.streams.audio or container.start_time is None or stream.start_time is None:
        return 0.0
    tick = stream.start_time if format_name in UNINDEXED_FORMATS else first_tick
    lead_s = tick * _tick_s(stream) - container.start_time / av.time_base
    return round(lead_s, 3) if LEAST_LEAD_S <= lead_s < MAX_STREAM_GAP_S else 0.0


def _states_its_rate(stream: VideoStream, first: Packet) -> bool:
    """The demuxer makes up 25 for a raw stream, so a decoder that has never heard from it is asked."""
    decoder = cast(av.VideoCodecContext, av.CodecContext.create(stream.codec_context.name, "r"))
    with suppress(av.FFmpegError):
        decoder.decode(av.Packet(bytes(first)))
    return bool(decoder.framerate) or stream.guessed_rate != 25


def _pauses(jumps: Iterable[tuple[int, int]], tick_s: float, lead_s: float) -> list[tuple[float, float]]:
    """The jumps that last. Damage throws one timestamp far off, and the next comes back."""
    pauses: list[tuple[float, float]] = []
    for tick, jump in jumps:
        at_s, jump_s = tick * tick_s + lead_s, jump * tick_s
        if pauses and at_s - pauses[-1][0] < 1:
            at_s, jump_s = pauses[-1][0], pauses.pop()[1] + jump_s
        if abs(jump_s) > 1:
            pauses.append((round(at_s, 3), round(jump_s, 3)))
    return pauses


def _tick_s(stream: VideoStream) -> float:
    return float(stream.time_base or 1)


def _first_frame(stream: VideoStream, packets: Iterable[Packet]) -> tuple[av.VideoFrame, int]:
    first_tick = None
    for packet in itertools.chain(itertools.islice(packets, MAX_PACKETS_BEFORE_A_FRAME), [None]):
        if first_tick is None and packet is not None:
            first_tick = packet.dts
        try:
            if frames := stream.codec_context.decode(packet):
                return frames[0], first_tick or 0
        except av.FFmpegError:
            continue
    raise UnreadableVideo(
        f"has no frame that decodes, or its pictures are over the limit of {MAX_PIXELS // 10**6} megapixels. "
        "Try copying it from the card again, or make a smaller copy."
    )


def _claimed_s(container: InputContainer, stream: VideoStream) -> float:
    if container.format.name == "avi":  # FFmpeg shrinks a cut AVI's duration, but leaves its count of slots
        claimed_s = stream.frames * _tick_s(stream)
    elif stream.duration and container.format.name != "asf":
        claimed_s = stream.duration * _tick_s(stream)
    elif len(container.streams) == 1:  # otherwise it may be the length of the sound
        claimed_s = (container.duration or 0) / av.time_base - (stream.start_time or 0) * _tick_s(stream)
    else:
        claimed_s = 0
    return claimed_s if 0 < claimed_s <= MAX_DURATION_S else 0.0


def _restamped(
    packets: Iterable[Packet], stamping: Stamping, tick: int, rate: float, tick_s: float,
    jumps: list[tuple[int, int]] | None = None,
) -> Iterator[Packet]:  # fmt: skip
    """Packets on one rising clock that starts at `tick`. Each jump that is closed up is noted in `jumps`."""
    step, offset = max(1, round(1 / rate / tick_s)), None
    for packet in packets:
        if stamping == "count" or packet.dts is None:
            packet.pts = packet.dts = tick
        else:
            if offset is None or not -1 < (packet.dts + offset - tick) * tick_s < MAX_STREAM_GAP_S:
                if offset is not None and jumps is not None:
                    jumps.append((tick, packet.dts + offset - tick))
                offset = tick - packet.dts
            tick = packet.dts + offset
            packet.dts, packet.pts = tick, None if packet.pts is None else packet.pts + offset
        yield packet
        tick += step


def _noting_seek_points(packets: Iterable[Packet], points: list[tuple[int, int]], spacing: float) -> Iterator[Packet]:
    for packet in packets:
        tick = packet.dts or 0
        if packet.is_keyframe and packet.pos and tick >= (points[-1][0] if points else 0) + spacing:
            points.append((tick, packet.pos))
        yield packet


def _last_packets(
    container: InputContainer, stream: VideoStream, first_tick: int, claimed_s: float
) -> Iterator[Packet]:
    """Packets up to the true end of the file, from as late a point as can be reached."""
    for skipped_s in (claimed_s - 5, 0):
        try:
            if claimed_s > 5:
                container.seek(first_tick + round(skipped_s / _tick_s(stream)), stream=stream)
        except av.FFmpegError:
            continue
        packets = read_packets(container, stream)
        if (first := next(packets, None)) is not None:
            return itertools.chain([first], packets)
    return read_packets(container, stream)


def _end_s(
    packets: Iterable[Packet], stamping: Stamping, tick_s: float, rate: float, on_progress: Callable[[], None]
) -> float:
    ends: deque[float] = deque(maxlen=32)
    for packet in packets:
        on_progress()
        tick = packet.pts if stamping == "pts" and packet.pts is not None else packet.dts
        if tick is not None:
            ends.append(tick * tick_s + 1 / rate)
    if not ends:
        return -math.inf
    latest_believable = statistics.median(ends) + MAX_STREAM_GAP_S + 32 / rate  # damage can put one packet anywhere
    return max(end for end in ends if end <= latest_believable)


class FrameReader:
    """Timed frames of one video. `damaged` counts the packets and frames that were passed over as broken.

    `rough` skips the loop filter wherever its errors cannot build up, which saves up to a fifth of the time.
    """

    def __init__(
        self,
        path: Path,
        info: VideoInfo,
        *,
        rough: bool = False,
        hardware: str = "",
        on_progress: Callable[[], None] = _nothing,
    ) -> None:
        self.path, self.info, self.rough, self.hardware, self.on_progress = path, info, rough, hardware, on_progress
        self.damaged = 0

    def frames(
        self, start_s: float, end_s: float, spacing_s: float = 0, keys_only: bool = False
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames shown in [start_s, end_s): all, or the first in each `spacing_s` counted from time zero."""

        def slot(seconds: float) -> float:
            return math.floor((seconds + SLACK_S) / spacing_s) if spacing_s else seconds

        def wanted(seconds: float) -> bool:
            return seconds + SLACK_S >= start_s and slot(seconds) != slot(seconds - 1.25 / self.info.frame_rate)

        container, stream, packets = self._open_at(start_s)
        with container:
            last_slot = -math.inf
            for seconds, frame in self._decode(stream, packets, wanted, keys_only, end_s):
                if seconds + SLACK_S >= end_s:
                    return
                if seconds + SLACK_S >= start_s and slot(seconds) > last_slot:
                    if frame.is_corrupt:
                        self.damaged += 1
                        continue
                    last_slot = slot(seconds)
                    yield max(seconds, 0), frame

    def _packet_s(self, packet: Packet, tick_s: float) -> float | None:
        """When a packet is shown. Without pts this is exact only for key frames and codecs that never reorder."""
        if self.info.stamping == "pts":
            return None if packet.pts is None else (packet.pts - self.info.first_frame_tick) * tick_s
        return None if packet.dts is None else (packet.dts - self.info.first_packet_tick) * tick_s

    def _decode(
        self, stream: VideoStream, packets: Iterable[Packet], wanted: Callable[[float], bool], keys: bool, end_s: float
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        info, codec, tick_s = self.info, stream.codec_context, _tick_s(stream)
        if self.rough:
            is_short = keys or (codec.name == "h264" and 0 < info.longest_group <= LONGEST_ROUGH_GROUP)
            codec.options = {**codec.options, "skip_loop_filter": "all" if is_short else "noref"}
        standalone = codec.codec.intra_only
        by_pts = info.stamping == "pts" or keys or standalone
        origin = info.first_packet_tick if by_pts and info.stamping != "pts" else info.first_frame_tick
        seconds = -1 / info.frame_rate
        for packet in itertools.chain(packets, [None]):
            self.on_progress()
            if packet is not None:
                shown_s = self._packet_s(packet, tick_s)
                needed = shown_s is None or wanted(shown_s)
                if (standalone and not needed and (shown_s or 0) < end_s) or (keys and not packet.is_keyframe):
                    continue
                if info.stamping != "pts":
                    packet.pts = packet.dts
                elif codec.name in SKIPPING_CODECS:
                    codec.skip_frame = "DEFAULT" if needed else "NONREF"
            try:
                frames = codec.decode(packet)
                if keys and packet is not None:  # or an open group's key frames are dropped as out of order
                    frames += codec.decode(None)
                    codec.flush_buffers()
            except av.FFmpegError:
                self.damaged += 1
                continue
            for frame in frames:
                tick = frame.pts if by_pts else frame.dts
                seconds = seconds + 1 / info.frame_rate if tick is None else (tick - origin) * tick_s
                yield seconds, frame

    def _open_at(self, start_s: float) -> tuple[InputContainer, VideoStream, Iterator[Packet]]:
        """The file, and its packets from a key frame at or before `start_s`."""
        info = self.info
        container, stream = open_video(self.path, self.hardware)
        tick_s = _tick_s(stream)
        reorder_s = 8 / info.frame_rate if stream.codec_context.has_b_frames else 0
        if info.seek_points is not None:
            latest_s = start_s - reorder_s - info.lead_s
            earlier = bisect.bisect_right(info.seek_points, latest_s, key=lambda point: point[0] * tick_s)
            tick, position = info.seek_points[earlier - 1] if earlier else (0, 0)
            packets = read_packets(container, stream)
            if position:
                container.seek(position, unsupported_byte_offset=True)
                packets = itertools.dropwhile(lambda packet: not packet.is_keyframe, packets)
            return container, stream, _restamped(packets, info.stamping, tick, info.frame_rate, tick_s)
        latest_s = start_s - (0 if info.stamping == "pts" else reorder_s)
        for early_s in (0, 1, 10, 100):
            if latest_s - early_s <= info.lead_s:
                break
            try:
                container.seek(info.first_frame_tick + round((latest_s - early_s) / tick_s), stream=stream)
            except av.FFmpegError:
                continue
            packets = read_packets(container, stream)
            first = next(packets, None)
            shown_s = None if first is None else self._packet_s(first, tick_s)
            if first is not None and first.is_keyframe and shown_s is not None and shown_s <= latest_s + SLACK_S:
                return container, stream, itertools.chain([first], packets)
        if latest_s > 0:
            container.close()
            container, stream = open_video(self.path, self.hardware)
        return container, stream, read_packets(container, stream)
