"""What a system is made of, apart from how it is evaluated."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.rules import Conclusion, Consequent, Linear, Rule, Vote
from mifuzzy.logic.sets import FuzzySet, Singleton, as_singleton
from mifuzzy.logic.variables import Variable

MAMDANI_DEFUZZIFIERS = (
    "centroid",
    "weighted_centroid",
    "bisector",
    "smallest_maximum",
    "mean_maximum",
    "largest_maximum",
    "innermost_maximum",
    "outermost_maximum",
    "first_plateau",
)
SUGENO_DEFUZZIFIERS = ("weighted_average", "weighted_sum")
# The operators, and their defaults.
_OPERATORS = {
    "conjunction": "min",
    "disjunction": "max",
    "implication": "min",
    "aggregation": "max",
    "defuzzifier": None,
    "resolution": None,
}


@dataclass(frozen=True, repr=False)
class KnowledgeBase:
    """Variables, rules and operators: what the engine, the checks and the printers read."""

    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    rules: tuple[Rule, ...]
    name: str
    conjunction: str
    disjunction: str
    implication: str
    aggregation: str
    defuzzifier: str | None
    resolution: int | None
    decision: Decision | None

    @cached_property
    def kind(self) -> str:
        """One of "mamdani", "sugeno", "tsukamoto" and "classifier"."""
        kinds = {type(consequent) for rule in self.rules for consequent in rule.consequents}
        by_votes = self.decision is not None and not (self.decision.sources or self.defuzzifier)
        if Vote in kinds or (by_votes and not kinds):
            return "classifier"
        if Linear in kinds:
            return "sugeno"
        if self.defuzzifier not in SUGENO_DEFUZZIFIERS:
            return "mamdani"
        sets = (each for output in self.outputs for each in self.implied_sets(output)[0])
        return "sugeno" if all(isinstance(each, Singleton) for each in sets) else "tsukamoto"

    @cached_property
    def used_inputs(self) -> tuple[Variable, ...]:
        """The inputs that some rule reads. Data with named columns needs no others."""
        names = {condition.variable for rule in self.rules for condition in rule.conditions}
        return tuple(v for v in self.inputs if v.name in names or v.name in self.formula_inputs)

    @cached_property
    def used_columns(self) -> list[int]:
        """The positions of the `used_inputs` among the inputs."""
        used = {variable.name for variable in self.used_inputs}
        return [column for column, variable in enumerate(self.inputs) if variable.name in used]

    @cached_property
    def narrowed(self) -> KnowledgeBase:
        """The same rules without the inputs that they do not use."""
        if len(self.used_inputs) in (0, len(self.inputs)):
            return self
        return self.unchecked(inputs=self.used_inputs)

    @cached_property
    def formula_inputs(self) -> frozenset[str]:
        """The names of the inputs that Sugeno formulas read."""
        formulas = (c for rule in self.rules for c in rule.consequents if isinstance(c, Linear))
        return frozenset(
            name for linear in formulas for name, slope in linear.coefficients if slope
        )

    @cached_property
    def has_categories(self) -> bool:
        """Whether any input is categorical."""
        return any(variable.categories for variable in self.inputs)

    @cached_property
    def trained(self) -> bool:
        """Whether any rule knows its usual strength, as those that were learned do."""
        return any(rule.usual_strength is not None for rule in self.rules)

    @property
    def idle_operators(self) -> set[str]:
        """The names of the operators that this kind of system makes no use of."""
        if self.kind != "mamdani":
            return {"implication", "resolution"} | ({"aggregation"} if self.defuzzifier else set())
        sets = (each for output in self.outputs for each in self.implied_sets(output)[0])
        points = all(isinstance(each, Singleton) for each in sets)
        return {"implication", "resolution"} if points else set()

    @property
    def operators(self) -> dict[str, Any]:
        """The operators by name, without those that are idle and at their defaults."""
        idle, values = self.idle_operators, {name: getattr(self, name) for name in _OPERATORS}
        return {
            name: value
            for name, value in values.items()
            if value is not None and not (name in idle and value == _OPERATORS[name])
        }

    @property
    def deciding(self) -> Decision:
        """The system's `decision`, for uses that cannot do without one."""
        if self.decision is None:
            raise MifuzzyError("This system has no classes: use evaluate, or give it a Decision.")
        return self.decision

    def consequents_of(self, output: str) -> list[tuple[int, Rule, Consequent]]:
        """Return each consequent about an output, with its rule's number and its rule."""
        return [
            (index, rule, consequent)
            for index, rule in enumerate(self.rules)
            for consequent in rule.consequents
            if consequent.output == output
        ]

    def implied_sets(self, output: Variable) -> tuple[list[FuzzySet], list[tuple[int, int]]]:
        """Return the distinct sets that rules conclude, and a (rule, set) pair for each time.

        A set of no width is a singleton, which no power changes.
        """
        positions: dict[FuzzySet, int] = {}
        by_wording: dict[tuple[Any, ...], int] = {}
        pairs = []
        for rule, _, conclusion in self.consequents_of(output.name):
            assert isinstance(conclusion, Conclusion)
            wording = conclusion.term, conclusion.hedges
            if wording not in by_wording:
                fuzzy_set = output.resolve(conclusion.term)
                point = None if "not" in conclusion.hedges else as_singleton(fuzzy_set)
                fuzzy_set = point or fuzzy_set.hedged(*conclusion.hedges)
                by_wording[wording] = positions.setdefault(fuzzy_set, len(positions))
            pairs.append((rule, by_wording[wording]))
        return list(positions), pairs

    def unchecked(self, **changes: Any) -> KnowledgeBase:
        """Return a bare copy with changes that are known to be valid."""
        return KnowledgeBase(**self.__getstate__() | changes)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
