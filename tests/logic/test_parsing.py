import pytest

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.parsing import parse_rules, parse_set
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, Some
from mifuzzy.logic.rules import And, Conclusion, Condition, Linear, Not, Or, Rule, Vote
from mifuzzy.logic.sets import Above, Gaussian, Triangle
from mifuzzy.logic.syntax import MAX_RULES, MAX_TEXT_SIZE
from mifuzzy.logic.variables import Variable

INPUTS = [
    *(Variable(name) for name in ("down_track", "width", "weight", "sepal length")),
    *(Variable.evenly_spaced(name, (0, 1)) for name in ("blue", "x", "y")),
    *(
        Variable.evenly_spaced(name, (0, 1), ["poor", "good", "near"])
        for name in ("service", "food")
    ),
]
OUTPUTS = [
    *map(Variable, ["mine", "scene", "z"]),
    Variable.evenly_spaced("tip", (0, 1), ["cheap", "big"]),
]
X, Y, BLUE = (Condition(name, "low") for name in ("x", "y", "blue"))


def parse(text, decision=None):
    (rule,) = parse_rules(text, INPUTS, OUTPUTS, decision)
    return rule


def test_the_four_kinds_of_sentence():
    rules = parse_rules(
        """
        if in some instance down_track is near 0.82 +- 0.11 and width is above 12 +- 3 then mine is yes
        if in at least 3 instances blue is very high then scene is sky with weight 0.8
        if service is poor or food is not good then tip is cheap
        if x is low and y is high then z = 2*x - 0.5*y + 1
        """,  # noqa: E501
        INPUTS,
        OUTPUTS,
    )
    shapes = Condition("down_track", Gaussian(0.82, 0.11)), Condition("width", Above(12, 3))
    meal = Condition("service", "poor"), Condition("food", "good", ("not",))
    assert rules == (
        Rule(And(shapes), Vote("mine", "yes"), quantifier=Some()),
        Rule(Condition("blue", "high", "very"), Vote("scene", "sky", 0.8), quantifier=AtLeast(3)),
        Rule(Or(meal), Conclusion("tip", "cheap")),
        Rule(And((X, Condition("y", "high"))), Linear("z", 1, {"x": 2, "y": -0.5})),
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x is low or y is low and blue is low", Or((X, And((Y, BLUE))))),
        ("(x is low or y is low) and blue is low", And((Or((X, Y)), BLUE))),
        ("not x is low and y is low", And((Not(X), Y))),
        ("not (x is low and y is low)", Not(And((X, Y)))),
        ("x IS low AND # why\n y Is low", And((X, Y))),
        ("x is not power(1.5) low", Condition("x", "low", ("not", 1.5))),
        ("food is near", Condition("food", "near")),
        ("weight is near -1e3 ± .5", Condition("weight", Gaussian(-1000, 0.5))),
        ("'sepal length' is triangle(0, 1, 2)", Condition("sepal length", Triangle(0, 1, 2))),
        ("always", And(())),
    ],
)
def test_antecedents(text, expected):
    assert parse(f"if {text} then z = 1").antecedent == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in some instance (pooled by bounded_sum)", Some("bounded_sum")),
        ("in at least 1 instance", AtLeast(1)),
        ("in at least 7% of instances", AtLeastShare(0.07)),
    ],
)
def test_quantifiers(text, expected):
    assert parse(f"if {text} (x is low) then z = 1").quantifier == expected


def test_a_long_run_of_conditions_keeps_every_one_in_order():
    text = " and ".join(f"x is near {center} +- 1" for center in range(2500))
    conditions = parse(f"if {text} then z = 1").antecedent.parts
    assert [condition.term.center for condition in conditions] == list(range(2500))


def test_several_outputs_and_a_weight():
    rule = parse("rule 7: if x is low then tip is not big and z = 3 -x + y*2 with weight 0.5")
    assert rule.consequents == (Conclusion("tip", "big", "not"), Linear("z", 3, {"x": -1, "y": 2}))
    assert rule.weight == 0.5


def test_each_vote_has_its_own_signed_weight():
    rule = parse("if x is low then scene is sky with weight 2 and scene is sea with weight -1")
    assert rule.consequents == (Vote("scene", "sky", 2), Vote("scene", "sea", -1))
    assert rule.weight == 1


@pytest.mark.parametrize("classes", [(0, 1), (0.0, 1.0), ("0", "1"), (False, True)])
def test_a_vote_takes_the_type_of_its_class(classes):
    (vote,) = parse("if x is low then mine is 1", Decision("mine", classes)).consequents
    assert repr(vote.label) == repr(classes[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if x is lwo then z = 1", "Line 1, column 9: 'x' has no term 'lwo'. Did you mean 'low'"),
        ("if x is low\n and Blue is low then z = 1", "Line 2, column 6: .* Did you mean 'blue'"),
        ("if x is low then tips is big", "column 18: There is no output 'tips'. .* 'tip'"),
        ("if x is low then z = 1 + 2*bleu", "column 28: .* Did you mean 'blue'"),
        ("if x is low then mine is yess", "column 26: .* Did you mean 'yes'"),
        ("if x is triangel(0, 1, 2) then z = 1", "column 9: .* Did you mean 'triangle'"),
        ("if x is triangle(0, 1) then z = 1", r"written triangle\(left, peak, right\)"),
        ("if x is near 3 then z = 1", r"column 16: Expected '\+-', but found 'then'"),
        ("if x is near 3 +- 0 then z = 1", "column 9: The width"),
        ("if x is near 0,5 +- 1 then z = 1", "column 15"),
        ("if sepal length is low then z = 1", "needs quotes"),
        ("if x is low", "the end of the text"),
        ("if x is low then z = 2 x", "column 24"),
        ("if x is low then tip is big with weight 2", "column 41: .* from 0 to 1"),
        ("if x is low then tip is big with weight 0.5 and z = 1", "one weight"),
        ("if in at least 2.5 instances x is low then z = 1", "whole count"),
        ("if x is low then mine is not yes", "negative weight"),
        ("if x is low and 3 more in the file then z = 1", "abridged"),
        ("input x", "from_text"),
    ],
)
def test_errors_give_the_place_and_the_remedy(text, message):
    with pytest.raises(MifuzzyError, match=message):
        parse(text, Decision("mine", ("no", "yes")))


@pytest.mark.parametrize("opening", ["(", "not ", "not ("])
def test_nesting_is_limited(opening):
    def nested(depth):
        return f"if {opening * depth}x is low{')' * depth * ('(' in opening)} then z = 1"

    assert parse(nested(100)).conditions == (X,)
    for depth in (101, 100_000):
        with pytest.raises(MifuzzyError, match="at most 100 deep"):
            parse(nested(depth))


def test_size_and_rule_count_are_limited():
    with pytest.raises(MifuzzyError, match="100,001 rules"):
        parse("if x is low then z = 1\n" * (MAX_RULES + 1))
    with pytest.raises(MifuzzyError, match="32,000,000 characters"):
        parse_set(" " * (MAX_TEXT_SIZE + 1))


def test_other_usual_spellings():
    usual = parse("if width is near 3 +- 1 then tip is cheap")
    assert parse("If (width is near 3 +/- 1) then (tip is cheap)") == usual


def test_an_unknown_term_that_resembles_none_lists_them():
    with pytest.raises(MifuzzyError, match="Its terms are 'cheap', 'big'"):
        parse("if x is low then tip is normal")
