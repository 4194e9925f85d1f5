"""Covering on UCI Letters A to E, beside the paper's areas: mean of 5 seeds, one query at a time."""

from functools import partial

import numpy as np

from rarefind.pipeline import cover
from rarefind.pipeline.selectors import covering, neighbours

from common import arguments

METHODS = ("offline", "active", "dana", "daa")
PUBLISHED = {
    "A": (91.86, 96.23, 93.30, 96.38),
    "B": (86.84, 94.99, 85.00, 95.97),
    "C": (87.61, 95.45, 89.85, 96.17),
    "D": (86.47, 94.85, 85.41, 95.81),
    "E": (84.07, 93.72, 80.71, 95.01),
}


def area(points, positive, **options):
    orders = (list(cover(points, positive.__getitem__, seed=seed, **options)) for seed in range(5))
    return np.mean([100 * positive[order].cumsum().mean() / positive.sum() for order in orders])


def main():
    data = arguments(__doc__, data="the folder that holds tables/letter-recognition.data").parse_args().data
    table = np.loadtxt(data / "tables" / "letter-recognition.data", str, delimiter=",")
    points = table[:, 1:].astype(float)
    # The density is the same in every run, so it is worked out once each way.
    radii = {flag: neighbours.kth_neighbour_distance(points, 50, flag) for flag in (False, True)}
    covering.kth_neighbour_distance = lambda _, k, approximate: radii[bool(approximate)]
    print("| Letter |", " | ".join(f"{method}: ours (paper)" for method in METHODS), "| dana, faiss | daa, faiss |")
    for letter, published in PUBLISHED.items():
        ours = partial(area, points, table[:, 0] == letter)
        cells = [f"{ours(method=m):.2f} ({theirs:.2f})" for m, theirs in zip(METHODS, published, strict=True)]
        cells += [f"{ours(method=method, approximate=True):.2f}" for method in METHODS[2:]]
        print(f"| {letter} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
