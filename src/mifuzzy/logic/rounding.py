"""Rounding learned numbers, so that rules print short and what is printed is what runs."""

import math


def round_significant(value: float, digits: int = 3) -> float:
    """Round to a number of significant digits."""
    return float(f"{value:.{digits}g}")


def round_condition(center: float, width: float) -> tuple[float, float]:
    """Round a set's centre and width, each by at most a two-hundredth of the width."""
    decimals = 2 - math.floor(math.log10(width))
    return round(float(center), decimals) + 0.0, round(float(width), decimals)
