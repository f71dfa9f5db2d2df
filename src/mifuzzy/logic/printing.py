"""From rules and sets to rule text."""

from collections.abc import Iterable
from dataclasses import fields, replace
from decimal import Decimal
from typing import Any

from mifuzzy.logic.algebra import Term
from mifuzzy.logic.quantifiers import AtLeast, OnAverage, Quantifier, Some
from mifuzzy.logic.rules import (
    And,
    Antecedent,
    Conclusion,
    Condition,
    Consequent,
    Linear,
    Not,
    Or,
    Rule,
    Vote,
    conditions_of,
)
from mifuzzy.logic.syntax import (
    ABRIDGED,
    CENTERED_SETS,
    format_category,
    format_label,
    format_name,
    format_number,
    quote,
)
from mifuzzy.logic.terms import Missing, OneOf

LINE_WIDTH = 100
SHOWN_VALUES = 12  # Of a set of categories, where text is abridged.
_CENTERED_WORDS: dict[type, str] = {kind: word for word, kind in CENTERED_SETS.items()}


def format_rule(rule: Rule, max_conditions: int | None = None) -> str:
    """Write a rule on one line, after its name if it has one.

    Parameters
    ----------
    rule : Rule
    max_conditions : int, optional
        Keep only this many conditions, votes and terms of a formula, and say how many more there
        are. Such a display does not parse. By default the text is complete.

    Examples
    --------
    >>> rule = Rule(And([Condition("a", "low"), Condition("b", "high")]), Linear("z", 1))
    >>> format_rule(rule, max_conditions=1)
    'if a is low and 1 more in the file then z = 1'
    """
    premise, conclusion = rule_phrases(rule, max_conditions)
    return " ".join([f"rule {quote(rule.name)}:"] * bool(rule.name) + premise + conclusion)


def rule_title(number: int, rule: Rule) -> str:
    """Return what a rule is called wherever it is shown: ``rule 3``, or ``rule 3 "price"``."""
    return f"rule {number} {quote(rule.name)}" if rule.name else f"rule {number}"


def format_rules(
    rules: Iterable[Rule], max_conditions: int | None = None, usual: bool = False
) -> list[str]:
    """Write each rule after its title, with a line for each condition if it is long.

    With `usual`, a rule that has a usual strength ends with it.
    """
    written = []
    for number, rule in enumerate(rules):
        title, halves = rule_title(number, rule), rule_phrases(rule, max_conditions)
        text = f"{title}: " + " ".join(" ".join(half) for half in halves)
        if len(text) > LINE_WIDTH:
            text = f"{title}: " + "\n  ".join("\n    ".join(half) for half in halves)
        if usual and rule.usual_strength is not None:
            text += f"\n  usual strength {format_number(rule.usual_strength)}"
        written.append(text)
    return written


def rule_phrases(rule: Rule, limit: int | None = None) -> tuple[list[str], list[str]]:
    """Return the phrases of a rule's "if" half and of its "then" half."""
    premise = _premise(rule.antecedent, limit)
    premise[0] = f"if {premise[0]}"
    inside = min(rule.n_outside, len(premise) - 1)
    premise[inside] = premise[inside].replace(" ", f" {format_quantifier(rule.quantifier)}", 1)
    consequents: Any = rule.consequents
    votes = any(isinstance(consequent, Vote) for consequent in consequents)
    if votes and limit is not None and len(consequents) > limit + 1:
        strongest = sorted(consequents, key=lambda vote: -abs(vote.weight))[: max(limit, 1)]
        conclusion = [_consequent(vote, limit) for vote in strongest]
        conclusion.append(f"{len(consequents) - len(strongest)} {ABRIDGED}")
    else:
        conclusion = [_consequent(consequent, limit) for consequent in consequents] or ["nothing"]
    if rule.weight != 1:
        conclusion[-1] += f" with {'rule ' * votes}weight {format_number(rule.weight)}"
    return premise, [f"then {conclusion[0]}", *(f"and {phrase}" for phrase in conclusion[1:])]


def format_condition(condition: Condition, abridge: bool = False) -> str:
    """Write one condition, such as ``bili is above 3.1 +- 0.9 or missing``."""
    term, text = condition.term, _clause(condition.variable, condition)
    if abridge and isinstance(term, OneOf) and (hidden := len(term.values[SHOWN_VALUES:])):
        shown = replace(condition, term=OneOf(term.values[:SHOWN_VALUES]))
        text = f"{_clause(condition.variable, shown)[:-1]} and {hidden} {ABRIDGED})"
    return text + " or missing" * condition.or_missing


def format_set(term: Term) -> str:
    """Write a term as in a rule: ``near 5 +- 2``, or its kind and its fields in brackets."""
    shape: Any = term
    if word := _CENTERED_WORDS.get(type(shape)):
        return f"{word} {format_number(shape.center)} +- {format_number(shape.width)}"
    if isinstance(term, OneOf):
        return f"one of ({', '.join(map(format_category, term.values))})"
    if isinstance(term, Missing):
        return "missing"
    values = (format_value(getattr(shape, field.name)) for field in fields(shape))
    return f"{shape.kind}({', '.join(values)})"


def format_value(value: Any) -> str:
    """Write a name, a number, a set or a tuple of them."""
    if isinstance(value, str):
        return format_name(value)
    if isinstance(value, bool):
        return format_label(value)
    if isinstance(value, Term):
        return format_set(value)
    if isinstance(value, tuple):
        return f"[{', '.join(map(format_value, value))}]"
    return format_number(value)


def format_quantifier(quantifier: Quantifier | None) -> str:
    """Write a quantifier and a space, or nothing if it is left unsaid."""
    if quantifier is None:
        return ""
    if isinstance(quantifier, Some):
        pooling = "" if quantifier == Some() else f"(pooled by {quantifier.conorm}) "
        return f"in some instance {pooling}"
    if isinstance(quantifier, OnAverage):
        return "on average "
    if isinstance(quantifier, AtLeast):
        return f"in at least {quantifier.count} instance{'s' * (quantifier.count > 1)} "
    return f"in at least {Decimal(repr(quantifier.share)).scaleb(2):f}% of instances "


def _premise(antecedent: Antecedent, limit: int | None = None) -> list[str]:
    """Return a phrase for each outermost part, with the word that joins it to the last."""
    if isinstance(antecedent, Condition):
        return [format_condition(antecedent, limit is not None)]
    if isinstance(antecedent, Not):
        return [f"not ({' '.join(_premise(antecedent.part))})"]
    parts, word = antecedent.parts, "and" if isinstance(antecedent, And) else "or"
    if not parts:
        return ["always" if word == "and" else "never"]
    kept = len(parts) if limit is None else max(limit, 1)
    phrases = [_part(part, limit) for part in parts[:kept]]
    if parts[kept:]:
        phrases.append(f"{len(conditions_of(And(parts[kept:])))} {ABRIDGED}")
    return [phrases[0], *(f"{word} {phrase}" for phrase in phrases[1:])]


def _part(part: Antecedent, limit: int | None) -> str:
    text = " ".join(_premise(part, limit if isinstance(part, Condition) else None))
    joined = part.parts if isinstance(part, And | Or) else getattr(part, "or_missing", False)
    return f"({text})" if joined else text


def _clause(name: str, clause: Condition | Conclusion) -> str:
    hedges = "".join(
        f"{hedge} " if isinstance(hedge, str) else f"power({format_number(hedge)}) "
        for hedge in clause.hedges
    )
    term = clause.term
    alone = term.values[0] if isinstance(term, OneOf) and len(term.values) == 1 else None
    written = format_value(term) if alone is None else format_category(alone)
    return f"{format_name(name)} is {hedges}{written}"


def _consequent(consequent: Consequent, limit: int | None) -> str:
    if isinstance(consequent, Linear):
        return f"{format_name(consequent.output)} = {_formula(consequent, limit)}"
    if isinstance(consequent, Vote):
        weight = f" with weight {format_number(consequent.weight)}" * (consequent.weight != 1)
        return f"{format_name(consequent.output)} is {format_label(consequent.label)}{weight}"
    return _clause(consequent.output, consequent)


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
