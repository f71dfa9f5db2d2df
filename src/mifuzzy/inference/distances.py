"""Rules that are conjunctions of Gaussians, scored by distance: the path of learned systems.

A score here is the logarithm of a truth, so that hundreds of conditions cannot underflow.
"""

from collections.abc import Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.compiled import inlined_part
from mifuzzy.logic.rules import And, Condition, Rule
from mifuzzy.logic.sets import Above, Below, Gaussian
from mifuzzy.logic.variables import Variable

# `below` and `above` are one over the width on that side of the centre, or 0 where it is flat.
CONDITION = np.dtype(
    [("row", "i8"), ("center", "f8"), ("below", "f8"), ("above", "f8")], align=True
)


class Distances(NamedTuple):
    """Lowered rules. Rule `r` has the conditions `starts[r]` to `starts[r + 1]`."""

    conditions: NDArray
    starts: NDArray
    by_minimum: bool
    one_sided: bool  # Whether any condition may be.


def lower_distances(
    rules: Sequence[Rule], inputs: Mapping[str, Variable], conjunction: str
) -> Distances | None:
    """Lower rules for a tile whose top rows are `inputs`; None if they are of another form."""
    parts = [r.antecedent.parts if type(r.antecedent) is And else (r.antecedent,) for r in rules]
    leaves: list[Any] = list(chain.from_iterable(parts))
    if conjunction not in ("min", "product") or set(map(type, leaves)) - {Condition}:
        return None
    sets = [inputs[c.variable].terms[c.term] if isinstance(c.term, str) else c.term for c in leaves]
    if set(map(type, sets)) - {Gaussian, Above, Below} or any(map(attrgetter("hedges"), leaves)):
        return None

    def column(name: str) -> NDArray:
        return np.fromiter(map(attrgetter(name), sets), float, len(sets))

    rows = {name: row for row, name in enumerate(inputs)}
    conditions, widths = np.empty(len(leaves), CONDITION), column("width")
    conditions["row"] = [rows[leaf.variable] for leaf in leaves]
    conditions["center"] = column("center")
    conditions["below"] = column("falls_below") / widths
    conditions["above"] = column("falls_above") / widths
    starts = np.cumsum([0, *map(len, parts)], dtype=np.int64)
    one_sided = bool((conditions["below"] != conditions["above"]).any())
    return Distances(conditions, starts, conjunction == "min", one_sided)


def choose_rules(rules: Distances, chosen: NDArray) -> Distances:
    """Return the rules that a mask picks."""
    counts = np.diff(rules.starts)
    starts = np.cumsum([0, *counts[chosen]], dtype=np.int64)
    return rules._replace(conditions=rules.conditions[np.repeat(chosen, counts)], starts=starts)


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
