"""Firing learned rules on one whole bag, to find the instances that set their strengths."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning.conditions import AVERAGE, BOUNDED_SUM, EVERY, Premises
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.kernels import FARTHEST
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.large_bags.top_k import padded, top_k

_NOTHING: NDArray = np.empty(0)


@dataclass(frozen=True, eq=False)
class WitnessMiner:
    """One model's rules, and the scaling of just the features that they read."""

    premises: Premises
    scaling: Scaling

    @classmethod
    def of(cls, premises: Premises, scaling: Scaling) -> WitnessMiner:
        used, features = np.unique(premises.features, return_inverse=True)
        return cls(
            replace(premises, features=features.reshape(premises.shape).astype(np.uint32)),
            scaling[used],
        )

    def fire(self, bag: Bags, _: int, count: int) -> tuple[NDArray, NDArray]:
        """Return `count` witnesses of each rule, or more where it counts, and pooled distances."""
        quantifiers = self.premises.quantifiers[0]
        signs = np.where(quantifiers == EVERY, np.float32(1), np.float32(-1))
        summed = (quantifiers == BOUNDED_SUM) | (quantifiers == AVERAGE)
        totals, ranks = np.zeros(summed.sum()), np.maximum(quantifiers, 1)

        def score(block: NDArray, _: int) -> NDArray:
            distances = self._distances(block)
            totals[:] += truths(distances[summed]).sum(axis=1)
            return distances * signs[:, None]

        counts = np.where(summed, 4 * count, count + ranks - 1)
        most = counts.max()
        positions, scores = (padded(each, most) for each in top_k(bag, score, most))
        pooled = signs * scores[np.arange(len(ranks)), ranks - 1]
        divisors = np.where(quantifiers[summed] == AVERAGE, bag.n_instances, 1)
        pooled[summed] = -np.log(np.minimum(totals / divisors, 1))
        pooled[ranks > bag.n_instances] = FARTHEST
        return positions[np.arange(most) < counts[:, None]], pooled

    def _distances(self, block: NDArray) -> NDArray[np.float32]:
        # Rows a power of two apart would compete for the same few lines of the cache.
        scaled = self.scaling.apply(block, spare=16)
        no_bags = Block(scaled, _NOTHING, _NOTHING, _NOTHING, _NOTHING, _NOTHING)
        return no_bags.distances(self.premises)[:, : len(block)]
