"""The Team screen: lists going out and coming back, agreement, and the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ....configs.io.errors import RarefindError
from ....configs.io.wording import counted
from ....labels.agreement import Agreement, agreement
from ...lists.zips import tables_in, zip_list
from ...project import ProjectBase
from ...store.workspace import find_list
from ..background import JobState, Outcome
from ..open_project import OpenProject
from ..requests import Name
from .files import Upload, as_dropped, export_folder, served_name, uploaded
from .given import Done, TheDesk, TheProject

router = APIRouter(prefix="/api/team")
CHANGES_SHOWN = 12
MOST_ROWS = 5000


@dataclass(frozen=True)
class OpenList:
    number: int
    kind: str
    person: str
    time: str
    unanswered: int
    page: str


@dataclass(frozen=True)
class Change:
    batch: int
    time: str
    description: str
    is_undone: bool


@dataclass(frozen=True)
class TeamScreen:
    has_footage: bool
    lists: list[OpenList]
    disputed: int
    changes: list[Change]


def open_lists(project: OpenProject) -> list[OpenList]:
    snapshot = project.snapshot()
    waiting = snapshot.open_lists
    return [
        OpenList(r.id, r.kind, r.person, r.time, waiting[r.id], _page_of(project, project.folder / r.path))
        for r in snapshot.lists
        if waiting[r.id]
    ]


def _page_of(project: OpenProject, table: Path) -> str:
    return served_name(project, table.with_name("index.html"))


def list_outcome(project: OpenProject, tables: Sequence[Path], if_none: str) -> Outcome:
    if not tables:
        return Outcome(if_none)
    if len(tables) > 1:
        return Outcome(f"{counted(len(tables), 'list')} are ready.")
    return Outcome("The list is ready.", page=_page_of(project, tables[0]))


@router.get("")
def team(project: TheProject) -> TeamScreen:
    snapshot = project.snapshot()
    log = snapshot.workspace.log
    undone = log.undone()
    changes = [
        Change(b.id, b.time, as_dropped(project, b.description), b.id in undone)
        for b in log.outside_reviews(CHANGES_SHOWN)
    ]
    return TeamScreen(bool(snapshot.timeline.seen.any()), open_lists(project), len(snapshot.labels.disputed), changes)


@router.get("/agreement")
def pairs(project: TheProject) -> list[Agreement]:
    return agreement(project.snapshot().labels.own_opinions)


class HandOut(BaseModel):
    people: list[Name] = Field(min_length=1, max_length=50)
    count: int = Field(ge=1, le=MOST_ROWS)
    overlap: float = Field(ge=0, le=1)
    events: bool


@router.post("/hand-out")
def hand_out(project: TheProject, request: HandOut) -> JobState:
    def work(commands: ProjectBase) -> Outcome:
        tables = commands.next(
            count=request.count, people=request.people, overlap=request.overlap, events=request.events
        )
        if not tables:
            return Outcome("There are no clips left to ask about.")
        return Outcome(f"Made {counted(len(tables), 'list')}. Download each as a zip on the Team screen, and send it.")

    return project.start_job("Making the lists", work)


@router.post("/settle")
def settle(project: TheProject) -> JobState:
    def work(commands: ProjectBase) -> Outcome:
        return list_outcome(project, commands.settle(), "Every dispute is settled, or out on a list.")

    return project.start_job("Getting the disputed clips ready", work)


class ListChoice(BaseModel):
    number: int


@router.post("/zip")
def pack_list(project: TheProject, choice: ListChoice) -> JobState:
    record = find_list(project.workspace(), choice.number)
    table = project.folder / record.path
    if not _page_of(project, table):
        raise RarefindError(f"List {choice.number} has no folder with a page in the project. Send {table} itself.")

    def work(_: ProjectBase) -> Outcome:
        out = export_folder(project) / f"list-{table.parent.name}.zip"
        with project.writing():
            zip_list(project.workspace(), record, out)
        return Outcome(f"{out.name} is ready to send.", download=served_name(project, out))

    return project.start_job("Packing the list", work)


@router.post("/release")
def release(project: TheProject, choice: ListChoice) -> Done:
    project.commands().release(choice.number)
    return Done(f"List {choice.number:03} is given up. If it does come back, it can still be added.")


class Returned(BaseModel):
    """The files, and the answers to what an import may ask."""

    uploads: list[Upload] = Field(min_length=1, max_length=200)
    person: Name = ""
    list_number: int | None = None
    order: Literal["newer", "older"] | None = None
    unnamed: Name = ""
    columns: dict[Name, Name] = {}
    as_yes: bool = False
    watched: bool = False
    skip_missing: bool = False
    as_typed: bool = False
    leaves_page: bool = False  # a list's own page cannot show the reply, so the next screen shows its notices


@router.post("/import")
def import_returned(desk: TheDesk, project: TheProject, returned: Returned) -> Done:
    notices: list[str] = []
    try:
        with project.upkeep.reporting(None if returned.leaves_page else notices) as listener:
            summary = project.commands(listener).import_files(
                *(table for upload in returned.uploads for table in tables_in(uploaded(project, upload))),
                person=returned.person or None,
                unnamed=returned.unnamed or None,
                by=desk.person,
                **returned.model_dump(exclude={"uploads", "person", "unnamed", "leaves_page"}),
            )
    except RarefindError as error:
        raise RarefindError(as_dropped(project, str(error))) from error
    return Done(str(summary), [as_dropped(project, notice) for notice in notices], summary.batch)


class Undo(BaseModel):
    batch: int


@router.post("/undo")
def undo(project: TheProject, request: Undo) -> Done:
    notices: list[str] = []
    with project.upkeep.reporting(notices) as listener:
        description = project.commands(listener).undo(request.batch)
    return Done(as_dropped(project, f"Took back: {description}."), notices)
