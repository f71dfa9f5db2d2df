"""The value at which a set that only rises, or only falls, reaches a level: Tsukamoto's rules."""

from collections.abc import Callable
from dataclasses import astuple
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic import sets
from mifuzzy.logic.algebra import FuzzySet, Hedged
from mifuzzy.logic.hedges import Hedge, power_of

# A curve that only nears 0 or 1 has no inverse there, so levels are kept between these.
LOWEST, HIGHEST = 1e-300, 1 - 2.0**-53

CURVES: dict[str, Callable[[NDArray, float, float], NDArray]] = {
    "line": lambda y, foot, top: foot + (top - foot) * y,
    "spline": lambda y, foot, top: np.where(
        y <= 0.5, foot + (top - foot) * np.sqrt(y / 2), top - (top - foot) * np.sqrt((1 - y) / 2)
    ),
    "sigmoid": lambda y, center, slope: center + np.log(y / (1 - y)) / slope,
    "concave": lambda y, inflection, end: end + (inflection - end) * (1 / y - 1),
    "gaussian": lambda y, center, reach: center + reach * np.sqrt(-2 * np.log(y)),
}


class Inverse(NamedTuple):
    """Undo `hedges` in reading order, then apply one of `CURVES` with its two parameters."""

    curve: str
    first: float
    second: float
    hedges: tuple[Hedge, ...] = ()

    def __call__(self, levels: NDArray) -> NDArray:
        for hedge in self.hedges:
            levels = 1 - levels if hedge == "not" else levels ** (1 / power_of(hedge))
        if self.curve not in ("line", "spline"):
            levels = np.clip(levels, LOWEST, HIGHEST)
        return CURVES[self.curve](levels, self.first, self.second)


def inverse_of(fuzzy_set: FuzzySet) -> Inverse:
    """Return a set's inverse. A vertical edge at its top counts as the end of the set."""
    if isinstance(fuzzy_set, Hedged) and not isinstance(fuzzy_set.base, sets.Singleton):
        inverse = inverse_of(fuzzy_set.base)
        return inverse._replace(hedges=fuzzy_set.hedges + inverse.hedges)
    match fuzzy_set.kind, astuple(fuzzy_set):  # type: ignore[call-overload]
        case "singleton", (value,):
            return Inverse("line", value, value)
        case ("right_shoulder", (foot, top)) | ("left_shoulder", (top, foot)):
            return Inverse("line", foot, top)
        case ("s_shape", (foot, top)) | ("z_shape", (top, foot)):
            return Inverse("spline", foot, top)
        case "triangle" | "trapezoid", corners if (
            corners[-2] == corners[-1] > corners[0] != corners[1]
        ):
            return Inverse("line", corners[0], corners[1])
        case "triangle" | "trapezoid", corners if (
            corners[0] == corners[1] and corners[-2] < corners[-1]
        ):
            return Inverse("line", corners[-1], corners[-2])
        case "piecewise_linear", (((foot, 0), (top, 1)) | ((top, 1), (foot, 0)),):
            return Inverse("line", foot, top)
        case "sigmoid" | "concave" as curve, (first, second) if second or curve == "concave":
            return Inverse(curve, first, second)
        case "above" | "below" as side, (center, width):
            return Inverse("gaussian", center, width if side == "below" else -width)
    raise MifuzzyError(
        "A weighted average or sum needs formulas, singletons, or sets with one slope, such as "
        f"shoulders and sigmoids (Tsukamoto's rules), but a rule concludes {fuzzy_set!r}."
    )
