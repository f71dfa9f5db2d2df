"""Instances and their values in words, as a reader knows them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.logic.variables import Variable

_MOST_NOTES = 4


def captions(bags: Bags, rows: NDArray, length: int) -> list[str]:
    """Describe instances by their name or text, or else by their notes, and by their place."""
    parts: list[list[str]] = []
    if bags.instance_names is not None:
        parts.append([f"“{name}”" for name in _texts(bags.instance_names, rows)])
    # A sentence needs no notes beside it, but a short name or a number says little alone.
    if not parts or (len(rows) and np.mean([" " in name for name in parts[0]]) < 0.5):
        notes = list((bags.notes or {}).items())[:_MOST_NOTES]
        for title, values in notes:
            bare = len(notes) == 1 and _is_prose(values)
            texts = _texts(values, rows)
            parts.append([text and (f"“{text}”" if bare else f"{title}: {text}") for text in texts])
    if bags.coordinates is not None and len(rows):
        places = np.asarray(bags.coordinates[rows]).reshape(len(rows), -1).tolist()
        parts.append([f"at ({', '.join(f'{x:.10g}' for x in place)})" for place in places])
    texts = [", ".join(filter(None, words)) for words in zip(*parts, strict=True)]
    return [text[:length] + "…" * (len(text) > length) for text in texts] or [""] * len(rows)


def has_captions(bags: Bags) -> bool:
    return bags.instance_names is not None or bags.coordinates is not None or bool(bags.notes)


def bag_noun(bags: Bags) -> str:
    """Return the word that goes before a bag's id, such as "slide"."""
    return bags.bag_column or ("row" if bags.of_rows else "bag")


def value_text(variable: Variable, value: float) -> str:
    """Write a cell as its user knows it. A filled one is marked as not measured."""
    if value != value:
        filled = variable.fill is not None and not variable.gaps
        return (
            f"not measured, taken as {value_text(variable, variable.fill or 0)}"
            if filled
            else "empty"
        )
    if variable.categories:
        return variable.categories[int(value)] if value >= 0 else "a value not seen in training"
    if value in (0, 1) and variable.terms.keys() == {"no", "yes"}:
        return "yes" if value else "no"
    return number_text(value)


def number_text(value: float, digits: int = 4) -> str:
    """Write some significant digits, but never fewer than the whole part has."""
    return (
        f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0:,.{digits}g}"
    )


def _is_prose(values: Any) -> bool:
    """Tell sentences, which need no title, from dates and codes."""
    first = _texts(values, np.arange(min(len(values), 50)))
    return bool(np.mean([text.count(" ") for text in first]) > 2)


def _texts(values: Any, rows: NDArray) -> list[str]:
    picked = np.asarray(values[rows]).tolist()
    return ["" if x is None or x != x else " ".join(str(x).split()) for x in picked]
