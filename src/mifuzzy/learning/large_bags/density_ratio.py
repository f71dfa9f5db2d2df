"""Finding small, tight clusters that only one class of bags has.

Among few features such a cluster need not lie far out in any direction, so no mean gives it away.
Its instances are nearer to instances of other bags of their class than to any of the rest.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning.large_bags.bag_statistics import BagStatistics

MOST_FEATURES = 128
_SAMPLE = 8192  # From each side: a cluster of one instance in a thousand is met several times.
_PARTS = 4
_AT_ONCE = 128


def density_ratio_peaks(
    bags: Bags, statistics: BagStatistics, members: NDArray, count: int, random: Generator
) -> NDArray[np.float32]:
    """Return up to `count` places, in standard units, where the bags in a mask crowd together."""
    inside, outside = (random.permutation(np.flatnonzero(mask)) for mask in (members, ~members))
    if len(inside) < _PARTS or not len(outside):
        return np.empty((0, bags.n_features), np.float32)

    def draw(chosen: NDArray, size: int) -> NDArray:
        owners = random.choice(chosen, size)
        rows = np.unique(bags.offsets[owners] + random.integers(bags.sizes[owners]))
        return statistics.scaled(bags.take(rows))

    size = min(_SAMPLE, bags.n_instances // 32) // _PARTS + 1
    parts = [draw(inside[part::_PARTS], size) for part in range(_PARTS)]
    rest = draw(outside, size * _PARTS)
    gaps, clearances = [], np.concatenate([_nearest(part, rest) for part in parts])
    for part in parts:  # The middle one of three neighbours, each from other bags, is no fluke.
        gaps.append(np.median([_nearest(part, other) for other in parts if other is not part], 0))
    places, ratios = np.concatenate(parts), clearances / (np.concatenate(gaps) + 1e-3)
    found = []
    for _ in range(count):
        best = ratios.argmax()
        near = ((places - places[best]) ** 2).sum(axis=1) <= clearances[best] / 2
        found.append(places[near].mean(axis=0))
        ratios[near] = -1
    return np.array(found)


def _nearest(points: NDArray, others: NDArray) -> NDArray[np.float32]:
    """Return each point's squared distance to the nearest of the others."""
    matrix = np.vstack([-2 * others.T, np.vecdot(others, others)])
    lifted = np.column_stack([points, np.ones_like(points[:, 0])])
    chunks = np.split(lifted, range(_AT_ONCE, len(points), _AT_ONCE))
    least = np.concatenate([(chunk @ matrix).min(axis=1) for chunk in chunks])
    return np.maximum(least + np.vecdot(points, points), 0)
