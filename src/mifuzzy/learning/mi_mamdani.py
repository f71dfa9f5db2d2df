"""Learning MI-Mamdani rules: concepts by diverse density, then tuning on the bags' labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import EVERY, NEAR, SOME, Premises, concatenate
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.defaults import SHORT, Schedule
from mifuzzy.learning.initialization.beam_search import BeamSearch
from mifuzzy.learning.initialization.candidate_conditions import (
    extreme_conditions,
    narrow_conditions,
    with_crisp_conditions,
)
from mifuzzy.learning.initialization.candidates import Candidates, around_instances, around_middle
from mifuzzy.learning.initialization.linear import along_directions
from mifuzzy.learning.initialization.stepwise import stepwise_rules
from mifuzzy.learning.optimization.diverse_density import DiverseDensity, density_widths
from mifuzzy.learning.optimization.losses import Head, LogisticLoss, fit_head
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import Strongest
from mifuzzy.learning.optimization.training import train_conditions
from mifuzzy.learning.selection import pruning
from mifuzzy.learning.selection.base_learners import witness_rules
from mifuzzy.learning.selection.calibration import Calibration, calibrated_bias
from mifuzzy.learning.selection.holdout import LENIENT, STRICT, Holdout
from mifuzzy.learning.selection.rule_base import within_range
from mifuzzy.runtime import progress

RIDGE = 0.03
_MOST_RULES = 64  # For one class. Each is searched for, and tuned against all the others.
_STRONGEST = Strongest(sharpness=2.0)


@dataclass(frozen=True, eq=False)
class Description:
    """The rules that describe one class, and the bags labelled as that class against the rest."""

    label: int
    packed: PackedBags
    models: Models
    validation: Calibration

    @property
    def is_of_every(self) -> bool:
        return bool((self.models.premises.quantifiers == EVERY).any())

    @classmethod
    def of(cls, label: int, packed: PackedBags, models: Models) -> "Description":
        return cls(label, packed, models, Holdout(packed).validate(models))


@dataclass(frozen=True)
class MamdaniRecipe:
    """The options of `MIMamdaniClassifier`. None stands for "auto"."""

    n_rules: int | None = None
    max_conditions: int | None = None
    tune: bool = True
    by_min: bool = False
    density_widths: bool = False
    fuzzifier: float = 1.5

    def learn(self, packed: PackedBags, likely: int | None, label: int | None) -> list[Description]:
        """Describe class `label`; else each of many classes, or whichever of two has concepts.

        Of two classes, the `likely` one is described unless the other does clearly better.
        """
        if self.n_rules is not None and self.n_rules > (most := _MOST_RULES * len(packed.targets)):
            return replace(self, n_rules=most).learn(packed, likely, label)
        if label is None and len(packed.targets) == 1:
            return [self.opened(self._describe_either(packed, likely))]
        labels = list(range(len(packed.targets))) if label is None else [label]
        counts = [self.n_rules] * len(labels)
        if label is None and self.n_rules is not None:
            counts = packed.share_out(self.n_rules).tolist()
        found = []
        for done, (each, count) in enumerate(zip(labels, counts, strict=True)):
            with progress.stage(done / len(labels), (done + 1) / len(labels)):
                if count != 0:
                    found.append(replace(self, n_rules=count)._describe(packed, each, None))
        return [*map(self.opened, found)]

    def _describe_either(self, packed: PackedBags, likely: int | None) -> Description:
        label = int(packed.targets[0, 0]) if likely is None else likely
        with progress.stage(0, 0.6):
            first = self._describe(packed, label, None)
        if Holdout(first.packed).is_perfect(first.models) and not first.is_of_every:
            return first
        with progress.stage(0.6, 1):
            second = self._describe(packed, 1 - label, first.validation)
        if first.is_of_every != second.is_of_every:  # What some instance is says more.
            first, second = (second, first) if first.is_of_every else (first, second)
        elif likely is None:
            return min(first, second, key=lambda each: each.validation.loss)
        stands = Holdout(packed).does_as_well(first.validation, second.validation, LENIENT)
        return first if stands else second

    def _describe(self, packed: PackedBags, label: int, rival: Calibration | None) -> Description:
        """Learn rules for one class against the rest from each kind of start; keep the best."""
        packed = packed.against_rest(label)
        holdout = Holdout(packed)
        with progress.stage(0, 0.4, "searching for broad concepts"):
            broad = [self._instance_starts(packed)] if packed.n_graded else []
            options = [self.rules_from(packed, starts, rival) for starts in broad]
        with progress.stage(0.4, 0.8, "searching for narrow concepts"):
            rival = rival or next(map(holdout.validate, options), None)
            options.append(self.rules_from(packed, self._searched_starts(packed), rival))
        with progress.stage(0.8, 0.9, "trying one long rule"):
            for start in self._long_starts(packed) if broad and self.n_rules in (None, 1) else ():
                untuned = fit_models(packed, replace(start, by_min=self.by_min), _STRONGEST, RIDGE)
                if holdout.best([*options, untuned]) is untuned:
                    options.append(self.rules_from(packed, untuned.premises, None))
        with progress.stage(0.9, 1, "looking for witnesses"):
            best, count = holdout.best(options), self.n_rules or defaults.WITNESS_RULES
            if (
                self.tune
                and not holdout.is_perfect(best)
                and (
                    rules := witness_rules(
                        packed,
                        count,
                        holdout.validate(best)
                        if rival is None
                        else min(rival, holdout.validate(best), key=lambda each: each.loss),
                    )
                )
            ):
                options.append(self.from_witnesses(packed, rules))
        models = holdout.smallest(options, 0.0)
        return Description.of(label, packed, models)

    def from_witnesses(self, packed: PackedBags, rules: Premises) -> Models:
        """Return rules that were trained on instances, within the limits, with their head."""
        rules = replace(rules, by_min=self.by_min)
        rules = pruning.shortening(
            packed,
            rules,
            self.max_conditions or rules.shape[2],
            partial(self._tuned, packed, steps=20),
        )
        models = fit_models(packed, rules, _STRONGEST, RIDGE)
        return models if self.n_rules else pruning.fewest_rules(packed, models, STRICT)

    def opened(self, description: Description) -> Description:
        """Return tuned rules, one-sided wherever the data shows no fall on a side."""
        if not self.tune:
            return description
        models = pruning.open_idle_sides(
            description.packed, description.models, defaults.PRICE_OF_SIDE
        )
        return replace(
            description,
            models=replace(models, premises=within_range(description.packed, models.premises)),
        )

    def _long_starts(self, packed: PackedBags) -> list[Premises]:
        linear = along_directions(packed, packed.targets)
        return (
            [linear, around_middle(packed)]
            if self.tune
            else [replace(linear, sides=0 * linear.sides)]
        )

    def _searched_starts(self, packed: PackedBags) -> Premises:
        conditions = with_crisp_conditions(
            packed, narrow_conditions(packed), extreme_conditions(packed, NEAR)
        )
        count = self.n_rules or int(np.clip(packed.n_bags // 25, 4, 12))
        found = BeamSearch(packed, only_for=True).grow(
            replace(conditions, by_min=self.by_min), min(3, self.max_conditions or 3), max(8, count)
        )
        if any(levels.max() > 3 for levels in packed.scaling.levels.values()):  # Sets of values.
            start = Candidates(packed, found)
            mended = stepwise_rules(
                packed,
                start.take(start.for_max(count)),
                conditions,
                count,
                found.shape[2],
                defaults.STEPWISE,
            )
            found = concatenate([found, mended.premises.with_quantifiers(SOME)])
        candidates = Candidates(packed, found)
        candidates.favor *= 0.98**candidates.premises.lengths
        return candidates.take(candidates.for_max(count))

    def _instance_starts(self, packed: PackedBags) -> Premises:
        count = self.n_rules or int(np.clip(packed.n_bags // 50, 3, 8))
        candidates = around_instances(
            packed, max(192, 4 * count), by_range=True, by_min=self.by_min
        )
        return candidates.take(candidates.for_max(count))

    def rules_from(self, packed: PackedBags, starts: Premises, rival: Calibration | None) -> Models:
        def retrain(premises: Premises, steps: int = 20) -> Models:
            return self._tuned(packed, premises, steps)

        def concepts(premises: Premises, steps: int = 60) -> Models:
            return fit_models(packed, self._concepts(packed, premises, steps), _STRONGEST, RIDGE)

        holdout = Holdout(packed)
        length = self.max_conditions or starts.shape[2]
        premises = pruning.shortening(packed, starts, length, retrain if self.tune else concepts)
        if not self.tune and self.n_rules is not None:
            return concepts(premises)
        # Only tuned rules show which concepts are spare: FCMI would split a true one in two.
        models = retrain(self._concepts(packed, premises, 8) if self.tune else premises)
        if self.tune and holdout.is_beaten(holdout.validate(models), rival):
            return models
        if self.n_rules is None:
            models = pruning.fewest_rules(packed, models, LENIENT if length <= SHORT else 0.0)
        if not self.tune:
            return concepts(models.premises)
        models = pruning.halve_while_as_good(packed, retrain(models.premises, 30), SHORT, retrain)
        if models.premises.shape[2] > SHORT:
            return models
        lean = pruning.drop_idle_conditions(packed, models)
        return lean if lean.size == models.size else retrain(lean.premises)

    def _concepts(self, packed: PackedBags, starts: Premises, steps: int) -> Premises:
        """Run FCMI, and give each concept its widths."""
        objective = DiverseDensity(self.fuzzifier)
        no_head = Head(np.zeros(0, np.float32), np.zeros(0, np.float32))
        concepts = train_conditions(packed, objective, starts, no_head, Schedule(steps))
        return density_widths(packed, concepts, objective) if self.density_widths else concepts

    def _tuned(self, packed: PackedBags, premises: Premises, steps: int) -> Models:
        dropout = 0.4 if premises.shape[2] > SHORT and not self.by_min else 0.0
        schedule = Schedule(steps, center_rate=0.08, scale_rate=0.15, ridge=RIDGE, dropout=dropout)
        return tune(packed, premises, _STRONGEST, schedule)


def logistic_link(
    packed: PackedBags, descriptions: Sequence[Description], outputs: NDArray
) -> tuple[NDArray, NDArray]:
    """Return each class's slope and bias, given the descriptions' outputs for the bags.

    Each class's slope is fitted against the rest, and held-out bags say how far to trust them.
    """
    n_classes = len(packed.members)
    slopes, raw = np.zeros(n_classes), np.zeros((n_classes, packed.n_bags))
    scores = np.zeros((packed.n_models, *raw.shape), np.float32)
    for each, values in zip(descriptions, outputs.astype(np.float32), strict=True):
        targets, weights = each.packed.targets, packed.weights[-1:]
        head = fit_head(values[None, None], targets, weights, LogisticLoss(), RIDGE)
        slopes[each.label], raw[each.label] = max(head.weights.item(), 0), values
        scores[:, each.label] = each.models.scores[:, 0]
    # Two classes have one score: the second's less the first's.
    contrast = np.array([[-1, 1]]) if n_classes == 2 else np.eye(n_classes)
    slopes *= Holdout(packed).calibrate([contrast @ scores]).factors[0]
    bias = calibrated_bias(packed, contrast @ (slopes[:, None] * raw))
    if n_classes == 2:
        return slopes, contrast[0] * bias * (np.arange(2) == descriptions[0].label)
    return slopes, bias
