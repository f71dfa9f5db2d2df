import pytest
from written_systems import fan, learned

from mifuzzy.inference.analysis.checks import Contradiction, Gap
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.sets import Trapezoid
from mifuzzy.logic.variables import Variable

SIDES = {"low": Trapezoid(0, 0, 2, 4), "high": Trapezoid(6, 8, 10, 10)}


def over(names, rules, outputs=("z",), **options):
    inputs = [Variable(name, SIDES, (0, 10)) for name in names]
    return FuzzySystem(inputs, outputs, rules, **options)


@pytest.mark.parametrize("system", [fan(), learned(200)])
def test_a_sound_system_has_no_findings(system):
    assert system.check().ok
    assert str(system.check()).startswith("No gaps")


def test_a_gap_is_named():
    findings = over("xy", "if x is low then z = 1 if x is high then z = 2").check()
    assert findings.gaps == (Gap("z", {"x": (4, 6)}),)
    assert str(findings).splitlines()[0] == "Gap: no rule fires for z when x is between 4 and 6."
    assert findings.exhaustive
    assert not findings.ok


def test_a_gap_in_one_input_is_none_if_another_covers_it():
    assert over("xy", "if x is low or y is not low then z = 1 if y is low then z = 2").check().ok


def test_a_hole_in_a_rule_table_and_a_gap_of_one_point():
    rules = "if x is not high then z = 1 if y is not low then z = 2"
    assert over("xy", rules).check().gaps == (Gap("z", {"x": (8, 10), "y": (0, 2)}),)
    (gap,) = fan("if heat is low then speed is slow").check().gaps
    assert str(gap) == "Gap: no rule fires for speed when heat is 10."


def test_each_output_needs_its_own_cover():
    findings = over("x", "if always then z = 1 if x is low then w = 1", ["z", "w"]).check()
    assert findings.gaps == (Gap("w", {"x": (4, 10)}),)


def test_a_rule_for_several_instances_still_covers():
    assert over("x", "if in at least 3 instances x is low or x is not low then z = 1").check().ok


def test_many_inputs_are_sampled_and_the_findings_say_so():
    names = [f"x{i}" for i in range(12)]
    everywhere_high = " and ".join(f"{name} is high" for name in names)
    rules = f"if x0 is not low or x1 is not low then z = 1 if {everywhere_high} then z = 2"
    findings = over(names, rules).check()
    assert findings.gaps == (Gap("z", {"x0": (0, 2), "x1": (0, 2)}),)
    assert not findings.exhaustive
    assert "sample" in str(findings)


def test_rules_that_never_fire():
    rules = """
        if x is low and y is low and x is high then z = 0
        if x is triangle(10, 11, 12) then z = 1
        if x is low then z = 2 with weight 0
        if not (x is trapezoid(0, 0, 10, 10) or y is low) then z = 3
        if x is triangle(9.999, 11, 12) then z = 4
        if x is triangle(10, 11, 12) or y is low then z = 5
    """
    assert over("xy", rules).check().never_fire == (0, 1, 2, 3)


def test_rules_contradict_only_with_one_premise_and_different_conclusions():
    findings = fan("""
        if heat is low and damp is low then speed is slow
        if heat is low or damp is low then speed is fast
        if heat is low and damp is low then speed is slow with weight 0.5
        if damp is low and heat is low then speed is fast
        if in at least 2 instances heat is low and damp is low then speed is fast
    """).check()
    assert findings.contradictions == (Contradiction(0, 3, "speed"),)


def test_a_vote_against_another_class_is_no_contradiction():
    rules = ["if x is low then z is a", "if x is low then z is b with weight -1"]
    assert not over("x", rules, aggregation="sum").check().contradictions
    assert over("x", [*rules, "if x is low then z is b"], aggregation="sum").check().contradictions


def test_a_conclusion_outside_the_range_is_named():
    rules = "if x is not high then z is low if x is not low then z is high"
    findings = over("x", rules, [Variable("z", SIDES, (0, 6))]).check()
    assert findings.out_of_range == (1,)
    assert str(findings).splitlines()[0] == "Rule 1 concludes a set outside its output's range."
    assert not findings.ok
    assert over("x", rules, [Variable("z", SIDES, (3, 7))]).check().ok


def test_gaps_name_categories_and_empty_cells():
    inputs = [Variable("colour", categories=["blue", "green", "red"]), Variable.yes_no("lit")]
    rules = [
        "if colour is red or missing then z = 1",
        "if lit is yes then z = 2",
        "if colour is red and colour is blue then z = 3",
        "if colour is missing and lit is no then z = 4",
        "if colour is missing and colour is not red then z = 5",
    ]
    findings = FuzzySystem(inputs, ["z"], rules).check()
    assert [gap.values for gap in findings.gaps] == [{"colour": ("blue", "green"), "lit": ("no",)}]
    assert "when colour is blue or green and lit is no." in str(findings)
    assert findings.never_fire == (2, 4) and findings.reach == {"z": (1, 2.5)}
    gappy = FuzzySystem([Variable("x", gaps=True)], ["z"], "if x is near 0 +- 1 then z = 1")
    assert str(gappy.check().gaps[0]) == "Gap: no rule fires for z when x is missing."


def test_the_reach_of_an_output():
    x, z = (Variable.evenly_spaced(name, (0, 90), 2) for name in "xz")
    mamdani = FuzzySystem([x], [z], ["if x is low then z is low", "if x is high then z is high"])
    assert mamdani.check().reach["z"] == pytest.approx((30, 60))  # The triangles' centroids.
    # This is x (1 - x / 90) - x / 9, whose peak at 40 is at no knot.
    curved = FuzzySystem([x], ["z"], ["if x is low then z = x", "if x is high then z = -10"])
    assert curved.check().reach["z"] == pytest.approx((-10, 160 / 9))
    assert FuzzySystem(["x"], ["z"], "if always then z = x").check().reach == {}


def test_a_set_that_only_touches_the_range_has_no_area_in_it():
    system = FuzzySystem(
        ["x"], [Variable("z", range=(0, 9))], "if always then z is triangle(9, 9, 12)"
    )
    assert system.check().out_of_range == (0,)
