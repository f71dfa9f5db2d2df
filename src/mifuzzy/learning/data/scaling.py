"""Standard units for the features, and the way back to the data's own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.bags.stores import spread_rows
from mifuzzy.errors import MifuzzyError
from mifuzzy.learning.conditions import Premises
from mifuzzy.logic.rounding import round_condition
from mifuzzy.runtime.shards import Shard, open_pass

# A stray value, such as -999 for "no reading", is at least this far from the others, and this many
# times farther than they are from their middle. Scaled along with it, they would all look equal.
_STRAY_GAP, _STRAY_RATIO = 500, 30

# Scaled values stop here: no set changes any more that far out, and squares stay finite.
_FARTHEST_VALUE = 1e6
_SAMPLE = 2048


@dataclass(frozen=True, eq=False)
class Scaling:
    """The columns that vary, with their means and deviations, and their scaled extremes.

    Those leave out stray values. `strayed` marks the columns that have some.
    """

    columns: NDArray[np.int64]
    means: NDArray[np.float64]
    deviations: NDArray[np.float64]
    lowest: NDArray[np.float32]
    highest: NDArray[np.float32]
    strayed: NDArray[np.bool_]

    @property
    def breadths(self) -> NDArray[np.float32]:
        """A quarter of each feature's scaled range: near 1 for most, more under a long tail."""
        return np.maximum((self.highest - self.lowest) / 4, np.float32(0.25))

    def apply(self, instances: NDArray) -> NDArray[np.float32]:
        if len(self.columns) < instances.shape[1]:
            instances = instances[:, self.columns]
        with np.errstate(over="ignore"):
            scaled = ((instances - self.means) / self.deviations).astype(np.float32)
        return scaled.clip(-_FARTHEST_VALUE, _FARTHEST_VALUE) if self.strayed.any() else scaled

    def is_stray(self, scaled: NDArray) -> NDArray[np.bool_]:
        spans = np.where(self.strayed, self.highest - self.lowest, np.inf)
        return np.abs(scaled) >= np.minimum(_STRAY_RATIO / 3 * spans, _FARTHEST_VALUE)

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


def measure_features(bags: Bags, targets: NDArray, n_jobs: int | None) -> Scaling:
    """Measure the features in one pass. `targets` has a class code or a number for each bag."""
    origin = bags.read(0, 1)[0].astype(np.float64)  # Sums about an instance do not cancel.
    parts = list(open_pass(bags, n_jobs).tracked(_moments, origin))
    counts, sums, squares, lows, highs = (np.array(part) for part in zip(*parts, strict=True))
    with np.errstate(over="ignore", invalid="ignore"):
        shift = sums.sum(axis=0) / counts.sum()
        deviations = np.sqrt(np.maximum(squares.sum(axis=0) / counts.sum() - shift**2, 0))
        means, lowest, highest = origin + shift, lows.min(axis=0), highs.max(axis=0)
        strayed = np.zeros(bags.n_features, bool)
        for column, usual in _usual_values(bags, targets, lowest, highest):
            means[column], deviations[column] = usual.mean(), usual.std()
            strayed[column] = True
            lowest[column], highest[column] = usual.min(), usual.max()
    if not np.isfinite(deviations).all():
        column = int(np.argmin(np.isfinite(deviations)))
        raise MifuzzyError(f"Feature {column} has values too large to square: rescale it.")
    noise = 16 * np.finfo(np.float64).eps * np.maximum(np.abs(lowest), np.abs(highest))
    varies = (highest - lowest > noise) & (deviations > 0)
    # With nothing to learn from, one constant column keeps every array well shaped.
    columns = np.flatnonzero(varies) if varies.any() else np.zeros(1, np.int64)
    means, deviations = means[columns], np.where(varies, deviations, 1.0)[columns]
    extremes = ((np.array([lowest, highest])[:, columns] - means) / deviations).astype(np.float32)
    return Scaling(columns, means, deviations, extremes[0], extremes[1], strayed[columns])


def _usual_values(
    bags: Bags, targets: NDArray, lowest: NDArray, highest: NDArray
) -> Iterator[tuple[int, NDArray]]:
    """Yield each column that has stray values, and a sample of its others."""
    suspects = np.flatnonzero(highest - lowest >= _STRAY_GAP)
    if not len(suspects):
        return
    size = min(_SAMPLE, bags.n_instances)
    rows = spread_rows(bags.n_instances, size)
    sample = bags.take(rows)[:, suspects].astype(np.float64)
    sampled, owners = np.unique(bags.offsets.searchsorted(rows, "right") - 1, return_inverse=True)
    for column, values in zip(suspects.tolist(), sample.T, strict=True):
        distinct = np.union1d(values, [lowest[column], highest[column]])
        gaps = np.abs(distinct - distinct[len(distinct) // 2])
        ordered = np.sort(gaps)[len(gaps) // 2 :]
        jumps = np.flatnonzero(ordered[1:] > np.maximum(_STRAY_RATIO * ordered[:-1], _STRAY_GAP))
        if not len(jumps):
            continue
        usual = distinct[gaps <= ordered[jumps[0]]]
        # Many different values out there are a second group, and not codes or slips.
        if len(usual) > 1 and len(distinct) - len(usual) <= max(3, size // 100):
            stray = ~np.isin(values, usual)
            if np.ptp(values[~stray]) > 0 and not _tells(stray, owners, targets[sampled]):
                yield column, values[~stray]


def _tells(marked: NDArray, owners: NDArray, targets: NDArray) -> bool:
    """Say whether the marked instances' targets are four standard errors from the usual.

    The instances of a bag share its target, so the evidence is counted in bags: their `owners`.
    """
    rows = targets[None] if targets.dtype.kind == "f" else targets == np.unique(targets)[:, None]
    surplus = np.bincount(owners, marked - marked.mean())
    excess = (rows - rows.mean(axis=1, keepdims=True)) @ surplus
    chance = 16 * rows.var(axis=1) * (surplus @ surplus) + 4 * surplus.max() ** 2
    return bool((excess**2 > chance).any())


def _moments(shard: Shard, origin: NDArray) -> tuple:
    sums, squares = np.zeros_like(origin), np.zeros_like(origin)
    lowest, highest = np.full_like(origin, np.inf), np.full_like(origin, -np.inf)
    for first_row, block in shard.blocks():
        lowest = np.minimum(lowest, block.min(axis=0))
        highest = np.maximum(highest, block.max(axis=0))
        if not np.isfinite([lowest, highest]).all():
            check_finite(block, shard.bags, first_row)
        with np.errstate(over="ignore", invalid="ignore"):
            shifted = block - origin
            sums += np.ones(len(block)) @ shifted
            squares += np.einsum("ij,ij->j", shifted, shifted)
    return shard.bags.n_instances, sums, squares, lowest, highest
