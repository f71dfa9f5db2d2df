"""In how many of a cross-validation's refits each rule turns up again.

Refits share most of their bags, so they share accidents too, and a rule fitted to noise would often
come back. A refit therefore counts only if its like rule also works on bags that it did not see.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.inference.showing import antecedent_truths
from mifuzzy.inference.system import FuzzySystem

_ALIKE = 0.6  # The correlation of two rules' truths over the same instances.
# In standard errors: the evidence needed from one refit's unseen bags, or from those of all.
_ONE_WORKS, _ALL_WORK = 1.5, 3.0
_MOST_TESTED = 2000


def count_refits(
    system: FuzzySystem, bags: Bags, rows: NDArray, aims: Sequence[NDArray], evaluation: Evaluation
) -> tuple[NDArray[np.int64], int]:
    """Return how many refits have a rule like each of the system's, and how many refits there are.

    Rules are compared on the instances at `rows`. `aims` has a number for each bag, for each rule,
    that should rise with its strength.
    """
    systems: list[Any] = [getattr(model, "system_", None) for model in evaluation.models]
    names = [variable.name for variable in system.inputs]
    if not systems or any(not s or [v.name for v in s.inputs] != names for s in systems):
        return np.zeros(len(system.rules), int), 0
    columns: dict[str, Any] = {"feature_names": names, "categories": bags.categories}
    singles = Bags(bags.take(rows), np.arange(len(rows) + 1), **columns)
    own = _standardized(antecedent_truths(system, singles))
    evidence = np.full((len(systems), len(system.rules)), np.nan)
    for found, refit, (_, test) in zip(evidence, systems, evaluation.trial.splits(), strict=True):
        if not refit.rules:
            continue
        likeness = own.T @ _standardized(antecedent_truths(refit, singles))
        test = test[:: 1 + len(test) // _MOST_TESTED]
        strengths = _standardized(refit.strengths(bags[test]))
        for number, row in enumerate(likeness):
            match = np.abs(row).argmax()  # A rule's mirror image, for the other class, is like it.
            if abs(row[match]) >= _ALIKE:
                aim = _standardized(aims[number][test].astype(float)) * np.sign(row[match])
                found[number] = aim @ strengths[:, match] * np.sqrt(len(test) - 1)
    alike = ~np.isnan(evidence)
    together = np.nansum(evidence, axis=0) / np.sqrt(np.maximum(alike.sum(axis=0), 1))
    works = (evidence >= _ONE_WORKS) | (alike & (together >= _ALL_WORK))
    return works.sum(axis=0), len(systems)


def _standardized(values: NDArray) -> NDArray:
    """Return columns of mean 0 and length 1, whose products are correlations."""
    centered = np.nan_to_num(values) - np.nan_to_num(values).mean(axis=0)
    lengths = np.linalg.norm(centered, axis=0)
    return centered / np.where(lengths > 1e-12, lengths, np.inf)
