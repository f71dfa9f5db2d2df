"""The compiled loops of passes over large bags. Each standardises `rows` as it reads them."""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.runtime.compiling import reordering_kernel

SCORERS_AT_ONCE = 4
_ROWS_AT_ONCE = 64  # They stay in the cache from one set of scorers to the next.
index = np.uint64


@reordering_kernel
def measure_rows(
    rows: NDArray, means: NDArray, factors: NDArray, sums: NDArray, lengths: NDArray
) -> None:
    """Fill in each row's squared length, and add the values and squares to `sums` (2, features)."""
    for i in range(len(rows)):
        length = np.float32(0)
        for j in range(index(rows.shape[1])):
            value = np.float32((rows[i, j] - means[j]) * factors[j])
            sums[0, j] += value
            sums[1, j] += value * value
            length += value * value
        lengths[i] = length


@reordering_kernel
def score_rows(
    rows: NDArray, means: NDArray, factors: NDArray, weights: NDArray, scores: NDArray
) -> None:
    """Fill `scores` (scorers, rows). `weights` (scorers, 2, features) is for values and squares."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        for p in range(0, len(weights), SCORERS_AT_ONCE):
            for i in range(start, min(start + _ROWS_AT_ONCE, len(rows))):
                a = b = c = d = np.float32(0)
                for j in range(index(rows.shape[1])):
                    value = np.float32((rows[i, j] - means[j]) * factors[j])
                    a += value * (weights[p, 0, j] + value * weights[p, 1, j])
                    b += value * (weights[p + 1, 0, j] + value * weights[p + 1, 1, j])
                    c += value * (weights[p + 2, 0, j] + value * weights[p + 2, 1, j])
                    d += value * (weights[p + 3, 0, j] + value * weights[p + 3, 1, j])
                scores[p, i], scores[p + 1, i], scores[p + 2, i], scores[p + 3, i] = a, b, c, d
