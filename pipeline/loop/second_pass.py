"""Writing the second pass's folder: the sheet, each visit as a video, and a page."""

from pathlib import Path
from typing import Any

from ...clips.discovery import mark_as_output
from ...configs.io.files import write_text
from ...configs.io.tables import tidy_name, write_table
from ...labels.formats.playlists import footage_track, write_playlist
from ...labels.formats.visit_sheets import EDITS, FACTS
from ...labels.visits import checks_by_run
from ..pages import visits_page
from .lists_out import new_list_folder
from .snapshot import Snapshot

MARGIN_S = 4  # real seconds shown on both sides, so that an end can be moved outwards


def write_sheet(snapshot: Snapshot, with_videos: bool, everything: bool) -> Path | None:
    """A folder in lists/ for the visits that have had no second pass yet, or None if there are none."""
    from .cutting import cut_all, visit_job

    workspace, labels = snapshot.workspace, snapshot.labels
    checked = {check.name for checks in checks_by_run(labels).values() for check in checks}
    visits = [v for v in snapshot.visits if everything or not (v.details or v.name in checked)]
    if not visits:
        return None
    number, folder = new_list_folder(workspace)
    fields = [name for name in workspace.settings.visits.fields if tidy_name(name) not in [*FACTS, *EDITS]]
    jobs = [visit_job(workspace, visit, folder / "videos" / f"{visit.name}.mp4", MARGIN_S) for visit in visits]
    done = set()
    if with_videos:
        mark_as_output(folder / "videos")
        done = cut_all(workspace, jobs, [visit.video for visit in visits])
    items: list[dict[str, Any]] = []
    for visit, job in zip(visits, jobs, strict=True):
        video, first = visit.video, job.excerpts[0]
        span = round(visit.start_s, 3), round(video.from_run(visit.end_run_s), 3)
        facts = [
            visit.name,
            video.file_at(visit.start_s),
            *span,
            video.clock(visit.start_s),
            f"videos/{job.out.name}" if job.out in done else "",
        ]
        row = dict(zip(FACTS, facts, strict=True)) | {name: visit.details.get(name, "") for name in fields}
        origin_s = video.from_run(max(0.0, visit.start_run_s - MARGIN_S))
        items.append({"row": row | dict.fromkeys(EDITS, ""), "origin": origin_s, "pace": first.pace, "run": video.run})
    if with_videos:
        data = {"list": f"{number:03}", "project": workspace.id, "fields": fields, "items": items}
        write_text(folder / "index.html", visits_page(data))
    parts = (
        (v.name, part) for v in visits for part in labels.timeline.across_run(v.video.run, v.start_run_s, v.end_run_s)
    )
    write_playlist(folder / "playlist.m3u8", [footage_track(name, *part) for name, part in parts])
    write_table(folder / "visits.csv", list(items[0]["row"]), (item["row"].values() for item in items), bom=True)
    workspace.lists.add(number, snapshot.target, "visits", [], path=workspace.stored_path(folder / "visits.csv"))
    return folder / "visits.csv"
