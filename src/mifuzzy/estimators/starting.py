"""Turning any fuzzy system's antecedents into premises that training can move."""

import re
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.estimators.translation import QUANTIFIERS, SETS_BY_SIDE
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.conditions import (
    ABOVE,
    BELOW,
    BOUNDED_SUM,
    CRISP,
    NEAR,
    NO,
    SOME,
    YES,
    Premises,
    level_bits,
)
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, Quantifier
from mifuzzy.logic.rules import And, Antecedent, Condition, Not
from mifuzzy.logic.sets import Above, Below, FuzzySet, Gaussian
from mifuzzy.logic.terms import Missing

MOST_RULES = 2000
_HIGHEST_RANK = 64
_SIDES = {kind: side for side, kind in SETS_BY_SIDE.items()}
_HALF_WAY = np.sqrt(2 * np.log(2))  # Widths from a Gaussian's centre to where it is one half.


class _Slot(NamedTuple):
    feature: int = 0
    side: int = NEAR
    center: float = 0.0
    width: float = np.inf
    excluded: int = 0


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
    table = np.array([[own + [_Slot()] * (length - len(own)) for own, _ in rules]], object)
    features, sides, centers, widths, excluded = np.moveaxis(table, -1, 0)
    shape = Premises.of(features, sides, 0, 1, [[code for _, code in rules]]).with_excluded(
        excluded
    )
    return scaling.scaled(shape, centers.astype(float), widths.astype(float))


class _Reader:
    def __init__(self, system: FuzzySystem, data: TrainingSet, scaling: Scaling) -> None:
        self._variables = {variable.name: variable for variable in system.inputs}
        self._names, self._scaling = [variable.name for variable in data.inputs], scaling
        unnamed = all(re.fullmatch(r"(column|x)\d+", name) for name in self._names)
        if unnamed and len(self._names) == len(self._variables.keys() - self._names) == len(
            system.inputs
        ):
            self._names = list(self._variables)  # Columns without names go by position.
        self._inputs = dict(zip(self._names, data.inputs, strict=True))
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
        if name not in self._inputs:
            hint = suggest(name, self._names)
            raise MifuzzyError(
                f"The starting system uses {name!r}, which the data lacks.{hint} "
                "Give a column that name (--rename COLUMN=INPUT)."
            )
        if name not in self._features:  # A constant column tells no bags apart.
            return [[]]
        feature, variable = self._features[name], self._variables[name]
        term = variable.set_of(condition).hedged(*["not"] * negated)
        gap = int(self._scaling.has_gaps[feature] and condition.holds_if_empty == negated)
        if not self._scaling.is_numeric[feature] or isinstance(condition.term, Missing):
            return [[_Slot(feature, CRISP, excluded=self._false_levels(name, term) | gap)]]
        if isinstance(term, Gaussian | Above | Below):
            return [[_Slot(feature, _SIDES[type(term)], term.center, term.width, gap)]]
        return [
            [slot._replace(excluded=gap) for slot in own]
            for own in self._approximate(feature, term)
        ]

    def _false_levels(self, name: str, term: FuzzySet) -> int:
        """Return the levels at which a set is mostly false."""
        levels = self._scaling.levels_by_feature.get(self._features[name])
        if levels is None:
            return sum(
                int(bits)
                for bits, grade in zip((NO, YES), term([0, 1]), strict=True)
                if grade < 0.5
            )
        codes = {value: code for code, value in enumerate(self._variables[name].categories)}
        grades = term([codes.get(value, -1) for value in self._inputs[name].categories])
        return int(level_bits(np.flatnonzero(np.bincount(levels, grades - 0.5) < 0)).sum())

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
    if not isinstance(quantifier, AtLeast | AtLeastShare):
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
