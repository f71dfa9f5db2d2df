import math
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from written_systems import fan, learned, systems

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.models.model_file import format_model, parse_model
from mifuzzy.inference.record import FitRecord
from mifuzzy.logic.decision import Decision

BY_HAND = """
format = 1
outputs = ["z"]

[[inputs]]
name = "x"
terms = { low = "left_shoulder(0, 10)", high = "right_shoulder(0, 10)" }

[system]
rules = ["if x is low then z = 1", "if x is high then z = 2*x"]
"""
RECORD = FitRecord("FCMI", {"n_concepts": 2}, True, False, "bag", (0.5, 0.5), {"class": 1})


@given(systems())
def test_any_system_reads_back(system):
    text = format_model(system)
    loaded, record = parse_model(text)
    assert (loaded, record) == (system, None)
    assert format_model(loaded) == text  # Equality cannot tell 1 from True.


def test_a_file_written_by_hand():
    assert parse_model(BY_HAND)[0](x=2.5) == {"z": pytest.approx(0.75 * 1 + 0.25 * 5)}


def test_a_calibrated_mamdani_model_reads_back_with_its_record():
    system = fan(decision=Decision("on", (0, 1), slope=(1, 0.1), sources=(None, "speed")))
    assert parse_model(format_model(system, RECORD)) == (system, RECORD)


def test_odd_values_in_a_record_survive():
    details = {"limits": np.array([[-np.inf, np.inf]]), "loss": np.float32("nan"), "none": []}
    options = {"class_weight": [[0, 1.0], ["a b", 2.0]], "tune": np.True_, "more": {"a b": 1}}
    _, record = parse_model(format_model(fan(), FitRecord("FCMI", options, details=details)))
    assert math.isnan(record.details.pop("loss"))
    assert record.details == {"limits": [[-math.inf, math.inf]], "none": []}
    assert record.options == options


def test_a_large_model_has_short_lines():
    text = format_model(learned(200), FitRecord("FCMI", feature_importances=(0.005,) * 200))
    assert max(map(len, text.splitlines())) <= 100
    assert tomllib.loads(text)["inputs"] == [f"f{i}" for i in range(200)]


def test_rules_edited_added_or_deleted_by_hand_are_what_runs():
    def score(text):
        return parse_model(text)[0].evaluate([[0.25]])[0, 1]

    text, against = format_model(learned(1)), -2 * math.exp(-0.5 * (1.75 / 2.5) ** 2)
    assert score(text) == pytest.approx(-1.25 + 3.5 + against)
    assert score(text.replace("weight 3.5", "weight 1.5")) == pytest.approx(0.25 + against)
    assert score(text.replace("rule 1:", "# rule 1:")) == pytest.approx(2.25)
    added = text.replace("rule 1:", "if f0 is above 0 +- 1 then label is mine\nrule 1:")
    assert score(added) == pytest.approx(3.25 + against)


def test_a_file_cut_short_never_loads():
    text = format_model(learned(2), RECORD).rstrip()
    for length in range(len(text)):
        with pytest.raises(MifuzzyError):
            parse_model(text[:length])


def test_an_error_in_a_rule_gives_the_line_in_the_file():
    text = format_model(fan()).replace("heat is very", "haet is very")
    line = next(i for i, line in enumerate(text.splitlines(), 1) if "haet" in line)
    with pytest.raises(MifuzzyError, match=f"Line {line}, column 12: .* Did you mean 'heat'"):
        parse_model(text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 2", "format = 3\nnovelty = 1", "format 3.*Upgrade"),
        ("format = 2", "", "starts with the line 'format = 2'"),
        ("threshold", "treshold", "Unknown key 'treshold' in decision. Did you mean 'threshold'"),
        ("on_bags", "on_bag", "Unknown key 'on_bag' in fit. Did you mean 'on_bags'"),
        ("[decision]", "[desicion]", "Did you mean 'decision'"),
        ("[system]", "[system]\nlink = 1", "another table"),
        ("threshold = 0.4", 'threshold = "high"', "decision.threshold"),
        ("threshold = 0.4", "threshold = 0,4", "not valid TOML.*line"),
        ('"softmax"', '"softmx"', "Unknown link"),
        ("threshold = 0.4", "threshold = " + "[" * 5000, "nested too deep"),
        ("threshold", "a." * 5000 + "a", "nested too deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_an_error(old, new, message):
    with pytest.raises(MifuzzyError, match=message):
        parse_model(format_model(learned(), RECORD).replace(old, new))


@pytest.mark.parametrize("name", ['"the dog\'s: #1"', "'price'", "talks about price", "it's dear"])
def test_a_rule_is_named_by_editing_the_file(name):
    system, _ = parse_model(format_model(learned()).replace("rule 1:", f"rule 1 {name}:"))
    name = name.strip("\"'")
    assert [rule.name for rule in system.rules] == ["", name]
    assert parse_model(format_model(system))[0] == system and f'rule 1 "{name}": if' in str(system)
    why = system.explain([-1.5] * 12)
    assert why.to_columns()["rule_name"].tolist() == [name]
    assert f'  rule 1 "{name}" contributes +2, with strength 1' in str(why).splitlines()


def test_usual_strengths_stay_with_their_rules():
    rules = [replace(r, usual_strength=u) for r, u in zip(learned().rules, (0.25, 0), strict=True)]
    text = format_model(learned().replace(rules=rules))
    assert [rule.usual_strength for rule in parse_model(text)[0].rules] == [0.25, 0]
    shorter = text[: text.index("rule 0:")] + text[text.index("rule 1:") :]
    assert [rule.usual_strength for rule in parse_model(shorter)[0].rules] == [0]


@pytest.mark.parametrize("edit", ["tune = false", "tune = true\nthreshold = 0.9", ""])
def test_an_edit_that_could_change_no_answer_is_refused(edit):
    text = format_model(learned(), FitRecord("FCMI", {"tune": True}))
    with pytest.raises(MifuzzyError, match=r"only record how the rules were learned"):
        parse_model(text.replace("tune = true", edit))
    assert parse_model(text.replace("tune = true", "tune=true  # Reformatted."))[1].options


def test_operators_that_do_nothing_are_left_out_or_said_to():
    assert "implication" not in format_model(learned())
    assert "make no use of: implication" in format_model(learned().replace(implication="product"))
    assert "implication" in format_model(fan()) and "no use" not in format_model(fan())
