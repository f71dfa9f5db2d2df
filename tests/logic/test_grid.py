import pandas as pd
import pytest

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.grid import rule_table
from mifuzzy.logic.printing import format_rule
from mifuzzy.logic.variables import Variable

X, Y, Z = (Variable.evenly_spaced(name, (0, 1), 2) for name in "xyz")


def test_rows_follow_the_first_input_and_none_makes_no_rule():
    rules = rule_table([X, Y], Z, [["low", "high"], [None, "low"]])
    assert list(map(format_rule, rules)) == [
        "if x is low and y is low then z is low",
        "if x is low and y is high then z is high",
        "if x is high and y is high then z is low",
    ]


def test_a_function_gets_the_terms_and_a_number_is_a_constant():
    rules = rule_table([X, Y], Variable("z"), lambda x, y: 2 * (x == "high") + (y == "high"))
    assert [rule.consequents[0].constant for rule in rules] == [0, 1, 2, 3]


def test_a_huge_grid_is_refused_with_its_counts_before_any_rule_is_made():
    inputs = [Variable.evenly_spaced(f"x{i}", (0, 1), 4) for i in range(12)]
    with pytest.raises(MifuzzyError, match=r"12 inputs .* 16,777,216 rules"):
        rule_table(inputs, Z, lambda *terms: pytest.fail("a rule was made"))


@pytest.mark.parametrize(
    ("table", "message"),
    [([["low", "low"], ["low"]], r"shape \(2, 2\)"), ([["low", "hihg"]] * 2, "mean 'high'")],
)
def test_a_wrong_table_is_an_error(table, message):
    with pytest.raises(MifuzzyError, match=message):
        rule_table([X, Y], Z, table)


def test_a_frame_is_read_by_its_labels():
    cells = [["low", "high"], ["high", "high"]]
    frame = pd.DataFrame(cells, index=["high", "low"], columns=["low", "high"])
    assert rule_table([X, Y], Z, frame) == rule_table([X, Y], Z, cells[::-1])
    assert rule_table([X, Y], Z, pd.DataFrame(cells)) == rule_table([X, Y], Z, cells)
    with pytest.raises(MifuzzyError, match="rows are 'big', 'low', but the terms of 'x'"):
        rule_table([X, Y], Z, frame.rename(index={"high": "big"}))


def test_the_numbers_of_terms_do_not_pass_for_constants():
    with pytest.raises(MifuzzyError, match="'z' has terms: write their names"):
        rule_table([X], Z, [1, 2])
    assert format_rule(rule_table([X], "z", [1, 2])[1]) == "if x is high then z = 2"
