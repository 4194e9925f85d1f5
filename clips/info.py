"""What is known of a video before it is decoded."""

from dataclasses import dataclass
from typing import Literal

from ..configs.errors import RarefindError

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
