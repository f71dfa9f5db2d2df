"""Turning arrays and data frames into matrices of floats."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.cells import cells_of, column_names, is_frame, is_pandas, open_frame, series_at
from mifuzzy.bags.columns import default_names, find_columns
from mifuzzy.bags.kinds import Categories, Feature, Place, read_column
from mifuzzy.bags.stores import MappedRows, float_type, mapping_of
from mifuzzy.errors import MifuzzyError, warn

Names = tuple[str, ...] | None

_FEW = 4096  # Rows or cells, below which a library's calls cost more than its work.


class Matrix(NamedTuple):
    """A table's features as floats, and what is needed to read them."""

    store: Any
    names: Names = None
    categories: Categories | None = None
    notes: Mapping[str, NDArray] = {}


@dataclass(frozen=True)
class Reading:
    """How to read a table's columns. By default, each is what its cells say."""

    names: Sequence[str] | None = None  # A model's inputs.
    categories: Categories | None = None  # Their values. Without them, all inputs are numbers.
    used: Sequence[int] | None = None  # The inputs to take from a table that has names.
    na: Collection[str] = ()
    named: bool = True  # Whether the model's own data had names, or `names` are made up.
    categorical: Collection[str] = ()
    kept: Collection[str] = ()
    owners: NDArray | None = field(default=None, repr=False)
    place: Place = "row {}".format

    @property
    def needed(self) -> Sequence[int]:
        """The positions of the inputs that a table with names must have."""
        return range(len(self.names or ())) if self.used is None else self.used

    @property
    def keeps_numbers(self) -> bool:
        """Whether a matrix of numbers needs no change."""
        return not (self.na or self.categorical or any(self.categories or ()))

    def in_order(self, own: Sequence[str]) -> Sequence[int] | None:
        """Return a table's columns in order if they go by position, and None if by name."""
        if self.names is None:
            return range(len(own))
        if {self.names[position] for position in self.needed} <= set(own):
            return None
        if not are_names(own):
            return range(len(own))
        if self.named:
            return None
        positions = list(map(str, range(len(own))))
        return find_columns(positions, own, "") if set(own) == set(positions) else range(len(own))

    def read(self, cells: Any, name: str, position: int) -> Feature:
        """Read one column, which is the input at `position` if there is a model."""
        wanted: Any = "category" if name in self.categorical else None
        if self.names is not None:
            wanted = (self.categories and self.categories[position]) or "number"
        keep, owners = name in self.kept, self.owners
        return read_column(
            cells, name, na=self.na, wanted=wanted, keep=keep, owners=owners, place=self.place
        )


def to_matrix(table: Any, source: str = "the data", reading: Reading = Reading()) -> Matrix:
    """Return a table's rows as floats. A frame with names gives only the needed columns."""
    if is_frame(table):
        return _chosen_columns(open_frame(table), source, reading)
    array = to_array(table, source)
    check_shape(array.shape, source)
    width = array.shape[1]
    if reading.names is not None and len(reading.names) != width:
        return Matrix(np.empty(array.shape))  # The caller says what is wrong with the width.
    if array.dtype.kind in "biuf" and reading.keeps_numbers:
        mapped = mapping_of(array) is not None
        return Matrix(MappedRows(array) if mapped else np.asarray(array, float_type(array.dtype)))
    names = reading.names or default_names(width)
    features = [reading.read(cells_of(array[:, i], n), n, i) for i, n in enumerate(names)]
    return _assembled(features, names, source, named=False)


def _chosen_columns(frame: Any, source: str, reading: Reading) -> Matrix:
    own, names = column_names(frame), reading.names or ()
    if reading.used is None and own == names:
        return frame_matrix(frame, range(len(own)), own, source, reading)
    if (columns := reading.in_order(own)) is None:
        wanted = [names[position] for position in reading.needed]
        columns = find_columns(wanted, own, source)
        return frame_matrix(frame, columns, wanted, source, reading, reading.needed)
    if reading.names is not None and len(names) != len(own):
        return Matrix(np.empty(frame.shape))  # The caller says what is wrong with the width.
    named = reading.names is None and are_names(own)
    return frame_matrix(frame, columns, [own[c] for c in columns], source, reading, named=named)


def are_names(columns: Sequence[str]) -> bool:
    """Tell a frame's names from the positions that pandas puts in their place."""
    return any(name != str(position) for position, name in enumerate(columns))


def frame_matrix(
    frame: Any,
    columns: Sequence[int],
    names: Sequence[str],
    source: str,
    reading: Reading = Reading(),
    inputs: Sequence[int] | None = None,
    named: bool = True,
) -> Matrix:
    """Read columns of an opened frame, which are a model's `inputs` if there is one."""
    check_shape((len(frame), len(columns)), source)
    if reading.keeps_numbers and (block := _block(frame, columns, reading)) is not None:
        return Matrix(block, tuple(names) if named else None)
    features = [
        reading.read(cells_of(series_at(frame, column), name), name, position)
        for column, name, position in zip(columns, names, inputs or range(len(names)), strict=True)
    ]
    return _assembled(features, names, source, named)


def _block(frame: Any, columns: Sequence[int], reading: Reading) -> NDArray | None:
    """Return columns that are all plain numbers in one call, which is many times quicker."""
    whole, short = list(columns) == list(range(frame.shape[1])), len(frame) < _FEW
    if is_pandas(frame):
        is_tiny = not whole and reading.names is not None and len(frame) * frame.shape[1] < _FEW
        if is_tiny and (block := frame.to_numpy()).dtype.kind in "iuf":  # Quicker than to pick.
            return block.take(columns, axis=1).astype(float_type(block.dtype), copy=False)
        frame = frame if whole else frame.iloc[:, list(columns)]
        plain = short and reading.names is not None  # Trying is quicker than asking for the types.
        plain = plain or all(isinstance(t, np.dtype) and t.kind in "iuf" for t in frame.dtypes)
    else:  # For a long polars frame, `stack_columns` is quicker still.
        plain = whole and short and all(t.is_float() or t.is_integer() for t in frame.dtypes)
    if not plain or (block := frame.to_numpy()).dtype.kind not in "iuf":
        return None
    return np.ascontiguousarray(block, float_type(block.dtype))


def _assembled(features: list[Feature], names: Sequence[str], source: str, named: bool) -> Matrix:
    every = dict(zip(names, features, strict=True))
    notes = {name: found for name, found in every.items() if found.values.dtype == object}
    read = {name: found for name, found in every.items() if name not in notes}
    if notes:
        listed = ", ".join(f"{name!r} ({found.kind})" for name, found in notes.items())
        keeping = "Bags.from_frame(frame, keep=...) makes dates days, and text a category."
        if not read or not named:  # Columns that go by position must all stay in place.
            raise MifuzzyError(f"Cannot learn from {listed} in {source}. {keeping}")
        warn(f"Left out: {listed}. They are shown beside each witness. {keeping}")
    categories = tuple(found.categories for found in read.values())
    columns = [np.asarray(found.values, float_type(found.values.dtype)) for found in read.values()]
    return Matrix(
        stack_columns(columns),
        tuple(read) if named else None,
        categories if any(categories) else None,
        {name: found.values for name, found in notes.items()},
    )


def stack_columns(columns: Sequence[NDArray], out: NDArray | None = None) -> NDArray:
    """Lay columns side by side in row order, in tiles that stay in the processor's cache."""
    if out is None:
        out = np.empty((len(columns[0]), len(columns)), np.result_type(*{c.dtype for c in columns}))
    for start in range(0, len(out), 4096):
        for first in range(0, len(columns), 32):
            tile = np.array([c[start : start + 4096] for c in columns[first : first + 32]])
            out[start : start + 4096, first : first + 32] = tile.T
    return out


def check_shape(shape: tuple[int, ...], place: str) -> None:
    """Refuse anything but a table with rows and columns."""
    if len(shape) != 2:
        raise MifuzzyError(
            f"Expected a 2-D table with a row for each instance, but {place} has the shape "
            f"{shape}. Reshape your data: array.reshape(-1, 1) if it has one feature, or "
            "array.reshape(1, -1) if it is one instance."
        )
    if 0 in shape:
        raise MifuzzyError(
            f"Found 0 {'feature' if shape[0] else 'row'}(s) (shape={shape}) while a minimum of 1 "
            f"is required: {place} is empty."
        )


def to_array(table: Any, place: str) -> NDArray:
    if hasattr(table, "toarray"):
        raise MifuzzyError(f"Sparse input is not supported: call .toarray() on {place}.")
    if isinstance(table, np.ma.MaskedArray):
        return np.where(table.mask, np.nan, table.data)
    try:
        return np.asanyarray(table)
    except ValueError:
        raise MifuzzyError(
            f"The rows of {place} differ in length. Every instance needs the same features; for "
            "bags of different sizes, give a list of 2-D arrays."
        ) from None
