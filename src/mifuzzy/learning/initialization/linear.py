"""Rules from the way that labels shift the means of bags.

This finds all the features of a concept at once, where a scan would stop at three and a sampled
instance would bring the noise of all the others. A contrast takes the features that each differ
clearly. A tilt weighs them all together, so that what they have in common cancels.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import centered, fit_widths
from mifuzzy.learning.optimization.losses import weighted_mean
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.optimization.training import Schedule
from mifuzzy.learning.selection.holdout import LENIENT
from mifuzzy.learning.selection.pruning import fewest_rules

_CLEAR = 3.0  # Standard errors by which a feature must differ, and a share of the largest.
_SHARE_OF_LARGEST = 0.35
_MOST_CONDITIONS = 256
_REACH = 3.0  # Standard deviations from the mean at which a condition starts out.
_TILT_REACH = 4.0  # This far from a wide set's centre, its truth is nearly a straight line.
_TILT_ROUNDS, _TILT_RIDGE, _TILT_SHARPNESS = 4, 0.5, 3.0


def contrast_seeds(packed: PackedBags, side: int | None = None) -> Premises:
    """Return each model's rule for each output. Conditions are one-sided, or all of one `side`."""
    shape = packed.n_models, len(packed.targets), packed.n_features
    evidence = first = _evidence(packed, np.zeros(shape, np.float32))
    for _ in range(2):  # The instances that lie farthest that way show the contrast best.
        directions = np.sign(evidence) * np.maximum(np.abs(evidence) - 1.5, 0)
        directions /= np.linalg.norm(directions, axis=2, keepdims=True) + np.float32(1e-9)
        evidence = (first + _evidence(packed, directions)) / np.float32(1.5)
    sizes = np.abs(evidence)
    clear = sizes >= np.maximum(_CLEAR, _SHARE_OF_LARGEST * sizes.max(axis=2, keepdims=True))
    length = np.clip(clear.sum(axis=2).max(), 1, _MOST_CONDITIONS)
    features = np.argsort(-sizes, axis=2, kind="stable")[:, :, :length]
    chosen, scaling = np.take_along_axis(evidence, features, axis=2), packed.scaling
    signs = np.where(chosen < 0, -1, 1)
    centers = np.clip(_REACH * signs, scaling.lowest[features], scaling.highest[features])
    premises = Premises.of(features, signs if side is None else side, centers, abs(chosen) + 1e-3)
    return fit_widths(packed, premises, 1.0)[0]


def contrast_rules(packed: PackedBags) -> Models:
    """A family for the neuro-fuzzy blend: a rule for each class, or for each way of a number."""
    models = tune(packed, contrast_seeds(_both_ways(packed)), SUM, Schedule(40, ridge=0.03))
    return fewest_rules(packed, models, LENIENT)


def tilted_seeds(packed: PackedBags, side: int | None = None, tightness: float = 1.0) -> Premises:
    """Like `contrast_seeds`, on all features: a rule's truth rises along one direction."""
    tilts = np.array([_tilts(packed, weights) for weights in packed.weights])
    signs, reach = np.where(tilts < 0, -1, 1), _TILT_REACH * packed.scaling.breadths.clip(1)
    features, sides = np.arange(packed.n_features), signs if side is None else side
    premises = Premises.of(features, sides, signs * reach, np.abs(tilts) / reach + 1e-9)
    return fit_widths(packed, premises, tightness)[0]


def tilted_rules(packed: PackedBags) -> Models:
    """A family for correlated features, among which a class lies off to one side."""
    premises = tilted_seeds(_both_ways(packed), tightness=3.0)
    variance = float(packed.strengths(premises).var(axis=2).mean())
    return fit_models(packed, premises, SUM, 3 * variance + 1e-6)


def _both_ways(packed: PackedBags) -> PackedBags:
    if len(packed.targets) > 1:
        return packed
    return replace(packed, targets=np.vstack([packed.targets, -packed.targets]))


def _tilts(packed: PackedBags, weights: NDArray) -> NDArray[np.float32]:
    """Return one model's direction for each output, of shape (outputs, features).

    Ridge regression on the bags' means gives a direction. The instances that lie farthest that way
    then stand for their bags, and give a better one.
    """
    instances, bags = packed.sample
    instances = instances[weights[bags] > 0] if weights[bags].any() else instances

    def sharpened(tilts: NDArray) -> NDArray:
        return tilts * _TILT_SHARPNESS / ((instances @ tilts.T).std(axis=0)[:, None] + 1e-9)

    def fitted(tilt: NDArray, targets: NDArray) -> NDArray:
        breadths = packed.scaling.breadths
        means = packed.by_bag(_means, tilt) / breadths[:, None]
        return sharpened(_regress(means, targets, weights) / breadths)

    tilts = fitted(np.zeros(packed.n_features, np.float32), packed.targets)
    for _ in range(_TILT_ROUNDS - 1 if packed.largest_bag > 1 else 0):
        pairs = zip(tilts, packed.targets[:, None], strict=True)
        tilts = sharpened(np.vstack([fitted(*pair) for pair in pairs]) + tilts / 2)
    return tilts


def _regress(rows: NDArray, targets: NDArray, weights: NDArray) -> NDArray[np.float32]:
    """Return ridge slopes (outputs, features), solving for the fewer of features and bags."""
    seen = np.flatnonzero(weights)
    rows, targets = (centered(each[:, seen], weights[None, seen])[0] for each in (rows, targets))
    by_bags = len(seen) < len(rows)
    gram = rows.T @ rows if by_bags else rows @ rows.T
    gram.flat[:: len(gram) + 1] += _TILT_RIDGE * gram.trace() / len(seen) + 1e-6
    if by_bags:
        return np.linalg.solve(gram, targets.T).T @ rows.T
    return np.linalg.solve(gram, rows @ targets.T).T


def _evidence(packed: PackedBags, directions: NDArray) -> NDArray[np.float32]:
    """Return the t-statistic of each feature's mean in a bag, against each model's targets."""
    weights = packed.weights
    residuals = (packed.targets - weighted_mean(packed.targets, weights)) * weights[:, None]
    ratios = np.empty_like(directions)
    for own in np.ndindex(directions.shape[:2]):
        means = packed.by_bag(_means, directions[own])
        means -= means.mean(axis=1, keepdims=True)
        ratios[own] = means @ residuals[own] / np.sqrt(means**2 @ residuals[own] ** 2 + 1e-12)
    # Such a ratio cannot pass the root of the number of bags: undo its levelling off.
    counts = np.count_nonzero(weights, axis=1).astype(np.float32)[:, None, None]
    return ratios / np.sqrt(np.maximum(1 - ratios**2 / counts, 0.1))


def _means(block: Block, direction: NDArray) -> NDArray[np.float32]:
    """Return each bag's mean, in which instances count more the farther they lie in `direction`."""
    distances = -(direction @ block.columns)[None]
    nearest = block.ranked(distances, np.ones(1, np.int64))
    shares = truths(distances - nearest.take(block.places, axis=1))
    return block.total(block.columns * shares) / block.total(shares)
