"""The compiled pass of c-means: distances, memberships and sums, one tile of rows at a time.

A tile holds `TILE` rows feature by feature, so that every inner loop runs along rows and
vectorises. Features are padded with zeros to a multiple of `FEATURE_STEP`, and centres to a
multiple of `CENTER_STEP`. Distances are sums of squared differences, which do not cancel.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mifuzzy.runtime.compiling import reordering_kernel, reordering_part

TILE = 128
FEATURE_STEP = 4
CENTER_STEP = 2

_BITS_OF_ROOT_HALF = 0x3FE6A09E667F3BCD
_LARGEST_EXPONENT = 900.0  # Leaves room to multiply before numbers turn subnormal, and slow.
# Highest order first: log2((1 + s) / (1 - s)) / s in powers of s², and 2**f in powers of f.
_LOG_SERIES = tuple(2 / math.log(2) / order for order in range(15, 0, -2))
_EXP_SERIES = tuple(math.log(2) ** order / math.factorial(order) for order in range(11, -1, -1))


@reordering_kernel
def sweep(
    tiles: NDArray,
    weights: NDArray,
    centers: NDArray,
    m: float,
    scales: NDArray,
    typical_m: float,
    work: NDArray,
    sums: NDArray,
    partition: NDArray,
) -> None:
    """Add what every row contributes to the next centres, and optionally keep its memberships.

    tiles (n_tiles, n_features, TILE), weights (n_tiles, TILE) and centers (n_centers, n_features)
    are padded. A row pulls on a centre with its weight, times membership ** m unless m is 0,
    times typicality ** typical_m unless that is 0; `scales` has one entry for each true cluster.
    `work` is (4, n_centers + 2, TILE) zeros. sums (n_centers, n_features + 2) gains the rows
    times their pulls, then the pulls, then the pulls times the squared distances.
    partition (n_rows or 0, n_clusters) receives the typicalities, or else the memberships.
    """
    distances, degrees, pulls, spare = work[0], work[1], work[2], work[3]
    n_clusters = len(scales)
    for index in range(len(tiles)):
        _fill_distances(tiles[index], centers, distances)
        if m > 0:
            _fill_memberships(distances, n_clusters, m, weights[index], degrees, pulls, spare)
        if typical_m > 0:
            if m == 0:
                for cluster in range(n_clusters):
                    for row in range(TILE):
                        pulls[cluster, row] = weights[index, row]
            _fill_typicalities(distances, scales, typical_m, degrees, pulls, spare)
        _add_pulls(tiles[index], pulls, distances, sums)
        for row in range(min(TILE, len(partition) - index * TILE)):
            for cluster in range(n_clusters):
                partition[index * TILE + row, cluster] = degrees[cluster, row]


@reordering_kernel
def fill_distances(tiles: NDArray, centers: NDArray, distances: NDArray) -> None:
    """Write squared distances into (n_tiles, n_centers, TILE)."""
    for index in range(len(tiles)):
        _fill_distances(tiles[index], centers, distances[index])


@reordering_part
def _fill_distances(tile: NDArray, centers: NDArray, distances: NDArray) -> None:
    """Two centres and four features a step: each value loaded is used more than once."""
    for i in range(0, len(centers), CENTER_STEP):
        for row in range(TILE):
            distances[i, row] = distances[i + 1, row] = 0.0
        for j in range(0, len(tile), FEATURE_STEP):
            a0, a1, a2, a3 = centers[i, j], centers[i, j + 1], centers[i, j + 2], centers[i, j + 3]
            b0, b1 = centers[i + 1, j], centers[i + 1, j + 1]
            b2, b3 = centers[i + 1, j + 2], centers[i + 1, j + 3]
            for row in range(TILE):
                x0, x1, x2, x3 = tile[j, row], tile[j + 1, row], tile[j + 2, row], tile[j + 3, row]
                d0, d1, d2, d3 = x0 - a0, x1 - a1, x2 - a2, x3 - a3
                distances[i, row] += d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3
                d0, d1, d2, d3 = x0 - b0, x1 - b1, x2 - b2, x3 - b3
                distances[i + 1, row] += d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3


@reordering_part
def _add_pulls(tile: NDArray, pulls: NDArray, distances: NDArray, sums: NDArray) -> None:
    n_features = len(tile)
    for i in range(0, len(sums), CENTER_STEP):
        for j in range(0, n_features, FEATURE_STEP):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = 0.0
            for row in range(TILE):
                x0, x1, x2, x3 = tile[j, row], tile[j + 1, row], tile[j + 2, row], tile[j + 3, row]
                a, b = pulls[i, row], pulls[i + 1, row]
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            first, second = (a0, a1, a2, a3), (b0, b1, b2, b3)
            for step in range(FEATURE_STEP):
                sums[i, j + step] += first[step]
                sums[i + 1, j + step] += second[step]
    for i in range(len(sums)):
        total = scatter = 0.0
        for row in range(TILE):
            total += pulls[i, row]
            scatter += pulls[i, row] * distances[i, row]
        sums[i, n_features] += total
        sums[i, n_features + 1] += scatter


@reordering_part
def _fill_memberships(
    distances: NDArray,
    n_clusters: int,
    m: float,
    weights: NDArray,
    memberships: NDArray,
    pulls: NDArray,
    spare: NDArray,
) -> None:
    """With r = nearest / distance and p = 1 / (m - 1), a membership is r ** p over their sum.

    No r exceeds 1, so nothing overflows, and (r ** p) ** m is r ** p * r: one power serves both.
    """
    nearest, total, factor = spare[0], spare[1], spare[2]
    for row in range(TILE):
        nearest[row], total[row] = np.inf, 0.0
    for i in range(n_clusters):
        for row in range(TILE):
            nearest[row] = distances[i, row] if distances[i, row] < nearest[row] else nearest[row]
    for i in range(n_clusters):
        for row in range(TILE):
            ratio = nearest[row] / distances[i, row]
            pulls[i, row] = ratio if distances[i, row] > nearest[row] else 1.0
        if m == 1:
            for row in range(TILE):  # Of tied centres, the first takes the row.
                memberships[i, row] = 1.0 if pulls[i, row] - total[row] == 1.0 else 0.0
        else:
            _fill_powers(pulls[i], 1 / (m - 1), memberships[i])
        for row in range(TILE):
            total[row] += memberships[i, row]
    for row in range(TILE):
        total[row] = 1 / total[row]
    _fill_powers(total, m - 1, factor)
    for i in range(n_clusters):
        for row in range(TILE):
            memberships[i, row] *= total[row]
            pulls[i, row] *= memberships[i, row] * factor[row] * weights[row]


@reordering_part
def _fill_typicalities(
    distances: NDArray,
    scales: NDArray,
    m: float,
    typicalities: NDArray,
    pulls: NDArray,
    spare: NDArray,
) -> None:
    """A typicality is 1 / (1 + (distance / scale) ** (1 / (m - 1))). Its power m joins the pull."""
    ratios, powers = spare[0], spare[1]
    for i in range(len(scales)):
        for row in range(TILE):
            ratios[row] = distances[i, row] / scales[i]
        _fill_powers(ratios, 1 / (m - 1), powers)
        for row in range(TILE):
            typicalities[i, row] = 1 / (1 + powers[row])
        _fill_powers(typicalities[i], m - 1, powers)
        for row in range(TILE):
            pulls[i, row] *= typicalities[i, row] * powers[row]


@reordering_part
def _fill_powers(bases: NDArray, exponent: float, powers: NDArray) -> None:
    """Raise `TILE` non-negative numbers to a power, good to 13 digits of its logarithm.

    The library's `pow` is a call for each number. These series for log2 and exp2 vectorise.
    """
    if exponent == 1:
        for row in range(TILE):
            powers[row] = bases[row]
        return
    for row in range(TILE):
        bits = np.float64(bases[row]).view(np.int64)
        twos = (bits - _BITS_OF_ROOT_HALF) >> 52
        mantissa = np.int64(bits - (twos << 52)).view(np.float64)  # Between √½ and √2.
        s = (mantissa - 1) / (mantissa + 1)
        series = 0.0
        for coefficient in _LOG_SERIES:
            series = series * (s * s) + coefficient
        logarithm = exponent * (np.int32(twos) + s * series)
        powers[row] = logarithm if logarithm < _LARGEST_EXPONENT else _LARGEST_EXPONENT
    for row in range(TILE):
        whole = np.rint(powers[row])
        series = 0.0
        for coefficient in _EXP_SERIES:
            series = series * (powers[row] - whole) + coefficient
        power = series * np.int64((np.int32(whole) + 1023) << 52).view(np.float64)
        powers[row] = power if (whole > -_LARGEST_EXPONENT) & (bases[row] > 0) else 0.0
