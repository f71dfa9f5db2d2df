"""Any rules at all, lowered to instructions that each fill one row of a tile with truths."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.engine.kernels import (
    MAX,
    MIN,
    NORMS,
    PRODUCT,
    SUM,
    T_CONORM_CODES,
    T_NORM_CODES,
    decay,
    inlined_part,
    join,
    look_up,
    part,
)
from mifuzzy.logic import formulas
from mifuzzy.logic.rules import And, Antecedent, Condition, Not, Rule
from mifuzzy.logic.variables import Variable

CONSTANT, NOT, POWER, TRAPEZOID, GAUSSIAN, SPLINE, SEGMENT, BELL, SIGMOIDS, DIFFERENCE = range(
    SUM + 1, SUM + 11
)
# LOOK_UP reads a category's code in the table at `a`, for `b` categories. IF_EMPTY gives `a` where
# the right row is NaN, and otherwise the left row.
LOOK_UP, IF_EMPTY = DIFFERENCE + 1, DIFFERENCE + 2
_SHAPES = {
    formulas.trapezoid: TRAPEZOID,
    formulas.gaussian: GAUSSIAN,
    formulas.spline: SPLINE,
    formulas.segment: SEGMENT,
    formulas.bell: BELL,
    formulas.sigmoid_product: SIGMOIDS,
    formulas.sigmoid_difference: DIFFERENCE,
}
_CODES: dict[Any, int] = {"not": NOT, "power": POWER, **_SHAPES}
_CODES |= {norm: code for code, norm in enumerate(NORMS)}

# Row `target` becomes the operation `code` of rows `left` and `right`, with parameters a to d.
INSTRUCTION = np.dtype(
    [(name, "i8") for name in ("code", "target", "left", "right")] + [(p, "f8") for p in "abcd"],
    align=True,
)


class Instructions(NamedTuple):
    """Lowered rules, and the tables of their conditions on categories, end to end."""

    steps: NDArray
    tables: NDArray


class _Writer:
    """Writes instructions, working out each distinct condition once."""

    def __init__(self, inputs: Mapping[str, Variable], n_rows: int, norms: tuple[int, int]) -> None:
        self.inputs, self.n_rows, self.norms = inputs, n_rows, norms
        self.instructions: list[tuple[Any, ...]] = []
        self.rows = {name: row for row, name in enumerate(inputs)}
        self.known: dict[Condition, int] = {}
        self.tables: list[float] = []

    def emit(self, code: int, target: int | None, left: int, right: int, *parameters: float) -> int:
        if target is None:
            target, self.n_rows = self.n_rows, self.n_rows + 1
        self.instructions.append((code, target, left, right, *parameters, 0, 0, 0, 0)[:8])
        return target

    def condition(self, condition: Condition) -> int:
        if condition not in self.known:
            variable, value = self.inputs[condition.variable], self.rows[condition.variable]
            if variable.categories:
                first, count = len(self.tables), len(variable.categories)
                self.tables += variable.table_of(condition).tolist()
                row = self.emit(LOOK_UP, None, value, value, first, count)
            else:
                row = self.membership(variable, condition)
            if variable.gaps:
                self.emit(IF_EMPTY, row, row, value, float(condition.holds_if_empty))
            self.known[condition] = row
        return self.known[condition]

    def membership(self, variable: Variable, condition: Condition) -> int:
        value, stack = self.rows[variable.name], list[int]()
        for operation, parameters in variable.set_of(condition).steps():
            if (code := _CODES.get(operation)) is None:
                raise MifuzzyError(
                    f"A set of {variable.name!r} has a formula that the engine does not know. "
                    "Build it from the usual sets, or as a PiecewiseLinear."
                )
            if operation in _SHAPES:
                stack.append(self.emit(code, None, value, value, *parameters))
            else:
                right = stack.pop() if code <= SUM else stack[-1]
                self.emit(code, stack[-1], stack[-1], right, *parameters)
        return stack.pop()

    def antecedent(self, antecedent: Antecedent, target: int | None = None) -> int:
        if isinstance(antecedent, Condition):
            row = self.condition(antecedent)
            return row if target is None else self.emit(MAX, target, row, row)
        if isinstance(antecedent, Not):
            row = self.antecedent(antecedent.part)
            return self.emit(NOT, target, row, row)
        is_and, parts = isinstance(antecedent, And), antecedent.parts
        if len(parts) == 1:
            return self.antecedent(parts[0], target)
        if not parts:
            return self.emit(CONSTANT, target, 0, 0, float(is_and))
        row, *others = map(self.antecedent, parts)
        for other in others:
            row = target = self.emit(self.norms[not is_and], target, row, other)
        return row


def lower_instructions(
    rules: Sequence[Rule], inputs: Mapping[str, Variable], conjunction: str, disjunction: str
) -> tuple[Instructions, int]:
    """Return instructions for a tile whose top rows are `inputs`, and the rows that it needs."""
    norms = T_NORM_CODES[conjunction], T_CONORM_CODES[disjunction]
    writer = _Writer(inputs, len(inputs) + len(rules), norms)
    for target, rule in enumerate(rules, len(inputs)):
        writer.antecedent(rule.antecedent, target)
    return Instructions(
        np.array(writer.instructions, INSTRUCTION), np.array(writer.tables)
    ), writer.n_rows


@inlined_part
def score_instructions(rules: Instructions, tile: Any, first_score: int, n: int) -> None:
    """Write each rule's truth into its row of the tile."""
    for index in range(len(rules.steps)):
        step = rules.steps[index]
        code, a, b, c, d = step.code, step.a, step.b, step.c, step.d
        target, left, right = tile[step.target], tile[step.left], tile[step.right]
        if code == MIN:
            for lane in range(n):
                target[lane] = min(left[lane], right[lane])
        elif code == PRODUCT:
            for lane in range(n):
                target[lane] = left[lane] * right[lane]
        elif code == MAX:
            for lane in range(n):
                target[lane] = max(left[lane], right[lane])
        elif code == TRAPEZOID:
            for lane in range(n):
                target[lane] = formulas.trapezoid(left[lane], a, b, c, d)
        elif code == GAUSSIAN:
            for lane in range(n):
                target[lane] = decay(-formulas.gaussian_distance(left[lane], a, b, c, d))
        elif code == LOOK_UP:
            for lane in range(n):
                target[lane] = look_up(rules.tables, int(a), b, left[lane])
        else:
            for lane in range(n):
                target[lane] = _rarer_step(code, left[lane], right[lane], a, b, c, d)


@part
def _rarer_step(code: int, x: float, other: float, a: float, b: float, c: float, d: float) -> float:
    if code <= SUM:
        return join(code, x, other)
    if code == NOT:
        return 1.0 - x
    if code == IF_EMPTY:
        return x if other == other else a
    if code == POWER:
        return x * x if a == 2 else x**a
    if code == SPLINE:
        return formulas.spline(x, a, b, c, d)
    if code == SEGMENT:
        return formulas.segment(x, a, b, c, d)
    if code == BELL:
        return formulas.bell(x, a, b, c, d)
    if code == SIGMOIDS:
        return formulas.sigmoid_product(x, a, b, c, d)
    if code == DIFFERENCE:
        return formulas.sigmoid_difference(x, a, b, c, d)
    return a
