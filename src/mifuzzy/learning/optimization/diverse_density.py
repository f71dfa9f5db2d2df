"""Fuzzy multiple-concept diverse density: Khalifa and Frigui's equations 23 to 28.

The cost of bag n to concept i is -log Pr(C_i | B_n). FCMI minimises the sum of u^m * cost, where
a positive bag's memberships u sum to 1. A negative bag counts in full against every concept:
otherwise it would give its weight to the farthest one, and stop repelling the others.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.losses import Head
from mifuzzy.learning.optimization.objectives import Gradient

# The largest truth of an instance, which keeps the cost of a negative bag finite.
CERTAINTY = np.float32(0.999)

# A positive bag farther than this is brought this near before exp, and the gap is added back.
_NEAR_ENOUGH = np.float32(15)


@dataclass(frozen=True)
class DiverseDensity:
    """FCMI's objective. The memberships that are best for the concepts are found at every step."""

    fuzzifier: float = 1.5

    def __call__(self, block: Block, premises: Premises, head: Head) -> Gradient:
        distances = block.distances(premises)
        costs, by_hazard, odds = _costs(block, distances)
        shares = self.shares(block, costs.reshape(*premises.shape[:2], -1))
        pulls = block.scale(odds, -shares * by_hazard.reshape(shares.shape))
        moments = block.moments(premises, pulls, distances)
        return Gradient(moments, 0 * head.weights, 0 * head.bias)

    def shares(self, block: Block, costs: NDArray) -> NDArray:
        """Return the weight of each cost (models, concepts, places) in the objective."""
        shares = memberships(costs, self.fuzzifier) ** np.float32(self.fuzzifier)
        return np.where(block.targets[0] > 0, shares, 1) * block.weights[-len(costs) :, None]


def memberships(costs: NDArray, fuzzifier: float) -> NDArray:
    """Return memberships in proportion to cost^(1 / (1 - m)), summing to 1 along axis 1."""
    costs = costs + 1e-9
    ratios = np.maximum(costs.min(axis=1, keepdims=True) / costs, 1e-6) ** (1 / (fuzzifier - 1))
    return ratios / ratios.sum(axis=1, keepdims=True)


def density_widths(packed: PackedBags, premises: Premises, objective: DiverseDensity) -> Premises:
    """Set each width to the distance along its axis at which the concept's density halves.

    The density is taken as a geometric mean for each positive bag, and the nearer side counts.
    """
    limits = np.log(2) * (packed.weights @ packed.targets[0])[:, None, None]
    used = premises.scales > 0
    natural = 1 / np.sqrt(2 * np.where(used, premises.scales, 1))
    low, high = natural / 16, natural * 16
    for _ in range(9):  # Bisection, on a log scale, to about one per cent.
        middle = np.sqrt(low * high)
        (rises,) = packed.sum(_rises, premises, middle, objective)
        halved = rises.max(axis=0) > limits
        low, high = np.where(halved, low, middle), np.where(halved, middle, high)
    return premises.with_scales(used / (2 * low * high))


def positive_shares(packed: PackedBags, premises: Premises) -> NDArray:
    """Return, for the last model's rules, the share of their instances' truth in positive bags."""
    totals = packed.by_bag(_total_truths, premises[-1:]) * packed.weights[-1]
    return totals @ packed.targets[0] / totals.sum(axis=1)


def _costs(block: Block, distances: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Return the bags' costs, their derivatives by the hazards, and the instances' odds.

    A bag's hazard is -sum(log(1 - truth)). Its derivative by a distance is minus the odds.
    """
    positive = block.targets[0] > 0
    nearest = block.ranked(distances, np.ones(len(distances), np.int64))
    gaps = np.maximum(nearest - _NEAR_ENOUGH, 0) * positive
    chances = CERTAINTY * truths(distances - gaps.take(block.places, axis=1))
    hazards = block.total(-np.log1p(-chances))
    hits = -np.expm1(-hazards)
    costs = np.where(positive, gaps - np.log(hits), hazards)
    return costs, np.where(positive, 1 - 1 / hits, 1), chances / (1 - chances)


def _rises(
    block: Block, premises: Premises, offsets: NDArray, objective: DiverseDensity
) -> tuple[NDArray]:
    """Return how the cost rises as one centre at a time moves down or up by its offset."""
    distances = block.distances(premises)
    costs = _costs(block, distances)[0].reshape(*premises.shape[:2], -1)
    shares, rises = objective.shares(block, costs), np.zeros((2, *premises.shape), np.float32)
    for rule, whole in zip(np.ndindex(premises.shape[:2]), distances, strict=True):
        deviations = block.columns[premises.features[rule]] - premises.centers[rule][:, None]
        scales = premises.scales[rule][:, None]
        own = scales * deviations**2
        join: np.ufunc
        if premises.by_min:
            runner_up, largest = np.sort(np.vstack([0 * whole, own]), axis=0)[-2:]
            join, others = np.maximum, np.where(own == largest, runner_up, largest)
        else:
            join, others = np.add, np.maximum(whole - own, 0)
        for side, sign in enumerate((-1, 1)):
            moved = join(others, scales * (deviations - sign * offsets[rule][:, None]) ** 2)
            rises[side][rule] = (_costs(block, moved)[0] - costs[rule]) @ shares[rule]
    return (rises,)


def _total_truths(block: Block, premises: Premises) -> NDArray:
    return block.total(truths(block.distances(premises)))
