"""Narrowing large bags to the few instances that could be the witness of a dense rule.

The distances of Gaussian rules joined by product are one matrix product with ``[x², x]``. That is
quick but cancels, so it only rules instances out, with a margin that covers its rounding. The
rest are scored directly, and the answer is the same to the last bit. Rules with one-sided
conditions have no such product, so their rough distances are summed in single precision.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.antecedents.distances import CONDITION, Distances
from mifuzzy.inference.engine.kernels import assemble, reading_of
from mifuzzy.runtime.threads import single_threaded_blas

_FEWEST_CONDITIONS = 32
_EXPANDED_SIZE = 2**19  # Floats of [x², x] made at a time, to stay in the cache.


def dense_rules(rules: Distances, n_inputs: int) -> NDArray:
    """Return a mask of the rules for which rough distances beat scoring each condition."""
    counts = np.diff(rules.starts)
    dense = (counts >= max(_FEWEST_CONDITIONS, n_inputs / 4)) & (not rules.by_minimum)
    dense[rules.others["rule"]] = False
    for rule in np.flatnonzero(dense & _one_sided(rules)):  # These have one centre to a column.
        columns = rules.conditions["row"][rules.starts[rule] : rules.starts[rule + 1]]
        dense[rule] = np.bincount(columns).max() == 1
    return dense


def _one_sided(rules: Distances) -> NDArray:
    counts = np.cumsum(np.r_[0, rules.conditions["below"] != rules.conditions["above"]])
    return np.diff(counts[rules.starts]) > 0


class Shortlist:
    """The matrix form of dense rules, in columns that are centred and scaled."""

    def __init__(self, rules: Distances, n_inputs: int) -> None:
        counts, self.sided = np.diff(rules.starts), _one_sided(rules)
        columns, centers, below, above = (rules.conditions[name] for name in CONDITION.names or ())
        owners, rates = np.repeat(np.arange(len(counts)), counts), np.maximum(below, above)
        self.n_rules, self.scale = len(counts), np.zeros(n_inputs)
        np.maximum.at(self.scale, columns, rates)
        scales = self.scale[columns]
        weights = (rates / scales) ** 2
        totals = np.maximum(np.bincount(columns, weights, n_inputs), 1.0)
        origin = np.bincount(columns, weights * centers, n_inputs) / totals
        with np.errstate(all="ignore"):  # What overflows is not finite, and is never ruled out.
            # Data in single precision is centred in it, so that origin must be exact there.
            self.origin = origin.astype(np.float32).astype(float)
            shifted = (centers - self.origin[columns]) * scales
            cells, size = columns * len(counts) + owners, n_inputs * len(counts)
            halves = [np.bincount(cells, each, size) for each in (weights, -2 * weights * shifted)]
            matrix = np.array(halves, np.float32).reshape(2 * n_inputs, -1)
            sides = np.zeros((len(counts), 3, n_inputs), np.float32)
            sides[owners, :, columns] = np.column_stack([shifted, below / scales, above / scales])
            self.constants = np.bincount(owners, weights * shifted**2)
        self.matrix, self.sides = np.ascontiguousarray(matrix[:, ~self.sided]), sides[self.sided]
        # The rough distances have the rules of the matrix first.
        self.constants = self.constants[np.argsort(self.sided, kind="stable")]
        self.omitted = self.constants * ~np.sort(self.sided)
        self.rounding = 3 * (2 * n_inputs + 8) * 2.0**-24

    def pays(self, n_instances: int, n_bags: int) -> bool:
        """Tell whether bags are large enough that most of their instances will be ruled out."""
        return n_instances >= 3 * self.n_rules * n_bags and n_instances >= 256

    def rough_distances(self, block: NDArray, bounds: NDArray) -> tuple[NDArray, bool]:
        """Return (n_instances, n_rules) distances, each short of what is `omitted`.

        A row is not finite if any value of the instance is not. To save a pass over the block,
        also tell whether any value is not between the two rows of `bounds`.
        """
        block = np.ascontiguousarray(block)
        step = max(_EXPANDED_SIZE // len(self.matrix), 16)
        expanded = np.empty((min(step, len(block)), len(self.matrix)), np.float32)
        rough = np.empty((len(block), self.n_rules), np.float32)
        expand, n_strays = _expand_kernel(block.dtype), 0
        with single_threaded_blas(), np.errstate(all="ignore"):
            precision = np.promote_types(block.dtype, np.float32)
            origin, scale = self.origin.astype(precision), self.scale.astype(precision)
            for first in range(0, len(block), step):
                rows = block[first : first + step]
                n_strays += expand(rows, origin, scale, bounds, expanded)
                own, n_plain = rough[first : first + step], self.matrix.shape[1]
                np.matmul(expanded[: len(rows)], self.matrix, out=own[:, :n_plain])
                if len(self.sides):
                    _sided_kernel()(expanded, self.sides, own)
        return rough, n_strays > 0

    def candidates(self, rough: NDArray, offsets: NDArray) -> NDArray:
        """Return the rows that could be nearest in their bag to some rule."""
        with np.errstate(all="ignore"):
            rough = np.where(np.isfinite(rough), rough, np.float32("nan"))
            least = np.fmin.reduceat(rough, offsets[:-1], axis=0).astype(float)
            reach = np.sqrt(np.maximum(least + self.omitted, 0)) + 2 * np.sqrt(self.constants)
            limits = (least + self.rounding * reach**2 + 1e-30).astype(np.float32)
            ruled_out = rough > np.repeat(limits, np.diff(offsets), axis=0)
        return np.flatnonzero(~ruled_out.all(axis=1))


@cache
def _expand_kernel(dtype: np.dtype) -> Callable[..., int]:
    widen, stored, read = reading_of(dtype)

    def expand(rows: Any, origin: Any, scale: Any, bounds: Any, expanded: Any) -> int:
        width, low, high, n_strays = rows.shape[1], bounds[0], bounds[1], 0
        for row in range(len(rows)):
            values, squares, plain = rows[row], expanded[row, :width], expanded[row, width:]
            for column in range(width):
                value = np.float32((widen(values[column]) - origin[column]) * scale[column])
                squares[column], plain[column] = value * value, value
            inside = True
            for column in range(width):  # Merged with the last loop, it is a quarter slower.
                value = widen(values[column])
                inside &= (value >= low[column]) & (value <= high[column])
            n_strays += not inside
        return n_strays

    rows_type = numba.types.Array(stored, 2, "C", readonly=True)
    arguments = [rows_type, read[::1], read[::1], read[:, ::1], numba.float32[:, ::1]]
    return assemble(expand, arguments, widen)


@cache
def _sided_kernel() -> Callable[..., None]:
    def sum_sided(expanded: Any, sides: Any, rough: Any) -> None:
        """Fill the last columns of `rough`, from each rule's centres and its rates on each side."""
        width, first = sides.shape[2], rough.shape[1] - len(sides)
        for row in range(len(rough)):
            values = expanded[row, width:]
            for rule in range(len(sides)):
                centers, below, above = sides[rule, 0], sides[rule, 1], sides[rule, 2]
                total = np.float32(0)
                for column in range(width):
                    offset, low, high = (
                        values[column] - centers[column],
                        below[column],
                        above[column],
                    )
                    scaled = offset * (low if offset < 0 else high)
                    total += scaled * scaled
                rough[row, first + rule] = total

    table = numba.float32[:, ::1]
    return assemble(
        sum_sided, [table, numba.float32[:, :, ::1], table], fastmath={"reassoc", "contract"}
    )
