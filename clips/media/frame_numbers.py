"""Between frame numbers and playback seconds, also where the rate varies or the picture starts late.

Marks are some frames' numbers with their times. The rate is steady between them, and is the file's own after the last.
"""

import json
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray


def packed(marks: Sequence[tuple[int, float]], lead_s: float) -> str:
    """`marks` count from the first frame, which is shown at `lead_s`."""
    if not (marks or lead_s):
        return ""
    return json.dumps([(frame, round(seconds + lead_s, 6)) for frame, seconds in marks or [(0, 0)]])


@lru_cache(maxsize=4)
def _unpacked(marks: str) -> NDArray[np.float64]:
    return np.array(json.loads(marks or "[[0, 0]]"), np.float64).T


def frame_seconds(frames: Sequence[float], marks: str, rate: float) -> list[float]:
    numbers, times_s = _unpacked(marks)
    outside = np.asarray(frames) - np.clip(frames, 0, numbers[-1])
    return list(map(float, np.interp(frames, numbers, times_s) + outside / rate))


def frame_numbers(seconds: Sequence[float], marks: str, rate: float) -> list[int]:
    """The frames nearest to these times."""
    numbers, times_s = _unpacked(marks)
    beyond = np.maximum(0, np.asarray(seconds) - times_s[-1]) * rate
    return list(map(int, np.rint(np.interp(seconds, times_s, numbers) + beyond)))
