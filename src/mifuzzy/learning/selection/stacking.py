"""The smallest stack of rule bases that does as well on held-out bags as all of them together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mifuzzy.learning import defaults
from mifuzzy.learning.optimization.models import Models
from mifuzzy.learning.selection.base_learners import BaseLearners
from mifuzzy.learning.selection.calibration import Calibration
from mifuzzy.learning.selection.holdout import STRICT, Holdout
from mifuzzy.runtime import progress

# In order: the cheap ones that set a mark for the searches to beat come first.
BASE_LEARNERS: dict[str, tuple[str, Callable[[BaseLearners], Models | None]]] = {
    "linear": ("weighing all features together", BaseLearners.linear),
    "single": ("learning single conditions", BaseLearners.single),
    "instances": ("learning rules around instances", BaseLearners.from_instances),
    "narrow": ("searching for narrow concepts", BaseLearners.narrow),
    "counting": ("counting instances", BaseLearners.counting),
    "stepwise": ("mending rules step by step", BaseLearners.stepwise),
    "ordinary": ("learning what is ordinary", BaseLearners.ordinary),
    "witnesses": ("looking for witnesses", BaseLearners.witnesses),
}


class Stack(NamedTuple):
    """Rule bases, whose scores are added after `validation.factors` multiply them."""

    parts: list[Models]
    validation: Calibration


def learn_each(learners: BaseLearners) -> dict[str, Models]:
    """Run the base learners, until nothing is left to explain."""
    holdout, found, perfect = learners.holdout, {}, False
    for done, (name, (stage, learn)) in enumerate(BASE_LEARNERS.items()):
        if learners.packed.n_models == 1 and name not in defaults.STACKING_PRIORS:
            continue  # With nothing held out, only the priors can choose.
        if perfect and name not in ("narrow", "counting", "stepwise"):
            continue  # Only a shorter way to say the same could help.
        with progress.stage(done / len(BASE_LEARNERS), (done + 1) / len(BASE_LEARNERS), stage):
            models = learn(learners)
        if models is not None:
            found[name] = models
            learners.rival = holdout.validate(holdout.best([*found.values()]))
            if holdout.is_perfect(models):
                perfect = True
                if name in ("narrow", "counting"):
                    break
    return found


def smallest_stack(
    holdout: Holdout, found: dict[str, Models], standard_errors: float = STRICT
) -> Stack:
    """Weigh the rule bases on held-out bags, then leave out those that are not missed."""
    first = holdout.best([*found.values()])
    # The leader has a prior. So has a kind that usually helps, unless it is clearly behind here.
    priors = {
        name: max(defaults.STACKING_PRIORS.get(name, 0), defaults.LEADER_PRIOR * (models is first))
        for name, models in found.items()
        if not holdout.is_beaten(holdout.validate(models), holdout.validate(first))
    }

    def stacked(names: list[str]) -> tuple[list[str], Calibration]:
        if len(names) == 1:
            return names, holdout.validate(found[names[0]])
        prior = np.array([priors.get(name, 0) for name in names])
        own = holdout.calibrate([found[n].scores for n in names], prior, defaults.STACKING_RIDGE)
        used = np.flatnonzero(own.factors > 1e-3)
        if len(used) < 2:
            return stacked([names[own.factors.argmax()]])
        return [names[i] for i in used], own._replace(factors=own.factors[used])

    by_size = sorted(found, key=lambda name: found[name].size)
    best = whole = stacked(by_size)
    for one in (stacked([name]) for name in by_size):
        if holdout.does_as_well(one[1], whole[1], standard_errors):
            best = one
            break
    for name in sorted(found, key=lambda name: (priors.get(name, 0) > 0, -found[name].size)):
        if name in best[0] and len(best[0]) > 1:
            fewer = stacked([other for other in best[0] if other != name])
            best = fewer if holdout.does_as_well(fewer[1], whole[1], standard_errors) else best
    return Stack([found[name] for name in best[0]], best[1])
