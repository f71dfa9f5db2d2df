"""Ids and labels: from cells as they were typed to one value for each bag."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.columns import folded
from mifuzzy.bags.grouping import Grouping
from mifuzzy.bags.kinds import EMPTY_MARKS, STAND_IN, read_column, stand_ins
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.tables.numbers import parse_numbers
from mifuzzy.files.data.tables.table import Cells, Table
from mifuzzy.labels import positive_label

_FEW = 1000
_PADDED = re.compile(r"0\d+")  # 007 is a code, not the number 7.


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct values, in order of first appearance, and a code for each row."""

    distinct: pl.Series
    codes: NDArray[np.intp]

    @property
    def values(self) -> NDArray:
        """The value of each row."""
        return self.distinct.to_numpy()[self.codes]


def distinct_of(series: pl.Series) -> Distinct:
    """Number the distinct values. Runs of one value, which are usual, are looked at once."""
    lengths, heads = series.rle().struct.unnest()
    distinct = heads.unique(maintain_order=True)
    codes = np.arange(len(distinct))
    if len(distinct) < len(heads):
        codes = heads.replace_strict(distinct, codes, return_dtype=pl.Int64).to_numpy()
    return Distinct(distinct, np.repeat(codes, lengths.to_numpy()))


def are_empty(table: Table, column: int, series: pl.Series) -> NDArray[np.bool_]:
    """Tell which cells of a column are marks for "no value". A declared value is none."""
    if series.dtype != pl.String:
        return series.is_null().to_numpy()
    marks = ["", *table.na]
    if table.declared.get(column) != "category":
        marks += EMPTY_MARKS
        if len(series) < _FEW or series.str.contains(STAND_IN).any():
            marks += stand_ins(list({*series.to_list()} - {None}))
    marks = [mark.lower() for mark in marks]
    if len(series) < _FEW:  # A call to polars costs as much as this many cells.
        return np.array([(cell or "").lower() in marks for cell in series.to_list()], bool)
    return series.str.to_lowercase().is_in(marks).fill_null(True).to_numpy()


def read_ids(table: Table, cells: Cells, column: int) -> Distinct:
    """Read a column of ids as they were typed."""
    check_ids(table, cells, column, ids := distinct_of(cells.values[column]))
    return ids


def check_ids(table: Table, cells: Cells, column: int, ids: Distinct) -> None:
    """Refuse a row without an id."""
    if are_empty(table, column, ids.distinct).any():
        series = cells.values[column]
        row = int(are_empty(table, column, series).argmax())
        mark = f" ({series[row]!r} is a mark for that)" if series[row] else ""
        raise MifuzzyError(
            f"Column {table.names[column]!r} is empty in {cells.place(row)} of {table.source}"
            f"{mark}. Every row needs an id there: fill it in, or delete the row."
        )


def has_labels(table: Table, cells: Cells, column: int) -> bool:
    """Tell a column of labels from a placeholder for them."""
    return not are_empty(table, column, cells.values[column].unique()).all()


def read_labels(
    table: Table, cells: Cells, column: int, regression: bool = False, na: Sequence[str] = ()
) -> NDArray:
    """Return each row's label: a number if all are numbers, else a boolean or the text."""
    series = cells.values[column]

    def refuse(row: np.integer, fault: str) -> MifuzzyError:
        return MifuzzyError(
            f"The label in {cells.place(int(row))} of {table.source}, column "
            f"{table.names[column]!r}, is {series[int(row)] or ''!r}{fault}."
        )

    no_label = ", which is no label. Fill it in, or delete the row"
    if series.dtype == pl.String or series.has_nulls():
        found = distinct_of(series.cast(pl.String).fill_null(""))
        if (blank := are_empty(table, column, found.distinct)).any():
            raise refuse(blank[found.codes].argmax(), no_label)
        labels = _from_text(table, column, cells, found, regression, refuse)
    else:
        labels = series.to_numpy().astype(float) if regression else series.to_numpy(writable=True)
    if na and labels.dtype.kind in "iuf" and len(np.unique(labels)) > 2:  # Two are the classes.
        marked = np.isnan(read_column(labels, "", na=na).values)
        if marked.any():
            raise refuse(marked.argmax(), no_label)
    return labels


def _from_text(
    table: Table,
    column: int,
    cells: Cells,
    labels: Distinct,
    regression: bool,
    refuse: Callable[[np.integer, str], MifuzzyError],
) -> NDArray:
    parsed = parse_numbers(labels.distinct, table.decimal or cells.decimal, table.trust_points)
    is_number = np.isfinite(parsed.values)
    if regression and not is_number.all():
        raise refuse(is_number[labels.codes].argmin(), ", but regression needs a finite number")
    if is_number.all() and len(parsed.ambiguous):
        row = (labels.codes == parsed.ambiguous[0]).argmax()
        raise refuse(row, ": say whether the decimal mark is . or , with --decimal (decimal=)")
    if regression:
        return parsed.values[labels.codes]
    notes: list[str] = []
    classes = _classes(labels.distinct, parsed.values, notes)
    if table.declared.get(column) == "category" and len(set(classes.tolist())) < len(classes):
        return labels.values  # Each declared class is its own, however alike two may look.
    table.notes += notes
    return classes[labels.codes]


def _classes(texts: pl.Series, numbers: NDArray, notes: list[str]) -> NDArray:
    spellings = texts.to_list()
    are_words = any(text[0].isalpha() or _PADDED.fullmatch(text) for text in spellings)
    if np.isfinite(numbers).all() and not are_words:
        whole = texts.cast(pl.Int64, strict=False)
        return numbers if whole.has_nulls() else whole.to_numpy()
    first: dict[str, str] = {}
    # Single letters may well be classes of their own.
    merged = [first.setdefault(folded(t) if len(t) > 1 else t, t) for t in spellings]
    notes += [
        f"Read the label {a!r} as {b!r}." for a, b in zip(spellings, merged, strict=True) if a != b
    ]
    if set(merged) <= {"True", "False"}:
        return np.array(merged) == "True"
    return np.array(merged, object)


def one_for_each_bag(
    values: NDArray, grouping: Grouping, ids: Any, place: Callable[[int], str], what: str
) -> NDArray:
    """Return the value that all the rows of each bag share."""
    if conflict := grouping.first_conflict(values):
        bag, row, other = conflict
        remedy = (
            " If they are instance labels, --instance-labels (instance_labels=True) makes a bag "
            "positive when any of its instances is."
        )
        raise MifuzzyError(
            f"Bag {str(ids[bag])!r} has two {what}s: {str(values[row])!r} in {place(row)} and "
            f"{str(values[other])!r} in {place(other)}.{remedy if what == 'label' else ''}"
        )
    return values[grouping.first_rows]


def from_instance_labels(labels: NDArray, offsets: NDArray, pos_label: Any) -> NDArray:
    """Label each bag positive if any of its instances is."""
    classes = np.unique(labels)
    if len(classes) != 2:
        raise MifuzzyError(
            f"Instance labels must be of two classes, but they are {first_few(classes)}."
        )
    positive = int(classes[1] == positive_label(classes, pos_label))
    any_positive = np.logical_or.reduceat(labels == classes[positive], offsets[:-1])
    return classes[np.where(any_positive, positive, 1 - positive)]
