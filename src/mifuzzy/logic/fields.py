"""Checking and storing the fields of the vocabulary's frozen values."""

from numbers import Real
from sys import float_info
from typing import Any

from mifuzzy.errors import MifuzzyError


def finite(value: Any, role: str) -> float:
    """Return a plain float, refusing anything but a finite number."""
    if isinstance(value, float | Real):
        number = value if isinstance(value, int) else float(value)
        if abs(number) <= float_info.max:
            return float(number)
    raise MifuzzyError(f"{role} must be a finite number, not {value!r}.")


def store(frozen: object, **values: Any) -> None:
    """Set fields of a frozen dataclass while it is being made."""
    for name, value in values.items():
        object.__setattr__(frozen, name, value)
