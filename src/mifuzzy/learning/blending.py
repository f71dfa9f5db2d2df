"""The smallest blend of rule bases that does as well on held-out bags as all of them together."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import families
from mifuzzy.learning.contrasts import contrast_rules, tilted_rules
from mifuzzy.learning.jury import LENIENT, STRICT, Jury, Verdict
from mifuzzy.learning.models import Models
from mifuzzy.learning.workspace import Workspace
from mifuzzy.runtime import progress

# How firmly the blend's factors are held to their priors: a hundred bags cannot fit them freely.
_PULL = 6.0


class _Family(NamedTuple):
    stage: str
    learn: Callable[..., Models]
    prior: float
    effort: float
    needs_bags: bool = False
    races: bool = False  # It takes the best verdict so far, and gives up if far behind.


_FAMILIES = (
    _Family("learning broad rules", families.broad_rules, 0.7, 3),
    _Family("learning short rules", families.short_rules, 0.0, 3),
    _Family("learning single conditions", families.single_conditions, 0.5, 0.5),
    _Family("learning what is ordinary", families.ordinary_rule, 0.0, 0.5, needs_bags=True),
    _Family("weighing all features together", tilted_rules, 0.0, 0.5),
    _Family("searching for narrow concepts", families.grown_rules, 0.0, 2, races=True),
    _Family("counting instances", families.counting_rules, 0.0, 2, needs_bags=True, races=True),
)
_IN_WORKING_SET = _Family("contrasting the classes", contrast_rules, 0.0, 0.5)


class Blend(NamedTuple):
    """Rule bases, whose scores are added after `verdict.factors` multiply them."""

    parts: list[Models]
    verdict: Verdict

    @classmethod
    def of(cls, jury: Jury, models: Models) -> "Blend":
        return cls([models], jury.verdict(models))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


def learn_blend(workspace: Workspace) -> Blend:
    """Learn every family of rules, then leave out those that held-out bags do not miss."""
    chosen = [family for family in _FAMILIES if workspace.largest_bag > 1 or not family.needs_bags]
    if workspace.thinned:
        chosen.insert(0, _IN_WORKING_SET)
    if workspace.n_models == 1:  # With nothing held out, only the priors can choose.
        chosen = [family for family in chosen if family.prior]
    marks = np.cumsum([0, *(family.effort for family in chosen)])
    jury, alone = Jury(workspace), list[Blend]()
    for family, (start, stop) in zip(chosen, pairwise(marks / marks[-1]), strict=True):
        best = min((each.verdict for each in alone), key=lambda each: each.loss, default=None)
        with progress.stage(start, stop, family.stage):
            models = family.learn(workspace, best) if family.races else family.learn(workspace)
        alone.append(Blend.of(jury, models))
        if family is _IN_WORKING_SET and jury.is_flawless(alone[0].verdict):
            return alone[0]
    return _smallest_blend(jury, alone, np.array([family.prior for family in chosen]))


def _smallest_blend(jury: Jury, alone: list[Blend], priors: NDArray) -> Blend:
    parts = [each.parts[0] for each in alone]

    def fitted(members: list[int]) -> Blend:
        if len(members) == 1:
            return alone[members[0]]
        verdict = jury.judge([parts[member].scores for member in members], priors[members], _PULL)
        used = np.flatnonzero(verdict.factors)
        return Blend(
            [parts[members[i]] for i in used], replace(verdict, factors=verdict.factors[used])
        )

    by_size = sorted(range(len(parts)), key=lambda member: parts[member].size)
    best = whole = fitted(by_size)
    for one in (alone[member] for member in by_size):
        if one.size <= whole.size and jury.does_as_well(one.verdict, whole.verdict, STRICT):
            return one
    for member in reversed(by_size):
        others = [other for other in by_size if other != member and parts[other] in best.parts]
        if 0 < len(others) < len(best.parts):
            fewer = fitted(others)
            best = fewer if jury.does_as_well(fewer.verdict, whole.verdict, STRICT) else best
    # Fitted factors follow the noise in a few bags, so they must beat the priors to be used.
    members = np.flatnonzero(priors)
    verdict = jury.judge([np.sum([priors[m] * parts[m].scores for m in members], axis=0)])
    usual = Blend(
        [parts[m] for m in members], replace(verdict, factors=verdict.factors * priors[members])
    )
    stands = usual.size < 2 * best.size and jury.does_as_well(usual.verdict, best.verdict, LENIENT)
    return usual if stands else best
