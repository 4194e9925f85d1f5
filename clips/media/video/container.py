"""Opening a video safely, and reading its packets past any damage."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.video.stream import VideoStream

from .info import UnreadableVideo

MAX_PIXELS = 8192 * 4608
MAX_FAILED_READS = 200
# FFmpeg goes by content, so without both lists a playlist named .mp4 could open other files or URLs.
LOCAL_VIDEO_ONLY = {
    "format_whitelist": "mov,avi,mpegts,matroska,h264,hevc,mpeg,mpegvideo,m4v,asf,mjpeg,dhav,flv",
    "protocol_whitelist": "file",
}
# Makes FFmpeg read an AVI by its index. Otherwise it counts frames, and damage shifts every later time.
BY_INDEX = {"fflags": "+sortdts"}


def open_video(path: Path, hardware: str = "") -> tuple[InputContainer, VideoStream]:
    """The container and its main picture stream. `hardware` names a decoder to try first, such as "cuda"."""
    options: dict[str, Any] = {
        "container_options": LOCAL_VIDEO_ONLY | BY_INDEX,
        "options": {"max_pixels": str(MAX_PIXELS)},
    }
    if int(av.__version__.split(".")[0]) < 19:
        options["metadata_errors"] = "ignore"
    try:
        if hardware:
            options["hwaccel"] = HWAccel(hardware, allow_software_fallback=True)
        container = av.open(str(path.absolute()), "r", **options)  # relative, "cam:1.mp4" would be a protocol
    except (av.FFmpegError, NotImplementedError) as error:
        if hardware:
            return open_video(path)
        if isinstance(error, FileNotFoundError):
            raise UnreadableVideo("is not where it was last seen. Plug in its drive and scan again.") from error
        if path.stat().st_size == 0:
            raise UnreadableVideo("is empty. Try copying it from the card again.") from error
        # An MP4's index is written last, so a flat battery leaves it unreadable.
        raise UnreadableVideo(
            "is damaged, unfinished, locked or not a video. Try copying it from the card again."
        ) from error
    streams = [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & av.stream.Disposition.attached_pic
    ]
    if not streams:
        container.close()
        raise UnreadableVideo("has no picture track that can be decoded. Check that it plays in VLC.")
    stream = max(streams, key=lambda stream: stream.codec_context.width * stream.codec_context.height)
    stream.codec_context.thread_count = 1  # there is one process for each core already
    stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
    return container, stream


def read_packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[Any]"]:
    failures = 0
    while failures < MAX_FAILED_READS:
        try:
            for packet in container.demux(stream):
                if packet.size:
                    failures = 0
                    yield packet
            return
        except (av.FFmpegError, IndexError):  # PyAV raises IndexError when damage invents a new stream
            failures += 1


def hardware_decoder() -> str:
    return {"darwin": "videotoolbox", "win32": "d3d11va"}.get(sys.platform, "cuda")
