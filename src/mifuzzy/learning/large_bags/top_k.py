"""Passes over large bags, one at a time, that find the few instances that score highest."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.runtime.shards import Shard, Shards

_MOST_SCORES = 2**19  # Held before all but the highest are let go.


class TopK(NamedTuple):
    """Positions in a bag and their scores, each of shape (kinds of score, count), best first."""

    positions: NDArray[np.int64]
    scores: NDArray[np.float32]


def over_bags(shards: Shards, function: Callable[..., tuple], *arguments: Any) -> list[NDArray]:
    """Stack each array that `function(bag, its number, *arguments)` returns, leaving out None."""
    results = [each for part in shards.tracked(_each_bag, function, *arguments) for each in part]
    columns = ([each for each in own if each is not None] for own in zip(*results, strict=True))
    return [np.stack(column) for column in columns if column]


def _each_bag(shard: Shard, function: Callable[..., tuple], *arguments: Any) -> list[tuple]:
    return [
        function(shard.bags.part(bag, bag + 1), shard.first_bag + bag, *arguments)
        for bag in range(len(shard.bags))
    ]


def top_k(bag: Bags, score: Callable[[NDArray, int], NDArray], count: int) -> TopK:
    """Read one bag. `score(block, first_row)` returns an array (kinds of score, instances)."""
    parts: list[TopK] = []
    for first_row, block in Shard(bag, 0, 0).blocks():
        scores = score(block, first_row)
        positions = np.arange(first_row, first_row + len(block))
        parts.append(TopK(np.broadcast_to(positions, scores.shape), scores))
        if len(parts) * scores.size > _MOST_SCORES:
            parts = [_best(parts, count)]
    return _best(parts, count)


def _best(parts: list[TopK], count: int) -> TopK:
    positions, scores = parts[0] if len(parts) == 1 else map(np.hstack, zip(*parts, strict=True))
    count, kinds = min(count, scores.shape[1]), np.arange(len(scores))[:, None]
    best = np.sort(np.argpartition(-scores, count - 1, axis=1)[:, :count], axis=1)
    best = best[kinds, np.argsort(-scores[kinds, best], axis=1, kind="stable")]
    return TopK(positions[kinds, best], scores[kinds, best])


def padded(positions: NDArray, count: int) -> NDArray:
    """Return `count` positions along the last axis, repeating the last where a bag has too few."""
    return positions[..., np.minimum(np.arange(count), positions.shape[-1] - 1)]
