"""What is known of a video before it is decoded."""

import math
from dataclasses import dataclass
from typing import Literal

from ...configs.io.errors import RarefindError

Stamping = Literal["pts", "order", "count"]


class UnreadableVideo(RarefindError):
    """Its message completes a sentence that starts with the file's name."""


@dataclass(frozen=True)
class VideoInfo:
    duration_s: float  # measured, from the first frame to the end of the last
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


def fitted_size(info: VideoInfo, max_pixels: int, multiple: int = 2) -> tuple[int, int]:
    """Upright width and height with about `max_pixels` at most. H.264 and I420 need even sides."""
    scale = min(1.0, math.sqrt(max_pixels / (info.width * info.height)))
    width, height = (max(multiple, round(side * scale / multiple) * multiple) for side in (info.width, info.height))
    return width, height
