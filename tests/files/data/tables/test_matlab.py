import numpy as np
import pytest
from scipy.io import savemat

from mifuzzy import MifuzzyError, read_dataset

X = np.arange(18.0).reshape(6, 3) ** 1.5
PLAIN = {"X": X, "bag_ids": [1, 1, 2, 2, 3, 3], "labels": [0, 1, 0]}


def cells(*columns):
    array = np.empty((len(columns[0]), len(columns)), object)
    for position, column in enumerate(columns):
        for row, value in enumerate(column):
            array[row, position] = value
    return array


BAGS = [X[:2], X[2:5], X[5:]]


@pytest.fixture
def read(tmp_path):
    def read(variables, **options):
        savemat(tmp_path / "t.mat", variables)
        return read_dataset(tmp_path / "t.mat", **options)

    return read


def test_a_name_that_is_given_is_used(read):
    assert list(read({**PLAIN, "Grade": [2, 2, 1]}, label="grade").y) == [2, 2, 1]
    assert list(read({"s": {**PLAIN, "mol": [7, 7, 7, 8, 8, 9]}}, bag="mol").bags.sizes) == [
        3,
        2,
        1,
    ]
    assert read({**PLAIN, "dist": np.eye(6)}, array="x").bags.n_features == 3
    assert list(read({"X": [[1, 7], [0, 8]]}, label=0).y) == [1, 0]
    assert "not read: 'valid'" in read({**PLAIN, "valid": np.ones(6)}).describe()


@pytest.mark.parametrize(
    ("more", "options", "message"),
    [
        ({}, {"label": "lables"}, "no variable 'lables'.*Did you mean 'labels'"),
        ({}, {"bag": "mol"}, "no variable 'mol'"),
        ({}, {"array": "Z"}, "no variable 'Z'"),
        ({"dist": np.eye(6)}, {}, "'X', 'dist'.*--array"),
        ({"bags": cells(BAGS)}, {}, "'X', 'bags'.*--array"),
        ({"y": [1, 1, 0]}, {}, "'labels', 'y'.*--label"),
        ({"X": np.ones((3, 2, 2))}, {}, "X 3×2×2"),
        ({"X": X * 1j}, {}, "Cannot tell"),
        ({"bag_ids": [30, 30, 10, 10, 20, 20]}, {}, "sorted bag ids, or"),
        ({"X": cells(BAGS), "bag_ids": [1, 1, 2]}, {}, "one id of its own"),
        ({"X": cells(BAGS, [1, 1, 0]), "bag_ids": [1, 2, 3]}, {}, "others in a vector"),
    ],
)
def test_nothing_is_guessed(read, more, options, message):
    with pytest.raises(MifuzzyError, match=message):
        read(PLAIN | more, **options)


@pytest.mark.parametrize("ids", [[30, 10, 20], ["b", "ab", "c"]])
def test_cells_keep_their_ids(read, ids):
    dataset = read({"bags": cells(BAGS), "bag_ids": cells(ids), "labels": ["no", "yes", "no"]})
    assert (list(dataset.bags.ids), list(dataset.y)) == (ids, ["no", "yes", "no"])


NAMES = np.array(["negative", "positive"])


@pytest.mark.parametrize(
    "lablist",
    [NAMES, cells(NAMES), cells([NAMES, "millab"]), cells([NAMES, "default"], [[], 1], [[], []])],
)
def test_prtools_classes_have_their_names(read, lablist):
    fields = {"data": X, "nlab": [2, 2, 1, 1, 2, 2], "lablist": lablist, "featlab": ["a", "b", "c"]}
    dataset = read({"x": {**fields, "ident": {"milbag": PLAIN["bag_ids"]}}})
    assert list(dataset.y) == ["positive", "negative", "positive"]
