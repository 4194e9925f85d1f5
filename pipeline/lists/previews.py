"""What a question shows: a video's clips with their marks, or photos. A list's files show nothing withheld."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...clips.catalogue import Video
from ...clips.media.stills.reading import MAX_PHOTO_PIXELS
from ...clips.timeline.doubts import marked_clock
from ...models.regions import Box
from ..detectors.scoring import Scores
from ..state.privacy import PrivacyFilter, privacy_of
from ..state.snapshot import Snapshot
from .cutting import CutJob, PhotoJob, preview_job
from .places import ListPlace

SCREEN_PIXELS = 1920 * 1080
SHEET_PIXELS = 640 * 480  # of each photo on a contact sheet
PHOTO_NAME = re.compile(r"([0-9a-f]{16})(-whole)?\.jpg")


class ShownPhoto(NamedTuple):
    photo: Video
    box: Box | None = None
    is_best: bool = False
    is_context: bool = False


class ListPreview(NamedTuple):
    """The files of one row of a list."""

    main: CutJob | PhotoJob  # what the row links to
    photos: Sequence[PhotoJob]  # for the page
    page_facts: dict[str, Any]


def boxes_of(scores: Scores | None, clips: Sequence[int]) -> list[Box | None]:
    sightings = scores.sightings(np.array(clips)) if scores else [None] * len(clips)
    return [sighting.box if sighting else None for sighting in sightings]


def shown_photos(snapshot: Snapshot, scores: Scores | None, clips: Sequence[int], context_s: float) -> list[ShownPhoto]:
    """A lone photo has its close neighbours beside it, to flicker against."""
    timeline = snapshot.timeline
    photos = [timeline.locate(clip)[0] for clip in clips]
    own = _marked(photos, scores) if scores else [ShownPhoto(photo) for photo in photos]
    if len(clips) > 1 or not context_s:
        return own
    privacy = privacy_of(snapshot)
    return [
        own[0] if other is photos[0] else ShownPhoto(other, is_context=True)
        for other in timeline.media_of(timeline.photos_around(clips[0], 1, 1))
        if other is photos[0] or (other.run == photos[0].run and not privacy.withheld_in(other))
    ]


def _marked(photos: Sequence[Video], scores: Scores) -> list[ShownPhoto]:
    clips = [photo.first_clip for photo in photos]
    best = max(clips, key=lambda clip: np.nan_to_num(scores.of(clip), nan=-1))
    # The default detector has a guess for every photo, also for an empty one.
    has_mark = scores.default.sees_something(np.array(clips)) | (scores.rescoring is not None)
    return [
        ShownPhoto(photo, box if is_marked or clip == best else None, is_best=clip == best)
        for photo, clip, box, is_marked in zip(photos, clips, boxes_of(scores, clips), has_mark, strict=True)
    ]


def photo_facts(shown: ShownPhoto, src: str, thumbnail: str) -> dict[str, Any]:
    """For the page."""
    return {
        "uid": shown.photo.row.fingerprint,
        "file": shown.photo.file,
        "clock": marked_clock(shown.photo, 0),
        "box": shown.box,
        "is_best": shown.is_best,
        "is_context": shown.is_context,
        "src": src,
        "thumbnail": thumbnail,
    }


def photo_job(privacy: PrivacyFilter, photo: Video, is_whole: bool, folder: Path) -> PhotoJob:
    """Only a row's best photo is whole, or a list of bursts would take gigabytes."""
    out = folder / f"{photo.row.fingerprint}{'-whole' * is_whole}.jpg"
    return PhotoJob([privacy.recording(photo)], [None], MAX_PHOTO_PIXELS if is_whole else SCREEN_PIXELS, out)


def list_preview(
    snapshot: Snapshot, scores: Scores | None, clips: Sequence[int], context_s: float, place: ListPlace, position: int
) -> ListPreview:
    """With no `scores`, nothing is marked."""
    privacy = privacy_of(snapshot)
    video = snapshot.timeline.locate(clips[0])[0]

    def unless_withheld(clip: int, box: Box | None) -> Box | None:
        return None if privacy.withheld_clips[clip] else box

    if not video.is_photo:
        boxes = list(map(unless_withheld, clips, boxes_of(scores, clips)))
        span = range(clips[0], clips[-1] + 1)
        job = preview_job(snapshot, privacy.recording(video), span, boxes, context_s, place.preview(position))
        return ListPreview(job, [], job.page_facts())
    shown = [
        each._replace(box=unless_withheld(each.photo.first_clip, each.box))
        for each in shown_photos(snapshot, scores, clips, context_s)
    ]
    own = [each for each in shown if not each.is_context]
    sheet = PhotoJob(
        [privacy.recording(each.photo) for each in own],
        [each.box for each in own],
        SHEET_PIXELS if len(own) > 1 else SCREEN_PIXELS,
        place.contact_sheet(position),
    )
    jobs = [photo_job(privacy, each.photo, each.is_best, place.previews) for each in shown]
    links = [place.link_to(job.out) for job in jobs]
    return ListPreview(sheet, jobs, {"photos": list(map(photo_facts, shown, links, links))})
