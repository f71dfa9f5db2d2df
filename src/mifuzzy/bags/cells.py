"""Taking the columns out of frames and arrays, each as numbers or as coded text."""

from collections.abc import Sequence
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.columns import check_distinct
from mifuzzy.bags.kinds import Coded, text_of
from mifuzzy.errors import MifuzzyError

_DAY = np.timedelta64(1, "D")


def is_frame(table: Any) -> bool:
    """Tell a data frame from an array, without importing any library of frames."""
    return hasattr(type(table), "columns")


def is_pandas(frame: Any) -> bool:
    """Tell a pandas frame or series from any other."""
    return hasattr(type(frame), "iloc")


def open_frame(frame: Any) -> Any:
    """Return a pandas frame as it is, and any other, lazy or not, as a polars frame."""
    if not is_frame(frame):
        raise MifuzzyError(
            f"Expected a pandas, polars or Arrow data frame, not {type(frame).__name__}."
        )
    if is_pandas(frame):
        return frame
    import polars as pl

    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    check_distinct(getattr(frame, "column_names", ()), "the frame")
    return pl.DataFrame(frame)


def column_names(frame: Any) -> list[str]:
    """Return the names of an opened frame's columns as text, whatever their type."""
    if not is_pandas(frame):
        return frame.columns
    names = np.asarray(frame.columns, object).tolist()  # Quicker than the index's own tolist.
    if set(map(type, names)) != {str}:
        names = list(map(text_of, names))
    check_distinct(names, "the frame")
    return names


def series_at(frame: Any, position: int) -> Any:
    """Return one column of an opened frame."""
    return frame.iloc[:, position] if is_pandas(frame) else frame.to_series(position)


def is_declared(dtype: Any) -> bool:
    """Tell whether a column's type says that it is a category."""
    return type(dtype).__name__ in ("CategoricalDtype", "Categorical", "Enum")


def cells_of(series: Any, name: str) -> Coded | NDArray:
    """Return a column of a frame or an array as numbers, or else as coded text."""
    if isinstance(series, np.ndarray):
        return _array_cells(series, name)
    return _pandas_cells(series, name) if is_pandas(series) else _polars_cells(series, name)


def _pandas_cells(series: Any, name: str) -> Coded | NDArray:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _array_cells(series.to_numpy(), name)
    if dtype.kind in "biuf":
        return series.to_numpy(float, na_value=np.nan)
    try:
        codes, distinct = series.factorize()
    except TypeError, NotImplementedError:  # Lists cannot be hashed.
        raise _nested(name) from None
    return _coded(distinct.tolist(), codes, is_declared(dtype))


def _polars_cells(series: Any, name: str) -> Coded | NDArray:
    import polars as pl

    dtype = series.dtype
    if dtype.is_nested():
        raise _nested(name)
    if dtype.is_float() or dtype in (pl.Object, pl.Duration, pl.Binary):
        return _array_cells(series.to_numpy(), name)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return (series if dtype.is_integer() else series.cast(pl.Float64)).to_numpy()
    texts = series.cast(pl.String)
    distinct = texts.unique().drop_nulls()
    codes = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    return Coded(distinct.to_list(), codes.to_numpy(), is_declared(dtype))


def _array_cells(values: NDArray, name: str) -> Coded | NDArray:
    kind = values.dtype.kind
    if kind == "c":
        raise MifuzzyError(f"Complex data not supported: split column {name!r} into two parts.")
    if kind in "biufm":
        return values / _DAY if kind == "m" else values.astype(float) if kind == "b" else values
    if kind == "M":
        moments, codes = np.unique(values, return_inverse=True)
        return Coded(np.datetime_as_string(moments, "auto").tolist(), codes)
    cells = values.tolist()
    if all(issubclass(cell_type, Real | None) for cell_type in set(map(type, cells))):
        return np.array(cells, float)
    try:
        positions = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        raise _nested(name) from None
    return _coded(list(positions), np.fromiter(map(positions.__getitem__, cells), np.intp))


def _coded(distinct: Sequence[Any], codes: NDArray, declared: bool = False) -> Coded:
    def text(cell: Any) -> str:
        if isinstance(cell, timedelta):
            return str(cell / timedelta(days=1))
        return "" if cell is None else text_of(cell)

    return Coded([cell if type(cell) is str else text(cell) for cell in distinct], codes, declared)


class _NestedCells(MifuzzyError, TypeError):
    """Cells that hold lists or dicts. scikit-learn expects a TypeError, in these words."""


def _nested(name: str) -> MifuzzyError:
    return _NestedCells(
        f"Column {name!r} holds lists or other objects, but each cell of the argument must be a "
        "string or a number. Give each value a column of its own, or leave it out (drop=)."
    )
