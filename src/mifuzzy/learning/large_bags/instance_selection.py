"""Finding, before there are any rules, the instances of large bags that may carry their labels.

A concept in one instance of a thousand is in no random sample, but it moves its bag's mean a
little, which is enough for a rough discriminant. The instances that it scores highest are richer in
the concept, so they fit a better one, and so on. Each bag is scored by discriminants fitted without
it, or they could pick out noise that only looks like a concept.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning import defaults
from mifuzzy.learning.data.subsampling import NARROWEST, representatives
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.bag_statistics import Scorer, evenly_spread, highest, summarise
from mifuzzy.learning.large_bags.discriminant import N_FOLDS, contrasts, fisher_slopes, merit
from mifuzzy.learning.large_bags.features import InstanceFeatures
from mifuzzy.learning.large_bags.pool import SAMPLE, Pool, ranked_pool
from mifuzzy.learning.large_bags.top_k import over_bags
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import remembered
from mifuzzy.runtime.shards import Shards

MOST_POOLED_BAGS = 512
_POOL_VALUES, _FEWEST_IN_POOL = 2**23, 24
_MOST_PASSES = 2  # With more, a fold's labels come back to it through the others' pools.


@dataclass(frozen=True, eq=False)
class Selection:
    """What the passes over large bags found.

    Attributes
    ----------
    pools : one for each class, or each direction of a number, from the bags in the mask `pooled`
    gaps : (bags, features), the position of each column's first gap, or -1
    collective : the discriminants of the means, if those tell the labels better than any few
        instances do, and otherwise none
    """

    pools: list[Pool]
    pooled: NDArray[np.bool_]
    folds: NDArray[np.int64]
    gaps: NDArray[np.int32]
    collective: list[Scorer]

    @property
    def convincing(self) -> bool:
        return _convincing([pool.merit for pool in self.pools])

    @property
    def label(self) -> int:
        """The class whose pool tells most."""
        return int(np.argmax([pool.merit for pool in self.pools]))

    @property
    def features(self) -> InstanceFeatures:
        return self.pools[self.label].scorer.features

    @property
    def one_gap_a_column(self) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
        """Bags and positions. A learner must meet a column's gaps, to say what they mean."""
        columns = np.flatnonzero((self.gaps >= 0).any(axis=0))
        holders = (self.gaps[:, columns] >= 0).argmax(axis=0)
        return holders, self.gaps[holders, columns]

    def fair_sample(self, shards: Shards, count: int) -> NDArray[np.int64]:
        """Return about `count` positions in every bag, at even steps through its scores."""
        scorers = self.collective[1:]  # The first is minus the sum of the others, or nearly.
        run = partial(
            over_bags, shards, evenly_spread, scorers, self.folds, -(-count // len(scorers))
        )
        return remembered(run, "fair sample")[0]

    def leading(self, shards: Shards, count: int) -> NDArray[np.int64]:
        """Return about `count` positions in every bag, most of them from the best pools."""
        shares = np.array([max(pool.merit, 0.1) ** 2 for pool in self.pools])
        counts = np.ceil(count * shares / shares.sum()).astype(int)
        if self.pooled.all():
            return np.hstack([*map(Pool.leading, self.pools, counts, strict=True)])
        found = _highest(shards, [pool.scorer for pool in self.pools], self.folds, counts.max())
        return found[:, np.arange(counts.max()) < counts[:, None]]


def select_instances(data: TrainingSet, shards: Shards, random: Generator) -> Selection:
    """Check every number, and pool the instances that tell most about the labels."""
    bags, labels = data.bags, data.targets
    if data.classes is None:
        strata, targets = np.zeros(len(bags), np.int64), np.array([-labels, labels])
    else:
        strata, targets = labels, 1.0 * (labels == np.arange(len(data.classes))[:, None])
    order, pooled = random.permutation(len(bags)), np.zeros(len(bags), bool)
    pooled[order[representatives(strata[order], MOST_POOLED_BAGS)]] = True
    folds = (order if data.groups is None else order[data.groups]) % N_FOLDS
    owners = random.integers(len(bags), size=SAMPLE)
    rows = np.sort(bags.offsets[owners] + random.integers(bags.sizes[owners]))
    sample = random.permutation(bags.take(rows))
    features, own_folds = InstanceFeatures.of(bags, sample), np.where(pooled, folds, -1)
    with progress.stage(0, 0.3, "reading the data"):
        gaps, means = remembered(
            partial(over_bags, shards, summarise, features, own_folds, data.gaps_allowed), rows
        )
    means = means / np.float32(np.sqrt((1 / bags.sizes[pooled]).mean()))
    differences = np.array([contrasts(row[pooled], folds[pooled]) @ means for row in targets])
    slopes = fisher_slopes(differences, features.vectors(sample), means, folds[pooled])
    with progress.stage(0.3, 1, "looking for telling instances"):
        scorers = [Scorer(features, own) for own in slopes]
        pools = _best_pools(bags[pooled], shards, scorers, targets[:, pooled], own_folds, random)
    by_means = [
        merit(np.vecdot(means, own[folds[pooled]])[None], row, folds[pooled])
        for own, row in zip(slopes, targets[:, pooled], strict=True)
    ]
    unexplained = 1 - max(by_means) ** 2, 1 - max(pool.merit for pool in pools) ** 2
    collective = (
        unexplained[0] + defaults.COLLECTIVE_MARGIN < defaults.COLLECTIVE_SHARE * unexplained[1]
    )
    return Selection(pools, pooled, folds, gaps, scorers if collective else [])


def _best_pools(
    bags: Bags,
    shards: Shards,
    scorers: list[Scorer],
    targets: NDArray,
    folds: NDArray,
    random: Generator,
) -> list[Pool]:
    """Fill a pool for each scorer, improve the scorer on it, and repeat unless it convinces."""
    affordable = _POOL_VALUES // (len(bags) * max(bags.n_features, NARROWEST))
    size = int(np.clip(affordable, _FEWEST_IN_POOL, defaults.POOL))
    n_random, own_folds = int(size * defaults.POOL_RANDOM_SHARE), folds[folds >= 0]
    best: list[Pool] = []
    for done in range(_MOST_PASSES):
        with progress.stage(done / _MOST_PASSES, (done + 1) / _MOST_PASSES):
            found = _highest(shards, scorers, folds, size - n_random).swapaxes(0, 1)
        pools: list[Pool] = []
        for row, scorer, own in reversed([*zip(targets, scorers, found, strict=True)]):
            if len(targets) == 2 and pools and pools[0].merit >= defaults.CONVINCING:
                return [pools[0]._replace(merit=0), pools[0]]  # The other class needs no pool.
            pools.insert(0, ranked_pool(bags, row, own_folds, scorer, own, n_random, random))
        best = [
            max(pair, key=lambda pool: pool.merit)
            for pair in zip(best or pools, pools, strict=True)
        ]
        if _convincing([pool.merit for pool in best]):
            break
        scorers = [pool.scorer for pool in pools]
    return best


def _convincing(merits: list[float]) -> bool:
    """One class may be marked by nothing but the lack of the others' concepts."""
    return sorted(merits)[1] >= defaults.CONVINCING


def _highest(shards: Shards, scorers: list[Scorer], folds: NDArray, count: int) -> NDArray:
    run = partial(over_bags, shards, highest, scorers, folds, count)
    return remembered(run, count, *(each.slopes for each in scorers))[0]
