"""Cutting previews in the background, ahead of the person."""

import threading
from collections.abc import Callable, Iterable

from ...clips.media.recording import Recording
from ...configs.io.errors import RarefindError
from ...configs.io.messages import message_of
from ..lists.cutting import CutJob, run_cut
from ..runtime.failures import Failure
from ..runtime.workers import LocalPool, usable_cores
from ..store.workspace import Workspace
from .background import in_words

MAX_CUTTERS = 4
WAIT_S = 60


class FootageAway(RarefindError):
    def __init__(self, recording: Recording) -> None:
        super().__init__(f"{recording.path} is not at hand. Plug in its drive, or scan it where it is now.")
        self.recording = recording


class PreviewCutter:
    """`want` says which clips to cut, by id and most urgent first. Their files are named by `job_of`."""

    def __init__(self, workspace: Workspace, job_of: Callable[[str], CutJob]) -> None:
        self._workspace, self._job_of = workspace, job_of
        self.ready: dict[str, CutJob] = {}
        self.failed: dict[str, RarefindError] = {}
        self._wanted: list[str] = []
        self._awaited: list[str] = []
        self._taken: set[str] = set()
        self._changed, self._is_stopping = threading.Condition(), False
        count = min(MAX_CUTTERS, max(1, usable_cores() - 1))
        self._threads = [threading.Thread(target=self._keep_cutting, daemon=True) for _ in range(count)]
        for thread in self._threads:
            thread.start()

    def want(self, clip_ids: Iterable[str]) -> None:
        with self._changed:
            self._wanted = list(clip_ids)
            self._changed.notify_all()

    def wait_for(self, clip_id: str) -> CutJob:
        with self._changed:
            self._awaited.append(clip_id)
            self._changed.notify_all()
            self._changed.wait_for(lambda: clip_id in self.ready or clip_id in self.failed, WAIT_S)
            self._awaited.remove(clip_id)
            if clip_id not in self.ready:
                raise RarefindError(
                    message_of(self.failed[clip_id]) if clip_id in self.failed else "Its preview is not ready yet."
                )
            return self.ready[clip_id]

    def _away(self) -> dict[str, Recording]:
        return {clip_id: f.recording for clip_id, f in list(self.failed.items()) if isinstance(f, FootageAway)}

    def has_footage_returned(self) -> bool:
        return any(recording.is_at_hand() for recording in self._away().values())

    def retry_absent_footage(self) -> None:
        """Its drive may be back, or it may have been scanned in another place."""
        with self._changed:
            for clip_id in self._away():
                del self.failed[clip_id]
                self._taken.remove(clip_id)

    def forget(self, clip_id: str) -> None:
        """It is cut again when it is next wanted."""
        with self._changed:
            del self.ready[clip_id]
            self._taken.discard(clip_id)

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(10)

    def _next_id(self) -> str | None:
        return next((clip_id for clip_id in [*self._awaited, *self._wanted] if clip_id not in self._taken), None)

    def _keep_cutting(self) -> None:
        with LocalPool(1, self._workspace.settings.scan.stall_seconds) as pool:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._is_stopping or self._next_id() is not None)
                    if self._is_stopping or (clip_id := self._next_id()) is None:
                        return
                    self._taken.add(clip_id)
                try:
                    self.ready[clip_id] = self._cut(clip_id, pool)
                except RarefindError as error:
                    self.failed[clip_id] = error
                except Exception as error:  # this thread must live on, or the page would wait for ever
                    self.failed[clip_id] = RarefindError(in_words(error))
                with self._changed:
                    self._changed.notify_all()

    def _cut(self, clip_id: str, pool: LocalPool) -> CutJob:
        job = self._job_of(clip_id)
        if not (recording := job.excerpts[0].recording).is_at_hand():
            raise FootageAway(recording)
        with self._workspace.scans.giving_way():
            _, outcome = next(pool.run(run_cut, [job]))
        if isinstance(outcome, Failure):
            raise RarefindError(f"{recording.path} {outcome.reason}")
        return job
