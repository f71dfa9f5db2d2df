"""What each rule speaks for, and how strongly it must fire to be said to hold."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from mifuzzy.evaluation.conditions import SHORT_RULE
from mifuzzy.evaluation.examples import number_text
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.printing import rule_phrases
from mifuzzy.logic.rules import Conclusion, Linear, Rule, Vote
from mifuzzy.logic.variables import Variable

_HALF_TRUE = 0.5
_UNUSUAL = 1.5  # Times a rule's usual strength.
_TELLING = 2.0  # In log odds: evidence of about seven to one.


def classes_spoken_for(
    system: FuzzySystem, rules: Sequence[Rule] | None = None
) -> NDArray[np.intp]:
    """Return the position of the one class that each rule favours most, or -1 if there is none."""
    if system.decision is None:
        return np.full(len(system.rules), -1)
    effects = _effects(system, system.rules if rules is None else rules)
    alone = (effects == effects.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return np.where(alone, effects.argmax(axis=1), -1)


def holding_strengths(system: FuzzySystem) -> NDArray:
    """Return the strength from which each rule holds for a bag.

    That is where it is half true. But a product of hundreds of truths never comes near 1, and is
    weighted to make up for it. So a learned rule also holds once it alone would carry a typical
    bag to its class, with telling evidence. For a long rule, or one that predicts a number, a
    strength well above its usual one is telling enough. A long rule so broad that a typical bag
    makes it over half true holds only from that usual strength. Where the strongest concept
    decides, a learned rule holds from exactly the strength at which it gives its class.
    """
    weights = np.array([rule.weight for rule in system.rules])
    usual = np.array([rule.usual_strength for rule in system.rules], float)
    decision, truths = system.decision, np.full(len(weights), _HALF_TRUE)
    if decision is None:
        truths = np.fmin(truths, np.maximum(_UNUSUAL * usual, _HALF_TRUE / 2))
    elif decision.link == "softmax" and len(weights):
        effects, own = _effects(system, system.rules) * weights[:, None], classes_spoken_for(system)
        join = (np.add if system.aggregation == "sum" else np.maximum).reduce
        typical = np.asarray(decision.bias or 0.0) + join(effects * usual[:, None], axis=0)
        for number in np.flatnonzero((own >= 0) & (weights > 0)):
            lift = effects[number, own[number]] - np.delete(effects[number], own[number]).max()
            telling = _TELLING / lift
            most = _HALF_TRUE
            if len(system.rules[number].conditions) > SHORT_RULE:
                telling = min(telling, (_UNUSUAL - 1) * usual[number])
                most = np.fmax(most, usual[number])
            rise = max(telling, (typical.max() - typical[own[number]]) / lift)
            truths[number] = np.fmin(most, usual[number] + rise)
    strengths = np.where(weights > 0, truths * weights, np.inf)
    if decision and decision.link == "softmax" and system.defuzzifier == "weighted_centroid":
        deciding = _deciding_strengths(system)
        strengths = np.where((deciding > 0) & (deciding < weights), deciding, strengths)
    return strengths


def _deciding_strengths(system: FuzzySystem) -> NDArray:
    """Return the strength at which each learned MI-Mamdani rule alone gives a bag its class."""
    decision, outputs = system.deciding, {output.name: output for output in system.outputs}
    bias = np.zeros(len(decision.classes)) + (decision.bias or 0.0)
    slopes = np.ones(len(bias)) * (decision.slope or 1.0)
    if decision.threshold is not None and len(bias) == 2 and 0 < decision.threshold < 1:
        odds = decision.threshold / (1 - decision.threshold)
        bias[decision.position(cast(Any, decision.positive))] -= np.log(odds)
    found = np.full(len(system.rules), np.nan)
    for number, own in enumerate(classes_spoken_for(system)):
        rule = system.rules[number]
        part = rule.consequents[0]
        learned = rule.usual_strength is not None and isinstance(part, Conclusion)
        if learned and own >= 0 and decision.sources[own] == part.output:
            rise = slopes[own] * _middle(outputs[part.output], cast(Conclusion, part))
            found[number] = (np.delete(bias, own).max() - bias[own]) / (rise or np.nan)
    return found


def _middle(output: Variable, conclusion: Conclusion) -> float:
    return float(output.resolve(conclusion.term).hedged(*conclusion.hedges).knots().mean())


def how_rules_add_up(system: FuzzySystem) -> str:
    """Say in a sentence how the rules make one answer."""
    if system.decision is not None:
        if system.aggregation == "max":
            return "For each class, only its strongest rule counts."
        return "The evidence of all the rules adds up; a larger weight is stronger evidence."
    if system.defuzzifier != "weighted_sum":
        return "The answer is a blend of the rules' conclusions."
    bases = ", and ".join(f"{v.name} starts from {number_text(v.bias, 6)}" for v in system.outputs)
    return f"The value of {bases}, and each rule adds its amount times how true it is."


def conclusion_phrases(system: FuzzySystem, rule: Rule) -> list[str]:
    """Word what follows from a rule: a class by its own name, and an amount as something added."""
    if system.decision is not None and system.defuzzifier == "weighted_centroid":
        (own,) = classes_spoken_for(system, [rule])
        if own >= 0:
            return [f"then {system.decision.name} is {system.decision.classes[own]}"]
    amounts = [p for p in rule.consequents if isinstance(p, Linear) and not p.coefficients]
    adds = system.defuzzifier == "weighted_sum" and system.decision is None
    if not (adds and amounts and len(amounts) == len(rule.consequents) and rule.weight == 1):
        return rule_phrases(rule, SHORT_RULE)[1]
    phrases = [
        ("take {} from {}" if part.constant < 0 else "add {} to {}").format(
            number_text(abs(part.constant), 6), part.output
        )
        for part in amounts
    ]
    return [f"then {' and '.join(phrases)}"]


def _effects(system: FuzzySystem, rules: Sequence[Rule]) -> NDArray:
    """Return how each rule moves each class's score at full strength, by rule and then class."""
    decision, outputs = system.deciding, {output.name: output for output in system.outputs}
    effects = np.zeros((len(rules), len(decision.classes)))
    for row, rule in zip(effects, rules, strict=True):
        for part in rule.consequents:
            if isinstance(part, Vote):
                row[decision.position(part.label)] += part.weight
                continue
            output = outputs[part.output]
            value = part.constant if isinstance(part, Linear) else 0.0
            if isinstance(part, Conclusion):
                value = _middle(output, part)
            feeds = np.array([source == part.output for source in decision.sources])
            row += feeds * (value - np.mean(output.range or 0.0))
    return effects * np.asarray(decision.slope or 1.0)
