"""What a learner is told about each column."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mifuzzy as mf
from mifuzzy.estimators.validation import directions, training_inputs

VISITS = pd.DataFrame(
    {
        "id": [1, 1, 2, 2, 3],
        "sex": ["f", "f", None, None, "x"],
        "age": [50, 50, 61, 61, 70],
        "bili": [1.0, 1.0, 2.0, None, 9.0],
        "edema": ["a", "b", "a", "a", "c"],
        "unit": 1,
    }
)
BAGS = mf.Bags.from_frame(VISITS, "id")


def those(inputs, fact):
    return [variable.name for variable in inputs if getattr(variable, fact)]


def test_variables_know_their_values_their_gaps_and_their_level():
    _, inputs = training_inputs(BAGS, "keep")
    assert [variable.categories for variable in inputs] == [("f", "x"), (), (), tuple("abc"), ()]
    assert those(inputs, "gaps") == ["sex", "bili"]
    assert those(inputs, "bag_level") == ["sex", "age"]


def test_a_fold_knows_only_its_own_values_and_gaps():
    assert those(training_inputs(BAGS[[2, 0]], "keep")[1], "gaps") == []
    bags, inputs = training_inputs(BAGS[1:], "keep")
    assert inputs[3].categories == bags.categories[3] == ("a", "c")
    assert bags.instances[:, 3].tolist() == [0, 0, 1]


def test_a_plain_table_has_no_bag_level_columns():
    assert those(training_inputs(mf.Bags.from_frame(VISITS), "keep")[1], "bag_level") == []


@pytest.mark.parametrize("row", [1, 63, 64, 65, 64 + 2**15, 69_999])
def test_one_change_within_a_bag_is_noticed_wherever_it_is(row):
    rows = np.repeat(np.arange(7000.0), 10)[:, None] * [1, 1]
    rows[row : row - row % 10 + 10, 1] += 0.5
    inputs = training_inputs(mf.Bags(rows, np.arange(0, 70_001, 10)), "keep")[1]
    assert those(inputs, "bag_level") == ["x0"]


def test_the_median_fills_numbers_and_leaves_the_gaps_of_a_category():
    bags, inputs = training_inputs(BAGS, "median")
    assert those(inputs, "gaps") == ["sex"] and inputs[0].fill is None
    assert_array_equal(bags.instances[3, :3], [np.nan, 61, 1.5])


def test_a_category_has_no_direction():
    with pytest.raises(mf.MifuzzyError, match="'edema', whose values are categories"):
        directions({"edema": 1}, training_inputs(BAGS, "keep")[1], 2)


@pytest.mark.parametrize("estimator", [mf.FuzzyCMeans(2), mf.FuzzyKNeighborsClassifier(1)])
def test_an_estimator_of_distances_never_takes_codes_for_amounts(estimator):
    table, y = VISITS[["age", "edema"]], [0, 0, 1, 1, 1]
    with pytest.raises(mf.MifuzzyError, match="'edema' holds categories"):
        estimator.fit(table, y)
    estimator.fit(table.assign(edema=[1, 2, 1, 1, 3]), y)
    for X in (table, mf.Bags.from_frame(table)):
        with pytest.raises(mf.MifuzzyError, match="'edema' holds 'a'"):
            estimator.predict(X)


def test_a_used_column_that_is_wholly_empty_is_named():
    dose = np.where(np.arange(80) % 4, np.linspace(1, 9, 80), np.nan)
    model = mf.NeuroFuzzyClassifier(n_rules=2).fit(pd.DataFrame({"dose": dose}), ~(dose < 7))
    model.predict(pd.DataFrame({"dose": dose}))
    with pytest.warns(mf.MifuzzyWarning, match="'dose' is wholly empty"):
        model.predict(pd.DataFrame({"dose": dose * np.nan}))


def test_a_gap_that_was_turned_into_text_is_no_class():
    with pytest.raises(mf.MifuzzyError, match="'nan', which is no label"):
        mf.NeuroFuzzyClassifier().fit(np.eye(4), np.array([0, 1, np.nan, 1]).astype(str))
