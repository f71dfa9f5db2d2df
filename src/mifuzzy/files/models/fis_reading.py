"""Reading MATLAB's ``.fis`` format, with Octave's comments, norms and hedges."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import pi
from typing import Any, NamedTuple

from mifuzzy.errors import MifuzzyError, MifuzzyWarning
from mifuzzy.files.models.fis_names import METHODS, SHAPES, UNREACHED, unused_name
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import sets
from mifuzzy.logic.hedges import HEDGE_POWERS, Hedge
from mifuzzy.logic.parsing import look_up
from mifuzzy.logic.rules import And, Conclusion, Condition, Consequent, Linear, Or, Rule
from mifuzzy.logic.syntax import check_rule_count
from mifuzzy.logic.variables import Variable

_COMMENT = r"\s*+;?\s*+(?:[%#].*)?"
_TEXT = re.compile(rf"(?:'(.*?)'|\"(.*?)\"){_COMMENT}")
_VECTOR = re.compile(rf"\[([^][]*+)\]{_COMMENT}")
_FUNCTION = re.compile(rf"'(.*?)'\s*+:\s*+'(\w++)'\s*+,\s*+\[?([^][%#']*+)\]?{_COMMENT}")
_RULE = re.compile(rf"([-+.,0-9\s]++)\(([^()]++)\)\s*+:\s*+([12]){_COMMENT}")
_MULTIPLE_OF_PI = re.compile(r"([-+]?)(?:([0-9.]++)\*)?pi(?:/([0-9.]++))?")
_HEDGE_WORDS = {power: word for word, power in HEDGE_POWERS.items()}


class _Line(NamedTuple):
    number: int
    text: str


@dataclass
class _Section:
    """The values under one heading, by lower-case key, and its membership functions in order."""

    heading: str
    values: dict[str, _Line] = field(default_factory=dict)
    functions: list[_Line] = field(default_factory=list)

    def add(self, number: int, line: str) -> None:
        key, equals, value = (part.strip() for part in line.partition("="))
        if re.fullmatch("(?i)mf[0-9]+", key):  # MATLAB goes by their order, not their numbers.
            self.functions.append(_Line(number, value))
        elif equals and key.lower() not in self.values:
            self.values[key.lower()] = _Line(number, value)
        else:
            raise MifuzzyError(f"Line {number}: Expected a new key=value, not {line[:60]!r}.")

    @contextmanager
    def reading(self, key: str) -> Iterator[str]:
        """Yield a key's value, and give its line to any error."""
        if key.lower() not in self.values:
            raise MifuzzyError(f"[{self.heading}] has no {key}.")
        with _at(self.values[key.lower()]) as text:
            yield text

    def text(self, key: str) -> str:
        with self.reading(key) as value:
            match = _matched(_TEXT, value, f"{key} in quotes")
            return match[2] if match[1] is None else match[1].replace("''", "'")

    def choice(self, key: str, choices: dict[str, Any]) -> Any:
        word = self.text(key).strip().lower()
        with self.reading(key):
            return look_up(word, choices, key)

    def count(self, key: str) -> int:
        with self.reading(key) as value:
            return int(_matched(re.compile(f"([0-9]{{1,9}}){_COMMENT}"), value, "a count")[1])


class _Column(NamedTuple):
    """A variable, and what each index in its column of the rules stands for."""

    variable: Variable
    meanings: list[str | Linear]


def parse_fis(text: str) -> FuzzySystem:
    """Read the text of a ``.fis`` file, with the meaning that MATLAB gives it."""
    sections, rule_lines = _split(text)
    system = _section(sections, "System")
    if "typereductionmethod" in system.values:
        raise MifuzzyError("It holds a type-2 system, and only type-1 systems can be read.")
    methods = system.choice("Type", METHODS)
    operators = {option: system.choice(key, words) for key, (option, words) in methods.items()}
    inputs = _columns(sections, "Input", None)
    input_names = [column.variable.name for column in inputs]
    outputs = _columns(sections, "Output", input_names if methods is METHODS["sugeno"] else None)
    rules = []
    for line in rule_lines:
        with _at(line) as written:
            rules.append(_rule(written, inputs, outputs))
    result = FuzzySystem(
        [column.variable for column in inputs],
        [column.variable for column in outputs],
        rules,
        name=system.text("Name") if "name" in system.values else "",
        **operators,
    )
    if (declared := system.count("NumRules")) != len(rules):
        message = f"The file says NumRules={declared} but lists {len(rules)} rules, which are used."
        warnings.warn(f"{message} Check that it is complete.", MifuzzyWarning, stacklevel=4)
    return result


@contextmanager
def _at(line: _Line) -> Iterator[str]:
    try:
        yield line.text
    except MifuzzyError as error:
        raise MifuzzyError(f"Line {line.number}: {error}") from None


def _matched(pattern: re.Pattern[str], text: str, expected: str) -> re.Match[str]:
    if not (match := pattern.fullmatch(text)):
        raise MifuzzyError(f"Expected {expected}, but found {text[:60]!r}.")
    return match


def _split(text: str) -> tuple[dict[str, _Section], list[_Line]]:
    """Return the sections by lower-case heading, and the lines of the rules."""
    sections: dict[str, _Section] = {}
    section, rule_lines = None, []
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if not line or line[0] in "%#":
            continue
        if line[0] == "[" and (heading := _VECTOR.fullmatch(line)):
            section = _Section(heading[1].replace(" ", ""))
            if sections.setdefault(section.heading.lower(), section) is not section:
                raise MifuzzyError(f"Line {number}: There is a second {line[:60]!r}.")
        elif section is None:  # A title.
            continue
        elif section is sections.get("rules"):
            rule_lines.append(_Line(number, line))
            check_rule_count(len(rule_lines))
        else:
            section.add(number, line)
    _section(sections, "System")
    _section(sections, "Rules")
    return sections, rule_lines


def _section(sections: dict[str, _Section], heading: str) -> _Section:
    if heading.lower() not in sections:
        raise MifuzzyError(f"It has no [{heading}] section.")
    return sections[heading.lower()]


def _columns(
    sections: dict[str, _Section], role: str, linear_in: list[str] | None
) -> list[_Column]:
    """Read the inputs or the outputs. Sugeno outputs are linear in the inputs that are named."""
    columns: dict[str, Any] = {}
    for position in range(1, sections["system"].count(f"Num{role}s") + 1):
        section = _section(sections, f"{role}{position}")
        name = unused_name(section.text("Name"), columns)
        terms, meanings = _terms(section, name, linear_in)
        with section.reading("Range") as value:
            ends = _numbers(_matched(_VECTOR, value, "a range such as [0 10]")[1], 2)
            options: dict[str, Any] = {"default": sum(ends) / 2} if role == "Output" else {}
            if ends[0] != ends[-1] or (role == "Output" and linear_in is None):
                options["range"] = ends
            columns[name] = _Column(Variable(name, terms, **options), meanings)
    return list(columns.values())


def _terms(
    section: _Section, variable: str, linear_in: list[str] | None
) -> tuple[dict[str, Any], list[str | Linear]]:
    terms: dict[str, Any] = {}
    meanings: list[str | Linear] = []
    if (declared := section.count("NumMFs")) != len(section.functions):
        raise MifuzzyError(
            f"[{section.heading}] says NumMFs={declared} but lists {len(section.functions)}."
        )
    for line in section.functions:
        with _at(line) as value:
            written, shape, numbers = _matched(_FUNCTION, value, "'name':'type',[numbers]").groups()
            meaning = _function(shape.lower(), numbers, variable, linear_in)
        if isinstance(meaning, Linear):
            meanings.append(meaning)
        else:
            name = unused_name(written.replace("''", "'"), terms)
            terms[name] = meaning
            meanings.append(name)
    return terms, meanings


def _function(
    shape: str, numbers: str, variable: str, linear_in: list[str] | None
) -> sets.FuzzySet | Linear:
    if linear_in is None:
        kind, names = look_up(shape, SHAPES, "membership function")
        values = _numbers(numbers, len(names), spare=True)  # MATLAB pads them with zeros.
        return _fuzzy_set(kind, dict(zip(names, values, strict=False)))
    if look_up(shape, {"constant": True, "linear": False}, "Sugeno output function"):
        return sets.Singleton(_numbers(numbers, 1)[0])
    *slopes, constant = _numbers(numbers, len(linear_in) + 1)
    pairs = zip(linear_in, slopes, strict=True)
    return Linear(variable, constant, tuple((name, slope) for name, slope in pairs if slope))


def _fuzzy_set(kind: Any, given: dict[str, float]) -> sets.FuzzySet:
    # Training in MATLAB can leave a width negative, and only its size matters.
    given = {name: abs(value) if "width" in name else value for name, value in given.items()}
    values = list(given.values())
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
        return kind(*(end for a, b in edges for end in ((a, b) if a <= b else [(a + b) / 2] * 2)))
    return kind(**given)


def _numbers(text: str, count: int, spare: bool = False) -> list[float]:
    words = text.replace(",", " ").split()
    if len(words) < count or (len(words) > count and (not spare or "," in text)):
        raise MifuzzyError(f"Expected {count} numbers, but found {len(words)}: {text[:60]!r}.")
    return [_number(word) for word in words]


def _number(word: str) -> float:
    try:
        if "pi" in word and (match := _MULTIPLE_OF_PI.fullmatch(word)):
            return float(match[1] + (match[2] or "1")) * pi / float(match[3] or 1)
        return float(word)
    except (ValueError, ZeroDivisionError):
        raise MifuzzyError(f"{word[:60]!r} is not a number.") from None


def _rule(text: str, inputs: list[_Column], outputs: list[_Column]) -> Rule:
    written, weight, connective = _matched(_RULE, text, "a rule such as '1 2, 1 (1) : 1'").groups()
    indices = _numbers(written, len(inputs) + len(outputs))
    conditions = [
        Condition(column.variable.name, *_selected(column, index))
        for column, index in zip(inputs, indices, strict=False)
        if index
    ]
    consequents = [
        _consequent(column, index)
        for column, index in zip(outputs, indices[len(inputs) :], strict=True)
        if index
    ]
    joined = (And if connective == "1" else Or)(tuple(conditions))
    antecedent = conditions[0] if len(conditions) == 1 else joined
    return Rule(antecedent, tuple(consequents), _number(weight))


def _consequent(column: _Column, index: float) -> Consequent:
    meaning, hedges = _selected(column, index)
    if not isinstance(meaning, Linear):
        return Conclusion(column.variable.name, meaning, hedges)
    if hedges:
        raise MifuzzyError(f"A linear output takes a positive whole index, not {index:g}.")
    return meaning


def _selected(column: _Column, index: float) -> tuple[Any, tuple[Hedge, ...]]:
    """Decode an index. A minus sign is "not", and in Octave ``.20`` is the power 2."""
    if not 1 <= abs(index) < len(column.meanings) + 1:
        raise MifuzzyError(
            f"The rule uses function {index:g} of {column.variable.name!r}, "
            f"which has {len(column.meanings)}."
        )
    power = round(abs(index) % 1 * 100) / 10
    hedges = ("not",) * (index < 0) + (_HEDGE_WORDS.get(power, power),) * (power > 0)
    return column.meanings[int(abs(index)) - 1], hedges
