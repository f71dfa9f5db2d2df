import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from mifuzzy import Bags, MifuzzyError
from mifuzzy.bags import as_bags, check_finite, is_rows

ROWS = [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    "make", [list, np.array, np.float32, pd.DataFrame, lambda rows: np.array(rows, object)]
)
def test_a_table_is_rows(make):
    bags = as_bags(make(ROWS))
    assert is_rows(make(ROWS)) and is_rows(bags) and is_rows(bags[[2, 0]])
    assert bags.instances.tolist() == ROWS
    assert list(bags.offsets) == [0, 1, 2, 3]


def test_float_rows_are_not_copied():
    rows = np.ones((4, 2), np.float32)
    assert as_bags(rows).instances is rows


@pytest.mark.parametrize(
    "X",
    [
        [ROWS, ROWS],
        np.array([ROWS, ROWS]),
        pd.Series([np.array(ROWS), np.array(ROWS)], index=[5, 6]),
        [pd.DataFrame(ROWS)] * 2,
    ],
)
def test_tables_in_a_sequence_are_bags(X):
    assert not is_rows(X)
    assert [bag.tolist() for bag in as_bags(X)] == [ROWS, ROWS]


def test_names_choose_columns_before_text_is_refused():
    frame = pl.DataFrame({"note": ["x"], "b": [2], "a": [1]})
    for X in (frame, [frame]):
        assert as_bags(X, ["a", "b"]).instances.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones(3), "Reshape your data"),
        (np.ones((0, 3)), "0 row"),
        (np.ones((3, 0)), "0 feature"),
        ([[1, 2], [3]], "differ in length"),
        (np.array([[1, 2], [1, "a"]], object), "Column 'x1' holds 'a' in row 1"),
        (np.ones((2, 2)) * 1j, "Complex"),
        (sparse.eye(2), "Sparse"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "More than one column"),
        (pd.DataFrame({"when": pd.to_datetime(["2020-01-01"])}), "'when'.*dates"),
        ("data.csv", "read_bags"),
    ],
)
def test_what_is_not_a_table_of_numbers_is_refused(X, message):
    with pytest.raises(MifuzzyError, match=message):
        as_bags(X)


def test_values_that_are_not_finite_are_placed():
    matrix = np.array([[0, 0], [0, 0], [0, np.nan], [np.inf, 0]])
    bags = Bags(matrix, [0, 1, 4], ids=["a", "b"], feature_names=["x", "y"])
    with pytest.raises(MifuzzyError, match=r"bag 'b' \(instance 1\), row 2, column 'y'.*median"):
        check_finite(bags.read(1, 4), bags, 1)
    with pytest.raises(MifuzzyError, match="infinity in row 3, column 0"):
        check_finite(matrix, as_bags(matrix), 0, allow_nan=True)
