"""Faults in a rule base: gaps in its coverage, rules that never fire, and contradictions."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.analysis.reasoning import Matcher
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.quantifiers import Some
from mifuzzy.logic.rules import Antecedent, Conclusion, Condition, Linear, Not, Rule, Vote
from mifuzzy.logic.sets import FuzzySet, GaussianSides, Singleton, Trapezoid
from mifuzzy.logic.syntax import format_name
from mifuzzy.logic.variables import Variable

MAX_GAPS = 10  # For each output.
_MAX_PROBES = 200_000
_PROBE_WORK = 200_000_000  # Probes times conditions.
_SLAB_PROBES = 500
_BLOCK = 2_000_000  # Strengths held at once.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Gap:
    """Inputs for which no rule gives `output` a value.

    `bounds` holds ``(low, high)`` by input name. An input that it leaves out may have any value.
    """

    output: str
    bounds: dict[str, tuple[float, float]]

    def __str__(self) -> str:
        places = " and ".join(
            f"{format_name(name)} is "
            + (f"{low:g}" if low == high else f"between {low:g} and {high:g}")
            for name, (low, high) in self.bounds.items()
        )
        where = f"when {places}" if places else "anywhere"
        return f"Gap: no rule fires for {format_name(self.output)} {where}."


@dataclass(frozen=True)
class Contradiction:
    """Two rules, by number, with the same premise and different conclusions about `output`."""

    first: int
    second: int
    output: str

    def __str__(self) -> str:
        return (
            f"Contradiction: rules {self.first} and {self.second} have the same premise "
            f"but disagree about {format_name(self.output)}."
        )


@dataclass(frozen=True)
class Findings:
    """What `FuzzySystem.check` found. Print it to read it.

    Attributes
    ----------
    gaps : tuple of Gap
        At most 10 for each output.
    never_fire : tuple of int
        Rules whose strength is 0 throughout the inputs' ranges.
    out_of_range : tuple of int
        Mamdani rules that conclude a set which is 0 throughout its output's range.
    contradictions : tuple of Contradiction
    exhaustive : bool
        False if the inputs have too many combinations, and gaps were sought in a sample of them.
    """

    gaps: tuple[Gap, ...]
    never_fire: tuple[int, ...]
    out_of_range: tuple[int, ...]
    contradictions: tuple[Contradiction, ...]
    exhaustive: bool

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not (self.gaps or self.never_fire or self.out_of_range or self.contradictions)

    def __str__(self) -> str:
        dead = [f"Rule {number} never fires." for number in self.never_fire]
        dead += [f"Rule {n} concludes a set outside its output's range." for n in self.out_of_range]
        lines = [*map(str, self.gaps), *dead, *map(str, self.contradictions)]
        lines = lines or ["No gaps, no rules that never fire, and no contradictions."]
        sampled = ["Gaps were sought in a sample of the inputs' combinations."]
        return "\n".join(lines if self.exhaustive else lines + sampled)


def check_system(system: KnowledgeBase) -> Findings:
    """Look for gaps in coverage, rules that never fire, and rules that contradict each other."""
    sets = _sets_in_use(system)
    ranged = any(variable.range for variable in system.inputs)
    # Gaussians are nowhere 0, and with no range there is no place that they were meant to cover.
    learned = not ranged and all(isinstance(s, GaussianSides) for v in sets.values() for s in v)
    search = None if learned else _GapSearch(system, sets)
    return Findings(
        tuple(gap for output in system.outputs for gap in search.gaps(output)) if search else (),
        _never_fire(system),
        _out_of_range(system),
        tuple(_contradictions(system)),
        exhaustive=search is None or search.exhaustive,
    )


def _sets_in_use(system: KnowledgeBase) -> dict[str, set[FuzzySet]]:
    inputs = {variable.name: variable for variable in system.inputs}
    sets: dict[str, set[FuzzySet]] = {name: set() for name in inputs}
    for condition in {condition for rule in system.rules for condition in rule.conditions}:
        sets[condition.variable].add(inputs[condition.variable].resolve(condition.term))
    return sets


class _GapSearch:
    """Runs the rules on a grid of cells, and grows a box around each cell where none fires.

    Along an input, even cells are its sets' knots and odd cells are the spans between them.
    """

    def __init__(self, system: KnowledgeBase, sets: dict[str, set[FuzzySet]]) -> None:
        on_rows = [replace(rule, quantifier=None) for rule in system.rules]
        self._system = system.replace(rules=on_rows)  # type: ignore[attr-defined]
        self._cuts = [_cuts(variable, sets[variable.name]) for variable in system.inputs]
        self._probes = [
            np.interp(np.arange(2 * len(c) - 1) / 2, range(len(c)), c) for c in self._cuts
        ]
        self._whole = [(0, len(probes) - 1) for probes in self._probes]
        work = len(system.inputs) + sum(len(rule.conditions) for rule in system.rules)
        self._budget = min(_MAX_PROBES, _PROBE_WORK // work)
        self.exhaustive = prod(map(len, self._probes)) <= self._budget

    def gaps(self, output: Variable) -> Iterator[Gap]:
        speaks = [any(c.output == output.name for c in r.consequents) for r in self._system.rules]
        cells = _cells(self._whole, self._budget)
        cells = cells[self._silent(cells, speaks)]
        for _ in range(MAX_GAPS):
            if not len(cells):
                return
            box = self._grown(cells[(cells % 2).sum(axis=1).argmax()], speaks)  # Spans first.
            first, last = np.array(box).T
            cells = cells[((cells < first) | (cells > last)).any(axis=1)]
            sides = zip(self._system.inputs, self._cuts, box, self._whole, strict=True)
            bounds = {
                variable.name: (float(cuts[side[0] // 2]), float(cuts[(side[1] + 1) // 2]))
                for variable, cuts, side, whole in sides
                if side != whole
            }
            yield Gap(output.name, bounds)

    def _grown(self, cell: NDArray, speaks: list[bool]) -> list[tuple[int, int]]:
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

    def _silent(self, cells: NDArray, speaks: list[bool]) -> NDArray:
        rows = np.column_stack([p[i] for p, i in zip(self._probes, cells.T, strict=True)])
        blocks = np.array_split(rows, min(len(rows), 1 + len(rows) * len(speaks) // _BLOCK))
        fired = [self._system.strengths(block)[:, speaks].any(axis=1) for block in blocks]
        return ~np.concatenate(fired)


def _cuts(variable: Variable, sets: set[FuzzySet]) -> NDArray:
    if not sets:
        return np.array([variable.range[0] if variable.range else 0.0])
    knots = np.concatenate([fuzzy_set.knots() for fuzzy_set in sets])
    low, high = variable.range or (knots.min(), knots.max())
    return np.union1d(knots.clip(low, high), [low, high])


def _cells(box: list[tuple[int, int]], limit: int) -> NDArray:
    """Return every cell of a box, one to a row, or a seeded sample if it has more than `limit`."""
    first, last = np.array(box).T
    sizes = last - first + 1
    count = prod(sizes.tolist())
    if count > limit:
        return first + np.random.default_rng(0).integers(sizes, size=(limit, len(box)))
    strides = np.cumprod(sizes) // sizes
    return first + np.arange(count)[:, None] // strides % sizes


def _never_fire(system: KnowledgeBase) -> tuple[int, ...]:
    ranges = {
        variable.name: Trapezoid(*sorted(variable.range * 2))
        for variable in system.inputs
        if variable.range
    }
    matcher = Matcher(system, ranges)
    return tuple(
        number
        for number, rule in enumerate(system.rules)
        if not rule.weight or matcher.truth(rule.antecedent) <= _ROUNDING
    )


def _out_of_range(system: KnowledgeBase) -> tuple[int, ...]:
    found: set[int] = set()
    for output in system.outputs if system.kind == "mamdani" else ():
        sets, pairs = system.implied_sets(output)
        # Singletons alone are masses, which count wherever they are.
        if output.range and not all(isinstance(fuzzy_set, Singleton) for fuzzy_set in sets):
            seen = [fuzzy_set(_cuts(output, {fuzzy_set})).any() for fuzzy_set in sets]
            found.update(rule for rule, position in pairs if not seen[position])
    return tuple(sorted(found))


def _contradictions(system: KnowledgeBase) -> Iterator[Contradiction]:
    inputs = {variable.name: variable for variable in system.inputs}
    # For each premise and output: the first rule to reach each distinct conclusion.
    reached: dict[Hashable, dict[Hashable, int]] = {}
    for number, rule in enumerate(system.rules):
        premise = (rule.quantifier or Some(), _canonical(rule.antecedent, inputs))
        for output in system.outputs:
            if rule.weight and (verdict := _verdict(rule, output)):
                verdicts = reached.setdefault((premise, output.name), {})
                if verdicts.setdefault(verdict, number) == number and len(verdicts) > 1:
                    yield Contradiction(next(iter(verdicts.values())), number, output.name)


def _canonical(antecedent: Antecedent, inputs: dict[str, Variable]) -> Hashable:
    """Return a key that ignores the order of parts and the names of terms."""
    if isinstance(antecedent, Condition):
        fuzzy_set = inputs[antecedent.variable].resolve(antecedent.term)
        return antecedent.variable, fuzzy_set, antecedent.hedges
    parts = (antecedent.part,) if isinstance(antecedent, Not) else antecedent.parts
    return type(antecedent).__name__, frozenset(_canonical(part, inputs) for part in parts)


def _verdict(rule: Rule, output: Variable) -> frozenset[Any]:
    """Return what a rule says for an output. A vote against one class is compatible with any."""
    said: list[Any] = []
    for part in (part for part in rule.consequents if part.output == output.name):
        if isinstance(part, Conclusion):
            said.append((output.resolve(part.term), part.hedges))
        elif isinstance(part, Linear):
            said.append((part.constant, frozenset(part.coefficients)))
        elif isinstance(part, Vote) and part.weight > 0:
            said.append(part.label)
    return frozenset(said)
