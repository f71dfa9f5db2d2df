"""A folder with one file for each bag."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import default_names, find_columns
from mifuzzy.bags.stores import JoinedRows, is_small, with_columns
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data import assembling
from mifuzzy.files.data.bag_files import TableRows, open_hdf5, open_npy
from mifuzzy.files.data.choosing import Choice, choose_columns, is_name_in
from mifuzzy.files.data.dataset import Dataset
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.opening import open_table
from mifuzzy.files.data.tables.table import Table

_ARRAYS = (".h5", ".hdf5", ".npy")
_TABLES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
_LABELS = "labels"  # A table of this name in the folder holds the labels.
_REMEMBERED_BYTES = 2**28  # Of parsed tables; those past it are parsed again when read.


class _Contents(NamedTuple):
    table: Table  # The columns that the files share.
    choice: Choice
    store: Any
    coordinates: list[Any]
    instance_names: list[Any]


def read_folder(folder: Path, options: ReadOptions) -> Dataset:
    """Open a folder as bags that are read as needed. A file's name, less its suffix, is its id."""
    if options.instance_labels or options.truth is not None:
        raise MifuzzyError("Instance labels need one table with a row for each instance.")
    files, labels, notes = _list(folder, options)
    ids = np.array([_id_of(file) for file in files], object)
    # The ids, the labels and the groups are not among the files' columns.
    inner = replace(options, bag=None, label=None, labels=None, group=None)
    are_arrays = files[0].name.lower().endswith(_ARRAYS)
    contents = _open_arrays(files, inner) if are_arrays else _open_tables(files, inner, options)
    choice = contents.choice
    bags = Bags(
        with_columns(contents.store, choice.features) if are_arrays else contents.store,
        contents.store.offsets,
        ids=ids,
        feature_names=assembling.own_names(choice.feature_names, contents.table),
        instance_names=np.concatenate(contents.instance_names) if contents.instance_names else None,
        coordinates=_joined_coordinates(contents.coordinates, len(files), notes),
        bag_column=options.bag if isinstance(options.bag, str) else None,
    )
    dataset = Dataset(
        str(folder),
        bags,
        left_out=choice.left_out,
        notes=notes,
        paths=files,
        regression=options.regression,
    )
    if labels is not None:
        dataset = assembling.with_label_table(dataset, labels, options, of_files=True)
    elif options.label is not None or options.group is not None:
        raise MifuzzyError(f"The labels of {folder} need a table: name it with --labels (labels=).")
    if options.features is None:
        assembling.check_leaks(dataset, choice.feature_names, choice.kept)
    return dataset


def _list(folder: Path, options: ReadOptions) -> tuple[list[Path], Path | None, list[str]]:
    """Return the bags' files in natural order, the table of labels, and notes."""
    every = [file for file in folder.resolve().iterdir() if not file.name.startswith(".")]
    arrays = [file for file in every if file.name.lower().endswith(_ARRAYS)]
    tables = [file for file in every if file.name.lower().endswith(_TABLES)]
    inside = [file for file in tables if _id_of(file).lower() == _LABELS]
    labels = None if options.labels is None else Path(options.labels).expanduser()
    if labels is None and inside and options.wants_labels:
        labels = inside[0]
    not_bags = {*inside, labels and labels.resolve()}
    files = arrays or [file for file in tables if file not in not_bags]
    if not files:
        raise MifuzzyError(
            f"There are no .h5, .npy or .csv files in {folder}, which should hold one for each bag."
        )
    if twice := [bag for bag, count in Counter(map(_id_of, files)).items() if count > 1]:
        raise MifuzzyError(f"{folder} has more than one file for the bag {first_few(twice)}.")
    others = sorted(file.name for file in set(every) - set(files) - not_bags)
    notes = [f"Not read as bags: {first_few(others)}."] if others else []
    return sorted(files, key=_natural_order), labels, notes


def _id_of(file: Path) -> str:
    return Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem


def _natural_order(file: Path) -> tuple[list[Any], str]:
    parts = re.split(r"([0-9]+)", _id_of(file))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], file.name


def _open_arrays(files: list[Path], options: ReadOptions) -> _Contents:
    opened = [(open_npy(f), None) if f.suffix.lower() == ".npy" else open_hdf5(f) for f in files]
    parts = [features for features, _ in opened]
    width = parts[0].shape[1]
    for file, part in zip(files, parts, strict=True):
        if part.shape[1] != width:
            raise MifuzzyError(
                f"{file} has {part.shape[1]} features, but {files[0].name} has {width}."
            )
    if options.instance is not None or options.coordinates is not None:
        raise MifuzzyError("--instance and --coordinates name columns of tables, not of arrays.")
    table = Table(source=str(files[0].parent), names=default_names(width), named=False)
    places = [coordinates for _, coordinates in opened if coordinates is not None]
    return _Contents(table, choose_columns(table, options), JoinedRows(parts), places, [])


def _open_tables(files: list[Path], options: ReadOptions, outer: ReadOptions) -> _Contents:
    """Parse every table once, to check it and count its rows."""
    parts, places, names, n_bytes = [], [], [], 0
    shared: tuple[Table, Choice] | None = None
    for file in files:
        table = open_table(file, options)
        # A column that repeats the id, the label or the group is no feature.
        given = {"bag": outer.bag, "label": outer.label, "group": outer.group}
        repeats = {role: name for role, name in given.items() if is_name_in(table, name)}
        choice = choose_columns(table, replace(options, **repeats))  # type: ignore[arg-type]
        first, first_choice = shared = shared or (table, choice)
        if choice.feature_names != first_choice.feature_names:
            if len(choice.features) > len(first_choice.features):
                find_columns(choice.feature_names, first_choice.feature_names, first.source)
            choice.features = find_columns(first_choice.feature_names, table.names, table.source)
        cells, matrix, coordinates = assembling.load_numbers(table, choice, options)
        if file is files[0] and options.features is None:
            assembling.check_counters(table, choice, matrix)
        n_bytes += matrix.nbytes
        parts.append(
            TableRows(file, options, choice.features, matrix, n_bytes <= _REMEMBERED_BYTES)
        )
        places += [] if coordinates is None else [coordinates]
        if "instance" in choice.roles:
            names.append(cells.values[choice.roles["instance"]].to_numpy())
    return _Contents(first, first_choice, JoinedRows(parts), places, names)


def _joined_coordinates(parts: list[Any], n_files: int, notes: list[str]) -> Any:
    if not parts:
        return None
    if len(parts) < n_files or len({part.shape[1] for part in parts}) > 1:
        notes.append("Coordinates are not kept: the files do not all have the same ones.")
        return None
    joined = JoinedRows(parts)
    return np.asarray(joined) if is_small(joined) else joined
