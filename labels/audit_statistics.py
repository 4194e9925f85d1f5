"""The audit's statistics: a stratified sample, and an interval for the positives that it implies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

STRATUM_EDGES = (0, 0.002, 0.01, 0.05, 0.2, 1)  # shares of the clips, from the highest score down
# The bound is set by the stratum that is sampled most thinly, and the estimate gains from the top ones. Spreading
# most of the sample evenly keeps the bound close to a simple random sample's, however misleading the scores are.
TOP_STRATA, TOP_SHARE = 3, 0.2
MIN_SAMPLE = 20
TAIL = 0.025


def allocate(population: int, sample: int) -> list[tuple[int, int]]:
    """The size of each stratum and of its sample."""
    edges = sorted({math.ceil(share * population) for share in STRATUM_EDGES})
    sizes, sample = np.diff(edges), min(sample, population)
    wanted = (1 - TOP_SHARE) * sample * sizes / population
    wanted[:TOP_STRATA] += TOP_SHARE * sample / TOP_STRATA
    counts = np.clip(wanted.astype(int), 1, sizes)
    while (left := sample - counts.sum()) != 0:  # what rounding and full strata leave goes to the thinnest
        counts[(counts / sizes).argmin() if left > 0 else counts.argmax()] += np.sign(left)
    return list(zip(sizes.tolist(), counts.tolist(), strict=True))


def draw(
    ranked: NDArray[np.int64], strata: Sequence[tuple[int, int]], rng: np.random.Generator
) -> list[NDArray[np.int64]]:
    """A simple random sample from each stratum of clips that are ranked best first."""
    edges = pairwise(np.cumsum([0, *(size for size, _ in strata)]))
    return [
        ranked[first + rng.choice(stop - first, count, replace=False)]
        for (first, stop), (_, count) in zip(edges, strata, strict=True)
    ]


@dataclass(frozen=True)
class Stratum:
    size: int
    sampled: int
    hits: int
    undecided: int = 0  # unanswered or unsure


def estimate_positives(strata: Sequence[Stratum]) -> tuple[float, float, float]:
    """Positives among all the strata's clips: the estimate, and a 95% interval.

    The interval is Fay and Feuer's for a weighted sum of counts, applied to the clips outside the sample. Its upper
    end allows for one more hit at the greatest weight, so it holds when the sample finds none.
    """
    from scipy.special import gammaincinv

    sizes, sampled, hits, undecided = np.array([[s.size, s.sampled, s.hits, s.undecided] for s in strata], float).T
    weights = sizes / sampled

    def bound(counts: NDArray[np.float64], extra_weight: float, quantile: float) -> float:
        mean = (weights - 1) @ counts + extra_weight - 1
        variance = (weights * (weights - 1)) @ counts + extra_weight * (extra_weight - 1)
        unseen = gammaincinv(mean**2 / variance, quantile) * variance / mean if mean > 0 else 0.0
        return float(counts.sum() + min(unseen, (sizes - sampled).sum()))

    low, high = math.floor(bound(hits, 1, TAIL)), math.ceil(bound(hits + undecided, weights.max(), 1 - TAIL))
    return min(high, float((sizes * hits / np.maximum(sampled - undecided, 1)).sum())), low, high


def best_lower_bound(found: int, population: int, sample: int) -> float:
    """The recall that an audit of this size proves if it finds nothing."""
    high = estimate_positives([Stratum(size, count, 0) for size, count in allocate(population, sample)])[2]
    return found / (found + high) if found else 0.0


def sample_to_prove(recall: float, found: int, population: int) -> int:
    low, high = min(MIN_SAMPLE, population), population
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if best_lower_bound(found, population, middle) >= recall else (middle + 1, high)
    return low


def exact_share_interval(hits: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's."""
    from scipy.special import betaincinv

    low = betaincinv(hits, trials - hits + 1, TAIL) if hits else 0.0
    return float(low), float(betaincinv(hits + 1, trials - hits, 1 - TAIL) if hits < trials else 1.0)
