"""Faults in a rule base: gaps in its coverage, rules that never fire, and contradictions."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from mifuzzy.inference.analysis.coverage import Gap, Grid, cuts_of
from mifuzzy.inference.analysis.reasoning import Matcher
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.quantifiers import Some
from mifuzzy.logic.rules import Antecedent, Conclusion, Condition, Linear, Not, Rule, Vote
from mifuzzy.logic.sets import FuzzySet, GaussianSides, Singleton, Trapezoid
from mifuzzy.logic.syntax import format_name
from mifuzzy.logic.variables import Variable

_ROUNDING = 1e-12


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
        False if the inputs have too many combinations, and a sample of them was tried.
    reach : dict of str to (low, high)
        The least and the greatest value found for each output, on rows inside the inputs' ranges.
        There is none for classes, or where a formula reads an input that has no range.
    """

    gaps: tuple[Gap, ...]
    never_fire: tuple[int, ...]
    out_of_range: tuple[int, ...]
    contradictions: tuple[Contradiction, ...]
    exhaustive: bool
    reach: dict[str, tuple[float, float]]

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not (self.gaps or self.never_fire or self.out_of_range or self.contradictions)

    def __str__(self) -> str:
        dead = [f"Rule {number} never fires." for number in self.never_fire]
        dead += [f"Rule {n} concludes a set outside its output's range." for n in self.out_of_range]
        lines = [*map(str, self.gaps), *dead, *map(str, self.contradictions)]
        lines = lines or ["No gaps, no rules that never fire, and no contradictions."]
        for name, (low, high) in self.reach.items():
            lines.append(f"{format_name(name)} reaches from {low:.6g} to {high:.6g}.")
        sampled = ["Only a sample of the inputs' combinations was tried."]
        return "\n".join(lines if self.exhaustive else lines + sampled)


def check_system(system: KnowledgeBase) -> Findings:
    """Look for gaps in coverage, rules that never fire, and rules that contradict each other."""
    grid = Grid(system)
    # Gaussians are nowhere 0, and with no range there is no place that they were meant to cover.
    smooth = all(isinstance(each, GaussianSides) for own in grid.sets.values() for each in own)
    ranged = any(variable.range or variable.gaps for variable in system.inputs)
    covered = system.trained or (smooth and not ranged)
    reach = grid.reach() if system.decision is None else {}
    return Findings(
        () if covered else tuple(gap for output in system.outputs for gap in grid.gaps(output)),
        _never_fire(system),
        _out_of_range(system),
        tuple(_contradictions(system)),
        exhaustive=(covered and not reach) or grid.exhaustive,
        reach=reach,
    )


def _never_fire(system: KnowledgeBase) -> tuple[int, ...]:
    ranges = {
        variable.name: Trapezoid(*sorted(variable.range * 2))
        for variable in system.inputs
        if variable.range
    }
    matcher = Matcher(system, ranges, possibly_empty=True)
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
            by_area = system.defuzzifier in ("centroid", "weighted_centroid", "bisector")
            seen = [_is_seen(each, output, by_area and not system.resolution) for each in sets]
            found.update(rule for rule, position in pairs if not seen[position])
    return tuple(sorted(found))


def _is_seen(fuzzy_set: FuzzySet, output: Variable, by_area: bool) -> bool:
    """Tell whether a set counts inside an output's range. To touch its end gives no area."""
    cuts = cuts_of(output, {fuzzy_set})
    return bool(
        fuzzy_set((cuts[:-1] + cuts[1:]) / 2).any() or (not by_area and fuzzy_set(cuts).any())
    )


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
        return antecedent.variable, fuzzy_set, antecedent.hedges, antecedent.holds_if_empty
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
