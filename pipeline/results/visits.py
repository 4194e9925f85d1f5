"""The table of visits."""

from collections.abc import Sequence
from pathlib import Path

from ...clips.timeline.doubts import known_clock, marks
from ...clips.timeline.timeline import Timeline
from ...configs.io.errors import RarefindError
from ...configs.io.tables import write_table
from ...configs.io.wording import safe_name
from ...labels.entries import Answer
from ...labels.visits import Visit
from ..lists.second_pass import best_frames
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot
from .doubted import DOUBT_COLUMN, NA, ends_of, known_duration_s, visit_doubts, warn_of_doubts

VISIT_COLUMNS = [
    "visit", "deployment", "file", "start_s", "start_clock", "end_clock", "duration_s", "end_file", "end_s",
    "clock_source", "source", "clips", "clear_clips", "start_edge", "end_edge", "best_file", "best_s", "notes",
]  # fmt: skip


def own_columns(timeline: Timeline, taken: Sequence[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The user's columns of deployments.csv, renamed where they clash, and each deployment's values."""
    deployments = [deployment for deployment, _ in timeline.deployments.values()]
    names = list(dict.fromkeys(name for deployment in deployments for name in deployment.own_columns))
    values = {deployment.name: [deployment.own_columns.get(name, "") for name in names] for deployment in deployments}
    return [f"deployment_{name}" if name in taken else name for name in names], values


def visit_table(snapshot: Snapshot) -> tuple[list[str], list[list[object]]]:
    labels, visits = snapshot.labels, snapshot.visits
    fields = list(dict.fromkeys([*snapshot.settings.visits.fields, *(name for v in visits for name in v.details)]))
    header = [*VISIT_COLUMNS, *(f"field_{name}" if name in VISIT_COLUMNS else name for name in fields)]
    own_names, own_values = own_columns(snapshot.timeline, header)
    try:
        bests = [best_frames(snapshot, visit, 1) for visit in visits]
    except RarefindError:  # the visits rest on labels alone, so a damaged cache must not hold them back
        bests = [[] for _ in visits]
    rows: list[list[object]] = []
    for visit, best in zip(visits, bests, strict=True):
        video, last = visit.video, visit.last_video
        notes = (entry.note for clip in visit.clips for entry in labels.notes.get(clip, []))
        duration_s = known_duration_s(visit)
        rows.append([
            visit.name, video.deployment.name, video.file, round(visit.start_s, 3),
            known_clock(video, visit.start_s), known_clock(last, visit.end_s, is_end=True),
            NA if duration_s is None else round(duration_s, 3),
            last.file, round(visit.end_s, 3), video.clock_origin,
            video.source.name, len(visit.clips), int((labels.answers[visit.clips] == Answer.YES).sum()),
            visit.start_edge.value, visit.end_edge.value,
            best[0].video.file if best else "", round(best[0].seconds, 3) if best else "",
            "; ".join(dict.fromkeys(filter(None, notes))), *(visit.details.get(name, "") for name in fields),
            *own_values[video.deployment.name], visit.start_from.value, visit.end_from.value, _zones(snapshot, visit),
            marks(visit_doubts(visit)),
        ])  # fmt: skip
    return [*header, *own_names, "start_from", "end_from", "zones", DOUBT_COLUMN], rows


def _zones(snapshot: Snapshot, visit: Visit) -> str:
    """NA where the scan cannot say, which is not the same as none."""
    if visit.video.deployment.name not in snapshot.settings.zones:
        return ""
    try:
        touched = snapshot.sightings.zones_touched(visit.clips)
    except RarefindError:
        touched = None
    return NA if touched is None else "; ".join(touched) or "none"


def write_visits(snapshot: Snapshot, out: Path) -> int:
    header, rows = visit_table(snapshot)
    write_table(out, header, rows, bom=True)
    return len(rows)


def warn_of_doubted_visits(snapshot: Snapshot, consequence: str) -> None:
    warn_of_doubts(consequence, (end for visit in snapshot.visits for end in ends_of(visit)))


def export_visits(snapshot: Snapshot, out: Path) -> None:
    write_visits(snapshot, out)
    warn_of_doubted_visits(snapshot, f"Those visits are marked under {DOUBT_COLUMN}.")


def write_own_visits(snapshot: Snapshot) -> Path:
    """The table that the project's folder keeps up to date. One that somebody has typed in is set aside."""
    name = "visits" if snapshot.target == "default" else f"visits-{safe_name(snapshot.target)}"
    path = snapshot.workspace.folder / f"{name}.csv"
    with privacy_of(snapshot).gate(path.name, path.parent, is_named_by_user=False).writing():
        write_visits(snapshot, path)
    return path
