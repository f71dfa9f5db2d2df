"""Refusing data that would read without fault and still give a worthless model."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.errors import MifuzzyError

_INDEX_NAME = re.compile(r"column0|unnamed.*|_*index_*|id|idx|row([ _]?(id|no|num|number))?", re.I)
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|no|nr|number))|.*[a-z]I[dD]")
_NO_NAME = re.compile(r"unnamed: ?\d+(\.\d+)?|__index_level_\d+__", re.I)  # As pandas calls them.
_BAG_NAME = re.compile(r"bag([ _]?id)?", re.I)
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average|mean)\b.*", re.I)

# The rows from which a pattern is no longer chance, nor a toy table typed by hand.
_ROWS_FOR_COPY = 6
_ROWS_FOR_CODES = 12
_ROWS_FOR_ANY_RECODING = 100
_ROWS_FOR_COUNT = 12
_ROWS_FOR_SHUFFLED_COUNT = 50
_BAGS_FOR_IDS = 20
_RETURNS_FOR_IDS = 5

_FIRST_ROWS = 64
_CELLS_AT_ONCE = 2**20


def _refusal(name: str, fault: str) -> MifuzzyError:
    return MifuzzyError(
        f"Column {name!r} is {fault}, so a model could lean on it and fail on new data. Leave it "
        f"out with --drop {name!r} (drop=), or accept it with --keep {name!r} (keep=)."
    )


def _unused_ids(name: str) -> MifuzzyError:
    return MifuzzyError(
        f"Column {name!r} looks like bag ids, but would be a feature. If it holds them, say so "
        f"with --bag {name!r} (bag=); if not, name it with --drop or --keep."
    )


def check_unused_ids(names: Sequence[str], kept: Collection[int]) -> None:
    """Refuse to learn from a column of bag ids that the caller forgot to name."""
    for column, name in enumerate(names):
        if _BAG_NAME.fullmatch(name) and column not in kept:
            raise _unused_ids(name)


def check_hidden_bags(
    matrix: NDArray, labels: NDArray, names: Sequence[str], kept: Collection[int]
) -> None:
    """Refuse a feature that numbers runs of rows with one label each: they are unnamed bags."""
    head = matrix[:_FIRST_ROWS]
    with np.errstate(invalid="ignore"):
        candidates = (head % 1 == 0).all(axis=0) & (len(names) > 1)
    changes = np.flatnonzero(labels[1:] != labels[:-1])
    for row in changes[:_FIRST_ROWS]:
        candidates &= matrix[row] != matrix[row + 1]
    for column in np.flatnonzero(candidates).tolist() if len(changes) else ():
        values = matrix[:, column]
        ends = values[1:] != values[:-1]
        ids = values[np.append(True, ends)]
        are_runs = _BAGS_FOR_IDS <= len(ids) <= len(values) / 2 and ends[changes].all()
        if not are_runs or column in kept or len(np.unique(ids)) < len(ids):
            continue
        # A table sorted by a feature that decides the label has such runs too, but there the
        # feature is monotone, has values of its own, and meets each class about once.
        steps = np.diff(ids.astype(float))
        counts = ids[0] in (0, 1) and (steps == 1).all()
        returns = len(changes) + 1 - len(set(labels.tolist()))
        is_sorted = (steps > 0).all() or (steps < 0).all()
        if (
            _ID_NAME.fullmatch(names[column])
            or counts
            or returns >= _RETURNS_FOR_IDS
            or not is_sorted
        ):
            raise _unused_ids(names[column])


def check_saved_index(
    matrix: NDArray, names: Sequence[str], kept: Collection[int], unnamed: Collection[str]
) -> None:
    """Refuse whole numbers without a name, which an index still is after rows are cut or joined."""
    for column, name in enumerate(names):
        if (name in unnamed or _NO_NAME.fullmatch(name)) and column not in kept:
            values = matrix[:, column]
            if len(names) > 1 and (values == values.round()).all():
                raise _refusal(name, "unnamed and holds whole numbers, as a saved index does")


def check_row_numbers(matrix: NDArray, names: Sequence[str], kept: Collection[int]) -> None:
    """Refuse a feature that counts the rows. A table's only feature may: it is a plain x axis."""
    n_rows = len(matrix)
    if n_rows < 3 or len(names) == 1:
        return
    head = np.sort(matrix[:_FIRST_ROWS], axis=0)
    with np.errstate(invalid="ignore"):
        candidates = (head % 1 == 0).all(axis=0) & (head[1:] != head[:-1]).all(axis=0)
    for column in np.flatnonzero(candidates).tolist():
        if column in kept:
            continue
        values = matrix[:, column].astype(float)
        steps = np.diff(np.sort(values))
        is_index = _INDEX_NAME.fullmatch(names[column]) is not None
        counts = (np.diff(values) == 1).all() and (
            is_index or (n_rows >= _ROWS_FOR_COUNT and values[0] in (0, 1, 2))
        )
        shuffled = n_rows >= _ROWS_FOR_SHUFFLED_COUNT and (
            (steps >= 1).all() if is_index else (steps == 1).all() and values.min() in (0, 1)
        )
        if counts or shuffled:
            raise _refusal(names[column], "just the row number")


def check_leaks(
    bags: Bags, labels: NDArray, names: Sequence[str], kept: Collection[int], regression: bool
) -> None:
    """Refuse a feature that equals the label of its bag, or that codes it."""
    if bags.n_instances < _ROWS_FOR_COPY or (labels == labels[0]).all():
        return
    columns = np.delete(np.arange(bags.n_features), list(kept))
    if labels.dtype.kind in "biuf":
        for column in _matching(bags, columns, lambda owners: labels[owners, None]):
            raise _refusal(names[column], "a copy of the label")
    if regression or bags.n_features == 1:
        return
    # The first rows of one class rule out nearly every column, before any sorting.
    head = bags.read(0, _FIRST_ROWS)
    head = head[labels[_owners(bags, 0, len(head))] == labels[0]]
    columns = columns[(head == head[0]).all(axis=0)[columns]]
    if not len(columns):
        return
    _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
    if bags.n_instances < max(_ROWS_FOR_CODES, 3 * len(firsts)) or not _are_classes(labels):
        return
    by_class = np.concatenate([bags.read(row, row + 1) for row in bags.offsets[firsts]])
    steps = np.diff(np.sort(by_class, axis=0), axis=0)
    are_codes = (steps == 1).all(axis=0) | (np.abs(by_class) == 1).all(axis=0)
    recodes = (steps > 0).all(axis=0) & (are_codes | (bags.n_instances >= _ROWS_FOR_ANY_RECODING))
    for column in _matching(
        bags, columns[recodes[columns]], lambda owners: by_class[codes[owners]]
    ):
        raise _refusal(names[column], "a copy of the label, with one value for each class")


def check_bag_numbers(
    bags: Bags, labels: NDArray, names: Sequence[str], kept: Collection[int]
) -> None:
    """Refuse a feature that counts bags which are listed class by class: it gives the class."""
    if len(bags) < _BAGS_FOR_IDS or bags.n_instances == len(bags) or bags.n_features == 1:
        return
    n_runs = 1 + np.count_nonzero(labels[1:] != labels[:-1])
    if 1 < n_runs == len(set(labels.tolist())) and _are_classes(labels):
        first, columns = bags.read(0, 1), np.delete(np.arange(bags.n_features), list(kept))
        for column in _matching(bags, columns, lambda owners: first + owners[:, None]):
            raise _refusal(names[column], "just the bag's number")


def _are_classes(labels: NDArray) -> bool:
    """Tell classes from measurements, which nobody need declare just to read them."""
    are_fractions = labels.dtype.kind == "f" and (labels % 1).any()
    return not are_fractions and 2 * len(set(labels.tolist())) <= len(labels)


def _matching(bags: Bags, columns: NDArray, expected: Callable[[NDArray], NDArray]) -> NDArray:
    """Return the columns in which every row holds what is `expected` of its bag."""
    start, step = 0, _FIRST_ROWS
    while len(columns) and start < bags.n_instances:
        block = bags.read(start, start + step)
        equal = block == expected(_owners(bags, start, start + len(block)))
        columns = columns[equal.all(axis=0)[columns]]
        start, step = start + step, max(step, _CELLS_AT_ONCE // bags.n_features)
    return columns


def _owners(bags: Bags, start: int, stop: int) -> NDArray:
    return bags.offsets.searchsorted(np.arange(start, stop), "right") - 1


def is_totals_row(matrix: NDArray, words: Sequence[object]) -> bool:
    """Tell whether the last row sums up the others. `words` are its cells that are not features."""
    if len(matrix) < 3:
        return False
    last, above = matrix[-1], matrix[:-1]

    def sums_up(column: int, divisor: int = 1) -> bool:
        total = np.nansum(above[:, column]) / divisor
        return bool(total != 0 and abs(last[column] - total) <= 1e-3 * abs(total))

    if any(_TOTAL.fullmatch(str(word)) for word in words):
        columns = range(min(len(last), 32))
        return any(sums_up(column) or sums_up(column, len(above)) for column in columns)
    # Without the word, it takes every one of several columns to rule out chance.
    telling = np.flatnonzero(
        (np.count_nonzero(above[:_FIRST_ROWS], axis=0) >= 5) & np.isfinite(last)
    )
    return len(telling) >= 2 and all(map(sums_up, telling.tolist()))
