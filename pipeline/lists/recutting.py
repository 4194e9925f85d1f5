"""Cutting the videos of earlier lists again, when a flag or an exclusion has changed what they may show."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...clips.catalogue import Video
from ...clips.grid import PHOTO_S
from ...clips.media.discovery import OUTPUT_MARKER
from ...clips.media.previews import TIME_LAPSE_FRAME_S
from ...clips.media.skimming import SkimJob
from ...clips.spans import overlap
from ...configs.io.files import through
from ...labels.formats.lists import ClipId
from ..detectors.frames import FRAME_NAME
from ..detectors.learned import scores_of
from ..detectors.scoring import Scores
from ..state.open_lists import clips_listed, waiting_rows
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot
from ..store.lists import ListKind, ListRecord
from ..store.output_record import FootageSpans
from .cutting import CutJob, PhotoJob, cut_all, cut_with, footage_of, run_job
from .places import ListPlace
from .previews import PHOTO_NAME, list_preview, photo_job
from .second_pass import MARGIN_S
from .stretches import run_skim, stretch_job


class Cut(NamedTuple):
    """One of a list's videos or photos."""

    job: CutJob | PhotoJob | SkimJob
    video: Video
    # Makes a preview's job with its marks. Deleting a preview must not depend on the detector.
    marked: Callable[[Scores], CutJob | PhotoJob] | None = None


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
    """Those of a list's previews that may show `changed` footage."""
    if not (place.previews / OUTPUT_MARKER).exists():
        return
    timeline = snapshot.timeline
    changed_media = {video.row.fingerprint: video for video in timeline.videos if video.row.fingerprint in changed}
    context_s = _context_s(snapshot, record)
    reach = math.ceil(context_s / TIME_LAPSE_FRAME_S)
    handed_out = snapshot.workspace.lists.cells(record.id)

    def job_of(clips: Sequence[int], position: int, scores: Scores | None) -> CutJob | PhotoJob:
        return list_preview(snapshot, scores, clips, context_s, place, position).main

    for position, row in enumerate(snapshot.workspace.lists.rows(record.id)):
        if not (clips := clips_listed(timeline, row.video_id, row.start_ms, row.end_ms)):
            continue
        video = timeline.by_id[row.video_id]
        # In an earlier release's list, the preview of a photo is a video with the photos around it.
        near = timeline.photos_around(clips[0], reach, len(clips) + reach) if video.is_photo else clips
        if changed_media.keys().isdisjoint(medium.row.fingerprint for medium in timeline.media_of(near)):
            continue
        if record.kind is ListKind.VISIT_AUDIT:
            yield Cut(stretch_job(snapshot, clips, place.preview(position)), video)
        elif not video.is_photo:
            yield Cut(job_of(clips, position, None), video, partial(job_of, clips, position))
        elif place.preview(position).exists():
            place.preview(position).unlink()
        elif photos := _photos_named(snapshot, handed_out.get(position, {}).get("clip")):
            yield Cut(job_of(photos, position, None), video, partial(job_of, photos, position))
    for uid, photo in changed_media.items():
        for path in place.previews.glob(f"{uid}*.jpg"):
            if named := PHOTO_NAME.fullmatch(path.name):
                yield Cut(photo_job(privacy_of(snapshot), photo, bool(named[2]), place.previews), photo)


def _photos_named(snapshot: Snapshot, clip_id: str | None) -> list[int]:
    """The clips of a burst as it was handed out, though the scan may have added a photo to it since."""
    places = filter(None, map(snapshot.workspace.identities.place_of, ClipId.parse(clip_id).parts if clip_id else ()))
    return [clip for video_id, *_ in places for clip in snapshot.timeline.clips_in(video_id, 0, PHOTO_S)]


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
        else:
            jobs = (cut.marked(scores_of(snapshot)) if cut.marked else cut.job for cut in cuts)
            cut_all(privacy, [job for job in jobs if not isinstance(job, SkimJob)], videos)
