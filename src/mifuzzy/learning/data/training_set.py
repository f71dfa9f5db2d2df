"""What a rule learner is given."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.logic.variables import Variable


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled bags, checked and encoded.

    Attributes
    ----------
    bags : Bags
        Rows are bags of one. Bags of weight 0 are gone, and NaN is a gap.
    targets : array of shape (n_bags,)
        Positions in `classes`, or the numbers to predict.
    weights : array of shape (n_bags,)
        Positive, with mean 1. They include the class weights.
    groups : array of shape (n_bags,) or None
        Codes from 0. Bags of one group stay on one side of every split.
    classes : tuple or None
        None for regression.
    inputs : tuple of Variable
        One for each feature.
    on_bags : bool
        Whether any bag has more than one instance.
    directions : array of shape (n_features,) or None
        1 where the target, or the second class, may only rise with a feature, -1 where it may
        only fall, and otherwise 0.
    may_screen : bool
        Whether features that seem idle may be left out. Given rules may need any of them.
    """

    bags: Bags
    targets: NDArray
    weights: NDArray[np.float64]
    groups: NDArray[np.int64] | None
    classes: tuple[Any, ...] | None
    inputs: tuple[Variable, ...]
    output_name: str
    seed: int
    on_bags: bool
    directions: NDArray[np.int8] | None = None
    n_jobs: int | None = None
    gaps_allowed: bool = True
    may_screen: bool = True

    def __getitem__(self, kept: NDArray[np.bool_]) -> TrainingSet:
        weights, groups = self.weights[kept], None if self.groups is None else self.groups[kept]
        own = {"targets": self.targets[kept], "weights": weights / weights.mean(), "groups": groups}
        return replace(self, bags=self.bags[kept], **own)  # type: ignore[arg-type]
