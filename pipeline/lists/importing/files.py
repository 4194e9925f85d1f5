"""Recording what people wrote in files: lists, second-pass sheets and old visit logs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ....configs.io.errors import RarefindError, require_choice, suggest
from ....configs.io.tables import NoSuchHeader, Table, read_table, tidy_name
from ....labels.formats import timelapse, visit_logs, visit_sheets
from ...runtime.progress import notice
from ...store.workspace import Workspace
from .batch import ImportBatch, ImportOptions, ImportSummary
from .returned_lists import read_list
from .returned_logs import read_visit_log
from .returned_sheets import read_sheet

OWN_LAYOUTS = [{"clip"}, visit_sheets.LAYOUT]
NEVER_NA = {"preview", "answered", *visit_sheets.EDITS, *visit_logs.ROLES} - {"file", "deployment", "person", "note"}


def import_files(workspace: Workspace, paths: Sequence[Path], options: ImportOptions) -> ImportSummary:
    if options.order and len(paths) > 1:
        raise RarefindError(f"--{options.order} is about one file. Import it by itself.")
    with workspace.database.writing():
        batch = ImportBatch(workspace, options)
        return batch.commit(read_files(batch, paths))


def read_files(batch: ImportBatch, paths: Sequence[Path]) -> list[str]:
    """Returns the names of those that had something new."""
    tables, names = {path: _without_r_blanks(table) for path in paths if (table := _read(path, batch.options))}, []

    def place(path: Path) -> tuple[bool, float, Path]:
        """In one order however they were given, and those with a name first, which may settle whose the others are."""
        return not any(row["person"] for row in tables[path].rows), batch.saved_at_s(path), path

    for path in sorted(tables, key=place):
        table, count_before = tables[path], len(batch.news)
        if "clip" in table.headings:
            read_list(batch, path, table)
        elif table.headings.keys() >= visit_sheets.LAYOUT:
            read_sheet(batch, path, table)
        else:
            read_visit_log(batch, path, table)
        if len(batch.news) > count_before:
            names.append(batch.workspace.stored_path(path))
    return names


def _without_r_blanks(table: Table) -> Table:
    """R saves an empty cell as NA. That shows in the columns in which nobody would type it."""
    if not any(row[column] == "NA" for row in table.rows for column in NEVER_NA):
        return table
    blanks = ({c: "" for c, cell in row.cells.items() if cell == "NA" and c != "deployment"} for row in table.rows)
    return replace(
        table, rows=[replace(row, cells=row.cells | own) for row, own in zip(table.rows, blanks, strict=True)]
    )


def _read(path: Path, options: ImportOptions) -> Table | None:
    for role in options.columns:
        require_choice(role, visit_logs.ROLES, "role for a column")
    renames = {tidy_name(heading): role for role, heading in options.columns.items()}
    with suppress(NoSuchHeader):
        return read_table(path, OWN_LAYOUTS, {"notes": "note"})
    if options.automatic:
        notice(f"{path} is not one of rarefind's lists, so it was left alone. If it has labels, use `rarefind import`.")
        return None
    try:
        table = read_table(
            path, [*visit_logs.LAYOUTS, timelapse.LAYOUT], visit_logs.ALIASES | timelapse.ALIASES, renames
        )
    except NoSuchHeader as error:
        raise RarefindError(
            f"{path} has no header row that rarefind understands. "
            f"It has the headings: {', '.join(error.headings)[:400] or 'none'}. "
            f'A log needs a file or a deployment, and a start. Say which is which, like --column "start=Time seen". '
            f"The roles are {', '.join(visit_logs.ROLES)}."
        ) from error
    if lacking := [heading for role, heading in options.columns.items() if heading and role not in table.headings]:
        raise RarefindError(f"{path} has no column '{lacking[0]}'. {suggest(lacking[0], table.headings.values())}")
    return table


def returned_lists(workspace: Workspace) -> list[Path]:
    """The tables in lists/, less Excel's lock files."""
    files = (workspace.folder / "lists").rglob("*")
    tables = [file for file in files if file.suffix.lower() in (".csv", ".tsv", ".xlsx") and file.name[0] not in ".~"]
    return sorted(tables)
