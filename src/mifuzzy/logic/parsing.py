"""From rule text to rules and sets."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from decimal import Decimal
from typing import Any

from lark import Token, Tree

from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.grammar import CLAUSE, RULE_HEADING, SUMMAND, check_nesting, error_at, parse_tree
from mifuzzy.logic.placing import placed, stands_outside
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, OnAverage, Quantifier, Some
from mifuzzy.logic.rules import (
    And,
    Antecedent,
    Conclusion,
    Condition,
    Consequent,
    Label,
    Linear,
    Not,
    Or,
    Rule,
    Vote,
)
from mifuzzy.logic.sets import SET_KINDS
from mifuzzy.logic.syntax import (
    CENTERED_SETS,
    QUOTED,
    as_hedged,
    format_name,
    read_label,
    read_name,
)
from mifuzzy.logic.terms import Missing, OneOf
from mifuzzy.logic.variables import Variable

Node = Any  # A Lark Tree or Token, whose kind the grammar settles.

_QUANTIFIERS = ("some", "at_least", "at_least_share", "on_average")
_name_in = re.compile(RULE_HEADING).findall
_clauses_in = re.compile(CLAUSE).finditer
_summands_in = re.compile(rf"([-+]?)\s*{SUMMAND}\s*").finditer


def parse_rules(
    text: str | Iterable[str],
    inputs: Iterable[Variable],
    outputs: Iterable[Variable],
    decision: Decision | None = None,
    conjunction: str = "min",
) -> tuple[Rule, ...]:
    """Read rules from text.

    Parameters
    ----------
    text : str, or list of str
        Any number of rules. Each starts with ``if`` and may run over several lines.
    inputs, outputs : list of Variable
        A name after an output that has no terms is a class to vote for.
    decision : Decision, optional
        If given, votes must name its classes.
    conjunction : str
        The system's. It decides which conditions may stand before a quantifier.

    Raises
    ------
    MifuzzyError
        With the line and column, and the nearest name to one that is unknown.

    Examples
    --------
    >>> heat = Variable.evenly_spaced("heat", (0, 40))
    >>> parse_rules("if heat is very high then fan = 80", [heat], [Variable("fan")])[0].antecedent
    Condition(variable='heat', term='high', hedges=('very',), or_missing=False)
    """
    reader = RuleReader(text if isinstance(text, str) else "\n".join(text))
    statements = parse_tree(reader.text).children
    inputs, outputs = list(inputs), list(outputs)
    reader.declare(inputs, outputs, decision, conjunction)
    with reader:
        return placed(map(reader.rule, statements), inputs, outputs, conjunction)


def parse_set(text: str) -> Any:
    """Read one set, such as ``near 5 +- 2`` or ``triangle(0, 5, 10)``."""
    tree = parse_tree(text, "set")
    with RuleReader(text) as reader:
        return reader.value(tree)


class RuleReader:
    """Turns the tree of one text into values. In a `with` block, errors gain their position."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0  # Of the word being read.
        self._conditions: dict[str, Condition] = {}  # Rule tables repeat a few of these.
        self._conclusions: dict[str, Consequent] = {}

    def __enter__(self) -> RuleReader:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, MifuzzyError):
            raise error_at(self.text, self.position, str(error)) from None

    def declare(
        self,
        inputs: Iterable[Variable],
        outputs: Iterable[Variable],
        decision: Decision | None,
        conjunction: str,
    ) -> None:
        """Say what the rules may name."""
        self._inputs = {variable.name: variable for variable in inputs}
        self._outputs = {variable.name: variable for variable in outputs}
        self._decision, self._conjunction = decision, conjunction

    def at(self, node: Node) -> Node:
        """Make a node the place of the next error."""
        first = node
        while isinstance(first, Tree) and first.children:
            first = first.children[0]
        self.position = getattr(first, "start_pos", self.position)
        return node

    def rule(self, tree: Node) -> Rule:
        """Read a whole rule."""
        if tree.data != "rule":
            self.at(tree)
            raise MifuzzyError("Expected 'if'. A whole system is read by FuzzySystem.from_text.")
        heading, _, *premise, conclusion, usual = tree.children
        name = _name_in(self.at(heading).value)[0].strip() if heading else ""
        name = read_name(name) if re.fullmatch(QUOTED, name) else name
        quantifier, antecedent = self._premise(premise)
        consequents, weight = self._consequents(conclusion.children)
        usual = usual and float(self.at(usual))
        return Rule(antecedent, consequents, weight, quantifier, name, usual)

    def _premise(self, nodes: list[Node]) -> tuple[Quantifier | None, Antecedent]:
        if len(nodes) > 1:
            return self._quantifier(nodes[0]), self._antecedent(nodes[1], 0)
        parts = nodes[0].children if getattr(nodes[0], "data", "") == "conjunction" else []
        at = next((i for i, p in enumerate(parts) if getattr(p, "data", "") in _QUANTIFIERS), 0)
        if not at:
            return None, self._antecedent(nodes[0], 0)
        outside, quantifier = self._parts(parts[:at], 0), self._quantifier(parts[at])
        if not all(stands_outside(p, quantifier, self._inputs, self._conjunction) for p in outside):
            raise MifuzzyError(
                "Only conditions on bag_level inputs stand before the quantifier, and only crisp "
                "ones if it adds truths up (or averages them, unless 'and' is a product). Move "
                "the others after it."
            )
        return quantifier, And((*outside, *self._parts(parts[at + 1 :], 0)))

    def value(self, node: Node) -> Any:
        """Read a name, a number, a set or a list of them."""
        if isinstance(node, Token):
            return read_label(self.at(node).value)
        if node.data == "list":
            return tuple(map(self.value, node.children))
        if node.data == "one_of":
            return OneOf(tuple(read_name(self.at(word).value) for word in node.children[1:]))
        word, arguments = node.children[0], tuple(map(self.value, node.children[1:]))
        name = self.at(word).rstrip("(").strip().lower()
        if node.data == "centered":
            return CENTERED_SETS[name](*arguments)
        kind: Any = look_up(name, SET_KINDS, "kind of set")
        try:
            return kind(*arguments)
        except TypeError:
            expected = ", ".join(field.name for field in fields(kind))
            raise MifuzzyError(f"This set is written {name}({expected}).") from None

    def _quantifier(self, tree: Node) -> Quantifier:
        last = self.at(tree.children[-1])
        if tree.data == "some":
            return Some() if last is None else Some(read_name(last.value))
        if tree.data == "on_average":
            return OnAverage()
        if tree.data == "at_least":
            return AtLeast(self.value(last))
        if not 0 < float(last) <= 100:
            raise MifuzzyError("A share of instances must be above 0% and at most 100%.")
        return AtLeastShare(float(Decimal(last.value).scaleb(-2)))  # Dividing would round twice.

    def _antecedent(self, node: Node, depth: int) -> Antecedent:
        check_nesting(depth)
        kind = node.type if isinstance(node, Token) else node.data
        if kind in ("CLAUSES", "conjunction"):
            parts = self._parts(node.children if kind == "conjunction" else [node], depth)
            return And(parts) if len(parts) > 1 else parts[0]
        if kind == "disjunction":
            return Or(tuple(self._antecedent(child, depth + 1) for child in node.children))
        if kind == "group":
            return self._antecedent(node.children[0], depth)
        if kind == "negation":
            return Not(self._antecedent(node.children[0], depth + 1))
        if kind == "CONSTANT":
            return And(()) if node.lower() == "always" else Or(())
        if kind in _QUANTIFIERS:
            self.at(node)
            raise MifuzzyError(
                "A rule has one quantifier, which is not inside brackets or part of an 'or'. "
                "Put brackets around any 'or' that follows it."
            )
        if kind == "or_missing":
            return replace(self._clause(node.children[0], self._condition), or_missing=True)
        return self._clause(node, self._condition)

    def _parts(self, nodes: list[Node], depth: int) -> tuple[Antecedent, ...]:
        parts: list[Antecedent] = []
        for node in nodes:
            if isinstance(node, Token) and node.type == "CLAUSES":
                parts += self._run(node, self._conditions, self._condition)
            else:
                parts.append(self._antecedent(node, depth + 1))
        return tuple(parts)

    def _run(self, token: Node, known: dict[str, Any], make: Any) -> Iterator[Any]:
        """Read plain clauses that the lexer took as one token."""
        for match in _clauses_in(self.text, token.start_pos, token.end_pos):
            clause = known.get(match[0])
            if clause is None:
                variable, word, center, width, term = match.groups()
                self.position = term_position = match.start(2 if word else 5)
                if word:
                    term = CENTERED_SETS[word.lower()](float(center), float(width))
                clause = known[match[0]] = make(variable, match.start(), term, term_position, ())
            yield clause

    def _clause(self, tree: Node, make: Any) -> Any:
        variable, *modifiers, last = tree.children
        check_nesting(len(modifiers))
        hedges = tuple(word.lower() if word.type == "HEDGE" else float(word) for word in modifiers)
        term = last.value if isinstance(last, Token) else self.value(last)
        for count in range(len(modifiers) if isinstance(last, Token) else 0):
            if spelled := self._term_spelled(variable, " ".join([*modifiers[count:], last])):
                hedges, term = hedges[:count], format_name(spelled)
                break
        self.at(last)
        return make(variable.value, variable.start_pos, term, self.position, hedges)

    def _term_spelled(self, written: Node, phrase: str) -> str | None:
        """Find a term such as "Very low", which must not pass for a hedge on "low"."""
        name = read_name(self.at(written).value)
        variable = self._inputs.get(name) or self._outputs.get(name)
        terms = variable.terms if variable else {}
        if phrase in terms:
            return phrase
        alike = (term for term in terms if " " in term and as_hedged(term) == as_hedged(phrase))
        return next(alike, None)

    def _condition(
        self, name: str, name_at: int, term: Any, term_at: int, hedges: Any
    ) -> Condition:
        self.position = name_at
        variable = look_up(read_name(name), self._inputs, "input")
        self.position = term_at
        if isinstance(term, str) and term.lower() == "missing" and term not in variable.terms:
            term = Missing()
        return Condition(variable.name, _checked_term(variable, term), hedges)

    def _conclusion(
        self, name: str, name_at: int, term: Any, term_at: int, hedges: Any
    ) -> Consequent:
        self.position = name_at
        variable = look_up(read_name(name), self._outputs, "output")
        self.position = term_at
        if variable.terms or not isinstance(term, str):
            return Conclusion(variable.name, _checked_term(variable, term), hedges)
        if hedges:
            raise MifuzzyError("A class takes no hedge. A negative weight speaks against it.")
        return Vote(variable.name, self._label(term))

    def _label(self, written: str) -> Label:
        label = read_label(written)
        if self._decision is None:
            return label
        classes = self._decision.classes
        if label not in classes and read_name(written) in classes:  # The class "1", unquoted.
            return read_name(written)
        return classes[self._decision.position(label)]

    def _linear(self, name: Node, formula: Node) -> Linear:
        output = look_up(read_name(self.at(name).value), self._outputs, "output")
        constant, coefficients = 0.0, []
        for match in _summands_in(self.text, formula.start_pos, formula.end_pos):
            sign, number, after, before, factor = match.groups()
            value = float(number or factor or 1) * (-1 if sign == "-" else 1)
            if after or before:
                self.position = match.start(3 if after else 4)
                variable = look_up(read_name(after or before), self._inputs, "input")
                coefficients.append((variable.name, value))
            else:
                constant += value
        return Linear(output.name, constant, tuple(coefficients))

    def _consequents(self, nodes: list[Node]) -> tuple[tuple[Consequent, ...], float]:
        """Return the consequents and the rule's weight. A weight after a vote is the vote's."""
        consequents: list[Consequent] = []
        for node in nodes:
            if isinstance(node, Token):
                consequents += self._run(node, self._conclusions, self._conclusion)
            elif node.data == "clause":
                consequents.append(self._clause(node, self._conclusion))
            elif node.data == "linear":
                consequents.append(self._linear(*node.children))
            else:
                weight = float(self.at(node.children[0]))
                if node.data == "weight" and consequents and isinstance(consequents[-1], Vote):
                    consequents[-1] = replace(consequents[-1], weight=weight)
                elif node is nodes[-1]:
                    return tuple(consequents), weight
                else:
                    raise MifuzzyError("A rule has one weight, which goes at its end.")
        return tuple(consequents), 1.0


def look_up(name: str, known: Mapping[str, Any], role: str) -> Any:
    """Return what a name stands for, or refuse it with the nearest known name."""
    if name not in known:
        hint = suggest(name, known) or (f" Choose from {first_few(known)}." if known else "")
        raise MifuzzyError(f"There is no {role} {name!r:.200}.{hint}")
    return known[name]


def _checked_term(variable: Variable, term: Any) -> Any:
    if isinstance(term, str):
        term = read_name(term)
    variable.resolve(term)
    return term
