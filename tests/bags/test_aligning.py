import numpy as np
import pandas as pd
import pytest

from mifuzzy import Bags, MifuzzyError

PARTS = [np.ones((1, 2))] * 3


@pytest.mark.parametrize("option", ["labels", "groups"])
@pytest.mark.parametrize("ids", [["b", "c", "a"], [30, 10, 20], [2, 1, 0]])
@pytest.mark.parametrize("form", [lambda values: values, pd.Series.to_frame])
def test_values_sorted_by_groupby_are_not_taken_by_position(option, ids, form):
    by_id = pd.DataFrame({"id": ids, "y": [5, 6, 7]}).groupby("id").y.first()
    with pytest.raises(MifuzzyError, match=rf"{option}\.loc\[bags\.ids\]"):
        Bags.from_list(PARTS, ids=ids, **{option: form(by_id)})
    bags = Bags.from_list(PARTS, ids=ids, **{option: by_id.loc[ids]})
    assert getattr(bags, option).tolist() == [5, 6, 7]


@pytest.mark.parametrize("index", [None, [0, 4, 9], [1, 4, 9]])
def test_an_index_of_row_numbers_is_not_taken_for_ids(index):
    bags = Bags.from_list(PARTS, ids=[2, 1, 0], labels=pd.Series([5, 6, 7], index))
    assert bags.labels.tolist() == [5, 6, 7]


def test_masked_labels_are_refused():
    with pytest.raises(MifuzzyError, match="labels has masked values"):
        Bags.from_list(PARTS, labels=np.ma.masked_equal([1, -9, 0], -9))


@pytest.mark.parametrize("index", [[1, 2, 3], [1.0, 2.0, 3.0]])
def test_ids_that_pandas_read_as_numbers_still_show_another_order(index):
    labels = pd.Series([5, 6, 7], index)
    assert Bags.from_list(PARTS, ids=["001", "002", "003"], labels=labels).labels[0] == 5
    with pytest.raises(MifuzzyError, match="in the order"):
        Bags.from_list(PARTS, ids=["003", "001", "002"], labels=labels)
