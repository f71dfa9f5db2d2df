"""Proposing changes to a rule base: the conditions that best explain what it still gets wrong."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import (
    AVERAGE,
    BOUNDED_SUM,
    CRISP,
    GAP,
    SOME,
    Premises,
    concatenate,
)
from mifuzzy.learning.data.blocks import Block, truths
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization import scanning
from mifuzzy.learning.initialization.beam_search import BeamSearch
from mifuzzy.learning.losses import weighted_mean
from mifuzzy.learning.optimization.models import Models

_MOST_INSTANCES = 2**16  # Whose truths are kept. A proposal need not be exact.


class Residuals(NamedTuple):
    """Minus the loss's gradient by the scores, and its curvature, of shape (models, bags)."""

    errors: NDArray
    curvatures: NDArray

    @classmethod
    def of(cls, packed: PackedBags, models: Models) -> Residuals:
        expected = packed.loss.expected(models.scores)
        curvatures = packed.loss.variances(expected).mean(axis=1) + defaults.STEPWISE_DAMPING
        errors = (packed.targets - expected) * packed.weights[:, None]
        return cls(errors, curvatures * packed.weights)


class Proposer:
    """Candidate conditions on the best features, with their truths kept from round to round."""

    def __init__(self, packed: PackedBags, conditions: Premises, length: int) -> None:
        self._packed, self._length = packed, length
        share = defaults.STEPWISE_CONDITIONS / conditions.shape[1]
        count = max(int(share * len(np.unique(conditions.features))), 4)
        merits = BeamSearch(packed).merits(conditions)[:, 0]
        in_use, self._allowed = scanning.on_best_features(conditions, merits, count)
        self._conditions = conditions = conditions[:, in_use]
        last_bag = np.cumsum(packed.sizes).searchsorted(_MOST_INSTANCES)
        self._tables = packed.blocks.derive(_tabulate, conditions, last_bag)
        # The positions of the conditions of one level each, by category, and then -1.
        single = np.bitwise_count(~conditions.excluded[0, :, 0]) == 1
        own = (
            single & (conditions.features[0, :, 0] == f) for f in packed.scaling.levels_by_feature
        )
        groups = [group for group in map(np.flatnonzero, own) if len(group) > 3]
        self._levels = np.full((len(groups), max(map(len, groups), default=0)), -1)
        for row, group in zip(self._levels, groups, strict=True):
            row[: len(group)] = group

    def propose(
        self, models: Models, residuals: Residuals, others: Premises, turn: int
    ) -> Premises:
        """Return each rule extended, shortened and with a condition replaced, and new rules.

        Each `turn` takes another condition, and on bags another quantifier. `others` are extended.
        """
        rules, on_bags = models.premises, self._packed.on_bags
        n_rules, lengths = rules.shape[1], rules.lengths[:, :, None]
        left_out = np.arange(rules.shape[2]) == (turn + np.arange(n_rules)[:, None]) % lengths.clip(
            1
        )
        shorter = rules.with_scales(rules.scales * ~left_out)
        roots = Premises.of(0, 0, 0, np.zeros((1 + on_bags, 1)), [SOME, AVERAGE][: 1 + on_bags])
        parents = concatenate([rules, shorter, others, roots])
        active = (parents.lengths > 0) & (parents.lengths < self._length)
        active[:, n_rules : 2 * n_rules], active[:, -roots.shape[1] :] = lengths[:, :, 0] > 0, True
        centered = models.inputs - weighted_mean(models.inputs, residuals.curvatures)
        effects = models.head.weights.mT[..., None] * centered[:, :, None]
        (sums,) = self._tables.sum(_scan, parents, active, residuals, effects)
        stems, additions = self._additions(sums, parents, active, residuals, roots.shape[1])
        children = parents[:, stems].joined(additions)
        children = children.with_scales(children.scales * (additions.scales > 0))
        quantifiers = defaults.STEPWISE_QUANTIFIERS
        requantified = [rules.with_quantifiers(quantifiers[turn % len(quantifiers)])] * on_bags
        return concatenate([shorter, children, *requantified]).compacted()

    def _additions(
        self, sums: NDArray, parents: Premises, active: NDArray, residuals: Residuals, n_roots: int
    ) -> tuple[NDArray, Premises]:
        """Return positions of parents, and their best conditions, each on another feature."""
        usable = (
            self._allowed[:, None]
            & active[:, :, None]
            & scanning.are_new(parents, self._conditions)
        )
        totals = residuals.curvatures.sum(axis=1)[:, None, None]
        slopes = np.linalg.norm(sums[:, :, 2:], axis=2)
        gains = np.where(
            usable, scanning.explained(slopes, sums[:, :, 0], sums[:, :, 1], totals), -1
        )
        every, features, stems, picks = (
            np.arange(gains.shape[1]),
            self._conditions.features[0, :, 0],
            [],
            [],
        )
        found = []
        for done in range(defaults.STEPWISE_NEW_RULES):
            own = slice(None) if done < defaults.STEPWISE_CHILDREN else slice(-n_roots, None)
            stems.append(every[own])
            picks.append(gains[:, own].argmax(axis=2))
            found.append(gains[:, own].max(axis=2) >= 0)
            np.putmask(gains[:, own], features == features[picks[-1]][:, :, None], -1)
        sets = self._best_sets(sums, usable, totals) if len(self._levels) else []
        best = self._conditions.take_rules(np.hstack(picks))
        additions = concatenate(
            [best.with_scales(best.scales * np.hstack(found)[:, :, None]), *sets]
        )
        return np.concatenate(stems + [every] * len(sets)), additions

    def _best_sets(self, sums: NDArray, usable: NDArray, totals: NDArray) -> list[Premises]:
        """Return each parent's best set of levels, and the set of all the others.

        As in a tree's split, the best set is a run of the levels in order of their effects. Each
        level in it has a price, which keeps out the rare ones that only chance puts at the front.
        """
        real, shape = self._levels >= 0, (*usable.shape[:2], -1)
        weights, slopes = sums[:, :, 1, self._levels] * real, sums[:, :, 2:, self._levels] * real
        telling = np.abs(slopes).sum(axis=4, keepdims=True).argmax(axis=2)[:, :, None]
        slopes = np.take_along_axis(slopes, telling, axis=2)[:, :, 0]
        effects = slopes / (weights + defaults.LEVEL_RIDGE)
        order = np.argsort(np.where(real, np.stack([effects, -effects]), np.inf), axis=4)
        bits = (~self._conditions.excluded[0, self._levels, 0] * real)[None, None]
        slopes, weights, sets = (
            np.take_along_axis(each[None], order, 4).cumsum(4) for each in (slopes, weights, bits)
        )
        gains = scanning.explained(slopes, weights, weights, totals[..., None])
        gains -= defaults.PRICE_OF_LEVEL * np.arange(real.shape[1])
        gains = np.where(usable[:, :, self._levels[:, 0], None] & real, gains, -np.inf)
        gains, sets = (np.moveaxis(each, 0, 3).reshape(shape) for each in (gains, sets))
        best = gains.argmax(axis=2, keepdims=True)
        features = self._conditions.features[0, self._levels[best // (2 * real.shape[1]), 0], 0]
        crisp = Premises.of(features, CRISP, 0, np.isfinite(gains.max(axis=2, keepdims=True)))
        chosen = np.take_along_axis(sets, best, 2)
        return [crisp.with_excluded(~chosen), crisp.with_excluded(chosen | GAP)]


def _tabulate(block: Block, conditions: Premises, last_bag: int) -> tuple[Block, NDArray] | None:
    return None if block.bags.min() > last_bag else (block, scanning.truth_table(block, conditions))


def _scan(
    piece: tuple[Block, NDArray] | None,
    parents: Premises,
    active: NDArray,
    residuals: Residuals,
    effects: NDArray,
) -> tuple:
    """Sum each child's squared strength and strength, by curvature, and strength times errors."""
    if piece is None:
        return (0,)
    (block, table), (models, numbers), n_rules = piece, np.nonzero(active), effects.shape[1]
    errors, curvatures = (each.take(block.bags, axis=-1) for each in residuals)
    factors = np.concatenate([curvatures[:, None], curvatures[:, None], errors], axis=1)[models]
    # A child would take the place of its rule, so it is judged as if that were gone.
    gone = np.flatnonzero(numbers < 2 * n_rules)
    own = effects.take(block.bags, axis=3)[models[gone], numbers[gone] % n_rules]
    factors[gone, 2:] += factors[gone, :1] * own
    chosen = parents.flattened()[:, active.ravel()]
    added = np.isin(chosen.quantifiers[0], (AVERAGE, BOUNDED_SUM))
    factors[added] /= block.sizes
    factors[added, 0] /= block.sizes
    sums = np.zeros((*active.shape, factors.shape[1], table.shape[1]), np.float32)
    sums[active] = scanning.extension_sums(
        block, truths(block.distances(chosen)), table, factors, 1, added
    )
    return (sums,)
