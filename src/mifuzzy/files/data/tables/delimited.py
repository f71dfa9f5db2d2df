"""CSV and its relatives.

Clean text goes through polars, a piece at a time. Anything that polars could misread, or cannot
place, goes record by record through the `csv` module.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from mifuzzy.bags.columns import folded
from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.layout import SEARCHED_LINES, find_layout
from mifuzzy.files.data.tables.numbers import looks_like_number, shown_decimal
from mifuzzy.files.data.tables.pieces import CleanText, open_bytes
from mifuzzy.files.data.tables.table import Cells, Record, RecordTable
from mifuzzy.files.decoding import decode

_SEPARATORS = "\t;|,"  # On a tie, the one less likely to be part of a value wins.
_LEAST_LINES = 24  # Searched for the header however long they are; then `_HEAD_BYTES` more.
_HEAD_BYTES = 2**14


@dataclass(kw_only=True)
class DelimitedTable(RecordTable):
    """Text with a separator between its cells."""

    clean: CleanText | None
    sample: list[list[str]]

    def first_rows(self) -> list[list[str]]:
        return self.sample

    def load(
        self, features: Sequence[int], values: Sequence[int], as_text: Collection[int] = ()
    ) -> Cells:
        if self.clean is not None:
            wordy = {*as_text, *self.wordy(features)}
            numbers = [column for column in features if column not in wordy]
            marked = (row for row in self.sample if re.search("[.,]", "".join(row)))
            cells = (row[i].strip() for row in marked for i in numbers if i < len(row))
            decimal = self.decimal or shown_decimal(cells)
            mark = decimal or ("." if self.trust_points or not numbers else None)
            if (loaded := self.clean.load(features, values, wordy, mark)) is not None:
                loaded.decimal = decimal
                return loaded
        return super().load(features, values, as_text)


def open_delimited(content: Path | bytes, source: str, options: ReadOptions) -> DelimitedTable:
    """Find the separator and the header of a file, or of its bytes."""
    notes: list[str] = []
    head, encoding = _first_lines(content), options.encoding
    if head is None or encoding is not None:
        content = _as_utf8(content, source, lambda data: decode(data, encoding, source, notes))
        head = _first_lines(content) or []
    # What follows the first lines is looked at only as it is read, and their mark holds for it.
    marked = "utf-8" if head and head[0].startswith(codecs.BOM_UTF8) else None
    to_text = partial(decode, encoding=marked, source=source, notes=notes)
    lines = [line.decode("utf-8-sig") for line in head]
    separator = options.separator or _find_separator(lines, source, options)
    records = list(_records(lines, separator, source, whole=False))
    if lines and _declared_separator(lines[0]):
        del records[0]
    layout = find_layout(records, source, options, _may_name_rows(lines, separator))
    start = sum(map(len, head[: layout.skipped]))
    is_plain = separator.isascii() and separator != " "
    sample = [row for line, row in records if line > layout.skipped]
    width = max(layout.width, next((len(row) for row in sample if any(row)), 0))
    shape = layout.skipped, separator, layout.width, width, layout.header
    return DelimitedTable(
        source=source,
        decimal=options.decimal,
        trust_points=separator != ";" and (separator == "," or _points_fill_columns(sample)),
        records=partial(_all_records, content, separator, source, layout.skipped, to_text),
        clean=CleanText(content, start, *shape, to_text, options.na_words) if is_plain else None,
        sample=sample,
        **layout.fields(notes),
    )


def _may_name_rows(lines: list[str], separator: str) -> bool:
    """Tell text as R writes it. With bare commas, a spare cell is more often a decimal comma."""
    return separator in " \t" or all(line.startswith('"') for line in lines if line.strip())


def _points_fill_columns(rows: list[list[str]]) -> bool:
    """Tell that no column mixes 1.234 with 567, as whole numbers with marked thousands would."""
    columns = zip(*(row for row in rows if any(row)), strict=False)
    return all(
        len({"." in cell for cell in column if looks_like_number(cell.strip())}) < 2
        for column in columns
    )


def _first_lines(content: Path | bytes) -> list[bytes] | None:
    """Return the first lines, or None if the text must be rewritten before polars can read it."""
    with open_bytes(content) as file:
        lines = list(islice(file, _LEAST_LINES))
        lines += file.readlines(_HEAD_BYTES)[: SEARCHED_LINES - _LEAST_LINES]
    head = b"".join(lines)
    is_utf8 = head.decode(errors="ignore").encode() == head
    is_ready = is_utf8 and b"\0" not in head and head.count(b"\r") == head.count(b"\r\n")
    return lines if is_ready else None


def _as_utf8(content: Path | bytes, source: str, to_text: Callable[[bytes], str]) -> bytes:
    with open_bytes(content) as file:
        text = to_text(file.read())
    if "\0" in text:
        raise MifuzzyError(
            f"Cannot read {source}: it is not text, or not in a known encoding. Save it as CSV in "
            "UTF-8, or name its encoding with --encoding (such as utf-16-le)."
        )
    return text.encode().replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _declared_separator(line: str) -> str | None:
    declared = re.fullmatch(r'"?sep=(.)"?\s*', line, re.IGNORECASE)
    return declared[1] if declared else None


def _find_separator(lines: list[str], source: str, options: ReadOptions) -> str:
    """Return the separator that cuts the last few lines most evenly, and into most numbers."""
    if lines and (declared := _declared_separator(lines[0])):
        return declared
    sample = [line for line in lines if line.strip(_SEPARATORS + " \r\n")][-12:]
    usual = [mark for mark in _SEPARATORS if 2 * sum(mark in line for line in sample) > len(sample)]
    if usual == [","] and _is_one_column(lines, source, options):
        return ";"
    if len(usual) == 1:
        return usual[0]

    def merit(separator: str) -> tuple[bool, int, int]:
        rows = [row for _, row in _records(sample, separator, source, whole=False)]
        width, alike = max(Counter(map(len, rows)).items(), key=lambda n: n[1], default=(0, 0))
        numbers = sum(looks_like_number(cell.strip()) for row in rows for cell in row)
        is_table = width > 1 and (separator != " " or (numbers > 0 and 2 * alike > len(rows)))
        return is_table, alike, numbers

    present = [mark for mark in _SEPARATORS if any(mark in line for line in sample)]
    return max(usual or [*present, ",", " "], key=merit)


def _is_one_column(lines: list[str], source: str, options: ReadOptions) -> bool:
    """Tell one named column of decimal commas from two columns of whole numbers under a title."""
    name, *below = (line.strip() for line in lines if line.strip())
    if "," in name or not all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in below):
        return False
    if options.decimal == "," or folded(name) in map(folded, options.header_names):
        return True
    raise MifuzzyError(
        f"{source} could hold one column with decimal commas, or two columns under a title. Say "
        "which: --decimal , or --separator , (decimal= or separator=)."
    )


def _all_records(
    content: Path | bytes, separator: str, source: str, skip: int, to_text: Callable[[bytes], str]
) -> Iterator[Record]:
    data = _as_utf8(content, source, to_text)
    lines = map(bytes.decode, islice(io.BytesIO(data), skip, None))
    return ((line + skip, row) for line, row in _records(lines, separator, source, skip=skip))


def _records(
    lines: Iterable[str], separator: str, source: str, whole: bool = True, skip: int = 0
) -> Iterator[Record]:
    """Yield each record with the number of its last line."""
    if separator == " ":
        lines = (line.strip().replace('\\"', '""') + "\n" for line in lines)  # R escapes quotes.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if whole and reader.line_num > done + 1 and _swallows_rows(row, separator):
                raise csv.Error
            done = reader.line_num
            yield done, row
    except csv.Error:
        raise MifuzzyError(
            f"Line {skip + done + 1} of {source} has a quotation mark that is never closed, or a "
            f"cell of over {csv.field_size_limit():,} characters."
        ) from None


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Tell a stray quotation mark, which takes in the rows below it, from a note of many lines."""
    below = (line.split(separator) for cell in row for line in cell.splitlines()[1:])
    width = max(len(row), 2)
    return any(len(cells) >= width and any(map(looks_like_number, cells)) for cells in below)
