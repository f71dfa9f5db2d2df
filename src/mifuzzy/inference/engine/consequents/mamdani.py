"""Mamdani consequents: each output's sets are implied, aggregated and defuzzified."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.consequents.base import (
    Consequents,
    Fired,
    PartRunner,
    Split,
    split_stepwise,
)
from mifuzzy.inference.engine.consequents.discrete import DiscreteOutput, is_discrete
from mifuzzy.inference.engine.consequents.exact.centroid import layered, lower_sets
from mifuzzy.inference.engine.consequents.exact.defuzzifiers import piecewise
from mifuzzy.inference.engine.tiles import ConsequentPart
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.variables import Variable


class Mamdani(Consequents):
    """Sets for outputs. Those that are sampled, or have only singletons, are discrete."""

    def __init__(self, system: KnowledgeBase) -> None:
        super().__init__(system)
        self.by_ratios = system.defuzzifier != "weighted_centroid"
        self._pairs = [system.implied_sets(output)[1] for output in system.outputs]

    @cached_property
    def part(self) -> ConsequentPart | None:  # type: ignore[override]
        outputs = list(self.system.outputs)
        return (
            None
            if any(is_discrete(self.system, each) for each in outputs)
            else self._exact(outputs)
        )

    def values(self, fired: Fired) -> NDArray:
        values = np.empty((fired.scores.shape[1], len(self._pairs)))
        strengths = self.strengths(fired)
        for column, defuzzify in enumerate(self._defuzzifiers):
            raised = self._raised(fired, column)
            values[:, column] = defuzzify(
                raised, strengths if raised is fired else self.strengths(raised)
            )
        return values

    def split(self, fired: Fired, usual: NDArray, column: int) -> Split:
        rivals, defuzzify = defaultdict(list), self._defuzzifiers[column]
        for rule, position in self._pairs[column]:
            rivals[position].append(rule)
        return split_stepwise(
            lambda truths: defuzzify(Fired(truths, False), self.weights * truths),
            self._raised(fired, column).truths,
            usual,
            self.ranks(fired, usual),
            list(rivals.values()),
            self.system.aggregation == "max",
        )

    def _raised(self, fired: Fired, column: int) -> Fired:
        rules = [rule for rule, _ in self._pairs[column]]
        return self.raised(fired, rules) if self.by_ratios else fired

    @cached_property
    def _defuzzifiers(self) -> list[Callable[[Fired, NDArray], NDArray]]:
        """For each output, what turns the rules' truths, or their strengths, into its values."""
        return list(map(self._defuzzifier, self.system.outputs))

    def _defuzzifier(self, output: Variable) -> Callable[[Fired, NDArray], NDArray]:
        if is_discrete(self.system, output):
            discrete = DiscreteOutput(self.system, output)
            return lambda fired, strengths: discrete(strengths)
        part = self.part if len(self._pairs) == 1 else None
        run = PartRunner(part or self._exact([output]), self.system, 1)
        return lambda fired, strengths: run(fired)[:, 0]

    def _exact(self, outputs: list[Variable]) -> ConsequentPart:
        sets = lower_sets(self.system, outputs)
        return layered(sets) or piecewise(sets)
