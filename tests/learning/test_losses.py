import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from mifuzzy.learning.losses import LogisticLoss, Loss, SoftmaxLoss, fit_head
from mifuzzy.learning.selection.calibration import calibrate

RANDOM = np.random.default_rng(0)
INPUTS = RANDOM.random((1, 6, 200)).astype("f")
WEIGHTS = RANDOM.uniform(0.2, 2, (1, 200)).astype("f")
SIGNAL = 4 * INPUTS[0, 0] - 3 * INPUTS[0, 1] + RANDOM.normal(size=200)


def test_a_squared_head_is_ridge_regression():
    head = fit_head(INPUTS, SIGNAL[None].astype("f"), WEIGHTS, Loss(), 0.7)
    reference = Ridge(alpha=0.7).fit(INPUTS[0].T, SIGNAL, WEIGHTS[0])
    np.testing.assert_allclose(head.scores(INPUTS)[0, 0], reference.predict(INPUTS[0].T), atol=0.01)


@pytest.mark.parametrize("cuts", [[0.5], [3.0], [-0.5, 0.5, 1.5]], ids=["two", "rare", "four"])
def test_a_logistic_head_is_logistic_regression(cuts):
    labels = np.digitize(SIGNAL, cuts)
    one_hot = (labels == np.arange(len(cuts) + 1)[:, None]).astype("f")
    targets, loss = (one_hot, SoftmaxLoss()) if len(cuts) > 1 else (one_hot[1:], LogisticLoss())
    head = fit_head(INPUTS, targets, WEIGHTS, loss, 0.5)
    reference = LogisticRegression(tol=1e-8).fit(INPUTS[0].T, labels, 2 * WEIGHTS[0])
    expected = reference.predict_proba(INPUTS[0].T).T[-len(targets) :]
    np.testing.assert_allclose(loss.expected(head.scores(INPUTS))[0], expected, atol=0.02)


def test_the_bias_makes_mean_probabilities_match_the_class_shares():
    targets, loss = np.eye(3)[np.digitize(SIGNAL, [0, 2])].T, SoftmaxLoss()
    scores = 3.0 * INPUTS[0, :3] + [[4], [0], [-3]]
    bias = calibrate(scores[None], targets, np.ones(200), loss, (1, 1)).bias[:, None]
    np.testing.assert_allclose(loss.expected(scores + bias).mean(1), targets.mean(1), atol=1e-3)
