"""Listing a folder's footage. That needs no project, so a mistyped folder leaves nothing behind."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...clips.media.discovery import VIDEO_SUFFIXES, find_footage
from ...configs.io.errors import RarefindError
from ...configs.io.files import explain


@dataclass(frozen=True)
class Listing:
    root: Path
    names: dict[Path, list[str]]  # of the videos and photos in each folder
    failures: dict[Path, str]

    @property
    def top(self) -> Path:
        """The folder that was named, or that of the one file."""
        return self.root.parent if self.root.is_file() else self.root


def list_folder(videos: Path) -> Listing:
    root = videos.resolve()
    if not root.exists():
        raise RarefindError(f"{videos} does not exist. Check the spelling, and that its drive is plugged in.")
    listing = Listing(root, {}, {})

    def fail(path: Path, error: OSError) -> None:
        listing.failures[path] = f"could not be read. {explain(error)}"

    def storable(folder: Path, names: list[str]) -> Iterator[str]:
        for name in names:
            if (kept := f"{folder}/{name}".encode(errors="replace").decode()) == f"{folder}/{name}":
                yield name
            else:
                listing.failures[root / Path(kept).name] = "has a name in an old encoding. Rename it, or its folder."

    for folder, video_names, photo_names, unread in find_footage(root, fail):
        if names := list(storable(folder, [*video_names, *photo_names])):
            listing.names[folder] = names
        if unread := list(storable(folder, unread)):
            others = f", like {len(unread) - 1:,} more in its folder" if len(unread) > 1 else ""
            reason = f"is in a format that rarefind cannot open{others}. Convert to JPEG or MP4."
            listing.failures[folder / unread[0]] = reason
    if not listing.names:
        cause = next((f"{path.name} {reason}" for path, reason in listing.failures.items()), "")
        advice = f"Give the folder that holds them ({' '.join(sorted(VIDEO_SUFFIXES))}, or .jpg and .png)."
        raise RarefindError(f"There are no videos or photos in {videos}. {cause or advice}")
    return listing
