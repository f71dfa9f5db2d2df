"""What evaluation, pictures and the report all ask of a model."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.reading import needed_bags
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import match_label, settled_positive
from mifuzzy.logic.decision import Decision


def system_of(model: Any) -> FuzzySystem:
    """Return a system, or that of a fitted rule learner."""
    system = getattr(model, "system_", model)
    if not isinstance(system, FuzzySystem):
        raise MifuzzyError(
            f"Expected a FuzzySystem or a fitted rule learner, not a {type(model).__name__} "
            "that has no rules."
        )
    return system


def featured_class(decision: Decision, named: Any = None) -> int:
    """Return the column of the class to show a probability of, where there is room for one.

    It is the class named, or the positive one, or one that the rules describe, or the last.
    """
    if named is not None:
        return decision.position(match_label(named, decision.classes))
    sources = zip(decision.classes, decision.sources, strict=False)
    described = [label for label, source in sources if source is not None]
    choices = (decision.positive, settled_positive(decision.classes), *described)
    label = next((choice for choice in choices if choice is not None), decision.classes[-1])
    return decision.position(label)


def condition_truths(system: FuzzySystem, rule: int, rows: ArrayLike) -> NDArray:
    """Return the truth of each of a rule's `conditions`, of shape (n_rows, n_conditions).

    `rows` has a column for each input, as `matched_bags` gives them.
    """
    values, conditions = np.atleast_2d(rows), system.rules[rule].conditions
    columns = {variable.name: column for column, variable in enumerate(system.inputs)}
    truths = np.empty((len(values), len(conditions)))
    for position, condition in enumerate(conditions):
        column = columns[condition.variable]
        truths[:, position] = system.inputs[column].truths(condition, values[:, column])
    return truths


def antecedent_truths(system: FuzzySystem, X: Any, n_jobs: int | None = None) -> NDArray:
    """Return how true each rule is of each instance alone, of shape (n_instances, n_rules).

    Quantifiers and weights play no part, and nothing is warned of.
    """
    from mifuzzy.inference.engine.evaluation import Reader, engine_of  # It imports Numba.

    read, bags = needed_bags(X, system)
    engine = engine_of(read)
    return engine.run(Reader(bags, engine.screen, pooled=False), ["truths"], n_jobs)["truths"]
