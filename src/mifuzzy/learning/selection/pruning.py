"""Dropping the conditions that matter least."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import ABOVE, CRISP, GAP, NEAR, NO, Premises, concatenate
from mifuzzy.learning.data.blocks import FARTHEST, Block, Pooling, truths
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.candidates import Candidates, fit_widths, typical_distances
from mifuzzy.learning.optimization.losses import weighted_mean
from mifuzzy.learning.optimization.models import Models, fit_models
from mifuzzy.learning.optimization.objectives import Strongest
from mifuzzy.learning.selection.holdout import STRICT, Holdout

# What a condition must save in training loss, summed over bags, to keep its place.
PRICE_OF_CONDITION = 1.5

# Rules of at most this many conditions are short enough to test each condition for its use.
SHORT = 8


def saliences(packed: PackedBags, premises: Premises) -> NDArray[np.float32]:
    """Return how much each condition does to make its rule fire in some bags and not in others.

    That is minus the covariance, over bags, of the rule's strength and the condition's distance
    at the witness. Empty slots get minus infinity.
    """
    means = weighted_mean(packed.strengths(premises), packed.weights[-premises.shape[0] :])
    (covariances,) = packed.sum(_covariances, premises, means)
    crisp = np.abs(covariances).max(axis=2, keepdims=True) + 1e-6  # They are all or nothing.
    return np.where(
        premises.scales > 0, np.where(premises.sides == CRISP, crisp, covariances), -np.inf
    )


def shorten(packed: PackedBags, premises: Premises, length: int) -> Premises:
    """Keep each rule's most salient conditions, narrowed so that it fires about as often."""
    kept = np.argsort(-saliences(packed, premises), axis=2, kind="stable")[:, :, :length]
    before = np.minimum(typical_distances(packed.pooled(premises)), 4)
    shorter = fit_widths(packed, premises.take_slots(kept), before)[0]
    if length > SHORT:
        return shorter
    # In a rule that can be read, a column of 0 and 1 is plainly yes or no.
    scaling, features = packed.scaling, shorter.features
    soft = scaling.is_binary[features] & (shorter.sides != CRISP)
    halfway = (scaling.lowest + scaling.highest)[features] / 2
    yes = np.where(shorter.sides == NEAR, shorter.centers > halfway, shorter.sides == ABOVE)
    hard = shorter.with_excluded(np.where(soft, np.where(yes, NO, ~(NO | GAP)), shorter.excluded))
    return replace(hard, sides=np.where(soft, np.int8(CRISP), shorter.sides))


def shortening(
    packed: PackedBags,
    premises: Premises,
    length: int,
    retrain: Callable[[Premises], Models],
    ratio: float = 3,
) -> Premises:
    """Cut rules down to `length` in stages, retraining before each cut."""
    while premises.shape[2] > length:
        premises = shorten(
            packed, retrain(premises).premises, max(length, int(premises.shape[2] / ratio))
        )
    return premises


def halve_while_as_good(
    packed: PackedBags, models: Models, least: int, retrain: Callable[[Premises], Models]
) -> Models:
    """Halve the rules' conditions, down to `least`, for as long as held-out bags allow it."""
    holdout = Holdout(packed)
    while (length := models.premises.shape[2]) > least:
        shorter = retrain(shorten(packed, models.premises, max(least, length // 2)))
        if holdout.smallest([shorter, models], STRICT / 2) is models:
            break
        models = shorter
    return models


def fewest_rules(packed: PackedBags, models: Models, standard_errors: float) -> Models:
    """Return the first few rules, in order of use, that do as well on held-out bags as any more."""
    candidates, n_rules = Candidates(packed, models.premises), models.premises.shape[1]
    by_max = isinstance(models.activation, Strongest)
    order = candidates.for_max(n_rules) if by_max else candidates.for_sum(n_rules, 0.02)
    counts = sorted(
        {*range(1, min(n_rules, 7)), *np.geomspace(n_rules, min(n_rules, 6), 5).round()}
    )
    options = [
        fit_models(packed, candidates.take(order[:, : int(count)]), models.activation, models.ridge)
        for count in counts
    ]
    return Holdout(packed).smallest(options, standard_errors)


def drop_idle_conditions(packed: PackedBags, models: Models) -> Models:
    """Take conditions out of short rules, one at a time, while the training loss barely rises."""
    premises = models.premises
    n_models, n_rules, n_slots = premises.shape
    pooled, head = packed.pooled(premises), models.centered_head

    def loss_of(pooled: NDArray) -> NDArray:
        inputs = models.activation.forward(pooled)
        scores = head.scores(inputs - inputs.mean(axis=2, keepdims=True))
        return (packed.loss.values(scores, packed.targets) * packed.weights).sum(axis=1)

    for _ in range(n_slots - 1):
        others = 1 - np.eye(n_slots, dtype=np.float32)
        variants = concatenate([premises.with_scales(premises.scales * mask) for mask in others])
        without = packed.pooled(variants).reshape(n_models, n_slots, n_rules, -1)
        scales = premises.scales.copy()
        for rule in range(n_rules):
            trial, losses = pooled.copy(), []
            for slot in range(n_slots):
                trial[:, rule] = without[:, slot, rule]
                losses.append(loss_of(trial))
            removable = (scales[:, rule] > 0) & (premises.lengths[:, rule, None] > 1)
            rises = np.where(removable, np.transpose(losses) - loss_of(pooled)[:, None], np.inf)
            idle = np.flatnonzero(rises.min(axis=1) < PRICE_OF_CONDITION)
            slots = rises.argmin(axis=1)[idle]
            scales[idle, rule, slots] = 0
            pooled[idle, rule] = without[idle, slots, rule]
        if np.array_equal(scales, premises.scales):
            break
        premises = replace(premises, scales=scales)
    return fit_models(packed, premises, models.activation, models.ridge)


def _covariances(block: Block, premises: Premises, means: NDArray) -> tuple[NDArray]:
    pooling = Pooling(block, premises)
    slopes = (means - truths(pooling.pooled)) * block.weights[-len(means) :, None]
    # A bag far beyond a rule's reach would swamp the others.
    slopes *= FARTHEST / 4 / np.maximum(pooling.pooled, FARTHEST / 4)
    return (premises.scales * pooling.moments(slopes, 8.0)[1],)
