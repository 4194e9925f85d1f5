"""Writing the next list, of whichever kind."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..configs.io.errors import RarefindError
from ..configs.settings import MAX_LIST_ROWS
from ..labels.entries import Answer
from ..labels.settling import disputed
from .labelling.handouts import Handout, hand_out
from .search import Search
from .selectors import select
from .selectors.evidence import Pick, Reason
from .store.lists import ListRecord
from .store.workspace import Workspace


def round_design(search: Search) -> dict[str, Any]:
    """Kept with a list: which videos a trained detector ranked for it, which is what lets a quiet hour be a zero."""
    is_ranked = search.knows_target and search.timeline.read.any()
    unread = [v.id for v in search.timeline.videos if not search.timeline.read[v.clips].any()]
    return {
        "ranked_videos": max(search.timeline.by_id, default=0) if is_ranked else 0,
        "unranked_videos": unread if is_ranked else [],
        "detector": search.rescoring.name if search.rescoring else "default",
    }


def next_list(
    search: Search, count: int | None, selector: str | None, seed: int | None, handout: Handout
) -> list[Path]:
    settings = search.settings.lists
    count, selector = settings.count if count is None else count, selector or settings.selector
    if not 1 <= count <= MAX_LIST_ROWS:
        raise RarefindError(f"A list takes from 1 to {MAX_LIST_ROWS:,} clips. Correct the count.")
    if not search.timeline.seen.any():
        raise RarefindError("No footage has been scanned with today's settings. Run `rarefind scan VIDEOS` first.")
    picks = select(
        selector, search, count, np.random.default_rng(search.workspace.lists.next_id() if seed is None else seed)
    )
    return hand_out(search, picks, "search", handout, selector, round_design(search))


def verdict_list(search: Search, handout: Handout) -> list[Path]:
    picks = [
        Pick(
            clip,
            f"{Reason.DISPUTED}: "
            + ", ".join(f"{who} {e.answer.word}" for who, e in search.labels.opinions[clip].items()),
        )
        for clip in sorted(disputed(search.labels.opinions))
    ]
    return hand_out(search, picks[:MAX_LIST_ROWS], "verdict", handout)


def find_list(workspace: Workspace, number: int) -> ListRecord:
    if record := next((record for record in workspace.lists.all() if record.id == number), None):
        return record
    raise RarefindError(f"There is no list {number}. `rarefind status` shows the open ones.")


def split_list(search: Search, record: ListRecord, people: Sequence[str], overlap: float, previews: bool) -> list[Path]:
    """Deal a list's unanswered rows out as new lists, which take its place."""
    rows = search.workspace.lists.rows(record.id)
    located = ((row, search.timeline.clips_in(row.video_id, row.start_ms / 1000, row.start_ms / 1000)) for row in rows)
    is_open = search.answers <= (Answer.UNSURE if record.kind == "verdict" else Answer.NONE)
    picks = [Pick(clips[0], row.reason, row.stratum) for row, clips in located if clips and is_open[clips[0]]]
    if not picks or not people:
        raise RarefindError(
            f"List {record.id} has no unanswered rows, or nobody was named. See `rarefind split --help`."
        )
    paths = hand_out(
        search, picks, record.kind, Handout(None, previews, people, overlap), record.selector, record.design
    )
    search.workspace.lists.release(record.id)
    return paths


def untouched_lists(search: Search) -> list[Path]:
    """Lists of the search on which nobody has started. While there is one, another would only pile up."""
    workspace, waiting = search.workspace, search.labels.open_lists
    return [
        workspace.folder / record.path
        for record in workspace.lists.all(search.labels.target)
        if record.kind == "search" and waiting[record.id] and waiting[record.id] == len(workspace.lists.rows(record.id))
    ]
