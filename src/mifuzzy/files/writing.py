"""Writing tables of results."""

import gzip
import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.atomic import replacing, writable_path
from mifuzzy.files.data.options import FilePath
from mifuzzy.files.forking import claim_polars

_ROWS_AT_ONCE = 100_000
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^([+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?|[+-]+)$"  # Numbers, and bare signs.
_OTHER_FORMS = {".xlsx", ".xls", ".ods", ".json", ".toml", ".fis", ".fcl", ".html", ".mat", ".arff"}


def write_table(columns: Mapping[str, Any], path: FilePath | None = None) -> None:
    """Write columns as CSV, or as the suffix says: `.tsv`, `.gz` or `.parquet`.

    A write that fails leaves the old file whole. In text files, an apostrophe goes before any
    text that a spreadsheet would run as a formula.

    Parameters
    ----------
    columns : dict from name to values
        NaN, None and masked entries are left empty.
    path : str or path, optional
        None and "-" mean standard output.

    Examples
    --------
    >>> write_table({"bag": ["007", "7"], "score": [0.9, 0.2]})
    bag,score
    007,0.9
    7,0.2
    """
    claim_polars()
    frame = pl.DataFrame([_series(str(name), values) for name, values in columns.items()])
    if path is None or path == "-":
        sys.stdout.writelines(_as_text(frame, ","))
        return
    check_table_path(path)
    suffixes = [suffix.lower() for suffix in Path(path).suffixes[-2:]] or [""]
    opener: Any = gzip.open if suffixes[-1] == ".gz" else open
    with replacing(path) as temporary, opener(temporary, "wb") as file:
        if suffixes[-1] in (".parquet", ".pq"):
            buffer = io.BytesIO()  # polars would turn a full disk into an error of its own.
            frame.write_parquet(buffer)
            file.write(buffer.getbuffer())
        else:
            file.writelines(map(str.encode, _as_text(frame, "\t" if ".tsv" in suffixes else ",")))


def check_table_path(path: FilePath | None) -> None:
    """Refuse a suffix that promises another form than `write_table` writes."""
    if path is not None and Path(path).suffix.lower() in _OTHER_FORMS:
        raise MifuzzyError(f"Cannot write a table as {path}: use .csv, .tsv or .parquet.")


def check_output(path: FilePath | None, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse, before any work is done, an output that is an input or that has no place to go."""
    if path is None or path == "-":
        return
    target = writable_path(path)
    if not target.is_file():
        return
    if any(_is_same_file(target, source) for source in inputs if source is not None):
        raise MifuzzyError(f"The output {path} is also an input. Choose another name for it.")


def _is_same_file(target: Path, source: FilePath) -> bool:
    try:
        status = os.fstat(sys.stdin.fileno()) if source == "-" else Path(source).expanduser().stat()
    except OSError:
        return False
    return os.path.samestat(target.stat(), status)


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, np.ma.MaskedArray):
        return _series(name, values.data).scatter(np.flatnonzero(values.mask), None)
    if isinstance(values, np.ndarray) and values.dtype.kind in "OU":
        values = values.tolist()
    if isinstance(values, list | tuple):
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
    series = pl.Series(name, values, strict=False)
    return series.fill_nan(None) if series.dtype.is_float() else series


def _as_text(frame: pl.DataFrame, separator: str) -> Iterator[str]:
    names = _defuse(pl.Series(frame.columns, dtype=pl.String))
    frame = pl.DataFrame(
        [_defuse(values).alias(name) for values, name in zip(frame, names, strict=True)]
    )
    for start in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
        part = frame.slice(start, _ROWS_AT_ONCE)
        yield part.write_csv(separator=separator, include_header=start == 0)


def _defuse(series: pl.Series) -> pl.Series:
    if series.dtype == pl.Boolean:
        return series.cast(pl.String).str.to_titlecase()
    if series.dtype != pl.String:
        return series
    risky = series.str.contains(_FORMULA) & ~series.str.contains(_HARMLESS)
    return ("'" + series).zip_with(risky.fill_null(False), series) if risky.any() else series
