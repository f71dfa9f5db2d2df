"""How much each rule adds to a prediction."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.inference.engine import Engine
from mifuzzy.inference.explanation import Explanation
from mifuzzy.inference.tabulation import implied_sets
from mifuzzy.logic.algebra import FuzzySet
from mifuzzy.logic.sets import Singleton

if TYPE_CHECKING:
    from mifuzzy.inference.system import FuzzySystem


def explain(engine: Engine, bags: Bags, n_jobs: int | None) -> Explanation:
    """Evaluate bags, and work out the contributions and the leading rule of each."""
    system, decision = engine.system, engine.system.decision
    wanted = ["outputs", "strengths", "log_strengths", "witnesses"]
    results = engine.run(bags, wanted + ["probabilities"] * (decision is not None), n_jobs)
    logs, outputs = results["log_strengths"], results["outputs"]
    if decision is None:
        predictions = outputs[:, 0] if outputs.shape[1] == 1 else outputs
        shares, effects = _output_effects(engine, bags, logs, 0)
        pulls = np.abs(effects) if system.defuzzifier == "weighted_sum" else np.ones_like(effects)
    else:
        chosen = decision.choose(results["probabilities"])
        predictions = decision.labels(chosen)
        shares, pulls = logs, _class_effects(engine, bags, logs, chosen)
        effects = pulls
    with np.errstate(divide="ignore", invalid="ignore"):
        # In logarithms, so that a rule still leads when every strength underflows.
        ranking = np.where(pulls > 0, shares + np.log(pulls), -np.inf)
    leading = np.column_stack([np.full(len(logs), -np.inf), ranking]).argmax(axis=1) - 1
    return Explanation.of(
        system, bags, results, predictions, np.exp(shares) * effects + 0.0, leading
    )


def _class_effects(engine: Engine, bags: Bags, logs: NDArray, chosen: NDArray) -> NDArray:
    """Return how far a unit of strength lifts the chosen class's score over the others' mean."""
    system, decision = engine.system, engine.system.deciding
    count = len(decision.classes)
    towards = (np.eye(count) * count - 1) / max(count - 1, 1) if count > 1 else np.ones((1, 1))
    towards = towards * np.asarray(decision.slope or 1.0)  # By chosen class, then by voted class.
    if engine.conclusions.votes is not None:
        votes, entries = np.zeros((count, len(system.rules))), engine.conclusions.votes.entries
        np.add.at(votes, (entries["slot"], entries["source"]), entries["weight"])
        return (towards @ votes)[chosen]
    effects, names = np.zeros(logs.shape), [output.name for output in system.outputs]
    for column, source in enumerate(decision.sources):
        if source is not None:
            shares, values = _output_effects(engine, bags, logs, names.index(source))
            if system.kind == "mamdani":
                values = _centers(system, names.index(source))
            with np.errstate(invalid="ignore", over="ignore"):
                per_strength = np.nan_to_num(np.exp(shares - logs)) * values
            effects += towards[chosen, column, None] * per_strength
    return effects


def _output_effects(
    engine: Engine, bags: Bags, logs: NDArray, column: int
) -> tuple[NDArray, NDArray]:
    """Return the logarithm of each rule's weight in one output, and the value that it weighs."""
    system = engine.system
    shares, values = np.full(logs.shape, -np.inf), np.zeros(logs.shape)
    if system.kind == "mamdani":
        rules = [rule for rule, _ in implied_sets(system, system.outputs[column])[1]]
        shares[:, rules], values[:, rules] = logs[:, rules], 1.0
        return shares, values
    compiled: Any = engine.conclusions.compiled
    sugeno, output = compiled.lowered, compiled.lowered.outputs[column]
    inputs = np.empty((len(bags), 0))
    if compiled.reads_inputs:
        inputs = bags.read(0, len(bags))
        inputs = np.where(np.isnan(inputs), engine.screen.fills, inputs)
    for term in sugeno.terms[output["first"] : output["stop"]]:
        own, rule = sugeno.coefficients[term["first"] : term["stop"]], term["rule"]
        share = logs[:, rule] * term["power"]
        value = term["constant"] + (inputs[:, own["row"]] * own["value"]).sum(axis=1)
        # A rule that concludes twice about one output weighs both values.
        shares[:, rule], before = np.logaddexp(shares[:, rule], share), values[:, rule]
        with np.errstate(invalid="ignore"):
            values[:, rule] = before + (value - before) * np.nan_to_num(
                np.exp(share - shares[:, rule])
            )
    if sugeno.averaged:
        shares -= np.nan_to_num(np.logaddexp.reduce(shares, axis=1, keepdims=True), neginf=0.0)
    return shares, values


def _centers(system: "FuzzySystem", column: int) -> NDArray:
    """Return the centre of the set that each rule concludes about a Mamdani output."""
    output, centers = system.outputs[column], np.zeros(len(system.rules))
    sets, conclusions = implied_sets(system, output)
    of_sets = [_center(fuzzy_set, output.range) for fuzzy_set in sets]
    for rule, index in conclusions:
        centers[rule] = of_sets[index]
    return centers


def _center(fuzzy_set: FuzzySet, bounds: tuple[float, float] | None) -> float:
    if isinstance(fuzzy_set, Singleton) or bounds is None:
        return float(fuzzy_set.knots()[0])
    x = np.union1d(np.linspace(*bounds, 1001), np.clip(fuzzy_set.knots(), *bounds))
    area = np.trapezoid(fuzzy_set(x), x)
    return float(np.trapezoid(fuzzy_set(x) * x, x) / area) if area else 0.0
