"""Visits, from the positive clips and the second pass."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...clips.catalogue import Video
from ...clips.timeline import Timeline
from ...configs.io.errors import RarefindError
from ...configs.io.tables import write_table
from ...labels.entries import Answer, Entry, Kind
from ...labels.visits import Check, Find, MergedVisit, merge_visits
from ..labelling.state import Labels
from ..search import Search
from ..selectors.evidence import Pick, Reason

CHECKED, UNCHECKED, CUT = "checked", "unchecked", "recording ends"
VISIT_COLUMNS = [
    "visit", "deployment", "file", "start_s", "start_clock", "end_clock", "duration_s", "end_file", "end_s",
    "clock_source", "source", "clips", "clear_clips", "start_edge", "end_edge", "best_file", "best_s", "notes",
]  # fmt: skip


@dataclass(frozen=True)
class Visit:
    name: str
    video: Video  # where it starts
    last_video: Video
    start_run_s: float
    end_run_s: float
    clips: list[int]  # the positive ones
    details: dict[str, str]
    start_edge: str
    end_edge: str

    @property
    def start_s(self) -> float:
        return max(0.0, self.video.from_run(self.start_run_s))

    @property
    def end_s(self) -> float:
        return self.last_video.from_run(self.end_run_s)

    @property
    def duration_s(self) -> float:
        return self.end_run_s - self.start_run_s


def visit_name(video: Video, start_s: float) -> str:
    return f"v{video.row.fingerprint[:8]}-{round(start_s * video.grid.speed, 2):.10g}"


def checks_by_run(labels: Labels) -> dict[int, list[Check]]:
    """The latest word on each visit."""
    latest: dict[str, Entry] = {}
    for entry in labels.of_kind(Kind.VISIT):
        latest.pop(entry.fields["visit"], None)
        latest[entry.fields["visit"]] = entry
    checks = defaultdict(list)
    for name, entry in latest.items():
        if (video := labels.timeline.by_id.get(entry.video_id or 0)) and not entry.fields.get("merged"):
            covers = entry.fields.get("covers")
            reach = (video.in_run(covers[0]), video.in_run(covers[1])) if covers else None
            span = video.in_run(entry.start_s), video.in_run(entry.end_s)
            checks[video.run].append(Check(name, *span, entry.fields["details"], reach))
    return checks


def find_visits(labels: Labels) -> list[Visit]:
    timeline, checks, visits = labels.timeline, checks_by_run(labels), []
    for run, finds in _unbroken_stretches(labels):
        videos = timeline.runs[run]
        offsets = [video.run_offset_s for video in videos]
        for merged in merge_visits(finds, checks[run], labels.workspace.settings.visits.gap_seconds):
            first = videos[max(0, bisect_right(offsets, merged.start_s + 1e-3) - 1)]
            last = videos[max(0, bisect_left(offsets, merged.end_s - 1e-3) - 1)]
            clips, span = [find.clip for find in merged.finds], (merged.start_s, merged.end_s)
            visits.append(Visit(merged.name, first, last, *span, clips, merged.details, *_edges(labels, merged)))
    return visits


def _unbroken_stretches(labels: Labels) -> Iterator[tuple[int, list[Find]]]:
    """The finds, parted wherever the recording has a gap or an exclusion."""
    timeline, finds, run = labels.timeline, list[Find](), 0
    clips = np.flatnonzero(labels.positive & ~labels.excluded)
    stretches = np.flatnonzero(~timeline.linked | labels.excluded).searchsorted(clips).tolist()
    for place, clip in enumerate(clips.tolist()):
        video, (start_s, end_s) = timeline.locate(clip)
        # A person's word that the visit went on outweighs the scan's failure to read that part.
        unread_but_labelled = (
            bool(finds) and finds[-1].clip == clip - 1 and not timeline.seen[clip - 1 : clip + 1].all()
        )
        if finds and (video.run != run or (stretches[place] != stretches[place - 1] and not unread_but_labelled)):
            yield run, finds
            finds = []
        run, order = video.run, min(entry.id for entry in labels.opinions[clip].values())
        finds.append(Find(clip, video.in_run(start_s), video.in_run(end_s), order, visit_name(video, start_s)))
    if finds:
        yield run, finds


def _outer_clips(timeline: Timeline, clips: Sequence[int]) -> tuple[int | None, int | None]:
    before, after = clips[0] - 1, clips[-1] + 1
    return before if before >= 0 and timeline.linked[before] else None, after if timeline.linked[after - 1] else None


def _edges(labels: Labels, visit: MergedVisit) -> tuple[str, str]:
    outer = _outer_clips(labels.timeline, [find.clip for find in visit.finds])
    start, end = (
        CUT if clip is None else CHECKED if is_set or labels.answers[clip] >= Answer.NO else UNCHECKED
        for clip, is_set in zip(outer, (visit.start_is_set, visit.end_is_set), strict=True)
    )
    return start, end


def finishing_picks(search: Search) -> list[Pick]:
    """The unwatched clips at each visit's edges and in its holes, in time order."""
    picks: dict[int, Pick] = {}
    for visit in find_visits(search.labels):
        outer = zip(_outer_clips(search.timeline, visit.clips), (visit.start_edge, visit.end_edge), strict=True)
        picks |= {clip: Pick(clip, Reason.EDGE) for clip, edge in outer if clip is not None and edge == UNCHECKED}
        picks |= {clip: Pick(clip, Reason.HOLE) for clip in range(visit.clips[0], visit.clips[-1])}
    return [picks[clip] for clip in sorted(picks) if search.available[clip]]


def best_clip(search: Search, visit: Visit) -> int | None:
    """The clearest clip that shows no person."""
    clips = [clip for clip in visit.clips if not search.labels.showing_people[clip]]
    return max(clips, key=lambda clip: (search.answers[clip], search.scores[clip]), default=None)


def best_frame(search: Search, visit: Visit) -> tuple[Video, float] | None:
    if (clip := best_clip(search, visit)) is None:
        return None
    (video, (start_s, _)), sighting = search.timeline.locate(clip), search.sighting(clip)
    return video, sighting.seconds if sighting else start_s


def own_columns(timeline: Timeline, taken: Sequence[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The user's columns of deployments.csv, renamed where they clash, and each deployment's values."""
    deployments = [deployment for deployment, _ in timeline.deployments.values()]
    names = list(dict.fromkeys(name for deployment in deployments for name in deployment.own_columns))
    values = {deployment.name: [deployment.own_columns.get(name, "") for name in names] for deployment in deployments}
    return [f"deployment_{name}" if name in taken else name for name in names], values


def visit_table(search: Search) -> tuple[list[str], list[list[object]]]:
    labels, visits = search.labels, find_visits(search.labels)
    fields = list(dict.fromkeys([*search.settings.visits.fields, *(name for v in visits for name in v.details)]))
    header = [*VISIT_COLUMNS, *(f"field_{name}" if name in VISIT_COLUMNS else name for name in fields)]
    own_names, own_values = own_columns(search.timeline, header)
    try:
        bests = [best_frame(search, visit) for visit in visits]
    except RarefindError:  # the visits rest on labels alone, so a damaged cache must not hold them back
        bests = [None] * len(visits)
    rows: list[list[object]] = []
    for visit, best in zip(visits, bests, strict=True):
        video, last = visit.video, visit.last_video
        notes = (entry.fields.get("note") for clip in visit.clips for entry in labels.opinions[clip].values())
        rows.append([
            visit.name, video.deployment.name, video.file, round(visit.start_s, 3), video.clock(visit.start_s),
            last.clock(visit.end_s), round(visit.duration_s, 3), last.file, round(visit.end_s, 3), video.clock_origin,
            video.source.name, len(visit.clips), int((labels.answers[visit.clips] == Answer.YES).sum()),
            visit.start_edge, visit.end_edge, best[0].file if best else "", round(best[1], 3) if best else "",
            "; ".join(dict.fromkeys(filter(None, notes))), *(visit.details.get(name, "") for name in fields),
            *own_values[video.deployment.name],
        ])  # fmt: skip
    return [*header, *own_names], rows


def write_visits(search: Search, out: Path) -> int:
    header, rows = visit_table(search)
    write_table(out, header, rows, bom=True)
    return len(rows)
