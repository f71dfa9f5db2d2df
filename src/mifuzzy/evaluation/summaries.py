"""Each bag's least, mean and greatest value of every feature. No label goes into them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.runtime.shards import Shard, open_shards


class Summaries(NamedTuple):
    """Arrays of shape (n_bags, n_features), with NaN where a bag has no value of a feature."""

    least: NDArray
    mean: NDArray
    greatest: NDArray


def summarize(bags: Bags, n_jobs: int | None = None) -> Summaries:
    """Summarise bags in one pass, which may stream from disk."""
    parts = open_shards(bags, n_jobs=n_jobs).map(_summarize_shard)
    return Summaries(*map(np.concatenate, zip(*parts, strict=True)))


def _summarize_shard(shard: Shard) -> Summaries:
    offsets = shard.bags.offsets
    shape = (len(shard.bags), shard.bags.n_features)
    least, greatest = np.full(shape, np.nan), np.full(shape, np.nan)
    total, count = np.zeros(shape), np.zeros(shape)
    for start, block in shard.blocks():
        first, last = np.searchsorted(offsets, [start, start + len(block) - 1], side="right")
        touched = slice(first - 1, last)
        starts = np.maximum(offsets[touched] - start, 0)
        known = ~np.isnan(block)
        least[touched] = np.fmin(least[touched], np.fmin.reduceat(block, starts))
        greatest[touched] = np.fmax(greatest[touched], np.fmax.reduceat(block, starts))
        total[touched] += np.add.reduceat(np.where(known, block, 0), starts, dtype=np.float64)
        count[touched] += np.add.reduceat(known, starts, dtype=np.float64)
    return Summaries(least, total / np.where(count > 0, count, np.nan), greatest)
