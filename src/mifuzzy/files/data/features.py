"""From the cells of a table to one matrix of numbers and codes, with the text that is left over."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.kinds import BAGS_FOR_NO_VALUE, Coded, Feature, read_column
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.choosing import Choice
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.numbers import parse_numbers
from mifuzzy.files.data.tables.table import Cells, Table
from mifuzzy.files.decoding import Caution

LEFT_OUT = ("dates", "free text", "ids")

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average|mean)\b.*", re.I)
_FIRST_ROWS = 64


@dataclass
class Features:
    """The columns that a model can learn from."""

    matrix: NDArray
    names: list[str]
    categories: list[tuple[str, ...] | None]
    shown: dict[str, NDArray] = field(default_factory=dict)  # Text for `Bags.notes`.
    left_out: dict[str, str] = field(default_factory=dict)


def load_cells(table: Table, choice: Choice, values: Sequence[int] = ()) -> Cells:
    """Load the features, the columns that have roles, and `values`."""
    as_text = [column for column in choice.features if choice.wanted.get(column) == "category"]
    cells = table.load(choice.features, sorted({*choice.roles.values(), *values}), as_text)
    if not len(cells.numbers):
        raise MifuzzyError(f"{table.source} has a header but no rows of data.")
    words = [series[-1] for series in (*cells.values.values(), *cells.texts.values())]
    if _is_totals_row(cells.numbers, words):
        raise MifuzzyError(
            f"The last row of {table.source}, {cells.place(len(cells.numbers) - 1)}, holds the "
            "totals of the rows above it. Delete it."
        )
    return cells


def read_features(
    table: Table, cells: Cells, choice: Choice, options: ReadOptions, owners: NDArray | None = None
) -> Features:
    """Decide what each column is. `owners` numbers the bag of each row."""
    matrix = read_column(cells.numbers, "", na=options.na).values  # Marks such as -9999.
    found = Features(matrix, choice.feature_names, [None] * len(choice.features))
    for index, column in enumerate(choice.features):
        if column not in cells.texts:
            continue
        name = choice.feature_names[index]
        keep = column in choice.kept or options.features is not None
        feature = read_text(table, cells, column, options, choice.wanted.get(column), keep, owners)
        if feature.kind in LEFT_OUT:
            found.shown[name], found.left_out[name], matrix[:, index] = (
                feature.values,
                feature.kind,
                0,
            )
        else:
            matrix[:, index], found.categories[index] = feature.values, feature.categories
    for index in _check_cells(table, cells, choice, matrix, options):
        name = choice.feature_names[index]
        if options.features is None:
            found.left_out[name] = "empty"
            table.notes.append(Caution(f"Column {name!r} is empty, so it is no feature."))
            continue
        n_bags = len(matrix) if owners is None else owners.max() + 1
        by_chance = n_bags < (BAGS_FOR_NO_VALUE if name in options.with_gaps else 2)
        if not by_chance and choice.features[index] not in choice.kept:
            raise MifuzzyError(
                f"Column {name!r} of {table.source} is wholly empty, and the model uses it. Fill "
                f"it in, or accept it with --keep {name!r} (keep=) if it was never measured."
            )
    if found.left_out:
        rest = [index for index, name in enumerate(found.names) if name not in found.left_out]
        found.matrix, found.names = matrix.take(rest, axis=1), [found.names[i] for i in rest]
        found.categories = [found.categories[index] for index in rest]
    return found


def read_text(
    table: Table,
    cells: Cells,
    column: int,
    options: ReadOptions,
    wanted: str | None = None,
    keep: bool = False,
    owners: NDArray | None = None,
) -> Feature:
    """Read a column of text, and any numbers in it by the file's decimal mark."""
    series = (cells.texts if column in cells.texts else cells.values)[column].cast(pl.String)
    declared = table.declared.get(column)
    if declared == "dates" and not (wanted or keep):
        wanted = declared
    if wanted == "category" and declared is None:  # One gap makes pandas write the code 3 as 3.0.
        series = series.str.replace(r"^(-?\d+)[.,]0$", "${1}")
    texts = series.drop_nulls().unique()
    codes = series.cast(pl.Enum(texts)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    parsed = parse_numbers(texts, table.decimal or cells.decimal, table.trust_points)

    def place(row: int) -> str:
        alone_on_top = row == 0 and np.sum(codes == codes[0]) == 1
        first = " (delete that row if it holds units, or use --header if it is the header)"
        return f"{cells.place(row)} of {table.source}{first if alone_on_top else ''}"

    feature = read_column(
        Coded(texts.to_list(), codes, declared == "category"),
        table.names[column],
        na=options.na,
        wanted=wanted,
        keep=keep,
        owners=owners,
        numbers=parsed.values + (np.nan if declared == "text" and not (wanted or keep) else 0),
        place=place,
    )
    if feature.kind == "number" and len(parsed.ambiguous):
        row = int(np.isin(codes, parsed.ambiguous).argmax())
        raise table.ambiguity(column, series[row], cells.place(row))
    return feature


def _check_cells(
    table: Table, cells: Cells, choice: Choice, matrix: NDArray, options: ReadOptions
) -> list[int]:
    """Refuse infinity, and gaps if asked to. Return the features that are wholly empty."""
    with np.errstate(all="ignore"):
        if np.isfinite(matrix.sum()):
            return []
    gaps = np.isnan(matrix)
    counts = gaps.sum(axis=0)
    is_empty = counts == len(matrix)
    faulty = np.isinf(matrix)
    if options.missing == "error":
        faulty |= gaps & ~(is_empty & (options.features is None))
    if faulty.any():
        row, index = divmod(int(faulty.argmax()), matrix.shape[1])
        column = table.names[choice.features[index]]
        place = f"{cells.place(row)} of {table.source}, column {column!r}"
        if "bag" in choice.roles:
            place = f"bag {str(cells.values[choice.roles['bag']][row])!r}, {place}"
        if not gaps[row, index]:
            raise MifuzzyError(f"There is an infinity in {place}. Replace it with a finite number.")
        raise MifuzzyError(
            f"There is an empty cell (or NaN) in {place}; {faulty.sum():,} in all. Fill it in, or "
            'use --missing median (missing="median") to put the median there.'
        )
    note_gaps(table, choice, counts * (~is_empty | (options.features is not None)), options)
    return np.flatnonzero(is_empty).tolist()


def note_gaps(table: Table, choice: Choice, counts: NDArray, options: ReadOptions) -> None:
    """Say how many cells are empty, and in which features."""
    if counts.any():
        names = first_few(choice.feature_names[index] for index in np.flatnonzero(counts))
        filled = " They take the median." * (options.missing == "median")
        table.notes.append(f"Empty cells: {counts.sum():,}, in {names}.{filled}")


def read_coordinates(table: Table, choice: Choice, options: ReadOptions) -> NDArray | None:
    """Read the columns that place the instances, as whole numbers if they all are."""
    if not choice.coordinates:
        return None
    cells = table.load(choice.coordinates, [])
    places = cells.numbers
    for column in cells.texts:
        found = read_text(table, cells, column, options, "number")
        places[:, choice.coordinates.index(column)] = found.values
    return (
        places.astype(np.int64) if np.isfinite(places).all() and not (places % 1).any() else places
    )


def _is_totals_row(matrix: NDArray, words: Sequence[object]) -> bool:
    """Tell whether the last row sums up the others. `words` are its cells that are not numbers."""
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
    is_telling = (np.count_nonzero(above[:_FIRST_ROWS], axis=0) >= 5) & np.isfinite(last)
    return is_telling.sum() >= 2 and all(map(sums_up, np.flatnonzero(is_telling).tolist()))
