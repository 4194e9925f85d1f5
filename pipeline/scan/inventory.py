"""Bringing the store's record of files up to date with a folder, so that labels follow the footage."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ...clips.catalogue import FileRow, Source
from ...clips.media.discovery import VIDEO_SUFFIXES, Contents, FoundFile, PhotoFile, find_footage, fingerprint, look_at
from ...clips.timeline.copies import find_copies
from ...configs.io.errors import RarefindError
from ...configs.io.files import explain
from ..runtime.progress import notice, progress
from ..runtime.workers import Pool
from ..store.workspace import Workspace
from .photo_inventory import PhotoInventory
from .places import Place, Places

NEW_SOURCE = 0
ROLLS_SAMPLED, PHOTOS_SAMPLED = 10, 4  # to tell whether a folder of photos has moved


@dataclass(frozen=True)
class Listing:
    root: Path
    files: list[FoundFile]  # the videos
    photo_folders: list[Contents]
    failures: dict[Path, str]


@dataclass(frozen=True)
class Inventory:
    files: list[FileRow]  # the videos, and whatever could not be read
    rolls: set[int]


def list_folder(videos: Path) -> Listing:
    """Needs no project, so that a mistyped folder leaves nothing behind."""
    root = videos.resolve()
    if not root.exists():
        raise RarefindError(f"{videos} does not exist. Check the spelling, and that its drive is plugged in.")
    listing = Listing(root, [], [], {})

    def fail(path: Path, error: OSError) -> None:
        listing.failures[path] = f"could not be read. {explain(error)}"

    def storable(folder: Path, names: list[str]) -> Iterator[str]:
        for name in names:
            if (kept := f"{folder}/{name}".encode(errors="replace").decode()) == f"{folder}/{name}":
                yield name
            else:
                listing.failures[root / Path(kept).name] = "has a name in an old encoding. Rename it, or its folder."

    for folder, video_names, photo_names, unread in find_footage(root, fail):
        listing.files.extend(filter(None, (look_at(folder / name, fail) for name in storable(folder, video_names))))
        if photo_names := list(storable(folder, photo_names)):
            listing.photo_folders.append(Contents(folder, [], photo_names, []))
        if unread := list(storable(folder, unread)):
            others = f", like {len(unread) - 1:,} more in its folder" if len(unread) > 1 else ""
            reason = f"is in a format that rarefind cannot open{others}. Convert to JPEG or MP4."
            listing.failures[folder / unread[0]] = reason
    if not (listing.files or listing.photo_folders):
        cause = next((f"{path.name} {reason}" for path, reason in listing.failures.items()), "")
        advice = f"Give the folder that holds them ({' '.join(sorted(VIDEO_SUFFIXES))}, or .jpg and .png)."
        raise RarefindError(f"There are no videos or photos in {videos}. {cause or advice}")
    return listing


def take_inventory(workspace: Workspace, listing: Listing, pool: Pool, retry: bool) -> Inventory:
    """Record what is in the folder now, and return it."""
    footage = workspace.footage
    top = listing.root.parent if listing.root.is_file() else listing.root
    sources = footage.sources()
    is_new = not any(top.is_relative_to(source.path) for source in sources)
    places = Places([*sources, Source(NEW_SOURCE, "", str(top), None)] if is_new else sources)
    known = {(row.source_id, row.path): row for row in footage.files()}
    found = {path: FileRow(0, "", 0, 0, None, reason) for path, reason in listing.failures.items()}
    with progress("Looking at files", len(listing.files)) as advance:
        for file in listing.files:
            place = places.of(file.path)
            found[file.path] = _identify(file, place, known.get(place), retry)
            advance(1)
    with workspace.database.transaction():
        _follow_sources(workspace, top, listing, found)
    places = Places(footage.sources())
    placed = ((places.of(path), row) for path, row in found.items())
    rows = [row._replace(source_id=source_id, path=path) for (source_id, path), row in placed]
    photos = PhotoInventory(workspace, pool, known, retry)
    photos.take(listing.root, listing.photo_folders)
    with workspace.database.transaction():
        here = {(row.source_id, row.path) for row in [*rows, *photos.odd]}
        gone = [place for place in known if place not in here and places.path(place).is_relative_to(listing.root)]
        footage.remove_files(gone)
        footage.save_files(row for row in [*rows, *photos.odd] if row != known.get((row.source_id, row.path)))
        _follow_footage(workspace, places, here)
    return Inventory(rows, photos.rolls)


def set_copies_aside(workspace: Workspace) -> None:
    """Of a recording that is there in two encodings, let one count."""
    footage = workspace.footage

    def pixels(video_id: int) -> int:
        info = footage.info(video_id)
        return info.width * info.height

    videos = footage.videos(replaced=False)
    copies = find_copies(videos, footage.gone(), footage.in_use(), pixels)
    footage.save_videos(v._replace(copy_of=copies.get(v.id)) for v in videos if v.copy_of != copies.get(v.id))


def _identify(file: FoundFile, place: Place, before: FileRow | None, retry: bool) -> FileRow:
    if before and before.fingerprint and (before.size_bytes, before.modified_ns) == (file.size_bytes, file.modified_ns):
        return before._replace(problem=None) if retry else before
    try:
        return FileRow(*place, file.size_bytes, file.modified_ns, fingerprint(file.path), None)
    except OSError as error:
        return FileRow(*place, file.size_bytes, file.modified_ns, None, f"could not be read. {explain(error)}")


def _follow_sources(workspace: Workspace, top: Path, listing: Listing, found: dict[Path, FileRow]) -> None:
    """Find the sources that have moved to a new folder or into it, and make a source of it if it is not one of them."""
    footage = workspace.footage
    sources = footage.sources()
    if any(top.is_relative_to(source.path) for source in sources):
        return
    paths = {row.fingerprint: path for path, row in found.items()}
    videos = footage.videos(replaced=False)
    for source in sources:
        own = [video for video in videos if video.source_id == source.id]
        moves = [(video.path, paths.get(video.fingerprint)) for video in own if video.roll_origin_s is None]
        if any(Path(source.path, video.path).exists() for video in own):
            continue
        rolls = [video.id for video in own if video.roll_origin_s is not None]
        moves += [_find_again(workspace, roll, listing) for roll in rolls[:: 1 + len(rolls) // ROLLS_SAMPLED]]
        roots = Counter(_root_of(old, new, top) for old, new in moves if new)
        if 2 * roots.total() > len(moves):
            root = roots.most_common(1)[0][0]
            if all(Path(other.path) != root for other in footage.sources()):
                notice(f"{source.name} has moved from {source.path} to {root}. Its labels have followed it.")
                footage.save_source(source._replace(path=str(root)))
    if all(Path(source.path) != top for source in footage.sources()):
        base, names = top.name or top.drive.strip(":\\") or "videos", {source.name for source in sources}
        name = next(n for n in (base, *(f"{base}-{k}" for k in range(2, len(names) + 3))) if n not in names)
        footage.add_source(name, str(top))


def _root_of(old: str, new: Path, top: Path) -> Path:
    """Where a source is, if its file `old` is now at `new`. It must not take in the folders beside it."""
    root = new.parents[min(len(PurePosixPath(old).parts), len(new.parents)) - 1]
    return root if root.is_relative_to(top) else top


def _find_again(workspace: Workspace, roll: int, listing: Listing) -> tuple[str, Path | None]:
    """The path that one of a roll's photos had, and where that photo is in the listing. A few are tried."""
    photos = workspace.photos.in_roll(roll)
    for photo in photos[:: 1 + len(photos) // PHOTOS_SAMPLED]:
        for contents in listing.photo_folders:
            if PhotoFile(0, path := contents.folder / PurePosixPath(photo.path).name, photo.fingerprint).is_at_hand():
                return photo.path, path
    return photos[0].path, None


def _follow_footage(workspace: Workspace, places: Places, here: set[Place]) -> None:
    """Point each video at a file that holds it. If other footage has taken its only place, set it aside."""
    footage = workspace.footage
    files = {(row.source_id, row.path): row for row in footage.files()}
    copies: dict[str | None, list[Place]] = {}
    for place, row in files.items():
        copies.setdefault(row.fingerprint, []).append(place)
    changed, vacated = [], []
    for video in (video for video in footage.videos() if video.roll_origin_s is None):
        place, candidates = (video.source_id, video.path), copies.get(video.fingerprint, [])
        in_sight = [candidate for candidate in candidates if candidate in here]
        if place in candidates and (place in here or not in_sight or places.path(place).exists()):
            updated = video._replace(replaced=False)
        elif candidates:
            source_id, path = min(in_sight or candidates)
            updated = video._replace(source_id=source_id, path=path, replaced=False)
            vacated += [place] if place in candidates else []
        else:
            updated = video._replace(replaced=video.replaced or bool(place in files and files[place].fingerprint))
        if updated != video:
            changed.append(updated)
    footage.save_videos(changed)
    footage.remove_files(vacated)
