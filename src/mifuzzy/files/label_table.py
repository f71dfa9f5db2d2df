"""Labels in a table of their own, joined to the bags by id."""

from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.grouping import group_rows
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.choosing import find_one, is_name_in
from mifuzzy.files.labelling import one_for_each_bag, read_ids, read_labels
from mifuzzy.files.options import FilePath, ReadOptions
from mifuzzy.files.tables.opening import open_table
from mifuzzy.files.tables.table import Table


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
    wanted = [str(bag) for bag in ids]
    table = _open(path, wanted, options)
    cells = table.load([], range(len(table.names)))

    def keys(values: Sequence[object] | NDArray) -> list[str]:
        known = set(wanted)
        texts = map(str, values)
        stems = ((text, PurePath(text).stem if of_files else text) for text in texts)
        return [stem if text not in known and stem in known else text for text, stem in stems]

    if is_name_in(table, options.bag) or (of_files and options.bag is not None):
        bag = find_one(table, options.bag, "bag")  # type: ignore[arg-type]
    else:
        bag = max(cells.values, key=lambda i: len({*wanted} & {*keys(cells.values[i].to_list())}))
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


def _open(path: FilePath, ids: list[str], options: ReadOptions) -> Table:
    table = open_table(path, ReadOptions(label=options.label))
    if table.named and not set(ids).isdisjoint(table.names[:1]):  # That "header" is a bag.
        return open_table(path, ReadOptions(header=False))
    return table


def _label_column(table: Table, options: ReadOptions, taken: set[int | None]) -> int:
    if options.label is not None:
        return find_one(table, options.label, "label")
    others = [column for column in range(len(table.names)) if column not in taken]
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
