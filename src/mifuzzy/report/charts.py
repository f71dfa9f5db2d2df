"""The report's charts, as SVG coordinates for the templates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.evaluation.conditions import ConditionCard
from mifuzzy.evaluation.examples import value_text

SIDE = 300  # Of a square chart, and the width of a condition's, in SVG units.
HEIGHT = 56  # Of a condition's chart.
_N_BARS, _MOST_VALUES = 30, 6
_TAIL = 0.005  # So that one stray value does not squeeze the rest.

Span = tuple[float, float]


def ticks(span: Span, most: int = 5) -> list[tuple[float, str]]:
    """Return the places and labels of round numbers, with the digits that tell them apart."""
    low, high = span
    power = int(np.floor(np.log10((high - low) / most)))
    step = next(s * 10.0**power for s in (1, 2, 5, 10) if (high - low) / (s * 10.0**power) <= most)
    values = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1) * step + 0.0
    decimals = max(0, -int(np.floor(np.log10(step) + 1e-9)))
    labels = [f"{value:,.{decimals}f}" for value in values]
    if max(map(len, labels)) > 9:
        labels = min(
            labels, [f"{value:.10g}" for value in values], key=lambda own: len("".join(own))
        )
    places = np.round(SIDE * (values - low) / (high - low), 1).tolist()
    return list(zip(places, labels, strict=True))


def span_of(low: float, high: float) -> Span:
    """Return the ends of an axis, which are never the same."""
    margin = 0.0 if high > low + 1e-12 * abs(low) else abs(low) / 2 or 1.0
    return float(low - margin), float(high + margin)


def places(x: NDArray, y: NDArray, height: int = SIDE) -> list[str]:
    """Return points of the unit square in SVG units, without those too close to tell apart."""
    halves = np.round(2 * np.column_stack([SIDE * x, height * (1 - y)])) / 2
    return list(dict.fromkeys(f"{across:g},{down:g}" for across, down in halves.tolist()))


def condition_chart(card: ConditionCard) -> dict[str, Any]:
    """Draw a condition over its feature's values: as a curve over bars, or value by value."""
    known = card.values[~np.isnan(card.values)]
    if card.variable.categories or len(np.unique(known)) <= 2:
        return {"values": _value_rows(card)}
    own = card.witness_values[~np.isnan(card.witness_values)]
    ends = [np.quantile(x, [_TAIL, 1 - _TAIL]) for x in (known, own) if len(x)]
    low, high = span = span_of(np.min(ends), np.max(ends))
    knots = card.variable.set_of(card.condition).knots().clip(low, high)
    x = np.union1d(np.linspace(low, high, 61), [*knots, *np.nextafter(knots, low)])
    truths = card.variable.truths(card.condition, x)
    return {
        "ticks": ticks(span),
        "all": _bars(known, span),
        "witnesses": _bars(own, span),
        "curve": " ".join(places((x - low) / (high - low), truths, HEIGHT)),
    }


def _bars(values: NDArray, span: Span) -> str:
    counts = np.histogram(values.clip(*span), _N_BARS, span)[0]
    heights = np.ceil(0.9 * HEIGHT * counts / counts.max(initial=1)).astype(int).tolist()
    width = SIDE // _N_BARS
    return "".join(f"M{width * i + width // 2} {HEIGHT}v-{h}" for i, h in enumerate(heights) if h)


def _value_rows(card: ConditionCard) -> list[dict[str, Any]]:
    """List the commonest values that meet the condition and that do not, and pool the others."""
    values, codes = np.unique(np.r_[card.values, card.witness_values], return_inverse=True)
    shares = [
        np.bincount(part, minlength=len(values)) / max(len(part), 1)
        for part in np.split(codes, [len(card.values)])
    ]
    meets = card.variable.truths(card.condition, values) >= 0.5
    rows = []
    for holds in (True, False):
        order = [i for i in np.argsort(-shares[0], kind="stable") if meets[i] == holds]
        room = _MOST_VALUES // 2 if len(values) > _MOST_VALUES else len(order)
        parts = {value_text(card.variable, values[i]): [i] for i in order[:room]}
        if rest := order[room:]:
            parts[f"{len(rest):,} other{'s' * (len(rest) > 1)}"] = rest
        for text, members in parts.items():
            of_all, of_witnesses = (round(100 * own[members].sum(), 1) for own in shares)
            rows.append({"text": text, "holds": holds, "all": of_all, "witnesses": of_witnesses})
    return rows
