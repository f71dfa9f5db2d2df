"""Finding bags that are the same, so that no split puts one on each side."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mifuzzy.bags import stores

if TYPE_CHECKING:
    from mifuzzy.bags.collection import Bags

_WHOLE_VALUES = 2**22  # Larger data is first told apart by a few cells of each bag.
_FIRST_COLUMNS = 6
_SAMPLE_VALUES = 2**20
_CHANCE = 0.05
_COPIES_COUNTED = 3  # Columns that go together make larger sets than independent ones would.
_COMMON_SHARE = 0.2  # A set larger than a fold cannot be kept to one.
_ODD = np.uint64(0x9E3779B97F4A7C15)


def copies_joined(bags: "Bags", groups: ArrayLike | None = None) -> NDArray[np.int64] | None:
    """Return a code for each bag, shared by the bags of one group and by copies of one bag.

    Rows that chance would make equal, as in a table of a few categories, are no copies: new data
    will repeat them too. Without groups or copies the result is None.
    """
    codes = None if groups is None else np.unique(groups, return_inverse=True)[1].astype(np.int64)
    copies, originals = _copies(bags)
    if not len(copies):
        return codes
    if codes is None:
        codes = np.arange(len(bags))
        codes[copies] = originals
        return np.unique(codes, return_inverse=True)[1]
    from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(copies)), (codes[copies], codes[originals])), (len(bags),) * 2)
    return np.unique(csgraph.connected_components(links)[1][codes], return_inverse=True)[1]


def _copies(bags: "Bags") -> tuple[NDArray, NDArray]:
    """Return the bags that have a copy, and for each the first bag that is like it."""
    suspects = np.arange(len(bags))
    if bags.n_instances * bags.n_features > _WHOLE_VALUES:
        suspects = _repeated(_rough_hashes(bags))
    if len(suspects):
        hashes = _hashes(bags if len(suspects) == len(bags) else bags[suspects])
        repeated = _repeated(hashes)
        suspects, hashes = suspects[repeated], hashes[repeated]
    if not len(suspects):
        return suspects, suspects
    _, firsts, sets, sizes = np.unique(hashes, True, True, True)
    is_common = sizes > max(_COMMON_SHARE * len(bags), 5)  # Such as a row of zeros.
    real = (~is_common & ~_are_likely(bags, suspects[firsts], sizes - 1))[sets]
    return suspects[real], suspects[firsts][sets][real]


def _are_likely(bags: "Bags", chosen: NDArray, n_copies: NDArray) -> NDArray[np.bool_]:
    """Tell which bags would come again so often if each cell were drawn from its column."""
    n_rows = min(bags.n_instances, max(256, _SAMPLE_VALUES // bags.n_features))
    sample = np.sort(bags.take(stores.spread_rows(bags.n_instances, n_rows)).T)
    log_chance = np.zeros(len(chosen))
    for column, values in zip(sample, bags.take(bags.offsets[chosen]).T, strict=True):
        count = column.searchsorted(values, "right") - column.searchsorted(values)
        log_chance += np.log(np.maximum(count - 1, 1) / n_rows)
    log_expected = log_chance * bags.sizes[chosen] + np.log(len(bags))
    return log_expected * np.minimum(n_copies, _COPIES_COUNTED) > np.log(_CHANCE)


def _repeated(hashes: NDArray) -> NDArray[np.intp]:
    ordered = np.sort(hashes)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(np.isin(hashes, twice)) if len(twice) else np.empty(0, np.intp)


def _rough_hashes(bags: "Bags") -> NDArray[np.uint64]:
    if stores.is_in_memory(bags._store) or len(bags) == bags.n_instances:
        return _hashes(bags, stores.spread_rows(bags.n_features, _FIRST_COLUMNS))
    middles = (bags.offsets[:-1] + bags.offsets[1:]) // 2
    return _row_hashes(bags.take(middles)) + bags.sizes.astype(np.uint64)


def _hashes(bags: "Bags", columns: NDArray | slice = slice(None)) -> NDArray[np.uint64]:
    """Return a number for each bag that does not depend on the order of its instances."""
    width = max(np.arange(bags.n_features)[columns].size, bags.n_features // 16)
    blocks = stores.blocks(bags.read, bags.n_instances, width)
    rows = np.concatenate([_row_hashes(block[:, columns]) for _, block in blocks])
    return rows if len(rows) == len(bags) else np.add.reduceat(rows, bags.offsets[:-1])


def _row_hashes(block: NDArray) -> NDArray[np.uint64]:
    bits = np.add(block, 0.0, dtype=np.float64).view(np.uint64)  # Adding 0 makes −0 into 0.
    factors = _mixed(np.arange(1, block.shape[1] + 1, dtype=np.uint64) * _ODD) | np.uint64(1)
    return _mixed(np.einsum("ij,j->i", bits ^ (bits >> np.uint64(32)), factors))


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    bits = (bits ^ (bits >> np.uint64(31))) * _ODD
    return bits ^ (bits >> np.uint64(29))
