"""The base's own work, seen through a learner too simple to hide a fault."""

import datetime
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.inspection import permutation_importance

from mifuzzy import And, Bags, Condition, Decision, FuzzySystem, Gaussian, MifuzzyError, Rule, Vote
from mifuzzy.errors import MifuzzyWarning
from mifuzzy.estimators import validation
from mifuzzy.estimators.base import RuleClassifier


class ClassMeans(RuleClassifier):
    """One rule for each class, at the mean of its instances. It keeps what it was given."""

    def __init__(
        self, *, class_weight=None, monotonic_cst=None, missing="error", random_state=None
    ):
        self.class_weight = class_weight
        self.monotonic_cst = monotonic_cst
        self.missing = missing
        self.random_state = random_state

    def _learn(self, data):
        self.data_ = data
        instances = data.bags.read(0, data.bags.n_instances)
        codes = np.repeat(data.targets, data.bags.sizes)
        rules = []
        for code, label in enumerate(data.classes):
            means = zip(data.inputs, instances[codes == code].mean(axis=0), strict=True)
            conditions = [Condition(variable.name, Gaussian(mean, 2.0)) for variable, mean in means]
            rules.append(Rule(And(tuple(conditions)), (Vote(data.output_name, label),)))
        decision = Decision(data.output_name, data.classes)
        self.feature_importances_ = np.full(len(data.inputs), 1 / len(data.inputs))
        return FuzzySystem(
            data.inputs, [data.output_name], rules, aggregation="sum", decision=decision
        )


ROWS = np.array([[0.0, 1], [1, 0], [0, 0], [1, 1], [5, 6], [6, 5], [5, 5], [7, 7]])
Y = np.array([0, 0, 1, 1])


def make_bags(rows=ROWS, **options):
    options = {"ids": list("pqrs"), "feature_names": ["a", "b"], "bag_column": "alarm", **options}
    return Bags(rows, [0, 2, 4, 6, 8], **options)


def test_every_form_of_bags_gives_the_same_system():
    expected = ClassMeans().fit(make_bags(), Y).system_
    parts = np.split(ROWS, 4)
    for frames in (
        [pd.DataFrame(part, columns=["a", "b"]) for part in parts],
        [pl.DataFrame(part, schema=["a", "b"], orient="row") for part in parts],
    ):
        assert ClassMeans().fit(frames, Y).system_ == expected
    assert_array_equal(ClassMeans().fit(parts, Y).transform(parts), expected.strengths(make_bags()))


@pytest.mark.parametrize(
    "pair",
    [
        (1.0, 2.0),
        (False, True),
        ("b", "a"),
        (b"no", b"yes"),
        (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
    ],
)
def test_labels_of_any_type_come_back_as_given(pair):
    y = [pair[code] for code in Y]
    predicted = ClassMeans().fit(make_bags(), y).predict(make_bags()).tolist()
    assert predicted == y
    assert type(predicted[0]) is type(pair[0])


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_a_series_gives_its_labels_and_its_name(dtype):
    y = pd.Series(["clutter", "clutter", "mine", "mine"], dtype=dtype, name="kind")
    model = ClassMeans().fit(make_bags(), y)
    assert model.predict(make_bags()).tolist() == y.tolist()
    assert model.system_.decision.name == "kind"


def test_the_output_takes_no_feature_s_name():
    model = ClassMeans().fit(make_bags(feature_names=["label", "b"]), Y)
    assert model.system_.decision.name == "label_"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": np.repeat(Y, 2)}, "8 values, but X has 4 bags. That is one for each instance"),
        ({"y": [0, np.nan, 1, 1]}, "missing.* for bag 'q'"),
        ({"y": ["a", "a", None, "b"]}, "missing.* for bag 'r'"),
        ({"y": pd.array(["a", "a", "b", pd.NA])}, "missing.* for bag 's'"),
        ({"y": np.ma.masked_equal([0, -9, 1, 1], -9)}, "masked.* for bag 'q'"),
        ({"y": np.array([1, 1, "a", "a"], dtype=object)}, r"\(int, str\)"),
        ({"y": [0.5, 0.7, 1.1, 2.5]}, "NeuroFuzzyRegressor"),
        ({"y": Y, "sample_weight": [1, 1, 0, 0]}, "only one class"),
        ({"y": Y, "sample_weight": [1, -1, 1, 1]}, "negative for bag 'q'"),
        ({"y": Y, "groups": [1, 2]}, "groups has 2 values"),
    ],
)
def test_bad_targets_are_refused_with_the_place(arguments, message):
    with pytest.raises(MifuzzyError, match=message):
        ClassMeans().fit(make_bags(), **arguments)


def test_whole_numbers_that_hardly_repeat_are_not_classes():
    with pytest.raises(MifuzzyError, match="NeuroFuzzyRegressor"):
        ClassMeans().fit(np.ones((60, 1)), np.arange(60) // 2)
    assert len(ClassMeans().fit(np.ones((90, 1)), np.arange(90) // 3).classes_) == 30


@pytest.mark.parametrize("youngest", [0, 18])
def test_ages_are_not_classes_however_often_they_repeat(youngest):
    ages = np.random.default_rng(0).integers(youngest, 80, 1000)
    with pytest.raises(MifuzzyError, match="NeuroFuzzyRegressor"):
        ClassMeans().fit(ages[:, None] / 10, ages)
    assert len(ClassMeans().fit(ages[:, None] / 10, ages.astype(str)).classes_) == 80 - youngest


@pytest.mark.parametrize("codes", [np.arange(26), 1000 * np.arange(1, 27)])
def test_many_numbered_classes_of_uneven_size_are_classes(codes):
    y = np.repeat(codes, np.arange(3, 29))
    assert_array_equal(ClassMeans().fit(y[:, None] / codes[-1], y).classes_, codes)


def test_a_long_table_with_a_label_for_each_bag_is_told_how_to_make_bags():
    with pytest.raises(MifuzzyError, match=r"Bags\.from_frame"):
        ClassMeans().fit(ROWS, Y)


def test_weight_zero_removes_the_bag_with_its_group_and_its_nan():
    rows = ROWS.copy()
    rows[2, 0] = np.nan
    data = ClassMeans().fit(make_bags(rows), Y, [1, 0, 1, 4], groups=["z", "y", "x", "z"]).data_
    assert data.bags.ids.tolist() == ["p", "r", "s"]
    assert data.groups.tolist() == [1, 0, 1]
    assert_allclose(data.weights, [0.5, 0.5, 2])


@pytest.mark.parametrize(
    ("class_weight", "expected"),
    [("balanced", [2 / 3, 2 / 3, 2 / 3, 2]), ({"b": 5}, [0.5, 0.5, 0.5, 2.5])],
)
def test_class_weights(class_weight, expected):
    model = ClassMeans(class_weight=class_weight).fit(make_bags(), ["a", "a", "a", "b"])
    assert_allclose(model.data_.weights, expected)


def test_a_weight_for_a_misspelt_class_is_refused():
    with pytest.raises(MifuzzyError, match="Did you mean 'mine'"):
        ClassMeans(class_weight={"mines": 2}).fit(make_bags(), ["mine", "mine", "no", "no"])


@pytest.mark.parametrize("on_disk", [False, True])
def test_the_training_median_fills_gaps_in_training_and_later(on_disk, tmp_path):
    rows = ROWS.copy()
    rows[[0, 7], 1] = np.nan  # That leaves 0, 0, 1, 5, 5, 6.
    np.save(tmp_path / "rows.npy", rows)
    bags = make_bags(np.load(tmp_path / "rows.npy", mmap_mode="r" if on_disk else None))
    model = ClassMeans(missing="median").fit(bags, Y)
    filled = make_bags(np.nan_to_num(rows, nan=3.0))
    assert model.data_.bags.streams == on_disk
    assert [variable.fill for variable in model.system_.inputs] == [3.0, 3.0]
    assert_array_equal(model.predict_proba(bags), ClassMeans().fit(filled, Y).predict_proba(filled))


def test_a_column_without_values_has_no_median():
    with pytest.raises(MifuzzyError, match="Column 'b' has no values"):
        ClassMeans(missing="median").fit(make_bags(ROWS * [1, np.nan]), Y)


def test_large_streamed_bags_are_sampled_from_end_to_end(tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "SAMPLE_VALUES", 100)
    np.save(tmp_path / "rows.npy", np.arange(10_000.0)[:, None])
    bags = Bags(np.load(tmp_path / "rows.npy", mmap_mode="r"), [0, 10_000])
    sample, rows = validation.sample_instances(bags)
    assert_array_equal(sample[:, 0], np.arange(0, 10_000, 100))
    assert_array_equal(rows, sample[:, 0])


def test_a_model_without_names_takes_a_frame_by_position():
    model = ClassMeans().fit(ROWS, np.repeat(Y, 2))
    assert not hasattr(model, "feature_names_in_")
    assert_array_equal(
        model.transform(pd.DataFrame(ROWS, columns=["u", "v"])), model.transform(ROWS)
    )


def test_bags_of_one_are_a_table():
    model = ClassMeans().fit([row[None] for row in ROWS], np.repeat(Y, 2))
    assert_array_equal(model.predict(ROWS), np.repeat(Y, 2))


def test_a_fit_that_fails_leaves_the_model_as_it_was():
    class Interrupted(ClassMeans):
        def _learn(self, data):
            self.feature_importances_ = np.zeros(2)
            raise KeyboardInterrupt

    model = Interrupted()
    with pytest.raises(KeyboardInterrupt):
        model.fit(make_bags(), Y)
    assert vars(model) == vars(Interrupted())
    with pytest.raises(NotFittedError):
        model.predict(make_bags())


def test_a_threshold_goes_on_a_copy():
    model = ClassMeans().fit(make_bags(), ["a", "a", "b", "b"])
    probabilities = model.predict_proba(make_bags())[:, 0]
    lenient = model.with_threshold(probabilities[3], pos_label="a")
    assert probabilities[2] < probabilities[3] < 0.5
    assert lenient.predict(make_bags()).tolist() == ["a", "a", "b", "a"]
    assert model.predict(make_bags()).tolist() == ["a", "a", "b", "b"]
    assert lenient.with_threshold(None).system_ == model.system_
    with pytest.raises(MifuzzyError, match="pos_label"):
        model.with_threshold(0.3)


def test_restore_takes_options_and_edited_rules():
    model = ClassMeans(class_weight={0: 2.0}, random_state=4).fit(make_bags(), Y)
    edited = model.system_.replace(rules=model.system_.rules[1:])
    restored = ClassMeans.restore(edited, model.record_)
    assert restored.get_params() == model.get_params()
    assert restored.get_feature_names_out().tolist() == ["rule0"]
    assert_array_equal(restored.transform(make_bags()), model.transform(make_bags())[:, 1:])
    assert restored.predict(make_bags()).tolist() == [1, 1, 1, 1]


def test_restore_refuses_a_misspelt_option():
    model = ClassMeans().fit(make_bags(), Y)
    with pytest.raises(MifuzzyError, match="Did you mean 'missing'"):
        ClassMeans.restore(model.system_, replace(model.record_, options={"mising": "median"}))


@pytest.mark.parametrize("argument", ["y", "sample_weight", "groups"])
def test_a_series_sorted_by_groupby_is_not_paired_with_the_wrong_bags(argument):
    frame = pd.DataFrame({"alarm": list("ssrrqqpp"), "a": ROWS[:, 0], "kind": np.repeat(Y + 1, 2)})
    bags, by_id = Bags.from_frame(frame, "alarm", drop="kind"), frame.groupby("alarm").kind.first()
    with pytest.raises(MifuzzyError, match=rf"{argument}\.loc\[bags\.ids\]"):
        ClassMeans().fit(bags, **{"y": Y + 1, argument: by_id})
    model = ClassMeans().fit(bags, **{"y": Y + 1, argument: by_id.loc[bags.ids]})
    with pytest.raises(MifuzzyError, match=r"y\.loc\[bags\.ids\]"):
        model.score(bags, by_id)
    assert_array_equal(model.predict(bags), Y + 1)


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"]])
def test_a_copy_of_the_labels_among_the_features_is_refused_unless_it_is_kept(labels):
    frame = pd.DataFrame({"a": np.sin(np.arange(40)), "mine": np.arange(40) % 2})
    y = np.array(labels)[frame.mine]
    with pytest.raises(MifuzzyError, match="'mine' is a copy of the label"):
        ClassMeans().fit(frame, y)
    assert ClassMeans().fit(Bags.from_frame(frame, keep="mine"), y).n_features_in_ == 2


def test_groups_come_from_the_bags_and_take_in_copies():
    rows = np.random.default_rng(0).normal(size=(6, 9))
    bags = Bags(rows[[0, 1, 2, 3, 4, 5, 0, 1]], [0, 2, 4, 6, 8], groups=list("abbc"))
    assert ClassMeans().fit(bags, Y).data_.groups.tolist() == [0, 1, 1, 0]
    assert ClassMeans().fit(bags, Y, groups=[1, 2, 3, 4]).data_.groups.tolist() == [0, 1, 2, 0]


@pytest.mark.parametrize(
    "columns", [[450, 550], [450.0, 0.5], [("a", 1), ("a", 2)], [0, 1], [1, 2]]
)
def test_names_of_any_type_match_by_name(columns):
    frames = [pd.DataFrame(part * [1, 3], columns=columns) for part in np.split(ROWS, 4)]
    turned = [frame.iloc[:, ::-1] for frame in frames]
    model = ClassMeans().fit(frames, Y)
    assert ClassMeans().fit([*frames[:2], *turned[2:]], Y).system_ == model.system_
    for X in (turned, Bags.from_list(turned)):
        assert_array_equal(model.transform(X), model.transform(frames))
    assert_array_equal(model.instance_scores(turned[0]), model.instance_scores(frames[0]))


def test_a_fit_that_is_constant_says_so():
    with pytest.warns(MifuzzyWarning, match="every training bag the same answer"):
        ClassMeans().fit(make_bags(np.ones((8, 2))), Y)


@pytest.mark.filterwarnings("error")
def test_a_fit_that_singles_out_one_bag_is_not_constant():
    y = np.arange(100) == 51
    assert ClassMeans().fit(y[:, None], y).score(y[:, None], y) == 1


def test_a_function_that_needs_a_table_is_told_why_bags_are_none():
    with pytest.raises(MifuzzyError, match="feature_importances_"):
        permutation_importance(ClassMeans().fit(make_bags(), Y), make_bags(), Y)


@pytest.mark.parametrize("option", [{"b": -1}, {1: -1}, [0, -1], np.array([0.0, -1.0])])
def test_directions_are_given_by_name_or_in_order_and_are_recorded(option):
    model = ClassMeans(monotonic_cst=option).fit(make_bags(), Y)
    assert model.data_.directions.tolist() == [0, -1]
    restored = ClassMeans.restore(model.system_, model.record_)
    assert restored.fit(make_bags(), Y).data_.directions.tolist() == [0, -1]


@pytest.mark.parametrize(
    ("option", "y", "message"),
    [
        ({"bb": 1}, Y, "monotonic_cst.*no column 'bb'.*Did you mean 'b'"),
        ({"a": 2}, Y, r"monotonic_cst\['a'\] must be -1, 0 or 1"),
        ([1], Y, "1 entries, but there are 2 features"),
        ("a", Y, "must be None, a dict"),
        ([1, 0], [0, 1, 2, 2], "needs two classes"),
    ],
)
def test_directions_that_cannot_hold_are_refused(option, y, message):
    with pytest.raises(MifuzzyError, match=message):
        ClassMeans(monotonic_cst=option).fit(make_bags(), y)
