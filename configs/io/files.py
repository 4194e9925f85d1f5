"""Reading people's text files, and writing files so that nobody sees half of one."""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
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

    def written(self, path: Path) -> None: ...


_gate: ContextVar[Gate | None] = ContextVar("gate", default=None)


@contextmanager
def through(gate: Gate) -> Iterator[None]:
    """Within this block, every file that is written passes the gate."""
    token = _gate.set(gate)
    try:
        yield
    finally:
        _gate.reset(token)


def admit(*paths: Path) -> None:
    """Ask ahead of time: for files that a worker process will write, or that must be written all or not at all."""
    if gate := _gate.get():
        for path in paths:
            gate.admit(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only if the block succeeds."""
    if gate := _gate.get():
        gate.admit(path)
    partial = path.with_name(f".partial-{secrets.token_hex(4)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
            if gate:
                gate.written(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RarefindError(explain(error, path)) from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
