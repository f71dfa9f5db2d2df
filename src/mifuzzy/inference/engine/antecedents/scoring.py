"""From a block of instances to each rule's score and witness in each bag."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.antecedents.distances import (
    Distances,
    choose_rules,
    lower_distances,
    score_distances,
    score_mixed,
    settling_kernel,
)
from mifuzzy.inference.engine.antecedents.interpreter import lower_instructions, score_instructions
from mifuzzy.inference.engine.antecedents.log_truths import log_truths
from mifuzzy.inference.engine.antecedents.pooling import best_kernel, pool
from mifuzzy.inference.engine.antecedents.shortlist import Shortlist, dense_rules
from mifuzzy.inference.engine.kernels import new_tile
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.quantifiers import AtLeast, Quantifier, Some

Pooled = tuple[NDArray, NDArray]  # Scores and witnesses, each of shape (n_rules, n_bags).

_FEW_INPUTS = 16  # Loading this many is quicker than picking out those that are read.
_NO_OFFSETS = np.empty(0, np.int64)
_NO_WITNESSES = np.empty((0, 0), np.int64)


class Scorer:
    """Some of a system's rules, lowered for one kernel, and the columns that they read."""

    part: Callable[..., None]
    lowered: Any

    def __init__(
        self, antecedents: Antecedents, chosen: NDArray, every_column: bool = False
    ) -> None:
        system, inputs = antecedents.system, antecedents.inputs
        self.rules = np.flatnonzero(chosen)
        rules = [system.rules[index] for index in self.rules]
        if antecedents.distances is not None:
            distances = choose_rules(antecedents.distances, chosen)
            rows = np.concatenate([distances.conditions["row"], distances.others["row"]])
            read = np.bincount(rows, minlength=len(inputs)) > 0
        else:
            names = {condition.variable for rule in rules for condition in rule.conditions}
            read = np.array([name in names for name in inputs])
        read |= every_column or len(read) <= _FEW_INPUTS or read.mean() > 0.5
        self.columns = None if read.all() else np.flatnonzero(read)
        self.first_score = int(read.sum())
        if antecedents.distances is not None:
            for records in (distances.conditions, distances.others):
                records["row"] = (np.cumsum(read) - 1)[records["row"]]
            self.part = score_mixed if len(antecedents.distances.others) else score_distances
            self.lowered = distances
            self.n_rows = self.first_score + len(rules)
        else:
            loaded = {v.name: v for v, is_read in zip(system.inputs, read, strict=True) if is_read}
            self.part = score_instructions
            self.lowered, self.n_rows = lower_instructions(rules, loaded, *antecedents.norms)

    @cached_property
    def _kernel(self) -> Callable[..., None]:
        return best_kernel(self.part, numba.typeof(self.lowered))

    def narrowed(self, block: NDArray) -> NDArray:
        """Return the columns that the kernel loads, in double precision."""
        return np.asarray(block if self.columns is None else block[:, self.columns], float)

    def scores(self, block: NDArray) -> NDArray:
        """Return every instance's scores, of shape (n_rules, n_instances)."""
        scores, tile = np.empty((len(self.rules), len(block))), new_tile(self.n_rows, len(block))
        self._kernel(self.lowered, self.narrowed(block), _NO_OFFSETS, tile, scores, _NO_WITNESSES)
        return scores

    def best(self, block: NDArray, offsets: NDArray, witnessed: bool) -> Pooled:
        """Pool by max. Unless `witnessed`, the witnesses are left at 0."""
        shape, tile = (len(self.rules), len(offsets) - 1), new_tile(self.n_rows, len(block))
        best, witnesses = np.empty(shape), np.zeros(shape, np.int64)
        tracked = witnesses if witnessed else _NO_WITNESSES
        self._kernel(self.lowered, self.narrowed(block), offsets, tile, best, tracked)
        return best, witnesses


class Antecedents:
    """A system's antecedents and quantifiers, each group of rules lowered for its quickest path.

    Scores are truths, or their logarithms if `logarithmic`. With `in_logarithms` they are always
    logarithms, at the price of leaving the kernels.
    """

    def __init__(self, system: KnowledgeBase, in_logarithms: bool = False) -> None:
        self.system, self.inputs = system, {variable.name: variable for variable in system.inputs}
        self.norms = system.conjunction, system.disjunction
        self.distances: Distances | None = None
        if not in_logarithms:
            self.distances = lower_distances(system.rules, self.inputs, system.conjunction)
        self.logarithmic = in_logarithms or self.distances is not None
        self._in_numpy = in_logarithms
        self.quantifiers: list[Quantifier] = [rule.quantifier or Some() for rule in system.rules]
        # These rules need the score of every instance of a bag at once; the rest keep the best.
        self.exhaustive = np.array([in_logarithms or q != Some() for q in self.quantifiers], bool)
        self.needs_several = np.array(
            [isinstance(q, AtLeast) and q.count > 1 for q in self.quantifiers], bool
        )
        self.dense = np.zeros(len(system.rules), bool)
        if self.distances is not None and not any(variable.clip for variable in system.inputs):
            self.dense = dense_rules(self.distances, len(system.inputs)) & ~self.exhaustive
        few = 4 * len(system.rules)
        n_conditions = sum(len(rule.parts) for rule in system.rules) if self.distances else few
        self.work = 4 * (len(system.inputs) + n_conditions) + few  # Operations for one instance.
        self._scorers: dict[bytes, Scorer] = {}

    @cached_property
    def shortlist(self) -> Shortlist | None:
        """The matrix form of the dense rules, if there are any."""
        if self.distances is None or not self.dense.any():
            return None
        return Shortlist(choose_rules(self.distances, self.dense), len(self.inputs))

    def _scorer(self, chosen: NDArray) -> Scorer:
        if chosen.tobytes() not in self._scorers:
            self._scorers[chosen.tobytes()] = Scorer(self, chosen)
        return self._scorers[chosen.tobytes()]

    def scores(self, block: NDArray, chosen: NDArray | None = None) -> NDArray:
        """Return every instance's scores for all rules, or for those that a mask picks."""
        if self._in_numpy:
            return log_truths(self.system.rules, self.inputs, self.norms, block)
        chosen = np.ones_like(self.dense) if chosen is None else chosen
        return self._scorer(chosen).scores(block) if chosen.any() else np.empty((0, len(block)))

    def best(
        self, block: NDArray, offsets: NDArray, rough: NDArray | None, witnessed: bool
    ) -> Pooled:
        """Pool the rules that are not exhaustive, using the shortlist's distances if given."""
        direct = ~self.exhaustive if rough is None else ~self.exhaustive & ~self.dense
        if direct.all() and len(direct):
            return self._scorer(direct).best(block, offsets, witnessed)
        shape = len(direct), len(offsets) - 1
        best, witnesses = np.zeros(shape), np.zeros(shape, np.int64)
        if direct.any():
            best[direct], witnesses[direct] = self._scorer(direct).best(block, offsets, witnessed)
        if rough is not None and self.shortlist is not None:
            rows = self.shortlist.candidates(rough, offsets)
            starts = np.searchsorted(rows, offsets)
            best[self.dense], among = self._scorer(self.dense).best(block[rows], starts, witnessed)
            witnesses[self.dense] = rows[starts[:-1] + among] - offsets[:-1]
        return best, witnesses

    def finish(self, pooled: Pooled, pieces: Sequence[NDArray], offsets: NDArray) -> Pooled:
        """Fill in the exhaustive rules, from their scores for consecutive pieces of the bags."""
        for row, rule in enumerate(np.flatnonzero(self.exhaustive)):
            scores = np.concatenate([piece[row] for piece in pieces])
            quantifier, usual = self.quantifiers[rule], self.system.rules[rule].usual_strength
            pooled[0][rule], pooled[1][rule] = pool(
                scores, offsets, quantifier, self.logarithmic, usual or 0.0
            )
        return pooled

    def settle(self, scores: NDArray) -> NDArray | None:
        """Make a rule with a false condition false in pooled scores. If any can be, give truths."""
        if self.distances is None or not len(self.distances.others):
            return None
        settling_kernel()(scores, truths := np.empty_like(scores))
        return truths
