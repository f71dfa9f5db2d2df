"""Setting rules among their variables, so that each prints alone as text that reads back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from mifuzzy.logic.quantifiers import AtLeast, OnAverage, Quantifier, Some
from mifuzzy.logic.rules import And, Antecedent, Conclusion, Condition, Not, Rule, conditions_of
from mifuzzy.logic.syntax import Quoted, as_hedged, format_number
from mifuzzy.logic.terms import OneOf
from mifuzzy.logic.variables import Variable


def placed(
    rules: Iterable[Rule], inputs: Iterable[Variable], outputs: Iterable[Variable], conjunction: str
) -> tuple[Rule, ...]:
    """Return rules that mean the same, in the one form in which text gives them.

    A category's name becomes a `OneOf`, a term that its hedge would turn into another is
    `Quoted`, and bag-level conditions stand before the quantifier.
    """
    known = {variable.name: variable for variable in inputs}
    names = (term for variable in (*known.values(), *outputs) for term in variable.terms)
    taken = {" ".join(as_hedged(name)[-2:]) for name in names if " " in name}

    def spelled(clause: Any) -> Any:
        if not isinstance(clause, Condition | Conclusion) or not isinstance(clause.term, str):
            return clause
        if isinstance(clause, Condition) and clause.term in known[clause.variable].codes:
            return replace(clause, term=OneOf((clause.term,)))
        hedges = [each if isinstance(each, str) else format_number(each) for each in clause.hedges]
        if hedges and f"{hedges[-1]} {clause.term}" in taken:
            return replace(clause, term=Quoted(clause.term))
        return clause

    if taken or any(variable.categories for variable in known.values()):
        rules = (
            replace(
                rule,
                antecedent=_mapped(rule.antecedent, spelled),
                consequents=tuple(map(spelled, rule.consequents)),
            )
            for rule in rules
        )
    if any(variable.bag_level for variable in known.values()):
        return tuple(_bag_level_first(rule, known, conjunction) for rule in rules)
    return tuple(replace(rule, n_outside=0) if rule.n_outside else rule for rule in rules)


def stands_outside(
    part: Antecedent, quantifier: Quantifier, inputs: Mapping[str, Variable], conjunction: str
) -> bool:
    """Tell whether a part of a conjunction means the same before its quantifier as after it."""
    conditions = conditions_of(part)
    if not conditions or not all(inputs[each.variable].bag_level for each in conditions):
        return False
    if isinstance(quantifier, OnAverage):
        commutes = conjunction == "product"
    else:
        commutes = not isinstance(quantifier, Some) or quantifier == Some()
    return commutes or all(inputs[each.variable].resolve(each.term).crisp for each in conditions)


def _bag_level_first(rule: Rule, inputs: Mapping[str, Variable], conjunction: str) -> Rule:
    quantifier = rule.quantifier
    if quantifier is None:
        return replace(rule, n_outside=0)
    outside: list[Antecedent] = []
    inside: list[Antecedent] = []
    for part in rule.parts:
        (outside if stands_outside(part, quantifier, inputs, conjunction) else inside).append(part)
    if outside and inside:
        return replace(rule, antecedent=And((*outside, *inside)), n_outside=len(outside))
    counts = isinstance(quantifier, AtLeast) and quantifier.count > 1
    return replace(rule, quantifier=None if outside and not counts else quantifier, n_outside=0)


def _mapped(antecedent: Antecedent, change: Callable[[Condition], Condition]) -> Antecedent:
    if isinstance(antecedent, Condition):
        return change(antecedent)
    if isinstance(antecedent, Not):
        return Not(_mapped(antecedent.part, change))
    return type(antecedent)(tuple(_mapped(part, change) for part in antecedent.parts))
