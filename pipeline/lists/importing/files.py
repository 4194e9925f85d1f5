"""Recording what people wrote in files: lists, second-pass sheets and old visit logs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ....configs.io.errors import RarefindError, require_choice, suggest
from ....configs.io.messages import Message, Remedy, Step
from ....configs.io.tables import NoSuchHeader, Table, read_table, tidy_name
from ....labels.formats import timelapse, visit_logs, visit_sheets
from ...ledger.ledger import Ledger
from ...ledger.summary import ImportSummary, commit_import
from ...runtime.progress import notice
from ...store.workspace import Workspace
from .options import ImportOptions
from .returned_lists import read_list
from .returned_logs import read_visit_log
from .returned_sheets import read_sheet

OWN_LAYOUTS = [{"clip"}, visit_sheets.LAYOUT]
OWN_EXPORTS = {
    "all answers": {"entry", "batch", "kind", "state"},
    "scores": {"file", "start_s", "end_s", "score", "label"},
    "visits": {"visit", "clear_clips", "start_edge", "end_edge"},
}
NEVER_NA = {"preview", "answered", *visit_sheets.EDITS, *visit_logs.ROLES} - {"file", "deployment", "person", "note"}


def import_files(workspace: Workspace, paths: Sequence[Path], options: ImportOptions) -> ImportSummary:
    if options.replies.order and len(paths) > 1:
        raise RarefindError(f"Only one file can be the {options.replies.order} one. Import it by itself.")
    with workspace.database.writing():
        ledger = Ledger(workspace, revives=not options.automatic, as_typed=options.as_typed)
        return commit_import(ledger, read_files(ledger, paths, options), options.imported_by)


def read_files(ledger: Ledger, paths: Sequence[Path], options: ImportOptions) -> list[str]:
    """Returns the names of those that had something new."""
    tables = {path: _without_r_blanks(table) for path in paths if (table := _read(path, options))}
    names = []

    def place(path: Path) -> tuple[bool, float, Path]:
        """In one order however they were given, and those with a name first, which may settle whose the others are."""
        return not any(row["person"] for row in tables[path].rows), ledger.saved_at_s(path), path

    for path in sorted(tables, key=place):
        table = tables[path]
        count_before = len(ledger.news)
        if "clip" in table.headings:
            read_list(ledger, path, table, options)
        elif table.headings.keys() >= visit_sheets.LAYOUT:
            read_sheet(ledger, path, table, options)
        else:
            _refuse_own_export(path, table)
            read_visit_log(ledger, path, table, options)
        if len(ledger.news) > count_before:
            names.append(ledger.workspace.stored_path(path))
    return names


def _refuse_own_export(path: Path, table: Table) -> None:
    """Read as a log, it would bring back answers that were since corrected, and under the wrong name."""
    for name, columns in OWN_EXPORTS.items():
        if table.headings.keys() >= columns:
            raise RarefindError(
                f"{path} is rarefind's own table of {name}, and holds no new answers. Nothing was imported.",
                Remedy(Step.MERGE_ANOTHER, "If it is from another copy of the project, bring in that copy"),
            )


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
        remedy = Remedy(Step.IMPORT, "If it has labels, bring them in")
        notice(Message(f"{path} is not one of rarefind's lists, so it was left alone.", remedy))
        return None
    try:
        table = read_table(
            path, [*visit_logs.LAYOUTS, timelapse.LAYOUT], visit_logs.ALIASES | timelapse.ALIASES, renames
        )
    except NoSuchHeader as error:
        raise RarefindError(
            f"{path} has no header row that rarefind understands. "
            f"It has the headings: {', '.join(error.headings)[:400] or 'none'}. "
            f"A log needs a file or a deployment, and a start. The roles are {', '.join(visit_logs.ROLES)}.",
            Remedy(Step.NAME_COLUMNS, "Say which is which", "start=Time seen"),
        ) from error
    if lacking := [heading for role, heading in options.columns.items() if heading and role not in table.headings]:
        raise RarefindError(f"{path} has no column '{lacking[0]}'. {suggest(lacking[0], table.headings.values())}")
    return table


def returned_lists(workspace: Workspace) -> list[Path]:
    """The tables in lists/, less Excel's lock files."""
    files = (workspace.folder / "lists").rglob("*")
    tables = [file for file in files if file.suffix.lower() in (".csv", ".tsv", ".xlsx") and file.name[0] not in ".~"]
    return sorted(tables)
