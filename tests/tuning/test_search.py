import numpy as np
import pytest
from written_systems import fan

import mifuzzy as mf
from mifuzzy.errors import MifuzzyError, MifuzzyWarning
from mifuzzy.tuning.search import tune

pytestmark = pytest.mark.filterwarnings("error")

TERMS = ["N", "Z", "P"]
ROWS, FRESH = np.random.default_rng(0).uniform(-1, 1, (2, 200, 2))


def controller(error=0.0, rate=0.0, force=0.0, **changed):
    def variable(name, middle):
        peaks = [-2, -1, middle, 1, 2]
        terms = {term: mf.Triangle(*peaks[i : i + 3]) for i, term in enumerate(TERMS)}
        return mf.Variable(name, terms | changed.get(f"{name}_terms", {}), (-1, 1))

    inputs, output = [variable("error", error), variable("rate", rate)], variable("force", force)
    table = [["N", "N", "Z"], ["N", "Z", "P"], ["Z", "P", "P"]]
    return mf.FuzzySystem(inputs, [output], mf.rule_table(inputs, output, table))


def sugeno(slope=0.0, constants=(0.0, 0.0), center=0.0, **options):
    rules = f"""
        if a is below {center} +- 0.4 then z = {constants[0]} + {slope}*b
        if a is above 0.5 +- 0.4 then z = {constants[1]}
    """
    return mf.FuzzySystem(["a", "b"], ["z"], rules, **options)


def error(system, truth):
    return np.sqrt(np.mean((system.evaluate(FRESH) - truth.evaluate(FRESH)) ** 2))


def test_a_mamdani_controller_is_recovered_with_its_terms():
    given, truth = controller(), controller(-0.3, 0.4, 0.2)
    tuned = tune(given, ROWS, truth.evaluate(ROWS))
    assert error(tuned, truth) < 1e-6 < 0.01 < error(given, truth)
    assert tuned.rules == given.rules
    peaks = [own.terms["Z"].peak for own in (*tuned.inputs, *tuned.outputs)]
    assert peaks == [-0.3, 0.4, 0.2]


def test_shared_corners_part_only_when_the_data_shows_that_they_should():
    def sums_to_one(system):
        x = np.linspace(-0.9, 0.9, 50)
        return np.allclose(sum(term(x) for term in system.inputs[0].terms.values()), 1)

    noise, options = np.random.default_rng(1).normal(0, 0.003, (200, 1)), ["rate", "force"]
    apart = controller(error_terms={"Z": mf.Triangle(-0.4, 0, 0.3)}).evaluate(ROWS) + noise
    together = controller(0.3).evaluate(ROWS) + noise
    assert sums_to_one(tune(controller(), ROWS, together, freeze=options))
    assert sums_to_one(tune(controller(), ROWS, apart, freeze=options, tied=True))
    found = tune(controller(), ROWS, apart, freeze=options).inputs[0].terms["Z"]
    assert (found.left, found.right) == pytest.approx((-0.4, 0.3), abs=0.03)


def test_formulas_and_the_sets_in_rules_move_whatever_the_units():
    truth = sugeno(3e5, (1e6, -2e6), -0.2)
    assert error(tune(sugeno(1.0), ROWS, truth.evaluate(ROWS)), truth) < 1


def test_what_is_frozen_stays():
    given, y = controller(), controller(-0.3, 0.4, 0.2).evaluate(ROWS)
    tuned = tune(given, ROWS, y, freeze=["outputs", "rate.Z"], max_evaluations=60)
    assert tuned.outputs == given.outputs
    assert tuned.inputs[1].terms["Z"] == given.inputs[1].terms["Z"]
    assert tuned.inputs[0] != given.inputs[0]
    tuned = tune(sugeno(1.0), ROWS, y, freeze=[0], max_evaluations=30)
    assert [a == b for a, b in zip(tuned.rules, sugeno(1.0).rules, strict=True)] == [True, False]


def test_weights_move_when_asked():
    truth = controller().replace_rule(
        4, "if error is Z and rate is Z then force is Z with weight 0.3"
    )
    tuned = tune(
        controller(), ROWS, truth.evaluate(ROWS), weights=True, freeze=["inputs", "outputs"]
    )
    assert [rule.weight for rule in tuned.rules] == pytest.approx([1] * 4 + [0.3] + [1] * 4, 1e-3)


def test_a_classifier_of_bags_learns_where_its_witnesses_lie():
    bags = list(np.random.default_rng(0).uniform(0, 10, (80, 3, 1)))
    y = ["hot" if bag.max() > 8 else "cold" for bag in bags]
    rules = "if heat is above 6 +- 1 then day is hot if always then day is cold with weight 0.5"
    given = mf.FuzzySystem(["heat"], ["day"], rules)
    assert np.mean(given.classify(bags) == y) < 0.7
    assert np.mean(tune(given, bags, y).classify(bags) == y) > 0.95


def test_a_learned_system_keeps_its_crisp_terms_and_explains_from_its_new_strengths():
    X = np.column_stack([ROWS[:, 0], ROWS[:, 1] > 0])
    given = mf.NeuroFuzzyRegressor(n_rules=2).fit(X, X[:, 1] * (X[:, 0] > 0)).system_
    tuned = tune(given, X, X[:, 1] * (X[:, 0] > 0.5), max_evaluations=150)
    assert tuned.inputs[1].terms == given.inputs[1].terms != {}
    usual = [rule.usual_strength for rule in tuned.rules]
    assert usual == pytest.approx(tuned.strengths(X).mean(axis=0), abs=1e-4)
    assert usual != pytest.approx([rule.usual_strength for rule in given.rules], abs=0.01)


@pytest.mark.parametrize("summed", [True, False])
def test_a_cost_is_lowered_within_its_budget_even_where_runs_fail(summed):
    tried = []

    def cost(system):
        tried.append(system)
        misses = np.array([own.terms["Z"].peak - 0.3 for own in system.inputs])
        misses = misses * np.nan if misses[0] > 0.03 else misses
        return np.abs(misses).sum() if summed else misses

    tuned = tune(controller(), cost=cost, freeze="force", max_evaluations=250)
    assert len(tried) <= 250
    assert [own.terms["Z"].peak for own in tuned.inputs] == pytest.approx([0.3, 0.3], abs=0.01)


def test_a_cost_that_nothing_lowers_gives_the_system_back_and_says_so():
    with pytest.warns(MifuzzyWarning, match="None of the 17 systems"):
        assert tune(controller(), cost=lambda system: 1, max_evaluations=20) == controller()


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((), {}, "either data"),
        ((ROWS, ROWS[:, 0]), {"cost": len}, "either data"),
        ((ROWS,), {}, "as y"),
        ((ROWS, ROWS), {}, "a column for each output"),
        ((ROWS, {"sped": ROWS[:, 0]}), {}, "no column 'speed'"),
        ((ROWS, ROWS[1:, 0]), {}, "200 cases, but y has 199"),
        ((ROWS, np.ma.masked_less(ROWS[:, 0], 0)), {}, "empty or infinite in row 1"),
        ((), {"cost": str}, "must return a number"),
        ((), {"cost": lambda system: np.inf}, "not finite"),
        ((), {"cost": str, "freeze": "heat.lo"}, "Did you mean 'heat.low'"),
        ((), {"cost": str, "freeze": ["inputs", "outputs"]}, "Nothing is left"),
        ((), {"cost": str, "max_evaluations": 0}, "1 or more"),
    ],
)
def test_wrong_arguments_are_named(arguments, options, message):
    with pytest.raises(MifuzzyError, match=message):
        tune(fan(), *arguments, **options)
