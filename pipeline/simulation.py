"""Playing selectors against known labels, through the same code that writes real lists."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..configs.io.errors import RarefindError, require_choice
from ..configs.io.tables import read_table, tidy_name, write_table
from ..configs.io.values import parse_number
from ..configs.settings import load_settings
from ..labels.entries import Answer, parse_answer
from .labelling import visit_logs
from .labelling.state import Labels
from .runtime.progress import progress
from .search import Search
from .selectors import SELECTORS, select
from .selectors.covering import METHODS, AssumptionChecks, check_assumptions
from .selectors.evidence import Evidence
from .selectors.neighbours import Floats

PRECISION_AT = (250, 500, 1000)
RECALLS = (0.5, 0.8, 0.9, 0.95, 0.98)
COLUMNS = [
    "selector", *(f"precision_at_{count}" for count in PRECISION_AT),
    *(f"labels_to_{r:.0%}"[:-1] for r in RECALLS), "area",
]  # fmt: skip
WITH_HARD = "+hard"  # the paper's ablation: this suffix lets hard positives into training
Truth = NDArray[np.int8]


@dataclass(frozen=True)
class Simulation:
    """`curves` has, for each selector and seed, how many positives were found after each label."""

    curves: dict[str, list[NDArray[np.int64]]]
    positives: int
    clips: int
    checks: AssumptionChecks | None

    def rows(self) -> list[dict[str, float | str | None]]:
        """Precision and area are means in percent. Labels are medians, and None where the budget ran out."""
        rows = []
        for name, curves in self.curves.items():
            precisions = [self._precision(curves, count) for count in PRECISION_AT]
            medians = (np.median([self.labels_to(curve, recall) for curve in curves]) for recall in RECALLS)
            labels = [round(median) if np.isfinite(median) else None for median in medians]
            area = round(float(np.mean([self.area(curve) for curve in curves])), 2)
            values: list[float | str | None] = [name, *precisions, *labels, area]
            rows.append(dict(zip(COLUMNS, values, strict=True)))
        return rows

    def _precision(self, curves: list[NDArray[np.int64]], count: int) -> float | None:
        if count > self.clips or any(len(curve) < count and curve[-1] < self.positives for curve in curves):
            return None
        return round(100 * float(np.mean([curve[:count][-1] for curve in curves])) / count, 1)

    def labels_to(self, curve: NDArray[np.int64], recall: float) -> float:
        place = int(curve.searchsorted(math.ceil(recall * self.positives - 1e-9)))
        return place + 1 if place < len(curve) else math.inf

    def area(self, curve: NDArray[np.int64]) -> float:
        """Under recall against the share asked. Past the budget, the rest are taken to come in random order."""
        rest = (self.clips - len(curve)) * (curve[-1] + self.positives) / 2
        return float(100 * (curve.sum() + rest) / self.positives / self.clips)

    def save(self, folder: Path) -> None:
        from .results.figures import recall_figure, save_figure

        write_table(folder / "simulation.csv", COLUMNS, (row.values() for row in self.rows()))
        save_figure(recall_figure(self.curves, self.positives), folder / "simulation.png")


@dataclass(frozen=True)
class Game:
    selectors: Sequence[str]
    seeds: int = 3
    count: int = 25  # labels in a list; 1 is one query at a time
    budget: int = 3000
    initial: int = 0  # random labels before the selector takes over


class TableEvidence(Evidence):
    """Rows of features. They have no neighbours in time, and the detector is a logistic regression on them."""

    def __init__(self, points: Floats, with_hard: bool = False) -> None:
        settings = load_settings()
        random_start = settings.lists.model_copy(update={"start": "random"})
        super().__init__(settings.model_copy(update={"lists": random_start}), points, np.ones(len(points), bool))
        self._least = Answer.HARD if with_hard else Answer.YES

    def compute_scores(self) -> Floats:
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import scale

        taught = (self.answers == Answer.NO) | (self.answers >= self._least)
        is_target, points = self.answers[taught] != Answer.NO, scale(self.points[:])
        if len(set(is_target)) < 2:
            return np.zeros(len(points))
        return np.asarray(LogisticRegression(max_iter=500).fit(points[taught], is_target).predict_proba(points)[:, 1])


def play(evidence: Evidence, truth: Truth, selector: str, game: Game, seed: int) -> list[int]:
    """The clips in the order asked. The selector sees an answer only once it has asked."""
    rng, order = np.random.default_rng(seed), list[int]()
    left = int(((truth >= Answer.HARD) & evidence.available).sum())
    while left and len(order) < game.budget:
        name, count = ("uniform", game.initial) if game.initial and not order else (selector, game.count)
        picks = select(name, evidence, min(count, game.budget - len(order)), rng)
        answers = truth[[pick.clip for pick in picks]]
        evidence.record(picks, answers.tolist())
        evidence.retrain()
        order += [pick.clip for pick in picks]
        left -= int((answers >= Answer.HARD).sum())
    return order


def simulate(make: Callable[..., Evidence], truth: Truth, game: Game) -> Simulation:
    for name in game.selectors:
        require_choice(name.removesuffix(WITH_HARD), SELECTORS, "selector")
    if min(game.seeds, game.count, game.budget) < 1 or game.initial < 0:
        raise RarefindError("Seeds, count and budget must be at least 1, and initial at least 0. Correct them.")
    blank = make()
    positive = (truth >= Answer.HARD) & blank.available
    if not positive.any():
        raise RarefindError("The known labels have no positive, so there is nothing to find. Check the label column.")
    covers = any(name in METHODS[1:] for name in game.selectors)
    curves: dict[str, list[NDArray[np.int64]]] = {name: [] for name in game.selectors}
    with progress("Simulating", len(curves) * game.seeds) as advance:
        for name, runs in curves.items():
            is_random = game.initial or name == "uniform" or blank.settings.lists.start == "random"
            for seed in range(game.seeds):
                if is_random or not runs:
                    evidence = make(with_hard=name.endswith(WITH_HARD))
                    if covers:
                        evidence.radii = blank.radii
                    curve = positive[play(evidence, truth, name.removesuffix(WITH_HARD), game, seed)].cumsum()
                runs.append(curve)  # with no chance in it, every seed gives the same
                advance(1)
    checks = check_assumptions(blank.points, blank.radii, positive, np.ones_like(positive)) if covers else None
    return Simulation(curves, int(positive.sum()), int(blank.available.sum()), checks)


def read_truth(labels: Labels, path: Path) -> Truth:
    """A visit log in which every clip that no row touches is a no."""
    timeline, table = labels.timeline, read_table(path, visit_logs.LAYOUTS, visit_logs.ALIASES)
    truth = np.full(timeline.clip_count, Answer.NO, np.int8)
    for row in table.rows:
        answer = row.parse("label", parse_answer) if "label" in table.headings else Answer.YES
        for video, span in visit_logs.spans_of(row, table, timeline) if answer else []:
            clips = timeline.clips_in(video.id, *span)
            truth[clips] = np.maximum(truth[clips], answer or 0)
    return truth


def simulate_project(labels: Labels, truth: Path, game: Game) -> Simulation:
    return simulate(partial(Search, labels, pretend=True), read_truth(labels, truth), game)


def simulate_table(path: Path, label_column: str, positive: str | None, game: Game) -> Simulation:
    """Every other column that starts with a number is a feature, apart from an `id`."""
    label = tidy_name(label_column)
    table = read_table(path, [{label}])
    features = [
        name
        for name in table.headings
        if name not in (label, "id") and table.rows and not table.rows[0][name][:1].isalpha()
    ]
    if not features:
        raise RarefindError(f"{path} has no rows, or no columns of numbers beside {label_column}. Add the features.")
    points = np.array([[row.require(name, parse_number) for name in features] for row in table.rows])
    if positive is None:
        answers = [row.require(label, parse_answer) for row in table.rows]
    else:
        answers = [Answer.YES if row[label].casefold() == positive.casefold() else Answer.NO for row in table.rows]
    return simulate(partial(TableEvidence, points), np.array(answers, np.int8), game)
