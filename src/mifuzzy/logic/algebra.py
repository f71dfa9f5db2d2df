"""What every fuzzy set can do, and the sets that are made from other sets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic import curves
from mifuzzy.logic.curves import Interval
from mifuzzy.logic.fields import store
from mifuzzy.logic.hedges import Hedge, checked_hedges, power_of
from mifuzzy.logic.norms import T_CONORMS, T_NORMS, check_choice, chosen_norms

# One step of a set's definition in postfix order: a formula, "not" or "power", and its parameters.
Step = tuple[Any, tuple[float, ...]]

SET_KINDS: dict[str, type[FuzzySet]] = {}


class Term(ABC):
    """What a condition says of a cell: a `FuzzySet`, `OneOf` some categories, or `Missing`."""

    __slots__ = ()
    holds_if_empty: ClassVar[bool] = False

    @abstractmethod
    def over(self, name: str, codes: Mapping[str, int]) -> FuzzySet:
        """Return it as a set of the numbers in a column, given the codes of any categories."""


class FuzzySet(Term):
    """A fuzzy set of real numbers. Call it on a number or an array to get memberships.

    ``a | b``, ``a & b`` and ``~a`` are union, intersection and complement (see `use_norms`),
    and ``a ** 2`` is a hedge of any power.

    References
    ----------
    Zadeh (1965). Fuzzy sets. Information and Control 8(3).

    Examples
    --------
    >>> from mifuzzy import Triangle
    >>> warm = Triangle(10, 20, 30)
    >>> warm(15), (warm**2)(15), warm.alpha_cut(0.5)
    (0.5, 0.25, ((15.0, 25.0),))
    """

    __slots__ = ()
    kind: ClassVar[str]  # Its name in rule text and model files, and its key in SET_KINDS.

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            SET_KINDS[cls.kind] = cls

    def over(self, name: str, codes: Mapping[str, int]) -> FuzzySet:
        if codes:
            raise MifuzzyError(f"{name!r} holds categories, so name its values, not a fuzzy set.")
        return self

    @property
    def crisp(self) -> bool:
        """Whether the set is known to be 0 or 1 everywhere."""
        return False

    @abstractmethod
    def steps(self) -> Iterator[Step]:
        """Yield the definition that both calling the set and the compiled engine follow."""

    @abstractmethod
    def knots(self) -> NDArray:
        """Return sorted points between which the set is smooth, and flat or strictly monotone.

        They are dense enough to show the set's scale.
        """

    def __call__(self, x: ArrayLike) -> Any:
        """Return the membership of each value. NaN stays NaN."""
        values = np.asarray(x, dtype=float)
        ordinary = values.min(initial=0) > -curves.FAR and values.max(initial=0) < curves.FAR
        bounded = values if ordinary else np.clip(values, -curves.FAR, curves.FAR)
        stack: list[Any] = []
        with np.errstate(all="ignore"):
            for operation, parameters in self.steps():
                if operation == "not":
                    stack.append(1.0 - stack.pop())
                elif operation == "power":
                    stack.append(stack.pop() ** parameters[0])
                elif parameters:
                    stack.append(operation(bounded, *parameters))
                else:
                    stack.append(operation(stack.pop(), stack.pop()))
        memberships = stack[0] if ordinary else np.where(np.isnan(values), np.nan, stack[0])
        return memberships if memberships.ndim else float(memberships)

    def __or__(self, other: FuzzySet) -> Union:
        return Union(self, other, chosen_norms.get()[1])

    def __and__(self, other: FuzzySet) -> Intersection:
        return Intersection(self, other, chosen_norms.get()[0])

    def __invert__(self) -> FuzzySet:
        return self.hedged("not")

    def __pow__(self, power: float) -> FuzzySet:
        return self.hedged(power)

    def hedged(self, *hedges: Hedge) -> FuzzySet:
        """Return the set under hedges in reading order, such as ``hedged("not", "very")``."""
        return Hedged(self, hedges) if hedges else self

    def alpha_cut(self, alpha: float) -> tuple[Interval, ...]:
        """Return the intervals ``(low, high)`` on which membership is at least `alpha`."""
        if not 0 <= alpha <= 1:
            raise MifuzzyError(f"An alpha-cut needs a level from 0 to 1, not {alpha!r}.")
        return self.core if alpha == 1 else curves.level_set(self, self.knots(), alpha)

    @property
    def support(self) -> tuple[Interval, ...]:
        """The intervals ``(low, high)`` inside which membership is above 0."""
        return curves.support(self, self.knots())

    @property
    def core(self) -> tuple[Interval, ...]:
        """The intervals ``(low, high)`` on which membership is 1."""
        return curves.core(self, self.knots())

    @property
    def height(self) -> float:
        """The least upper bound of membership."""
        return float(np.max(self(curves.with_infinities(self.knots()))))


def check_set(value: object, role: str) -> None:
    """Refuse anything but a fuzzy set."""
    if not isinstance(value, FuzzySet):
        raise MifuzzyError(
            f"{role} must be a fuzzy set, such as Triangle(0, 5, 10), not {value!r}."
        )


@dataclass(frozen=True, slots=True)
class Hedged(FuzzySet):
    """A set under hedges, in reading order: ``("not", "very")`` squares, then negates."""

    base: FuzzySet
    hedges: tuple[Hedge, ...]
    kind = "hedged"

    def __post_init__(self) -> None:
        check_set(self.base, "What a hedge modifies")
        store(self, hedges=checked_hedges(self.hedges))

    def steps(self) -> Iterator[Step]:
        yield from self.base.steps()
        for hedge in reversed(self.hedges):
            yield ("not", ()) if hedge == "not" else ("power", (power_of(hedge),))

    def knots(self) -> NDArray:
        return self.base.knots()


@dataclass(frozen=True, slots=True)
class _Pair(FuzzySet):
    left: FuzzySet
    right: FuzzySet

    def _check(self) -> None:
        for part in (self.left, self.right):
            check_set(part, f"Each part of a {self.kind}")

    def knots(self) -> NDArray:
        knots = np.union1d(self.left.knots(), self.right.knots())
        for kink in (
            lambda x: self.left(x) - self.right(x),
            lambda x: self.left(x) + self.right(x) - 1,
        ):
            knots = np.union1d(knots, curves.sign_changes(kink, knots))
        return np.union1d(knots, curves.turning_points(self, knots))


@dataclass(frozen=True, slots=True)
class Union(_Pair):
    """Two sets joined by a T-conorm: what ``left | right`` makes."""

    conorm: str = "max"
    kind = "union"

    def __post_init__(self) -> None:
        self._check()
        check_choice("T-conorm", self.conorm, T_CONORMS)

    def steps(self) -> Iterator[Step]:
        yield from (*self.left.steps(), *self.right.steps(), (T_CONORMS[self.conorm], ()))


@dataclass(frozen=True, slots=True)
class Intersection(_Pair):
    """Two sets joined by a T-norm: what ``left & right`` makes."""

    norm: str = "min"
    kind = "intersection"

    def __post_init__(self) -> None:
        self._check()
        check_choice("T-norm", self.norm, T_NORMS)

    def steps(self) -> Iterator[Step]:
        yield from (*self.left.steps(), *self.right.steps(), (T_NORMS[self.norm], ()))
