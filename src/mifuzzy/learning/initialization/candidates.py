"""Starting rules from instances, and picking the candidates that explain the labels best."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import CRISP, EVERY, NEAR, SOME, Premises, concatenate
from mifuzzy.learning.data.blocks import truths
from mifuzzy.learning.data.kernels import EXCLUDED
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.losses import weighted_mean

# This holds back rules that barely fire: no ridged weight could make use of them.
_LEAST_VARIANCE = 0.05


class Candidates:
    """Rules to pick from, shared by all models or each model's own, with their strengths."""

    def __init__(
        self, packed: PackedBags, premises: Premises, strengths: NDArray | None = None
    ) -> None:
        self.packed, self.premises = packed, premises
        self.strengths = packed.strengths(premises) if strengths is None else strengths
        # How much each model favours each candidate; 0 rules it out.
        self.favor = np.ones((packed.n_models, 1), np.float32) * (premises.lengths > 0)

    def for_sum(self, count: int, ridge: float = 0.5, *, only_for: bool = False) -> NDArray:
        """Pick one by one the rule that a weighted sum gains most from, by least squares.

        The `ridge` keeps near-copies of a picked rule attractive. With `only_for`, rules that
        speak against the target are passed over. Returns positions, of shape (models, count).
        """
        rows, targets = _standardised(self.strengths, self.packed), self._targets
        gram, overlaps = rows @ rows.transpose(0, 2, 1), targets @ rows.transpose(0, 2, 1)
        norms = np.einsum("mii->mi", gram) + np.float32(ridge)
        count = min(count, rows.shape[1])
        factor = np.zeros((len(rows), count, rows.shape[1]), np.float32)
        models, favor, picks = np.arange(len(rows)), self.favor.copy(), []
        for step in range(count):  # A Cholesky factorisation that chooses its own pivots.
            useful = np.maximum(overlaps, 0) if only_for else overlaps
            gains = (useful * useful).sum(axis=1) / norms + np.float32(1e-12)
            pick = (gains * favor).argmax(axis=1)
            root = np.sqrt(norms[models, pick])[:, None]
            explained = factor[models, :step, pick][:, None] @ factor[:, :step]
            factor[:, step] = column = (gram[models, pick] - explained[:, 0]) / root
            overlaps -= (overlaps[models, :, pick] / root)[:, :, None] * column[:, None]
            norms = np.maximum(norms - column * column, np.float32(ridge))
            favor[models, pick] = -1
            picks.append(pick)
        return np.stack(picks, axis=1)

    def for_max(self, count: int) -> NDArray:
        """Pick one by one the rule that brings the largest strength closest to the target."""
        strengths = np.broadcast_to(self.strengths, (*self.favor.shape, self.strengths.shape[2]))
        covered = np.zeros_like(strengths[:, :1])
        models, favor, picks = np.arange(len(strengths)), self.favor.copy(), []
        weights = self.packed.weights[:, :, None]
        factors = np.concatenate([weights, self._targets.mT * np.sqrt(weights)], axis=2)
        for _ in range(min(count, strengths.shape[1])):
            trials = np.maximum(strengths, covered)
            sums, overlaps = np.moveaxis(trials @ factors, 2, 0)
            variances = ((trials * trials) @ weights)[:, :, 0] - sums**2 / weights.sum(axis=1)
            fits = overlaps / np.sqrt(np.maximum(variances, 0) + _LEAST_VARIANCE)
            pick = np.where(favor > 0, fits * favor, favor - 1e9).argmax(axis=1)
            covered = trials[models, pick][:, None]
            favor[models, pick] = -1e9
            picks.append(pick)
        return np.stack(picks, axis=1)

    def for_cover(self, count: int) -> NDArray:
        """Pick one by one the most precise rule on the positive bags that are not yet covered."""
        weights, models = self.packed.weights, np.arange(self.packed.n_models)
        strengths = np.broadcast_to(self.strengths, (*self.favor.shape, weights.shape[1]))
        uncovered = weights * self.packed.targets
        prior = (
            defaults.COVER_PRIOR * uncovered.sum(axis=1, keepdims=True) / weights.sum(1)[:, None]
        )
        rest = np.matvec(strengths, weights - uncovered) + defaults.COVER_PRIOR
        favor, picks = self.favor.copy(), []
        for _ in range(min(count, strengths.shape[1])):
            hits = np.matvec(strengths, uncovered)
            picks.append((favor * (hits + prior * (hits > 1)) / (hits + rest)).argmax(axis=1))
            uncovered = uncovered * (1 - strengths[models, picks[-1]])
            favor[models, picks[-1]] = -1
        return np.stack(picks, axis=1)

    def take(self, picks: NDArray) -> Premises:
        return self.premises.take_rules(picks)

    @property
    def _targets(self) -> NDArray:
        return centered(self.packed.targets, self.packed.weights)


def open_or_closed(packed: PackedBags, found: Premises) -> Candidates:
    """Offer each rule also with its open sides closed, which training cannot do."""
    closed = replace(found, sides=found.sides * (found.sides == CRISP))
    candidates = Candidates(packed, rules := concatenate([closed, found]))
    candidates.favor *= defaults.FAVOR_FOR_SHORT ** (
        rules.lengths + (abs(rules.sides) == 1).sum(axis=2)
    )
    return candidates


def around_instances(
    packed: PackedBags,
    count: int,
    by_range: bool = False,
    tightness: float = 1.0,
    one_sided: float = 0.0,
    by_min: bool = False,
) -> Candidates:
    """Make rules that are each near one sampled instance in every graded feature.

    Widths follow the features' deviations, or `by_range` their ranges, and put
    the median bag at distance `tightness`. A share `one_sided` of the rules also hold beyond
    their instance, as seen from the mean.
    """
    instances, bags = packed.sample[0][:count, : packed.n_graded], packed.sample[1][:count]
    beyond = packed.random.random((len(instances), 1)) < one_sided
    sides = np.where(beyond, np.sign(instances), NEAR)
    scales = packed.scaling.breadths[: packed.n_graded] ** -2 if by_range else 1
    premises = Premises.of(np.arange(packed.n_graded), sides, instances, scales, SOME, by_min)
    candidates = Candidates(packed, *fit_widths(packed, premises, tightness))
    # No model starts from a bag that it is judged on.
    candidates.favor *= packed.weights[:, bags] > 0
    return candidates


def around_middle(packed: PackedBags) -> Premises:
    """Make each model one rule: every instance is near the median in every feature."""
    middle, scales = (
        np.median(packed.sample[0][:, : packed.n_graded], axis=0),
        np.ones((packed.n_models, 1, 1)),
    )
    premises = Premises.of(np.arange(packed.n_graded), NEAR, middle, scales, EVERY)
    return fit_widths(packed, premises, 1.0)[0]


def fit_widths(
    packed: PackedBags, premises: Premises, tightness: NDArray | float
) -> tuple[Premises, NDArray]:
    """Stretch rules to put their median bag at distance `tightness`. Return their strengths too."""
    pooled = packed.pooled(premises)
    reached = pooled < EXCLUDED  # The others are ruled out at any width.
    usual = (
        np.minimum(pooled, 50 * packed.n_features) if packed.scaling.has_outliers.any() else pooled
    )
    factors = (tightness / typical_distances(np.where(reached, usual, pooled))).astype(np.float32)
    strengths = truths(np.where(reached, pooled, 0) * factors) * reached
    return premises.with_scales(premises.scales * factors), strengths


def typical_distances(pooled: NDArray) -> NDArray:
    """Return each rule's median distance, kept above 0 where instances repeat across bags."""
    ordered, counts = np.sort(pooled, axis=2), (pooled < EXCLUDED).sum(axis=2, keepdims=True)
    median, high = (np.take_along_axis(ordered, (q * counts).astype(int), 2) for q in (0.5, 0.95))
    return np.maximum(median, 0.02 * high + 1e-3 * (high == 0) + 1e-12).clip(0, EXCLUDED)


def centered(rows: NDArray, weights: NDArray) -> NDArray:
    """Centre and weight rows, so that their products are each model's weighted covariances."""
    return (rows - weighted_mean(rows, weights)) * np.sqrt(weights)[:, None]


def _standardised(rows: NDArray, packed: PackedBags) -> NDArray:
    rows = centered(rows, packed.weights)
    return rows / np.sqrt(np.einsum("mrb,mrb->mr", rows, rows) + _LEAST_VARIANCE)[:, :, None]
