"""Bringing the store's record of files up to date with a folder, so that labels follow the footage."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...clips.catalogue import FileRow, Source
from ...clips.discovery import VIDEO_SUFFIXES, FoundFile, find_videos, fingerprint
from ...configs.io.errors import RarefindError
from ...configs.io.files import explain
from ..runtime.progress import notice, progress
from ..store.workspace import Workspace

Place = tuple[int, str]  # a source's id, and a path within it
NEW_SOURCE = 0


@dataclass(frozen=True)
class Listing:
    root: Path
    files: list[FoundFile]
    failures: dict[Path, str]


def list_folder(videos: Path) -> Listing:
    """Needs no project, so that a mistyped folder leaves nothing behind."""
    root = videos.resolve()
    if not root.exists():
        raise RarefindError(f"{videos} does not exist. Check the spelling, and that its drive is plugged in.")
    failures: dict[Path, str] = {}
    files = []
    for file in find_videos(root, lambda path, error: failures.update({path: f"could not be read. {explain(error)}"})):
        if (storable := str(file.path).encode(errors="replace").decode()) == str(file.path):
            files.append(file)
        else:
            failures[root / Path(storable).name] = "has a name in an old encoding. Rename it, or its folder."
    if not files:
        cause = next((f"{path.name} {reason}" for path, reason in failures.items()), "")
        advice = f"Give the folder that holds them ({' '.join(sorted(VIDEO_SUFFIXES))})."
        raise RarefindError(f"There are no videos in {videos}. {cause or advice}")
    return Listing(root, files, failures)


def take_inventory(workspace: Workspace, listing: Listing, retry: bool) -> list[FileRow]:
    """Record what is in the folder now, and return it."""
    footage = workspace.footage
    top = listing.root.parent if listing.root.is_file() else listing.root
    sources = footage.sources()
    if not any(top.is_relative_to(source.path) for source in sources):
        sources.append(Source(NEW_SOURCE, "", str(top), None))
    places = _Places(sources)
    known = {(row.source_id, row.path): row for row in footage.files()}
    rows = [FileRow(*places.of(path), 0, 0, None, reason) for path, reason in listing.failures.items()]
    with progress("Looking at files", len(listing.files)) as advance:
        for file in listing.files:
            place = places.of(file.path)
            rows.append(_identify(file, place, known.get(place), retry))
            advance(1)
    with workspace.database.transaction():
        if sources[-1].id == NEW_SOURCE:
            source = _adopt(workspace, top, [row for row in rows if row.source_id == NEW_SOURCE])
            rows = [row._replace(source_id=row.source_id or source.id) for row in rows]
            places = _Places(footage.sources())
        here = {(row.source_id, row.path) for row in rows}
        gone = [place for place in known if place not in here and places.path(place).is_relative_to(listing.root)]
        footage.remove_files(gone)
        footage.save_files(row for row in rows if row != known.get((row.source_id, row.path)))
        _follow_footage(workspace, places, here)
    return rows


class _Places:
    """A file belongs to the deepest source that holds it."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._roots = {source.id: Path(source.path) for source in sorted(sources, key=lambda s: -len(s.path))}
        self._folders: dict[Path, Place] = {}

    def of(self, path: Path) -> Place:
        if (folder := path.parent) not in self._folders:
            source_id, root = next((id_, root) for id_, root in self._roots.items() if path.is_relative_to(root))
            self._folders[folder] = source_id, "".join(f"{part}/" for part in path.relative_to(root).parts[:-1])
        source_id, prefix = self._folders[folder]
        return source_id, prefix + path.name

    def path(self, place: Place) -> Path:
        return self._roots[place[0]] / place[1]


def _identify(file: FoundFile, place: Place, before: FileRow | None, retry: bool) -> FileRow:
    if before and before.fingerprint and (before.size_bytes, before.modified_ns) == (file.size_bytes, file.modified_ns):
        return before._replace(problem=None) if retry else before
    try:
        return FileRow(*place, file.size_bytes, file.modified_ns, fingerprint(file.path), None)
    except OSError as error:
        return FileRow(*place, file.size_bytes, file.modified_ns, None, f"could not be read. {explain(error)}")


def _adopt(workspace: Workspace, top: Path, rows: Sequence[FileRow]) -> Source:
    """The source that a new folder is: one that has moved here, or else a new one."""
    footage, prints = workspace.footage, {row.fingerprint for row in rows}
    videos, sources = footage.videos(), footage.sources()
    for source in sources:
        own = [video for video in videos if video.source_id == source.id and not video.replaced]
        mostly_here = 2 * sum(video.fingerprint in prints for video in own) > len(own)
        if mostly_here and not any(Path(source.path, video.path).exists() for video in own):
            notice(f"{source.name} has moved from {source.path} to {top}. Its labels have followed it.")
            footage.save_source(moved := source._replace(path=str(top)))
            return moved
    base, names = top.name or top.drive.strip(":\\") or "videos", {source.name for source in sources}
    name = next(n for n in (base, *(f"{base}-{k}" for k in range(2, len(names) + 3))) if n not in names)
    return footage.add_source(name, str(top))


def _follow_footage(workspace: Workspace, places: _Places, here: set[Place]) -> None:
    """Point each video at a file that holds it. If other footage has taken its only place, set it aside."""
    footage = workspace.footage
    files = {(row.source_id, row.path): row for row in footage.files()}
    copies: dict[str | None, list[Place]] = {}
    for place, row in files.items():
        copies.setdefault(row.fingerprint, []).append(place)
    changed, vacated = [], []
    for video in footage.videos():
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
