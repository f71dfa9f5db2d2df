"""The formula of every set shape and norm, written once for both NumPy and the kernels.

Each uses only arithmetic and ufuncs, so it takes arrays as it stands and scalars when compiled.
A shape takes a value and four parameters. Dividing by zero is meant: it makes a vertical edge.
What a shape gives for NaN means nothing: a condition says what an empty cell is worth.
"""

from typing import Any

import numpy as np

Values = Any  # A float or an array of floats.


def trapezoid(x: Values, a: float, b: float, c: float, d: float) -> Values:
    # On a vertical edge 0/0 is NaN, which fmin drops: the edge belongs to the top.
    return np.fmax(np.fmin(np.fmin((x - a) / (b - a), (d - x) / (d - c)), 1.0), 0.0)


def spline(x: Values, a: float, b: float, c: float, d: float) -> Values:
    rise, fall = trapezoid(x, a, b, np.inf, np.inf), trapezoid(x, -np.inf, -np.inf, c, d)
    return _eased(rise) * _eased(fall)


def segment(x: Values, x0: float, y0: float, x1: float, y1: float) -> Values:
    along = trapezoid(x, x0, x1, np.inf, np.inf)
    return (x >= x0) * (x <= x1) * ((along < 1) * (y0 + (y1 - y0) * along) + (along >= 1) * y1)


def gaussian_distance(
    x: Values, low: float, low_rate: float, high: float, high_rate: float
) -> Values:
    """Minus the logarithm of `gaussian`. A rate is one over a width, and 0 for a flat side."""
    below, above = np.fmin(x - low, 0.0) * low_rate, np.fmax(x - high, 0.0) * high_rate
    return 0.5 * (below * below + above * above)


def gaussian(x: Values, low: float, low_rate: float, high: float, high_rate: float) -> Values:
    return np.exp(-gaussian_distance(x, low, low_rate, high, high_rate))


def bell(x: Values, center: float, width: float, slope: float, _: float) -> Values:
    return 1.0 / (1.0 + np.abs((x - center) / width) ** (2.0 * slope))


def sigmoid_product(x: Values, c1: float, slope1: float, c2: float, slope2: float) -> Values:
    return _logistic(slope1 * (x - c1)) * _logistic(slope2 * (x - c2))


def sigmoid_difference(x: Values, c1: float, slope1: float, c2: float, slope2: float) -> Values:
    first, second = slope1 * (x - c1), slope2 * (x - c2)
    # Equal to the plain difference, which cancels where both sigmoids are near 1.
    return np.abs(_logistic(first) * _logistic(-second) - _logistic(-first) * _logistic(second))


def among(x: Values, *codes: float) -> Values:
    """The one shape with any number of parameters. Kernels look it up in a table instead."""
    return 1.0 * np.isin(x, codes)


def _eased(share: Values) -> Values:
    return (share <= 0.5) * 2.0 * share**2 + (share > 0.5) * (1.0 - 2.0 * (1.0 - share) ** 2)


def _logistic(z: Values) -> Values:
    return 1.0 / (1.0 + np.exp(-z))


def minimum(a: Values, b: Values) -> Values:
    return np.minimum(a, b)


def product(a: Values, b: Values) -> Values:
    return a * b


def lukasiewicz(a: Values, b: Values) -> Values:
    return np.maximum(np.maximum(a, b) - 1.0 + np.minimum(a, b), 0.0)  # Exact when either is 1.


def einstein_product(a: Values, b: Values) -> Values:
    return a * b / (1.0 + (1.0 - a) * (1.0 - b))


def hamacher_product(a: Values, b: Values) -> Values:
    either = algebraic_sum(a, b)
    return np.minimum(a, b) * (np.maximum(a, b) / (either + (either == 0)))


def drastic_product(a: Values, b: Values) -> Values:
    return np.minimum(a, b) * (np.maximum(a, b) == 1)


def maximum(a: Values, b: Values) -> Values:
    return np.maximum(a, b)


def algebraic_sum(a: Values, b: Values) -> Values:
    larger = np.maximum(a, b)
    return larger + np.minimum(a, b) * (1.0 - larger)  # Never above 1, and exact at 0 and 1.


def bounded_sum(a: Values, b: Values) -> Values:
    return np.minimum(a + b, 1.0)


def einstein_sum(a: Values, b: Values) -> Values:
    return np.minimum((a + b) / (1.0 + a * b), 1.0)


def hamacher_sum(a: Values, b: Values) -> Values:
    either, neither = a * (1.0 - b) + b * (1.0 - a), (1.0 - a) * (1.0 - b)
    both_whole = either + neither == 0
    return (either + both_whole) / (either + neither + both_whole)


def drastic_sum(a: Values, b: Values) -> Values:
    return np.maximum(np.maximum(a, b), 1.0 * (np.minimum(a, b) > 0))
