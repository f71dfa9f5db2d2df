"""Turning arrays and data frames into matrices of floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.columns import check_distinct, find_columns
from mifuzzy.bags.stores import MappedRows, float_type, mapping_of
from mifuzzy.errors import MifuzzyError

Names = tuple[str, ...] | None


def is_frame(table: Any) -> bool:
    """Tell a data frame from an array, without importing any library of frames."""
    return hasattr(type(table), "columns")


def open_frame(frame: Any) -> Any:
    """Wrap a pandas, polars or Arrow table in one interface."""
    import narwhals

    if not is_frame(frame):
        raise MifuzzyError(f"Expected a pandas or polars data frame, not {type(frame).__name__}.")
    if hasattr(frame, "iloc"):
        check_distinct(list(frame.columns), "the frame")
    opened = narwhals.from_native(frame)
    return opened.collect() if isinstance(opened, narwhals.LazyFrame) else opened


def to_store(
    table: Any, place: str = "the data", wanted: Sequence[str] | None = None
) -> tuple[Any, Names]:
    """Return a table's rows as floats, and its column names if it has any.

    A frame with names gives only the `wanted` columns, so its others may hold anything.
    """
    if is_frame(table):
        if wanted is not None and (block := _exact_block(table, wanted)) is not None:
            return block, tuple(wanted)
        frame = open_frame(table)
        columns = frame.columns
        if wanted is not None and names_of(columns):
            chosen = [columns[position] for position in find_columns(wanted, columns, place)]
            return frame_matrix(frame, chosen, place), tuple(wanted)
        return frame_matrix(frame, columns, place), names_of(columns)
    array = _to_array(table, place)
    check_shape(array.shape, place)
    if array.dtype.kind in "biuf" and mapping_of(array) is not None:
        return MappedRows(array), None
    return _to_floats(array, place), None


def _exact_block(table: Any, wanted: Sequence[str]) -> NDArray | None:
    """Return a frame that is just the wanted numbers. Opening a small one costs far more."""
    if hasattr(table, "iloc"):
        exact = np.asarray(table.columns).tolist() == list(wanted)
    else:
        exact = hasattr(table, "to_numpy") and table.columns == list(wanted)
        exact = exact and all(dtype.is_numeric() for dtype in table.dtypes)
    if not exact or not (block := table.to_numpy()).size or not _is_plain(block.dtype):
        return None
    return np.ascontiguousarray(block, float_type(block.dtype))


def names_of(columns: Sequence[Any]) -> Names:
    """Return a frame's columns as feature names, unless they are mere positions."""
    named = any(isinstance(column, str) for column in columns)
    return tuple(map(str, columns)) if named else None


def frame_matrix(frame: Any, columns: Sequence[Any], place: str) -> NDArray:
    """Return columns of an opened frame as a matrix in row order."""
    check_shape((len(frame), len(columns)), place)
    native = frame.to_native()
    if hasattr(native, "iloc") and all(_is_plain(dtype) for dtype in native.dtypes):
        # pandas holds these as blocks, which is many times quicker than column by column.
        block = (native if list(columns) == frame.columns else native[list(columns)]).to_numpy()
        return np.ascontiguousarray(block, float_type(block.dtype))
    arrays = [_column_floats(frame.get_column(column), place) for column in columns]
    return stack_columns(arrays)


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


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iuf"


def _to_array(table: Any, place: str) -> NDArray:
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


def _to_floats(array: NDArray, place: str) -> NDArray:
    if array.dtype.kind == "c":
        raise MifuzzyError(f"Complex data not supported: split {place} into two real parts.")
    if array.dtype.kind in "biuf":
        return np.asarray(array, float_type(array.dtype))
    columns = [_values_floats(array[:, i], i, place) for i in range(array.shape[1])]
    return stack_columns(columns)


def _column_floats(series: Any, place: str) -> NDArray:
    import narwhals

    values = series.to_numpy()
    if values.dtype == object and (series.dtype.is_numeric() or series.dtype == narwhals.Boolean):
        values = series.cast(narwhals.Float64).to_numpy()
    return _values_floats(values, series.name, place)


def _values_floats(values: NDArray, column: object, place: str) -> NDArray:
    if values.dtype.kind in "biufc":
        return _to_floats(values, f"column {column!r} of {place}")
    if values.dtype != object:
        example = values[0]
    elif (example := next((v for v in values if _is_wordy(v)), None)) is None:
        return values.astype(float)
    raise MifuzzyError(
        f"Column {column!r} of {place} holds text or dates, such as {str(example)!r}, and features "
        "must be numbers. Convert it, or leave it out (drop=, or --drop)."
    )


def _is_wordy(value: object) -> bool:
    return isinstance(value, str | bytes) or hasattr(value, "isoformat")
