"""Values that come one for each bag: labels, weights and groups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    misplaced = np.isin(keys[keys != own], own)  # 7 beside "007" is no sign of another order.
    # Whole numbers under another name may be the rows of some other table.
    if misplaced.any() and (is_named or index.dtype.kind not in "iu" or misplaced.all()):
        raise MifuzzyError(
            f"{name} is in the order {first_few(keys, 3)}, but the bags are in the order "
            f"{first_few(ids, 3)}. Line them up with {name}.loc[bags.ids] or, if the index is not "
            f"the bags' ids, give {name}.to_numpy()."
        )
