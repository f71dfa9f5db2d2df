"""Turning any fuzzy system's antecedents into premises that training can move."""

from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.estimators.translation import QUANTIFIERS, SETS_BY_SIDE
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.conditions import ABOVE, BELOW, BOUNDED_SUM, NEAR, SOME, Premises
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.logic.quantifiers import AtLeastShare, Quantifier, Some
from mifuzzy.logic.rules import And, Antecedent, Condition, Not
from mifuzzy.logic.sets import Above, Below, FuzzySet, Gaussian

MOST_RULES = 2000
_HIGHEST_RANK = 64
_SIDES = {kind: side for side, kind in SETS_BY_SIDE.items()}
_HALF_WAY = np.sqrt(2 * np.log(2))  # Widths from a Gaussian's centre to where it is one half.


class _Slot(NamedTuple):
    feature: int
    side: int
    center: float
    width: float


def premises_of(system: FuzzySystem, data: TrainingSet, scaling: Scaling) -> Premises | None:
    """Return a system's antecedents as conjunctions, or None if none of them tells bags apart.

    "Or" becomes separate rules. A set that is not Gaussian becomes the near, above or below set
    that crosses one half where it does.
    """
    reader, size = _Reader(system, data, scaling), int(np.median(data.bags.sizes))
    rules = [
        (slots, _quantifier(rule.quantifier, size))
        for rule in system.rules
        for slots in reader.conjunctions(rule.antecedent, negated=False)
        if slots
    ]
    _check_count(len(rules))
    if not rules:
        return None
    length = max(len(slots) for slots, _ in rules)
    empty = _Slot(0, NEAR, 0.0, np.inf)
    table = np.array([[slots + [empty] * (length - len(slots)) for slots, _ in rules]])
    features, sides, centers, widths = np.moveaxis(table, -1, 0)
    shape = Premises.of(features, sides, 0, 0, [[code for _, code in rules]])
    return scaling.scaled(shape, centers, widths)


class _Reader:
    def __init__(self, system: FuzzySystem, data: TrainingSet, scaling: Scaling) -> None:
        self._variables = {variable.name: variable for variable in system.inputs}
        self._names, self._scaling = [variable.name for variable in data.inputs], scaling
        if data.bags.feature_names is None and len(system.inputs) == len(data.inputs):
            self._names = list(self._variables)  # Columns without names go by position.
        self._known = set(self._names)
        self._features = {self._names[c]: feature for feature, c in enumerate(scaling.columns)}

    def conjunctions(self, antecedent: Antecedent, negated: bool) -> list[list[_Slot]]:
        """Return the alternatives, each a list of conditions, under which the antecedent holds."""
        if isinstance(antecedent, Condition):
            return self._alternatives(antecedent, negated)
        if isinstance(antecedent, Not):
            return self.conjunctions(antecedent.part, not negated)
        parts = [self.conjunctions(part, negated) for part in antecedent.parts]
        if isinstance(antecedent, And) == negated:
            return [slots for part in parts for slots in part]
        _check_count(prod(map(len, parts)))
        return [[slot for slots in choice for slot in slots] for choice in product(*parts)]

    def _alternatives(self, condition: Condition, negated: bool) -> list[list[_Slot]]:
        name = condition.variable
        if name not in self._known:
            hint = suggest(name, self._names)
            raise MifuzzyError(f"The starting system uses {name!r}, which the data lacks.{hint}")
        if name not in self._features:  # A constant column tells no bags apart.
            return [[]]
        feature, term = self._features[name], self._variables[name].resolve(condition.term)
        if isinstance(term, Gaussian | Above | Below) and not condition.hedges and not negated:
            return [[_Slot(feature, _SIDES[type(term)], term.center, term.width)]]
        return self._approximate(feature, term.hedged(*["not"] * negated, *condition.hedges))

    def _approximate(self, feature: int, term: FuzzySet) -> list[list[_Slot]]:
        scaling = self._scaling
        scaled = np.linspace(scaling.lowest[feature], scaling.highest[feature], 512, dtype=float)
        grid = scaling.means[feature] + scaling.deviations[feature] * scaled
        grid = np.union1d(grid, np.clip(term.knots(), grid[0], grid[-1]))
        grades = term(grid)
        inside = grades > grades.max() / 2
        if inside.all():
            return [[]]
        edges = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
        return [[_fit_run(feature, grid, grades, start, stop)] for start, stop in edges]


def _fit_run(feature: int, grid: NDArray, grades: NDArray, start: int, stop: int) -> _Slot:
    """Return the set that is above one half from `grid[start]` to `grid[stop - 1]`."""
    low, high, least = grid[start], grid[stop - 1], (grid[-1] - grid[0]) / 100
    if start > 0 and stop < len(grid):
        return _Slot(feature, NEAR, (low + high) / 2, max((high - low) / 2, least) / _HALF_WAY)
    top = grid[start:stop][grades[start:stop] >= 0.95 * grades[start:stop].max()]
    side, edge, reach = (ABOVE, low, top[0] - low) if start > 0 else (BELOW, high, high - top[-1])
    reach = max(reach, least)
    return _Slot(feature, side, edge + side * reach, reach / _HALF_WAY)


def _quantifier(quantifier: Quantifier | None, usual_size: int) -> int:
    for code, known in QUANTIFIERS.items():
        if quantifier == known:
            return code
    if quantifier is None or isinstance(quantifier, Some):
        return SOME if quantifier is None else BOUNDED_SUM
    rank = int(quantifier.rank(usual_size))
    if rank > _HIGHEST_RANK:
        kind = "share" if isinstance(quantifier, AtLeastShare) else "count"
        raise MifuzzyError(
            f"A starting rule's {kind} asks for {rank} instances; training allows {_HIGHEST_RANK}."
        )
    return rank


def _check_count(n_rules: int) -> None:
    if n_rules > MOST_RULES:
        raise MifuzzyError(
            f"The starting system comes to {n_rules:,} rules once each 'or' is split into "
            f"separate rules; at most {MOST_RULES:,} can be refined."
        )
