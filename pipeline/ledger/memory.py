"""What each file said when it was last imported, so that only what was changed in it counts as new."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from ..store.workspace import Workspace

FILES_READ = "files"  # the origin under which `run` remembers each file as a whole


class LastRead(NamedTuple):
    version: str = ""
    fault: str = ""


class FileMemory:
    def __init__(self, workspace: Workspace, forgotten: Collection[int]) -> None:
        """What came in the batches that are `forgotten` counts as never imported."""
        self._workspace = workspace
        self._forgotten = forgotten
        self._origins: dict[str, dict[str, tuple[Any, int]]] = {}
        self._to_save: list[tuple[str, str, str, int]] = []

    def origin(self, path: Path, list_id: int | None) -> str:
        return f"{list_id or ''} {self._workspace.stored_path(path)}"

    def last_said(self, origin: str) -> dict[str, tuple[Any, int]]:
        """What each row said, and in which batch."""
        if origin not in self._origins:
            rows = self._workspace.log.imported(origin)
            self._origins[origin] = {
                key: (json.loads(said), batch) for key, (said, batch) in rows.items() if batch not in self._forgotten
            }
        return self._origins[origin]

    def remember(self, origin: str, key: str, said: object, batch: int = 0) -> bool:
        """Returns whether that is new. `batch` is the one that holds it, if not this one."""
        text = json.dumps(said, sort_keys=True)
        if self.last_said(origin).get(key, (None, 0))[0] == json.loads(text):
            return False
        self.last_said(origin)[key] = json.loads(text), batch
        self._to_save.append((origin, key, text, batch))
        return True

    def last_read(self, path: Path) -> LastRead:
        return LastRead(*self.last_said(FILES_READ).get(self._workspace.stored_path(path), ((), 0))[0])

    def remember_read(self, path: Path, read: LastRead) -> None:
        self.remember(FILES_READ, self._workspace.stored_path(path), read)

    def forget_fault(self, path: Path) -> None:
        """A person has imported it, and has answered what it left open."""
        if (read := self.last_read(path)).fault:
            self.remember_read(path, LastRead(read.version))

    def faulty_files(self) -> dict[Path, LastRead]:
        files = ((name, LastRead(*said)) for name, (said, _) in self.last_said(FILES_READ).items())
        return {self._workspace.folder / name: read for name, read in files if read.fault}

    def save(self, batch: int) -> None:
        if self._to_save:
            self._workspace.log.remember_imported((*row[:3], row[3] or batch) for row in self._to_save)


def sheet_origin(list_id: int) -> str:
    """That of a sheet as all its copies together have left it."""
    return f"list {list_id}"
