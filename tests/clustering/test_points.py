"""Clustering over shards: on threads, from disk and elsewhere. All the data is simulated."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs

import mifuzzy as mf
from mifuzzy.runtime.shards import LocalShards, Shards, placing

X, Y = make_blobs(40_000, 32, centers=3, cluster_std=4, random_state=0)  # Several shards.
WEIGHTS = np.random.default_rng(0).random(len(X))


def fit(rows, estimator=mf.FuzzyCMeans, **options):
    return estimator(3, n_init=2, **options).fit(rows, sample_weight=WEIGHTS)


@pytest.mark.parametrize("estimator", [mf.FuzzyCMeans, mf.PossibilisticCMeans])
def test_threads_do_not_change_the_result(estimator):
    serial, threaded = fit(X, estimator, n_jobs=1), fit(X, estimator, n_jobs=3)
    assert_array_equal(serial.cluster_centers_, threaded.cluster_centers_)
    assert_array_equal(serial.memberships_, threaded.memberships_)


def test_every_shard_counts_with_its_own_weights():
    model = fit(X, m=2, tol=1e-10)
    pulls = model.memberships_**2 * WEIGHTS[:, None]
    assert_allclose(model.cluster_centers_, pulls.T @ X / pulls.sum(axis=0)[:, None], atol=1e-7)


def test_a_mapped_array_is_not_copied(tmp_path):
    wide = np.tile(X.astype(np.float32), 12)
    np.save(tmp_path / "rows.npy", wide)
    expected = fit(wide, m=2)
    tracemalloc.start()
    model = fit(np.load(tmp_path / "rows.npy", mmap_mode="r"), m=2, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wide.nbytes / 2
    assert_array_equal(model.memberships_, expected.memberships_)


def test_one_large_bag_is_read_in_blocks():
    model, expected = fit(mf.Bags(X, [0, len(X)])), fit(X)
    assert_allclose(model.memberships_, expected.memberships_, atol=1e-9)


class Elsewhere(Shards):
    """Shards that see only what survives pickling, as a cluster's do."""

    def __init__(self, pieces):
        self._local = LocalShards(pickle.loads(pickle.dumps(pieces)), 1)

    def __len__(self):
        return len(self._local)

    def results(self, *call, only=None):
        return self._local.results(*pickle.loads(pickle.dumps(call)), only=only)

    def derive(self, *call):
        return Elsewhere(self.map(*call))


def test_shards_can_live_in_another_process():
    with placing(Elsewhere):
        model = fit(X)
    assert_array_equal(model.memberships_, fit(X).memberships_)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_bad_cell_in_a_late_shard_is_placed(value, word):
    broken = X.copy()
    broken[39_000, 7] = value
    for call in (fit, fit(X).transform, lambda rows: fit(rows, init=X[:3], m=2)):
        with pytest.raises(mf.MifuzzyError, match=rf"{word}.* row 39000, column 7"):
            call(broken)


@pytest.mark.parametrize("row", [3, 150])  # The units come from the first rows.
def test_overflow_is_an_error(row):
    rows = X[:200].astype(np.float32)
    rows[row] = 1e30
    with pytest.raises(mf.MifuzzyError, match=f"overflow: row {row},"):
        mf.FuzzyCMeans(3).fit(rows)


def test_a_few_distant_rows_are_not_lost_in_the_sample():
    rows = X.copy()
    rows[-3:] += 2000
    labels = mf.FuzzyCMeans(4, n_init=2).fit_predict(rows)
    assert np.flatnonzero(labels == labels[-1]).tolist() == [39_997, 39_998, 39_999]
