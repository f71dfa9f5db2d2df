"""Writing MATLAB's ``.fis`` format, and naming whatever it cannot hold."""

from collections.abc import Iterable, Sequence
from math import isclose, isnan, prod
from typing import Any

import numpy as np

from mifuzzy.files.models.exchange import (
    CannotHold,
    Terms,
    as_controller,
    negation_inside,
    slopes_of,
    span,
    spell_set,
    word_for,
)
from mifuzzy.files.models.fis.names import BY_SIGN, METHODS, SHAPES
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import sets
from mifuzzy.logic.hedges import Hedge, power_of
from mifuzzy.logic.printing import format_set
from mifuzzy.logic.rounding import round_significant
from mifuzzy.logic.rules import And, Antecedent, Condition, Linear, Or, Rule
from mifuzzy.logic.syntax import format_number

_MATLAB_SAMPLES = 101


def format_fis(system: FuzzySystem) -> str:
    """Write the text of a ``.fis`` file that means the same as the system."""
    system = as_controller(system)
    if system.resolution not in (None, _MATLAB_SAMPLES):
        raise CannotHold(f"a resolution of {system.resolution}")
    if system.kind == "tsukamoto":
        raise CannotHold("Tsukamoto rules, which MATLAB lacks")
    inputs = {variable.name: Terms(variable) for variable in system.inputs}
    outputs = {variable.name: Terms(variable) for variable in system.outputs}
    rules = [_rule(f"rule {i}", rule, inputs, outputs) for i, rule in enumerate(system.rules)]
    sections = [_header(system)]
    for role, columns in (("Input", inputs), ("Output", outputs)):
        for position, column in enumerate(columns.values(), 1):
            use = system.kind if role == "Output" else "input"
            sections.append([f"[{role}{position}]", *_variable(column, use, inputs)])
    return "\n".join("\n".join(lines) + "\n" for lines in [*sections, ["[Rules]", *rules]])


def _quoted(name: str) -> str:
    if "\n" in name or "\r" in name or "':" in name.replace(" ", ""):
        raise CannotHold(f"the name {name!r}")
    return "'" + name.replace("'", "''") + "'"


def _vector(numbers: Iterable[float]) -> str:
    return f"[{' '.join(map(format_number, numbers))}]"


def _by_magnitude(system: FuzzySystem) -> str | None:
    """Return the defuzzifier, or the one of MATLAB's that agrees with it on the outputs' ranges."""
    if system.defuzzifier not in BY_SIGN.values():
        return system.defuzzifier
    ends = [end for output in system.outputs for end in output.range or ()]
    if min(ends, default=0) < 0 < max(ends, default=0):
        raise CannotHold(f"{system.defuzzifier!r} on both sides of 0, where MATLAB goes by size")
    is_smallest = system.defuzzifier == "smallest_maximum"
    return (
        "innermost_maximum" if is_smallest == (min(ends, default=0) >= 0) else "outermost_maximum"
    )


def _header(system: FuzzySystem) -> list[str]:
    methods = {"AndMethod": "", "OrMethod": "", "ImpMethod": "prod", "AggMethod": "sum"}
    for key, (option, words) in METHODS[system.kind].items():
        chosen = _by_magnitude(system) if option == "defuzzifier" else getattr(system, option)
        methods[key] = word_for(chosen, words, option)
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


def _variable(column: Terms, use: str, inputs: dict[str, Terms]) -> list[str]:
    ends, input_names = _range(column, inputs if use == "sugeno" else None), list(inputs)
    lines = [f"Name={_quoted(column.variable.name)}", f"Range={_vector(ends)}"]
    lines.append(f"NumMFs={len(column.meanings)}")
    for position, (name, meaning) in enumerate(column.meanings.items(), 1):
        shape, numbers = _formula(meaning, input_names) if use == "sugeno" else _shape(meaning, use)
        lines.append(f"MF{position}={_quoted(name)}:'{shape}',{_vector(numbers)}")
    return lines


def _range(column: Terms, formulas_of: dict[str, Terms] | None = None) -> tuple[float, float]:
    """Return a variable's range, which every one needs. Its middle is an output's default."""
    variable, meanings = column.variable, list(column.meanings.values())
    if variable.range is not None:
        if not isnan(variable.default) and not isclose(variable.default, sum(variable.range) / 2):
            raise CannotHold(
                f"a default for {variable.name!r} other than the middle of its range, "
                f"{format_number(sum(variable.range) / 2)}, which MATLAB gives where no rule fires"
            )
        return variable.range
    if not isnan(variable.default):
        return variable.default, variable.default
    if formulas_of is None:
        low, high = variable.training_range or span(meanings) or (0.0, 1.0)
        return (low, high) if low < high else (low - 1, high + 1)
    sizes = [*(max(map(abs, _range(own))) for own in formulas_of.values()), 1.0]
    formulas = (_formula(own, list(formulas_of))[1] for own in meanings)
    reach = max((np.abs(own) @ sizes[-len(own) :] for own in formulas), default=0.0)
    end = round_significant(float(reach) or 1.0)
    return -end, end


def _formula(meaning: Any, input_names: list[str]) -> tuple[str, list[float]]:
    if isinstance(meaning, sets.Singleton):
        return "constant", [meaning.value]
    if not isinstance(meaning, Linear):
        raise CannotHold(f"the set {format_set(meaning)} on a Sugeno output")
    return "linear", [*slopes_of(meaning, input_names), meaning.constant]


def _shape(shape: Any, use: str) -> tuple[str, list[float]]:
    if isinstance(shape, sets.Singleton) and use == "input":  # Sampling misses one in an output.
        shape = sets.Triangle(shape.value, shape.value, shape.value)
    return spell_set(shape, SHAPES)


def _rule(place: str, rule: Rule, inputs: dict[str, Terms], outputs: dict[str, Terms]) -> str:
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
    part = negation_inside(part)
    if not isinstance(part, Condition):
        raise CannotHold(f"the brackets, or the mix of 'and' and 'or', in {place}")
    return part


def _indices(place: str, clauses: Sequence[tuple[str, Any, Any]], columns: dict[str, Terms]) -> str:
    indices = dict.fromkeys(columns, "0")
    for name, meaning, hedges in clauses:
        if indices[name] != "0":
            raise CannotHold(f"{place}, which names {name!r} twice")
        indices[name] = _hedged(place, columns[name].number(meaning), hedges)
    return " ".join(indices.values())


def _hedged(place: str, index: int, hedges: tuple[Hedge, ...]) -> str:
    """Write "not" as a minus sign, and a power in tenths after the point as Octave does."""
    negated = hedges[:1] == ("not",)
    powers = hedges[negated:]
    if not powers:
        return f"{'-' * negated}{index}"
    tenths = 0.0 if "not" in powers else 10 * prod(map(power_of, powers))
    if not (1 <= tenths <= 99 and isclose(tenths, round(tenths))):
        raise CannotHold(f"the hedges {' '.join(map(str, hedges))!r} in {place}")
    return f"{'-' * negated}{index}.{round(tenths):02}"
