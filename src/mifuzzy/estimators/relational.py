"""Fuzzy c-means on a matrix of dissimilarities."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from mifuzzy.bags import Bags, check_finite
from mifuzzy.clustering.relations import Relations, check_dissimilarities
from mifuzzy.clustering.selection import Clustering
from mifuzzy.clustering.space import memberships_from
from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators.clusterer import Clusterer


class RelationalCMeans(Clusterer):
    """Fuzzy c-means for objects that are known only by how much each pair differs.

    `fit` takes a symmetric matrix of dissimilarities, not squared, with zeros on its diagonal.
    Euclidean distances give the memberships of `FuzzyCMeans`; other dissimilarities, even those
    that break the triangle inequality, are spread just enough to be treated the same way.
    `transform` and `predict` take the dissimilarities of new objects (rows) to the fitted ones.

    Parameters
    ----------
    n_clusters, m, n_init, max_iter, validity, max_clusters, trim, random_state, n_jobs
        As for `FuzzyCMeans`.
    metric : str or callable, default "precomputed"
        Any other is a metric of `scipy.spatial.distance.cdist`, and `X` is then rows of features.
    init : "k-means++" or array of shape (n_objects, n_clusters), default "k-means++"
        A partition to start from.
    tol : float, default 1e-4
        Stop when no centre, a mix of the objects, changes by this share.

    Attributes
    ----------
    medoids_ : array of shape (n_clusters,)
        The position of the object nearest to each centre.
    spread_ : float
        What was added to the squared dissimilarities; 0 for Euclidean ones.
    memberships_, labels_, n_clusters_, m_, objective_, n_iter_, validity_scores_, outliers_
        As for `FuzzyCMeans`.

    References
    ----------
    Hathaway and Bezdek (1994). NERF c-means: non-Euclidean relational fuzzy clustering. Pattern
    Recognition 27(3).

    Examples
    --------
    >>> differences = [[0, 1, 8, 9], [1, 0, 9, 8], [8, 9, 0, 1], [9, 8, 1, 0]]
    >>> labels = RelationalCMeans(2).fit_predict(differences)
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        metric: Any = "precomputed",
        m: float | str = "auto",
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        validity: str = "fuzzy_silhouette",
        max_clusters: int = 50,
        trim: bool = True,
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
            trim=trim,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self.metric = metric

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _open(self, bags: Bags, weights: NDArray | None) -> Relations:
        given = self.metric == "precomputed"
        self._objects = None if given else bags.read(0, bags.n_instances).copy()
        return Relations(self._dissimilarities(bags), weights)

    def _enter(self, space: Relations, centers: NDArray) -> NDArray:
        raise MifuzzyError(
            f"init has the shape {centers.shape}. Give a partition with a row for each object, "
            f"of shape {centers.shape[::-1]}."
        )

    def _keep(self, space: Relations, found: Clustering) -> None:
        self._mixes = space.mixes(found.centers)
        distances = np.where(space.weights > 0, space.distances(found.centers), np.inf)
        self.medoids_ = distances.argmin(axis=1)
        self.m_, self.objective_ = found.run.update.m, found.objective * space.unit**2
        self.spread_ = self._mixes.spread * space.unit**2

    def _memberships(self, bags: Bags) -> NDArray:
        check_dissimilarities(matrix := self._dissimilarities(bags))
        return memberships_from(self._mixes.distances(matrix), self.m_).T

    def _dissimilarities(self, bags: Bags) -> NDArray:
        matrix = bags.read(0, bags.n_instances)
        if self._objects is not None:
            check_finite(matrix, bags)
            matrix = cdist(matrix, self._objects, self.metric, **self._metric_options())
        return matrix

    def _metric_options(self) -> dict[str, NDArray]:
        """Fix what two metrics would otherwise estimate afresh from the rows being compared."""
        objects = np.asarray(self._objects)
        if self.metric == "seuclidean":
            return {"V": objects.var(axis=0, ddof=1)}
        if self.metric == "mahalanobis":
            return {"VI": np.linalg.pinv(np.atleast_2d(np.cov(objects.T)))}
        return {}
