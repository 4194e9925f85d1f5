"""MegaDetector's JSON, which Timelapse opens too."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....clips.catalogue import PhotoRoll, Video
from ....clips.media.discovery import PHOTO_SUFFIXES
from ....configs.io.files import write_text
from ....configs.io.wording import named
from ....labels.entries import Answer
from ...detectors.learned import scores_of
from ...runtime.progress import notice
from ...state.snapshot import Snapshot
from .interchange import category, corner_and_size

LEAST_EXPORTED_SCORE = 0.1
TIMELAPSE_SUFFIXES = {".asf", ".avi", ".jpg", ".mov", ".mp4"}  # it skips other files without a word
NOT_READ = "not read in full by the scan"
Entry = dict[str, Any]


def write_megadetector(snapshot: Snapshot, out: Path) -> None:
    """A find has the confidence 1, a rejected clip is left out, and any other clip has the detector's score."""
    timeline, answers, footage = snapshot.timeline, snapshot.labels.answers, snapshot.workspace.footage
    confidences = np.where(answers >= Answer.HARD, 1, np.where(answers == Answer.NO, 0, scores_of(snapshot).values))
    images: list[Entry] = []
    for video in timeline.videos:
        if isinstance(video, PhotoRoll):
            images += _photos(snapshot, video, confidences[video.clips])
        else:
            images.append(_video(snapshot, video, confidences[video.clips]))
    if skipped := [image["file"] for image in images if Path(image["file"]).suffix.lower() not in TIMELAPSE_SUFFIXES]:
        notice(f"{named(skipped)}: Timelapse does not open this kind of file, and will skip its results.")
    folders = {source.id: f"{source.name}/" if timeline.has_several_sources else "" for source in footage.sources()}
    images += [
        _failed(folders[file.source_id] + file.path, file.problem) for file in footage.odd_files() if file.problem
    ]
    results = {
        "info": {"format_version": "1.6", "detector": "rarefind"},
        "detection_categories": {"1": "animal"},
        "classification_categories": {"1": category(snapshot)},
        "images": images,
    }
    write_text(out, json.dumps(results))


def _detections(snapshot: Snapshot, video: Video, confidences: NDArray[Any]) -> Iterator[tuple[int, float, Entry]]:
    """Each with its clip and its playback time."""
    for clip in np.flatnonzero(confidences >= LEAST_EXPORTED_SCORE).tolist():
        seconds, box = scores_of(snapshot).sighting(video.first_clip + clip) or (video.grid.span(clip)[0], (0, 0, 1, 1))
        confidence = round(float(confidences[clip]), 3)
        found = {"category": "1", "conf": confidence, "bbox": corner_and_size(box)}
        yield clip, seconds, found | {"classifications": [["1", confidence]]}


def _video(snapshot: Snapshot, video: Video, confidences: NDArray[Any]) -> Entry:
    file, read = snapshot.timeline.shared_path(video), np.flatnonzero(snapshot.timeline.read[video.clips])
    if not len(read):
        return _failed(file, NOT_READ)
    found = list(_detections(snapshot, video, confidences))
    frames = video.frame_numbers([seconds for _, seconds, _ in found])
    return {
        "file": file,
        "frame_rate": video.row.frame_rate,
        "frames_processed": sorted({*frames, *video.frame_numbers((read * video.grid.clip_s).tolist())}),
        "detections": [each | {"frame_number": frame} for (_, _, each), frame in zip(found, frames, strict=True)],
    }


def _photos(snapshot: Snapshot, roll: PhotoRoll, confidences: NDArray[Any]) -> Iterator[Entry]:
    found = {clip: [detection] for clip, _, detection in _detections(snapshot, roll, confidences)}
    for clip, is_read in enumerate(snapshot.timeline.read[roll.clips].tolist()):
        file = snapshot.timeline.shared_path(roll, roll.grid.span(clip)[0])
        yield {"file": file, "detections": found.get(clip, [])} if is_read else _failed(file, NOT_READ)


def _failed(file: str, reason: str) -> Entry:
    of_videos = {} if Path(file).suffix.lower() in PHOTO_SUFFIXES else {"frame_rate": -1, "frames_processed": []}
    return {"file": file, **of_videos, "failure": reason, "detections": None}
