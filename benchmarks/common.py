"""What the benchmark scripts share: the data folder, timing, and Markdown tables."""

import os
import sys
import time
import timeit
from pathlib import Path


def public_data():
    """Return the folder of public data sets that MIFUZZY_DATA names."""
    if "MIFUZZY_DATA" not in os.environ:
        sys.exit("Set MIFUZZY_DATA to the folder of public data: see docs/accuracy.md.")
    return Path(os.environ["MIFUZZY_DATA"])


def seconds(function, *, repeats=3, least=0.05):
    """Return the best wall time of one call, after a first call that compiles and warms up."""
    function()
    start = time.perf_counter()
    function()
    once = time.perf_counter() - start
    calls = max(1, int(least / max(once, 1e-7)))
    totals = timeit.repeat(function, number=calls, repeat=repeats - 1)
    return min(once, min(totals) / calls)


def print_table(title, header, rows):
    """Print rows as they arrive, with numbers to three significant digits."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
