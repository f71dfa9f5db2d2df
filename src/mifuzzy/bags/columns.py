"""Finding columns by name or by position."""

from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any
from unicodedata import normalize

from mifuzzy.errors import MifuzzyError, first_few, suggest

Column = str | int
Columns = Column | Iterable[Column] | None


def listed(columns: Any) -> list[Column]:
    """Return one column, several or none as a list."""
    if columns is None:
        return []
    return [columns] if isinstance(columns, str | Integral) else list(columns)  # type: ignore[list-item]


def folded(name: object) -> str:
    """Return a name without the differences that people overlook: letter case and spacing."""
    return normalize("NFC", " ".join(str(name).split()).casefold())


def default_names(count: int) -> list[str]:
    """Return the names of features that have none."""
    return [f"x{index}" for index in range(count)]


def check_distinct(names: Sequence[Any], place: str) -> None:
    """Refuse columns that share a name."""
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise MifuzzyError(
            f"More than one column of {place} is named {first_few(repeated)}. "
            "Give each its own name."
        )


def find_columns(wanted: Sequence[Column], names: Sequence[Any], place: str) -> list[int]:
    """Return the position of each wanted column.

    An exact name wins. Otherwise letter case and spacing are overlooked, where that leaves one
    candidate. An integer that names no column is a position, from 0.
    """
    positions = {name: position for position, name in enumerate(names)}
    if all(column in positions for column in wanted):
        return [positions[column] for column in wanted]
    alike: dict[str, list[int]] = {}
    for name in positions.keys() - set(wanted):
        alike.setdefault(folded(name), []).append(positions[name])
    for column in wanted:
        if column in positions:
            continue
        if not isinstance(column, str):
            if not -len(names) <= column < len(names):
                raise MifuzzyError(
                    f"There is no column {column} in {place}: it has {len(names)} columns, "
                    "counted from 0."
                )
            positions[column] = int(column) % len(names)
        elif len(candidates := alike.pop(folded(column), [])) == 1:
            positions[column] = candidates[0]
    if absent := [column for column in wanted if column not in positions]:
        others = [str(name) for name in names if name not in wanted]
        raise MifuzzyError(
            f"There is no column {first_few(absent)} in {place}.{suggest(str(absent[0]), others)} "
            f"Its columns are {first_few(names, 8)}."
        )
    return [positions[column] for column in wanted]
