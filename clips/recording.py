"""A recording: footage at a path, which hands out its pictures with their times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .discovery import fingerprint
from .spans import Span
from .video.info import UnreadableVideo, VideoInfo, fitted_size

if TYPE_CHECKING:
    from .video.pictures import Image
    from .video.timing import FrameReader


@dataclass(frozen=True)
class Recording:
    """Times are playback seconds. The decoder is imported on first use, so that commands start at once."""

    path: Path
    fingerprint: str
    info: VideoInfo

    def is_at_hand(self) -> bool:
        """Whether the path still holds what was scanned, so that no label lands on other footage."""
        try:
            return fingerprint(self.path) == self.fingerprint
        except OSError:
            return False

    def reader(
        self, *, rough: bool = False, hardware: str = "", on_progress: Callable[[], None] = lambda: None
    ) -> "FrameReader":
        """The decoder's own frames, for work that cannot afford to convert each one."""
        from .video.timing import FrameReader

        return FrameReader(self.path, self.info, rough=rough, hardware=hardware, on_progress=on_progress)

    def frames(
        self, span: Span, size: tuple[int, int], spacing_s: float = 0, on_progress: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[float, "Image"]]:
        """Upright RGB pictures of this width and height: all in the span, or the first in each `spacing_s`."""
        from .video.pictures import to_rgb

        for seconds, frame in self.reader(on_progress=on_progress).frames(*span, spacing_s):
            yield seconds, to_rgb(frame, self.info, size)

    def still(self, seconds: float, max_pixels: int) -> "Image":
        """The first picture shown at or after `seconds`."""
        for _, image in self.frames((seconds, self.info.duration_s + 1), fitted_size(self.info, max_pixels)):
            return image
        raise UnreadableVideo(f"has no frame that decodes after {seconds:.1f} s. Try copying it from the card again.")
