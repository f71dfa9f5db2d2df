from itertools import pairwise

import numpy as np
import pytest

import mifuzzy as mf
from mifuzzy.errors import MifuzzyError
from mifuzzy.tuning.parameters import Parameters

PARTITIONS = {
    "triangles": list(mf.Variable.evenly_spaced("x", (0, 10), 5).terms.values()),
    "uneven": [mf.Trapezoid(0, 0, 1, 4), mf.Triangle(3, 5, 8), mf.Trapezoid(6, 9, 10, 10)],
    "abutting": [mf.Trapezoid(0, 0, 4, 4), mf.Trapezoid(4, 4, 6, 7), mf.Triangle(6, 11, 12)],
    "splines": [mf.ZShape(1, 4), mf.PiShape(2, 4, 5, 8), mf.SShape(6, 9)],
    "curves": [mf.Sigmoid(2, -2), mf.Gaussian(4, 1), mf.Bell(7, 1, 2), mf.Above(9, 1)],
    "points": [mf.PiecewiseLinear([(0, 1), (2, 0.8), (5, 0)]), mf.RightShoulder(3, 8)],
}


def system_of(shapes):
    x = mf.Variable("x", {f"t{i}": shape for i, shape in enumerate(shapes)}, (0, 10))
    return mf.FuzzySystem([x], ["z"], mf.rule_table([x], "z", lambda term: float(term[1:])))


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("shapes", PARTITIONS.values(), ids=PARTITIONS)
def test_every_point_of_the_search_keeps_shapes_order_and_cover(shapes, tied):
    parameters = Parameters(system_of(shapes), {"z"}, {}, weights=False, tied=tied)
    start, (lows, highs) = np.array(parameters.space.start), np.transpose(parameters.space.bounds)
    x, random = np.linspace(0, 10, 2001), np.random.default_rng(0)
    for before, after in zip(shapes, parameters.at(start).inputs[0].terms.values(), strict=True):
        assert after(x + 1e-7) == pytest.approx(before(x + 1e-7), abs=1e-9)
    for _ in range(60):
        shares = np.clip(random.uniform(-0.5, 1.5, len(start)), 0, 1)  # Half are at a bound.
        moved = list(parameters.at(lows + shares * (highs - lows)).inputs[0].terms.values())
        assert list(map(type, moved)) == list(map(type, shapes))
        assert np.max([shape(x) for shape in moved], axis=0).min() > 0
        middles = [own.center if hasattr(own, "center") else np.mean(own.core) for own in moved]
        assert all(left < right for left, right in pairwise(middles))


def test_gaussians_cannot_shrink_away_from_each_other():
    even = mf.Variable.evenly_spaced("x", (0, 10), 3, shape="gaussian")
    parameters = Parameters(system_of(even.terms.values()), {"z"}, {}, weights=False, tied=True)
    narrowest = parameters.at(np.transpose(parameters.space.bounds)[0]).inputs[0].terms.values()
    assert np.max([shape(np.linspace(0, 10, 201)) for shape in narrowest], axis=0).min() > 0.05


def test_too_many_numbers_are_refused_at_once():
    rules = [f"if x is near {i} +- 1 then z = {i}" for i in range(700)]
    with pytest.raises(MifuzzyError, match="more than 2,000 numbers"):
        Parameters(mf.FuzzySystem(["x"], ["z"], rules), set(), {}, weights=False, tied=True)


@pytest.mark.filterwarnings("ignore::mifuzzy.errors.MifuzzyWarning")
def test_public_systems_start_as_they_are_and_stay_valid(public_data):
    random = np.random.default_rng(0)
    for path in sorted([*public_data.glob("fis/*/*.fis"), *public_data.glob("fcl/*/*.fcl")]):
        system = mf.load_system(path)
        if len(system.rules) > 200:
            continue
        parameters = Parameters(system, set(), {}, weights=True, tied=False)
        ranges = np.transpose([own.range or (0, 1) for own in system.inputs])
        rows = random.uniform(*ranges, (20, len(system.inputs)))
        start = parameters.at(np.array(parameters.space.start))
        assert start.strengths(rows) == pytest.approx(system.strengths(rows), abs=1e-9), path.name
        lows, highs = np.clip(np.transpose(parameters.space.bounds), -2, 2)
        for _ in range(3):
            shares = np.clip(random.uniform(-0.5, 1.5, len(lows)), 0, 1)
            assert parameters.at(lows + shares * (highs - lows)).kind == system.kind
