"""Possibilistic c-means: fuzzy c-means without the outliers, then the same loop on typicalities."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering.cmeans import TooFewRows, iterate
from mifuzzy.clustering.points import Points
from mifuzzy.clustering.selection import (
    USUAL_M,
    Clustering,
    Search,
    Settings,
    finish,
    first_distinct,
    ladder,
)
from mifuzzy.clustering.space import Update

_TRIMMING_ROUNDS = 8
# Times a cluster's median squared distance: beyond this a row has no part in the start.
_FAR = 25.0
# A cluster holds outliers if it has under this part of an even share of the rows, and has
# either next to no rows, or this many times the usual median squared distance.
_SMALL_SHARE, _FEW_ROWS, _WIDE = 0.25, 2, 4.0


def fit_possibilistic(search: Search, compete: bool) -> Clustering:
    """Return typicalities. With `compete`, a row's fuzzy membership also limits its pull."""
    settings, sample = search.settings, search.sample
    assert isinstance(sample, Points)
    if settings.partition is not None:
        centers = search.start(settings.partition.shape[1], settings.m or USUAL_M)
        settings = replace(settings, centers=centers, partition=None)
    start = _start_without_outliers(sample, settings)
    fuzzy_m, scales = start.run.update.m, _scales(start)
    fuzzifiers = [0.0] if not compete else [fuzzy_m] if settings.m else ladder(fuzzy_m)
    updates = (Update(m, settings.m or USUAL_M, scales) for m in fuzzifiers)
    runs = (
        iterate(search.space, start.centers, update, settings.max_iter, settings.tol, report=True)
        for update in updates
    )
    found = first_distinct(finish(search.space, run) for run in runs)
    return replace(found, scores=start.scores)


def _start_without_outliers(rows: Points, settings: Settings) -> Clustering:
    """Left in, a far outlier would widen a cluster, or take one and be typical of it."""
    start = Search(rows, settings).fit()
    for _ in range(_TRIMMING_ROUNDS):
        outliers = _find_outliers(rows.distances(start.centers), rows.weights)
        if not outliers.any():
            break
        rows = rows.subset(np.flatnonzero(~outliers), rows.weights[~outliers])
        try:
            start = Search(rows, settings).fit()
        except TooFewRows:
            break
    return start


def _find_outliers(distances: NDArray, weights: NDArray) -> NDArray[np.bool_]:
    labels, nearest = distances.argmin(axis=0), distances.min(axis=0)
    usual = _median(nearest, weights)
    outliers = np.zeros(len(weights), bool)
    for cluster in np.unique(labels[weights > 0]):
        members = (labels == cluster) & (weights > 0)
        own = _median(nearest[members], weights[members])
        small = weights[members].sum() < _SMALL_SHARE * weights.sum() / len(distances)
        if small and (members.sum() <= _FEW_ROWS or own > _WIDE * usual > 0):
            outliers |= members
        elif own > 0:
            outliers |= members & (nearest > _FAR * own)
    return outliers


def _median(values: NDArray, weights: NDArray) -> float:
    return float(np.quantile(values, 0.5, weights=np.array(weights), method="inverted_cdf"))


def _scales(start: Clustering) -> NDArray:
    """Return each fuzzy cluster's mean squared distance; identical rows get a sliver."""
    step = start.run.last
    scales = step.scatters / np.where(step.totals > 0, step.totals, np.inf)
    return np.maximum(scales, 1e-12 * (scales.max() or np.square(step.centers).max() or 1.0))
