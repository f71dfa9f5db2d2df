"""The passes that scouting makes over one large bag, in single precision and tile by tile.

A "mean" here is of the standardised features and then of their squares: 2 * features numbers.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.learning.leaders import find_leaders, padded

_SUMMARISED = 48  # Leading instances whose mean stands for a bag.
_SAMPLE_VALUES = 2**20
_TILE_VALUES = 2**17  # Few enough to stay in the cache from one operation to the next.


@dataclass(frozen=True, eq=False)
class Surveyor:
    """Rough standard units, and how many instances of a bag to pick by each kind of score."""

    means: NDArray
    factors: NDArray
    count: int

    @classmethod
    def of(cls, bags: Bags, count: int) -> "Surveyor":
        size = min(max(_SAMPLE_VALUES // bags.n_features, 256), 4096)
        sample = bags.take(np.arange(size) * bags.n_instances // size).astype(np.float64)
        known = np.ma.masked_invalid(sample)  # The survey refuses the others, and says where.
        means, deviations = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        precision = np.promote_types(bags.dtype, np.float32)
        factors = 1 / np.where(deviations > np.finfo(precision).tiny, deviations, 1)
        return cls(means.astype(precision), factors.astype(precision), count)

    def survey(self, bag: Bags, number: int, summarised: NDArray) -> tuple[NDArray | None, ...]:
        """Check every number, and pick the instances that stand out without labels.

        Those are the farthest from the mean, the nearest, and each feature's largest and smallest
        if features are few. Returns them, the bag's mean, and the mean of its farthest.
        """
        sums, with_extremes = np.zeros((2, bag.n_features)), bag.n_features <= self.count // 2

        def score(block: NDArray, first_row: int) -> NDArray:
            lengths, ones = np.empty(len(block), np.float32), np.ones(max(block.shape), np.float32)
            for rows, scaled in self._tiles(block):
                sums[0] += ones[: len(scaled)] @ scaled
                scaled *= scaled
                sums[1] += ones[: len(scaled)] @ scaled
                lengths[rows] = scaled @ ones[: bag.n_features]
            if not np.isfinite(lengths).all():
                check_finite(block, bag, first_row)
            scores = np.vstack([lengths, *([self._scaled(block).T] if with_extremes else [])])
            return np.vstack([scores, -scores])

        with np.errstate(all="ignore"):
            positions = find_leaders(bag, score, max(self.count, _SUMMARISED)).positions
            far, near = positions[:: len(positions) // 2]
            picks = [padded(far, self.count // 3), padded(near, self.count // 6), positions[:, 0]]
            if not summarised[number]:
                return np.hstack(picks), None, None
            mean = (sums.ravel() / bag.n_instances).astype(np.float32)
            return np.hstack(picks), mean, self._leading_means(bag, far[None])[0]

    def probe(
        self, bag: Bags, number: int, weights: NDArray, folds: NDArray, summarised: bool
    ) -> tuple[NDArray | None, ...]:
        """Return each probe's leading instances, and their mean. A bag of fold -1 is left out."""
        if folds[number] < 0:
            return None, None
        linear, square = map(np.ascontiguousarray, np.split(weights[:, folds[number]], 2, axis=1))

        def score(block: NDArray, _: int) -> NDArray:
            scores = np.empty((len(block), len(weights)), np.float32)
            for rows, scaled in self._tiles(block):
                scores[rows] = scaled @ linear.T
                scaled *= scaled
                scores[rows] += scaled @ square.T
            return scores.T

        with np.errstate(all="ignore"):
            positions = find_leaders(bag, score, max(self.count, _SUMMARISED)).positions
            means = self._leading_means(bag, positions) if summarised else None
        return padded(positions, self.count), means

    def _scaled(self, instances: NDArray) -> NDArray[np.float32]:
        scaled = instances - self.means
        scaled *= self.factors
        return scaled.astype(np.float32, copy=False)

    def _tiles(self, block: NDArray) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        step = max(_TILE_VALUES // block.shape[1], 16)
        for start in range(0, len(block), step):
            yield slice(start, start + step), self._scaled(block[start : start + step])

    def _leading_means(self, bag: Bags, positions: NDArray) -> NDArray[np.float32]:
        """Average each row of leaders. The first count most: a concept may have few instances."""
        positions = positions[:, : np.clip(bag.n_instances // 16, 1, _SUMMARISED)]
        rows, places = np.unique(positions, return_inverse=True)
        shares = np.zeros((len(positions), len(rows)), np.float32)
        by_rank = 1 / (np.arange(positions.shape[1]) + 6)
        np.put_along_axis(shares, places.reshape(positions.shape), by_rank / by_rank.sum(), axis=1)
        scaled = self._scaled(bag.take(rows))
        return np.hstack([shares @ scaled, shares @ scaled**2])
