"""Finding the table among the first rows of a file: its header, if any, and its columns."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_high
from typing import Any, NamedTuple

from mifuzzy.bags.columns import folded
from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.numbers import is_word, looks_like_number
from mifuzzy.files.data.tables.table import Record, column_names

SEARCHED_LINES = 200

Rows = list[list[str]]


class Layout(NamedTuple):
    """Where a table starts."""

    header: list[str]  # Empty if there is none.
    width: int
    skipped: int  # The number of the last line above the data.
    titles: int  # How many rows above the header hold something.
    spacers: list[int]  # Columns with neither a name nor a value.
    row_names: bool = False  # Whether the header is one short, as R writes it.

    def fields(self, notes: list[str]) -> dict[str, Any]:
        """Return the fields of a `RecordTable` that follow from the layout, adding to `notes`."""
        notes += [f"Skipped {self.titles} line(s) above the table."] if self.titles else []
        if not self.header:
            notes.append("There is no header: columns are named by position, from column0.")
        names = column_names(self.header or [""] * self.width)
        return {
            "names": names,
            "named": bool(self.header),
            "header": self.header,
            "unnamed": [column for column, name in enumerate(self.header) if not name],
            "notes": notes,
            "spacers": self.spacers,
            "set_aside": {0: "row names, as the header is one name short"}
            if self.row_names
            else {},
        }


def find_layout(
    head: Sequence[Record], source: str, options: ReadOptions, may_name_rows: bool = False
) -> Layout:
    """Find the header by the names that the caller expects, or else by where the numbers start."""
    records = [(line, [cell.strip() for cell in row]) for line, row in head]
    records = [(line, row) for line, row in records if any(row)]
    if not records:
        raise MifuzzyError(f"There is no table in {source}: it is empty.")
    rows = [row for _, row in records]
    found = None if options.header is False else _header_by_names(rows, options.header_names)
    start, is_header = _start_by_shape(rows, options) if found is None else (found, True)
    rows, line = rows[start:], records[start][0]
    if is_header is None:
        raise MifuzzyError(
            f"Line {line} of {source} could hold names or data: it has numbers, but is unlike "
            "the rows below it. Say whether it is the header: --header or --no-header (header=)."
        )
    if is_header:
        rows[0] = _without_hash(rows)
    row_names = is_header and may_name_rows and _has_row_names(rows)
    rows[0] = [""] * row_names + rows[0]
    width = len(rows[0]) if is_header else Counter(map(len, rows)).most_common(1)[0][0]
    width = min(width, max(map(_used_width, rows)))
    spacers = [i for i in range(width) if not any(row[i] for row in rows if i < len(row))]
    if not is_header:
        return Layout([], width, line - 1, start, spacers)
    return Layout(rows[0][:width], width, line, start, spacers, row_names)


def _without_hash(rows: Rows) -> list[str]:
    """Return the header without the # that NumPy's savetxt puts before it."""
    first, *others = rows[0]
    if first == "#" and all(len(row) == len(others) for row in rows[1:]):
        return others
    return [first.removeprefix("# "), *others]


def _has_row_names(rows: Rows) -> bool:
    header, *below = rows
    firsts = {row[0] for row in below if len(row) == len(header) + 1}
    return len(firsts) == len(below) and any(row[-1] for row in below)


def _used_width(row: list[str]) -> int:
    return next(width for width in range(len(row), 0, -1) if row[width - 1])


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _usual_filled(rows: Rows) -> int:
    return median_high(map(_filled, rows[len(rows) // 2 :]))


def _header_by_names(rows: Rows, names: Sequence[str]) -> int | None:
    """Return the fullest row that holds every name, looking no further than the first numbers."""
    wanted = {folded(name) for name in names}
    if not wanted:
        return None
    found: list[int] = []
    usual = _usual_filled(rows)
    for index, row in enumerate(rows):
        if wanted <= set(map(folded, row)):
            found.append(index)
        elif _filled(row) >= usual and (found or any(map(looks_like_number, row))):
            break
    return max(found, key=lambda index: _filled(rows[index]), default=None)


def _start_by_shape(rows: Rows, options: ReadOptions) -> tuple[int, bool | None]:
    """Return the table's first row, and whether it is a header: None if it could be either."""
    usual, has_header = _usual_filled(rows), options.header
    full = [index for index, row in enumerate(rows) if _filled(row) > 0.6 * usual]
    sample = [rows[index] for index in full[len(full) // 2 :][-9:]]
    votes = Counter(i for row in sample for i, cell in enumerate(row) if looks_like_number(cell))
    numeric = [column for column, count in votes.items() if 2 * count > len(sample)]

    def has_numbers(row: list[str]) -> bool:
        return any(looks_like_number(row[i]) for i in numeric if i < len(row))

    def has_words(row: list[str]) -> bool:
        return any(is_word(row[i], options.na_words) for i in numeric if i < len(row))

    if not numeric:
        return full[0], not _recurs(rows[full[0] :]) if has_header is None else has_header
    first = next(index for index in full if has_numbers(rows[index]))
    above = [index for index in full if index < first and has_words(rows[index])]
    if has_header is not False:
        if _names_are_counted(rows[first], sample, has_words(rows[first])):
            return first, True
        if above:
            return max(reversed(above), key=lambda index: _filled(rows[index])), True
        if has_header or has_words(rows[first]) or _is_scale(rows[first], sample, numeric):
            return first, has_header
    # A sparse first row of data must not pass for a title.
    starts = (i for i, row in enumerate(rows) if i in full or has_numbers(row) or _recurs(rows[i:]))
    return next(starts), False


def _recurs(rows: Rows) -> bool:
    """Tell a first row of text from a header or a title: most of its cells come again below."""
    first, *below = rows
    others = [row for row in below if row != first]
    cells = [(column, cell) for column, cell in enumerate(first) if cell]
    return 2 * sum(any(row[i : i + 1] == [cell] for row in others) for i, cell in cells) > len(
        cells
    )


def _is_scale(row: list[str], sample: Rows, columns: list[int]) -> bool:
    """Tell rising whole numbers above fractions, such as the wavelengths over spectra."""
    scale = [int(row[i]) for i in columns if i < len(row) and row[i].isdecimal()]
    if len(scale) < max(len(columns), 3) or scale != sorted(set(scale)):
        return False
    below = [other[i] for other in sample if other is not row for i in columns if i < len(other)]
    return 2 * sum("." in cell or "," in cell for cell in below) > len(below)


def _names_are_counted(row: list[str], sample: Rows, has_words: bool) -> bool:
    """Tell a header such as 0,1,2 or bag,label,0,1,2, which pandas writes, from data."""
    columns = [column for column, cell in enumerate(row) if looks_like_number(cell)]
    if len(columns) < 2 or [row[i] for i in columns] != [str(i) for i in range(len(columns))]:
        return False
    below = [other[columns[-1]] for other in sample if len(other) > columns[-1]]
    return has_words or len(columns) >= 6 or all("." in cell for cell in below)
