"""From the complete text of a system to its parts."""

from dataclasses import replace
from typing import Any

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.grammar import parse_tree
from mifuzzy.logic.parsing import Node, RuleReader, look_up
from mifuzzy.logic.syntax import read_name
from mifuzzy.logic.variables import Variable

_NAME, _NUMBER = (str,), (int, float)
# The options that each kind of declaration takes, and the types of their values.
_OPTIONS: dict[str, dict[str, tuple[type, ...]]] = {
    "system": {},
    "input": dict.fromkeys(["range", "categories", "training_range"], (tuple,))
    | dict.fromkeys(["default", "fill", "bias", "training_mean"], _NUMBER)
    | dict.fromkeys(["gaps", "bag_level", "clip"], (bool,)),
    "decision": {"link": _NAME, "threshold": _NUMBER, "positive": _NAME + _NUMBER},
    "class": {"bias": _NUMBER, "slope": _NUMBER, "source": _NAME},
    "operators": dict.fromkeys(["conjunction", "disjunction", "implication"], _NAME)
    | {"aggregation": _NAME, "defuzzifier": _NAME, "resolution": (int,)},
}
_OPTIONS["output"] = _OPTIONS["input"]


def parse_system(text: str) -> dict[str, Any]:
    """Read what `format_system` writes, as keyword arguments for `FuzzySystem`."""
    statements = parse_tree(text).children
    with RuleReader(text) as reader:
        declared = _Declarations(reader)
        for statement in statements:
            if statement.data != "rule":
                declared.add(statement)
        parts = declared.parts()
        conjunction = parts.get("conjunction", "min")
        reader.declare(parts["inputs"], parts["outputs"], parts["decision"], conjunction)
        return parts | {"rules": [reader.rule(tree) for tree in statements if tree.data == "rule"]}


class _Declarations:
    """Gathers the statements that are not rules. A term belongs to the variable before it."""

    def __init__(self, reader: RuleReader) -> None:
        self._reader = reader
        self._variables: list[tuple[str, Variable, dict[str, Any]]] = []
        self._classes: list[tuple[Any, dict[str, Any]]] = []
        self._single: dict[str, dict[str, Any]] = {}  # What may be declared only once.

    def add(self, statement: Node) -> None:
        first, *rest = self._reader.at(statement).children
        if statement.data == "inputs":
            names = [read_name(name.value) for name in statement.children]
            self._variables += [("input", Variable(name), {}) for name in names]
        elif statement.data == "term":
            name = read_name(first.value)
            if not self._variables or name in self._variables[-1][2]:
                raise MifuzzyError("Each term comes once, after its input or output.")
            self._variables[-1][2][name] = self._reader.value(rest[0])
        elif statement.data == "operators":
            self._add_once("operators", self._options("operators", statement.children))
        else:
            self._add_named(first.lower(), rest[0], self._options(first.lower(), rest[1:]))

    def parts(self) -> dict[str, Any]:
        parts: dict[str, Any] = {"inputs": [], "outputs": [], "decision": self._decision()}
        for role, variable, terms in self._variables:
            parts[f"{role}s"].append(replace(variable, terms=terms))
        return parts | self._single.get("system", {}) | self._single.get("operators", {})

    def _add_named(self, heading: str, name: Node, options: dict[str, Any]) -> None:
        self._reader.at(name)
        if heading == "class":
            self._classes.append((self._reader.value(name), options))
        elif heading in ("input", "output"):
            self._variables.append((heading, Variable(read_name(name.value), **options), {}))
        else:
            self._add_once(heading, {"name": read_name(name.value), **options})

    def _add_once(self, heading: str, options: dict[str, Any]) -> None:
        if heading in self._single:
            raise MifuzzyError(f"'{heading}' is declared twice.")
        self._single[heading] = options

    def _options(self, heading: str, nodes: list[Node]) -> dict[str, Any]:
        options = {}
        for key, written in (node.children for node in nodes):
            value = self._reader.value(written)
            types = look_up(self._reader.at(key).value, _OPTIONS.get(heading, {}), "option")
            if key in options:
                raise MifuzzyError(f"The {key} is given twice.")
            if not isinstance(value, types):
                raise MifuzzyError(f"The {key} cannot be {value!r}.")
            options[key.value] = value
        return options

    def _decision(self) -> Decision | None:
        if "decision" not in self._single:
            if self._classes:
                raise MifuzzyError("Classes need a line such as 'decision label: link softmax'.")
            return None

        def by_class(key: str, default: Any) -> tuple[Any, ...]:
            values = tuple(options.get(key, default) for _, options in self._classes)
            return values if any(key in options for _, options in self._classes) else ()

        return Decision(
            classes=tuple(label for label, _ in self._classes),
            bias=by_class("bias", 0.0),
            slope=by_class("slope", 1.0),
            sources=by_class("source", None),
            **self._single["decision"],
        )
