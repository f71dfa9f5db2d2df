"""Hedges: the words and powers that modify a set."""

from collections.abc import Iterable

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.fields import finite
from mifuzzy.logic.norms import check_choice

Hedge = str | float  # "not", a word in HEDGE_POWERS, or any positive power.

HEDGE_POWERS = {"somewhat": 0.5, "very": 2.0, "extremely": 3.0}


def checked_hedges(hedges: Hedge | Iterable[Hedge]) -> tuple[Hedge, ...]:
    """Return hedges as a tuple in reading order: ``("not", "very")`` squares, then negates."""
    if isinstance(hedges, str) or not isinstance(hedges, Iterable):
        hedges = [hedges]
    return tuple(map(_checked, hedges))


def power_of(hedge: Hedge) -> float:
    """Return the exponent of any hedge but "not"."""
    return HEDGE_POWERS[hedge] if isinstance(hedge, str) else hedge


def _checked(hedge: Hedge) -> Hedge:
    if isinstance(hedge, str):
        check_choice("hedge", hedge, ["not", *HEDGE_POWERS])
        return hedge
    if finite(hedge, "A hedge's power") <= 0:
        raise MifuzzyError(f"A hedge's power must be above 0, not {hedge!r}.")
    return float(hedge)
