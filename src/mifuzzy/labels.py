"""Which class a user means: the one that they typed, or the positive one of two."""

from collections.abc import Iterable
from typing import Any

from mifuzzy.errors import MifuzzyError, first_few, suggest

# Pairs (negative, positive) that everyone reads the same way, as `_spelling` writes them.
_CONVENTIONS = [
    ("0", "1"),
    ("-1", "1"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
]


def plain_label(label: Any) -> Any:
    """Return a NumPy scalar as the Python value that it holds."""
    return label.item() if hasattr(label, "item") else label


def match_label(typed: Any, classes: Iterable[Any]) -> Any:
    """Return the class that `typed` names. Text from a command line finds numbers and booleans."""
    known = [plain_label(label) for label in classes]
    matches = [label for label in known if label == typed]
    matches = matches or [label for label in known if _spelling(label) == _spelling(typed)]
    if len(matches) != 1:
        raise MifuzzyError(
            f"There is no class {str(typed)!r}: the classes are {first_few(known, 10)}."
            + suggest(str(typed), map(str, known))
        )
    return matches[0]


def settled_positive(classes: Iterable[Any]) -> Any | None:
    """Return the positive one of 0/1, ±1, booleans or yes/no, and None for any other classes."""
    known = [plain_label(label) for label in classes]
    spellings = [_spelling(label) for label in known]
    for negative, positive in _CONVENTIONS:
        if sorted(spellings) == sorted([negative, positive]):
            return known[spellings.index(positive)]
    return None


def positive_label(classes: Iterable[Any], pos_label: Any = None) -> Any:
    """Return the class that `pos_label` names or, without it, the one that the labels settle."""
    known = list(classes)
    if pos_label is not None:
        return match_label(pos_label, known)
    positive = settled_positive(known)
    if positive is None:
        raise MifuzzyError(
            f"The labels {first_few(known)} do not say which class is positive. "
            "Name it with pos_label (--positive on the command line)."
        )
    return positive


def _spelling(label: Any) -> str:
    """Write a label so that 1, 1.0 and "+1" agree, and so do True and "TRUE"."""
    text = str(label).strip().casefold()
    try:
        return repr(float(text)).removesuffix(".0")
    except ValueError:
        return text
