"""Learning MI-Mamdani rules: concepts by diverse density, then tuning on the bags' labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import NEAR, Premises, concatenate
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.beam_search import BeamSearch
from mifuzzy.learning.initialization.candidate_conditions import (
    extreme_conditions,
    narrow_conditions,
)
from mifuzzy.learning.initialization.candidates import around_instances, around_middle
from mifuzzy.learning.initialization.linear import contrast_seeds, tilted_seeds
from mifuzzy.learning.optimization.diverse_density import DiverseDensity, density_widths
from mifuzzy.learning.optimization.losses import Head, LogisticLoss, fit_head
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import Strongest
from mifuzzy.learning.optimization.training import Schedule, train_conditions
from mifuzzy.learning.selection.holdout import LENIENT, STRICT, Holdout, Validation
from mifuzzy.learning.selection.pruning import (
    SHORT,
    drop_idle_conditions,
    fewest_rules,
    shorten,
    shortening,
)
from mifuzzy.learning.selection.rule_base import calibrated_bias
from mifuzzy.runtime import progress

RIDGE = 0.03
_STRONGEST = Strongest(sharpness=2.0)


@dataclass(frozen=True, eq=False)
class Description:
    """The rules that describe one class, and the packed that has it against the rest."""

    label: int
    packed: PackedBags
    models: Models
    validation: Validation


@dataclass(frozen=True)
class MamdaniRecipe:
    """The options of `MIMamdaniClassifier`. None stands for "auto"."""

    n_rules: int | None
    max_conditions: int | None
    tune: bool
    by_min: bool
    density_widths: bool
    fuzzifier: float

    def learn(self, packed: PackedBags, label: int | None, likely: int | None) -> list[Description]:
        """Describe class `label`; else each of many classes, or whichever of two has concepts.

        Of two classes, the `likely` one is described unless the other does clearly better.
        """
        if label is None and len(packed.targets) == 1:
            return [self._describe_either(packed, likely)]
        labels = list(range(len(packed.targets))) if label is None else [label]
        counts = [self.n_rules] * len(labels)
        if label is None and self.n_rules is not None:
            counts = _share_out(self.n_rules, packed.targets @ packed.weights[-1])
        found = []
        for done, (each, count) in enumerate(zip(labels, counts, strict=True)):
            with progress.stage(done / len(labels), (done + 1) / len(labels)):
                if count != 0:
                    found.append(replace(self, n_rules=count)._describe(packed, each, None))
        return found

    def _describe_either(self, packed: PackedBags, likely: int | None) -> Description:
        label = int(packed.targets[0, 0]) if likely is None else likely
        with progress.stage(0, 0.6):
            first = self._describe(packed, label, None)
        if self._is_flawless(first.packed, first.models):
            return first
        with progress.stage(0.6, 1):
            second = self._describe(packed, 1 - label, first.validation)
        if likely is None:
            return min(first, second, key=lambda each: each.validation.loss)
        stands = Holdout(packed).does_as_well(first.validation, second.validation, LENIENT)
        return first if stands else second

    def _describe(self, packed: PackedBags, label: int, rival: Validation | None) -> Description:
        """Learn rules for one class against the rest from each kind of start; keep the best."""
        targets = packed.targets
        members = np.vstack([1 - targets, targets]) if len(targets) == 1 else targets
        packed = packed.relabelled(members[label, None], LogisticLoss())
        holdout = Holdout(packed)
        models = holdout.smallest(self._options(packed, holdout, rival), 0.0)
        return Description(label, packed, models, holdout.validate(models))

    def _options(
        self, packed: PackedBags, holdout: Holdout, rival: Validation | None
    ) -> list[Models]:
        options, contrast = [], replace(contrast_seeds(packed, NEAR), by_min=self.by_min)
        if packed.thinned and self.n_rules in (None, 1):
            with progress.stage(0, 0.1, "contrasting the classes"):
                options.append(self._rules_from(packed, contrast, rival))
            if self._is_flawless(packed, options[0]):
                return options
        with progress.stage(0.1, 0.4, "searching for broad concepts"):
            options.append(self._rules_from(packed, self._instance_seeds(packed), rival))
        with progress.stage(0.4, 0.7, "searching for narrow concepts"):
            rival = rival or holdout.validate(holdout.best(options))
            options.append(self._rules_from(packed, self._scanned_seeds(packed), rival))
        with progress.stage(0.7, 0.8, "contrasting the classes"):
            options += self._challenge(packed, holdout, options, contrast)
        with progress.stage(0.8, 0.9, "contrasting the classes"):
            tilt = replace(tilted_seeds(packed, NEAR), by_min=self.by_min)
            options += self._challenge(packed, holdout, options, tilt)
        with progress.stage(0.9, 1, "learning what is ordinary"):
            return options + self._ordinary(packed, holdout, options)

    def _is_flawless(self, packed: PackedBags, models: Models) -> bool:
        """Say whether held-out bags leave nothing to search for, once these concepts are tuned."""
        tuned = models if self.tune else self._tuned(packed, models.premises, 20)
        holdout = Holdout(packed)
        return packed.n_models > 1 and holdout.is_flawless(holdout.validate(tuned))

    @property
    def _allows_one_long_rule(self) -> bool:
        return self.tune and self.n_rules in (None, 1) and self.max_conditions is None

    def _challenge(
        self, packed: PackedBags, holdout: Holdout, others: list[Models], seed: Premises
    ) -> list[Models]:
        """Return rules that start from the one `seed`, if untuned it is a match for the others."""
        untuned, best = fit_models(packed, seed, _STRONGEST, RIDGE), holdout.best(others)
        if not holdout.does_as_well(holdout.validate(untuned), holdout.validate(best), LENIENT):
            return []
        if self.n_rules not in (None, 1):
            seed = concatenate([seed, best.premises[:, :-1]])
        return [self._rules_from(packed, seed, None), *[untuned] * self._allows_one_long_rule]

    def _ordinary(self, packed: PackedBags, holdout: Holdout, others: list[Models]) -> list[Models]:
        """Return the rule that every instance is ordinary, if untuned it beats the concepts."""
        if not self._allows_one_long_rule or packed.largest_bag == 1 or packed.n_models == 1:
            return []
        seed = around_middle(packed, self.by_min)
        models = fit_models(packed, seed, _STRONGEST, RIDGE)
        wins = holdout.best([*others, models]) is models and models.head.weights.min() > 0
        return [self._tuned(packed, seed)] if wins else []

    def _scanned_seeds(self, packed: PackedBags) -> Premises:
        words = concatenate([narrow_conditions(packed), extreme_conditions(packed, NEAR)])
        count = self.n_rules or int(np.clip(packed.n_bags // 25, 4, 12))
        candidates = BeamSearch(packed, only_for=True).grow(
            replace(words, by_min=self.by_min), min(3, self.max_conditions or 3), max(8, count)
        )
        candidates.favor *= 0.98**candidates.premises.lengths
        return candidates.take(candidates.for_max(count))

    def _instance_seeds(self, packed: PackedBags) -> Premises:
        count = self.n_rules or int(np.clip(packed.n_bags // 50, 3, 8))
        candidates = around_instances(
            packed, max(192, 4 * count), units=packed.scaling.breadths, by_min=self.by_min
        )
        return candidates.take(candidates.for_max(count))

    def _rules_from(self, packed: PackedBags, seeds: Premises, rival: Validation | None) -> Models:
        length = self.max_conditions or seeds.shape[2]
        premises = shortening(
            packed, seeds, length, lambda long: self._tuned(packed, long).premises
        )
        if self.tune:
            premises = self._concepts(packed, premises, 8)
        # Only tuned rules show which concepts are spare: FCMI would split a true one in two.
        if self.tune or self.n_rules is None:
            models = self._tuned(packed, premises, 20)
            if self.tune and Holdout(packed).is_hopeless(models, rival):
                return models
            if self.n_rules is None:
                models = fewest_rules(packed, models, LENIENT if length <= SHORT else 0.0)
            premises = models.premises
        if self.tune:
            return self._pruned(packed, self._tuned(packed, premises))
        return fit_models(packed, self._concepts(packed, premises, 60), _STRONGEST, RIDGE)

    def _concepts(self, packed: PackedBags, seeds: Premises, steps: int) -> Premises:
        """Run FCMI, and give each concept its widths."""
        objective = DiverseDensity(self.fuzzifier)
        no_head = Head(np.zeros(0, np.float32), np.zeros(0, np.float32))
        concepts = train_conditions(packed, objective, seeds, no_head, Schedule(steps))
        return density_widths(packed, concepts, objective) if self.density_widths else concepts

    def _tuned(self, packed: PackedBags, premises: Premises, steps: int = 30) -> Models:
        dropout = 0.4 if premises.shape[2] > SHORT and not self.by_min else 0.0
        schedule = Schedule(steps, center_rate=0.08, scale_rate=0.15, ridge=RIDGE, dropout=dropout)
        return tune(packed, premises, _STRONGEST, schedule)

    def _pruned(self, packed: PackedBags, models: Models) -> Models:
        """Halve long rules while held-out bags allow it, then test short ones' conditions."""
        while (length := models.premises.shape[2]) > SHORT:
            halved = shorten(packed, models.premises, max(SHORT, length // 2))
            shorter = self._tuned(packed, halved, 20)
            if Holdout(packed).smallest([shorter, models], STRICT / 2) is models:
                return models
            models = shorter
        lean = drop_idle_conditions(packed, models)
        return lean if lean.size == models.size else self._tuned(packed, lean.premises, 20)


def calibrate(
    packed: PackedBags, descriptions: Sequence[Description], outputs: NDArray
) -> tuple[NDArray, NDArray]:
    """Return each class's slope and bias, given the descriptions' outputs for the bags.

    Each class's slope is fitted against the rest, and held-out bags say how far to trust them.
    """
    n_classes = max(2, len(packed.targets))
    slopes, raw = np.zeros(n_classes), np.zeros((n_classes, packed.n_bags))
    scores = np.zeros((packed.n_models, *raw.shape), np.float32)
    for each, values in zip(descriptions, outputs.astype(np.float32), strict=True):
        targets, weights = each.packed.targets, packed.weights[-1:]
        head = fit_head(values[None, None], targets, weights, LogisticLoss(), RIDGE)
        slopes[each.label], raw[each.label] = head.weights.item(), values
        scores[:, each.label] = each.models.scores[:, 0]
    # Two classes have one score: the second's less the first's.
    contrast = np.array([[-1, 1]]) if n_classes == 2 else np.eye(n_classes)
    slopes *= Holdout(packed).judge([contrast @ scores]).factors[0]
    bias = calibrated_bias(packed, contrast @ (slopes[:, None] * raw))
    if n_classes == 2:
        return slopes, contrast[0] * bias * (np.arange(2) == descriptions[0].label)
    return slopes, bias


def _share_out(n_rules: int, class_sizes: NDArray) -> list[int | None]:
    """Deal rules to classes in turn, largest class first."""
    ranks = np.argsort(np.argsort(-class_sizes, kind="stable"))
    return [int(n_rules // len(ranks) + (rank < n_rules % len(ranks))) for rank in ranks]
