"""A shard of rows as c-means holds it, and the functions that run on one shard."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.bags.stores import blocks
from mifuzzy.clustering.space import Update, pulls_from, squared_distances
from mifuzzy.errors import MifuzzyError
from mifuzzy.runtime.shards import Shard


@dataclass(frozen=True)
class Units:
    """An origin among the rows and a unit near their spread, so that sums keep their digits."""

    origin: NDArray
    unit: float

    @classmethod
    def around(cls, rows: NDArray, dtype: np.dtype) -> Units:
        """Choose units from a few rows. Converting rounds no more than a subtraction does."""
        origin = np.sort(rows, axis=0)[len(rows) // 2].astype(np.promote_types(dtype, np.float32))
        # In the unit of one wild row, all other distances would round to 0.
        reaches = sorted(np.abs(rows - origin).max(axis=1).tolist())
        spread = reaches[len(rows) * 3 // 4] or reaches[-1] or float(np.abs(origin).max()) or 1.0
        return cls(origin, 1.0 if 1e-6 < spread < 1e6 else 2.0 ** int(np.log2(spread)))

    @cached_property
    def resolution(self) -> float:
        """The share of a number that is lost in rounding."""
        return 2 * float(np.finfo(self.origin.dtype).eps)

    def enter(self, rows: NDArray) -> NDArray:
        return (np.asarray(rows, np.float64) - self.origin) / self.unit

    def leave(self, centers: NDArray) -> NDArray:
        return (centers * self.unit + self.origin).astype(self.origin.dtype)


class NotFinite(Exception):
    """A distance is NaN or infinite in the piece whose first row and row count are `args`."""


@dataclass(frozen=True)
class Piece:
    """A shard's rows and weights, with passes in NumPy.

    For a small table they are done before Numba has loaded. `TiledPiece` has the compiled ones.
    """

    bags: Bags
    first_row: int
    units: Units
    weights: NDArray

    def prepared(self) -> Piece:
        """Return the piece, ready for many passes."""
        return self

    def sweep(self, centers: NDArray, update: Update, partition: NDArray) -> NDArray:
        """Return the sums that `sum_pulls` describes, and fill `partition` unless it is empty."""
        distances = self.distances(centers)
        degrees, pulls = pulls_from(distances, update, self.weights)
        if len(partition):
            partition[:] = degrees.T
        return np.column_stack([pulls @ self._rows, pulls.sum(axis=1), np.vecdot(pulls, distances)])

    def distances(self, centers: NDArray) -> NDArray:
        return squared_distances(centers, self._rows)

    @cached_property
    def _rows(self) -> NDArray:
        return np.asfortranarray(self.units.enter(self.bags.read(0, self.bags.n_instances)))


def make_piece(
    shard: Shard, kind: type[Piece], units: Units, weights: NDArray | None, keep: bool
) -> Piece:
    """Give a shard its part of the weights, and prepare it if it is to be kept."""
    first, count = shard.first_row, shard.bags.n_instances
    own = ones(count) if weights is None else weights[first : first + count].copy()
    piece = kind(shard.bags, first, units, own)
    return piece.prepared() if keep else piece


def ones(count: int) -> NDArray:
    """Return equal weights, which take no memory if they are many."""
    return np.ones(count) if count < 4096 else np.broadcast_to(1.0, count)


def joined(parts: list[NDArray], axis: int = 0) -> NDArray:
    """Concatenate, without copying a part that is the only one."""
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)


def sum_pulls(piece: Piece, centers: NDArray, update: Update) -> tuple[NDArray]:
    """Return (n_clusters, ...): the rows times their pulls, padding, the pulls, the scatters."""
    sums = piece.sweep(centers, update, np.empty((0, len(centers))))
    _require_finite(sums[0, -1], piece)
    return (sums,)


def find_partition(piece: Piece, centers: NDArray, update: Update) -> tuple[NDArray, float]:
    """Return the memberships of the piece's rows, and its part of the objective."""
    partition = np.empty((piece.bags.n_instances, len(centers)))
    objective = float(piece.sweep(centers, update, partition)[:, -1].sum())
    _require_finite(objective, piece)
    return partition.astype(piece.units.origin.dtype, copy=False), objective


def find_distances(piece: Piece, centers: NDArray) -> NDArray:
    """Return squared distances (n_centers, n_rows)."""
    found = piece.distances(centers)
    _require_finite(found.max(), piece)
    return found


def take_rows(piece: Piece, rows: NDArray) -> NDArray:
    """Return those of the sorted `rows` that are in this piece, as stored."""
    own = rows[(rows >= piece.first_row) & (rows < piece.first_row + piece.bags.n_instances)]
    parts = [np.empty((0, piece.bags.n_features), piece.bags.dtype)]
    for start, block in Shard(piece.bags, 0, 0).blocks() if len(own) else ():
        inside = own - piece.first_row - start
        parts.append(block[inside[(inside >= 0) & (inside < len(block))]])
    return np.concatenate(parts)


def sum_given_pulls(piece: Piece, pulls: NDArray) -> tuple[NDArray]:
    """Return the piece's rows times their part of `pulls`, which is (all rows, n_clusters)."""
    total = np.zeros((pulls.shape[1], piece.bags.n_features))
    for start, block in Shard(piece.bags, 0, 0).blocks():
        first = piece.first_row + start
        total += pulls[first : first + len(block)].T @ piece.units.enter(block)
    _require_finite(total.sum(), piece)
    return (total,)


def explain_not_finite(error: NotFinite, bags: Bags) -> MifuzzyError:
    """Raise the error that places a NaN or an infinity; if there is none, blame overflow."""
    first, count = error.args
    largest, row = 0.0, first
    for start, block in blocks(
        lambda a, b: bags.read(first + a, first + b), count, bags.n_features
    ):
        check_finite(block, bags, first + start)
        if (sizes := np.abs(block).max(axis=1)).max() > largest:
            largest, row = float(sizes.max()), first + start + sizes.argmax()
    return MifuzzyError(
        f"Distances overflow: row {row if bags.source_rows is None else bags.source_rows[row]}, "
        f"counting from 0, holds a value of size {largest:g}. Correct or remove it; float32 data "
        "may only need to be float64."
    )


def _require_finite(value: float, piece: Piece) -> None:
    if not abs(value) < np.inf:
        raise NotFinite(piece.first_row, piece.bags.n_instances)
