"""What a column is: numbers, a category, dates or free text. Frames and files both ask here."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, counted, first_few

# In lower case. "none" joins them among numbers only: elsewhere it is often a value.
EMPTY_MARKS = ("", *"? . \\n na n/a #n/a #na <na> nan -nan nat null #null!".split())  # noqa: SIM905
# Cells that stand in for a value: a spreadsheet's error; and None, a dash or Stata's .a.
STAND_IN = r"(?i)^(#(value!|div/0!|ref!|name\?|num!)|none|[-–—]+|\.[a-z])$"

BAGS_FOR_NO_VALUE = 20  # Fewer may all lack a value that is often lacking.

UNSEEN = -1  # The code of a value that is not among a model's categories.
UNSEEN_TEXT = "(unseen)"

Categories = tuple[tuple[str, ...] | None, ...]
Place = Callable[[int], str]

ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|uuid|guid))|.*[a-z]I[dD]")

_TRUTHS = {"true": 1.0, "false": 0.0}
_ANSWERS = {"yes": 1.0, "no": 0.0}  # As rules print 1 and 0.
_NUMBER_START = re.compile(r"[+-]?(\.?\d|inf)|true|false", re.I)
_LOCAL_NUMBER = re.compile(r"[+\-−]?(\d*,\d+|\d{1,3}([.,'’ ]\d{3})+([.,]\d+)?)")  # 1,5 or 1 200.
_AMOUNT = re.compile(r"[+\-−]?[$€£¥]? ?[+\-−]?\d[\d.,]* ?[%$€£¥]?")
_WITH_UNIT = re.compile(r"[+\-−]?\d[\d.,]* ?([^\W\d_]\D{0,7}|°[CF]?)")  # 70.5 kg.
_TIME = r"([T ,]+\d{1,2}:\d\d.{0,24})?"
_MIDNIGHT = re.compile(r"[T ]00:00:00(\.0+)?$")  # As frames and spreadsheets write a plain date.
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}|(19|20)\d\d-(0\d|1[012])"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*(\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
    r"|\d\d?:\d\d(:\d\d(\.\d+)?)?",
    re.I,
)

_FEW_VALUES = 7  # So few may be a category even if none repeats: the table is just short.
_TEXTS_TRIED = 2000
_REPEATS_FOR_TEXT = 2
REPEATS_FOR_IDS = 50  # Under a name such as "store_id", values that repeat more are a category.


class Coded(NamedTuple):
    """A column as the texts of its distinct cells, and each row's position among them."""

    texts: Sequence[str]
    codes: NDArray[np.integer]  # -1 where there is no cell.
    declared: bool = False  # Whether the file or the frame calls it a category.


class Feature(NamedTuple):
    """A column, read. For "dates", "free text" and "ids", which are left out, it holds text."""

    kind: str
    values: NDArray
    categories: tuple[str, ...] | None = None


def is_empty(text: str, na: Collection[str] = ()) -> bool:
    """Tell whether a cell is a mark for "no value": a usual one, or one of the user's."""
    text = text.strip().casefold()
    return text in EMPTY_MARKS or (bool(na) and any(text == mark.casefold() for mark in na))


def stand_ins(texts: Sequence[str]) -> list[str]:
    """Return those of a column's distinct cells that can be neither an id nor a label.

    None and a dash count only among numbers: beside "mild", or beside "+", they are classes.
    """
    found = list(filter(re.compile(STAND_IN).match, texts))
    are_numbers = found and 1 < np.isfinite(_parsed(texts)).sum() == len(texts) - len(found)
    return [text for text in found if are_numbers or text.startswith("#")]


def marks_of(na: Any) -> tuple[str, ...]:
    """Return one mark for an empty cell, several or none, as text."""
    given = (
        () if na is None else na if isinstance(na, Iterable) and not isinstance(na, str) else [na]
    )
    return tuple(text_of(mark).strip() for mark in given)


def text_of(value: Any) -> str:
    """Write a cell or a name so that 3 and 3.0 agree: one gap turns integers into floats."""
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 2**53:
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def coded_numbers(values: NDArray) -> Coded:
    """Return numbers as the values of a category."""
    distinct = np.unique(values[values == values])
    codes = np.where(values == values, distinct.searchsorted(values), -1)
    return Coded([text_of(value) for value in distinct], codes)


def read_column(
    cells: Coded | NDArray,
    name: str,
    *,
    na: Collection[str] = (),
    wanted: str | Sequence[str] | None = None,
    keep: bool = False,
    owners: NDArray | None = None,
    numbers: NDArray | None = None,
    place: Place = "row {}".format,
) -> Feature:
    """Decide what a column is, and return it as floats: numbers or codes, with NaN for a gap.

    Parameters
    ----------
    cells : Coded, or an array of numbers
    name : str
    na : texts
        More marks for an empty cell.
    wanted : "number", "category" or the values of a model's category, optional
        What the column must be read as.
    keep : bool
        Whether dates become days since 1970, and any other text a category.
    owners : array, optional
        Each row's bag, from 0. A value that repeats within one bag only does not repeat.
    numbers : array, optional
        Each text read as a number, or NaN, for a reader that knows the file's decimal mark.
    place : function
        Names a row in a message.
    """
    if not isinstance(cells, Coded):
        if wanted is None or wanted == "number":
            return Feature("number", _without_marks(cells, na))
        cells, numbers = coded_numbers(cells), None
    column = _Texts.of(cells, name, na, numbers, () if isinstance(wanted, str) else wanted or ())
    kind = wanted or _kind(column, cells.declared, keep, owners)
    if kind == "number":
        return Feature("number", _as_numbers(column, place, wanted is None)[cells.codes])
    present = np.append(column.counts > 0, False)
    if kind in ("dates", "free text", "ids"):
        texts = [_MIDNIGHT.sub("", t) for t in column.texts] if kind == "dates" else column.texts
        shown = np.where(present, np.array([*texts, ""], object), "")
        return Feature(str(kind), shown[cells.codes])
    known = _values(column, cells.declared) if kind == "category" else tuple(kind)
    codes = np.where(present, np.append(positions_among(column.texts, known), 0), np.nan)
    # In single precision, so that codes do not double the size of a table that is.
    return Feature("category", codes.astype(np.float32)[cells.codes], known or None)


def positions_among(texts: Sequence[str], known: Sequence[str]) -> NDArray[np.float64]:
    """Return the code of each text among a category's values. 1.0 finds 1, and MILD finds mild."""
    exact = {value: code for code, value in enumerate(known)}
    codes = np.array([exact.get(text, UNSEEN) for text in texts], float)
    if len(unseen := np.flatnonzero(codes == UNSEEN).tolist()):
        alike: dict[float | str, int] = {}
        for code, meaning in enumerate(_meanings(known)):
            alike[meaning] = UNSEEN if meaning in alike else code
        meanings = _meanings([texts[position] for position in unseen])
        codes[unseen] = [alike.get(meaning, UNSEEN) for meaning in meanings]
    return codes


def _meanings(texts: Sequence[str]) -> list[float | str]:
    numbers = _parsed(texts).tolist()
    words = (_ANSWERS.get(word, word) for word in map(_spelling, texts))
    return [n if n == n else word for word, n in zip(words, numbers, strict=True)]


def _spelling(text: str) -> str:
    """Overlook spacing, and the letter case of words. In symbols such as Aa and CO it counts."""
    text = normalize("NFC", " ".join(text.split()))
    lower = text.lower()
    is_word = len(set(filter(str.isalpha, lower))) > 2 or lower in ("no", "on", "off")
    return lower if is_word and text in (text.upper(), text.title(), text.capitalize()) else text


def _values(column: _Texts, declared: bool) -> tuple[str, ...]:
    """Return a category's values, each in its commonest spelling."""
    commonest: dict[str, str] = {}
    for count, text in sorted(zip(column.counts.tolist(), column.texts, strict=True)):
        if count:
            commonest[text if declared else _spelling(text)] = text
    return tuple(sorted(commonest.values()))


class _Texts(NamedTuple):
    name: str
    texts: list[str]
    codes: NDArray
    numbers: NDArray  # NaN for a text that is empty, or no number.
    counts: NDArray  # The rows that hold each text; 0 if it means "empty".

    @classmethod
    def of(
        cls,
        cells: Coded,
        name: str,
        na: Collection[str],
        numbers: NDArray | None,
        known: Collection[str],
    ) -> _Texts:
        texts = [text.strip() for text in cells.texts]
        numbers = _parsed(texts) if numbers is None else np.asarray(numbers, float)
        counts = np.bincount(cells.codes + 1, minlength=len(texts) + 1)[1:]
        empty = np.array([is_empty(text, na) for text in texts], bool)
        for position in np.flatnonzero(empty).tolist():
            text = texts[position]  # A declared "NA" or "." is a value like any other.
            empty[position] = not text or text in na or not (cells.declared or text in known)
        empty |= (counts == 0) | (np.isnan(_without_marks(numbers, na)) & ~np.isnan(numbers))
        return cls(name, texts, cells.codes, np.where(empty, np.nan, numbers), counts * ~empty)

    @property
    def words(self) -> list[int]:
        """The texts that would be neither a number nor a gap, in a column of numbers."""
        others = np.flatnonzero(np.isnan(self.numbers) & (self.counts > 0)).tolist()
        return [position for position in others if self.texts[position].casefold() != "none"]

    @property
    def are_dates(self) -> bool:
        """Whether the cells are dates, but for a few such as "unknown"."""
        present = np.flatnonzero(self.counts)
        tried = present[:: 1 + len(present) // _TEXTS_TRIED]
        are_dates = [_DATE.fullmatch(self.texts[position]) is not None for position in tried]
        return bool(any(are_dates) and np.average(are_dates, weights=self.counts[tried]) >= 0.8)


def _kind(column: _Texts, declared: bool, keep: bool, owners: NDArray | None) -> str:
    if not column.counts.any():
        return "number"
    if column.are_dates:
        return "number" if keep else "dates"
    if not declared and _are_numbers(column):
        return "number"
    uses, n_values = column.counts, np.count_nonzero(column.counts)
    if keep or n_values <= _FEW_VALUES:
        return "category"
    if owners is not None:
        rows = np.append(uses > 0, False)[column.codes]
        pairs = np.sort(owners[rows] * len(uses) + column.codes[rows])
        uses = np.bincount(pairs[np.append(True, pairs[1:] != pairs[:-1])] % len(uses))
    if ID_NAME.fullmatch(column.name) and uses.sum() <= REPEATS_FOR_IDS * n_values:
        return "ids"
    # A few stock phrases among texts that are all different do not make a category.
    are_one_offs = np.count_nonzero(uses == 1) >= max(0.75 * n_values, 0.25 * uses.sum())
    return "free text" if are_one_offs or uses.sum() <= _REPEATS_FOR_TEXT * n_values else "category"


def _are_numbers(column: _Texts) -> bool:
    """Tell numbers, with or without bad cells, from a category such as 2, 4 and "more"."""
    words, is_number = column.words, ~np.isnan(column.numbers)
    for form, least in ((_LOCAL_NUMBER, 1), (_AMOUNT, _FEW_VALUES + 1)):
        if len(words) >= least and all(form.fullmatch(column.texts[word]) for word in words):
            return True
    units = (_WITH_UNIT.fullmatch(column.texts[word]) for word in words[:_TEXTS_TRIED])
    if len(words) > _FEW_VALUES and len(found := {u and u[1] for u in units}) == 1 and all(found):
        return True
    n_words, n_numbers = column.counts[words].sum(), column.counts[is_number].sum()
    few_cells = n_words <= max(n_numbers // 4, min(n_numbers, 3))
    few_marks = is_number.sum() > max(_FEW_VALUES, 4 * len(words))
    return bool(n_numbers and (few_cells or few_marks))


def _as_numbers(column: _Texts, place: Place, is_optional: bool) -> NDArray[np.float64]:
    """Return the number for each text, and then NaN, for the code -1."""
    numbers, words = np.append(column.numbers, np.nan), column.words
    are_dates = bool(words) and column.are_dates
    if are_dates:
        numbers[words] = [_days(column.texts[position]) for position in words]
    elif words and np.isnan(numbers).all():
        numbers[words] = [_ANSWERS.get(column.texts[word].lower(), np.nan) for word in words]
    if not (words := [position for position in words if np.isnan(numbers[position])]):
        return numbers
    row = int(np.isin(column.codes, words).argmax())
    first, name = column.texts[column.codes[row]][:60], column.name
    found = f"Column {name!r} holds {first!r} in {place(row)}, which is not a number"
    if are_dates:
        found += " or a date of the form 2024-12-31"
    if (count := column.counts[words].sum()) > 1:
        shown = first_few(column.texts[position][:60] for position in words)
        found += f"; {counted(count, 'cell')} in all are not: {shown}"
    others = (
        " If the column is a category, name it with --categorical (categorical=); to leave it out, "
        f"use --drop {name!r} (drop=)."
    )
    raise MifuzzyError(
        f"{found}. Correct the cell or, if it means that there is no value, say so with --na "
        f"{first!r} (na=).{others * is_optional}"
    )


def _days(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
    except ValueError:  # 01/02/2024 has two readings.
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400


def _parsed(texts: Sequence[str]) -> NDArray[np.float64]:
    def number(text: str) -> float:
        if not _NUMBER_START.match(text) or "_" in text:  # Python would read 1_2 as 12.
            return np.nan
        try:
            return float(text)
        except ValueError:
            return _TRUTHS.get(text.casefold(), np.nan)

    return np.array([number(text) for text in texts], float)


def _without_marks(values: NDArray, na: Collection[str]) -> NDArray:
    marks = _parsed(list(na))
    marks = marks[marks == marks].astype(values.dtype if values.dtype.kind == "f" else float)
    return np.where(np.isin(values, marks), np.nan, values) if len(marks) else values
