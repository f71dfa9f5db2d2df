"""Screening a system's input, a block at a time, for the values that need attention."""

from collections.abc import Callable
from functools import cache
from itertools import chain
from math import inf
from sys import float_info
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, check_finite
from mifuzzy.bags.stores import spread_rows
from mifuzzy.errors import MifuzzyError, first_few, warn
from mifuzzy.inference.engine.kernels import assemble, reading_of
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.runtime import progress

# Fewer bags or values than these may all be extreme cases, and say nothing about their column.
_FEW_BAGS, _FEW_VALUES_TO_JUDGE = 5, 30
_SAMPLE = 1024  # Rows.
_FEW_VALUES, _RUN = 4096, 512
_NONE = np.empty(0, np.int64)

# What may be noticed of a value, and the warning about it.
_WARNINGS = {
    "outside": "an input is outside its range ({}). It was evaluated as given.",
    "far": "a value is far outside the training range ({}). Check its units: the rules have "
    "never met the like.",
    "unseen": "a value is not among the input's categories ({}), so it is in no set.",
    "gaps": "a cell is empty where the rules expect none ({}), so they give no answer. Fill it "
    "in, or write 'or missing' in the rules.",
    "varying": "a bag-level input differs between instances ({}). Each instance was judged by "
    "its own value.",
}


class Notice(NamedTuple):
    """The bags of one block of which something was noticed, and in which columns: two arrays."""

    what: str
    bags: NDArray
    columns: NDArray


class Screen:
    """What a system's inputs say about their values, as arrays with a row for each input."""

    def __init__(self, system: KnowledgeBase) -> None:
        self.inputs = inputs = system.inputs
        used, formulas = {variable.name for variable in system.used_inputs}, system.formula_inputs
        self.used = np.array([variable.name in used for variable in inputs])
        self.clipped = np.array([variable.clip for variable in inputs])
        self.categorical = np.array([bool(variable.categories) for variable in inputs])
        self.bag_level = np.flatnonzero(self.used & [variable.bag_level for variable in inputs])
        self.fills = np.array([None if v.gaps else v.fill for v in inputs], float)
        keeps = [v.gaps and (v.name not in formulas or v.fill is not None) for v in inputs]
        self.keeps_gaps = ~self.used | keeps
        self.ranges = _ends(
            [(0, len(v.categories) - 1) if v.categories else v.range for v in inputs]
        )
        self.trained = _ends([variable.training_range for variable in inputs])
        # Far is more than the training range's own length beyond it.
        with np.errstate(over="ignore"):
            length = np.ptp(self.trained, axis=1)
            length = np.where(length > 0, length, np.maximum(np.abs(self.trained[:, 0]), 1))
            self.near = self.trained + np.outer(length, [-1, 1])
        # Smaller units shrink values towards 0, which may be no way off by that measure. One
        # value must shrink more than a whole column, and from a range that keeps clear of 0.
        clear = self.trained * [1, -1]
        tenth = np.where(clear > length[:, None] / 10, self.trained / 10, [-inf, inf])
        self.near = _overlap(self.near, tenth)
        self.familiar = _overlap(self.near, np.where(clear > 0, self.trained / 2, [-inf, inf]))
        self.bounds = _overlap(self.ranges, self.familiar).clip(-float_info.max, float_info.max)
        self.bounds[~self.used] = -inf, inf
        self._by_dtype: dict[np.dtype, NDArray] = {}

    def bounds_in(self, dtype: np.dtype) -> NDArray:
        """Return the lows and the highs of ordinary values, in the precision of a block.

        They are repeated, so that the kernel can take the rows of a narrow block several at a time.
        """
        if dtype not in self._by_dtype:
            largest = np.where(self.used, float(np.finfo(dtype).max), inf)
            bounds = np.tile(self.bounds.T.clip(-largest, largest), -(-_RUN // len(largest)))
            self._by_dtype[dtype] = np.ascontiguousarray(bounds, np.promote_types(dtype, "f4"))
        return self._by_dtype[dtype]

    def stray_columns(self, block: NDArray) -> NDArray:
        """Return the used columns that hold anything but ordinary values and expected gaps."""
        bounds, width = self.bounds_in(block.dtype), block.shape[1]
        if block.size < _FEW_VALUES or not block.flags.c_contiguous:
            ordinary = (block >= bounds[0, :width]) & (block <= bounds[1, :width])
            if np.count_nonzero(ordinary) == block.size:
                return _NONE
            return np.flatnonzero(self.used > ordinary.all(axis=0))
        found = np.zeros((2, bounds.shape[1]), bounds.dtype)
        if not _stray_kernel(block.dtype)(block.ravel(), bounds, found):
            return _NONE
        outside, empty = found.reshape(2, -1, width).max(axis=1) > 0
        # In half precision the kernel cannot tell infinity from NaN.
        expected = self.keeps_gaps & (block.dtype != np.float16)
        return np.flatnonzero(self.used & (outside | (empty & ~expected)))

    def refuse_other_units(self, bags: Bags, suspects: NDArray) -> None:
        """Refuse a column that is in other units, or holds a mark in place of its values."""
        sample = bags.take(spread_rows(bags.n_instances, min(_SAMPLE, bags.n_instances)))
        wrong = [column for column in suspects if self._is_foreign(sample[:, column], column)]
        if wrong:
            (low, high), values = self.trained[wrong[0]], sample[:, wrong[0]].astype(float)
            names = [self.inputs[column].name for column in wrong]
            raise MifuzzyError(
                f"Column {first_few(names)} lies far outside its training range: {names[0]!r} is "
                f"typically {np.nanmedian(values):.4g}, but was {low:g} to {high:g}. Convert it to "
                "the units of the training data, or say which mark stands for an empty cell "
                "(na=, or --na). If it is right as it is, fit again, or delete its training_range "
                "from the model file."
            )

    def _is_foreign(self, values: NDArray, column: int) -> bool:
        """Tell whether a sample of a column is wholly far outside, or has been scaled to be."""
        values, (low, high) = values[np.isfinite(values)].astype(float), self.trained[column]
        if len(values) < _FEW_BAGS:
            return False
        far = _outside(values, self.near[column])
        if _outside(values, self.familiar[column]).all():
            return True
        # In larger units a skewed column still overlaps its range. So does a sweep, made on
        # purpose to see what the rules do out there, but that runs in order.
        steps = np.sign(np.diff(values))
        in_order = abs(steps.sum()) > np.count_nonzero(steps) / 2
        moved = max((values < low).mean(), (values > high).mean()) > 0.5 and far.mean() > 0.1
        return moved and not in_order and len(values) >= _FEW_VALUES_TO_JUDGE


class Reader:
    """One call's pass over its bags, or unless `pooled` over their instances. It keeps notices."""

    def __init__(
        self, bags: Bags, screen: Screen, pooled: bool = True, tracked: bool = False
    ) -> None:
        self.bags, self.screen, self.pooled = bags, screen, pooled
        self.single = not pooled or len(bags) == bags.n_instances
        self.total = bags.n_instances if self.single else len(bags)
        self.unit = "rows" if bags.of_rows else "bags" if pooled else "instances"
        self.notices: list[Notice] = []
        # Only some passes report how far they are, since others are a small part of a fit.
        self.progress = progress.report if tracked else lambda share: None

    def checked(self, block: NDArray, first_row: int, suspect: bool = True) -> NDArray:
        """Return a block filled in and clipped as its inputs ask, refusing infinity."""
        screen = self.screen
        if len(screen.bag_level) and not self.single:
            self._notice_varying(block[:, screen.bag_level], first_row)
        if not suspect or not len(columns := screen.stray_columns(block)):
            return block
        values = block[:, columns].astype(float)
        if np.isinf(values).any():
            named = self.bags.feature_names or [variable.name for variable in screen.inputs]
            check_finite(np.where(screen.used, block, 0), self.bags.rename(named), first_row, True)
        empty, outside = np.isnan(values), _outside(values, screen.ranges[columns].T)
        fills, clipped = screen.fills[columns], screen.clipped[columns]
        mended, categorical = empty & ~screen.keeps_gaps[columns], screen.categorical[columns]
        self._notice("gaps", mended & np.isnan(fills), first_row, columns)
        self._notice("far", _outside(values, screen.near[columns].T), first_row, columns)
        self._notice("unfamiliar", _outside(values, screen.familiar[columns].T), first_row, columns)
        self._notice("unseen", outside & categorical, first_row, columns)
        self._notice("outside", outside & ~categorical & ~clipped, first_row, columns)
        if not (mended.any() or (outside & clipped).any()):
            return block
        values = np.where(mended, np.nan_to_num(fills), values)  # An unanswered bag reads 0.
        block = block.astype(float)
        block[:, columns] = np.where(clipped, values.clip(*screen.ranges[columns].T), values)
        return block

    def noticed(self, what: str) -> tuple[NDArray, NDArray]:
        """Return the bag and the column of each notice of one kind. A pair may come twice."""
        own = [notice for notice in self.notices if notice.what == what]
        bags = np.concatenate([_NONE, *(notice.bags for notice in own)])
        return bags, np.concatenate([_NONE, *(notice.columns for notice in own)])

    def report(self) -> None:
        """Refuse a column in other units. Warn once of each kind of notice, with its count."""
        if not self.notices:
            return
        suspects = np.flatnonzero(np.bincount(self.noticed("unfamiliar")[1]) > self.total / 20)
        if len(suspects) and len(self.bags) >= _FEW_BAGS:
            self.screen.refuse_other_units(self.bags, suspects)
        for what in sorted({notice.what for notice in self.notices} & _WARNINGS.keys()):
            bags, columns = (np.flatnonzero(np.bincount(each)) for each in self.noticed(what))
            names = first_few(self.screen.inputs[column].name for column in columns)
            warn(f"In {len(bags):,} of {self.total:,} {self.unit} {_WARNINGS[what].format(names)}")

    def _notice(self, what: str, mask: NDArray, first_row: int, columns: NDArray) -> None:
        if not mask.any():
            return
        if self.single:
            first_bag = first_row
        else:
            offsets = self.bags.offsets
            first_bag, stop = offsets.searchsorted([first_row + 1, first_row + len(mask)]) - [1, 0]
            mask = np.logical_or.reduceat(mask, np.maximum(offsets[first_bag:stop] - first_row, 0))
        bags, which = mask.nonzero()
        self.notices.append(Notice(what, bags + first_bag, columns[which]))

    def _notice_varying(self, values: NDArray, first_row: int) -> None:
        changes, offsets = np.zeros(values.shape, bool), self.bags.offsets
        changes[1:] = (values[1:] != values[:-1]) & ~(np.isnan(values[1:]) & np.isnan(values[:-1]))
        first, stop = offsets.searchsorted([first_row, first_row + len(values)])
        changes[offsets[first:stop] - first_row] = False
        self._notice("varying", changes, first_row, self.screen.bag_level)


def _ends(ranges: list[Any]) -> NDArray:
    ends = chain.from_iterable([each or (-inf, inf) for each in ranges])
    return np.fromiter(ends, float).reshape(-1, 2)


def _overlap(first: NDArray, second: NDArray) -> NDArray:
    return np.where([True, False], np.maximum(first, second), np.minimum(first, second))


def _outside(values: NDArray, ends: NDArray) -> NDArray:
    return (values < ends[0]) | (values > ends[1])


@cache
def _stray_kernel(dtype: np.dtype) -> Callable[..., int]:
    widen, stored, read = reading_of(dtype)

    def find_strays(values: Any, bounds: Any, found: Any) -> int:
        """Mark where values are outside the bounds, and where NaN. Count the runs with either."""
        low, high, outside, empty, count = bounds[0], bounds[1], found[0], found[1], 0
        for first in range(0, len(values), len(low)):
            run, inside = values[first : first + len(low)], True
            for index in range(len(run)):
                inside &= (widen(run[index]) >= low[index]) & (widen(run[index]) <= high[index])
            count += not inside
            for index in range(0 if inside else len(run)):
                x = widen(run[index])
                outside[index] += np.float32((x < low[index]) | (x > high[index]))
                empty[index] += np.float32(x != x)
        return count

    values_type = numba.types.Array(stored, 1, "C", readonly=True)
    return assemble(find_strays, [values_type, read[:, ::1], read[:, ::1]], widen)
