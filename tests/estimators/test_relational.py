"""Blobs are simulated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import mifuzzy as mf

IRIS, SPECIES = load_iris(return_X_y=True)
BLOBS, BLOB = make_blobs(120, centers=[[0, 0], [10, 0], [0, 10], [10, 10]], random_state=0)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def expected_failures(estimator):
    failures = {"check_sample_weight_equivalence_on_dense_data": "Repeats change the seeds drawn."}
    if estimator.metric == "precomputed":
        failures["check_clustering"] = "It passes features, whatever the metric."
        failures["check_estimators_nan_inf"] = "Its matrix is refused for its width first."
    return failures


@parametrize_with_checks(
    [mf.RelationalCMeans(2, n_init=2), mf.RelationalCMeans(2, metric="cityblock", n_init=2)],
    expected_failed_checks=expected_failures,
    xfail_strict=False,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("m", [1, 1.7, 2])
def test_euclidean_distances_give_fuzzy_c_means(m):
    options = {"m": m, "init": np.eye(3)[SPECIES], "tol": 1e-10}
    weights = np.random.default_rng(0).random(len(IRIS))
    expected = mf.FuzzyCMeans(**options).fit(IRIS, sample_weight=weights)
    model = mf.RelationalCMeans(**options).fit(cdist(IRIS, IRIS), sample_weight=weights)
    assert_allclose(model.memberships_, expected.memberships_, atol=1e-8)
    assert (model.spread_, model.objective_) == (0, pytest.approx(expected.objective_))
    assert_allclose(model.medoids_, cdist(expected.cluster_centers_, IRIS).argmin(axis=1))
    new = IRIS[::10] + 0.31
    assert_allclose(model.transform(cdist(new, IRIS)), expected.transform(new), atol=1e-8)


def test_auto_m_agrees_with_the_points_it_cannot_see():
    X = load_digits().data[:400]
    model = mf.RelationalCMeans(10, n_init=2).fit(cdist(X, X))
    assert model.m_ == mf.FuzzyCMeans(10, n_init=2).fit(X).m_ < 1.5


@pytest.mark.parametrize("metric", ["sqeuclidean", "cityblock", "chebyshev"])
def test_non_euclidean_dissimilarities_give_a_fuzzy_partition(metric):
    objects = np.vstack([BLOBS, BLOBS[:5]])  # With copies, whose dissimilarity is 0.
    matrix = cdist(objects, objects, metric)
    with np.errstate(all="raise", under="ignore"):
        model = mf.RelationalCMeans().fit(matrix)
    assert adjusted_rand_score(BLOB, model.labels_[:120]) == 1
    assert model.spread_ > 0 or metric == "cityblock"
    assert mf.partition_kind(model.memberships_) == "fuzzy"
    assert_allclose(model.transform(matrix), model.memberships_, atol=1e-8)
    assert_allclose(model.memberships_[:5], model.memberships_[120:])
    assert_allclose(mf.RelationalCMeans(metric=metric).fit_transform(objects), model.memberships_)


def test_dissimilarities_that_are_only_noisy_ranks_still_cluster():
    random = np.random.default_rng(0)
    matrix = np.triu(random.integers(1, 6, (120, 120)) + 2 * (BLOB[:, None] != BLOB), 1)
    assert adjusted_rand_score(BLOB, mf.RelationalCMeans(4).fit_predict(matrix + matrix.T)) == 1


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_a_metric_with_estimated_parts_is_fixed_by_the_fit(metric):
    model = mf.RelationalCMeans(3, metric=metric).fit(IRIS)
    assert_allclose(model.transform(IRIS[:9]), model.memberships_[:9], atol=1e-8)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (IRIS, "square"),
        ([[0, 1, 2], [1, 0, 2], [3, 2, 0]], "not symmetric: row 2, column 0"),
        ([[1, 0.5], [0.5, 1]], "similarities"),
        ([[0, -1], [-1, 0]], "row 0, column 1 is -1"),
        ([[0, np.nan], [np.nan, 0]], "row 0, column 1 is NaN"),
    ],
)
def test_what_is_not_a_dissimilarity_is_refused(matrix, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        mf.RelationalCMeans(2).fit(matrix)
