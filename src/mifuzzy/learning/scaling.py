"""Standard units for the features, and the way back to the data's own."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import check_finite
from mifuzzy.errors import MifuzzyError
from mifuzzy.learning.premises import Premises
from mifuzzy.learning.rounding import round_condition
from mifuzzy.learning.shards import Shard, Shards


@dataclass(frozen=True, eq=False)
class Scaling:
    """The columns that vary, with their means and deviations, and their scaled extremes."""

    columns: NDArray[np.int64]
    means: NDArray[np.float64]
    deviations: NDArray[np.float64]
    lowest: NDArray[np.float32]
    highest: NDArray[np.float32]

    @property
    def breadths(self) -> NDArray[np.float32]:
        """A quarter of each feature's scaled range: near 1 for most, more under a long tail."""
        return np.maximum((self.highest - self.lowest) / 4, np.float32(0.25))

    def apply(self, instances: NDArray) -> NDArray[np.float32]:
        if len(self.columns) < instances.shape[1]:
            instances = instances[:, self.columns]
        return ((instances - self.means) / self.deviations).astype(np.float32)

    def describe(self, premises: Premises) -> tuple[NDArray, NDArray]:
        """Return the conditions' centres and widths in the data's units, rounded for print."""
        used = premises.scales > 0
        features = premises.features[used]
        deviations = self.deviations[features]
        exact_centers = self.means[features] + deviations * premises.centers[used]
        exact_widths = deviations / np.sqrt(2.0 * premises.scales[used].astype(np.float64))
        rounded = list(map(round_condition, exact_centers.tolist(), exact_widths.tolist()))
        centers, widths = np.zeros(premises.shape), np.full(premises.shape, np.inf)
        centers[used], widths[used] = np.reshape(rounded, (-1, 2)).T
        return centers, widths

    def scaled(self, premises: Premises, centers: NDArray, widths: NDArray) -> Premises:
        """Return the premises with the given centres and widths, which are in the data's units."""
        means, deviations = self.means[premises.features], self.deviations[premises.features]
        centers = np.where(np.isfinite(widths), (centers - means) / deviations, 0)
        moved = replace(premises, centers=centers.astype(np.float32))
        return moved.with_scales(0.5 * (deviations / widths) ** 2)

    def rounded(self, premises: Premises) -> Premises:
        """Return the premises with their numbers as they will be printed."""
        return self.scaled(premises, *self.describe(premises))


def measure_features(shards: Shards, origin: NDArray) -> Scaling:
    """Measure the features in one pass. `origin` is any instance: sums about it do not cancel."""
    parts = list(shards.tracked(_moments, origin.astype(np.float64)))
    counts, sums, squares, lows, highs = (np.array(part) for part in zip(*parts, strict=True))
    shift = sums.sum(axis=0) / counts.sum()
    with np.errstate(over="ignore", invalid="ignore"):
        deviations = np.sqrt(np.maximum(squares.sum(axis=0) / counts.sum() - shift**2, 0))
    if not np.isfinite(deviations).all():
        column = int(np.argmin(np.isfinite(deviations)))
        raise MifuzzyError(f"Feature {column} has values too large to square: rescale it.")
    lowest, highest = lows.min(axis=0), highs.max(axis=0)
    noise = 16 * np.finfo(np.float64).eps * np.maximum(np.abs(lowest), np.abs(highest))
    varies = (highest - lowest > noise) & (deviations > 0)
    # With nothing to learn from, one constant column keeps every array well shaped.
    columns = np.flatnonzero(varies) if varies.any() else np.zeros(1, np.int64)
    means, deviations = (origin + shift)[columns], np.where(varies, deviations, 1.0)[columns]
    extremes = ((np.array([lowest, highest])[:, columns] - means) / deviations).astype(np.float32)
    return Scaling(columns, means, deviations, extremes[0], extremes[1])


def _moments(shard: Shard, origin: NDArray) -> tuple:
    sums, squares = np.zeros_like(origin), np.zeros_like(origin)
    lowest, highest = np.full_like(origin, np.inf), np.full_like(origin, -np.inf)
    for first_row, block in shard.blocks():
        lowest = np.minimum(lowest, block.min(axis=0))
        highest = np.maximum(highest, block.max(axis=0))
        if not np.isfinite([lowest, highest]).all():
            check_finite(block, shard.bags, first_row)
        shifted = block - origin
        sums += np.ones(len(block)) @ shifted
        squares += np.einsum("ij,ij->j", shifted, shifted)
    return shard.bags.n_instances, sums, squares, lowest, highest
