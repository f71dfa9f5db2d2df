"""What c-means needs from its data, which may be points or only their dissimilarities."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import eigsh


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

    def sample(self, size: int, random: np.random.Generator) -> "Space":
        """Return a stand-in of about `size` rows that shares this space's centres, or itself."""

    def alignment(self) -> float:
        """Return the top eigenvalue of mean(z zᵀ), over unit vectors z from the mean to a row."""


def memberships_from(distances: NDArray, m: float) -> NDArray:
    """Return fuzzy memberships from squared distances, both of shape (n_clusters, n_rows)."""
    if m == 1:
        return (np.arange(len(distances))[:, None] == distances.argmin(axis=0)).astype(float)
    nearest = distances.min(axis=0)
    shares = np.divide(nearest, distances, out=np.ones_like(distances), where=distances > nearest)
    shares **= 1 / (m - 1)
    shares /= shares.sum(axis=0)
    return shares


def top_eigenvalue(symmetric: NDArray) -> float:
    """Return the largest eigenvalue, without finding the others if there are many."""
    if len(symmetric) <= 200 or not symmetric.any():
        return float(np.linalg.eigvalsh(symmetric)[-1])
    start = np.random.default_rng(0).normal(size=len(symmetric))
    return float(eigsh(symmetric, 1, which="LA", v0=start, tol=1e-6)[0][0])
