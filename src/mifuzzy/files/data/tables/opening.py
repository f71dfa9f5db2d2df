"""Choosing the reader for a file."""

import gzip
import io
import json
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from mifuzzy.bags.columns import Column, find_columns
from mifuzzy.bags.matrices import to_matrix
from mifuzzy.errors import MifuzzyError, suggest
from mifuzzy.files.data.options import FilePath, ReadOptions
from mifuzzy.files.data.tables.arff import open_arff
from mifuzzy.files.data.tables.c45 import open_c45
from mifuzzy.files.data.tables.delimited import open_delimited
from mifuzzy.files.data.tables.matlab import open_matlab
from mifuzzy.files.data.tables.pieces import open_bytes
from mifuzzy.files.data.tables.table import FrameTable, Table, frame_of
from mifuzzy.files.data.tables.workbook import open_workbook
from mifuzzy.files.decoding import decode
from mifuzzy.files.forking import claim_polars

_GZIP = b"\x1f\x8b"
_ARCHIVES = {".zip", ".npz", ".bz2", ".xz", ".zst", ".7z", ".tar", ".tgz"}
# Standard input has no suffix, so binary forms are known by their first bytes.
_SIGNATURES = {
    b"PAR1\x15": ".parquet",
    b"PK\x03\x04": ".xlsx",
    b"\xd0\xcf\x11\xe0": ".xlsx",
    b"MATLAB 5.0 MAT": ".mat",
    b"\x93NUMPY": ".npy",
    b"\x89HDF": ".h5",
    b"@relation": ".arff",
    b"@RELATION": ".arff",
}


def open_table(path: FilePath, options: ReadOptions) -> Table:
    """Open a file of any form, or standard input for "-"."""
    claim_polars()
    file = Path(path).expanduser()
    source = "standard input" if str(path) == "-" else str(path)
    if file.suffix.lower() == ".names":
        file = file.with_suffix(".data")
    try:
        content = _content(file)
        table = _open(content, file, source, options)
    except FileNotFoundError:
        beside = [other.name for other in file.parent.iterdir()] if file.parent.is_dir() else []
        raise MifuzzyError(f"There is no file {file}.{suggest(file.name, beside[:5000])}") from None
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise MifuzzyError(f"Cannot read {source}: {cause}.") from None
    table.na = options.na_words
    _rename(table, options.rename or {})
    table.paths = [file, *table.paths] if str(path) != "-" else []
    return table


def _rename(table: Table, names: Mapping[Column, str]) -> None:
    known = set(table.names)
    given = [int(old) if str(old).isdecimal() and old not in known else old for old in names]
    for column, new in zip(
        find_columns(given, table.names, table.source), names.values(), strict=True
    ):
        table.names[column] = new


def _content(file: Path) -> Path | bytes:
    """Return the path of a plain file, or the bytes of a pipe or of a compressed file."""
    if str(file) == "-":
        content: Path | bytes = sys.stdin.buffer.read()
    else:
        content = file if file.is_file() else file.read_bytes()
    return gzip.decompress(_read(content)) if _read(content, 2) == _GZIP else content


def _read(content: Path | bytes, size: int = -1) -> bytes:
    with open_bytes(content) as file:
        return file.read(size)


def _open(content: Path | bytes, file: Path, source: str, options: ReadOptions) -> Table:
    name = Path(file.stem if file.suffix.lower() == ".gz" else file.name)
    if name.suffix.lower() in _ARCHIVES:
        raise MifuzzyError(f"{source} is an archive. Unpack it first: only gzip is read as it is.")
    start = _read(content, 16)
    known = (form for signature, form in _SIGNATURES.items() if start.startswith(signature))
    form = ".pt" if name.suffix.lower() == ".pt" else next(known, name.suffix.lower())
    if form == ".parquet":
        return _open_parquet(_read(content), source, options)
    if form == ".npy":
        frame = frame_of(_load_matrix(_read(content), source))
        return FrameTable(source=source, names=frame.columns, named=False, frame=frame)
    if form == ".xlsx":
        return open_workbook(_read(content), source, options)
    if form == ".mat":
        return open_matlab(_read(content), source, options)
    if form in (".h5", ".pt"):
        raise MifuzzyError(f"{source} holds one bag. Give the folder that holds it.")
    notes: list[str] = []
    if form == ".arff":
        return open_arff(decode(_read(content), options.encoding, source, notes), source, notes)
    if form == ".data" and (names := file.with_name(f"{name.stem}.names")).is_file():
        texts = [decode(_read(part), options.encoding, source, notes) for part in (content, names)]
        if table := open_c45(texts[0], texts[1], source, notes):
            table.paths.append(names)
            return table
    return open_delimited(content, source, options)


def _open_parquet(data: bytes, source: str, options: ReadOptions) -> Table:
    frame = pl.read_parquet(data)
    # Numbers that pandas knew as a category are marked so only in its own metadata.
    described = json.loads(pl.read_parquet_metadata(data).get("pandas", "{}")).get("columns", ())
    coded = {
        entry.get("field_name") for entry in described if entry["pandas_type"] == "categorical"
    }
    declared = {column: "category" for column, name in enumerate(frame.columns) if name in coded}
    return FrameTable(
        source=source, names=frame.columns, frame=frame, declared=declared, decimal=options.decimal
    )


def _load_matrix(data: bytes, source: str) -> np.ndarray:
    try:
        matrix = np.load(io.BytesIO(data))
    except ValueError as error:
        raise MifuzzyError(f"Cannot read {source}: {error}.") from None
    return to_matrix(matrix, source).store
