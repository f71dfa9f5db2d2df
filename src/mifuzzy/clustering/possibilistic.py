"""Possibilistic c-means: fuzzy c-means without the outliers, then the same loop on typicalities."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering.cmeans import iterate
from mifuzzy.clustering.outliers import FEWEST_IN_GROUP, SMALL_SHARE, fit_trimmed
from mifuzzy.clustering.selection import (
    USUAL_M,
    Clustering,
    Search,
    finish,
    first_distinct,
    ladder,
)
from mifuzzy.clustering.space import Space, Update

# Times a cluster's median squared distance: beyond this a row has no part in the start.
_FAR = 25.0
# Times the usual median squared distance: a small cluster so wide holds only outliers.
_WIDE = 4.0


def fit_possibilistic(search: Search, compete: bool) -> Clustering:
    """Return typicalities. With `compete`, a row's fuzzy membership also limits its pull."""
    settings = search.settings_from_centers()
    start = fit_trimmed(Search(search.sample, settings), _find_atypical)
    fuzzy_m, scales = start.run.update.m, _scales(start)
    fuzzifiers = [0.0] if not compete else [fuzzy_m] if settings.m else ladder(fuzzy_m)
    updates = (Update(m, settings.m or USUAL_M, scales) for m in fuzzifiers)
    runs = (
        iterate(search.space, start.centers, update, settings.max_iter, settings.tol, report=True)
        for update in updates
    )
    found = first_distinct(finish(search.space, run) for run in runs)
    return replace(found, scores=start.scores)


def _find_atypical(space: Space, found: Clustering) -> NDArray[np.intp]:
    """Return the rows that would widen a cluster, or have taken one and would be typical of it."""
    distances, weights = space.distances(found.centers), space.weights
    labels, nearest = distances.argmin(axis=0), distances.min(axis=0)
    usual = _median(nearest, weights)
    atypical = np.zeros(len(weights), bool)
    for cluster in range(len(distances)):
        if not len(members := np.flatnonzero((labels == cluster) & (weights > 0))):
            continue
        own = _median(nearest[members], weights[members])
        small = weights[members].sum() < SMALL_SHARE * weights.sum() / len(distances)
        if small and (len(members) < FEWEST_IN_GROUP or own > _WIDE * usual > 0):
            atypical[members] = True
        elif own > 0:
            atypical[members] = nearest[members] > _FAR * own
    return np.flatnonzero(atypical)


def _median(values: NDArray, weights: NDArray) -> float:
    order = values.argsort()
    ends = weights[order].cumsum()
    return float(values[order[ends.searchsorted(ends[-1] / 2)]])


def _scales(start: Clustering) -> NDArray:
    """Return each fuzzy cluster's mean squared distance; identical rows get a sliver."""
    step = start.run.last
    scales = step.scatters / np.where(step.totals > 0, step.totals, np.inf)
    return np.maximum(scales, 1e-12 * (scales.max() or np.square(step.centers).max() or 1.0))
