"""Writing FCL for jFuzzyLogic, which follows the standard, or for fuzzylite."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple
from math import isnan
from typing import Any

from mifuzzy.errors import first_few, unused_name, warn
from mifuzzy.files.models.exchange import (
    OUTLINES,
    CannotHold,
    Terms,
    as_controller,
    negation_inside,
    slopes_of,
    spell_set,
    word_for,
)
from mifuzzy.files.models.fcl.names import DIALECTS, FUZZYLITE, HEDGES, OPTIONS, RESERVED, Dialect
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic import sets
from mifuzzy.logic.norms import DUAL_CONORM, check_choice
from mifuzzy.logic.rules import And, Antecedent, Condition, Linear, Not, Rule
from mifuzzy.logic.syntax import format_number


def format_fcl(system: FuzzySystem, dialect: str | None = None) -> str:
    """Write the text of a ``.fcl`` file, by default in the first dialect that can hold it."""
    if system.resolution is not None:
        raise CannotHold(f"a resolution of {system.resolution}")
    system = as_controller(system)
    if dialect is None:
        with suppress(CannotHold):
            return _Writer(system, DIALECTS["jfuzzylogic"]).text()
        dialect = "fuzzylite"
    check_choice("dialect", dialect, DIALECTS)
    return _Writer(system, DIALECTS[dialect]).text()


def _plain_words(names: Iterable[str]) -> dict[str, str]:
    """Return a different identifier for each name: itself, if it is one already."""
    cleaned = {}
    for name in names:
        word = "_".join(re.findall("[A-Za-z0-9_]+", name))
        word = word if word[:1].isalpha() else f"v{word}"
        cleaned[name] = f"{word}_" if word.lower() in RESERVED else word
    taken = {name for name, word in cleaned.items() if name == word}
    for name, word in cleaned.items():
        if name != word:
            cleaned[name] = unused_name(word, taken)
            taken.add(cleaned[name])
    return cleaned


class _Writer:
    def __init__(self, system: FuzzySystem, dialect: Dialect) -> None:
        self.system, self.dialect, self.for_fuzzylite = system, dialect, dialect is FUZZYLITE
        variables = (*system.inputs, *system.outputs)
        self.terms = {variable.name: Terms(variable) for variable in variables}
        if len(self.terms) < len(variables):
            raise CannotHold("an input and an output of one name")
        for rule in system.rules:
            for name, meaning, _ in self._clauses(rule.conditions + rule.consequents):
                self.terms[name].name(meaning)
        self.names = _plain_words(self.terms)
        self.term_names = {name: _plain_words(own.meanings) for name, own in self.terms.items()}
        self.joins: set[type] = set()

    def text(self) -> str:
        system = self.system
        title = _plain_words([system.name or "controller"]).popitem()[1]
        sections = [[f"// For {self.dialect.title}.", f"FUNCTION_BLOCK {title}"]]
        for keyword, variables in (("VAR_INPUT", system.inputs), ("VAR_OUTPUT", system.outputs)):
            declared = (f"  {self.names[variable.name]} : REAL;" for variable in variables)
            sections.append([keyword, *declared, "END_VAR"])
        sections += [self._variable("FUZZIFY", own.name) for own in system.inputs]
        sections += [self._variable("DEFUZZIFY", own.name) for own in system.outputs]
        sections += [self._rule_block(), ["END_FUNCTION_BLOCK"]]
        tables = (self.names, *self.term_names.values())
        changed = {f"{old} as {new}": 0 for own in tables for old, new in own.items() if old != new}
        if changed:
            warn(f"Names in FCL are plain words, so it writes {first_few(changed)}.")
        return "\n".join("\n".join(lines) + "\n" for lines in sections)

    @staticmethod
    def _clauses(parts: Iterable[Any]) -> list[tuple[str, Any, tuple]]:
        return [
            (part.output, part, ())
            if isinstance(part, Linear)
            else (getattr(part, "output", None) or part.variable, part.term, part.hedges)
            for part in parts
        ]

    def _setting(self, key: str, meaning: str | None = None) -> str:
        option = OPTIONS[key]
        meaning = meaning or getattr(self.system, option)
        return f"  {key} : {word_for(meaning, self.dialect.words[option], option)};"

    def _variable(self, keyword: str, name: str) -> list[str]:
        variable, meanings = self.terms[name].variable, self.terms[name].meanings
        lines = [f"{keyword} {self.names[name]}"]
        for term, meaning in meanings.items():
            definition = self._definition(meaning, keyword == "FUZZIFY")
            lines.append(f"  TERM {self.term_names[name][term]} := {definition};")
        if keyword == "DEFUZZIFY":
            lines += self._method(list(meanings.values()))
            if not isnan(variable.default):
                lines.append(f"  DEFAULT := {format_number(variable.default)};")
        if variable.range:
            lines.append(f"  RANGE := ({' .. '.join(map(format_number, variable.range))});")
        return [*lines, f"END_{keyword}"]

    def _method(self, meanings: list[Any]) -> list[str]:
        system = self.system
        if system.kind == "mamdani" and any(map(sets.as_singleton, meanings)):
            on_singletons = all(map(sets.as_singleton, meanings))
            if self.for_fuzzylite or not on_singletons or system.defuzzifier != "centroid":
                raise CannotHold(f"singletons under the defuzzifier {system.defuzzifier!r} here")
            return ["  METHOD : COGS;"]
        lines = [self._setting("METHOD")]
        if self.for_fuzzylite:
            return [*lines, self._setting("ACCU")] if system.kind == "mamdani" else lines
        formulas = any(isinstance(own, Linear) and own.coefficients for own in meanings)
        return ["  METHOD : COGF;"] if formulas else lines

    def _definition(self, meaning: Any, is_input: bool) -> str:
        if isinstance(meaning, Linear):
            return self._formula(meaning)
        if point := sets.as_singleton(meaning):
            meaning = point
            if not (is_input and self.for_fuzzylite):  # There a bare number is a membership.
                return format_number(meaning.value)
            meaning = sets.Triangle(meaning.value, meaning.value, meaning.value)
        points = getattr(meaning, "points", None)
        if type(meaning) in OUTLINES and len(set(corners := astuple(meaning))) == len(corners):
            points = tuple(zip(corners, OUTLINES[type(meaning)], strict=True))
        if points and not (self.for_fuzzylite and type(meaning) in OUTLINES):
            return " ".join(f"({format_number(x)}, {format_number(y)})" for x, y in points)
        if points and len(points) == 2:
            word, numbers = "Ramp", [x for x, _ in sorted(points, key=lambda point: point[1])]
        else:
            word, numbers = spell_set(meaning, self.dialect.shapes)
        return " ".join([word, *map(format_number, numbers)])

    def _formula(self, formula: Linear) -> str:
        names = [variable.name for variable in self.system.inputs]
        slopes, constant = slopes_of(formula, names), format_number(formula.constant)
        if not any(slopes):
            return constant
        if self.for_fuzzylite:
            return " ".join(["Linear", *map(format_number, slopes), constant])
        pairs = zip(names, slopes, strict=True)
        products = [f"({format_number(c)} * {self.names[name]})" for name, c in pairs if c]
        return f"FUNCTION {' + '.join(products)} + ({constant})"

    def _rule_block(self) -> list[str]:
        system = self.system
        listed = enumerate((rule for rule in system.rules if rule.consequents), 1)
        rules = [f"  RULE {number} : {self._rule(rule)}" for number, rule in listed]
        # jFuzzyLogic takes the last of the two, and its dual for the other.
        keys = ["AND", "OR"] if And not in self.joins and self.joins else ["OR", "AND"]
        dual = DUAL_CONORM[system.conjunction] == system.disjunction
        if not self.for_fuzzylite and len(self.joins) == 2 and not dual:
            raise CannotHold("an AND and an OR that are not duals, for jFuzzyLogic")
        if not self.for_fuzzylite and system.kind == "tsukamoto":
            raise CannotHold("Tsukamoto rules for jFuzzyLogic")
        is_mamdani = system.kind == "mamdani"
        settings = [*map(self._setting, keys), self._setting("ACT")]
        if not self.for_fuzzylite:
            settings.append(self._setting("ACCU", None if is_mamdani else "sum"))
        return ["RULEBLOCK rules", *settings, *rules, "END_RULEBLOCK"]

    def _keyword(self, word: str) -> str:
        return word if self.for_fuzzylite else word.upper()

    def _rule(self, rule: Rule) -> str:
        clauses = self._clauses(rule.consequents)
        if any(hedges for *_, hedges in clauses) and not (
            self.for_fuzzylite and self.system.kind == "mamdani"
        ):
            raise CannotHold(f"the hedge on the conclusion of '{rule}'")
        conclusions = (" and " if self.for_fuzzylite else ", ").join(map(self._clause, clauses))
        words = [self._keyword("if"), self._antecedent(rule.antecedent, top=True)]
        words += [self._keyword("then"), conclusions]
        if rule.weight != 1:
            words += [self._keyword("with"), format_number(rule.weight)]
        return " ".join(words) + ";" * (not self.for_fuzzylite)

    def _antecedent(self, antecedent: Antecedent, top: bool = False) -> str:
        antecedent = negation_inside(antecedent)
        if isinstance(antecedent, Condition):
            return self._clause(self._clauses([antecedent])[0])
        if isinstance(antecedent, Not):
            if self.for_fuzzylite:
                raise CannotHold("a 'not' before brackets, for fuzzylite")
            return f"NOT ({self._antecedent(antecedent.part, top=True)})"
        if not antecedent.parts:
            raise CannotHold("'never', or 'always' as part of a rule")
        self.joins.add(type(antecedent))
        word = self._keyword(" and " if isinstance(antecedent, And) else " or ")
        joined = word.join(map(self._antecedent, antecedent.parts))
        return joined if top else f"({joined})"  # The tools differ on which binds first.

    def _clause(self, clause: tuple[str, Any, tuple]) -> str:
        name, meaning, hedges = clause
        if not (set(hedges) <= set(HEDGES) if self.for_fuzzylite else hedges in ((), ("not",))):
            raise CannotHold(f"the hedges {' '.join(map(str, hedges))!r} for {self.dialect.title}")
        term = self.term_names[name][self.terms[name].name(meaning)]
        return " ".join([self.names[name], *map(self._keyword, ("is", *hedges)), term])
