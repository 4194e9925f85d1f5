import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rarefind.models.detectors.head import Head, Regions, load_head, save_head, train_head
from rarefind.models.detectors.logistic import fit_logistic
from rarefind.models.regions import EMBEDDING_SIZE

from made_up import made_up_regions


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_agrees_with_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    inputs, weights = rng.normal(size=(400, 8)).astype(np.float32), rng.choice([0.3, 1, 5], 400)
    is_positive = inputs @ rng.normal(size=8) + rng.normal(size=400) > 2
    peer = LogisticRegression(C=12, tol=1e-8).fit(inputs.astype(float), is_positive, weights)
    with_ones = np.column_stack([inputs, np.ones(400, np.float32)])
    fitted = fit_logistic(with_ones, is_positive, np.zeros(9), [1 / 12] * 8 + [0], weights)
    assert fitted == pytest.approx(np.append(peer.coef_, peer.intercept_), abs=0.03)


def test_with_no_labels_the_fit_is_its_prior():
    assert fit_logistic(np.zeros((0, 2), np.float32), np.zeros(0, bool), np.array([2.0, -1]), 1).tolist() == [2, -1]


def test_close_ups_tell_apart_what_the_small_crops_cannot():
    regions = made_up_regions(40, dict.fromkeys(range(40), "blob"), close_ups={n: "ab"[n % 2] for n in range(40)})
    head = train_head(regions[np.arange(0, 20, 2)], regions[np.arange(1, 20, 2)], regions[np.arange(0)])
    logits = head.logits(regions)[20:, 0]
    assert logits[::2].min() > 0 > logits[1::2].max()
    which = regions.filled
    weights = np.append(head.embedding_weights, [head.strength_weight, head.bias])
    assert head.logits(regions)[which] == pytest.approx(regions.inputs(which) @ weights, abs=1e-3)


def test_a_head_saved_before_there_were_close_ups_ignores_them(tmp_path):
    save_head(Head(np.random.default_rng(0).normal(size=EMBEDDING_SIZE), 2, -3), tmp_path / "head.npz", "features")
    head, regions = load_head(tmp_path / "head.npz", "features"), made_up_regions(3, {1: "bird"}, close_ups={1: "a"})
    without = Regions(regions.records, regions.strengths, np.zeros_like(regions.details))
    assert (head.strength_weight, head.bias) == (2, -3)
    assert np.array_equal(head.logits(regions), head.logits(without))
