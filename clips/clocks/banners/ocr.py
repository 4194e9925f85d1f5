"""Finding and reading the clock in a picture, with RapidOCR."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

import cv2
import numpy as np

from ...media.video.pictures import Image
from .printed import Printed, parse_banner

BANNER_SHARE = 1 / 9  # of the height, at the top and at the bottom
WIDTHS = (1280, 1760, 960, 1520)  # each enlargement is a vote, since the reader errs differently at each
Band = tuple[float, float]  # its top and bottom, as shares of the height
BANDS = [(1 - BANNER_SHARE, 1.0), (0.0, BANNER_SHARE), (0.7, 1.0), (0.0, 0.3), (0.25, 0.75)]


@cache
def _engine() -> Any:
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()  # Windows' own tracing, which ORT_DISABLE_TELEMETRY does not stop
    return RapidOCR(
        params={
            "Global.log_level": "critical", "Global.use_cls": False, "Global.min_height": 1,
            "Global.width_height_ratio": -1, "Det.limit_type": "max", "Det.limit_side_len": max(WIDTHS),
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # there is one process for each core already
        }
    )  # fmt: skip


def _text(image: Image, band: Band, width: int) -> str:
    strip = image[int(band[0] * len(image)) : max(int(band[1] * len(image)), 1)]
    size = width, max(1, round(len(strip) * width / image.shape[1]))
    scaled = cv2.resize(strip, size, interpolation=cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC)
    # Letters that touch the edge are missed.
    padded = cv2.copyMakeBorder(scaled, 16, 16 + -len(scaled) % 32, 16, 16, cv2.BORDER_REPLICATE)
    return " ".join(_engine()(np.ascontiguousarray(padded[..., ::-1])).txts or ())


class BannerReader:
    """Reads one camera's pictures, and looks first where the clock was last."""

    def __init__(self) -> None:
        self._band: Band | None = None

    def read(self, image: Image) -> Printed | None:
        """The clock, if two enlargements agree on it."""
        for band in dict.fromkeys([self._band or BANDS[0], *BANDS]):
            votes: Counter[Printed] = Counter()
            for printed in _readings(image, band):
                votes[printed] += 1
                if votes[printed] == 2:
                    self._band = band
                    return printed
        return None


def _readings(image: Image, band: Band) -> Iterator[Printed]:
    for width in WIDTHS:
        text = _text(image, band, width)
        if printed := parse_banner(text):
            yield printed
        elif width == WIDTHS[0] and sum(map(str.isdigit, text)) < 6:
            return
