"""Objects known only by their dissimilarities, as a space for c-means.

A centre is a weighted mix v of the objects. With R the squared dissimilarities, an object's
squared distance to it is (R v) - vᵀ R v / 2, which for Euclidean distances is exactly c-means.
Otherwise it can be negative. As in Hathaway and Bezdek's non-Euclidean relational c-means, a
constant, the spread, is then added to R between distinct objects: here the least that suffices.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering.space import Step, Update, means_or, pulls_from, top_eigenvalue
from mifuzzy.errors import MifuzzyError

# Of the largest squared dissimilarity: anything smaller is rounding.
_NEGLIGIBLE = 1e-12
# Of the largest dissimilarity: the asymmetry and the diagonal that float32 distances can have.
_TOLERANCE = 1e-3
_FOR_FEATURES = "For rows of features, use FuzzyCMeans (--method fuzzy)."


@dataclass(frozen=True)
class Mixes:
    """Centres, with what it takes to measure any object against them."""

    shares: NDArray  # (n_clusters, n_objects)
    offsets: NDArray  # vᵀ R v / 2, spread included
    spread: float
    unit: float

    def distances(self, dissimilarities: NDArray) -> NDArray:
        """Return squared distances (n_clusters, n_new) from dissimilarities (n_new, n_objects)."""
        squared = np.square(dissimilarities / self.unit, dtype=np.float64)
        np.add(squared, self.spread, out=squared, where=squared > 0)
        return np.maximum(self.shares @ squared.T - self.offsets[:, None], 0)


class Relations:
    """Weighted objects and their squared dissimilarities, in units of the largest."""

    def __init__(self, dissimilarities: NDArray, weights: NDArray | None = None) -> None:
        check_dissimilarities(dissimilarities)
        if len(dissimilarities) != dissimilarities.shape[1]:
            raise MifuzzyError(
                f"Dissimilarities must be a square matrix, not of shape {dissimilarities.shape}. "
                f"{_FOR_FEATURES}"
            )
        self.width = len(dissimilarities)
        self.weights = np.ones(self.width) if weights is None else weights
        self.unit = float(dissimilarities.max()) or 1.0
        self._squared = _checked(np.divide(dissimilarities, self.unit, dtype=np.float64)) ** 2
        self._distinct: NDArray | None = None
        if np.count_nonzero(self._squared) < self.width * (self.width - 1):
            self._distinct = (self._squared > 0).astype(np.float64)

    def centers_at(self, rows: NDArray) -> NDArray:
        return (rows[:, None] == np.arange(self.width)).astype(np.float64)

    def centers_of(self, pulls: NDArray) -> NDArray:
        return np.ascontiguousarray((pulls / pulls.sum(axis=0)).T)

    def step(self, centers: NDArray, update: Update) -> Step:
        plain, distances, _ = self._measure(centers)
        pulls = pulls_from(distances, update, self.weights)[1]
        totals = pulls.sum(axis=1)
        moved = means_or(centers, pulls, totals)
        return Step(moved, totals, np.vecdot(pulls, plain), np.abs(moved - centers).sum(1).max())

    def partition(self, centers: NDArray, update: Update) -> tuple[NDArray, float]:
        plain, distances, _ = self._measure(centers)
        memberships, pulls = pulls_from(distances, update, self.weights)
        return np.ascontiguousarray(memberships.T), float(np.vdot(pulls, plain))

    def distances(self, centers: NDArray) -> NDArray:
        return self._measure(centers)[1]

    def row_distances(self, rows: NDArray) -> NDArray:
        return self._squared[rows]

    def separations(self, centers: NDArray) -> NDArray:
        between = centers @ self._squared @ centers.T
        within = np.diag(between) / 2
        return np.abs(between - within - within[:, None])

    def sample(self, size: int, random: np.random.Generator) -> Relations:
        return self

    def reweighted(self, weights: NDArray) -> Relations:
        other = copy(self)
        # What counts as rounding must not depend on a far object that has been left out.
        largest = float(self._squared[np.ix_(weights > 0, weights > 0)].max()) or 1.0
        other.weights, other.unit = weights, self.unit * largest**0.5
        other._squared = self._squared / largest
        return other

    def alignment(self) -> float:
        shares = self.weights / self.weights.sum()
        lengths = self.distances(shares[None])[0]
        factors = np.sqrt(shares / np.where(lengths > _NEGLIGIBLE, lengths, np.inf))
        plain = _from_mixes(shares[None] @ self._squared, shares[None])[0]
        products = (plain + plain[:, None] - self._squared) / 2  # Of vectors from the mean.
        return top_eigenvalue(products * factors * factors[:, None])

    def mixes(self, centers: NDArray) -> Mixes:
        """Return the centres in a form that can measure new objects."""
        spread = self._measure(centers)[2]
        reach = centers @ self._squared + spread * self._times_distinct(centers)
        return Mixes(centers, np.vecdot(reach, centers) / 2, spread, self.unit)

    def _measure(self, centers: NDArray) -> tuple[NDArray, NDArray, float]:
        """Return squared distances as they are, the same with the spread added, and the spread."""
        plain = _from_mixes(centers @ self._squared, centers)
        if (least := plain.min()) > -_NEGLIGIBLE:
            return plain, plain if least >= 0 else np.maximum(plain, 0), 0.0
        gains = _from_mixes(self._times_distinct(centers), centers)
        curable = (plain < 0) & (gains > _NEGLIGIBLE)
        spread = float((-plain[curable] / gains[curable]).max(initial=0))
        return plain, np.maximum(plain + spread * gains, 0), spread

    def _times_distinct(self, centers: NDArray) -> NDArray:
        """Multiply by the matrix that is 1 between objects that differ."""
        return 1 - centers if self._distinct is None else centers @ self._distinct


def check_dissimilarities(matrix: NDArray) -> None:
    """Refuse a dissimilarity that is missing, infinite or negative."""
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise MifuzzyError(
            f"The dissimilarity in row {row}, column {column} is NaN or infinite. "
            "Every pair needs a number: give pairs that have nothing in common a large one."
        )
    if matrix.min() < 0:
        row, column = np.unravel_index(matrix.argmin(), matrix.shape)
        raise MifuzzyError(
            f"Negative values in data: the dissimilarity in row {row}, column {column} is "
            f"{matrix[row, column]:g}. For correlations or other similarities, give 1 - similarity."
        )


def _from_mixes(reach: NDArray, centers: NDArray) -> NDArray:
    return reach - np.vecdot(reach, centers)[:, None] / 2


def _checked(matrix: NDArray) -> NDArray:
    """Return a square matrix of dissimilarities, made exactly symmetric with a zero diagonal."""
    if matrix.diagonal().max() > _TOLERANCE:
        raise MifuzzyError(
            f"Object {matrix.diagonal().argmax()} is dissimilar to itself: the diagonal must be 0. "
            f"For similarities, give 1 - similarity. {_FOR_FEATURES}"
        )
    asymmetry = matrix - matrix.T
    if asymmetry.max() > _TOLERANCE:
        row, column = np.unravel_index(asymmetry.argmax(), matrix.shape)
        raise MifuzzyError(
            f"The dissimilarities are not symmetric: row {row}, column {column} differs from row "
            f"{column}, column {row}. Give both cells their mean, if that is what you want."
        )
    matrix -= asymmetry / 2
    np.fill_diagonal(matrix, 0)
    return matrix
