"""From a table with a row for each instance to bags."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.columns import default_names
from mifuzzy.bags.grouping import Grouping, group_rows
from mifuzzy.bags.stores import MappedRows, is_small
from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data import labelling
from mifuzzy.files.data.arrays.rows import bag_shape, reading
from mifuzzy.files.data.choosing import Choice, choose_columns, find_one
from mifuzzy.files.data.draft import Draft
from mifuzzy.files.data.features import (
    LEFT_OUT,
    Features,
    load_cells,
    read_coordinates,
    read_features,
    read_text,
)
from mifuzzy.files.data.options import FilePath, ReadOptions
from mifuzzy.files.data.tables.opening import open_table
from mifuzzy.files.data.tables.table import Cells, Table


def read_table(table: Table, options: ReadOptions) -> Draft:
    """Read a table that holds all the instances."""
    choice = choose_columns(table, options)
    roles = choice.roles
    may_hide_bags = "label" in roles and "bag" not in roles and options.features is None
    suspects = [i for i in choice.dropped if i not in table.nested] if may_hide_bags else []
    spare = table.wordy(choice.spare)
    spacers = [i for i in table.spacers if choice.left_out.get(table.names[i]) == "empty"]
    cells = load_cells(table, choice, suspects + spare + spacers)
    _check_spacers(table, cells, spacers)
    ids = labelling.distinct_of(cells.values[roles["bag"]]) if "bag" in roles else None
    owners = None if ids is None else ids.codes
    n_rows = len(cells.numbers)
    grouping = Grouping(np.arange(n_rows + 1), None) if owners is None else group_rows(owners)
    features = read_features(table, cells, choice, options, owners)
    if ids is not None:  # Only now, so that a row of units is called one.
        labelling.check_ids(table, cells, roles["bag"], ids)
    features.shown |= _spare_text(table, cells, spare, options, owners)
    if options.embeddings is not None:
        _embed(features, table, choice, options.embeddings)
    features.matrix = grouping.arrange(features.matrix)
    features.shown = {name: grouping.arrange(text) for name, text in features.shown.items()}
    places = _places(table, cells, choice, options)
    draft = Draft(
        table=table,
        choice=choice,
        features=features,
        offsets=grouping.offsets,
        ids=None if ids is None else ids.distinct.to_numpy(writable=True),
        source_rows=grouping.order,
        bag_column=None if ids is None else table.names[roles["bag"]],
        per_instance={name: grouping.arrange(values) for name, values in places.items()},
        dropped={table.names[column]: _as_typed(cells.values[column]) for column in suspects},
    )
    _add_labels(draft, cells, grouping, options)
    return draft


def _check_spacers(table: Table, cells: Cells, columns: list[int]) -> None:
    """Refuse to pass over a column without a name that only the first rows leave empty."""
    for column in columns:
        if not (empty := labelling.are_empty(table, column, cells.values[column])).all():
            raise MifuzzyError(
                f"Column {column} of {table.source} has no name, and is empty until "
                f"{cells.place(int(empty.argmin()))}. Name it with --keep or --drop."
            )


def _as_typed(series: pl.Series) -> NDArray:
    numbers = series.cast(pl.Float64, strict=False)
    return (numbers if numbers.null_count() == series.null_count() else series).to_numpy()


def _spare_text(
    table: Table, cells: Cells, columns: list[int], options: ReadOptions, owners: NDArray | None
) -> dict[str, NDArray]:
    """Return the dates and the free text among columns that are no features."""
    shown = {}
    for column in columns:
        with suppress(MifuzzyError):  # A bad cell does no harm where nothing is read from it.
            found = read_text(table, cells, column, options, owners=owners)
            if found.kind in LEFT_OUT:
                shown[table.names[column]] = found.values
            elif found.categories and _seldom_repeats(found.values, found.categories, owners):
                shown[table.names[column]] = cells.values[column].fill_null("").to_numpy()
    return shown


def _seldom_repeats(codes: NDArray, values: tuple[str, ...], owners: NDArray | None) -> bool:
    """Tell free text in a table too short to show it otherwise, as a day's new cases are."""
    n_bags = len(codes) if owners is None else owners.max() + 1
    return bool(len(values) >= n_bags or 2 * len(values) > np.count_nonzero(codes == codes))


def _embed(features: Features, table: Table, choice: Choice, path: FilePath) -> None:
    """Put the columns of a matrix in a file of its own before the table's features."""
    file = Path(path).expanduser()
    with reading(file):
        array = np.lib.format.open_memmap(file, "r")
    matrix: Any = MappedRows(array.reshape(bag_shape(array, file)))
    names = choice.embedded or default_names(matrix.shape[1])
    if len(matrix) != len(features.matrix):
        raise MifuzzyError(
            f"{path} has {len(matrix):,} rows, but {table.source} has {len(features.matrix):,}. "
            "Embeddings need a row for each row of the table, in the same order."
        )
    if choice.embedded is not None and len(choice.embedded) != matrix.shape[1]:
        raise MifuzzyError(
            f"{path} has {matrix.shape[1]} columns, but the model takes {len(choice.embedded)}."
        )
    if features.names:
        matrix = np.hstack([matrix, features.matrix])
    features.matrix = np.array(matrix, order="C") if is_small(matrix) else matrix
    features.categories = [None] * len(names) + features.categories
    features.names = names + features.names
    table.paths.append(file)


def _places(table: Table, cells: Cells, choice: Choice, options: ReadOptions) -> dict[str, NDArray]:
    """Return what names, places and pictures the instances."""
    found = {}
    if "instance" in choice.roles:
        found["instance_names"] = cells.values[choice.roles["instance"]].to_numpy()
    if (coordinates := read_coordinates(table, choice, options)) is not None:
        found["coordinates"] = coordinates
    if "picture" in choice.roles:
        folder = table.paths[0].parent if table.paths else Path()
        names = cells.values[choice.roles["picture"]].cast(pl.String)
        found["pictures"] = np.array(
            [(name and str(folder / name)) or "" for name in names], object
        )
    return found


def _add_labels(draft: Draft, cells: Cells, grouping: Grouping, options: ReadOptions) -> None:
    """Read the labels and the groups that the table's own columns give."""
    table, roles = draft.table, draft.choice.roles

    def per_bag(values: NDArray, what: str) -> NDArray:
        return labelling.one_for_each_bag(values, grouping, draft.ids, cells.place, what)

    is_required = options.label is not None and not options.label_optional
    if "label" in roles and (is_required or labelling.has_labels(table, cells, roles["label"])):
        labels = labelling.read_labels(table, cells, roles["label"], options.regression, options.na)
        if options.instance_labels:
            draft.per_instance["instance_labels"] = labels = grouping.arrange(labels)
            labels = labelling.from_instance_labels(labels, draft.offsets, options.pos_label)
        else:
            labels = per_bag(labels, "label")
        draft.per_bag["labels"], draft.label_column = labels, table.names[roles["label"]]
    if "group" in roles:
        groups = labelling.read_ids(table, cells, roles["group"]).values
        draft.per_bag["groups"] = per_bag(groups, "group")
    if "truth" in roles:
        truth = labelling.read_labels(table, cells, roles["truth"])
        draft.per_instance["instance_labels"] = grouping.arrange(truth)
    elif options.truth is not None:
        truth = _read_truth(table, options.truth, len(cells.numbers))
        draft.per_instance["instance_labels"] = grouping.arrange(truth)


def _read_truth(data: Table, truth: Any, n_rows: int) -> NDArray:
    if not Path(truth).exists():
        find_one(data, str(truth), "truth")  # Raises, naming the nearest column.
    table = open_table(truth, ReadOptions())
    cells = table.load([], [0])
    if len(table.names) != 1 or len(cells.numbers) != n_rows:
        raise MifuzzyError(
            f"{table.source} must hold one column with a label for each of the {n_rows:,} rows, "
            f"but it has {len(table.names)} column(s) and {len(cells.numbers):,} rows."
        )
    data.paths += table.paths
    return labelling.read_labels(table, cells, 0)
