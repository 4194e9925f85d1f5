import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rarefind.models.detectors.head import REGULARISATION_C, fit_logistic


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_agrees_with_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    inputs, weights = rng.normal(size=(400, 8)).astype(np.float32), rng.choice([0.3, 1, 5], 400)
    is_positive = inputs @ rng.normal(size=8) + rng.normal(size=400) > 2
    peer = LogisticRegression(C=REGULARISATION_C, tol=1e-8).fit(inputs.astype(float), is_positive, weights)
    fitted = fit_logistic(inputs, is_positive, weights, np.zeros(9))
    assert fitted == pytest.approx(np.append(peer.coef_, peer.intercept_), abs=0.03)
