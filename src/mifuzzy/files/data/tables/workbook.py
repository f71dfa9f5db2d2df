"""Spreadsheets."""

from typing import Any

import polars as pl

from mifuzzy.bags.columns import folded
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.layout import SEARCHED_LINES, find_layout
from mifuzzy.files.data.tables.table import Record, RecordTable

_WITH_COMMA = r"^[^a-df-zA-DF-Z]*,\d"  # A number that was typed as text.


def open_workbook(data: bytes, source: str, options: ReadOptions) -> RecordTable:
    """Open the sheet that was asked for, or else the first that has the expected columns."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheet = _choose_sheet(book, source, options)
        records = _records(book, sheet, options.decimal)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise MifuzzyError(f"Cannot read {source} as a spreadsheet: {cause}.") from None
    layout = find_layout(records[:SEARCHED_LINES], source, options)
    table = RecordTable(
        source=source,
        records=lambda: records[layout.skipped :],
        unit="row",
        decimal=options.decimal,
        **layout.fields(),
    )
    if len(book.sheet_names) > 1:
        table.notes.append(f"Read the sheet {sheet!r}; --sheet chooses another.")
    return table


def _choose_sheet(book: Any, source: str, options: ReadOptions) -> str:
    sheets = book.sheet_names
    if options.sheet is not None:
        known = {str(i): name for i, name in enumerate(sheets)} | {folded(s): s for s in sheets}
        key = folded(options.sheet)
        if key not in known:
            raise MifuzzyError(f"{source} has no sheet {key!r}, only {first_few(sheets, 10)}.")
        return sheets[options.sheet] if options.sheet in range(len(sheets)) else known[key]
    if len(sheets) == 1:
        return sheets[0]
    wanted = set(map(folded, options.header_names))

    def merit(sheet: str) -> tuple[int, bool]:
        head = _cells(book, sheet, "string", n_rows=SEARCHED_LINES)
        found = max((len(wanted & set(map(folded, row))) for row in head.iter_rows()), default=0)
        return found, head.height > 1

    return max(sheets, key=merit)


def _cells(book: Any, sheet: str, kind: str, **limits: int) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind, **limits).to_polars()


def _records(book: Any, sheet: str, decimal: str | None) -> list[Record]:
    """Return every row as text. The library rounds numbers in text, so they are read apart."""
    columns = []
    for text, number in zip(
        _cells(book, sheet, "string"), _cells(book, sheet, "float"), strict=True
    ):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text).fill_null(""))
    if decimal == "," or any(column.str.contains(_WITH_COMMA).any() for column in columns):
        # Only a stored number, and no number typed as text, can be read as a boolean.
        stored = (column.is_not_null() for column in _cells(book, sheet, "boolean"))
        columns = [
            _beyond_doubt(column, decimal).zip_with(is_stored, column)
            for column, is_stored in zip(columns, stored, strict=True)
        ]
    rows = zip(*(column.to_list() for column in columns), strict=True)
    return list(enumerate(map(list, rows), start=1))


def _beyond_doubt(numbers: pl.Series, decimal: str | None) -> pl.Series:
    """Write numbers so that 1.234 stays a decimal beside text that has decimal commas."""
    if decimal == ",":
        return numbers.str.replace(".", ",", literal=True)
    return numbers.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0")
