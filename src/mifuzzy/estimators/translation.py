"""Between the learners' arrays and the vocabulary of rules, in the data's own names and units."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import (
    ABOVE,
    AVERAGE,
    BELOW,
    BOUNDED_SUM,
    CRISP,
    EVERY,
    GAP,
    NEAR,
    SOME,
    Premises,
    level_bits,
)
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.optimization.shared_terms import nearest_terms
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, OnAverage, Quantifier, Some
from mifuzzy.logic.rules import And, Condition, Consequent, Rule
from mifuzzy.logic.sets import Above, Below, Gaussian
from mifuzzy.logic.terms import Missing, OneOf
from mifuzzy.logic.variables import Variable, term_names

SETS_BY_SIDE = {NEAR: Gaussian, ABOVE: Above, BELOW: Below}
QUANTIFIERS: dict[int, Quantifier] = {
    SOME: Some(),
    EVERY: AtLeastShare(1.0),
    BOUNDED_SUM: Some("bounded_sum"),
    AVERAGE: OnAverage(),
}


def write_rules(
    data: TrainingSet,
    scaling: Scaling,
    premises: Premises,
    consequents: Sequence[tuple[Consequent, ...]],
    terms: Premises | None = None,
) -> list[Rule]:
    """Return one model's rules. With `terms`, conditions name them, as `write_inputs` does."""
    inputs, sets = [data.inputs[column] for column in scaling.columns], _sets(scaling, premises)
    if terms is not None:
        n_terms = terms.shape[1] // len(inputs)
        sets = np.array(term_names(n_terms))[nearest_terms(premises, terms, n_terms)[0] % n_terms]
    arrays = premises.features[0], premises.sides[0] == CRISP, premises.excluded[0]
    gappy, rules = scaling.has_gaps.tolist(), []
    for rule, length in enumerate(premises.lengths[0]):
        conditions = []
        slots = (array[rule, :length].tolist() for array in (*arrays, sets))
        for feature, crisp, excluded, term in zip(*slots, strict=True):
            or_missing = gappy[feature] and not excluded & int(GAP)
            if crisp:
                levels = scaling.levels.get(scaling.columns[feature])
                conditions.append(_crisp(inputs[feature], levels, np.uint64(excluded), or_missing))
            else:
                conditions.append(Condition(inputs[feature].name, term, (), or_missing))
        code = int(premises.quantifiers[0, rule])
        quantifier = (QUANTIFIERS.get(code) or AtLeast(code)) if data.on_bags else None
        rules.append(Rule(And(tuple(conditions)), consequents[rule], 1.0, quantifier))
    return rules


def write_inputs(
    data: TrainingSet,
    scaling: Scaling,
    premises: Premises | None = None,
    terms: Premises | None = None,
) -> list[Variable]:
    """Return the inputs, with what the pass over them found, and the `terms` that rules use."""
    inputs = list(data.inputs)
    for column in scaling.columns[scaling.has_gaps]:
        inputs[column] = replace(inputs[column], gaps=True)
    for column in scaling.columns[scaling.is_binary]:
        inputs[column] = replace(inputs[column], terms=Variable.yes_no("").terms)
    if premises is not None and terms is not None:
        sets = _sets(scaling, terms).reshape(len(scaling.columns), -1)
        for feature in np.unique(
            premises.features[(premises.scales > 0) & (premises.sides != CRISP)]
        ):
            column, named = (
                scaling.columns[feature],
                zip(term_names(sets.shape[1]), sets[feature], strict=True),
            )
            inputs[column] = replace(inputs[column], terms=dict(named))
    return inputs


def _sets(scaling: Scaling, premises: Premises) -> NDArray:
    """Return the set of each of one model's graded conditions, of shape (rules, slots)."""
    centers, widths = (array[0] for array in scaling.describe(premises))
    sets, graded = np.full(widths.shape, None), np.isfinite(widths)
    parts = (array[graded].tolist() for array in (premises.sides[0], centers, widths))
    sets[graded] = [SETS_BY_SIDE[side](*numbers) for side, *numbers in zip(*parts, strict=True)]
    return sets


def _crisp(
    variable: Variable, levels: NDArray | None, excluded: np.uint64, or_missing: bool
) -> Condition:
    """Write a set of levels in the fewest words: as the values in it, or as those that are not."""
    kept = level_bits(np.array([1, 2]) if levels is None else levels) & excluded == 0
    if kept.all() or not kept.any():
        return Condition(
            variable.name, Missing(), ("not",) * bool(kept.all()), or_missing and bool(kept.all())
        )
    if levels is None:
        return Condition(variable.name, "yes" if kept[1] else "no", (), or_missing)
    negated = bool(2 * kept.sum() > len(kept))
    values = tuple(compress(variable.categories, kept != negated))
    return Condition(variable.name, OneOf(values), ("not",) * negated, or_missing)


def class_outputs(data: TrainingSet) -> list[str]:
    """Return a name for each class's output variable, unlike any input's and each other's."""
    taken, names = {variable.name for variable in data.inputs}, []
    for label in data.classes or ():
        name = f"{data.output_name}_{label}"
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names
