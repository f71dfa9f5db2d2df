"""Small random training problems, and plain double-precision formulas to check them against."""

import numpy as np

from mifuzzy.bags import as_bags
from mifuzzy.learning.conditions import AVERAGE, BOUNDED_SUM, EVERY, Premises
from mifuzzy.learning.data.blocks import lay_out
from mifuzzy.learning.data.packing import pack_bags
from mifuzzy.learning.data.training_set import TrainingSet

N_MODELS, N_RULES, N_FEATURES = 2, 3, 5


def problem(n_outputs=1, sizes=(4, 1, 7, 3, 5, 2, 6, 3), seed=0):
    """Return bags as a list, their block, targets and weights."""
    random = np.random.default_rng(seed)
    bags = [random.normal(size=(size, N_FEATURES)).astype(np.float32) for size in sizes]
    labels = np.arange(len(sizes)) % max(n_outputs, 2)
    targets = (labels == np.arange(1, n_outputs + 1)[:, None] % max(n_outputs, 2)).astype("f")
    weights = random.uniform(0.5, 1.5, (N_MODELS, len(sizes))).astype("f")
    block = lay_out(np.vstack(bags).T, np.array(sizes), 0, targets, weights)
    return bags, block, targets, weights


def packed_of(X, y, classes=True):
    bags, y = as_bags(X), np.asarray(y)
    labels = tuple(range(y.max() + 1)) if classes else None
    return pack_bags(TrainingSet(bags, y, np.ones(len(y)), None, labels, (), "y", 0, True))


def random_premises(quantifier=1, by_min=False, n_slots=3, seed=1):
    random, shape = np.random.default_rng(seed), (N_MODELS, N_RULES, n_slots)
    features = random.permuted(np.tile(np.arange(N_FEATURES), (*shape[:2], 1)), axis=2)
    sides = random.integers(-1, 2, shape)
    sides[:, :, 0] = 0  # A near condition keeps two instances from tying at distance 0.
    centers, scales = random.normal(size=shape), random.uniform(0.2, 1.0, shape)
    return Premises.of(features[:, :, :n_slots], sides, centers, scales, quantifier, by_min)


def instance_truths(bag, premises, centers=None, scales=None):
    """Return truths of shape (models, rules, instances)."""
    centers = premises.centers if centers is None else centers
    scales = premises.scales if scales is None else scales
    deviations = bag.astype(float).T[premises.features] - centers[..., None]
    deviations[deviations * premises.sides[..., None] > 0] = 0
    grades = np.exp(-scales[..., None] * deviations**2)
    return grades.min(axis=2) if premises.by_min else grades.prod(axis=2)


def strengths(bags, premises, centers=None, scales=None):
    """Return strengths of shape (models, rules, bags), for premises with one quantifier."""
    quantifier, pooled = premises.quantifiers[0, 0], []
    for bag in bags:
        truths = np.sort(instance_truths(bag, premises, centers, scales), axis=2)
        if quantifier == BOUNDED_SUM:
            pooled.append(np.minimum(truths.sum(axis=2), 1))
        elif quantifier == AVERAGE:
            pooled.append(truths.mean(axis=2))
        elif quantifier == EVERY:
            pooled.append(truths[:, :, 0])
        else:
            pooled.append(
                truths[:, :, -quantifier] if quantifier <= len(bag) else 0 * truths[:, :, 0]
            )
    return np.stack(pooled, axis=2)


def finite_differences(function, values, step=1e-6):
    values, slopes = values.astype(float), np.zeros(values.shape)
    for index in np.ndindex(values.shape):
        nudge = np.zeros(values.shape)
        nudge[index] = step
        slopes[index] = (function(values + nudge) - function(values - nudge)) / (2 * step)
    return slopes
