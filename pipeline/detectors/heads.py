"""Carrying what the default detector learned from one project to another."""

from contextlib import closing
from pathlib import Path

from ...configs.io.errors import RarefindError
from ...models.detectors.head import load_head, save_head
from ..state.snapshot import Snapshot
from ..store.workspace import Workspace
from .learned import scores_of
from .starts import earlier_head_path, features_name


def export_head(snapshot: Snapshot, path: Path) -> None:
    head = scores_of(snapshot).default.head
    if head.embedding_weights is None:
        raise RarefindError(
            f"{snapshot.workspace.folder} has no clip labelled yes for '{snapshot.target}', so it has learned nothing "
            "yet. Label some, or check --target."
        )
    save_head(head, path, features_name(snapshot.workspace))


def start_from(workspace: Workspace, target: str, earlier: Path) -> None:
    """`earlier` is a project's folder, or a file from `rarefind export head`."""
    own, path = features_name(workspace), earlier_head_path(workspace, target)
    if not earlier.is_dir():
        save_head(load_head(earlier, own), path, own)
        return
    other = Workspace(earlier)
    with closing(other.database):
        if features_name(other) != own:
            raise RarefindError(
                f"{earlier} was scanned with another backbone ({other.settings.scan.backbone}), so its head does not "
                "fit this project's features. Scan both projects with the same one."
            )
        export_head(Snapshot(other, target if target in other.log.targets() else None), path)
