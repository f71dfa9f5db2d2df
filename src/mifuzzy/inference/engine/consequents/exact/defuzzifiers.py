"""Every defuzzifier under every implication and aggregation, from the pieces of the aggregate."""

from math import inf, nan
from typing import Any

from mifuzzy.inference.engine.consequents.exact.centroid import (
    BISECTOR,
    FIRST_PLATEAU,
    INNERMOST_MAXIMUM,
    LARGEST_MAXIMUM,
    OUTERMOST_MAXIMUM,
    SMALLEST_MAXIMUM,
    WEIGHTED_CENTROID,
    OutputSets,
    centroid_of,
    raise_levels,
)
from mifuzzy.inference.engine.consequents.exact.pieces import (
    Scene,
    aggregate_at,
    integrals,
    piece_end,
    scene_of,
)
from mifuzzy.inference.engine.kernels import MAX, inlined_part, part
from mifuzzy.inference.engine.tiles import ConsequentPart, Layout

_TIE = 1e-12  # Heights or areas this close, relatively, are equal.


def piecewise(sets: OutputSets) -> ConsequentPart:
    """Return the part that defuzzifies a row at a time, whatever the operators."""
    n_spare = 1 + 6 * int(sets.outputs["n_slots"].max()) + len(sets.table.segments)
    conclude = conclude_by_height if sets.defuzzifier > BISECTOR else conclude_by_area
    return ConsequentPart(conclude, sets, n_spare)


@part
def conclude_by_area(sets: OutputSets, tile: Any, layout: Layout, outputs: Any, n: int) -> None:
    """Write each output's centroid, weighted centroid or bisector."""
    for column in range(len(sets.outputs)):
        output, spare = sets.outputs[column], layout.first_spare
        raise_levels(sets.conclusions, output, tile, layout, spare, n)
        for lane in range(n):
            fired, notes = _fired(sets, output, tile, spare, lane)
            outputs[lane, column] = _of_area(sets, output, fired, notes, tile[spare, lane])


@part
def conclude_by_height(sets: OutputSets, tile: Any, layout: Layout, outputs: Any, n: int) -> None:
    """Write one of each output's maxima, or their mean."""
    for column in range(len(sets.outputs)):
        output, spare = sets.outputs[column], layout.first_spare
        raise_levels(sets.conclusions, output, tile, layout, spare, n)
        for lane in range(n):
            fired, notes = _fired(sets, output, tile, spare, lane)
            outputs[lane, column] = _of_maximum(sets, output, fired, notes)


@inlined_part
def _fired(sets: OutputSets, output: Any, tile: Any, spare: int, lane: int) -> tuple[Any, Any]:
    """Return one lane's (level, set) pairs end to end, and the rest of the spare room."""
    room, count = tile[spare + 1 + output.n_slots :, 0], 0
    for slot in range(output.n_slots):
        if tile[spare + 1 + slot, lane] > 0:
            own = sets.conclusions[output.first_conclusion + slot].set
            room[count] = tile[spare + 1 + slot, lane]
            room[count + 1] = slot if sets.aggregation == MAX else own
            count += 2
    return room[:count], room[count:]


@part
def _of_area(sets: OutputSets, output: Any, fired: Any, notes: Any, strongest: float) -> float:
    areas, area, moment = notes[3 * (len(fired) // 2) :], 0.0, 0.0
    for index in range(output.first_segment, output.stop_segment):
        scene = scene_of(sets, output, fired, notes, index)
        start = scene.nodes[scene.first]
        while scene.n_sets and start < scene.nodes[scene.stop]:
            stop = piece_end(scene, start)
            own_area, own_moment = integrals(scene, start, stop, area)
            area, moment, start = area + own_area, moment + own_moment, stop
        areas[index] = area
    if sets.defuzzifier != BISECTOR or not area > 0:
        weighted = sets.defuzzifier == WEIGHTED_CENTROID
        return centroid_of(area, moment, output.middle, strongest, weighted)
    # If the halves are apart, every point of the gap bisects, and its middle is the answer.
    first = last = output.first_segment
    while areas[last] < area * (0.5 + _TIE):
        first, last = first + (areas[last] < area * (0.5 - _TIE)), last + 1
    nodes, _, segments, _ = sets.table
    if last > first:
        return (nodes[segments[first].stop] + nodes[segments[last].first]) * 0.5
    before = areas[first - 1] if first > output.first_segment else 0.0
    return _point_of_area(scene_of(sets, output, fired, notes, first), before, area * 0.5)


@part
def _point_of_area(scene: Scene, area: float, goal: float) -> float:
    """Return where in a segment the running area, which starts at `area`, reaches `goal`."""
    start = stop = scene.nodes[scene.first]
    own = 0.0
    while area + own < goal and stop < scene.nodes[scene.stop]:
        area, start, stop = area + own, stop, piece_end(scene, stop)
        own = integrals(scene, start, stop, area)[0]
    low, high = start, stop
    x = start + (stop - start) * min((goal - area) / own, 1.0) if own > 0 else stop
    for _ in range(60):  # Newton's method, inside a shrinking bracket.
        excess = area + integrals(scene, start, x, area)[0] - goal
        low, high = (low, x) if excess > 0 else (x, high)
        if abs(excess) <= (1e-14 if scene.tabulated else 1e-10) * goal or high <= low:
            break
        x -= excess / _height(scene, x)
        x = x if low < x < high else (low + high) * 0.5
    return x


@inlined_part
def _height(scene: Scene, x: float) -> float:
    return aggregate_at(scene, x, scene.aggregation)[0]


@part
def _of_maximum(sets: OutputSets, output: Any, fired: Any, notes: Any) -> float:
    """Return one of the maxima, or their mean. In the mean, plateaus outweigh lone peaks."""
    best = length = length_moment = n_peaks = peak_sum = 0.0
    smallest = largest = innermost = first_end = nan
    margin = _TIE * output.span  # Of two that are as far from 0, the negative one is taken.
    for index in range(output.first_segment, output.stop_segment):
        scene = scene_of(sets, output, fired, notes, index)
        start, more = scene.nodes[scene.first], scene.n_sets > 0
        while more:
            stop = piece_end(scene, start)
            height, left, right = _top_of_piece(scene, start, stop, best)
            if height > best * (1 + _TIE):
                best, smallest, first_end, largest, innermost = height, left, left, -inf, inf
                length = length_moment = n_peaks = peak_sum = 0.0
            if height >= best * (1 - _TIE) and height > 0:
                if right - left > 1e-9 * output.span:
                    length += right - left
                    length_moment += (right - left) * ((left + right) * 0.5 - output.middle)
                elif left - largest > 1e-6 * output.span:
                    n_peaks, peak_sum = n_peaks + 1, peak_sum + left
                first_end = right if left - first_end <= 1e-6 * output.span else first_end
                largest, nearest = right, min(max(0.0, left), right)
                innermost = nearest if abs(nearest) < abs(innermost) - margin else innermost
            start, more = stop, stop < scene.nodes[scene.stop]
    if sets.defuzzifier == SMALLEST_MAXIMUM or best == 0:
        return smallest
    if sets.defuzzifier == LARGEST_MAXIMUM:
        return largest
    if sets.defuzzifier == FIRST_PLATEAU:
        return (smallest + first_end) * 0.5
    if sets.defuzzifier == INNERMOST_MAXIMUM:
        return innermost
    if sets.defuzzifier == OUTERMOST_MAXIMUM:
        return largest if abs(largest) > abs(smallest) + margin else smallest
    return output.middle + length_moment / length if length > 0 else peak_sum / n_peaks


@part
def _top_of_piece(
    scene: Scene, start: float, stop: float, best: float
) -> tuple[float, float, float]:
    """Return a piece's greatest height, and the first and last points that have it."""
    at_start, at_stop = _height(scene, start), _height(scene, stop)
    x, height = (start, at_start) if at_start >= at_stop else (stop, at_stop)
    monotone = scene.n_sets == 1 or scene.aggregation == MAX
    if monotone and height < 0.99 * best:
        return height, x, x
    # A plateau's ends are found only to rounding, so its height is read further in.
    early, late = _height(scene, 0.9 * start + 0.1 * stop), _height(scene, 0.1 * start + 0.9 * stop)
    center = _height(scene, (start + stop) * 0.5)
    if abs(early - center) + abs(late - center) <= 1e-14 * center and height <= center * (1 + 1e-6):
        return center, start, stop
    if not monotone:
        summit, top = _summit(scene, start, stop, best)
        x, height = (summit, top) if top > height * (1 + _TIE) else (x, height)
    return height, x, x


@part
def _summit(scene: Scene, start: float, stop: float, best: float) -> tuple[float, float]:
    """Return a piece's highest point and its height; only roughly, if it is far under `best`."""
    at, top, step = start, -1.0, (stop - start) / 16
    for sample in range(65):  # Even samples, then ever shorter steps to each side of the best.
        if sample > 16:
            if top < 0.8 * best:
                break
            step *= -0.5 if sample % 2 else -1.0
        x = min(max(at + step if sample > 16 else start + sample * step, start), stop)
        height = _height(scene, x)
        at, top = (x, height) if height > top else (at, top)
    return at, top
