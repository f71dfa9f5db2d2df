"""What c-means needs from its data, which may be points or only their dissimilarities."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Update(NamedTuple):
    """How hard a row pulls on a centre: membership ** m, times typicality ** typical_m.

    An exponent of 0 leaves its factor out. `scales` holds each cluster's squared distance at
    which typicality is a half.
    """

    m: float
    typical_m: float = 0.0
    scales: NDArray | None = None


class Step(NamedTuple):
    """One iteration's result.

    `totals` and `scatters` sum the pulls on each old centre, and the pulls times the squared
    distances. `move` is the farthest that a centre went, as a share of the clusters' radius.
    """

    centers: NDArray
    totals: NDArray
    scatters: NDArray
    move: float


class Space(Protocol):
    """Weighted rows. Centres are the rows of a matrix, in whatever form the space keeps them."""

    weights: NDArray
    width: int  # Numbers in a centre.

    def centers_at(self, rows: NDArray) -> NDArray:
        """Return centres that lie on these rows."""

    def centers_of(self, pulls: NDArray) -> NDArray:
        """Return the weighted means of the rows, for pulls of shape (n_rows, n_clusters)."""

    def step(self, centers: NDArray, update: Update) -> Step:
        """Update memberships, then centres. A centre that nothing pulls on stays."""

    def partition(self, centers: NDArray, update: Update) -> tuple[NDArray, float]:
        """Return the memberships (n_rows, n_clusters) and the objective."""

    def distances(self, centers: NDArray) -> NDArray:
        """Return squared distances (n_centers, n_rows)."""

    def row_distances(self, rows: NDArray) -> NDArray:
        """Return squared distances from some rows to all, (len(rows), n_rows)."""

    def separations(self, centers: NDArray) -> NDArray:
        """Return squared distances between centres."""

    def sample(self, size: int, random: np.random.Generator) -> Space:
        """Return a stand-in of about `size` rows that shares this space's centres, or itself."""

    def reweighted(self, weights: NDArray) -> Space:
        """Return the same rows with other weights."""

    def alignment(self) -> float:
        """Return the top eigenvalue of mean(z zᵀ), over unit vectors z from the mean to a row."""


def memberships_from(distances: NDArray, m: float) -> NDArray:
    """Return fuzzy memberships from squared distances, both of shape (n_clusters, n_rows)."""
    if m == 1:
        return (np.arange(len(distances))[:, None] == distances.argmin(axis=0)).astype(float)
    nearest = distances.min(axis=0)
    if nearest.all():
        shares = nearest / distances
    else:  # A row that lies on centres is shared among those alone.
        shares = np.divide(nearest, distances, out=np.ones_like(distances), where=distances > 0)
    shares **= 1 / (m - 1)
    shares /= shares.sum(axis=0)
    return shares


def pulls_from(distances: NDArray, update: Update, weights: NDArray) -> tuple[NDArray, NDArray]:
    """Return the memberships or typicalities, and the pulls, all of shape (n_clusters, n_rows)."""
    pulls = weights
    if update.m:
        degrees = memberships_from(distances, update.m)
        pulls = degrees**update.m * pulls
    if update.scales is not None:
        with np.errstate(over="ignore"):
            degrees = 1 / (1 + (distances / update.scales[:, None]) ** (1 / (update.typical_m - 1)))
        pulls = degrees**update.typical_m * pulls
    return degrees, pulls


def means_or(centers: NDArray, sums: NDArray, totals: NDArray) -> NDArray:
    """Divide sums by their totals. A centre that nothing pulls on stays where it is."""
    if totals.all():
        return sums / totals[:, None]
    return np.divide(sums, totals[:, None], out=centers.copy(), where=totals[:, None] > 0)


def squared_distances(first: NDArray, second: NDArray) -> NDArray:
    """Return (len(first), len(second)) by a matrix product, but directly where that cancels."""
    with np.errstate(over="ignore", invalid="ignore"):  # Callers say which row is to blame.
        lengths = np.vecdot(first, first)[:, None]
        squares = (-2 * first) @ second.T
        squares += np.einsum("ij,ij->i", second, second)
        squares += lengths
        close = squares <= 1e-4 * lengths
        for index in np.flatnonzero(close.any(axis=1)):
            differences = second[close[index]] - first[index]
            squares[index, close[index]] = np.vecdot(differences, differences)
    return squares


def top_eigenvalue(symmetric: NDArray) -> float:
    """Return the largest eigenvalue, without finding the others if there are many."""
    if len(symmetric) <= 200 or not symmetric.any():
        return float(np.linalg.eigvalsh(symmetric)[-1])
    from scipy.sparse.linalg import eigsh

    start = np.random.default_rng(0).normal(size=len(symmetric))
    return float(eigsh(symmetric, 1, which="LA", v0=start, tol=1e-6)[0][0])
