"""Every export by name, and those that are plain tables or videos."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from ...clips.discovery import mark_as_output
from ...configs.io.tables import write_table
from ...labels.entries import Answer
from ...labels.formats.lists import PERSON_FLAG
from ..detectors.starts import export_head
from ..labelling.handouts import footage_track, write_playlist
from ..runtime.progress import counted, notice
from ..search import Search
from .camtrap_dp import write_camtrap_dp
from .effort import write_effort, write_rates
from .interchange import write_boris, write_coco, write_megadetector
from .visits import find_visits, own_columns, write_visits

LOG_COLUMNS = [
    "entry", "batch", "time", "kind", "target", "deployment", "source", "file", "start_s", "end_s", "clock", "label",
    "person", "list", "reason", "note", PERSON_FLAG, "details", "state",
]  # fmt: skip


def write_scores(search: Search, out: Path) -> None:
    """A clip that was not read has an empty score: unread is not the same as empty."""
    timeline = search.timeline
    header = ["file", "start_s", "end_s", "score", "label", *["source"] * timeline.has_several_sources]
    (own_names, own_values), words = own_columns(timeline, header), [answer.word for answer in Answer]

    def rows() -> Iterator[list[object]]:
        for video in timeline.videos:
            clips = video.clips
            more = [*[video.source.name] * timeline.has_several_sources, *own_values[video.deployment.name]]
            columns = (array[clips].tolist() for array in (search.scores, timeline.seen, search.answers))
            for clip, (score, is_seen, answer) in enumerate(zip(*columns, strict=True)):
                start_s, end_s = video.grid.span(clip)
                yield [video.file, round(start_s, 3), round(end_s, 3), f"{score:.6g}" * is_seen, words[answer], *more]

    write_table(out, [*header, *own_names], rows())


def write_log(search: Search, out: Path) -> None:
    """Every entry, oldest first: also those that were undone, or whose footage was replaced."""
    workspace, labels = search.workspace, search.labels
    rows_by_id, undone = {row.id: row for row in workspace.footage.videos()}, workspace.log.undone(labels.as_of)
    sources = {source.id: source.name for source in workspace.footage.sources()}
    own_names, own_values = own_columns(labels.timeline, LOG_COLUMNS)

    def rows() -> Iterator[list[object]]:
        for entry in workspace.log.entries(labels.target, labels.as_of, with_undone=True):
            row = rows_by_id[entry.video_id or 0]
            video, fields = labels.timeline.by_id.get(row.id), dict(entry.fields)
            note, has_person = fields.pop("note", ""), fields.pop(PERSON_FLAG, False)
            deployment, clock = (video.deployment.name, video.clock(entry.start_s)) if video else ("", "")
            yield [
                entry.id, entry.batch_id, entry.time, entry.kind.value, entry.target, deployment,
                sources[row.source_id], row.path, round(entry.start_s, 3), round(entry.end_s, 3), clock,
                entry.answer.word, entry.person, entry.list_id, entry.reason, note, "yes" * has_person,
                json.dumps(fields, ensure_ascii=False) * bool(fields),
                "undone" if entry.batch_id in undone else "in force" if video else "footage replaced",
                *own_values.get(deployment, [""] * len(own_names)),
            ]  # fmt: skip

    write_table(out, [*LOG_COLUMNS, *own_names], rows(), bom=True)


def write_visit_playlist(search: Search, out: Path) -> None:
    visits, timeline = find_visits(search.labels), search.timeline
    parts = ((v.name, part) for v in visits for part in timeline.across_run(v.video.run, v.start_run_s, v.end_run_s))
    write_playlist(out, [footage_track(name, *part) for name, part in parts])


def write_clips(search: Search, out: Path) -> None:
    from ..labelling.cutting import cut_all, visit_job

    every, people = find_visits(search.labels), search.labels.showing_people
    visits = [visit for visit in every if not people[visit.clips[0] : visit.clips[-1] + 1].any()]
    if len(visits) < len(every):
        notice(f"Left out, because a person is in the picture: {counted(len(every) - len(visits), 'visit')}.")
    mark_as_output(out)
    jobs = [visit_job(search.workspace, visit, out / f"{visit.name}.mp4") for visit in visits]
    cut_all(search.workspace, jobs, [visit.video for visit in visits])


EXPORTS: dict[str, Callable[[Search, Path], object]] = {
    "visits": write_visits,
    "scores": write_scores,
    "rates": write_rates,
    "effort": write_effort,
    "labels": write_log,
    "camtrap-dp": write_camtrap_dp,
    "megadetector": write_megadetector,
    "boris": write_boris,
    "coco": write_coco,
    "playlist": write_visit_playlist,
    "clips": write_clips,
    "head": lambda search, out: export_head(search.labels, out),
}
