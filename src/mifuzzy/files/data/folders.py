"""A folder with one file for each bag."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import default_names, find_columns, listed
from mifuzzy.bags.kinds import read_column
from mifuzzy.bags.leaks import check_leaks
from mifuzzy.bags.stores import EditedRows, JoinedRows, LazyRows, is_small, with_columns
from mifuzzy.errors import MifuzzyError, first_few, unused_name
from mifuzzy.files.data.arrays.hdf5 import open_hdf5
from mifuzzy.files.data.arrays.rows import NpyRows
from mifuzzy.files.data.arrays.tensors import index_of, open_tensor
from mifuzzy.files.data.assembling import read_table
from mifuzzy.files.data.choosing import Choice, choose_columns, find_one, is_name_in
from mifuzzy.files.data.dataset import Dataset
from mifuzzy.files.data.draft import Draft
from mifuzzy.files.data.features import Features, load_cells, note_gaps, read_coordinates
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.joined import JoinedTable, join_tables
from mifuzzy.files.data.tables.opening import open_table
from mifuzzy.files.data.tables.table import Table
from mifuzzy.files.decoding import Caution
from mifuzzy.runtime.progress import report

_ARRAYS = {
    ".h5": open_hdf5,
    ".hdf5": open_hdf5,
    ".pt": open_tensor,
    ".npy": lambda path, _: (NpyRows(path), None),
}
_TABLES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
_LABELS = "labels"  # A table of this name in the folder holds the labels.
_PART = re.compile(r"part[-._]\d+.*")  # As Spark, Dask and Arrow call the pieces of one table.
_REMEMBERED_BYTES = 2**28  # Of parsed tables; those past it are parsed again when read.


class TableRows(LazyRows):
    """Columns of a table. Parsing is slow, so the rows are remembered if `remember` allows."""

    def __init__(
        self, path: Path, options: ReadOptions, columns: list[str], rows: NDArray, remember: bool
    ) -> None:
        self.path, self.options, self.columns, self.remember = path, options, columns, remember
        self.shape, self.dtype, self.rows = rows.shape, rows.dtype, rows if remember else None

    def read(self, start: int, stop: int) -> NDArray:
        rows = self.rows
        if rows is None:
            table = open_table(self.path, self.options)
            cells = table.load(find_columns(self.columns, table.names, table.source), [])
            if (rows := cells.numbers).shape != self.shape or cells.texts:
                raise MifuzzyError(f"{self.path} has changed since its folder was opened.")
            self.rows = rows if self.remember else None
        return rows[start:stop]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "rows": None}


def read_folder(folder: Path, options: ReadOptions) -> Dataset:
    """Open a folder as bags that are read as needed. A file's name, less its suffix, is its id."""
    if options.embeddings is not None:
        raise MifuzzyError("--embeddings go row for row with one table, not with a folder.")
    files, labels, notes = _list(folder, options)
    options = replace(options, labels=labels)
    if files[0].suffix.lower() in _ARRAYS:
        draft = _read_arrays(files, str(folder), options)
    else:
        draft = _read_tables(files, str(folder), options)
    draft.table.notes[:0] = notes
    is_missing = options.label is not None and not options.label_optional and not draft.label_column
    is_missing |= options.group is not None and "groups" not in draft.per_bag
    if is_missing and options.labels is None and options.slides is None:
        raise MifuzzyError(f"The labels of {folder} need a table: name it with --labels (labels=).")
    return draft.finish(options)


def _list(folder: Path, options: ReadOptions) -> tuple[list[Path], Path | None, list[str]]:
    """Return the bags' files in natural order, the table of labels, and notes."""
    every = [file for file in folder.resolve().iterdir() if not file.name.startswith(".")]
    arrays = [file for file in every if file.suffix.lower() in _ARRAYS]
    tables = [file for file in every if file.name.lower().endswith(_TABLES)]
    inside = [file for file in tables if _id_of(file).lower() == _LABELS]
    labels = None if options.labels is None else Path(options.labels).expanduser()
    if labels is None and inside and options.wants_labels:
        labels = inside[0]
    given = (Path(path).expanduser().resolve() for path in (labels, options.slides) if path)
    not_bags = {*inside, *given, *map(index_of, arrays)}
    files = arrays or [file for file in tables if file not in not_bags]
    if not files:
        raise MifuzzyError(
            f"There are no .h5, .pt, .npy or .csv files in {folder}. Give one for each bag."
        )
    if twice := [bag for bag, count in Counter(map(_id_of, files)).items() if count > 1]:
        raise MifuzzyError(f"{folder} has more than one file for the bag {first_few(twice)}.")
    others = sorted(file.name for file in {*every} - {*files} - not_bags if file.name != "_SUCCESS")
    notes: list[str] = [Caution(f"Not read as bags: {first_few(others, 20)}.")] if others else []
    return sorted(files, key=_natural_order), labels, notes


def _id_of(file: Path) -> str:
    return Path(file.stem).stem if file.suffix.lower() == ".gz" else file.stem


def _natural_order(file: Path) -> tuple[list[Any], str]:
    parts = re.split(r"([0-9]+)", _id_of(file))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], file.name


def _of_files(
    files: list[Path], table: Table, choice: Choice, parts: list[Any], options: ReadOptions
) -> Draft:
    """Return a draft with a bag for each file, which stays on disk."""
    store: Any = JoinedRows(parts)
    table.paths = list(files)
    return Draft(
        table=table,
        choice=choice,
        features=Features(store, choice.feature_names, [None] * len(choice.features)),
        offsets=store.offsets,
        ids=np.array([_id_of(file) for file in files], object),
        of_files=True,
        bag_column=options.bag if isinstance(options.bag, str) else None,
    )


def _read_arrays(files: list[Path], source: str, options: ReadOptions) -> Draft:
    for name in ("instance_labels", "truth", "instance", "picture", "coordinates"):
        if getattr(options, name) not in (None, False):
            flag = name.replace("_", "-")
            raise MifuzzyError(f"--{flag} needs the columns of a table, and {source} holds arrays.")
    parts: list[Any] = []
    places: list[Any] = []
    for file in files:
        report(len(parts) / len(files))
        part, coordinates = _ARRAYS[file.suffix.lower()](file, options.array)
        if parts and part.shape[1] != parts[0].shape[1]:
            raise MifuzzyError(
                f"{file} has {part.shape[1]} features, but {files[0].name} has {parts[0].shape[1]}."
            )
        if coordinates is not None and len(coordinates) != len(part):
            raise MifuzzyError(f"{file} has {len(coordinates)} coords for {len(part)} instances.")
        parts.append(part)
        places += [] if coordinates is None else [coordinates]
    table = Table(source=source, names=default_names(parts[0].shape[1]), named=False)
    # Reading every column is quicker than picking out those that a model uses.
    every = {name: "number" for name in options.features or () if name in table.names}
    kinds = options.kinds and every | dict(options.kinds)
    choice = choose_columns(table, replace(options, bag=None, label=None, group=None, kinds=kinds))
    if choice.spare and choice.features == list(range(len(choice.features))):
        raise MifuzzyError(
            f"The files of {source} have {len(table.names):,} features, but the model has "
            f"{len(choice.features):,}. If the others are to be left out, name them with --drop."
        )
    if options.categorical and choice.wanted:
        raise MifuzzyError(
            f"--categorical needs the columns of a table, and {source} holds arrays."
        )
    parts = [_with_gaps(with_columns(part, choice.features), options.na) for part in parts]
    draft = _of_files(files, table, choice, parts, options)
    draft.per_instance = _joined_coordinates(places, len(files), table.notes)
    return draft


def _read_tables(files: list[Path], source: str, options: ReadOptions) -> Draft:
    """Read tables as bags on disk if they are plain numbers, and otherwise as one long table."""
    inner = replace(options, bag=None, label=None, group=None)
    tables = [open_table(file, inner) for file in files]
    first, table = tables[0], join_tables(tables, source)
    for other in tables[1:]:
        if options.features is None and len(other.names) > len(first.names):
            find_columns(
                [name for name in other.names if not is_name_in(first, name)],
                first.names,
                first.source,
            )
    if _holds_bags(table, options) or all(_PART.fullmatch(file.name) for file in files):
        return read_table(table, options)
    # A column that repeats the id is no feature.
    twin = listed(options.bag) if is_name_in(first, options.bag) else []
    own = {role: getattr(options, role) for role in ("label", "group")}
    own = {role: name for role, name in own.items() if is_name_in(first, name)}
    inner = replace(inner, drop=[*listed(options.drop), *twin], **own)
    if draft := _streamed(files, table, inner, options):
        return draft
    table.ids, table.roles = [_id_of(file) for file in files], {"bag": len(table.names)}
    table.names.append(unused_name("bag", table.names))
    draft = read_table(table, inner)
    draft.of_files, draft.bag_column = True, options.bag if isinstance(options.bag, str) else None
    return draft


def _holds_bags(table: JoinedTable, options: ReadOptions) -> bool:
    """Tell whether the column of bag ids does more than give each file a name of its own."""
    if options.bag is None or not is_name_in(table, options.bag):
        return False
    ids = []
    for part in table.parts:
        column = find_one(part, options.bag, "bag")
        ids += part.load([], [column]).values[column].unique().to_list()
        if len(ids) > len(table.parts):
            return True
    return len(set(ids)) < len(table.parts)


def _streamed(
    files: list[Path], table: JoinedTable, inner: ReadOptions, options: ReadOptions
) -> Draft | None:
    """Parse every table once, or return None on finding that they must be read together."""
    choice = choose_columns(table, inner)
    is_plain = set(choice.roles) <= {"instance"} and "category" not in choice.wanted.values()
    if not is_plain or inner.na or inner.truth is not None or table.wordy(choice.spare):
        return None
    columns = [table.names[column] for column in choice.features]
    parts, places, names, n_bytes = [], [], [], 0
    gaps = np.zeros(len(columns), int)
    for file, part in zip(files, table.parts, strict=True):
        own = replace(choice, **_moved(choice, table, part))
        cells = load_cells(part, own)
        gaps += np.isnan(cells.numbers).sum(axis=0)
        if cells.texts or np.isinf(cells.numbers).any():
            return None
        n_bytes += cells.numbers.nbytes
        parts.append(TableRows(file, inner, columns, cells.numbers, n_bytes <= _REMEMBERED_BYTES))
        places += [read_coordinates(part, own, inner)] if own.coordinates else []
        names += [cells.values[column].to_numpy() for column in own.roles.values()]
    if gaps.any() and (inner.missing == "error" or gaps.max() == sum(map(len, parts))):
        return None
    if inner.features is None:  # A count of the rows starts again in each file.
        kept = [table.names[column] for column in choice.kept]
        first = Bags(parts[0][:], [0, len(parts[0])], feature_names=columns, kept=kept)
        check_leaks(first, None, unnamed=[table.names[column] for column in table.unnamed])
    note_gaps(table, choice, gaps, inner)
    table.notes += dict.fromkeys(note for part in table.parts for note in part.notes)
    draft = _of_files(files, table, choice, parts, options)
    draft.per_instance = _joined_coordinates(places, len(files), table.notes)
    draft.per_instance |= {"instance_names": np.concatenate(names)} if names else {}
    return draft


def _moved(choice: Choice, table: Table, part: Table) -> dict[str, Any]:
    """Return where the chosen columns are in one file."""

    def there(columns: Any) -> list[int]:
        return find_columns([table.names[column] for column in columns], part.names, part.source)

    roles = dict(zip(choice.roles, there(choice.roles.values()), strict=True))
    return {
        "roles": roles,
        "features": there(choice.features),
        "coordinates": there(choice.coordinates),
    }


def _joined_coordinates(parts: list[Any], n_files: int, notes: list[str]) -> dict[str, Any]:
    if parts and (len(parts) < n_files or len({part.shape[1:] for part in parts}) > 1):
        notes.append("Coordinates are not kept: the files do not all have the same ones.")
    elif parts:
        joined = JoinedRows(parts)
        return {"coordinates": np.asarray(joined) if is_small(joined) else joined}
    return {}


def _with_gaps(part: Any, na: tuple[str, ...]) -> Any:
    return EditedRows(part, partial(_without_marks, na), part.shape[1], part.dtype) if na else part


def _without_marks(na: tuple[str, ...], block: NDArray) -> NDArray:
    return read_column(block, "", na=na).values
