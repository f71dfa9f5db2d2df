"""Leaving out the features in which the likely witnesses of wide bags are like other instances.

Rules on a thousand features cannot be read, and every pass over whole bags would pay for them.
"""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.data.packing import PackedBags, encode_targets, measure_scaling, pack_bags
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.features import InstanceFeatures


def idle_columns(rows: TrainingSet, features: InstanceFeatures) -> NDArray[np.intp]:
    """Return the columns whose mean and mean square are much the same in two classes of rows."""
    n_columns = rows.bags.n_features
    if n_columns <= defaults.FEATURES_UNSCREENED or not rows.may_screen:
        return np.empty(0, np.intp)
    vectors = features.vectors(rows.bags.instances)
    signs = ((2 * rows.targets - 1) / np.bincount(rows.targets)[rows.targets]).astype(np.float32)
    squares = (signs @ vectors) ** 2 / ((signs @ signs) * vectors.var(axis=0) + 1e-12)
    chi_squared = squares.reshape(2, -1).sum(axis=0)[:n_columns]
    n_telling = max((chi_squared > defaults.TELLING_CHI_SQUARED).sum(), defaults.FEATURES_KEPT)
    return np.argsort(-chi_squared, kind="stable")[n_telling:]


def pack_without(data: TrainingSet, idle: NDArray[np.intp]) -> PackedBags:
    """Pack bags of two classes without the idle columns, except categories and those with gaps."""
    if not len(idle):
        return pack_bags(data)
    scaling = measure_scaling(data, encode_targets(data.targets, 2)[0])
    dropped = np.isin(scaling.columns, idle) & scaling.is_graded & ~scaling.has_gaps
    return pack_bags(data, scaling if dropped.all() else scaling[~dropped])
