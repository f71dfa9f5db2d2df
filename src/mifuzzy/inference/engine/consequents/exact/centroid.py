"""Mamdani consequents lowered for the exact defuzzifiers, and the centroid under min and max."""

from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.inference.engine.consequents.exact.tabulation import Table, is_straight, tabulate
from mifuzzy.inference.engine.kernels import (
    FAINT,
    MIN,
    T_CONORM_CODES,
    T_NORM_CODES,
    decay,
    inlined_part,
    part,
)
from mifuzzy.inference.engine.tiles import ConsequentPart, Layout
from mifuzzy.logic.knowledge_base import MAMDANI_DEFUZZIFIERS, KnowledgeBase
from mifuzzy.logic.variables import Variable

CENTROID, WEIGHTED_CENTROID, BISECTOR, SMALLEST_MAXIMUM, MEAN_MAXIMUM, LARGEST_MAXIMUM = range(6)
INNERMOST_MAXIMUM, OUTERMOST_MAXIMUM, FIRST_PLATEAU = range(6, 9)

# Rule `rule` raises the level of `slot`, which implies the set `set`. Under max aggregation
# only a set's strongest rule counts, so a slot is a set; otherwise each conclusion has its own.
CONCLUSION = np.dtype([("rule", "i8"), ("slot", "i8"), ("set", "i8"), ("weight", "f8")], align=True)
# An output has the conclusions and the segments from each `first` to each `stop`.
OUTPUT = np.dtype(
    [(f"{end}_{name}", "i8") for name in ("conclusion", "segment") for end in ("first", "stop")]
    + [("n_slots", "i8"), ("straight", "?"), ("ordered", "?"), ("middle", "f8"), ("span", "f8")],
    align=True,
)


class OutputSets(NamedTuple):
    """Lowered consequents, with the tables of all outputs end to end."""

    outputs: NDArray
    conclusions: NDArray
    table: Table
    implication: int
    aggregation: int
    defuzzifier: int


def lower_sets(system: KnowledgeBase, outputs: list[Variable]) -> OutputSets:
    """Lower the consequents of some outputs, each of which has a range and a conclusion."""
    records, conclusions, tables = [], list[Any](), list[Table]()
    merged = system.aggregation == "max"
    for output in outputs:
        (sets, pairs), (low, high) = system.implied_sets(output), output.range or (0, 0)
        first, first_segment = len(conclusions), sum(len(table.segments) for table in tables)
        conclusions += [
            (rule, index if merged else slot, index, system.rules[rule].weight)
            for slot, (rule, index) in enumerate(pairs)
        ]
        straight = all(map(is_straight, sets))
        # Ordering takes a segment for each pair of sets, which pays only while they are few.
        ordered = merged and len(sets) <= (32 if straight else 16)
        tables.append(tabulate(sets, (low, high), system.implication if ordered else None))
        ranges = first, len(conclusions), first_segment, first_segment + len(tables[-1].segments)
        n_slots, middle = len(sets if merged else pairs), (low + high) / 2
        records.append((*ranges, n_slots, straight, ordered, middle, high - low))
    return OutputSets(
        np.array(records, OUTPUT),
        np.array(conclusions, CONCLUSION),
        _end_to_end(tables),
        T_NORM_CODES[system.implication],
        T_CONORM_CODES[system.aggregation],
        MAMDANI_DEFUZZIFIERS.index(system.defuzzifier or ""),
    )


def layered(sets: OutputSets) -> ConsequentPart | None:
    """Return the part that takes the centroid under min and max for many lanes, if it applies."""
    centroid = sets.defuzzifier in (CENTROID, WEIGHTED_CENTROID)
    if not (centroid and sets.implication == MIN and sets.outputs["ordered"].all()):
        return None
    return ConsequentPart(conclude_layered, sets, 4 + sets.table.cells.shape[1])


def _end_to_end(tables: list[Table]) -> Table:
    width, first_node = max(table.cells.shape[1] for table in tables), 0

    def widened(records: NDArray, extra_rows: int) -> NDArray:
        wide = np.zeros((len(records) + extra_rows, width), records.dtype)
        wide[: len(records), : records.shape[1]] = records
        return wide

    for table in tables:
        table.segments["first"] += first_node
        table.segments["stop"] += first_node
        first_node += len(table.nodes)
    padded = [(t.nodes, widened(t.cells, 1), t.segments, widened(t.strips, 0)) for t in tables]
    return Table(*map(np.concatenate, zip(*padded, strict=True)))


@inlined_part
def raise_levels(
    conclusions: Any, output: Any, tile: Any, layout: Layout, spare: int, n: int
) -> None:
    """Write the largest strength of all into the row `spare`, and each slot's level below it."""
    for row in range(spare, spare + 1 + output.n_slots):
        for lane in range(n):
            tile[row, lane] = 0.0
    for index in range(output.first_conclusion, output.stop_conclusion):
        conclusion = conclusions[index]
        scores, levels = (
            tile[layout.first_score + conclusion.rule],
            tile[spare + 1 + conclusion.slot],
        )
        weight = conclusion.weight
        if layout.logarithmic:
            for lane in range(n):
                levels[lane] = max(levels[lane], weight * decay(scores[lane]))
        else:
            for lane in range(n):
                levels[lane] = max(levels[lane], weight * scores[lane])
    strongest = tile[spare]
    for slot in range(output.n_slots):
        for lane in range(n):
            strongest[lane] = max(strongest[lane], tile[spare + 1 + slot, lane])


@inlined_part
def centroid_of(
    area: float, moment: float, middle: float, strongest: float, weighted: bool
) -> float:
    """Return the centroid, or the centroid times the largest strength."""
    if weighted:
        return (middle + moment / area) * strongest if area > 0 else 0.0
    return middle + moment / area if area > 0 and strongest > FAINT else nan


@inlined_part
def height_in(cell: Any, t: float) -> float:
    """Return a set at the share `t` of one of its cells."""
    return cell.y0 + (cell.y1 - cell.y0) * t + t * (1 - t) * (cell.bulge + cell.skew * t)


@inlined_part
def find_level(cells: Any, first: int, stop: int, column: int, level: float, rising: bool) -> int:
    """Return the cell, from `first` up to `stop`, in which a monotone set passes a level."""
    count = stop - first
    while count > 1:
        half = count // 2
        first += half * ((cells[np.uint64(first + half), column].y0 < level) == rising)
        count -= half
    return first


@inlined_part
def share_at(cell: Any, level: float, steps: int) -> float:
    """Return the share of a cell at which its set has a level, after some steps of Newton's."""
    rise = cell.y1 - cell.y0
    t = (level - cell.y0) / rise if rise != 0 else 0.0
    for _ in range(steps):
        slope = rise + (1 - 2 * t) * (cell.bulge + cell.skew * t) + t * (1 - t) * cell.skew
        t -= (height_in(cell, t) - level) / slope if slope * rise > 0 else 0.0
    return min(max(t, 0.0), 1.0)


@inlined_part
def integrals_to(
    nodes: Any, cells: Any, index: int, column: int, t: float, rising: bool, middle: float
) -> tuple[float, float]:
    """Return a set's area and moment from its segment's lower end to the share `t` of a cell."""
    cell, start, width = (
        cells[index, column],
        nodes[index] - middle,
        nodes[index + 1] - nodes[index],
    )
    t_low, y_low = (0.0, cell.y0) if rising else (1.0, cell.y1)
    x, x_low, sixth = start + t * width, start + t_low * width, abs(t - t_low) * width * (1 / 6)
    # Simpson's rule, which is exact for the area, and lacks only this remainder of the moment.
    y, y_half = height_in(cell, t), height_in(cell, (t + t_low) * 0.5)
    remainder = 0.05 * width * cell.skew * (t - t_low) ** 4
    moment = sixth * (y_low * x_low + 2 * y_half * (x + x_low) + y * x + remainder)
    return cell.area + sixth * (y_low + 4 * y_half + y), cell.moment + moment


@inlined_part
def conclude_layered(sets: OutputSets, tile: Any, layout: Layout, outputs: Any, n: int) -> None:
    """Write each output's centroid under min and max.

    In a segment the sets lie one under another, so each adds just the layer between its own
    level and the highest level of the sets over it.
    """
    table, weighted = sets.table, sets.defuzzifier == WEIGHTED_CENTROID
    spare = layout.first_spare
    areas, moments, covered = tile[spare], tile[spare + 1], tile[spare + 2]
    for column in range(len(sets.outputs)):
        output = sets.outputs[column]
        raise_levels(sets.conclusions, output, tile, layout, spare + 3, n)
        for lane in range(n):
            areas[lane] = moments[lane] = 0.0
        for index in range(output.first_segment, output.stop_segment):
            segment = table.segments[index]
            for lane in range(n):
                covered[lane] = 0.0
            for rank in range(segment.n_strips):
                strip = table.strips[index, rank]
                rows = tile[spare + 4 + strip.set], covered, areas, moments
                if output.straight:
                    _add_straight_layers(table.nodes, segment, strip, output.middle, rows, n)
                else:
                    _add_curved_layers(table, segment, strip, output.middle, rows, n)
        middle, strongest = output.middle, tile[spare + 3]
        for lane in range(n):
            value = centroid_of(areas[lane], moments[lane], middle, strongest[lane], weighted)
            outputs[lane, column] = value


@inlined_part
def _add_straight_layers(
    nodes: Any, segment: Any, strip: Any, middle: float, rows: Any, n: int
) -> None:
    levels, covered, areas, moments = rows
    left, right = nodes[segment.first] - middle, nodes[segment.stop] - middle
    low, high, width = min(strip.y0, strip.y1), max(strip.y0, strip.y1), right - left
    # Up to `low` the set fills the segment. Above that it narrows towards its high end.
    end, inwards = (right, -0.5) if strip.y1 > strip.y0 else (left, 0.5)
    narrowing = width / (high - low) if high - low > 1e-300 else 0.0
    for lane in range(n):
        floor, top = covered[lane], max(covered[lane], levels[lane])
        block = (min(top, low) - min(floor, low)) * width
        start, stop = min(max(floor, low), high), min(max(top, low), high)
        wide, narrow = (high - start) * narrowing, (high - stop) * narrowing
        wedge = (stop - start) * (wide + narrow) * 0.5
        squares = (stop - start) * (wide * (wide + narrow) + narrow * narrow) * (1 / 3)
        areas[lane] += block + wedge
        moments[lane] += block * (left + right) * 0.5 + wedge * end + squares * inwards
        covered[lane] = top


@inlined_part
def _add_curved_layers(
    table: Table, segment: Any, strip: Any, middle: float, rows: Any, n: int
) -> None:
    levels, covered, areas, moments = rows
    high = max(strip.y0, strip.y1)
    for lane in range(n):
        floor, top = covered[lane], levels[lane]
        if floor < min(top, high):
            area, moment = _clipped(table.nodes, table.cells, segment, strip, middle, top)
            below = _clipped(table.nodes, table.cells, segment, strip, middle, floor)
            areas[lane] += area - below[0]
            moments[lane] += moment - below[1]
            covered[lane] = top


@part
def _clipped(
    nodes: Any, cells: Any, segment: Any, strip: Any, middle: float, level: float
) -> tuple[float, float]:
    """Return the area and the moment of a strip that is clipped at a level."""
    if level >= max(strip.y0, strip.y1):
        return strip.area, strip.moment
    left, right = nodes[segment.first] - middle, nodes[segment.stop] - middle
    if level <= min(strip.y0, strip.y1):
        return level * (right - left), level * (right - left) * (left + right) * 0.5
    rising = strip.y1 > strip.y0
    index = find_level(cells, segment.first, segment.stop, strip.set, level, rising)
    t = share_at(cells[index, strip.set], level, 1)
    area, moment = integrals_to(nodes, cells, index, strip.set, t, rising, middle)
    x, end = (
        nodes[index] - middle + t * (nodes[index + 1] - nodes[index]),
        right if rising else left,
    )
    plateau = level * abs(end - x)
    return area + plateau, moment + plateau * (x + end) * 0.5
