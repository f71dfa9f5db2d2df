"""What the formats of other tools share: their ways to write a set, and what they cannot hold."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import isnan
from typing import Any, NamedTuple

from mifuzzy.errors import MifuzzyError, unused_name
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import sets
from mifuzzy.logic.printing import format_set
from mifuzzy.logic.quantifiers import Some
from mifuzzy.logic.rules import And, Antecedent, Conclusion, Condition, Linear, Not, Rule
from mifuzzy.logic.terms import Missing
from mifuzzy.logic.variables import Variable

# A corner or a centre this far away stands for a side that never falls.
UNREACHED = 1e300

CORNERS = ("left", "top_left", "top_right", "right")


class CannotHold(MifuzzyError):
    """Something in a system for which a format has no words."""

    def __init__(self, what: str) -> None:
        super().__init__(f"This format cannot hold {what}. A .toml model file can.")


class Shape(NamedTuple):
    """What makes a set, and the names of its arguments in the order of a file's numbers."""

    make: Callable[..., sets.FuzzySet]
    fields: tuple[str, ...]

    def read(self, numbers: Sequence[float]) -> sets.FuzzySet:
        # Training in MATLAB can leave a width negative, and only its size matters.
        pairs = zip(self.fields, numbers, strict=False)
        given = {name: abs(value) if "width" in name else value for name, value in pairs}
        kind, values = self.make, list(given.values())
        if kind is sets.Trapezoid and values[1] <= -UNREACHED:
            return sets.LeftShoulder(*values[2:])
        if kind is sets.Trapezoid and values[2] >= UNREACHED:
            return sets.RightShoulder(*values[:2])
        if kind is sets.TwoSidedGaussian and given["right_center"] >= UNREACHED:
            return sets.Above(given["left_center"], given["left_width"])
        if kind is sets.TwoSidedGaussian and given["left_center"] <= -UNREACHED:
            return sets.Below(given["right_center"], given["right_width"])
        if kind in (sets.SShape, sets.ZShape, sets.PiShape):  # A reversed edge is a step, half way.
            edges = zip(values[::2], values[1::2], strict=True)
            return kind(*(x for a, b in edges for x in ((a, b) if a <= b else [(a + b) / 2] * 2)))
        return kind(**given)


def _ramp(start: float, end: float) -> sets.FuzzySet:
    if start == end:
        raise MifuzzyError("A ramp needs two different ends.")
    return sets.RightShoulder(start, end) if start < end else sets.LeftShoulder(end, start)


RAMP = Shape(_ramp, ("start", "end"))
CONCAVE = Shape(sets.Concave, ("inflection", "end"))
RECTANGLE = Shape(lambda start, end: sets.Trapezoid(start, start, end, end), ("start", "end"))

# The memberships at the corners of each straight shape.
OUTLINES: dict[type[sets.FuzzySet], tuple[int, ...]] = {
    sets.Triangle: (0, 1, 0),
    sets.Trapezoid: (0, 1, 1, 0),
    sets.LeftShoulder: (1, 0),
    sets.RightShoulder: (0, 1),
}


def set_through(numbers: Sequence[float]) -> sets.FuzzySet:
    """Return the simplest set through points, given as x, membership, x, membership and so on."""
    if len(numbers) % 2:
        raise MifuzzyError(f"Points need an even count of numbers, not {len(numbers)}.")
    places, memberships = numbers[::2], tuple(numbers[1::2])
    for kind, outline in OUTLINES.items():
        if memberships == outline:
            return kind(*places)
    return sets.PiecewiseLinear(tuple(zip(places, memberships, strict=True)))


def spell_set(shape: Any, shapes: dict[str, Shape]) -> tuple[str, list[float]]:
    """Return the first word among `shapes` for a set, and the numbers that follow it."""
    match shape:
        case sets.Above():
            shape = sets.TwoSidedGaussian(shape.center, shape.width, UNREACHED, shape.width)
        case sets.Below():
            shape = sets.TwoSidedGaussian(-UNREACHED, shape.width, shape.center, shape.width)
        case sets.LeftShoulder():  # Octave wants corners that differ.
            shape = sets.Trapezoid(-2 * UNREACHED, -UNREACHED, shape.left, shape.right)
        case sets.RightShoulder():
            shape = sets.Trapezoid(shape.left, shape.right, UNREACHED, 2 * UNREACHED)
    for word, (make, fields) in shapes.items():
        if make is type(shape):
            return word, [getattr(shape, name) for name in fields]
    raise CannotHold(f"the set {format_set(shape)}")


def word_for(meaning: str | None, words: dict[str, str], role: str) -> str:
    """Return a format's first word for an operator."""
    for word, own in words.items():
        if own == meaning:
            return word
    raise CannotHold(f"the {role} {meaning!r}")


@contextmanager
def at_line(number: int | None) -> Iterator[None]:
    """Give its line to any error."""
    try:
        yield
    except MifuzzyError as error:
        raise MifuzzyError(f"Line {number}: {error}") from None


class Terms:
    """A variable's terms, then the sets and formulas that rules write in place, by name."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.meanings: dict[str, Any] = dict(variable.terms)
        self._names: dict[Any, str] = {term: term for term in variable.terms}
        self._numbers = {term: number for number, term in enumerate(variable.terms, 1)}

    def name(self, meaning: str | sets.FuzzySet | Linear) -> str:
        if meaning not in self._names:
            name = unused_name(f"mf{len(self.meanings) + 1}", self.meanings)
            self._names[meaning], self.meanings[name] = name, meaning
            self._numbers[name] = len(self.meanings)
        return self._names[meaning]

    def number(self, meaning: str | sets.FuzzySet | Linear) -> int:
        return self._numbers[self.name(meaning)]


def span(shapes: Sequence[sets.FuzzySet]) -> tuple[float, float] | None:
    """Return the stretch over which some sets rise and fall, for a variable that has no range."""
    places = [place for shape in shapes for place in _ends(shape) if abs(place) < UNREACHED / 4]
    return (min(places), max(places)) if len(set(places)) > 1 else None


def _ends(shape: sets.FuzzySet) -> list[float]:
    if isinstance(shape, sets.GaussianSides):  # As far as jFuzzyLogic goes.
        return [shape.center - 4 * shape.width, shape.center + 4 * shape.width]
    if isinstance(shape, sets.Sigmoid) and shape.slope:
        return [shape.center - 9 / shape.slope, shape.center + 9 / shape.slope]
    return shape.knots()[[0, -1]].tolist()


def slopes_of(formula: Linear, input_names: Sequence[str]) -> list[float]:
    """Return a formula's coefficient for each input."""
    slopes = dict.fromkeys(input_names, 0.0)
    for name, slope in formula.coefficients:
        slopes[name] += slope
    return list(slopes.values())


def negation_inside(antecedent: Antecedent) -> Antecedent:
    """Write ``not (x is a)`` as ``x is not a``. Anything else stays."""
    if isinstance(antecedent, Not) and isinstance(
        inner := negation_inside(antecedent.part), Condition
    ):
        return replace(inner, hedges=("not", *inner.hedges))
    return antecedent


def as_controller(system: FuzzySystem) -> FuzzySystem:
    """Return a system with the same answers, in the terms that every tool for control knows.

    That is numbers in and numbers out, a row at a time, with no bias, and with a condition in
    every rule. What cannot be put so is refused. Rules' names and the facts of training, which
    change no answer, are left for a writer to drop.
    """
    if system.decision is not None:
        raise CannotHold("classes, or the bias, link and threshold that decide between them")
    for variable in system.used_inputs:
        for option in ("categories", "fill"):
            if option in variable.options:
                raise CannotHold(f"the {option} of {variable.name!r}")
    for variable in (*system.inputs, *system.outputs):
        if variable.clip:
            raise CannotHold(f"the clipping of {variable.name!r} to its range")
    for index, rule in enumerate(system.rules):
        if rule.quantifier not in (None, Some()):
            raise CannotHold(f"the quantifier of rule {index}")
        if any(own.or_missing or isinstance(own.term, Missing) for own in rule.conditions):
            raise CannotHold(f"what rule {index} says of missing values")
    for output in system.outputs:
        system = _without_bias(system, output) if output.bias else system
    everywhere = Condition(
        (system.used_inputs or system.inputs)[0].name,
        sets.RightShoulder(-UNREACHED, -UNREACHED / 2),
    )
    if any(rule.antecedent == And(()) for rule in system.rules):
        system = system.replace(
            rules=[
                replace(rule, antecedent=everywhere) if rule.antecedent == And(()) else rule
                for rule in system.rules
            ]
        )
    return system


def _without_bias(system: FuzzySystem, output: Variable) -> FuzzySystem:
    """Move a bias into each rule of an average, or into a rule of a sum that always holds."""
    unbiased, rules = replace(output, bias=0.0), list(system.rules)
    if system.defuzzifier == "weighted_sum":
        if not isnan(output.default):
            raise CannotHold(f"both a bias and a default for {output.name!r}")
        rules.append(Rule(And(()), (Linear(output.name, output.bias),)))
    else:
        for index, rule in enumerate(rules):
            moved = [_raised(c, output) if c.output == output.name else c for c in rule.consequents]
            rules[index] = replace(rule, consequents=tuple(moved))
    outputs = [unbiased if own is output else own for own in system.outputs]
    return system.replace(outputs=outputs, rules=rules)


def _raised(consequent: Any, output: Variable) -> Conclusion | Linear:
    if isinstance(consequent, Linear):
        return replace(consequent, constant=consequent.constant + output.bias)
    shape = output.resolve(consequent.term)
    if not isinstance(shape, sets.Singleton):
        raise CannotHold(f"the bias of {output.name!r}")
    return replace(consequent, term=sets.Singleton(shape.value + output.bias))
