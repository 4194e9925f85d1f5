"""Reading and changing one camera's row of deployments.csv. The rest of the table keeps what it says."""

import shutil
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from ...clips.catalogue import Camera, Video
from ...clips.deployments import ALIASES, COLUMNS, read_deployments
from ...clips.timeline.arranging import default_zone
from ...clips.timeline.timeline import Timeline
from ...configs.io.errors import RarefindError
from ...configs.io.files import replacing
from ...configs.io.tables import Table, read_table, write_table
from ...configs.io.wording import named
from ..runtime.pruning import delete_quietly
from ..store.workspace import Workspace

TABLE_NAME = "deployments.csv"
TABLES_KEPT = 30
DETAILS = ["plant", "site", *(column for column in COLUMNS if column not in ("deployment", "path"))]
HEADINGS = {"plant_species": "plant"} | ALIASES


def _table(workspace: Workspace) -> Table:
    path = workspace.folder / TABLE_NAME
    return read_table(path, [{"deployment"}], HEADINGS) if path.exists() else Table({"deployment": "deployment"}, [])


def camera_details(workspace: Workspace) -> dict[str, dict[str, str]]:
    """As they are typed, for each deployment that has a row."""
    return {row["deployment"]: {name: row[name] for name in DETAILS} for row in reversed(_table(workspace).rows)}


def save_camera(workspace: Workspace, name: str, details: Mapping[str, str]) -> None:
    """No file may change its camera by it, since that would move effort and visits unseen."""
    timeline, table = workspace.timeline, _table(workspace)
    timeline.deployment_clips(name)
    rows = [dict(row.cells) for row in table.rows]
    if all(row.get("deployment") != name for row in rows):
        rows += _new_rows(workspace, name)
    own = [row for row in rows if row.get("deployment") == name]
    changes = {column: text.strip() for column, text in details.items() if text.strip() != own[0].get(column, "")}
    if not changes:
        return
    for row in own:
        row.update(changes)
    columns = list(dict.fromkeys([*table.headings, *(column for row in rows for column in row)]))
    draft = workspace.folder / "cache" / TABLE_NAME
    cells = ([row.get(column, "") for column in columns] for row in rows)
    write_table(draft, [table.headings.get(column, column) for column in columns], cells, bom=True)
    try:
        changed = read_deployments(draft, default_zone(workspace.settings))
    except RarefindError as error:  # the draft's name and row mean nothing to whoever typed
        raise RarefindError(f"{name}: {str(error).removeprefix(str(draft)).partition(': ')[2]}") from error
    if moved := _moved(timeline, workspace.timeline_as_of(None, changed)):
        raise RarefindError(
            f"With these details, {named(moved)} would belong to another camera, so nothing was changed. "
            "Check the set-up and retrieval against the camera's clock."
        )
    replace_table(workspace, draft, TABLE_NAME)


def _moved(before: Timeline, after: Timeline) -> list[str]:
    return [
        v.file for v in before.videos if v.id in after.by_id and after.by_id[v.id].deployment.name != v.deployment.name
    ]


def _new_rows(workspace: Workspace, name: str) -> list[dict[str, str]]:
    """A row takes a folder with all that is in it, so the cameras within it get their own rows first."""
    cameras = {camera.id: camera for camera in workspace.footage.cameras()}
    sources = {source.id: source.name for source in workspace.footage.sources()}
    paths = {
        camera: _path_of(cameras[videos[0].row.camera_id], sources, videos)
        for camera, videos in workspace.timeline.by_deployment.items()
        if not videos[0].deployment.path_pattern
    }
    within = [camera for camera, path in paths.items() if f"{path}/".startswith(f"{paths[name]}/")]
    return [{"deployment": each, "path": paths[each]} for each in sorted(within, key=paths.__getitem__, reverse=True)]


def _path_of(camera: Camera, source_names: Mapping[int, str], videos: list[Video]) -> str:
    if all(video.row.first_place[1].startswith(camera.folder) for video in videos):
        return f"{source_names[camera.source_id]}/{camera.folder}".rstrip("/")
    return camera.folder


def replace_table(workspace: Workspace, new: Path, name: str) -> None:
    """Puts a table into the project's folder. The one that was there is kept in backups/."""
    if (path := workspace.folder / name).exists():
        with replacing(workspace.folder / "backups" / f"{path.stem}-{datetime.now():%Y%m%d-%H%M%S-%f}.csv") as kept:
            shutil.copyfile(path, kept)
        # The first is the table as the user brought it.
        delete_quietly(sorted((workspace.folder / "backups").glob(f"{path.stem}-2???????-*.csv"))[1:-TABLES_KEPT])
    with replacing(path) as partial:
        shutil.copyfile(new, partial)
    workspace.refresh()
