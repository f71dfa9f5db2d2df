"""The one way from anything that an estimator or a system accepts to `Bags`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import building
from mifuzzy.bags.cells import is_frame
from mifuzzy.bags.collection import Bags
from mifuzzy.bags.columns import default_names
from mifuzzy.bags.kinds import Categories
from mifuzzy.bags.matrices import Reading, to_matrix
from mifuzzy.bags.recoding import recoded
from mifuzzy.errors import MifuzzyError, first_few

_FLOATS = (np.dtype("f8"), np.dtype("f4"), np.dtype("f2"))


def is_rows(X: Any) -> bool:
    """Tell a plain table, or `Bags` made from one, from real bags."""
    if isinstance(X, Bags):
        return X.of_rows
    if isinstance(X, list | tuple):
        return not X or not _is_table(X[0])
    if getattr(X, "ndim", 2) == 1 and X.shape[0]:  # An array or a series may hold tables.
        return not _is_table(next(iter(X)))
    return is_frame(X) or getattr(X, "ndim", 2) != 3


def _is_table(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return not item or np.ndim(item[0]) > 0
    return is_frame(item) or getattr(item, "ndim", 0) >= 2


def as_bags(
    X: Any,
    names: Sequence[str] | None = None,
    categories: Categories | None = None,
    *,
    used: Sequence[int] | None = None,
    na: Sequence[str] = (),
    named: bool = True,
) -> Bags:
    """Return rows (as bags of one), a list of arrays or frames, or `Bags`, as `Bags`.

    Parameters
    ----------
    X : data in any form
    names : list of str, optional
        A model's inputs. If `X` has names, the result has just these columns, in this order.
        Otherwise it has all its columns, and no names. Without `names`, cells decide each kind.
    categories : an entry for each of `names`, optional
        None for a number, or a category's values. One that is not among them gets the code -1.
    used : positions in `names`, optional
        The only columns to take from data that has names.
    na : list of str
        More marks for an empty cell.
    named : bool
        False if `names` are made up. Data that lacks them is then taken by position.
    """
    as_it_is = not categories and not na
    if type(X) is np.ndarray and X.ndim == 2 and X.dtype in _FLOATS and X.size and as_it_is:
        return Bags._of_rows(X)
    reading = Reading(names, categories, used, na, named)
    if isinstance(X, Bags):
        return X if names is None else recoded(X, reading)
    if isinstance(X, str | os.PathLike):
        raise MifuzzyError(f"Expected data, not the path {str(X)!r}: read it with read_bags.")
    first = X[0] if isinstance(X, list) and X else X
    if isinstance(first, Mapping) and not hasattr(first, "toarray"):
        raise MifuzzyError(
            "A dict could be columns, a row or bags: make a data frame, or use Bags.from_list."
        )
    if is_rows(X):
        return Bags._of_rows(*to_matrix(X, reading=reading))
    if isinstance(X, np.ndarray) and X.ndim == 3 and X.size:
        store, _, found, _ = to_matrix(X.reshape(-1, X.shape[2]), reading=reading)
        return Bags(store, np.arange(len(X) + 1) * X.shape[1], categories=found)
    return Bags(**building.from_list(X, {}, reading))


def require_numbers(bags: Bags, owner: str) -> Bags:
    """Refuse categories, for whatever measures distances: their codes are not amounts."""
    if bags.categories:
        names = bags.feature_names or default_names(bags.n_features)
        found = [name for name, values in zip(names, bags.categories, strict=True) if values]
        raise MifuzzyError(
            f"{owner} takes numbers only, and column {first_few(found)} holds categories. Leave "
            "it out (drop=, or --drop), or make numbers of it, as OneHotEncoder does."
        )
    return bags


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
            'missing="median" (--missing median) to use the training median. Rule learners take '
            'gaps as they are with missing="keep", and a system written by hand takes a `fill`.'
        )
    return MifuzzyError(
        f"There is an infinity in {place}; rows count from 0. Replace it with a finite number, or "
        "leave the row out."
    )
