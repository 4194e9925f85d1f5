"""Lists and exports as one file to send, and what comes back as one."""

import os
import shutil
import zipfile
from datetime import datetime
from pathlib import Path, PurePosixPath

from ...configs.io.errors import RarefindError
from ...configs.io.files import MEGABYTE, replacing
from ...configs.io.tables import MAX_BYTES
from ...configs.io.wording import safe_name
from ..store.outputs import TABLES

MOST_TABLES_IN_A_ZIP = 200
NAME_PREFIX = "file-"  # before a name so short that it could be a device's


def zip_folder(folder: Path, out: Path) -> Path:
    """Not compressed, since nearly all of it is video."""
    with replacing(out) as partial, zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            if file.is_file() and not file.is_symlink():
                archive.write(file, out.stem / file.relative_to(folder))
    return out


def tables_in(file: Path) -> list[Path]:
    """The file itself, or the tables of a zip, which are unpacked beside it."""
    if file.suffix.lower() != ".zip":
        return [file]
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if _is_table(PurePosixPath(member.filename))]
            if not members:
                raise RarefindError(f"{file.name} holds no CSV or Excel file. Ask for the file that Save wrote.")
            if len(members) > MOST_TABLES_IN_A_ZIP or sum(member.file_size for member in members) > MAX_BYTES:
                raise RarefindError(
                    f"{file.name} holds over {MOST_TABLES_IN_A_ZIP} tables or {MAX_BYTES // MEGABYTE} MB of them. "
                    "Unpack it, and add the filled-in lists themselves."
                )
            return [_unpack(archive, member, file.parent / str(n)) for n, member in enumerate(members, 1)]
    except (zipfile.BadZipFile, RuntimeError, NotImplementedError, ValueError) as error:
        raise RarefindError(f"{file.name} cannot be unpacked ({error}). Add the filled-in list itself.") from error


def _is_table(name: PurePosixPath) -> bool:
    return name.suffix.lower() in TABLES and name.name[0] not in ".~"


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> Path:
    path = folder / plain_file_name(member.filename)
    with replacing(path) as partial, archive.open(member) as packed, partial.open("wb") as unpacked:
        shutil.copyfileobj(packed, unpacked)
    saved_at_s = datetime(*member.date_time).timestamp()  # an import goes by when a file was saved
    os.utime(path, (saved_at_s, saved_at_s))
    return path


def plain_file_name(name: str) -> str:
    """From a name that came from elsewhere. It names no folder, and no device of Windows'."""
    own = PurePosixPath(name.replace("\\", "/"))
    stem, suffix = safe_name(own.stem)[:80], safe_name(own.suffix[1:])[:10]
    return f"{stem}.{suffix}" if len(stem) > 4 or stem.lower() == "list" else f"{NAME_PREFIX}{stem}.{suffix}"
