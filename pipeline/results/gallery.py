"""The report's gallery: one close-up of each visit."""

import base64
import tempfile
from pathlib import Path

import cv2
import numpy as np

from ...clips.media.previews import to_jpeg
from ...clips.media.video.pictures import Image
from ...configs.io.values import format_duration
from ...labels.visits import Visit
from ...models.regions import Box
from ..detectors.frames import save_stills
from ..lists.second_pass import best_frames
from ..state.snapshot import Snapshot

GALLERY_SIZE = 120
GALLERY_PIXELS, CARD_WIDTH = 1280 * 720, 400


def data_address(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _close_up(image: Image, box: Box) -> Image:
    height, width = image.shape[:2]
    share = min(1.0, max(0.4, 2.2 * (box[2] - box[0]), 2.2 * (box[3] - box[1])))
    left, top = (min(max(0.0, (box[side] + box[side + 2] - share) / 2), 1 - share) for side in (0, 1))
    part = image[int(top * height) : int((top + share) * height), int(left * width) : int((left + share) * width)]
    return np.asarray(
        cv2.resize(part, (CARD_WIDTH, CARD_WIDTH * height // width), interpolation=cv2.INTER_AREA), np.uint8
    )


def gallery(snapshot: Snapshot, visits: list[Visit]) -> list[dict[str, str]]:
    shown = [visits[n] for n in np.unique(np.linspace(0, len(visits) - 1, min(len(visits), GALLERY_SIZE)).astype(int))]
    frames = {}
    for visit in shown:
        for best in best_frames(snapshot, visit, 1):  # none, if every clip shows a person
            frames[visit.name] = best
    cards = []
    with tempfile.TemporaryDirectory() as scratch:
        saved = {
            frame.name
            for frame in save_stills(snapshot.workspace, list(frames.values()), Path(scratch), GALLERY_PIXELS)
        }
        for visit in shown:
            picture, frame = "", frames.get(visit.name)
            if frame and frame.name in saved:
                pixels = cv2.imdecode(np.fromfile(Path(scratch, frame.name), np.uint8), cv2.IMREAD_COLOR_RGB)
                picture = data_address(to_jpeg(_close_up(np.asarray(pixels, np.uint8), frame.box)), "jpeg")
            when = visit.video.clock(visit.start_s)[:19].replace("T", " ")
            facts = visit.video.deployment.name, f"{visit.duration_s:.0f} s"
            cards.append({
                "picture": picture,
                "absent": "The footage is not at hand" if frame else "Left out: a person is in the picture",
                "when": when or f"{visit.video.file_at(visit.start_s)} at {format_duration(visit.start_s)}",
                "about": " · ".join([*facts, *visit.details.values()]),
            })  # fmt: skip
    return cards
