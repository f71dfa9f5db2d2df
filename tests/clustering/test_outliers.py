"""Stray rows, beside three simulated groups."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import mifuzzy as mf

CORNERS = [[0, 0], [10, 0], [5, 9]]
ROWS, GROUP = make_blobs(150, centers=CORNERS, random_state=0)
pytestmark = pytest.mark.filterwarnings("error::mifuzzy.MifuzzyWarning")


@pytest.mark.parametrize("n_clusters", ["auto", 3])
@pytest.mark.parametrize(
    "strays",
    [
        [[1000, 0]],
        [[-9999, 3], [-9999, 4]],
        [[1e9, 0], [0, -1e5], [-300, 50]],
        np.random.default_rng(0).normal(0, 3000, (8, 2)),
    ],
)
def test_far_rows_leave_the_centres_where_they_were(strays, n_clusters):
    with pytest.warns(mf.MifuzzyWarning, match="far from all the others: 0"):
        model = mf.FuzzyCMeans(n_clusters).fit(np.vstack([strays, ROWS]))
    assert model.outliers_.tolist() == list(range(len(strays)))
    clean = mf.FuzzyCMeans(3).fit(ROWS).cluster_centers_
    assert_allclose(np.sort(model.cluster_centers_, axis=0), np.sort(clean, axis=0), atol=0.01)
    assert_allclose(model.memberships_.sum(axis=1), 1)


@pytest.mark.parametrize("far", [1e3, 1e9])
def test_a_far_object_takes_no_relational_cluster(far):
    rows = np.vstack([ROWS, [far, 0]])
    with pytest.warns(mf.MifuzzyWarning, match="150"):
        model = mf.RelationalCMeans().fit(cdist(rows, rows))
    assert adjusted_rand_score(GROUP, model.labels_[:150]) == 1
    assert model.objective_ == pytest.approx(mf.FuzzyCMeans(3).fit(ROWS).objective_, rel=1e-4)
    assert_allclose(model.transform(cdist(ROWS, rows)), model.memberships_[:150], atol=1e-8)


def test_a_far_row_that_a_farther_one_kept_out_of_the_sample_is_found():
    rows = np.vstack([make_blobs(9000, centers=CORNERS, random_state=0)[0], [1e9, 0], [0, 1e4]])
    with pytest.warns(mf.MifuzzyWarning):
        assert mf.FuzzyCMeans(3).fit(rows).outliers_.tolist() == [9000, 9001]


def test_a_given_partition_survives_trimming():
    with pytest.warns(mf.MifuzzyWarning):
        model = mf.FuzzyCMeans(init=np.eye(3)[[*GROUP, 0]]).fit(np.vstack([ROWS, [1e5, 0]]))
    assert adjusted_rand_score(GROUP, model.labels_[:150]) == 1


def test_a_long_tail_and_a_small_distant_group_are_no_outliers():
    tail = np.exp(np.linspace(0, 3, 300) ** 2)[:, None]
    assert not len(mf.FuzzyCMeans(8).fit(tail).outliers_)
    labels = mf.FuzzyCMeans().fit_predict(np.vstack([ROWS, ROWS[GROUP == 0][:4] + 500]))
    assert sorted(np.bincount(labels)) == [4, 50, 50, 50]


def test_trimming_can_be_turned_off():
    labels = mf.FuzzyCMeans(trim=False).fit_predict(np.vstack([ROWS, [1000, 0]]))
    assert sorted(np.bincount(labels)) == [1, 50, 50, 50]
