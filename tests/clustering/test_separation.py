"""The number of clusters, for simulated groups at unequal distances."""

import numpy as np
import pytest

import mifuzzy as mf
from mifuzzy.clustering.points import Points
from mifuzzy.clustering.separation import count_separate_groups


def groups(places, size, width):
    rows = np.random.default_rng(0).normal(size=(len(places) * size, width))
    rows[:, 0] += np.repeat(places, size)
    return rows


@pytest.mark.parametrize(
    ("places", "size", "width"),
    [
        ([0, 8, 28], 200, 2),
        ([0, 8, 28], 15, 2),
        ([0, 6, 1000], 100, 2),
        ([0, 8, 60], 100, 60),  # At m = 2, the first two centres merge.
        ([0, 8, 28, 90, 400], 50, 2),
        ([0, 20], 12, 2),
        ([0, 20], 25, 30),
        ([0, 40], 25, 300),
    ],
)
def test_every_separate_group_is_a_cluster_and_none_is_split(places, size, width):
    labels = mf.FuzzyCMeans().fit_predict(groups(places, size, width))
    assert np.bincount(labels).tolist() == [size] * len(places)


@pytest.mark.parametrize("index", ["xie_beni", "partition_coefficient", "partition_entropy"])
def test_under_any_index_and_from_dissimilarities(index):
    model = mf.RelationalCMeans(metric="euclidean", validity=index, max_clusters=5)
    assert model.fit(groups([0, 8, 28], 50, 2)).n_clusters_ == 3


@pytest.mark.parametrize("width", [1, 1000])
def test_the_halves_of_one_group_are_not_separate(width):
    rows = groups([0], 60, width)
    points = Points.in_memory(rows, np.ones(60))
    halves = np.eye(2)[(rows[:, 0] > 0).astype(int)]
    assert count_separate_groups(points, points.centers_of(halves)) == 0
