"""Where a file lies, as the store keeps it: a source, and a path within it."""

from collections.abc import Sequence
from pathlib import Path

from ...clips.catalogue import Source

Place = tuple[int, str]


class Places:
    """A file belongs to the deepest source that holds it."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._roots = {source.id: Path(source.path) for source in sorted(sources, key=lambda s: -len(s.path))}
        self._folders: dict[Path, Place] = {}

    def of_folder(self, folder: Path) -> Place:
        if folder not in self._folders:
            source_id, root = next((id_, root) for id_, root in self._roots.items() if folder.is_relative_to(root))
            self._folders[folder] = source_id, "/".join(folder.relative_to(root).parts)
        return self._folders[folder]

    def of(self, path: Path) -> Place:
        source_id, folder = self.of_folder(path.parent)
        return source_id, f"{folder}/{path.name}" if folder else path.name

    def path(self, place: Place) -> Path:
        return self._roots[place[0]] / place[1]
