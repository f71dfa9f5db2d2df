"""Giving bags the columns, and the codes, that a model was fitted on."""

from collections.abc import Sequence, Sized
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import stores
from mifuzzy.bags.cells import cells_of
from mifuzzy.bags.kinds import UNSEEN_TEXT, Categories, Coded, positions_among
from mifuzzy.bags.matrices import Reading, stack_columns
from mifuzzy.errors import MifuzzyError

if TYPE_CHECKING:
    from mifuzzy.bags.collection import Bags


def recoded(bags: "Bags", reading: Reading) -> "Bags":
    """Return the bags as a model reads them. A few new rows may have shown another kind."""
    names = list(reading.names or ())
    inputs: Sequence[int] = range(len(names))
    own_names = bags.feature_names
    if own_names and (order := reading.in_order([*own_names, *bags.notes])) is not None:
        bags = bags.select([own_names[i] for i in order if i < len(own_names)]).rename(None)
    if bags.feature_names is not None:
        inputs = reading.needed
        names = [names[position] for position in inputs]
        bags = _with_notes(bags, reading).select(names)
    elif bags.n_features != len(names):
        return bags  # The caller says what is wrong with the width.
    wanted = tuple(reading.categories[i] if reading.categories else None for i in inputs)
    own = bags.categories or (None,) * len(names)
    marked = not set(reading.na) <= set(bags.na)
    changes = [
        (column, own[column], names[column], inputs[column])
        for column in range(len(names))
        if own[column] != wanted[column] or marked
    ]
    if not changes:
        return bags
    return _edited(bags, partial(_reread, reading, changes), wanted, na=(*bags.na, *reading.na))


def with_seen_categories(bags: "Bags") -> "Bags":
    """Return the bags without the values that none of their instances has, as in a fold."""
    own = {column: values for column, values in enumerate(bags.categories or ()) if values}
    if not own:
        return bags
    counts = {column: np.zeros(len(values) + 2) for column, values in own.items()}
    for _, block in stores.blocks(bags.read, bags.n_instances, bags.n_features):
        for column, found in counts.items():
            found += np.bincount(_slots(block[:, column], own[column], column), None, len(found))
    seen, tables = list(bags.categories or ()), {}
    for column, values in own.items():
        # A column of nothing but gaps keeps one value, and so stays a category.
        kept = tuple(sorted(set(compress(values, counts[column][2:])))) or values[:1]
        if kept != values or counts[column][1]:  # What an earlier step had not seen is a gap.
            tables[column] = np.append([np.nan] * 2, positions_among(values, kept))
        seen[column] = kept
    return _edited(bags, partial(_renumbered, tables), tuple(seen)) if tables else bags


def _slots(codes: NDArray, values: Sized, column: int) -> NDArray[np.intp]:
    """Return 0 for a gap, 1 for an unseen value, and two more than any other code."""
    shifted = np.fmax(np.add(codes, 2, dtype=np.float64), 0)
    if shifted.max() >= len(values) + 2 or (shifted != shifted.astype(np.intp)).any():
        raise MifuzzyError(
            f"Column {column} has {len(values)} categories, so it must hold their positions, from "
            "0, or NaN. To have text coded, give a data frame."
        )
    return shifted.astype(np.intp)


def _with_notes(bags: "Bags", reading: Reading) -> "Bags":
    """Make features of the notes that the model takes: kept dates, or values that are all new."""
    names, own = reading.names or (), bags.feature_names or ()
    taken = [i for i in reading.needed if names[i] in bags.notes and names[i] not in own]
    if not taken:
        return bags
    read = [reading.read(cells_of(bags.notes[names[i]], names[i]), names[i], i) for i in taken]
    columns = [*bags.read(0, bags.n_instances).T, *(found.values for found in read)]
    return bags._changed(
        stack_columns(columns),
        feature_names=(*own, *(names[i] for i in taken)),
        categories=(*(bags.categories or [None] * len(own)), *(found.categories for found in read)),
    )


def _edited(bags: "Bags", edit: partial, categories: Categories, **attributes: object) -> "Bags":
    dtype = np.promote_types(bags.dtype, np.float32)
    store = stores.EditedRows(bags._store, edit, bags.n_features, dtype)
    in_memory = np.asarray(store[:]) if not bags.streams else store
    return bags._changed(
        in_memory, categories=categories if any(categories) else None, **attributes
    )


def _reread(reading: Reading, changes: list[tuple], block: NDArray) -> NDArray:
    changed = block.astype(np.promote_types(block.dtype, np.float32))
    for column, own, name, position in changes:
        cells: Any = block[:, column]
        if own is not None:
            # The code -1, a value that another model had not seen, stays unseen.
            codes = np.where(cells < 0, len(own), np.nan_to_num(cells, nan=-1)).astype(np.intp)
            cells = Coded([*own, UNSEEN_TEXT], codes, declared=True)
        changed[:, column] = reading.read(cells, name, position).values
    return changed


def _renumbered(tables: dict[int, NDArray], block: NDArray) -> NDArray:
    changed = block.astype(np.promote_types(block.dtype, np.float32))
    for column, table in tables.items():
        changed[:, column] = table[np.fmax(changed[:, column] + 2, 0).astype(np.intp)]
    return changed
