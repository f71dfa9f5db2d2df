"""Fuzzy and possibilistic c-means. Blobs are simulated."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import mifuzzy as mf

IRIS, SPECIES = load_iris(return_X_y=True)
DIGITS, NUMERALS = load_digits(return_X_y=True)
CORNERS = np.array([[0, 0], [10, 0], [0, 10]])
BLOBS, BLOB = make_blobs(300, centers=CORNERS, random_state=0)
both = pytest.mark.parametrize("estimator", [mf.FuzzyCMeans, mf.PossibilisticCMeans])
pytestmark = pytest.mark.filterwarnings("error::mifuzzy.MifuzzyWarning", "error::RuntimeWarning")


@parametrize_with_checks(
    [mf.FuzzyCMeans(n_init=2, max_clusters=4), mf.PossibilisticCMeans(n_init=2, max_clusters=4)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Repeated rows change the seeds drawn."
    },
    xfail_strict=False,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_iris_has_its_well_known_centres():
    model = mf.FuzzyCMeans(3, tol=1e-8).fit(IRIS)
    expected = [[5.00, 3.41, 1.48, 0.25], [5.89, 2.76, 4.36, 1.40], [6.78, 3.05, 5.65, 2.05]]
    assert model.m_ == 2
    assert_allclose(np.array(sorted(model.cluster_centers_.tolist())), expected, atol=0.006)
    assert model.objective_ == pytest.approx(60.5057, abs=1e-3)
    assert model.score(IRIS) == pytest.approx(-model.objective_)


@pytest.mark.parametrize("m", [1.7, 2])
def test_a_given_partition_follows_the_plain_iteration(m):
    start = np.random.default_rng(0).dirichlet(np.ones(3), len(IRIS))
    memberships = start
    for _ in range(6):
        centers = (memberships**m).T @ IRIS / (memberships**m).sum(axis=0)[:, None]
        memberships = cdist(IRIS, centers) ** (-2 / (m - 1))
        memberships /= memberships.sum(axis=1, keepdims=True)
    model = mf.FuzzyCMeans(m=m, init=start, max_iter=5, tol=0).fit(IRIS)
    assert (model.n_iter_, model.n_clusters_) == (5, 3)
    assert_allclose(model.cluster_centers_, centers, atol=1e-10)
    assert_allclose(model.memberships_, memberships, atol=1e-10)


def test_weights_are_repeats():
    counts = np.random.default_rng(0).integers(0, 4, len(IRIS))
    model = mf.FuzzyCMeans(init=IRIS[[0, 50, 100]])
    weighted = model.fit(IRIS, sample_weight=counts).cluster_centers_
    assert_allclose(weighted, model.fit(np.repeat(IRIS, counts, axis=0)).cluster_centers_)


@both
def test_a_row_of_weight_zero_takes_no_cluster(estimator):
    rows = np.vstack([[1e6, 1e6], BLOBS])
    model = estimator(3).fit(rows, sample_weight=np.r_[0, np.ones(len(BLOBS))])
    assert cdist(CORNERS, model.cluster_centers_).min(axis=1).max() < 0.4


def test_bags_have_their_instances_clustered_and_may_be_weighted_whole():
    bags, weights = mf.Bags(IRIS, np.arange(0, 151, 10)), np.arange(1, 16)
    expected = mf.FuzzyCMeans(3).fit_transform(IRIS, sample_weight=np.repeat(weights, 10))
    assert_array_equal(mf.FuzzyCMeans(3).fit_transform(bags, sample_weight=weights), expected)


def test_m_of_one_is_k_means():
    start = IRIS[[0, 50, 100]]
    model, peer = mf.FuzzyCMeans(m=1, init=start).fit(IRIS), KMeans(3, init=start, tol=0).fit(IRIS)
    assert mf.partition_kind(model.memberships_) == "hard"
    assert_allclose(model.cluster_centers_, peer.cluster_centers_)


def test_m_just_above_one_is_finite_and_nearly_hard():
    model = mf.FuzzyCMeans(3, m=1.001).fit(IRIS)
    assert mf.partition_coefficient(model.memberships_) > 0.999
    assert adjusted_rand_score(model.labels_, mf.FuzzyCMeans(3, m=1).fit_predict(IRIS)) == 1


def test_a_large_m_shares_rows_evenly():
    memberships = mf.FuzzyCMeans(3, m=200, tol=0, max_iter=5).fit_transform(BLOBS)
    assert_allclose(np.median(memberships, axis=0), 1 / 3, atol=0.01)


def test_a_centre_that_starts_with_no_rows_is_put_to_use():
    model = mf.FuzzyCMeans(m=1, init=[[0, 0], [5, 5], [900, 900]]).fit(BLOBS)
    assert adjusted_rand_score(BLOB, model.labels_) == 1


@both
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_row_on_a_centre_has_membership_one(estimator, dtype):
    model = estimator(3, m=1.7).fit(IRIS.astype(dtype))
    memberships = model.transform(model.cluster_centers_)
    assert memberships.dtype == model.memberships_.dtype == dtype
    assert_array_equal(memberships.diagonal(), 1)


@both
@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-12,
        lambda X: X * 1e200,
        lambda X: (X * 1e-25).astype(np.float32),
        lambda X: X + 1e9,
        lambda X: np.column_stack([X, np.full(len(X), 1.7e18)]),
        np.asfortranarray,
    ],
)
def test_units_and_layout_do_not_change_the_partition(estimator, change):
    model = estimator(3, n_init=1).fit(change(IRIS))
    assert_allclose(model.memberships_, estimator(3, n_init=1).fit_transform(IRIS), atol=1e-4)
    assert_allclose(model.transform(change(IRIS)), model.memberships_, atol=1e-5)


@both
@pytest.mark.parametrize("spread", [1, 3])
def test_many_blobs_keep_distinct_centres(estimator, spread):
    X, y = make_blobs(1500, 8, centers=25, cluster_std=spread, random_state=0)
    model = estimator(25).fit(X)
    assert pdist(model.cluster_centers_).min() > 3
    assert adjusted_rand_score(y, model.labels_) > 0.85


def test_m_is_lowered_further_when_only_some_centres_merge():
    sizes, spreads = [600, 300, 100, 50, 50, 400], [8, 5, 4, 9, 3, 7]
    X, _ = make_blobs(sizes, 30, cluster_std=spreads, random_state=1)
    assert pdist(mf.FuzzyCMeans(6).fit(X).cluster_centers_).min() > 3


def test_digits_keep_distinct_centres():
    model = mf.FuzzyCMeans(10).fit(DIGITS)
    assert 1.1 < model.m_ < 1.4
    assert adjusted_rand_score(NUMERALS, model.labels_) > 0.63


@both
def test_an_m_that_merges_centres_is_answered_with_one_that_does_not(estimator):
    with pytest.warns(mf.MifuzzyWarning, match="merged.*m=2 is too fuzzy") as caught:
        estimator(10, m=2, n_init=2).fit(DIGITS)
    safe = float(re.search(r"Use m=([\d.]+),", str(caught[0].message))[1])
    assert adjusted_rand_score(NUMERALS, estimator(10, m=safe).fit_predict(DIGITS)) > 0.55


@pytest.mark.parametrize(
    "index", ["fuzzy_silhouette", "xie_beni", "partition_coefficient", "partition_entropy"]
)
def test_each_index_counts_the_blobs(index):
    model = mf.FuzzyCMeans(validity=index).fit(BLOBS)
    assert model.n_clusters_ == 3
    given = {"fuzzy_silhouette": (BLOBS, model.memberships_)}
    given["xie_beni"] = (BLOBS, model.memberships_, model.cluster_centers_)
    value = getattr(mf, index)(*given.get(index, (model.memberships_,)))
    assert model.validity_scores_[3] == pytest.approx(value, rel=0.01)


def test_the_count_goes_on_while_it_improves():
    X, _ = make_blobs(1000, 8, centers=25, cluster_std=0.5, random_state=0)
    assert mf.FuzzyCMeans().fit(X).n_clusters_ == 25


@both
def test_identical_rows_are_one_cluster(estimator):
    assert_array_equal(estimator().fit_transform(np.ones((20, 2))), np.ones((20, 1)))
    two_kinds = np.repeat([[0.0], [5.0]], 10, axis=0)
    assert_allclose(np.sort(estimator(2).fit_transform(two_kinds)), [[0, 1]] * 20, atol=1e-9)


@both
@pytest.mark.parametrize(
    ("options", "rows", "message"),
    [
        ({"m": 0.8}, IRIS, "m must be"),
        ({"n_clusters": 5}, IRIS[:3], "5 clusters from 3 row"),
        ({"n_clusters": 10**12}, IRIS, "from 150 row"),
        ({"n_clusters": 5}, np.tile(IRIS[:3], (9, 1)), "5 clusters from 3 distinct"),
        ({"init": "kmeans++"}, IRIS, "Did you mean"),
        ({"n_clusters": 3, "init": np.full((3, 150), 0.5)}, IRIS, r"partition of shape \(150, 3\)"),
        ({"init": IRIS[[0, 0]]}, IRIS, "identical"),
        ({"init": np.eye(3)[SPECIES // 2]}, IRIS, "Cluster 2 of init is empty"),
    ],
)
def test_what_cannot_be_done_is_refused(estimator, options, rows, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        estimator(**options).fit(rows)


def test_stopping_short_is_reported():
    with pytest.warns(ConvergenceWarning, match="after 2 iterations"):
        mf.FuzzyCMeans(m=2, init=IRIS[[0, 50, 51]], max_iter=2).fit(IRIS)


@both
@pytest.mark.parametrize("random_state", [None, 3])
def test_the_global_generator_is_left_alone(estimator, random_state):
    before = np.random.get_state()  # noqa: NPY002
    estimator(random_state=random_state, max_clusters=3).fit(BLOBS)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


def test_columns_are_matched_by_name_and_empty_cells_filled():
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    gappy = frame.assign(b=frame["b"].mask(frame.index == 7))
    model = mf.FuzzyCMeans(3, missing="median").fit(gappy)
    assert_allclose(model.transform(gappy[list("dcba")].assign(note="x")), model.memberships_)
    assert_allclose(model.transform(gappy.fillna(3.0)), model.memberships_)


@pytest.mark.parametrize("compete", [True, False])
@pytest.mark.parametrize(
    "outliers",
    [
        [[40, 40]],
        [[1e5, -1e5]],
        [[500, 500], [501, 500], [-3000, 20]],
        np.random.default_rng(0).uniform(50, 300, (15, 2))
        * np.tile([[1, -1], [-1, 1], [1, 1]], (5, 1)),
    ],
)
def test_an_outlier_is_typical_of_no_cluster(outliers, compete):
    model = mf.PossibilisticCMeans(3, compete=compete).fit(np.vstack([outliers, BLOBS]))
    assert model.memberships_[: len(outliers)].max() < 0.01
    assert cdist(CORNERS, model.cluster_centers_).min(axis=1).max() < 0.4
    assert_allclose(model.radii_, 2**0.5, rtol=0.15)
    assert mf.partition_kind(model.memberships_) == "possibilistic"


def test_outliers_are_not_counted_as_clusters():
    assert mf.PossibilisticCMeans().fit(np.vstack([BLOBS, [[900, 900]]])).n_clusters_ == 3


def test_a_small_tight_cluster_is_not_taken_for_outliers():
    rows = np.vstack([BLOBS, BLOBS[BLOB == 0][:10] + 60])
    assert mf.PossibilisticCMeans(4).fit_transform(rows)[-10:].max(axis=1).mean() > 0.4


def test_without_competition_centres_are_means_by_typicality():
    model = mf.PossibilisticCMeans(3, compete=False, tol=1e-10).fit(BLOBS)
    expected = 1 / (1 + (cdist(BLOBS, model.cluster_centers_) / model.radii_) ** 2)
    assert_allclose(model.memberships_, expected)
    means = (expected**2).T @ BLOBS / (expected**2).sum(axis=0)[:, None]
    assert_allclose(model.cluster_centers_, means, atol=1e-8)


def test_competition_keeps_overlapping_clusters_apart():
    with pytest.warns(mf.MifuzzyWarning, match="compete=True"):
        mf.PossibilisticCMeans(3, compete=False).fit(IRIS)
    with warnings.catch_warnings(action="error"):
        assert adjusted_rand_score(SPECIES, mf.PossibilisticCMeans(3).fit_predict(IRIS)) > 0.7


def test_a_frame_of_centres_is_matched_by_name():
    rows = pd.DataFrame({"a": [0.0, 1, 9, 10], "b": [50.0, 51, 0, 1]})
    start = pd.DataFrame({"b": [0, 50], "name": ["right", "left"], "a": [9, 0]})
    assert mf.FuzzyCMeans(init=start).fit(rows).labels_.tolist() == [1, 1, 0, 0]
