"""Training bags made ready: scaled, sharded, labelled, and split for inner validation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.folds import inner_folds
from mifuzzy.learning.data.levels import find_levels
from mifuzzy.learning.data.scaling import Scaling, measure_features
from mifuzzy.learning.data.subsampling import (
    NARROWEST,
    Batches,
    corrections,
    pack,
    representatives,
    subsample_size,
)
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.losses import LogisticLoss, Loss, SoftmaxLoss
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
    directions : the way that each feature must move the score, if any must
    batches : all the bags, for `train`, where the rest describes only a subsample of them
    """

    blocks: Shards
    scaling: Scaling
    order: NDArray[np.int64]
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]
    loss: Loss
    sizes: NDArray[np.int64]
    random: Generator
    batches: Batches | None = None
    directions: NDArray[np.int8] | None = None

    @property
    def many_classes(self) -> bool:
        """Both rules and their votes grow with the classes, so searches must then be brief."""
        return len(self.targets) > defaults.FEW_CLASSES

    @property
    def n_models(self) -> int:
        return len(self.weights)

    @property
    def n_features(self) -> int:
        return len(self.scaling.columns)

    @property
    def n_graded(self) -> int:
        return int(self.scaling.is_graded.sum())

    @property
    def on_bags(self) -> bool:
        return bool(self.sizes.max() > 1)

    @property
    def n_bags(self) -> int:
        return self.weights.shape[1]

    @property
    def members(self) -> NDArray[np.float32]:
        """Each bag's share in each class, of shape (classes, bags). Numbers make one class."""
        if not isinstance(self.loss, LogisticLoss):
            return np.ones_like(self.targets)
        return (
            np.vstack([1 - self.targets, self.targets]) if len(self.targets) == 1 else self.targets
        )

    def affords(self, bags_for_each: int, least: int, most: int) -> int:
        """Return how many of a thing the bags can support."""
        return min(max(self.n_bags // bags_for_each, least), most)

    def share_out(self, count: int) -> NDArray[np.int64]:
        """Deal `count` rules to the classes in turn, the largest class first."""
        ranks = np.argsort(np.argsort(-self.members @ self.weights[-1], kind="stable"))
        return count // len(ranks) + (ranks < count % len(ranks))

    def sum(self, function: Callable[..., tuple], *arguments: Any) -> tuple:
        """Add up `function(block, *arguments)` over the blocks."""
        return self.blocks.sum(function, *arguments)

    def by_bag(self, function: Callable[..., NDArray], *arguments: Any) -> NDArray:
        """Gather `function(block, *arguments)`, whose last axis runs along the block's places."""
        parts = self.blocks.map(_in_order, function, *arguments)
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def pooled(self, premises: Premises) -> NDArray[np.float32]:
        """Return each bag's distance to each rule, of shape (models, rules, bags)."""
        return self.by_bag(Block.pooled, premises)

    def strengths(self, premises: Premises) -> NDArray[np.float32]:
        return truths(self.pooled(premises))

    @cached_property
    def sample(self) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Random instances, each class and each bag in it equally likely, and the bag of each."""
        chances = (self.members / (self.members.sum(axis=1, keepdims=True) + 1e-9)).sum(axis=0)
        counts = self.random.multinomial(SAMPLE_INSTANCES, chances / chances.sum(dtype=float))
        parts = self.blocks.map(_draw_instances, counts, self.random.integers(2**32))
        instances, bags = (np.concatenate(part) for part in zip(*parts, strict=True))
        instances = np.nan_to_num(instances).clip(self.scaling.lowest, self.scaling.highest)
        shuffled = self.random.permutation(len(bags))
        return instances[shuffled], bags[shuffled]

    def relabelled(self, targets: NDArray, loss: Loss) -> PackedBags:
        """Return the same bags with other targets."""
        blocks = self.blocks.derive(_relabel, targets, self.weights)
        batches = self.batches and self.batches.relabelled(self.targets, targets)
        return replace(self, blocks=blocks, targets=targets, loss=loss, batches=batches)

    def against_rest(self, label: int) -> PackedBags:
        """Return the same bags, labelled as one class against all the others."""
        flipped = self.directions if self.directions is None or label else -self.directions
        return replace(
            self.relabelled(self.members[label, None], LogisticLoss()), directions=flipped
        )

    def without_folds(self) -> PackedBags:
        """Return the same bags, for the one model that is kept."""
        return self.reweighted(self.weights[-1:])

    def reweighted(self, weights: NDArray) -> PackedBags:
        return replace(
            self, blocks=self.blocks.derive(_relabel, self.targets, weights), weights=weights
        )


def pack_bags(data: TrainingSet, scaling: Scaling | None = None) -> PackedBags:
    """Prepare a training set. Targets that are numbers should have a variance of about 1."""
    bags, groups, n_jobs = data.bags, data.groups, data.n_jobs
    n_classes = None if data.classes is None else len(data.classes)
    (encoded, loss), batches = encode_targets(data.targets, n_classes), None
    random, scaling = np.random.default_rng(data.seed), scaling or measure_scaling(data, encoded)
    # Shuffled, every shard is a fair sample, however the bags were sorted.
    order = random.permutation(len(bags))
    encoded, weights = encoded.take(order, axis=1), data.weights[order]
    strata = np.zeros(len(bags), np.int64) if n_classes is None else data.targets[order]
    seen = inner_folds(strata, np.arange(len(bags)) if groups is None else groups[order])
    model_weights = (seen * weights).astype(np.float32)
    if (count := subsample_size(bags)) < len(bags):
        n_bytes = 4 * bags.n_instances * (bags.n_features + len(encoded) + len(seen) + 4)
        batches = Batches.of(_cut(bags[order], n_jobs), n_bytes, scaling, encoded, model_weights)
        subsample = representatives(strata, count)
        order, encoded = order[subsample], encoded.take(subsample, axis=1)
        model_weights = model_weights.take(subsample, axis=1) * corrections(strata, subsample)
    blocks = _cut(bags[order], n_jobs).derive(pack, scaling, encoded, model_weights)
    sizes = bags.sizes[order]
    directions = None if data.directions is None else data.directions[scaling.columns]
    return PackedBags(
        blocks, scaling, order, encoded, model_weights, loss, sizes, random, batches, directions
    )


def measure_scaling(data: TrainingSet, targets: NDArray) -> Scaling:
    """Read every number once, in the caller's order, so that an error names the right row."""

    def measure() -> list[NDArray]:
        return measure_features(data.bags, targets, data.gaps_allowed, data.n_jobs).arrays

    arrays: Any = remembered(measure, "scaling", data.bags.n_instances)
    return replace(Scaling(*arrays), levels=find_levels(data.bags, targets, data.n_jobs))


def _cut(bags: Bags, n_jobs: int | None) -> Shards:
    values = bags.sizes * max(bags.n_features, NARROWEST)
    return open_shards(
        bags, n_jobs=n_jobs, bag_values=np.minimum(values, SHARD_VALUES / FEWEST_BAGS_IN_SHARD)
    )


def encode_targets(targets: NDArray, n_classes: int | None) -> tuple[NDArray[np.float32], Loss]:
    if n_classes is None or n_classes == 2:
        return targets[None].astype(np.float32), Loss() if n_classes is None else LogisticLoss()
    return (targets == np.arange(n_classes)[:, None]).astype(np.float32), SoftmaxLoss()


def _relabel(block: Block, targets: NDArray, weights: NDArray) -> Block:
    return replace(block, targets=targets.take(block.bags, 1), weights=weights.take(block.bags, 1))


def _in_order(block: Block, function: Callable[..., NDArray], *arguments: Any) -> NDArray:
    result = function(block, *arguments)
    return result if block.of_rows else result.take(np.argsort(block.bags), axis=-1)


def _draw_instances(block: Block, counts: NDArray, seed: int) -> tuple[NDArray, NDArray]:
    """Draw `counts[bag]` instances from each bag, with replacement."""
    places = np.repeat(np.arange(len(block.bags)), counts[block.bags])
    layers = np.random.default_rng([seed, block.bags[0]]).integers(
        np.bincount(block.places)[places]
    )
    return block.columns[:, block.layers[layers].astype(np.int64) + places].T, block.bags[places]
