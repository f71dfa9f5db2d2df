from fractions import Fraction
from itertools import combinations, pairwise, product

import numpy as np
import pytest

import mifuzzy as mf

AGGREGATIONS = {**mf.T_CONORMS, "sum": np.add}
MAXIMA = ["smallest_maximum", "mean_maximum", "largest_maximum"]
STRAIGHT = [mf.Trapezoid(-2, 0, 1, 4), mf.Triangle(2, 4.5, 7), mf.Trapezoid(5, 5, 6, 12)]
CURVED = [
    mf.Gaussian(2, 0.7),
    mf.Bell(5, 1, 2) ** 2,
    mf.PiShape(3, 6, 7, 9),
    mf.Sigmoid(8, 3) | mf.Triangle(0, 0.5, 1),
    mf.Triangle(1, 3, 6).hedged("somewhat"),
]


def system_of(sets, bounds=(0, 10), **options):
    """Return a system whose inputs are the levels at which its rules conclude the sets."""
    names = [f"w{index}" for index in range(len(sets))]
    rules = [
        mf.Rule(mf.Condition(name, mf.RightShoulder(0, 1)), mf.Conclusion("y", fuzzy_set))
        for name, fuzzy_set in zip(names, sets, strict=True)
    ]
    return mf.FuzzySystem(names, [mf.Variable("y", range=bounds)], rules, **options)


def answer(sets, levels, bounds=(0, 10), **options):
    return system_of(sets, bounds, **options).evaluate([levels]).item()


def on_a_grid(memberships, levels, implication, aggregation):
    total = 0.0
    for membership, level in zip(memberships, levels, strict=True):
        total = AGGREGATIONS[aggregation](total, mf.T_NORMS[implication](membership, level))
    return total


@pytest.mark.parametrize("sets", [STRAIGHT, CURVED], ids=["straight", "curved"])
@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_centroid_and_bisector_agree_with_a_fine_grid(sets, aggregation):
    sets, edges = [*sets, sets[0]], np.linspace(0, 10, 100_001)
    x = (edges[:-1] + edges[1:]) / 2
    memberships, rng = [s(x) for s in sets], np.random.default_rng(0)
    for implication in mf.T_NORMS:
        levels = rng.uniform(0.05, 1, len(sets))
        levels[1] = 1 if implication == "drastic" else levels[1]
        options = {"implication": implication, "aggregation": aggregation}
        heights = on_a_grid(memberships, levels, implication, aggregation)
        bisector = np.interp(heights.sum() / 2, np.cumsum(heights), edges[1:])
        # The grid itself is coarse where the drastic norms jump.
        close = 1e-4 if "drastic" in options.values() else 1e-6
        centroid = np.average(x, weights=heights)
        assert answer(sets, levels, **options) == pytest.approx(centroid, abs=close)
        found = answer(sets, levels, defuzzifier="bisector", **options)
        assert found == pytest.approx(bisector, abs=close)


def rational_centroid(corners, levels, implication):
    """Cut the range wherever any two lines meet, and integrate in exact fractions."""
    scales = levels if implication == "product" else [1] * len(levels)
    lines = [(0, level) for level in (0, *levels)]
    for (a, b, c, d), scale in zip(corners, scales, strict=True):
        lines += [(scale / (b - a), scale * a / (a - b)), (scale / (c - d), scale * d / (d - c))]
    meetings = {(q - p) / (m - n) for (m, p), (n, q) in combinations(lines, 2) if m != n}

    def height(x):
        plain = [max(min((x - a) / (b - a), (d - x) / (d - c), 1), 0) for a, b, c, d in corners]
        return max(min(level, s * m) for level, s, m in zip(levels, scales, plain, strict=True))

    area = moment = 0
    points = [(x, height(x)) for x in sorted({0, 10} | {x for x in meetings if 0 < x < 10})]
    for (x0, y0), (x1, y1) in pairwise(points):
        area += (x1 - x0) * (y0 + y1) / 2
        moment += (x1 - x0) * (y0 * (2 * x0 + x1) + y1 * (x0 + 2 * x1)) / 6
    return float(moment / area)


@pytest.mark.parametrize(("implication", "seed"), list(product(["min", "product"], range(4))))
def test_straight_sets_are_exact(implication, seed):
    rng = np.random.default_rng(seed)
    corners = np.sort([rng.choice(np.arange(-1, 12), 4, replace=False) for _ in range(4)])
    system = system_of([mf.Trapezoid(*c) for c in corners], implication=implication)
    exact = [[Fraction(int(corner)) for corner in own] for own in corners]
    for levels in [*rng.random((3, 4)), rng.integers(1, 4, 4) / 3, 1e-9 * rng.random(4)]:
        expected = rational_centroid(exact, [*map(Fraction, levels)], implication)
        assert system.evaluate(levels).item() == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("implication", ["min", "product"])
def test_gaussians_keep_their_accuracy_at_faint_levels(implication):
    sets = [mf.Gaussian(1, 0.2), mf.Gaussian(6, 0.5), mf.Gaussian(6.5, 0.05)]
    x = (np.arange(200_000) + 0.5) / 20_000
    system, memberships = system_of(sets, implication=implication), [s(x) for s in sets]
    for levels in [(0.3, 0.2, 0.9), (1e-12, 1e-13, 0), (1e-200, 0, 1e-201)]:
        expected = np.average(x, weights=on_a_grid(memberships, levels, implication, "max"))
        assert system.evaluate(levels).item() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("sets", "implication"),
    [
        ([mf.SShape(4.9, 5.85), mf.PiShape(-1, 3, 5, 12), mf.Trapezoid(-1, 0, 3, 6)], "min"),
        ([mf.Gaussian(5.05, 0.1), mf.Gaussian(5, 0.01), mf.SShape(0, 90)], "product"),
        ([mf.Gaussian(center, 0.3 + center / 9) for center in np.linspace(0, 9, 20)], "min"),
    ],
    ids=["parabolas", "nested tails", "many sets"],
)
def test_sets_that_cross_awkwardly(sets, implication):
    x = (np.arange(100_000) + 0.5) / 10_000
    system, memberships = system_of(sets, implication=implication), [s(x) for s in sets]
    for levels in np.random.default_rng(0).random((5, len(sets))) ** 3:
        expected = np.average(x, weights=on_a_grid(memberships, levels, implication, "max"))
        assert system.evaluate(levels).item() == pytest.approx(expected, abs=1e-6)


def test_there_is_no_grid_to_fall_through():
    assert answer([mf.Triangle(4.2, 4.5, 4.8)], [0.7]) == pytest.approx(4.5, abs=1e-13)
    assert answer([mf.Triangle(3, 3, 6)], [1]) == pytest.approx(4, abs=1e-13)
    assert answer([mf.Triangle(7, 10, 13)], [1]) == pytest.approx(9, abs=1e-13)
    assert answer([mf.Gaussian(3.3, 1e-7)], [0.5]) == pytest.approx(3.3, abs=1e-10)
    far = answer([mf.Triangle(1e9, 1e9, 1e9 + 3)], [1], (1e9 - 1, 1e9 + 9))
    assert far == pytest.approx(1e9 + 1, abs=1e-6)


@pytest.mark.parametrize(
    ("sets", "levels", "options", "expected"),
    [
        ([mf.Trapezoid(-5, -4, -2, -1)], [1], {}, (-4, -3, -2)),
        ([mf.Triangle(0, 2, 8)], [0.5], {}, (1, 3, 5)),
        ([mf.Triangle(0, 2, 8)], [0.5], {"implication": "product"}, (2, 2, 2)),
        ([mf.Triangle(0, 1, 2), mf.Triangle(4, 6, 8)], [0.5, 0.5], {}, (0.5, 13 / 3, 7)),
        ([mf.Triangle(0, 1, 2), mf.Gaussian(6, 1)], [1, 1], {}, (1, 3.5, 6)),
        ([mf.Gaussian(1, 2)], [np.exp(-2)], {}, (-3, 1, 5)),
        ([mf.Bell(1, 2, 8)], [0.5], {"implication": "product"}, (1, 1, 1)),
        ([mf.Sigmoid(0, 9)], [0.5], {}, (0, 5, 10)),
        ([mf.Singleton(3), mf.Triangle(4, 6, 8)], [0.9, 0.5], {}, (3, 3, 3)),
        ([mf.Singleton(3), mf.Singleton(-1), mf.Singleton(9)], [0.5, 0.5, 0.2], {}, (-1, 1, 3)),
        ([mf.Gaussian(1, 2), mf.Gaussian(2, 2)], [1, 1], {"aggregation": "sum"}, (1.5,) * 3),
        ([mf.Triangle(0, 2, 4)] * 2, [1, 1], {"aggregation": "bounded_sum"}, (1, 2, 3)),
    ],
)
def test_maxima_worked_by_hand(sets, levels, options, expected):
    found = [answer(sets, levels, (-10, 10), defuzzifier=name, **options) for name in MAXIMA]
    assert found == pytest.approx(
        expected, abs=2e-5 if options.get("aggregation") == "sum" else 1e-7
    )


def test_the_bisector_of_two_equal_halves_is_midway():
    sets = [mf.Triangle(0, 1, 2), mf.Triangle(6, 7, 8)]
    assert answer(sets, [0.3, 0.3], defuzzifier="bisector") == pytest.approx(4)


@pytest.mark.parametrize(
    "sets", [[mf.Singleton(2), mf.Singleton(8)], [mf.Triangle(1, 2, 3), mf.Triangle(7, 8, 9)]]
)
def test_the_weighted_centroid_scales_by_the_strongest_rule(sets):
    system = system_of(sets, defuzzifier="weighted_centroid", implication="product")
    np.testing.assert_allclose(system.evaluate([[0.2, 0.4], [0, 0]]), [[6 * 0.4], [0]])


@pytest.mark.parametrize("aggregation", ["max", "algebraic_sum"])
def test_a_resolution_gives_the_sampled_answers(aggregation):
    x, levels = np.linspace(0, 10, 101), [0.3, 0.8, 0.6]
    heights = on_a_grid([s(x) for s in STRAIGHT], levels, "min", aggregation)
    top = x[np.isclose(heights, heights.max(), rtol=1e-12)]
    expected = {
        "centroid": np.average(x, weights=heights),
        "bisector": x[np.argmax(np.cumsum(heights) >= heights.sum() / 2)],
        **dict(zip(MAXIMA, [top.min(), top.mean(), top.max()], strict=True)),
    }
    for name, value in expected.items():
        options = {"defuzzifier": name, "aggregation": aggregation, "resolution": 101}
        assert answer(STRAIGHT, levels, **options) == pytest.approx(value)


def test_outputs_of_different_kinds_do_not_disturb_each_other():
    sets = {"a": STRAIGHT, "b": [mf.Singleton(v) for v in (1, 2, 3)], "c": CURVED[:3]}
    rows = np.random.default_rng(0).random((40, 3))
    for implication in ("min", "product"):
        alone = [system_of(own, implication=implication) for own in sets.values()]
        rules = [
            mf.Rule(rule.antecedent, [mf.Conclusion(name, own[i]) for name, own in sets.items()])
            for i, rule in enumerate(alone[0].rules)
        ]
        outputs = [mf.Variable(name, range=(0, 10)) for name in sets]
        together = alone[0].replace(outputs=outputs, rules=rules).evaluate(rows)
        np.testing.assert_array_equal(together, np.hstack([s.evaluate(rows) for s in alone]))
