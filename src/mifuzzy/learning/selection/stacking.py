"""The smallest stack of rule bases that does as well on held-out bags as all of them together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mifuzzy.learning import defaults
from mifuzzy.learning.optimization.models import Models
from mifuzzy.learning.selection.base_learners import BaseLearners
from mifuzzy.learning.selection.calibration import Calibration
from mifuzzy.learning.selection.holdout import RACING, STRICT, Holdout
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


def smallest_stack(holdout: Holdout, found: dict[str, Models]) -> Stack:
    """Weigh the rule bases on held-out bags, then leave out those that are not missed."""

    # A kind that usually helps has a prior, unless on this data it is clearly behind.
    first = holdout.best([*found.values()])
    leader = holdout.validate(first)

    def is_behind(own: Calibration) -> bool:
        weak = holdout.explained(own) < defaults.SHARE_FOR_PRIOR * holdout.explained(leader)
        return not holdout.does_as_well(own, leader, 0.0 if weak else RACING)

    usual = {
        name: prior
        for name, prior in defaults.STACKING_PRIORS.items()
        if name in found and not is_behind(holdout.validate(found[name]))
    }

    def stacked(names: list[str]) -> tuple[list[str], Calibration]:
        if len(names) == 1:
            return names, holdout.validate(found[names[0]])
        # With none of the usual kinds in the lead, the leader is what the factors are drawn to.
        priors = np.array([usual.get(n, float(not usual and found[n] is first)) for n in names])
        own = holdout.calibrate([found[n].scores for n in names], priors, defaults.STACKING_RIDGE)
        used = np.flatnonzero(own.factors > 1e-3)
        if len(used) < 2:
            return stacked([names[own.factors.argmax()]])
        return [names[i] for i in used], own._replace(factors=own.factors[used])

    by_size = sorted(found, key=lambda name: found[name].size)
    best = whole = stacked(by_size)
    for one in (stacked([name]) for name in by_size):
        if holdout.does_as_well(one[1], whole[1], STRICT):
            best = one
            break
    for name in sorted(found, key=lambda name: (name in usual, -found[name].size)):
        if name in best[0] and len(best[0]) > 1:
            fewer = stacked([other for other in best[0] if other != name])
            # Those that usually help stay unless shown to be idle. The others must show their use.
            errors = STRICT if name in usual else 0.0
            best = fewer if holdout.does_as_well(fewer[1], whole[1], errors) else best
    return Stack([found[name] for name in best[0]], best[1])
