"""Very many bags: a subsample to search and judge on, and mini-batches of all to train on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, lay_out
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.runtime.shards import Shard, Shards

# An instance costs at least as much as one with this many features.
NARROWEST = 32

MOST_BAGS, MOST_VALUES = 30_000, 2**24
_FEWEST_BAGS = 200


def subsample_size(bags: Bags) -> int:
    """Return how many of the bags to keep at hand."""
    affordable = len(bags) * MOST_VALUES // (bags.n_instances * max(bags.n_features, NARROWEST))
    return min(len(bags), MOST_BAGS, max(affordable, _FEWEST_BAGS))


def representatives(classes: NDArray, count: int) -> NDArray[np.int64]:
    """Return the positions of the first `count` shuffled bags, and of more from rare classes."""
    sizes = np.bincount(classes)
    least = -(-count // (4 * len(sizes)))
    rare = np.flatnonzero(np.bincount(classes[:count], minlength=len(sizes)) < least)
    extra = [np.flatnonzero(classes == each)[:least] for each in rare]
    return np.unique(np.concatenate([np.arange(min(count, len(classes))), *extra]))


def corrections(classes: NDArray, chosen: NDArray) -> NDArray[np.float32]:
    """Return weights for the chosen bags that give each class its share among all the bags."""
    own = classes[chosen]
    shares = np.bincount(classes)[own] / len(classes)
    return (shares * len(own) / np.bincount(own)[own]).astype(np.float32)


def pack(shard: Shard, scaling: Scaling, targets: NDArray, weights: NDArray) -> Block:
    """Read and scale a shard. The labels are those of all bags."""
    columns = np.hstack([scaling.apply(block) for _, block in shard.blocks()])
    return lay_out(columns, shard.bags.sizes, shard.first_bag, targets, weights)


@dataclass(frozen=True, eq=False)
class Batches:
    """All the bags, as blocks if there is room for them, and otherwise packed at each visit.

    A `table` (outputs, classes) gives each class other targets than its own.
    """

    pieces: Shards
    table: NDArray[np.float32] | None = None

    @classmethod
    def of(
        cls, shards: Shards, n_bytes: int, scaling: Scaling, targets: NDArray, weights: NDArray
    ) -> Batches:
        prepare = pack if n_bytes <= shards.room else _label
        return cls(shards.derive(prepare, scaling, targets, weights))

    def __len__(self) -> int:
        return len(self.pieces)

    def sum(self, objective: Callable[..., tuple], *arguments: Any, only: Sequence[int]) -> tuple:
        return self.pieces.sum(_visit, self.table, objective, *arguments, only=only)

    def relabelled(self, before: NDArray, after: NDArray) -> Batches | None:
        """Change the targets likewise; None unless the change merely regrouped classes."""
        classes, table = _classes(before), np.zeros((len(after), max(len(before), 2)), np.float32)
        table[:, classes] = after
        if not np.isin(before, (0, 1)).all() or not np.array_equal(table[:, classes], after):
            return None
        return replace(self, table=table if self.table is None else table[:, _classes(self.table)])


def _classes(targets: NDArray) -> NDArray[np.int64]:
    return (targets[0] > 0).astype(np.int64) if len(targets) == 1 else targets.argmax(axis=0)


def _label(shard: Shard, scaling: Scaling, targets: NDArray, weights: NDArray) -> tuple:
    own = slice(shard.first_bag, shard.first_bag + len(shard.bags))
    return replace(shard, first_bag=0), scaling, targets[:, own].copy(), weights[:, own].copy()


def _visit(
    piece: Block | tuple,
    table: NDArray | None,
    objective: Callable[..., tuple],
    premises: Premises,
    *arguments: Any,
) -> tuple:
    block = piece if isinstance(piece, Block) else pack(*piece)
    targets = block.targets if table is None else table.take(_classes(block.targets), axis=1)
    block = replace(block, targets=targets, weights=block.weights[-premises.shape[0] :])
    return objective(block, premises, *arguments)
