"""The one way from anything that an estimator or a system accepts to `Bags`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import building
from mifuzzy.bags.collection import Bags
from mifuzzy.bags.matrices import is_frame, to_store
from mifuzzy.errors import MifuzzyError

_FLOATS = (np.dtype("f8"), np.dtype("f4"), np.dtype("f2"))


def is_rows(X: Any) -> bool:
    """Tell a plain table, or `Bags` made from one, from real bags."""
    if isinstance(X, Bags):
        return X.of_rows
    if isinstance(X, list | tuple):
        return not X or not _is_table(X[0])
    if getattr(X, "ndim", 2) == 1 and X.shape[0]:  # An array or a series may hold tables.
        return not _is_table(next(iter(X)))
    return getattr(X, "ndim", 2) != 3


def _is_table(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return not item or np.ndim(item[0]) > 0
    return is_frame(item) or getattr(item, "ndim", 0) >= 2


def as_bags(X: Any, names: Sequence[str] | None = None) -> Bags:
    """Return rows (as bags of one), a list of arrays or frames, or `Bags`, as `Bags`.

    Where `X` has column names and `names` is given, the result has just those columns, in that
    order, and a frame's other columns may hold text.
    """
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS and X.size:
        return Bags._of_rows(X)
    if isinstance(X, Bags):
        return X if names is None or X.feature_names is None else X.select(names)
    if isinstance(X, str | os.PathLike):
        raise MifuzzyError(f"Expected data, not the path {str(X)!r}: read it with read_bags.")
    if isinstance(X, Mapping) and not hasattr(X, "toarray"):
        raise MifuzzyError(
            "A dict could hold columns or bags: make a data frame of it, or use Bags.from_list."
        )
    if is_rows(X):
        return Bags._of_rows(*to_store(X, wanted=names))
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.size:
        return Bags(X.reshape(-1, X.shape[2]), np.arange(len(X) + 1) * X.shape[1])
    return Bags(**building.from_list(X, {}, names))


def check_finite(block: NDArray, bags: Bags, first_row: int = 0, allow_nan: bool = False) -> None:
    """Refuse NaN and infinity in `block`, which is `bags.read(first_row, ...)`."""
    step = max(1, 2**18 // block.shape[1])  # The masks stay small, however large the block.
    for start in range(0, len(block), step):
        part = block[start : start + step]
        fine = ~np.isinf(part) if allow_nan else np.isfinite(part)
        if not fine.all():
            row, column = divmod(int(fine.argmin()), block.shape[1])
            raise _not_finite(part[row, column], bags, first_row + start + row, column)


def _not_finite(value: float, bags: Bags, row: int, column: int) -> MifuzzyError:
    name = repr(bags.feature_names[column]) if bags.feature_names else column
    source_row = bags.first_row + row if bags.source_rows is None else bags.source_rows[row]
    place = f"row {source_row}, column {name}"
    if not bags.of_rows:
        bag = bags.offsets.searchsorted(row, "right") - 1
        place = f"bag {str(bags.ids[bag])!r} (instance {row - bags.offsets[bag]}), {place}"
    if np.isnan(value):
        return MifuzzyError(
            f"There is an empty cell (NaN) in {place}; rows count from 0. Fill it in, or fit with "
            'missing="median" (--missing median) to use the training median. A system written by '
            "hand takes a `fill` for each input."
        )
    return MifuzzyError(
        f"There is an infinity in {place}; rows count from 0. Replace it with a finite number, or "
        "leave the row out."
    )
