"""Aggregating and defuzzifying over a few points: singletons, and sampled output sets."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.kernels import FAINT, MATRIX, assemble, inlined_part
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.norms import T_CONORMS, T_NORMS
from mifuzzy.logic.sets import Singleton
from mifuzzy.logic.variables import Variable

# Row `slot` of a tally takes in `weight` times row `source`.
ENTRY = np.dtype([("slot", "i8"), ("source", "i8"), ("weight", "f8")], align=True)

_SAMPLES_AT_ONCE = 2**15
# The defuzzifiers that pick one point take the first that qualifies, in these orders.
_ORDERS: dict[str | None, Callable[[NDArray], NDArray]] = {
    "bisector": np.positive,
    "smallest_maximum": np.positive,
    "largest_maximum": np.negative,
    "innermost_maximum": np.abs,
    "outermost_maximum": lambda points: -np.abs(points),
}


@inlined_part
def _add(a: Any, b: Any) -> Any:
    return a + b


AGGREGATIONS = {**T_CONORMS, "sum": _add}


class Tally:
    """Aggregates weighted rows into slots, in one order whatever the number of columns."""

    def __init__(self, entries: Sequence[tuple[int, int, float]], n_slots: int, by: str) -> None:
        self.entries, self.n_slots, self.by = np.array(entries, ENTRY), n_slots, by

    def __call__(self, rows: NDArray) -> NDArray:
        slots = np.zeros((self.n_slots, rows.shape[1]))
        _tally_kernel(self.by)(self.entries, np.ascontiguousarray(rows), slots)
        return slots


@cache
def _tally_kernel(aggregation: str) -> Callable[..., None]:
    aggregate = AGGREGATIONS[aggregation]

    def tally(entries: Any, rows: Any, slots: Any) -> None:
        for index in range(len(entries)):
            entry = entries[index]
            source, slot, weight = rows[entry.source], slots[entry.slot], entry.weight
            for lane in range(len(slot)):
                slot[lane] = aggregate(slot[lane], weight * source[lane])

    return assemble(tally, [numba.from_dtype(ENTRY)[::1], MATRIX, MATRIX], aggregate)


def is_discrete(system: KnowledgeBase, output: Variable) -> bool:
    """Tell whether a Mamdani output is sampled, or has only singletons."""
    sets, _ = system.implied_sets(output)
    return system.resolution is not None or all(isinstance(s, Singleton) for s in sets)


class DiscreteOutput:
    """A Mamdani output that is defuzzified over points: its singletons, or even samples."""

    def __init__(self, system: KnowledgeBase, output: Variable) -> None:
        self.system = system
        sets, conclusions = system.implied_sets(output)
        self.rules = sorted({rule for rule, _ in conclusions})
        self.memberships = None
        if all(isinstance(fuzzy_set, Singleton) for fuzzy_set in sets):
            values = [fuzzy_set.knots()[0] for fuzzy_set in sets]
            self.points, slots = np.unique(values, return_inverse=True)
            entries = [(slots[index], rule, 1.0) for rule, index in conclusions]
            self.levels = Tally(entries, len(sets), system.aggregation)
        else:
            low, high = output.range or (0, 0)
            self.points = np.linspace(low, high, system.resolution or 0)
            merged = system.aggregation == "max"  # Then only a set's strongest rule counts.
            slots = np.array([index if merged else i for i, (_, index) in enumerate(conclusions)])
            entries = [
                (slot, rule, 1.0) for slot, (rule, _) in zip(slots, conclusions, strict=True)
            ]
            self.levels = Tally(entries, int(slots.max()) + 1, "max")
            sampled = [fuzzy_set(self.points)[:, None] for fuzzy_set in sets]
            self.memberships = sampled if merged else [sampled[i] for _, i in conclusions]
        self.origin = self.points[len(self.points) // 2] if len(self.points) else 0.0
        masses = [(0, row, 1.0) for row in range(len(self.points))]
        moments = [(1, row, point - self.origin) for row, point in enumerate(self.points)]
        self.moments = Tally(masses + moments, 2, "sum")

    def __call__(self, strengths: NDArray) -> NDArray:
        """Return the output for strengths of shape (n_rules, n), and NaN where no rule fired."""
        n = strengths.shape[1]
        if not self.rules:
            return np.full(n, 0.0 if self.system.defuzzifier == "weighted_centroid" else np.nan)
        if len(self.points) == 1 and self.system.defuzzifier == "weighted_centroid":
            return self.points[0] * strengths[self.rules].max(axis=0)  # As learned concepts are.
        levels, step = self.levels(strengths), max(_SAMPLES_AT_ONCE // len(self.points), 1)
        parts = [
            self._defuzzify(self._aggregate(levels[:, i : i + step])) for i in range(0, n, step)
        ]
        values = np.concatenate(parts)
        if self.system.defuzzifier == "weighted_centroid":
            return np.where(np.isnan(values), 0.0, values * strengths[self.rules].max(axis=0))
        return values

    def _aggregate(self, levels: NDArray) -> NDArray:
        if self.memberships is None:
            return levels
        implication, aggregate = (
            T_NORMS[self.system.implication],
            AGGREGATIONS[self.system.aggregation],
        )
        total = np.zeros((len(self.points), levels.shape[1]))
        for slot in np.flatnonzero(levels.any(axis=1)):
            total = aggregate(total, implication(self.memberships[slot], levels[slot]))
        return total

    def _defuzzify(self, heights: NDArray) -> NDArray:
        method = self.system.defuzzifier
        if method == "bisector":
            running = np.cumsum(heights, axis=0)
            chosen = (running >= running[-1] * (0.5 - 1e-12)) & (running > 0)
        elif method not in ("centroid", "weighted_centroid"):
            heights = chosen = (heights >= heights.max(axis=0) * (1 - 1e-12)) & (heights > 0)
        if method == "first_plateau":  # Singletons stand apart, so each is a plateau.
            follows = np.zeros_like(chosen)
            follows[1:] = chosen[:-1] & (self.memberships is not None)
            heights = chosen & (np.cumsum(chosen & ~follows, axis=0) == 1)
        if method in _ORDERS:
            order = np.argsort(_ORDERS[method](self.points), kind="stable")
            first = self.points[order][chosen[order].argmax(axis=0)]
            return np.where(chosen.any(axis=0), first, np.nan)
        mass, moment = self.moments(np.asarray(heights, float))
        with np.errstate(invalid="ignore"):
            return np.where(mass > FAINT, self.origin + moment / mass, np.nan)
