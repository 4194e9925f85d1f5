"""Writing the second pass's folder: the sheet, each visit as a video, and a page."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...clips.grid import SLACK_S
from ...clips.media.discovery import mark_as_output
from ...configs.io.files import write_text
from ...configs.io.tables import tidy_name, write_table
from ...configs.settings import FieldType, Settings
from ...labels.fields import SPECIES
from ...labels.formats.playlists import footage_track, write_playlist
from ...labels.formats.visit_sheets import EDITS, FACTS, MORE
from ...labels.visits import Visit, as_check, standing_checks
from ..detectors.frames import Frame, save_stills
from ..detectors.learned import scores_of, suggester_of
from ..detectors.suggestions import likeness_order
from ..pages import visits_page
from ..state.snapshot import Snapshot
from .writing import new_list_folder

BEST_FRAMES = 3
MARGIN_S = 4  # real seconds shown on both sides, so that an end can be moved outwards


def sheet_fields(settings: Settings) -> dict[str, FieldType]:
    own = {*FACTS, *EDITS, *MORE}
    return {name: kind for name, kind in settings.visits.fields.items() if tidy_name(name) not in own}


def write_sheet(snapshot: Snapshot, with_videos: bool, everything: bool) -> Path | None:
    """A folder in lists/ for the visits that have had no second pass yet, or None if there are none."""
    workspace, checked = snapshot.workspace, standing_checks(snapshot.labels.entries)
    visits = [v for v in snapshot.visits if everything or not (v.name in checked or v.details.keys() - {SPECIES})]
    if not visits:
        return None
    number, folder = new_list_folder(workspace)
    types = sheet_fields(workspace.settings)
    rows, suggester = [], suggester_of(snapshot)
    spans = [range(visit.clips[0], visit.clips[-1] + 1) for visit in visits]
    for visit, suggested in zip(visits, suggester.second_opinions(spans), strict=True):
        facts = {
            "visit": visit.name,
            "file": visit.video.file_at(visit.start_s),
            "start_s": round(visit.start_s, 3),
            "end_s": round(visit.video.from_run(visit.end_run_s), 3),
            "clock": visit.video.clock(visit.start_s),
            "video": "",
        }
        details = {name: visit.details.get(name, "") for name in types}
        about = {"suggested": suggested, "list": number, "target": snapshot.target}
        rows.append(facts | details | dict.fromkeys([*EDITS, *MORE], "") | about)
    if with_videos:
        items, order = _page_items(snapshot, visits, rows, folder), likeness_order([suggester.look(s) for s in spans])
        data = {
            "list": f"{number:03}",
            "project": workspace.id,
            "columns": list(rows[0]),
            "fields": types,
            "species": snapshot.species.names,
            "items": [item | {"likeness_order": place} for item, place in zip(items, order, strict=True)],
        }
        write_text(folder / "index.html", visits_page(data))
    parts = (
        (v.name, part) for v in visits for part in snapshot.timeline.across_run(v.video.run, v.start_run_s, v.end_run_s)
    )
    write_playlist(folder / "playlist.m3u8", [footage_track(name, *part) for name, part in parts])
    write_table(path := folder / "visits.csv", list(rows[0]), (row.values() for row in rows), bom=True)
    design = {"visits": [asdict(as_check(visit, snapshot.target)) for visit in visits]}
    workspace.lists.add(number, snapshot.target, "visits", [], path=workspace.stored_path(path), design=design)
    return path


def _page_items(
    snapshot: Snapshot, visits: Sequence[Visit], rows: Sequence[dict[str, Any]], folder: Path
) -> list[dict[str, Any]]:
    """Cuts each visit's video and its best frames, at full resolution."""
    from ...clips.media.video.container import MAX_PIXELS
    from .cutting import cut_all, visit_job

    workspace, items = snapshot.workspace, []
    jobs = [visit_job(workspace, visit, folder / "videos" / f"{visit.name}.mp4", MARGIN_S) for visit in visits]
    mark_as_output(folder / "videos")
    mark_as_output(folder / "pictures")
    done, frames = (
        cut_all(workspace, jobs, [v.video for v in visits]),
        [best_frames(snapshot, v, BEST_FRAMES) for v in visits],
    )
    saved = {
        f.name for f in save_stills(workspace, [f for own in frames for f in own], folder / "pictures", MAX_PIXELS)
    }
    for visit, row, job, own in zip(visits, rows, jobs, frames, strict=True):
        row["video"], first = f"videos/{quote(job.out.name)}" if job.out in done else "", job.excerpts[0]
        items.append({
            "row": row,
            "origin": visit.video.from_run(max(0.0, visit.start_run_s - MARGIN_S)),
            "pace": first.pace,
            "frame_s": first.pace / first.recording.info.frame_rate,
            "run": visit.video.run,
            "pictures": [{"src": f"pictures/{f.name}", "box": f.box} for f in own if f.name in saved],
        })  # fmt: skip
    return items


def best_frames(snapshot: Snapshot, visit: Visit, count: int) -> list[Frame]:
    """The clearest frames that lie within the visit and show no person, one from each clip."""
    answers, scores, frames = snapshot.labels.answers, scores_of(snapshot), list[Frame]()
    clips = [clip for clip in visit.clips if not snapshot.showing_people[clip]]
    for clip in sorted(clips, key=lambda clip: (answers[clip], scores.ranking[clip]), reverse=True):
        video, (start_s, end_s) = snapshot.timeline.locate(clip)
        start_s, end_s = max(start_s, video.from_run(visit.start_run_s)), min(end_s, video.from_run(visit.end_run_s))
        sighting = scores.sighting(clip)
        if sighting and start_s - 2 * SLACK_S <= sighting.seconds < end_s:
            frames.append(Frame(clip, video, *sighting, True))
        if len(frames) == count:
            break
    if clips and not frames:  # nothing was seen between its ends, so its start must do
        video, (start_s, _) = snapshot.timeline.locate(clips[0])
        frames.append(Frame(clips[0], video, max(start_s, video.from_run(visit.start_run_s)), (0, 0, 1, 1), True))
    return frames
