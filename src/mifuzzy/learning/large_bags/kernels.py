"""The compiled loops of passes over large bags. Each standardises `rows` as it reads them."""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.runtime.compiling import reordering_kernel, reordering_part

SCORERS_AT_ONCE = 2
FARTHEST = np.float32(8)  # In standard units. One wild value must not outweigh a bag.
_HALF = np.float32(0.5)
index = np.uint64


@reordering_part
def _tamed(value: np.float32) -> np.float32:
    """Return a gap as the mean, and a far value as a nearer one."""
    return min(max(value, -FARTHEST), FARTHEST) if value == value else np.float32(0)


@reordering_kernel
def standardise(rows: NDArray, means: NDArray, factors: NDArray, columns: NDArray) -> None:
    """Fill the first of `columns` (rows, any) with the values."""
    for i in range(len(rows)):
        for j in range(index(rows.shape[1])):
            columns[i, j] = _tamed(np.float32((rows[i, j] - means[j]) * factors[j]))


@reordering_kernel
def write_bells(
    products: NDArray, lengths: NDArray, rate: np.float32, height: np.float32, columns: NDArray
) -> None:
    """Fill the last of `columns` with a bell of the squared distance of the others to each centre.

    `products` (rows, centres) and `lengths` (centres,) are scalar products. The bell is
    (1 - rate * distance / 32)^32: nearly a Gaussian, but with no exponential, which is slow.
    """
    n_plain, step = index(columns.shape[1] - len(lengths)), rate / np.float32(32)
    for i in range(len(columns)):
        length = np.float32(0)
        for j in range(n_plain):
            length += columns[i, j] * columns[i, j]
        for k in range(index(len(lengths))):
            distance = length + lengths[k] - products[i, k] - products[i, k]
            bell = max(np.float32(1) - step * distance, _HALF)  # Subnormal numbers are slow too.
            for _ in range(5):
                bell *= bell
            columns[i, n_plain + k] = height * bell


@reordering_kernel
def write_rows(rows: NDArray, means: NDArray, factors: NDArray, vectors: NDArray) -> None:
    """Fill `vectors` (rows, 2, features) with the values and their halved squares."""
    for i in range(len(rows)):
        for j in range(index(rows.shape[1])):
            value = _tamed(np.float32((rows[i, j] - means[j]) * factors[j]))
            vectors[i, 0, j], vectors[i, 1, j] = value, _HALF * value * value


@reordering_kernel
def add_rows(rows: NDArray, means: NDArray, factors: NDArray, sums: NDArray) -> np.float32:
    """Add the same to `sums` (2, features). Return a total that is finite only if all rows are."""
    total = np.float32(0)
    for i in range(len(rows)):
        for j in range(index(rows.shape[1])):
            value = np.float32((rows[i, j] - means[j]) * factors[j])
            total += value
            value = _tamed(value)
            sums[0, j] += value
            sums[1, j] += _HALF * value * value
    return total


@reordering_kernel
def score_rows(
    rows: NDArray, means: NDArray, factors: NDArray, weights: NDArray, scores: NDArray
) -> None:
    """Fill `scores` (scorers, rows) with their sums under `weights` (scorers, 2, features)."""
    for i in range(len(rows)):
        for p in range(0, len(weights), SCORERS_AT_ONCE):
            a = b = np.float32(0)
            for j in range(index(rows.shape[1])):
                value = _tamed(np.float32((rows[i, j] - means[j]) * factors[j]))
                square = _HALF * value * value
                a += value * weights[p, 0, j] + square * weights[p, 1, j]
                b += value * weights[p + 1, 0, j] + square * weights[p + 1, 1, j]
            scores[p, i], scores[p + 1, i] = a, b
