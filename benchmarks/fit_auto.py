"""Fit the weights that `auto` starts from. Give it archives on which no target is reported."""

import importlib
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from rarefind.labels.entries import Answer
from rarefind.pipeline.loop.simulation import Game, play
from rarefind.pipeline.selectors.clues import CLUES
from rarefind.pipeline.selectors.space import History

from common import arguments, board_of

auto = importlib.import_module("rarefind.pipeline.selectors.auto")


def main():
    parser = arguments(__doc__)
    parser.add_argument("pairs", type=Path, nargs="+", metavar="ARCHIVE SCANNED")
    pairs, snapshots = parser.parse_args().pairs, []
    for archive, scanned in zip(pairs[::2], pairs[1::2], strict=True):
        board = board_of(scanned, archive)
        truth, order = board.truth, play(board, "auto", Game([], budget=375, as_lists=True), seed=0)
        for count in range(25, len(order) + 1, 50):
            (history := History(board.available.copy())).record(dict.fromkeys(order[:count]), truth[order[:count]])
            search = board.spaces(False)(history)
            clues = auto.shortlist_clues(search, 25, board.settings.lists.radius)[0]
            rows = search.available[clues.clips]
            snapshots.append((clues.values[rows], clues.regions.filled[rows], truth[clues.clips[rows]] >= Answer.HARD))
    values, filled, positive = (np.concatenate(part) for part in zip(*snapshots, strict=True))
    weights = np.array([auto.PRIOR[name] for name in CLUES])
    for _ in range(3):  # each clip is represented by its best region, which depends on the weights
        inputs = values[np.arange(len(values)), np.where(filled, values @ weights, -np.inf).argmax(axis=1)]
        model = LogisticRegression(C=0.7, max_iter=2000).fit(inputs[:, 1:], positive)
        weights = np.append(model.intercept_, model.coef_[0])
    print({name: round(float(weight), 2) for name, weight in zip(CLUES, weights, strict=True)})


if __name__ == "__main__":
    main()
