"""Multiple-instance fuzzy reasoning, after section 3 of Khalifa and Frigui (2015).

An instance may be a number or itself a fuzzy set, and what is concluded is a set, not a number.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.logic.algebra import FuzzySet, Intersection, Union, check_set
from mifuzzy.logic.fields import finite
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.norms import T_CONORMS, T_NORMS, check_choice
from mifuzzy.logic.quantifiers import Quantifier, Some
from mifuzzy.logic.rules import And, Antecedent, Condition, Not, Rule
from mifuzzy.logic.sets import PiecewiseLinear
from mifuzzy.logic.variables import Variable

Fact = float | FuzzySet
Premise = FuzzySet | Sequence[FuzzySet]


def instance_truths(bag: Iterable[Any], premise: Premise, *, conjunction: str = "min") -> NDArray:
    """Return how true "this instance is `premise`" is for each instance of a bag.

    For a number it is the membership. For a fuzzy instance it is the height of the instance's
    overlap with the premise, ``max_x min(instance(x), premise(x))``.

    Parameters
    ----------
    bag : list of instances
        Each is a number or a FuzzySet, or a row of them with one for each feature.
    premise : FuzzySet, or one for each feature
    conjunction : str, default "min"
        The T-norm that joins the features.

    Examples
    --------
    >>> from mifuzzy import Triangle
    >>> instance_truths([5, 6.5, 9], Triangle(2, 5, 8))
    array([1. , 0.5, 0. ])
    """
    check_choice("T-norm", conjunction, T_NORMS)
    features = list(premise) if isinstance(premise, Iterable) else [premise]
    for fuzzy_set in features:
        check_set(fuzzy_set, "A premise")
    matches = [list(map(_match, row, features, strict=False)) for row in _rows(bag, len(features))]
    return reduce(T_NORMS[conjunction], np.array(matches).T, np.ones(len(matches)))


def bag_truth(
    bag: Iterable[Any],
    premise: Premise,
    quantifier: Quantifier | str = "max",
    *,
    conjunction: str = "min",
) -> float:
    """Return the truth of the proposition "`bag` is `premise`".

    Parameters
    ----------
    bag, premise, conjunction
        As for `instance_truths`.
    quantifier : the name of a T-conorm, or a quantifier such as `AtLeast`
        How the instances' truths are pooled.

    References
    ----------
    Khalifa and Frigui (2015). Multiple Instance Mamdani Fuzzy Inference, equation 4.

    Examples
    --------
    >>> from mifuzzy import AtLeast, Triangle
    >>> bag_truth([5, 6.5, 9], Triangle(2, 5, 8), AtLeast(2))
    0.5
    """
    pool = quantifier if isinstance(quantifier, Quantifier) else Some(quantifier)
    return pool(instance_truths(bag, premise, conjunction=conjunction))


def modus_ponens(
    bag: Iterable[Any],
    premise: Premise,
    conclusion: FuzzySet,
    quantifier: Quantifier | str = "max",
    *,
    conjunction: str = "min",
    implication: str = "min",
) -> FuzzySet:
    """Return the set that follows from a bag by the rule "if bag is `premise` then `conclusion`".

    For fuzzy instances this is the generalised modus ponens. For numbers it is the
    multiple-instance implication, as a function of the output.

    Parameters
    ----------
    bag, premise, quantifier, conjunction
        As for `bag_truth`.
    conclusion : FuzzySet
    implication : str, default "min"
        The T-norm of the rule's strength and the conclusion: "min" clips, "product" scales.

    References
    ----------
    Khalifa and Frigui (2015). Multiple Instance Mamdani Fuzzy Inference, equations 13 to 18.

    Examples
    --------
    >>> from mifuzzy import Triangle
    >>> modus_ponens([6.5, 9], Triangle(2, 5, 8), Triangle(0, 10, 20)).height
    0.5
    """
    check_set(conclusion, "A conclusion")
    strength = bag_truth(bag, premise, quantifier, conjunction=conjunction)
    return Intersection(conclusion, _level(strength), implication)


def infer_sets(system: KnowledgeBase, bag: Iterable[Any]) -> dict[str, FuzzySet]:
    """Apply `modus_ponens` with every rule of a Mamdani system, and aggregate by output.

    Parameters
    ----------
    system : FuzzySystem
    bag : list of instances
        Each is a dict by input name, or a row in the order of the inputs, of numbers, sets,
        categories or None.

    Returns
    -------
    dict of str to FuzzySet
        Each output's set, before defuzzification.

    Examples
    --------
    >>> from mifuzzy import FuzzySystem
    >>> rule = "if x is triangle(2, 5, 8) then y is triangle(0, 10, 20)"
    >>> system = FuzzySystem(["x"], [Variable("y", range=(0, 20))], rule)
    >>> infer_sets(system, [{"x": 6.5}])["y"]([2.5, 10])
    array([0.25, 0.5 ])
    """
    if system.kind != "mamdani" or system.aggregation not in T_CONORMS:
        raise MifuzzyError("Only Mamdani rules aggregated by a T-conorm conclude a fuzzy set.")
    names = [variable.name for variable in system.inputs]
    rows = _rows(bag, len(names), names)
    matchers = [Matcher(system, dict(zip(names, row, strict=True))) for row in rows]
    outputs = {variable.name: variable for variable in system.outputs}
    implied: dict[str, list[FuzzySet]] = {name: [] for name in outputs}
    for rule in system.rules:
        truths = [matcher.truth(rule.antecedent) for matcher in matchers]
        strength = rule.weight * (rule.quantifier or Some())(truths)
        consequents: Any = rule.consequents if strength else ()
        for part in consequents:
            conclusion = outputs[part.output].resolve(part.term).hedged(*part.hedges)
            implied[part.output].append(
                Intersection(conclusion, _level(strength), system.implication)
            )
    return {
        name: _joined(sets or [_level(0.0)], Union, system.aggregation)
        for name, sets in implied.items()
    }


class Matcher:
    """Finds how true a system's antecedents can be, given a number or a set for each input.

    An input without a fact may have any value. With `possibly_empty`, one that expects gaps may
    also be empty.
    """

    def __init__(
        self, system: KnowledgeBase, facts: Mapping[str, Any], possibly_empty: bool = False
    ) -> None:
        self._system, self._possibly_empty = system, possibly_empty
        self._inputs = inputs = {variable.name: variable for variable in system.inputs}
        self._facts = {name: _as_stored(inputs[name], fact) for name, fact in facts.items()}
        self._match = cache(
            lambda name, premise: (
                _match(self._facts[name], premise) if name in facts else premise.height
            )
        )

    def truth(self, antecedent: Antecedent, most: bool = True) -> float:
        """Return the most that an antecedent's truth can be, or else the least."""
        if (name := _sole_input(antecedent)) is not None:
            return self._truth_of_one(name, antecedent, most)
        if isinstance(antecedent, Not):
            return 1 - self.truth(antecedent.part, not most)
        junction: Any = antecedent
        # Parts about one input must hold at the same value of it, so they are matched as one.
        by_input: dict[Any, list[Antecedent]] = {}
        for position, part in enumerate(junction.parts):
            by_input.setdefault(_sole_input(part) or position, []).append(part)
        groups = (g[0] if len(g) == 1 else type(junction)(g) for g in by_input.values())
        truths = (self.truth(group, most) for group in groups)
        if isinstance(junction, And):
            return float(reduce(T_NORMS[self._system.conjunction], truths, 1.0))
        return float(reduce(T_CONORMS[self._system.disjunction], truths, 0.0))

    def _truth_of_one(self, name: str, antecedent: Antecedent, most: bool) -> float:
        truths, empty = [], self._facts.get(name, 0.0) is None
        if empty or (self._possibly_empty and self._inputs[name].gaps):
            truths.append(self._as_set(antecedent, empty=True)(0.0))
        if not empty:
            premise = self._as_set(antecedent, empty=False)
            truths.append(self._match(name, premise) if most else 1 - self._match(name, ~premise))
        return max(truths) if most else min(truths)

    def _as_set(self, antecedent: Antecedent, empty: bool) -> FuzzySet:
        """Return an antecedent about one input as a set; for an `empty` cell, a level one."""
        if isinstance(antecedent, Condition):
            variable = self._inputs[antecedent.variable]
            return (
                _level(float(antecedent.holds_if_empty)) if empty else variable.set_of(antecedent)
            )
        if isinstance(antecedent, Not):
            return ~self._as_set(antecedent.part, empty)
        sets = [self._as_set(part, empty) for part in antecedent.parts]
        if isinstance(antecedent, And):
            return _joined(sets or [_level(1.0)], Intersection, self._system.conjunction)
        return _joined(sets or [_level(0.0)], Union, self._system.disjunction)


def _as_stored(variable: Variable, fact: Any) -> Fact | None:
    """Return a fact as the engine reads it: filled in, clipped or coded, and None for a gap."""
    if (fact is None or fact != fact) and (variable.gaps or variable.fill is not None):
        return None if variable.gaps else variable.fill
    if variable.categories:
        return variable.codes.get(str(fact), -1)
    clipped = variable.clip and variable.range and isinstance(fact, Real)
    return float(np.clip(fact, *variable.range or ())) if clipped else fact


def _sole_input(antecedent: Antecedent) -> str | None:
    if isinstance(antecedent, Condition):
        return antecedent.variable
    names = {condition.variable for condition in Rule(antecedent, ()).conditions}
    return names.pop() if len(names) == 1 else None


def _match(fact: Fact | None, premise: FuzzySet) -> float:
    if isinstance(fact, FuzzySet):
        return Intersection(fact, premise, "min").height
    return premise(finite(fact, "A value in a bag that is not a fuzzy set"))


def _level(membership: float) -> FuzzySet:
    return PiecewiseLinear(((0.0, membership),))


def _joined(sets: list[FuzzySet], join: Callable[..., FuzzySet], norm: str) -> FuzzySet:
    """Join sets in halves, so that thousands of them are not nested thousands deep."""
    if len(sets) == 1:
        return sets[0]
    half = len(sets) // 2
    return join(_joined(sets[:half], join, norm), _joined(sets[half:], join, norm), norm)


def _rows(bag: Any, width: int, names: Sequence[str] = ()) -> list[list[Fact]]:
    if isinstance(bag, Mapping) or not isinstance(bag, Iterable):
        raise MifuzzyError("A bag is a list of instances. Write a single one as [instance].")
    rows = []
    for position, instance in enumerate(bag):
        if isinstance(instance, Mapping):
            if missing := [name for name in names if name not in instance]:
                raise MifuzzyError(f"Instance {position} has no value for {first_few(missing)}.")
            instance = [instance[name] for name in names]
        rows.append(
            list(instance)
            if isinstance(instance, Iterable) and not isinstance(instance, str)
            else [instance]
        )
        if len(rows[-1]) != width:
            raise MifuzzyError(f"Instance {position} has {len(rows[-1])} values, not {width}.")
    if not rows:
        raise MifuzzyError("A bag needs at least one instance.")
    return rows
