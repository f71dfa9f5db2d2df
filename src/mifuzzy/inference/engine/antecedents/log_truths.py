"""Logarithms of the truths of any rules, in NumPy: for the rare rows whose truths all underflow."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.kernels import SMALL_LOG
from mifuzzy.logic import formulas
from mifuzzy.logic.algebra import FuzzySet
from mifuzzy.logic.norms import T_CONORMS, T_NORMS, Norm
from mifuzzy.logic.rules import And, Antecedent, Condition, Not, Rule
from mifuzzy.logic.variables import Variable


def log_truths(
    rules: Sequence[Rule],
    inputs: Mapping[str, Variable],
    norms: tuple[str, str],
    instances: NDArray,
) -> NDArray:
    """Return an array of shape (n_rules, n_instances)."""
    columns = dict(zip(inputs, instances.T.astype(float), strict=True))
    known: dict[Condition, NDArray] = {}

    def visit(antecedent: Antecedent) -> NDArray:
        if isinstance(antecedent, Not):
            return _complement(visit(antecedent.part))
        if not isinstance(antecedent, Condition):
            is_and = isinstance(antecedent, And)
            norm = T_NORMS[norms[0]] if is_and else T_CONORMS[norms[1]]
            parts = [*map(visit, antecedent.parts)]
            identity = np.full(len(instances), 0.0 if is_and else -np.inf)
            return reduce(partial(_joined, norm), parts) if parts else identity
        if antecedent not in known:
            values = columns[antecedent.variable]
            logs = _log_membership(inputs[antecedent.variable].set_of(antecedent), values)
            known[antecedent] = np.where(
                np.isnan(values), np.log(1.0 * antecedent.holds_if_empty), logs
            )
        return known[antecedent]

    with np.errstate(all="ignore"):
        return np.array([visit(rule.antecedent) for rule in rules]).reshape(-1, len(instances))


def _log_membership(fuzzy_set: FuzzySet, x: NDArray) -> NDArray:
    stack: list[Any] = []
    for operation, p in fuzzy_set.steps():
        if operation == "not":
            stack.append(_complement(stack.pop()))
        elif operation == "power":
            stack.append(stack.pop() * p[0])
        elif operation is formulas.gaussian:
            stack.append(-formulas.gaussian_distance(x, *p))
        elif operation is formulas.sigmoid_product:
            stack.append(-np.logaddexp(0, p[1] * (p[0] - x)) - np.logaddexp(0, p[3] * (p[2] - x)))
        elif p:
            stack.append(np.log(operation(x, *p)))
        else:
            stack.append(_joined(operation, stack.pop(), stack.pop()))
    return stack.pop()


def _complement(log_truth: NDArray) -> NDArray:
    return np.log(-np.expm1(log_truth))


def _joined(norm: Norm, a: NDArray, b: NDArray) -> NDArray:
    if norm is formulas.minimum or norm is formulas.maximum:
        return norm(a, b)
    if norm is formulas.product:
        return a + b
    if norm is formulas.einstein_product:
        return a + b - np.log1p(np.expm1(a) * np.expm1(b))
    larger, smaller = np.maximum(a, b), np.minimum(a, b)
    shift = np.nan_to_num(np.minimum(larger - SMALL_LOG, 0.0))
    first, second = np.exp(larger - shift), np.exp(smaller - shift)
    if norm in T_CONORMS.values():
        joined = norm(first, np.maximum(second, 1e-300 * (smaller > -np.inf)))
        return np.where(joined == 1, 0.0, np.log(joined) + shift)
    second = np.maximum(second, 1e-300)  # What is left of a T-norm scales with its smaller part.
    return smaller + np.log(norm(first, second) / second)
