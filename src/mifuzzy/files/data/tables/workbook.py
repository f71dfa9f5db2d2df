"""Spreadsheets."""

from typing import Any

import polars as pl

from mifuzzy.bags.columns import folded
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.layout import SEARCHED_LINES, find_layout
from mifuzzy.files.data.tables.table import Record, RecordTable
from mifuzzy.files.decoding import Caution

_WITH_COMMA = r"^[^a-df-zA-DF-Z]*,\d"  # A number that was typed as text.


def open_workbook(data: bytes, source: str, options: ReadOptions) -> RecordTable:
    """Open the sheet that was asked for, or else the first that has the expected columns."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        sheet = _choose_sheet(book, source, options)
        records = _records(book, sheet, options.decimal)
        layout = find_layout(records[:SEARCHED_LINES], source, options)
        others = [name for name in book.sheet_names if name != sheet]
        if options.sheet is None:
            _check_no_more_data(book, sheet, others, layout.header, source)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise MifuzzyError(f"Cannot read {source} as a spreadsheet: {cause}.") from None
    note = f"Read the sheet {sheet!r}, and not {first_few(others)}; --sheet chooses another."
    return RecordTable(
        source=source,
        records=lambda: records[layout.skipped :],
        unit="row",
        decimal=options.decimal,
        **layout.fields([Caution(note) if options.sheet is None else note] if others else []),
    )


def _check_no_more_data(
    book: Any, sheet: str, others: list[str], header: list[str], source: str
) -> None:
    """Refuse to read one sheet when the table goes on in others."""
    names = {folded(name) for name in header if name}

    def goes_on(other: str) -> bool:
        rows = _cells(book, other, "string", n_rows=SEARCHED_LINES).rows()
        return any(names <= set(map(folded, row)) for row in rows[:-1])

    if names and (alike := list(filter(goes_on, others))):
        raise MifuzzyError(
            f"The sheets {first_few([sheet, *alike])} of {source} have the same columns. Choose "
            "one with --sheet (sheet=), or put their rows on one sheet."
        )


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

    def merit(sheet: str) -> tuple[int, bool, bool]:
        head = _cells(book, sheet, "string", n_rows=SEARCHED_LINES)
        found = max((len(wanted & set(map(folded, row))) for row in head.iter_rows()), default=0)
        return found, head.height > 1, book.load_sheet(sheet, n_rows=0).visible == "visible"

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
