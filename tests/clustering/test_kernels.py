"""The passes, compiled and in NumPy, against the textbook formulas. All the data is simulated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mifuzzy.clustering import kernels
from mifuzzy.clustering.points import Points
from mifuzzy.clustering.space import Update, memberships_from, squared_distances

SHAPES = [(1, 1, 1), (127, 3, 2), (128, 4, 3), (300, 9, 7)]  # Rows, features and clusters.


def problem(n_rows, n_features, n_clusters):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(n_rows, n_features)), random.random(n_rows)
    centers = random.normal(size=(n_clusters, n_features))
    return X, weights, centers, ((X[:, None] - centers) ** 2).sum(axis=2)


def assert_pass(X, weights, centers, update, degrees, pulls, squared):
    pulls = pulls * weights[:, None]
    for compiled in (True, False):
        points = Points.in_memory(X, weights, compiled=compiled)
        inside = points.units.enter(centers)
        found, objective = points.partition(inside, update)
        assert_allclose(found, degrees, rtol=1e-10, atol=1e-200)
        assert objective == pytest.approx((pulls * squared).sum())
        moved = points.units.leave(points.step(inside, update).centers)
        assert_allclose(moved, pulls.T @ X / pulls.sum(axis=0)[:, None], atol=1e-11)


@pytest.mark.parametrize("m", [1.1, 1.5, 1.7, 2, 3, 40])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_fuzzy_pass_follows_the_update_equations(shape, m):
    X, weights, centers, squared = problem(*shape)
    expected = 1 / ((squared[:, :, None] / squared[:, None]) ** (1 / (m - 1))).sum(axis=2)
    assert_pass(X, weights, centers, Update(m), expected, expected**m, squared)
    assert_allclose(memberships_from(squared.T, m).T, expected)


@pytest.mark.parametrize("fuzzy_m", [0, 1.3])
@pytest.mark.parametrize("m", [1.4, 2])
def test_a_possibilistic_pass_follows_the_update_equations(m, fuzzy_m):
    X, weights, centers, squared = problem(200, 5, 3)
    scales = np.array([2.0, 5.0, 9.0])
    expected = 1 / (1 + (squared / scales) ** (1 / (m - 1)))
    shares = memberships_from(squared.T, fuzzy_m).T ** fuzzy_m if fuzzy_m else 1
    update = Update(fuzzy_m, m, scales)
    assert_pass(X, weights, centers, update, expected, shares * expected**m, squared)


@pytest.mark.parametrize(("m", "expected"), [(1, [1, 0]), (1.7, [0.5, 0.5])])
def test_a_tie_is_shared_unless_the_partition_is_hard(m, expected):
    points = Points.in_memory(np.zeros((1, 1)), np.ones(1))
    assert_allclose(points.partition(np.array([[-1.0], [1.0]]), Update(m))[0], [expected])


@pytest.mark.parametrize("exponent", [0.01, 0.7, 1, 1.43, 1000])
def test_powers_match_the_library(exponent):
    bases = np.r_[0, 1, np.geomspace(1e-40, 1, kernels.TILE - 4), 0.999, 1.5]
    powers = np.empty_like(bases)
    kernels._fill_powers(bases, float(exponent), powers)
    assert_allclose(powers, bases**exponent, rtol=1e-10, atol=1e-270)
    assert powers[:2].tolist() == [0, 1]


def test_distances_by_matrix_product_do_not_cancel():
    rows = np.array([[0.0], [1e9], [1e9 + 1]])
    assert_allclose(squared_distances(rows, rows), (rows - rows.T) ** 2, rtol=1e-12)
