"""How much a thing resembles the finds: a Gaussian process on embeddings."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .neighbours import Floats

MAX_REFERENCES = 2000
LABEL_NOISE = 0.25
SHARE_OF_TARGETS = 0.1  # among things that look like nothing labelled


@dataclass(frozen=True)
class Embeddings:
    vectors: Floats  # of length 1, or zeros
    sharpness: float  # how fast similarity falls with the angle between two

    def similarity(self, rows: NDArray[np.integer] | slice) -> Floats:
        """Of these to all, from 0 to 1."""
        similarity = self.vectors[rows] @ self.vectors.T
        similarity -= 1
        similarity *= self.sharpness
        return np.asarray(np.exp(similarity, out=similarity))


def likeness_and_novelty(
    embeddings: Embeddings, is_target: NDArray[np.bool_], trust: Floats, asked_at: NDArray[np.int32]
) -> tuple[Floats, Floats]:
    """For each embedding: how like the targets it is (about -0.1 to 0.9), and how unlike all that is labelled (0 to 1).

    `trust` is 0 for the unlabelled. Each is judged only by the labels that were given before its own.
    """
    from scipy.linalg import cholesky, solve_triangular
    from scipy.linalg.blas import strsm

    rows = np.flatnonzero(trust)
    rows = rows[np.argsort(-trust[rows], kind="stable")[:MAX_REFERENCES]]
    rows = rows[np.argsort(asked_at[rows], kind="stable")]
    if not len(rows):
        return np.zeros(len(trust), np.float32), np.ones(len(trust), np.float32)
    similarity = embeddings.similarity(rows)
    factor = cholesky(similarity[:, rows] + np.diag(LABEL_NOISE / trust[rows]), lower=True).astype(np.float32)
    surprises = solve_triangular(factor, is_target[rows] - np.float32(SHARE_OF_TARGETS), lower=True)
    # The same for every column of `similarity`. Transposed, BLAS can work in place on the largest array of a round.
    loadings = strsm(1.0, factor, similarity.T, side=1, lower=True, trans_a=True, overwrite_b=True).T
    # With references in the order of asking, a Cholesky factor's first rows are the model as it then stood.
    loadings *= asked_at[rows][:, None] < asked_at
    return surprises @ loadings, 1 - np.einsum("rq,rq->q", loadings, loadings)
