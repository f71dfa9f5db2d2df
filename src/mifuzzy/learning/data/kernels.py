"""The compiled loops of training: distances to rules, pooling by bag, and their gradients.

A rule's distance is minus the log of its truth. Every loop runs along instances, so that it
vectorises whichever features a rule uses. Instances come in layers (see `blocks.py`), so that
pooling runs along bags and vectorises too. Indices are unsigned, as a check for negative ones
would stop both.

`columns` is (features, instances). `conditions` holds the arrays of `Premises`, each as
(rules, slots). `distances` and `pulls` are (rules, instances), and `pooled` is (rules, bags).
"""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.runtime.compiling import inlined, reordering_kernel

ZERO = np.float32(0)
ONE = np.float32(1)
FAR = np.float32(1e30)
EXCLUDED = np.float32(1e7)  # The distance of an instance that a crisp condition rules out.
# A distance beyond which a truth counts as 0. Larger ones would give slow, subnormal floats.
FARTHEST = np.float32(40)
index = np.uint64

# Numbers of `columns` that every rule reads before moving on, so that they stay in the cache.
TILE_VALUES = 2**17


def readable(block: NDArray) -> NDArray:
    """Return rows in single or double precision, in the one form that the kernels take."""
    rows = np.ascontiguousarray(block, np.promote_types(block.dtype, np.float32)).view()
    rows.flags.writeable = False  # As a mapped file is.
    return rows


@reordering_kernel
def add_moments(rows: NDArray, middle: NDArray, reach: NDArray, moments: NDArray) -> None:
    """Update the count, sum, sum of squares, least and greatest of each column, less `middle`.

    Gaps, and values farther than `reach` from it are passed over.
    """
    for i in range(len(rows)):
        for j in range(index(rows.shape[1])):
            value = rows[i, j] - middle[j]
            within = abs(value) <= reach[j]
            moments[3, j] = min(moments[3, j], value if within else np.inf)
            moments[4, j] = max(moments[4, j], value if within else -np.inf)
            value = value if within else 0.0
            moments[0, j] += 1.0 if within else 0.0
            moments[1, j] += value
            moments[2, j] += value * value


@reordering_kernel
def scale_columns(
    rows: NDArray, chosen: NDArray, means: NDArray, factors: NDArray, columns: NDArray
) -> None:
    """Fill `columns` with the `chosen` ones of `rows`, scaled, and kept small enough to square."""
    for start in range(0, len(rows), 8):
        instances = range(index(start), index(min(start + 8, len(rows))))
        for place in range(len(chosen)):
            column, mean, factor = chosen[place], means[place], factors[place]
            for i in instances:
                value = (rows[i, column] - mean) * factor
                columns[place, i] = -1e6 if value < -1e6 else 1e6 if value > 1e6 else value


@inlined
def _deviation(value: float, center: float, side: int) -> float:
    """How far a value misses a condition: side 0 is near, 1 is above, -1 is below, 2 is crisp."""
    low, high = ZERO if side < 0 or side == 2 else -FAR, ZERO if side > 0 else FAR
    return min(max(value - center, low), high) if value == value else ZERO  # type: ignore[return-value]


@inlined
def _truth(distance: np.float32) -> np.float32:
    """Return exp(-distance) to seven digits. The library's exp does not vectorise."""
    exponent = min(distance, FARTHEST) * np.float32(-1.4426950409)
    whole = np.floor(exponent + np.float32(0.5))
    x = (exponent - whole) * np.float32(0.6931471806)
    y = np.float32(1 / 24) + x * (np.float32(1 / 120) + x * np.float32(1 / 720))
    y = ONE + x * (ONE + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * y)))
    return y * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@reordering_kernel
def fill_truths(distances: NDArray, truths: NDArray) -> None:
    for i in range(index(len(distances))):
        truths[i] = _truth(distances[i])


@reordering_kernel
def add_odds(
    chances: NDArray, votes: NDArray, changes: NDArray, highest: NDArray, totals: NDArray
) -> None:
    """Add chance * exp(vote * change - highest) over classes to `totals` (variants, bags)."""
    for variant in range(len(changes)):
        for label in range(len(votes)):
            vote = votes[label]
            for bag in range(index(changes.shape[1])):
                shortfall = highest[variant, bag] - vote * changes[variant, bag]
                totals[variant, bag] += chances[label, bag] * _truth(shortfall)


@inlined
def _tile_length(n_conditions: int) -> int:
    return min(max(TILE_VALUES // n_conditions, 256), 2048) // 64 * 64


@reordering_kernel
def join_distances(columns: NDArray, conditions: tuple, by_min: bool, distances: NDArray) -> None:
    """Fill `distances` with the sum of scale * deviation^2, or under `by_min` the largest."""
    features, sides, centers, scales, excluded = conditions
    n_rules, n_conditions = features.shape
    tile = _tile_length(n_conditions)
    for start in range(0, columns.shape[1], tile):
        instances = range(index(start), index(min(start + tile, columns.shape[1])))
        for rule in range(n_rules):
            for i in instances:
                distances[rule, i] = ZERO
            # Two conditions a pass halve the traffic on the running sum.
            for a in range(0, n_conditions, 2):
                b = min(a + 1, n_conditions - 1)
                scale_a, scale_b = scales[rule, a], scales[rule, b] if b > a else ZERO
                if scale_a == 0 and scale_b == 0:
                    continue
                feature_a, center_a, side_a = features[rule, a], centers[rule, a], sides[rule, a]
                feature_b, center_b, side_b = features[rule, b], centers[rule, b], sides[rule, b]
                for i in instances:
                    u = _deviation(columns[feature_a, i], center_a, side_a)
                    v = _deviation(columns[feature_b, i], center_b, side_b)
                    of_a, of_b, before = scale_a * u * u, scale_b * v * v, distances[rule, i]
                    distances[rule, i] = max(before, of_a, of_b) if by_min else before + of_a + of_b
            for slot in range(n_conditions):
                feature, mask = features[rule, slot], excluded[rule, slot]
                if mask == 0 or scales[rule, slot] == 0:
                    continue
                for i in instances:
                    value = columns[feature, i] + np.float32(2)
                    level = min(max(value, ONE), np.float32(63)) if value == value else ZERO
                    if (mask >> index(np.int32(level))) & index(1):
                        distances[rule, i] += EXCLUDED


@reordering_kernel
def sum_deviations(
    columns: NDArray, conditions: tuple, pulls: NDArray, least: NDArray | None, moments: NDArray
) -> None:
    """Add the sums of pull * deviation and pull * deviation^2 to `moments` (2, rules, conditions).

    A pull is the loss's derivative by a distance. Under min, it acts only on a condition whose own
    distance is at least `least`, the rule's.
    """
    features, sides, centers, scales, _ = conditions
    n_rules, n_conditions = features.shape
    tile = _tile_length(n_conditions)
    for start in range(0, columns.shape[1], tile):
        instances = range(index(start), index(min(start + tile, columns.shape[1])))
        for rule in range(n_rules):
            for slot in range(n_conditions):
                scale = scales[rule, slot] * np.float32(1.00001)  # Beyond a product's rounding.
                if scale == 0 or sides[rule, slot] == 2:
                    continue
                feature, center, side = features[rule, slot], centers[rule, slot], sides[rule, slot]
                first = second = ZERO
                for i in instances:
                    deviation = _deviation(columns[feature, i], center, side)
                    pulled = pulls[rule, i] * deviation
                    if least is not None:
                        pulled *= np.float32(scale * deviation * deviation >= least[rule, i])
                    first += pulled
                    second += pulled * deviation
                moments[0, rule, slot] += first
                moments[1, rule, slot] += second


@reordering_kernel
def pool_ranked(
    distances: NDArray, layers: NDArray, ranks: NDArray, ranking: NDArray, pooled: NDArray
) -> None:
    """Fill `pooled` with each bag's distance of the rule's rank: 1 is the least, -1 the greatest.

    `ranking` (highest rank + 1, bags) is room for each bag's least distances so far.
    """
    for rule in range(distances.shape[0]):
        last = abs(ranks[rule]) - 1
        sign = ONE if ranks[rule] > 0 else -ONE
        for place in range(last + 1):
            for bag in range(layers[1]):
                ranking[place, bag] = FAR
        for layer in range(len(layers) - 1):
            start = layers[layer]
            bags = range(layers[layer + 1] - start)
            for place in range(last, 0, -1):
                for bag in bags:
                    displaced = max(ranking[place - 1, bag], sign * distances[rule, start + bag])
                    ranking[place, bag] = min(ranking[place, bag], displaced)
            for bag in bags:
                ranking[0, bag] = min(ranking[0, bag], sign * distances[rule, start + bag])
        for bag in range(layers[1]):
            pooled[rule, bag] = sign * ranking[last, bag]


@reordering_kernel
def share_out(
    distances: NDArray, layers: NDArray, pooled: NDArray, sharpness: NDArray, shares: NDArray
) -> None:
    """Fill `shares` with exp(-sharpness * |distance - its bag's|)."""
    for rule in range(distances.shape[0]):
        rate = sharpness[rule]
        for layer in range(len(layers) - 1):
            start = layers[layer]
            for bag in range(layers[layer + 1] - start):
                gap = rate * abs(distances[rule, start + bag] - pooled[rule, bag])
                shares[rule, start + bag] = _truth(gap) * np.float32(gap < np.float32(20))


@reordering_kernel
def total_by_bag(values: NDArray, layers: NDArray, totals: NDArray) -> None:
    """Add `values` (rules, instances) to their bags' `totals` (rules, bags)."""
    for rule in range(values.shape[0]):
        for layer in range(len(layers) - 1):
            start = layers[layer]
            for bag in range(layers[layer + 1] - start):
                totals[rule, bag] += values[rule, start + bag]


@reordering_kernel
def scale_by_bag(values: NDArray, layers: NDArray, factors: NDArray) -> None:
    """Multiply `values` (rules, instances) by their bags' `factors` (rules, bags)."""
    for rule in range(values.shape[0]):
        for layer in range(len(layers) - 1):
            start = layers[layer]
            for bag in range(layers[layer + 1] - start):
                values[rule, start + bag] *= factors[rule, bag]


@reordering_kernel
def scan_extensions(
    parents: NDArray,
    conditions: NDArray,
    layers: NDArray,
    factors: NDArray,
    n_squared: int,
    added: NDArray,
    sums: NDArray,
) -> None:
    """Sum the strength of "parent and condition" over bags, for every parent and condition.

    `parents` (parents, instances) and `conditions` (instances, conditions) are truths. A bag's
    strength is its largest truth, or their sum where a parent is marked as `added`. Each row of
    `factors` (parents or 1, rows, bags) weights a row of `sums` (parents, rows, conditions), and
    the first `n_squared` weight the squares. Instances where the parent hardly holds are skipped.
    """
    n_conditions = index(conditions.shape[1])
    pooled = np.empty(n_conditions, np.float32)
    for parent in range(len(parents)):
        adding, own = added[parent], parent % len(factors)
        for bag in range(layers[1]):
            fired = False
            for layer in range(len(layers) - 1 if factors[own, n_squared - 1, bag] else 0):
                instance = layers[layer] + bag
                if instance >= layers[layer + 1]:
                    break
                truth = parents[parent, instance]
                if truth < np.float32(0.1):
                    continue
                for c in range(n_conditions):
                    before, joint = pooled[c] if fired else ZERO, truth * conditions[instance, c]
                    pooled[c] = before + joint if adding else max(before, joint)
                fired = True
            for row in range(factors.shape[1] if fired else 0):
                factor, squared = factors[own, row, bag], row < n_squared
                for c in range(n_conditions):
                    strength = pooled[c]
                    sums[parent, row, c] += factor * strength * (strength if squared else ONE)
