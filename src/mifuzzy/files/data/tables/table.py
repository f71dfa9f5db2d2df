"""What every form of table offers, and the two that live in memory: records and frames."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.columns import default_names, folded
from mifuzzy.bags.matrices import stack_columns
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.tables.numbers import has_words, parse_numbers

Record = tuple[int, list[str]]  # A line's number from 1, and its cells.

_CELLS_AT_ONCE = 500_000
_SAMPLE_ROWS = 200


@dataclass
class Cells:
    """The columns that were asked of a table."""

    numbers: NDArray  # Shape (n_rows, n_columns); NaN where a cell is empty.
    values: dict[int, pl.Series]  # By position: ids, labels and names, as they were typed.
    place: Callable[[int], str]  # A row as the user finds it, such as "line 7".
    decimal: str | None = None
    # Features that are not plainly numbers, as typed. Their places in `numbers` are left to fill.
    texts: dict[int, pl.Series] = field(default_factory=dict)

    def only(self, rows: NDArray) -> Cells:
        """Return the `values` of some rows."""
        values = {column: series.gather(rows) for column, series in self.values.items()}
        return Cells(self.numbers[rows], values, lambda row: self.place(rows[row]), self.decimal)


@dataclass(kw_only=True)
class Table:
    """A table whose columns are known, and whose cells are read by `load`."""

    source: str  # What messages call it.
    names: list[str]
    named: bool = True  # False if the names are made up from positions.
    roles: dict[str, int] = field(default_factory=dict)  # The file's own bag, label and instance.
    settled: Collection[str] = ()  # Roles whose option the reader has already followed.
    spacers: list[int] = field(default_factory=list)  # Columns that only leave a gap.
    nested: list[int] = field(default_factory=list)  # Columns of lists, which cannot be read.
    unnamed: list[int] = field(default_factory=list)  # Columns that the header leaves blank.
    # What the file says that a column is: "number", "category", "dates" or "text".
    declared: dict[int, str] = field(default_factory=dict)
    set_aside: dict[int, str] = field(default_factory=dict)  # Why each is a feature only if kept.
    na: Sequence[str] = ()  # The caller's own words for a gap, in any column.
    notes: list[str] = field(default_factory=list)  # What a user should know of how it was read.
    decimal: str | None = None
    trust_points: bool = True
    paths: list[Path] = field(default_factory=list)  # The files behind it.

    def load(
        self, features: Sequence[int], values: Sequence[int], as_text: Collection[int] = ()
    ) -> Cells:
        """Read `values` as they are, and `features` as a matrix, but for those that hold text."""
        raise NotImplementedError

    def wordy(self, columns: Iterable[int]) -> list[int]:
        """Return the columns that are seen to hold text, without reading them all."""
        return []

    def ambiguity(self, column: int, text: str, place: str) -> MifuzzyError:
        """Return the error for a number such as 1.234, which can be read two ways."""
        return MifuzzyError(
            f"Column {self.names[column]!r} of {self.source} holds {text.strip()!r} in {place}, "
            "where the mark could separate decimals or thousands. Say which the decimal mark is: "
            '--decimal . or --decimal , (decimal="." or ",").'
        )


@dataclass(kw_only=True)
class RecordTable(Table):
    """Rows of text."""

    records: Callable[[], Iterable[Record]]
    unit: str = "line"
    header: Sequence[str] = ()  # As typed, so that a repeat of it further down is known.

    def first_rows(self) -> list[list[str]]:
        """Return a sample of the rows."""
        return [row for _, row in islice(self.records(), _SAMPLE_ROWS)]

    def wordy(self, columns: Iterable[int]) -> list[int]:
        if not (wanted := list(columns)):
            return []
        sample = list(zip_longest(*self.first_rows(), fillvalue=""))
        return [i for i in wanted if i < len(sample) and has_words(sample[i], self.na)]

    def load(
        self, features: Sequence[int], values: Sequence[int], as_text: Collection[int] = ()
    ) -> Cells:
        wordy = {*as_text, *self.wordy(features)}
        numbers = [column for column in features if column not in wordy]
        lines, cells, typed = self._gather(numbers, {*values, *wordy})

        def place(row: int) -> str:
            return f"{self.unit} {lines[row]}"

        parsed = parse_numbers(cells, self.decimal, self.trust_points)
        matrix = parsed.values.reshape(len(lines), len(numbers))
        for index in np.unique(parsed.not_numbers % max(len(numbers), 1)).tolist():
            wordy.add(numbers[index])
            typed[numbers[index]] = cells.gather_every(len(numbers), index).str.strip_chars()
        for cell in parsed.ambiguous:
            row, index = divmod(int(cell), len(numbers))
            if numbers[index] not in wordy:
                raise self.ambiguity(numbers[index], cells[int(cell)], place(row))
        if len(numbers) < len(features):
            matrix, known = np.full((len(lines), len(features)), np.nan), matrix
            matrix[:, np.isin(features, numbers)] = known
        texts = {column: typed[column] for column in features if column in wordy}
        return Cells(matrix, {i: typed[i] for i in values}, place, parsed.decimal, texts)

    def _gather(
        self, numbers: Sequence[int], others: Iterable[int]
    ) -> tuple[list[int], pl.Series, dict[int, pl.Series]]:
        """Return each row's line, the cells of `numbers` row after row, and each other column."""
        lines: list[int] = []
        chunks = [pl.Series([], dtype=pl.String)]
        texts: dict[int, list[str]] = {column: [] for column in others}
        records = self._data()
        while chunk := list(islice(records, 1 + _CELLS_AT_ONCE // len(self.names))):
            lines += [line for line, _ in chunk]
            chunks.append(pl.Series([row[i] for _, row in chunk for i in numbers], dtype=pl.String))
            for column, found in texts.items():
                found += [row[column].strip() for _, row in chunk]
        typed = {column: pl.Series(found, dtype=pl.String) for column, found in texts.items()}
        return lines, pl.concat(chunks), typed

    def _data(self) -> Iterator[Record]:
        """Yield the records that hold data, each with a cell for every column."""
        width, header = len(self.names), [folded(cell) for cell in self.header[: len(self.names)]]
        for line, row in self.records():
            if not any(map(str.strip, row)) and not len(row) == width == 1:  # A lone "" is a gap.
                continue
            if len(row) < width or any(map(str.strip, row[width:])):
                raise MifuzzyError(
                    f"{self.unit.capitalize()} {line} of {self.source} has {len(row)} cell(s), but "
                    f"the table has {width} columns; it starts {row[0].strip()[:40]!r}. Look for a "
                    "missing or stray separator or column name, or delete it if it is not data."
                )
            cells = (folded(cell.lstrip("\ufeff")) for cell in row)
            if header and all(map(str.__eq__, cells, header, strict=False)):
                note = f"{self.unit.capitalize()} {line} repeats the header: skipped."
                self.notes += [] if note in self.notes else [note]
                continue
            yield line, row


@dataclass(kw_only=True)
class DeclaredTable(RecordTable):
    """Rows under a header that lists the values of each category, with ? for a gap."""

    allowed: dict[int, Sequence[str]]
    gaps: Sequence[str] = ("?",)

    def __post_init__(self) -> None:
        for column, listed in self.allowed.items():  # 0 and 1 read as no and yes, as elsewhere.
            self.declared[column] = "number" if set(listed) == {"0", "1"} else "category"

    def load(
        self, features: Sequence[int], values: Sequence[int], as_text: Collection[int] = ()
    ) -> Cells:
        typed = (i for i in features if i in self.allowed or self.declared.get(i) != "number")
        cells = super().load(features, values, {*as_text, *typed})
        for columns in (cells.values, cells.texts):
            for column, series in columns.items():
                listed = self.allowed.get(column, ())
                marks = [mark for mark in self.gaps if mark not in listed]
                columns[column] = series = series.replace(marks, None) if marks else series
                if listed and len(strays := (~series.is_in(listed)).arg_true()):
                    raise MifuzzyError(
                        f"Column {self.names[column]!r} of {self.source} holds "
                        f"{series[strays[0]]!r} in {cells.place(strays[0])}, but its declared "
                        f"values are {first_few(listed)}. Correct the cell, or declare it."
                    )
        return cells


@dataclass(kw_only=True)
class FrameTable(Table):
    """Columns that have types of their own."""

    frame: pl.DataFrame

    def __post_init__(self) -> None:
        for column, dtype in enumerate(self.frame.dtypes):
            if dtype in (pl.Categorical, pl.Enum):
                self.declared[column] = "category"
            if dtype.is_nested() or dtype == pl.Binary:
                self.nested.append(column)

    def wordy(self, columns: Iterable[int]) -> list[int]:
        dtypes = self.frame.dtypes
        texts = (pl.String, pl.Categorical, pl.Enum, pl.Date, pl.Datetime, pl.Time)
        return [column for column in columns if dtypes[column] in texts or column in self.declared]

    def load(
        self, features: Sequence[int], values: Sequence[int], as_text: Collection[int] = ()
    ) -> Cells:
        wordy = {*as_text, *self.wordy(features)}
        texts = {i: self._typed(i).cast(pl.String) for i in features if i in wordy}
        columns = [gaps(len(self.frame)) if i in wordy else self._floats(i) for i in features]
        matrix = stack_columns(columns) if columns else np.empty((len(self.frame), 0))
        typed = {column: self._typed(column) for column in values}
        return Cells(matrix, typed, lambda row: f"row {row + 1}", texts=texts)

    def _floats(self, column: int) -> NDArray:
        series = self.frame.to_series(column)
        if series.dtype == pl.Float32:
            return series.to_numpy()
        is_plain = series.dtype.is_numeric() or series.dtype in (pl.Boolean, pl.Null)
        return (series if is_plain else self._typed(column)).cast(pl.Float64).to_numpy()

    def _typed(self, column: int) -> pl.Series:
        series = self.frame.to_series(column)
        if column in self.nested:
            raise MifuzzyError(
                f"Column {self.names[column]!r} of {self.source} holds {series.dtype} values. Give "
                "each number a column of its own, or leave it out with --drop (drop=)."
            )
        if series.dtype == pl.Duration:
            series = series.dt.total_microseconds() / 86_400e6  # In days, as dates are.
        if series.dtype.is_float():
            series = series.fill_nan(None)
            is_whole = ((series % 1 == 0) & (series.abs() < 2**53)).all()
            return series.cast(pl.Int64) if is_whole else series
        keeps_type = series.dtype.is_integer() or series.dtype == pl.Boolean
        return series if keeps_type else series.cast(pl.String).str.strip_chars()


def split_lines(text: str) -> list[str]:
    """Split text at line ends only: `str.splitlines` also cuts at form feeds and the like."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def gaps(n_rows: int) -> NDArray:
    """Return a column of NaN that takes no memory."""
    return np.broadcast_to(np.nan, n_rows)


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
