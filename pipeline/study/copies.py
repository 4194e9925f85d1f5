"""A person's word on files that rarefind has taken for copies of others."""

from ...clips.catalogue import VideoRow
from ...clips.deployments import folded
from ...configs.io.errors import RarefindError
from ...configs.io.messages import Remedy, Step
from ..scan.copies import let_stand_in, set_copies_aside
from ..scan.scanning import scan_again
from ..store.workspace import Workspace


def list_copies(workspace: Workspace) -> list[dict[str, str]]:
    """Each file that is not counted, with the one that counts for it."""
    footage = workspace.footage
    sources = {source.id: source.name for source in footage.sources()}
    pairs = ((row, footage.video(row.copy_of or 0)) for row in workspace.footage.proposed_copies())
    return [
        {"file": f"{sources[copy.source_id]}/{copy.path}", "copy_of": f"{sources[original.source_id]}/{original.path}"}
        for copy, original in pairs
    ]


def say_different(workspace: Workspace, place: str) -> int:
    """Let a file, or those of a folder, count by themselves. Returns how many."""
    video_ids = {row.id for row in _named(workspace, place, workspace.footage.proposed_copies())}
    with workspace.database.transaction():
        workspace.identities.save_distinct(video_ids, True)
        set_copies_aside(workspace)
    workspace.refresh()
    scan_again(workspace, video_ids)
    return len(video_ids)


def say_same(workspace: Workspace, place: str) -> int:
    """Let a file, or those of a folder, stand in for their originals from the next scan on. Returns how many."""
    footage = workspace.footage
    with workspace.database.transaction():
        said_different = [footage.video(video_id) for video_id in workspace.identities.distinct()]
        named = _named(workspace, place, [*workspace.footage.proposed_copies(), *said_different])
        workspace.identities.save_distinct((row.id for row in named), False)
        set_copies_aside(workspace)
        named = [footage.video(row.id) for row in named]
        for row in named:
            if not row.copy_of:
                raise RarefindError(
                    f"{row.path} has answers or is on a list, so it must count.", Remedy(Step.EXCLUDE, "Leave it out")
                )
        let_stand_in(workspace, named)
    workspace.refresh()
    return len(named)


def _named(workspace: Workspace, place: str, rows: list[VideoRow]) -> list[VideoRow]:
    sources = {source.id: source for source in workspace.footage.sources()}
    wanted = folded(place.replace("\\", "/")).strip("/")

    def is_named(row: VideoRow) -> bool:
        source = sources[row.source_id]
        starts = "", f"{source.name}/", source.path.replace("\\", "/").strip("/") + "/"
        return any(folded(f"{start}{row.path}/").startswith(f"{wanted}/") for start in starts)

    if not (named := list(filter(is_named, rows))):
        raise RarefindError(f"Nothing at '{place}' is taken for a copy.", Remedy(Step.EXCLUDE, "Leave out other files"))
    return named
