"""Kinds of rule base. No one kind suits all data, so held-out bags weigh them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import Premises, concatenate
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization import candidate_conditions as candidate
from mifuzzy.learning.initialization.beam_search import BeamSearch, covering_rules
from mifuzzy.learning.initialization.candidates import (
    Candidates,
    around_instances,
    around_middle,
    open_or_closed,
)
from mifuzzy.learning.initialization.from_witnesses import InstanceLabels
from mifuzzy.learning.initialization.linear import along_directions
from mifuzzy.learning.initialization.stepwise import stepwise_rounds
from mifuzzy.learning.losses import LogisticLoss
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.selection import pruning
from mifuzzy.learning.selection.calibration import Calibration
from mifuzzy.learning.selection.holdout import LENIENT, Holdout
from mifuzzy.learning.selection.redundancy import merge_values


class BaseLearners:
    """Each method learns one kind of rule base, or returns None where that kind cannot help.

    The searches keep within `n_rules` and `length`. `likely` is the class that witnesses would
    mark, if the labels say. `rival` is the best result so far: a search far behind it gives up.
    """

    def __init__(
        self, packed: PackedBags, n_rules: int | None, length: int | None, likely: int | None
    ) -> None:
        self.packed, self.holdout, self.likely = packed, Holdout(packed), likely
        self.n_rules, self.length = (
            min(n_rules or 256, 256),
            min(length or 256, defaults.STEPWISE_LENGTH),
        )
        self.labels = [0, 1] if likely is None else [likely]
        self.rival: Calibration | None = None

    def from_instances(self) -> Models | None:
        """Rules on every feature, for concepts that are spread over many, or of intricate shape."""
        packed, count = self.packed, self._count(*defaults.INSTANCE_RULES)
        if not packed.n_graded:
            return None
        if packed.n_graded <= defaults.MANY_FEATURES:
            n_starts = max(defaults.CLOSE_CANDIDATES, 4 * count)
            starts = around_instances(packed, n_starts, tightness=defaults.CLOSE_TIGHTNESS)
            return tune(packed, starts.take(starts.for_sum(count, 0.1)), SUM, defaults.CLOSE)
        starts = around_instances(
            packed, max(defaults.BROAD_CANDIDATES, 4 * count), True, *defaults.BROAD_START
        )
        return tune(packed, starts.take(starts.for_sum(count)), SUM, defaults.BROAD)

    def narrow(self) -> Models | None:
        """The fewest short rules that a beam search finds, for narrow concepts among noise."""
        # To classify rows, the stepwise search starts from the same rules and does more. These add
        # only the sharp edges of a clean concept.
        packed = self.packed
        if self._has_bags_enough and not packed.on_bags and isinstance(packed.loss, LogisticLoss):
            clean = self.holdout.explains(self.rival, defaults.LITTLE_NOISE)
            if len(packed.targets) > 1 or not clean:
                return None
        found = self._beam
        found = found[:, found.lengths.max(axis=0) <= defaults.NARROW_LENGTH].compacted()
        return self._fewest(self._tuned(found, self._count(*defaults.NARROW_RULES)))

    def counting(self) -> Models | None:
        """The same, for concepts that need several of a bag's instances."""
        if not (self.packed.on_bags and self._has_bags_enough):
            return None
        count, search = (
            self._count(*defaults.COUNTING_RULES),
            BeamSearch(self.packed, counting=True),
        )
        found = search.grow(
            self._conditions, min(self.length, defaults.NARROW_LENGTH), max(8, count)
        )
        rules = self._tuned(found, count).premises
        variants = Candidates(
            self.packed, concatenate([*map(rules.with_quantifiers, defaults.COUNTS), found])
        )
        picked = variants.take(variants.for_sum(min(count, self.n_rules), 0.02))
        return self._fewest(fit_models(self.packed, picked, SUM, defaults.NARROW.ridge))

    def stepwise(self) -> Models | None:
        """Short rules that each mend what the others get wrong, for categories and thresholds."""
        return self.mended() if self._has_bags_enough else None

    def mended(self) -> Models:
        packed, count = self.packed, min(self.n_rules, self._count(*defaults.STEPWISE_RULES))
        found = Candidates(packed, self._beam)
        rules = [found.take(found.for_sum(count, 0.05))]
        # Where most features are crisp, either class may be a union of pure conjunctions.
        if len(packed.members) == 2 and 4 * packed.n_graded < packed.n_features:
            rules += [
                covering_rules(packed.against_rest(label), self._conditions, count, self.length)
                for label in (0, 1)
            ]
        rounds = stepwise_rounds(packed, rules, self._conditions, count, self.length)
        holdout = self.holdout
        best = next(rounds)
        if (
            packed.many_classes
            and self.rival
            and holdout.validate(best).loss > defaults.HOPELESS * self.rival.loss
        ):
            return best
        for models in rounds:  # Early stopping: later rounds mend the noise.
            before, own = holdout.validate(best), holdout.validate(models)
            best = holdout.best([models, best])
            stalled = before.loss - own.loss < defaults.LEAST_PROGRESS * own.loss
            if stalled or holdout.is_beaten(own, self.rival):
                break
        return best

    def single(self) -> Models | None:
        """Rules of one condition, for evidence that adds up feature by feature."""
        packed, count = self.packed, self._count(*defaults.SINGLE_RULES)
        conditions = candidate.with_crisp_conditions(packed, self._extremes)
        best = np.argsort(-BeamSearch(packed).merits(conditions)[:, 0], axis=1)
        starts = Candidates(
            packed, conditions.take_rules(best[:, : max(defaults.SINGLE_CANDIDATES, 2 * count)])
        )
        return fit_models(
            packed, starts.take(starts.for_sum(count, 0.4)), SUM, defaults.SINGLE_RIDGE
        )

    def ordinary(self) -> Models | None:
        """One rule that every instance is ordinary, for a class that anything odd gives away."""
        if not (self.packed.on_bags and self.packed.n_graded):
            return None
        return tune(self.packed, around_middle(self.packed), SUM, defaults.ORDINARY)

    def linear(self) -> Models | None:
        """A rule for each class, for correlated features among which it lies off to one side."""
        packed, targets = self.packed, self.packed.targets
        if not packed.n_graded:
            return None
        both_ways = targets if len(targets) > 1 else np.vstack([targets, -targets])
        premises = along_directions(packed, both_ways, defaults.LINEAR_TIGHTNESS)
        variance = float(packed.strengths(premises).var(axis=2).mean())
        return fit_models(packed, premises, SUM, defaults.LINEAR_RIDGE * variance + 1e-6)

    def witnesses(self) -> Models | None:
        """Rules trained on instances, for a class that a few instances of each bag mark."""
        rules = [each for each in self.witness_rules.values() if each is not None]
        options = [fit_models(self.packed, each, SUM, defaults.WITNESS_RIDGE) for each in rules]
        return self.holdout.best(options) if options else None

    @cached_property
    def witness_rules(self) -> dict[int, Premises | None]:
        """Those rules, for each of two classes that may be the one with witnesses."""
        return {
            label: witness_rules(self.packed.against_rest(label), self.n_rules, self.rival)
            for label in self.labels
            if len(self.packed.members) == 2
        }

    @property
    def _has_bags_enough(self) -> bool:
        """Among more features than the bags can judge, a long search only finds noise."""
        return self.packed.n_bags >= defaults.BAGS_A_FEATURE * self.packed.n_graded

    @cached_property
    def _extremes(self) -> Premises:
        return candidate.extreme_conditions(self.packed)

    @cached_property
    def _conditions(self) -> Premises:
        return candidate.all_conditions(self.packed, self._extremes)

    @cached_property
    def _beam(self) -> Premises:
        deep = self._has_bags_enough and not self.packed.many_classes  # For the stepwise search.
        length = self.length if deep else min(self.length, defaults.NARROW_LENGTH)
        return BeamSearch(self.packed).grow(
            self._conditions, length, self._count(*defaults.BEAM_WIDTH)
        )

    def _tuned(self, found: Premises, count: int) -> Models:
        starts = open_or_closed(self.packed, found)
        picked = starts.take(starts.for_sum(min(count, self.n_rules), 0.05))
        return tune(
            self.packed, picked, SUM, replace(defaults.NARROW, steps=defaults.NARROW.steps // 2)
        )

    def _fewest(self, models: Models) -> Models | None:
        if self.holdout.is_beaten(self.holdout.validate(models), self.rival):
            return None
        for done in range(2):  # Rules tuned together show their spare ones only once cut down.
            lean = pruning.fewest_rules(self.packed, merge_values(self.packed, models), LENIENT)
            lean = pruning.drop_idle_conditions(self.packed, lean)
            if done and lean.size == models.size:
                break
            models = tune(self.packed, lean.premises, SUM, defaults.NARROW)
        return models

    def _count(self, usual: int, per_output: int) -> int:
        """More classes need more rules, more bags support more, and few bags support few."""
        n_bags, n_outputs = self.packed.n_bags, len(self.packed.targets)
        wanted = max(usual * min(max(n_bags / 2000, 1), 4) ** 0.5, per_output * n_outputs)
        return max(1, int(min(wanted, 256, n_bags // 2)))


def witness_rules(
    packed: PackedBags, n_rules: int, rival: Calibration | None, standard_errors: float = LENIENT
) -> Premises | None:
    """Return rules from soft witnesses, unless held-out bags show that those are a poor guess."""
    if not (packed.on_bags and packed.n_graded and packed.n_models > 1):
        return None
    labels, holdout = InstanceLabels(packed), Holdout(packed)
    if rival and not holdout.does_as_well(
        holdout.calibrate([labels.bag_scores]), rival, standard_errors
    ):
        return None
    return labels.rules(min(n_rules, defaults.WITNESS_RULES))
