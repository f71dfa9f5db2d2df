"""Classifier consequents: each class aggregates the votes of the rules that name it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.consequents.base import Consequents, Fired, Split, split_stepwise
from mifuzzy.inference.engine.consequents.discrete import Tally
from mifuzzy.logic.knowledge_base import KnowledgeBase


class Votes(Consequents):
    """Votes for classes. A column is a class's raw value, before its bias and slope."""

    def __init__(self, system: KnowledgeBase) -> None:
        super().__init__(system)
        decision = system.deciding
        columns = {label: column for column, label in enumerate(decision.classes)}
        votes: list[Any] = system.consequents_of(system.outputs[0].name)
        entries = [(columns[vote.label], index, vote.weight) for index, _, vote in votes]
        self.tally = Tally(entries, len(columns), system.aggregation)
        self.by_ratios = decision.link == "normalize" and not any(decision.bias)

    def values(self, fired: Fired) -> NDArray:
        return self.tally(self.strengths(fired)).T

    def split(self, fired: Fired, usual: NDArray, column: int) -> Split:
        own = self.tally.entries[self.tally.entries["slot"] == column]
        tally = Tally([(0, rule, weight) for _, rule, weight in own.tolist()], 1, self.tally.by)
        sizes = np.zeros_like(self.weights)
        np.maximum.at(sizes[:, 0], own["source"], own["weight"])
        ranks = self.ranks(fired, usual, sizes)
        rivals = [own["source"]] if len(own) else []
        return split_stepwise(
            lambda truths: tally(self.weights * truths)[0],
            fired.truths,
            usual,
            ranks,
            rivals,
            tally.by == "max",
        )

    def split_mixture(
        self, fired: Fired, usual: NDArray, mixtures: NDArray, chosen: NDArray
    ) -> Split:
        if self.tally.by != "sum":
            return super().split_mixture(fired, usual, mixtures, chosen)
        votes, entries = np.zeros((len(usual), self.tally.n_slots)), self.tally.entries
        np.add.at(votes, (entries["source"], entries["slot"]), entries["weight"])
        slopes = np.einsum("rc,mc->rm", votes * self.weights, mixtures)
        contributions = fired.truths - usual[:, None]
        contributions *= slopes.take(chosen, axis=1)
        return (usual @ slopes)[chosen], contributions
