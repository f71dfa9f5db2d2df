"""A rule for every combination of the inputs' terms."""

from collections.abc import Sequence
from itertools import product
from math import prod
from numbers import Real
from typing import Any

import numpy as np

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.rules import And, Conclusion, Condition, Consequent, Linear, Rule, Vote
from mifuzzy.logic.syntax import MAX_RULES
from mifuzzy.logic.variables import Variable


def rule_table(inputs: Sequence[Variable], output: Variable, table: Any) -> list[Rule]:
    """Make a rule for each combination of one term from every input.

    Parameters
    ----------
    inputs : list of Variable
    output : Variable
    table : nested lists with one axis for each input, or a function of the terms' names
        What each rule concludes: a term or a set (Mamdani), a number (Sugeno), a class's name
        where the output has no terms, any consequent, or None for no rule.

    Raises
    ------
    MifuzzyError
        Before anything is built, if there would be more than 100,000 rules.
    """
    shape = tuple(len(variable.terms) for variable in inputs)
    if not inputs or 0 in shape:
        raise MifuzzyError("A rule table needs one or more inputs, each with terms.")
    if prod(shape) > MAX_RULES:
        raise MifuzzyError(
            f"{len(inputs)} inputs with {' x '.join(map(str, shape))} terms make "
            f"{prod(shape):,} rules, and the limit is {MAX_RULES:,}. Use fewer inputs or terms, "
            "or learn a small rule base from data."
        )
    if callable(table):
        cells: Any = (table(*names) for names in product(*(variable.terms for variable in inputs)))
    else:
        array = np.array(table, dtype=object)
        if array.shape != shape:
            raise MifuzzyError(
                f"The inputs' terms need a table of shape {shape}, not {array.shape}."
            )
        cells = array.flat
    premises = product(*([Condition(one.name, term) for term in one.terms] for one in inputs))
    return [
        Rule(And(premise), (_consequent(output, cell),))
        for premise, cell in zip(premises, cells, strict=True)
        if cell is not None
    ]


def _consequent(output: Variable, cell: Any) -> Consequent:
    if isinstance(cell, Consequent):
        return cell
    if isinstance(cell, Real):
        return Linear(output.name, float(cell))
    if isinstance(cell, str) and not output.terms:
        return Vote(output.name, cell)
    output.resolve(cell)
    return Conclusion(output.name, cell)
