import numpy as np
import pytest

import mifuzzy as mf
from mifuzzy.logic.inverses import inverse_of

pytestmark = pytest.mark.filterwarnings("error")

X = mf.Variable.evenly_spaced("x", (0, 10), ["low", "high"])
RULES = ["if x is low then y is a", "if x is high then y is b"]


@pytest.mark.parametrize("options", [{}, {"resolution": 100}, {"defuzzifier": "weighted_average"}])
@pytest.mark.parametrize(
    "point",
    [
        lambda at: mf.Triangle(at, at, at),
        lambda at: mf.Trapezoid(at, at, at, at),
        lambda at: mf.PiShape(at, at, at, at),
        lambda at: mf.PiecewiseLinear([(0, 0), (at, 0), (at, 1), (at, 0)]),
    ],
)
def test_a_set_of_no_width_is_a_singleton(point, options):
    y = mf.Variable("y", {"a": point(2), "b": point(9)}, (0, 10))
    outputs = mf.FuzzySystem([X], [y], RULES, **options).evaluate([0, 2.5, 5, 7.5])
    np.testing.assert_allclose(outputs[:, 0], [2, 3.75, 5.5, 7.25])


def test_singletons_are_mamdani_unless_a_sugeno_defuzzifier_is_chosen():
    y = mf.Variable("y", {"a": mf.Singleton(0), "b": mf.Singleton(9)})
    system = mf.FuzzySystem([X], [y], [*RULES, RULES[1]])
    averaged = system.replace(defuzzifier="weighted_average")
    assert (system.kind, system(x=5), averaged.kind, averaged(x=5)) == (
        "mamdani",
        {"y": 4.5},
        "sugeno",
        {"y": 6},
    )


@pytest.mark.parametrize("resolution", [None, 201])
@pytest.mark.parametrize(
    ("tops", "expected"),
    [
        ([(-8, -2)], (-2, -8, -5)),
        ([(2, 8)], (2, 8, 5)),
        ([(-3, 5)], (0, 5, 1)),
        ([(-9, -6), (4, 5)], (4, -9, -7.5)),
        ([(-4, -4), (4, 4)], (-4, -4, -4)),
    ],
)
def test_maxima_by_magnitude_and_the_first_plateau(tops, expected, resolution):
    rules = [f"if always then y is trapezoid({a - 1}, {a}, {b}, {b + 1})" for a, b in tops]
    system = mf.FuzzySystem([X], [mf.Variable("y", range=(-10, 10))], rules, resolution=resolution)
    names = "innermost_maximum", "outermost_maximum", "first_plateau"
    assert [system.replace(defuzzifier=n)(x=1)["y"] for n in names] == pytest.approx(
        expected, abs=1e-6
    )


@pytest.mark.parametrize("shape", ["triangle", "gaussian"])
def test_evenly_spaced_terms_stay_true_beyond_the_range(shape):
    terms = list(mf.Variable.evenly_spaced("e", (-1, 1), 5, shape=shape).terms.values())
    assert terms[0](-50) == terms[-1](1.5) == 1
    assert terms[0](-0.75) == pytest.approx(0.5) == terms[1](-0.75)


@pytest.mark.parametrize(
    "options", [{}, {"resolution": 101}, {"implication": "product", "aggregation": "sum"}]
)
@pytest.mark.parametrize("hedge", ["", "very "])
def test_a_mamdani_system_answers_between_narrow_gaussians(hedge, options):
    x = mf.Variable("x", {"low": mf.Gaussian(0, 0.01), "high": mf.Gaussian(1, 0.01)}, (0, 1))
    y = mf.Variable("y", {"a": mf.Triangle(0, 2, 4), "b": mf.Triangle(6, 8, 10)}, (0, 10))
    system = mf.FuzzySystem(
        [x], [y], [r.replace("x is ", f"x is {hedge}") for r in RULES], **options
    )
    # Where one rule is three times the other, the centroid is a quarter of the way.
    points = [0.5, 0.5 - np.log(3) * 1e-4 / (2 if hedge else 1), 0.55]
    np.testing.assert_allclose(system.evaluate(points)[:, 0], [5, 3.5, 8], atol=1e-6)
    why = system.explain(points)
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), [5, 3.5, 8], atol=1e-6)
    assert not system.check().gaps


@pytest.mark.parametrize("hedges", [(), ("very",), ("not", "somewhat")])
@pytest.mark.parametrize(
    "fuzzy_set",
    [
        *(kind(1, 4) for kind in (mf.LeftShoulder, mf.RightShoulder, mf.SShape, mf.ZShape)),
        *(mf.Above(1, 4), mf.Below(1, 4), mf.Sigmoid(1, -2), mf.Concave(1, 4), mf.Concave(4, 1)),
        *(mf.Triangle(1, 4, 4), mf.Trapezoid(1, 1, 2, 4), mf.PiecewiseLinear([(1, 1), (4, 0)])),
    ],
    ids=repr,
)
def test_a_monotone_set_has_the_level_at_its_inverse(fuzzy_set, hedges):
    hedged, levels = fuzzy_set.hedged(*hedges), np.array([0.01, 0.3, 0.5, 0.8, 0.99])
    np.testing.assert_allclose(hedged(inverse_of(hedged)(levels)), levels)


def test_tsukamoto_rules_average_the_values_at_which_their_sets_reach_their_strengths():
    y = mf.Variable("y", {"a": mf.LeftShoulder(0, 40), "b": mf.RightShoulder(60, 100)})
    system = mf.FuzzySystem([X], [y], RULES, defuzzifier="weighted_average")
    # At 2.5 the strengths are 0.75 and 0.25, which the sets reach at 10 and 70.
    assert system.kind == "tsukamoto"
    np.testing.assert_allclose(system.evaluate([0, 2.5, 10])[:, 0], [0, 25, 100])
    assert mf.FuzzySystem.from_text(system.to_text()) == system
