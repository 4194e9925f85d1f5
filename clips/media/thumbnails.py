"""Telling a video's thumbnail from a photo that only shares its name, as when a camera counts the two apart."""

import math
import os
import warnings
from datetime import datetime
from pathlib import Path

from PIL import Image

from ..moments import AGREE_S, creation_time, start_from_metadata, to_epoch
from ..names import start_from_path
from .photo_tags import FORMATS, time_taken
from .video.info import UnreadableVideo

SMALL_PIXELS = 640 * 480
LARGE_PIXELS = 1920 * 1080
ZONE_STEP_S = 1800
FURTHEST_ZONE_S = 14 * 3600
ZONE_SLACK_S = 5


def is_thumbnail(picture: Path, video: Path) -> bool:
    """Whether a picture stands for the video of the same name: it is no larger, and has no other time of its own."""
    if not (os.path.isfile(picture) and os.path.isfile(video)):  # opening a named pipe would stall
        return False
    try:
        if picture.stat().st_size == 0:
            return True
        with warnings.catch_warnings(action="ignore"), Image.open(picture, formats=FORMATS) as image:
            pixels = image.width * image.height
            taken = time_taken(image)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        return False  # so that the scan names it as damaged
    # Every scan asks about every such pair, so the plain cases are settled without opening the video.
    if taken and pixels > LARGE_PIXELS:
        return False
    if not taken and pixels <= SMALL_PIXELS:
        return True
    if start_from_path(video.name):  # their name is a time, so they are of one moment
        return True
    try:
        video_pixels, started = _pixels_and_start(video)
    except (UnreadableVideo, OSError):
        return False
    if pixels > video_pixels:
        return False
    return taken is None or (started is not None and _is_same_moment(taken, started))


def _pixels_and_start(video: Path) -> tuple[int, datetime | None]:
    from .video.container import open_video

    container, stream = open_video(video)
    with container:
        shown_width = stream.codec_context.width * max(1, stream.sample_aspect_ratio or 1)
        created, meaning = creation_time(container.metadata)
        stamp = start_from_metadata(created, False, meaning, (container.duration or 0) / 1e6)
        return round(shown_width * stream.codec_context.height), stamp.moment if stamp else None


def _is_same_moment(taken: datetime, started: datetime) -> bool:
    """A photo has local time, and its video may have UTC."""
    apart_s = abs(to_epoch(taken, None) - to_epoch(started, None))
    is_a_zone_apart = apart_s <= FURTHEST_ZONE_S and abs(math.remainder(apart_s, ZONE_STEP_S)) <= ZONE_SLACK_S
    return apart_s <= AGREE_S or is_a_zone_apart
