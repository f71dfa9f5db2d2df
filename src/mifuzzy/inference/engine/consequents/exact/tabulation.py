"""Mamdani output sets, cut once into pieces that the exact defuzzifiers can integrate.

An output's range is cut into segments, in each of which every set is monotone. A segment is cut
into cells, in each of which every set is a line, or a cubic that follows it to seven digits
however small it is. So the kernels know no kind of set, and there is no grid to fall through.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic import curves, formulas
from mifuzzy.logic.algebra import FuzzySet

_MOST_CELLS = 2_000_000  # Of all an output's sets together.
_SMALLEST = 1e-290
_STRAIGHT_STEPS = {
    *("not", formulas.trapezoid, formulas.segment),
    *(formulas.minimum, formulas.maximum, formulas.lukasiewicz, formulas.bounded_sum),
}

# At the share t of a cell, a set is y0 + (y1 - y0) t + t (1 - t) (bulge + skew t). `area` and
# `moment` are its integrals from the lower end of the segment up to this cell.
CELL = np.dtype(
    [(name, "f8") for name in ("y0", "y1", "bulge", "skew", "area", "moment")], align=True
)
# One set over one whole segment.
STRIP = np.dtype(
    [("set", "i8"), *((name, "f8") for name in ("y0", "y1", "area", "moment"))], align=True
)
# A segment has the cells from `first` to `stop`, and `n_strips` sets that are not 0 in it.
SEGMENT = np.dtype([("first", "i8"), ("stop", "i8"), ("n_strips", "i8")], align=True)


class Table(NamedTuple):
    """One output's sets. Cell `i` runs from `nodes[i]` to `nodes[i + 1]`.

    `cells` has a row for each cell and a column for each set. `strips` has a row for each
    segment, with its sets from highest to lowest. Moments are about the middle of the range.
    """

    nodes: NDArray
    cells: NDArray
    segments: NDArray
    strips: NDArray


def is_straight(fuzzy_set: FuzzySet) -> bool:
    """Tell whether a set is made of straight lines between its knots."""
    return all(operation in _STRAIGHT_STEPS for operation, _ in fuzzy_set.steps())


@np.errstate(all="ignore")
def tabulate(sets: list[FuzzySet], bounds: tuple[float, float], implication: str | None) -> Table:
    """Cut sets into segments and cells.

    For the implication "min", no two sets cross inside a segment. For "product", no two cross
    twice, however they are scaled.
    """
    knots = [np.unique(np.clip([*bounds, *s.knots()], *bounds)) for s in sets]
    cuts = [_turns(s, own) for s, own in zip(sets, knots, strict=True)]
    if implication in ("min", "product"):
        order = _crossings if implication == "min" else _turns_of_ratio
        for i, j in combinations(range(len(sets)), 2):
            cuts.append(order(sets[i], sets[j], np.union1d(knots[i], knots[j])))
    if implication == "product":  # Where sets have underflowed, none can be seen to lead.
        cuts += [_underflows(s, own) for s, own in zip(sets, knots, strict=True)]
    cut_points = np.unique(np.concatenate(cuts))
    nodes = _refined(sets, np.unique(np.concatenate([cut_points, *knots])))
    # A set may be higher at a single point than on either side. That point gets a cell of its own.
    spikes = np.unique(
        np.concatenate([_spikes(s, own) for s, own in zip(sets, knots, strict=True)])
    )
    nodes = np.sort(np.concatenate([nodes, spikes]))
    cells = np.stack([_fit(s, nodes[:-1], nodes[1:]) for s in sets], axis=1)
    ends = np.flatnonzero(np.isin(nodes, cut_points))
    segments = np.zeros(len(ends) - 1, SEGMENT)
    segments["first"], segments["stop"] = ends[:-1], ends[1:]
    strips = _integrate(nodes, cells, segments)
    segments["n_strips"] = (strips["y0"] + strips["y1"] > 0).sum(axis=1)
    return Table(nodes, cells, segments, strips)


def _crossings(first: FuzzySet, second: FuzzySet, knots: NDArray) -> NDArray:
    return curves.sign_changes(lambda x: first(x) - second(x), knots)


def _turns_of_ratio(first: FuzzySet, second: FuzzySet, knots: NDArray) -> NDArray:
    def log_ratio(x: NDArray) -> NDArray:
        above, below = (np.where(y > _SMALLEST, y, np.nan) for y in (first(x), second(x)))
        return 2000 + np.log(above) - np.log(below)  # Raised, so that its rounding is even.

    if is_straight(first) and is_straight(second):
        return knots
    turns = curves.turning_points(log_ratio, knots)
    return np.union1d(turns, knots[_changes_direction(log_ratio, knots)])


def _changes_direction(curve: curves.Curve, knots: NDArray) -> NDArray:
    step = 1e-6 * (knots[-1] - knots[0])
    before, at, after = curve(knots - step), curve(knots), curve(knots + step)
    return (at - before) * (after - at) <= 0


def _underflows(fuzzy_set: FuzzySet, knots: NDArray) -> NDArray:
    if is_straight(fuzzy_set):
        return knots
    return curves.sign_changes(lambda x: fuzzy_set(x) - _SMALLEST, knots)


def _limits(fuzzy_set: FuzzySet, points: NDArray, towards: NDArray | float) -> NDArray:
    """Return a set at each point, or just to one side of it where it jumps there."""
    beside = np.nextafter(points, towards)
    at, near, farther = fuzzy_set([points, beside, np.nextafter(beside, towards)])
    return np.where(np.abs(at - near) > 4 * np.abs(near - farther) + 1e-12, near, at)


def _spikes(fuzzy_set: FuzzySet, knots: NDArray) -> NDArray:
    before, after = _limits(fuzzy_set, knots, -np.inf), _limits(fuzzy_set, knots, np.inf)
    before[0] = after[-1] = 0.0
    return knots[fuzzy_set(knots) > np.maximum(before, after)]


def _turns(fuzzy_set: FuzzySet, knots: NDArray) -> NDArray:
    """Return the knots that must end a segment: those where a set jumps or changes direction."""
    if is_straight(fuzzy_set):
        return knots
    starts, ends = _limits(fuzzy_set, knots[:-1], np.inf), _limits(fuzzy_set, knots[1:], -np.inf)
    direction, inner = np.sign(ends - starts), fuzzy_set(knots[1:-1])
    passes = (direction[:-1] == direction[1:]) & (ends[:-1] == inner) & (starts[1:] == inner)
    return knots[np.r_[True, ~passes, True]]


def _fit(fuzzy_set: FuzzySet, left: NDArray, right: NDArray) -> NDArray:
    cells = np.zeros(len(left), CELL)
    cells["y0"], cells["y1"] = _limits(fuzzy_set, left, right), _limits(fuzzy_set, right, left)
    if not is_straight(fuzzy_set):
        early, late = (_excess(fuzzy_set, cells, left, right, share) for share in (0.25, 0.75))
        cells["bulge"], cells["skew"] = (3 * early - late) * 8 / 3, (late - early) * 32 / 3
    return cells


def _excess(
    fuzzy_set: FuzzySet, cells: NDArray, left: NDArray, right: NDArray, t: float
) -> NDArray:
    """Return how far a set is above its cells, at the share `t` of each."""
    return fuzzy_set(left + (right - left) * t) - _heights(cells, t)


def _heights(cells: NDArray, t: float) -> NDArray:
    line = cells["y0"] + (cells["y1"] - cells["y0"]) * t
    return line + t * (1 - t) * (cells["bulge"] + cells["skew"] * t)


def _refined(sets: list[FuzzySet], nodes: NDArray) -> NDArray:
    """Halve cells until a gently bent cubic follows each curved set."""
    found, span = [nodes], nodes[-1] - nodes[0]
    curved = [fuzzy_set for fuzzy_set in sets if not is_straight(fuzzy_set)]
    left, right = nodes[:-1], nodes[1:]
    while curved and len(left):
        if sum(map(len, found)) * len(sets) > _MOST_CELLS:
            raise MifuzzyError(
                f"An output's {len(sets)} sets are too many and too narrow to defuzzify exactly. "
                "Use fewer, or singletons, or give the system a resolution."
            )
        rough = np.any([_is_rough(fuzzy_set, left, right, span) for fuzzy_set in curved], axis=0)
        found.append(((left + right) / 2)[rough])
        left, right = np.r_[left[rough], found[-1]], np.r_[found[-1], right[rough]]
    return np.unique(np.concatenate(found))


def _is_rough(fuzzy_set: FuzzySet, left: NDArray, right: NDArray, span: float) -> NDArray:
    cells, shares = _fit(fuzzy_set, left, right), (right - left) / span
    low, high = np.minimum(cells["y0"], cells["y1"]), np.maximum(cells["y0"], cells["y1"])
    # A narrow cell matters less, and its points are placed less finely.
    grain = 8 * np.spacing(np.maximum(np.abs(left), np.abs(right))) / (right - left)
    allowed = np.maximum(np.maximum(1e-12 / shares, grain), 1e-7)
    # One minus a number near 1 has lost its digits, and no cubic can follow what is left.
    cancels = any(operation in _STRAIGHT_STEPS for operation, _ in fuzzy_set.steps())
    noise = 1e-14 * np.maximum(high, cancels) + 1e-300
    errors = np.abs([_excess(fuzzy_set, cells, left, right, t) for t in (0.1, 0.5, 0.9)]).max(
        axis=0
    )
    # The kernels find where a cell has a given height by starting from its chord.
    bend = np.abs(cells["bulge"]) + np.abs(cells["skew"]) - 100 * noise
    bent = (bend > 0.1 * (high - low)) & (bend * shares > 1e-8 * high)
    return (bent | (errors > allowed * np.minimum(high, 1 - low) + noise)) & (allowed < 0.1)


def _integrate(nodes: NDArray, cells: NDArray, segments: NDArray) -> NDArray:
    """Fill in the cells' running integrals, and return the strips.

    They run from a segment's lower end, so that a far tail keeps its digits.
    """
    widths, lefts = np.diff(nodes)[:, None], nodes[:-1, None] - (nodes[0] + nodes[-1]) / 2
    y0, y1, bulge, skew = (cells[name] for name in ("y0", "y1", "bulge", "skew"))
    areas = widths * ((y0 + y1) / 2 + bulge / 6 + skew / 12)
    moments = lefts * areas + widths**2 * (y0 / 6 + y1 / 3 + bulge / 12 + skew / 20)
    strips = np.zeros((len(segments), cells.shape[1]), STRIP)
    strips["set"] = np.arange(cells.shape[1])
    strips["y0"], strips["y1"] = y0[segments["first"]], y1[segments["stop"] - 1]
    for row, (first, stop, _) in enumerate(segments.tolist()):
        rising = strips["y1"][row] > strips["y0"][row]
        for name, own in (("area", areas[first:stop]), ("moment", moments[first:stop])):
            upwards, downwards = np.cumsum(own, axis=0), np.cumsum(own[::-1], axis=0)[::-1]
            cells[name][first:stop] = np.where(rising, upwards, downwards) - own
            strips[name][row] = upwards[-1]
    order = np.lexsort((-strips["y0"] - strips["y1"], -strips["area"]))
    return np.take_along_axis(strips, order, axis=1)
