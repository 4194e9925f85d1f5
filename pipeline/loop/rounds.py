"""Starting a project's loop, and recording how a round was chosen."""

from concurrent.futures import Executor

import numpy as np

from ...configs.io.errors import RarefindError
from ...configs.settings import MAX_LIST_ROWS
from ..detectors.learned import setup_of, suggester_of
from ..selectors import make_selector
from ..state.snapshot import Snapshot
from .archive_space import ArchiveSpace, spaces_of
from .events import Events
from .loop import Loop


def round_design(loop: Loop[ArchiveSpace], snapshot: Snapshot) -> dict[str, object]:
    """Kept with a list, and with each person's share of it: how it was chosen, for the report's methods."""
    scoring, start = loop.space.scoring, setup_of(snapshot).head_start
    starts = {"example photos": start.examples, "an earlier project": start.head, "a description": start.resemblance}
    return {
        "round": snapshot.workspace.lists.next_id(),
        "detector": scoring.rescoring.name if scoring.rescoring else "default",
        "head_start": [words for words, given in starts.items() if given],
        "parameters": loop.selector.parameters,
        "events": loop.events is not None,
    }


def start_loop(
    snapshot: Snapshot,
    selector: str,
    seed: int,
    events: bool | None,
    round_size: int | None = None,
    planner: Executor | None = None,
) -> Loop[ArchiveSpace]:
    if not snapshot.timeline.seen.any():
        if snapshot.workspace.scans.progress():
            raise RarefindError("The scan has only just begun, and has read nothing yet. Try again in a minute.")
        raise RarefindError("No footage has been scanned with today's settings. Run `rarefind scan VIDEOS` first.")
    chosen, rng = make_selector(selector, snapshot.settings), np.random.default_rng(seed)
    widening = Events(snapshot) if (snapshot.settings.lists.events if events is None else events) else None
    also_ask = suggester_of(snapshot).rare_pick if selector == "auto" else None  # the others are published methods
    return Loop(snapshot.history(), spaces_of(snapshot), chosen, rng, round_size, planner, widening, also_ask)


def checked_count(snapshot: Snapshot, count: int | None) -> int:
    count = snapshot.settings.lists.count if count is None else count
    if not 1 <= count <= MAX_LIST_ROWS:
        raise RarefindError(f"A list takes from 1 to {MAX_LIST_ROWS:,} clips. Correct the count.")
    return count
