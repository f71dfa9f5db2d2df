"""Finding, before there are any rules, the instances of large bags that may carry their labels.

A concept in one instance of a thousand is in no random sample, but it moves its bag's mean a
little. A probe is a weighted sum of the features and their squares, fitted so that bag means
predict the labels. The instances that it scores highest are richer in the concept, so their means
fit a better probe, and so on. Each bag is scored by probes fitted without it: otherwise a probe
could pick out noise that only looks like a concept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning.crowding import MOST_FEATURES, crowded_places
from mifuzzy.learning.leaders import over_bags
from mifuzzy.learning.surveying import Surveyor
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import Arrays, remembered
from mifuzzy.runtime.shards import Shards

N_FOLDS = 8
_MOST_PASSES = 6
_CONVINCING = 0.9  # A correlation with the labels at which a probe needs no more passes.
_LEAST_GAIN = 0.02
_PLACES = 4


class Probes(NamedTuple):
    """Weights (probes, folds, 2 * features), and the row of the targets that each speaks for."""

    weights: NDArray[np.float32]
    owners: NDArray[np.int64]


def pick_instances(
    bags: Bags, shards: Shards, quota: int, targets: NDArray, folds: NDArray, scouted: NDArray
) -> tuple[NDArray[np.int64], bool]:
    """Pick the instances that stand out, and those that probes rank highest.

    `targets` (rows, bags) has a row for each class, or for each direction of a number. Probes are
    fitted to the bags in the mask `scouted`. Returns positions (bags, picks), and whether a probe
    convincingly tells the labels.
    """
    surveyor = Surveyor.of(bags, quota)
    with progress.stage(0, 0.25, "reading the data"):
        outliers, means, far_means = remembered(
            partial(over_bags, shards, surveyor.survey, scouted), "survey"
        )
    scout = _Scout(shards, surveyor, np.where(scouted, folds, -1), targets[:, scouted], means)
    with progress.stage(0.25, 0.25 + 0.75 * scouted.mean(), "looking for telling instances"):
        prototypes = partial(_prototypes, bags, surveyor, targets, folds)
        weights, leaders, convinced = scout.best_probes([means, far_means - means], prototypes)
    if not scouted.all():
        with progress.stage(0.25 + 0.75 * scouted.mean(), 1, "looking for telling instances"):
            (leaders,) = remembered(
                partial(over_bags, shards, surveyor.probe, weights, folds, False), weights
            )
    # The best probe has most of the picks, and the others share the rest.
    others = leaders[:, 1:, : max(1, surveyor.count // (2 * len(weights)))]
    return np.hstack([leaders[:, 0], others.reshape(len(leaders), -1), outliers]), convinced


def _prototypes(bags: Bags, surveyor: Surveyor, targets: NDArray, folds: NDArray) -> list[Probes]:
    """Return probes that score nearness to the places where a class crowds together."""
    probes, random = [], np.random.default_rng(folds[:64])
    for row, values in enumerate(targets if bags.n_features <= MOST_FEATURES else ()):
        places = crowded_places(bags, surveyor, values > values.mean(), _PLACES, random)
        weights = _unit(np.hstack([2 * places, -np.ones_like(places)]))
        probes.append(Probes(np.repeat(weights[:, None], N_FOLDS, 1), np.full(len(places), row)))
    return probes


@dataclass(frozen=True, eq=False)
class _Scout:
    """`targets` and `means` are of the scouted bags. The others have -1 in `all_folds`."""

    shards: Shards
    surveyor: Surveyor
    all_folds: NDArray
    targets: NDArray
    means: NDArray

    @property
    def folds(self) -> NDArray:
        return self.all_folds[self.all_folds >= 0]

    def best_probes(
        self, views: list[NDArray], others: Callable[[], list[Probes]]
    ) -> tuple[NDArray, NDArray, bool]:
        """Start from each view of the bags, and try `others` too if that is not enough.

        Returns the best probes' weights, best first, their leaders (bags, probes, count), and
        whether they convince.
        """
        rows = range(len(self.targets))
        probes = _joined([self._fit(view, row) for row in rows for view in views])
        tried, best = [], np.zeros(len(rows))
        for done in range(_MOST_PASSES):
            with progress.stage(1 - 0.6**done, 1 - 0.6 ** (done + 1)):
                leaders, merits, *better = remembered(partial(self._try, probes), *probes)
            tried.append((*probes, leaders, merits))
            before = best.copy()
            np.maximum.at(best, probes.owners, merits)
            # One class may be marked by nothing but the lack of the others' concepts.
            convinced = bool(np.sort(best)[1] >= _CONVINCING)
            if convinced or (done and (best - before).max() < _LEAST_GAIN):
                break
            probes = _joined([Probes(*better), *([] if done else others())])
        weights, owners, leaders, merits = map(np.concatenate, zip(*tried, strict=True))
        order = np.argsort(-merits, kind="stable")
        chosen = order[np.union1d([0, 1], np.unique(owners[order], return_index=True)[1])]
        return weights[chosen], leaders[chosen].swapaxes(0, 1), convinced

    def _try(self, probes: Probes) -> Arrays:
        """Return the probes' leaders (probes, bags, count), their merits, and better probes."""
        leaders, means = over_bags(
            self.shards, self.surveyor.probe, probes.weights, self.all_folds, True
        )
        with np.errstate(all="ignore"):
            means -= self.means[:, None]  # What a whole bag shares says nothing of its instances.
            merits = np.array(
                [
                    self._correlation(np.vecdot(means[:, probe], weights[self.folds]), row)
                    for probe, (weights, row) in enumerate(zip(*probes, strict=True))
                ]
            )
        better = []
        for row in range(len(self.targets)):
            own = np.flatnonzero(probes.owners == row)
            for probe in own[np.argsort(-merits[own])][: 2 if len(self.targets) == 2 else 1]:
                better.append(self._fit(means[:, probe], row, probes.weights[probe]))
        return leaders.swapaxes(0, 1), merits, *_joined(better)

    def _fit(self, means: NDArray, row: int, before: NDArray | float = 0.0) -> Probes:
        """Fit a dense probe and a sparse one. Ridge regression discounts how all bags vary."""
        means = np.nan_to_num(means).clip(-1e6, 1e6)
        spreads = means.std(axis=0)
        spreads += 0.1 * spreads.mean() + 1e-12
        columns = (means - means.mean(axis=0)) / spreads
        products, dense = columns @ columns.T, np.zeros((N_FOLDS, means.shape[1]))
        for fold, weights in enumerate(dense):
            seen = np.flatnonzero(self.folds != fold)
            if len(seen) > 1:
                gram, targets = products[np.ix_(seen, seen)].astype(float), self.targets[row, seen]
                gram -= gram.mean(axis=0)
                gram -= gram.mean(axis=1, keepdims=True)
                gram += (gram.trace() / len(seen) + 1e-6) * np.eye(len(seen))
                weights[:] = np.linalg.solve(gram, targets - targets.mean()) @ columns[seen]
        sizes = np.abs(dense)
        floor = np.minimum(4 * np.median(sizes, axis=1), sizes.max(axis=1) / 2)[:, None]
        fitted = _unit(np.stack([dense, np.sign(dense) * np.maximum(sizes - floor, 0)]) / spreads)
        # Leaders of every class lie in the old probe's direction, so the fit itself lacks it.
        return Probes(_unit(fitted + before / 2), np.full(2, row))

    def _correlation(self, heights: NDArray, row: int) -> float:
        """Correlate with a row of the targets within folds, since each has a probe of its own."""
        folds, counts = self.folds, np.maximum(np.bincount(self.folds), 1)
        a, b = (x - (np.bincount(folds, x) / counts)[folds] for x in (heights, self.targets[row]))
        return float(np.nan_to_num(a @ b / np.sqrt((a @ a) * (b @ b))))


def _joined(parts: list[Probes]) -> Probes:
    return Probes(*map(np.concatenate, zip(*parts, strict=True)))


def _unit(weights: NDArray) -> NDArray[np.float32]:
    return (weights / (np.linalg.norm(weights, axis=-1, keepdims=True) + 1e-30)).astype(np.float32)
