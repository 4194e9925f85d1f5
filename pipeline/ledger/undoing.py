"""Cancelling a batch of the log."""

from ..store.log import Batch
from ..store.workspace import Workspace
from .merging.withdrawing import SpeciesLists, list_species, species_of_merges, withdraw_undone


def undo_batch(workspace: Workspace, batch: int | None) -> Batch:
    """By default the latest. Returns the batch that was cancelled."""
    before = species_of_merges(workspace)
    with workspace.database.transaction():
        undone = workspace.log.undo(batch, workspace.person)
        withdraw_undone(workspace)
    after = species_of_merges(workspace)
    list_species(workspace, added=_only_in(after, before), removed=_only_in(before, after))
    workspace.refresh()
    return undone


def _only_in(one: SpeciesLists, other: SpeciesLists) -> SpeciesLists:
    return {target: [name for name in names if name not in other.get(target, ())] for target, names in one.items()}
