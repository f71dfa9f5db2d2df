import numpy as np
import pytest

import mifuzzy as mf

X = mf.Variable("x", {"small": mf.Triangle(0, 1, 2), "large": mf.Triangle(4, 6, 8)})
BAGS = mf.Bags(
    [[3.0], [5.0], [0.75], [1.0], [3.0]],
    [0, 3, 4, 5],
    ids=["<a>", "b", "c"],
    instance_names=list("pqrst"),
    coordinates=np.arange(10).reshape(5, 2),
    bag_column="alarm",
)


def system_of(first, second, outputs=("y",), **options):
    rules = [
        mf.Rule(mf.Condition("x", "large"), first),
        mf.Rule(mf.Condition("x", "small"), second),
    ]
    return mf.FuzzySystem([X], outputs, rules, **options)


VOTING = system_of(
    mf.Vote("y", "yes", 8),
    mf.Vote("y", "yes", -2),
    aggregation="sum",
    decision=mf.Decision("y", ("no", "yes"), bias=(0, -1)),
)


def test_contributions_are_signed_towards_the_prediction():
    explanation = VOTING.explain(BAGS)
    assert explanation.predictions.tolist() == ["yes", "no", "no"]
    np.testing.assert_allclose(explanation.contributions, [[4, -1.5], [0, 2], [0, 0]])
    assert explanation.probabilities[0, 1] == pytest.approx(1 / (1 + np.exp(-1.5)))
    assert explanation.witnesses[0].tolist() == [1, 2]


def test_columns_name_and_place_the_witness():
    columns = VOTING.explain(BAGS).to_columns()
    assert list(columns)[:6] == ["alarm", "prediction", "p_no", "p_yes", "rule", "instance"]
    assert (columns["rule"].tolist(), columns["instance"].tolist()) == ([0, 1, -1], [1, 0, -1])
    assert columns["instance_name"].tolist() == ["q", "s", ""]
    np.testing.assert_array_equal(columns["coordinate_1"], [3, 7, np.nan])


def test_one_bag_reads_as_sentences():
    first = VOTING.explain(BAGS)[0]
    assert len(first) == 1
    headline, reason, _ = str(first).splitlines()
    assert headline == "bag <a>: y is yes (probability 0.818)"
    assert reason.startswith(
        "  rule 0 contributes +4, with strength 0.5 on instance 1 (q) at (2, 3)"
    )
    assert reason.endswith(str(VOTING.rules[0]))
    assert "&lt;a&gt;" in first._repr_html_()


@pytest.mark.parametrize(
    ("defuzzifier", "expected", "rule"),
    [("weighted_sum", [5, -1.5], 0), ("weighted_average", [4, -1.2], 1)],
)
def test_sugeno_contributions_add_up_to_the_output(defuzzifier, expected, rule):
    outputs = [mf.Variable("y", bias=100)]
    system = system_of(mf.Linear("y", 10), mf.Linear("y", -2), outputs, defuzzifier=defuzzifier)
    explanation = system.explain(BAGS[:1])
    np.testing.assert_allclose(explanation.contributions, [expected])
    assert explanation.predictions[0] == pytest.approx(100 + sum(expected))
    assert explanation.rule[0] == rule


def test_mamdani_rules_speak_for_the_class_that_their_output_decides():
    decision = mf.Decision("y", (0, 1), bias=(0, -2), slope=(1, 4), sources=(None, "y"))
    conclusion = mf.Conclusion("y", mf.Singleton(1))
    system = system_of(conclusion, conclusion, defuzzifier="weighted_centroid", decision=decision)
    explanation = system.explain(BAGS)
    np.testing.assert_allclose(explanation.outputs[:, 0], [0.75, 1, 0])
    np.testing.assert_allclose(explanation.probabilities[:, 1], 1 / (1 + np.exp([-1, -2, 2])))
    assert (explanation.rule.tolist(), explanation.instance.tolist()) == ([1, 1, -1], [2, 0, -1])


def test_several_outputs_keep_their_names_unless_taken():
    both = [mf.Linear("y", 1), mf.Linear("rule", 2)]
    columns = system_of(both, both, ["y", "rule"]).explain([[1.0]]).to_columns()
    assert {name: values.item() for name, values in columns.items()} == {
        "row": 0,
        "y": 1,
        "rule_": 2,
        "rule": 1,
        "instance": 0,
    }


def test_notes_are_shown_beside_the_witness():
    notes = {"date": ["mon", "tue", "wed", "thu", "fri"], "rule": list("vwxyz")}
    explanation = VOTING.explain(mf.Bags(BAGS.instances, BAGS.offsets, notes=notes))
    assert "on instance 1 [date: tue; rule: w]" in str(explanation[0])
    columns = explanation.to_columns()
    assert columns["date"].tolist() == ["tue", "thu", None] and columns["rule_"][0] == "w"
