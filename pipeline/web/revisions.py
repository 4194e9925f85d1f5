"""Noticing that a project has changed, by whatever command or process."""

import copy
from pathlib import Path
from typing import NamedTuple

from ..store.workspace import Workspace

TYPED_FILES = ("rarefind.toml", "deployments.csv", "edges.csv")


class Revision(NamedTuple):
    batch: int
    lists: tuple[int, int]
    files: tuple[int, ...]
    footage: str

    @classmethod
    def of(cls, workspace: Workspace, target: str) -> "Revision":
        files = [*(workspace.folder / name for name in TYPED_FILES), workspace.target_folder(target)]
        return cls(
            workspace.log.latest_batch(),
            workspace.lists.revision(),
            tuple(map(_changed_at_ns, files)),
            workspace.scans.revision(),
        )

    def has_footage_of(self, other: "Revision") -> bool:
        """And its settings, so that the two differ at most in answers and lists."""
        return (self.files, self.footage) == (other.files, other.footage)


def _changed_at_ns(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return 0


def read_again(workspace: Workspace) -> Workspace:
    """The project as it is now, over the same connection. Whoever holds the earlier one is not disturbed."""
    fresh = copy.copy(workspace)
    fresh.refresh()
    return fresh
