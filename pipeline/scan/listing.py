"""Listing a folder's footage. That needs no project, so a mistyped folder leaves nothing behind."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...clips.media.discovery import VIDEO_SUFFIXES, find_footage
from ...configs.io.errors import RarefindError
from ...configs.io.files import explain

OLD_ENCODING = re.compile("[\ud800-\udfff]")  # how Python keeps the bytes of a name that are not UTF-8


@dataclass(frozen=True)
class Listing:
    root: Path
    names: dict[Path, list[str]]  # of the videos and photos in each folder
    failures: dict[Path, str]

    @property
    def top(self) -> Path:
        """The folder that was named, or that of the one file."""
        return self.root.parent if self.root.is_file() else self.root


def list_folders(folders: Iterable[Path], was_scanned: Callable[[Path], bool]) -> tuple[list[Listing], list[str]]:
    """With a sentence for each that was scanned before, and is gone or empty now. Any other may be a slip."""
    listings = []
    away = []
    for folder in folders:
        try:
            listings.append(list_folder(folder))
        except RarefindError:
            if not was_scanned(folder):
                raise
            away.append(
                f"{folder} was not scanned, because it is not there, or is empty. Check that its drive is connected."
            )
    return listings, away


def list_folder(videos: Path) -> Listing:
    root = videos.resolve()
    if not root.exists():
        raise RarefindError(f"{videos} does not exist. Check the spelling, and that its drive is plugged in.")
    listing = Listing(root, {}, {})

    def fail(path: Path, error: OSError) -> None:
        listing.failures[_printable(path)] = f"could not be read. {explain(error, _printable(path))}"

    def storable(folder: Path, names: list[str]) -> Iterator[str]:
        for name in names:
            if not OLD_ENCODING.search(f"{folder}/{name}"):
                yield name
            else:
                path = folder if OLD_ENCODING.search(str(folder)) else folder / name
                listing.failures[_printable(path)] = "has a name in an old encoding, and was not read. Rename it."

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


def _printable(path: Path) -> Path:
    return Path(OLD_ENCODING.sub("\N{REPLACEMENT CHARACTER}", str(path)))
