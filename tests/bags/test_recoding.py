import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from mifuzzy import Bags, MifuzzyError
from mifuzzy.bags import as_bags
from mifuzzy.bags.recoding import with_seen_categories

NAN = np.nan
pytestmark = pytest.mark.filterwarnings("ignore:Left out")
routes = pytest.mark.parametrize(
    "route",
    [pd.DataFrame, pl.DataFrame, lambda c: [pd.DataFrame(c)], lambda c: as_bags(pd.DataFrame(c))],
    ids=["pandas", "polars", "list", "bags"],
)


@routes
@pytest.mark.parametrize(
    ("cells", "values", "expected"),
    [
        (["wet", "icy", None, "DRY"], ("dry", "wet"), [1, -1, NAN, 0]),
        ([2.0, 7.0, None], ("1", "2", "3+"), [1, -1, NAN]),
        ([True, False], ("False", "True", "unsure"), [1, 0]),
        ([None, None], ("dry", "wet"), [NAN, NAN]),
        (list("abcdefghij"), ("b", "j"), [-1, 0, *[-1] * 7, 1]),  # Alone, it is free text.
        (["1970-01-03", None], None, [2, NAN]),
        (["aa"], ("AA", "Aa"), [-1]),
    ],
)
def test_new_rows_are_read_as_the_model_read_its_own(route, cells, values, expected):
    bags = as_bags(route({"x": [0.5] * len(cells), "z": cells}), ["z", "x"], (values, None))
    assert_array_equal(bags.instances.T, [expected, [0.5] * len(cells)])
    assert as_bags(bags, ["z", "x"], (values, None)) is bags


@routes
def test_text_where_a_model_has_numbers_is_refused(route):
    with pytest.raises(MifuzzyError, match="'z' holds 'ND'"):
        as_bags(route({"z": ["ND", "ND"]}), ["z"])


@routes
def test_a_model_s_own_marks_are_gaps(route):
    bags = as_bags(route({"z": [-9999, 2], "w": ["ND", "ND"]}), ["z", "w"], na=["-9999", "ND"])
    assert_array_equal(bags.instances, [[NAN, NAN], [2, NAN]])


@routes
def test_only_the_used_columns_are_needed(route):
    bags = as_bags(
        route({"c": ["u"], "b": ["?!"]}), ["a", "b", "c"], (None, None, ("u",)), used=[2]
    )
    assert (bags.feature_names, bags.instances.tolist()) == (("c",), [[0]])


@routes
def test_a_model_without_names_takes_categories_by_position(route):
    bags = as_bags(route({"p": ["v"], "q": [3]}), ["x0", "x1"], (("u", "v"), None), named=False)
    assert (bags.feature_names, bags.instances.tolist()) == (None, [[1, 3]])


def test_a_value_of_the_model_is_no_mark():
    assert as_bags(pd.DataFrame({"z": ["NA"]}), ["z"], (("EU", "NA"),)).instances.tolist() == [[1]]


def test_an_array_holds_values_and_not_codes():
    bags = as_bags(np.array([[30.0], [1.0]]), ["zone"], (("10", "30"),))
    assert bags.instances.tolist() == [[1], [-1]]


def test_a_fold_keeps_only_the_values_that_it_has():
    bags = as_bags(pd.DataFrame({"z": ["a", "b", None, "c"]}))
    fold = with_seen_categories(bags[1:])
    assert fold.categories == (("b", "c"),)
    assert_array_equal(fold.instances[:, 0], [0, NAN, 1])
    assert_array_equal(bags.instances[:, 0], [0, 1, NAN, 2])


def test_codes_on_disk_are_changed_as_they_are_read(tmp_path):
    np.save(tmp_path / "rows.npy", np.array([[0.0], [1], [NAN]], np.float16))
    bags = Bags(np.load(tmp_path / "rows.npy", mmap_mode="r"), [0, 3], categories=[["b", "c"]])
    recoded = pickle.loads(pickle.dumps(as_bags(bags, ["x0"], (("a", "b"),))))
    assert recoded.streams
    assert_array_equal(recoded[0][:, 0], [1, -1, NAN])


def test_categories_given_by_hand_are_put_in_order_and_checked():
    bags = with_seen_categories(Bags([[0], [1], [-1]], [0, 3], categories=[["wet", "dry"]]))
    assert bags.categories == (("dry", "wet"),)
    assert_array_equal(bags.instances[:, 0], [1, 0, NAN])
    for code in (2, 0.5):
        with pytest.raises(MifuzzyError, match="2 categories"):
            with_seen_categories(Bags([[code]], [0, 1], categories=[["dry", "wet"]]))


def test_yes_and_no_are_one_and_zero_for_a_model():
    words, bits = pd.DataFrame({"k": ["Yes", "no"]}), pd.DataFrame({"k": [True, False]})
    assert as_bags(words, ["k"]).instances.tolist() == [[1], [0]]
    assert as_bags(bits, ["k"], (("no", "yes"),)).instances.tolist() == [[1], [0]]


def test_frames_that_are_alike_give_only_the_used_columns():
    frames = [pd.DataFrame({"note": [[i]], "b": [i], "a": [i + 0.5]}) for i in range(2)]
    for given in (frames, frames[:1], [frame[["b", "a"]] for frame in frames]):
        bags = as_bags(given, ["z", "a"], used=[1])
        assert bags.feature_names == ("a",) and bags.instances[0].tolist() == [0.5]
