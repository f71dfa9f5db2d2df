"""Checking that what comes with bags lines up with them: labels, names, notes and the like."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.columns import check_distinct
from mifuzzy.bags.kinds import Categories
from mifuzzy.bags.stores import LazyRows
from mifuzzy.errors import MifuzzyError, first_few


def check_order(values: Any, name: str, ids: NDArray | None, bag_column: str | None) -> None:
    """Refuse a series indexed by bag id in another order: `groupby` sorts, and bags do not.

    It is not put in order here, since whatever compares it with predictions would not do the same.
    """
    if ids is None or not hasattr(type(values), "iloc") or len(values) != len(ids):
        return
    index = values.index
    is_named = index.name is not None and str(index.name) == bag_column
    if type(index).__name__ == "RangeIndex" and index.name is None:
        return
    keys, own = np.asarray(index).astype(str), ids.astype(str)
    with suppress(ValueError):  # pandas reads the id 007 as 7, or as 7.0.
        if index.dtype.kind in "iuf" and np.abs(numbers := own.astype(float)).max() < 2**53:
            keys, own = np.asarray(index, float), numbers
    misplaced = np.isin(keys[keys != own], own)
    # Whole numbers under another name may be the rows of some other table.
    if misplaced.any() and (is_named or index.dtype.kind not in "iu" or misplaced.all()):
        raise MifuzzyError(
            f"{name} is in the order {first_few(index, 3)}, but the bags are in the order "
            f"{first_few(ids, 3)}. Line them up with {name}.loc[bags.ids] or, if the index is not "
            f"the bags' ids, give {name}.to_numpy()."
        )


def checked_names(given: Sequence[str] | None, count: int) -> tuple[str, ...] | None:
    """Return a distinct name for each feature."""
    if given is None:
        return None
    names = tuple(map(str, given))
    one_each(names, "feature_names", count, "features")
    check_distinct(names, "the bags")
    return names


def checked_categories(given: Any, count: int) -> Categories | None:
    """Return an entry for each feature, or None if all are numbers."""
    if given is None:
        return None
    if len(given) != count:
        raise MifuzzyError(f"categories has {len(given)} entries, but there are {count} features.")
    categories = tuple(
        None if values is None else tuple(map(str, values)) or None for values in given
    )
    return categories if any(categories) else None


def one_each(values: Any, name: str, count: int, things: str = "instances") -> Any:
    """Return `values` as an array, if it has `count` entries."""
    if values is None:
        return None
    if np.ma.is_masked(values):
        raise MifuzzyError(f"{name} has masked values. Fill them in, or leave those {things} out.")
    values = values if isinstance(values, LazyRows) else np.asarray(values)
    if values.shape[:1] != (count,):
        given = values.shape[0] if values.shape else 1
        raise MifuzzyError(f"{name} has {given} entries, but there are {count} {things}.")
    return values
