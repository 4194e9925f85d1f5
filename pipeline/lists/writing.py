"""Writing a list's folder: the CSV, the previews, a playlist and a page that needs no server."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...clips.media.discovery import mark_as_output
from ...configs.io.errors import RarefindError
from ...configs.io.files import through, write_text
from ...configs.io.tables import NoSuchHeader, read_table, write_table
from ...configs.io.wording import safe_name
from ...labels.acts import act_in_words, person_name
from ...labels.agreement import share_out
from ...labels.entries import FinalSay
from ...labels.formats.lists import LIST_COLUMNS
from ...labels.formats.playlists import footage_track, write_playlist
from ...labels.label_set import LabelSet
from ...labels.reasons import reason_in_words
from ..detectors.learned import scores_of, suggester_of
from ..detectors.scoring import Scores
from ..pages import labelling_page
from ..selectors.space import Pick
from ..state.snapshot import Snapshot
from ..store.lists import ListKind, ListRow
from ..store.outputs import OutputGate
from ..store.workspace import Workspace
from .importing.batch import ImportBatch, ImportOptions
from .importing.files import read_files


@dataclass(frozen=True)
class ListOptions:
    """Where and for whom lists are written."""

    out: Path | None = None
    previews: bool = True
    people: Sequence[str] = ()
    overlap: float = 0.0


def new_list_folder(workspace: Workspace, person: str = "") -> tuple[int, Path]:
    """A folder that a killed command left a table in is passed over, since somebody may have filled it in."""
    names = (re.match(r"\d{3,6}(?!\d)", file.parent.name) for file in (workspace.folder / "lists").glob("*/[!.]*.csv"))
    number = max([workspace.lists.next_id(), *(int(name[0]) + 1 for name in names if name)])
    return number, workspace.folder / "lists" / (f"{number:03}-{safe_name(person)}" if person else f"{number:03}")


def write_lists(
    snapshot: Snapshot,
    picks: Sequence[Pick],
    kind: ListKind,
    options: ListOptions,
    selector: str = "",
    design: Mapping[str, object] | None = None,
    scores: Scores | None = None,
) -> list[Path]:
    """Write the picks as one list, or one for each person, and return the CSV files.

    `scores` saves training the detector again, where the caller has just done that.
    """
    scores = scores or scores_of(snapshot)
    people = named_people(options)
    hands = share_out(len(picks), max(1, len(people)), options.overlap)
    with list_gate(snapshot.workspace, options.out):
        return [
            _write_list(
                snapshot,
                scores,
                [picks[row] for row in hand],
                kind,
                selector,
                design,
                replace(options, people=[person]),
            )
            for person, hand in zip(people or [""], hands, strict=True)
            if hand or options.out
        ]


def named_people(options: ListOptions) -> list[str]:
    people = list(dict.fromkeys(person_name(person) for person in options.people if person.strip()))
    if options.out and len(people) > 1:
        raise RarefindError("Each person's list gets its own folder in lists/. Leave out --out.")
    if not 0 <= options.overlap <= 1 or (options.overlap and len(people) < 2):
        raise RarefindError("The overlap is a share from 0 to 1, and needs at least two people. Correct it.")
    return people


def list_gate(workspace: Workspace, out: Path | None) -> AbstractContextManager[None]:
    """For writing a list to `out`, which may take the place of an earlier list whose answers are all recorded."""
    if out is None:
        return nullcontext()
    gate = OutputGate(workspace)
    with suppress(NoSuchHeader):
        if out.is_file() and out.stat().st_size and read_table(out, [{"clip", "label"}]):
            if read_files(ImportBatch(workspace, ImportOptions()), [out]):
                raise RarefindError(
                    f"{out} has labels that are not imported yet. Import it, or give --out another name."
                )
            gate.let_list_replace(out)
    gate.admit(out)
    return through(gate)


def list_cells(snapshot: Snapshot, scores: Scores, pick: Pick) -> dict[str, Any]:
    """A list's cells for one clip or event."""
    video, (start_s, end_s) = snapshot.timeline.locate_all(pick.clips)
    score = math.nan if pick.stratum is not None else max(map(scores.of, pick.clips))  # an audit's scores are hidden
    return {
        **dict.fromkeys(LIST_COLUMNS, ""),
        "clip": str(snapshot.clip_id(pick.clip, pick.length)),
        "file": video.file_at(start_s),
        "start_s": round(start_s, 3),
        "end_s": round(end_s, 3),
        "clock": video.clock(start_s),
        "score": "" if math.isnan(score) else float(f"{score:.4g}"),
        "reason": reason_in_words(pick.reason, pick.reason_detail),
        "source": video.source.name,
        "suggested": "" if pick.stratum is not None else suggester_of(snapshot).suggest(pick.clips),
        "target": snapshot.target,
    }


def _write_list(
    snapshot: Snapshot,
    scores: Scores,
    picks: Sequence[Pick],
    kind: ListKind,
    selector: str,
    design: Mapping[str, object] | None,
    options: ListOptions,
) -> Path:
    workspace, person, out = snapshot.workspace, options.people[0], options.out
    number, folder = new_list_folder(workspace, person)
    path = out or folder / "list.csv"
    about = {"person": person, "list": number, "final_say": "yes" if kind == "verdict" else ""}
    rows: list[dict[str, Any]] = [list_cells(snapshot, scores, pick) | about for pick in picks]
    located = [snapshot.timeline.locate_all(pick.clips) for pick in picks]
    playlist_path = out.with_suffix(".m3u8") if out else folder / "playlist.m3u8"
    if options.previews and picks:
        from .cutting import cut_all, preview_job

        previews = path.parent / (f"{out.stem}-previews" if out else "previews")
        mark_as_output(previews)
        jobs = [preview_job(snapshot, scores, pick.clips, previews / f"{n:04}.mp4") for n, pick in enumerate(picks, 1)]
        done = cut_all(workspace, jobs, [video for video, _ in located])
        for row, job in zip(rows, jobs, strict=True):
            row["preview"] = f"{previews.name}/{job.out.name}" if job.out in done else ""
        items = [{"row": row, **job.page_facts()} for row, job in zip(rows, jobs, strict=True)]
        for item, pick in zip(items, picks, strict=True):
            item["others"] = others_words(snapshot.labels, pick.clips) if kind == "verdict" else []
        title = f"{number:03}{f'-{safe_name(person)}' if person else ''}"
        page = labelling_page(
            {
                "list": title,
                "project": workspace.id,
                "target": snapshot.target,
                "is_final": kind == "verdict",
                "species": species_keys(snapshot),
                "items": items,
            }
        )
        write_text(out.with_suffix(".html") if out else folder / "index.html", page)
        tracks = [
            (f"{n} {row['file']}", quote(row["preview"]), None) for n, row in enumerate(rows, 1) if row["preview"]
        ]
        write_playlist(playlist_path, tracks)
    elif not out:
        write_playlist(playlist_path, [footage_track(str(n), *place) for n, place in enumerate(located, 1)])
    write_table(path, LIST_COLUMNS, (row.values() for row in rows), bom=True)
    if picks:
        listed = [
            ListRow(
                video.id, round(span[0] * 1000), round(span[1] * 1000), pick.reason, pick.stratum, pick.reason_detail
            )
            for pick, (video, span) in zip(picks, located, strict=True)
        ]
        workspace.lists.add(
            number, snapshot.target, kind, listed,
            selector=selector, path=workspace.stored_path(path), person=person, design=design,
        )  # fmt: skip
    return path


def others_words(labels: LabelSet, clips: range, leaving_out: str = "") -> list[str]:
    """What people have said of these clips, to show to whoever has the final say."""
    lines = []
    for clip in clips:
        for person, label in (labels.own_opinions.get(clip, {}) if clip in labels.opinions else {}).items():
            lines.append((person, act_in_words(label)))
        lines += [
            (p, f"final say {act_in_words(s)}")
            for p, s in labels.opinions.get(clip, {}).items()
            if isinstance(s, FinalSay)
        ]
        lines += [(note.person, f"“{note.note}”") for note in labels.notes.get(clip, [])]
        lines += [(flag.person, "a person is in the picture") for flag in labels.person_flags.get(clip, [])]
    return [f"{person}: {words}" for person, words in dict.fromkeys(lines) if person != leaving_out]


def species_keys(snapshot: Snapshot) -> list[dict[str, object]]:
    """For a page's number keys."""
    return [{"name": name, "is_target": is_target} for name, is_target in snapshot.species.keys_for(snapshot.target)]
