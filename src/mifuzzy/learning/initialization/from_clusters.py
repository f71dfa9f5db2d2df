"""Rules that start at the centres of each class's fuzzy c-means clusters."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering.cmeans import TooFewRows
from mifuzzy.clustering.points import Points
from mifuzzy.clustering.selection import Search, Settings
from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import NEAR, Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import fit_widths


def around_clusters(packed: PackedBags, counts: NDArray) -> Premises:
    """Return each model's rules, `counts[c]` of them for class c, class by class."""
    features = np.flatnonzero(packed.scaling.is_graded | packed.scaling.is_binary)
    instances, bags = packed.sample[0][:, features], packed.sample[1]
    classes, seed = packed.members[:, bags].argmax(axis=0), int(packed.random.integers(2**32))
    parts = []
    for seen in packed.weights[:, bags] > 0:
        for label in np.flatnonzero(counts):
            own = seen & (classes == label)
            parts.append(_clusters(instances[own if own.any() else seen], counts[label], seed))
    centers, variances = np.hstack(parts).reshape(2, packed.n_models, counts.sum(), -1)
    # Alone, a small cluster's spread is noisy, and 0 where a feature happens to be constant.
    scales = 1 / (variances + variances.mean(axis=1, keepdims=True) + 0.2)
    return fit_widths(
        packed, Premises.of(features, NEAR, centers, scales), defaults.CLUSTER_TIGHTNESS
    )[0]


def _clusters(rows: NDArray, count: int, seed: int) -> NDArray:
    """Return centres and variances (2, count, features). They repeat if rows are too few."""
    rows = rows.astype(np.float64)
    points = Points.in_memory(rows, np.ones(len(rows)))
    settings = Settings(min(count, len(rows)), n_init=1 if count == 1 else 2, tol=1e-2, seed=seed)
    try:
        found = Search(points, replace(settings, n_jobs=1)).fit()
    except TooFewRows:
        fewer = _clusters(rows, min(count - 1, len(np.unique(rows, axis=0))), seed)
        return fewer.take(range(count), axis=1, mode="wrap")
    centers, pulls = points.units.leave(found.centers), found.memberships.T**found.run.update.m
    pulls /= pulls.sum(axis=1, keepdims=True)
    variances = np.maximum(pulls @ rows**2 - 2 * centers * (pulls @ rows) + centers**2, 0)
    return np.array([centers, variances]).take(range(count), axis=1, mode="wrap")
