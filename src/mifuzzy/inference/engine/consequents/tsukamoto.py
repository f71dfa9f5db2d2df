"""Tsukamoto consequents: each rule gives the value at which its set reaches the rule's strength."""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.consequents.base import (
    Consequents,
    Fired,
    Split,
    by_rule,
    split_weighted,
    weights_of,
)
from mifuzzy.inference.engine.kernels import FAINT
from mifuzzy.logic.inverses import Inverse, inverse_of
from mifuzzy.logic.knowledge_base import KnowledgeBase


class Tsukamoto(Consequents):
    """Monotone sets for outputs. `terms` holds each output's rules, with their sets' inverses."""

    def __init__(self, system: KnowledgeBase) -> None:
        super().__init__(system)
        self.by_ratios = system.defuzzifier == "weighted_average"
        self.terms: list[list[tuple[int, Inverse]]] = []
        for sets, pairs in map(system.implied_sets, system.outputs):
            self.terms.append([(rule, inverse_of(sets[position])) for rule, position in pairs])

    def values(self, fired: Fired) -> NDArray:
        columns = []
        for column, output in enumerate(self.system.outputs):
            logs, values = self._terms(fired, column)
            least = -np.inf if fired.logarithmic or not self.by_ratios else np.log(FAINT)
            answered = (logs > least).any(axis=0) | (
                not self.by_ratios and np.isnan(output.default)
            )
            total = sum(weights_of(logs, self.by_ratios) * values, np.zeros(logs.shape[1]))
            columns.append(np.where(answered, output.bias + total, np.nan))
        return np.column_stack(columns)

    def split(self, fired: Fired, usual: NDArray, column: int) -> Split:
        usual_terms = self._terms(Fired(usual[:, None], False), column)
        base, terms = split_weighted(*self._terms(fired, column), *usual_terms, self.by_ratios)
        rules = np.array([rule for rule, _ in self.terms[column]], int)
        return base + self.system.outputs[column].bias, by_rule(terms, rules, len(usual))

    def _terms(self, fired: Fired, column: int) -> tuple[NDArray, NDArray]:
        """Return the logarithm of each term's weight, and the value that it weighs."""
        logs = self.log_strengths(fired)[[rule for rule, _ in self.terms[column]]]
        values = np.exp(logs)
        for row, (_, inverse) in zip(values, self.terms[column], strict=True):
            row[:] = inverse(row)
        return logs, values
