"""Handing data to any model: some of its bags, what a pipeline's rules see, and its classes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, is_rows
from mifuzzy.bags.stores import blocks
from mifuzzy.errors import MifuzzyError, first_few, warn
from mifuzzy.inference.reading import needed_bags
from mifuzzy.inference.training_facts import without_training_ranges
from mifuzzy.labels import match_label

if TYPE_CHECKING:
    from mifuzzy.inference.system import FuzzySystem


def splittable(X: Any) -> Any:
    """Return tables as they are, and bags in the form whose subsets are views."""
    X = X.collect() if hasattr(X, "collect_schema") and hasattr(X, "collect") else X
    return X if is_rows(X) else as_bags(X)


def subset(data: Any, chosen: NDArray) -> Any:
    if isinstance(data, Bags):
        return data[chosen]
    from sklearn.utils import _safe_indexing

    return _safe_indexing(data, chosen)


def rules_and_data(model: Any, X: Any) -> tuple["FuzzySystem | None", Any]:
    """Return the rules inside a search or a pipeline, if any, and the data as it reaches them."""
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "steps"):
        return rules_and_data(model[-1], model[:-1].transform(X) if len(model) > 1 else X)
    return getattr(model, "system_", None), X


def ready_for(system: "FuzzySystem", X: Any) -> "FuzzySystem":
    """Return rules that were learned from a part of some data, ready to answer another part.

    A held-out site may lie far outside the training range, and a column's only empty cells may
    all be held out. Rules learned from the whole data would expect both.
    """
    system = without_training_ranges(system)
    unready = {own.name for own in system.used_inputs if not own.gaps and own.fill is None}
    if not unready:
        return system
    read, bags = needed_bags(X, system)
    empty = np.zeros(bags.n_features, bool)
    for _, block in blocks(bags.read, bags.n_instances, bags.n_features):
        empty |= np.isnan(block).any(axis=0)
    unready &= {own.name for own in compress(read.inputs, empty)}
    inputs = [  # What a formula reads has a mean, which stands in for a gap.
        replace(own, gaps=own.training_mean is None, fill=own.training_mean)
        if own.name in unready
        else own
        for own in system.inputs
    ]
    return system.replace(inputs=inputs) if unready else system


def in_classes(labels: Iterable[Any], classes: Iterable[Any]) -> tuple[list[Any], NDArray]:
    """Return a model's classes, then any labels that it never saw, and each label's position."""
    known, codes = list(classes), []
    unseen: list[Any] = []
    for label in labels:
        try:
            codes.append(known.index(match_label(label, known)))
        except MifuzzyError:
            codes.append(len(known) + len(unseen))
            unseen.append(label)
    if unseen:
        warn(
            f"The model has no class {first_few(unseen)}, only {first_few(known)}, so it is "
            "counted as wrong there."
        )
    return known + unseen, np.array(codes)


def last_step(model: Any) -> Any:
    """Return the estimator at the end of a pipeline, or that a fitted search chose."""
    model = getattr(model, "best_estimator_", model)
    return last_step(model[-1]) if hasattr(model, "steps") else model
