"""The engine's lowered forms, as the plain lists that the templates spell out."""

from typing import Any

import numpy as np

from mifuzzy.inference.engine.antecedents import interpreter
from mifuzzy.inference.engine.antecedents.distances import lower_distances
from mifuzzy.inference.engine.consequents.discrete import DiscreteOutput
from mifuzzy.inference.engine.consequents.sugeno import lower_sugeno
from mifuzzy.inference.engine.consequents.tsukamoto import Tsukamoto
from mifuzzy.inference.engine.consequents.votes import Votes
from mifuzzy.inference.engine.kernels import NORMS, T_CONORM_CODES
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.hedges import power_of
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, OnAverage, Some
from mifuzzy.logic.rules import Vote
from mifuzzy.logic.variables import Variable

Context = dict[str, Any]

# The C function of each of the engine's codes.
FUNCTIONS = {code: norm.__name__ for code, norm in enumerate(NORMS)} | {
    T_CONORM_CODES["sum"]: "sum",
    interpreter.TRAPEZOID: "trapezoid",
    interpreter.GAUSSIAN: "gaussian",
    interpreter.SPLINE: "spline",
    interpreter.SEGMENT: "segment",
    interpreter.BELL: "bell",
    interpreter.SIGMOIDS: "sigmoid_product",
    interpreter.DIFFERENCE: "sigmoid_difference",
}


def antecedents(system: FuzzySystem) -> Context:
    """Return distances, whose scores are logarithms, or else instructions, whose are truths."""
    inputs = {variable.name: variable for variable in system.inputs}
    distances = lower_distances(system.rules, inputs, system.conjunction)
    if distances is not None:
        return {"logarithmic": True, "distances": distances, "tables": distances.tables}
    norms = system.conjunction, system.disjunction
    (steps, tables), n_rows = interpreter.lower_instructions(system.rules, inputs, *norms)
    return {"logarithmic": False, "steps": steps.tolist(), "tables": tables, "n_rows": n_rows}


def pooling(system: FuzzySystem) -> list[Context]:
    """Return how each rule pools: by a rank, which is a count or a share, or by a fold."""
    pools = []
    for rule in system.rules:
        pool: Context = {"count": 1, "share": 0.0, "fold": ""}
        match rule.quantifier:
            case AtLeast(count):
                pool["count"] = min(count, 2**31 - 1)
            case AtLeastShare(share):
                pool["share"] = share
            case OnAverage():
                pool["fold"] = "sum"
            case Some(conorm) if conorm != "max":
                pool["fold"] = FUNCTIONS[T_CONORM_CODES[conorm]]
        pools.append(pool)
    return pools


def rivals(system: FuzzySystem) -> list[int]:
    """Return a group for each rule. Under max, only the strongest of a group can be a reason."""
    by_max = system.aggregation == "max" and system.kind in ("mamdani", "classifier")
    groups: dict[Any, int] = {}
    keys = (
        tuple(own.label if isinstance(own, Vote) else own.output for own in rule.consequents)
        if by_max
        else index
        for index, rule in enumerate(system.rules)
    )
    return [groups.setdefault(key, len(groups)) for key in keys]


def consequents(system: FuzzySystem) -> list[Context]:
    """Return what each output needs. Votes have one entry for all their classes."""
    if system.kind == "classifier":
        return [{"entries": Votes(system).tally.entries.tolist()}]
    if system.kind == "mamdani":
        return [_sampled(system, output) for output in system.outputs]
    if system.kind == "tsukamoto":
        return [{"terms": list(map(_inverted, terms))} for terms in Tsukamoto(system).terms]
    lowered = lower_sugeno(system).lowered
    outputs = []
    for first, stop in lowered.outputs[["first", "stop"]].tolist():
        terms = lowered.terms[first:stop]
        start, end = (terms["first"][0], terms["stop"][-1]) if len(terms) else (0, 0)
        outputs.append(
            {"terms": terms, "start": start, "coefficients": lowered.coefficients[start:end]}
        )
    return outputs


def _inverted(term: tuple[int, Any]) -> Context:
    rule, inverse = term
    roots = [None if hedge == "not" else 1 / power_of(hedge) for hedge in inverse.hedges]
    return {"rule": rule, "inverse": inverse, "roots": roots}


def _sampled(system: FuzzySystem, output: Variable) -> Context:
    """Keep each distinct set once, and only the stretch of it that is not 0."""
    discrete = DiscreteOutput(system, output)
    stretches, values, slots = {}, list[float](), []
    for memberships in discrete.memberships or ():
        if id(memberships) not in stretches:
            inside = np.flatnonzero(memberships)
            first, stop = (inside[0], inside[-1] + 1) if len(inside) else (0, 0)
            stretches[id(memberships)] = first, stop, len(values)
            values += memberships[first:stop, 0].tolist()
        slots.append(stretches[id(memberships)])
    return {
        "terms": discrete.levels.entries,
        "points": discrete.points,
        "origin": discrete.origin,
        "slots": slots,
        "memberships": values or [0.0],
    }
