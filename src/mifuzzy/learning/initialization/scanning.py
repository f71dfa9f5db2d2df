"""Trying every candidate condition as an extension of every parent rule, in one pass."""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data import kernels
from mifuzzy.learning.data.blocks import Block, truths

_FAINT = np.float32(1e-4)  # Products of fainter truths would be slow, subnormal floats.
_RIDGE = 0.3


def truth_table(block: Block, conditions: Premises) -> NDArray[np.float32]:
    """Return each condition's truth in each instance, of shape (instances, conditions)."""
    table = truths(np.ascontiguousarray(block.distances(conditions).T))
    table *= table > _FAINT
    return table


def extension_sums(
    block: Block, parents: NDArray, table: NDArray, factors: NDArray, n_squared: int, added: NDArray
) -> NDArray[np.float32]:
    """Sum the strengths of "parent and condition" over bags, as `kernels.scan_extensions` does."""
    sums = np.zeros((len(parents), factors.shape[1], table.shape[1]), np.float32)
    if not block.of_rows:
        kernels.scan_extensions(parents, table, block.layers, factors, n_squared, added, sums)
        return sums
    # On rows a strength is a truth, so the sums are products of matrices.
    parents = parents * (parents > _FAINT)
    for rows, power in ((slice(n_squared), 2), (slice(n_squared, None), 1)):
        weighted = factors[:, rows] * (parents**power)[:, None]
        own = weighted.reshape(-1, len(table)) @ (table if power == 1 else table**2)
        sums[:, rows] = own.reshape(len(parents), -1, table.shape[1])
    return sums


def explained(covariances: NDArray, squares: NDArray, sums: NDArray, total: NDArray) -> NDArray:
    """Return the fall in squared error from a rule, given its weighted moments over the bags."""
    return covariances**2 / (np.maximum(squares - sums**2 / total, 0) + _RIDGE)


def on_best_features(conditions: Premises, merits: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """Find the conditions on the `count` features with each model's best ones.

    Return the positions of those that any model wants, and which of them each model wants.
    """
    features = conditions.features[0, :, 0]
    best = np.full((len(merits), features.max() + 1), -1.0, np.float32)
    for model_best, model_merits in zip(best, merits, strict=True):
        np.maximum.at(model_best, features, model_merits)
    wanted = np.argsort(np.argsort(-best, axis=1), axis=1)[:, features] < count
    in_use = np.flatnonzero(wanted.any(axis=0))
    return in_use, wanted[:, in_use]


def are_new(parents: Premises, conditions: Premises) -> NDArray[np.bool_]:
    """Say which conditions are on a feature that each parent does not have yet."""
    features = conditions.features[0, :, 0]
    taken = np.zeros((*parents.shape[:2], max(features.max(), parents.features.max()) + 2), bool)
    np.put_along_axis(
        taken, np.where(parents.scales > 0, parents.features.astype(int), -1), True, 2
    )
    return ~taken[:, :, features]
