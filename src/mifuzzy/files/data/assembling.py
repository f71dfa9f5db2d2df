"""From a table with a row for each instance to a `Dataset`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import default_names
from mifuzzy.bags.grouping import Grouping, group_rows
from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data import labelling, screening
from mifuzzy.files.data.choosing import Choice, choose_columns, find_one
from mifuzzy.files.data.dataset import Dataset
from mifuzzy.files.data.label_table import join_labels
from mifuzzy.files.data.options import FilePath, ReadOptions
from mifuzzy.files.data.tables.opening import open_table
from mifuzzy.files.data.tables.table import Cells, Table


def read_table(path: FilePath, options: ReadOptions) -> Dataset:
    """Read one file that holds all the instances."""
    table = open_table(path, options)
    choice = choose_columns(table, options)
    if "label" in choice.roles and "bag" not in choice.roles and options.features is None:
        screening.check_unused_ids(choice.feature_names, choice.kept)
    cells, matrix, coordinates = load_numbers(table, choice, options)
    if options.features is None:
        check_counters(table, choice, matrix)
    bags, grouping = _gather(table, choice, cells, matrix, coordinates)
    dataset = Dataset(
        table.source,
        bags,
        left_out=choice.left_out,
        notes=table.notes,
        paths=table.paths,
        regression=options.regression,
    )
    dataset = replace(dataset, **_labels(table, choice, cells, bags, grouping, options))
    if options.labels is not None:
        if bags.of_rows:
            raise MifuzzyError("Labels are joined by bag id: name its column with --bag (bag=).")
        dataset = with_label_table(dataset, options.labels, options)
    if options.features is None:
        check_leaks(dataset, choice.feature_names, choice.kept)
        if bags.of_rows and dataset.y is not None:
            screening.check_hidden_bags(matrix, dataset.y, choice.feature_names, choice.kept)
    return dataset


def check_counters(table: Table, choice: Choice, matrix: NDArray) -> None:
    """Refuse a feature that only numbers the rows."""
    screening.check_row_numbers(matrix, choice.feature_names, choice.kept)
    unnamed = [table.names[column] for column in table.unnamed]
    screening.check_saved_index(matrix, choice.feature_names, choice.kept, unnamed)


def load_numbers(
    table: Table, choice: Choice, options: ReadOptions
) -> tuple[Cells, NDArray, NDArray | None]:
    """Load the chosen columns, and return the cells, the features and the coordinates."""
    cells = table.load(choice.features, sorted(set(choice.roles.values())))
    matrix = cells.numbers
    if not len(matrix):
        raise MifuzzyError(f"{table.source} has a header but no rows of data.")
    if screening.is_totals_row(matrix, [series[-1] for series in cells.values.values()]):
        raise MifuzzyError(
            f"The last row of {table.source}, {cells.place(len(matrix) - 1)}, holds the totals of "
            "the rows above it. Delete it."
        )
    _check_cells(table, choice, cells, options)
    if not choice.coordinates:
        return cells, matrix, None
    coordinates = table.load(choice.coordinates, []).numbers
    is_whole = np.isfinite(coordinates).all() and not (coordinates % 1).any()
    return cells, matrix, coordinates.astype(np.int64) if is_whole else coordinates


def _check_cells(table: Table, choice: Choice, cells: Cells, options: ReadOptions) -> None:
    matrix = cells.numbers
    with np.errstate(all="ignore"):
        if np.isfinite(matrix.sum()):
            return
    faulty = np.isinf(matrix) if options.missing == "median" else ~np.isfinite(matrix)
    empty = np.isnan(matrix).all(axis=0)
    if empty.any() and options.features is None and options.missing == "error":
        name = choice.feature_names[empty.argmax()]
        raise MifuzzyError(
            f"Column {name!r} of {table.source} is empty. Leave it out with "
            f"--drop {name!r} (drop=)."
        )
    if not faulty.any():
        n_empty = np.isnan(matrix).sum()
        table.notes.extend([f"{n_empty:,} empty cell(s) take the median."] if n_empty else [])
        return
    row, column = divmod(int(faulty.argmax()), matrix.shape[1])
    place = f"{cells.place(row)} of {table.source}, column {table.names[choice.features[column]]!r}"
    if "bag" in choice.roles:
        place = f"bag {str(cells.values[choice.roles['bag']][row])!r}, {place}"
    if np.isinf(matrix[row, column]):
        raise MifuzzyError(f"There is an infinity in {place}. Replace it with a finite number.")
    raise MifuzzyError(
        f"There is an empty cell (or NaN) in {place}; {faulty.sum():,} in all. Fill it in, or fit "
        'with --missing median (missing="median") to use the training median.'
    )


def _gather(
    table: Table, choice: Choice, cells: Cells, matrix: NDArray, coordinates: NDArray | None
) -> tuple[Bags, Grouping]:
    roles = choice.roles
    ids = labelling.read_ids(table, cells, roles["bag"]) if "bag" in roles else None
    grouping = Grouping(np.arange(len(matrix) + 1), None) if ids is None else group_rows(ids.codes)
    names = cells.values[roles["instance"]].to_numpy() if "instance" in roles else None
    bags = Bags(
        grouping.arrange(matrix),
        grouping.offsets,
        ids=None if ids is None else ids.distinct.to_numpy(writable=True),
        feature_names=own_names(choice.feature_names, table),
        instance_names=None if names is None else grouping.arrange(names),
        coordinates=None if coordinates is None else grouping.arrange(coordinates),
        source_rows=grouping.order,
        bag_column=None if ids is None else table.names[roles["bag"]],
    )
    bags.of_rows = ids is None
    return bags, grouping


def own_names(names: list[str], table: Table) -> list[str] | None:
    """Return the names, or None if they say no more than the order of the features does."""
    return None if not table.named and names == default_names(len(names)) else names


def _labels(
    table: Table, choice: Choice, cells: Cells, bags: Bags, grouping: Grouping, options: ReadOptions
) -> dict[str, Any]:
    """Return the fields of `Dataset` that the table's own columns give."""
    roles = choice.roles
    found: dict[str, Any] = {}

    def per_bag(values: NDArray, what: str) -> NDArray:
        return labelling.one_for_each_bag(values, grouping, bags.ids, cells.place, what)

    if "label" in roles and (
        options.label is not None or labelling.has_labels(cells, roles["label"])
    ):
        labels = labelling.read_labels(table, cells, roles["label"], options.regression)
        if options.instance_labels:
            found["instance_labels"] = labels = grouping.arrange(labels)
            found["y"] = labelling.from_instance_labels(labels, bags.offsets, options.pos_label)
        else:
            found["y"] = per_bag(labels, "label")
        bags.labels, bags.label_column = found["y"], table.names[roles["label"]]
    if "group" in roles:
        found["groups"] = per_bag(labelling.read_ids(table, cells, roles["group"]).values, "group")
    if "truth" in roles:
        found["instance_labels"] = grouping.arrange(
            labelling.read_labels(table, cells, roles["truth"])
        )
    elif options.truth is not None:
        truth, paths = _read_truth(table, options.truth, bags.n_instances)
        found.update(instance_labels=grouping.arrange(truth), paths=table.paths + paths)
    return found


def _read_truth(data: Table, truth: Any, n_rows: int) -> tuple[NDArray, list[Path]]:
    if not Path(truth).exists():
        find_one(data, str(truth), "truth")  # Raises, naming the nearest column.
    table = open_table(truth, ReadOptions())
    cells = table.load([], [0])
    if len(table.names) != 1 or len(cells.numbers) != n_rows:
        raise MifuzzyError(
            f"{table.source} must hold one column with a label for each of the {n_rows:,} rows, "
            f"but it has {len(table.names)} column(s) and {len(cells.numbers):,} rows."
        )
    return labelling.read_labels(table, cells, 0), table.paths


def with_label_table(
    dataset: Dataset, path: FilePath, options: ReadOptions, of_files: bool = False
) -> Dataset:
    """Return the data set with the labels, and perhaps the groups, of a second table."""
    bags = dataset.bags
    joined = join_labels(
        path, bags.ids, options, of_files=of_files, with_group=dataset.groups is None
    )
    bags.labels, bags.label_column = joined.labels, joined.label_column
    if of_files:
        bags.bag_column = joined.bag_column
    groups = joined.groups if dataset.groups is None else dataset.groups
    return replace(dataset, y=joined.labels, groups=groups, paths=dataset.paths + joined.paths)


def check_leaks(dataset: Dataset, names: list[str], kept: list[int]) -> None:
    """Refuse a feature that copies the labels of the bags or instances, or counts the bags."""
    bags = dataset.bags
    if dataset.y is not None:
        screening.check_leaks(bags, dataset.y, names, kept, dataset.regression)
    if dataset.y is not None and not dataset.regression:
        screening.check_bag_numbers(bags, dataset.y, names, kept)
    if dataset.instance_labels is not None:
        rows = Bags(bags.instances, np.arange(bags.n_instances + 1))
        screening.check_leaks(rows, dataset.instance_labels, names, kept, regression=False)
