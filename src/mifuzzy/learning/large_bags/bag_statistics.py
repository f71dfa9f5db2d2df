"""The passes that instance selection makes over one large bag."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.learning.large_bags import kernels
from mifuzzy.learning.large_bags.features import InstanceFeatures
from mifuzzy.learning.large_bags.top_k import padded, top_k
from mifuzzy.runtime.shards import Shard


class Scorer(NamedTuple):
    """A discriminant for each fold: `slopes` is (folds, features)."""

    features: InstanceFeatures
    slopes: NDArray[np.float32]


def summarise(
    bag: Bags, number: int, features: InstanceFeatures, folds: NDArray, gaps_allowed: bool
) -> tuple[NDArray, NDArray | None]:
    """Check every number. Return each column's first gap or else -1, and the features' mean.

    A bag of fold -1 has no mean.
    """
    gaps, sums = np.full(bag.n_features, -1, np.int32), []
    for first_row, block in Shard(bag, 0, 0).blocks():
        rows, means, factors = features.for_kernels(block)
        sums.append(np.zeros((2, len(means)), np.float32))
        total = kernels.add_rows(rows, means, factors, sums[-1])
        if not np.isfinite(total if rows.shape == block.shape else block).all():
            check_finite(block, bag, first_row, allow_nan=gaps_allowed)
            empty = np.isnan(block)
            np.copyto(gaps, first_row + empty.argmax(axis=0), where=(gaps < 0) & empty.any(axis=0))
    mean = np.sum(sums, axis=0).ravel() / np.float32(bag.n_instances)
    return gaps, mean if folds[number] >= 0 else None


def highest(
    bag: Bags, number: int, scorers: Sequence[Scorer], folds: NDArray, count: int
) -> tuple[NDArray | None]:
    """Return the positions (scorers, count) that score highest. A bag of fold -1 has none."""
    if folds[number] < 0:
        return (None,)
    groups = [
        (features, np.array([each.slopes[folds[number]] for each in own]))
        for features, own in groupby(scorers, lambda each: each.features)
    ]

    def score(block: NDArray, _: int) -> NDArray:
        return np.vstack([_scores(block, *group) for group in groups])

    with np.errstate(all="ignore"):
        return (padded(top_k(bag, score, count).positions, count),)


def evenly_spread(
    bag: Bags, number: int, scorers: Sequence[Scorer], folds: NDArray, count: int
) -> tuple[NDArray]:
    """Return `count` positions for each scorer, at even steps through the order of its scores."""
    slopes = np.array([each.slopes[folds[number]] for each in scorers])
    scores = [_scores(block, scorers[0].features, slopes) for _, block in Shard(bag, 0, 0).blocks()]
    steps = (np.arange(1, 2 * count, 2) * bag.n_instances) // (2 * count)
    return (np.hstack(scores).argsort(axis=1)[:, steps].ravel(),)


def _scores(block: NDArray, features: InstanceFeatures, slopes: NDArray) -> NDArray[np.float32]:
    n_scorers = len(slopes) + -len(slopes) % kernels.SCORERS_AT_ONCE
    weights = np.resize(slopes, (n_scorers, 2, slopes.shape[1] // 2))
    scores = np.empty((n_scorers, len(block)), np.float32)
    kernels.score_rows(*features.for_kernels(block), weights, scores)
    return scores[: len(slopes)]
