"""The box that an optimiser searches, every point of which keeps what must stay in order."""

from collections.abc import Callable
from math import exp, floor, inf, log, log10

import numpy as np
from numpy.typing import NDArray

Reader = Callable[[NDArray], float]  # From a point of the box to one number of the system.

KEPT_DISTANCE = 0.15  # The share of their first distance that two places keep between them.


class Space:
    """The coordinates of a search. Each is scaled so that a step of 1 is a large change."""

    def __init__(self) -> None:
        self.start: list[float] = []
        self.bounds: list[tuple[float, float]] = []
        self.digits: int | None = None  # If set, numbers are read to so many digits of their scale.
        self._drifts: list[Callable[[NDArray], NDArray]] = []

    def number(self, value: float, scale: float, low: float = -inf, high: float = inf) -> Reader:
        """Add a number that is free between its bounds."""
        index = self._add(0.0, (low - value) / scale, (high - value) / scale)
        self._drifts.append(lambda point: point[index : index + 1])
        return lambda point: min(max(self.rounded(value + scale * point[index], scale), low), high)

    def size(self, value: float, factor: float) -> Reader:
        """Add a number that keeps its sign, and may grow or shrink by a factor."""
        index = self._add(0.0, -log(factor) / 2, log(factor) / 2)
        self._drifts.append(lambda point: point[index : index + 1])
        return lambda point: self.rounded(value * exp(2 * point[index]), value / factor or 1.0)

    def rounded(self, value: float, scale: float) -> float:
        if self.digits is None:
            return float(value)
        return round(float(value), self.digits - floor(log10(abs(scale)))) + 0.0

    def places(
        self, values: NDArray, lows: NDArray, highs: NDArray, before: NDArray, scale: float
    ) -> Callable[[NDArray], NDArray]:
        """Add sorted places, of which `i` must stay before `j` wherever ``before[i, j]``.

        A coordinate is a place's share of the room that those set earlier have left it. So plain
        bounds keep the order, and no constraint is needed. They are set from the middle outwards,
        so that moving an outer term leaves a controller's zero where it is.
        """
        before = before.copy()
        for i in reversed(range(len(values))):
            before[i] |= before[before[i]].any(axis=0)
        margins = np.where(before, KEPT_DISTANCE * (values - values[:, None]), -inf)
        lows = np.maximum(lows, (lows[:, None] + margins).max(axis=0, initial=-inf))
        highs = np.minimum(highs, (highs - margins).min(axis=1, initial=inf))

        def room(i: int, placed: NDArray) -> tuple[float, float]:
            least = np.fmax.reduce(placed + margins[:, i], initial=lows[i])
            return least, np.fmin.reduce(placed - margins[i], initial=highs[i])

        coordinates, fixed = {}, np.where(lows < highs, np.nan, values)
        placed = fixed.copy()
        for i in _by_halves(np.flatnonzero(lows < highs).tolist()):
            (least, most), placed[i] = room(i, placed), values[i]
            share = (values[i] - least) / (most - least) if most > least else 0.0
            coordinates[i] = self._add(min(max(share, 0.0), 1.0), 0.0, 1.0)

        def read(point: NDArray) -> NDArray:
            moved = fixed.copy()
            for i, index in coordinates.items():
                least, most = room(i, moved)
                place = self.rounded(least + point[index] * (most - least), scale)
                moved[i] = min(max(place, least), most)
            return moved

        self._drifts.append(lambda point: (read(point) - values) / scale)
        return read

    def drift(self, point: NDArray) -> NDArray:
        """Return how far each number has moved from its start, on its own scale."""
        return np.concatenate([drift(point) for drift in self._drifts])

    def _add(self, start: float, low: float, high: float) -> int:
        self.start.append(start)
        self.bounds.append((low, high))
        return len(self.start) - 1


def _by_halves(items: list[int]) -> list[int]:
    middle = len(items) // 2
    return items and [items[middle], *_by_halves(items[:middle]), *_by_halves(items[middle + 1 :])]
