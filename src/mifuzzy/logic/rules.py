"""Rules: an antecedent made of conditions, and what follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mifuzzy.errors import MifuzzyError
from mifuzzy.labels import plain_label
from mifuzzy.logic.algebra import FuzzySet, Term, check_set
from mifuzzy.logic.fields import finite, store
from mifuzzy.logic.hedges import Hedge, checked_hedges
from mifuzzy.logic.quantifiers import Quantifier

Label = str | int | float | bool

MAX_NESTING = 100


def checked_label(label: object) -> Label:
    """Return a class label as a Python value, refusing what a model file could not hold."""
    label = plain_label(label)
    if not isinstance(label, Label) or label != label:
        raise MifuzzyError(f"A class label must be text, a number or a boolean, not {label!r}.")
    return label


@dataclass(frozen=True, slots=True)
class Condition:
    """``variable is [hedges] term [or missing]``.

    The term is a name, a fuzzy set, `OneOf` or `Missing`. Hedges are in reading order: "not",
    "somewhat", "very", "extremely", or a power. On an empty cell a condition is false, even
    under "not", unless it says `or_missing` or is `Missing`.

    Examples
    --------
    >>> print(Rule(Condition("heat", "low", ("not",), or_missing=True), Linear("fan", 80)))
    if heat is not low or missing then fan = 80
    """

    variable: str
    term: str | Term
    hedges: tuple[Hedge, ...] = ()
    or_missing: bool = False

    def __post_init__(self) -> None:
        if type(self.hedges) is not tuple or self.hedges:
            store(self, hedges=checked_hedges(self.hedges))

    @property
    def holds_if_empty(self) -> bool:
        """Whether the condition is true of an empty cell."""
        by_term = isinstance(self.term, Term) and self.term.holds_if_empty
        return self.or_missing or (by_term and self.hedges.count("not") % 2 == 0)


@dataclass(frozen=True, slots=True)
class _Junction:
    parts: tuple[Antecedent, ...]

    def __post_init__(self) -> None:
        store(self, parts=tuple(self.parts))


class And(_Junction):
    """Parts joined by the system's conjunction. With no parts it is always true."""

    __slots__ = ()


class Or(_Junction):
    """Parts joined by the system's disjunction. With no parts it is never true."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Not:
    """One minus the truth of `part`."""

    part: Antecedent


Antecedent = Condition | And | Or | Not


@dataclass(frozen=True, slots=True)
class Conclusion:
    """A Mamdani consequent: ``output is [hedges] term``."""

    output: str
    term: str | FuzzySet
    hedges: tuple[Hedge, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.term, str):
            check_set(self.term, f"A term of {self.output!r} that is not a name")
        store(self, hedges=checked_hedges(self.hedges))


@dataclass(frozen=True, slots=True)
class Linear:
    """A Sugeno consequent: ``output = constant + coefficient * input + ...``.

    `coefficients` holds pairs of an input's name and its coefficient, or is a dict of them.
    """

    output: str
    constant: float
    coefficients: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        role = f"Each number in the formula of {self.output!r}"
        given = self.coefficients
        pairs = given.items() if isinstance(given, Mapping) else given
        coefficients = tuple((name, finite(value, role)) for name, value in pairs)
        store(self, constant=finite(self.constant, role), coefficients=coefficients)


@dataclass(frozen=True, slots=True)
class Vote:
    """A classifier's consequent: `weight` times the rule's strength, for or against a class."""

    output: str
    label: Label
    weight: float = 1.0

    def __post_init__(self) -> None:
        store(self, label=checked_label(self.label), weight=finite(self.weight, "A vote's weight"))


Consequent = Conclusion | Linear | Vote


@dataclass(frozen=True, slots=True)
class Rule:
    """``if [quantifier] antecedent then consequents [with weight]``.

    Parameters
    ----------
    antecedent : Condition, And, Or or Not
        What one instance must satisfy.
    consequents : tuple of Conclusion, Linear or Vote
    weight : float from 0 to 1, default 1
        Multiplies the rule's strength.
    quantifier : Some, AtLeast, AtLeastShare or OnAverage, optional
        How a bag's instances are pooled. None is ``Some("max")``, left unsaid.
    name : str, optional
        What explanations and reports call the rule.
    usual_strength : float from 0 to 1, optional
        Its mean strength in training, before its weight. Contributions are measured from it.
    n_outside : int
        How many of its `parts` print before the quantifier. A system sets it.

    Examples
    --------
    >>> print(Rule(And([Condition("heat", "high"), Condition("damp", "low")]), Linear("fan", 80)))
    if heat is high and damp is low then fan = 80
    """

    antecedent: Antecedent
    consequents: tuple[Consequent, ...]
    weight: float = 1.0
    quantifier: Quantifier | None = None
    name: str = ""
    usual_strength: float | None = field(default=None, compare=False)
    n_outside: int = field(default=0, compare=False, repr=False)

    def __post_init__(self) -> None:
        while isinstance(self.antecedent, _Junction) and len(self.antecedent.parts) == 1:
            store(self, antecedent=self.antecedent.parts[0])  # Text cannot tell the two apart.
        given = self.consequents
        consequents = tuple(given) if isinstance(given, tuple | list) else (given,)
        if not all(isinstance(consequent, Consequent) for consequent in consequents):
            raise MifuzzyError(f"Consequents are Conclusion, Linear or Vote, not {given!r}.")
        if not isinstance(self.quantifier, Quantifier | None):
            raise MifuzzyError(
                f"A quantifier is such as Some() or AtLeast(3), not {self.quantifier!r}."
            )
        store(self, consequents=consequents, weight=finite(self.weight, "A rule's weight"))
        if not 0 <= self.weight <= 1:
            raise MifuzzyError(f"A rule's weight must be from 0 to 1, not {self.weight}.")
        if not isinstance(self.name, str):
            raise MifuzzyError(f"A rule's name must be text, not {self.name!r}.")
        if self.usual_strength is not None:
            store(self, usual_strength=finite(self.usual_strength, "A rule's usual strength"))
            if not 0 <= self.usual_strength <= 1:
                raise MifuzzyError(f"A usual strength is from 0 to 1, not {self.usual_strength}.")

    @property
    def parts(self) -> tuple[Antecedent, ...]:
        """The parts of the antecedent that must all hold."""
        return self.antecedent.parts if type(self.antecedent) is And else (self.antecedent,)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The conditions of the antecedent, in reading order."""
        return conditions_of(self.antecedent)

    def __str__(self) -> str:
        from mifuzzy.logic.printing import format_rule

        return format_rule(self)


def conditions_of(antecedent: Antecedent, depth_left: int = MAX_NESTING) -> tuple[Condition, ...]:
    """Return the conditions of an antecedent, in reading order."""
    if isinstance(antecedent, Condition):
        return (antecedent,)
    if not isinstance(antecedent, Antecedent):
        raise MifuzzyError(f"An antecedent is a Condition, And, Or or Not, not {antecedent!r}.")
    if depth_left == 0:
        raise MifuzzyError(f"A rule may be nested at most {MAX_NESTING} deep.")
    parts = (antecedent.part,) if isinstance(antecedent, Not) else antecedent.parts
    if set(map(type, parts)) == {Condition}:
        return parts  # type: ignore[return-value]
    return tuple(leaf for part in parts for leaf in conditions_of(part, depth_left - 1))
