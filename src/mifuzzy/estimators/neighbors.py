"""Fuzzy k nearest neighbours, on scikit-learn's neighbour search."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.base import ClassifierMixin
from sklearn.neighbors import NearestNeighbors

from mifuzzy.bags import Bags, check_finite
from mifuzzy.clustering.space import memberships_from
from mifuzzy.clustering.validity import check_degrees
from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators import targets
from mifuzzy.estimators.options import Number, Whole, check_options
from mifuzzy.estimators.row_estimator import RowEstimator

_EUCLIDEAN = ("minkowski", "euclidean", "l2")
_LEAF_ROWS = 40
# A tree that must look at more than this share of the rows is slower than a matrix product.
_MOST_VISITED = 0.06


class FuzzyKNeighborsClassifier(ClassifierMixin, RowEstimator):
    """A row's memberships are the mean of its nearest neighbours' label vectors.

    Features are not scaled.

    Parameters
    ----------
    n_neighbors : int, default 5
    weights : {"uniform", "distance"}, default "uniform"
        "distance" is Keller's weighting, by ``distance ** (-2 / (m - 1))``. Neighbours at
        distance 0 then share all the weight.
    m : float above 1, default 2
        Near 1 only the nearest neighbour counts; a large m weights all alike.
    missing : {"error", "median"}, default "error"
        Whether NaN is refused, or read as its feature's training median.
    algorithm, leaf_size, metric, p, metric_params, n_jobs
        As for `sklearn.neighbors.NearestNeighbors`.

    Attributes
    ----------
    classes_ : array
        The labels; for label vectors, the frame's column names, or 0, 1, 2, ...
    label_vectors_ : array of shape (n_rows, n_classes)
        The training labels as memberships.

    References
    ----------
    Keller, Gray and Givens (1985). A fuzzy k-nearest neighbor algorithm. IEEE Transactions on
    Systems, Man, and Cybernetics 15(4).

    Examples
    --------
    >>> labels = [[1.0, 0.0], [0.2, 0.8], [0.5, 0.6]]
    >>> FuzzyKNeighborsClassifier(2).fit([[0], [5], [6]], labels).memberships([[7]])
    array([[0.35, 0.7 ]])
    """

    _allowed: ClassVar = {
        "n_neighbors": (Whole(1),),
        "weights": ("uniform", "distance"),
        "m": (Number(1, strict=True),),
    }

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str = "uniform",
        m: float = 2.0,
        missing: str = "error",
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: Any = "minkowski",
        p: float = 2,
        metric_params: dict | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.m = m
        self.missing = missing
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Keep the rows and their labels.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)
        y : array of shape (n_rows,), or array or frame of shape (n_rows, n_classes)
            Crisp labels, or label vectors from 0 to 1: fuzzy ones sum to 1, possibilistic ones
            need not.

        Returns
        -------
        self
        """
        check_options(self)
        bags, medians = self._training_rows(X)
        rows = _rows(bags)
        classes, vectors = _label_vectors(y, bags)
        if self.n_neighbors > len(rows):
            raise MifuzzyError(
                f"Cannot find {self.n_neighbors} neighbours among {len(rows)} row(s) "
                f"(n_samples={len(rows)}). Lower n_neighbors."
            )
        options = {
            name: getattr(self, name)
            for name in NearestNeighbors().get_params().keys() - {"radius"}
        }
        euclidean = self.metric in _EUCLIDEAN and self.p == 2 and not self.metric_params
        if euclidean and self.algorithm == "auto" and _defeats_tree(rows, self.n_neighbors):
            options["algorithm"] = "brute"
        self._origin = _origin(rows) if euclidean else None
        # The search keeps the array that it is given, which the caller may go on to change.
        self._search = NearestNeighbors(**options).fit(self._shifted(rows).copy())
        self.classes_, self.label_vectors_ = classes, vectors
        self._remember_features(bags, medians)
        return self

    def memberships(self, X: Any) -> NDArray[np.float64]:
        """Return the mean label vector of each row's neighbours, of shape (n_rows, n_classes).

        With possibilistic labels it need not sum to 1.
        """
        rows = self._shifted(_rows(self._matched(X)))
        if self.weights == "uniform":
            neighbors = self._search.kneighbors(rows, return_distance=False)
            shares = np.ones(neighbors.shape)
        else:
            distances, neighbors = self._search.kneighbors(rows)
            shares = memberships_from(np.ascontiguousarray(distances.T) ** 2, self.m).T
        count = neighbors.shape[1]
        starts = np.arange(len(rows) + 1) * count
        shape = len(rows), len(self.label_vectors_)
        sums = csr_array((shares.ravel(), neighbors.ravel(), starts), shape) @ self.label_vectors_
        return sums / count if self.weights == "uniform" else sums

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return the memberships, scaled to sum to 1 in each row."""
        memberships = self.memberships(X)
        return memberships / memberships.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> NDArray:
        """Return the class of each row's largest membership."""
        strongest = self.memberships(X).argmax(axis=1)
        return self.classes_[strongest]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. A label vector counts as the class of its largest membership."""
        if _is_vectors(y):
            classes, vectors = _label_vectors(y, self._matched(X))
            y = classes[vectors.argmax(axis=1)]
        return super().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _shifted(self, rows: NDArray) -> NDArray:
        return rows if self._origin is None else rows - self._origin


def _rows(bags: Bags) -> NDArray:
    if len(bags) < bags.n_instances:
        raise MifuzzyError(
            "FuzzyKNeighborsClassifier takes a table, with a label for each row. For bags, use "
            "FuzzyRuleClassifier, MIMamdaniClassifier or NeuroFuzzyClassifier."
        )
    rows = bags.read(0, bags.n_instances)
    check_finite(rows, bags)
    return rows


def _defeats_tree(rows: NDArray, n_neighbors: int) -> bool:
    """Tell whether the tree that scikit-learn uses up to 15 features would visit too many rows."""
    if not 5 <= rows.shape[1] <= 15 or len(rows) <= max(n_neighbors, _LEAF_ROWS):
        return False
    ranks, visited = [n_neighbors, _LEAF_ROWS], []
    for probe in rows[:: len(rows) // 24]:  # A search opens every leaf that its ball touches.
        distances = cdist(probe[None], rows)[0]
        visited.append(np.mean(distances < np.partition(distances, ranks)[ranks].sum()))
    return bool(np.mean(visited) > _MOST_VISITED)


def _origin(rows: NDArray) -> NDArray | None:
    """Return a row to measure from, if the data is so far out that expanded squares cancel."""
    few = rows[:: max(1, len(rows) // 64)]
    middle = np.sort(few, axis=0)[len(few) // 2]
    return middle if np.abs(middle).max() > 100 * np.abs(few - middle).max() else None


def _is_vectors(y: Any) -> bool:
    shape = np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def _label_vectors(y: Any, bags: Bags) -> tuple[NDArray, NDArray]:
    """Return the classes, and each row's membership in each."""
    if y is None:
        raise MifuzzyError("This classifier requires y to be passed, but the target y is None.")
    if not _is_vectors(y):
        classes, codes = targets.encode_classes(targets.one_for_each_bag(y, "y", bags))
        return classes, (codes[:, None] == np.arange(len(classes))).astype(np.float64)
    vectors = np.array(check_degrees(y, "y"), order="C")
    largest = targets.one_for_each_bag(vectors.max(axis=1), "y", bags)
    if not largest.all():
        raise MifuzzyError(
            f"Row {largest.argmin()} of y is all zeros. A label vector needs a membership above 0: "
            "give it one, or leave the row out."
        )
    return np.array(list(getattr(y, "columns", range(vectors.shape[1])))), vectors
