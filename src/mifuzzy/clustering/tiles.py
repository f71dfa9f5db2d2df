"""A shard of rows laid out for the kernels."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.clustering import kernels
from mifuzzy.clustering.kernels import CENTER_STEP, FEATURE_STEP, TILE
from mifuzzy.clustering.pieces import Piece, joined
from mifuzzy.clustering.space import Update
from mifuzzy.runtime.shards import SHARD_VALUES

_CACHE_LINE = 64


@dataclass(frozen=True)
class TiledPiece(Piece):
    """Rows in memory are tiled once, and streamed ones as needed."""

    kept: tuple[tuple[int, NDArray, NDArray], ...] = ()

    def prepared(self) -> TiledPiece:
        return replace(self, kept=tuple(self._blocks()))

    def sweep(self, centers: NDArray, update: Update, partition: NDArray) -> NDArray:
        padded = self._padded(centers)
        scales = np.empty(len(centers)) if update.scales is None else np.array(update.scales)
        work = _aligned_zeros((4, len(padded) + 2, TILE), partition.dtype)
        sums = np.zeros((len(padded), padded.shape[1] + 2))
        m, typical_m = float(update.m), float(update.typical_m)
        for start, tiles, weights in self._blocks():
            filled = partition[start:]
            kernels.sweep(tiles, weights, padded, m, scales, typical_m, work, sums, filled)
        return sums[: len(centers)]

    def distances(self, centers: NDArray) -> NDArray:
        padded, parts = self._padded(centers), []
        for _, tiles, _ in self._blocks():
            distances = np.empty((len(tiles), len(padded), TILE))
            kernels.fill_distances(tiles, padded, distances)
            parts.append(distances[:, : len(centers)].transpose(1, 0, 2).reshape(len(centers), -1))
        return joined(parts, axis=1)[:, : self.bags.n_instances]

    def _blocks(self) -> Iterable[tuple[int, NDArray, NDArray]]:
        """Give each block's first row, its tiles, and its weights in tiles."""
        return self.kept or map(self._tiled, range(0, self.bags.n_instances, self._block_rows))

    def _padded(self, centers: NDArray) -> NDArray:
        count, width = centers.shape
        shape = _round_up(count, CENTER_STEP), _round_up(width, FEATURE_STEP)
        padded = np.zeros(shape, self.units.origin.dtype)
        padded[:count, :width] = centers
        return padded

    @property
    def _block_rows(self) -> int:
        return TILE * max(1, 2 * SHARD_VALUES // (TILE * self.bags.n_features))

    def _tiled(self, start: int) -> tuple[int, NDArray, NDArray]:
        rows = self.bags.read(start, min(start + self._block_rows, self.bags.n_instances))
        (n_rows, width), origin = rows.shape, self.units.origin[:, None]
        full, rest = divmod(n_rows, TILE)
        tiles = _aligned_zeros(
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


def _aligned_zeros(shape: tuple[int, int, int], dtype: np.dtype) -> NDArray:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * shape[2] * dtype.itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def _round_up(count: int, step: int) -> int:
    return -(-count // step) * step
