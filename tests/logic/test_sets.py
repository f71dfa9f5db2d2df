import pickle
from math import exp, inf

import numpy as np
import pytest

import mifuzzy as mf


def logistic(z):
    return 1 / (1 + exp(-z))


WORKED = [
    (mf.Triangle(1, 2, 6), {0: 0, 1.5: 0.5, 2: 1, 5: 0.25, inf: 0}),
    (mf.Triangle(0, 0, 2), {-1e-9: 0, 0: 1, 1: 0.5}),
    (mf.Triangle(3, 3, 3), {2.9: 0, 3: 1, 3.1: 0}),
    (mf.Trapezoid(0, 2, 4, 4), {1: 0.5, 3: 1, 4: 1, 4.001: 0}),
    (mf.LeftShoulder(1, 3), {-inf: 1, 1: 1, 2.5: 0.25, 4: 0}),
    (mf.RightShoulder(1, 3), {0: 0, 2.5: 0.75, inf: 1}),
    (mf.Singleton(2), {1: 0, 2: 1}),
    (mf.Gaussian(1, 2), {1: 1, 3: exp(-0.5), -3: exp(-2), inf: 0}),
    (mf.Above(1, 2), {-3: exp(-2), 1: 1, 50: 1, inf: 1}),
    (mf.Below(1, 2), {-inf: 1, 1: 1, 5: exp(-2)}),
    (mf.TwoSidedGaussian(0, 1, 4, 2), {-1: exp(-0.5), 2: 1, 8: exp(-2)}),
    (mf.TwoSidedGaussian(2, 1, 0, 1), {1: exp(-1)}),
    (mf.Bell(5, 2, 3), {5: 1, 3: 0.5, 9: 1 / 65}),
    (mf.Sigmoid(1, -2), {1: 0.5, 0: logistic(2), -inf: 1}),
    (mf.SigmoidDifference(2, 5, 7, 4), {3: logistic(5) - logistic(-16), 7: logistic(25) - 0.5}),
    (mf.SigmoidProduct(3, 2, 8, -5), {4: logistic(2) * logistic(20)}),
    (mf.SShape(0, 4), {-1: 0, 1: 0.125, 2: 0.5, 3: 0.875, 9: 1}),
    (mf.ZShape(0, 4), {-1: 1, 1: 0.875, 4: 0}),
    (mf.PiShape(0, 4, 5, 7), {1: 0.125, 4.5: 1, 6.5: 0.125}),
    (mf.PiecewiseLinear([(0, 0.2), (2, 0.6), (2, 1), (4, 0.5)]), {-5: 0.2, 1: 0.4, 2: 1, 9: 0.5}),
    (mf.Triangle(0, 2, 4).hedged("not", "very"), {1: 0.75}),
    (mf.Triangle(0, 2, 4).hedged("very", "not"), {0.5: 0.5625}),
    (mf.Triangle(0, 4, 8).hedged("somewhat"), {1: 0.5}),
    (mf.Triangle(0, 2, 4) ** 3, {1: 0.125}),
    (mf.Triangle(0, 2, 4) | ~mf.Triangle(1, 3, 5), {1.5: 0.75, 3: 0.5}),
]


@pytest.mark.parametrize(("fuzzy_set", "values"), WORKED, ids=repr)
def test_memberships_worked_by_hand(fuzzy_set, values):
    np.testing.assert_allclose(fuzzy_set(list(values)), list(values.values()), rtol=1e-12)
    assert np.isnan(fuzzy_set(np.nan))
    assert pickle.loads(pickle.dumps(fuzzy_set)) == fuzzy_set


def test_the_engine_gives_the_same_memberships():
    rules = [mf.Rule(mf.Condition("x", s), mf.Linear("y", 0)) for s, _ in WORKED]
    x = np.arange(-5, 10, 0.125)
    strengths = mf.FuzzySystem(["x"], ["y"], rules).strengths(x)
    np.testing.assert_allclose(strengths.T, [s(x) for s, _ in WORKED], rtol=1e-12)


@pytest.mark.parametrize("fuzzy_set", [s for s, _ in WORKED], ids=repr)
def test_cuts_and_height_agree_with_a_fine_grid(fuzzy_set):
    x = np.arange(-40, 40, 1 / 512)
    memberships = fuzzy_set(x)
    assert fuzzy_set.height == pytest.approx(memberships.max(), abs=1e-5)
    for alpha in (0.13, 0.57):
        inside = np.zeros(len(x), bool)
        for low, high in fuzzy_set.alpha_cut(alpha):
            inside |= (low <= x) & (x <= high)
        np.testing.assert_array_equal(inside, memberships >= alpha)


def test_support_and_core_are_exact_where_floats_round():
    assert mf.Trapezoid(0, 1, 2, 4).support == ((0, 4),)
    assert mf.Trapezoid(0, 1, 2, 4).core == ((1, 2),)
    assert mf.Gaussian(3, 1).support == ((-inf, inf),)
    assert mf.Gaussian(3, 1).core == ((3, 3),)
    assert mf.Above(3, 1).core == ((3, inf),)
    assert mf.Sigmoid(0, 1).core == ()
    assert (mf.Triangle(0, 1, 2) | mf.Triangle(3, 4, 5)).support == ((0, 2), (3, 5))
    assert (mf.Triangle(0, 1, 2) & mf.Triangle(1, 2, 3)).height == pytest.approx(0.5)


def test_operators_keep_the_norms_that_they_were_made_with():
    a, b = mf.RightShoulder(0, 10), mf.RightShoulder(0, 5)
    with mf.use_norms("product"):
        both, either = a & b, a | b
    assert (both(2), either(2)) == pytest.approx((0.08, 0.52))
    assert ((a & b)(2), (a | b)(2)) == (0.2, 0.4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mf.Triangle(0, 2, 1), "smallest to largest"),
        (lambda: mf.Gaussian(0.0, 0.0), "width of Gaussian must be above 0"),
        (lambda: mf.Gaussian(np.nan, 1.0), "center of Gaussian must be a finite"),
        (lambda: mf.Bell("1", 1, 1), "finite number"),
        (lambda: mf.PiecewiseLinear([(0, 0), (1, 2)]), "from 0 to 1"),
        (lambda: mf.PiecewiseLinear([0, 1]), "pairs"),
        (lambda: mf.Singleton(1) ** -1, "above 0"),
        (lambda: mf.Singleton(1) | 0.5, "must be a fuzzy set"),
        (lambda: mf.Singleton(1).hedged("quite"), "Unknown hedge"),
    ],
)
def test_bad_parameters_are_refused(make, message):
    with pytest.raises(mf.MifuzzyError, match=message):
        make()
