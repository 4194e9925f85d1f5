"""Whether a camera's photos keep to a schedule. Times are in order, in seconds."""

import numpy as np
from numpy.typing import NDArray

Seconds = NDArray[np.float64]
LONGEST_CLOSE_INTERVAL_S = 600  # a time-lapse's photos are neighbours up to this interval
BURST_STEP_S = 5  # from one photo of a trigger to the next, at most
LONGEST_BURST = 12  # photos that one trigger takes
# A camera that fires this fast does so for as long as the animal moves. Only a longer run of it is time-lapse.
RAPID_FIRE_STEP_S, LONGEST_RAPID_FIRE_S = 2, 55


def _slack_s(interval_s: float) -> float:
    return max(1.0, interval_s / 10)  # times are cut to the second


def time_lapse_interval_s(times_s: Seconds) -> float | None:
    """The interval of a time-lapse, or None for photos that come in bursts or at no steady pace."""
    gaps_s = np.diff(times_s)
    if len(gaps_s) < 2 or has_triggers_between_checks(times_s):
        return None
    usual_s = float(np.median(gaps_s))
    is_steady = abs(gaps_s - usual_s) <= _slack_s(usual_s)
    stretches = np.diff(np.flatnonzero(np.r_[True, ~is_steady, True]))  # photos between two pauses
    interval_s = float(gaps_s[is_steady].mean()) if is_steady.any() else 0
    is_lasting = stretches > LONGEST_BURST
    if interval_s <= RAPID_FIRE_STEP_S:
        is_lasting &= (stretches - 1) * interval_s > LONGEST_RAPID_FIRE_S
    is_slow_and_steady = interval_s > BURST_STEP_S and is_steady.all()
    return interval_s if is_slow_and_steady or stretches[is_lasting].sum() > len(gaps_s) / 2 else None


def has_triggers_between_checks(times_s: Seconds) -> bool:
    """Whether photos were also taken between two of a slow schedule, as when one a day shows that a camera works."""
    gaps_s = np.diff(times_s)
    if len(gaps_s) < 2 or (usual_s := float(np.median(gaps_s))) <= LONGEST_CLOSE_INTERVAL_S:
        return False
    slack_s = min(_slack_s(usual_s), 60)
    # A photo of the schedule is one interval after another, and here the next such has others before it.
    is_on_time = np.r_[False, abs(gaps_s - usual_s) <= slack_s]
    next_due = np.minimum(times_s.searchsorted(times_s + usual_s - slack_s), len(times_s) - 1)
    comes_on_time = abs(times_s[next_due] - times_s - usual_s) <= slack_s
    return bool((is_on_time & comes_on_time & (next_due > np.arange(len(times_s)) + 1)).any())
