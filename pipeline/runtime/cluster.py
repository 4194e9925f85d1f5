"""The same tasks on a Dask cluster. Workers read the shared archive; only this process writes the project."""

import faulthandler
import itertools
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from ...configs.io.errors import RarefindError
from ...configs.settings import Settings
from .jobs import start_jobs
from .progress import notice
from .workers import CRASHED, Failure, LocalPool, Pool, Result, SetUpError, Task, attempt_noting_devices

TASKS_AHEAD_PER_THREAD = 3
CONNECT_S = 15


@contextmanager
def open_pool(settings: Settings, address: str | None) -> Iterator[Pool]:
    """A cluster's workers if an address or the settings ask for them, and otherwise this machine's."""
    if not address and not settings.cluster.kind:
        with LocalPool(settings.scan.workers, settings.scan.stall_seconds) as pool:
            yield pool
        return
    with ExitStack() as stack:
        try:
            from distributed import Client

            place = address or stack.enter_context(start_jobs(settings.cluster))
            client = stack.enter_context(Client(place, timeout=CONNECT_S, set_as_default=False))
        except ImportError as error:
            raise RarefindError('A cluster needs Dask. In rarefind\'s folder, run: pip install ".[cluster]"') from error
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            where = address or "[cluster] in rarefind.toml"
            raise RarefindError(f"The cluster could not be used ({error}). Check {where}.") from error
        yield DaskPool(client, settings.scan.stall_seconds)


def _watched(
    function: Callable[[Task], Result], task: Task, stall_s: float
) -> tuple[Result | Failure | SetUpError, list[str]]:
    """A hang ends the worker's process, which Dask restarts."""
    armed_at = -stall_s

    def rearm() -> None:
        nonlocal armed_at
        if time.monotonic() - armed_at > stall_s / 10:
            armed_at = time.monotonic()
            faulthandler.dump_traceback_later(stall_s, exit=True, file=sys.__stderr__ or 2)

    try:
        return attempt_noting_devices(function, task, rearm)
    finally:
        faulthandler.cancel_dump_traceback_later()


class DaskPool:
    def __init__(self, client: Any, stall_s: float) -> None:
        self._client, self._stall_s, self._has_warned = client, stall_s, False

    @property
    def size(self) -> int:
        return int(sum(self._client.nthreads().values()))

    def run(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[tuple[Task, Result | Failure]]:
        from distributed import KilledWorker, as_completed

        waiting, running, finishing = iter(tasks), dict[Any, Task](), as_completed(loop=self._client.loop)
        if not self.size:
            notice("Waiting for the cluster's workers to start.")
        try:
            while True:
                room = TASKS_AHEAD_PER_THREAD * max(1, self.size) - len(running)
                for task in itertools.islice(waiting, max(0, room)):
                    future = self._client.submit(_watched, function, task, self._stall_s, pure=False)
                    running[future] = task
                    finishing.add(future)
                if not running:
                    return
                future = next(finishing)
                try:
                    outcome, warned = future.result()
                except KilledWorker:
                    outcome, warned = CRASHED, []
                if warned and not self._has_warned:
                    self._has_warned = True
                    notice(warned[0])
                if isinstance(outcome, SetUpError):
                    raise outcome
                yield running.pop(future), outcome
        except RarefindError:
            raise
        except Exception as error:  # Dask has many ways to say that its scheduler has gone
            raise RarefindError(f"The cluster failed ({error!r}). Finished work is kept: run this again.") from error
