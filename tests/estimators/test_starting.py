import numpy as np
import pandas as pd
import pytest

import mifuzzy as mf

TABLE = pd.DataFrame(
    np.random.default_rng(0).uniform(0, 10, (400, 3)), columns=["heat", "noise", "age"]
)


def expert(rules, names=("age", "heat")):
    inputs = [mf.Variable.evenly_spaced(name, (0, 10)) for name in names]
    return mf.FuzzySystem(inputs, mf.Variable.evenly_spaced("risk", (0, 1)), rules)


def shapes(model):
    return {
        frozenset((each.variable, type(each.term).__name__) for each in rule.conditions)
        for rule in model.system_.rules
    }


def test_an_expert_s_rule_keeps_its_form_and_moves_to_the_data():
    y = (TABLE.heat > 6) & (abs(TABLE.age - 4) < 2)
    start = expert("if heat is very high and age is medium then risk is high")
    model = mf.NeuroFuzzyClassifier(init=start).fit(TABLE, y)
    assert shapes(model) == {frozenset({("heat", "Above"), ("age", "Gaussian")})}
    assert model.score(TABLE, y) > 0.95


def test_or_and_not_become_separate_rules():
    y = (TABLE.heat < 2) | (abs(TABLE.age - 5) > 3)
    start = expert("if not (heat is not low and age is medium) then risk is high")
    model = mf.NeuroFuzzyClassifier(init=start).fit(TABLE, y)
    expected = [("heat", "Below"), ("age", "Below"), ("age", "Above")]
    assert shapes(model) == {frozenset({each}) for each in expected}
    assert model.score(TABLE, y) > 0.9


def test_a_variable_that_the_data_lacks_is_named():
    start = expert("if heta is high then risk is high", ["heta"])
    with pytest.raises(mf.MifuzzyError, match=r"'heta'.*Did you mean 'heat'"):
        mf.NeuroFuzzyClassifier(init=start).fit(TABLE, TABLE.heat > 5)


def test_alternatives_that_multiply_are_refused():
    either = " and ".join(["(heat is low or age is high)"] * 40)
    with pytest.raises(mf.MifuzzyError, match="at most 2,000"):
        mf.NeuroFuzzyClassifier(init=expert(f"if {either} then risk is high")).fit(
            TABLE, TABLE.heat > 5
        )
