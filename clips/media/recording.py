"""A recording: footage at a path, which hands out its pictures with their times."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..grid import PHOTO_S, SLACK_S
from ..spans import Span
from .discovery import PhotoFile, holds
from .video.info import UnreadableVideo, VideoInfo, fitted_size

if TYPE_CHECKING:
    from .stills.reading import PhotoReader
    from .video.pictures import Image
    from .video.timing import FrameReader

ROUGH_PHOTO_PIXELS = 640 * 360


@dataclass(frozen=True)
class Recording:
    """Times are playback seconds. The decoder is imported on first use, so that commands start at once."""

    path: Path
    fingerprint: str  # of its medium
    info: VideoInfo
    bytes_key: str = field(default="", kw_only=True)
    # `frames` and `still` give a plain card in place of the pictures in these spans.
    withheld: Sequence[Span] = field(default=(), kw_only=True)

    def withholds(self, seconds: float) -> bool:
        return any(start_s <= seconds + SLACK_S < end_s for start_s, end_s in self.withheld)

    def _shown(self, seconds: float, image: "Image") -> "Image":
        from .video.pictures import withheld_card

        return withheld_card(image) if self.withholds(seconds) else image

    def is_at_hand(self) -> bool:
        """Whether the path still holds what was scanned, so that no label lands on other footage."""
        return holds(self.path, self.bytes_key, is_photo=False)

    def footage_in(self, span: Span) -> list[tuple[str, Span]]:
        """What a span shows, as the fingerprint of each medium with a span of its own."""
        return [(self.fingerprint, span)]

    def reader(
        self, *, rough: bool = False, hardware: str = "", on_progress: Callable[[], None] = lambda: None
    ) -> "FrameReader | PhotoReader":
        """The decoder's own frames, for work that cannot afford to convert each one."""
        from .video.timing import FrameReader

        return FrameReader(self.path, self.info, rough=rough, hardware=hardware, on_progress=on_progress)

    def frames(
        self, span: Span, size: tuple[int, int], spacing_s: float = 0, on_progress: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[float, "Image"]]:
        """Upright RGB pictures of this width and height: all in the span, or the first in each `spacing_s`."""
        from .video.pictures import deinterlaced, to_rgb

        for seconds, frame in deinterlaced(self.reader(on_progress=on_progress).frames(*span, spacing_s)):
            yield seconds, self._shown(seconds, to_rgb(frame, self.info, size))

    def still(self, seconds: float, max_pixels: int) -> "Image":
        """The first picture shown at or after `seconds`."""
        for _, image in self.frames((seconds, self.info.duration_s + 1), fitted_size(self.info, max_pixels)):
            return image
        raise UnreadableVideo(f"has no frame that decodes after {seconds:.1f} s. Try copying it from the card again.")


@dataclass(frozen=True)
class PhotoRecording(Recording):
    """Photos, played as a time-lapse with a frame for each. `path`, `fingerprint` and `info` are those of one."""

    photos: Sequence[PhotoFile]

    def is_at_hand(self) -> bool:
        """Some may have been deleted since. Each is checked again as it is read."""
        return any(photo.is_at_hand() for photo in self.photos)

    def footage_in(self, span: Span) -> list[tuple[str, Span]]:
        shown = (photo for photo in self.photos if span[0] + SLACK_S - PHOTO_S < photo.at_s < span[1] - SLACK_S)
        return [(photo.fingerprint, (0.0, PHOTO_S)) for photo in shown]

    def reader(
        self, *, rough: bool = False, hardware: str = "", on_progress: Callable[[], None] = lambda: None
    ) -> "PhotoReader":
        """With `rough`, photos are decoded no larger than the scan needs."""
        from .stills.reading import MAX_PHOTO_PIXELS, PhotoReader

        return PhotoReader(self.photos, ROUGH_PHOTO_PIXELS if rough else MAX_PHOTO_PIXELS, on_progress)

    def frames(
        self, span: Span, size: tuple[int, int], spacing_s: float = 0, on_progress: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[float, "Image"]]:
        from .stills.reading import PhotoReader
        from .video.pictures import to_rgb

        for seconds, frame in PhotoReader(self.photos, size[0] * size[1], on_progress).frames(*span):
            yield seconds, self._shown(seconds, to_rgb(frame, self.info, size))

    def still(self, seconds: float, max_pixels: int) -> "Image":
        """The photo at `seconds` or the next, in its own shape. No other stands in for one that has gone."""
        from .stills.reading import PhotoReader
        from .video.pictures import to_rgb

        wanted = [photo for photo in self.photos if photo.at_s > seconds + SLACK_S - PHOTO_S][:1] or self.photos[-1:]
        for at_s, frame in PhotoReader(wanted, max_pixels, lambda: None).frames(0, math.inf):
            own = replace(self.info, width=frame.width, height=frame.height)
            return self._shown(at_s, to_rgb(frame, own, fitted_size(own, max_pixels)))
        raise UnreadableVideo(f"has lost {wanted[0].path.name}, or it is damaged. Try copying it from the card again.")
