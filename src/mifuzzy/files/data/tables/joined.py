"""Several files with the same columns, read as one table."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from mifuzzy.bags.columns import find_columns
from mifuzzy.bags.stores import offsets_of
from mifuzzy.files.data.tables.table import Cells, Table


@dataclass(kw_only=True)
class JoinedTable(Table):
    """The rows of `parts`, one after another. With `ids`, a last column says which each is from."""

    parts: list[Table]
    ids: Sequence[str] | None = None

    def wordy(self, columns: Iterable[int]) -> list[int]:
        return self.parts[0].wordy(columns)

    def load(
        self, features: Sequence[int], values: Sequence[int], as_text: Collection[int] = ()
    ) -> Cells:
        own = [column for column in values if column < len(self.parts[0].names)]
        loaded = [self._load(part, features, own, as_text) for part in self.parts]
        wordy = {column for cells in loaded for column in cells.texts}
        for index, cells in enumerate(loaded):  # What is text in one file is text in them all.
            if cells.texts.keys() != wordy:
                loaded[index] = self._load(self.parts[index], features, own, wordy)
        offsets = offsets_of([len(cells.numbers) for cells in loaded])
        places = [cells.place for cells in loaded]
        typed = {column: _joined([cells.values[column] for cells in loaded]) for column in own}
        if self.ids is not None:
            typed[len(self.names) - 1] = pl.Series(self.ids).gather(
                np.repeat(np.arange(len(loaded)), np.diff(offsets))
            )
        self.notes += [n for part in self.parts for n in part.notes if n not in self.notes]

        def place(row: int) -> str:
            index = int(offsets.searchsorted(row, "right")) - 1
            name = Path(self.parts[index].source).name
            return f"{places[index](row - int(offsets[index]))} in {name}"

        return Cells(
            np.concatenate([cells.numbers for cells in loaded]),
            typed,
            place,
            next((cells.decimal for cells in loaded if cells.decimal), None),
            {column: _joined([cells.texts[column] for cells in loaded]) for column in wordy},
        )

    def _load(
        self, part: Table, features: Sequence[int], values: Sequence[int], as_text: Collection[int]
    ) -> Cells:
        """Read one file, whose columns may be in another order."""
        wanted, first = sorted({*features, *values}), self.parts[0].names
        found = find_columns([first[i] for i in wanted], part.names, part.source)
        there = dict(zip(wanted, found, strict=True))
        cells = part.load(*([there[i] for i in columns] for columns in (features, values, as_text)))
        cells.values = {column: cells.values[there[column]] for column in values}
        cells.texts = {i: cells.texts[there[i]] for i in features if there[i] in cells.texts}
        return cells


def join_tables(parts: list[Table], source: str) -> JoinedTable:
    """Return the files as one table with the columns of the first."""
    first = parts[0]
    return JoinedTable(
        source=source,
        names=list(first.names),
        named=first.named,
        spacers=[i for i in first.spacers if all(i in part.spacers for part in parts)],
        nested=first.nested,
        unnamed=first.unnamed,
        declared=first.declared,
        set_aside=first.set_aside,
        decimal=first.decimal,
        trust_points=all(part.trust_points for part in parts),
        paths=[path for part in parts for path in part.paths],
        parts=parts,
    )


def _joined(columns: list[pl.Series]) -> pl.Series:
    if len({column.dtype for column in columns}) > 1:
        columns = [column.cast(pl.String) for column in columns]
    return pl.concat(columns)
