"""The default detector's second stage: a linear head on cached regions, trained from clip labels alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...configs.io.errors import RarefindError
from ...configs.io.files import MEGABYTE, replacing, require_small
from ..regions import EMBEDDING_SIZE, Floats, Records, embeddings_of, share_of_smaller

REGULARISATION_C = 12.0
STRENGTH_SCALE = 0.5  # beside a look of length 1, so that the penalty treats the two alike
MAX_NEGATIVE_REGIONS = 30_000
UNTRAINED_SLOPE, UNTRAINED_BIAS = 4.0, -4.0
EARLIER_HEAD_WORTH_CLIPS = 20
BLOCK_REGIONS = 512  # small enough to stay in the processor's cache
Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Regions:
    """Some clips' regions, with how strong each is for its camera. Both arrays are (clips, slots)."""

    records: Records
    strengths: Floats  # the logarithm of the change, over that of a quiet clip

    @property
    def filled(self) -> NDArray[np.bool_]:
        return np.asarray(self.records["change"] > 0)

    def inputs(self, which: NDArray[np.bool_]) -> Floats:
        return np.hstack([embeddings_of(self.records[which]), STRENGTH_SCALE * self.strengths[which][:, None]])

    def same_place_as(self, slots: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Each clip's regions that lie where its chosen one does: other views of the same thing."""
        boxes = self.records["box"]
        return self.filled & (share_of_smaller(boxes, boxes[np.arange(len(boxes)), slots][:, None]) > 0.25)


@dataclass(frozen=True)
class Head:
    embedding_weights: Floats | None  # None before there is anything to learn from: strength alone then ranks
    strength_weight: float = UNTRAINED_SLOPE
    bias: float = UNTRAINED_BIAS

    def logits(self, regions: Regions) -> Floats:
        filled = regions.filled
        logits = np.where(filled, self.strength_weight * regions.strengths + self.bias, -np.inf).astype(np.float32)
        if self.embedding_weights is not None and filled.any():
            records = regions.records[filled]
            blocks = (records[first : first + BLOCK_REGIONS] for first in range(0, len(records), BLOCK_REGIONS))
            logits[filled] += np.concatenate([embeddings_of(block) @ self.embedding_weights for block in blocks])
        return logits

    def blended(self, earlier: "Head", easy_clips: int) -> "Head":
        """An earlier project's head rules at first, and gives way as this project's own finds come in."""
        if self.embedding_weights is None or earlier.embedding_weights is None:
            return earlier
        share = easy_clips / (easy_clips + EARLIER_HEAD_WORTH_CLIPS)
        return Head(
            share * self.embedding_weights + (1 - share) * earlier.embedding_weights,
            share * self.strength_weight + (1 - share) * earlier.strength_weight,
            share * self.bias + (1 - share) * earlier.bias,
        )


def train_head(easy: Regions, rejected: Regions, quiet: Regions, examples: Regions | None = None) -> Head:
    """Nobody draws a box: the strongest region of an easy clip is taken for the target, then chosen again.

    All regions of `rejected` and `quiet` clips are negatives, and all those of `examples` (photos) positives.
    """
    negatives = [regions.inputs(_at_most(regions, MAX_NEGATIVE_REGIONS)) for regions in (rejected, quiet)]
    given = [examples.inputs(examples.filled)] if examples else []
    head = Head(None)
    if not (easy.filled.any() or given) or not sum(map(len, negatives)):
        return head
    chosen, fitted = None, np.zeros(EMBEDDING_SIZE + 2)
    for _ in range(2):
        best = easy.same_place_as((head.logits(easy) + 2 * easy.strengths).argmax(axis=1))
        if chosen is not None and (best == chosen).all():
            break
        chosen = best
        positives = np.vstack([easy.inputs(chosen), *given])
        inputs = np.vstack([positives, *negatives])
        counts = [len(positives), *map(len, negatives)]
        # Nobody has looked at the quiet clips, so they count for less. A few positives must still be heard.
        weights = np.repeat([max(1.0, 20 / len(positives)), 1.0, 0.3], counts)
        fitted = fit_logistic(inputs, np.repeat([True, False, False], counts), weights, fitted)
        head = Head(fitted[:-2].astype(np.float32), max(0.0, float(fitted[-2]) * STRENGTH_SCALE), float(fitted[-1]))
    return head


def fit_logistic(inputs: Floats, is_positive: NDArray[np.bool_], weights: Doubles, start: Doubles) -> Doubles:
    """The coefficients, then the bias. Importing scikit-learn for this would take longer than the rest of a round."""
    from scipy.optimize import minimize
    from scipy.special import expit

    shares, penalty = weights / weights.sum(), 1 / (REGULARISATION_C * weights.sum())

    def loss_and_gradient(fitted: Doubles) -> tuple[float, Doubles]:
        coefficients = fitted[:-1]
        logits = inputs @ coefficients.astype(inputs.dtype) + fitted[-1]
        loss = (shares * np.logaddexp(0, np.where(is_positive, -logits, logits))).sum()
        errors = shares * (expit(logits) - is_positive)
        gradient = errors.astype(inputs.dtype) @ inputs + penalty * coefficients
        return loss + penalty * np.square(coefficients).sum() / 2, np.append(gradient, errors.sum())

    options = {"maxiter": 300, "maxls": 50, "gtol": 1e-4, "ftol": 1e-14}
    return np.asarray(minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, options=options).x)


def _at_most(regions: Regions, count: int) -> NDArray[np.bool_]:
    """The strongest regions, which are the ones that could be taken for the target."""
    filled = regions.filled
    return (
        filled if filled.sum() <= count else filled & (regions.strengths >= np.sort(regions.strengths[filled])[-count])
    )


def save_head(head: Head, path: Path, features: str) -> None:
    """`features` names the backbone's weights and the recipe, so that the head is never used on others."""
    assert head.embedding_weights is not None
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, weights=np.append(head.embedding_weights, [head.strength_weight, head.bias]), features=features)


def load_head(path: Path, features: str) -> Head:
    require_small(path, MEGABYTE)
    try:
        with path.open("rb") as file, np.load(file) as stored:
            weights, trained_on = stored["weights"].astype(np.float32), str(stored["features"])
    except Exception as error:  # numpy and zipfile raise half a dozen kinds
        raise RarefindError(f"{path} is not a trained head. Give the folder of an earlier project.") from error
    if trained_on != features or weights.shape != (EMBEDDING_SIZE + 2,):
        raise RarefindError(
            f"{path} was trained on other features ({trained_on}) than this project's ({features}). "
            "Scan both projects with the same backbone and the same version of rarefind."
        )
    return Head(weights[:-2], float(weights[-2]), float(weights[-1]))
