"""The kinds of fuzzy set. Each is its fields, a formula and its knots."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import pairwise
from math import inf

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic import curves, formulas
from mifuzzy.logic.algebra import SET_KINDS as SET_KINDS
from mifuzzy.logic.algebra import FuzzySet as FuzzySet
from mifuzzy.logic.algebra import Step
from mifuzzy.logic.fields import finite, store

# Multiples of a smooth set's width at which it has a knot.
_SPREAD = np.array([-6, -3, -1.5, 0, 1.5, 3, 6])
_NARROWEST, _WIDEST = 1e-300, 1e300  # One over a width, and its multiples, must be finite.


@dataclass(frozen=True, slots=True)
class _Shape(FuzzySet):
    """A set whose fields are all numbers."""

    def __post_init__(self) -> None:
        for field in fields(self):
            role = f"The {field.name} of {type(self).__name__}"
            value = finite(getattr(self, field.name), role)
            if field.name.endswith("width") and not _NARROWEST <= value <= _WIDEST:
                raise MifuzzyError(f"{role} must be above 0 and under 1e300, not {value!r}.")
            store(self, **{field.name: value})
        self._check()

    def _check(self) -> None:
        """Refuse finite parameters that make no such set."""

    def _values(self) -> list[float]:
        return [getattr(self, field.name) for field in fields(self)]


@dataclass(frozen=True, slots=True)
class _Cornered(_Shape):
    """A set whose fields are its corners, from left to right."""

    def _check(self) -> None:
        if self._values() != sorted(self._values()):
            raise MifuzzyError(f"The corners of {self!r} must go from smallest to largest.")

    @property
    def crisp(self) -> bool:
        return all(a == b and c == d for _, (a, b, c, d) in self.steps())

    def knots(self) -> NDArray:
        return np.unique(self._values())


@dataclass(frozen=True, slots=True)
class Singleton(_Cornered):
    """1 at `value` and 0 elsewhere."""

    value: float
    kind = "singleton"

    def steps(self) -> Iterator[Step]:
        yield formulas.trapezoid, (self.value,) * 4


@dataclass(frozen=True, slots=True)
class Triangle(_Cornered):
    """0 at `left`, 1 at `peak` and 0 at `right`. Equal corners make a vertical edge."""

    left: float
    peak: float
    right: float
    kind = "triangle"

    def steps(self) -> Iterator[Step]:
        yield formulas.trapezoid, (self.left, self.peak, self.peak, self.right)


@dataclass(frozen=True, slots=True)
class Trapezoid(_Cornered):
    """0 at `left`, 1 from `top_left` to `top_right`, and 0 at `right`."""

    left: float
    top_left: float
    top_right: float
    right: float
    kind = "trapezoid"

    def steps(self) -> Iterator[Step]:
        yield formulas.trapezoid, tuple(self._values())


@dataclass(frozen=True, slots=True)
class LeftShoulder(_Cornered):
    """1 up to `left`, then a straight line down to 0 at `right`."""

    left: float
    right: float
    kind = "left_shoulder"

    def steps(self) -> Iterator[Step]:
        yield formulas.trapezoid, (-inf, -inf, self.left, self.right)


@dataclass(frozen=True, slots=True)
class RightShoulder(_Cornered):
    """0 up to `left`, then a straight line up to 1 at `right` and beyond."""

    left: float
    right: float
    kind = "right_shoulder"

    def steps(self) -> Iterator[Step]:
        yield formulas.trapezoid, (self.left, self.right, inf, inf)


@dataclass(frozen=True, slots=True)
class _Spline(_Cornered):
    def _check(self) -> None:
        corners = self._values()
        if corners[0] > corners[1] or corners[-2] > corners[-1]:
            raise MifuzzyError(f"Each edge of {self!r} must go from smaller to larger.")

    def knots(self) -> NDArray:
        corners = self._values()
        knots = np.unique([*corners, sum(corners[:2]) / 2, sum(corners[-2:]) / 2])
        overlapping = corners != sorted(corners)
        return np.union1d(knots, curves.turning_points(self, knots)) if overlapping else knots


@dataclass(frozen=True, slots=True)
class SShape(_Spline):
    """0 up to `left`, then two parabolas up to 1 at `right` and beyond."""

    left: float
    right: float
    kind = "s_shape"

    def steps(self) -> Iterator[Step]:
        yield formulas.spline, (self.left, self.right, inf, inf)


@dataclass(frozen=True, slots=True)
class ZShape(_Spline):
    """1 up to `left`, then two parabolas down to 0 at `right`."""

    left: float
    right: float
    kind = "z_shape"

    def steps(self) -> Iterator[Step]:
        yield formulas.spline, (-inf, -inf, self.left, self.right)


@dataclass(frozen=True, slots=True)
class PiShape(_Spline):
    """``SShape(left, top_left)`` times ``ZShape(top_right, right)``."""

    left: float
    top_left: float
    top_right: float
    right: float
    kind = "pi_shape"

    def steps(self) -> Iterator[Step]:
        yield formulas.spline, tuple(self._values())


@dataclass(frozen=True, slots=True)
class GaussianSides(_Shape):
    """What `Gaussian`, `Above` and `Below` share: a curve on one side of a centre, or on both."""

    center: float
    width: float
    falls_below = falls_above = True

    def __post_init__(self) -> None:
        center, width = self.center, self.width
        # Learners make tens of thousands of these, so plain valid floats skip the full check.
        plain = type(center) is type(width) is float
        if not (plain and _NARROWEST <= width <= _WIDEST and abs(center) < inf):
            _Shape.__post_init__(self)

    def steps(self) -> Iterator[Step]:
        below, above = self.falls_below / self.width, self.falls_above / self.width
        yield formulas.gaussian, (self.center, below, self.center, above)

    def knots(self) -> NDArray:
        return np.unique(self.center + self.width * _SPREAD)


class Gaussian(GaussianSides):
    """``exp(-(x - center)² / (2 width²))``. In a rule: ``near center +- width``."""

    __slots__ = ()
    kind = "gaussian"


class Above(GaussianSides):
    """1 from `center` up, and a Gaussian below it. In a rule: ``above center +- width``."""

    __slots__ = ()
    kind = "above"
    falls_above = False


class Below(GaussianSides):
    """1 up to `center`, and a Gaussian above it. In a rule: ``below center +- width``."""

    __slots__ = ()
    kind = "below"
    falls_below = False


@dataclass(frozen=True, slots=True)
class TwoSidedGaussian(_Shape):
    """``Above(left_center, left_width)`` times ``Below(right_center, right_width)``."""

    left_center: float
    left_width: float
    right_center: float
    right_width: float
    kind = "two_sided_gaussian"

    def steps(self) -> Iterator[Step]:
        low, low_width, high, high_width = self._values()
        yield formulas.gaussian, (low, 1 / low_width, high, 1 / high_width)

    def knots(self) -> NDArray:
        low, low_width, high, high_width = self._values()
        knots = np.union1d(low + low_width * _SPREAD[:4], high + high_width * _SPREAD[3:])
        return np.union1d(knots, curves.turning_points(self, knots)) if low > high else knots


@dataclass(frozen=True, slots=True)
class Bell(_Shape):
    """The generalised bell, ``1 / (1 + |(x - center) / width| ** (2 slope))``."""

    center: float
    width: float
    slope: float
    kind = "bell"

    def steps(self) -> Iterator[Step]:
        yield formulas.bell, (self.center, self.width, self.slope, 0.0)

    def knots(self) -> NDArray:
        reach = self.width * np.exp(_SPREAD / max(abs(self.slope), 1.0))
        return np.unique([self.center, *(self.center - reach), *(self.center + reach)])


@dataclass(frozen=True, slots=True)
class Sigmoid(_Shape):
    """``1 / (1 + exp(-slope (x - center)))``. A negative slope falls."""

    center: float
    slope: float
    kind = "sigmoid"

    def steps(self) -> Iterator[Step]:
        yield formulas.sigmoid_product, (self.center, self.slope, -inf, 1.0)

    def knots(self) -> NDArray:
        return np.unique(self.center + _SPREAD * np.abs(_SPREAD) / (2 * self.slope or 1.0))


@dataclass(frozen=True, slots=True)
class Concave(_Shape):
    """1 at `end` and past it. On the side of `inflection`, where it is 0.5, a hyperbola."""

    inflection: float
    end: float
    kind = "concave"

    def _check(self) -> None:
        if self.inflection == self.end:
            raise MifuzzyError(f"The inflection and the end of {self!r} must differ.")

    def steps(self) -> Iterator[Step]:
        top = (self.end, inf) if self.inflection < self.end else (-inf, self.end)
        yield formulas.bell, (self.end, abs(self.end - self.inflection), 0.5, 0.0)
        yield formulas.trapezoid, (top[0], *top, top[1])
        yield formulas.maximum, ()

    def knots(self) -> NDArray:
        return np.unique([self.end, *(self.end + (self.inflection - self.end) * np.exp(_SPREAD))])


@dataclass(frozen=True, slots=True)
class _SigmoidPair(_Shape):
    left_center: float
    left_slope: float
    right_center: float
    right_slope: float

    def knots(self) -> NDArray:
        left, right = Sigmoid(*self._values()[:2]), Sigmoid(*self._values()[2:])
        knots = np.union1d(left.knots(), right.knots())
        knots = np.union1d(knots, curves.sign_changes(lambda x: left(x) - right(x), knots))
        return np.union1d(knots, curves.turning_points(self, knots))


class SigmoidDifference(_SigmoidPair):
    """The absolute difference of two `Sigmoid` sets."""

    __slots__ = ()
    kind = "sigmoid_difference"

    def steps(self) -> Iterator[Step]:
        yield formulas.sigmoid_difference, tuple(self._values())


class SigmoidProduct(_SigmoidPair):
    """The product of two `Sigmoid` sets."""

    __slots__ = ()
    kind = "sigmoid_product"

    def steps(self) -> Iterator[Step]:
        yield formulas.sigmoid_product, tuple(self._values())


@dataclass(frozen=True, slots=True)
class PiecewiseLinear(FuzzySet):
    """Straight lines through `points` of ``(x, membership)``, and level beyond both ends.

    Points with one `x` make a vertical edge, on which membership is the largest of theirs.
    """

    points: tuple[tuple[float, float], ...]
    kind = "piecewise_linear"

    def __post_init__(self) -> None:
        role = "Each coordinate of PiecewiseLinear"
        try:
            points = tuple((finite(x, role), finite(y, role)) for x, y in self.points)
        except (TypeError, ValueError) as error:
            raise MifuzzyError(f"PiecewiseLinear takes (x, membership) pairs. {error}") from None
        if not points or any(left[0] > right[0] for left, right in pairwise(points)):
            raise MifuzzyError("PiecewiseLinear needs one or more points, from left to right.")
        if not all(0 <= y <= 1 for _, y in points):
            raise MifuzzyError("The memberships of PiecewiseLinear must be from 0 to 1.")
        store(self, points=points)

    def steps(self) -> Iterator[Step]:
        yield formulas.segment, (-inf, self.points[0][1], *self.points[0])
        for left, right in pairwise([*self.points, (inf, self.points[-1][1])]):
            yield formulas.segment, (*left, *right)
            yield formulas.maximum, ()

    def knots(self) -> NDArray:
        return np.unique([x for x, _ in self.points])


def as_singleton(fuzzy_set: FuzzySet) -> Singleton | None:
    """Return the singleton that a set of no width is, such as ``Triangle(2, 2, 2)``."""
    if not isinstance(fuzzy_set, _Cornered | PiecewiseLinear):
        return None
    if isinstance(fuzzy_set, _Cornered) and len(set(fuzzy_set._values())) > 1:
        return None
    points = fuzzy_set.knots()
    points = curves.with_infinities(np.union1d(points, (points[:-1] + points[1:]) / 2))
    heights = fuzzy_set(points)
    return Singleton(points[heights.argmax()]) if heights.max() == heights.sum() == 1 else None
