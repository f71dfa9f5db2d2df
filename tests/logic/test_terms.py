import numpy as np
import pandas as pd
import polars as pl
import pytest
from raw_systems import INPUTS, plain_strength, plain_truth, raw_bags, raw_rules

import mifuzzy as mf
from mifuzzy.inference.engine.evaluation import Engine, Reader, engine_of
from mifuzzy.inference.showing import antecedent_truths, condition_truths


def system_of(rules, **options):
    return mf.FuzzySystem(INPUTS, ["z"], rules, defuzzifier="weighted_sum", **options)


@pytest.mark.parametrize("conjunction", ["product", "min"])
@pytest.mark.parametrize("seed", range(6))
def test_every_path_runs_what_is_printed(seed, conjunction, tmp_path):
    random = np.random.default_rng(seed)
    plain, bags = raw_bags(random)
    system = system_of(raw_rules(random, lambda: mf.Linear("z", 1), 12), conjunction=conjunction)
    expected = [[plain_strength(r, bag, conjunction) for r in system.rules] for bag in plain]
    assert engine_of(system).antecedents.distances is not None
    np.testing.assert_allclose(system.strengths(bags), expected, atol=1e-12)

    interpreted = system.replace(rules=[*system.rules, "if size is triangle(0, 1, 2) then z = 0"])
    assert engine_of(interpreted).antecedents.distances is None
    np.testing.assert_allclose(interpreted.strengths(bags)[:, :-1], expected, atol=1e-12)

    twin = Engine(system, in_logarithms=True)
    logarithms = twin.run(Reader(bags, twin.screen), ["strengths"], 1)["strengths"]
    np.testing.assert_allclose(logarithms, expected, atol=1e-12)

    mf.save(system, tmp_path / "m.toml")
    assert (
        mf.load_system(tmp_path / "m.toml") == mf.FuzzySystem.from_text(system.to_text()) == system
    )
    assert system_of(list(map(str, system.rules)), conjunction=conjunction) == system


def test_pictures_get_the_truths_that_the_engine_has():
    random = np.random.default_rng(0)
    plain, bags = raw_bags(random)
    system = system_of(raw_rules(random, lambda: mf.Linear("z", 1), 12), conjunction="product")
    rows, alone = [row for bag in plain for row in bag], antecedent_truths(system, bags)
    for number, rule in enumerate(system.rules):
        expected = [[plain_truth(each, row) for each in rule.conditions] for row in rows]
        np.testing.assert_allclose(condition_truths(system, number, bags.instances), expected)
        np.testing.assert_allclose(alone[:, number], np.prod(expected, axis=1))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("colour is red", [1, 0, 0, 0, 0]),
        ("colour is not red", [0, 1, 1, 1, 0]),
        ('colour is one of ("missing", red)', [1, 0, 1, 0, 0]),
        ('colour is not one of (red, "sky blue") or missing', [0, 0, 1, 1, 1]),
        ("colour is missing", [0, 0, 0, 0, 1]),
        ("colour is not missing", [1, 1, 1, 1, 0]),
        ('colour is "missing"', [0, 0, 1, 0, 0]),
        ("not (colour is red)", [0, 1, 1, 1, 1]),
    ],
)
def test_what_each_condition_on_a_category_means(text, expected):
    system, values = (
        system_of(f"if {text} then z = 1"),
        ["red", "sky blue", "missing", "pink", None],
    )
    assert str(system.rules[0]) == f"if {text} then z = 1"
    for frame in (pd.DataFrame, pl.DataFrame):
        with pytest.warns(mf.MifuzzyWarning, match=r"In 1 of 5 rows .* categories \('colour'\)"):
            assert system.evaluate(frame({"colour": values}))[:, 0].tolist() == expected
    assert [system(colour=values[i])["z"] for i in (0, 1, 4)] == [expected[i] for i in (0, 1, 4)]


def test_categories_that_look_like_numbers_are_values_and_not_codes():
    grade = mf.Variable("grade", categories=[1, 2, 3])
    rules = ["if grade is one of (1, 3) then z = 1", "if grade is 2 then z = 5"]
    system = mf.FuzzySystem([grade], ["z"], rules)
    assert list(map(str, system.rules)) == rules
    assert system(grade=2) == system(grade="2") == {"z": 5}
    assert system.evaluate(np.array([[1.0], [2.0], [3.0]]))[:, 0].tolist() == [1, 5, 1]


def test_a_yes_or_no_may_be_given_as_a_word_a_boolean_or_a_number():
    system = system_of("if smoker is yes then z = 1")
    assert [system(smoker=v)["z"] for v in ("yes", True, 1, "no", 0, None)] == [1, 1, 1, 0, 0, 0]


def test_a_rule_table_has_a_rule_for_each_category():
    rules = mf.rule_table([INPUTS[4], INPUTS[3]], "z", [[1, 2], [3, 4]])
    assert system_of(rules)(sex="m", smoker="no") == {"z": 3}
    with pytest.raises(mf.MifuzzyError, match="which is for inputs"):
        mf.FuzzySystem(["x"], [INPUTS[4]], "if always then sex is f")


def test_saying_missing_makes_gaps_expected():
    rules = ["if x is triangle(0, 1, 2) then z = 1", "if x is above 5 +- 1 or missing then z = 2"]
    system = mf.FuzzySystem(["x"], ["z"], rules)
    assert system.inputs[0].gaps
    assert system.strengths([np.nan]).tolist() == [[0, 1]]
    assert system(x=np.nan) == system(x=None) == {"z": 2}


def test_a_term_or_an_input_called_missing_keeps_its_meaning():
    inputs = [mf.Variable(n, {"missing": mf.Triangle(0, 1, 2)}) for n in ("x", "missing")]
    system = mf.FuzzySystem(inputs, ["z"], "if x is missing or missing is missing then z = 1")
    assert system.strengths([[1, 0], [0, 0.5]]).tolist() == [[1], [0.5]]
    assert mf.FuzzySystem.from_text(system.to_text()) == system


def test_bag_level_conditions_print_outside_only_where_that_is_the_same():
    inner = "size is above 1 +- 1 and age is above 0 +- 1 and sex is f then z = 1"
    texts = [
        f"if {q} {inner}" for q in ("in some instance", "in some instance (pooled by bounded_sum)")
    ]
    first, second, third = system_of([*texts, "if in some instance sex is f then z = 1"]).rules
    assert str(first).startswith("if age is above 0 +- 1 and sex is f and in some instance size")
    assert str(second).startswith("if sex is f and in some instance (pooled by bounded_sum) size")
    assert str(third) == "if sex is f then z = 1"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("colour is gren", "no value 'gren'. Did you mean 'green'"),
        ("colour is one of (red, pink)", "no value 'pink'"),
        ("colour is one of red, blue", "values go in brackets"),
        ("colour is near 1 +- 1", "holds categories"),
        ("size is one of (1, 2)", "is a number"),
        ("colour is red and in some instance size is near 1 +- 1", "bag_level"),
        ("sex is f and in some instance colour is red or colour is blue", "one quantifier"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        system_of(f"if {text} then z = 1")


def test_a_bag_that_fails_a_crisp_condition_still_has_a_nearest_instance():
    rule = "if sex is f and in some instance size is near 3 +- 1 then z = 1"
    system = system_of(rule, conjunction="product")
    why = system.explain([pd.DataFrame({"sex": "m", "size": [0, 9, 2.5, 1]})])
    assert (why.strengths.item(), why.witnesses.item()) == (0, 2)
