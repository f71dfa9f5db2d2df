"""Narrowing large bags to the few instances that could be the witness of a dense rule.

The distances of Gaussian rules joined by product are one matrix product with ``[x², x]``. That is
quick but cancels, so it only rules instances out, with a margin that covers its rounding. The
rest are scored directly, and the answer is the same to the last bit.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.antecedents.distances import Distances
from mifuzzy.inference.engine.kernels import assemble, reading_of
from mifuzzy.runtime.threads import single_threaded_blas

_FEWEST_CONDITIONS = 32
_EXPANDED_SIZE = 2**19  # Floats of [x², x] made at a time, to stay in the cache.


def dense_rules(rules: Distances, n_inputs: int) -> NDArray:
    """Return a mask of the rules for which a matrix product beats scoring each condition."""
    counts = np.diff(rules.starts)
    one_sided = np.cumsum(np.r_[0, rules.conditions["below"] != rules.conditions["above"]])
    dense = (counts >= max(_FEWEST_CONDITIONS, n_inputs / 4)) & (not rules.by_minimum)
    dense[rules.others["rule"]] = False
    return dense & (np.diff(one_sided[rules.starts]) == 0)


class Shortlist:
    """The matrix form of dense rules, in columns that are centred and scaled."""

    def __init__(self, rules: Distances, n_inputs: int) -> None:
        counts = np.diff(rules.starts)
        columns, centers, rates = (rules.conditions[name] for name in ("row", "center", "below"))
        owners = np.repeat(np.arange(len(counts)), counts)
        self.n_rules, self.scale = len(counts), np.zeros(n_inputs)
        np.maximum.at(self.scale, columns, rates)
        weights = (rates / self.scale[columns]) ** 2
        totals = np.maximum(np.bincount(columns, weights, n_inputs), 1.0)
        origin = np.bincount(columns, weights * centers, n_inputs) / totals
        with np.errstate(all="ignore"):  # What overflows is not finite, and is never ruled out.
            # Data in single precision is centred in it, so that origin must be exact there.
            self.origin = origin.astype(np.float32).astype(float)
            shifted = (centers - self.origin[columns]) * self.scale[columns]
            self.matrix = np.zeros((2 * n_inputs, len(counts)), np.float32)
            np.add.at(self.matrix, (columns, owners), weights)
            np.add.at(self.matrix, (columns + n_inputs, owners), -2 * weights * shifted)
            self.constants = np.bincount(owners, weights * shifted**2)
        self.rounding = 3 * (2 * n_inputs + 8) * 2.0**-24

    def pays(self, n_instances: int, n_bags: int) -> bool:
        """Tell whether bags are large enough that most of their instances will be ruled out."""
        return n_instances >= 3 * self.n_rules * n_bags and n_instances >= 256

    def rough_distances(self, block: NDArray, bounds: NDArray) -> tuple[NDArray, bool]:
        """Return (n_instances, n_rules) distances, each short of its rule's constant.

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
                np.matmul(expanded[: len(rows)], self.matrix, out=rough[first : first + step])
        return rough, n_strays > 0

    def candidates(self, rough: NDArray, offsets: NDArray) -> NDArray:
        """Return the rows that could be nearest in their bag to some rule."""
        with np.errstate(all="ignore"):
            rough = np.where(np.isfinite(rough), rough, np.float32("nan"))
            least = np.fmin.reduceat(rough, offsets[:-1], axis=0).astype(float)
            reach = np.sqrt(np.maximum(least + self.constants, 0)) + 2 * np.sqrt(self.constants)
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
