import multiprocessing
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mifuzzy as mf
from mifuzzy.logic import formulas
from mifuzzy.logic.sets import SET_KINDS

X = mf.Variable("x", {"low": mf.Triangle(0, 2, 4), "high": mf.Triangle(6, 8, 10)}, (0, 10))
Y = mf.Variable("y", {"low": mf.Triangle(0, 2, 4), "high": mf.Triangle(6, 8, 10)}, (0, 10))
GAPPED = mf.FuzzySystem([X], [Y], ["if x is low then y is low", "if x is high then y is high"])
RAMP = {"up": mf.RightShoulder(0, 1)}
RAMPS = [mf.Variable(name, RAMP) for name in "abc"]
PLANE = mf.FuzzySystem(
    RAMPS[:2], ["z"], ["if a is up then z = 2*a - b + 1", "if b is up then z = 5"]
)


def test_where_no_rule_fires_the_default_comes_with_one_warning():
    with pytest.warns(mf.MifuzzyWarning, match="No rule fired for 2 of 3 rows") as caught:
        np.testing.assert_allclose(GAPPED.evaluate([[5], [9], [5]]), [[np.nan], [8], [np.nan]])
    assert [warning.filename for warning in caught] == [__file__]
    declared = GAPPED.replace(outputs=[mf.Variable("y", Y.terms, Y.range, default=-1)])
    with pytest.warns(mf.MifuzzyWarning, match="'y' takes its default, -1"):
        assert declared(x=5) == {"y": -1}


def test_the_stronger_of_two_rules_with_one_conclusion_counts_in_either_order():
    rules = ["if a is up then y is high", "if b is up then y is high", "if c is up then y is low"]
    # A triangle of area 2 that is clipped at w keeps 2 w (2 - w).
    expected = (8 * 0.9 * 1.1 + 2 * 0.5 * 1.5) / (0.9 * 1.1 + 0.5 * 1.5)
    outputs = mf.FuzzySystem(RAMPS, [Y], rules).evaluate([[0.9, 0.1, 0.5], [0.1, 0.9, 0.5]])
    np.testing.assert_allclose(outputs, expected)


def test_an_input_outside_its_range_is_evaluated_as_given():
    system = mf.FuzzySystem(
        [mf.Variable("x", {"any": mf.Gaussian(0, 9)}, (0, 1))], ["z"], "if x is any then z = 2*x"
    )
    with pytest.warns(mf.MifuzzyWarning, match=r"2 of 3 rows .* \('x'\)") as caught:
        np.testing.assert_allclose(system.evaluate([-3, 0.5, 4])[:, 0], [-6, 1, 8])
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("conjunction", "disjunction"), list(zip(mf.T_NORMS, mf.T_CONORMS, strict=True))
)
def test_trees_hedges_and_weights(conjunction, disjunction):
    text = (
        "if (a is very up or b is not up) and not (c is up and a is somewhat up) "
        "then z = 1 with weight 0.5"
    )
    system = mf.FuzzySystem(RAMPS, ["z"], text, conjunction=conjunction, disjunction=disjunction)
    a, b, c = rows = np.array(list(product([0, 0.25, 0.7, 1], repeat=3))).T
    both, either = mf.T_NORMS[conjunction], mf.T_CONORMS[disjunction]
    expected = 0.5 * both(either(a**2, 1 - b), 1 - both(c, a**0.5))
    np.testing.assert_allclose(system.strengths(rows.T)[:, 0], expected, atol=1e-15)


def test_sugeno_average_and_sum():
    assert PLANE(a=0.5, b=0.25)["z"] == pytest.approx((0.5 * 1.75 + 0.25 * 5) / 0.75)
    summed = PLANE.replace(defuzzifier="weighted_sum", outputs=[mf.Variable("z", bias=10)])
    np.testing.assert_allclose(summed.evaluate([[0.5, 0.25], [0, 0]]), [[12.125], [10]])
    with pytest.raises(mf.MifuzzyError, match="linear consequent"):
        PLANE.evaluate([np.ones((3, 2))])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("conjunction", ["min", "product", "einstein", "hamacher"])
@pytest.mark.parametrize("others", ["", " and x is wide", " or x is remote"])
def test_distant_inputs_still_fire_sugeno_and_classifier_rules(conjunction, others):
    terms = {
        "zero": mf.Gaussian(0, 0.01),
        "one": mf.Gaussian(1, 0.01),
        "remote": mf.Gaussian(9, 0.01),
    }
    x = mf.Variable("x", {**terms, "wide": mf.Trapezoid(-2, -1, 2, 3)})
    premises = [f"if x is {term}{others} then " for term in ("zero", "one")]
    system = mf.FuzzySystem(
        [x], ["z"], [premises[0] + "z = 10", premises[1] + "z = 20"], conjunction=conjunction
    )
    rows, share = np.array([[0.5], [0.5001], [0.0]]), 1 / (1 + np.exp(-1))
    expected = [15, 10 + 10 * share, 10]
    np.testing.assert_allclose(system.evaluate(rows)[:, 0], expected)
    np.testing.assert_allclose(system.instance_scores([rows])[:, 0], expected)
    assert system.evaluate([np.array([[0.5], [0.5]])]).item() == pytest.approx(15)
    voting = mf.FuzzySystem(
        [x], ["z"], [premises[0] + "z is a", premises[1] + "z is b"], conjunction=conjunction
    )
    np.testing.assert_allclose(voting.probabilities(rows)[:, 1], [0.5, share, 0], atol=1e-9)
    assert voting.explain(rows).rule[1] == 1


def test_classifier_rules_take_the_strongest_vote():
    rules = ["if a is up then y is cat", "if b is up then y is cat", "if c is up then y is dog"]
    system = mf.FuzzySystem(RAMPS, ["y"], rules)
    assert system(a=0.3, b=0.4, c=0.6) == {"cat": 0.4, "dog": 0.6}
    assert system.classify([[0.3, 0.4, 0.6]]).tolist() == ["dog"]
    assert system.replace(aggregation="sum").classify([[0.3, 0.4, 0.6]]).tolist() == ["cat"]
    with pytest.warns(mf.MifuzzyWarning, match="equally probable"):
        system.classify([[0, 0, 0]])


def test_a_system_without_rules_gives_its_bias():
    bags = [np.ones((3, 1)), np.ones((1, 1))]
    classifier = mf.FuzzySystem(["x"], ["y"], [], decision=mf.Decision("y", (0, 1), bias=(0, 2)))
    np.testing.assert_array_equal(classifier.evaluate(bags), [[0, 2], [0, 2]])
    assert classifier.explain(bags).instance.tolist() == [-1, -1]
    regressor = mf.FuzzySystem(["x"], [mf.Variable("y", bias=3)], [], defuzzifier="weighted_sum")
    assert (
        regressor.evaluate(bags).tolist() == regressor.evaluate([[1], [2]]).tolist() == [[3], [3]]
    )


def test_every_form_of_input_gives_one_answer():
    rows = np.array([[0.5, 0.25], [1, 0.75]])
    expected = PLANE.evaluate(rows)
    frame = pd.DataFrame({"note": ["p", "q"], "b": rows[:, 1], "a": rows[:, 0]})
    for same in [
        frame,
        rows.tolist(),
        rows.astype("f4"),
        rows.astype(">f8"),
        np.asfortranarray(rows),
        rows[:, None],
    ]:
        np.testing.assert_array_equal(PLANE.evaluate(same), expected)
    for first in [[0.5, 0.25], (0.5, 0.25), [[0.5, 0.25]], rows[0], rows[:1]]:
        np.testing.assert_array_equal(PLANE.evaluate(first), expected[:1])
    assert PLANE({"b": 0.25}, a=0.5) == {"z": expected[0, 0]}
    assert PLANE(a=np.ones((3, 1)), b=[0.75, 0.1])["z"][2, 0] == expected[1, 0]


def test_a_row_with_a_gap_gets_no_answer_unless_the_input_has_a_fill():
    with pytest.warns(mf.MifuzzyWarning, match=r"In 1 of 2 rows a cell is empty .*\('b'\)"):
        answers = PLANE(a=1, b=np.ma.array([1, 1], mask=[0, 1]))["z"]
    np.testing.assert_array_equal(answers, [PLANE(a=1, b=1)["z"], np.nan])
    filled = PLANE.replace(inputs=[RAMPS[0], mf.Variable("b", RAMP, fill=0.25)])
    assert filled(a=0.5, b=np.nan) == PLANE(a=0.5, b=0.25)
    assert filled.strengths([[0.5, np.nan]]).tolist() == [[0.5, 0.25]]


def test_systems_are_values():
    changed = GAPPED.replace_rule(1, "if x is high then y is low")
    assert (GAPPED(x=8)["y"], changed(x=8)["y"]) == pytest.approx((8, 2))
    assert pickle.loads(pickle.dumps(GAPPED)) == GAPPED != changed
    assert mf.FuzzySystem.from_text(changed.to_text()) == changed


def test_threads_get_the_serial_answers():
    rows = np.random.default_rng(0).uniform(0.1, 1, (8, 500, 2))
    fresh = PLANE.replace()
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda own: [fresh.evaluate(row)[0] for row in own], rows))
    np.testing.assert_array_equal(found, [PLANE.evaluate(own) for own in rows])


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_gets_the_serial_answers():
    rows = np.random.default_rng(0).uniform(0.1, 1, (100_000, 2))
    threaded = PLANE.evaluate(rows, n_jobs=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked = pool.apply_async(PLANE.evaluate, (rows, 2)).get(timeout=120)
    np.testing.assert_array_equal([threaded, forked], [PLANE.evaluate(rows, n_jobs=1)] * 2)


def test_fifteen_thousand_rules():
    inputs = [
        mf.Variable.evenly_spaced(name, (0, 24), [f"t{i}" for i in range(25)]) for name in "abc"
    ]
    rules = [
        mf.Rule(
            mf.And([mf.Condition(name, f"t{i}") for name, i in zip("abc", cell, strict=True)]),
            mf.Linear("total", sum(cell)),
        )
        for cell in product(range(25), repeat=3)
    ]
    rows = np.random.default_rng(0).uniform(0, 24, (50, 3))
    outputs = mf.FuzzySystem(inputs, ["total"], rules, conjunction="product").evaluate(rows)
    np.testing.assert_allclose(outputs[:, 0], rows.sum(axis=1))


def test_ten_million_rows_need_little_memory_beyond_input_and_output():
    rows = np.broadcast_to(8.0, (10_000_000, 1))
    GAPPED.evaluate(rows[:100])
    tracemalloc.start()
    outputs = GAPPED.evaluate(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * outputs.nbytes
    assert outputs[-1, 0] == pytest.approx(8)


def test_building_a_system_does_not_load_the_compiler():
    code = "import sys, mifuzzy; mifuzzy.FuzzySystem('x', 'y', []); exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


ZIGZAG = mf.PiecewiseLinear([(x / 200, x % 2) for x in range(2000)])


def rule_with(consequent, term="low"):
    return [mf.Rule(mf.Condition("x", term), consequent)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rules": rule_with(mf.Conclusion("y", "low"), "hihg")}, "Rule 0.*Did you mean 'high'"),
        ({"rules": rule_with(mf.Conclusion("z", "low"))}, "no output 'z'"),
        ({"rules": rule_with(mf.Conclusion("y", "low"), 3)}, "must be a fuzzy set"),
        ({"rules": rule_with(mf.Vote("y", 1, -2)), "defuzzifier": None}, 'aggregation="sum"'),
        ({"rules": [*GAPPED.rules, *rule_with(mf.Conclusion("y", mf.Singleton(1)))]}, "no area"),
        ({"outputs": [mf.Variable("y", Y.terms)]}, "needs a range"),
        ({"outputs": [mf.Variable("y", Y.terms, (0, 1e200))]}, "rescale"),
        ({"rules": rule_with(mf.Conclusion("y", ZIGZAG))}, "limit is 1,000"),
        ({"inputs": [X, X]}, "2 inputs named 'x'"),
        ({"conjunction": "prod"}, "choose from min, product"),
        ({"defuzzifier": "weighted_average"}, "sets with one slope"),
        ({"resolution": 1}, "resolution must be"),
        ({"decision": mf.Decision("c", (0, 1), sources=(None, "y"))}, "needs a default"),
        ({"agregation": "sum"}, "Did you mean 'aggregation'"),
    ],
)
def test_ill_formed_systems_are_refused(changes, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        GAPPED.replace(**changes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PLANE.evaluate(np.ones((2, 3))), "3 columns.*2 inputs"),
        (lambda: PLANE.evaluate([1.0, 2.0, 3.0]), "2 inputs"),
        (lambda: PLANE(a=1), "Give a value for 'b'"),
        (lambda: PLANE(a=1, B=1), "Did you mean 'b'"),
        (lambda: PLANE(a=1, b="high"), "numbers"),
        (lambda: PLANE.classify([[1, 1]]), "no classes"),
    ],
)
def test_wrong_calls_are_refused(call, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        call()


def test_a_numeric_output_without_terms_does_not_become_classes():
    with pytest.raises(mf.MifuzzyError, match="'z' has a range but no term 5"):
        mf.FuzzySystem([X], [mf.Variable("z", range=(0, 10))], "if x is low then z is 5")


def test_a_formula_among_mamdani_rules_is_named():
    with pytest.raises(mf.MifuzzyError, match=r"formula .* which 'centroid' cannot defuzzify"):
        GAPPED.replace_rule(0, "if x is low then y = 3")


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.5, 1], "by name"),
        ({"a": 1, "b": "1"}, "'b' must be a number"),
        ({"a": [1, 1], "b": [1, 1, 1]}, r"'a' is \(2,\), 'b' is \(3,\)"),
        ({"a": [1, np.inf], "b": 1}, "row 1, column 'a'"),
    ],
)
def test_a_call_with_unusable_values_names_them(values, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        PLANE(values)


def test_a_new_kind_of_set_needs_only_its_class(tmp_path, monkeypatch):
    monkeypatch.setitem(SET_KINDS, "box", None)  # So that the class is forgotten afterwards.

    @dataclass(frozen=True)
    class Box(mf.FuzzySet):
        low: float
        high: float
        kind = "box"

        def steps(self):
            yield formulas.trapezoid, (self.low, self.low, self.high, self.high)

        def knots(self):
            return np.array([self.low, self.high])

    system = mf.FuzzySystem([X], [Y], "if x is box(1, 2) then y is box(3, 6)")
    mf.save(system, tmp_path / "box.toml")
    assert mf.load_system(tmp_path / "box.toml")(x=1.5) == {"y": 4.5}
    monkeypatch.setattr(Box, "steps", lambda self: [(lambda x, *_: np.exp(-x), (0, 0, 0, 0))])
    with pytest.raises(mf.MifuzzyError, match="formula that the engine does not know"):
        system.replace()(x=1.5)
