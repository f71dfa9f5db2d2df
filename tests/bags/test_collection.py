import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mifuzzy import Bags, MifuzzyError
from mifuzzy.bags import stores

OFFSETS = [0, 2, 3, 7, 10]
MATRIX = np.arange(30.0).reshape(10, 3)
PARTS = np.split(MATRIX, OFFSETS[1:-1])


@pytest.fixture(params=["memory", "views", "mapped", "joined"])
def bags(request, tmp_path, monkeypatch):
    instances = MATRIX
    if request.param == "views":
        monkeypatch.setattr(stores, "SMALL_BYTES", 0)
    elif request.param == "mapped":
        np.save(tmp_path / "all.npy", MATRIX)
        instances = np.load(tmp_path / "all.npy", mmap_mode="r")
    elif request.param == "joined":
        instances = stores.JoinedRows(PARTS)
    return Bags(
        instances,
        OFFSETS,
        ids=list("abcd"),
        labels=[0, 1, 1, 0],
        feature_names=list("xyz"),
        instance_names=list("0123456789"),
        coordinates=-MATRIX[:, :2],
    )


@pytest.mark.parametrize(
    ("index", "chosen"),
    [
        (slice(1, 3), [1, 2]),
        (slice(None, None, -2), [3, 1]),
        ([True, False, False, True], [0, 3]),
        ([2, 2, -4], [2, 2, 0]),
        ((np.array([3, 0, 1]), Ellipsis), [3, 0, 1]),
    ],
)
def test_a_subset_carries_everything_along(bags, index, chosen):
    expected = np.concatenate([PARTS[i] for i in chosen])
    for subset in (bags[index], pickle.loads(pickle.dumps(bags[index]))):
        for start, stop in [(0, len(expected)), (1, 4), (2, 2)]:
            np.testing.assert_array_equal(subset.read(start, stop), expected[start:stop])
        assert list(subset.ids) == ["abcd"[i] for i in chosen]
        assert list(subset.labels) == [[0, 1, 1, 0][i] for i in chosen]
        assert list(subset.instance_names) == [str(int(x) // 3) for x in expected[:, 0]]
        np.testing.assert_array_equal(subset.coordinates, -expected[:, :2])
        np.testing.assert_array_equal(subset[::-1][0], PARTS[chosen[-1]])


def test_columns_and_subsets_combine(bags):
    chosen = bags[[3, 1, 0]].select(["z", "X"])[[2, 0]]
    assert chosen.feature_names == ("z", "X")
    np.testing.assert_array_equal(chosen.read(0, 5), MATRIX[[0, 1, 7, 8, 9]][:, [2, 0]])
    with pytest.raises(MifuzzyError, match=r"no column 'zz'.*Did you mean 'z'"):
        bags.select(["zz"])


def test_threads_read_the_same_rows(bags):
    with ThreadPoolExecutor(4) as pool:
        for found, part in zip(
            pool.map(bags.__getitem__, [0, 1, 2, 3] * 9), PARTS * 9, strict=True
        ):
            np.testing.assert_array_equal(found, part)


def test_filling_leaves_the_original_and_keeps_precision():
    bags = Bags(np.array([[np.nan, 1], [2, np.nan]], np.float16), [0, 2])
    filled = bags.fill([7, 8])
    assert filled[0].tolist() == [[7, 1], [2, 8]]
    assert filled.dtype == np.float16
    assert np.isnan(bags.instances).sum() == 2


def test_a_large_subset_shares_memory_and_pickles_its_own_rows(monkeypatch):
    monkeypatch.setattr(stores, "SMALL_BYTES", 1000)
    bags = Bags(np.ones((10_000, 10)), np.arange(0, 10_001, 100))
    for subset in (bags[[5, 70]], bags[5:7]):
        assert np.shares_memory(subset[1], bags.instances)
        assert subset.instances.shape == (200, 10)
        assert len(pickle.dumps(subset)) < 18_000


@pytest.mark.parametrize(("stored", "read"), [("f2", "f2"), (">f4", "f4"), ("i2", "f8")])
def test_a_mapped_array_pickles_as_its_place_in_the_file(tmp_path, stored, read):
    matrix = (np.arange(40_000).reshape(-1, 4) % 1999).astype(stored)
    np.save(tmp_path / "all.npy", matrix)
    bags = Bags(np.load(tmp_path / "all.npy", mmap_mode="r")[1000:, 1:], [0, 4000, 9000])
    sent = pickle.dumps(pickle.loads(pickle.dumps(bags))[1:])
    assert len(sent) < 1500
    received = pickle.loads(sent)
    assert received.streams
    assert received[0].dtype == read
    np.testing.assert_array_equal(received[0], matrix[5000:, 1:])


@pytest.mark.parametrize(
    ("offsets", "options", "message"),
    [
        ([0, 4, 4, 10], {"ids": list("abc")}, "Bag 'b' is empty"),
        ([0, 6, 4, 10], {}, "4 follows 6"),
        ([2, 8], {}, "from 0 to the number of instances, 10"),
        ([0, 2.5, 10], {}, "whole numbers"),
        ([0, 10], {"ids": [1, 2]}, "ids has 2 entries, but there are 1 bags"),
        ([0, 10], {"feature_names": list("aab")}, "More than one column .* 'a'"),
        ([0, 10], {"coordinates": [[0, 0]]}, "coordinates has 1 entries"),
    ],
)
def test_bad_arguments_are_named(offsets, options, message):
    with pytest.raises(MifuzzyError, match=message):
        Bags(MATRIX, offsets, **options)


def test_repr_gives_the_counts():
    assert repr(Bags(MATRIX, OFFSETS)) == (
        "<Bags: 4 bags, 10 instances (1 to 4 a bag), 3 float64 features>"
    )


def test_scikit_learn_splits_bags(bags):
    from sklearn.model_selection import train_test_split

    train, test = train_test_split(bags, test_size=1, shuffle=False)
    assert (list(train.ids), list(test.ids)) == (["a", "b", "c"], ["d"])


def test_mapped_rows_keep_the_bags(bags):
    squares = bags[[3, 0]].map_rows(np.square, list("pqr")).rename(list("uvw"))
    squares = pickle.loads(pickle.dumps(squares))
    assert (list(squares.ids), squares.feature_names) == (["d", "a"], ("u", "v", "w"))
    np.testing.assert_array_equal(squares[1:][0], PARTS[0] ** 2)
