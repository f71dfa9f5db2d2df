"""Standard units for the features, and the way back to the data's own."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.bags.stores import spread_rows
from mifuzzy.errors import MifuzzyError
from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import CRISP, MOST_LEVELS, Premises
from mifuzzy.learning.data import kernels
from mifuzzy.logic.rounding import round_condition
from mifuzzy.runtime.shards import Shard, open_pass

_SAMPLE = 512
_FEW_BINARY = 8


@dataclass(frozen=True, eq=False)
class Scaling:
    """The columns that vary, as features: the graded ones first, then those that are crisp.

    Means, deviations and scaled extremes leave out outliers and gaps. Graded features take
    conditions with a width: numbers, and columns of 0 and 1 where there are many, as in a
    fingerprint. `levels` has the level of each value, for each column that is a category.
    """

    columns: NDArray[np.int64]
    means: NDArray[np.float64]
    deviations: NDArray[np.float64]
    lowest: NDArray[np.float32]
    highest: NDArray[np.float32]
    has_outliers: NDArray[np.bool_]
    has_gaps: NDArray[np.bool_]
    is_binary: NDArray[np.bool_]
    is_graded: NDArray[np.bool_]
    levels: dict[int, NDArray] = field(default_factory=dict)

    @property
    def is_numeric(self) -> NDArray[np.bool_]:
        return self.is_graded & ~self.is_binary

    @property
    def levels_by_feature(self) -> dict[int, NDArray]:
        crisp = np.flatnonzero(~self.is_graded).tolist()
        return {
            f: self.levels[c]
            for f, c in zip(crisp, self.columns[crisp], strict=True)
            if c in self.levels
        }

    @property
    def arrays(self) -> list[NDArray]:
        return [getattr(self, each.name) for each in fields(self)[:-1]]

    @property
    def breadths(self) -> NDArray[np.float32]:
        """A quarter of each feature's scaled range: near 1 for most, more under a long tail."""
        return np.maximum((self.highest - self.lowest) / 4, np.float32(0.25))

    def __getitem__(self, features: NDArray) -> Scaling:
        arrays: list[Any] = [array[features] for array in self.arrays]
        return replace(Scaling(*arrays), levels=self.levels)

    def apply(self, instances: NDArray, spare: int = 0) -> NDArray[np.float32]:
        """Return scaled columns (features, instances), and then `spare` instances of 0."""
        scaled = np.zeros((len(self.columns), len(instances) + spare), np.float32)
        rows, factors = kernels.readable(instances), 1 / self.deviations
        kernels.scale_columns(rows, self.columns.astype(np.uint64), self.means, factors, scaled)
        for feature, levels in self.levels_by_feature.items():
            codes = np.nan_to_num(scaled[feature], nan=-1).astype(np.int32)
            scaled[feature] = np.append(levels - 2, np.nan).take(codes)
        return scaled

    def describe(self, premises: Premises) -> tuple[NDArray, NDArray]:
        """Return the conditions' centres and widths in the data's units, rounded for print."""
        used = (premises.scales > 0) & (premises.sides != CRISP)
        features = premises.features[used]
        deviations = self.deviations[features]
        exact_centers = self.means[features] + deviations * premises.centers[used]
        exact_widths = deviations / np.sqrt(2.0 * premises.scales[used].astype(np.float64))
        rounded = list(
            map(round_condition, exact_centers.tolist(), exact_widths.tolist(), strict=True)
        )
        centers, widths = np.zeros(premises.shape), np.full(premises.shape, np.inf)
        centers[used], widths[used] = np.reshape(rounded, (-1, 2)).T
        return centers, widths

    def scaled(self, premises: Premises, centers: NDArray, widths: NDArray) -> Premises:
        """Return the premises with the given centres and widths, which are in the data's units."""
        means, deviations = self.means[premises.features], self.deviations[premises.features]
        centers = np.where(np.isfinite(widths), (centers - means) / deviations, 0)
        moved = replace(premises, centers=centers.astype(np.float32))
        scales = 0.5 * (deviations / widths) ** 2
        return moved.with_scales(np.where(premises.sides == CRISP, premises.scales, scales))

    def rounded(self, premises: Premises) -> Premises:
        """Return the premises with their numbers as they will be printed."""
        return self.scaled(premises, *self.describe(premises))


def measure_features(
    bags: Bags, targets: NDArray, gaps_allowed: bool, n_jobs: int | None
) -> Scaling:
    """Measure the features in one pass. `targets` is (outputs, bags)."""
    rows = spread_rows(bags.n_instances, min(_SAMPLE, bags.n_instances))
    sample, owners = bags.take(rows).astype(float), bags.offsets.searchsorted(rows, "right") - 1
    middle, reach = _fences(sample)
    # Far values that go with the targets, by four standard errors in bags, are no outliers.
    far = np.logical_or.reduceat(np.abs(sample - middle) > reach, np.unique_all(owners).indices)
    centered = targets[:, np.unique(owners)] - targets.mean(axis=1, keepdims=True)
    coded = np.array([own is not None for own in bags.categories or [None] * bags.n_features])
    reach[coded | ((centered @ far) ** 2 > 16 * centered**2 @ far).any(axis=0)] = np.inf
    parts = np.array(list(open_pass(bags, n_jobs).tracked(_moments, middle, reach, gaps_allowed)))
    counts, sums, squares, _, _, gaps = parts.sum(axis=0)
    extremes = np.where(counts > 0, [parts[:, 3].min(axis=0), parts[:, 4].max(axis=0)], 0)
    with np.errstate(over="ignore", invalid="ignore"):
        shifts = sums / counts.clip(1)
        deviations = np.sqrt(np.maximum(squares / counts.clip(1) - shifts**2, 0))
    if not np.isfinite(deviations).all():
        column = int(np.argmin(np.isfinite(deviations)))
        raise MifuzzyError(f"Feature {column} has values too large to square: rescale it.")
    varies = (np.ptp(extremes, axis=0) > 16 * np.finfo(float).eps * abs(middle)) & (deviations > 0)
    outliers = counts + gaps < bags.n_instances
    binary = (extremes.T + middle[:, None] == [0, 1]).all(axis=1) & (abs(sums) == squares)
    binary &= ~coded & ~outliers
    graded = varies & ~coded & (~binary | (binary.sum() > _FEW_BINARY))
    shifts[coded], deviations[coded | ~varies] = -middle[coded], 1
    lowest, highest = ((extremes - shifts) / deviations).astype(np.float32)
    lowest[coded], highest[coded] = -1, MOST_LEVELS - 2
    facts = lowest, highest, outliers, gaps > 0, binary, graded
    kept = np.flatnonzero(varies | ((gaps > 0) & (counts > 0)))
    # With nothing to learn from, one constant column keeps every array well shaped.
    kept = kept[np.argsort(~graded[kept], kind="stable")] if len(kept) else np.zeros(1, np.int64)
    return Scaling(np.arange(len(sums)), middle + shifts, deviations, *facts)[kept]


def _fences(sample: NDArray) -> tuple[NDArray, NDArray]:
    """Return each column's middle distinct value, and how far from it Tukey's fences are.

    Values beyond them set no scale, or all the others would look equal. Rules still see them.
    """
    ordered = np.sort(sample.T, axis=1)
    ranks = np.cumsum(np.isfinite(ordered) & (ordered != np.roll(ordered, 1, axis=1)), axis=1)
    low, middle, high = (
        ordered[np.arange(len(ranks)), (ranks > share * ranks[:, -1:]).argmax(axis=1)]
        for share in (0.25, 0.5, 0.74)
    )
    return np.nan_to_num(middle), np.where(
        ranks[:, -1] >= 4, defaults.FEATURE_FENCE * (high - low), np.inf
    )


def _moments(shard: Shard, middle: NDArray, reach: NDArray, gaps_allowed: bool) -> NDArray:
    """Return the rows of `kernels.add_moments`, and the number of gaps."""
    moments = np.outer([0, 0, 0, np.inf, -np.inf, 0], np.ones(len(middle)))
    for first_row, block in shard.blocks():
        if not np.isfinite(block).all():
            check_finite(block, shard.bags, first_row, allow_nan=gaps_allowed)
            moments[5] += np.isnan(block).sum(axis=0)
        kernels.add_moments(kernels.readable(block), middle, reach, moments)
    return moments
