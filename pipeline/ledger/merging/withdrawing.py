"""What an undone merge takes away with it, beside its batches: its lists, its footage and its species."""

from collections.abc import Mapping, Sequence

from ....configs.settings import save_settings
from ....labels.numbers import Numbers
from ...store.workspace import Workspace

SpeciesLists = Mapping[str, Sequence[str]]  # by target


def withdraw_undone(workspace: Workspace) -> None:
    """Set aside what only undone merges brought, and let the rest count. Footage that was used here since stays."""
    log = workspace.log
    workspace.lists.withdraw_only(log.withdrawn("lists"))
    brought = Numbers.from_runs(run for merge in log.merges().values() for run in merge.new_media.runs)
    withdrawn = set(log.withdrawn("media"))
    withdrawn -= log.media_answered(withdrawn, log.had())
    rows = (row for row in workspace.identities.homeless() if row.id in brought) if brought else ()
    workspace.footage.save_videos(
        [row._replace(replaced=row.id in withdrawn) for row in rows if row.replaced != (row.id in withdrawn)]
    )


def species_of_merges(workspace: Workspace) -> dict[str, list[str]]:
    """Those that the merges in force have listed."""
    undone = workspace.log.undone()
    species: dict[str, list[str]] = {}
    for batch, merge in workspace.log.merges().items():
        for target, names in merge.species.items() if batch not in undone else ():
            species.setdefault(target, []).extend(names)
    return species


def list_species(workspace: Workspace, added: SpeciesLists, removed: SpeciesLists) -> None:
    lists = {}
    for target in {*added, *removed}:
        own = workspace.settings.species.get(target, [])
        names = [*(name for name in own if name not in removed.get(target, ())), *added.get(target, ())]
        if (names := list(dict.fromkeys(names))) != own:
            lists[target] = names or None
    if lists:
        save_settings(workspace.settings_path, {"species": lists})
        workspace.refresh()
