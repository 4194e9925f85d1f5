"""How much is missing from a file whose header gives one length for all its tracks, as in MKV, FLV and ASF."""

import struct
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import av

from .container import open_video

SLACK_S = 0.5
ASF_FILE_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
ASF_HEADER_BYTES = 65_536
ASF_TICKS_PER_S = 10_000_000


def seconds_cut_off(path: Path, picture_end_s: float, on_progress: Callable[[], None]) -> float:
    """Seconds that the header promises after the last picture. It is 0 if the sound runs on to the promised end."""
    container, _ = open_video(path)
    with container:
        if container.format.name == "asf":
            return max(0.0, _length_of_cut_asf_s(path) - picture_end_s)
        promised_end_s = (container.duration or 0) / av.time_base
        if promised_end_s - picture_end_s <= SLACK_S:
            return 0.0
        with suppress(av.FFmpegError, IndexError):  # PyAV raises IndexError when damage invents a new stream
            for packet in container.demux():
                on_progress()
                if packet.pts is None or packet.time_base is None:
                    continue
                if (packet.pts + (packet.duration or 0)) * packet.time_base >= promised_end_s - SLACK_S:
                    return 0.0
    return promised_end_s - picture_end_s


def _length_of_cut_asf_s(path: Path) -> float:
    """The length in the header, or 0 if the file is whole. FFmpeg disregards it once much of the file is missing."""
    with path.open("rb") as file:
        header = file.read(ASF_HEADER_BYTES)
    properties = header.partition(ASF_FILE_PROPERTIES)[2]
    try:
        size_bytes, play_ticks, preroll_ms, flags = struct.unpack_from("<24xQ16xQ8xQI", properties)
    except struct.error:
        return 0.0
    was_streamed = flags & 1  # then the sizes mean nothing
    if was_streamed or path.stat().st_size >= size_bytes:
        return 0.0
    return float(play_ticks / ASF_TICKS_PER_S - preroll_ms / 1000)
