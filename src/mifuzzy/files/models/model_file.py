"""The model file: one TOML format for hand-written systems and fitted models."""

import re
import tomllib
from dataclasses import asdict, fields
from math import nan
from typing import Any

import msgspec
import numpy as np
import tomli_w

from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.files.models.migrations import FORMAT, checksum, migrated
from mifuzzy.inference.record import FitRecord
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.parsing import parse_set
from mifuzzy.logic.printing import LINE_WIDTH, format_rules, format_set
from mifuzzy.logic.rules import Label
from mifuzzy.logic.system_text import wrap_list
from mifuzzy.logic.variables import Variable

_HEADER = """# A mifuzzy model. Its rules are at the end: edit, add or delete them as you like.
# To name one, write its name in quotes between its number and the colon."""
_RECORD = "# A record of the fit, which cannot be edited. The answers come from the other tables."
_FEW_CATEGORIES = 6
# tomllib's memory grows with the square of the number of dots in a key.
_DEEP_KEY = re.compile(r"""\.(?:[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.){100}""")


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    """A table of the file. A key that it does not list is an error."""


class _VariableTable(_Table):
    name: str
    range: tuple[float, float] | None = None
    default: float = nan
    fill: float | None = None
    bias: float = 0.0
    categories: tuple[str, ...] = ()
    gaps: bool = False
    bag_level: bool = False
    clip: bool = False
    training_range: tuple[float, float] | None = None
    training_mean: float | None = None
    terms: dict[str, str] = {}


class _DecisionTable(_Table):
    name: str
    classes: tuple[Label, ...]
    link: str = "softmax"
    bias: tuple[float, ...] = ()
    slope: tuple[float, ...] = ()
    sources: tuple[str | bool, ...] = ()  # TOML has no null, so false stands for none.
    threshold: float | None = None
    positive: Label | None = None


class _SystemTable(_Table):
    rules: str | list[str]
    name: str | None = None
    conjunction: str | None = None
    disjunction: str | None = None
    implication: str | None = None
    aggregation: str | None = None
    defuzzifier: str | None = None
    resolution: int | None = None


class _Document(_Table):
    format: int
    inputs: list[str | _VariableTable]
    outputs: list[str | _VariableTable]
    system: _SystemTable
    decision: _DecisionTable | None = None
    fit: FitRecord | None = None


_FIT_KEYS = {field.name for field in fields(FitRecord)} | {"checksum"}
_KEYS = {key for table in _Table.__subclasses__() for key in table.__struct_fields__}


def format_model(system: FuzzySystem, record: FitRecord | None = None) -> str:
    """Write the text of a model file.

    The rules come last, so that a file that was cut short never loads as another model.
    """
    roles = {"inputs": system.inputs, "outputs": system.outputs}
    listed = {role: group for role, group in roles.items() if all(map(_is_short, group))}
    entries = {role: list(map(_variable_entry, group)) for role, group in listed.items()}
    tables = [_table(_HEADER, {"format": FORMAT, **entries})]
    for role, group in roles.items():
        tables += [_variable_table(role, variable) for variable in group if role not in listed]
    if record is not None:
        tables += _fit_tables(record)
    if system.decision is not None:
        sources = [False if source is None else source for source in system.decision.sources]
        tables.append(_table("[decision]", asdict(system.decision) | {"sources": sources}))
    tables.append(_table("[system]", {"name": system.name or None, **system.operators}))
    if idle := [name for name in system.operators if name in system.idle_operators]:
        tables[-1] += f"\n# These rules make no use of: {', '.join(idle)}."
    written = format_rules(system.rules, usual=True)
    rules = "".join(f"{rule}\n" for rule in written)
    rules = re.sub("'(?='')", r"\\u0027", rules)  # In a quoted name, these would end the block.
    return "\n\n".join(tables) + f"\nrules = '''\n{rules}'''\n"


def parse_model(text: str) -> tuple[FuzzySystem, FitRecord | None]:
    """Read the text of a model file."""
    document = _document(text)
    settings = msgspec.structs.asdict(document.system)
    rules = settings.pop("rules")
    if text.endswith("rules = ''"):  # The one cut that leaves valid TOML.
        raise MifuzzyError("It stops where its rules should begin.")
    if isinstance(rules, str):  # Blank lines make an error's line number that of the file.
        rules = "\n" * text.count("\n", 0, max(text.rfind(rules), 0)) + rules
    system = FuzzySystem(
        [_variable(entry) for entry in document.inputs],
        [_variable(entry) for entry in document.outputs],
        rules,
        decision=None if document.decision is None else _decision(document.decision),
        **{name: value for name, value in settings.items() if value is not None},
    )
    return system, document.fit


def _tables(text: str) -> dict[str, Any]:
    too_deep = MifuzzyError("Its keys or lists are nested too deep for a model file.")
    if _DEEP_KEY.search(text):
        raise too_deep
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise MifuzzyError(f"It is not valid TOML: {error}.") from None


def _document(text: str) -> _Document:
    tables = migrated(_tables(text))
    try:
        document = msgspec.convert(tables, _Document)
    except msgspec.ValidationError as error:
        raise MifuzzyError(_reworded(str(error))) from None
    for key in tables.get("fit", {}).keys() - _FIT_KEYS:  # msgspec lets a dataclass have spares.
        raise MifuzzyError(f"Unknown key {key!r} in fit.{suggest(key, _FIT_KEYS)}")
    if "fit" in tables and tables["fit"].get("checksum") != checksum(tables["fit"]):
        raise MifuzzyError(
            "[fit.options] or [fit.details] was edited, but they only record how the rules were "
            "learned. Undo that. To change the answers, edit [decision], [system] or the rules; to "
            "learn with other options, fit again."
        )
    return document


def _reworded(message: str) -> str:
    """Put one of msgspec's messages in the words of a person who edits the file."""
    complaint, _, path = message.partition(" - at `$.")
    place = f" in {path.rstrip('`')}" if path else ""
    key = complaint.partition("`")[2].removesuffix("`")
    if complaint.startswith("Object contains unknown field"):
        hint = " It belongs in another table." if key in _KEYS else suggest(key, _KEYS)
        return f"Unknown key {key!r}{place}.{hint}"
    if complaint.startswith("Object missing required field"):
        return f"The key {key!r} is missing{place}."
    return f"Wrong value{place}. {complaint.replace(' | null', '')}."


def _variable(entry: str | _VariableTable) -> Variable:
    if isinstance(entry, str):
        return Variable(entry)
    terms: Any = {}
    for term, text in entry.terms.items():
        try:
            terms[term] = parse_set(text)
        except MifuzzyError as error:
            raise MifuzzyError(f"The term {term!r} of {entry.name!r}: {error}") from None
    return Variable(**dict(msgspec.structs.asdict(entry), terms=terms))


def _decision(table: _DecisionTable) -> Decision:
    sources: Any = tuple(None if source is False else source for source in table.sources)
    return Decision(**dict(msgspec.structs.asdict(table), sources=sources))


def _is_short(variable: Variable) -> bool:
    return not variable.terms and len(variable.categories) <= _FEW_CATEGORIES


def _variable_entry(variable: Variable) -> str | dict[str, Any]:
    options = variable.options
    return {"name": variable.name, **options} if options else variable.name


def _variable_table(role: str, variable: Variable) -> str:
    table = _table(f"[[{role}]]", {"name": variable.name, **variable.options})
    terms = (_pair(term, format_set(fuzzy_set)) for term, fuzzy_set in variable.terms.items())
    return "\n".join([table, *(f"terms.{pair}" for pair in terms)])


def _fit_tables(record: FitRecord) -> list[str]:
    values = dict(vars(record))
    nested = {name: values.pop(name) for name in ("options", "details")}
    tables = [_table(f"[fit.{name}]", table, ()) for name, table in nested.items() if table]
    written = tomllib.loads("\n".join(tables)).get("fit", {})
    tables[:1] = [f"{_RECORD}\n{table}" for table in tables[:1]]
    return [_table("[fit]", values | {"checksum": checksum(written)}), *tables]


def _table(heading: str, values: dict[str, Any], empty: tuple[Any, ...] = ((), [])) -> str:
    """Write a table without the values that are None or `empty`, and with long lists wrapped."""
    lines = [heading]
    for key, value in values.items():
        is_list = isinstance(value, list | tuple)
        if value is None or (is_list and value in empty):
            continue
        line = _pair(key, value)
        if is_list and len(line) > LINE_WIDTH:
            line = "\n".join([_pair(key, [])[:-1], *wrap_list(map(_inline, value)), "]"])
        lines.append(line)
    return "\n".join(lines)


def _pair(key: str, value: Any) -> str:
    return tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(value)


def _inline(value: Any) -> str:
    """Write a value on one line, where tomli-w would give each item of a list its own."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(_pair(*item) for item in value.items())} }}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")
