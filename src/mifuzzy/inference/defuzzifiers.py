"""Every defuzzifier under every implication and aggregation, from the aggregated set itself.

A segment is walked in pieces, each ending where a set meets its level or one implied set
overtakes another. A piece is then a line, or is smooth and is integrated adaptively.
"""

from math import inf, nan
from typing import Any, NamedTuple

from mifuzzy.inference.compiled import (
    BOUNDED_SUM,
    LUKASIEWICZ,
    MAX,
    MIN,
    PRODUCT,
    SUM,
    inlined_part,
    join,
    part,
)
from mifuzzy.inference.mamdani import (
    BISECTOR,
    LARGEST_MAXIMUM,
    SMALLEST_MAXIMUM,
    WEIGHTED_CENTROID,
    Mamdani,
    centroid_of,
    find_level,
    height_in,
    raise_levels,
    share_at,
)

# The inner nodes of Lobatto's 4-point rule and of its 7-point Kronrod extension, on -1 to 1.
_INNER, _OUTER = 0.2**0.5, (2 / 3) ** 0.5
_TOLERANCE = 1e-7  # Of the 4-point rule, relative to the area. The 7-point one is far closer.
_TIE = 1e-12  # Heights this close, relatively, are equal.


class Scene(NamedTuple):
    """The implied sets that are above 0 in one segment, for one row.

    `notes` holds three numbers for each: its level, its column in `cells`, and where it has a
    kink. `straight` says that the aggregate is a line between kinks.
    """

    nodes: Any
    cells: Any
    notes: Any
    count: int
    first: int
    stop: int
    implication: int
    aggregation: int
    straight: bool


def spare_rows(mamdani: Mamdani) -> int:
    """Return how many spare rows of a tile `conclude_walking` uses."""
    return 1 + 6 * int(mamdani.outputs["n_slots"].max()) + len(mamdani.table.segments)


@inlined_part
def conclude_walking(
    mamdani: Mamdani,
    tile: Any,
    first_score: int,
    spare: int,
    logarithmic: bool,
    outputs: Any,
    n: int,
) -> None:
    """Write each output, a lane at a time."""
    for column in range(len(mamdani.outputs)):
        output = mamdani.outputs[column]
        raise_levels(mamdani.conclusions, output, tile, first_score, spare, logarithmic, n)
        notes = tile[spare + 1 + output.n_slots :, 0]
        for lane in range(n):
            count = 0
            for slot in range(output.n_slots):
                if tile[spare + 1 + slot, lane] > 0:
                    own = mamdani.conclusions[output.first_conclusion + slot].set
                    notes[2 * count] = tile[spare + 1 + slot, lane]
                    notes[2 * count + 1] = slot if mamdani.aggregation == MAX else own
                    count += 1
            fired, rest = notes[: 2 * count], notes[2 * count :]
            if mamdani.defuzzifier > BISECTOR:
                outputs[lane, column] = _of_maximum(mamdani, output, fired, rest)
            else:
                outputs[lane, column] = _of_area(mamdani, output, fired, rest, tile[spare, lane])


@part
def _scene(mamdani: Mamdani, output: Any, fired: Any, notes: Any, index: int) -> Scene:
    """Pick from the (level, set) pairs in `fired` those that reach into a segment."""
    nodes, cells, implication = mamdani.table.nodes, mamdani.table.cells, mamdani.implication
    first, stop, count = mamdani.table.segments[index].first, mamdani.table.segments[index].stop, 0
    for pair in range(0, len(fired), 2):
        level, column = fired[pair], int(fired[pair + 1])
        y0, y1 = cells[first, column].y0, cells[stop - 1, column].y1
        bend, kink = level if implication == MIN else 1 - level, inf
        if (implication == MIN or implication == LUKASIEWICZ) and min(y0, y1) < bend < max(y0, y1):
            cell = find_level(cells, first, stop, column, bend, y1 > y0)
            t = share_at(cells[cell, column], bend, 0 if output.straight else 4)
            kink = nodes[cell] + t * (nodes[cell + 1] - nodes[cell])
        if y0 + y1 > 0:
            notes[3 * count], notes[3 * count + 1], notes[3 * count + 2] = level, column, kink
            count += 1
    aggregation = mamdani.aggregation
    linear = count < 2 or aggregation == MAX or aggregation == SUM or aggregation == BOUNDED_SUM
    straight = (
        output.straight != 0 and linear and (implication <= PRODUCT or implication == LUKASIEWICZ)
    )
    return Scene(nodes, cells, notes, count, first, stop, implication, aggregation, straight)


@inlined_part
def _locate(scene: Scene, x: float) -> tuple[int, float]:
    """Return the cell that holds `x`, and the share of it that is left of `x`."""
    cell, count = scene.first, scene.stop - scene.first
    while count > 1:
        half = count // 2
        cell += half * (scene.nodes[cell + half] <= x)
        count -= half
    width = scene.nodes[cell + 1] - scene.nodes[cell]
    return cell, (x - scene.nodes[cell]) / width if width > 0 else 0.0


@inlined_part
def _implied(scene: Scene, which: int, cell: int, t: float) -> float:
    membership = height_in(scene.cells[cell, int(scene.notes[3 * which + 1])], t)
    return join(scene.implication, scene.notes[3 * which], min(max(membership, 0.0), 1.0))


@part
def _aggregate(scene: Scene, x: float, aggregation: int) -> tuple[float, int]:
    """Return the aggregate at `x`, and the last implied set that raised it."""
    cell, t = _locate(scene, x)
    total, leader = 0.0, 0
    for which in range(scene.count):
        raised = join(aggregation, total, _implied(scene, which, cell, t))
        total, leader = raised, which if raised > total else leader
    return total, leader


@inlined_part
def _height(scene: Scene, x: float) -> float:
    return _aggregate(scene, x, scene.aggregation)[0]


@part
def _lead(scene: Scene, x: float, leader: int, rival: int) -> float:
    """Return how far one implied set is over another; for the bounded sum, the sum over 1."""
    if scene.aggregation == BOUNDED_SUM:
        return _aggregate(scene, x, SUM)[0] - 1
    cell, t = _locate(scene, x)
    return _implied(scene, leader, cell, t) - _implied(scene, rival, cell, t)


@part
def _change_of_lead(scene: Scene, start: float, stop: float, leader: int, rival: int) -> float:
    """Return where the lead changes sign, by the Illinois method; `start` if it does not."""
    a, b, lead_a, lead_b = (
        start,
        stop,
        _lead(scene, start, leader, rival),
        _lead(scene, stop, leader, rival),
    )
    if not (min(lead_a, lead_b) < 0 < max(lead_a, lead_b)):
        return start
    for _ in range(60):
        x = min(max(b - (b - a) * (lead_b / (lead_b - lead_a)), start), stop)
        if scene.straight:
            return x
        lead = _lead(scene, x, leader, rival)
        if lead == 0 or abs(b - a) <= 1e-9 * (stop - start):
            return x
        a, lead_a = (b, lead_b) if (lead < 0) != (lead_b < 0) else (a, lead_a * 0.5)
        b, lead_b = x, lead
    return b


@part
def _piece_end(scene: Scene, start: float) -> float:
    """Return the first kink of the aggregate after `start`, or the end of the segment."""
    stop = scene.nodes[scene.stop]
    for which in range(scene.count):
        if start < scene.notes[3 * which + 2] < stop:
            stop = scene.notes[3 * which + 2]
    if scene.count < 2 or not (scene.aggregation == MAX or scene.aggregation == BOUNDED_SUM):
        return stop
    leader, nearest = _aggregate(scene, start, MAX)[1], start + 1e-9 * (stop - start)
    for _ in range(2 * scene.count if scene.aggregation == MAX else 1):
        rival = _aggregate(scene, stop, MAX)[1]
        if rival == leader and scene.aggregation == MAX:
            break
        change = _change_of_lead(scene, start, stop, leader, rival)
        if change <= nearest:
            leader = rival  # They were level at the start.
        elif change < stop:
            stop = change
        else:
            break
    return stop


@part
def _integrals(scene: Scene, start: float, stop: float, known: float) -> tuple[float, float]:
    """Return a piece's area, and its moment about `start`. `known` is the area found so far."""
    at_left, width = _height(scene, start), stop - start
    if scene.straight:
        at_right = _height(scene, stop)
        return width * (at_left + at_right) * 0.5, width * width * (at_left + 2 * at_right) / 6
    left, step, area, moment = start, width, 0.0, 0.0
    while left < stop:
        right = left + step if left + 1.01 * step < stop else stop
        half, center, at_right = (right - left) * 0.5, (left + right) * 0.5, _height(scene, right)
        a, b = _height(scene, center - _INNER * half), _height(scene, center + _INNER * half)
        c, d = _height(scene, center - _OUTER * half), _height(scene, center + _OUTER * half)
        ends, at_center = at_left + at_right, _height(scene, center)
        fine = half * (77 * ends + 432 * (c + d) + 625 * (a + b) + 672 * at_center) / 1470
        tilt = 77 * (at_right - at_left) + 432 * _OUTER * (d - c) + 625 * _INNER * (b - a)
        tilt, rough_tilt = tilt / 1470, (at_right - at_left + 5 * _INNER * (b - a)) / 6
        # The tilt is checked too, because errors on the two sides of the centre can cancel.
        error = abs(fine - half * (ends + 5 * (a + b)) / 6) + half * abs(tilt - rough_tilt) * 0.1
        allowed = _TOLERANCE * (known + area + fine) + 1e-310
        if error > allowed and half > 1e-12 * width and left < left + half * 0.25:
            step = half
            continue
        area, moment = area + fine, moment + fine * (center - start) + half * half * tilt
        left, at_left, step = right, at_right, half * (4 if error < allowed / 64 else 2)
    return area, moment


@part
def _of_area(mamdani: Mamdani, output: Any, fired: Any, notes: Any, strongest: float) -> float:
    """Return the centroid, the weighted centroid or the bisector."""
    areas, area, moment = notes[3 * (len(fired) // 2) :], 0.0, 0.0
    for index in range(output.first_segment, output.stop_segment):
        scene = _scene(mamdani, output, fired, notes, index)
        start = scene.nodes[scene.first]
        while scene.count and start < scene.nodes[scene.stop]:
            stop = _piece_end(scene, start)
            own_area, own_moment = _integrals(scene, start, stop, area)
            area += own_area
            moment += own_moment + own_area * (start - output.middle)
            start = stop
        areas[index] = area
    if mamdani.defuzzifier != BISECTOR or not area > 0:
        weighted = mamdani.defuzzifier == WEIGHTED_CENTROID
        return centroid_of(area, moment, output.middle, strongest, weighted)
    # If the halves are apart, every point of the gap bisects, and its middle is the answer.
    first = output.first_segment
    while areas[first] < area * (0.5 - _TIE):
        first += 1
    last = first
    while areas[last] < area * (0.5 + _TIE):
        last += 1
    segments, nodes = mamdani.table.segments, mamdani.table.nodes
    if last > first:
        return (nodes[segments[first].stop] + nodes[segments[last].first]) * 0.5
    before = areas[first - 1] if first > output.first_segment else 0.0
    return _point_of_area(_scene(mamdani, output, fired, notes, first), before, area * 0.5)


@part
def _point_of_area(scene: Scene, area: float, goal: float) -> float:
    """Return where in a segment the running area, which starts at `area`, reaches `goal`."""
    start = scene.nodes[scene.first]
    stop = _piece_end(scene, start)
    own = _integrals(scene, start, stop, area)[0]
    while area + own < goal and stop < scene.nodes[scene.stop]:
        area, start, stop = area + own, stop, _piece_end(scene, stop)
        own = _integrals(scene, start, stop, area)[0]
    low, high = start, stop
    x = start + (stop - start) * min((goal - area) / own, 1.0) if own > 0 else stop
    for _ in range(60):  # Newton's method, inside a shrinking bracket.
        excess = area + _integrals(scene, start, x, area)[0] - goal
        low, high = (low, x) if excess > 0 else (x, high)
        if abs(excess) <= (1e-15 if scene.straight else 1e-10) * goal or high <= low:
            break
        x -= excess / _height(scene, x)
        x = x if low < x < high else (low + high) * 0.5
    return x


@part
def _summit(scene: Scene, start: float, stop: float, best: float) -> float:
    """Return the highest point of a piece, if it is not far under `best`."""
    step, top, at = (stop - start) / 8, -1.0, start
    for sample in range(9):
        height = _height(scene, min(start + sample * step, stop))
        top, at = max(top, height), start + sample * step if height > top else at
    low, high = max(at - step, start), min(at + step, stop)
    for _ in range(36 if top > 0.8 * best else 0):
        a, b = high - 0.618 * (high - low), low + 0.618 * (high - low)
        low, high = (a, high) if _height(scene, a) < _height(scene, b) else (low, b)
    return (low + high) * 0.5


@part
def _of_maximum(mamdani: Mamdani, output: Any, fired: Any, notes: Any) -> float:
    """Return the smallest, mean or largest of maximum. Plateaus outweigh lone peaks in the mean."""
    best = length = length_moment = n_peaks = peak_sum = 0.0
    smallest = largest = nan
    for index in range(output.first_segment, output.stop_segment):
        scene = _scene(mamdani, output, fired, notes, index)
        start = scene.nodes[scene.first]
        while scene.count:
            stop = _piece_end(scene, start)
            height, left, right = _top_of_piece(scene, start, stop, best)
            if height > best * (1 + _TIE):
                best, smallest, largest = height, left, -inf
                length = length_moment = n_peaks = peak_sum = 0.0
            if height >= best * (1 - _TIE) and height > 0:
                if right - left > 1e-9 * output.span:
                    length += right - left
                    length_moment += (right - left) * ((left + right) * 0.5 - output.middle)
                elif left - largest > 1e-6 * output.span:
                    n_peaks, peak_sum = n_peaks + 1, peak_sum + left
                largest = right
            if stop >= scene.nodes[scene.stop]:
                break
            start = stop
    if mamdani.defuzzifier == SMALLEST_MAXIMUM or best == 0:
        return smallest
    if mamdani.defuzzifier == LARGEST_MAXIMUM:
        return largest
    return output.middle + length_moment / length if length > 0 else peak_sum / n_peaks


@part
def _top_of_piece(
    scene: Scene, start: float, stop: float, best: float
) -> tuple[float, float, float]:
    """Return a piece's greatest height, and the first and last points that have it."""
    at_start, at_stop = _height(scene, start), _height(scene, stop)
    at_center = _height(scene, (start + stop) * 0.5)
    # A plateau's ends are found to rounding, so its height is read in its middle.
    early, late = _height(scene, 0.9 * start + 0.1 * stop), _height(scene, 0.1 * start + 0.9 * stop)
    if abs(early - at_center) + abs(late - at_center) <= 1e-14 * at_center:
        if max(at_start, at_stop) <= at_center * (1 + 1e-6):
            return at_center, start, stop
    x, height = (start, at_start) if at_start >= at_stop else (stop, at_stop)
    if scene.count > 1 and scene.aggregation != MAX and not scene.straight:
        summit = _summit(scene, start, stop, best)
        if _height(scene, summit) > height * (1 + _TIE):
            x, height = summit, _height(scene, summit)
    return height, x, x
