"""Reading FCL as the standard, jFuzzyLogic and fuzzylite write it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from math import isfinite, nan
from typing import Any

from lark import Token, Tree

from mifuzzy.errors import MifuzzyError, first_few, warn
from mifuzzy.files.models.exchange import at_line, set_through, span
from mifuzzy.files.models.fcl.grammar import parse_formula, parse_tree
from mifuzzy.files.models.fcl.names import DIALECTS, FUZZYLITE, HEDGES, JFUZZYLOGIC, OPTIONS
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import sets
from mifuzzy.logic.grammar import check_nesting
from mifuzzy.logic.norms import DUAL_CONORM
from mifuzzy.logic.parsing import look_up
from mifuzzy.logic.rules import And, Antecedent, Conclusion, Condition, Linear, Not, Or, Rule
from mifuzzy.logic.variables import Variable

_SHAPES = {word.upper(): s for own in DIALECTS.values() for word, s in own.shapes.items()}
_WORDS = {
    key: {w.upper(): m for own in (FUZZYLITE, JFUZZYLOGIC) for w, m in own.words[option].items()}
    for key, option in OPTIONS.items()
}


@dataclass
class _Draft:
    """A variable as far as it is read. Its terms are sets, or the formulas of Sugeno rules."""

    name: str
    terms: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)

    def finish(self) -> Variable:
        shapes = {name: own for name, own in self.terms.items() if not isinstance(own, Linear)}
        return Variable(self.name, shapes, **self.options)


def parse_fcl(text: str) -> FuzzySystem:
    """Read the text of a ``.fcl`` file."""
    blocks: list[Any] = parse_tree(text).children
    if len(blocks) > 1:
        raise MifuzzyError(
            f"It has {len(blocks)} function blocks ({first_few(b.children[0] for b in blocks)}), "
            "and a system is one. Save each in a file of its own."
        )
    return _Block(blocks[0]).system()


def _branches(tree: Tree, kind: str) -> list[Any]:
    return [child for child in tree.children if isinstance(child, Tree) and child.data == kind]


def _numbers(tokens: Iterable[Token]) -> list[float]:
    for token in (tokens := list(tokens)):
        if token.type != "NUMBER":
            raise MifuzzyError(f"The variable {token.value!r} stands where only a number is read.")
    return [float(token) for token in tokens]


class _Block:
    """Reads one function block: its declarations, then its variables, then its rules."""

    def __init__(self, tree: Tree) -> None:
        self.name = str(tree.children[0] or "")
        self.inputs: dict[str, _Draft] = {}
        self.outputs: dict[str, _Draft] = {}
        self.options: dict[str, Any] = {}
        self.rules: list[Rule] = []
        for section in _branches(tree, "declarations"):
            declared = {"VAR_INPUT": self.inputs, "VAR_OUTPUT": self.outputs}
            self._declare(section, declared.get(section.children[0].type, {}))
        for section in _branches(tree, "variable"):
            self._describe(section)
        self.written = [r for block in _branches(tree, "rules") for r in _branches(block, "rule")]
        self.in_fuzzylite = any(rule.children[-1] is None for rule in self.written)
        for block in _branches(tree, "rules"):
            for setting in _branches(block, "setting"):
                with at_line(setting.meta.line):
                    self._set(*setting.children)

    def system(self) -> FuzzySystem:
        self._settle_operators()
        for rule in self.written:
            with at_line(rule.meta.line):
                self._add_rule(*rule.children[1:-1])
        if self.options["defuzzifier"].startswith("weighted"):
            self._settle_weighted()
        else:
            for output in self.outputs.values():
                _settle_area(output, self.options["defuzzifier"])
        return FuzzySystem(
            [draft.finish() for draft in self.inputs.values()],
            [draft.finish() for draft in self.outputs.values()],
            [
                replace(r, consequents=tuple(map(self._consequent, r.consequents)))
                for r in self.rules
            ],
            name=self.name,
            **self.options,
        )

    def _declare(self, section: Tree, drafts: dict[str, _Draft]) -> None:
        items: list[Any] = section.children[1:]
        for item in items:
            with at_line(item.meta.line):
                if item.data == "range" and drafts:
                    self._take_range(next(reversed(drafts.values())), item)
                elif item.data == "declaration":
                    drafts.update({str(name): _Draft(str(name)) for name in item.children[:-1]})

    def _describe(self, section: Any) -> None:
        keyword, name, *items = section.children
        is_input = keyword.type == "FUZZIFY"
        with at_line(section.meta.line):
            role = "input" if is_input else "output"
            draft = look_up(str(name), self.inputs if is_input else self.outputs, role)
        for item in items:
            with at_line(item.meta.line):
                if item.data == "term":
                    self._take_term(draft, is_input, str(item.children[0]), item.children[1])
                elif item.data == "range":
                    self._take_range(draft, item)
                elif item.data == "default":
                    self._take_default(draft, item.children)
                else:
                    self._set(*item.children)

    def _take_range(self, draft: _Draft, item: Any) -> None:
        ends = _numbers(item.children)
        if all(map(isfinite, ends)):
            draft.options["range"] = Variable(draft.name, range=(ends[0], ends[1])).range

    def _take_default(self, draft: _Draft, tokens: list[Token]) -> None:
        values = _numbers(token for token in tokens if token.upper() != "NC")
        draft.options["default"] = values[0] if values else nan
        if len(values) < len(tokens):
            warn(
                f"{draft.name!r} is meant to keep its last value when no rule fires (NC), but a "
                f"system keeps no state. It is {draft.options['default']:g} then."
            )

    def _take_term(self, draft: _Draft, is_input: bool, name: str, definition: Any) -> None:
        if name in draft.terms:
            raise MifuzzyError(f"{draft.name!r} has a second term {name!r}.")
        word = definition.children[0].upper() if definition.data == "shape" else ""
        if definition.data != "formula" and word != "LINEAR":
            draft.terms[name] = _fuzzy_set(definition, word)
            return
        if is_input:
            raise MifuzzyError(f"The input term {name!r} is a FUNCTION, which is not read.")
        if word:
            numbers = _numbers(definition.children[1:])
            if len(numbers) - len(self.inputs) not in (0, 1):
                raise MifuzzyError("Linear takes a number for each input, and then a constant.")
            summands = dict(zip([*self.inputs, ""], numbers, strict=False))
        else:
            summands = parse_formula(definition.children[0][len("FUNCTION") :])
        constant = summands.pop("", 0.0)
        slopes = {look_up(n, self.inputs, "input").name: c for n, c in summands.items() if c}
        draft.terms[name] = Linear(draft.name, constant, tuple(slopes.items()))

    def _set(self, key: Token, word: Token, *_: Token) -> None:
        if (key.upper(), word.upper()) == ("ENABLED", "TRUE"):
            return
        option = look_up(key.upper(), OPTIONS, "setting")
        meaning = look_up(word.upper(), _WORDS[key.upper()], f"{key.upper()} method")
        if self.options.setdefault(option, meaning) != meaning:
            raise MifuzzyError(
                f"This {key.upper()} differs from an earlier one, and a system has one {option} "
                "for all its rules and outputs. Save each part in a file of its own."
            )

    def _settle_operators(self) -> None:
        """Fill in what is left unsaid. The standard pairs AND with OR by De Morgan's law."""
        options, duals = self.options, {conorm: norm for norm, conorm in DUAL_CONORM.items()}
        if "defuzzifier" not in options:
            raise MifuzzyError("No output has a METHOD, such as 'METHOD : COG;'.")
        if self.in_fuzzylite and options["defuzzifier"] == "mean_maximum":
            options["defuzzifier"] = FUZZYLITE.words["defuzzifier"]["MM"]
        options.setdefault("conjunction", duals[options.get("disjunction", "max")])
        options.setdefault("disjunction", DUAL_CONORM[options["conjunction"]])
        if "aggregation" not in options and not options["defuzzifier"].startswith("weighted"):
            warn(
                "The file has no ACCU, so rules are accumulated by MAX, as in the standard's basic "
                "level. jFuzzyLogic takes SUM: for its answers, add 'ACCU : SUM;' to the RULEBLOCK."
            )

    def _settle_weighted(self) -> None:
        """Honour ACCU under COGS, where it joins the rules that conclude one term."""
        aggregation = self.options.pop("aggregation", "sum")
        concluded = [(c.output, c) for rule in self.rules for c in rule.consequents]
        if self.in_fuzzylite or aggregation == "sum" or len(set(concluded)) == len(concluded):
            return  # fuzzylite 6 sums them, whatever the file says.
        terms = [self.outputs[name].terms[getattr(own, "term", "")] for name, own in concluded]
        self.options["aggregation"] = aggregation
        if all(isinstance(term, sets.Singleton) for term in terms):
            self.options["defuzzifier"] = "centroid"
        else:
            distinct: list[Any] = list(dict.fromkeys(own for _, own in concluded))
            self.rules = [Rule(self._degree(own.output, own.term), (own,)) for own in distinct]

    def _add_rule(self, premise: Tree, *conclusions: Any) -> None:
        antecedent = self._antecedent(premise, 0)
        weights = [(w := c.children[-1]) and _numbers(w.children)[0] for c in conclusions]
        if not any(weight is not None for weight in weights[:-1]):
            weights = weights[-1:] * len(weights)  # Both tools weigh the whole rule so.
        by_weight: dict[float, list[Conclusion]] = {}
        for conclusion, weight in zip(conclusions, weights, strict=True):
            clause = _clause(conclusion.children[:-1], self.outputs, "output")
            by_weight.setdefault(1.0 if weight is None else weight, []).append(Conclusion(*clause))
        self.rules += [Rule(antecedent, tuple(own), weight) for weight, own in by_weight.items()]

    def _antecedent(self, tree: Any, depth: int) -> Antecedent:
        check_nesting(depth)
        if tree.data != "condition":
            parts = tuple(self._antecedent(child, depth + 1) for child in tree.children)
            if tree.data == "negation":
                return Not(parts[0])
            return Or(parts) if tree.data == "any" else And(parts)
        name, *words = map(str, tree.children)
        if words == ["any"] and name in self.inputs and "any" not in self.inputs[name].terms:
            return And(())
        if name in self.inputs or name not in self.outputs:
            return Condition(*_clause(tree.children, self.inputs, "input"))
        _, term, hedges = _clause(tree.children, self.outputs, "output")
        if hedges not in ((), ("not",)):
            raise MifuzzyError(f"A hedge on the output {name!r} in a condition is not read.")
        return Not(self._degree(name, term)) if hedges else self._degree(name, term)

    def _degree(self, output: str, term: str) -> Antecedent:
        """Return how strongly the rules so far conclude a term, in terms of the inputs."""
        rules = [rule for rule in self.rules if Conclusion(output, term) in rule.consequents]
        joins = self.options.get("aggregation", "max") == self.options["disjunction"]
        if any(rule.weight != 1 for rule in rules) or (rules[1:] and not joins):
            raise MifuzzyError(
                f"The rules that conclude '{output} IS {term}' must be joined into one, which "
                "needs them to have no weights, and ACCU to be the same as OR."
            )
        if sum(len(rule.conditions) for rule in rules) > 10_000:  # Chains can double at each link.
            raise MifuzzyError(f"More than 10,000 conditions lead to '{output} IS {term}'.")
        return rules[0].antecedent if len(rules) == 1 else Or(tuple(r.antecedent for r in rules))

    def _consequent(self, conclusion: Any) -> Conclusion | Linear:
        meaning = self.outputs[conclusion.output].terms[conclusion.term]
        if isinstance(meaning, Linear) and conclusion.hedges:
            raise MifuzzyError(f"A hedge on the formula {conclusion.term!r} is not read.")
        return meaning if isinstance(meaning, Linear) else conclusion


def _settle_area(output: _Draft, defuzzifier: str) -> None:
    """Give an output a range, and a sliver of area to any point among its wider sets."""
    shapes = output.finish().terms
    ends = output.options.setdefault("range", span(list(shapes.values())))
    points = {name: point for name, own in shapes.items() if (point := sets.as_singleton(own))}
    if len(points) < len(shapes) and defuzzifier in ("centroid", "bisector"):
        half = 1e-6 * (ends[1] - ends[0])  # So it counts for nothing unless it fires alone.
        for name, point in points.items():
            output.terms[name] = sets.Triangle(point.value - half, point.value, point.value + half)


def _clause(tokens: list[Token], drafts: dict[str, _Draft], role: str) -> tuple[str, str, Any]:
    name, *hedges, term = map(str, tokens)
    look_up(term, look_up(name, drafts, role).terms, f"term of {name!r} called")
    return name, term, tuple(look_up(h.lower(), {h: h for h in HEDGES}, "hedge") for h in hedges)


def _fuzzy_set(definition: Any, word: str) -> sets.FuzzySet:
    if definition.data == "singleton":
        return sets.Singleton(*_numbers(definition.children))
    numbers = definition.scan_values(lambda token: token is not definition.children[0] or not word)
    if word in ("", "DISCRETE"):
        return set_through(_numbers(numbers))
    if word not in _SHAPES:
        raise MifuzzyError(f"The shape {definition.children[0].value!r} is not one that is read.")
    shape, values = _SHAPES[word], _numbers(numbers)
    if len(values) != len(shape.fields):
        extra = " A height other than 1 is not read." * (len(values) == len(shape.fields) + 1)
        raise MifuzzyError(f"{word} takes {len(shape.fields)} numbers, not {len(values)}.{extra}")
    return shape.read(values)
