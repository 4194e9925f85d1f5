"""Finding the videos in a folder, and knowing each one wherever it turns up."""

import hashlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

VIDEO_SUFFIXES = {
    ".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2t", ".m2ts", ".m4v",
    ".mjpeg", ".mjpg", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".tls", ".tlv", ".tod", ".ts",
    ".vob", ".webm", ".wmv",
}  # fmt: skip
SYSTEM_FOLDERS = {"system volume information", "$recycle.bin", "recycler", "lost+found", "__macosx", "@eadir"}
# Projects, and folders of previews or exported clips, hold videos that are not footage.
OUTPUT_MARKER = ".rarefind-output"
OWN_FILES = {OUTPUT_MARKER, "rarefind.sqlite"}
FINGERPRINT_BLOCKS = 16
FINGERPRINT_BLOCK_BYTES = 16_384


@dataclass(frozen=True)
class FoundFile:
    path: Path
    size_bytes: int
    modified_ns: int


def find_videos(root: Path, on_error: Callable[[Path, OSError], None]) -> Iterator[FoundFile]:
    """Every video under `root`, or `root` itself if it is a file, in a fixed order."""
    for path in [root] if root.is_file() else _walk(root, on_error):
        try:
            status = path.stat()
            if path.is_file():
                yield FoundFile(path, status.st_size, status.st_mtime_ns)
        except OSError as error:
            on_error(path, error)


def _walk(root: Path, on_error: Callable[[Path, OSError], None]) -> Iterator[Path]:
    visited = set()
    for folder, folders, names in os.walk(root, onerror=lambda e: on_error(Path(e.filename), e), followlinks=True):
        real, at_root = Path(folder).resolve(), Path(folder) == root
        # A link back into the archive is a loop, or a second name for a folder that is walked anyway.
        links_back = real != Path(folder) and (real.is_relative_to(root) or root.is_relative_to(real))
        if not at_root and (real in visited or links_back or not OWN_FILES.isdisjoint(names)):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if name[0] != "." and name.casefold() not in SYSTEM_FOLDERS)
        for name in sorted(names):
            if name[0] != "." and os.path.splitext(name)[1].lower() in VIDEO_SUFFIXES:
                yield Path(folder, name)


def fingerprint(path: Path) -> str:
    """A hash of the size and of blocks spread from the first byte to the last."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        digest = hashlib.sha256(str(size).encode())
        last_start = max(0, size - FINGERPRINT_BLOCK_BYTES)
        for start in sorted({last_start * block // (FINGERPRINT_BLOCKS - 1) for block in range(FINGERPRINT_BLOCKS)}):
            file.seek(start)
            digest.update(file.read(FINGERPRINT_BLOCK_BYTES))
    return digest.hexdigest()[:16]


def mark_as_output(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OUTPUT_MARKER).touch()
