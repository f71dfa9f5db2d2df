"""Telling whether clusters are separate groups, or only pieces of one.

A validity index compares distances across the whole data, so beside one distant group any two
others look like one. This test looks at each pair of clusters on its own scale.
"""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering.cmeans import HARD, iterate
from mifuzzy.clustering.space import Space

_FEWEST_ROWS = 6  # Fewer cannot pass the test, and are no evidence against it either.
_CRITICAL_Z = 1.645  # One-sided, at 5%.


def count_separate_groups(space: Space, centers: NDArray) -> int:
    """Return how many clusters there are if a valley of density parts every two, and otherwise 0.

    Rows are projected on the line between two centres. The middle third of it must hold
    significantly less than half as many rows as an equal stretch around either centre.
    """
    centers = iterate(space, centers, HARD, 4, 0.05).last.centers  # Fuzzy ones are drawn together.
    distances = space.distances(centers)[:, space.weights > 0]
    labels = distances.argmin(axis=0)
    members = (labels[:, None] == np.arange(len(centers))).astype(np.float64)
    sizes = members.sum(axis=0)
    # A row draws its own centre towards itself, which in many dimensions would make a valley.
    own = distances.min(axis=0) * ((sizes / np.maximum(sizes - 1, 1)) ** 2)[labels]
    with np.errstate(divide="ignore", invalid="ignore"):
        places = (distances - own) / space.separations(centers)[:, labels]  # 0 midway, 1 at home.
    inward, peaks = (places < 1 / 3) @ members, (abs(places - 1) < 1 / 3) @ members
    valleys, peaks = inward + inward.T, np.minimum(peaks, peaks.T)
    parted = peaks - 2 * valleys > _CRITICAL_Z * np.sqrt(2 * (peaks + valleys))
    np.fill_diagonal(parted, True)
    groups = sizes >= _FEWEST_ROWS
    return int(groups.sum()) if parted[np.ix_(groups, groups)].all() else 0
