import numpy as np
import pytest
from written_systems import fan, learned

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.analysis.reasoning import (
    bag_truth,
    infer_sets,
    instance_truths,
    modus_ponens,
)
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.norms import T_CONORMS
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare
from mifuzzy.logic.sets import Gaussian, Singleton, Triangle
from mifuzzy.logic.variables import Variable

A, C = Triangle(2, 5, 8), Triangle(0, 10, 20)
# Their edges have slope 1 and those of A slope 1/3, so each overlap is a quarter of its base.
FUZZY_BAG = [Triangle(1, 2, 3), Triangle(3, 4, 5), Triangle(6, 7, 8)]
Y = np.linspace(-1, 21, 45)


@pytest.mark.parametrize(
    ("quantifier", "expected"),
    [
        ("max", 0.5),
        ("algebraic_sum", 1 - 0.8 * 0.5),
        ("bounded_sum", 0.7),
        (AtLeast(2), 0.2),
        (AtLeast(4), 0),
        (AtLeastShare(0.5), 0.2),
    ],
)
def test_a_proposition_pools_its_instances(quantifier, expected):
    assert bag_truth([2.6, 6.5, 9], A, quantifier) == pytest.approx(expected)


def test_features_are_joined_within_an_instance():
    bag = [[5, 0], [2, 10], [3.5, 4]]
    assert bag_truth(bag, [A, C]) == pytest.approx(0.4)
    assert bag_truth(bag, [A, C], conjunction="product") == pytest.approx(0.2)


def test_the_papers_example_of_three_fuzzy_instances():
    assert instance_truths(FUZZY_BAG, A) == pytest.approx([0.25, 0.75, 0.5])
    concluded = modus_ponens(FUZZY_BAG, A, C)
    assert concluded(Y) == pytest.approx(np.minimum(0.75, C(Y)))
    assert concluded.alpha_cut(0.7) == (pytest.approx((7, 13)),)


def test_other_conorms_pool_before_clipping_as_in_equation_18():
    concluded = modus_ponens(FUZZY_BAG, A, C, "algebraic_sum")
    assert concluded(Y) == pytest.approx(np.minimum(1 - 0.75 * 0.25 * 0.5, C(Y)))


def test_it_is_the_sup_min_composition_of_equation_16():
    bag, premise = [Gaussian(1, 0.5), Gaussian(8, 2)], Gaussian(5, 1)
    x = np.linspace(-5, 15, 40_001)[:, None]
    relation = np.minimum(premise(x), C(Y))
    composed = np.max([np.minimum(fact(x), relation).max(axis=0) for fact in bag], axis=0)
    assert modus_ponens(bag, premise, C)(Y) == pytest.approx(composed, abs=1e-3)
    assert bag_truth(bag, premise) == pytest.approx(np.exp(-0.5))


@pytest.mark.parametrize("conorm", T_CONORMS)
@pytest.mark.parametrize("instance", [3.5, Singleton(3.5)])
def test_a_bag_of_one_gives_ordinary_fuzzy_logic(conorm, instance):
    assert modus_ponens([instance], A, C, conorm)(Y) == pytest.approx(np.minimum(0.5, C(Y)))
    scaled = modus_ponens([instance], A, C, conorm, implication="product")
    assert scaled(Y) == pytest.approx(0.5 * C(Y))


def test_a_systems_set_for_crisp_instances_has_the_engines_centroid():
    system = fan(
        """
        if in at least 2 instances not (heat is high and damp is low) then speed is slow
        if heat is very high or damp is high then speed is fast with weight 0.8
        """,
        conjunction="product",
    )
    bag, y = np.array([[2.0, 3], [7, 1], [9, 2]]), np.linspace(0, 90, 90_001)
    membership = infer_sets(system, bag)["speed"](y)
    centroid = np.trapezoid(membership * y) / np.trapezoid(membership)
    assert centroid == pytest.approx(system.evaluate([bag])[0, 0])


def test_conditions_on_one_fuzzy_input_hold_at_the_same_value():
    system = fan("if heat is low and damp is low and heat is high then speed is fast")
    vague = {"heat": Triangle(-100, 5, 100), "damp": 0}
    assert infer_sets(system, [vague])["speed"].height == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bag_truth([], A), "at least one instance"),
        (lambda: bag_truth([np.nan], A), "finite"),
        (lambda: bag_truth([[1, 2]], A), "2 values, not 1"),
        (lambda: bag_truth(A, A), "list of instances"),
        (lambda: infer_sets(fan(), [{"heat": 1}]), "no value for 'damp'"),
        (lambda: infer_sets(learned(1), [[1]]), "Only Mamdani"),
    ],
)
def test_bad_input_is_an_error(call, message):
    with pytest.raises(MifuzzyError, match=message):
        call()


def test_an_instance_may_hold_categories_and_gaps():
    inputs = [Variable("colour", categories=["blue", "red"]), Variable("x", gaps=True)]
    rule = "if on average colour is red and x is near 0 +- 1 or missing then y is triangle(0, 1, 2)"
    system = FuzzySystem(inputs, [Variable("y", range=(0, 2))], rule)
    bag = [{"colour": "red", "x": None}, ["blue", 0], ["pink", 0], ["red", 0]]
    assert infer_sets(system, bag)["y"].height == pytest.approx(0.5)
