"""A rule whose truth rises along one direction, found by ridge regression.

It weighs all the features together, so that what correlated features share cancels. A search would
stop at a few of them, and a sampled instance would bring the noise of all the others.
"""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import centered, fit_widths


def along_directions(packed: PackedBags, targets: NDArray, tightness: float = 1.0) -> Premises:
    """Return each model's rule for each row of the targets, with a condition on every feature."""
    slopes = np.array([_directions(packed, targets, weights) for weights in packed.weights])
    sides, reach = (
        np.where(slopes < 0, -1, 1),
        defaults.LINEAR_REACH * packed.scaling.breadths[: packed.n_graded].clip(1),
    )
    scales = np.abs(slopes) / reach + 1e-9
    premises = Premises.of(np.arange(packed.n_graded), sides, sides * reach, scales)
    return fit_widths(packed, premises, tightness)[0]


def ridge_slopes(rows: NDArray, targets: NDArray, weights: NDArray, ridge: float) -> NDArray:
    """Return slopes (outputs, features) for rows (features, bags), solving for the fewer."""
    seen = np.flatnonzero(weights)
    rows, targets = (centered(each[:, seen], weights[None, seen])[0] for each in (rows, targets))
    by_bags = len(seen) < len(rows)
    gram = rows.T @ rows if by_bags else rows @ rows.T
    gram.flat[:: len(gram) + 1] += ridge * gram.trace() / len(seen) + 1e-6
    if by_bags:
        return np.linalg.solve(gram, targets.T).T @ rows.T
    return np.linalg.solve(gram, rows @ targets.T).T


def _directions(packed: PackedBags, targets: NDArray, weights: NDArray) -> NDArray[np.float32]:
    """Return one model's direction for each output, of shape (outputs, features).

    The bags' means give a direction. The instances that lie farthest that way then stand for
    their bags, and give a better one.
    """
    instances, bags = packed.sample
    instances = instances[(weights[bags] > 0) | ~weights[bags].any(), : packed.n_graded]
    breadths = packed.scaling.breadths[: packed.n_graded]

    def sharpened(slopes: NDArray) -> NDArray:
        return (
            slopes
            * defaults.LINEAR_SHARPNESS
            / ((instances @ slopes.T).std(axis=0)[:, None] + 1e-9)
        )

    def fitted(direction: NDArray, targets: NDArray) -> NDArray:
        means = packed.by_bag(_means, direction) / breadths[:, None]
        return sharpened(ridge_slopes(means, targets, weights, defaults.DIRECTION_RIDGE) / breadths)

    slopes = fitted(np.zeros(packed.n_graded, np.float32), targets)
    for _ in range(defaults.LINEAR_ROUNDS - 1 if packed.on_bags else 0):
        pairs = zip(slopes, targets[:, None], strict=True)
        slopes = sharpened(np.vstack([fitted(*pair) for pair in pairs]) + slopes / 2)
    return slopes


def _means(block: Block, direction: NDArray) -> NDArray[np.float32]:
    """Return each bag's mean, in which instances count more the farther they lie in `direction`."""
    columns = block.columns[: len(direction)]
    columns = np.nan_to_num(columns) if np.isnan(columns.sum()) else columns
    distances = -(direction @ columns)[None]
    nearest = block.ranked(distances, np.ones(1, np.int64))
    shares = truths(distances - nearest.take(block.places, axis=1))
    return block.total(columns * shares) / block.total(shares)
