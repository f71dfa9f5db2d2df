"""Numbers as people write them: decimal commas, grouped thousands, words for "no value"."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mifuzzy.bags.kinds import EMPTY_MARKS

# A decimal mark that cannot be one between thousands, as it could be in 1.234.
_CERTAIN_MARK = re.compile(r"[+-]?(?![1-9]\d{0,2}[.,]\d{3}$)\d*([.,])\d+(?:[eE][+-]?\d+)?")
_ROUGHLY_A_NUMBER = re.compile(r"[+\-−]?[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_NO_WORDS = {*EMPTY_MARKS, "none", "inf", "-inf"}
_SPACED_THOUSANDS = r"^[+-]?\d{1,3}([\s'’]\d{3})+([.,]\d*)?$"


class Numbers(NamedTuple):
    """Cells read as numbers. Both lists of faults hold positions, in order."""

    values: NDArray[np.float64]  # NaN where there is no value, or a fault.
    not_numbers: NDArray[np.intp]
    ambiguous: NDArray[np.intp]
    decimal: str | None  # The decimal mark, if it was given or the cells show it.


def looks_like_number(cell: str) -> bool:
    """Tell a number in any convention from a word, without reading it."""
    return _ROUGHLY_A_NUMBER.fullmatch(cell) is not None


def is_word(cell: str, na: Collection[str] = ()) -> bool:
    """Tell a cell that holds neither a number nor a mark for a gap."""
    if looks_like_number(cell):
        return _DOTTED_DATE.fullmatch(cell) is not None
    return cell.lower() not in _NO_WORDS and cell not in na


def has_words(cells: Collection[str], na: Collection[str]) -> bool:
    """Tell a column that is not plainly numbers. "none" is a gap among numbers, but also a word."""
    try:
        sum(map(float, cells))
    except ValueError:
        return any(is_word(cell, na) or cell.lower() == "none" for cell in {*map(str.strip, cells)})
    return False


def shown_decimal(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the first cell that leaves no doubt about it."""
    return next((found[1] for found in map(_CERTAIN_MARK.fullmatch, cells) if found), None)


def parse_numbers(cells: pl.Series, decimal: str | None, trust_points: bool) -> Numbers:
    """Read text as numbers.

    1.234 and 1,234 can each be read two ways. They take `decimal`, or else the mark that the other
    cells show. Failing that they are ambiguous, unless `trust_points` settles the first form.
    """
    plain = cells.cast(pl.Float64, strict=False)
    if decimal != "," and not plain.has_nulls() and (trust_points or decimal == "."):
        none = np.empty(0, np.intp)
        return Numbers(plain.to_numpy(writable=True), none, none, decimal)
    cells = _tidy(cells)
    point, comma = _read(cells, ".", ","), _read(cells, ",", ".")
    only_point, only_comma = (
        np.isnan(comma) & np.isfinite(point),
        np.isnan(point) & np.isfinite(comma),
    )
    ambiguous = (point < comma) | (point > comma)
    if decimal is not None:
        values = point if decimal == "." else comma
    else:
        if only_point.any() != only_comma.any():
            decimal = "." if only_point.any() else ","
        elif trust_points and not only_comma.any():
            ambiguous &= cells.str.contains(",", literal=True).to_numpy()
        values = np.where(only_comma | (ambiguous & (decimal == ",")), comma, point)
    unread = np.flatnonzero(np.isnan(values))
    words = ~cells.gather(unread).str.to_lowercase().is_in(EMPTY_MARKS).to_numpy()
    return Numbers(values, unread[words], np.flatnonzero(ambiguous & (decimal is None)), decimal)


def _tidy(cells: pl.Series) -> pl.Series:
    cells = cells.fill_null("").str.strip_chars().str.replace_all("−", "-", literal=True)
    cells = cells.str.replace(r"(?i)^true$", "1").str.replace(r"(?i)^false$", "0")
    return _without(cells, r"[\s'’]", _SPACED_THOUSANDS)


def _read(cells: pl.Series, decimal: str, thousands: str) -> NDArray[np.float64]:
    """Read cells in one convention. Those that break it give NaN."""
    groups = rf"([{thousands}]\d{{2,3}})*[{thousands}]\d{{3}}"  # Lakhs come in groups of two.
    cells = _without(cells, f"[{thousands}]", rf"^[+-]?[1-9]\d{{0,2}}{groups}([{decimal}]\d*)?$")
    if decimal == ",":
        cells = cells.str.replace_many([".", ","], [",", "."])
    return cells.cast(pl.Float64, strict=False).to_numpy(writable=True)


def _without(cells: pl.Series, mark: str, pattern: str) -> pl.Series:
    matching = cells.str.contains(pattern)
    return cells.str.replace_all(mark, "").zip_with(matching, cells) if matching.any() else cells
