"""Rules trained on instances: the soft witnesses against every instance of the negative bags."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import NEAR, Premises
from mifuzzy.learning.data.blocks import Block, lay_out
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import typical_distances
from mifuzzy.learning.initialization.soft_witnesses import draw, soft_witnesses
from mifuzzy.learning.optimization.models import tune
from mifuzzy.learning.optimization.objectives import Nearest
from mifuzzy.runtime.shards import LocalShards

_MOST_INSTANCES = 2**16


class InstanceLabels:
    """A guess at the witnesses of bags that are labelled as one class against the rest."""

    def __init__(self, packed: PackedBags) -> None:
        self.packed, scaling, graded = packed, packed.scaling, slice(packed.n_graded)
        n_bags = max(np.cumsum(packed.sizes).searchsorted(_MOST_INSTANCES, "right"), 200)
        sizes, self._weights = packed.sizes[:n_bags], packed.weights[:, :n_bags]
        self._positive, self._owners = (
            packed.targets[0, :n_bags] > 0.5,
            np.repeat(np.arange(len(sizes)), sizes),
        )
        instances = np.vstack(packed.blocks.map(_instances, n_bags, packed.n_graded))
        self._instances = np.nan_to_num(instances, copy=False).clip(
            scaling.lowest[graded], scaling.highest[graded]
        )
        self._found = soft_witnesses(
            self._instances, sizes, self._positive, self._weights, packed.random
        )

    @property
    def bag_scores(self) -> NDArray:
        """Each bag's highest score, of shape (models, 1, bags), for comparing with other models."""
        scores = np.zeros_like(self.packed.weights)
        starts = np.unique(self._owners, return_index=True)[1]
        scores[:, : len(starts)] = np.maximum.reduceat(self._found.scores, starts, axis=1)
        return (scores / (scores.std() + 1e-9))[:, None]

    def rules(self, count: int) -> Premises:
        """Return `count` rules for each model, whose strongest tells a witness from the rest."""
        packed, random = self.packed, self.packed.random
        thinning = min(1, (defaults.MANY_FEATURES / packed.n_graded) ** 0.5)  # Wide rows cost more.
        n_positive, n_negative = (int(thinning * count) for count in defaults.WITNESS_ROWS)
        rows, weights = self._sample(n_positive, n_negative)
        points = self._instances[rows]
        starts = [_mixture(points[:n_positive], own[:n_positive], count, random) for own in weights]
        start = Premises.of(np.arange(packed.n_graded), NEAR, *np.stack(starts, axis=1))
        points += np.float32(defaults.WITNESS_NOISE) * random.standard_normal(
            points.shape, np.float32
        )
        targets, ones = (
            (np.arange(len(rows)) < n_positive)[None].astype(np.float32),
            np.ones(len(rows), np.int64),
        )
        blocks = LocalShards([lay_out(points.T, ones, 0, targets, weights)], 1)
        as_rows = replace(
            packed, blocks=blocks, targets=targets, weights=weights, sizes=ones, batches=None
        )
        rules = tune(as_rows, start, Nearest(), defaults.WITNESS).premises
        # Only the order of the distances is learned. One stretch makes them fit whole bags.
        nearest = packed.pooled(rules).min(axis=1, keepdims=True)
        return rules.with_scales(rules.scales / typical_distances(nearest))

    def _sample(self, *counts: int) -> tuple[NDArray, NDArray]:
        """Draw witnesses, then other instances, and weigh the draws for each model."""
        shares, owners, positive = self._found.shares, self._owners, self._positive[self._owners]
        even, rows, weights = 1 / np.bincount(owners)[owners], [], []
        sides: list[NDArray] = [shares * positive, even * ~positive]
        proposals: list[NDArray] = [sides[0].mean(axis=0), (shares.mean(axis=0) + even) * ~positive]
        for side, chances, count, total in zip(
            sides, proposals, counts, defaults.WITNESS_MASSES, strict=True
        ):
            rows.append(draw(chances, count, self.packed.random))
            own = (side * self._weights[:, owners])[:, rows[-1]] / chances[rows[-1]]
            weights.append(total * own / (own.sum(axis=1, keepdims=True) + 1e-9))
        return np.concatenate(rows), np.hstack(weights).astype(np.float32)


def _instances(block: Block, n_bags: int, n_features: int) -> NDArray:
    """Return the block's instances that are in the first bags, bag by bag."""
    owners = block.bags[block.places]
    order = np.argsort(owners, kind="stable")[: np.count_nonzero(owners < n_bags)]
    return block.columns[:n_features].T[order]


def _mixture(points: NDArray, weights: NDArray, count: int, random: np.random.Generator) -> NDArray:
    """Return the centres and scales (2, count, features) of a few steps of soft k-means."""
    weights = weights + np.float32(1e-9)
    mean = weights @ points / weights.sum()
    variances = weights @ (points - mean) ** 2 / weights.sum()
    centers = 0.6 * points[draw(weights, count, random)] + 0.4 * mean
    for _ in range(5):
        closeness = centers @ points.T - np.vecdot(centers, centers)[:, None] / 2
        shares = np.exp(np.maximum(closeness - closeness.max(axis=0), -20))
        shares = (shares / shares.sum(axis=0) + 1e-3) * weights
        centers = shares @ points / shares.sum(axis=1, keepdims=True)
    return np.array(np.broadcast_arrays(centers, 4 / len(mean) / (0.5 * variances + 0.3)))
