"""Files that worker processes write. Only this process gives them their names, so that they pass its gate."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import Field, replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from ...configs.io.files import admit, partial_beside, put_in_place
from .failures import Failure
from .workers import LocalPool, Result


class FileJob(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def out(self) -> Path: ...


Job = TypeVar("Job", bound=FileJob)


def write_in_workers(
    pool: LocalPool, write: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[tuple[Job, Result | Failure]]:
    """Each job with its outcome, once its file is in place."""
    admit(*(job.out for job in jobs))
    by_partial = {partial_beside(job.out): job for job in jobs}
    try:
        for staged, outcome in pool.run(write, (replace(job, out=partial) for partial, job in by_partial.items())):
            job = by_partial[staged.out]
            if not isinstance(outcome, Failure):
                put_in_place(staged.out, job.out)
            yield job, outcome
    finally:
        for partial in by_partial:
            partial.unlink(missing_ok=True)
