"""In what order footage is read. No chunk needs another's result, so the order never changes a finished scan."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from ...models.regions import Floats

GOLDEN_RATIO = (1 + 5**0.5) / 2
OTHER_CLIPS_WEIGHT = 0.1


def spread_order(groups: Sequence[Hashable]) -> list[int]:
    """An order for things that come in time order, each from some camera: any start of it spans cameras and days."""
    members = defaultdict(list)
    for number, group in enumerate(groups):
        members[group].append(number)
    turns = []
    for numbers in members.values():
        # Steps of the golden ratio always land in one of the widest gaps left.
        places = np.argsort(np.argsort((0.5 + GOLDEN_RATIO * np.arange(len(numbers))) % 1))
        turns += [(turn, numbers[place]) for turn, place in enumerate(places)]
    return [number for _, number in sorted(turns)]


def promise_order(stretches: Sequence[range], promise: Floats) -> list[int]:
    """The stretch with the best clip comes first. Its other clips settle near ties."""
    if not stretches:
        return []
    edges = np.array([(clips.start, clips.stop) for clips in stretches])
    padded = np.append(promise, np.float32(0))
    best, total = (summary.reduceat(padded, edges.ravel())[::2] for summary in (np.maximum, np.add))
    merit = best + OTHER_CLIPS_WEIGHT * total / (edges[:, 1] - edges[:, 0])
    return [int(number) for number in np.argsort(-merit, kind="stable")]
