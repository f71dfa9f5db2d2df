"""What every form of table offers, and the two that live in memory: records and frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.columns import default_names, folded
from mifuzzy.bags.matrices import stack_columns
from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.tables.numbers import Numbers, parse_numbers

Record = tuple[int, list[str]]  # A line's number from 1, and its cells.

_CELLS_AT_ONCE = 500_000


@dataclass
class Cells:
    """The columns that were asked of a table."""

    numbers: NDArray  # Shape (n_rows, n_columns); NaN where a cell is empty.
    values: dict[int, pl.Series]  # By position: ids, labels and names, as they were typed.
    place: Callable[[int], str]  # A row as the user finds it, such as "line 7".
    decimal: str | None = None


@dataclass(kw_only=True)
class Table:
    """A table whose columns are known, and whose cells are read by `load`."""

    source: str  # What messages call it.
    names: list[str]
    named: bool = True  # False if the names are made up from positions.
    roles: dict[str, int] = field(default_factory=dict)  # The file's own bag, label and instance.
    spacers: list[int] = field(default_factory=list)  # Columns that only leave a gap.
    unnamed: list[int] = field(default_factory=list)  # Columns that the header leaves blank.
    notes: list[str] = field(default_factory=list)  # What a user should know of how it was read.
    decimal: str | None = None
    trust_points: bool = True
    paths: list[Path] = field(default_factory=list)  # The files behind it.

    def load(self, numbers: Sequence[int], values: Sequence[int]) -> Cells:
        """Read some columns as a matrix of numbers, and others as they are."""
        raise NotImplementedError

    def parse(
        self, cells: pl.Series, columns: Sequence[int], place: Callable[[int], str]
    ) -> Numbers:
        """Read the cells of `columns`, given row after row, as numbers."""
        parsed = parse_numbers(cells, self.decimal, self.trust_points)
        for faults in (parsed.not_numbers, parsed.ambiguous):
            if not len(faults):
                continue
            row, column = divmod(int(faults[0]), len(columns))
            text, name = cells[int(faults[0])].strip()[:60], self.names[columns[column]]
            found = f"Column {name!r} of {self.source} holds {text!r} in {place(row)}"
            if faults is parsed.ambiguous:
                raise MifuzzyError(
                    f"{found}, where the mark could separate decimals or thousands. Say which the "
                    'decimal mark is: --decimal . or --decimal , (decimal="." or ",").'
                )
            is_numeric = bool(np.isfinite(parsed.values[column :: len(columns)]).any())
            raise MifuzzyError(f"{found}, which is not a number. {_remedy(name, is_numeric, row)}")
        return parsed


def _remedy(name: str, is_numeric: bool, row: int) -> str:
    leave_out = f"leave the column out with --drop {name!r} (drop=)"
    if not is_numeric:
        return (
            f"Features must be numbers: {leave_out}, or name it with --bag, --label, --group or "
            "--instance if it holds those."
        )
    if row == 0:
        return (
            "Correct the cell; delete the row if it holds units or a second header; or "
            f"{leave_out}. If the row is the header, say so with --header."
        )
    return f"Correct the cell, or {leave_out}."


@dataclass(kw_only=True)
class RecordTable(Table):
    """Rows of text."""

    records: Callable[[], Iterable[Record]]
    unit: str = "line"
    header: Sequence[str] = ()  # As typed, so that a repeat of it further down is known.

    def load(self, numbers: Sequence[int], values: Sequence[int]) -> Cells:
        lines: list[int] = []
        chunks = [pl.Series([], dtype=pl.String)]
        texts: dict[int, list[str]] = {column: [] for column in values}
        records = self._data()
        while chunk := list(islice(records, 1 + _CELLS_AT_ONCE // len(self.names))):
            lines += [line for line, _ in chunk]
            chunks.append(pl.Series([row[i] for _, row in chunk for i in numbers], dtype=pl.String))
            for column, found in texts.items():
                found += [row[column].strip() for _, row in chunk]

        def place(row: int) -> str:
            return f"{self.unit} {lines[row]}"

        parsed = self.parse(pl.concat(chunks), numbers, place)
        typed = {column: pl.Series(found, dtype=pl.String) for column, found in texts.items()}
        return Cells(parsed.values.reshape(len(lines), len(numbers)), typed, place, parsed.decimal)

    def _data(self) -> Iterator[Record]:
        """Yield the records that hold data, each with a cell for every column."""
        width, header = len(self.names), [folded(cell) for cell in self.header[: len(self.names)]]
        for line, row in self.records():
            if not any(map(str.strip, row)):
                continue
            if len(row) < width or any(map(str.strip, row[width:])):
                raise MifuzzyError(
                    f"{self.unit.capitalize()} {line} of {self.source} has {len(row)} cell(s), but "
                    f"the table has {width} columns; it starts {row[0].strip()[:40]!r}. Look for a "
                    "missing or stray separator or column name, or delete it if it is not data."
                )
            cells = (folded(cell.lstrip("\ufeff")) for cell in row)
            if header and all(map(str.__eq__, cells, header)):
                self.notes.append(f"{self.unit.capitalize()} {line} repeats the header: skipped.")
                continue
            yield line, row


@dataclass(kw_only=True)
class FrameTable(Table):
    """Columns that have types of their own."""

    frame: pl.DataFrame

    def load(self, numbers: Sequence[int], values: Sequence[int]) -> Cells:
        def place(row: int) -> str:
            return f"row {row + 1}"

        columns = [self._floats(column, place) for column in numbers]
        matrix = stack_columns(columns) if columns else np.empty((len(self.frame), 0))
        return Cells(matrix, {column: self._typed(column) for column in values}, place)

    def _floats(self, column: int, place: Callable[[int], str]) -> NDArray:
        series = self.frame.to_series(column)
        if series.dtype == pl.Float32:
            return series.to_numpy()
        if series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null):
            return series.cast(pl.Float64).to_numpy()
        return self.parse(self._typed(column), [column], place).values

    def _typed(self, column: int) -> pl.Series:
        series = self.frame.to_series(column)
        if series.dtype.is_nested() or series.dtype == pl.Binary:
            raise MifuzzyError(
                f"Column {self.names[column]!r} of {self.source} holds {series.dtype} values. Give "
                "each number a column of its own, or leave it out with --drop (drop=)."
            )
        if series.dtype.is_float():
            series = series.fill_nan(None)
            is_whole = ((series % 1 == 0) & (series.abs() < 2**53)).all()
            return series.cast(pl.Int64) if is_whole else series
        keeps_type = series.dtype.is_integer() or series.dtype == pl.Boolean
        return series if keeps_type else series.cast(pl.String)


def frame_of(matrix: NDArray, **columns: Any) -> pl.DataFrame:
    """Return a matrix as the columns x0, x1, ..., followed by `columns`."""
    dtype = np.float32 if matrix.dtype.kind == "f" and matrix.dtype.itemsize <= 4 else np.float64
    features = np.asarray(matrix, dtype).T
    return pl.DataFrame(
        {**dict(zip(default_names(len(features)), features, strict=True)), **columns}
    )


def column_names(header: Sequence[str]) -> list[str]:
    """Tidy a header. A column without a name is called after its position."""
    return [" ".join(cell.split()) or position_name(i) for i, cell in enumerate(header)]


def position_name(position: int) -> str:
    """Return the name of a column that has none."""
    return f"column{position}"
