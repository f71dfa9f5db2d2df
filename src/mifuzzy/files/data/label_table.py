"""Labels in a table of their own, joined to the bags by id."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.grouping import group_rows
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.choosing import find_one, is_name_in
from mifuzzy.files.data.labelling import one_for_each_bag, read_ids, read_labels
from mifuzzy.files.data.options import FilePath, ReadOptions
from mifuzzy.files.data.tables.opening import open_table
from mifuzzy.files.data.tables.table import Table


class JoinedLabels(NamedTuple):
    """What a table of labels says of each bag."""

    labels: NDArray
    groups: NDArray | None
    bag_column: str
    label_column: str
    paths: list[Path]


def join_labels(
    path: FilePath, ids: NDArray, options: ReadOptions, *, of_files: bool, with_group: bool
) -> JoinedLabels:
    """Look up each bag's label. With `of_files`, an id in the table may end in a file's suffix."""
    wanted = [_composed(bag) for bag in ids]
    table = _open(path, wanted, options, of_files)
    cells = table.load([], range(len(table.names)))
    keys = partial(_keys, known=set(wanted), of_files=of_files)
    if is_name_in(table, options.bag) or (of_files and options.bag is not None):
        bag = find_one(table, options.bag, "bag")  # type: ignore[arg-type]
    else:
        bag = _id_column(table, {i: keys(column) for i, column in cells.values.items()}, wanted)
    group = (
        find_one(table, options.group, "group")
        if with_group and options.group is not None
        else None
    )
    label = _label_column(table, options, {bag, group})
    row_ids = np.array(keys(read_ids(table, cells, bag).values), object)
    if not len(row_ids):
        raise MifuzzyError(f"{table.source} has a header but no rows.")
    grouping = group_rows(row_ids)
    listed = row_ids[grouping.first_rows]
    order = _match(wanted, list(listed), table.source)

    def per_bag(values: NDArray, what: str) -> NDArray:
        def place(row: int) -> str:
            return f"{cells.place(row)} of {table.source}"

        return one_for_each_bag(values, grouping, listed, place, what)[order]

    return JoinedLabels(
        per_bag(read_labels(table, cells, label, options.regression), "value"),
        None if group is None else per_bag(read_ids(table, cells, group).values, "group"),
        table.names[bag],
        table.names[label],
        table.paths,
    )


def _composed(value: object) -> str:
    return normalize("NFC", str(value))  # macOS keeps the accents of a file's name apart.


def _keys(values: Iterable[object], known: set[str], of_files: bool) -> list[str]:
    stems = ((text, PurePath(text).stem if of_files else text) for text in map(_composed, values))
    return [stem if text not in known and stem in known else text for text, stem in stems]


def _id_column(table: Table, columns: dict[int, list[str]], wanted: list[str]) -> int:
    """Return the column that holds the most of the bags' ids."""
    counts = {column: len({*wanted} & {*keys}) for column, keys in columns.items()}
    best = [column for column, count in counts.items() if count == max(counts.values())]
    # A saved index, or a count of the rows, holds the same ids as bags that are numbered.
    best = [column for column in best if column not in table.unnamed] or best
    if counts[best[0]] > 2 and any(columns[column] != columns[best[0]] for column in best):
        raise MifuzzyError(
            f"Any of the columns {first_few(table.names[column] for column in best)} of "
            f"{table.source} could hold the bag ids. Name the right one with --bag (bag=), and "
            "call it the same in both tables."
        )
    return best[0]


def _open(path: FilePath, ids: list[str], options: ReadOptions, of_files: bool) -> Table:
    form = ReadOptions(
        encoding=options.encoding,
        decimal=options.decimal,
        sheet=options.sheet if of_files else None,
    )
    table = open_table(path, replace(form, label=options.label))
    if table.named and not set(ids).isdisjoint(table.names[:1]):  # That "header" is a bag.
        return open_table(path, replace(form, header=False))
    return table


def _label_column(table: Table, options: ReadOptions, taken: set[int | None]) -> int:
    if options.label is not None:
        return find_one(table, options.label, "label")
    others = [i for i in range(len(table.names)) if i not in {*taken, *table.unnamed}]
    if len(others) == 1:
        return others[0]
    if is_name_in(table, "label"):
        return find_one(table, "label", "label")
    raise MifuzzyError(
        f"Name the column of labels in {table.source} with --label (label=). Its columns are "
        f"{first_few(table.names, 8)}."
    )


def _match(wanted: list[str], listed: list[str], source: str) -> list[int]:
    positions = {bag: position for position, bag in enumerate(listed)}
    known = set(wanted)
    faults = []
    if unlabelled := [bag for bag in wanted if bag not in positions]:
        faults.append(
            f"{len(unlabelled)} bag(s) have no label in {source}: {first_few(unlabelled)}."
        )
    if unknown := [bag for bag in listed if bag not in known]:
        faults.append(f"{len(unknown)} id(s) in {source} have no bag: {first_few(unknown)}.")
    if faults:
        raise MifuzzyError(" ".join([*faults, "Ids are compared as typed, so 007 is not 7."]))
    return [positions[bag] for bag in wanted]
