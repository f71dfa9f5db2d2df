"""Learning premises and consequents together: which search serves which options."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import NEAR, Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.defaults import SHORT, Schedule
from mifuzzy.learning.initialization.beam_search import BeamSearch
from mifuzzy.learning.initialization.candidate_conditions import with_crisp_conditions
from mifuzzy.learning.initialization.candidates import Candidates
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import SUM, BagLoss
from mifuzzy.learning.optimization.shared_terms import (
    SharedTerms,
    even_terms,
    in_terms,
    nearest_terms,
)
from mifuzzy.learning.optimization.training import train
from mifuzzy.learning.selection.base_learners import BaseLearners
from mifuzzy.learning.selection.distilling import distil
from mifuzzy.learning.selection.holdout import STRICT, Holdout
from mifuzzy.learning.selection.pruning import (
    drop_idle_conditions,
    fewest_rules,
    open_idle_sides,
    shortening,
)
from mifuzzy.learning.selection.redundancy import merge_values, tidied
from mifuzzy.learning.selection.rule_base import RuleBase, finish
from mifuzzy.learning.selection.stacking import Stack, learn_each, smallest_stack
from mifuzzy.runtime import progress

_SPLIT_RULES = 12  # The fewest that a student may use when only its rules' length is limited.


@dataclass(frozen=True)
class NeuroFuzzyRecipe:
    """The options of the neuro-fuzzy estimators. None stands for "auto"."""

    n_rules: int | None
    max_conditions: int | None
    n_terms: int | None
    tune_terms: bool

    def learn(self, packed: PackedBags, start: Premises | None, likely: int | None) -> RuleBase:
        """Learn a rule base, from scratch or from the premises `start` of one model."""
        holdout, terms = Holdout(packed, seen=start is not None), None
        if start is not None:
            start = self._within_limits(packed, start[np.zeros(packed.n_models, np.int64)])
        if self.n_terms is not None:
            with progress.stage(0, 1, "learning linguistic rules"):
                models, terms = self._linguistic(packed, start, self.n_terms)
        elif start is not None:
            with progress.stage(0, 1, "refining the rules"):
                models = _refined(packed, start)
        else:
            return self._stacked(packed, likely)
        factors = holdout.validate(models).factors
        final = packed.without_folds()
        if terms is not None:  # Rules that differed may have come to the same terms.
            last = fit_models(final, models.premises[-1:], SUM, models.ridge)
            models = tidied(final, last, defaults.PRICE_OF_VOTE)
        return replace(finish(final, [models], factors), terms=terms)

    def _stacked(self, packed: PackedBags, likely: int | None) -> RuleBase:
        limited = self.n_rules is not None or self.max_conditions is not None
        learners = BaseLearners(packed, self.n_rules, self.max_conditions, likely)
        with progress.stage(0, 0.6 if limited else 1):
            found = learn_each(learners)
            # Where size is no object, rules are left out only on stronger proof.
            stack = smallest_stack(learners.holdout, found, STRICT if limited else 2 * STRICT)
        if not limited:
            return finish(packed.without_folds(), stack.parts, stack.validation.factors)
        with progress.stage(0.6, 1, "distilling into fewer conditions"):
            return within_limits(
                packed, stack, [*found.values()], self.n_rules, self.max_conditions
            )

    def _within_limits(self, packed: PackedBags, premises: Premises) -> Premises:
        if self.n_rules is not None and premises.shape[1] > self.n_rules:
            candidates = Candidates(packed, premises)
            premises = candidates.take(candidates.for_sum(self.n_rules, 0.1))
        return shortening(
            packed,
            premises,
            self.max_conditions or premises.shape[2],
            lambda long: tune(packed, long, SUM, Schedule(15)),
        )

    def _linguistic(
        self, packed: PackedBags, premises: Premises | None, n_terms: int
    ) -> tuple[Models, Premises]:
        terms, scaling = even_terms(packed, n_terms), packed.scaling

        def monotonic(rules: Premises) -> NDArray:
            """Say which conditions can be: a middle term both rises and falls."""
            free = True if packed.directions is None else packed.directions[rules.features] == 0
            return (rules.sides != NEAR) | free

        if premises is None:
            count = min(
                self.n_rules
                or max(defaults.TERM_RULES[0], defaults.TERM_RULES[1] * len(packed.targets)),
                256,
            )
            found = BeamSearch(packed).grow(
                with_crisp_conditions(packed, terms[:, monotonic(terms)[0, :, 0]]),
                min(self.max_conditions or 3, SHORT),
                max(16, count),
            )
            candidates = Candidates(packed, found)
            candidates.favor *= defaults.FAVOR_FOR_SHORT**candidates.premises.lengths
            premises = candidates.take(candidates.for_sum(count, 0.1))
            models = merge_values(packed, fit_models(packed, premises, SUM, defaults.TERMS.ridge))
            models = fewest_rules(packed, models, 0.0)
            premises = drop_idle_conditions(packed, models).premises
        premises = in_terms(premises, terms, nearest_terms(premises, terms, n_terms))
        premises = premises.with_scales(premises.scales * monotonic(premises))
        models = fit_models(packed, premises, SUM, defaults.TERMS.ridge)
        if self.tune_terms:
            shared, objective = (
                SharedTerms(
                    models.premises, terms, n_terms, np.array([scaling.lowest, scaling.highest])
                ),
                BagLoss(packed.loss, SUM),
            )
            values = train(packed, objective, shared, models.centered_head, defaults.TERMS)
            models, terms = (
                fit_models(packed, shared.premises(values), SUM, defaults.TERMS.ridge),
                shared.terms(values),
            )
        return models, terms[-1:]


def within_limits(
    packed: PackedBags, stack: Stack, found: list[Models], n_rules: int | None, length: int | None
) -> RuleBase:
    """Return the stack's rules if they are few and short enough, and otherwise a student's."""
    final = packed.without_folds()
    whole = finish(final, stack.parts, stack.validation.factors)
    _, size, longest = whole.premises.shape
    length = min(length or longest, longest)
    n_rules = n_rules or (size if length == longest else max(size, _SPLIT_RULES))
    if len(stack.parts) == 1 and size <= n_rules and longest <= length:
        lessons, factors, price = final, stack.validation.factors, defaults.PRICE_OF_SIDE
        student = fit_models(final, whole.premises, SUM, stack.parts[0].ridge)
    else:
        holdout = Holdout(packed)
        small = [
            each
            for each in found
            if each.premises.shape[1] <= n_rules and each.premises.shape[2] <= length
        ]
        rivals = [holdout.best(small).premises[-1:]] if small else []
        (lessons, student), factors = distil(final, whole, rivals, n_rules, length), np.ones(1)
        price = defaults.STUDENT_PRICE
        if student.premises.shape[2] <= 2 * SHORT:
            student = drop_idle_conditions(lessons, student, price)
    student = tidied(lessons, open_idle_sides(lessons, student, price), defaults.PRICE_OF_VOTE)
    return finish(lessons, [student], factors)


def _refined(packed: PackedBags, start: Premises) -> Models:
    dropout = defaults.REFINING.dropout * (start.shape[2] > 2 * SHORT)
    return tune(packed, start, SUM, replace(defaults.REFINING, dropout=dropout))
