"""The gate that every output passes. It refuses the archive, the project's own files, and the user's."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...clips.media.discovery import fingerprint
from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from .database import DATABASE_NAME
from .journal import JOURNAL_NAME
from .workspace import Workspace

OWN_FILES = {DATABASE_NAME, JOURNAL_NAME, "rarefind.toml", "deployments.csv", "edges.csv", "flowers.csv"}
OWN_FOLDERS = {"backups", "lists", "targets"}
TABLES = (".csv", ".tsv", ".xlsx")
# How rarefind's outputs begin. This knows those of an earlier release, or of another project, as outputs too.
OUTPUT_BEGINNING = re.compile(
    rb"(\xef\xbb\xbf)?(visit,deployment,file,|file,start_s,end_s,score,label|deployment,date,hour,hour_start|plant,"
    rb"|entry,batch,time,|selector,precision_at|deploymentID,locationID|mediaID,deploymentID|observationID,"
    rb"|#EXTM3U\r?\n(#EXTINF:-?\d+,[v\d]|$)|.{0,400}(rarefind|camtrap-dp-profile|project_format_version|weights\.npy"
    rb"|Matplotlib))",
    re.DOTALL,
)
OUTPUT_NAME = re.compile(r"(v[0-9a-f]{8}-.*|\d{4})\.mp4|[0-9a-f]{16}-\d+\.jpg")


class OutputGate:
    """`inputs` are files that the command reads."""

    def __init__(self, workspace: Workspace, inputs: Iterable[Path | None] = ()) -> None:
        self._folder, self._workspace = workspace.folder, workspace
        self._sources = [Path(source.path) for source in workspace.footage.sources()]
        self._inputs = {workspace.folder / path for path in workspace.log.imported_paths()}
        self._inputs |= {path.resolve() for path in inputs if path}
        self._lists = {workspace.folder / record.path for record in workspace.lists.all()}
        self._admitted: set[Path] = set()
        self._spent: set[Path] = set()

    def let_list_replace(self, path: Path) -> None:
        """A new list may take the place of one whose answers are all recorded."""
        self._spent.add(path.resolve())

    def admit(self, path: Path) -> None:
        if path not in self._admitted and (cause := self.refusal(path)):
            raise RarefindError(f"{path} {cause}, so it was not written. Give --out another name.")
        self._admitted.add(path)

    def refusal(self, path: Path) -> str:
        path = path.resolve()
        inside = path.relative_to(self._folder).parts if path.is_relative_to(self._folder) else ()
        top = inside[0].casefold() if inside else ""
        if top == "cache":
            return "" if path.suffix != ".bin" else "is one of the project's own files"
        if top in OWN_FILES or (top in OWN_FOLDERS and path.exists() and path not in self._spent):
            return "is one of the project's own files"
        for source in self._sources:
            if path.is_relative_to(source) and not (inside and self._folder.is_relative_to(source)):
                return f"is in the archive ({source}), which is only ever read"
        if not path.is_file() or not path.stat().st_size or path in self._spent:
            return ""
        if path in self._inputs or path in self._lists:
            return "is a list, or a file that rarefind reads"
        record, now = self._record(path), fingerprint(path).encode()
        if record.exists() and len(then := record.read_bytes()) == len(now):  # any other length is a damaged cache
            return "" if then == now else "has been changed since rarefind wrote it"
        with path.open("rb") as file:
            is_output = OUTPUT_BEGINNING.match(file.read(1000)) or OUTPUT_NAME.fullmatch(path.name)
        return "" if is_output else "is a file of your own"

    def written(self, path: Path) -> None:
        """Tables are remembered, since people type in them."""
        if path.suffix.lower() in TABLES:
            with suppress(OSError):  # a project that cannot be written can still be exported
                (record := self._record(path.resolve())).parent.mkdir(parents=True, exist_ok=True)
                record.write_text(fingerprint(path), "ascii")

    def _record(self, path: Path) -> Path:
        return self._folder / "cache" / "outputs" / digest(self._workspace.stored_path(path))
