"""Writing the folder of an audit of visits: the CSV, a fast video of each stretch, and the page that plays them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...clips.catalogue import Video
from ...clips.media.discovery import mark_as_output
from ...clips.media.skimming import FRAMES_PER_SECOND, SPEED_UP, STILL_S, SkimJob, skim
from ...configs.io.errors import RarefindError
from ...configs.io.files import write_text
from ...configs.io.tables import write_table
from ...configs.io.wording import safe_name
from ...labels.agreement import share_out
from ...labels.formats.lists import LIST_COLUMNS
from ..detectors.learned import scores_of
from ..pages import audit_page
from ..runtime.workers import heartbeat
from ..selectors.space import Pick
from ..state.snapshot import Snapshot
from ..store.lists import ListRow
from .cutting import cut_with
from .writing import ListOptions, list_cells, list_gate, named_people, new_list_folder

PAUSE_S = 0.6  # after each stretch, so that something seen in its last frames can still be stopped for
BETWEEN_S = 1.0  # that pause, and the time that the eye takes to settle on the next view
MARKING_S = 8.0  # to stop for a visit, find it and mark it


def seconds_a_clip(video: Video) -> float:
    """How long one of its clips plays for."""
    return STILL_S if video.grid.time_lapse else video.grid.clip_s * video.grid.speed / SPEED_UP


def run_skim(job: SkimJob) -> list[tuple[float, float]]:
    return skim(job, heartbeat)


def write_stretch_lists(
    snapshot: Snapshot, picks: Sequence[Pick], design: Mapping[str, object], options: ListOptions
) -> list[Path]:
    """One list, or one for each person. Nothing in them tells a known visit from the sample."""
    people = named_people(options)
    videos = {video.id: video for pick in picks for video, _ in [snapshot.timeline.locate(pick.clip)]}
    if options.previews and (away := [v for v in videos.values() if not snapshot.workspace.holds(v)]):
        raise RarefindError(
            f"{away[0].path} is in the sample, and is not there or has changed. An audit cannot leave it out: "
            "connect its drive or scan it again, or audit other cameras with --deployment."
        )
    hands = share_out(len(picks), max(1, len(people)), options.overlap)
    with list_gate(snapshot.workspace, options.out):
        return [
            _write_list(snapshot, [picks[row] for row in hand], design, person, options)
            for person, hand in zip(people or [""], hands, strict=True)
            if hand
        ]


def _write_list(
    snapshot: Snapshot, picks: Sequence[Pick], design: Mapping[str, object], person: str, options: ListOptions
) -> Path:
    workspace, out = snapshot.workspace, options.out
    number, folder = new_list_folder(workspace, person)
    path = out or folder / "list.csv"
    rows = [list_cells(snapshot, scores_of(snapshot), pick) | {"person": person, "list": number} for pick in picks]
    located = [snapshot.timeline.locate_all(pick.clips) for pick in picks]
    if options.previews:
        mark_as_output(previews := path.parent / (f"{out.stem}-previews" if out else "previews"))
        jobs = [_job(snapshot, pick, previews / f"{n:04}.mp4") for n, pick in enumerate(picks, 1)]
        frames, items = cut_with(run_skim, workspace, jobs, [video for video, _ in located]), []
        for pick, row, job, (video, span) in zip(picks, rows, jobs, located, strict=True):
            row["preview"] = f"{previews.name}/{job.out.name}" if job.out in frames else ""
            clips_s = [video.grid.span(clip - video.first_clip) for clip in pick.clips]
            items.append({
                "row": row,
                "frames": frames.get(job.out, [(0, span[0])]),
                "clips_ms": [(round(start_s * 1000), round(end_s * 1000)) for start_s, end_s in clips_s],
                "cost_s": job.length_s + BETWEEN_S,
            })  # fmt: skip
        title = f"{number:03}{f'-{safe_name(person)}' if person else ''}"
        facts = {"list": title, "project": workspace.id, "target": snapshot.target}
        page = audit_page(facts | {"speed_up": SPEED_UP, "pause_s": PAUSE_S, "items": items})
        write_text(out.with_suffix(".html") if out else folder / "index.html", page)
    write_table(path, LIST_COLUMNS, (row.values() for row in rows), bom=True)
    listed = [
        ListRow(video.id, round(span[0] * 1000), round(span[1] * 1000), pick.reason, pick.stratum)
        for pick, (video, span) in zip(picks, located, strict=True)
    ]
    stored = workspace.stored_path(path)
    workspace.lists.add(number, snapshot.target, "audit", listed, path=stored, person=person, design=design)
    return path


def _job(snapshot: Snapshot, pick: Pick, out: Path) -> SkimJob:
    video, span = snapshot.timeline.locate_all(pick.clips)
    spacing_s = 0 if video.grid.time_lapse else 1 / FRAMES_PER_SECOND / video.grid.speed
    return SkimJob(snapshot.workspace.recording(video), span, spacing_s, pick.length * seconds_a_clip(video), out)
