"""Fuzzy and possibilistic c-means on rows of features."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags import Bags
from mifuzzy.clustering.pieces import Units
from mifuzzy.clustering.points import Points
from mifuzzy.clustering.possibilistic import fit_possibilistic
from mifuzzy.clustering.selection import Clustering, Search
from mifuzzy.clustering.space import Update
from mifuzzy.estimators.clusterer import Clusterer, row_weights
from mifuzzy.estimators.options import Number


class _PointClusterer(Clusterer):
    """A clusterer whose centres are points among the rows."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _open(self, bags: Bags, weights: NDArray | None) -> Points:
        return Points.to_fit(bags, weights, self.n_jobs)

    def _enter(self, space: Points, centers: NDArray) -> NDArray:
        return space.units.enter(centers)

    def _memberships(self, bags: Bags) -> NDArray:
        points = self._new_points(bags)
        return points.partition(*self._in_units(points))[0]

    def _new_points(self, bags: Bags, weights: NDArray | None = None) -> Points:
        units = Units.around(self.cluster_centers_, bags.dtype)
        return Points.to_predict(bags, units, self.n_jobs, weights)

    def _in_units(self, points: Points) -> tuple[NDArray, Update]:
        """Return the fitted centres and the update, in the units of new rows."""
        raise NotImplementedError

    def _keep(self, space: Points, found: Clustering) -> None:
        self.cluster_centers_ = space.units.leave(found.centers)
        self.objective_ = found.objective * space.units.unit * space.units.unit


class FuzzyCMeans(_PointClusterer):
    """Fuzzy c-means: each row's memberships in the clusters sum to 1.

    It minimises the sum of weight * membership ** m * squared distance. Features are not scaled.

    Parameters
    ----------
    n_clusters : int or "auto", default "auto"
        "auto" takes the number in `init`, or else the number with the best `validity`, or a higher
        one if that parts the rows into groups with a clear gap between every two.
    m : float of at least 1, or "auto", default "auto"
        The fuzzifier; 1 is hard c-means. In many dimensions the usual 2 draws the centres onto
        each other. "auto" is 2 where that is safe, and otherwise low enough to keep them apart.
        If a given m merges centres, a warning names a safe one.
    init : "k-means++" or array, default "k-means++"
        Centres of shape (n_clusters, n_features), or a partition of shape (n_rows, n_clusters).
    n_init : int, default 10
        The number of k-means++ starts. They run side by side, on a sample if there are many rows,
        and the worse half is dropped every few iterations.
    max_iter : int, default 300
        The limit of the final run.
    tol : float, default 1e-4
        Stop when no centre moves by this share of the clusters' radius. 0 runs `max_iter`.
    validity : {"fuzzy_silhouette", "xie_beni", "partition_coefficient", "partition_entropy"}
        The index that chooses the number of clusters.
    max_clusters : int, default 50
        The most that "auto" tries. It stops sooner once the index no longer improves.
    trim : bool, default True
        If a stray row or two far from all the others would take a cluster, give them no weight,
        and warn. They still get memberships.
    missing : {"error", "median"}, default "error"
        Whether NaN is refused, or read as its feature's training median.
    random_state : int, generator or None, default 0
    n_jobs : int, optional
        Threads; by default every core, for large data. The result does not depend on it.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    memberships_ : array of shape (n_rows, n_clusters)
        float32 if the data is float32 or float16, like the centres.
    labels_ : array of shape (n_rows,)
        The cluster of each row's largest membership.
    n_clusters_ : int
    m_ : float
    objective_ : float
    n_iter_ : int
        Iterations of the final run.
    validity_scores_ : dict
        The index for each number of clusters that "auto" tried.
    outliers_ : array
        The positions of the rows that `trim` gave no weight.

    References
    ----------
    Bezdek (1981). Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum.

    Yu, Cheng and Huang (2004). Analysis of the weighting exponent in the FCM. IEEE Transactions
    on Systems, Man, and Cybernetics B 34(1).

    Examples
    --------
    >>> model = FuzzyCMeans(2).fit([[0.0], [1.0], [9.0], [10.0]])
    >>> model.transform([[5.0]]).round(2)
    array([[0.5, 0.5]])
    """

    def score(self, X: Any, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Return minus the objective on `X`. It compares fits of the same m and n_clusters."""
        bags = self._matched(X)
        weights = None if sample_weight is None else row_weights(sample_weight, bags)
        points = self._new_points(bags, weights)
        return -float(points.step(*self._in_units(points)).scatters.sum()) * points.units.unit**2

    def _in_units(self, points: Points) -> tuple[NDArray, Update]:
        return points.units.enter(self.cluster_centers_), Update(self.m_)

    def _keep(self, space: Points, found: Clustering) -> None:
        super()._keep(space, found)
        self.m_ = found.run.update.m


class PossibilisticCMeans(_PointClusterer):
    """Possibilistic c-means: how typical a row is of each cluster, so an outlier is of none.

    A typicality is ``1 / (1 + (distance / radius) ** (2 / (m - 1)))``. The starting centres and
    the radii come from fuzzy c-means on the rows that are not outliers.

    Parameters
    ----------
    n_clusters, init, n_init, max_iter, tol, validity, max_clusters, missing, random_state, n_jobs
        As for `FuzzyCMeans`.
    m : float above 1, or "auto", default "auto"
        The fuzzifier. "auto" is 2 for typicalities, and a safe value for fuzzy memberships.
    compete : bool, default True
        A row pulls on a centre with typicality ** m, times membership ** m if this is set, which
        keeps overlapping clusters apart. False is Krishnapuram and Keller's algorithm.

    Attributes
    ----------
    memberships_ : array of shape (n_rows, n_clusters)
        The typicalities. Rows need not sum to 1.
    radii_ : array of shape (n_clusters,)
        The distance at which typicality is a half.
    m_ : float
        The fuzzifier of the typicalities.
    objective_ : float
        The sum of each pull times its squared distance.
    cluster_centers_, labels_, n_clusters_, n_iter_, validity_scores_
        As for `FuzzyCMeans`.

    References
    ----------
    Krishnapuram and Keller (1993). A possibilistic approach to clustering. IEEE Transactions on
    Fuzzy Systems 1(2).

    Examples
    --------
    >>> model = PossibilisticCMeans(2).fit([[0], [1], [2], [10], [11], [12]])
    >>> model.transform([[1], [100]]).max(axis=1).round(2)
    array([1., 0.])
    """

    _allowed: ClassVar = {"m": ("auto", Number(1, strict=True)), "compete": (True, False)}

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        m: float | str = "auto",
        compete: bool = True,
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        validity: str = "fuzzy_silhouette",
        max_clusters: int = 50,
        missing: str = "error",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_clusters,
            m=m,
            init=init,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            validity=validity,
            max_clusters=max_clusters,
            missing=missing,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.compete = compete

    def _cluster(self, search: Search) -> Clustering:
        return fit_possibilistic(search, self.compete)

    def _in_units(self, points: Points) -> tuple[NDArray, Update]:
        scales = (self.radii_ / points.units.unit) ** 2
        return points.units.enter(self.cluster_centers_), Update(0.0, self.m_, scales)

    def _keep(self, space: Points, found: Clustering) -> None:
        super()._keep(space, found)
        _, self.m_, scales = found.run.update
        self.radii_ = np.sqrt(np.asarray(scales)) * space.units.unit

    def _remedy_for_merging(self) -> str:
        remedy = "Without competition, clusters that overlap share a centre. Use compete=True."
        return "" if self.compete else remedy
