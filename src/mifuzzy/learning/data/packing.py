"""Training bags made ready: scaled, sharded, labelled, and split for inner validation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.folds import inner_folds
from mifuzzy.learning.data.scaling import Scaling, measure_features
from mifuzzy.learning.data.subsampling import (
    NARROWEST,
    Batches,
    corrections,
    pack,
    representatives,
    subsample_size,
)
from mifuzzy.learning.optimization.losses import LogisticLoss, Loss, SoftmaxLoss
from mifuzzy.runtime.checkpoints import remembered
from mifuzzy.runtime.shards import SHARD_VALUES, Shards, open_shards

# A shard's gradient centres the rule strengths on its own bags, so it needs enough of them.
FEWEST_BAGS_IN_SHARD = 48

# Instances that seeding draws from, and takes quantiles of.
SAMPLE_INSTANCES = 1024


@dataclass(frozen=True, eq=False)
class PackedBags:
    """What every learner trains on.

    Models train side by side, each with its own bag weights. The last sees every bag, and is the
    one that is kept. Each of the others has a fold held out, and together they judge a recipe.

    Attributes
    ----------
    blocks : Shards of Block
    order : the position of each bag in the caller's order
    targets : (outputs, bags)
    weights : (models, bags)
    batches : all the bags, for `train`, where the rest describes only a subsample of them
    thinned : whether the bags are a working set, drawn from larger ones
    """

    blocks: Shards
    scaling: Scaling
    order: NDArray[np.int64]
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]
    loss: Loss
    largest_bag: int
    random: Generator
    batches: Batches | None = None
    thinned: bool = False

    @property
    def n_models(self) -> int:
        return len(self.weights)

    @property
    def n_features(self) -> int:
        return len(self.scaling.columns)

    @property
    def n_bags(self) -> int:
        return self.weights.shape[1]

    def sum(self, function: Callable[..., tuple], *arguments: Any) -> tuple:
        """Add up `function(block, *arguments)` over the blocks."""
        return self.blocks.sum(function, *arguments)

    def by_bag(self, function: Callable[..., NDArray], *arguments: Any) -> NDArray:
        """Gather `function(block, *arguments)`, whose last axis runs along the block's places."""
        return np.concatenate(self.blocks.map(_in_order, function, *arguments), axis=-1)

    def pooled(self, premises: Premises) -> NDArray[np.float32]:
        """Return each bag's distance to each rule, of shape (models, rules, bags)."""
        return self.by_bag(Block.pooled, premises)

    def strengths(self, premises: Premises) -> NDArray[np.float32]:
        return truths(self.pooled(premises))

    @cached_property
    def sample(self) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Random instances, each class and each bag in it equally likely, and the bag of each."""
        chances = np.ones(self.targets.shape[1])
        if isinstance(self.loss, LogisticLoss):
            targets = self.targets
            members = np.vstack([targets, 1 - targets]) if len(targets) == 1 else targets
            chances = (members / (members.sum(axis=1, keepdims=True) + 1e-9)).sum(axis=0)
        counts = self.random.multinomial(SAMPLE_INSTANCES, chances / chances.sum(dtype=float))
        parts = self.blocks.map(_draw_instances, counts, self.random.integers(2**32))
        instances, bags = (np.concatenate(part) for part in zip(*parts, strict=True))
        instances[self.scaling.is_stray(instances)] = 0  # No rule starts from a stray value.
        shuffled = self.random.permutation(len(bags))
        return instances[shuffled], bags[shuffled]

    def relabelled(self, targets: NDArray, loss: Loss) -> "PackedBags":
        """Return the same bags with other targets."""
        blocks = self.blocks.derive(_relabel, targets)
        batches = self.batches and self.batches.relabelled(self.targets, targets)
        return replace(self, blocks=blocks, targets=targets, loss=loss, batches=batches)

    def without_folds(self) -> "PackedBags":
        """Return the same bags, for the one model that is kept."""
        return replace(self, blocks=self.blocks.derive(_last_model), weights=self.weights[-1:])


def pack_bags(
    bags: Bags,
    targets: NDArray,
    weights: NDArray,
    groups: NDArray | None,
    *,
    n_classes: int | None,
    seed: int,
    n_jobs: int | None,
) -> PackedBags:
    """Prepare bags. `targets` are class codes or, without `n_classes`, numbers of variance 1."""
    random, scaling = np.random.default_rng(seed), _measure(bags, targets, n_jobs)
    # Shuffled, every shard is a fair sample, however the bags were sorted.
    order = random.permutation(len(bags))
    targets, weights = targets[order], weights[order]
    strata = np.zeros(len(bags), np.int64) if n_classes is None else targets
    seen = inner_folds(strata, np.arange(len(bags)) if groups is None else groups[order])
    model_weights = (seen * weights).astype(np.float32)
    (encoded, loss), batches = _encode(targets, n_classes), None
    if (count := subsample_size(bags)) < len(bags):
        n_bytes = 4 * bags.n_instances * (bags.n_features + len(encoded) + len(seen) + 4)
        batches = Batches.of(_cut(bags[order], n_jobs), n_bytes, scaling, encoded, model_weights)
        subsample = representatives(strata, count)
        order, encoded = order[subsample], encoded.take(subsample, axis=1)
        model_weights = model_weights.take(subsample, axis=1) * corrections(strata, subsample)
    blocks = _cut(bags[order], n_jobs).derive(pack, scaling, encoded, model_weights)
    largest = int(bags.sizes.max())
    return PackedBags(
        blocks, scaling, order, encoded, model_weights, loss, largest, random, batches
    )


def _measure(bags: Bags, targets: NDArray, n_jobs: int | None) -> Scaling:
    """Read every number once, in the caller's order, so that an error names the right row."""

    def measure() -> list[NDArray]:
        return list(vars(measure_features(bags, targets, n_jobs)).values())

    return Scaling(*remembered(measure, "scaling", bags.n_instances))


def _cut(bags: Bags, n_jobs: int | None) -> Shards:
    values = bags.sizes * max(bags.n_features, NARROWEST)
    return open_shards(
        bags, n_jobs=n_jobs, bag_values=np.minimum(values, SHARD_VALUES / FEWEST_BAGS_IN_SHARD)
    )


def _encode(targets: NDArray, n_classes: int | None) -> tuple[NDArray[np.float32], Loss]:
    if n_classes is None or n_classes == 2:
        return targets[None].astype(np.float32), Loss() if n_classes is None else LogisticLoss()
    return (targets == np.arange(n_classes)[:, None]).astype(np.float32), SoftmaxLoss()


def _relabel(block: Block, targets: NDArray) -> Block:
    return replace(block, targets=targets.take(block.bags, axis=1))


def _in_order(block: Block, function: Callable[..., NDArray], *arguments: Any) -> NDArray:
    return function(block, *arguments).take(np.argsort(block.bags), axis=-1)


def _last_model(block: Block) -> Block:
    return replace(block, weights=block.weights[-1:])


def _draw_instances(block: Block, counts: NDArray, seed: int) -> tuple[NDArray, NDArray]:
    """Draw `counts[bag]` instances from each bag, with replacement."""
    places = np.repeat(np.arange(len(block.bags)), counts[block.bags])
    layers = np.random.default_rng([seed, block.bags[0]]).integers(
        np.bincount(block.places)[places]
    )
    return block.columns[:, block.layers[layers].astype(np.int64) + places].T, block.bags[places]
