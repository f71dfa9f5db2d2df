"""Finding, before there are any rules, the instances of large bags that may carry their labels.

A concept in one instance of a thousand is in no random sample, but it moves its bag's mean a
little. A scorer is a weighted sum of the features and their squares, fitted so that bag means
predict the labels. The instances that it scores highest are richer in the concept, so their means
fit a better scorer, and so on. Each bag is scored by scorers fitted without it: otherwise a scorer
could pick out noise that only looks like a concept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning.initialization.linear import ridge_slopes
from mifuzzy.learning.large_bags.bag_statistics import BagStatistics
from mifuzzy.learning.large_bags.density_ratio import MOST_FEATURES, density_ratio_peaks
from mifuzzy.learning.large_bags.top_k import over_bags
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import Arrays, remembered
from mifuzzy.runtime.shards import Shards

N_FOLDS = 8
_MOST_PASSES = 6
_CONVINCING = 0.9  # A correlation with the labels at which a scorer needs no more passes.
_LEAST_GAIN = 0.02
_PLACES = 4


class Scorers(NamedTuple):
    """Weights (scorers, folds, 2 * features), and the row of the targets that each speaks for."""

    weights: NDArray[np.float32]
    owners: NDArray[np.int64]


def pick_instances(
    bags: Bags, shards: Shards, quota: int, targets: NDArray, folds: NDArray, scouted: NDArray
) -> tuple[NDArray[np.int64], bool]:
    """Pick the instances that stand out, and those that scorers rank highest.

    `targets` (rows, bags) has a row for each class, or for each direction of a number. Scorers are
    fitted to the bags in the mask `scouted`. Returns positions (bags, picks), and whether a scorer
    convincingly tells the labels.
    """
    statistics = BagStatistics.of(bags, quota)
    with progress.stage(0, 0.25, "reading the data"):
        outliers, means, far_means = remembered(
            partial(over_bags, shards, statistics.survey, scouted), "survey"
        )
    scout = _Scout(shards, statistics, np.where(scouted, folds, -1), targets[:, scouted], means)
    with progress.stage(0.25, 0.25 + 0.75 * scouted.mean(), "looking for telling instances"):
        prototypes = partial(_prototypes, bags, statistics, targets, folds)
        weights, leaders, convinced = scout.best_scorers([means, far_means - means], prototypes)
    if not scouted.all():
        with progress.stage(0.25 + 0.75 * scouted.mean(), 1, "looking for telling instances"):
            (leaders,) = remembered(
                partial(over_bags, shards, statistics.scorer, weights, folds, False), weights
            )
    # The best scorer has most of the picks, and the others share the rest.
    others = leaders[:, 1:, : max(1, statistics.count // (2 * len(weights)))]
    return np.hstack([leaders[:, 0], others.reshape(len(leaders), -1), outliers]), convinced


def _prototypes(
    bags: Bags, statistics: BagStatistics, targets: NDArray, folds: NDArray
) -> list[Scorers]:
    """Return scorers that score nearness to the places where a class crowds together."""
    scorers, random = [], np.random.default_rng(folds[:64])
    for row, values in enumerate(targets if bags.n_features <= MOST_FEATURES else ()):
        places = density_ratio_peaks(bags, statistics, values > values.mean(), _PLACES, random)
        weights = _unit(np.hstack([2 * places, -np.ones_like(places)]))
        scorers.append(Scorers(np.repeat(weights[:, None], N_FOLDS, 1), np.full(len(places), row)))
    return scorers


@dataclass(frozen=True, eq=False)
class _Scout:
    """`targets` and `means` are of the scouted bags. The others have -1 in `all_folds`."""

    shards: Shards
    statistics: BagStatistics
    all_folds: NDArray
    targets: NDArray
    means: NDArray

    @property
    def folds(self) -> NDArray:
        return self.all_folds[self.all_folds >= 0]

    def best_scorers(
        self, views: list[NDArray], others: Callable[[], list[Scorers]]
    ) -> tuple[NDArray, NDArray, bool]:
        """Start from each view of the bags, and try `others` too if that is not enough.

        Returns the best scorers' weights, best first, their leaders (bags, scorers, count), and
        whether they convince.
        """
        rows = range(len(self.targets))
        scorers = _joined([self._fit(view, row) for row in rows for view in views])
        tried, best = [], np.zeros(len(rows))
        for done in range(_MOST_PASSES):
            with progress.stage(1 - 0.6**done, 1 - 0.6 ** (done + 1)):
                leaders, merits, *better = remembered(partial(self._try, scorers), *scorers)
            tried.append((*scorers, leaders, merits))
            before = best.copy()
            np.maximum.at(best, scorers.owners, merits)
            # One class may be marked by nothing but the lack of the others' concepts.
            convinced = bool(np.sort(best)[1] >= _CONVINCING)
            if convinced or (done and (best - before).max() < _LEAST_GAIN):
                break
            scorers = _joined([Scorers(*better), *([] if done else others())])
        weights, owners, leaders, merits = map(np.concatenate, zip(*tried, strict=True))
        order = np.argsort(-merits, kind="stable")
        chosen = order[np.union1d([0, 1], np.unique(owners[order], return_index=True)[1])]
        return weights[chosen], leaders[chosen].swapaxes(0, 1), convinced

    def _try(self, scorers: Scorers) -> Arrays:
        """Return the scorers' leaders (scorers, bags, count), their merits, and better scorers."""
        leaders, means = over_bags(
            self.shards, self.statistics.scorer, scorers.weights, self.all_folds, True
        )
        with np.errstate(all="ignore"):
            means -= self.means[:, None]  # What a whole bag shares says nothing of its instances.
            merits = np.array(
                [
                    self._correlation(np.vecdot(means[:, scorer], weights[self.folds]), row)
                    for scorer, (weights, row) in enumerate(zip(*scorers, strict=True))
                ]
            )
        better = []
        for row in range(len(self.targets)):
            own = np.flatnonzero(scorers.owners == row)
            for scorer in own[np.argsort(-merits[own])][: 2 if len(self.targets) == 2 else 1]:
                better.append(self._fit(means[:, scorer], row, scorers.weights[scorer]))
        return leaders.swapaxes(0, 1), merits, *_joined(better)

    def _fit(self, means: NDArray, row: int, before: NDArray | float = 0.0) -> Scorers:
        """Fit a dense scorer and a sparse one. Ridge regression discounts how all bags vary."""
        means = np.nan_to_num(means).clip(-1e6, 1e6)
        spreads = means.std(axis=0)
        spreads += 0.1 * spreads.mean() + 1e-12
        columns = (means - means.mean(axis=0)) / spreads
        seen, targets = 1.0 * (self.folds != np.arange(N_FOLDS)[:, None]), self.targets[row, None]
        dense = np.vstack(
            [ridge_slopes(columns.T, targets, own if own.any() else own + 1, 1.0) for own in seen]
        )
        sizes = np.abs(dense)
        floor = np.minimum(4 * np.median(sizes, axis=1), sizes.max(axis=1) / 2)[:, None]
        fitted = _unit(np.stack([dense, np.sign(dense) * np.maximum(sizes - floor, 0)]) / spreads)
        # TopK of every class lie in the old scorer's direction, so the fit itself lacks it.
        return Scorers(_unit(fitted + before / 2), np.full(2, row))

    def _correlation(self, heights: NDArray, row: int) -> float:
        """Correlate with a row of the targets within folds, since each has a scorer of its own."""
        folds, counts = self.folds, np.maximum(np.bincount(self.folds), 1)
        a, b = (x - (np.bincount(folds, x) / counts)[folds] for x in (heights, self.targets[row]))
        return float(np.nan_to_num(a @ b / np.sqrt((a @ a) * (b @ b))))


def _joined(parts: list[Scorers]) -> Scorers:
    return Scorers(*map(np.concatenate, zip(*parts, strict=True)))


def _unit(weights: NDArray) -> NDArray[np.float32]:
    return (weights / (np.linalg.norm(weights, axis=-1, keepdims=True) + 1e-30)).astype(np.float32)
