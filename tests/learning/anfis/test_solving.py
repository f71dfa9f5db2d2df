import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from mifuzzy.learning.anfis import solving
from mifuzzy.learning.anfis.rows import SLOT, Premises, Rows

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2, 80))
TARGETS = np.vstack([np.sin(X[0]) * X[1], X[0] ** 2]) + RANDOM.normal(0, 0.3, (2, 80))
ROWS = Rows((), X, X, np.vstack([X, np.ones(80)]), TARGETS, RANDOM.uniform(0.5, 2, 80))
SLOTS = [(0, 0, 0, -1, 0.8), (0, 1, 1, 0.3, 1.1), (1, 0, 0, 1, 0.6), (2, 1, -1, -0.2, 0.9)]
PREMISES = Premises(np.array(SLOTS, SLOT), ((), (), ()))


def test_the_lines_and_the_ridge_are_those_of_leave_one_out():
    fit = solving.solve(ROWS, PREMISES)
    peer = RidgeCV(solving._RIDGES, fit_intercept=False).fit(fit.design.T, (ROWS.roots * TARGETS).T)
    assert fit.ridge == pytest.approx(peer.alpha_)
    assert fit.lines.reshape(2, -1) == pytest.approx(peer.coef_)


def test_the_way_down_is_that_of_finite_differences():
    def cost(point):
        return solving.solve(ROWS, solving._at(PREMISES, point), 0.1).cost

    point, steps = solving._point(PREMISES), 1e-6 * np.eye(8)
    slopes = [(cost(point - step) - cost(point + step)) / 4e-6 for step in steps]
    _, descent = solving.normal_equations(ROWS, solving.solve(ROWS, PREMISES, 0.1))
    assert descent == pytest.approx(slopes, rel=1e-5)
