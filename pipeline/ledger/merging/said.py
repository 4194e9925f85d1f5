"""Taking in the lists and the batches of the log that only the other copy has."""

import json
import time
from dataclasses import dataclass
from typing import Any

from ....labels.numbers import Numbers
from ...store.log import UNDO, undo_description
from ...store.tables import Cells, add_rows, ids_by, last_id, rows_of
from ...store.workspace import Workspace
from ..memory import sheet_origin
from .renumbering import Renumbering


@dataclass(frozen=True)
class JoinedLog:
    batches: Renumbering
    lists: Renumbering
    # Of ours, those that no undone merge has hidden in the other copy:
    standing_batches: Numbers
    standing_lists: Numbers
    released_lists: int


def join_log(ours: Workspace, theirs: Workspace, media: Renumbering) -> JoinedLog:
    batches = _renumbered(ours, theirs, "batches", leaving_out=_about_merges(theirs))
    lists = _renumbered(ours, theirs, "lists", leaving_out=set())
    _add_lists(ours, theirs, lists, batches, media)
    _add_batches(ours, theirs, batches)
    _add_entries(ours, theirs, batches, lists, media)
    _add_memory_of_sheets(ours, theirs, lists, batches)
    their_lists = theirs.lists.all()
    still_open = {record.id for record in ours.lists.all() if not record.released}
    released = still_open.intersection(lists.ours[record.id] for record in their_lists if record.released)
    for list_id in released:
        ours.lists.release(list_id)
    standing_lists = Numbers.of(lists.ours[record.id] for record in their_lists)
    return JoinedLog(batches, lists, batches.of(theirs.log.had()), standing_lists, len(released))


def _about_merges(workspace: Workspace) -> set[int]:
    """A copy's merges, and their undos, are its own. Passed on, an undo would cancel answers where they began."""
    own = set(workspace.log.merges())
    for batch, undone in sorted(workspace.log.undos().items()):
        if undone in own:
            own.add(batch)
    return own


def _renumbered(ours: Workspace, theirs: Workspace, table: str, leaving_out: set[int]) -> Renumbering:
    own = ids_by(ours.database, table, "uid")
    others = {uid: number for uid, number in ids_by(theirs.database, table, "uid").items() if number not in leaving_out}
    known = {number: own[uid] for uid, number in others.items() if uid in own}
    return Renumbering(
        known, (number for number in others.values() if number not in known), last_id(ours.database, table)
    )


def _add_lists(
    ours: Workspace, theirs: Workspace, lists: Renumbering, batches: Renumbering, media: Renumbering
) -> None:
    """Their files stay where they are, so they have no path here."""
    new = [
        row
        | {
            "id": lists.new[row["id"]],
            "path": "",
            "had": str(batches.of(Numbers.parse(row["had"]))),
            "design": json.dumps(_design_as_ours(json.loads(row["design"]), lists, media)),
        }
        for row in rows_of(theirs.database, "lists")
        if row["id"] in lists.new
    ]
    add_rows(ours.database, "lists", new)
    for theirs_id, ours_id in lists.new.items():
        rows = rows_of(theirs.database, "list_rows", f"list_id = {theirs_id}")
        add_rows(
            ours.database,
            "list_rows",
            [row | {"list_id": ours_id, "video_id": media.ours[row["video_id"]]} for row in rows],
        )


def _design_as_ours(design: dict[str, Any], lists: Renumbering, media: Renumbering) -> dict[str, Any]:
    if "round" in design:
        design["round"] = lists.ours.get(design["round"], -design["round"])  # it only tells rounds apart
    if "videos" in design:
        design["videos"] = [media.ours[video_id] for video_id in design["videos"]]
    for span in design.get("left_out", ()):
        span[0] = media.ours[span[0]]
    for visit in design.get("visits", ()):
        visit["video_id"] = media.ours[visit["video_id"]]
    return design


def _add_batches(ours: Workspace, theirs: Workspace, batches: Renumbering) -> None:
    undos = theirs.log.undos()
    now_s = time.time()

    def as_ours(row: Cells) -> Cells:
        number = row["id"]
        had = Numbers.parse(row["had"]) if row["had"] else Numbers.up_to(number - 1)
        return row | {
            "id": batches.new[number],
            "had": str(batches.of(had)),
            "recorded_at_s": min(row["recorded_at_s"], now_s),  # that computer's clock may be fast
            "description": undo_description(batches.ours[undos[number]]) if number in undos else row["description"],
        }

    add_rows(
        ours.database,
        "batches",
        [as_ours(row) for row in rows_of(theirs.database, "batches") if row["id"] in batches.new],
    )


def _add_entries(
    ours: Workspace, theirs: Workspace, batches: Renumbering, lists: Renumbering, media: Renumbering
) -> None:
    def as_ours(row: Cells) -> Cells:
        if row["kind"] == UNDO:
            row["fields"] = json.dumps({"batch": batches.ours[json.loads(row["fields"])["batch"]]})
        return row | {
            "id": None,
            "batch_id": batches.new[row["batch_id"]],
            "video_id": media.ours.get(row["video_id"]),
            "list_id": lists.ours.get(row["list_id"]),
        }

    rows = rows_of(theirs.database, "log", f"+batch_id >= {min(batches.new)}") if batches.new else ()
    add_rows(ours.database, "log", [as_ours(row) for row in rows if row["batch_id"] in batches.new])


def _add_memory_of_sheets(ours: Workspace, theirs: Workspace, lists: Renumbering, batches: Renumbering) -> None:
    """Or a sheet that they have imported would be new here, and undo the corrections that were made since."""
    for record in theirs.lists.all():
        origin = sheet_origin(lists.ours[record.id])
        own = ours.log.imported(origin)
        rows = theirs.log.imported(sheet_origin(record.id)).items()
        news = [
            (origin, key, said, batches.ours.get(batch, 0))
            for key, (said, batch) in rows
            if key not in own or batch in batches.new
        ]
        if news:
            ours.log.remember_imported(news)
