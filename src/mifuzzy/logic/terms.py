"""What a condition can say of a cell besides a fuzzy set: its category, or that it is empty.

A term need only say which fuzzy set it is over the numbers that its column holds, and whether it
holds for an empty cell. The engine, the checks and the pictures know nothing else about it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.logic import formulas
from mifuzzy.logic.algebra import FuzzySet, Step, Term
from mifuzzy.logic.fields import store


@dataclass(frozen=True, slots=True)
class OneOf(Term):
    """Some of a categorical input's values. In a rule: ``red``, or ``one of (red, blue)``.

    Examples
    --------
    >>> from mifuzzy import Condition, Rule, Vote
    >>> print(Rule(Condition("colour", OneOf(["red", "sky blue"])), Vote("kind", "toy")))
    if colour is one of (red, "sky blue") then kind is toy
    """

    values: tuple[str, ...]

    def __post_init__(self) -> None:
        given = [self.values] if np.isscalar(self.values) else self.values
        store(self, values=tuple(sorted(set(map(str, given)))))
        if not self.values:
            raise MifuzzyError("OneOf needs at least one value.")

    def over(self, name: str, codes: Mapping[str, int]) -> FuzzySet:
        if not codes:
            raise MifuzzyError(f"{name!r} is a number. Give it `categories` to name its values.")
        for value in self.values:
            if value not in codes:
                hint = suggest(value, codes) or f" Its values are {first_few(codes, 8)}."
                raise MifuzzyError(f"{name!r} has no value {value!r}.{hint}")
        return Codes(tuple(sorted(float(codes[value]) for value in self.values)))


@dataclass(frozen=True, slots=True)
class Missing(Term):
    """An empty cell. In a rule: ``missing``.

    Examples
    --------
    >>> from mifuzzy import Condition, Rule, Vote
    >>> print(Rule(Condition("sodium", Missing()), Vote("risk", "high")))
    if sodium is missing then risk is high
    """

    holds_if_empty = True

    def over(self, name: str, codes: Mapping[str, int]) -> FuzzySet:
        return Nothing()


@dataclass(frozen=True, slots=True)
class Codes(FuzzySet):
    """1 at these positions in an input's categories, and 0 elsewhere."""

    codes: tuple[float, ...]
    crisp = True

    def steps(self) -> Iterator[Step]:
        yield formulas.among, self.codes

    def knots(self) -> NDArray:
        return np.array(self.codes)


@dataclass(frozen=True, slots=True)
class Nothing(FuzzySet):
    """0 for every number."""

    crisp = True

    def steps(self) -> Iterator[Step]:
        yield formulas.segment, (0.0, 0.0, 0.0, 0.0)

    def knots(self) -> NDArray:
        return np.zeros(1)
