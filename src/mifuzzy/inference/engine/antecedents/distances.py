"""Conjunctions of Gaussians and crisp conditions, scored by distance: the path of learned systems.

A score here is the logarithm of a truth, so that hundreds of conditions cannot underflow.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain, compress
from math import inf
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.kernels import MATRIX, assemble, decay, inlined_part, look_up
from mifuzzy.logic import formulas
from mifuzzy.logic.rules import Condition, Rule
from mifuzzy.logic.sets import Above, Below, Gaussian
from mifuzzy.logic.variables import Variable

# What a false condition takes off a score. Were it infinite, a bag that fails a rule would have no
# instance that comes nearest. Once pooled, a score below half of it is minus infinity.
FAILURE = 2.0**40

# `below` and `above` are one over the width on that side of the centre, or 0 where it is flat.
CONDITION = np.dtype(
    [("row", "i8"), ("center", "f8"), ("below", "f8"), ("above", "f8")], align=True
)
# Any other condition: a Gaussian on an input with gaps, with the parameters of its formula; the
# interval from `a` to `b`; or the table that starts at `a`, of `b` categories.
CURVE, INTERVAL, TABLE = range(3)
OTHER = np.dtype(
    [(name, "i8") for name in ("rule", "row", "holds_if_empty", "form")]
    + [(name, "f8") for name in "abcd"],
    align=True,
)
_GAUSSIANS = {Gaussian, Above, Below}


class Distances(NamedTuple):
    """Lowered rules. Rule `r` has the conditions `starts[r]` to `starts[r + 1]`, and its others."""

    conditions: NDArray
    starts: NDArray
    by_minimum: bool
    one_sided: bool  # Whether any condition may be.
    others: NDArray
    tables: NDArray
    failure: float = FAILURE


def lower_distances(
    rules: Sequence[Rule], inputs: Mapping[str, Variable], conjunction: str
) -> Distances | None:
    """Lower rules for a tile whose top rows are `inputs`; None if they are of another form."""
    leaves: list[Any] = list(chain.from_iterable(rule.parts for rule in rules))
    if conjunction not in ("min", "product") or set(map(type, leaves)) - {Condition}:
        return None
    row_of = {name: row for row, name in enumerate(inputs)}
    rows = np.array([row_of[leaf.variable] for leaf in leaves], np.int64)
    sets = [inputs[c.variable].terms[c.term] if isinstance(c.term, str) else c.term for c in leaves]
    plain = ~np.array([variable.gaps for variable in inputs.values()])[rows]
    if set(map(type, sets)) - _GAUSSIANS or any(map(attrgetter("hedges"), leaves)):
        plain &= [type(s) in _GAUSSIANS and not c.hedges for c, s in zip(leaves, sets, strict=True)]
    owners = np.repeat(np.arange(len(rules)), [len(rule.parts) for rule in rules])
    others, tables = [], list[float]()
    for index in np.flatnonzero(~plain):
        leaf = leaves[index]
        if (form := _form(inputs[leaf.variable], leaf, tables)) is None:
            return None
        others.append((owners[index], rows[index], leaf.holds_if_empty, *form))
    conditions = _gaussians(list(compress(sets, plain.tolist())))
    conditions["row"] = rows[plain]
    starts = np.searchsorted(owners[plain], np.arange(len(rules) + 1))
    one_sided = bool((conditions["below"] != conditions["above"]).any())
    others_and_tables = np.array(others, OTHER), np.array(tables)
    return Distances(
        conditions, starts.astype(np.int64), conjunction == "min", one_sided, *others_and_tables
    )


def _gaussians(sets: list[Any]) -> NDArray:
    def column(name: str) -> NDArray:
        return np.fromiter(map(attrgetter(name), sets), float, len(sets))

    conditions, widths = np.empty(len(sets), CONDITION), column("width")
    conditions["center"] = column("center")
    conditions["below"] = column("falls_below") / widths
    conditions["above"] = column("falls_above") / widths
    return conditions


def _form(variable: Variable, condition: Condition, tables: list[float]) -> tuple[Any, ...] | None:
    """Return the form and the parameters of one of the other conditions, if it has any."""
    if variable.categories:
        first = len(tables)
        tables += variable.table_of(condition).tolist()
        return TABLE, first, len(variable.categories), 0, 0
    fuzzy_set = variable.set_of(condition)
    (formula, parameters), *more = fuzzy_set.steps()
    if variable.resolve(condition.term).crisp and formula is formulas.segment:  # Of no number.
        return INTERVAL, *((-inf, inf) if fuzzy_set(0.0) else (inf, -inf)), 0, 0
    if fuzzy_set.crisp and formula is formulas.trapezoid:
        return INTERVAL, parameters[0], parameters[3], 0, 0
    return (CURVE, *parameters) if formula is formulas.gaussian and not more else None


def choose_rules(rules: Distances, chosen: NDArray) -> Distances:
    """Return the rules that a mask picks."""
    counts = np.diff(rules.starts)
    starts = np.cumsum([0, *counts[chosen]], dtype=np.int64)
    conditions, others = (
        rules.conditions[np.repeat(chosen, counts)],
        rules.others[chosen[rules.others["rule"]]],
    )
    others["rule"] = (np.cumsum(chosen) - 1)[others["rule"]]
    return rules._replace(conditions=conditions, starts=starts, others=others)


@cache
def settling_kernel() -> Callable[..., None]:
    """Return a kernel that makes failed scores minus infinity, and writes every score's truth."""

    def settle(scores: Any, truths: Any) -> None:
        for rule in range(len(scores)):
            own, own_truths = scores[rule], truths[rule]
            for lane in range(len(own)):
                own_truths[lane] = decay(own[lane])  # NumPy's `exp` is slow where it underflows.
                own[lane] = own[lane] if own[lane] > -FAILURE / 2 else -inf

    return assemble(settle, [MATRIX, MATRIX])


@inlined_part
def score_mixed(rules: Distances, tile: Any, first_score: int, n: int) -> None:
    """Score as `score_distances` does, and then take in the other conditions."""
    score_distances(rules, tile, first_score, n)
    failure, by_minimum = rules.failure, rules.by_minimum
    for index in range(len(rules.others)):
        other = rules.others[index]
        scores, values = tile[first_score + other.rule], tile[other.row]
        a, b, c, d, gap = (
            other.a,
            other.b,
            other.c,
            other.d,
            0.0 if other.holds_if_empty else failure,
        )
        if other.form == CURVE:
            for lane in range(n):
                below, above = min(values[lane] - a, 0.0) * b, max(values[lane] - c, 0.0) * d
                cost = 0.5 * (below * below + above * above)
                scores[lane] = _less(scores[lane], cost, values[lane], gap, by_minimum)
        elif other.form == INTERVAL:
            for lane in range(n):
                cost = 0.0 if (values[lane] >= a) & (values[lane] <= b) else failure
                scores[lane] = _less(scores[lane], cost, values[lane], gap, by_minimum)
        else:
            tables, first, root = rules.tables, int(a), min(failure**0.5, 1e300)
            for lane in range(n):
                # Arithmetic, since the processor could not guess a branch on the category.
                cost = (1.0 - look_up(tables, first, b, values[lane])) * root * root
                scores[lane] = _less(scores[lane], cost, values[lane], gap, by_minimum)


@inlined_part
def _less(score: float, cost: float, value: float, gap: float, by_minimum: bool) -> float:
    cost = cost if value == value else gap
    return min(score, -cost) if by_minimum else score - cost


@inlined_part
def score_distances(rules: Distances, tile: Any, first_score: int, n: int) -> None:
    """Write each rule's log truth into its row of the tile, four conditions to a pass."""
    for rule in range(len(rules.starts) - 1):
        scores, start, stop = tile[first_score + rule], rules.starts[rule], rules.starts[rule + 1]
        for lane in range(n):
            scores[lane] = 0.0
        for index in range(start, stop, 4):
            first = _fetch(rules.conditions, index, stop, tile)
            second = _fetch(rules.conditions, index + 1, stop, tile)
            third = _fetch(rules.conditions, index + 2, stop, tile)
            fourth = _fetch(rules.conditions, index + 3, stop, tile)
            if rules.by_minimum:
                for lane in range(n):
                    a = max(_square(first, lane, True), _square(second, lane, True))
                    b = max(_square(third, lane, True), _square(fourth, lane, True))
                    scores[lane] = min(scores[lane], -0.5 * max(a, b))
            elif rules.one_sided:
                _add_squares(first, second, third, fourth, scores, n, True)
            else:  # Given the constant, the compiler drops the choice of side.
                _add_squares(first, second, third, fourth, scores, n, False)


@inlined_part
def _add_squares(
    first: Any, second: Any, third: Any, fourth: Any, scores: Any, n: int, sided: bool
) -> None:
    for lane in range(n):
        a = _square(first, lane, sided) + _square(second, lane, sided)
        scores[lane] -= 0.5 * (a + (_square(third, lane, sided) + _square(fourth, lane, sided)))


@inlined_part
def _fetch(conditions: Any, index: int, stop: int, tile: Any) -> tuple[Any, float, float, float]:
    """Return a condition's values, centre and rates. Past `stop` it is one that always holds."""
    condition, real = conditions[min(index, stop - 1)], index < stop
    return tile[condition.row], condition.center, condition.below * real, condition.above * real


@inlined_part
def _square(condition: tuple[Any, float, float, float], lane: int, sided: bool) -> float:
    values, center, below, above = condition
    offset = values[lane] - center
    scaled = offset * (below if sided and offset < 0 else above)
    return scaled * scaled
