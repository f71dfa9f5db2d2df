"""A trimmed loss for regression: a mistyped target would outweigh all the others."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.data.packing import pack_bags
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.selection.base_learners import BaseLearners


def unexplained_outliers(data: TrainingSet) -> NDArray[np.bool_]:
    """Mark the bags whose targets stand far from the rest, unless the features foretell it."""
    far = _far_apart(data.targets)
    if not far.any():
        return far
    marked = replace(data, targets=far.astype(np.int64), classes=(False, True), directions=None)
    packed = pack_bags(marked)
    if packed.n_models == 1:
        return far
    learners = BaseLearners(packed, 4, None, 1)
    holdout, scores = learners.holdout, learners.mended().scores
    foretold = (
        holdout.calibrate([scores]).loss < defaults.FORETOLD * holdout.calibrate([0 * scores]).loss
    )
    return far & (not foretold)


def _far_apart(targets: NDArray) -> NDArray[np.bool_]:
    """Mark values beyond Tukey's fences that a gap also parts from the rest, as no long tail is."""
    distinct = np.unique(targets)
    low, middle, high = np.quantile(distinct, [0.1, 0.5, 0.9], method="nearest")
    far = np.zeros(len(targets), bool)
    for sign in (1, -1) if len(distinct) >= 10 else ():
        ordered = np.sort(sign * (distinct - middle))
        fence = np.maximum(defaults.TARGET_FENCE * (high - low), defaults.TARGET_GAP * ordered[:-1])
        far |= sign * (targets - middle) >= ordered[1:][ordered[1:] > fence].min(initial=np.inf)
    return far
