"""Reading a system's input in blocks: matching columns, and finding values that need attention."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from sys import _getframe, float_info
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, check_finite
from mifuzzy.errors import MifuzzyError, MifuzzyWarning, first_few
from mifuzzy.logic.variables import Variable

_PACKAGE = str(Path(__file__).parents[1])


def warn(message: str) -> None:
    """Warn at the line outside the package that led here."""
    frame, level = _getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, MifuzzyWarning, stacklevel=level)


def matched_bags(X: Any, inputs: Sequence[Variable]) -> Bags:
    """Return rows or bags with one column for each input, in order.

    A flat list of numbers is one row, or one value a row if there is a single input.
    """
    flat = isinstance(X, list | tuple | np.ndarray) and getattr(X, "ndim", 1) == 1 and len(X)
    if flat and np.isscalar(X[0]):
        X = np.reshape(X, (-1, 1) if len(inputs) == 1 else (1, -1))
    names = [variable.name for variable in inputs]
    bags = as_bags(X, names)
    if bags.n_features != len(names):
        raise MifuzzyError(
            f"The data has {bags.n_features} columns, but the system has {len(names)} inputs: "
            f"{first_few(names)}."
        )
    return bags


def broadcast_inputs(values: Mapping[str, Any]) -> tuple[NDArray, ...]:
    """Return the inputs' numbers or arrays in one shape, with NaN for what is masked."""
    arrays = {}
    for name, value in values.items():
        if np.asarray(value).dtype.kind not in "biufO":
            raise MifuzzyError(f"The input {name!r} must be a number or an array of numbers.")
        arrays[name] = np.where(value.mask, np.nan, value) if np.ma.isMA(value) else value
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name!r} is {np.shape(array)}" for name, array in arrays.items())
        raise MifuzzyError(f"The inputs' shapes do not fit together: {shapes}.") from None


def even_runs(total: int, most: int) -> list[tuple[int, int]]:
    """Cut the rows up to `total` into ranges."""
    return [(first, min(first + most, total)) for first in range(0, total, most)]


def runs_of(offsets: NDArray, most_instances: int, most_bags: int) -> list[tuple[int, int]]:
    """Cut bags into ranges of whole bags. A bag of more than `most_instances` comes alone."""
    runs, first = [], 0
    while first < len(offsets) - 1:
        fitting = int(offsets.searchsorted(offsets[first] + most_instances, "right")) - 1
        runs.append((first, max(min(first + most_bags, fitting), first + 1)))
        first = runs[-1][1]
    return runs


class Screen:
    """What the inputs say about their values: ranges, and what stands in for NaN."""

    def __init__(self, inputs: Sequence[Variable]) -> None:
        self.inputs = inputs
        self.bounds = np.array([v.range or (-float_info.max, float_info.max) for v in inputs])
        self.ranged = [column for column, variable in enumerate(inputs) if variable.range]
        self.fills = np.array([variable.fill for variable in inputs], float)


class Reader:
    """One call's pass over its bags. It notes the instances that are outside an input's range."""

    def __init__(self, bags: Bags, screen: Screen) -> None:
        self.bags, self.screen = bags, screen
        self.outside: list[tuple[int, NDArray]] = []

    def checked(self, block: NDArray, first_row: int, known_finite: bool = False) -> NDArray:
        """Return a block with NaN filled in where that is allowed, refusing what is not finite."""
        if not known_finite and not _is_finite(block):
            block = np.where(np.isnan(block), self.screen.fills, block)
            named = self.bags.feature_names or [variable.name for variable in self.screen.inputs]
            check_finite(block, self.bags.rename(named), first_row)
        if ranged := self.screen.ranged:
            values, (low, high) = block.T[ranged], self.screen.bounds[ranged].T[:, :, None]
            outside = (values < low) | (values > high)
            self.outside.append((int(outside.any(axis=0).sum()), outside.any(axis=1)))
        return block

    def report(self) -> None:
        """Warn, once, of all that was outside a range."""
        if count := sum(count for count, _ in self.outside):
            columns = np.compress(np.any([c for _, c in self.outside], axis=0), self.screen.ranged)
            names = first_few(self.screen.inputs[column].name for column in columns)
            unit = "rows" if self.bags.of_rows else "instances"
            warn(
                f"In {count:,} of {self.bags.n_instances:,} {unit} an input is outside its range "
                f"({names}). It was evaluated as given."
            )


def _is_finite(block: NDArray) -> bool:
    if block.dtype == np.float16:  # NumPy would convert each value first.
        return bool((block.view(np.uint16) & 0x7FFF).max() < 0x7C00)
    return bool(np.isfinite(block).all())
