"""Takagi-Sugeno consequents: the weighted average or the weighted sum of the rules' values."""

from math import inf, isnan, log, nan, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.engine.consequents.base import (
    Consequents,
    Fired,
    PartRunner,
    Split,
    by_rule,
    split_weighted,
)
from mifuzzy.inference.engine.kernels import FAINT, decay, inlined_part
from mifuzzy.inference.engine.tiles import ConsequentPart, Layout
from mifuzzy.logic.hedges import power_of
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.rules import Conclusion, Linear
from mifuzzy.logic.sets import as_singleton

# A rule's part in one output. It weighs (weight * truth) ** power, and has the coefficients from
# `first` to `stop`.
TERM = np.dtype(
    [(name, "i8") for name in ("rule", "first", "stop")]
    + [(name, "f8") for name in ("weight", "log_weight", "power", "constant")],
    align=True,
)
# `fill` stands in for an empty cell.
COEFFICIENT = np.dtype([("row", "i8"), ("value", "f8"), ("fill", "f8")], align=True)
# `unfired` is NaN where the output's default is due.
OUTPUT = np.dtype([("first", "i8"), ("stop", "i8"), ("bias", "f8"), ("unfired", "f8")], align=True)


class Formulas(NamedTuple):
    """Lowered consequents. Each output has the terms from its `first` to its `stop`."""

    outputs: NDArray
    terms: NDArray
    coefficients: NDArray
    averaged: bool
    gappy: bool  # Whether a formula may meet an empty cell.


class Sugeno(Consequents):
    """Formulas and singletons for outputs."""

    part: ConsequentPart

    def __init__(self, system: KnowledgeBase) -> None:
        super().__init__(system)
        self.by_ratios = system.defuzzifier == "weighted_average"
        self.part = lower_sugeno(system)
        self._run = PartRunner(self.part, system, len(system.outputs))

    def values(self, fired: Fired) -> NDArray:
        if self.part.reads_inputs and fired.rows is None:
            raise MifuzzyError(
                "A linear consequent needs one value of each input, but a bag has several "
                "instances. Give rows, or use constant consequents."
            )
        return self._run(fired)

    def split(self, fired: Fired, usual: NDArray, column: int) -> Split:
        output = self.part.lowered.outputs[column]
        terms = self.part.lowered.terms[output["first"] : output["stop"]]
        means = np.array([[variable.training_mean or 0.0 for variable in self.system.inputs]])
        usually = self._weighed(Fired(usual[:, None], False, means), terms)
        base, parts = split_weighted(*self._weighed(fired, terms), *usually, self.by_ratios)
        return base + output["bias"], by_rule(parts, terms["rule"], len(usual))

    def _weighed(self, fired: Fired, terms: NDArray) -> tuple[NDArray, NDArray]:
        """Return the logarithm of each term's weight, and the value that it weighs."""
        logs = self.log_strengths(fired)[terms["rule"]] * terms["power"][:, None]
        values = np.repeat(terms["constant"][:, None], logs.shape[1], axis=1)
        for row, term in zip(values, terms, strict=True):
            own = self.part.lowered.coefficients[term["first"] : term["stop"]]
            if len(own) and fired.rows is not None:
                cells = fired.rows[:, own["row"]]
                row += (np.where(np.isnan(cells), own["fill"], cells) * own["value"]).sum(axis=1)
        return logs, values


def lower_sugeno(system: KnowledgeBase) -> ConsequentPart:
    """Lower a Sugeno system's consequents."""
    rows = {variable.name: row for row, variable in enumerate(system.inputs)}
    fills = {variable.name: variable.fill or 0.0 for variable in system.inputs}
    averaged = system.defuzzifier == "weighted_average"
    outputs, terms, coefficients = [], list[Any](), list[Any]()
    for output in system.outputs:
        first_term = len(terms)
        for index, rule, consequent in system.consequents_of(output.name):
            first, power = len(coefficients), 1.0
            if isinstance(consequent, Linear):
                constant = consequent.constant
                coefficients += [
                    (rows[name], c, fills[name]) for name, c in consequent.coefficients if c
                ]
            elif isinstance(consequent, Conclusion):
                constant = as_singleton(output.resolve(consequent.term)).value  # type: ignore[union-attr]
                power /= prod(map(power_of, consequent.hedges))
            weights = rule.weight, log(rule.weight) if rule.weight else -inf
            terms.append((index, first, len(coefficients), *weights, power, constant))
        unfired = nan if averaged or not isnan(output.default) else output.bias
        outputs.append((first_term, len(terms), output.bias, unfired))
    lowered = Formulas(
        np.array(outputs, OUTPUT),
        np.array(terms, TERM),
        np.array(coefficients, COEFFICIENT),
        averaged,
        any(each.gaps and each.name in system.formula_inputs for each in system.inputs),
    )
    return ConsequentPart(conclude_sugeno, lowered, 5, bool(coefficients))


@inlined_part
def conclude_sugeno(sugeno: Formulas, tile: Any, layout: Layout, outputs: Any, n: int) -> None:
    """Write each output. Logarithmic scores are averaged relative to the largest."""
    first_score, spare, logarithmic, _ = layout
    peaks, weights, values = tile[spare], tile[spare + 1], tile[spare + 2]
    totals, sums = tile[spare + 3], tile[spare + 4]
    relative = logarithmic and sugeno.averaged
    for column in range(len(sugeno.outputs)):
        output = sugeno.outputs[column]
        for lane in range(n):
            peaks[lane], totals[lane], sums[lane] = -inf if relative else 0.0, 0.0, 0.0
        for index in range(output.first, output.stop if relative else 0):
            term = sugeno.terms[index]
            scores, shift, power = tile[first_score + term.rule], term.log_weight, term.power
            for lane in range(n):
                peaks[lane] = max(peaks[lane], (scores[lane] + shift) * power)
        for index in range(output.first, output.stop):
            term = sugeno.terms[index]
            _weigh(term, tile[first_score + term.rule], logarithmic, peaks, weights, n)
            _evaluate(term, sugeno.coefficients, sugeno.gappy, tile, values, n)
            for lane in range(n):
                totals[lane] += weights[lane]
                sums[lane] += weights[lane] * values[lane]
        least, bias, unfired = FAINT if sugeno.averaged else 0.0, output.bias, output.unfired
        for lane in range(n):
            value = sums[lane] / totals[lane] if sugeno.averaged else sums[lane]
            outputs[lane, column] = bias + value if totals[lane] > least else unfired


@inlined_part
def _weigh(term: Any, scores: Any, logarithmic: bool, peaks: Any, weights: Any, n: int) -> None:
    weight, shift, power = term.weight, term.log_weight, term.power
    if logarithmic:
        for lane in range(n):
            weights[lane] = decay((scores[lane] + shift) * power - peaks[lane])
    elif power == 1:
        for lane in range(n):
            weights[lane] = weight * scores[lane]
    else:
        for lane in range(n):
            weights[lane] = (weight * scores[lane]) ** power


@inlined_part
def _evaluate(term: Any, coefficients: Any, gappy: bool, tile: Any, values: Any, n: int) -> None:
    constant = term.constant
    for lane in range(n):
        values[lane] = constant
    for index in range(term.first, term.stop):
        inputs, coefficient = tile[coefficients[index].row], coefficients[index].value
        fill = coefficients[index].fill
        if gappy:
            for lane in range(n):
                values[lane] += coefficient * (fill if np.isnan(inputs[lane]) else inputs[lane])
        else:
            for lane in range(n):
                values[lane] += coefficient * inputs[lane]
