"""Writing the second pass's folder: the sheet, each visit as a video, and a page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...clips.media.discovery import mark_as_output
from ...clips.timeline.doubts import marked_clock
from ...configs.io.files import write_text
from ...configs.io.tables import tidy_name, write_table
from ...configs.settings import FieldType, Settings
from ...labels.fields import count_field
from ...labels.formats.playlists import write_playlist
from ...labels.formats.visit_sheets import EDITS, FACTS, MORE, as_stored
from ...labels.names import SPECIES
from ...labels.visits import Visit, as_check
from ..detectors.frames import hand_out_stills
from ..detectors.learned import suggester_of
from ..detectors.suggestions import likeness_order
from ..pages import visits_page
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot
from ..store.lists import ListKind
from .best_frames import best_frames
from .places import ListPlace, list_title, new_list
from .playlists import visit_parts, write_footage_playlist

BEST_FRAMES = 3
MARGIN_S = 4  # real seconds shown on both sides, so that an end can be moved outwards


def sheet_fields(settings: Settings) -> dict[str, FieldType]:
    own = {*FACTS, *EDITS, *MORE}
    return {name: kind for name, kind in settings.visits.fields.items() if tidy_name(name) not in own}


def unchecked_visits(snapshot: Snapshot) -> list[Visit]:
    """Those that have had no second pass yet. Fields from a list's rows are none, since they are about single clips."""
    checks = snapshot.rough.checks
    return [v for v in snapshot.visits if not (v.name in checks or v.details.keys() - {SPECIES, *v.fields_from_rows})]


def write_sheet(snapshot: Snapshot, visits: Sequence[Visit], with_videos: bool) -> Path | None:
    """A folder in lists/ for these visits, or None if there are none."""
    if not visits:
        return None
    privacy = privacy_of(snapshot)
    with new_list(privacy, table_name="visits.csv") as (number, place):
        rows = _sheet_rows(snapshot, visits, number)
        if with_videos:
            _write_page(snapshot, visits, rows, place)
            write_playlist(place.playlist, [(row["visit"], row["video"], None) for row in rows if row["video"]])
        else:
            write_footage_playlist(privacy, place.playlist, visit_parts(snapshot.timeline, visits))
        write_table(place.table, list(rows[0]), (row.values() for row in rows), bom=True)
    workspace = snapshot.workspace
    shown = [*FACTS[1:], "suggested", "disputed"]
    design = {
        "visits": [as_stored(as_check(visit, snapshot.target)) for visit in visits],
        "cells": {row["visit"]: {column: str(row[column]) for column in shown} for row in rows},
    }
    workspace.lists.add(
        number, snapshot.target, ListKind.SHEET, [], path=workspace.stored_path(place.table), design=design
    )
    return place.table


def _fields_for(snapshot: Snapshot, visits: Sequence[Visit]) -> dict[str, FieldType]:
    """Those of the settings, the count if people have given any, and any other that is in dispute."""
    fields = sheet_fields(snapshot.settings)
    count = count_field(fields)
    if any(count in visit.details or count in visit.unclear_fields for visit in visits):
        fields.setdefault(count, "count")
    disputed = (part for visit in visits for part in visit.disputes if part in visit.details and part not in fields)
    return fields | dict.fromkeys(disputed, "text")


def _clips_of(visit: Visit) -> range:
    return range(visit.clips[0], visit.clips[-1] + 1)


def _sheet_rows(snapshot: Snapshot, visits: Sequence[Visit], number: int) -> list[dict[str, Any]]:
    suggestions = suggester_of(snapshot).second_opinions([_clips_of(visit) for visit in visits])
    fields = _fields_for(snapshot, visits)
    rows = []
    for visit, suggested in zip(visits, suggestions, strict=True):
        facts = {
            "visit": visit.name,
            "file": visit.video.file,
            "start_s": round(visit.start_s, 3),
            "end_s": round(visit.video.from_run(visit.end_run_s), 3),
            "clock": marked_clock(visit.video, visit.start_s),
            "video": "",
        }
        details = {name: visit.details.get(name, "") for name in fields}
        about = {"suggested": suggested, "list": number, "target": snapshot.target}
        about["disputed"] = "; ".join(visit.open_questions.values())
        rows.append(facts | details | dict.fromkeys([*EDITS, *MORE], "") | about)
    return rows


def _write_page(snapshot: Snapshot, visits: Sequence[Visit], rows: Sequence[dict[str, Any]], place: ListPlace) -> None:
    """Write each visit's video and best frames, at full resolution, and the page. Each row gets its video's name."""
    from ...clips.media.video.container import MAX_PIXELS
    from .cutting import cut_all, visit_job

    privacy = privacy_of(snapshot)
    mark_as_output(place.visit_videos)
    mark_as_output(place.visit_pictures)
    jobs = [
        visit_job(snapshot.timeline, privacy, visit, place.visit_videos / f"{visit.name}.mp4", MARGIN_S)
        for visit in visits
    ]
    done = cut_all(privacy, jobs, [visit.video for visit in visits])
    frames = best_frames(snapshot, visits, BEST_FRAMES)
    stills = hand_out_stills(privacy, [frame for own in frames for frame in own], place.visit_pictures, MAX_PIXELS)
    saved = {frame.name for frame in stills}
    order = likeness_order([suggester_of(snapshot).look(_clips_of(visit)) for visit in visits])
    items = []
    for visit, row, job, own, likeness in zip(visits, rows, jobs, frames, order, strict=True):
        row["video"] = quote(place.link_to(job.out)) if job.out in done else ""
        item = {
            "row": row,
            "origin": visit.video.from_run(job.start_run_s),
            "pace": job.excerpts[0].pace,
            "frame_s": job.frame_s,
            "run": visit.video.run,
            "pictures": [{"src": f"pictures/{frame.name}", "box": frame.box} for frame in own if frame.name in saved],
            "likeness_order": likeness,
            "disputes": visit.open_questions,
        }
        items.append(item)
    data = {
        "list": list_title(rows[0]["list"], ""),
        "project": snapshot.workspace.id,
        "columns": list(rows[0]),
        "fields": _fields_for(snapshot, visits),
        "species": snapshot.species.names,
        "items": items,
    }
    write_text(place.page, visits_page(data))
