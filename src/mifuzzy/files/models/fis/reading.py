"""Reading MATLAB's ``.fis`` format, with what Octave and fuzzylite add to it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import isfinite, pi
from typing import Any, NamedTuple

from mifuzzy.errors import MifuzzyError, unused_name, warn
from mifuzzy.files.models.exchange import at_line, set_through
from mifuzzy.files.models.fis.names import BY_SIGN, METHODS, OTHER_SHAPES, SHAPES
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
        with at_line(self.values[key.lower()].number):
            yield self.values[key.lower()].text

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
    if "typereductionmethod" in system.values or system.text("Type").endswith("2"):
        raise MifuzzyError("It holds a type-2 system, and only type-1 systems can be read.")
    methods = system.choice("Type", METHODS)
    operators = {option: system.choice(key, words) for key, (option, words) in methods.items()}
    inputs = _columns(sections, "Input", None)
    input_names = [column.variable.name for column in inputs]
    outputs = _columns(sections, "Output", input_names if methods is METHODS["sugeno"] else None)
    rules, from_fuzzylite = [], "generated with fuzzylite" in text[:200]
    for line in rule_lines:
        with at_line(line.number):
            rules.append(_rule(line.text, inputs, outputs))
            if from_fuzzylite:
                _check_fuzzylite_rule(rules[-1])
    method, ranges = operators["defuzzifier"], [own.variable.range or (0, 0) for own in outputs]
    if from_fuzzylite and method == "mean_maximum":
        operators["defuzzifier"] = "first_plateau"
    elif from_fuzzylite or all(low >= 0 for low, _ in ranges):
        operators["defuzzifier"] = BY_SIGN.get(method, method)
    result = FuzzySystem(
        [column.variable for column in inputs],
        [column.variable for column in outputs],
        rules,
        name=system.text("Name") if "name" in system.values else "",
        **operators,
    )
    if (declared := system.count("NumRules")) != len(rules):
        message = f"The file says NumRules={declared} but lists {len(rules)} rules, which are used."
        warn(f"{message} Check that it is complete.")
    return result


def _check_fuzzylite_rule(rule: Rule) -> None:
    if not rule.conditions:
        raise MifuzzyError(
            "This rule has no conditions. fuzzylite leaves out of a .fis those that use an output "
            "as a condition: export the system as .fcl, which keeps them."
        )
    for part in rule.conditions + rule.consequents:
        if not set(getattr(part, "hedges", ())) <= {"not", "somewhat", "very", 4.0}:
            raise MifuzzyError("fuzzylite's hedges 'any', 'seldom' and 'extremely' are not read.")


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
        name = _numbered(section.text("Name"), columns)
        terms, meanings = _terms(section, name, linear_in)
        with section.reading("Range") as value:
            ends = _numbers(_matched(_VECTOR, value, "a range such as [0 10]")[1], 2)
            options: dict[str, Any] = {"default": sum(ends) / 2} if role == "Output" else {}
            if not all(map(isfinite, ends)):  # fuzzylite's way to give none.
                options = {}
            elif ends[0] != ends[-1] or (role == "Output" and linear_in is None):
                options["range"] = ends
            columns[name] = _Column(Variable(name, terms, **options), meanings)
    return list(columns.values())


def _numbered(name: str, taken: dict[str, Any]) -> str:
    """Return the name, numbered if it is taken. A file refers by position, so its names repeat."""
    return unused_name(f"{name}_{len(taken) + 1}", taken) if name in taken else name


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
        with at_line(line.number):
            match = _matched(_FUNCTION, line.text, "'name':'type',[numbers]")
            written, shape, numbers = match.groups()
            meaning = _function(shape.lower(), numbers, variable, linear_in)
        if isinstance(meaning, Linear):
            meanings.append(meaning)
        else:
            name = _numbered(written.replace("''", "'"), terms)
            terms[name] = meaning
            meanings.append(name)
    return terms, meanings


def _function(
    shape: str, numbers: str, variable: str, linear_in: list[str] | None
) -> sets.FuzzySet | Linear:
    if shape == "discretemf":
        return set_through([_number(word) for word in numbers.replace(",", " ").split()])
    if linear_in is None:
        known = look_up(shape, SHAPES | OTHER_SHAPES, "membership function")
        return known.read(_numbers(numbers, len(known.fields), spare=True))  # MATLAB pads them.
    if look_up(shape, {"constant": True, "linear": False}, "Sugeno output function"):
        return sets.Singleton(_numbers(numbers, 1)[0])
    *slopes, constant = _numbers(numbers, len(linear_in) + 1)
    pairs = zip(linear_in, slopes, strict=True)
    return Linear(variable, constant, tuple((name, slope) for name, slope in pairs if slope))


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
    except ValueError, ZeroDivisionError:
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
