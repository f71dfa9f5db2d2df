"""The quick way through regular delimited text: polars parses pieces straight into one matrix."""

import io
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.columns import folded
from mifuzzy.bags.matrices import stack_columns
from mifuzzy.files.data.tables.table import Cells, gaps

_PIECE_BYTES = 2**22
_PIECE_BYTES_A_COLUMN = 2**14  # polars pays a fixed price for each column of each piece.
_AHEAD = 2  # Pieces in work at once, which hides the reading and copying behind the parsing.
_USUAL_MARKS = ["NA", "N/A", "n/a", "#N/A", "?", "NULL", "null", "."]  # Others take the slow way.

Piece = tuple[int, list[NDArray], list[pl.Series]]


def open_bytes(content: Path | bytes) -> BinaryIO:
    """Open a file, or bytes as one."""
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


@dataclass(frozen=True)
class CleanText:
    """Text that has, from byte `start`, a row of `width` cells on every line that is not blank.

    The cells past `n_columns` are empty, as when each row ends in a separator.
    """

    content: Path | bytes
    start: int
    skipped_lines: int
    separator: str
    n_columns: int
    width: int
    header: Sequence[str]
    decode: Callable[[bytes], str]
    na: Sequence[str]

    def load(
        self,
        features: Sequence[int],
        values: Sequence[int],
        wordy: Collection[int],
        decimal: str | None,
    ) -> Cells | None:
        """Read columns as `Table.load` does, or return None if the text turns out not to be clean.

        Without a `decimal` mark, only numbers that have no mark are read.
        """
        if (set(features) - set(wordy)) & set(values):
            return None
        texts = sorted({*values, *wordy})
        ranges = list(pairwise(self._bounds()))
        matrix, n_rows = np.empty((0, len(features))), 0
        typed: list[list[pl.Series]] = []
        pieces = _ahead(partial(self._read, features, texts, decimal), ranges)
        for (_, stop), piece in zip(ranges, pieces, strict=True):
            if piece is None:
                return None
            filled = n_rows + piece[0]
            if filled > len(matrix):
                share = (stop - self.start) / (ranges[-1][1] - self.start)
                matrix = _grown(matrix, int(1.05 * filled / share) + 1)
            stack_columns(piece[1], out=matrix[n_rows:filled])
            n_rows = filled
            typed.append(piece[2])
        matrix.resize((n_rows, len(features)), refcheck=False)
        columns = dict(zip(texts, map(pl.concat, zip(*typed, strict=True)), strict=True))
        found = {column: columns[column] for column in wordy}
        return Cells(matrix, {i: columns[i] for i in values}, self._place, texts=found)

    @property
    def _blanks(self) -> bytes:
        """The characters of a row that holds nothing."""
        return f"{self.separator} \t\r\n".encode()

    def _place(self, row: int) -> str:
        blanks = self._blanks
        with open_bytes(self.content) as file:
            file.seek(self.start)
            lines = enumerate(file, start=self.skipped_lines + 1)
            filled = (number for number, line in lines if line.strip(blanks))
            return f"line {next(islice(filled, row, None))}"

    def _bounds(self) -> list[int]:
        """Cut the text at line ends, leaving off blank lines at its end."""
        step = max(_PIECE_BYTES, self.width * _PIECE_BYTES_A_COLUMN)
        with open_bytes(self.content) as file:
            tail = file.seek(max(self.start, file.seek(0, io.SEEK_END) - 1024))
            end = tail + len(file.read().rstrip(b"\r\n"))
            bounds = [self.start]
            while bounds[-1] + step < end:
                cut = file.seek(bounds[-1] + step) + len(file.readline())
                if cut >= end:
                    break
                bounds.append(cut)
        return [*bounds, end]

    def _read(
        self,
        features: Sequence[int],
        values: Sequence[int],
        decimal: str | None,
        span: tuple[int, int],
    ) -> Piece | None:
        with open_bytes(self.content) as file:
            file.seek(span[0])
            data = file.read(span[1] - span[0])
        numbers = sorted(set(features) - set(values))
        frame = self._frame(data, numbers, decimal)
        if frame is None:  # Tidying takes a pass over the text, which clean files are spared.
            data = self._tidied(data)
            frame = self._frame(data, numbers, decimal)
        if frame is None:
            return None
        columns = frame.get_columns()
        typed = [columns[i].str.strip_chars() for i in values]
        if b'"' in data and any(series.str.contains('"', literal=True).any() for series in typed):
            return None  # polars keeps a quotation mark that follows a space.
        floats = {column: columns[column].to_numpy() for column in numbers}
        return len(frame), [floats[i] if i in floats else gaps(len(frame)) for i in features], typed

    def _tidied(self, data: bytes) -> bytes:
        """Return the text as UTF-8 without its blank rows."""
        blank_row = rb"\n[%s]*(?=\n)" % re.escape(self._blanks.replace(b"\n", b""))
        return re.sub(blank_row, b"", b"\n%s\n" % self.decode(data).encode())[1:]

    def _frame(
        self, data: bytes, numbers: Sequence[int], decimal: str | None
    ) -> pl.DataFrame | None:
        schema: dict[str, type[pl.DataType]] = {str(i): pl.String for i in range(self.width)}
        schema.update((str(i), pl.Float64) for i in numbers)
        # Looking for words slows every cell, so it waits until a plain reading has failed.
        for marks in (None, [*_USUAL_MARKS, *self.na]):
            try:
                frame = pl.read_csv(
                    data,
                    has_header=False,
                    separator=self.separator,
                    schema=schema,
                    decimal_comma=decimal == ",",
                    null_values=marks,
                )
            except pl.exceptions.PolarsError:
                continue
            misread = decimal != "." and _has_points_in_numbers(data, frame)
            return None if misread or not self._is_regular(data, frame, numbers) else frame
        return None

    def _is_regular(self, data: bytes, frame: pl.DataFrame, numbers: Sequence[int]) -> bool:
        """Tell that each line is one whole row: polars pads a short row without a word."""
        columns = frame.get_columns()
        if not len(frame) or any(spare.count() for spare in columns[self.n_columns :]):
            return False
        if not numbers or columns[numbers[0]].has_nulls():
            # Without a number to fail on, a blank row or a repeated header would pass for data.
            texts = pl.col(pl.String).str.strip_chars().fill_null("")
            is_blank = pl.all_horizontal(texts == "", pl.col(pl.Float64).is_null())
            if frame.select(is_blank.any()).item() or self._repeats_header(columns):
                return False
        if b'"' in data and data.count(b"\n") + (not data.endswith(b"\n")) != len(frame):
            return False
        if not columns[self.n_columns - 1].has_nulls():
            return True
        separators = data.count(self.separator.encode())
        return b'"' not in data and separators == len(frame) * (self.width - 1)

    def _repeats_header(self, columns: list[pl.Series]) -> bool:
        for name, column in zip(self.header, columns, strict=False):
            if name and column.dtype == pl.String:
                cells = column.str.strip_chars("\ufeff \t").str.to_lowercase()
                return bool((cells == folded(name)).any())
        return False


def _has_points_in_numbers(data: bytes, frame: pl.DataFrame) -> bool:
    """Tell whether any point lies outside the text columns. polars takes each for a decimal."""
    if b"." not in data:
        return False
    texts = (column for column in frame if column.dtype == pl.String)
    return data.count(b".") > sum(text.str.count_matches(".", literal=True).sum() for text in texts)


def _grown(matrix: NDArray, n_rows: int) -> NDArray:
    if not len(matrix):
        return np.empty((n_rows, matrix.shape[1]))  # Pages that stay unused cost no memory.
    matrix.resize((n_rows, matrix.shape[1]), refcheck=False)
    return matrix


def _ahead(
    parse: Callable[[tuple[int, int]], Piece | None], ranges: list[tuple[int, int]]
) -> Iterator[Piece | None]:
    """Yield each parsed range in order, with only a few in memory at once."""
    if len(ranges) == 1:
        yield parse(ranges[0])
        return
    with ThreadPoolExecutor(_AHEAD) as pool:
        waiting: deque[Future[Piece | None]] = deque()
        for span in ranges:
            waiting.append(pool.submit(parse, span))
            if len(waiting) > _AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
