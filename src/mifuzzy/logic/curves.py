"""Crossings, turning points and level sets of a function, found to rounding from its knots."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Curve = Callable[[NDArray], NDArray]
Interval = tuple[float, float]

FAR = 1e307  # Stands in for infinity, where a formula would give infinity times 0.
_SAMPLES = np.linspace(0, 1, 33)
_ROUNDS = 11  # Each narrows a bracket 32 times, and 11 exhaust a float's digits.


def with_infinities(knots: NDArray) -> NDArray:
    """Return the knots with both ends of the real line."""
    return np.concatenate([[-np.inf], knots, [np.inf]])


def boundaries(holds: Curve, inside: NDArray, outside: NDArray) -> NDArray:
    """Return, for each pair of points, the last one from `inside` at which `holds` is true."""
    rows = np.arange(len(inside))
    for _ in range(_ROUNDS if len(inside) else 0):
        points = _between(inside, outside)
        failed = ~holds(points)
        failed[:, 0], failed[:, -1] = False, True
        first = failed.argmax(axis=1)
        inside, outside = points[rows, first - 1], points[rows, first]
    return inside


def sign_changes(curve: Curve, knots: NDArray) -> NDArray:
    """Return the points between the knots at which a curve passes through 0."""
    points = np.unique(_between(knots[:-1], knots[1:]))
    values = curve(points)
    points, signs = points[values != 0], np.sign(values[values != 0])
    before = np.flatnonzero(signs[:-1] != signs[1:])
    side = signs[before, None]
    return boundaries(lambda x: curve(x) * side >= 0, points[before], points[before + 1])


def turning_points(curve: Curve, knots: NDArray) -> NDArray:
    """Return the peaks and troughs of a curve that are not knots already."""
    points = np.unique(_between(knots[:-1], knots[1:]))
    values = curve(points)
    rises = np.diff(values)
    moving = np.flatnonzero(np.abs(rises) > 1e-14 * values[1:])  # The rest is rounding.
    turns = np.flatnonzero(np.sign(rises[moving[:-1]]) != np.sign(rises[moving[1:]]))
    low, high = points[moving[turns]], points[moving[turns + 1] + 1]
    side, rows = np.sign(rises[moving[turns], None]), np.arange(len(turns))
    sampled = values[moving[turns] + 1]
    at_knot = np.isin(points[moving[turns] + 1], knots)
    for _ in range(_ROUNDS if len(turns) else 0):
        grid = _between(low, high)
        best = np.clip((curve(grid) * side).argmax(axis=1), 1, len(_SAMPLES) - 2)
        low, high = grid[rows, best - 1], grid[rows, best + 1]
    return low[~at_knot | ((curve(low) - sampled) * side[:, 0] > 1e-14 * sampled)]


def level_set(curve: Curve, knots: NDArray, level: float) -> tuple[Interval, ...]:
    """Return the intervals on which a curve is at least `level`."""
    reach = (knots[-1] - knots[0] or 1.0) * 16.0 ** np.arange(1, 60)
    points = with_infinities(
        np.unique([*(knots[0] - reach), *_beside(knots), *(knots[-1] + reach)])
    )
    held = curve(points) >= level
    held[0], held[-1] = held[1], held[-2]
    changes = np.flatnonzero(held[:-1] != held[1:])
    inside, outside = changes + held[changes + 1], changes + held[changes]
    ends = boundaries(lambda x: curve(x) >= level, points[inside], points[outside])
    ends = np.concatenate([points[:1][held[:1]], ends, points[-1:][held[-1:]]])
    return tuple(zip(ends[::2].tolist(), ends[1::2].tolist(), strict=True))


def support(curve: Curve, knots: NDArray) -> tuple[Interval, ...]:
    """Return the intervals inside which a curve is above 0, even where it underflows."""
    near, far = _span_ends(curve, knots)
    middles = curve(np.concatenate([[-np.inf], (knots[:-1] + knots[1:]) / 2, [np.inf]]))
    # A straight edge leaves a rounding error at its foot, which a real tail does not have alone.
    spans = middles > 0
    spans[[0, -1]] |= [far[0] > 0 and curve(knots[0]) > 0, near[-1] > 0 and curve(knots[-1]) > 0]
    return _merged(knots, curve(knots) > 0, spans)


def core(curve: Curve, knots: NDArray) -> tuple[Interval, ...]:
    """Return the intervals on which a curve is 1, and not merely within rounding of it."""
    near, far = _span_ends(curve, knots)
    return _merged(knots, curve(knots) == 1, (near == 1) & (far == 1))


def _between(start: NDArray, stop: NDArray) -> NDArray:
    points = start[:, None] + (stop - start)[:, None] * _SAMPLES
    points[:, -1] = stop
    return points


def _beside(knots: NDArray) -> NDArray:
    """Return each knot with the floats on either side, which tell a jump from a slope."""
    return np.concatenate([knots, np.nextafter(knots, -np.inf), np.nextafter(knots, np.inf)])


def _span_ends(curve: Curve, knots: NDArray) -> tuple[NDArray, NDArray]:
    """Return a curve just inside the left and the right end of each span between knots."""
    points = with_infinities(knots)
    return curve(np.nextafter(points[:-1], np.inf)), curve(np.nextafter(points[1:], -np.inf))


def _merged(knots: NDArray, at_knots: NDArray, on_spans: NDArray) -> tuple[Interval, ...]:
    """Join the knots and the spans between them on which something holds into intervals."""
    held = np.zeros(2 * len(knots) + 3, dtype=bool)
    held[1:-1:2], held[2:-1:2] = on_spans, at_knots
    ends = np.repeat(with_infinities(knots), 2)[1:-1][held[:-1] != held[1:]]
    return tuple(zip(ends[::2].tolist(), ends[1::2].tolist(), strict=True))
