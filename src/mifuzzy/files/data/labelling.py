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
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.tables.numbers import NO_VALUE, parse_numbers
from mifuzzy.files.data.tables.table import Cells, Table
from mifuzzy.labels import positive_label

_NO_LABEL = [word for word in NO_VALUE if word != "none"]  # "none" is often a class.
_PADDED = re.compile(r"0\d+")  # 007 is a code, not the number 7.


@dataclass(frozen=True)
class Coded:
    """A column as its distinct values, in order of first appearance, and a code for each row."""

    distinct: pl.Series
    codes: NDArray[np.intp]

    @property
    def values(self) -> NDArray:
        """The value of each row."""
        return self.distinct.to_numpy()[self.codes]


def coded(series: pl.Series) -> Coded:
    """Number the distinct values. Runs of one value, which are usual, are looked at once."""
    lengths, heads = series.rle().struct.unnest()
    distinct = heads.unique(maintain_order=True)
    codes = np.arange(len(distinct))
    if len(distinct) < len(heads):
        codes = heads.replace_strict(distinct, codes, return_dtype=pl.Int64).to_numpy()
    return Coded(distinct, np.repeat(codes, lengths.to_numpy()))


def _is_blank(series: pl.Series, words: Sequence[str]) -> NDArray[np.bool_]:
    return series.cast(pl.String).str.to_lowercase().is_in(words).fill_null(True).to_numpy()


def read_ids(table: Table, cells: Cells, column: int) -> Coded:
    """Read a column of ids as they were typed."""
    series = cells.values[column]
    if series.has_nulls() or (series.dtype == pl.String and (series == "").any()):
        place = cells.place(int(_is_blank(series, [""]).argmax()))
        raise MifuzzyError(
            f"Column {table.names[column]!r} is empty in {place} of {table.source}. Every row "
            "needs an id there: fill it in, or delete the row."
        )
    return coded(series)


def has_labels(cells: Cells, column: int) -> bool:
    """Tell a column of labels from a placeholder for them."""
    return not _is_blank(cells.values[column].unique(), _NO_LABEL).all()


def read_labels(table: Table, cells: Cells, column: int, regression: bool = False) -> NDArray:
    """Return each row's label: a number if all are numbers, else a boolean or the text."""
    series = cells.values[column]

    def refuse(row: np.integer, fault: str) -> MifuzzyError:
        return MifuzzyError(
            f"The label in {cells.place(int(row))} of {table.source}, column "
            f"{table.names[column]!r}, is {series[int(row)] or ''!r}{fault}."
        )

    if series.dtype != pl.String and not series.has_nulls():
        return series.to_numpy().astype(float) if regression else series.to_numpy(writable=True)
    labels = coded(series.cast(pl.String).fill_null(""))
    distinct = labels.distinct
    if (blank := _is_blank(distinct, _NO_LABEL)).any():
        row = blank[labels.codes].argmax()
        raise refuse(row, ", which is no label. Fill it in, or delete the row")
    parsed = parse_numbers(distinct, table.decimal or cells.decimal, table.trust_points)
    is_number = np.isfinite(parsed.values)
    if regression and not is_number.all():
        raise refuse(is_number[labels.codes].argmin(), ", but regression needs a finite number")
    if is_number.all() and len(parsed.ambiguous):
        row = (labels.codes == parsed.ambiguous[0]).argmax()
        raise refuse(row, ": say whether the decimal mark is . or , with --decimal (decimal=)")
    typed = parsed.values if regression else _classes(distinct, parsed.values, table.notes)
    return typed[labels.codes]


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
    values: NDArray, grouping: Grouping, ids: NDArray, place: Callable[[int], str], what: str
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
