"""A whole system as text: complete, abridged for reading, and as HTML for a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import groupby
from typing import Any

from mifuzzy.errors import counted
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.printing import (
    LINE_WIDTH,
    SHOWN_VALUES,
    format_rules,
    format_set,
    format_value,
    rule_phrases,
)
from mifuzzy.logic.sets import GaussianSides
from mifuzzy.logic.syntax import ABRIDGED, format_label, format_name
from mifuzzy.logic.variables import Variable

SHOWN_CONDITIONS = 5
SHOWN_RULES = 50
_SHOWN_INPUTS = 8


def format_system(system: KnowledgeBase) -> str:
    """Write the complete text of a system, which `parse_system` reads."""
    rules = format_rules(system.rules, usual=True)
    return _paragraphs([_title(system), rules, *_settings(system, abridge=False)]) + "\n"


def summarize_system(system: KnowledgeBase) -> str:
    """Write a system for reading. If anything is left out, the text says so and does not parse."""
    return _paragraphs([_title(system), [summarize_rules(system)], *_settings(system, True)])


def summarize_rules(system: KnowledgeBase) -> str:
    """Write the rules as `summarize_system` does, and nothing else."""
    rules = format_rules(system.rules[:SHOWN_RULES], SHOWN_CONDITIONS)
    return "\n".join(rules + _more(system.rules[SHOWN_RULES:]))


def summarize_settings(system: KnowledgeBase) -> str:
    """Write what `summarize_system` shows under the rules."""
    return _paragraphs(_settings(system, abridge=True))


def system_html(system: KnowledgeBase) -> str:
    """Write what `summarize_system` does, with the rules in a table."""
    rows = [
        [[f"{number} {rule.name}".strip()], *rule_phrases(rule, SHOWN_CONDITIONS)]
        for number, rule in enumerate(system.rules[:SHOWN_RULES])
    ]
    rows += [[[], [line]] for line in _more(system.rules[SHOWN_RULES:])]
    cell = '<td style="text-align:left;vertical-align:top">{}</td>'
    table = "".join(
        f"<tr>{''.join(cell.format('<br>'.join(map(escape, lines))) for lines in row)}</tr>"
        for row in rows
    )
    title = _paragraphs([_title(system)])
    settings = summarize_settings(system)
    return (  # The classes stop a notebook from reading a name such as $x$ as mathematics.
        f'<div class="tex2jax_ignore mathjax_ignore"><pre>{escape(title)}</pre>'
        f"<table>{table}</table><pre>{escape(settings)}</pre></div>"
    )


def wrap_list(items: Iterable[str], indent: str = "    ") -> list[str]:
    """Join items with commas into indented lines, never breaking an item."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= LINE_WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{indent}{item},")
    return lines


def _paragraphs(paragraphs: Iterable[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in paragraphs if any(lines))


def _more(hidden: Sequence[object]) -> list[str]:
    return [f"and {len(hidden)} {ABRIDGED}"] if hidden else []


def _title(system: KnowledgeBase) -> list[str]:
    kind = "classifier" if system.kind == "classifier" else f"{system.kind.title()} system"
    conditions = sum(len(rule.conditions) for rule in system.rules)
    size = f"{counted(len(system.rules), 'rule')}, {counted(conditions, 'condition')}"
    name = [f"system {format_name(system.name)}"] if system.name else []
    return [f"# A fuzzy {kind}: {size}, {counted(len(system.inputs), 'input')}", *name]


def _settings(system: KnowledgeBase, abridge: bool) -> list[list[str]]:
    inputs = _inputs(system, abridge)
    outputs = [line for variable in system.outputs for line in _variable("output", variable)]
    return [
        _decision(system.decision) if system.decision else [],
        inputs + outputs + _listed("operators:", _written(system.operators)),
        _legend(system),
    ]


def _written(options: dict[str, Any]) -> list[str]:
    return [f"{key} {format_value(value)}" for key, value in options.items()]


def _listed(heading: str, items: list[str]) -> list[str]:
    lines = wrap_list([f"{heading} {items[0]}", *items[1:]])
    lines[0] = lines[0].lstrip()
    return [*lines[:-1], lines[-1].removesuffix(",")]


def _declaration(heading: str, options: list[str]) -> str:
    return f"{heading}: {', '.join(options)}" if options else heading


def _variable(role: str, variable: Variable, abridge: bool = False) -> list[str]:
    heading = f"{role} {format_name(variable.name)}"
    terms = [f"    term {format_name(t)}: {format_set(s)}" for t, s in variable.terms.items()]
    options = variable.options
    if abridge and (hidden := variable.categories[SHOWN_VALUES:]):
        options["categories"], terms = (
            variable.categories[:SHOWN_VALUES],
            [f"    {_more(hidden)[0]}"],
        )
    return [_declaration(heading, _written(options)), *terms]


def _inputs(system: KnowledgeBase, abridge: bool) -> list[str]:
    shown = inputs = list(system.inputs)
    if abridge and len(inputs) > _SHOWN_INPUTS:  # The rules cannot be read without their terms.
        used = list(system.used_inputs)
        shown = [variable for variable in used if variable.terms][:SHOWN_RULES]
        shown = used if len(used) <= _SHOWN_INPUTS else shown or used[:_SHOWN_INPUTS]
    lines = []
    for plain, run in groupby(shown, lambda one: not (one.terms or one.options)):
        if plain:
            lines += _listed("inputs", [format_name(variable.name) for variable in run])
        else:
            lines += [line for variable in run for line in _variable("input", variable, abridge)]
    return lines + [f"    {line}" for line in _more(inputs[len(shown) :])]


def _decision(decision: Decision) -> list[str]:
    options = [f"link {decision.link}"]
    if decision.threshold is not None:
        options += _written({"threshold": decision.threshold})
    if decision.positive is not None:
        options.append(f"positive {format_label(decision.positive)}")
    lines = [_declaration(f"decision {format_name(decision.name)}", options)]
    columns = {"bias": decision.bias, "slope": decision.slope, "source": decision.sources}
    for position, label in enumerate(decision.classes):
        values = {key: column[position] for key, column in columns.items() if column}
        values = {key: value for key, value in values.items() if value is not None}
        lines.append(_declaration(f"    class {format_label(label)}", _written(values)))
    return lines


def _legend(system: KnowledgeBase) -> list[str]:
    """Return comments that explain what a newcomer meets in this system."""
    notes, decision = [], system.decision
    terms = (condition.term for rule in system.rules for condition in rule.conditions)
    if any(isinstance(term, GaussianSides) for term in terms):
        notes.append('"near c +- w" is fully true at c, 0.61 true at w from it and 0.14 at 2w.')
        notes.append('"above" and "below" are the same, but stay fully true on their side of c.')
    if decision is not None:
        votes = f"the {system.aggregation} of weight * strength over the rules that name it"
        raw = "its source, an output of the rules" if decision.sources else votes
        notes.append(f"A class scores bias + {'slope * ' * bool(decision.slope)}{raw}.")
        notes.append("The link turns the scores into probabilities.")
    if decision is not None and decision.threshold is not None:
        notes.append("The positive class is predicted when its probability reaches the threshold.")
    return [f"# {note}" for note in notes]
