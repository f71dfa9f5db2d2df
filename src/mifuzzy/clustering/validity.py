"""Kinds of partition, and indices of how well a partition fits its data.

A partition has a row for each object and a column for each cluster, like `memberships_`.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags import as_bags, check_finite, require_numbers
from mifuzzy.bags.stores import blocks
from mifuzzy.clustering.points import Points
from mifuzzy.errors import MifuzzyError

PartitionKind = Literal["hard", "fuzzy", "possibilistic"]

_ROUNDING = 1e-5  # What float32 leaves in a sum of memberships.
_BLOCK_VALUES = 2**21


def partition_kind(memberships: ArrayLike) -> PartitionKind:
    """Return the narrowest kind of partition that a matrix is.

    Parameters
    ----------
    memberships : array of shape (n_objects, n_clusters)
        Degrees from 0 to 1. Every object needs some cluster, and every cluster some object.

    Returns
    -------
    {"hard", "fuzzy", "possibilistic"}
        Fuzzy if every row sums to 1, and hard if it also holds only 0 and 1.

    Examples
    --------
    >>> partition_kind([[1, 0], [0.2, 0.8], [0.4, 0.6]])
    'fuzzy'
    """
    degrees = check_degrees(memberships, "memberships")
    for axis, part in ((1, "Row"), (0, "Column")):
        if not (used := degrees.any(axis=axis)).all():
            raise MifuzzyError(
                f"{part} {used.argmin()} of memberships is all zeros. In a partition every object "
                "(row) belongs somewhere, and no cluster (column) is empty."
            )
    if np.abs(degrees.sum(axis=1) - 1).max() > _ROUNDING:
        return "possibilistic"
    return "hard" if ((degrees == 0) | (degrees == 1)).all() else "fuzzy"


def partition_coefficient(memberships: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """Return the mean sum of squared memberships: 1 if hard, down to 1 / n_clusters.

    Parameters
    ----------
    memberships : array of shape (n_objects, n_clusters)
        A fuzzy partition.
    sample_weight : array of shape (n_objects,), optional

    References
    ----------
    Bezdek (1981). Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum.

    Examples
    --------
    >>> partition_coefficient([[1, 0], [0.5, 0.5]])
    0.75
    """
    degrees = _fuzzy(memberships)
    return float(np.vecdot(degrees, degrees) @ _shares(sample_weight, len(degrees)))


def partition_entropy(memberships: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
    """Return the mean entropy of the memberships, in nats: 0 if hard, up to log(n_clusters).

    Parameters
    ----------
    memberships : array of shape (n_objects, n_clusters)
        A fuzzy partition.
    sample_weight : array of shape (n_objects,), optional

    References
    ----------
    Bezdek (1981). Pattern Recognition with Fuzzy Objective Function Algorithms. Plenum.

    Examples
    --------
    >>> round(partition_entropy([[1, 0], [0.5, 0.5]]), 3)
    0.347
    """
    degrees = _fuzzy(memberships)
    logarithms = np.log(degrees, out=np.zeros_like(degrees), where=degrees > 0)
    return float(np.vecdot(degrees, -logarithms) @ _shares(sample_weight, len(degrees)))


def xie_beni(
    X: Any,
    memberships: ArrayLike,
    centers: ArrayLike,
    *,
    m: float = 2.0,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the mean objective over the least squared distance between centres. Low is good.

    Parameters
    ----------
    X : array or frame of shape (n_objects, n_features), or Bags
    memberships : array of shape (n_objects, n_clusters)
    centers : array of shape (n_clusters, n_features)
    m : float, default 2
        The power of the memberships.
    sample_weight : array of shape (n_objects,), optional

    References
    ----------
    Xie and Beni (1991). A validity measure for fuzzy clustering. IEEE Transactions on Pattern
    Analysis and Machine Intelligence 13(8).

    Examples
    --------
    >>> xie_beni([[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]], [[1], [11]])
    0.01
    """
    from scipy.spatial.distance import cdist

    bags, centers = require_numbers(as_bags(X), "xie_beni"), np.asarray(centers, np.float64)
    degrees = _of_several_clusters(memberships, bags.n_instances)
    if centers.shape != (shape := (degrees.shape[1], bags.n_features)):
        raise MifuzzyError(f"centers should have the shape {shape}, not {centers.shape}.")
    shares, objective = _shares(sample_weight, len(degrees)), 0.0
    for start, block in blocks(bags.read, len(degrees), max(shape)):
        check_finite(block, bags, start)
        rows = slice(start, start + len(block))
        squares = cdist(block, centers, "sqeuclidean")
        objective += np.vecdot(degrees[rows] ** m, squares) @ shares[rows]
    return compactness(objective, cdist(centers, centers, "sqeuclidean"))


def fuzzy_silhouette(
    X: Any,
    memberships: ArrayLike,
    *,
    alpha: float = 1.0,
    metric: str = "euclidean",
    sample_size: int | None = 5000,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Return the mean silhouette, from -1 to 1, in which mixed objects count for little.

    Each object has the silhouette of its strongest cluster, weighted by the gap between its two
    largest memberships.

    Parameters
    ----------
    X : array or frame of shape (n_objects, n_features), or Bags
        Or dissimilarities of shape (n_objects, n_objects), with `metric="precomputed"`.
    memberships : array of shape (n_objects, n_clusters)
    alpha : float, default 1
        The power of the gap. 0 gives the ordinary silhouette.
    metric : str, default "euclidean"
        "precomputed", or a metric of `scipy.spatial.distance.cdist`.
    sample_size : int or None, default 5000
        The cost is quadratic, so more objects than this are sampled, the same way every time.
    sample_weight : array of shape (n_objects,), optional

    References
    ----------
    Campello and Hruschka (2006). A fuzzy extension of the silhouette width criterion for cluster
    analysis. Fuzzy Sets and Systems 157(21).

    Examples
    --------
    >>> round(fuzzy_silhouette([[0], [2], [10], [12]], [[1, 0], [1, 0], [0, 1], [0, 1]]), 2)
    0.8
    """
    bags = require_numbers(as_bags(X), "fuzzy_silhouette")
    degrees = _of_several_clusters(memberships, bags.n_instances)
    weights = _shares(sample_weight, len(degrees))
    rows = np.flatnonzero(weights)
    if sample_size is not None and len(rows) > sample_size:
        rows = np.sort(np.random.default_rng(0).choice(rows, sample_size, replace=False))
    if metric == "precomputed" and bags.n_features != len(degrees):
        raise MifuzzyError(f"Dissimilarities must be square, not {len(degrees), bags.n_features}.")
    table = bags.take(rows)
    for position in np.flatnonzero(~np.isfinite(table).all(axis=1)):
        check_finite(table[[position]], bags, rows[position])
    distances = _distance_blocks(table, rows, metric)
    return mean_silhouette(degrees[rows], weights[rows], np.arange(len(rows)), distances, alpha)


def compactness(mean_objective: float, separations: NDArray) -> float:
    """Return the Xie-Beni index from its parts. It is infinite if two centres coincide."""
    least = separations[np.triu_indices(len(separations), 1)].min()
    return float(mean_objective / least) if least > 0 else np.inf


def mean_silhouette(
    memberships: NDArray,
    weights: NDArray,
    rows: NDArray,
    distances: Iterable[NDArray],
    alpha: float = 1.0,
) -> float:
    """Return the fuzzy silhouette of `rows`, given their distances to all objects in blocks."""
    labels = memberships.argmax(axis=1)
    members = (labels[:, None] == np.arange(memberships.shape[1])) * weights[:, None]
    own = members[rows] > 0
    others = members.sum(axis=0) - members[rows]  # An object is no neighbour of itself.
    sums = np.concatenate([block @ members for block in distances])
    means = np.divide(sums, others, out=np.full_like(sums, np.inf), where=others > 0)
    inside, outside = means[own], np.where(own, np.inf, means).min(axis=1)
    larger = np.maximum(inside, outside)
    defined = np.isfinite(larger) & (larger > 0)  # An object alone in its cluster counts as 0.
    silhouettes = (outside[defined] - inside[defined]) / larger[defined]
    ranked = np.sort(memberships[rows], axis=1)
    gaps = (ranked[:, -1] - ranked[:, -2]) ** alpha * weights[rows]
    return float(silhouettes @ gaps[defined] / gaps.sum()) if gaps.any() else 0.0


def check_degrees(values: ArrayLike, name: str) -> NDArray[np.float64]:
    """Return a table of degrees of membership as floats, refusing any outside 0 to 1."""
    degrees = np.asarray(values)
    if degrees.ndim != 2 or not degrees.size or degrees.dtype.kind not in "biufO":
        raise MifuzzyError(
            f"{name} should be numbers with a row for each object and a column for each cluster "
            f"or class, not {degrees.dtype} of shape {degrees.shape}."
        )
    degrees = degrees.astype(np.float64, copy=False)
    if not (degrees.min() >= 0 and degrees.max() <= 1 + _ROUNDING):
        row, column = np.argwhere(~((degrees >= 0) & (degrees <= 1 + _ROUNDING)))[0]
        raise MifuzzyError(
            f"{name} must be from 0 to 1, but row {row}, column {column} "
            f"is {degrees[row, column]:g}."
        )
    return degrees


def _distance_blocks(table: NDArray, rows: NDArray, metric: str) -> Iterator[NDArray]:
    """Yield the distances among the objects in `table`, which are `rows` of all, in blocks."""
    from scipy.spatial.distance import cdist

    parts = np.array_split(np.arange(len(table)), -(-(len(table) ** 2) // _BLOCK_VALUES))
    if metric == "precomputed":
        return (table[np.ix_(part, rows)] for part in parts)
    if metric != "euclidean":
        return (cdist(table[part], table, metric) for part in parts)
    points = Points.in_memory(table, np.ones(len(table)))
    return (np.sqrt(points.row_distances(part)) for part in parts)


def _fuzzy(memberships: ArrayLike) -> NDArray:
    degrees = check_degrees(memberships, "memberships")
    sums = degrees.sum(axis=1)
    row = np.abs(sums - 1).argmax()
    if abs(sums[row] - 1) > 0.005 * degrees.shape[1]:  # Two decimals, as in a printed table.
        raise MifuzzyError(
            f"This index needs a fuzzy partition, but row {row} of memberships sums to "
            f"{sums[row]:g}. Give a row for each object, and scale typicalities to sum to 1."
        )
    return degrees


def _of_several_clusters(memberships: ArrayLike, n_objects: int) -> NDArray:
    degrees = check_degrees(memberships, "memberships")
    if len(degrees) != n_objects or degrees.shape[1] < 2:
        raise MifuzzyError(
            f"memberships needs a row for each of the {n_objects} objects and at least 2 clusters, "
            f"but its shape is {degrees.shape}."
        )
    return degrees


def _shares(sample_weight: ArrayLike | None, count: int) -> NDArray:
    weights = np.ones(count) if sample_weight is None else np.asarray(sample_weight, np.float64)
    if weights.shape != (count,) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise MifuzzyError(f"sample_weight needs {count} numbers, none negative and not all zero.")
    return weights / weights.sum()
