"""From rules and sets to rule text."""

from collections.abc import Container, Iterable
from dataclasses import fields
from decimal import Decimal
from typing import Any

from mifuzzy.logic.quantifiers import AtLeast, Quantifier, Some
from mifuzzy.logic.rules import (
    And,
    Antecedent,
    Condition,
    Consequent,
    Linear,
    Not,
    Or,
    Rule,
    Vote,
)
from mifuzzy.logic.sets import FuzzySet
from mifuzzy.logic.syntax import (
    ABRIDGED,
    CENTERED_SETS,
    as_hedged,
    format_label,
    format_name,
    format_number,
    quote,
)
from mifuzzy.logic.variables import Variable

LINE_WIDTH = 100
_CENTERED_WORDS: dict[type, str] = {kind: word for word, kind in CENTERED_SETS.items()}


def format_rule(rule: Rule, max_conditions: int | None = None) -> str:
    """Write a rule on one line.

    Parameters
    ----------
    rule : Rule
    max_conditions : int, optional
        Keep only this many conditions, votes and terms of a formula, and say how many more there
        are. Such a display does not parse. By default the text is complete.
    """
    premise, conclusion = rule_phrases(rule, max_conditions)
    return " ".join(premise + conclusion)


def format_rules(
    rules: Iterable[Rule], variables: Iterable[Variable], max_conditions: int | None = None
) -> list[str]:
    """Write each rule after its number, with a line for each condition if it is long."""
    taken = {" ".join(as_hedged(term)[-2:]) for variable in variables for term in variable.terms}
    return [
        _numbered(number, *rule_phrases(rule, max_conditions, taken))
        for number, rule in enumerate(rules)
    ]


def _numbered(number: int, premise: list[str], conclusion: list[str]) -> str:
    line = " ".join([f"rule {number}:", *premise, *conclusion])
    if len(line) <= LINE_WIDTH:
        return line
    return f"rule {number}: " + "\n  ".join("\n    ".join(half) for half in (premise, conclusion))


def rule_phrases(
    rule: Rule, limit: int | None = None, taken: Container[str] = ()
) -> tuple[list[str], list[str]]:
    """Return the phrases of a rule's "if" half and of its "then" half.

    `taken` holds the ends of terms' names, such as "very low", which a hedge must not spell.
    """
    premise = _premise(rule.antecedent, taken, limit)
    premise[0] = f"if {_quantifier(rule.quantifier)}{premise[0]}"
    consequents: Any = rule.consequents
    votes = any(isinstance(consequent, Vote) for consequent in consequents)
    if votes and limit is not None and len(consequents) > limit + 1:
        strongest = sorted(consequents, key=lambda vote: -abs(vote.weight))[: max(limit, 1)]
        conclusion = [_consequent(vote, taken, limit) for vote in strongest]
        conclusion.append(f"{len(consequents) - len(strongest)} {ABRIDGED}")
    else:
        conclusion = [_consequent(consequent, taken, limit) for consequent in consequents] or [
            "nothing"
        ]
    if rule.weight != 1:
        conclusion[-1] += f" with {'rule ' * votes}weight {format_number(rule.weight)}"
    return premise, [f"then {conclusion[0]}", *(f"and {phrase}" for phrase in conclusion[1:])]


def format_set(fuzzy_set: FuzzySet) -> str:
    """Write a set as in a rule: ``near 5 +- 2``, or its kind and its fields in brackets."""
    shape: Any = fuzzy_set
    if word := _CENTERED_WORDS.get(type(shape)):
        return f"{word} {format_number(shape.center)} +- {format_number(shape.width)}"
    values = (format_value(getattr(shape, field.name)) for field in fields(shape))
    return f"{shape.kind}({', '.join(values)})"


def format_value(value: Any) -> str:
    """Write a name, a number, a set or a tuple of them."""
    if isinstance(value, str):
        return format_name(value)
    if isinstance(value, FuzzySet):
        return format_set(value)
    if isinstance(value, tuple):
        return f"[{', '.join(map(format_value, value))}]"
    return format_number(value)


def _quantifier(quantifier: Quantifier | None) -> str:
    if quantifier is None:
        return ""
    if isinstance(quantifier, Some):
        pooling = "" if quantifier == Some() else f"(pooled by {quantifier.conorm}) "
        return f"in some instance {pooling}"
    if isinstance(quantifier, AtLeast):
        return f"in at least {quantifier.count} instance{'s' * (quantifier.count > 1)} "
    return f"in at least {Decimal(repr(quantifier.share)).scaleb(2):f}% of instances "


def _premise(antecedent: Antecedent, taken: Container[str], limit: int | None = None) -> list[str]:
    """Return a phrase for each outermost part, with the word that joins it to the last."""
    if isinstance(antecedent, Condition):
        return [_clause(antecedent.variable, antecedent, taken)]
    if isinstance(antecedent, Not):
        return [f"not ({' '.join(_premise(antecedent.part, taken))})"]
    parts, word = antecedent.parts, "and" if isinstance(antecedent, And) else "or"
    if not parts:
        return ["always" if word == "and" else "never"]
    kept = len(parts) if limit is None else max(limit, 1)
    phrases = [_part(part, taken) for part in parts[:kept]]
    if parts[kept:]:
        phrases.append(f"{len(Rule(And(parts[kept:]), ()).conditions)} {ABRIDGED}")
    return [phrases[0], *(f"{word} {phrase}" for phrase in phrases[1:])]


def _part(part: Antecedent, taken: Container[str]) -> str:
    text = " ".join(_premise(part, taken))
    return f"({text})" if isinstance(part, And | Or) and part.parts else text


def _clause(name: str, clause: Any, taken: Container[str]) -> str:
    hedges = "".join(
        f"{hedge} " if isinstance(hedge, str) else f"power({format_number(hedge)}) "
        for hedge in clause.hedges
    )
    term = format_value(clause.term)
    if hedges and f"{clause.hedges[-1]} {term}" in taken:
        term = quote(term)
    return f"{format_name(name)} is {hedges}{term}"


def _consequent(consequent: Consequent, taken: Container[str], limit: int | None) -> str:
    if isinstance(consequent, Linear):
        return f"{format_name(consequent.output)} = {_formula(consequent, limit)}"
    if isinstance(consequent, Vote):
        weight = f" with weight {format_number(consequent.weight)}" * (consequent.weight != 1)
        return f"{format_name(consequent.output)} is {format_label(consequent.label)}{weight}"
    return _clause(consequent.output, consequent, taken)


def _formula(linear: Linear, limit: int | None) -> str:
    summands = [
        (value, f"{format_number(abs(value))}*" * (abs(value) != 1) + format_name(name))
        for name, value in linear.coefficients[:limit]
    ]
    hidden = len(linear.coefficients) - len(summands)
    if linear.constant or not summands:
        summands.append((linear.constant, format_number(abs(linear.constant))))
    (lead, first), *rest = summands
    text = "-" * (lead < 0) + first + "".join(f" {'+-'[v < 0]} {term}" for v, term in rest)
    return f"{text} and {hidden} {ABRIDGED}" if hidden else text
