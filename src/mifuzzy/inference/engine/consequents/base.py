"""What every kind of consequent does: give the outputs, and say what each rule adds to them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.kernels import SMALL_LOG, new_tile
from mifuzzy.inference.engine.tiles import ConsequentPart, Layout, already_scored, rows_kernel
from mifuzzy.logic.knowledge_base import KnowledgeBase

Split = tuple[NDArray, NDArray]  # A base for each bag, and contributions of shape (n_rules, n).


class Fired:
    """The rules' truths or their logarithms, of shape (n_rules, n), and the rows of bags of one."""

    def __init__(
        self,
        scores: NDArray,
        logarithmic: bool,
        rows: NDArray | None = None,
        truths: NDArray | None = None,
    ) -> None:
        self.scores, self.logarithmic, self.rows = scores, logarithmic, rows
        self._truths = truths if logarithmic else scores

    @property
    def truths(self) -> NDArray:
        if self._truths is None:
            self._truths = np.exp(self.scores)
        return self._truths

    @property
    def log_truths(self) -> NDArray:
        with np.errstate(divide="ignore"):
            return self.scores if self.logarithmic else np.log(self.scores)


class Consequents:
    """A system's consequents. Their columns are its outputs or, for votes, its classes."""

    by_ratios = False  # Whether faint rules still give an answer, by the ratios of their strengths.
    part: ConsequentPart | None = None  # What a kernel for rows concludes with, if one can.

    def __init__(self, system: KnowledgeBase) -> None:
        self.system = system
        self.weights = np.array([rule.weight for rule in system.rules]).reshape(-1, 1)
        self._unweighted = bool((self.weights == 1).all())

    def values(self, fired: Fired) -> NDArray:
        """Return the value of each column, of shape (n, n_columns), NaN where no rule fired."""
        raise NotImplementedError

    def split(self, fired: Fired, usual: NDArray, column: int) -> Split:
        """Split a column's value into what it is at the `usual` truths and what each rule adds."""
        raise NotImplementedError

    def split_mixture(
        self, fired: Fired, usual: NDArray, mixtures: NDArray, chosen: NDArray
    ) -> Split:
        """Split a weighted sum of the columns. Each bag has `chosen` a row of weights."""
        base, contributions = np.zeros(len(chosen)), np.zeros(fired.scores.shape)
        for column, weights in enumerate(mixtures.T):
            if (weights := weights[chosen]).any():
                own_base, own = self.split(fired, usual, column)
                base += weights * own_base
                contributions += np.multiply(weights, own, out=own)
        return base, contributions

    def strengths(self, fired: Fired) -> NDArray:
        """Return the firing strengths, of shape (n_rules, n)."""
        return fired.truths if self._unweighted else self.weights * fired.truths

    def log_strengths(self, fired: Fired) -> NDArray:
        """Return the logarithms of the firing strengths."""
        with np.errstate(divide="ignore"):
            return fired.log_truths if self._unweighted else fired.log_truths + np.log(self.weights)

    def ranks(self, fired: Fired, usual: NDArray, sizes: NDArray | float = 1.0) -> NDArray:
        """Return finite numbers in the order of the strengths times `sizes`, however faint.

        Of rules that are wholly false, the one most missed is first.
        """
        if not fired.logarithmic:
            return np.maximum(self.strengths(fired) * sizes, 1e-300 * usual[:, None])
        with np.errstate(divide="ignore"):
            logs = fired.scores + np.log(self.weights * sizes)
        return np.maximum(logs, -1e300 * (2 - usual[:, None]), out=logs)

    def raised(self, fired: Fired, rules: Any = slice(None)) -> Fired:
        """Scale the truths of each bag whose `rules` are all faint, so that their ratios show."""
        if not fired.logarithmic:
            return fired
        largest = self.log_strengths(fired)[rules].max(axis=0, initial=-np.inf)
        faint = (largest < SMALL_LOG) & (largest > -np.inf)
        if not faint.any():
            return fired
        scores = fired.scores - np.where(faint, largest, 0.0) + faint * SMALL_LOG
        return Fired(np.minimum(scores, 0.0), True, fired.rows)


class PartRunner:
    """Runs a `ConsequentPart` on scores that are already known."""

    def __init__(self, part: ConsequentPart, system: KnowledgeBase, n_outputs: int) -> None:
        self.part, self.n_outputs = part, n_outputs
        first_score = len(system.inputs) if part.reads_inputs else 0
        self.layout = Layout(first_score, first_score + len(system.rules), False, np.empty((0, 2)))

    @cached_property
    def _kernel(self) -> Callable[..., int]:
        program = self.layout, 0, self.part.lowered
        return rows_kernel(already_scored, self.part.part, numba.typeof(program))

    def __call__(self, fired: Fired) -> NDArray:
        loaded, n = fired.scores, fired.scores.shape[1]
        if self.part.reads_inputs and fired.rows is not None:
            loaded = np.vstack([fired.rows.T, loaded])
        program = self.layout._replace(logarithmic=fired.logarithmic), 0, self.part.lowered
        outputs = np.empty((n, self.n_outputs))
        self._kernel(program, loaded.T, new_tile(len(loaded) + self.part.n_spare, n), outputs)
        return outputs


def split_stepwise(
    value_of: Callable[[NDArray], NDArray],
    truths: NDArray,
    usual: NDArray,
    ranks: NDArray,
    rivals: Sequence[Sequence[int]],
    by_max: bool,
) -> Split:
    """Bring the rules in one at a time, the highest in rank first. Each adds what it changes.

    `rivals` lists the rules that conclude the same thing. Under max only the first of them can
    change anything, and the strongest rule of all takes the place of every usual truth.
    """
    n, contributions = truths.shape[1], np.zeros(truths.shape)
    base = np.full(n, np.nan_to_num(value_of(usual[:, None].copy())[0]))
    if by_max and len(rivals) == 1:  # Learned concepts are so, and take a single step.
        cells = np.take(rivals[0], leaders(ranks[rivals[0]])) * n + np.arange(n)
        contributions.put(cells, _change(base, value_of(truths)))
        return base, contributions
    waiting, reached = np.full(truths.shape, -np.inf), base.copy()
    for rules in map(np.array, rivals):
        own = ranks[rules]
        if by_max:
            first = leaders(own)
            own[np.arange(len(rules))[:, None] != first] = -np.inf
        waiting[rules] = np.maximum(waiting[rules], own)
    state = np.zeros(truths.shape) if by_max else np.repeat(usual[:, None], n, axis=1)
    chosen = leaders(waiting)
    np.copyto(waiting, -np.inf, where=truths == state)
    while len(bags := np.flatnonzero(chosen >= 0)):
        cells = chosen[bags] * n + bags
        state.put(cells, truths.take(cells))
        waiting.put(cells, -np.inf)
        changes = _change(reached[bags], value_of(state[:, bags]))
        contributions.put(cells, changes)
        reached[bags] += changes
        chosen = leaders(waiting)
    return base, contributions


def _change(before: NDArray, after: NDArray) -> NDArray:
    """Return a difference, or 0 where it is mere rounding or no rule has fired."""
    return np.where(np.abs(after - before) > 1e-14 * np.abs(before), after - before, 0.0)


def leaders(values: NDArray, floor: float = -np.inf) -> NDArray:
    """Return the row of each column's largest value, or -1 if that is not above a floor."""
    # Several times quicker than `argmax`, which is slow down short columns.
    count, best = len(values), values.max(axis=0, initial=floor)
    countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))[:, None]
    first = count - ((values == best) * countdown).max(axis=0, initial=0).astype(np.int64)
    return np.where(best > floor, first, -1)


def split_weighted(
    logs: NDArray, values: NDArray, usual_logs: NDArray, usual_values: NDArray, averaged: bool
) -> Split:
    """Split a weighted sum or average of `values`. The weights are given as logarithms.

    Each has a row for each term, and the usual ones have a single column.
    """
    weights, usual_weights = (weights_of(each, averaged) for each in (logs, usual_logs))
    base = float((usual_weights * usual_values).sum())
    origin = base if averaged else 0.0  # So that shifting every value changes no contribution.
    terms = weights * (values - origin) - usual_weights * (usual_values - origin)
    return np.full(logs.shape[1], base), terms


def weights_of(logs: NDArray, averaged: bool) -> NDArray:
    """Return weights from their logarithms; if `averaged`, as shares of each column's total."""
    if not averaged:
        return np.exp(logs)
    weights = np.exp(logs - np.nan_to_num(logs.max(axis=0, initial=-np.inf), neginf=0.0))
    return weights / np.maximum(weights.sum(axis=0), 1.0)


def by_rule(terms: NDArray, rules: NDArray, n_rules: int) -> NDArray:
    """Add up the terms of each rule, which may conclude more than once about an output."""
    totals = np.zeros((n_rules, terms.shape[1]))
    for rule, term in zip(rules, terms, strict=True):
        totals[rule] += term
    return totals
