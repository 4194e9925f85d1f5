"""A large project's status, kept on disk under the versions of all that it rests on. Working it out takes seconds."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ...configs.io.digests import digest
from ..detectors.learned import is_large
from ..loop import estimating
from ..state.snapshot import Snapshot
from ..store.versions import Versions, file_version
from ..store.workspace import Workspace
from .status import open_lists, status, waiting_for_a_person

MANY_FILES = 10_000  # putting so many in order takes a good part of a second
STATUS_VERSION = 3  # raise it when the status changes, so that a kept one is not reused


class KeptStatus:
    def __init__(self, workspace: Workspace, target: str | None) -> None:
        self._workspace = workspace
        self._target = workspace.target(target)
        self._cache = workspace.cache(self._target)

    def get(self) -> dict[str, Any]:
        self._workspace.refresh()
        if not (facts := self.load()):
            facts = self._work_out()
        return facts | waiting_for_a_person(self._workspace, facts["open_lists"])

    def load(self) -> dict[str, Any] | None:
        workspace = self._workspace
        if not self._cache.holds("status") or workspace.scans.progress():
            return None
        if not (kept := self._cache.load("status", self._key(workspace.versions(self._target)))):
            return None
        facts: dict[str, Any] = json.loads(kept["facts"].tobytes())
        awaits_scores = facts["visits"] and facts["remaining"]["so_far"]["visits"] is None
        return None if awaits_scores and kept["scores"] != self._scores_version() else facts

    def add_lists(self, before: dict[str, Any] | None, snapshot: Snapshot) -> None:
        """After a round, whose lists are all that it adds to the status."""
        if before and not (before["visits"] and before["remaining"]["so_far"]["visits"] is None):
            versions = snapshot.versions._replace(lists=self._workspace.database.revision("lists"))
            self._keep(before | {"open_lists": open_lists(snapshot)}, versions, self._scores_version())

    def _work_out(self) -> dict[str, Any]:
        snapshot = Snapshot(self._workspace, self._target)
        scores_version = self._scores_version()
        facts = status(snapshot)
        self._keep(facts, snapshot.versions, scores_version)
        return facts

    def _is_worth_keeping(self) -> bool:
        timeline = self._workspace.timeline
        return (is_large(timeline) or len(timeline.videos) > MANY_FILES) and not self._workspace.scans.progress()

    def _keep(self, facts: dict[str, Any], versions: Versions, scores_version: str) -> None:
        """`versions` are those from before the work, so what has been overtaken meanwhile is never found again."""
        if self._is_worth_keeping() and not facts["scan"]:
            text = np.frombuffer(json.dumps(facts).encode(), np.uint8)
            self._cache.save("status", self._key(versions), {"facts": text, "scores": np.array(scores_version)})

    def _key(self, versions: Versions) -> str:
        code = STATUS_VERSION, estimating.ESTIMATE_VERSION, version("rarefind")
        return digest(
            code, tuple(versions), [Path(source.path).exists() for source in self._workspace.footage.sources()]
        )

    def _scores_version(self) -> str:
        return digest([file_version(path) for path in sorted(self._workspace.folder.glob("cache/latest-scores-*"))])
