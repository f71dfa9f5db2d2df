import pytest
from hypothesis import given
from written_systems import fan, learned, systems

import mifuzzy as mf
from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.decision import Decision


@given(systems())
def test_the_complete_text_gives_the_same_system(system):
    text = system.to_text()
    assert FuzzySystem.from_text(text) == system
    assert FuzzySystem.from_text(text).to_text() == text  # Equality cannot tell 1 from True.
    assert str(system).replace("\n", "").isprintable()


def test_a_calibrated_mamdani_system_keeps_its_decision():
    decision = Decision("on", (False, True), bias=(0, -4), slope=(1, 0.1), sources=(None, "speed"))
    system = fan(decision=decision)
    assert "class true: bias -4, slope 0.1, source speed" in str(system)
    assert FuzzySystem.from_text(system.to_text()) == system


def test_a_display_shows_bias_link_and_threshold_with_the_rules():
    text = str(learned(12))
    assert "2 rules, 24 conditions, 12 inputs" in text
    assert text.count("and 7 more in the file") == 2
    assert "decision label: link softmax, threshold 0.4, positive mine" in text
    assert "class mine: bias -1.25" in text


@pytest.mark.parametrize(
    "system",
    [
        learned(6),
        learned(9).replace(rules="if f0 is near 0 +- 1 then label is mine"),
        fan(["if heat is low then speed is slow"] * 51),
    ],
)
def test_a_display_that_leaves_anything_out_does_not_parse(system):
    with pytest.raises(MifuzzyError, match="abridged"):
        FuzzySystem.from_text(str(system))


def test_a_display_that_leaves_nothing_out_parses():
    assert FuzzySystem.from_text(str(fan())) == fan()


def test_html_keeps_names_as_text():
    html = learned(classes=("a", "<b>")).replace(name="<i>")._repr_html_()
    assert "label is &quot;&lt;b&gt;&quot;" in html
    assert "<b>" not in html
    assert "<i>" not in html


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("default 45", "defualt 45", "Did you mean 'default'"),
        ("default 45", "default 45, default 1", "twice"),
        ("default 45", "default high", "cannot be 'high'"),
        ("term fast", "term slow", "Each term comes once"),
        ("operators:", "class a\noperators:", "decision"),
    ],
)
def test_a_wrong_declaration_is_an_error(old, new, message):
    with pytest.raises(MifuzzyError, match=message):
        FuzzySystem.from_text(fan().to_text().replace(old, new))


def test_a_term_called_very_low_is_not_a_hedge_on_low(tmp_path):
    x = mf.Variable.evenly_spaced("x", (0, 2), ["very low", "low", "high"])
    premises = ["very low", "not very low", 'very "low"', "very high"]
    system = mf.FuzzySystem([x], ["z"], [f"if x is {text} then z = 1" for text in premises])
    assert system.strengths([[0.25], [1.5]]).tolist() == [
        [0.75, 0.25, 0.0625, 0],
        [0, 1, 0.25, 0.25],
    ]
    assert mf.FuzzySystem.from_text(system.to_text()) == system
    mf.save(system, tmp_path / "x.toml")
    assert mf.load_system(tmp_path / "x.toml") == system


@pytest.mark.parametrize("term", ["very low", "Very low", "VERY low"])
def test_such_a_term_is_found_in_any_case_of_its_hedge(term):
    x = mf.Variable.evenly_spaced("x", (0, 2), [term, "low", "high"])
    premises = ["very low", "Very low", 'very "low"']
    system = mf.FuzzySystem([x], ["z"], [f"if x is {text} then z = 1" for text in premises])
    assert [rule.antecedent.term for rule in system.rules] == [term, term, "low"]
    assert mf.FuzzySystem.from_text(system.to_text()) == system
