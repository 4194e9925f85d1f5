"""Writing a list's folder: the CSV, the previews, a playlist and a page that needs no server."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...clips.catalogue import Video
from ...clips.discovery import mark_as_output
from ...configs.io.errors import RarefindError
from ...configs.io.files import write_text
from ...configs.io.tables import write_table
from ...labels.formats.lists import LIST_COLUMNS
from ...labels.settling import share_out
from ..review.pages import labelling_page
from ..search import Search
from ..selectors.evidence import Pick
from ..store.lists import ListKind, ListRow
from ..store.workspace import Workspace
from .importing import Import, ImportOptions


@dataclass(frozen=True)
class Handout:
    """Where and for whom lists are written."""

    out: Path | None = None
    previews: bool = True
    people: Sequence[str] = ()
    overlap: float = 0.0


def safe_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_-")[:40] or "unnamed"


def new_list_folder(workspace: Workspace, person: str = "") -> tuple[int, Path]:
    """A folder that a killed command left a table in is passed over, since somebody may have filled it in."""
    names = (re.match(r"\d{3,6}(?!\d)", file.parent.name) for file in (workspace.folder / "lists").glob("*/[!.]*.csv"))
    number = max([workspace.lists.next_id(), *(int(name[0]) + 1 for name in names if name)])
    return number, workspace.folder / "lists" / (f"{number:03}-{safe_name(person)}" if person else f"{number:03}")


def hand_out(
    search: Search,
    picks: Sequence[Pick],
    kind: ListKind,
    handout: Handout,
    selector: str = "",
    design: dict[str, Any] | None = None,
) -> list[Path]:
    """Write the picks as one list, or one for each person, and return the CSV files."""
    people = list(dict.fromkeys(person.strip().casefold() for person in handout.people if person.strip()))
    if handout.out and len(people) > 1:
        raise RarefindError("Each person's list gets its own folder in lists/. Leave out --out.")
    if not 0 <= handout.overlap <= 1 or (handout.overlap and len(people) < 2):
        raise RarefindError("The overlap is a share from 0 to 1, and needs at least two people. Correct it.")
    if handout.out:
        _refuse_to_overwrite_answers(search.workspace, handout.out)
    hands = share_out(len(picks), max(1, len(people)), handout.overlap)
    return [
        _write_list(search, [picks[row] for row in hand], kind, selector, design, replace(handout, people=[person]))
        for person, hand in zip(people or [""], hands, strict=True)
        if hand or handout.out
    ]


def _refuse_to_overwrite_answers(workspace: Workspace, out: Path) -> None:
    if out.is_file() and out.stat().st_size:
        reading = Import(workspace, ImportOptions())
        try:
            reading.read(out)
        except RarefindError as error:
            raise RarefindError(f"{out} exists, and would be written over. Give --out another name.") from error
        if reading.entries:
            raise RarefindError(f"{out} has labels that are not imported yet. Import it, or give --out another name.")


def describe(search: Search, pick: Pick) -> dict[str, Any]:
    """A list's cells for one clip."""
    video, (start_s, end_s) = search.timeline.locate(pick.clip)
    is_audited = pick.stratum is not None
    return {
        **dict.fromkeys(LIST_COLUMNS, ""),
        "clip": str(search.labels.clip_id(pick.clip)),
        "file": video.file,
        "start_s": round(start_s, 3),
        "end_s": round(end_s, 3),
        "clock": video.clock(start_s),
        "score": "" if is_audited else float(f"{search.score_of(pick.clip):.4g}"),
        "reason": pick.reason,
        "source": video.source.name,
    }


def _write_list(
    search: Search,
    picks: Sequence[Pick],
    kind: ListKind,
    selector: str,
    design: dict[str, Any] | None,
    handout: Handout,
) -> Path:
    workspace, person, out = search.workspace, handout.people[0], handout.out
    number, folder = new_list_folder(workspace, person)
    path = out or folder / "list.csv"
    rows = [describe(search, pick) | ({"person": person} if person else {}) for pick in picks]
    located = [search.timeline.locate(pick.clip) for pick in picks]
    playlist_path = out.with_suffix(".m3u8") if out else folder / "playlist.m3u8"
    if handout.previews and picks:
        from .cutting import cut_all, preview_job

        previews = path.parent / (f"{out.stem}-previews" if out else "previews")
        mark_as_output(previews)
        jobs = [preview_job(search, pick.clip, previews / f"{n:04}.mp4") for n, pick in enumerate(picks, 1)]
        done = cut_all(workspace, jobs, [video for video, _ in located])
        for row, job in zip(rows, jobs, strict=True):
            row["preview"] = f"{previews.name}/{job.out.name}" if job.out in done else ""
        items = [{"row": row, **job.page_facts()} for row, job in zip(rows, jobs, strict=True)]
        title = f"{number:03}{f'-{safe_name(person)}' if person else ''}"
        page = labelling_page({"list": title, "project": workspace.id, "target": search.labels.target, "items": items})
        write_text(out.with_suffix(".html") if out else folder / "index.html", page)
        tracks = [
            (f"{n} {row['file']}", quote(row["preview"]), None) for n, row in enumerate(rows, 1) if row["preview"]
        ]
        write_playlist(playlist_path, tracks)
    elif not out:
        write_playlist(playlist_path, [footage_track(str(n), *place) for n, place in enumerate(located, 1)])
    write_table(path, list(rows[0]) if rows else LIST_COLUMNS, (row.values() for row in rows), bom=True)
    if picks:
        listed = [
            ListRow(video.id, round(span[0] * 1000), round(span[1] * 1000), pick.reason, pick.stratum)
            for pick, (video, span) in zip(picks, located, strict=True)
        ]
        workspace.lists.add(
            number, search.labels.target, kind, listed,
            selector=selector, path=workspace.stored_path(path), person=person, design=design,
        )  # fmt: skip
    return path


Track = tuple[str, str, tuple[float, float] | None]  # title, address, and the span to play


def footage_track(title: str, video: Video, span: tuple[float, float]) -> Track:
    return f"{title} {video.file}", Path(os.path.abspath(video.path)).as_uri(), span


def write_playlist(path: Path, tracks: Iterable[Track]) -> None:
    lines = ["#EXTM3U"]
    for title, address, span in tracks:
        plain_title = re.sub(r"(\s|,|- )+", " ", title)  # VLC splits a title at a comma or a dash
        lines.append(f"#EXTINF:{round(span[1] - span[0]) if span else -1},{plain_title}")
        if span:
            lines += [f"#EXTVLCOPT:start-time={span[0]:.3f}", f"#EXTVLCOPT:stop-time={span[1]:.3f}"]
        lines.append(address)
    write_text(path, "\n".join(lines) + "\n")
