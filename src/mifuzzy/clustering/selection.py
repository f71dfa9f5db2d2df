"""A whole fit of fuzzy c-means: choosing m, the number of clusters and the start."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering import validity
from mifuzzy.clustering.cmeans import TRIAL_TOLERANCE, Run, TooFewRows, best_start, iterate
from mifuzzy.clustering.separation import count_separate_groups
from mifuzzy.clustering.space import Space, Update
from mifuzzy.logic.rounding import round_significant

USUAL_M = 2.0
# Whether more is better, for each index that can choose the number of clusters.
VALIDITY_RISES: dict[str, bool] = {
    "fuzzy_silhouette": True,
    "xie_beni": False,
    "partition_coefficient": True,
    "partition_entropy": False,
}

_SAMPLE_ROWS = 4096
_SAMPLE_ROWS_A_CLUSTER = 64
_SILHOUETTE_ROWS = 512
# Two clusters are one if their centres, as a share of their radius, and their memberships both
# differ by less than this.
_MERGED = 0.2
# The search for the number of clusters tries at least the first, and this many past the best.
_COUNTS_ALWAYS_TRIED, _PATIENCE = 10, 6


@dataclass(frozen=True)
class Settings:
    """The options of a fit. None means chosen from the data.

    A given start is either `centers`, in the space's form, or a `partition` (n_rows, n_clusters).
    """

    n_clusters: int | None
    m: float | None = None
    centers: NDArray | None = None
    partition: NDArray | None = None
    n_init: int = 10
    max_iter: int = 300
    tol: float = 1e-4
    validity: str = "fuzzy_silhouette"
    max_clusters: int = 50
    seed: int = 0
    n_jobs: int | None = None


@dataclass(frozen=True)
class Clustering:
    """A finished fit. `merged` counts the centres that lie on an earlier one."""

    run: Run
    memberships: NDArray
    objective: float
    merged: int
    scores: dict[int, float] = field(default_factory=dict)
    outliers: NDArray = field(default_factory=lambda: np.empty(0, np.intp))

    @property
    def centers(self) -> NDArray:
        return self.run.last.centers


class Search:
    """One fit's choices. They are made on a sample, so that only the last run reads every row."""

    def __init__(self, space: Space, settings: Settings) -> None:
        self.space, self.settings = space, settings
        self._random = np.random.default_rng(settings.seed)

    def fit(self) -> Clustering:
        """Run fuzzy c-means. An m that is not given is lowered until no centres merge."""
        n_clusters = self.settings.n_clusters
        scores: dict[int, float] = {}
        if n_clusters is None:
            n_clusters, scores = self._choose_count()
        elif n_clusters > (n_rows := np.count_nonzero(self.space.weights)):
            which = "" if n_rows == len(self.space.weights) else " of weight above 0"
            raise TooFewRows(
                f"Cannot make {n_clusters} clusters from {n_rows} row(s){which} "
                f"(n_samples={n_rows}). Ask for fewer clusters."
            )
        fuzzifiers = [self.settings.m] if self.settings.m else ladder(self._highest_m)
        found = first_distinct(self._fit_with(n_clusters, m) for m in fuzzifiers)
        return replace(found, scores=scores)

    def leave_out(self, rows: NDArray) -> None:
        """Give rows a weight of 0, and forget the choices that they had a part in."""
        weights = np.array(self.space.weights)
        weights[rows] = 0
        self.settings, self.space = self.settings_from_centers(), self.space.reweighted(weights)
        for name in ("sample", "_highest_m"):
            vars(self).pop(name, None)

    def safe_m(self, n_clusters: int, unsafe: float) -> float:
        """Return an m below `unsafe` at which the sample's centres stay distinct."""
        trials = (
            self._try(self.start(n_clusters, m, n_init=1), m, tol=1e-3)
            for m in ladder(self._highest_m)
            if m < unsafe or m == 1
        )
        return first_distinct(trials).run.update.m

    @cached_property
    def sample(self) -> Space:
        most = self.settings.n_clusters or self.settings.max_clusters
        return self.space.sample(max(_SAMPLE_ROWS, _SAMPLE_ROWS_A_CLUSTER * most), self._random)

    @cached_property
    def _highest_m(self) -> float:
        """Halfway to the m above which the mean attracts every centre, and at most 2."""
        alignment = self.sample.alignment()
        if not 0 < alignment < 1 / 3:
            return USUAL_M
        return 1 + round_significant(alignment / (1 - 2 * alignment), 2)

    def _fit_with(self, n_clusters: int, m: float) -> Clustering:
        settings = self.settings
        centers = self.start(n_clusters, m, settings.n_init)
        if settings.m is None and self.sample is not self.space:
            trial = self._try(centers, m, settings.tol)
            if trial.merged and m > 1:
                return trial  # Not worth a run on every row.
            if settings.centers is None and settings.partition is None:
                centers = trial.centers
        run = iterate(self.space, centers, Update(m), settings.max_iter, settings.tol, report=True)
        return finish(self.space, run)

    def start(self, n_clusters: int, m: float, n_init: int = 1) -> NDArray:
        """Return the given centres, those of the given partition, or the best of `n_init`."""
        settings = self.settings
        if settings.centers is not None:
            return settings.centers
        if settings.partition is not None:
            return self.space.centers_of(settings.partition**m * self.space.weights[:, None])
        return best_start(self.sample, n_clusters, m, n_init, self._random, settings.n_jobs)

    def settings_from_centers(self) -> Settings:
        """Return the settings with any given partition made centres, which suit other rows too."""
        if (partition := self.settings.partition) is None:
            return self.settings
        centers = self.start(partition.shape[1], self.settings.m or USUAL_M)
        return replace(self.settings, centers=centers, partition=None)

    def _try(self, centers: NDArray, m: float, tol: float) -> Clustering:
        run = iterate(self.sample, centers, Update(m), self.settings.max_iter, tol)
        return finish(self.sample, run)

    def _choose_count(self) -> tuple[int, dict[int, float]]:
        """Return the count with the best index, or a higher one if its clusters are all separate.

        Counts are tried for as long as the choice keeps changing, and their indices are returned.
        """
        settings, n_rows = self.settings, int(np.count_nonzero(self.sample.weights))
        score, sign = self._scorer(), 1 if VALIDITY_RISES[settings.validity] else -1
        scores: dict[int, float] = {}
        best = chosen = n_groups = 1  # If the rows are all the same.
        # Near one cluster a row, every index looks perfect.
        for count in range(2, min(settings.max_clusters, max(2, n_rows // 3)) + 1):
            if count > max(_COUNTS_ALWAYS_TRIED, chosen + _PATIENCE):
                break
            m = settings.m or self._highest_m
            try:
                trial = self._try(self.start(count, m, min(3, settings.n_init)), m, TRIAL_TOLERANCE)
            except TooFewRows:
                break
            scores[count] = score(trial)
            # Rows shared by merged centres drop out of the fuzzy silhouette, which flatters it.
            if best == 1 or (sign * scores[count] > sign * scores[best] and not trial.merged):
                best = chosen = n_groups = count
            elif (separate := count_separate_groups(self.sample, trial.centers)) > n_groups:
                chosen, n_groups = count, separate
        return chosen, scores

    def _scorer(self) -> Callable[[Clustering], float]:
        sample, index = self.sample, self.settings.validity
        weights = sample.weights
        if index == "xie_beni":
            return lambda found: validity.compactness(
                found.objective / weights.sum(), sample.separations(found.centers)
            )
        if index != "fuzzy_silhouette":
            measure = getattr(validity, index)
            return lambda found: measure(found.memberships, sample_weight=weights)
        rows = self._random.permutation(np.flatnonzero(weights))[:_SILHOUETTE_ROWS]
        distances = np.sqrt(sample.row_distances(rows))
        return lambda found: validity.mean_silhouette(found.memberships, weights, rows, [distances])


def ladder(highest: float) -> Iterator[float]:
    """Yield ever lower values of m, down to hard c-means, whose centres cannot merge."""
    excesses = ((highest - 1) * 0.6**rung for rung in range(7))
    return chain((round(1 + round_significant(excess, 2), 12) for excess in excesses), [1.0])


def first_distinct(attempts: Iterable[Clustering]) -> Clustering:
    """Return the first clustering without merged centres, or else the last."""
    for attempt in attempts:
        if not attempt.merged:
            break
    return attempt


def finish(space: Space, run: Run) -> Clustering:
    """Find the memberships of every row, and count the centres that have merged."""
    step = run.last
    memberships, objective = space.partition(step.centers, run.update)
    totals, scatters = step.totals + step.totals[:, None], step.scatters + step.scatters[:, None]
    close = np.tril(space.separations(step.centers) * totals <= _MERGED**2 * scatters, -1)
    if close.any():
        products = memberships.T @ memberships
        squares = np.diag(products) + np.diag(products)[:, None]
        close &= squares - 2 * products <= _MERGED**2 * (squares + 2 * products)
    return Clustering(run, memberships, objective, int(close.any(axis=1).sum()))
