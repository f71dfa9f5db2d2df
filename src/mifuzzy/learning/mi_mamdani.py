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
    shoulder_conditions,
    with_crisp_conditions,
)
from mifuzzy.learning.initialization.candidates import (
    Candidates,
    around_instances,
    around_middle,
    open_or_closed,
)
from mifuzzy.learning.initialization.linear import along_directions
from mifuzzy.learning.initialization.stepwise import stepwise_rounds
from mifuzzy.learning.losses import Head, LogisticLoss, fit_head
from mifuzzy.learning.optimization.diverse_density import DiverseDensity, density_widths
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import Strongest
from mifuzzy.learning.optimization.training import train_conditions
from mifuzzy.learning.selection import pruning
from mifuzzy.learning.selection.base_learners import witness_rules
from mifuzzy.learning.selection.calibration import Calibration, calibrated_bias
from mifuzzy.learning.selection.holdout import LENIENT, STRICT, Holdout
from mifuzzy.learning.selection.redundancy import merge_values, tidied
from mifuzzy.learning.selection.rule_base import within_range
from mifuzzy.learning.selection.value_sets import tune_value_sets
from mifuzzy.runtime import progress

_MOST_RULES = 64  # For one class. Each is searched for, and tuned against all the others.
_STRONGEST = Strongest()


@dataclass(frozen=True, eq=False)
class Description:
    """The rules that describe one class, and the bags labelled as that class against the rest.

    `scores` and `validation` are of the models that held bags out, before any last touches.
    """

    label: int
    packed: PackedBags
    models: Models
    scores: NDArray
    validation: Calibration

    @property
    def is_of_every(self) -> bool:
        return bool((self.models.premises.quantifiers == EVERY).any())

    @classmethod
    def of(cls, label: int, packed: PackedBags, models: Models) -> Description:
        return cls(label, packed, models, models.scores, Holdout(packed).validate(models))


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
            return [self.finished(self._describe_either(packed, likely))]
        labels = list(range(len(packed.targets))) if label is None else [label]
        counts = [self.n_rules] * len(labels)
        if label is None and self.n_rules is not None:
            counts = packed.share_out(self.n_rules).tolist()
        found = []
        for done, (each, count) in enumerate(zip(labels, counts, strict=True)):
            with progress.stage(done / len(labels), (done + 1) / len(labels)):
                if count != 0:
                    found.append(replace(self, n_rules=count)._describe(packed, each, None))
        return [*map(self.finished, found)]

    def _describe_either(self, packed: PackedBags, likely: int | None) -> Description:
        label = int(packed.targets[0, 0]) if likely is None else likely
        with progress.stage(0, 0.6):
            first = self._describe(packed, label, None)
        holdout, rival = Holdout(first.packed), first.validation
        if likely is not None and not first.is_of_every:
            # The other class would have to explain so much more.
            lead = max(holdout.explained(rival), 0) * (1 / defaults.SHARE_FOR_POSITIVE - 1)
            rival = rival._replace(losses=rival.losses - lead)
        if rival.loss < 0 or (holdout.is_perfect(first.models) and not first.is_of_every):
            return first
        with progress.stage(0.6, 1):
            second = self._describe(packed, 1 - label, rival)
        if first.is_of_every != second.is_of_every:  # What some instance is says more.
            first, second = (second, first) if first.is_of_every else (first, second)
        elif likely is None:
            return min(first, second, key=lambda each: each.validation.loss)
        own, other = first.validation, second.validation
        far_behind = holdout.explained(own) < defaults.SHARE_FOR_POSITIVE * holdout.explained(other)
        return second if far_behind and not holdout.does_as_well(own, other, LENIENT) else first

    def _describe(self, packed: PackedBags, label: int, rival: Calibration | None) -> Description:
        """Learn rules for one class against the rest from each kind of start; keep the best."""
        packed = packed.against_rest(label)
        holdout, options = Holdout(packed), list[Models]()

        def to_beat() -> Calibration | None:
            known = [*map(holdout.validate, options), *([rival] if rival else [])]
            return min(known, key=lambda each: each.loss, default=None)

        with progress.stage(0, 0.3, "searching for broad concepts"):
            if packed.n_graded:
                options.append(self.from_instances(packed, rival))
        with progress.stage(0.3, 0.6, "searching for narrow concepts"):
            options.append(self.from_search(packed, to_beat()))
        with progress.stage(0.6, 0.7, "trying one long rule"):
            for start in _single_rules(self, packed):
                untuned = fit_models(
                    packed, replace(start, by_min=self.by_min), _STRONGEST, defaults.CONCEPT.ridge
                )
                if holdout.best([*options, untuned]) is untuned:
                    options.append(self._rules_from(packed, untuned.premises, None))
        with progress.stage(0.7, 1, "looking for witnesses"):
            count, best = self.n_rules or defaults.WITNESS_RULES, holdout.best(options)
            settled = holdout.is_perfect(best) or holdout.is_beaten(holdout.validate(best), rival)
            wanted = self.tune and not settled
            if wanted and (rules := witness_rules(packed, count, to_beat(), STRICT / 2)):
                options.append(self.from_witnesses(packed, rules))
        return Description.of(label, packed, holdout.smallest(options, 0.0))

    def _rules_from(
        self, packed: PackedBags, starts: Premises, rival: Calibration | None
    ) -> Models:
        """Run FCMI from the starts, and tune its concepts if that is wanted."""
        stage = partial(self._tuned if self.tune else self._concepts, packed)
        starts = pruning.shortening(packed, starts, self.max_conditions or starts.shape[2], stage)
        if self.tune:
            return self.tuned_from(
                packed,
                self._concepts(packed, starts, defaults.FCMI_STEPS_BEFORE_TUNING).premises,
                rival,
            )
        if self.n_rules is None:  # FCMI would split a true concept between spare ones.
            starts = self._fewest(packed, self._tuned(packed, starts)).premises
        return self._concepts(packed, starts)

    def tuned_from(
        self, packed: PackedBags, concepts: Premises, rival: Calibration | None
    ) -> Models:
        """Tune concepts on the labels and prune them, unless they are far behind the `rival`."""
        holdout, retrain = Holdout(packed), partial(self._tuned, packed)
        models = self._fewest(packed, tune_value_sets(packed, retrain(concepts)))
        if holdout.is_beaten(holdout.validate(models), rival):
            return models
        models = retrain(tune_value_sets(packed, models).premises, 1.5)
        models = pruning.halve_while_as_good(packed, models, SHORT, retrain)
        if models.premises.shape[2] > SHORT:
            return models
        lean = pruning.drop_idle_conditions(packed, models)
        return lean if lean.size == models.size else retrain(lean.premises)

    def from_instances(self, packed: PackedBags, rival: Calibration | None) -> Models:
        return self._rules_from(packed, _at_instances(self, packed), rival)

    def from_search(self, packed: PackedBags, rival: Calibration | None) -> Models:
        return self._rules_from(packed, _from_search(self, packed), rival)

    def from_witnesses(self, packed: PackedBags, rules: Premises) -> Models:
        """Return rules that were trained on instances, within the limits, with their head."""
        length, retrain = self.max_conditions or rules.shape[2], partial(self._tuned, packed)
        rules = pruning.shortening(packed, replace(rules, by_min=self.by_min), length, retrain)
        models = fit_models(packed, rules, _STRONGEST, defaults.CONCEPT.ridge)
        return models if self.n_rules else pruning.fewest_rules(packed, models, STRICT)

    def finished(self, description: Description) -> Description:
        """Make the last model one-sided where the data shows no fall, and drop its spare rules."""
        if not self.tune:
            return description
        final, rules = description.packed.without_folds(), description.models.premises[-1:]
        models = fit_models(final, within_range(final, rules), _STRONGEST, defaults.CONCEPT.ridge)
        if self.n_rules is None:
            models = tidied(final, models, defaults.PRICE_OF_CONCEPT * (rules.shape[2] <= SHORT))
        return replace(
            description, models=pruning.open_idle_sides(final, models, defaults.PRICE_OF_SIDE)
        )

    def _fewest(self, packed: PackedBags, models: Models) -> Models:
        if self.n_rules is not None:
            return models
        errors = LENIENT if models.premises.shape[2] <= SHORT else 0.0
        return pruning.fewest_rules(packed, merge_values(packed, models), errors)

    def _concepts(
        self, packed: PackedBags, starts: Premises, steps: int = defaults.FCMI_STEPS
    ) -> Models:
        """Run FCMI, and give each concept its widths."""
        objective = DiverseDensity(self.fuzzifier)
        no_head = Head(np.zeros(0, np.float32), np.zeros(0, np.float32))
        concepts = train_conditions(packed, objective, starts, no_head, Schedule(steps))
        concepts = density_widths(packed, concepts, objective) if self.density_widths else concepts
        return fit_models(packed, concepts, _STRONGEST, defaults.CONCEPT.ridge)

    def _tuned(self, packed: PackedBags, premises: Premises, effort: float = 1) -> Models:
        schedule, long = defaults.CONCEPT, premises.shape[2] > SHORT and not self.by_min
        schedule = replace(
            schedule, steps=int(effort * schedule.steps), dropout=long * schedule.dropout
        )
        return tune(packed, premises, _STRONGEST, schedule)


def _at_instances(recipe: MamdaniRecipe, packed: PackedBags) -> Premises:
    count = recipe.n_rules or packed.affords(*defaults.BROAD_CONCEPTS)
    starts = around_instances(
        packed, max(defaults.CLOSE_CANDIDATES, 4 * count), by_range=True, by_min=recipe.by_min
    )
    return starts.take(starts.for_max(count))


def _from_search(recipe: MamdaniRecipe, packed: PackedBags) -> Premises:
    count = recipe.n_rules or packed.affords(*defaults.NARROW_CONCEPTS)
    # Training can add no crisp condition, so where there are any the search goes deeper.
    crisp = packed.n_graded < packed.n_features or packed.scaling.has_gaps.any()
    length = defaults.STEPWISE_LENGTH if crisp else defaults.NARROW_LENGTH
    length = min(length, recipe.max_conditions or length)
    # The paper's concepts are Gaussians. Tuned ones may be one-sided from the start.
    extremes = extreme_conditions(packed, None if recipe.tune else NEAR)
    graded = [narrow_conditions(packed), extremes]
    graded += [shoulder_conditions(packed, defaults.SHOULDER_QUANTILES[1])] * recipe.tune
    conditions = replace(with_crisp_conditions(packed, *graded), by_min=recipe.by_min)
    starts = open_or_closed(
        packed, BeamSearch(packed, only_for=True).grow(conditions, length, max(8, count))
    )
    picked = starts.take(starts.for_max(count))
    if any(
        levels.max() > 3 for levels in packed.scaling.levels.values()
    ):  # Look for sets of values.
        *_, mended = stepwise_rounds(packed, [picked], conditions, count, length)
        starts = Candidates(packed, concatenate([picked, mended.premises.with_quantifiers(SOME)]))
        picked = starts.take(starts.for_max(count))
    return picked


def _single_rules(recipe: MamdaniRecipe, packed: PackedBags) -> list[Premises]:
    if not packed.n_graded or recipe.n_rules not in (None, 1):
        return []
    linear = along_directions(packed, packed.targets)
    return (
        [linear, around_middle(packed)]
        if recipe.tune
        else [replace(linear, sides=0 * linear.sides)]
    )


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
        head = fit_head(
            values[None, None], targets, weights, LogisticLoss(), defaults.CONCEPT.ridge
        )
        slopes[each.label], raw[each.label] = max(head.weights.item(), 0), values
        scores[:, each.label] = each.scores[:, 0]
    # Two classes have one score: the second's less the first's.
    contrast = np.array([[-1, 1]]) if n_classes == 2 else np.eye(n_classes)
    slopes *= Holdout(packed).calibrate([contrast @ scores]).factors[0]
    bias = calibrated_bias(packed, contrast @ (slopes[:, None] * raw))
    if n_classes == 2:
        return slopes, contrast[0] * bias * (np.arange(2) == descriptions[0].label)
    return slopes, bias
