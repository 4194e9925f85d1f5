"""Reading people's text files, and writing files so that nobody sees half of one."""

import errno
import itertools
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from pathlib import Path
from typing import Protocol

from .errors import RarefindError

MEGABYTE = 1_000_000
WINDOWS_PATH_LIMIT = 260


def explain(error: OSError, path: Path | None = None) -> str:
    """One sentence for a failure of the file system, with what to do about it."""
    name = str(path or error.filename2 or error.filename or "A file")
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{name} could not be written because the disk is full. Free some space and run the command again."
    if error.errno == errno.ENAMETOOLONG or (os.name == "nt" and len(name) >= WINDOWS_PATH_LIMIT):
        return f"The path {name} is too long. Move the folder nearer to the top of the drive."
    if isinstance(error, PermissionError):
        return (
            f"{name} is locked or not yours to use. Close it in Excel or any other program, "
            "pause folder syncing or check its permissions, and try again."
        )
    if isinstance(error, FileNotFoundError):
        return f"{name} does not exist. Check the spelling, and that its drive is plugged in."
    return f"{name} could not be used ({error.strerror or error}). Check the path and try again."


def require_small(path: Path, limit_bytes: int) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise RarefindError(explain(error, path)) from error
    if not path.is_file():
        raise RarefindError(f"{path} is not a file. Give the name of the file itself.")
    if size > limit_bytes:
        raise RarefindError(f"{path} is over the limit of {limit_bytes // MEGABYTE} MB. Split it into smaller files.")


class Gate(Protocol):
    def admit(self, path: Path) -> None:
        """Raises RarefindError if nothing may be written there."""

    def put_in_place(self, partial: Path, path: Path) -> None:
        """Gives a finished file its name, if that is admitted."""


_gate: ContextVar[Gate | None] = ContextVar("gate", default=None)


@contextmanager
def through(gate: Gate | None) -> Iterator[None]:
    """Within this block, every file that is written passes the gate. None is for files that are no outputs."""
    token = _gate.set(gate)
    try:
        yield
    finally:
        _gate.reset(token)


def admit(*paths: Path) -> None:
    """Ask the gate ahead of time: before long work, or for files that must be written all or not at all."""
    if gate := _gate.get():
        for path in paths:
            gate.admit(path)


def partial_beside(path: Path) -> Path:
    """A hidden name under which `path` can be written until it is whole."""
    return path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")


def put_in_place(partial: Path, path: Path) -> None:
    """Give a finished file its name. It is on the disk first, or a power cut could leave that name empty."""
    with partial.open("rb+") as file:
        os.fsync(file.fileno())
    if gate := _gate.get():
        gate.put_in_place(partial, path)
    else:
        partial.replace(path)
    with suppress(OSError):  # Windows, and some network drives, cannot flush a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only if the block succeeds."""
    admit(path)
    partial = partial_beside(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            put_in_place(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RarefindError(explain(error, path)) from error


def unused_name(path: Path, word: str) -> Path:
    """A name beside `path` that nothing has, with this word and the time in it."""
    stem = f"{path.stem}-{word}-{datetime.now():%Y%m%d-%H%M%S}"
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in map(path.with_stem, stems) if not name.exists())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
