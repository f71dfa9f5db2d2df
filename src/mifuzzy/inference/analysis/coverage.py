"""Running a system over a grid of its inputs: where no rule fires, and what its outputs reach."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import as_bags
from mifuzzy.inference.engine.evaluation import Engine, Results
from mifuzzy.inference.engine.screening import Reader
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.sets import FuzzySet
from mifuzzy.logic.syntax import format_category, format_name
from mifuzzy.logic.variables import Variable

MAX_GAPS = 10  # For each output.
_MAX_PROBES = 200_000
_PROBE_WORK = 200_000_000  # Probes times conditions.
_SLAB_PROBES = 500
_BLOCK = 2_000_000  # Strengths held at once.
_STARTS, _ROUNDS, _TRIES = 8, 40, 32  # Of the search for an extreme.

Box = list[tuple[int, int]]  # The first and the last cell along each input.


@dataclass(frozen=True)
class Gap:
    """Inputs for which no rule gives `output` a value.

    `bounds` holds ``(low, high)`` by input name, and `values` holds categories, with None for an
    empty cell. An input that both leave out may have any value.
    """

    output: str
    bounds: dict[str, tuple[float, float]]
    values: dict[str, tuple[str | None, ...]] = field(default_factory=dict)

    def __str__(self) -> str:
        places = " and ".join(map(self._place, self.bounds | self.values))
        where = f"when {places}" if places else "anywhere"
        return f"Gap: no rule fires for {format_name(self.output)} {where}."

    def _place(self, name: str) -> str:
        words = ["missing" if v is None else format_category(v) for v in self.values.get(name, ())]
        if name in self.bounds:
            low, high = self.bounds[name]
            words.insert(0, f"{low:g}" if low == high else f"between {low:g} and {high:g}")
        more = [f"{len(words) - 8} others"] * (len(words) > 8)
        return f"{format_name(name)} is {' or '.join(words[:8] + more)}"


def cuts_of(variable: Variable, sets: set[FuzzySet]) -> NDArray:
    """Return the ends of a variable's range, and the knots of the sets between them."""
    knots = np.concatenate([fuzzy_set.knots() for fuzzy_set in sets] or [np.zeros(1)])
    low, high = variable.range or variable.training_range or (knots.min(), knots.max())
    return np.union1d(knots.clip(low, high), [low, high])


class _Axis:
    """One input's cells, each tried at one of `probes`.

    Of a number, the even cells are its sets' knots and the odd ones the spans between them. Then
    come the cells that have `names`: groups of categories that no rule tells apart, and a gap.
    """

    def __init__(self, variable: Variable, sets: set[FuzzySet], used: bool) -> None:
        self.name, self.cuts = variable.name, np.empty(0)
        groups: dict[object, list[int]] = {}
        labels = ("no", "yes") if variable.is_yes_no else variable.categories
        truths = np.array([each(np.arange(len(labels))) for each in sets]).reshape(
            len(sets), len(labels)
        )
        for code, column in enumerate(truths.T):
            groups.setdefault(column.tobytes(), []).append(code)
        self.names: list[list[str | None]] = [[labels[c] for c in own] for own in groups.values()]
        probes = [float(own[0]) for own in groups.values()]
        if not labels:
            self.cuts = cuts = cuts_of(variable, sets)[: None if used else 1]
            probes = np.interp(np.arange(2 * len(cuts) - 1) / 2, range(len(cuts)), cuts).tolist()
        if variable.gaps and sets:
            self.names.append([None])
            probes.append(np.nan)
        self.probes, self.n_numbers = np.array(probes), len(probes) - len(self.names)

    def describe(self, first: int, last: int, gap: Gap) -> None:
        """Put a run of cells in a gap's description, unless it is all of them."""
        if last - first + 1 == len(self.probes):
            return
        if first < self.n_numbers:
            ends = self.cuts[[first // 2, (min(last, self.n_numbers - 1) + 1) // 2]]
            gap.bounds[self.name] = float(ends[0]), float(ends[1])
        if last >= self.n_numbers:
            own = self.names[max(first - self.n_numbers, 0) : last - self.n_numbers + 1]
            gap.values[self.name] = tuple(name for group in own for name in group)


class Grid:
    """Every combination of the inputs' cells, or a seeded sample of them, each run as a row."""

    def __init__(self, system: KnowledgeBase) -> None:
        on_rows = tuple(replace(rule, quantifier=None) for rule in system.rules)
        self._system = system.unchecked(rules=on_rows)
        inputs = {variable.name: variable for variable in system.inputs}
        self.sets: dict[str, set[FuzzySet]] = {name: set() for name in inputs}
        for each in {condition for rule in system.rules for condition in rule.conditions}:
            self.sets[each.variable].add(inputs[each.variable].resolve(each.term))
        work = len(system.inputs) + sum(len(rule.conditions) for rule in system.rules)
        self._budget = min(_MAX_PROBES, _PROBE_WORK // work)

    @cached_property
    def exhaustive(self) -> bool:
        """Whether every cell is tried."""
        return prod(len(axis.probes) for axis in self._axes) <= self._budget

    def gaps(self, output: Variable) -> Iterator[Gap]:
        """Grow a box around each cell in which no rule fires for an output."""
        speaks = [any(c.output == output.name for c in r.consequents) for r in self._system.rules]
        cells = _cells(self._whole, self._budget)
        cells = cells[self._silent(cells, speaks)]
        for _ in range(MAX_GAPS):
            if not len(cells):
                return
            box = self._grown(cells[(cells % 2).sum(axis=1).argmax()], speaks)  # Spans first.
            first, last = np.array(box).T
            cells = cells[((cells < first) | (cells > last)).any(axis=1)]
            gap = Gap(output.name, {})
            for axis, side in zip(self._axes, box, strict=True):
                axis.describe(*side, gap)
            yield gap

    def reach(self) -> dict[str, tuple[float, float]]:
        """Return the least and the greatest value of each output where a rule fires."""
        system, found = self._system, {}
        unbounded = {v.name for v in system.inputs if not (v.range or v.training_range)}
        rows = self._rows(_cells(self._whole, self._budget))
        values = self._outputs(rows)
        for column, output in enumerate(system.outputs):
            formulas = (
                getattr(c, "coefficients", ()) for *_, c in system.consequents_of(output.name)
            )
            if any(name in unbounded and slope for own in formulas for name, slope in own):
                continue
            if not np.isnan(own := values[:, column]).all():
                low, high = (self._extreme(rows, own, column, sign) for sign in (-1, 1))
                found[output.name] = low, high
        return found

    def _extreme(self, rows: NDArray, values: NDArray, column: int, sign: int) -> float:
        """Try ever shorter random steps from the best cells, since an extreme may lie between."""
        heights, random = np.fmax(sign * values, -np.inf), np.random.default_rng(0)
        starts = np.argsort(-heights, kind="stable")[:_STARTS]
        rows, heights = rows[starts], heights[starts]
        low, high = np.array([a.cuts[[0, -1]] if len(a.cuts) else (0, 0) for a in self._axes]).T
        for step in 0.25 * 0.75 ** np.arange(_ROUNDS):
            moves = random.normal(size=(_TRIES, *rows.shape)) * step * (high - low)
            moves *= random.random(moves.shape) < 0.7  # A ridge often runs along an input.
            tried = np.where(high > low, np.clip(rows + moves, low, high), rows)
            found = self._outputs(tried.reshape(-1, rows.shape[1]))[:, column]
            found = np.fmax(sign * found.reshape(_TRIES, -1), -np.inf)
            better = found.max(axis=0) > heights
            rows[better] = tried[found.argmax(axis=0), np.arange(len(rows))][better]
            heights = np.maximum(heights, found.max(axis=0))
        return float(sign * heights.max()) + 0.0

    @cached_property
    def _axes(self) -> list[_Axis]:
        used = {variable.name for variable in self._system.used_inputs}
        return [_Axis(v, self.sets[v.name], v.name in used) for v in self._system.inputs]

    @cached_property
    def _whole(self) -> Box:
        return [(0, len(axis.probes) - 1) for axis in self._axes]

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._system)

    def _grown(self, cell: NDArray, speaks: list[bool]) -> Box:
        box = [(int(index), int(index)) for index in cell]
        limit = self._budget if self.exhaustive else min(self._budget, _SLAB_PROBES)
        for axis, (_, last) in enumerate(self._whole):
            for step, stop in ((-1, -1), (1, last + 1)):
                for index in range(cell[axis] + step, stop, step):
                    slab = [*box[:axis], (index, index), *box[axis + 1 :]]
                    if not self._silent(_cells(slab, limit), speaks).all():
                        break
                    box[axis] = (min(box[axis][0], index), max(box[axis][1], index))
        return box

    def _rows(self, cells: NDArray) -> NDArray:
        return np.column_stack([a.probes[i] for a, i in zip(self._axes, cells.T, strict=True)])

    def _outputs(self, rows: NDArray) -> NDArray:
        results = _run(self._engine, rows, "outputs")
        return np.where(results["unfired"], np.nan, results["outputs"])

    def _silent(self, cells: NDArray, speaks: list[bool]) -> NDArray:
        counts = np.array(speaks, bool) & (self._engine.consequents.weights[:, 0] > 0)
        rows, silent = self._rows(cells), np.ones(len(cells), bool)
        # A truth that merely underflows is no gap, since the engine tries again in logarithms.
        for engine in filter(None, [self._engine, self._engine.twin]):
            left = np.flatnonzero(silent)
            for block in np.array_split(left, 1 + len(left) * len(speaks) // _BLOCK):
                if len(block):
                    logs = _run(engine, rows[block], "log_truths")["log_truths"]
                    silent[block] = ~(logs[:, counts] > -np.inf).any(axis=1)
        return silent


def _run(engine: Engine, rows: NDArray, wanted: str) -> Results:
    return engine.run(Reader(as_bags(rows), engine.screen), [wanted], None)


def _cells(box: Box, limit: int) -> NDArray:
    """Return every cell of a box, one to a row, or a seeded sample if it has more than `limit`."""
    first, last = np.array(box).T
    sizes = last - first + 1
    count = prod(sizes.tolist())
    if count > limit:
        return first + np.random.default_rng(0).integers(sizes, size=(limit, len(box)))
    strides = np.cumprod(sizes) // sizes
    return first + np.arange(count)[:, None] // strides % sizes
