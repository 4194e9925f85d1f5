"""Whether scores mean what they say: after a few lists, the share of finds among unlabelled clips, by score."""

from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from rarefind.labels.entries import Answer
from rarefind.pipeline.loop.simulation import Game, play
from rarefind.pipeline.selectors.space import History

from common import arguments, board_of

EDGES = np.array([0, 0.02, 0.1, 0.3, 0.7, 0.9, 1.001])
LABELS = (50, 75, 100)


def scores_and_finds(archive, scanned, species):
    board = board_of(scanned, archive, species)
    order = [clips[0] for clips in play(board, "auto", Game([], budget=max(LABELS), as_lists=True), seed=0)]
    for count in LABELS:
        (history := History(board.available.copy())).record(dict.fromkeys(order[:count]), board.truth[order[:count]])
        if (history.answers == Answer.YES).any():
            yield board.spaces(False)(history).scores[history.available], board.positive[history.available]


def main():
    parser = arguments(__doc__, out="where the plot goes")
    parser.add_argument("--archive", nargs="+", action="append", required=True, metavar="ARCHIVE SCANNED [SPECIES]")
    args, figure = parser.parse_args(), Figure(figsize=(4.5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
    for archive, scanned, *species in args.archive:
        rounds = [r for one in species or [None] for r in scores_and_finds(Path(archive), Path(scanned), one)]
        scores, finds = (np.concatenate(part) for part in zip(*rounds, strict=True))
        bins = [(scores >= low) & (scores < high) for low, high in pairwise(EDGES)]
        points = [(scores[own].mean(), finds[own].mean(), own.sum()) for own in bins if own.sum() >= 10]
        print(
            Path(archive).name, f"sum of scores {scores.sum():.0f}, finds {finds.sum()}; score, share of finds, clips:"
        )
        print("  " + "; ".join(f"{score:.2f} {share:.2f} {count}" for score, share, count in points))
        axes.plot(*np.array(points)[:, :2].T, marker="o", label=Path(archive).name)
    axes.set(xlabel="Score", ylabel="Share that are finds", title="Unlabelled clips after 50 to 100 labels")
    axes.legend()
    figure.savefig(args.out, dpi=110)


if __name__ == "__main__":
    main()
