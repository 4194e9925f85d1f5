"""A large project's status, kept under a digest of all that it rests on. Working it out takes seconds."""

import json
from contextlib import suppress
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ..loop import estimating
from ..runtime.progress import notice
from ..state.snapshot import Snapshot
from ..store.workspace import Workspace
from .status import open_lists, status

MANY_FILES = 10_000  # putting so many in order takes a good part of a second
STATUS_VERSION = 2  # raise it when the status changes, so that a kept one is not reused
USERS_TABLES = ("deployments.csv", "edges.csv")


class KeptStatus:
    """Make one before anything is read from the workspace, so that it can tell whether that has changed since."""

    def __init__(self, workspace: Workspace, target: str | None) -> None:
        self._workspace, self._target = workspace, workspace.target(target)
        self._cache = workspace.cache(self._target)
        self._files, self._commits = self._files_digest(), workspace.database.commits_by_others()
        self._scores = _stamps(workspace.folder / "cache", "latest-scores-*")

    def get(self) -> dict[str, Any]:
        if facts := self.load():
            return facts
        facts = status(Snapshot(self._workspace, self._target))
        self._keep(facts)
        return facts

    def after_a_scan(self) -> dict[str, Any]:
        """A scan that has read anything has changed what this one began with."""
        if not self._is_overtaken():
            return self.get()
        anew = KeptStatus(self._workspace, self._target)
        self._workspace.refresh()
        return anew.get()

    def load(self) -> dict[str, Any] | None:
        if not self._cache.holds("status") or self._workspace.scans.progress():
            return None
        if not (kept := self._cache.load("status", self._key())):
            return None
        facts: dict[str, Any] = json.loads(kept["facts"].tobytes())
        awaits_scores = facts["visits"] and facts["remaining"]["so_far"]["visits"] is None
        return None if awaits_scores and kept["scores"] != self._scores else facts

    def renew(self) -> None:
        """After new labels. They are saved by now, so nothing that goes wrong here may pass for their loss."""
        with suppress(RarefindError, OSError):
            if self._is_worth_keeping() and self._workspace.timeline.clip_count > estimating.MOST_CLIPS_TO_RESCORE:
                notice("The labels are saved. Estimating what is left, for `rarefind status`.")
                self._keep(status(Snapshot(self._workspace, self._target)))

    def add_lists(self, before: dict[str, Any] | None, snapshot: Snapshot) -> None:
        """After a round, whose lists are all that it adds to the status."""
        if before:
            snapshot.reread_lists()
            self._keep(before | {"open_lists": open_lists(snapshot)})

    def _is_worth_keeping(self) -> bool:
        timeline = self._workspace.timeline
        is_large = timeline.clip_count > estimating.MOST_CLIPS_TO_RESCORE or len(timeline.videos) > MANY_FILES
        return is_large and not self._workspace.scans.progress()

    def _is_overtaken(self) -> bool:
        return (self._files, self._commits) != (self._files_digest(), self._workspace.database.commits_by_others())

    def _keep(self, facts: dict[str, Any]) -> None:
        if self._is_worth_keeping() and not facts["scan"]:
            key, text = self._key(), np.frombuffer(json.dumps(facts).encode(), np.uint8)
            if not self._is_overtaken():
                self._cache.save("status", key, {"facts": text, "scores": np.array(self._scores)})

    def _key(self) -> str:
        workspace = self._workspace
        code = STATUS_VERSION, estimating.ESTIMATE_VERSION, version("rarefind")
        today = date.today()  # a clock is doubted if it is far ahead of this
        return digest(code, today, workspace.settings.model_dump_json(), workspace.database.revision, self._files)

    def _files_digest(self) -> str:
        workspace, folder = self._workspace, self._workspace.folder
        return digest(
            [(folder / name).is_file() and (folder / name).read_bytes() for name in USERS_TABLES],
            [Path(source.path).exists() for source in workspace.footage.sources()],
            workspace.features.stamp(),
            _stamps(workspace.target_folder(self._target), "*"),
            _stamps(folder / "cache", "detections/*/*"),
            _stamps(folder / "cache", "pictures/*/*"),
        )


def _stamps(folder: Path, pattern: str) -> str:
    stamps = []
    for path in sorted(folder.glob(pattern)):
        with suppress(FileNotFoundError):  # another command's unfinished file
            stat = path.stat()
            stamps.append((path.relative_to(folder).as_posix(), stat.st_size, stat.st_mtime_ns))
    return digest(stamps)
