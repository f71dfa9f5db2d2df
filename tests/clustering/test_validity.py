import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris
from sklearn.metrics import silhouette_samples, silhouette_score

import mifuzzy as mf

# A peach, a plum and their hybrid, a nectarine.
HARD = [[1, 0], [0, 1], [0, 1]]
FUZZY = [[1, 0], [0.2, 0.8], [0.4, 0.6]]
POSSIBILISTIC = [[1, 0], [0.2, 0.8], [0.5, 0.6]]

IRIS = load_iris().data
SHARES = np.exp(-cdist(IRIS, IRIS[[0, 60, 120]]))
SHARES /= SHARES.sum(axis=1, keepdims=True)


def test_the_three_partitions_of_the_fruit_are_told_apart():
    kinds = [mf.partition_kind(partition) for partition in (HARD, FUZZY, POSSIBILISTIC)]
    assert kinds == ["hard", "fuzzy", "possibilistic"]
    assert mf.partition_kind([[1, 1], [0, 1]]) == "possibilistic"
    assert mf.partition_kind(SHARES.astype(np.float32)) == "fuzzy"


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 0], [0, 0], [0, 1]], "Row 1 .* all zeros"),
        ([[1, 0], [1, 0]], "Column 1 .* all zeros"),
        ([[1, 0], [1.2, 0.5]], "row 1, column 0 is 1.2"),
        ([[1, np.nan]], "row 0, column 1 is nan"),
        ([0, 1, 1], "a row for each object"),
    ],
)
def test_what_is_no_partition_is_refused(matrix, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        mf.partition_kind(matrix)


def test_coefficient_and_entropy_by_hand():
    assert mf.partition_coefficient(FUZZY) == pytest.approx((1 + 0.68 + 0.52) / 3)
    assert mf.partition_coefficient(FUZZY, sample_weight=[0, 3, 1]) == pytest.approx(0.64)
    assert mf.partition_entropy(FUZZY) == pytest.approx((0.500402 + 0.673012) / 3, abs=1e-6)
    assert (mf.partition_coefficient(HARD), mf.partition_entropy(HARD)) == (1, 0)


@pytest.mark.parametrize("matrix", [POSSIBILISTIC, np.transpose(FUZZY)])
def test_the_coefficient_needs_rows_that_sum_to_one(matrix):
    with pytest.raises(mf.MifuzzyError, match="needs a fuzzy partition"):
        mf.partition_coefficient(matrix)


def test_xie_beni_by_hand():
    objective = 0 + (0.04 * 16 + 0.64 * 0) + (0.16 * 9 + 0.36 * 1)
    assert mf.xie_beni([[0], [4], [3]], FUZZY, [[0], [4]]) == pytest.approx(objective / (3 * 16))
    assert mf.xie_beni([[0], [4], [3]], FUZZY, [[1], [1]]) == np.inf
    with pytest.raises(mf.MifuzzyError, match=r"shape \(2, 1\)"):
        mf.xie_beni([[0], [4], [3]], FUZZY, [[0, 4]])


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_the_fuzzy_silhouette_weights_the_ordinary_one(metric):
    labels, ranked = SHARES.argmax(axis=1), np.sort(SHARES, axis=1)
    each = silhouette_samples(IRIS, labels, metric=metric)
    expected = pytest.approx(np.average(each, weights=ranked[:, 2] - ranked[:, 1]))
    assert mf.fuzzy_silhouette(IRIS, SHARES, metric=metric) == expected
    assert mf.fuzzy_silhouette(cdist(IRIS, IRIS, metric), SHARES, metric="precomputed") == expected
    assert mf.fuzzy_silhouette(IRIS, SHARES, metric=metric, alpha=0) == pytest.approx(each.mean())


def test_an_object_alone_in_its_cluster_has_a_silhouette_of_zero():
    X = [[0.0], [4.0], [3.0]]
    assert mf.fuzzy_silhouette(X, HARD) == pytest.approx(silhouette_score(X, [0, 1, 1]))


def test_a_sample_estimates_the_silhouette():
    whole = mf.fuzzy_silhouette(IRIS, SHARES)
    assert 0 < abs(mf.fuzzy_silhouette(IRIS, SHARES, sample_size=100) - whole) < 0.05
