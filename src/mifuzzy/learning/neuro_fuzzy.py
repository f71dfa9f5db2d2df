"""Learning premises and consequents together: which search serves which options."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import anfis
from mifuzzy.learning.conditions import NEAR, Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.initialization.beam_search import BeamSearch
from mifuzzy.learning.initialization.candidate_conditions import with_crisp_conditions
from mifuzzy.learning.initialization.candidates import Candidates
from mifuzzy.learning.optimization.models import Models, fit_models, tune
from mifuzzy.learning.optimization.objectives import SUM, BagLoss, LocalLines, Strengths
from mifuzzy.learning.optimization.shared_terms import (
    SharedTerms,
    even_terms,
    in_terms,
    nearest_terms,
)
from mifuzzy.learning.optimization.training import Schedule, train
from mifuzzy.learning.selection import base_learners
from mifuzzy.learning.selection.distilling import distil
from mifuzzy.learning.selection.holdout import STRICT, Holdout
from mifuzzy.learning.selection.pruning import SHORT, drop_idle_conditions, fewest_rules, shortening
from mifuzzy.learning.selection.rule_base import RuleBase, finish
from mifuzzy.learning.selection.stacking import Blend, learn_blend
from mifuzzy.runtime import progress

_SPLIT_RULES = 12  # The fewest that a student may use when only its rules' length is limited.


@dataclass(frozen=True)
class NeuroFuzzyRecipe:
    """The options of the neuro-fuzzy estimators. None stands for "auto"."""

    n_rules: int | None
    max_conditions: int | None
    n_terms: int | None
    tune_terms: bool
    linear: bool

    def learn(self, packed: PackedBags, start: Premises | None) -> RuleBase:
        """Learn a rule base, from scratch or from the premises `start` of one model."""
        activation = anfis.local_lines(packed) if self.linear else SUM
        holdout, terms = Holdout(packed, seen=start is not None), None
        if start is not None:
            start = self._within_limits(packed, start[np.zeros(packed.n_models, np.int64)])
        if self.n_terms is not None:
            with progress.stage(0, 1, "learning linguistic rules"):
                models, terms = self._linguistic(packed, start, activation, self.n_terms)
        elif start is not None:
            with progress.stage(0, 1, "refining the rules"):
                models = _refined(packed, start, activation)
        elif isinstance(activation, LocalLines):
            models = anfis.learn_local_models(packed, activation, self.n_rules, self.max_conditions)
        else:
            return self._blended(packed, holdout)
        factors = holdout.validate(models).factors
        return replace(finish(packed.without_folds(), [models], factors), terms=terms)

    def _blended(self, packed: PackedBags, holdout: Holdout) -> RuleBase:
        limited = self.n_rules is not None or self.max_conditions is not None
        with progress.stage(0, 0.5 if limited else 1):
            blend = learn_blend(packed)
        final = packed.without_folds()
        whole = finish(final, blend.parts, blend.validation.factors)
        n_rules, length = whole.premises.shape[1], int(whole.premises.lengths.max())
        limits = min(self.n_rules or n_rules, n_rules), min(self.max_conditions or length, length)
        if limits == (n_rules, length):
            return whole
        if limits[1] < length:  # More rules can make up for shorter ones.
            limits = self.n_rules or max(n_rules, _SPLIT_RULES), limits[1]
        with progress.stage(0.5, 0.6, "searching for narrow concepts"):
            grown = Blend.of(
                holdout, base_learners.grown_rules(packed, None, limits[0], min(3, limits[1]))
            )
        if holdout.does_as_well(grown.validation, blend.validation, STRICT / 2):
            return finish(final, grown.parts, grown.validation.factors)
        with progress.stage(0.6, 1, "distilling into fewer conditions"):
            lessons, student = distil(final, whole.premises, whole.head, *limits)
        return finish(lessons, [student], [1.0])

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
        self, packed: PackedBags, premises: Premises | None, activation: Strengths, n_terms: int
    ) -> tuple[Models, Premises]:
        terms, scaling = even_terms(packed, n_terms), packed.scaling

        def monotonic(rules: Premises) -> NDArray:
            """Say which conditions can be: a middle term both rises and falls."""
            free = True if packed.directions is None else packed.directions[rules.features] == 0
            return (rules.sides != NEAR) | free

        if premises is None:
            most = anfis.most_rules(activation) if isinstance(activation, LocalLines) else 256
            count = min(self.n_rules or max(24, 8 * len(packed.targets)), most)
            candidates = BeamSearch(packed).grow(
                with_crisp_conditions(packed, terms[:, monotonic(terms)[0, :, 0]]),
                min(self.max_conditions or 3, SHORT),
                max(16, count),
            )
            candidates.favor *= 0.95**candidates.premises.lengths
            premises = candidates.take(candidates.for_sum(count, 0.1))
            models = fewest_rules(packed, fit_models(packed, premises, activation, 0.3), 0.0)
            premises = (models if self.linear else drop_idle_conditions(packed, models)).premises
        premises = in_terms(premises, terms, nearest_terms(premises, terms, n_terms))
        premises = premises.with_scales(premises.scales * monotonic(premises))
        models = fit_models(packed, premises, activation, 0.3)
        if self.tune_terms:
            shared, objective = (
                SharedTerms(
                    models.premises, terms, n_terms, np.array([scaling.lowest, scaling.highest])
                ),
                BagLoss(packed.loss, activation),
            )
            values = train(packed, objective, shared, models.centered_head, Schedule(60))
            models, terms = (
                fit_models(packed, shared.premises(values), activation, 0.3),
                shared.terms(values),
            )
        return models, terms[-1:]


def _refined(packed: PackedBags, start: Premises, activation: Strengths) -> Models:
    dropout = 0.5 if start.shape[2] > 2 * SHORT else 0.0
    return tune(packed, start, activation, Schedule(60, center_rate=0.02, dropout=dropout))
