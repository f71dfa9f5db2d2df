"""Spreadsheets."""

from typing import Any

import polars as pl

from mifuzzy.bags.columns import folded
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.options import ReadOptions
from mifuzzy.files.tables.layout import SEARCHED_LINES, find_layout
from mifuzzy.files.tables.table import Record, RecordTable


def open_workbook(data: bytes, source: str, options: ReadOptions) -> RecordTable:
    """Open the sheet that was asked for, or else the first that has the expected columns."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheet = _choose_sheet(book, source, options)
        records = _records(book, sheet)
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


def _records(book: Any, sheet: str) -> list[Record]:
    """Return every row as text. The library rounds numbers in text, so they are read apart."""
    columns = []
    for text, number in zip(
        _cells(book, sheet, "string"), _cells(book, sheet, "float"), strict=True
    ):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text).fill_null("").to_list())
    return list(enumerate(map(list, zip(*columns, strict=True)), start=1))
