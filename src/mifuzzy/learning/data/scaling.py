"""Standard units for the features, and the way back to the data's own."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.bags.stores import spread_rows
from mifuzzy.errors import MifuzzyError
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data import kernels
from mifuzzy.logic.rounding import round_condition
from mifuzzy.runtime.shards import Shard, open_pass

# Tukey's fences, in interquartile ranges of a feature's distinct values. Values beyond them set no
# scale, or all the others would look equal. Rules still see them as they are.
_FENCES = 30
_SAMPLE = 512


@dataclass(frozen=True, eq=False)
class Scaling:
    """The columns that vary, with their means, deviations and scaled extremes, outliers apart."""

    columns: NDArray[np.int64]
    means: NDArray[np.float64]
    deviations: NDArray[np.float64]
    lowest: NDArray[np.float32]
    highest: NDArray[np.float32]
    has_outliers: NDArray[np.bool_]

    @property
    def breadths(self) -> NDArray[np.float32]:
        """A quarter of each feature's scaled range: near 1 for most, more under a long tail."""
        return np.maximum((self.highest - self.lowest) / 4, np.float32(0.25))

    def __getitem__(self, features: NDArray) -> "Scaling":
        return Scaling(*(array[features] for array in vars(self).values()))

    def apply(self, instances: NDArray, spare: int = 0) -> NDArray[np.float32]:
        """Return scaled columns (features, instances), and then `spare` instances of 0."""
        scaled = np.zeros((len(self.columns), len(instances) + spare), np.float32)
        rows, factors = kernels.readable(instances), 1 / self.deviations
        kernels.scale_columns(rows, self.columns.astype(np.uint64), self.means, factors, scaled)
        return scaled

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


def measure_features(bags: Bags, members: NDArray, n_jobs: int | None) -> Scaling:
    """Measure the features in one pass. `members` (outputs, bags) are the targets."""
    rows = spread_rows(bags.n_instances, min(_SAMPLE, bags.n_instances))
    sample, owners = bags.take(rows).astype(float), bags.offsets.searchsorted(rows, "right") - 1
    middle, reach = _fences(sample)
    # Far values that go with the targets, by four standard errors in bags, are no outliers.
    far = np.logical_or.reduceat(np.abs(sample - middle) > reach, np.unique_all(owners).indices)
    centered = members[:, np.unique(owners)] - members.mean(axis=1, keepdims=True)
    reach[((centered @ far) ** 2 > 16 * centered**2 @ far).any(axis=0)] = np.inf
    parts = np.array(list(open_pass(bags, n_jobs).tracked(_moments, middle, reach)))
    counts, sums, squares = parts[:, :3].sum(axis=0)
    lowest, highest = parts[:, 3].min(axis=0), parts[:, 4].max(axis=0)
    with np.errstate(over="ignore", invalid="ignore"):
        shifts = sums / counts
        deviations = np.sqrt(np.maximum(squares / counts - shifts**2, 0))
    if not np.isfinite(deviations).all():
        column = int(np.argmin(np.isfinite(deviations)))
        raise MifuzzyError(f"Feature {column} has values too large to square: rescale it.")
    varies = (highest - lowest > 16 * np.finfo(float).eps * np.abs(middle)) & (deviations > 0)
    deviations[~varies] = 1
    lowest, highest = ((np.array([lowest, highest]) - shifts) / deviations).astype(np.float32)
    has_outliers = counts < bags.n_instances
    whole = Scaling(
        np.arange(len(sums)), middle + shifts, deviations, lowest, highest, has_outliers
    )
    # With nothing to learn from, one constant column keeps every array well shaped.
    return whole[np.flatnonzero(varies) if varies.any() else np.zeros(1, np.int64)]


def _fences(sample: NDArray) -> tuple[NDArray, NDArray]:
    """Return each column's middle distinct value, and how far from it the fences are."""
    ordered = np.sort(sample.T, axis=1)
    ranks = np.cumsum(np.isfinite(ordered) & (ordered != np.roll(ordered, 1, axis=1)), axis=1)
    low, middle, high = (
        ordered[np.arange(len(ranks)), (ranks > share * ranks[:, -1:]).argmax(axis=1)]
        for share in (0.25, 0.5, 0.74)
    )
    return np.nan_to_num(middle), np.where(ranks[:, -1] >= 4, _FENCES * (high - low), np.inf)


def _moments(shard: Shard, middle: NDArray, reach: NDArray) -> NDArray:
    moments = np.outer([0, 0, 0, np.inf, -np.inf], np.ones(len(middle)))
    for first_row, block in shard.blocks():
        check_finite(block, shard.bags, first_row)
        kernels.add_moments(kernels.readable(block), middle, reach, moments)
    return moments
