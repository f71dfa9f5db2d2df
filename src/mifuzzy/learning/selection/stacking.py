"""The smallest blend of rule bases that does as well on held-out bags as all of them together."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.optimization.models import Models
from mifuzzy.learning.selection import base_learners
from mifuzzy.learning.selection.calibration import Calibration
from mifuzzy.learning.selection.holdout import STRICT, Holdout
from mifuzzy.runtime import progress

# How firmly the blend's factors are held to their priors: a hundred bags cannot fit them freely.
_PULL = 6.0


class _Family(NamedTuple):
    stage: str
    learn: Callable[..., Models]
    prior: float
    effort: float
    needs_bags: bool = False
    races: bool = False  # It takes the best validation so far, and gives up if far behind.


_FAMILIES = (
    _Family("learning broad rules", base_learners.broad_rules, 0.7, 3),
    _Family("learning short rules", base_learners.short_rules, 0.0, 3),
    _Family("learning single conditions", base_learners.single_conditions, 0.5, 0.5),
    _Family("learning what is ordinary", base_learners.ordinary_rule, 0.0, 0.5, needs_bags=True),
    _Family("weighing all features together", base_learners.linear_rules, 0.0, 0.5),
    _Family("searching for narrow concepts", base_learners.grown_rules, 0.0, 2, races=True),
    _Family(
        "counting instances", base_learners.counting_rules, 0.0, 2, needs_bags=True, races=True
    ),
)


class Blend(NamedTuple):
    """Rule bases, whose scores are added after `validation.factors` multiply them."""

    parts: list[Models]
    validation: Calibration

    @classmethod
    def of(cls, holdout: Holdout, models: Models) -> "Blend":
        return cls([models], holdout.validate(models))


def learn_blend(packed: PackedBags) -> Blend:
    """Learn every family of rules, then leave out those that held-out bags do not miss."""
    chosen = [family for family in _FAMILIES if packed.sizes.max() > 1 or not family.needs_bags]
    chosen = [family for family in chosen if packed.n_graded or family.races or family.prior == 0.5]
    if packed.n_models == 1:  # With nothing held out, only the priors can choose.
        chosen = [family for family in chosen if family.prior]
    marks = np.cumsum([0, *(family.effort for family in chosen)])
    holdout, alone = Holdout(packed), list[Blend]()
    for family, (start, stop) in zip(chosen, pairwise(marks / marks[-1]), strict=True):
        best = min((each.validation for each in alone), key=lambda each: each.loss, default=None)
        with progress.stage(start, stop, family.stage):
            models = family.learn(packed, best) if family.races else family.learn(packed)
        alone.append(Blend.of(holdout, models))
    return _smallest_blend(holdout, alone, np.array([family.prior for family in chosen]))


def _smallest_blend(holdout: Holdout, alone: list[Blend], priors: NDArray) -> Blend:
    parts = [each.parts[0] for each in alone]

    def fitted(members: list[int]) -> Blend:
        if len(members) == 1:
            return alone[members[0]]
        validation = holdout.calibrate(
            [parts[member].scores for member in members], priors[members], _PULL
        )
        used = np.flatnonzero(validation.factors)
        return Blend(
            [parts[members[i]] for i in used], validation._replace(factors=validation.factors[used])
        )

    by_size = sorted(range(len(parts)), key=lambda member: parts[member].size)
    best = whole = fitted(by_size)
    for one in (alone[member] for member in by_size):
        if holdout.does_as_well(one.validation, whole.validation, STRICT):
            return one
    for member in reversed(by_size):
        others = [other for other in by_size if other != member and parts[other] in best.parts]
        if 0 < len(others) < len(best.parts):
            fewer = fitted(others)
            best = (
                fewer if holdout.does_as_well(fewer.validation, whole.validation, STRICT) else best
            )
    return best
