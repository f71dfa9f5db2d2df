"""Dropping the conditions that matter least."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import ABOVE, BELOW, CRISP, GAP, NEAR, NO, Premises, concatenate
from mifuzzy.learning.data.blocks import Block, Pooling, truths
from mifuzzy.learning.data.kernels import FARTHEST, add_odds
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.defaults import SHORT
from mifuzzy.learning.initialization.candidates import Candidates, fit_widths, typical_distances
from mifuzzy.learning.losses import weighted_mean
from mifuzzy.learning.optimization.models import Models, fit_models
from mifuzzy.learning.optimization.objectives import Strongest
from mifuzzy.learning.selection.holdout import STRICT, Holdout

_MOST_TESTED = 32  # In a longer rule, no one condition does enough to be worth testing.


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


def drop_idle_conditions(
    packed: PackedBags, models: Models, price: float = defaults.PRICE_OF_CONDITION
) -> Models:
    """Take conditions out of short rules, one at a time, while the training loss barely rises."""
    shrinking = None
    for _ in range(models.premises.shape[2] - 1):
        rules = models.premises
        masks = np.eye(rules.shape[2], dtype=bool)
        variants = [rules.with_scales(rules.scales * ~mask) for mask in masks]
        rises = loss_rises(packed, models, variants, shrinking)
        rises[(rules.scales == 0) | (rules.lengths == 1)[:, :, None]] = np.inf
        # Where next to no loss is left, a condition that widens the margin saves little of it.
        prices = np.minimum(price, models.losses(packed) / models.dispersion(packed) / 3)
        idle = masks[rises.argmin(axis=2)] & (rises < prices[:, None, None])
        if not len(shrinking := np.flatnonzero(idle.any(axis=(0, 2)))):
            break
        models = models.refitted(packed, rules.with_scales(rules.scales * ~idle).compacted())
    return models


def open_idle_sides(packed: PackedBags, models: Models, price: float) -> Models:
    """Turn "near" into "above" or "below" wherever the data shows no fall on that side.

    Otherwise a rule would fail on the most extreme cases, merely because training had none.
    """
    rules, n_slots = models.premises, min(models.premises.shape[2], _MOST_TESTED)
    near = (rules.sides == NEAR) & (rules.scales > 0) & (rules.lengths <= n_slots)[:, :, None]
    if not near.any():
        return models
    few, masks = (
        rules.with_scales(rules.scales * near.any(axis=2, keepdims=True)),
        np.eye(n_slots, dtype=bool),
    )
    few = few.take_slots(np.arange(n_slots)[None, None])
    sides = [np.where(mask, np.int8(side), few.sides) for side in (ABOVE, BELOW) for mask in masks]
    rises = np.full((2, *rules.shape), np.inf)
    rises[..., :n_slots] = np.split(
        loss_rises(packed, models, [replace(few, sides=s) for s in sides]), 2, 2
    )
    # Where either side would do, the one away from the mean is the one that the data lacks.
    outward = np.array([rules.centers > 0, rules.centers <= 0])
    side, allowed = (
        np.where(outward & (rises < price), -np.inf, rises).argmin(axis=0),
        models.losses(packed),
    )
    rises = np.where(near, np.take_along_axis(rises, side[None], 0)[0], np.inf)
    allowed = allowed + price * np.sqrt(near.sum(axis=(1, 2))) * models.dispersion(packed)
    for most in (price, price / 4, 0):  # Small rises can add up.
        opened = replace(
            rules,
            sides=np.where(rises <= most, np.array([ABOVE, BELOW], np.int8)[side], rules.sides),
        )
        trial = models.refitted(packed, opened)
        if (trial.losses(packed) <= allowed).all():
            break
    return trial


def loss_rises(
    packed: PackedBags, models: Models, variants: list[Premises], among: NDArray | None = None
) -> NDArray:
    """Return the rise in log loss (models, rules, variants) as one rule becomes its variant.

    It is infinite for rules that are not `among` those asked for.
    """
    strengths, rise = packed.strengths(models.premises), _rise_by_bag(packed, models.scores)
    among = np.arange(strengths.shape[1]) if among is None else among
    trials = packed.strengths(concatenate([variant[:, among] for variant in variants]))
    trials = trials.reshape(len(strengths), len(variants), len(among), -1)
    rises = np.full((*strengths.shape[:2], len(variants)), np.inf)
    for rule, trial in zip(among, np.moveaxis(trials, 2, 0), strict=True):
        changes, weights = trial - strengths[:, rule, None], models.head.weights
        if isinstance(models.activation, Strongest):
            others = np.delete(strengths, rule, axis=1).max(axis=1, keepdims=True, initial=0)
            changes = np.maximum(trial, others) - models.inputs
        else:
            weights = weights[:, :, rule, None]
        changes -= weighted_mean(changes, packed.weights)  # The bias would follow.
        rises[:, rule] = np.vecdot(rise(weights[:, :, 0], changes), packed.weights[:, None])
    return rises / models.dispersion(packed)[:, None, None]


def _rise_by_bag(packed: PackedBags, scores: NDArray) -> Callable[[NDArray, NDArray], NDArray]:
    """Return the rise in each bag's loss, as a function of a rule's votes and changes in strength.

    Those are (models, outputs) and (models, variants, bags).
    """
    loss, targets = packed.loss, packed.targets
    before, chances = loss.values(scores, targets)[:, None], loss.expected(scores)

    def of_one_output(votes: NDArray, changes: NDArray) -> NDArray:
        return loss.values((scores + votes[:, None] * changes)[:, :, None], targets) - before

    def of_classes(votes: NDArray, changes: NDArray) -> NDArray:
        """The same, without holding a score for each class of each variant."""
        ends = (changes * each(votes, axis=1)[:, None, None] for each in (np.min, np.max))
        highest, totals = np.maximum(*ends), np.zeros_like(changes)
        for own in zip(chances, np.ascontiguousarray(votes), changes, highest, totals, strict=True):
            add_odds(*own)
        return np.log(totals) + highest - changes * (votes @ targets)[:, None]

    return of_one_output if len(targets) == 1 else of_classes


def _covariances(block: Block, premises: Premises, means: NDArray) -> tuple[NDArray]:
    pooling = Pooling(block, premises)
    slopes = (means - truths(pooling.pooled)) * block.weights[-len(means) :, None]
    # A bag far beyond a rule's reach would swamp the others.
    slopes *= FARTHEST / 4 / np.maximum(pooling.pooled, FARTHEST / 4)
    return (premises.scales * pooling.moments(slopes, defaults.INSTANCE_SHARPNESS)[1],)
