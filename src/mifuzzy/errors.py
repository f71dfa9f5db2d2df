"""What the package raises and warns, and the wording that the messages share."""

import os
import sys
import warnings
from collections.abc import Container, Iterable
from difflib import get_close_matches

_PACKAGE = os.path.dirname(__file__) + os.sep


class MifuzzyError(ValueError):
    """Input that cannot be used. The message names the cause, the place and any remedy."""


class MifuzzyWarning(UserWarning):
    """A result that is valid but probably not what was meant."""


def warn(message: str) -> None:
    """Warn at the line outside the package that led here."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, MifuzzyWarning, stacklevel=level)


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name, with as many underscores after it as it takes to be new."""
    while name in taken:
        name += "_"
    return name


def suggest(name: str, known: Iterable[str]) -> str:
    """Return `` Did you mean 'x'?`` for the nearest known name, or nothing if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def counted(count: int, noun: str) -> str:
    """Write a number of things, such as "1 rule" or "2,000 rules"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """List the first items, and count the rest."""
    listed = list(items)
    shown = ", ".join(repr(str(item)) for item in listed[:limit])
    return shown if len(listed) <= limit else f"{shown} and {len(listed) - limit} more"
