import warnings

import numpy as np
import pytest

from mifuzzy.errors import MifuzzyError, MifuzzyWarning
from mifuzzy.files.models.fcl.reading import parse_fcl
from mifuzzy.files.models.saving import load_system
from mifuzzy.logic import sets
from mifuzzy.logic.printing import format_rule

TEXT = """(* The standard's
   comment *) FUNCTION_BLOCK fan
VAR_INPUT heat, damp : REAL; END_VAR
VAR_OUTPUT speed : REAL; END_VAR  // A comment
FUZZIFY heat
    TERM cold := (0, 1) (10, 0);
    TERM hot := (0, 0), (10, 1);
    RANGE := (0..10);
END_FUZZIFY
fuzzify damp
    term wet := TRIAN 0 5 10; /* Another */
end_fuzzify
DEFUZZIFY speed
    TERM slow := (0, 0) (20, 1) (40, 0);
    TERM fast := (50, 0) (70, 1) (90, 0);
    METHOD : COG;
    DEFAULT := -1;
END_DEFUZZIFY
RULEBLOCK No1
    AND : PROD;
    ACCU : MAX;
    RULE 1 : IF heat IS cold OR heat IS hot AND damp IS NOT wet THEN speed IS slow WITH 0.5;
    RULE 2 : IF NOT (heat IS cold OR damp IS wet) THEN speed IS fast;
END_RULEBLOCK
END_FUNCTION_BLOCK
"""


def edited(*changes):
    text = TEXT
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return parse_fcl(text)


def with_singletons(rules, *changes):
    return edited(
        *("(0, 0) (20, 1) (40, 0)", "20", "(50, 0) (70, 1) (90, 0)", "70", "COG", "COGS"),
        *(TEXT[TEXT.index("RULE 1") : TEXT.index("END_RULEBLOCK")], rules, *changes),
    )


def test_the_standards_words_have_the_standards_meanings():
    system = parse_fcl(TEXT)
    assert list(map(format_rule, system.rules)) == [
        "if heat is cold or (heat is hot and damp is not wet) then speed is slow with weight 0.5",
        "if not (heat is cold or damp is wet) then speed is fast",
    ]
    assert (system.name, system.conjunction) == ("fan", "product")
    assert system.disjunction == "algebraic_sum"
    assert system.inputs[0].terms["cold"] == sets.LeftShoulder(0, 10)
    assert [variable.range for variable in system.inputs] == [(0, 10), None]
    assert (system.outputs[0].range, system.outputs[0].default) == ((0, 90), -1)
    assert system(heat=0, damp=5)["speed"] == pytest.approx(20)


def logistic(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize(
    ("definition", "at_three"),
    [
        ("(0, 0.2) (4, 0.6) (5, 0)", 0.5),
        ("(4, 0.5) (5, 0)", 0.5),
        ("3", 1),
        ("TRAPE 2 6 7 8", 0.25),
        ("gauss 1 2", np.exp(-0.5)),
        ("GAUSS2 5 1 7 4", np.exp(-2)),
        ("GBELL 4 1 1", 0.8),
        ("SIGM 2 1", logistic(4)),
        ("DSIGM 2 1 3 4", logistic(4) - logistic(-3)),
        ("Bell 1 4 1", 0.8),
        ("Sigmoid 1 2", logistic(4)),
        ("SigmoidProduct 1 2 -3 4", logistic(4) * logistic(3)),
        ("Ramp 6 2", 0.75),
        ("Rectangle 3 4", 1),
        ("Trapezoid -inf -inf 2 6", 0.75),
        ("Discrete 2 0 6 0.8", 0.2),
    ],
)
def test_each_tools_numbers_are_in_its_own_order(definition, at_three):
    system = edited("TRIAN 0 5 10", definition)
    assert system.inputs[1].terms["wet"](3) == pytest.approx(at_three)


TWICE_FAST = """RULE 1 : IF heat IS cold THEN speed IS slow;
    RULE 2 : IF heat IS hot THEN speed IS fast;
    RULE 3 : IF damp IS wet THEN speed IS fast;
"""


@pytest.mark.parametrize("fast", ["70", "FUNCTION (heat * 10) + 2 * (18 - damp) - 4 / 2"])
def test_accu_joins_the_rules_of_one_term_but_fuzzylite_sums_them(fast):
    # Cold is 0.6, hot 0.4 and wet 0.4, and both kinds of fast are 70.
    at, changes = {"heat": 4, "damp": 2}, ("70;", f"{fast};", "PROD", "MIN")
    assert with_singletons(TWICE_FAST, *changes)(**at)["speed"] == pytest.approx(12 + 28)
    for system in (
        with_singletons(TWICE_FAST, *changes, "ACCU : MAX", "ACCU : SUM"),
        with_singletons(TWICE_FAST.replace(";", ""), *changes),
    ):
        assert system(**at)["speed"] == pytest.approx((12 + 56) / 1.4)


def test_a_point_among_wider_sets_counts_only_when_it_fires_alone():
    system = edited("(50, 0) (70, 1) (90, 0)", "TRIAN 70 70 70")
    assert system.evaluate([[10, 0], [5, 2]])[:, 0] == pytest.approx([20, 20], abs=1e-3)
    system = system.replace(rules=system.rules[1:])
    assert system(heat=10, damp=0)["speed"] == pytest.approx(70)


def test_each_conclusion_may_have_its_own_weight():
    rule = "RULE 1 : IF heat IS hot THEN speed IS slow WITH 0.25, speed IS fast;\n"
    assert with_singletons(rule)(heat=10, damp=0)["speed"] == pytest.approx(75 / 1.25)


def test_an_output_in_a_condition_is_as_true_as_its_rules_so_far():
    rules = f"{TWICE_FAST} RULE 4 : IF speed IS NOT fast THEN speed IS slow;\n"
    system = with_singletons(rules, "PROD", "MIN")
    assert system.strengths([[2, 3]])[0] == pytest.approx([0.8, 0.2, 0.6, 0.4])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("ACCU : MAX;", "", "jFuzzyLogic takes SUM"), (":= -1", ":= NC", "keeps no state")],
)
def test_what_another_tool_would_answer_differently_is_said(old, new, message):
    with pytest.warns(MifuzzyWarning, match=message):
        edited(old, new)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("TRIAN 0 5 10", "COSINE 5 2", "Line 11: The shape 'COSINE'"),
        ("TRIAN 0 5 10", "TRIAN 0 5", "Line 11: TRIAN takes 3 numbers, not 2"),
        ("TRIAN 0 5 10", "Triangle 0 5 10 0.5", "Line 11: .* height"),
        ("TRIAN 0 5 10", "(heat, 1) (4, 0)", "Line 11: The variable 'heat'"),
        ("TRIAN 0 5 10", "FUNCTION heat", "Line 11: The input term 'wet' is a FUNCTION"),
        ("(0, 0) (20, 1) (40, 0)", "FUNCTION heat * damp", "Line 14: .* not linear"),
        ("(0, 0) (20, 1) (40, 0)", "FUNCTION __import__('os')", "Line 14: .* not linear"),
        ("TERM hot", "TERM cold", "Line 7: 'heat' has a second term 'cold'"),
        ("(0..10)", "(10 .. 0)", "Line 8: .* from low to high"),
        ("fuzzify damp", "fuzzify dump", "Line 10: .* Did you mean 'damp'"),
        ("IS fast", "IS fats", "Line 23: .* Did you mean 'fast'"),
        ("NOT wet", "extremely wet", "Line 22: There is no hedge 'extremely'"),
        ("PROD", "NIPMIN", "Line 20: There is no AND method 'NIPMIN'"),
        ("ACCU : MAX", "AND : MIN", "Line 21: .* one conjunction"),
        ("METHOD : COG;", "", "No output has a METHOD"),
        (":= -1;", ":= -1", "Line 18, column 1: Expected ';'"),
        ("END_FUNCTION_BLOCK", "", "found the end of the file"),
        ("END_FUNCTION_BLOCK", f"END_FUNCTION_BLOCK {TEXT}", "2 function blocks"),
        ("IF NOT", "IF" + " NOT" * 3000, "nested at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_an_error_with_its_line(old, new, message):
    with pytest.raises(MifuzzyError, match=message):
        edited(old, new)


def test_public_files_give_their_tools_answers(public_data):
    tables = [*public_data.glob("fcl/*/*.fld"), *public_data.glob("fcl/*/*.txt")]
    assert len(tables) >= 8
    for table in tables:
        system = load_system(table.with_suffix(".fcl"))
        values = np.loadtxt(table, skiprows=int(table.suffix == ".fld"), encoding="utf-8")
        rows, expected = np.hsplit(values, [len(system.inputs)])
        with warnings.catch_warnings(action="ignore", category=MifuzzyWarning):
            found = np.where(np.isinf(expected), expected, system.evaluate(rows))
        spans = np.ptp([output.range for output in system.outputs], axis=1)
        assert found / spans == pytest.approx(expected / spans, abs=2e-3, nan_ok=True), table.name
