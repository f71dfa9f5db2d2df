"""What the c-means estimators share: their options, their fit, and what they warn of."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from mifuzzy.bags import Bags, as_bags
from mifuzzy.clustering import advice
from mifuzzy.clustering.outliers import fit_trimmed
from mifuzzy.clustering.selection import VALIDITY_RISES, Clustering, Search, Settings
from mifuzzy.clustering.space import Space
from mifuzzy.clustering.validity import check_degrees
from mifuzzy.errors import MifuzzyError, warn
from mifuzzy.estimators import targets
from mifuzzy.estimators.options import (
    Number,
    Whole,
    begin_checkpoint,
    check_option,
    check_options,
    draw_seed,
)
from mifuzzy.estimators.row_estimator import RowEstimator
from mifuzzy.runtime.checkpoints import remembered_seed
from mifuzzy.runtime.threads import single_threaded_blas


class Clusterer(ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin, RowEstimator):
    """A c-means estimator. A subclass supplies its space, and memberships for new rows."""

    _allowed: ClassVar[dict[str, tuple]] = {
        "n_clusters": ("auto", Whole(1)),
        "m": ("auto", Number(1)),
        "n_init": (Whole(1),),
        "max_iter": (Whole(1),),
        "tol": (Number(0),),
        "validity": tuple(VALIDITY_RISES),
        "max_clusters": (Whole(2),),
        "trim": (True, False),
    }

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        m: float | str = "auto",
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        validity: str = "fuzzy_silhouette",
        max_clusters: int = 50,
        trim: bool = True,
        missing: str = "error",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.validity = validity
        self.max_clusters = max_clusters
        self.trim = trim
        self.missing = missing
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array or frame, or Bags
            Of bags, the instances are clustered. Data on disk is read as needed.
        y : ignored
        sample_weight : array, optional
            A weight for each row, or for each bag. A row of weight 0 still gets memberships.

        Returns
        -------
        self
        """
        check_options(self)
        bags, medians = self._training_rows(X)
        weights = None if sample_weight is None else row_weights(sample_weight, bags)
        begin_checkpoint(self, bags, weights, _in_feature_order(self.init, bags))
        settings = self._settings(bags, weights)
        with single_threaded_blas():
            space = self._open(bags, weights)
            if settings.centers is not None:
                settings = replace(settings, centers=self._enter(space, settings.centers))
            search = Search(space, settings)
            found = self._cluster(search)
            self._warn(found, search)
            self._keep(search.space, found)
        self.memberships_, self.labels_ = found.memberships, found.memberships.argmax(axis=1)
        self.n_clusters_ = self._n_features_out = len(found.centers)
        self.n_iter_, self.validity_scores_ = found.run.n_iter, found.scores
        self._remember_features(bags, medians)
        return self

    def fit_transform(
        self, X: Any, y: None = None, sample_weight: ArrayLike | None = None
    ) -> NDArray:
        """Find the clusters, and return the memberships of the rows."""
        return self.fit(X, sample_weight=sample_weight).memberships_.copy()

    def transform(self, X: Any) -> NDArray:
        """Return the memberships of new rows, of shape (n_rows, n_clusters)."""
        return self._memberships(self._matched(X))

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Return the cluster in which each row has its largest membership."""
        return self._memberships(self._matched(X)).argmax(axis=1)

    def _open(self, bags: Bags, weights: NDArray | None) -> Space:
        raise NotImplementedError

    def _enter(self, space: Any, centers: NDArray) -> NDArray:
        """Return centres given by the user in the space's own form."""
        raise NotImplementedError

    def _cluster(self, search: Search) -> Clustering:
        found = fit_trimmed(search) if self.trim else search.fit()
        self.outliers_ = found.outliers
        return found

    def _keep(self, space: Any, found: Clustering) -> None:
        """Set the attributes that are in the data's units, and whatever new rows need."""
        raise NotImplementedError

    def _memberships(self, bags: Bags) -> NDArray:
        raise NotImplementedError

    def _settings(self, bags: Bags, weights: NDArray | None) -> Settings:
        settings = Settings(
            None if isinstance(self.n_clusters, str) else int(self.n_clusters),
            None if isinstance(self.m, str) else float(self.m),
            n_init=self.n_init,
            max_iter=self.max_iter,
            tol=self.tol,
            validity=self.validity,
            max_clusters=self.max_clusters,
            seed=remembered_seed(draw_seed(self.random_state)),
            n_jobs=self.n_jobs,
        )
        if isinstance(self.init, str):
            check_option("init", self.init, ("k-means++", np.ndarray))
        else:
            settings = _with_start(settings, _in_feature_order(self.init, bags), bags, weights)
        return settings

    def _warn(self, found: Clustering, search: Search) -> None:
        if len(found.outliers):
            warn(advice.about_outliers(found.outliers.tolist()))
        if found.merged:
            warn(advice.about_merging(found, search, self._remedy_for_merging()))
        elif self.tol and not found.run.converged:
            warnings.warn(advice.about_stopping(found), ConvergenceWarning, stacklevel=3)

    def _remedy_for_merging(self) -> str:
        """Return what to do about merged centres, if it is not to lower m."""
        return ""


def row_weights(sample_weight: Any, bags: Bags) -> NDArray:
    """Return a weight for each instance, given one for each instance or for each bag."""
    if len(bags) < bags.n_instances and np.shape(sample_weight) == (bags.n_instances,):
        bags = Bags(np.empty((bags.n_instances, 1), np.float16), np.arange(bags.n_instances + 1))
    return np.repeat(targets.check_weights(sample_weight, bags), bags.sizes)


def _in_feature_order(init: Any, bags: Bags) -> NDArray:
    """Return a start as an array. A frame of centres is matched by its column names."""
    names = bags.feature_names
    if names and set(names) <= set(getattr(init, "columns", ())):
        return as_bags(init, names).instances
    return np.asarray(init)


def _with_start(settings: Settings, init: NDArray, bags: Bags, weights: NDArray | None) -> Settings:
    """Tell given centres from a given partition by their shape. Centres win a tie."""
    count, n_rows, width = settings.n_clusters, bags.n_instances, bags.n_features
    if init.ndim == 2 and init.shape == (count or min(len(init), n_rows - 1), width):
        centers = _distinct(targets.as_numbers(init, "init"))
        return replace(settings, n_clusters=len(init), centers=centers)
    if init.ndim != 2 or init.shape != (n_rows, count or init.shape[1]):
        raise MifuzzyError(
            f"init has the shape {init.shape}. Give centres of shape ({count or 'n_clusters'}, "
            f"{width}), or a partition of shape ({n_rows}, {count or 'n_clusters'})."
        )
    partition = check_degrees(init, "init")
    if not (used := (partition if weights is None else partition[weights > 0]).any(axis=0)).all():
        raise MifuzzyError(f"Cluster {used.argmin()} of init is empty: give it a row.")
    return replace(settings, n_clusters=init.shape[1], partition=_distinct(partition.T).T)


def _distinct(starts: NDArray) -> NDArray:
    if len({start.tobytes() for start in starts}) < len(starts):
        raise MifuzzyError("Two clusters of init are identical, and would stay so. Change one.")
    return starts
