"""Rows of features as a space for c-means. Every pass over them is a sum over shards."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, check_finite
from mifuzzy.clustering import pieces
from mifuzzy.clustering.pieces import Piece, Units, joined
from mifuzzy.clustering.space import Step, Update, means_or, squared_distances, top_eigenvalue
from mifuzzy.runtime.shards import LocalShards, Shard, Shards, open_shards

_ROWS_FOR_UNITS = 65
# Wider rows count as this wide in cutting shards, so that a shard fills several tiles.
_WIDEST_ROW = 512


class Points:
    """Weighted rows in shards. Centres are in `units`, as float64."""

    def __init__(
        self,
        bags: Bags,
        shards: Shards,
        units: Units,
        weights: NDArray | None,
        keep: bool,
        compiled: bool = True,
    ) -> None:
        self.bags, self.units, self.width = bags, units, bags.n_features
        self.weights = pieces.ones(bags.n_instances) if weights is None else weights
        self._shards, self._keep, self._compiled = shards, keep, compiled
        kind = _tiled_kind() if compiled else Piece
        self._pieces = shards.derive(pieces.make_piece, kind, units, weights, keep)

    @classmethod
    def to_fit(
        cls,
        bags: Bags,
        weights: NDArray | None = None,
        n_jobs: int | None = None,
        compiled: bool = True,
    ) -> Points:
        """Open rows for many passes. Rows in memory are copied once; others are read each time."""
        first = bags.read(0, min(_ROWS_FOR_UNITS, bags.n_instances))
        check_finite(first, bags)
        units = Units.around(first, bags.dtype)
        return cls(bags, _open(bags, n_jobs), units, weights, not bags.streams, compiled)

    @classmethod
    def to_predict(
        cls, bags: Bags, units: Units, n_jobs: int | None, weights: NDArray | None = None
    ) -> Points:
        """Open rows for one pass against fitted centres, in units that suit those."""
        return cls(bags, _open(bags, n_jobs), units, weights, keep=False)

    @classmethod
    def in_memory(
        cls, rows: NDArray, weights: NDArray, units: Units | None = None, compiled: bool = True
    ) -> Points:
        """Open a few rows as one shard in this process, wherever other shards are placed."""
        bags = as_bags(rows)
        units = units or Units.around(rows[:_ROWS_FOR_UNITS], bags.dtype)
        return cls(bags, LocalShards([Shard(bags, 0, 0)], 1), units, weights, True, compiled)

    def reweighted(self, weights: NDArray) -> Points:
        return Points(self.bags, self._shards, self.units, weights, self._keep, self._compiled)

    def centers_at(self, rows: NDArray) -> NDArray:
        return self.units.enter(self._take(rows))

    def centers_of(self, pulls: NDArray) -> NDArray:
        return self._run(self._pieces.sum, pieces.sum_given_pulls, pulls / pulls.sum(axis=0))[0]

    def step(self, centers: NDArray, update: Update) -> Step:
        (sums,) = self._run(self._pieces.sum, pieces.sum_pulls, centers, update)
        totals, scatters = sums[:, -2], sums[:, -1]
        moved = means_or(centers, sums[:, : self.width], totals)
        # A change in the last digits that the rows hold is rounding, not movement.
        shift = np.maximum(np.abs(moved - centers) - self.units.resolution * np.abs(centers), 0)
        farthest, scatter = max(np.vecdot(shift, shift).tolist()), sum(scatters.tolist())
        move = (farthest * sum(totals.tolist()) / scatter) ** 0.5 if scatter else 0.0
        return Step(moved, totals, scatters, move)

    def partition(self, centers: NDArray, update: Update) -> tuple[NDArray, float]:
        parts = self._run(self._pieces.map, pieces.find_partition, centers, update)
        return joined([part[0] for part in parts]), sum(part[1] for part in parts)

    def distances(self, centers: NDArray) -> NDArray:
        return joined(self._run(self._pieces.map, pieces.find_distances, centers), axis=1)

    def row_distances(self, rows: NDArray) -> NDArray:
        return self.distances(self.centers_at(rows))

    def separations(self, centers: NDArray) -> NDArray:
        return squared_distances(centers, centers)

    def sample(self, size: int, random: np.random.Generator) -> Points:
        """Draw half by weight and half by squared distance, so that small far clusters stay in.

        Each row drawn is weighted to stand for those left out. The result is in this process.
        """
        if len(self.weights) <= 2 * size:
            everything = np.arange(len(self.weights))
            is_local = isinstance(self._pieces, LocalShards) and not self.bags.streams
            return self if is_local else self._subset(everything, np.array(self.weights))
        pulls = self.weights * self.distances(np.zeros((1, self.width)))[0]
        chances = self.weights / self.weights.sum() + pulls / (pulls.sum() or 1.0)
        ends = np.cumsum(chances)
        drawn = ends.searchsorted(np.sort(random.random(size)) * ends[-1], side="right")
        rows, counts = np.unique(drawn, return_counts=True)
        return self._subset(rows, self.weights[rows] * counts * ends[-1] / (size * chances[rows]))

    def _subset(self, rows: NDArray, weights: NDArray) -> Points:
        """Return some rows with new weights, in memory and in the same units."""
        return Points.in_memory(self._take(rows), weights, self.units, self._compiled)

    def alignment(self) -> float:
        shares = self.weights / self.weights.sum()
        rows = self.units.enter(self.bags.read(0, len(shares)))
        rows -= shares @ rows
        lengths = np.vecdot(rows, rows)
        rows *= np.sqrt(shares / np.where(lengths > 0, lengths, np.inf))[:, None]
        return top_eigenvalue(rows.T @ rows if len(rows) > self.width else rows @ rows.T)

    def _take(self, rows: NDArray) -> NDArray:
        if not self.bags.streams:
            return self.bags.instances[rows]
        distinct, places = np.unique(rows, return_inverse=True)
        return np.concatenate(self._pieces.map(pieces.take_rows, distinct))[places]

    def _run(self, method: Callable[..., Any], *arguments: Any) -> Any:
        """Look for NaN only when a pass has met one, which saves a pass of its own."""
        try:
            return method(*arguments)
        except pieces.NotFinite as error:
            place = error
        raise pieces.explain_not_finite(place, self.bags)


@cache
def _tiled_kind() -> type[Piece]:
    from mifuzzy.clustering.tiles import TiledPiece  # It loads Numba.

    return TiledPiece


def _open(bags: Bags, n_jobs: int | None) -> Shards:
    counted = bags.sizes * _WIDEST_ROW if bags.n_features > _WIDEST_ROW else None
    return open_shards(bags, n_jobs=n_jobs, bag_values=counted)
