"""The kinds of list, and the clips that go on each."""

from pathlib import Path

from ...configs.io.errors import RarefindError
from ...configs.settings import MAX_LIST_ROWS
from ...labels.acts import act_in_words
from ...labels.entries import Answer
from ...labels.reasons import Reason
from ...labels.visits import unfinished_clips
from ..loop.rounds import checked_count, round_design, start_loop
from ..selectors.space import Pick
from ..state.open_lists import available, clips_listed, lists_of, waiting_rows
from ..state.snapshot import Snapshot
from ..store.lists import ListKind, ListRecord
from .writing import ListOptions, write_lists


def next_list(
    snapshot: Snapshot,
    count: int | None,
    selector: str | None,
    seed: int | None,
    events: bool | None,
    options: ListOptions,
) -> list[Path]:
    count, selector = checked_count(snapshot, count), selector or snapshot.settings.lists.selector
    loop = start_loop(snapshot, selector, snapshot.workspace.lists.next_id() if seed is None else seed, events)
    picks = loop.ask(count)
    return write_lists(
        snapshot, picks, ListKind.SEARCH, options, selector, round_design(loop, snapshot), loop.space.scoring
    )


def verdict_list(snapshot: Snapshot, options: ListOptions) -> list[Path]:
    picks = []
    for clip in snapshot.labels.disputed[:MAX_LIST_ROWS]:
        said = ", ".join(f"{person} {act_in_words(label)}" for person, label in snapshot.labels.opinions[clip].items())
        picks.append(Pick(clip, Reason.DISPUTED, reason_detail=said))
    return write_lists(snapshot, picks, ListKind.FINAL_SAY, options)


def finishing_list(snapshot: Snapshot, options: ListOptions) -> list[Path]:
    is_free = available(snapshot)
    gap_s = snapshot.settings.visits.gap_seconds
    reasons: dict[int, Reason] = {}
    for visit in snapshot.rough.visits:
        reasons |= unfinished_clips(visit, snapshot.timeline, gap_s)
    picks = [Pick(clip, reasons[clip]) for clip in sorted(reasons) if is_free[clip]]
    return write_lists(snapshot, picks, ListKind.FINISH, options)


def listed_picks(snapshot: Snapshot, record: ListRecord) -> list[Pick]:
    """A list's rows, less those whose footage has been replaced."""
    picks = []
    for row in snapshot.workspace.lists.rows(record.id):
        if clips := clips_listed(snapshot.timeline, row.video_id, row.start_ms, row.end_ms):
            picks.append(Pick(clips.start, row.reason, row.stratum, row.reason_detail, len(clips)))
    return picks


def split_list(snapshot: Snapshot, record: ListRecord, options: ListOptions) -> list[Path]:
    """Deal a list's unanswered rows out as new lists, which take its place."""
    is_open = snapshot.labels.answers == Answer.NONE
    if record.kind is ListKind.FINAL_SAY:
        is_open[snapshot.labels.disputed] = True
    picks = [pick for pick in listed_picks(snapshot, record) if is_open[pick.clips].all()]
    if not picks or not options.people:
        raise RarefindError(
            f"List {record.id} has no unanswered rows, or nobody was named. Name an open list, and the people."
        )
    paths = write_lists(snapshot, picks, record.kind, options, record.selector, record.design)
    snapshot.workspace.lists.release(record.id)
    return paths


def untouched_lists(snapshot: Snapshot) -> list[Path]:
    """Lists of the search on which nobody has started. While there is one, another would only pile up."""
    workspace, waiting = snapshot.workspace, waiting_rows(snapshot)
    return [
        workspace.folder / record.path
        for record in lists_of(snapshot)
        if record.kind is ListKind.SEARCH
        and record.path
        and waiting[record.id]
        and waiting[record.id] == len(workspace.lists.rows(record.id))
    ]
