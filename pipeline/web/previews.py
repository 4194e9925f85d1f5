"""Cutting previews in the background, ahead of the person."""

import threading
from collections.abc import Callable, Iterable

from ...configs.io.errors import RarefindError
from ..loop.cutting import CutJob, run_cut
from ..loop.snapshot import Snapshot
from ..runtime.workers import Failure, LocalPool, usable_cores

MAX_CUTTERS = 4
WAIT_S = 60


class PreviewCutter:
    """`want` says which spans of clips to cut, most urgent first. Their files are named by `job_of`."""

    def __init__(self, snapshot: Snapshot, job_of: Callable[[range], CutJob]) -> None:
        self._snapshot, self._job_of = snapshot, job_of
        self.ready: dict[range, CutJob] = {}
        self.failed: dict[range, str] = {}  # with why, in words
        self._wanted: list[range] = []
        self._awaited: list[range] = []
        self._taken: set[range] = set()
        self._changed, self._is_stopping = threading.Condition(), False
        count = min(MAX_CUTTERS, max(1, usable_cores() - 1))
        self._threads = [threading.Thread(target=self._keep_cutting, daemon=True) for _ in range(count)]
        for thread in self._threads:
            thread.start()

    def want(self, spans: Iterable[range]) -> None:
        with self._changed:
            self._wanted = list(spans)
            self._changed.notify_all()

    def wait_for(self, clips: range) -> None:
        with self._changed:
            self._awaited.append(clips)
            self._changed.notify_all()
            self._changed.wait_for(lambda: clips in self.ready or clips in self.failed, WAIT_S)
            self._awaited.remove(clips)
            if clips not in self.ready:
                raise RarefindError(self.failed.get(clips, "Its preview is not ready yet."))

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(10)

    def _next_span(self) -> range | None:
        return next((clips for clips in [*self._awaited, *self._wanted] if clips not in self._taken), None)

    def _keep_cutting(self) -> None:
        with LocalPool(1, self._snapshot.settings.scan.stall_seconds) as pool:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._is_stopping or self._next_span() is not None)
                    if self._is_stopping or (clips := self._next_span()) is None:
                        return
                    self._taken.add(clips)
                try:
                    self.ready[clips] = self._cut(clips, pool)
                except RarefindError as error:
                    self.failed[clips] = str(error)
                with self._changed:
                    self._changed.notify_all()

    def _cut(self, clips: range, pool: LocalPool) -> CutJob:
        video = self._snapshot.timeline.locate_all(clips)[0]
        if not self._snapshot.workspace.holds(video):
            raise RarefindError(
                f"{video.path} is not at hand. Plug in {video.source.name}, or scan it where it is now."
            )
        job, outcome = next(pool.run(run_cut, [self._job_of(clips)]))
        if isinstance(outcome, Failure):
            raise RarefindError(f"{video.path} {outcome.reason}")
        return job
