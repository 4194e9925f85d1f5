"""What is known of a video before it is decoded."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from ....configs.io.errors import RarefindError
from ...grid import PHOTO_S
from ...moments import CreatedAs
from ..keys import PacketPrint

Stamping = Literal["pts", "order", "count"]


class UnreadableVideo(RarefindError):
    """Its message completes a sentence that starts with the file's name."""


class UnreadPart(StrEnum):
    """Footage in a file that its main picture stream does not reach."""

    NONE = ""
    OTHER_TRACK = "other_track"
    JOINED_FILE = "joined_file"
    SILENT_BYTES = "silent_bytes"


@dataclass(frozen=True)
class VideoInfo:
    duration_s: float  # measured, from time zero to the end of the last frame
    claimed_s: float  # what the header says, or 0
    frame_rate: float
    width: int  # as shown: upright, with square pixels
    height: int
    quarter_turns: int  # counterclockwise, to stand the picture upright
    looks_time_lapse: bool
    created: str  # the container's creation time as written, or empty
    # "pts": frames carry their own times. "order": packets carry times, which frames take in the order that they
    # come out (AVI shuffles pts). "count": nothing carries a time, so packets are counted (raw H.264).
    stamping: Stamping
    first_frame_tick: int
    first_packet_tick: int
    # For files with no index: the tick and byte position of a key frame every few seconds.
    seek_points: list[tuple[int, int]] | None
    created_as: CreatedAs = CreatedAs.UNKNOWN
    rate_is_guess: bool = False
    unread_part: UnreadPart = UnreadPart.NONE
    lead_s: float = 0  # before the first picture, where the sound starts well before it
    longest_group: int = 0  # frames from one key frame to the next; 0 if the file was never surveyed
    # Where a stream's timestamps jump by over an hour, or back: the playback time, and the jump, which is closed up.
    pauses: Sequence[tuple[float, float]] = ()
    # Where the rate is not steady: some frames' numbers and their times after the first. Between them it is steady.
    frame_marks: Sequence[tuple[int, float]] = ()
    packets: PacketPrint | None = None  # only as it is probed


def photo_info(width: int, height: int, created: str = "") -> VideoInfo:
    """A photo, as a video of one frame."""
    return VideoInfo(PHOTO_S, 0, 1 / PHOTO_S, width, height, 0, False, created, "pts", 0, 0, None, CreatedAs.EXIF)


def fitted_size(info: VideoInfo, max_pixels: int, multiple: int = 2) -> tuple[int, int]:
    """Upright width and height with about `max_pixels` at most. H.264 and I420 need even sides."""
    scale = min(1.0, math.sqrt(max_pixels / (info.width * info.height)))
    width, height = (max(multiple, round(side * scale / multiple) * multiple) for side in (info.width, info.height))
    return width, height
