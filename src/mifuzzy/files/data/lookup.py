"""A table whose rows are found by the id of a bag or of a file."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.grouping import group_rows
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.choosing import find_one, has_column, is_name_in
from mifuzzy.files.data.labelling import are_empty, one_for_each_bag, read_ids
from mifuzzy.files.data.options import FilePath, ReadOptions
from mifuzzy.files.data.tables.opening import open_table
from mifuzzy.files.data.tables.table import Cells

_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{0,5}$", re.IGNORECASE)  # But not the .1 of slide.1.
_OME = re.compile(r"\.ome$", re.IGNORECASE)


def composed(values: Iterable[object]) -> list[str]:
    """Return ids as text. macOS keeps the accents of a file's name apart from their letters."""
    return [normalize("NFC", str(value)) for value in values]


class Lookup:
    """A table of labels or of slides, read whole. `index` says which column holds the ids."""

    column: int
    keys: NDArray  # Each row's id, spelled as the bag's or the file's own.

    def __init__(
        self, path: FilePath, ids: list[str], options: ReadOptions, of_files: bool = False
    ) -> None:
        form = ReadOptions(encoding=options.encoding, decimal=options.decimal, na=options.na)
        if of_files and path == (options.labels or options.slides):
            form = replace(form, sheet=options.sheet)
        self.known: Mapping[str, str] = {bag: bag for bag in ids}
        if of_files:
            self.known = {_OME.sub("", bag): bag for bag in ids} | dict(self.known)
        self.of_files = of_files
        self.table = table = open_table(path, replace(form, label=options.label))
        if table.named and self._key(table.names[0]) in self.known:  # That "header" is a bag.
            self.table = table = open_table(path, replace(form, header=False))
        self.cells = table.load([], [i for i in range(len(table.names)) if i not in table.nested])
        if not len(self.cells.numbers):
            raise MifuzzyError(f"{table.source} has a header but no rows.")

    def index(self, given: str | int | None, skip_empty: bool) -> None:
        """Find the column of ids: the one given, unless the files are plainly in another."""
        table = self.table
        keys = {i: list(map(self._key, composed(cells))) for i, cells in self.cells.values.items()}
        counts = {column: len(self.known.keys() & found) for column, found in keys.items()}
        is_given = has_column(table, given) if self.of_files else is_name_in(table, given)
        named = find_one(table, given, "bag") if given is not None and is_given else None
        # A patient's id comes again with each of their files, or is no file's name at all.
        if named is not None and (
            not self.of_files
            or counts[named] == max(counts.values())
            or (counts[named] and len(set(keys[named])) == len(keys[named]))
        ):
            self.column = named
        else:
            self.column = self._fullest(counts, keys)
        if not skip_empty:
            read_ids(table, self.cells, self.column)
        self.keys = np.array(keys[self.column], object)
        self.keys[self.lacks(self.column)] = ""

    def lacks(self, column: int) -> NDArray:
        """Tell which rows have no value in a column."""
        return are_empty(self.table, column, self.cells.values[column])

    def look_up(self, ids: Iterable[str], read: Callable[[Cells], NDArray], what: str) -> NDArray:
        """Return a value for each id. It is read from the rows of these ids alone."""
        wanted = list(ids)
        rows = np.flatnonzero(list(map(set(wanted).__contains__, self.keys)))
        cells, grouping = self.cells.only(rows), group_rows(self.keys[rows])
        listed = self.keys[rows][grouping.first_rows]

        def place(row: int) -> str:
            return f"{cells.place(row)} of {self.table.source}"

        positions = {bag: position for position, bag in enumerate(listed)}
        values = one_for_each_bag(read(cells), grouping, listed, place, what)
        return values[[positions[bag] for bag in wanted]]

    def ids_in(self, column: int, ids: Iterable[str], what: str) -> NDArray:
        """Look up other ids, such as each file's patient."""
        return self.look_up(ids, lambda cells: read_ids(self.table, cells, column).values, what)

    def only_column(self, column: int, ids: NDArray, what: str) -> Cells:
        """Return one column as the text of a feature, with a row for each id."""
        texts = self.cells.values[column].cast(pl.String)
        self.look_up(ids, lambda cells: np.array(composed(cells.values[column])), what)
        row_of = {key: row for row, key in enumerate(self.keys)}
        cells = self.cells.only(rows := np.array([row_of[key] for key in ids]))
        cells.numbers, cells.texts = np.zeros((len(ids), 1)), {column: texts.gather(rows)}
        return cells

    def _key(self, text: str) -> str:
        """Return the id that a cell means. A file may be given with a folder and a suffix."""
        if text in self.known or not self.of_files:
            return self.known.get(text, text)
        name = re.split(r"[/\\]", text)[-1]
        stem = _SUFFIX.sub("", name)
        found = (self.known.get(part) for part in (name, stem, _OME.sub("", stem)))
        return next(filter(None, found), text)

    def _fullest(self, counts: dict[int, int], keys: dict[int, list[str]]) -> int:
        """Return the column that holds the most of the ids."""
        table = self.table
        best = [column for column, count in counts.items() if count == max(counts.values())]
        # A saved index, or a count of the rows, holds the same ids as bags that are numbered.
        best = [column for column in best if column not in table.unnamed] or best
        if counts[best[0]] > 2 and any(keys[column] != keys[best[0]] for column in best):
            raise MifuzzyError(
                f"Any of the columns {first_few(table.names[column] for column in best)} of "
                f"{table.source} could hold the bag ids. Name the right one with --bag (bag=), and "
                "call it the same in both tables."
            )
        return best[0]
