"""A whole system as a point of a search, and back."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import sets
from mifuzzy.logic.rules import Antecedent, Conclusion, Condition, Linear, Not, Rule, Vote
from mifuzzy.logic.variables import Variable
from mifuzzy.tuning.partitions import Partition, places_of
from mifuzzy.tuning.space import Space

Extents = dict[str, tuple[float, float]]  # The least and the greatest value of variables in data.

MAX_PARAMETERS = 2000  # Each costs a pass over the data at every step.


def frozen_parts(system: FuzzySystem, freeze: Iterable[Any] | str | int) -> set[Any]:
    """Return variables' names, (variable, term) pairs and rules' numbers."""
    known: dict[Any, list[Any]] = {
        "inputs": [variable.name for variable in system.inputs],
        "outputs": [variable.name for variable in system.outputs],
    }
    for variable in (*system.inputs, *system.outputs):
        for term in variable.terms:
            known[f"{variable.name}.{term}"] = known[variable.name, term] = [(variable.name, term)]
    known |= {index: [index] for index in range(len(system.rules))}
    known |= {variable.name: [variable.name] for variable in (*system.inputs, *system.outputs)}
    frozen = set()
    for part in [freeze] if isinstance(freeze, str | int) else freeze:
        if isinstance(part, list) or part not in known:
            hint = suggest(str(part), (name for name in known if isinstance(name, str)))
            raise MifuzzyError(
                f"There is no {part!r} to freeze.{hint} Name a variable, a term as "
                "'variable.term', a rule by its number, 'inputs' or 'outputs'."
            )
        frozen.update(known[part])
    return frozen


class Parameters:
    """The numbers of a system that may move, as coordinates of `space`."""

    def __init__(
        self, system: FuzzySystem, frozen: set[Any], extents: Extents, weights: bool, tied: bool
    ) -> None:
        self.system, self.frozen, self.extents, self.tied = system, frozen, extents, tied
        self.space, self.inputs = Space(), {own.name: own for own in system.inputs}
        self.outputs = {own.name: own for own in system.outputs}
        self._spans: dict[int, tuple[float, float]] = {}
        self._inputs = [self._variable(own, is_input=True) for own in system.inputs]
        self._outputs = [self._variable(own, is_input=False) for own in system.outputs]
        self._rules = [
            (lambda point, rule=rule: rule) if index in frozen else self._rule(rule, weights)
            for index, rule in enumerate(system.rules)
        ]

    def at(self, point: NDArray) -> FuzzySystem:
        """Return the system at a point of the search."""
        inputs, outputs, rules = (
            [part(point) for part in parts] for parts in (self._inputs, self._outputs, self._rules)
        )
        return self.system.replace(inputs=inputs, outputs=outputs, rules=rules)

    def _extent(self, variable: Variable) -> tuple[float, float]:
        """Return a variable's range, or failing that the stretch that it is known to cover."""
        if id(variable) not in self._spans:
            ends = list(variable.range or variable.training_range or ())
            if not self._is_fenced(variable):
                ends += self.extents.get(variable.name, ())
                ends += [x for own in self._numbers_of(variable) for x in own]
            low, high = min(ends, default=0.0), max(ends, default=0.0)
            half = 0.0 if low < high else abs(low) / 2 or 1.0
            self._spans[id(variable)] = low - half, high + half
        return self._spans[id(variable)]

    def _numbers_of(self, variable: Variable) -> Iterable[Iterable[float]]:
        yield from (shape.knots() for shape in variable.terms.values() if places_of(shape))
        for rule in self.system.rules:
            for part in rule.conditions + rule.consequents:
                if getattr(part, "variable", getattr(part, "output", None)) != variable.name:
                    continue
                if isinstance(part, Linear):
                    yield [] if part.coefficients else [part.constant]
                elif isinstance(term := getattr(part, "term", ""), sets.FuzzySet):
                    yield term.knots() if places_of(term) else []

    def _is_fenced(self, variable: Variable) -> bool:
        """Sugeno constants often must overshoot the data to fit it, and MATLAB lets them."""
        fitted = self.system.kind == "sugeno" and variable.name in self.extents
        return variable.range is not None and not (fitted and variable.name in self.outputs)

    def _partition(
        self, variable: Variable, shapes: dict[Any, Any], frozen: list[Any], is_input: bool
    ) -> Partition:
        if len(self.space.start) + len(shapes) - len(frozen) > MAX_PARAMETERS:
            raise _too_many()
        if is_input:  # A crisp value means itself, and moved a hair it would match nothing.
            frozen = frozen + [key for key, own in shapes.items() if _is_crisp(own)]
        extent, fenced = self._extent(variable), self._is_fenced(variable)
        pinned: list[float] = []
        for own in shapes.values() if is_input and fenced and self.tied else ():
            if isinstance(own, sets.Triangle) and own.peak in extent:  # Or the end would sag.
                pinned += [own.peak, own.left if own.peak == extent[0] else own.right]
        return Partition(self.space, shapes, frozen, extent, fenced, self.tied, pinned)

    def _variable(self, variable: Variable, is_input: bool) -> Callable[[NDArray], Variable]:
        if variable.name in self.frozen or not (variable.terms or variable.bias):
            return lambda point: variable
        frozen = [term for term in variable.terms if (variable.name, term) in self.frozen]
        terms = self._partition(variable, dict(variable.terms), frozen, is_input)
        if not variable.bias:
            return lambda point: replace(variable, terms=terms.at(point))
        bias = self.space.number(variable.bias, np.ptp(self._extent(variable)))
        return lambda point: replace(variable, terms=terms.at(point), bias=bias(point))

    def _rule(self, rule: Rule, weights: bool) -> Callable[[NDArray], Rule]:
        count = len(self.space.start)
        antecedent = self._antecedent(rule.antecedent)
        consequents = [self._consequent(own) for own in rule.consequents]
        weight = self.space.number(rule.weight, 1, 0, 1) if weights else lambda point: rule.weight
        if len(self.space.start) > MAX_PARAMETERS:
            raise _too_many()
        if len(self.space.start) == count:
            return lambda point: rule
        return lambda point: replace(
            rule,
            antecedent=antecedent(point),
            consequents=tuple(own(point) for own in consequents),
            weight=weight(point),
        )

    def _antecedent(self, antecedent: Antecedent) -> Callable[[NDArray], Antecedent]:
        if isinstance(antecedent, Condition):
            return self._clause(antecedent, self.inputs[antecedent.variable], is_input=True)
        if isinstance(antecedent, Not):
            part = self._antecedent(antecedent.part)
            return lambda point: Not(part(point))
        parts = [self._antecedent(part) for part in antecedent.parts]
        return lambda point: type(antecedent)(tuple(part(point) for part in parts))

    def _clause(self, clause: Any, variable: Variable, is_input: bool) -> Callable[[NDArray], Any]:
        """A set that is written in a rule moves on its own."""
        if not isinstance(clause.term, sets.FuzzySet) or variable.name in self.frozen:
            return lambda point: clause
        alone = self._partition(variable, {0: clause.term}, [], is_input)
        return lambda point: replace(clause, term=alone.at(point)[0])

    def _consequent(self, consequent: Any) -> Callable[[NDArray], Any]:
        output, number = self.outputs[consequent.output], self.space.number
        if output.name in self.frozen:
            return lambda point: consequent
        if isinstance(consequent, Conclusion):
            return self._clause(consequent, output, is_input=False)
        if isinstance(consequent, Vote):
            bounds = {"sum": (-inf, inf), "max": (0, inf)}.get(self.system.aggregation, (0, 1))
            weight = number(consequent.weight, max(abs(consequent.weight), 1), *bounds)
            return lambda point: replace(consequent, weight=weight(point))
        return self._formula(consequent, output)

    def _formula(self, formula: Linear, output: Variable) -> Callable[[NDArray], Linear]:
        """A formula tilts about the middle of its inputs, however far that is from 0."""
        low, high = extent = self._extent(output)
        fenced = self._is_fenced(output) and low <= formula.constant <= high
        bounds = extent if fenced and not formula.coefficients else ()
        constant = self.space.number(formula.constant, high - low, *bounds)
        extents = [self._extent(self.inputs[name]) for name, _ in formula.coefficients]
        slopes = [
            self.space.number(slope, (high - low) / np.ptp(own))
            for (_, slope), own in zip(formula.coefficients, extents, strict=True)
        ]

        def at(point: NDArray) -> Linear:
            level, coefficients = constant(point), []
            for (name, first), slope, own in zip(
                formula.coefficients, slopes, extents, strict=True
            ):
                coefficients.append((name, slope(point)))
                level -= (slope(point) - first) * sum(own) / 2
            return Linear(
                formula.output,
                self.space.rounded(level, high - low) if slopes else level,
                tuple(coefficients),
            )

        return at


def _is_crisp(shape: sets.FuzzySet) -> bool:
    return len({x for _, x, _ in places_of(shape)}) == 1 and shape.crisp


def _too_many() -> MifuzzyError:
    return MifuzzyError(
        f"The system has more than {MAX_PARAMETERS:,} numbers to tune. Freeze some, or refine a "
        "learned model with its learner's init=."
    )
