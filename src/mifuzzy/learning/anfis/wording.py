"""Between the arrays of least squares and rules in the data's own names and units."""

from math import floor, log10

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.system import FuzzySystem
from mifuzzy.learning.anfis.rows import SLOT, Premises, Rows
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.logic.rounding import round_condition
from mifuzzy.logic.rules import And, Condition, Linear, Rule
from mifuzzy.logic.sets import Above, Below, Gaussian
from mifuzzy.logic.variables import Variable

_SETS = {0: Gaussian, 1: Above, -1: Below}
_IDLE = 0.01  # A condition whose distance stays under this is always true.


def read_premises(system: FuzzySystem, scaling: Scaling, most: int | None) -> Premises:
    """Return the conjunctions of a system that was learned on the same inputs."""
    features = {system.inputs[column].name: f for f, column in enumerate(scaling.columns)}
    sides, slots = {kind: side for side, kind in _SETS.items()}, []
    fixed: list[list[Condition]] = []
    for index, rule in enumerate(system.rules):
        fixed.append([])
        for own in rule.conditions:
            f = features[own.variable]
            fails_on_gaps = system.inputs[scaling.columns[f]].gaps and not own.or_missing
            if not isinstance(own.term, Gaussian | Above | Below) or own.hedges or fails_on_gaps:
                fixed[-1].append(own)
                continue
            center = (own.term.center - scaling.means[f]) / scaling.deviations[f]
            rate = scaling.deviations[f] / own.term.width
            slots.append((index, f, sides[type(own.term)], center, rate))
    inputs = {variable.name: variable for variable in system.inputs}
    if all(any(_can_fail(own, inputs[own.variable]) for own in rule) for rule in fixed):
        fixed.append([])  # A sum has its bias for rows that no rule covers, but an average has not.
        if most is not None and len(fixed) > most:
            slots = [slot for slot in slots if slot[0] < most - 1]
            del fixed[-2]
    return Premises(np.array(slots, SLOT), tuple(map(tuple, fixed)))


def _can_fail(condition: Condition, variable: Variable) -> bool:
    """Tell whether a condition can be wholly false."""
    crisp = variable.resolve(condition.term).crisp
    return crisp or (variable.gaps and not condition.holds_if_empty)


def _rounded(slot: np.void, scaling: Scaling) -> tuple[float, float]:
    mean, deviation = scaling.means[slot["feature"]], scaling.deviations[slot["feature"]]
    return round_condition(mean + deviation * slot["center"], deviation / slot["rate"])


def as_printed(premises: Premises, rows: Rows, scaling: Scaling) -> Premises:
    """Drop idle conditions, round the others, and keep one of any rules that are then the same."""
    reach = np.abs(rows.offsets(premises.slots)).max(axis=1, initial=0) * premises.slots["rate"]
    slots = np.sort(premises.slots[reach**2 / 2 > _IDLE], order=["rule", "feature"])
    for slot in slots:
        center, width = _rounded(slot, scaling)
        mean, deviation = scaling.means[slot["feature"]], scaling.deviations[slot["feature"]]
        slot["center"], slot["rate"] = (center - mean) / deviation, deviation / width
    shares = rows.shares(premises._replace(slots=slots))
    directions = shares / np.linalg.norm(shares, axis=1, keepdims=True)
    repeats = np.tril(directions @ directions.T > 1 - 1e-5, -1).any(axis=1)
    kept = np.flatnonzero(~repeats & (shares.max(axis=1) > 1e-6))
    slots = slots[np.isin(slots["rule"], kept) & (len(kept) > 1)]
    slots["rule"] = kept.searchsorted(slots["rule"])
    return Premises(slots, tuple(premises.fixed[rule] * (len(kept) > 1) for rule in kept))


def write_rules(
    premises: Premises, rows: Rows, scaling: Scaling, formulas: list[list[Linear]]
) -> list[Rule]:
    """Return rules with the formulas of each output."""
    rules, slots = [], premises.slots
    for index, consequents in enumerate(zip(*formulas, strict=True)):
        conditions = list(premises.fixed[index])
        for slot in slots[slots["rule"] == index]:
            variable = rows.inputs[scaling.columns[slot["feature"]]]
            shape = _SETS[slot["side"]](*_rounded(slot, scaling))
            conditions.append(Condition(variable.name, shape, (), variable.gaps))
        rules.append(Rule(And(tuple(conditions)), consequents))
    return rules


def write_formula(output: str, line: NDArray, rows: Rows, linear: Scaling, step: float) -> Linear:
    """Return a line in the features' own units, each number rounded by about `step` of output."""
    slopes = list(
        map(_to_step, line[:-1] / linear.deviations, step / linear.deviations, strict=True)
    )
    # The constant makes up for the rounded slopes, which matters far from the origin.
    constant = _to_step(line[-1] - linear.means @ slopes, step)
    pairs = zip((rows.inputs[column].name for column in linear.columns), slopes, strict=True)
    return Linear(output, constant, tuple(pair for pair in pairs if pair[1]))


def _to_step(value: float, step: float) -> float:
    return round(float(value), -floor(log10(step))) + 0.0


def importances(
    premises: Premises, lines: NDArray, rows: Rows, scaling: Scaling, linear: NDArray
) -> NDArray:
    """Return each input's share in how much the scores change when its column is shuffled."""
    rows = rows[np.arange(len(rows.roots)) % (len(rows.roots) // 512 + 1) == 0]
    order, shares = np.random.default_rng(0).permutation(len(rows.roots)), rows.shares(premises)
    names, changes = [variable.name for variable in rows.inputs], np.zeros(len(rows.inputs))
    moves = (lines.transpose(0, 2, 1) @ shares) * (rows.terms[:, order] - rows.terms)
    changes[scaling.columns[linear]] = moves[:, :-1].std(axis=(0, 2))
    in_conditions = {names.index(own.variable) for fixed in premises.fixed for own in fixed}
    columns = np.arange(len(names)), scaling.columns, np.r_[scaling.columns[linear], -1]
    for column in in_conditions.union(scaling.columns[premises.slots["feature"]].tolist()):
        cells, scaled, terms = (
            np.where(own[:, None] == column, array[:, order], array)
            for own, array in zip(columns, (rows.cells, rows.scaled, rows.terms), strict=True)
        )
        moved = Rows(rows.inputs, cells, scaled, terms, rows.targets, rows.roots)
        after = moved.scores(moved.shares(premises), lines)
        changes[column] = (after - rows.scores(shares, lines)).std()
    return changes / (changes.sum() or 1.0)
