from dataclasses import replace

import numpy as np
import pytest
from written_systems import fan, learned

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.models.fis.reading import parse_fis
from mifuzzy.files.models.fis.writing import format_fis
from mifuzzy.logic.sets import LeftShoulder, RightShoulder, Singleton, Trapezoid
from mifuzzy.logic.variables import Variable

ROWS = np.random.default_rng(0).uniform(0, 10, (50, 2))


def test_the_lines_are_matlabs():
    lines = format_fis(fan(conjunction="product", name="it's")).splitlines()
    assert lines[:3] == ["[System]", "Name='it''s'", "Type='mamdani'"]
    assert {"AndMethod='prod'", "Range=[0 90]", "MF2='fast':'trapmf',[0 90 1e300 2e300]"} <= set(
        lines
    )
    assert lines[-3:] == ["[Rules]", "1 -2, 1 (0.5) : 1", "2.20 2, 2 (1) : 2"]


def test_sets_written_in_rules_become_terms_with_the_same_answers():
    system = fan("""
        if heat is above 6 +- 2 and not (damp is low) then speed is near 70 +- 9
        if heat is below 3 +- 2 or damp is singleton(5) then speed is slow
    """)
    loaded = parse_fis(format_fis(system))
    assert list(loaded.inputs[0].terms) == ["low", "high", "mf3", "mf4"]
    assert loaded.evaluate(ROWS) == pytest.approx(system.evaluate(ROWS))


def test_formulas_follow_the_order_of_the_inputs():
    system = fan().replace(
        outputs=[Variable("speed", range=(0, 90))],
        rules="if heat is low then speed = 3*damp - heat + 2 if heat is high then speed = 7",
        defuzzifier=None,
    )
    text = format_fis(system)
    assert "MF1='mf1':'linear',[-1 3 2]\nMF2='mf2':'linear',[0 0 7]" in text
    assert parse_fis(text).evaluate(ROWS) == pytest.approx(system.evaluate(ROWS))


def test_shoulders_are_trapezoids_and_come_back_as_shoulders():
    terms = {"low": LeftShoulder(2, 6), "high": RightShoulder(2, 6)}
    text = format_fis(with_heat(terms=terms, range=None))
    assert "Range=[2 6]\nNumMFs=2\nMF1='low':'trapmf',[-2e300 -1e300 2 6]" in text
    assert parse_fis(text).inputs[0].terms == terms


@pytest.mark.parametrize("defuzzifier", ["weighted_average", "weighted_sum"])
def test_a_bias_goes_into_the_rules(defuzzifier):
    system = fan().replace(
        outputs=[Variable("speed", {"slow": Singleton(2)}, bias=100)],
        rules="if heat is low then speed = 3*damp if heat is high then speed is slow",
        defuzzifier=defuzzifier,
    )
    assert parse_fis(format_fis(system)).evaluate(ROWS) == pytest.approx(system.evaluate(ROWS))


def plateau(defuzzifier, low, high):
    speed = Variable("speed", {"slow": Trapezoid(low, low + 1, high - 1, high)}, (low, high))
    rule = "if heat is low then speed is slow"
    return fan().replace(outputs=[speed], rules=rule, defuzzifier=defuzzifier)


@pytest.mark.parametrize("ends", [(-9, -1), (1, 9)])
@pytest.mark.parametrize("defuzzifier", ["smallest_maximum", "largest_maximum"])
def test_a_signed_maximum_keeps_its_answers_on_one_side_of_zero(defuzzifier, ends):
    system = plateau(defuzzifier, *ends)
    assert parse_fis(format_fis(system)).evaluate(ROWS) == pytest.approx(system.evaluate(ROWS))


def with_heat(**changes):
    heat, damp = fan().inputs
    return fan([]).replace(inputs=[replace(heat, **changes), damp])


@pytest.mark.parametrize(
    ("system", "named"),
    [
        (learned(), "classes"),
        (fan("if in at least 2 instances heat is low then speed is slow"), "quantifier of rule 0"),
        (fan("if not (heat is low or damp is low) then speed is slow"), "brackets"),
        (fan("if heat is low and heat is high then speed is slow"), "names 'heat' twice"),
        (fan("if heat is very not low then speed is slow"), "hedges 'very not'"),
        (fan("if heat is power(1.25) low then speed is slow"), "hedges '1.25'"),
        (fan("if heat is piecewise_linear([[0, 1]]) then speed is slow"), "piecewise_linear"),
        (fan("if heat is low then speed is singleton(3)"), "singleton"),
        (fan(defuzzifier="weighted_centroid"), "weighted_centroid"),
        (fan(resolution=11), "resolution of 11"),
        (fan().replace(outputs=[replace(fan().outputs[0], default=0)]), "default for 'speed'"),
        (with_heat(fill=1).replace(rules=fan().rules), "fill of 'heat'"),
        (with_heat(clip=True), "clipping of 'heat'"),
        (fan("if heat is missing then speed is slow"), "missing values"),
        (fan(defuzzifier="weighted_average"), "Tsukamoto"),
        (plateau("smallest_maximum", -8, 2), "both sides of 0"),
        (with_heat(name="a\nb"), "the name"),
    ],
)
def test_what_the_format_cannot_hold_is_named(system, named):
    with pytest.raises(MifuzzyError, match=f"cannot hold .*{named}"):
        format_fis(system)
