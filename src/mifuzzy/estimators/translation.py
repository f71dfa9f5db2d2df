"""Between the learners' arrays and the vocabulary of rules, in the data's own names and units."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.estimators.options import begin_checkpoint
from mifuzzy.learning.conditions import ABOVE, BELOW, BOUNDED_SUM, EVERY, NEAR, SOME, Premises
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.optimization.shared_terms import nearest_terms
from mifuzzy.logic.quantifiers import AtLeast, AtLeastShare, Quantifier, Some
from mifuzzy.logic.rules import And, Condition, Consequent, Rule
from mifuzzy.logic.sets import Above, Below, Gaussian
from mifuzzy.logic.variables import Variable, term_names
from mifuzzy.runtime.checkpoints import remembered_seed

SETS_BY_SIDE = {NEAR: Gaussian, ABOVE: Above, BELOW: Below}
QUANTIFIERS: dict[int, Quantifier] = {
    SOME: Some(),
    EVERY: AtLeastShare(1.0),
    BOUNDED_SUM: Some("bounded_sum"),
}


def resumable(data: TrainingSet, estimator: Any, *settings: Any) -> TrainingSet:
    """Tie any checkpoint to the data, the options and `settings`, and take up its seed."""
    labels = data.targets, data.weights, data.groups
    begin_checkpoint(estimator, data.bags, *labels, data.classes, *settings)
    return replace(data, seed=remembered_seed(data.seed))


def limit(option: int | str) -> int | None:
    """Return a count that may be "auto" as the learners take it."""
    return None if option == "auto" else int(option)


def feature_importances(data: TrainingSet, scaling: Scaling, importances: NDArray) -> NDArray:
    """Return importances for all features, constant ones too, that sum to 1 unless all are 0."""
    every = np.zeros(len(data.inputs))
    every[scaling.columns] = importances
    return every / (every.sum() or 1.0)


def write_rules(
    data: TrainingSet,
    scaling: Scaling,
    premises: Premises,
    consequents: Sequence[tuple[Consequent, ...]],
    terms: Premises | None = None,
) -> list[Rule]:
    """Return one model's rules. With `terms`, conditions name them, as `name_terms` does."""
    names = [data.inputs[column].name for column in scaling.columns]
    sets: Sequence[Sequence] = list(_sets(scaling, premises)) if terms is None else []
    if terms is not None:
        n_terms = terms.shape[1] // len(names)
        sets = np.array(term_names(n_terms))[
            nearest_terms(premises, terms, n_terms)[0] % n_terms
        ].tolist()
    rules = []
    for rule, length in enumerate(premises.lengths[0]):
        features, code = (
            premises.features[0, rule, :length].tolist(),
            int(premises.quantifiers[0, rule]),
        )
        conditions = tuple(
            Condition(names[f], term) for f, term in zip(features, sets[rule], strict=False)
        )
        quantifier = QUANTIFIERS.get(code) or AtLeast(code)
        rules.append(
            Rule(And(conditions), consequents[rule], 1.0, quantifier if data.on_bags else None)
        )
    return rules


def name_terms(
    data: TrainingSet, scaling: Scaling, premises: Premises, terms: Premises
) -> list[Variable]:
    """Return the inputs, with named terms on those that the rules use."""
    inputs, n_terms = list(data.inputs), terms.shape[1] // len(scaling.columns)
    for feature in np.unique(premises.features[premises.scales > 0]).tolist():
        own = terms[:, feature * n_terms : (feature + 1) * n_terms]
        named = {
            name: sets[0]
            for name, sets in zip(term_names(n_terms), _sets(scaling, own), strict=True)
        }
        column = scaling.columns[feature]
        inputs[column] = replace(inputs[column], terms=named)
    return inputs


def _sets(scaling: Scaling, premises: Premises) -> Iterator[list]:
    """Yield each rule's sets. Its empty slots must come last."""
    centers, widths = scaling.describe(premises)
    for rule, length in enumerate(premises.lengths[0]):
        parts = (array[0, rule, :length].tolist() for array in (premises.sides, centers, widths))
        yield [
            SETS_BY_SIDE[side](center, width) for side, center, width in zip(*parts, strict=True)
        ]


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
