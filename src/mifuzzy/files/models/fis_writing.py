"""Writing MATLAB's ``.fis`` format, and naming whatever it cannot hold."""

from collections.abc import Iterable, Sequence
from math import isclose, isnan, prod
from typing import Any

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.models.fis_names import METHODS, SHAPES, UNREACHED, unused_name
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import sets
from mifuzzy.logic.hedges import Hedge, power_of
from mifuzzy.logic.printing import format_set
from mifuzzy.logic.quantifiers import Some
from mifuzzy.logic.rules import And, Antecedent, Condition, Linear, Not, Or, Rule
from mifuzzy.logic.syntax import format_number
from mifuzzy.logic.variables import Variable

_SHAPE_WORDS = {kind: (word, names) for word, (kind, names) in SHAPES.items()}
_MATLAB_SAMPLES = 101


class _Column:
    """A variable's functions by index: its terms, then the sets and formulas written in rules."""

    def __init__(self, variable: Variable) -> None:
        self.variable = variable
        self.functions: dict[str, Any] = dict(variable.terms)
        self._indices: dict[Any, int] = {term: i for i, term in enumerate(variable.terms, 1)}

    def index(self, meaning: str | sets.FuzzySet | Linear) -> int:
        if meaning not in self._indices:
            self.functions[unused_name(f"mf{len(self.functions) + 1}", self.functions)] = meaning
            self._indices[meaning] = len(self.functions)
        return self._indices[meaning]


def format_fis(system: FuzzySystem) -> str:
    """Write the text of a ``.fis`` file that means the same as the system."""
    if system.decision is not None or system.kind == "classifier":
        raise _cannot_hold("classes, or the bias, link and threshold that decide between them")
    if system.resolution not in (None, _MATLAB_SAMPLES):
        raise _cannot_hold(f"a resolution of {system.resolution}")
    inputs = {variable.name: _Column(variable) for variable in system.inputs}
    outputs = {variable.name: _Column(variable) for variable in system.outputs}
    rules = [_rule(f"rule {i}", rule, inputs, outputs) for i, rule in enumerate(system.rules)]
    sections = [_header(system)]
    for role, columns in (("Input", inputs), ("Output", outputs)):
        for position, column in enumerate(columns.values(), 1):
            use = system.kind if role == "Output" else "input"
            sections.append([f"[{role}{position}]", *_variable(column, use, list(inputs))])
    return "\n".join("\n".join(lines) + "\n" for lines in [*sections, ["[Rules]", *rules]])


def _cannot_hold(what: str) -> MifuzzyError:
    return MifuzzyError(f"A .fis file cannot hold {what}. A .toml model file can.")


def _quoted(name: str) -> str:
    if "\n" in name or "\r" in name or "':" in name.replace(" ", ""):
        raise _cannot_hold(f"the name {name!r}")
    return "'" + name.replace("'", "''") + "'"


def _vector(numbers: Iterable[float]) -> str:
    return f"[{' '.join(map(format_number, numbers))}]"


def _header(system: FuzzySystem) -> list[str]:
    methods = {"AndMethod": "", "OrMethod": "", "ImpMethod": "prod", "AggMethod": "sum"}
    for key, (option, words) in METHODS[system.kind].items():
        chosen = getattr(system, option)
        if chosen not in words.values():
            raise _cannot_hold(f"the {option} {chosen!r}")
        methods[key] = next(word for word, meaning in words.items() if meaning == chosen)
    return [
        "[System]",
        f"Name={_quoted(system.name)}",
        f"Type='{system.kind}'",
        "Version=2.0",
        f"NumInputs={len(system.inputs)}",
        f"NumOutputs={len(system.outputs)}",
        f"NumRules={len(system.rules)}",
        *(f"{key}='{word}'" for key, word in methods.items()),
    ]


def _variable(column: _Column, use: str, input_names: list[str]) -> list[str]:
    variable = column.variable
    for option, is_set in {"fill": variable.fill is not None, "bias": variable.bias != 0}.items():
        if is_set:
            raise _cannot_hold(f"the {option} of {variable.name!r}")
    # An empty range is how a Sugeno file with no use for one still states its default.
    ends = variable.range or (variable.default, variable.default)
    if isnan(ends[0]):
        raise _cannot_hold(f"{variable.name!r} without a range")
    if not isnan(variable.default) and not isclose(variable.default, sum(ends) / 2):
        raise _cannot_hold(f"a default for {variable.name!r} other than the middle of its range")
    lines = [f"Name={_quoted(variable.name)}", f"Range={_vector(ends)}"]
    lines.append(f"NumMFs={len(column.functions)}")
    for position, (name, meaning) in enumerate(column.functions.items(), 1):
        shape, numbers = _formula(meaning, input_names) if use == "sugeno" else _shape(meaning, use)
        lines.append(f"MF{position}={_quoted(name)}:'{shape}',{_vector(numbers)}")
    return lines


def _formula(meaning: Any, input_names: list[str]) -> tuple[str, list[float]]:
    if isinstance(meaning, sets.Singleton):
        return "constant", [meaning.value]
    if not isinstance(meaning, Linear):
        raise _cannot_hold(f"the set {format_set(meaning)} on a Sugeno output")
    slopes = dict.fromkeys(input_names, 0.0)
    for name, slope in meaning.coefficients:
        slopes[name] += slope
    return "linear", [*slopes.values(), meaning.constant]


def _shape(shape: Any, use: str) -> tuple[str, list[float]]:
    if isinstance(shape, sets.Above):
        shape = sets.TwoSidedGaussian(shape.center, shape.width, UNREACHED, shape.width)
    elif isinstance(shape, sets.Below):
        shape = sets.TwoSidedGaussian(-UNREACHED, shape.width, shape.center, shape.width)
    elif isinstance(shape, sets.Singleton) and use == "input":  # Sampling misses one in an output.
        shape = sets.Triangle(shape.value, shape.value, shape.value)
    if type(shape) not in _SHAPE_WORDS:
        raise _cannot_hold(f"the set {format_set(shape)}")
    word, names = _SHAPE_WORDS[type(shape)]
    return word, [getattr(shape, name) for name in names]


def _rule(place: str, rule: Rule, inputs: dict[str, _Column], outputs: dict[str, _Column]) -> str:
    if rule.quantifier not in (None, Some()):
        raise _cannot_hold(f"the quantifier of {place}")
    antecedent = rule.antecedent
    parts = antecedent.parts if isinstance(antecedent, And | Or) else [antecedent]
    conditions = [_condition(place, part) for part in parts]
    premise = [(part.variable, part.term, part.hedges) for part in conditions]
    conclusion = [
        (part.output, getattr(part, "term", part), getattr(part, "hedges", ()))
        for part in rule.consequents
    ]
    indices = f"{_indices(place, premise, inputs)}, {_indices(place, conclusion, outputs)}"
    return f"{indices} ({format_number(rule.weight)}) : {2 if isinstance(antecedent, Or) else 1}"


def _condition(place: str, part: Antecedent) -> Condition:
    if isinstance(part, Not):
        inner = _condition(place, part.part)
        return Condition(inner.variable, inner.term, ("not", *inner.hedges))
    if not isinstance(part, Condition):
        raise _cannot_hold(f"the brackets, or the mix of 'and' and 'or', in {place}")
    return part


def _indices(
    place: str, clauses: Sequence[tuple[str, Any, Any]], columns: dict[str, _Column]
) -> str:
    indices = dict.fromkeys(columns, "0")
    for name, meaning, hedges in clauses:
        if indices[name] != "0":
            raise _cannot_hold(f"{place}, which names {name!r} twice")
        indices[name] = _hedged(place, columns[name].index(meaning), hedges)
    return " ".join(indices.values())


def _hedged(place: str, index: int, hedges: tuple[Hedge, ...]) -> str:
    """Write "not" as a minus sign, and a power in tenths after the point as Octave does."""
    negated = hedges[:1] == ("not",)
    powers = hedges[negated:]
    if not powers:
        return f"{'-' * negated}{index}"
    tenths = 0.0 if "not" in powers else 10 * prod(map(power_of, powers))
    if not (1 <= tenths <= 99 and isclose(tenths, round(tenths))):
        raise _cannot_hold(f"the hedges {' '.join(map(str, hedges))!r} in {place}")
    return f"{'-' * negated}{index}.{round(tenths):02}"
