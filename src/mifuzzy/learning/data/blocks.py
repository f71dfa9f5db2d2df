"""A shard's instances laid out for the training kernels, and the passes over them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import AVERAGE, BOUNDED_SUM, SOME, Premises
from mifuzzy.learning.data import kernels

# Distances held at once by a pass that needs only their pooled values.
_CHUNK_VALUES = 2**17


@dataclass(frozen=True, eq=False)
class Block:
    """Scaled instances in layers: layer l holds instance l of every bag that has one.

    Bags are in order of size, largest first, so each layer lines up with the start of the first.

    Attributes
    ----------
    columns : (features, instances)
    layers : the instance at which each layer starts, and the end
    places : each instance's bag, by its place in this block
    bags : each place's bag, by its number among all bags
    targets : (outputs, places)
    weights : (models, places); 0 where a model must not see the bag
    """

    columns: NDArray[np.float32]
    layers: NDArray[np.uint64]
    places: NDArray[np.int64]
    bags: NDArray[np.int64]
    targets: NDArray[np.float32]
    weights: NDArray[np.float32]

    @property
    def of_rows(self) -> bool:
        return len(self.layers) == 2

    @cached_property
    def sizes(self) -> NDArray[np.float32]:
        return np.bincount(self.places).astype(np.float32)

    def distances(self, premises: Premises) -> NDArray[np.float32]:
        """Return the distance of each instance to each rule, of shape (all rules, instances)."""
        conditions = _by_rule(premises)
        distances = np.empty((len(conditions[0]), self.columns.shape[1]), np.float32)
        kernels.join_distances(self.columns, conditions, premises.by_min, distances)
        return distances

    def moments(self, premises: Premises, pulls: NDArray, distances: NDArray) -> NDArray:
        """Return each condition's sums of pull * deviation and of pull * deviation^2."""
        conditions = _by_rule(premises)
        moments = np.zeros((2, *conditions[0].shape), np.float32)
        least = distances if premises.by_min else None
        kernels.sum_deviations(self.columns, conditions, pulls, least, moments)
        return moments.reshape(2, *premises.shape)

    def ranked(self, distances: NDArray, ranks: NDArray) -> NDArray[np.float32]:
        """Return each bag's distance of each rule's rank, of shape (all rules, places)."""
        pooled = np.empty((len(distances), len(self.bags)), np.float32)
        ranking = np.empty((max(ranks.max(), 1), len(self.bags)), np.float32)
        kernels.pool_ranked(distances, self.layers, ranks, ranking, pooled)
        return pooled

    def total(self, values: NDArray) -> NDArray[np.float32]:
        """Add up values of shape (all rules, instances) by bag."""
        totals = np.zeros((len(values), len(self.bags)), np.float32)
        kernels.total_by_bag(values, self.layers, totals)
        return totals

    def scale(self, values: NDArray, factors: NDArray) -> NDArray[np.float32]:
        """Multiply values of shape (all rules, instances) by their bags' factors, in place."""
        by_rule = np.ascontiguousarray(factors, np.float32).reshape(len(values), -1)
        kernels.scale_by_bag(values, self.layers, by_rule)
        return values

    def pooled(self, premises: Premises) -> NDArray[np.float32]:
        """Return each bag's distance to each rule, of shape (models, rules, places)."""
        rules = premises.flattened()
        step = max(16, _CHUNK_VALUES // self.columns.shape[1], rules.shape[2] // 2)
        chunks = (rules[:, start : start + step] for start in range(0, rules.shape[1], step))
        pooled = np.concatenate([Pooling(self, chunk).pooled for chunk in chunks], axis=1)
        return pooled.reshape(*premises.shape[:2], -1)


class Pooling:
    """One pass from instances to `pooled` distances (models, rules, places), and the way back."""

    def __init__(self, block: Block, premises: Premises) -> None:
        self._block, self._premises = block, premises
        self._distances = block.distances(premises)
        quantifiers = premises.quantifiers.ravel()
        self._of_rows = block.of_rows and quantifiers.max() <= SOME
        if self._of_rows:
            self.pooled = self._distances.reshape(*premises.shape[:2], -1)
            return
        self._bounded = (quantifiers == BOUNDED_SUM)[:, None]
        self._summed = self._bounded[:, 0] | (quantifiers == AVERAGE)
        ranks = np.where(self._summed, SOME, quantifiers)
        self._ranked = pooled = block.ranked(self._distances, ranks)
        if self._summed.any():
            totals = np.maximum(block.total(self._shares(1.0)), np.float32(1))
            summed = pooled - np.log(np.where(self._bounded, totals, totals / block.sizes))
            pooled = np.where(self._summed[:, None], np.maximum(summed, 0), pooled)
        self.pooled = pooled.reshape(*premises.shape[:2], -1)

    def moments(self, slopes: NDArray, sharpness: float) -> NDArray:
        """Carry derivatives by the pooled distances back to the conditions, as `Block.moments`.

        Instances about as far as a bag's witness share its pull; the sharper, the fewer.
        """
        if self._of_rows:
            pulls = np.ascontiguousarray(slopes, np.float32).reshape(self._distances.shape)
            return self._block.moments(self._premises, pulls, self._distances)
        shares = self._shares(sharpness)
        if self._bounded.any():
            slopes = slopes * (self.pooled > 0)  # A bounded sum that has reached 1 stays there.
        totals = np.maximum(self._block.total(shares), np.float32(1)).reshape(slopes.shape)
        pulls = self._block.scale(shares, slopes / totals)
        return self._block.moments(self._premises, pulls, self._distances)

    def _shares(self, sharpness: float) -> NDArray[np.float32]:
        rates = np.where(self._summed, np.float32(1), np.float32(sharpness))
        shares = np.empty_like(self._distances)
        kernels.share_out(self._distances, self._block.layers, self._ranked, rates, shares)
        return shares


def lay_out(
    columns: NDArray, sizes: NDArray, first_bag: int, targets: NDArray, weights: NDArray
) -> Block:
    """Make a block of scaled columns, given bag by bag. The labels are those of all bags."""
    order = np.argsort(-sizes, kind="stable")
    counts = np.searchsorted(-sizes[order], -np.arange(sizes.max()))
    layers = np.concatenate([[0], np.cumsum(counts)])
    layer_of = np.repeat(np.arange(len(counts)), counts)
    places = np.arange(columns.shape[1]) - layers[layer_of]
    rows = (np.cumsum(sizes) - sizes)[order][places] + layer_of
    bags = first_bag + order
    labels = targets.take(bags, axis=1), weights.take(bags, axis=1)
    return Block(columns.take(rows, axis=1), layers.astype(np.uint64), places, bags, *labels)


def truths(distances: NDArray) -> NDArray[np.float32]:
    result = np.empty(distances.shape, np.float32)
    kernels.fill_truths(np.ascontiguousarray(distances, np.float32).ravel(), result.ravel())
    return result


def _by_rule(premises: Premises) -> tuple[NDArray, ...]:
    return tuple(array.reshape(-1, premises.shape[2]) for array in premises.conditions)
