"""The Visits screen."""

from collections import Counter
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from ....clips.timeline.doubts import marked_clock
from ....configs.io.errors import RarefindError
from ....configs.settings import FieldType
from ....labels.fields import SPECIES, UNIDENTIFIED
from ....labels.visits import Edge, Visit
from ...lists.importing.visit_edits import edit_visit, find_visit
from ...lists.second_pass import MARGIN_S, best_frames, sheet_fields
from ...project import ProjectBase
from ...results.doubted import known_duration_s
from ...state.privacy import privacy_of
from ...state.snapshot import Snapshot
from ..background import JobState, Outcome
from ..pictures import TILE_PIXELS
from ..requests import Name
from .given import Done, Offset, TheDesk, TheProject
from .team import list_outcome

router = APIRouter(prefix="/api/visits")
VISITS_A_PAGE = 24


@dataclass(frozen=True)
class VisitTile:
    name: str
    species: str
    camera: str
    file: str
    start_s: float
    clock: str
    duration_s: float | None  # None where the time between pictures is unknown
    is_unfinished: bool
    has_person: bool

    @classmethod
    def of(cls, snapshot: Snapshot, visit: Visit) -> "VisitTile":
        video, start_s = visit.video, visit.start_s
        return cls(
            visit.name, visit.species, video.deployment.name, video.file, round(start_s, 3),
            marked_clock(video, start_s), known_duration_s(visit), Edge.UNCHECKED in (visit.start_edge, visit.end_edge),
            privacy_of(snapshot).has_person(visit),
        )  # fmt: skip


@dataclass(frozen=True)
class VisitsScreen:
    total: int
    a_page: int
    tiles: list[VisitTile]
    by_species: dict[str, int]
    by_camera: dict[str, int]
    unfinished: int


def _filtered(snapshot: Snapshot, species: str, camera: str) -> list[Visit]:
    return [
        visit
        for visit in snapshot.visits
        if species in ("", visit.species or UNIDENTIFIED) and camera in ("", visit.video.deployment.name)
    ]


@router.get("")
def tiles(project: TheProject, species: str = "", camera: str = "", offset: Offset = 0) -> VisitsScreen:
    snapshot = project.snapshot()
    visits, wanted = snapshot.visits, _filtered(snapshot, species, camera)
    return VisitsScreen(
        len(wanted),
        VISITS_A_PAGE,
        [VisitTile.of(snapshot, visit) for visit in wanted[offset : offset + VISITS_A_PAGE]],
        dict(sorted(Counter(visit.species or UNIDENTIFIED for visit in visits).items())),
        Counter(visit.video.deployment.name for visit in visits),
        sum(Edge.UNCHECKED in (visit.start_edge, visit.end_edge) for visit in visits),
    )


@dataclass(frozen=True)
class VisitScreen:
    visit: VisitTile
    end_s: float  # counted in the first file, as a sheet does
    fields: dict[str, FieldType]
    details: dict[str, str]
    species: list[str]
    origin_s: float  # of its video, in the file
    pace: float
    frame_s: float
    previous: str
    next: str
    joins: str  # the visit before it in the same recording


@router.get("/one")
def one(project: TheProject, name: str, species: str = "", camera: str = "") -> VisitScreen:
    snapshot = project.snapshot()
    visit = find_visit(snapshot, name)
    place = snapshot.visits.index(visit)
    wanted = {each.name for each in _filtered(snapshot, species, camera)}
    before, after = snapshot.visits[:place][::-1], snapshot.visits[place + 1 :]
    first = project.pictures.visit_job(snapshot.workspace, visit).excerpts[0]
    fields = sheet_fields(snapshot.settings)
    if not any(field.casefold() == SPECIES for field in fields):
        fields = {SPECIES: "text", **fields}
    return VisitScreen(
        VisitTile.of(snapshot, visit),
        round(visit.video.from_run(visit.end_run_s), 3),
        fields | {field: "text" for field in visit.details if field.casefold() not in map(str.casefold, fields)},
        visit.details | {field: visit.species for field in fields if field.casefold() == SPECIES},
        snapshot.species.names,
        visit.video.from_run(max(0.0, visit.start_run_s - MARGIN_S)),
        first.pace,
        first.pace / first.recording.info.frame_rate,
        next((each.name for each in before if each.name in wanted), ""),
        next((each.name for each in after if each.name in wanted), ""),
        next((each.name for each in before[:1] if each.video.run == visit.video.run), ""),
    )


@router.get("/picture")
def picture(project: TheProject, name: str) -> Response:
    snapshot = project.snapshot(fresh=False)
    if not (frames := best_frames(snapshot, find_visit(snapshot, name), 1)):
        raise RarefindError("A person is in the picture.")
    return FileResponse(project.pictures.still(frames[0].video, frames[0].seconds, TILE_PIXELS, frames[0].box))


@router.get("/video")
def video(project: TheProject, name: str) -> Response:
    snapshot = project.snapshot(fresh=False)
    return FileResponse(
        project.pictures.video(project.pictures.visit_job(snapshot.workspace, find_visit(snapshot, name)))
    )


class VisitEdit(BaseModel):
    name: Name
    rows: list[dict[Name, Name]] = Field(min_length=1, max_length=10)
    as_typed: bool = False


@router.post("/edit")
def edit(desk: TheDesk, project: TheProject, request: VisitEdit) -> Done:
    with project.writing():
        batch = edit_visit(project.snapshot(), request.name, request.rows, desk.person, request.as_typed)
    return Done("Saved." if batch else "Nothing has changed.", batch=batch)


@router.post("/finish")
def finish(project: TheProject) -> JobState:
    def work(commands: ProjectBase) -> Outcome:
        return list_outcome(project, commands.finish(), "The clips at the ends are all answered, or out on a list.")

    return project.start_job("Getting the ends of the visits ready", work)
