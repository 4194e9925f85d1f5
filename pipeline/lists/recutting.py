"""Cutting the videos of earlier lists again, when a flag or an exclusion has changed what they may show."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...clips.catalogue import Video
from ...clips.grid import PHOTO_S
from ...clips.media.discovery import OUTPUT_MARKER
from ...clips.media.skimming import SkimJob
from ...clips.spans import overlap
from ...configs.io.files import through
from ..detectors.frames import FRAME_NAME
from ..detectors.learned import scores_of
from ..state.open_lists import clips_listed, waiting_rows
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot
from ..store.lists import ListKind, ListRecord
from ..store.output_record import FootageSpans
from .cutting import CutJob, cut_all, cut_with, footage_of, handed_out_preview, preview_job, run_job
from .places import ListPlace
from .second_pass import MARGIN_S
from .stretches import run_skim, stretch_job


class Cut(NamedTuple):
    """One of a list's videos."""

    job: CutJob | SkimJob
    video: Video
    clips: range = range(0)  # of a preview


def cut_again(snapshot: Snapshot, changed: FootageSpans) -> None:
    """The videos that touch `changed` footage are deleted. They are cut again for a list that is still in use."""
    workspace = snapshot.workspace
    latest_at = {record.path: record for record in workspace.lists.all() if record.path}
    stale: list[tuple[ListRecord, list[Cut]]] = []
    for record in latest_at.values():
        place = ListPlace.of(workspace, record)
        if record.kind is ListKind.SHEET:
            _delete_pictures(snapshot, place)
            cuts = _visit_videos(snapshot, record, place)
        else:
            cuts = _previews(snapshot, record, place, changed)
        if touched := [cut for cut in cuts if _touches(cut, changed)]:
            stale.append((record, touched))
    for _, touched in stale:
        for cut in touched:
            cut.job.out.unlink(missing_ok=True)
    snapshots = {target: Snapshot(workspace, target) for target in {record.target for record, _ in stale}}
    waiting = {target: waiting_rows(own) for target, own in snapshots.items()}
    for record, touched in stale:
        if record.kind is ListKind.SHEET or waiting[record.target][record.id]:
            _cut(snapshots[record.target], record, touched)


def _touches(cut: Cut, footage: FootageSpans) -> bool:
    return any(overlap([span], footage.get(fingerprint, [])) for fingerprint, span in footage_of(cut.job))


def _context_s(snapshot: Snapshot, record: ListRecord) -> float:
    return snapshot.settings.lists.context_seconds if record.context_s is None else record.context_s


def _previews(snapshot: Snapshot, record: ListRecord, place: ListPlace, changed: FootageSpans) -> Iterator[Cut]:
    """Those of a list's previews that are from a video in `changed`, or from photos, which show others too."""
    if not (place.previews / OUTPUT_MARKER).exists():
        return
    privacy = privacy_of(snapshot)
    for position, row in enumerate(snapshot.workspace.lists.rows(record.id)):
        video = snapshot.timeline.by_id.get(row.video_id)
        if not video or not (video.is_photo or video.row.fingerprint in changed):
            continue
        if not (clips := clips_listed(snapshot.timeline, row.video_id, row.start_ms, row.end_ms)):
            continue
        out = place.preview(position)
        if record.kind is ListKind.VISIT_AUDIT:
            yield Cut(stretch_job(snapshot, clips, out), video)
        else:
            yield Cut(preview_job(snapshot, privacy, clips, None, _context_s(snapshot, record), out), video, clips)


def _visit_videos(snapshot: Snapshot, record: ListRecord, place: ListPlace) -> Iterator[Cut]:
    if not (place.visit_videos / OUTPUT_MARKER).exists():
        return
    for visit in record.sheet.get("visits", []):
        if video := snapshot.timeline.by_id.get(visit["video_id"]):
            run_span = video.in_run(visit["start_s"]) - MARGIN_S, video.in_run(visit["end_s"]) + MARGIN_S
            out = place.visit_videos / Path(f"{visit['visit']}.mp4").name
            yield Cut(run_job(snapshot.timeline, privacy_of(snapshot), video.run, run_span, out), video)


def _delete_pictures(snapshot: Snapshot, place: ListPlace) -> None:
    """Those of a sheet's best frames that are withheld. Each is named after its footage."""
    withheld = privacy_of(snapshot).withheld
    for picture in place.visit_pictures.glob("*.jpg") if (place.visit_pictures / OUTPUT_MARKER).exists() else ():
        if named := FRAME_NAME.fullmatch(picture.name):
            seconds = int(named[2]) / 1000
            if overlap([(seconds, seconds + PHOTO_S)], withheld.get(named[1], [])):
                picture.unlink()


def _cut(snapshot: Snapshot, record: ListRecord, cuts: list[Cut]) -> None:
    privacy = privacy_of(snapshot)
    place = ListPlace.of(snapshot.workspace, record)
    videos = [cut.video for cut in cuts]
    with through(privacy.gate(place.output_name, place.folder, is_named_by_user=False)):
        if record.kind is ListKind.VISIT_AUDIT:
            cut_with(run_skim, privacy, [cut.job for cut in cuts if isinstance(cut.job, SkimJob)], videos)
        elif record.kind is ListKind.SHEET:
            cut_all(privacy, [cut.job for cut in cuts if isinstance(cut.job, CutJob)], videos)
        else:
            scores = scores_of(snapshot)
            context_s = _context_s(snapshot, record)
            cut_all(
                privacy, [handed_out_preview(snapshot, scores, c.clips, context_s, c.job.out) for c in cuts], videos
            )
