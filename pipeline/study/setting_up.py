"""What a study is about: where its footage is, and what to look for."""

from collections.abc import Sequence
from pathlib import Path

from ...configs.io.errors import RarefindError
from ...configs.io.values import parse_zone
from ...configs.settings import StudySettings, save_settings
from ..store.workspace import Workspace, is_project


def create_project(parent: Path, name: str) -> Path:
    """A new folder in `parent`, whose name every system accepts."""
    folder_name = "".join("_" if c in '<>:"/\\|?*' or c < " " else c for c in name).strip(" .")
    if not folder_name:
        raise RarefindError("Give the project a name.")
    if not parent.is_absolute():
        raise RarefindError(f"'{parent}' is not the whole path of a folder. Choose where to keep the project.")
    folder = parent / folder_name
    if is_project(folder):
        raise RarefindError(f"{folder} is a project already. Open it, or give the new one another name.")
    if folder.exists() and any(folder.iterdir()):
        raise RarefindError(f"{folder} holds other files. Give the project another name.")
    workspace = Workspace(folder, create=True)
    workspace.database.close()
    save_settings(workspace.settings_path, {"study": {"title": name.strip()}})
    return workspace.folder


def footage_folders(workspace: Workspace) -> list[Path]:
    """Those that were scanned, and those that are chosen and lie in none of them."""
    scanned = [Path(source.path) for source in workspace.footage.sources()]
    return [*scanned, *(f for f in workspace.footage.chosen_folders() if not any(map(f.is_relative_to, scanned)))]


def add_footage(workspace: Workspace, folder: Path) -> None:
    if not (folder.is_absolute() and folder.is_dir()):
        raise RarefindError(f"{folder} is not a folder. Check the spelling, and that its drive is plugged in.")
    if (folder := folder.resolve()) == workspace.folder:
        raise RarefindError("That is the project's own folder. Choose the one that holds the videos or photos.")
    workspace.footage.choose_folders([*workspace.footage.chosen_folders(), folder])


def drop_footage(workspace: Workspace, folder: Path) -> None:
    """Takes back the choice of a folder that has not been scanned."""
    workspace.footage.choose_folders([each for each in workspace.footage.chosen_folders() if each != folder])


def save_species(workspace: Workspace, target: str, names: Sequence[str]) -> None:
    tidied = list(dict.fromkeys(" ".join(name.split()) for name in names if name.strip()))
    if joined := [name for name in tidied if "+" in name]:
        raise RarefindError(f"'{joined[0]}' has a +, which stands for two animals at once. Give each its own line.")
    save_settings(workspace.settings_path, {"species": {target: tidied or None}})


def save_time_zone(workspace: Workspace, zone: str) -> None:
    try:
        if zone:
            parse_zone(zone)
    except ValueError as error:
        raise RarefindError(f"The time zone '{zone}' {error}") from error
    save_settings(workspace.settings_path, {"clock": {"time_zone": zone}})


def save_study_facts(workspace: Workspace, facts: StudySettings) -> None:
    save_settings(workspace.settings_path, {"study": facts.model_dump()})
