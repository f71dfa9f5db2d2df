"""A shard of rows laid out for the kernels, and the functions that run on one shard."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.clustering import kernels
from mifuzzy.clustering.kernels import CENTER_STEP, FEATURE_STEP, TILE
from mifuzzy.clustering.space import Update
from mifuzzy.errors import MifuzzyError
from mifuzzy.runtime.shards import SHARD_VALUES, Shard

_CACHE_LINE = 64


@dataclass(frozen=True)
class Units:
    """An origin among the rows and a unit near their spread, so that sums keep their digits."""

    origin: NDArray
    unit: float

    @classmethod
    def around(cls, rows: NDArray, dtype: np.dtype) -> "Units":
        """Choose units from a few rows. Converting rounds no more than a subtraction does."""
        origin = np.sort(rows, axis=0)[len(rows) // 2].astype(np.promote_types(dtype, np.float32))
        spread = float(np.abs(rows - origin).max() or np.abs(origin).max() or 1.0)
        return cls(origin, 1.0 if 1e-6 < spread < 1e6 else 2.0 ** int(np.log2(spread)))

    def enter(self, rows: NDArray) -> NDArray:
        return (np.asarray(rows, np.float64) - self.origin) / self.unit

    def leave(self, centers: NDArray) -> NDArray:
        return (centers * self.unit + self.origin).astype(self.origin.dtype)


@dataclass(frozen=True)
class Piece:
    """A shard's rows and weights. Rows in memory are tiled once, and streamed ones as needed."""

    bags: Bags
    first_row: int
    units: Units
    weights: NDArray
    kept: tuple[tuple[int, NDArray, NDArray], ...] = ()

    def blocks(self) -> Iterable[tuple[int, NDArray, NDArray]]:
        """Give each block's first row, its tiles, and its weights in tiles."""
        return self.kept or map(self._tiled, range(0, self.bags.n_instances, self._block_rows))

    @property
    def _block_rows(self) -> int:
        return TILE * max(1, 2 * SHARD_VALUES // (TILE * self.bags.n_features))

    def _tiled(self, start: int) -> tuple[int, NDArray, NDArray]:
        rows = self.bags.read(start, min(start + self._block_rows, self.bags.n_instances))
        (n_rows, width), origin = rows.shape, self.units.origin[:, None]
        full, rest = divmod(n_rows, TILE)
        tiles = aligned_zeros(
            (full + (rest > 0), _round_up(width, FEATURE_STEP), TILE), origin.dtype
        )
        with np.errstate(over="ignore"):  # The pass finds what is not finite, and says where.
            tiles[:full, :width] = rows[: full * TILE].reshape(full, TILE, width).transpose(0, 2, 1)
            tiles[:full, :width] -= origin
            tiles[full:, :width, :rest] = rows[full * TILE :].T - origin
            if self.units.unit != 1:
                tiles /= self.units.unit
        weights = np.zeros(len(tiles) * TILE)
        weights[:n_rows] = self.weights[start : start + n_rows]
        return start, tiles, weights.reshape(-1, TILE)


class NotFinite(Exception):
    """A distance is NaN or infinite in the piece whose first row and row count are `args`."""


def make_piece(shard: Shard, units: Units, weights: NDArray | None, keep: bool) -> Piece:
    """Give a shard its part of the weights, and tile it now if the tiles are to be kept."""
    first, count = shard.first_row, shard.bags.n_instances
    own = np.broadcast_to(1.0, count) if weights is None else weights[first : first + count].copy()
    piece = Piece(shard.bags, first, units, own)
    return replace(piece, kept=tuple(piece.blocks())) if keep else piece


def sum_pulls(piece: Piece, centers: NDArray, update: Update) -> tuple[NDArray]:
    """Return (n_clusters, ...): the rows times their pulls, padding, the pulls, the scatters."""
    return (_sweep(piece, centers, update, np.empty((0, len(centers)))),)


def find_partition(piece: Piece, centers: NDArray, update: Update) -> tuple[NDArray, float]:
    """Return the memberships of the piece's rows, and its part of the objective."""
    partition = np.empty((piece.bags.n_instances, len(centers)))
    objective = float(_sweep(piece, centers, update, partition)[:, -1].sum())
    return partition.astype(piece.units.origin.dtype, copy=False), objective


def find_distances(piece: Piece, centers: NDArray) -> NDArray:
    """Return squared distances (n_centers, n_rows)."""
    padded, parts = _padded(centers, piece), []
    for _, tiles, _ in piece.blocks():
        distances = np.empty((len(tiles), len(padded), TILE))
        kernels.fill_distances(tiles, padded, distances)
        parts.append(distances[:, : len(centers)].transpose(1, 0, 2).reshape(len(centers), -1))
    found = np.concatenate(parts, axis=1)[:, : piece.bags.n_instances]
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
    step = max(1, SHARD_VALUES // bags.n_features)
    for start in range(first, first + count, step):
        check_finite(bags.read(start, min(start + step, first + count)), bags, start)
    return MifuzzyError(
        f"Distances overflow for a row from {first} to {first + count - 1}, which lies extremely "
        "far from the centres. Correct or remove it; float32 data may only need to be float64."
    )


def aligned_zeros(shape: tuple[int, int, int], dtype: np.dtype) -> NDArray:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * shape[2] * dtype.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def _sweep(piece: Piece, centers: NDArray, update: Update, partition: NDArray) -> NDArray:
    padded = _padded(centers, piece)
    scales = np.empty(len(centers)) if update.scales is None else np.array(update.scales)
    work = aligned_zeros((4, len(padded) + 2, TILE), partition.dtype)
    sums = np.zeros((len(padded), padded.shape[1] + 2))
    m, typical_m = float(update.m), float(update.typical_m)
    for start, tiles, weights in piece.blocks():
        kernels.sweep(tiles, weights, padded, m, scales, typical_m, work, sums, partition[start:])
    _require_finite(sums[0, -1], piece)
    return sums[: len(centers)]


def _padded(centers: NDArray, piece: Piece) -> NDArray:
    count, width = centers.shape
    shape = _round_up(count, CENTER_STEP), _round_up(width, FEATURE_STEP)
    padded = np.zeros(shape, piece.units.origin.dtype)
    padded[:count, :width] = centers
    return padded


def _require_finite(value: float, piece: Piece) -> None:
    if not abs(value) < np.inf:
        raise NotFinite(piece.first_row, piece.bags.n_instances)


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step
