"""One search, and then MI-Mamdani's concepts if they do as well as weighted rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import SOME
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.mi_mamdani import Description, MamdaniRecipe
from mifuzzy.learning.neuro_fuzzy import within_limits
from mifuzzy.learning.optimization.models import Models
from mifuzzy.learning.selection.base_learners import BaseLearners
from mifuzzy.learning.selection.calibration import Calibration
from mifuzzy.learning.selection.holdout import STRICT, Holdout
from mifuzzy.learning.selection.rule_base import RuleBase
from mifuzzy.learning.selection.stacking import learn_each, smallest_stack
from mifuzzy.runtime import progress

READABLE_RULES, RULES_A_FURTHER_CLASS = 12, 3


@dataclass(frozen=True)
class AutoRecipe:
    """The options of `AutoRuleClassifier`. None stands for "auto"."""

    n_rules: int | None
    max_conditions: int | None

    def describe(self, instances: PackedBags, label: int) -> list[Description]:
        """Return concepts of a class, from single instances that large bags have labelled."""
        found = MamdaniRecipe(None, self.max_conditions).learn(instances, label, label)
        if self.n_rules and found[0].models.premises.shape[1] > self.n_rules:
            return MamdaniRecipe(self.n_rules, self.max_conditions).learn(instances, label, label)
        return found

    def learn(self, packed: PackedBags, likely: int | None) -> list[Description] | RuleBase:
        """Return concepts of the `likely` class, or of either if none is, or weighted rules."""
        n_rules = self.n_rules or READABLE_RULES + RULES_A_FURTHER_CLASS * (len(packed.members) - 2)
        learners = BaseLearners(packed, n_rules, self.max_conditions, likely)
        with progress.stage(0, 0.7):
            found = learn_each(learners)
            stack = smallest_stack(learners.holdout, found)
        with progress.stage(0.7, 0.8, "trying concepts"):
            recipe = MamdaniRecipe(None, self.max_conditions)
            for concepts in _as_concepts(recipe, learners, found, stack.validation):
                within = concepts.models.premises.shape[1] <= n_rules
                if within and _does_as_well(learners.holdout, concepts, stack.validation):
                    return [recipe.finished(concepts)]
        with progress.stage(0.8, 1, "distilling into fewer rules"):
            return within_limits(packed, stack, [*found.values()], n_rules, self.max_conditions)


def _does_as_well(holdout: Holdout, concepts: Description, best: Calibration) -> bool:
    """A few short concepts of bags are worth a little accuracy. Others must be shown no worse."""
    if concepts.packed.on_bags and concepts.models.size <= defaults.FEW_CONDITIONS:
        return holdout.explained(concepts.validation) >= defaults.SHARE_KEPT * holdout.explained(
            best
        )
    return holdout.does_as_well(concepts.validation, best, STRICT / 2)


def _as_concepts(
    recipe: MamdaniRecipe, learners: BaseLearners, found: dict[str, Models], best: Calibration
) -> Iterator[Description]:
    """Yield the search's best short rules, and then its others, as MI-Mamdani concepts."""
    packed, holdout = learners.packed, learners.holdout
    if len(packed.members) > 2:
        return
    # A rival that is as good as a concept may be, and still be chosen.
    slack = (1 - defaults.SHARE_KEPT) * max(holdout.explained(best), 0) * packed.on_bags
    rival = best._replace(losses=best.losses + slack)
    searched = [found[name] for name in ("narrow", "stepwise") if name in found]
    for models in searched:
        votes = models.head.weights[-1, 0] * models.inputs[-1].std(axis=1)
        label = int(votes.sum() > 0) if learners.likely is None else learners.likely
        # Concepts all speak for one class, so most of these rules must.
        if (votes if label else -votes).sum() > defaults.ONE_SIDED_VOTES * np.abs(votes).sum():
            own, rules = packed.against_rest(label), models.premises.with_quantifiers(SOME)
            yield Description.of(label, own, recipe.tuned_from(own, rules.without_empty(), rival))
    # Weighted rules stop improving once they fit, however clumsily they cut up a clean concept.
    clean = any(holdout.explains(holdout.validate(each), defaults.NO_NOISE) for each in searched)
    for label in learners.labels if packed.on_bags else ():
        own = packed.against_rest(label)
        if clean:
            yield Description.of(label, own, recipe.from_search(own, None))
        if 0 < packed.n_graded <= defaults.SHORT:
            yield Description.of(label, own, recipe.from_instances(own, rival))
    for label, trained in learners.witness_rules.items() if "witnesses" in found else ():
        if trained is not None:
            own = packed.against_rest(label)
            yield Description.of(label, own, recipe.from_witnesses(own, trained))
