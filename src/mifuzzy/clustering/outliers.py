"""Keeping stray rows from taking a cluster.

Squared distances let one mistyped row outweigh all the others. Such rows are given a weight of 0,
and the fit is repeated.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering.cmeans import TooFewRows
from mifuzzy.clustering.selection import Clustering, Search
from mifuzzy.clustering.space import Space

# A cluster is small if it has under this part of an even share of the rows.
SMALL_SHARE = 0.25
# So many rows are a group in their own right: if close together, and however scattered.
FEWEST_IN_GROUP, _MOST_SCATTERED = 3, 32

_ROUNDS = 8
_MOST_CANDIDATES = 256


def find_outliers(space: Space, found: Clustering) -> NDArray[np.intp]:
    """Return the rows that lie far beyond the rest and alone, if any has taken a cluster.

    They are more than twice as far from the large clusters as any ordinary row is. A long tail
    has no such gap, and a small distant group is not alone, so neither is trimmed.
    """
    weights, totals, none = space.weights, found.run.last.totals, np.empty(0, np.intp)
    small = totals < SMALL_SHARE * totals.mean()
    if small.any():
        n_rows = int(np.count_nonzero(weights))
        one_row = weights.sum() / n_rows
        small &= totals < _MOST_SCATTERED * one_row
    if not small.any():
        return none
    nearest = np.where(weights > 0, space.distances(found.centers[~small]).min(axis=0), 0)
    farthest = np.argsort(-nearest)[: min(_MOST_CANDIDATES, n_rows // 4) + 1]
    gaps = np.flatnonzero(nearest[farthest[:-1]] > 2**2 * nearest[farthest[1:]])
    if not len(gaps):
        return none
    far, ordinary = farthest[: gaps[-1] + 1], nearest[farthest[gaps[-1] + 1]]
    reach = np.maximum(nearest[far] / 4**2, 2**2 * ordinary)
    company = (space.separations(space.centers_at(far)) <= reach[:, None]) @ weights[far]
    alone = far[company < (FEWEST_IN_GROUP - 0.5) * one_row]
    return alone if small[found.memberships[alone].argmax(axis=1)].any() else none


def fit_trimmed(
    search: Search, find: Callable[[Space, Clustering], NDArray] = find_outliers
) -> Clustering:
    """Run fuzzy c-means, again and again without the rows that `find` names."""
    found = search.fit()
    for _ in range(_ROUNDS):
        if not len(rows := find(search.space, found)):
            break
        search.leave_out(rows)
        try:
            found = replace(search.fit(), outliers=np.union1d(found.outliers, rows))
        except TooFewRows:
            break
    return found
