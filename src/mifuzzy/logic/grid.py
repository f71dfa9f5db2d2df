"""A rule for every combination of the inputs' terms."""

from collections.abc import Sequence
from itertools import product
from math import prod
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.logic.rules import And, Conclusion, Condition, Consequent, Linear, Rule, Vote
from mifuzzy.logic.sets import Singleton
from mifuzzy.logic.syntax import MAX_RULES
from mifuzzy.logic.variables import Variable


def rule_table(inputs: Sequence[Variable], output: Variable | str, table: Any) -> list[Rule]:
    """Make a rule for each combination of one term, or category, from every input.

    Parameters
    ----------
    inputs : list of Variable
    output : Variable, or the name of one without terms
    table : nested lists with one axis for each input, or a function of the terms' names
        What each rule concludes: a term or a set (Mamdani), a number (Sugeno), a class's name
        where the output has no terms, any consequent, or None for no rule. A pandas frame whose
        rows or columns are labelled with the terms is read by those labels.

    Raises
    ------
    MifuzzyError
        Before anything is built, if there would be more than 100,000 rules.

    Examples
    --------
    >>> heat = Variable.evenly_spaced("heat", (0, 40), ["cold", "hot"])
    >>> print(*rule_table([heat], "fan", [0, 80]), sep="\\n")
    if heat is cold then fan = 0
    if heat is hot then fan = 80
    """
    output = Variable(output) if isinstance(output, str) else output
    shape = tuple(len(_terms(variable)) for variable in inputs)
    if not inputs or 0 in shape:
        raise MifuzzyError("A rule table needs one or more inputs, each with terms.")
    if prod(shape) > MAX_RULES:
        raise MifuzzyError(
            f"{len(inputs)} inputs with {' x '.join(map(str, shape))} terms make "
            f"{prod(shape):,} rules, and the limit is {MAX_RULES:,}. Use fewer inputs or terms, "
            "or learn a small rule base from data."
        )
    if callable(table):
        cells: Any = (table(*names) for names in product(*map(_terms, inputs)))
    else:
        array = np.array(table, dtype=object)
        if array.shape != shape:
            raise MifuzzyError(
                f"The inputs' terms need a table of shape {shape}, not {array.shape}."
            )
        cells = _in_term_order(array, getattr(table, "axes", ()), inputs).flat
    premises = product(*([Condition(one.name, term) for term in _terms(one)] for one in inputs))
    return [
        Rule(And(premise), (_consequent(output, cell),))
        for premise, cell in zip(premises, cells, strict=True)
        if cell is not None
    ]


def _terms(variable: Variable) -> Sequence[str]:
    return variable.categories or list(variable.terms)


def _in_term_order(array: NDArray, axes: Any, inputs: Sequence[Variable]) -> NDArray:
    for axis, (labels, variable) in enumerate(zip(map(list, axes), inputs, strict=False)):
        if set(labels) == set(_terms(variable)):
            array = array.take([labels.index(term) for term in _terms(variable)], axis)
        elif any(isinstance(label, str) for label in labels):
            raise MifuzzyError(
                f"The table's {'columns' if axis else 'rows'} are {first_few(labels)}, but the "
                f"terms of {variable.name!r} are {first_few(_terms(variable))}."
            )
    return array


def _consequent(output: Variable, cell: Any) -> Consequent:
    if isinstance(cell, Consequent):
        return cell
    if isinstance(cell, Real):
        if not all(isinstance(term, Singleton) for term in output.terms.values()):
            raise MifuzzyError(
                f"The table holds the number {cell}, but {output.name!r} has terms: write their "
                "names. For Sugeno constants, give an output without terms."
            )
        return Linear(output.name, float(cell))
    if isinstance(cell, str) and not output.terms:
        return Vote(output.name, cell)
    output.resolve(cell)
    return Conclusion(output.name, cell)
