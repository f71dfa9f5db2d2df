"""Linguistic variables: a name, and the sets that its terms stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from math import log, nan, sqrt
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.logic.algebra import FuzzySet, Term, check_set
from mifuzzy.logic.fields import finite, store
from mifuzzy.logic.norms import check_choice
from mifuzzy.logic.rules import Condition
from mifuzzy.logic.sets import Above, Below, Gaussian, LeftShoulder, RightShoulder, Triangle
from mifuzzy.logic.terms import OneOf

_TERM_NAMES = {
    2: ["low", "high"],
    3: ["low", "medium", "high"],
    4: ["lowest", "low", "high", "highest"],
    5: ["lowest", "low", "medium", "high", "highest"],
    6: ["lowest", "lower", "low", "high", "higher", "highest"],
    7: ["lowest", "lower", "low", "medium", "high", "higher", "highest"],
}
_YES_NO = {"no": LeftShoulder(0.5, 0.5), "yes": RightShoulder(0.5, 0.5)}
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
        An input outside it draws a warning, unless `clip`. A Mamdani output is defuzzified over it.
    default : float, default NaN
        An output's value when no rule fires.
    fill : float, optional
        What stands in for an empty cell (NaN) of an input; with `gaps`, only in formulas.
    bias : float, default 0
        What is added to a Sugeno output.
    categories : list of str, optional
        The values of a categorical input. Data gives these, and `Bags` hold their positions.
    gaps : bool, default False
        Whether empty cells are expected, which a system sets if a rule says "missing" of it.
        Otherwise, without a `fill`, a bag that has one gets no answer.
    bag_level : bool, default False
        Whether the input is the same in every instance of a bag.
    clip : bool, default False
        Whether an input outside its range is taken as the nearer end.
    training_range : (low, high), optional
        The least and the greatest value in training, against which new data is checked.
    training_mean : float, optional
        The value from which the contributions of formulas are measured.

    Examples
    --------
    >>> heat = Variable("heat", {"warm": Triangle(10, 20, 30)}, range=(0, 40))
    >>> heat.terms["warm"](15)
    0.5
    >>> Variable("colour", categories=["blue", "red"]).truths(Condition("colour", "red"), [0, 1])
    array([0., 1.])
    """

    name: str
    terms: Mapping[str, FuzzySet] = field(default_factory=dict)
    range: tuple[float, float] | None = None
    default: float = nan
    fill: float | None = None
    bias: float = 0.0
    categories: tuple[str, ...] = ()
    gaps: bool = False
    bag_level: bool = False
    clip: bool = False
    training_range: tuple[float, float] | None = None
    training_mean: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise MifuzzyError(f"A variable's name must be text, not {self.name!r}.")
        owner = f"of {self.name!r}"
        if isinstance(self.categories, str):
            raise MifuzzyError(f"The categories {owner} must be a list of texts.")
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
            categories=() if self.categories is None else tuple(map(str, self.categories)),
            gaps=bool(self.gaps),
            bag_level=bool(self.bag_level),
            clip=bool(self.clip),
        )
        if self.training_range is not None:
            store(self, training_range=_checked_range(self.training_range, owner, flat=True))
        if self.training_mean is not None:
            store(self, training_mean=finite(self.training_mean, f"The training mean {owner}"))
        if self.clip and self.range is None:
            raise MifuzzyError(f"{self.name!r} needs a range to be clipped to.")
        if self.categories and (self.terms or self.range or len(self.codes) < len(self.categories)):
            raise MifuzzyError(
                f"{self.name!r} has categories, so it lists each once, and has no terms or range."
            )

    @classmethod
    def yes_no(cls, name: str, **options: Any) -> Variable:
        """Make an input of 0 and 1, with the crisp terms "no" and "yes" and any other options."""
        return cls(name, _YES_NO, **options)

    @classmethod
    def evenly_spaced(
        cls,
        name: str,
        range: tuple[float, float],
        terms: int | Sequence[str] = 3,
        *,
        shape: str = "triangle",
        **options: Any,
    ) -> Variable:
        """Make a variable whose terms peak at even steps from one end of its range to the other.

        Neighbouring terms cross at a membership of one half. The outer ones stay fully true
        beyond the range.

        Parameters
        ----------
        name : str
        range : (low, high)
        terms : list of str, or int
            The names in order, or how many there are: 3 gives low, medium and high.
        shape : {"triangle", "gaussian"}
        **options
            Any other, such as `default` or `clip`.
        """
        check_choice("shape", shape, ["triangle", "gaussian"])
        low, high = _checked_range(range, f"of {name!r}")
        count = int(terms) if isinstance(terms, int | np.integer) else len(terms)
        if not 2 <= count <= MAX_EVEN_TERMS or isinstance(terms, str):
            raise MifuzzyError(f"Give {name!r} a list or a count of 2 to {MAX_EVEN_TERMS} terms.")
        names = term_names(count) if isinstance(terms, int | np.integer) else list(terms)
        if len(set(names)) < count:
            raise MifuzzyError(f"The terms of {name!r} must have different names.")
        peaks, width = np.linspace(low, high, count).tolist(), (high - low) / sqrt(8 * log(2))
        sets: list[FuzzySet]
        if shape == "triangle":
            inner = map(Triangle, peaks, peaks[1:], peaks[2:], strict=False)
            sets = [LeftShoulder(*peaks[:2]), *inner, RightShoulder(*peaks[-2:])]
        else:
            kinds = [Below, *[Gaussian] * (count - 2), Above]
            sets = [kind(at, width / (count - 1)) for kind, at in zip(kinds, peaks, strict=True)]
        return cls(name, dict(zip(names, sets, strict=True)), (low, high), **options)

    @cached_property
    def codes(self) -> dict[str, int]:
        """The number that stands for each category in a matrix. Any other value is -1."""
        return {value: code for code, value in enumerate(self.categories)}

    @property
    def is_yes_no(self) -> bool:
        """Whether its terms are those of `yes_no`."""
        return self.terms == _YES_NO

    @property
    def options(self) -> dict[str, Any]:
        """Those of its options, from `range` on, that are set."""
        values = ((option, getattr(self, option.name)) for option in _OPTIONS)
        return {o.name: v for o, v in values if v is not o.default and v != o.default and v == v}

    def resolve(self, term: str | Term) -> FuzzySet:
        """Return the set of numbers, or of category codes, that a term stands for."""
        if not isinstance(term, str):
            return term.over(self.name, self.codes)
        if self.categories:
            return self.resolve(OneOf((term,)))
        if term not in self.terms:
            listing = f" Its terms are {first_few(self.terms, 8)}." if self.terms else ""
            hint = suggest(term, self.terms) or listing
            raise MifuzzyError(f"{self.name!r} has no term {term!r}.{hint}")
        return self.terms[term]

    def set_of(self, condition: Condition) -> FuzzySet:
        """Return the set, hedges and all, that a condition asks a measured value to be in."""
        return self.resolve(condition.term).hedged(*condition.hedges)

    def table_of(self, condition: Condition) -> NDArray:
        """Return a condition's truth for an unseen value, and then for each of the categories."""
        return self.set_of(condition)(np.arange(-1, len(self.categories)))

    def truths(self, condition: Condition, values: ArrayLike) -> NDArray:
        """Return how true a condition is of each value, after any filling and clipping."""
        x = np.asarray(values, float)
        if self.fill is not None and not self.gaps:
            x = np.where(np.isnan(x), self.fill, x)
        if self.clip and self.range:
            x = x.clip(*self.range)
        return np.where(np.isnan(x), float(condition.holds_if_empty), self.set_of(condition)(x))

    def __reduce__(self) -> tuple[Any, ...]:
        options = (getattr(self, option.name) for option in _OPTIONS)
        return type(self), (self.name, dict(self.terms), *options)

    def _key(self) -> tuple[Any, ...]:
        return self.name, frozenset(self.terms.items()), *self.options.items()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        shown = [repr(self.name), *([repr(dict(self.terms))] if self.terms else [])]
        shown += [f"{name}={value!r}" for name, value in self.options.items()]
        return f"Variable({', '.join(shown)})"


_OPTIONS = fields(Variable)[2:]


def _checked_range(bounds: Any, owner: str, flat: bool = False) -> tuple[float, float]:
    if not isinstance(bounds, Sequence | np.ndarray) or len(bounds) != 2:
        raise MifuzzyError(f"The range {owner} must be a pair (low, high), not {bounds!r}.")
    low, high = (finite(bound, f"Each end of the range {owner}") for bound in bounds)
    if low > high or (low == high and not flat):
        raise MifuzzyError(f"The range {owner} must go from low to high, not {low} to {high}.")
    return low, high
