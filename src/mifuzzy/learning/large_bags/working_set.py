"""Learning from large bags on a few of their instances, and holding the rules to all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning.conditions import Premises, concatenate
from mifuzzy.learning.data.blocks import truths
from mifuzzy.learning.data.packing import PackedBags, pack_bags
from mifuzzy.learning.data.subsampling import NARROWEST, representatives
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags import instance_selection
from mifuzzy.learning.large_bags.top_k import over_bags
from mifuzzy.learning.large_bags.witness_mining import WitnessMiner
from mifuzzy.learning.optimization.losses import fit_head
from mifuzzy.learning.optimization.objectives import Strengths
from mifuzzy.learning.selection.calibration import calibrated_bias
from mifuzzy.learning.selection.rule_base import RuleBase
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import remembered
from mifuzzy.runtime.shards import Shards, open_pass, placing

Result = TypeVar("Result")
RuleGroups = Sequence[tuple[Premises, Strengths]]

AFFORDABLE_VALUES = 2**23  # Data up to this size is learned from whole.
WORKING_VALUES = 2**21
MOST_SCOUTED_BAGS = 512
_FEWEST_KEPT, _MOST_KEPT = 20, 512  # Instances of a bag in the first working set.
_ROUNDS = (0.45, 0.85, 0.95, 1.0)  # Where each starts and ends, as a share of the fit.
_CLOSE = 0.03  # A change in mean loss, from the working set to whole bags, that does not matter.


@dataclass(frozen=True, eq=False)
class Learned(Generic[Result]):
    """What a learner made, and the packed bags that it had.

    Attributes
    ----------
    bags : the bags, with at least every instance that is a witness of a rule
    pooled : (1, rules, packed bags), distances of whole bags; None if it had them whole
    """

    result: Result
    packed: PackedBags
    bags: Bags
    pooled: NDArray[np.float32] | None = None


def learn_in_rounds(
    data: TrainingSet,
    learn: Callable[[PackedBags], Result],
    rules_of: Callable[[Result], RuleGroups],
) -> Learned[Result]:
    """Run a learner on bags of any size. `rules_of` gives the rules of the model that it keeps.

    Large bags are thinned to a working set. Rules that do otherwise on the whole bags have their
    true witnesses added to it, and are learned again.
    """
    quota = working_size(data.bags)
    if quota is None:
        return _learn(data, learn)
    shards, outcomes = open_pass(data.bags, data.n_jobs), []
    with progress.stage(0, _ROUNDS[0]):
        kept = _first_working_set(data, shards, quota)
    for start, stop in pairwise(_ROUNDS):
        middle = start + 0.7 * (stop - start)
        # A working set is too small to gain from a cluster.
        with progress.stage(start, middle), placing(None):
            learned = _learn(replace(data, bags=data.bags.thinned(kept)), learn)
        packed, groups = learned.packed, rules_of(learned.result)
        premises = packed.scaling.rounded(concatenate([each for each, _ in groups]))
        with progress.stage(middle, stop, "checking the rules on whole bags"):
            witnesses, pooled = _fire(shards, packed, premises, quota)
        kept = list(map(np.union1d, kept, witnesses))
        hoped, real = (_loss(packed, groups, each) for each in (packed.pooled(premises), pooled))
        outcomes.append((real, replace(learned, bags=data.bags.thinned(kept), pooled=pooled)))
        outcomes = [min(outcomes, key=lambda outcome: outcome[0])]
        if abs(real - hoped) <= _CLOSE:
            break
    progress.report(1)
    return outcomes[0][1]


def working_size(bags: Bags) -> int | None:
    """Return how many instances of each bag to start from, or None to take them all."""
    width = max(bags.n_features, NARROWEST)
    if bags.n_instances * width <= AFFORDABLE_VALUES or bags.n_instances == len(bags):
        return None
    quota = int(np.clip(WORKING_VALUES // (len(bags) * width), _FEWEST_KEPT, _MOST_KEPT))
    # A subsample holds enough middling bags, and passes that take them one by one would be slow.
    large = 1000 * bags.n_instances / len(bags) * width > AFFORDABLE_VALUES
    if large and bags.n_instances > 3 * np.minimum(bags.sizes, quota).sum():
        return quota
    return _MOST_KEPT if bags.sizes.max() > 16 * _MOST_KEPT else None


def true_of_whole_bags(learned: Learned) -> RuleBase:
    """Return the rules with the weights that give whole bags what the working set was given.

    That keeps the learner's own stacking and calibration wherever the two agree.
    """
    rules, packed = learned.result, learned.packed
    if learned.pooled is None:
        return rules
    scores = rules.head.scores(packed.strengths(rules.premises))[0]
    intended, strengths = packed.loss.expected(scores).astype(np.float32), truths(learned.pooled)
    head = fit_head(strengths, intended, packed.weights[-1:], packed.loss, 1e-3)
    # A rule that kept its sign keeps to any monotonic constraint, and to its own class.
    weights = np.where(head.weights[0] * rules.weights > 0, head.weights[0], 0).astype(np.float64)
    bias = calibrated_bias(packed, weights @ strengths[0])
    return replace(rules, weights=weights, bias=bias)


def _learn(data: TrainingSet, learn: Callable[[PackedBags], Result]) -> Learned[Result]:
    with progress.stage(0, 0.05, "reading the data"):
        packed = pack_bags(data)
    with progress.stage(0.05, 1):
        return Learned(learn(packed), packed, data.bags)


def _first_working_set(data: TrainingSet, shards: Shards, quota: int) -> list[NDArray]:
    """Return each bag's positions: those that scouting picks, and then random ones."""
    bags, labels, random = data.bags, data.targets, np.random.default_rng([data.seed, 1])
    if data.classes is None:
        strata, targets = np.zeros(len(bags), np.int64), np.array([labels, -labels])
    else:
        strata, targets = labels, 1.0 * (labels == np.arange(len(data.classes))[:, None])
    order, scouted = random.permutation(len(bags)), np.zeros(len(bags), bool)
    scouted[order[representatives(strata[order], MOST_SCOUTED_BAGS)]] = True
    folds = (order if data.groups is None else order[data.groups]) % instance_selection.N_FOLDS
    picks, convinced = instance_selection.pick_instances(
        bags, shards, quota, targets, folds, scouted
    )
    quota = min(quota, 2 * _FEWEST_KEPT) if convinced else quota  # More would dilute the concept.
    kept = []
    for size, own in zip(bags.sizes.tolist(), map(np.unique, picks), strict=True):
        drawn = random.choice(size, min(size, quota), replace=False)
        kept.append(
            np.union1d(own, drawn[~np.isin(drawn, own)][: max(quota - len(own), quota // 5)])
        )
    return kept


def _fire(
    shards: Shards, packed: PackedBags, premises: Premises, quota: int
) -> tuple[NDArray, NDArray]:
    """Return every bag's true witnesses, and the pooled distances of the packed bags."""
    rules, count = WitnessMiner.of(premises, packed.scaling), quota // (2 * premises.shape[1])
    witnesses, pooled = remembered(
        partial(over_bags, shards, rules.fire, max(count, 1)), *premises.conditions
    )
    return witnesses, np.ascontiguousarray(pooled[packed.order].T[None])


def _loss(packed: PackedBags, groups: RuleGroups, pooled: NDArray) -> float:
    """Return the mean loss of the head that best fits these pooled distances."""
    parts = np.split(pooled, np.cumsum([each.shape[1] for each, _ in groups])[:-1], axis=1)
    inputs = np.hstack([how.forward(part) for (_, how), part in zip(groups, parts, strict=True)])
    inputs /= inputs.std(axis=2, keepdims=True) + np.float32(1e-3)
    targets, weights = packed.targets, packed.weights[-1:]
    head = fit_head(inputs, targets, weights, packed.loss, 1.0)
    return float((packed.loss.values(head.scores(inputs), targets) * weights).mean())
