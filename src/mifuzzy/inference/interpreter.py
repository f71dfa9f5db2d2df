"""Any rules at all, lowered to instructions that each fill one row of a tile with truths."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.compiled import (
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
    part,
)
from mifuzzy.logic import formulas
from mifuzzy.logic.rules import And, Antecedent, Condition, Not, Rule
from mifuzzy.logic.variables import Variable

CONSTANT, NOT, POWER, TRAPEZOID, GAUSSIAN, SPLINE, SEGMENT, BELL, SIGMOIDS, DIFFERENCE = range(
    SUM + 1, SUM + 11
)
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


class _Writer:
    """Writes instructions, working out each distinct condition once."""

    def __init__(self, inputs: Mapping[str, Variable], n_rows: int, norms: tuple[int, int]) -> None:
        self.inputs, self.n_rows, self.norms = inputs, n_rows, norms
        self.instructions: list[tuple[Any, ...]] = []
        self.rows = {name: row for row, name in enumerate(inputs)}
        self.known: dict[tuple[Any, ...], int] = {}

    def emit(self, code: int, target: int | None, left: int, right: int, *parameters: float) -> int:
        if target is None:
            target, self.n_rows = self.n_rows, self.n_rows + 1
        self.instructions.append((code, target, left, right, *parameters, 0, 0, 0, 0)[:8])
        return target

    def condition(self, condition: Condition) -> int:
        key = condition.variable, condition.term, condition.hedges
        if key not in self.known:
            value, stack = self.rows[condition.variable], list[int]()
            fuzzy_set = self.inputs[condition.variable].resolve(condition.term)
            for operation, parameters in fuzzy_set.hedged(*condition.hedges).steps():
                if (code := _CODES.get(operation)) is None:
                    raise MifuzzyError(
                        f"A set of {condition.variable!r} has a formula that the engine does not "
                        "know. Build it from the usual sets, or as a PiecewiseLinear."
                    )
                if operation in _SHAPES:
                    stack.append(self.emit(code, None, value, value, *parameters))
                else:
                    right = stack.pop() if code <= SUM else stack[-1]
                    self.emit(code, stack[-1], stack[-1], right, *parameters)
            self.known[key] = stack.pop()
        return self.known[key]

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
) -> tuple[NDArray, int]:
    """Return instructions for a tile whose top rows are `inputs`, and the rows that it needs."""
    norms = T_NORM_CODES[conjunction], T_CONORM_CODES[disjunction]
    writer = _Writer(inputs, len(inputs) + len(rules), norms)
    for target, rule in enumerate(rules, len(inputs)):
        writer.antecedent(rule.antecedent, target)
    return np.array(writer.instructions, INSTRUCTION), writer.n_rows


@inlined_part
def score_instructions(instructions: Any, tile: Any, first_score: int, n: int) -> None:
    """Write each rule's truth into its row of the tile."""
    for index in range(len(instructions)):
        step = instructions[index]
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
        else:
            for lane in range(n):
                target[lane] = _rarer_step(code, left[lane], right[lane], a, b, c, d)


@part
def _rarer_step(code: int, x: float, other: float, a: float, b: float, c: float, d: float) -> float:
    if code <= SUM:
        return join(code, x, other)
    if code == NOT:
        return 1.0 - x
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
