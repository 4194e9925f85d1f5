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
from ..state.snapshot import Snapshot
from ..store.lists import ListRecord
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
    return write_lists(snapshot, picks, "search", options, selector, round_design(loop, snapshot), loop.space.scoring)


def verdict_list(snapshot: Snapshot, options: ListOptions) -> list[Path]:
    picks = []
    for clip in snapshot.labels.disputed[:MAX_LIST_ROWS]:
        said = ", ".join(f"{person} {act_in_words(label)}" for person, label in snapshot.labels.opinions[clip].items())
        picks.append(Pick(clip, Reason.DISPUTED, reason_detail=said))
    return write_lists(snapshot, picks, "verdict", options, design={"batch": snapshot.workspace.log.latest_batch()})


def finishing_list(snapshot: Snapshot, options: ListOptions) -> list[Path]:
    available, reasons = snapshot.available(), unfinished_clips(snapshot.visits, snapshot.timeline)
    picks = [Pick(clip, reason) for clip, reason in reasons.items() if available[clip]]
    return write_lists(snapshot, picks, "finish", options)


def listed_picks(snapshot: Snapshot, record: ListRecord) -> list[Pick]:
    """A list's rows, less those whose footage has been replaced."""
    picks = []
    for row in snapshot.workspace.lists.rows(record.id):
        if clips := snapshot.clips_listed(row.video_id, row.start_ms, row.end_ms):
            picks.append(Pick(clips.start, row.reason, row.stratum, row.reason_detail, len(clips)))
    return picks


def split_list(snapshot: Snapshot, record: ListRecord, options: ListOptions) -> list[Path]:
    """Deal a list's unanswered rows out as new lists, which take its place."""
    is_open = snapshot.labels.answers == Answer.NONE
    if record.kind == "verdict":
        is_open[snapshot.labels.disputed] = True
    picks = [pick for pick in listed_picks(snapshot, record) if is_open[pick.clips].all()]
    if not picks or not options.people:
        raise RarefindError(
            f"List {record.id} has no unanswered rows, or nobody was named. See `rarefind split --help`."
        )
    paths = write_lists(snapshot, picks, record.kind, options, record.selector, record.design)
    snapshot.workspace.lists.release(record.id)
    return paths


def untouched_lists(snapshot: Snapshot) -> list[Path]:
    """Lists of the search on which nobody has started. While there is one, another would only pile up."""
    workspace, waiting = snapshot.workspace, snapshot.open_lists
    return [
        workspace.folder / record.path
        for record in snapshot.lists
        if record.kind == "search" and waiting[record.id] and waiting[record.id] == len(workspace.lists.rows(record.id))
    ]
