"""A row of numbers for each bag, for the baselines that know nothing of bags."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.evaluation.trial import Trial
from mifuzzy.runtime.shards import Shard, open_shards

_PRIOR_BAGS = 10  # A rare value's rate is drawn towards the overall one, as if by this many bags.
_PARTS = 5


@dataclass(frozen=True)
class Summaries:
    """Each bag's least, mean and greatest value of every feature, and its share of empty cells.

    The arrays have shape (n_bags, n_features), with NaN where a bag has no value of a feature.
    `tallies` has three rows for each categorical column: a bag, a value in it, and its count there.
    """

    least: NDArray
    mean: NDArray
    greatest: NDArray
    empty: NDArray
    tallies: dict[int, NDArray]

    def rated(self, trial: Trial, train: NDArray) -> Summaries:
        """Replace each category by the mean target of the training bags that hold it.

        So a column of a thousand values stays one column. Each class beyond two adds another.
        """
        if not self.tallies:
            return self
        targets = trial.targets[None].astype(float)
        if trial.classes is not None:
            targets = (trial.targets == np.arange(1, len(trial.classes))[:, None]).astype(float)
        arrays, further = np.stack([self.least, self.mean, self.greatest]), []
        for column, tally in self.tallies.items():
            first, *others = (_summarize_rates(tally, target, train) for target in targets)
            arrays[:, :, column] = first
            further += others
        least, mean, greatest = np.dstack([arrays, *further])
        return replace(self, least=least, mean=mean, greatest=greatest, tallies={})

    def table(self, extremes: bool) -> NDArray:
        """Return the means, any gaps and, for features that vary within bags, the extremes."""
        parts = [self.mean, self.empty[:, self.empty.any(axis=0)]]
        if extremes:
            varying = (self.least < self.greatest).any(axis=0)
            parts += [self.least[:, varying], self.greatest[:, varying]]
        table = np.hstack(parts)
        # Trees work in single precision, which would lose a small spread about a large mean.
        return table - np.nan_to_num(np.fmin.reduce(table))


def summarize(bags: Bags, n_jobs: int | None = None) -> Summaries:
    """Summarise bags in one pass, which may stream from disk. No label goes into it."""
    columns = [column for column, values in enumerate(bags.categories or ()) if values is not None]
    arrays, tallies = zip(
        *open_shards(bags, n_jobs=n_jobs).map(_summarize_shard, columns), strict=True
    )
    least, mean, greatest, empty = np.concatenate(arrays, axis=1)
    joined = {column: np.hstack([own[column] for own in tallies]) for column in columns}
    return Summaries(least, mean, greatest, empty, joined)


def _summarize_shard(shard: Shard, columns: list[int]) -> tuple[NDArray, dict[int, NDArray]]:
    offsets, sizes = shard.bags.offsets, shard.bags.sizes
    shape = (len(shard.bags), shard.bags.n_features)
    least, greatest = np.full(shape, np.nan), np.full(shape, np.nan)
    total, count, codes = np.zeros(shape), np.zeros(shape), []
    for start, block in shard.blocks():
        first, last = np.searchsorted(offsets, [start, start + len(block) - 1], side="right")
        touched = slice(first - 1, last)
        starts = np.maximum(offsets[touched] - start, 0)
        known = ~np.isnan(block)
        least[touched] = np.fmin(least[touched], np.fmin.reduceat(block, starts))
        greatest[touched] = np.fmax(greatest[touched], np.fmax.reduceat(block, starts))
        total[touched] += np.add.reduceat(np.where(known, block, 0), starts, dtype=np.float64)
        count[touched] += np.add.reduceat(known, starts, dtype=np.float64)
        codes.append(np.nan_to_num(block[:, columns], nan=-1).astype(np.int64) + 1)
    mean = total / np.where(count > 0, count, np.nan)
    owners = shard.first_bag + np.repeat(np.arange(len(sizes)), sizes)
    tallies = {}
    for column, values in zip(columns, np.concatenate(codes).T, strict=True):
        pairs, counts = np.unique(owners * (values.max() + 1) + values, return_counts=True)
        tallies[column] = np.stack([*np.divmod(pairs, values.max() + 1), counts])
    return np.stack([least, mean, greatest, 1 - count / sizes[:, None]]), tallies


def _summarize_rates(tally: NDArray, target: NDArray, train: NDArray) -> NDArray:
    """Return each bag's least, mean and greatest rate, of shape (3, n_bags).

    A training bag is rated by the other parts of the training set, or its own label would show.
    """
    owners, values, counts = tally
    parts = np.full(len(target), _PARTS)
    parts[train] = np.random.default_rng(0).permutation(len(train)) % _PARTS
    cells, shape = values * (_PARTS + 1) + parts[owners], (values.max() + 1, _PARTS + 1)

    def from_others(amounts: NDArray) -> NDArray:
        known = amounts * (parts[owners] < _PARTS)
        by_part = np.bincount(cells, known, shape[0] * shape[1]).reshape(shape)
        return (by_part.sum(axis=1, keepdims=True) - by_part).ravel()[cells]

    lifts = from_others(target[owners] - target[train].mean())
    rates = lifts / (from_others(np.ones(len(owners))) + _PRIOR_BAGS)
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    mean = np.add.reduceat(rates * counts, starts) / np.add.reduceat(counts, starts)
    return np.stack([np.minimum.reduceat(rates, starts), mean, np.maximum.reduceat(rates, starts)])
