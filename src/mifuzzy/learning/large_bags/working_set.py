"""Learning from large bags on a few of their instances, and holding the rules to all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import AVERAGE, Premises, concatenate
from mifuzzy.learning.data.blocks import truths
from mifuzzy.learning.data.packing import PackedBags, pack_bags
from mifuzzy.learning.data.subsampling import NARROWEST
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.instance_labels import (
    Describer,
    concepts_from_instances,
    needless_columns,
)
from mifuzzy.learning.large_bags.instance_selection import Selection, select_instances
from mifuzzy.learning.large_bags.screening import pack_without
from mifuzzy.learning.large_bags.top_k import over_bags
from mifuzzy.learning.large_bags.witness_mining import WitnessMiner
from mifuzzy.learning.losses import fit_head
from mifuzzy.learning.optimization.objectives import Strengths
from mifuzzy.learning.selection.calibration import calibrated_bias
from mifuzzy.learning.selection.rule_base import RuleBase
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import remembered
from mifuzzy.runtime.shards import Shards, open_pass, placing

RuleGroups = Sequence[tuple[Premises, Strengths]]

# Data within both of these sizes is learned from whole.
AFFORDABLE_VALUES, _AFFORDABLE_INSTANCES = 2**23, 2**16
WORKING_VALUES = 2**21
_FEWEST_KEPT, _MOST_KEPT = 20, 512  # Instances of a bag in the first working set.
_ENOUGH_KEPT = 128  # For a fair sample. Bags are thinned only if they are far larger.
_MOST_LEADING, _GAPS_KEPT = 16, 2
_ROUNDS = (0.0, 0.7, 0.9, 1.0)  # Where each starts and ends, as a share of their time.


@dataclass(frozen=True, eq=False)
class Learned[Result]:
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


def learn_in_rounds[Result](
    data: TrainingSet,
    learn: Callable[[PackedBags], Result],
    rules_of: Callable[[Result], RuleGroups],
    describe: Describer | None = None,
) -> Learned[Result]:
    """Run a learner on bags of any size. `rules_of` gives the rules of the model that it keeps.

    Large bags are thinned to a working set. Rules that do otherwise on the whole bags have their
    true witnesses added to it, and are learned again. Before that, `describe` may learn concepts
    from single instances, and if those leave little to explain, they are the result.
    """
    quota = working_size(data.bags)
    if quota is None:
        return _learn(data, pack_bags, learn)
    shards, random = open_pass(data.bags, data.n_jobs), np.random.default_rng([data.seed, 1])
    with progress.stage(0, 0.35):
        selection = select_instances(data, shards, random)
    with progress.stage(0.35, 0.5):
        found = describe and concepts_from_instances(data, shards, selection, describe, random)
    outcomes: list[tuple[float, Learned]] = []
    if found:
        groups = rules_of([found.description])  # type: ignore[arg-type]
        loss = _loss(found.packed, groups, found.packed.pooled(found.description.models.premises))
        outcomes.append((loss, Learned([found.description], found.packed, found.bags)))
    if not (found and found.suffices):
        with progress.stage(0.5, 0.55):
            kept = _first_working_set(data.bags, shards, selection, quota, random)
        with progress.stage(0.55, 1):
            pack = partial(pack_without, idle=needless_columns(data, selection, random))
            fair, run = bool(selection.collective), partial(_learn, pack=pack, learn=learn)
            outcomes.append(_on_working_set(data, shards, kept, quota, fair, run, rules_of))
    progress.report(1)
    return min(outcomes, key=itemgetter(0))[1]


def _on_working_set[Result](
    data: TrainingSet,
    shards: Shards,
    kept: list[NDArray],
    quota: int,
    is_fair: bool,
    learn: Callable[[TrainingSet], Learned[Result]],
    rules_of: Callable[[Result], RuleGroups],
) -> tuple[float, Learned[Result]]:
    """Return the round whose rules have the least loss on whole bags, after that loss."""
    outcomes: list[tuple[float, Learned[Result]]] = []
    for start, stop in pairwise(_ROUNDS):
        middle = start + 0.7 * (stop - start)
        # A working set is too small to gain from a cluster.
        with progress.stage(start, middle), placing(None):
            learned = learn(replace(data, bags=data.bags.thinned(kept)))
        packed, groups = learned.packed, rules_of(learned.result)
        premises = packed.scaling.rounded(concatenate([each for each, _ in groups]))
        with progress.stage(middle, stop, "checking the rules on whole bags"):
            if is_fair and isinstance(learned.result, RuleBase):
                return 0.0, _on_average(learned, shards)
            witnesses, pooled = _fire(shards, packed, premises, quota)
        kept = list(map(np.union1d, kept, witnesses, strict=True))
        hoped, real = (_loss(packed, groups, each) for each in (packed.pooled(premises), pooled))
        outcomes.append((real, replace(learned, bags=data.bags.thinned(kept), pooled=pooled)))
        outcomes = [min(outcomes, key=itemgetter(0))]
        if abs(real - hoped) <= defaults.CLOSE_LOSS:
            break
    return outcomes[0]


def working_size(bags: Bags) -> int | None:
    """Return how many instances of each bag to start from, or None to take them all."""
    width = max(bags.n_features, NARROWEST)
    affordable = min(AFFORDABLE_VALUES // width, _AFFORDABLE_INSTANCES)
    if bags.n_instances <= affordable or bags.n_instances == len(bags):
        return None
    quota = int(np.clip(WORKING_VALUES // (len(bags) * width), _FEWEST_KEPT, _MOST_KEPT))
    # A subsample holds enough middling bags, and passes that take them one by one would be slow.
    large = 1000 * bags.n_instances / len(bags) * width > AFFORDABLE_VALUES
    if large and bags.n_instances > 3 * np.minimum(bags.sizes, min(quota, _ENOUGH_KEPT)).sum():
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
    intended = packed.loss.expected(scores).astype(np.float32)
    return _reweighted(rules, packed, learned.pooled, intended, 0.1)


def _reweighted(
    rules: RuleBase, packed: PackedBags, pooled: NDArray, targets: NDArray, ridge: float
) -> RuleBase:
    """Fit weights that keep their signs, and so any monotonic constraint and their own class."""
    strengths, voters = truths(pooled), rules.weights != 0
    spreads = strengths.std(axis=2, keepdims=True) + np.float32(1e-4)
    while True:
        head = fit_head(
            strengths / spreads, targets, packed.weights[-1:], packed.loss, ridge, voters
        )
        weights = np.where(voters, head.weights[0] / spreads[0].T, 0).astype(np.float64)
        if not (against := weights * rules.weights < 0).any():
            break
        voters = voters & ~against
    used = voters.any(axis=0) if voters.any() else np.arange(len(voters.T)) == 0
    bias = calibrated_bias(packed, weights @ strengths[0])
    return replace(rules, premises=rules.premises[:, used], weights=weights[:, used], bias=bias)


def _on_average(learned: Learned, shards: Shards) -> Learned:
    """Have rules that were learned on a fair sample speak of their bags on average."""
    packed, premises = learned.packed, learned.result.premises.with_quantifiers(AVERAGE)
    rules, pooled = (
        replace(learned.result, premises=premises),
        _fire(shards, packed, premises, 0)[1],
    )
    return replace(learned, result=_reweighted(rules, packed, pooled, packed.targets, 1.0))


def _learn[Result](
    data: TrainingSet,
    pack: Callable[[TrainingSet], PackedBags],
    learn: Callable[[PackedBags], Result],
) -> Learned[Result]:
    with progress.stage(0, 0.05, "reading the data"):
        packed = pack(data)
    with progress.stage(0.05, 1):
        return Learned(learn(packed), packed, data.bags)


def _first_working_set(
    bags: Bags, shards: Shards, selection: Selection, quota: int, random: Generator
) -> list[NDArray]:
    """Return each bag's positions: those that were selected, and then random ones."""
    holders, gaps = selection.one_gap_a_column
    gappy = [gaps[holders == bag] for bag in range(len(bags))]
    if selection.collective:
        sample = selection.fair_sample(shards, min(quota, _ENOUGH_KEPT))
        return [*map(np.union1d, sample, gappy, strict=True)]
    leading = selection.leading(shards, min(quota // 2, _MOST_LEADING))
    # A gap that is too rare to have a flag may still be the mark of its bag.
    picks = np.hstack([leading, np.sort(selection.gaps)[:, -_GAPS_KEPT:]])
    quota = min(quota, 2 * _FEWEST_KEPT) if selection.convincing else quota  # More would dilute.
    kept = []
    for bag, size in enumerate(bags.sizes.tolist()):
        own = np.setdiff1d(np.append(picks[bag], gappy[bag]), -1)
        drawn = random.choice(size, min(size, quota), replace=False)
        drawn = drawn[~np.isin(drawn, own)][: max(quota - len(own), quota // 5)]
        kept.append(np.union1d(own, drawn))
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
