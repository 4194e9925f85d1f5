"""The app itself, and the Start and Scan screens."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from ....configs.io.errors import RarefindError
from ....configs.io.wording import counted
from ...detectors.starts import example_photos
from ...detectors.words import MAX_CHARACTERS
from ...pages import app_page
from ...results.footage_read import FootageRead, footage_read
from ...runtime.progress import Progress
from ...store.workspace import is_project
from ...study import setting_up
from ..background import JobState
from ..folders import FolderListing, default_parent, list_folders
from ..guard import MAX_UPLOAD_BYTES
from ..open_project import OpenProject
from ..requests import Name
from ..showing import Shown, shown
from ..upkeep import UpkeepState
from .files import Upload, uploaded
from .given import Done, PathText, TheDesk, TheProject, done

router = APIRouter()


@dataclass(frozen=True)
class ScanState:
    is_running: bool
    is_own: bool  # if not, a command runs it, and the app cannot pause it
    progress: Progress | None
    notices: list[Shown]
    error: Shown | None


@dataclass(frozen=True)
class AppState:
    id: str = ""
    name: str = ""
    folder: Path | None = None
    target: str = ""
    scan: ScanState | None = None
    job: JobState | None = None
    revision: str = ""  # when this changes, the screens load again
    person: str = ""
    events: bool = True
    upkeep: UpkeepState | None = None


@router.get("/app")
def page() -> Response:
    return HTMLResponse(app_page({"max_upload_bytes": MAX_UPLOAD_BYTES}))


@router.get("/api/app")
def app_state(desk: TheDesk) -> AppState:
    if not (project := desk.current):
        return AppState()
    own, is_own = project.scan, project.is_scanning
    progress = project.scan_progress() or (own.progress if own and is_own else None)
    notices = list(map(shown, own.notices)) if own else []
    scan = ScanState(
        is_own or bool(progress), is_own, progress, notices, shown(own.error) if own and own.error else None
    )
    project.jobs.forget_if_deleted(project.folder)
    return AppState(
        project.id, project.folder.name, project.folder, project.target, scan, project.jobs.latest,
        project.revision(), desk.person, desk.options.events is not False, project.upkeep.state(),
    )  # fmt: skip


@router.post("/api/quit")
def quit_app(request: Request) -> None:
    request.app.state.server.should_exit = True


@router.post("/api/job/dismiss")
def dismiss_job(project: TheProject) -> None:
    project.jobs.dismiss()


class SeenNotices(BaseModel):
    notices: list[str]


@router.post("/api/upkeep/dismiss")
def dismiss_upkeep(project: TheProject, seen: SeenNotices) -> None:
    project.upkeep.dismiss(seen.notices)


@router.get("/api/folders")
def folders(path: Annotated[PathText, Query()] = "") -> FolderListing:
    return list_folders(path)


@dataclass(frozen=True)
class Projects:
    recent: list[Path]
    parent: Path
    problem: Shown | None


@router.get("/api/projects")
def projects(desk: TheDesk) -> Projects:
    return Projects(
        list(filter(is_project, desk.preferences.recent)),
        default_parent(),
        shown(desk.problem) if desk.problem else None,
    )


class NewProject(BaseModel):
    parent: PathText
    name: str = Field(max_length=80)


class ProjectChoice(BaseModel):
    folder: PathText
    target: Name = ""


@router.post("/api/projects/create")
def create_project(desk: TheDesk, new: NewProject) -> None:
    desk.open(setting_up.create_project(Path(new.parent), new.name))


@router.post("/api/projects/open")
def open_project(desk: TheDesk, choice: ProjectChoice) -> None:
    if not is_project(folder := Path(choice.folder)):
        raise RarefindError(f"{folder} is not a rarefind project. Choose the folder that holds rarefind.sqlite.")
    current = desk.current
    if not (current and current.folder == folder.resolve() and choice.target in ("", current.target)):
        desk.open(folder, choice.target or None)


class Looking(BaseModel):
    words: str = Field(max_length=MAX_CHARACTERS)
    species: list[Name] = Field(max_length=300)
    time_zone: Name
    person: str = Field(max_length=80)
    events: bool


@dataclass(frozen=True)
class FootageFolder:
    path: Path
    is_there: bool
    is_scanned: bool


@dataclass(frozen=True)
class StartScreen:
    folders: list[FootageFolder]
    looking: Looking
    photos: int
    targets: list[str]


def _folders(project: OpenProject) -> list[FootageFolder]:
    workspace = project.workspace()
    scanned = {Path(source.path) for source in workspace.footage.sources()}
    return [FootageFolder(path, path.exists(), path in scanned) for path in setting_up.footage_folders(workspace)]


@router.get("/api/start")
def start(desk: TheDesk, project: TheProject) -> StartScreen:
    workspace, target = project.workspace(), project.target
    looking = Looking.model_construct(
        words=workspace.searches.words(target),
        species=workspace.settings.species.get(target, []),
        time_zone=workspace.settings.clock.time_zone,
        person=desk.options.person or desk.person,
        events=workspace.settings.lists.events if desk.options.events is None else desk.options.events,
    )
    return StartScreen(_folders(project), looking, len(example_photos(workspace, target)), workspace.targets())


class FolderChoice(BaseModel):
    folder: PathText


@router.post("/api/footage/add")
def add_footage(project: TheProject, choice: FolderChoice) -> None:
    setting_up.add_footage(project.workspace(), Path(choice.folder))
    if project.is_scanning:
        project.start_scan()


@router.post("/api/footage/drop")
def drop_footage(project: TheProject, choice: FolderChoice) -> None:
    setting_up.drop_footage(project.workspace(), Path(choice.folder))


@router.post("/api/looking")
def save_looking(desk: TheDesk, project: TheProject, looking: Looking) -> Done:
    workspace, target = project.workspace(), project.target
    if looking.time_zone.strip() != workspace.settings.clock.time_zone:
        setting_up.save_time_zone(workspace, looking.time_zone.strip())
    if looking.species != workspace.settings.species.get(target, []):
        setting_up.save_species(workspace, target, looking.species)
    desk.label_as(looking.person.strip(), looking.events)
    if looking.words.split() != workspace.searches.words(target).split():
        project.look_for(looking.words)
    return done("Saved.")


class Photos(BaseModel):
    uploads: list[Upload] = Field(max_length=50)


@router.post("/api/photos")
def add_photos(project: TheProject, photos: Photos) -> Done:
    paths = [uploaded(project, upload) for upload in photos.uploads]
    try:
        project.commands().head_start(examples=paths)
    finally:
        for path in paths:  # small copies are kept
            path.unlink(missing_ok=True)
    return done(f"Added {counted(len(paths), 'photo')}.")


@router.post("/api/photos/clear")
def clear_photos(project: TheProject) -> None:
    for photo in example_photos(project.workspace(), project.target):
        photo.unlink()


@dataclass(frozen=True)
class ScanScreen:
    folders: list[FootageFolder]
    footage: FootageRead


@router.get("/api/scan")
def scan(project: TheProject) -> ScanScreen:
    return ScanScreen(_folders(project), footage_read(project.workspace().timeline))


class ScanRequest(BaseModel):
    retry: bool = False
    rescan: bool = False


@router.post("/api/scan/start")
def start_scan(project: TheProject, request: ScanRequest) -> None:
    project.start_scan(retry=request.retry, rescan=request.rescan)


@router.post("/api/scan/pause")
def pause_scan(project: TheProject) -> None:
    project.pause_scan()
