"""The passes that scouting makes over one large bag.

A "mean" here is of the standardised features and then of their squares: 2 * features numbers.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, check_finite
from mifuzzy.bags.stores import spread_rows
from mifuzzy.learning.data.kernels import readable
from mifuzzy.learning.data.scaling import measure_features
from mifuzzy.learning.large_bags import kernels
from mifuzzy.learning.large_bags.top_k import padded, top_k

_MOST_PICKED = 16
_SUMMARISED = 48  # Leading instances whose mean stands for a bag.
_SAMPLE_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class BagStatistics:
    """Rough standard units, and how many instances of a bag to pick by each kind of score."""

    means: NDArray
    factors: NDArray
    count: int
    with_extremes: bool

    @classmethod
    def of(cls, bags: Bags, quota: int) -> "BagStatistics":
        """Make the statistics for a working set of about `quota` instances a bag."""
        size = min(max(_SAMPLE_VALUES // bags.n_features, 256), 4096)
        # The survey refuses what is not finite, and says where.
        sample = np.nan_to_num(bags.take(spread_rows(bags.n_instances, size)), posinf=0, neginf=0)
        scaling = measure_features(as_bags(sample), np.zeros((1, size)), True, 1)
        precision = np.promote_types(bags.dtype, np.float32)
        means, factors = sample[0].astype(float), np.ones(bags.n_features)
        means[scaling.columns], factors[scaling.columns] = scaling.means, 1 / scaling.deviations
        count, with_extremes = min(quota // 2, _MOST_PICKED), bags.n_features <= quota // 4
        return cls(means.astype(precision), factors.astype(precision), count, with_extremes)

    def survey(self, bag: Bags, number: int, summarised: NDArray) -> tuple[NDArray | None, ...]:
        """Check every number, and pick the instances that stand out without labels.

        Those are the farthest from the mean, the nearest, and each feature's largest and smallest
        if features are few. Returns them, the bag's mean, and the mean of its farthest.
        """
        sums = np.zeros((2, bag.n_features))

        def score(block: NDArray, first_row: int) -> NDArray:
            lengths, own = np.empty(len(block), np.float32), np.zeros(sums.shape, np.float32)
            kernels.measure_rows(readable(block), self.means, self.factors, own, lengths)
            sums[:] += own
            if not np.isfinite(lengths).all():
                check_finite(block, bag, first_row)
            scores = np.vstack([lengths, *([self.scaled(block).T] if self.with_extremes else [])])
            return np.vstack([scores, -scores])

        with np.errstate(all="ignore"):
            positions = top_k(bag, score, _SUMMARISED).positions
            far, near = positions[:: len(positions) // 2]
            picks = [padded(far, self.count // 3), padded(near, self.count // 6), positions[:, 0]]
            if not summarised[number]:
                return np.hstack(picks), None, None
            mean = (sums.ravel() / bag.n_instances).astype(np.float32)
            return np.hstack(picks), mean, self._leading_means(bag, far[None])[0]

    def scorer(
        self, bag: Bags, number: int, weights: NDArray, folds: NDArray, summarised: bool
    ) -> tuple[NDArray | None, ...]:
        """Return each scorer's leading instances, and their mean. A bag of fold -1 is left out."""
        if folds[number] < 0:
            return None, None
        n_scorers = len(weights) + -len(weights) % kernels.SCORERS_AT_ONCE
        own = np.resize(weights[:, folds[number]], (n_scorers, 2, bag.n_features))

        def score(block: NDArray, _: int) -> NDArray:
            scores = np.empty((n_scorers, len(block)), np.float32)
            kernels.score_rows(readable(block), self.means, self.factors, own, scores)
            return scores[: len(weights)]

        with np.errstate(all="ignore"):
            positions = top_k(bag, score, _SUMMARISED).positions
            means = self._leading_means(bag, positions) if summarised else None
        return padded(positions, self.count), means

    def scaled(self, instances: NDArray) -> NDArray[np.float32]:
        scaled = instances - self.means
        scaled *= self.factors
        return scaled.astype(np.float32, copy=False)

    def _leading_means(self, bag: Bags, positions: NDArray) -> NDArray[np.float32]:
        """Average each row of leaders. The first count most: a concept may have few instances."""
        positions = positions[:, : np.clip(bag.n_instances // 16, 1, _SUMMARISED)]
        rows, places = np.unique(positions, return_inverse=True)
        shares = np.zeros((len(positions), len(rows)), np.float32)
        by_rank = 1 / (np.arange(positions.shape[1]) + 6)
        np.put_along_axis(shares, places.reshape(positions.shape), by_rank / by_rank.sum(), axis=1)
        scaled = self.scaled(bag.take(rows))
        return np.hstack([shares @ scaled, shares @ scaled**2])
