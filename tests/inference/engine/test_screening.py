import numpy as np
import pandas as pd
import pytest

import mifuzzy as mf
from mifuzzy.inference.engine import firing
from mifuzzy.inference.reading import matched_bags
from mifuzzy.inference.training_facts import with_training_facts, without_training_ranges

pytestmark = pytest.mark.filterwarnings("error")

WRITTEN = mf.FuzzySystem(
    ["width", "spare", "age"],
    ["y"],
    "if width is above 60 +- 20 and age is above 50 +- 10 then y is 1 with weight 9",
    conjunction="product",
    aggregation="sum",
    decision=mf.Decision("y", (0, 1), bias=(0, -4)),
)


def instances(seed, n_bags=100):
    random, shape = np.random.default_rng(seed), (n_bags, 20)
    columns = (
        random.lognormal(3, 0.6, shape),
        random.normal(size=shape),
        random.uniform(30, 75, shape),
    )
    return np.stack(columns, axis=2)


LEARNED = with_training_facts(WRITTEN, mf.Bags.from_list(instances(0)))


def test_the_training_range_of_each_used_input_is_kept():
    width, spare, age = (variable.training_range for variable in LEARNED.inputs)
    assert spare is None and age == (30, 75)
    assert (
        0 <= instances(0)[..., 0].min() - width[0] < 1 > width[1] - instances(0)[..., 0].max() >= 0
    )


@pytest.mark.parametrize(
    ("column", "change"),
    [
        (0, lambda x: 10 * x),
        (0, lambda x: 0 * x - 9999),
        (2, lambda x: 12 * x),
        (2, lambda x: x / 100),
    ],
)
def test_a_column_in_other_units_is_refused_by_name(column, change):
    new = instances(1)
    new[..., column] = change(new[..., column])
    with pytest.raises(mf.MifuzzyError, match=f"Column '{LEARNED.inputs[column].name}' lies far"):
        LEARNED.probabilities(new)
    assert np.isfinite(without_training_ranges(LEARNED).probabilities(new)).all()


def test_ordinary_and_merely_extreme_data_passes_in_silence():
    new = instances(1)
    new[..., 1] = np.inf, *[np.nan] * 19  # No rule reads this column.
    LEARNED.probabilities(new)
    extreme = np.tile([1.5 * LEARNED.inputs[0].training_range[1], 0, 70], (30, 1))
    assert (LEARNED.classify(extreme) == 1).all()


def test_a_sweep_out_of_the_range_is_answered():
    widths = np.linspace(10, 5000, 200)
    with pytest.warns(mf.MifuzzyWarning, match="far outside"):
        risks = LEARNED.probabilities(np.column_stack([widths, 0 * widths, 0 * widths + 60]))[:, 1]
    assert (np.diff(risks) >= 0).all()


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2"])
@pytest.mark.parametrize("block_size", [2**19, 200])
def test_single_bags_far_outside_are_answered_marked_and_counted(dtype, block_size, monkeypatch):
    monkeypatch.setattr(firing, "_BLOCK_SIZE", block_size)
    new = instances(1).astype(dtype)
    new[7, 0], new[7, 19, 0], new[41, 19, 2] = (5000, 0, 70), 6000, -9999
    with pytest.warns(mf.MifuzzyWarning, match=r"In 2 of 100 bags .* far .*'width', 'age'"):
        why = LEARNED.explain(new)
    assert {bag: far for bag, far in enumerate(why.far) if far} == {7: ("width",), 41: ("age",)}
    assert why.predictions[7] == 1 and "Far outside the training range: 'width'" in str(why[7])
    assert why.to_columns()["far_outside"][[6, 7]].tolist() == ["", "width"]
    with pytest.warns(mf.MifuzzyWarning, match="In 1 of 1 bags"):
        assert LEARNED.classify(new[7:8]).tolist() == [1]


def test_a_single_bag_in_smaller_units_is_marked_too():
    with pytest.warns(mf.MifuzzyWarning, match="In 1 of 1 bags .* far .*'age'"):
        assert LEARNED.explain(instances(1, 1) * [1, 1, 0.01]).far[0] == ("age",)


def test_dense_rules_on_large_bags_are_screened_too():
    names, bags = [f"e{i}" for i in range(40)], np.random.default_rng(0).normal(size=(6, 300, 40))
    rule = mf.Rule(mf.And([mf.Condition(n, mf.Gaussian(0, 5)) for n in names]), mf.Linear("y", 1))
    system = mf.FuzzySystem(names, ["y"], [rule], conjunction="product")
    system = with_training_facts(system, mf.Bags.from_list(bags))
    bags[4, 200, 33] = -9999
    with pytest.warns(mf.MifuzzyWarning, match=r"In 1 of 6 bags .*'e33'"):
        assert system.explain(bags).far[4] == ("e33",)


def test_an_unexpected_gap_gets_no_confident_guess():
    new = instances(1, 3)
    new[1, 5, 0] = np.nan
    with pytest.warns(mf.MifuzzyWarning, match=r"In 1 of 3 bags a cell is empty .*'width'"):
        why, written = LEARNED.explain(new), WRITTEN.classify(new)
    assert why.probabilities[1].tolist() == [0.5, 0.5] and written[1] is None
    assert why.answered.tolist() == [True, False, True] and why.rule[1] == -1
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), why.scores)
    np.testing.assert_array_equal(why.probabilities[::2], LEARNED.probabilities(new[::2]))
    columns = why.to_columns()
    assert columns["prediction"][1] is None and np.isnan(columns["p_1"][1])
    assert columns["unexpected_gap"][1] == "width" and "no answer" in str(why[1])


def test_named_data_needs_only_the_columns_that_the_rules_use():
    expected = LEARNED.probabilities([[70, 0, 55]])
    for frame in ({"age": [55], "width": [70]}, {"width": [70], "spare": ["n/a?"], "age": [55]}):
        np.testing.assert_array_equal(LEARNED.probabilities(pd.DataFrame(frame)), expected)
        np.testing.assert_array_equal(
            matched_bags(pd.DataFrame(frame), LEARNED)[0], [[70, np.nan, 55]]
        )
    assert WRITTEN(width=70, age=55) == WRITTEN(width=70, spare=0, age=55)
    with pytest.raises(mf.MifuzzyError, match="'age'"):
        LEARNED.probabilities(pd.DataFrame({"width": [70], "spare": [0]}))


def test_a_filled_cell_at_a_witness_is_marked_as_not_measured():
    system = WRITTEN.replace(inputs=[mf.Variable(n, fill=80) for n in ("width", "spare", "age")])
    bags = np.array([[[0, 0, 0], [np.nan, np.nan, 70]], [[np.nan, 0, 0], [70, np.nan, 70]]])
    why = system.explain(bags)
    assert why.instance.tolist() == [1, 1] and why.filled.tolist() == [[("width",)], [()]]
    assert why.to_columns()["not_measured"].tolist() == ["width", ""]
    assert "'width' was not measured" in str(why[0]) and "measured" not in str(why[1])
    assert system.explain(bags[0]).filled.tolist() == [[()], [("width",)]]


def test_conditions_see_a_gap_that_formulas_fill():
    rules = ["if x is not missing then y = 2*x", "if x is missing then y = x + 100"]
    system = mf.FuzzySystem([mf.Variable("x", fill=3)], ["y"], rules)
    assert system.evaluate([5, np.nan])[:, 0].tolist() == [10, 103]
    assert system.explain([5, np.nan]).contributions.tolist() == [[10, 0], [0, 103]]
    with pytest.warns(mf.MifuzzyWarning, match="no answer"):
        assert np.isnan(system.replace(inputs=["x"])(x=np.nan)["y"])


def test_a_clipped_input_or_output_stays_in_its_range():
    system = mf.FuzzySystem(
        [mf.Variable("x", range=(0, 2), clip=True)], ["y"], "if always then y = 3*x"
    )
    assert system.evaluate([-5, 1, 9])[:, 0].tolist() == [0, 3, 6] and system(x=9) == {"y": 6}
    why = system.replace(outputs=[mf.Variable("y", range=(0, 5), clip=True)]).explain([1, 9])
    assert why.predictions.tolist() == (why.base + why.contributions[:, 0]).tolist() == [3, 5]


def test_a_bag_level_input_that_varies_is_counted():
    system = WRITTEN.replace(inputs=["width", "spare", mf.Variable("age", bag_level=True)])
    bags = instances(0, 4)
    bags[:3, :, 2] = [[40], [50], [60]]
    with pytest.warns(mf.MifuzzyWarning, match=r"In 1 of 4 bags a bag-level .*'age'"):
        system.probabilities(bags)
