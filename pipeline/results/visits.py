"""The table of visits."""

from collections.abc import Sequence
from pathlib import Path

from ...clips.catalogue import Video
from ...clips.timeline import Timeline
from ...configs.io.errors import RarefindError
from ...configs.io.tables import write_table
from ...configs.io.wording import safe_name
from ...labels.entries import Answer
from ...labels.visits import Visit
from ..loop.snapshot import Snapshot

VISIT_COLUMNS = [
    "visit", "deployment", "file", "start_s", "start_clock", "end_clock", "duration_s", "end_file", "end_s",
    "clock_source", "source", "clips", "clear_clips", "start_edge", "end_edge", "best_file", "best_s", "notes",
]  # fmt: skip


def best_clip(snapshot: Snapshot, visit: Visit) -> int | None:
    """The clearest clip that shows no person."""
    clips = [clip for clip in visit.clips if not snapshot.showing_people[clip]]
    return max(clips, key=lambda clip: (snapshot.labels.answers[clip], snapshot.scores.values[clip]), default=None)


def best_frame(snapshot: Snapshot, visit: Visit) -> tuple[Video, float] | None:
    if (clip := best_clip(snapshot, visit)) is None:
        return None
    (video, (start_s, _)), sighting = snapshot.timeline.locate(clip), snapshot.scores.sighting(clip)
    return video, sighting.seconds if sighting else start_s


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
        bests = [best_frame(snapshot, visit) for visit in visits]
    except RarefindError:  # the visits rest on labels alone, so a damaged cache must not hold them back
        bests = [None] * len(visits)
    rows: list[list[object]] = []
    for visit, best in zip(visits, bests, strict=True):
        video, last = visit.video, visit.last_video
        notes = (entry.note for clip in visit.clips for entry in labels.opinions[clip].values())
        rows.append([
            visit.name, video.deployment.name, video.file_at(visit.start_s), round(visit.start_s, 3),
            video.clock(visit.start_s), last.clock(visit.end_s, is_end=True), round(visit.duration_s, 3),
            last.file_at(visit.end_s, is_end=True), round(visit.end_s, 3), video.clock_origin,
            video.source.name, len(visit.clips), int((labels.answers[visit.clips] == Answer.YES).sum()),
            visit.start_edge.value, visit.end_edge.value,
            best[0].file_at(best[1]) if best else "", round(best[1], 3) if best else "",
            "; ".join(dict.fromkeys(filter(None, notes))), *(visit.details.get(name, "") for name in fields),
            *own_values[video.deployment.name],
        ])  # fmt: skip
    return [*header, *own_names], rows


def write_visits(snapshot: Snapshot, out: Path) -> int:
    header, rows = visit_table(snapshot)
    write_table(out, header, rows, bom=True)
    return len(rows)


def write_own_visits(snapshot: Snapshot) -> Path:
    """The table that the project's folder keeps up to date."""
    name = "visits.csv" if snapshot.target == "default" else f"visits-{safe_name(snapshot.target)}.csv"
    write_visits(snapshot, path := snapshot.workspace.folder / name)
    return path
