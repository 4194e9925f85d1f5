"""What the live page shows of a question.

The question itself is never withheld, since whoever has the project must be able to check a flag. Its context is.
"""

from dataclasses import replace
from pathlib import Path

from ...clips.spans import Span, without
from ..detectors.scoring import Scores
from ..lists.cutting import preview_job
from ..lists.previews import boxes_of, photo_facts, shown_photos
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot
from .previews import Preview

MOST_PIXELS_A_SECOND = 120 * 1920 * 1080  # that a browser is asked to decode, where a long event plays faster


def withheld_around(snapshot: Snapshot, clips: range) -> list[Span]:
    """In the rest of a video. For photos, in those on each side."""
    timeline = snapshot.timeline
    privacy = privacy_of(snapshot)
    video, span = timeline.locate_all(clips)
    if not video.is_photo:
        return without(privacy.withheld_in(video), [span])
    around = timeline.media_of(timeline.photos_around(clips[0], 1, len(clips)))
    return [span for photo in around if photo.first_clip not in clips for span in privacy.withheld_in(photo)]


def live_preview(snapshot: Snapshot, scores: Scores, clips: range, cut: str) -> Preview:
    workspace = snapshot.workspace
    context_s = snapshot.settings.lists.context_seconds
    video = snapshot.timeline.locate(clips[0])[0]
    if video.is_photo:
        facts = []
        for shown in shown_photos(snapshot, scores, clips, context_s):
            uid = shown.photo.row.fingerprint
            facts.append(photo_facts(shown, f"photos/{uid}", f"photos/{uid}/thumbnail"))
        return Preview(cut, workspace.photo_recording(snapshot.timeline.media_of(clips), video), {"photos": facts})
    recording = replace(workspace.recording(video), withheld=withheld_around(snapshot, clips))
    info = recording.info
    most_speed_up = max(1, MOST_PIXELS_A_SECOND // (info.width * info.height * info.frame_rate))
    job = preview_job(snapshot, recording, clips, boxes_of(scores, clips), context_s, Path(), most_speed_up)
    job = replace(job, excerpts=[replace(job.excerpts[0], is_bare=True)])
    return Preview(cut, recording, job.page_facts(), job)
