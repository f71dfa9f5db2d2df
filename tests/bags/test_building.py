import numpy as np
import pandas as pd
import polars as pl
import pytest

from mifuzzy import Bags, MifuzzyError

LONG = {
    "id": ["7", "007", "7", "1", "007"],
    "y": ["no", "yes", "no", "no", "yes"],
    "a": [1, 2, 3, 4, 5],
    "b": [True, False, None, True, True],
    "name": list("vwxyz"),
}
frames = pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])


@frames
def test_scattered_rows_gather_in_order_of_first_appearance(make):
    bags = Bags.from_frame(make(LONG), bag="id", label="y", instance="name")
    assert list(bags.ids) == ["7", "007", "1"]
    assert list(bags.labels) == ["no", "yes", "no"]
    assert list(bags.offsets) == [0, 2, 4, 5]
    assert list(bags.source_rows) == [0, 2, 1, 4, 3]
    assert list(bags.instance_names) == list("vxwzy")
    assert bags.feature_names == ("a", "b")
    np.testing.assert_array_equal(bags.instances, [[1, 1], [3, np.nan], [2, 0], [5, 1], [4, 1]])


@frames
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": ["no", "yes", "yes", "no", "yes"]}, "Bag '7' has two labels.* rows 0 and 2"),
        ({"id": ["7", None, "7", "1", "2"]}, "'id' is empty in row 1"),
        ({"a": list("12x45")}, "Column 'a' holds 'x' in row 2 .*--na"),
    ],
)
def test_faults_in_a_frame_are_placed(make, change, message):
    with pytest.raises(MifuzzyError, match=message):
        Bags.from_frame(make(LONG | change), bag="id", label="y", drop="name")


def test_a_frame_without_names_is_taken_by_position():
    bags = Bags.from_frame(pd.DataFrame([[5, 1.0], [5, 2.0], [3, 4.0]]), bag=0)
    assert (list(bags.ids), bags.feature_names, bags[0].tolist()) == ([5, 3], None, [[1], [2]])


@frames
def test_frames_in_a_list_are_matched_by_name(make):
    first = make({"a": [1.0], "b": [2.0]})
    bags = Bags.from_list([first, make({"b": [4, 6], "a": [3, 5]})])
    assert bags.instances.tolist() == [[1, 2], [3, 4], [5, 6]]
    with pytest.raises(MifuzzyError, match="no column 'b' in bag 1"):
        Bags.from_list([first, make({"a": [1], "c": [1]})])
    with pytest.raises(MifuzzyError, match="Bag 1 has the column 'c'"):
        Bags.from_list([first, make({"a": [1], "b": [1], "c": [1]})])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([], "no bags"),
        ([np.ones((2, 2)), np.ones((0, 2))], "Bag 1 is empty"),
        ([np.ones((2, 2)), []], "Bag 1 is empty"),
        ([np.ones((2, 2)), np.ones((2, 3))], "Bag 1 has 3 features, but bag 0 has 2"),
        ([np.ones((2, 2)), np.ones(2)], "bag 1 has the shape"),
    ],
)
def test_faults_in_a_list_name_the_bag(arrays, message):
    with pytest.raises(MifuzzyError, match=message):
        Bags.from_list(arrays)


def test_ids_in_two_columns_are_refused():
    with pytest.raises(MifuzzyError, match="join several into one"):
        Bags.from_frame(pd.DataFrame(LONG), bag=["id", "name"], label="y")
