"""One search, and then MI-Mamdani's concepts if they do as well as weighted rules."""

from dataclasses import dataclass

from mifuzzy.learning import defaults
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.mi_mamdani import Description, MamdaniRecipe
from mifuzzy.learning.neuro_fuzzy import within_limits
from mifuzzy.learning.selection.base_learners import BaseLearners
from mifuzzy.learning.selection.rule_base import RuleBase
from mifuzzy.learning.selection.stacking import learn_each, smallest_stack
from mifuzzy.runtime import progress

READABLE_RULES, RULES_A_FURTHER_CLASS = 12, 3


@dataclass(frozen=True)
class AutoRecipe:
    """The options of `AutoRuleClassifier`. None stands for "auto"."""

    n_rules: int | None
    max_conditions: int | None

    def learn(self, packed: PackedBags, likely: int | None) -> list[Description] | RuleBase:
        """Return concepts of the `likely` class, or of either if none is, or weighted rules."""
        n_rules = self.n_rules or READABLE_RULES + RULES_A_FURTHER_CLASS * (len(packed.members) - 2)
        learners = BaseLearners(packed, n_rules, self.max_conditions, likely)
        holdout = learners.holdout
        with progress.stage(0, 0.7):
            found = learn_each(learners)
            stack = smallest_stack(holdout, found)
        with progress.stage(0.7, 0.8, "trying concepts"):
            recipe, options = MamdaniRecipe(None, self.max_conditions), []
            narrow = found.get("narrow") if len(packed.members) == 2 else None
            if narrow is not None and not holdout.is_beaten(
                holdout.validate(narrow), stack.validation
            ):
                label = int(narrow.head.weights[-1].sum() > 0) if likely is None else likely
                own = packed.against_rest(label)
                options.append(
                    Description.of(
                        label, own, recipe.rules_from(own, narrow.premises, stack.validation)
                    )
                )
            for label, rules in learners.witness_rules.items() if "witnesses" in found else ():
                if rules is not None:
                    own = packed.against_rest(label)
                    options.append(Description.of(label, own, recipe.from_witnesses(own, rules)))
            best = min(options, key=lambda each: each.validation.loss, default=None)
            if best and holdout.does_as_well(
                best.validation, stack.validation, defaults.AUTO_ERRORS
            ):
                return [recipe.opened(best)]
        with progress.stage(0.8, 1, "distilling into fewer rules"):
            return within_limits(packed, stack, [*found.values()], n_rules, self.max_conditions)
