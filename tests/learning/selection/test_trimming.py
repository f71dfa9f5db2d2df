"""Regression targets that are far from the rest. All the data is simulated."""

import warnings

import numpy as np
import pytest

import mifuzzy as mf

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.uniform(size=(2, 400, 4))
Y = 100 + 40 * X[:, 0] + RANDOM.normal(size=400)


@pytest.mark.parametrize("consequent", ["constant", "linear"])
@pytest.mark.parametrize(("count", "factor"), [(1, 100), (1, 0.01), (8, 10), (3, -80)])
def test_mistyped_targets_cost_nothing_and_are_counted(consequent, count, factor):
    typed = np.where(np.arange(400) < count, factor * Y, Y)
    with pytest.warns(mf.MifuzzyWarning, match=f"leaves out {count} target"):
        model = mf.NeuroFuzzyRegressor(consequent=consequent).fit(X, typed)
    assert np.abs(model.predict(NEW) - 100 - 40 * NEW[:, 0]).mean() < 0.5


@pytest.mark.parametrize(
    "truth", [lambda x: 1000 * (x[:, 1] > 0.96) + x[:, 0], lambda x: np.exp(9 * x[:, 0] * x[:, 1])]
)
def test_rare_large_targets_that_the_features_explain_are_kept(truth):
    with warnings.catch_warnings(action="error", category=mf.MifuzzyWarning):
        assert mf.NeuroFuzzyRegressor().fit(X, truth(X)).score(NEW, truth(NEW)) > 0.8
