from dataclasses import fields

import pytest
from hypothesis import given
from hypothesis import strategies as st
from written_systems import AWKWARD_NAMES, learned, systems

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.parsing import parse_rules, parse_set
from mifuzzy.logic.printing import format_rule, format_rules, format_set
from mifuzzy.logic.rules import Conclusion, Condition, Linear, Rule, Vote
from mifuzzy.logic.sets import SET_KINDS, Gaussian
from mifuzzy.logic.syntax import format_number
from mifuzzy.logic.terms import OneOf
from mifuzzy.logic.variables import Variable

NEAR = Condition("x", Gaussian(0, 1))


@pytest.mark.parametrize(
    "text",
    [
        "if in some instance x is near 0.82 +- 0.11 and y is above 12 +- 3 then c is yes",
        "if in at least 3 instances x is very high then c is sky with weight -0.8",
        "if in at least 12.5% of instances x is low then c is 1 with rule weight 0.5",
        "if (x is low and y is low) or not (y is somewhat high) then z = 2*x - 0.5*y + 1",
        "if in some instance (pooled by einstein) x is low then z = -y with weight 0.25",
    ],
)
def test_a_rule_prints_as_it_is_written(text):
    inputs = [Variable.evenly_spaced(name, (0, 1)) for name in "xy"]
    assert format_rule(*parse_rules(text, inputs, map(Variable, "cz"))) == text


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_any_name_survives_in_any_place(name):
    variable = Variable(name, {name: Gaussian(0, 1)})
    rule = Rule(Condition(name, name), (Conclusion(name, name), Linear(name, 0, {name: 1})))
    text = format_rule(rule)
    assert text.isprintable()
    assert parse_rules(f"{text} {text}", [variable], [variable]) == (rule, rule)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_are_exact(number):
    assert parse_set(format_set(Gaussian(number, 1))).center == number


def test_numbers_are_short():
    numbers = [12.0, 0.1, 1e-7, -2.5e20, 1e100]
    assert list(map(format_number, numbers)) == ["12", "0.1", "1e-7", "-2.5e20", "1e100"]


@pytest.mark.parametrize("name", sorted(SET_KINDS.keys() - {"hedged", "union", "intersection"}))
def test_every_kind_of_set_reads_back(name):
    kind = SET_KINDS[name]
    numbers = range(1, len(fields(kind)) + 1)
    shape = kind([(0, 0), (1, 1)]) if name == "piecewise_linear" else kind(*numbers)
    for fuzzy_set in (shape, ~shape | shape**1.5 & shape):
        assert parse_set(format_set(fuzzy_set)) == fuzzy_set


def test_an_abridged_rule_counts_the_rest_and_does_not_parse():
    system = learned(12)
    text = format_rule(system.rules[0], max_conditions=2)
    assert text == (
        "if in some instance f0 is near 0.25 +- 2.5 and f1 is near 0.25 +- 2.5 "
        "and 10 more in the file then label is mine with weight 3.5"
    )
    with pytest.raises(MifuzzyError, match="abridged"):
        parse_rules(text, system.inputs, system.outputs)
    assert format_rule(system.rules[0], max_conditions=12) == format_rule(system.rules[0])


def test_abridging_keeps_the_strongest_votes_and_the_first_terms():
    votes = Rule(NEAR, [Vote("c", label, weight) for label, weight in enumerate([0.1, -3, 2])])
    assert format_rule(votes, 1).endswith("then c is 1 with weight -3 and 2 more in the file")
    formula = Rule(NEAR, Linear("z", 4, {"a": 2, "b": 3}))
    assert format_rule(formula, 1).endswith("then z = 2*a + 4 and 1 more in the file")


def test_a_long_rule_has_a_line_for_each_condition():
    assert format_rules(learned(3).rules)[1].splitlines() == [
        "rule 1: if in some instance f0 is near -1.5 +- 2.5",
        "    and f1 is near -1.5 +- 2.5",
        "    and f2 is near -1.5 +- 2.5",
        "  then label is mine with weight -2",
    ]


@given(systems())
def test_each_rule_of_a_system_prints_alone_as_text_that_reads_back(system):
    assert system.replace(rules=list(map(format_rule, system.rules))) == system


def test_a_hedge_never_spells_another_term():
    x = Variable("x", {"low": Gaussian(0, 1), "very low": Gaussian(-5, 1)})
    rules = [Rule(Condition("x", "low", "very"), Linear("z", 1)), "if x is very low then z = 1"]
    system = FuzzySystem([x], ["z"], rules)
    assert list(map(str, system.rules)) == [
        'if x is very "low" then z = 1',
        'if x is "very low" then z = 1',
    ]
    assert 'very "low"' in str(system.explain([0]))


def test_long_lists_of_values_are_abridged_only_for_display():
    town = Variable("town", categories=[f"t{i:03}" for i in range(300)])
    rule = Rule(Condition("town", OneOf(town.categories[:100])), Linear("z", 1))
    system = FuzzySystem([town], ["z"], [rule])
    assert "t011 and 88 more in the file)" in str(system) and "t012" not in str(system)
    assert FuzzySystem.from_text(system.to_text()) == system
