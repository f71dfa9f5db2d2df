"""The levels of a category: the at most 63 groups of its values that rules choose among."""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import MOST_LEVELS
from mifuzzy.runtime.shards import Shard, open_pass


def find_levels(bags: Bags, targets: NDArray, n_jobs: int | None) -> dict[int, NDArray]:
    """Return the level, from 1, of each value of each categorical column."""
    sizes = {column: len(own) for column, own in enumerate(bags.categories or ()) if own}
    levels = {column: np.arange(1, size + 1) for column, size in sizes.items()}
    if wide := {column: size for column, size in sizes.items() if size > MOST_LEVELS}:
        centered = targets - targets.mean(axis=1, keepdims=True)
        sums = open_pass(bags, n_jobs).sum(_value_sums, wide, centered)
        levels |= {c: _pooled(own, centered.var(axis=1)) for c, own in zip(wide, sums, strict=True)}
    return levels


def _pooled(sums: NDArray, variances: NDArray) -> NDArray:
    """Group values by their effects on the targets, which empirical Bayes shrinks towards 0.

    Values that differ by chance alone then share one level, and no rule can tell them apart.
    """
    counts, squares = sums[:2] + 1e-9
    effects, noise = sums[2:] / counts, (variances[:, None] + 1e-12) * squares / counts**2
    excess = (effects**2 / noise).sum(axis=1) - len(counts) - 2 * np.sqrt(2 * len(counts))
    between = (np.maximum(excess, 0) / (1 / noise).sum(axis=1))[:, None]
    shrinking = between / (between + noise)
    clear = np.abs(effects) * np.sqrt(shrinking / noise) > defaults.CLEAR_VALUE
    common = np.flatnonzero(counts > defaults.COMMON_VALUE * counts.sum())[: MOST_LEVELS // 2]
    # A value joins those that have about the same effect on the output that it moves most.
    posterior, n_steps = effects * shrinking * clear, max(MOST_LEVELS // 4 // len(effects), 1)
    outputs = np.abs(posterior).argmax(axis=0)
    largest = posterior[outputs, np.arange(len(counts))]
    steps = np.sign(largest) * np.ceil(np.abs(largest) * n_steps / (np.abs(largest).max() or 1))
    keys = steps + (2 * n_steps + 1) * outputs
    keys[common] = keys.min() - 1 - np.arange(len(common))
    return np.minimum(np.unique(keys, return_inverse=True)[1] + 1, MOST_LEVELS)


def _value_sums(shard: Shard, sizes: dict[int, int], targets: NDArray) -> tuple[NDArray, ...]:
    """Return each value's share of the bags, the sum of its squares, and its targets' sums."""
    bags, instances, results = shard.bags, shard.instances, []
    owners = np.repeat(np.arange(len(bags)), bags.sizes)
    for column, size in sizes.items():
        known = ~np.isnan(instances[:, column])
        pairs = owners[known] * size + instances[known, column].astype(np.int64)
        pairs, repeats = np.unique(pairs, return_counts=True)
        own, values = np.divmod(pairs, size)
        shares = repeats / bags.sizes[own]
        rows = [shares, shares**2, *(targets[:, shard.first_bag + own] * shares)]
        results.append(np.array([np.bincount(values, row, size) for row in rows]))
    return tuple(results)
