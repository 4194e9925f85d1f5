"""The Cameras screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from ....clips.catalogue import Video
from ....clips.deployments import read_deployments
from ....clips.timeline.arranging import default_zone
from ....configs.io.errors import RarefindError, require_choice
from ....configs.io.values import format_duration
from ....configs.io.wording import counted, named
from ....configs.settings import MaskBox
from ...project import ProjectBase
from ...results.problems import problem_line, problems, warnings
from ...runtime.progress import Listener
from ...study import cameras
from ...study.clock_readings import playback_seconds
from ...study.flowers import read_flowers
from ..background import JobState, Outcome
from ..open_project import OpenProject
from ..pictures import TILE_PIXELS, VIEW_PIXELS
from ..requests import Name
from ..showing import Shown, shown
from .files import Upload, uploaded
from .given import Done, PathText, TheProject, done

MOST_PHOTOS_OFFERED = 500
router = APIRouter(prefix="/api/cameras")
MOST_PROBLEMS_SHOWN = 200


@dataclass(frozen=True)
class CameraTile:
    name: str
    plant: str
    site: str
    files: int
    length_s: float
    start: str
    video: int
    has_doubtful_clock: bool


@router.get("")
def tiles(project: TheProject) -> list[CameraTile]:
    workspace = project.workspace()
    details, found = cameras.camera_details(workspace), []
    for name, videos in workspace.timeline.by_deployment.items():
        own = details.get(name, {})
        found.append(CameraTile(
            name, own.get("plant", ""), own.get("site", ""), len(videos),
            sum(video.real_s for video in videos), videos[0].clock(0), videos[0].id,
            any(video.doubts or video.start_epoch_s is None for video in videos),
        ))  # fmt: skip
    return found


@dataclass(frozen=True)
class Troubles:
    problems: list[Shown]
    problems_left_out: int
    warnings: list[Shown]


@router.get("/troubles")
def troubles(project: TheProject) -> Troubles:
    workspace = project.workspace()
    lines = [shown(problem_line(problem)) for problem in problems(workspace)]
    return Troubles(
        lines[:MOST_PROBLEMS_SHOWN], len(lines[MOST_PROBLEMS_SHOWN:]), list(map(shown, warnings(workspace)))
    )


@dataclass(frozen=True)
class CameraFile:
    video: int
    file: str
    start: str
    clock_from: str
    length_s: float
    is_doubtful: bool


@dataclass(frozen=True)
class Camera:
    details: dict[str, str]
    files: list[CameraFile]
    masks: list[MaskBox]
    zones: dict[str, MaskBox]
    previous: str
    next: str


@router.get("/one")
def camera(project: TheProject, name: str) -> Camera:
    workspace = project.workspace()
    timeline, settings = workspace.timeline, workspace.settings
    timeline.deployment_clips(name)
    files = [
        CameraFile(
            v.id, timeline.shared_path(v), v.clock(0), v.clock_origin, v.grid.duration_s,
            bool(v.doubts) or v.start_epoch_s is None,
        )
        for v in _files_to_offer(timeline.by_deployment[name])
    ]  # fmt: skip
    details = cameras.camera_details(workspace).get(name, dict.fromkeys(cameras.DETAILS, ""))
    names = ["", *timeline.deployments, ""]
    before, after = names[names.index(name) - 1], names[names.index(name) + 1]
    return Camera(details, files, settings.masks.get(name, []), settings.zones.get(name, {}), before, after)


def _files_to_offer(media: Sequence[Video]) -> list[Video]:
    """Every video. Of many photos, some from all over, and each at which the doubts about their clock change."""
    step = 1 + len(media) // MOST_PHOTOS_OFFERED
    return [
        video
        for number, video in enumerate(media)
        if not (video.is_photo and number % step) or video.doubts != media[number - 1].doubts
    ]


def _video(project: OpenProject, number: int) -> Video:
    for snapshot in (project.snapshot_shown, project.snapshot):
        if video := snapshot().timeline.by_id.get(number):
            return video
    raise RarefindError("This project has no such video.")


@router.get("/picture")
def picture(project: TheProject, video: int, at: str = "0", large: bool = False) -> Response:
    own = _video(project, video)
    return FileResponse(project.pictures.still(own, playback_seconds(own, at), VIEW_PIXELS if large else TILE_PIXELS))


@router.get("/time")
def time_of_frame(project: TheProject, video: int, at: str = "0") -> dict[str, str]:
    project.snapshot()
    own = _video(project, video)
    seconds = playback_seconds(own, at)
    return {"clock": own.clock(seconds), "file": f"{own.source.name}/{own.file}"}


class Details(BaseModel):
    name: PathText
    details: dict[Name, Name]


@router.post("/details")
def save_details(project: TheProject, request: Details) -> Done:
    for column in request.details:
        require_choice(column, cameras.DETAILS, "detail")
    workspace = project.workspace()
    with project.writing():
        cameras.save_camera(workspace, request.name, request.details)
    return done("Saved.")


class Masks(BaseModel):
    name: PathText
    boxes: list[MaskBox] = Field(max_length=100)


@router.post("/masks")
def save_masks(project: TheProject, request: Masks) -> None:
    project.commands().mask(request.name, request.boxes)


class Zone(BaseModel):
    name: PathText
    zone: str = Field(min_length=1, max_length=80)
    box: MaskBox | None


@router.post("/zone")
def save_zone(project: TheProject, request: Zone) -> None:
    project.commands().zone(request.name, request.zone, request.box)


class Reading(BaseModel):
    file: PathText
    at: Name
    reads: Name


@router.post("/clock")
def set_clock(project: TheProject, reading: Reading) -> Done:
    notices: list[str] = []
    start = project.commands(Listener(on_notice=notices.append)).set_clock(reading.file, reading.reads, at=reading.at)
    return done(f"The file now starts at {start.replace('T', ' ')}.", notices)


class PictureClocks(BaseModel):
    name: PathText = ""
    date_order: Literal["", "dmy", "mdy", "ymd"] = ""


@router.post("/read-clocks")
def read_clocks(project: TheProject, request: PictureClocks) -> JobState:
    def work(commands: ProjectBase) -> Outcome:
        files = commands.read_clocks(request.name or None, date_order=request.date_order or None)
        lines = [f"Read the clock of {counted(len(files['read']), 'file')}."]
        if files["ambiguous"]:
            lines.append(
                f"The day and the month could be either way round in {named(files['ambiguous'])}: choose the order."
            )
        if files["illegible"]:
            lines.append(f"No clock could be read in {named(files['illegible'])}.")
        return Outcome(" ".join(lines))

    return project.start_job("Reading the clocks in the pictures", work)


class Exclusion(BaseModel):
    place: PathText
    start: Name
    end: Name
    reason: Name


@router.post("/exclude")
def exclude(project: TheProject, request: Exclusion) -> Done:
    with project.upkeep.reporting() as listener:
        seconds = project.commands(listener).exclude(
            request.place, request.reason, start=request.start or None, end=request.end or None
        )
    return done(f"Left out {format_duration(seconds)}.")


class Copies(BaseModel):
    place: PathText
    are_same: bool


@router.post("/copies")
def settle_copies(project: TheProject, request: Copies) -> JobState:
    def work(commands: ProjectBase) -> Outcome:
        files = counted(commands.settle_copies(request.place, are_same=request.are_same), "file")
        return Outcome(
            f"Taken for the same, from the next scan on: {files}." if request.are_same else f"Counted now: {files}."
        )

    return project.start_job("Settling the copies", work)


class TableRequest(BaseModel):
    kind: Literal["deployments", "flowers", "clocks"]
    upload: Upload


@router.post("/table")
def add_table(project: TheProject, request: TableRequest) -> Done:
    """It is read first, so that a faulty table never takes the place of a good one."""
    path, workspace = uploaded(project, request.upload), project.workspace()
    if request.kind == "clocks":
        return done(f"Set {counted(project.commands().set_clocks(path), 'clock')}.")
    if request.kind == "flowers":
        count = len(read_flowers(path, workspace.timeline))
    else:
        count = len(read_deployments(path, default_zone(workspace.settings)))
    with project.writing():
        cameras.replace_table(workspace, path, f"{request.kind}.csv")
    return done(f"The table of {request.kind} now has {counted(count, 'row')}.")
