"""Linguistic variables: a name, and the sets that its terms stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from math import isnan, log, nan, sqrt
from types import MappingProxyType
from typing import Any

import numpy as np

from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.logic.algebra import FuzzySet, check_set
from mifuzzy.logic.fields import finite, store
from mifuzzy.logic.norms import check_choice
from mifuzzy.logic.sets import Gaussian, Triangle

_TERM_NAMES = {
    2: ["low", "high"],
    3: ["low", "medium", "high"],
    4: ["lowest", "low", "high", "highest"],
    5: ["lowest", "low", "medium", "high", "highest"],
    6: ["lowest", "lower", "low", "high", "higher", "highest"],
    7: ["lowest", "lower", "low", "medium", "high", "higher", "highest"],
}
MAX_EVEN_TERMS = 1000


def term_names(count: int) -> list[str]:
    """Return names for `count` ordered terms, such as low, medium and high."""
    return list(_TERM_NAMES.get(count) or (f"level_{i + 1}" for i in range(count)))


@dataclass(frozen=True, eq=False, repr=False)
class Variable:
    """An input or an output of a fuzzy system.

    Parameters
    ----------
    name : str
    terms : mapping of str to FuzzySet, optional
    range : (low, high), optional
        An input outside it draws a warning. A Mamdani output is defuzzified over it.
    default : float, default NaN
        An output's value when no rule fires.
    fill : float, optional
        What stands in for NaN in an input. Without it NaN is an error.
    bias : float, default 0
        What is added to a Sugeno output.
    """

    name: str
    terms: Mapping[str, FuzzySet] = field(default_factory=dict)
    range: tuple[float, float] | None = None
    default: float = nan
    fill: float | None = None
    bias: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise MifuzzyError(f"A variable's name must be text, not {self.name!r}.")
        owner = f"of {self.name!r}"
        if not isinstance(self.terms, Mapping) or not all(isinstance(t, str) for t in self.terms):
            raise MifuzzyError(f"The terms {owner} must be a dict of names and fuzzy sets.")
        for term, fuzzy_set in self.terms.items():
            check_set(fuzzy_set, f"The term {term!r} {owner}")
        no_default = self.default != self.default
        store(
            self,
            terms=MappingProxyType(dict(self.terms)),
            range=None if self.range is None else _checked_range(self.range, owner),
            default=nan if no_default else finite(self.default, f"The default {owner}"),
            fill=None if self.fill is None else finite(self.fill, f"The fill {owner}"),
            bias=finite(self.bias, f"The bias {owner}"),
        )

    @classmethod
    def evenly_spaced(
        cls,
        name: str,
        range: tuple[float, float],
        terms: int | Sequence[str] = 3,
        *,
        shape: str = "triangle",
        **options: Any,
    ) -> "Variable":
        """Make a variable whose terms peak at even steps from one end of its range to the other.

        Neighbouring terms cross at a membership of one half.

        Parameters
        ----------
        name : str
        range : (low, high)
        terms : list of str, or int
            The names in order, or how many there are: 3 gives low, medium and high.
        shape : {"triangle", "gaussian"}
        **options
            `default`, `fill` or `bias`.
        """
        check_choice("shape", shape, ["triangle", "gaussian"])
        low, high = _checked_range(range, f"of {name!r}")
        count = int(terms) if isinstance(terms, int | np.integer) else len(terms)
        if not 2 <= count <= MAX_EVEN_TERMS or isinstance(terms, str):
            raise MifuzzyError(f"Give {name!r} a list or a count of 2 to {MAX_EVEN_TERMS} terms.")
        names = term_names(count) if isinstance(terms, int | np.integer) else list(terms)
        if len(set(names)) < count:
            raise MifuzzyError(f"The terms of {name!r} must have different names.")
        step = (high - low) / (count - 1)
        peaks = [low - step, *np.linspace(low, high, count).tolist(), high + step]
        sets: list[FuzzySet] = [
            Triangle(*corners)
            if shape == "triangle"
            else Gaussian(corners[1], step / sqrt(8 * log(2)))
            for corners in zip(peaks, peaks[1:], peaks[2:], strict=False)
        ]
        return cls(name, dict(zip(names, sets, strict=True)), (low, high), **options)

    def resolve(self, term: str | FuzzySet) -> FuzzySet:
        """Return the set that a term names. A set stands for itself."""
        if not isinstance(term, str):
            return term
        if term not in self.terms:
            listing = f" Its terms are {first_few(self.terms, 8)}." if self.terms else ""
            hint = suggest(term, self.terms) or listing
            raise MifuzzyError(f"{self.name!r} has no term {term!r}.{hint}")
        return self.terms[term]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, dict(self.terms), self.range, self.default, *self._key()[4:])

    def _key(self) -> tuple[Any, ...]:
        default = None if isnan(self.default) else self.default
        return self.name, frozenset(self.terms.items()), self.range, default, self.fill, self.bias

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        shown = [repr(self.name), *([repr(dict(self.terms))] if self.terms else [])]
        for option in fields(self)[2:]:
            if repr(getattr(self, option.name)) != repr(option.default):
                shown.append(f"{option.name}={getattr(self, option.name)!r}")
        return f"Variable({', '.join(shown)})"


def _checked_range(bounds: Any, owner: str) -> tuple[float, float]:
    if not isinstance(bounds, Sequence | np.ndarray) or len(bounds) != 2:
        raise MifuzzyError(f"The range {owner} must be a pair (low, high), not {bounds!r}.")
    low, high = (finite(bound, f"Each end of the range {owner}") for bound in bounds)
    if low >= high:
        raise MifuzzyError(f"The range {owner} must go from low to high, not {low} to {high}.")
    return low, high
