"""The kernel that takes rows all the way to outputs, one tile at a time."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.kernels import (
    ANY_MATRIX,
    MATRIX,
    assemble,
    inlined_part,
    lanes_of,
    load,
)

# What the kernel may report, as bits.
OUT_OF_BOUNDS, UNFIRED = 1, 2


class ConsequentPart(NamedTuple):
    """ConsequentPart lowered for a kernel.

    ``part(lowered, tile, layout, outputs, n)`` reads the rules' scores from the tile, may use
    `n_spare` rows of it, and writes NaN where no rule fired.
    """

    part: Callable[..., None]
    lowered: Any
    n_spare: int
    reads_inputs: bool = False


class Layout(NamedTuple):
    """Where a tile's scores and spare rows start, and the (low, high) of each value loaded."""

    first_score: int
    first_spare: int
    logarithmic: bool
    bounds: NDArray


@inlined_part
def already_scored(rules: Any, tile: Any, first_score: int, n: int) -> None:
    """Stand in for scoring when the scores are loaded along with the inputs."""


@cache
def rows_kernel(
    score: Callable[..., None], conclude: Callable[..., None], program_type: Any
) -> Callable[..., int]:
    """Return ``kernel((layout, rules, consequents), rows, tile, outputs)``, which reports bits."""

    def evaluate_rows(program: Any, rows: Any, tile: Any, outputs: Any) -> int:
        layout, rules, consequents = program

        def evaluate_tile(first: int, n: int) -> int:
            load(rows, first, tile, n)
            strays = _strays(layout.bounds, tile, n)
            score(rules, tile, layout.first_score, n)
            conclude(consequents, tile, layout, outputs[first:], n)
            return strays

        first = report = 0
        if len(rows) == 1:  # Given the constant, the compiler drops every loop over lanes.
            first, report = 1, evaluate_tile(0, 1)
        while first < len(rows):
            n = min(lanes_of(tile), len(rows) - first)
            first, report = first + n, report | evaluate_tile(first, n)
        for output in range(outputs.shape[1]):
            for row in range(len(rows)):
                report |= UNFIRED * np.isnan(outputs[row, output])
        return report

    return assemble(evaluate_rows, [program_type, ANY_MATRIX, MATRIX, MATRIX], score, conclude)


@inlined_part
def _strays(bounds: Any, tile: Any, n: int) -> int:
    inside = 0
    for row in range(len(bounds)):
        low, high = bounds[row, 0], bounds[row, 1]
        for lane in range(n):
            inside += (tile[row, lane] >= low) & (tile[row, lane] <= high)
    return OUT_OF_BOUNDS * (inside < n * len(bounds))
