"""The aggregated output set of one row, taken a piece at a time.

A piece ends where a set meets its level, or where one implied set overtakes another. Under min or
product, with max or sum, a piece is made of whole sets and its integrals are in the table.
Otherwise it is smooth, and is integrated adaptively.
"""

from math import inf, log
from typing import Any, NamedTuple

import numpy as np

from mifuzzy.inference.engine.consequents.exact.centroid import (
    OutputSets,
    find_level,
    height_in,
    integrals_to,
    share_at,
)
from mifuzzy.inference.engine.kernels import (
    BOUNDED_SUM,
    DRASTIC_SUM,
    LUKASIEWICZ,
    MAX,
    MIN,
    PRODUCT,
    SUM,
    inlined_part,
    join,
    part,
)

# Lobatto's 4-point rule on -1 to 1 and its 7-point Kronrod extension: nodes, then their weights.
_NODES = np.array([-1, -((2 / 3) ** 0.5), -(0.2**0.5), 0, 0.2**0.5, (2 / 3) ** 0.5, 1])
_FINE = np.array([77, 432, 625, 672, 625, 432, 77]) / 1470
_ROUGH = np.array([1, 0, 5, 0, 5, 0, 1]) / 6
_TOLERANCE = 1e-7  # Of the 4-point rule, relative to the area. The 7-point one is far closer.


class Scene(NamedTuple):
    """The implied sets that matter in one segment, for one row.

    `notes` holds three numbers for each: its level, its column in `cells`, and where it has a kink.
    """

    nodes: Any
    cells: Any
    notes: Any
    n_sets: int
    first: int
    stop: int
    implication: int
    aggregation: int
    straight: bool
    tabulated: bool
    middle: float


@part
def scene_of(sets: OutputSets, output: Any, fired: Any, notes: Any, index: int) -> Scene:
    """Pick from the (level, set) pairs in `fired` those that matter in a segment."""
    nodes, cells, segments, _ = sets.table
    first, stop, count, floor = segments[index].first, segments[index].stop, 0, 0.0
    implication, aggregation = sets.implication, sets.aggregation
    for pair in range(0, len(fired), 2):
        level, column = fired[pair], int(fired[pair + 1])
        lowest = min(cells[first, column].y0, cells[stop - 1, column].y1)
        floor = max(floor, join(implication, level, lowest))
    # A set that stays under this is hidden by another, or lost in its rounding.
    floor *= 1.0 if aggregation == MAX else 0.0 if aggregation == DRASTIC_SUM else 1e-16
    for pair in range(0, len(fired), 2):
        level, column = fired[pair], int(fired[pair + 1])
        y0, y1 = cells[first, column].y0, cells[stop - 1, column].y1
        highest = join(implication, level, max(y0, y1))
        if highest == 0 or highest < floor:
            continue
        bend = level if implication == MIN else 1 - level if implication == LUKASIEWICZ else inf
        kink = inf
        if min(y0, y1) < bend < max(y0, y1):
            cell = find_level(cells, first, stop, column, bend, y1 > y0)
            t = share_at(cells[cell, column], bend, 0 if output.straight else 3)
            kink = nodes[cell] + t * (nodes[cell + 1] - nodes[cell])
        notes[3 * count], notes[3 * count + 1], notes[3 * count + 2] = level, column, kink
        count += 1
    # Under max, one set leads throughout a piece only if no two can cross twice in a segment.
    one_leader = aggregation == MAX and (output.straight or output.ordered)
    tabulated = implication <= PRODUCT and (count == 1 or aggregation == SUM or one_leader)
    kinds = implication, aggregation, output.straight, tabulated
    return Scene(nodes, cells, notes, count, first, stop, *kinds, output.middle)


@inlined_part
def _locate(scene: Scene, x: float) -> tuple[int, float]:
    """Return the cell that holds `x`, and the share of it that is left of `x`."""
    cell, count = scene.first, scene.stop - scene.first
    if x >= scene.nodes[scene.stop]:
        return scene.stop - 1, 1.0
    while count > 1 and x > scene.nodes[scene.first]:
        half = count // 2
        cell += half * (scene.nodes[np.uint64(cell + half)] <= x)
        count -= half
    return cell, (x - scene.nodes[cell]) / (scene.nodes[cell + 1] - scene.nodes[cell])


@part
def aggregate_at(scene: Scene, x: float, aggregation: int) -> tuple[float, int]:
    """Return the aggregate at `x`, and the last implied set that raised it."""
    cell, t = _locate(scene, x)
    total, leader = 0.0, 0
    for which in range(scene.n_sets):
        raised = join(aggregation, total, _implied(scene, which, cell, t))
        total, leader = raised, which if raised > total else leader
    return total, leader


@inlined_part
def _implied(scene: Scene, which: int, cell: int, t: float) -> float:
    level, column = scene.notes[np.uint64(3 * which)], scene.notes[np.uint64(3 * which + 1)]
    membership = height_in(scene.cells[np.uint64(cell), np.uint64(np.int64(column))], t)
    return join(scene.implication, level, min(max(membership, 0.0), 1.0))


@part
def piece_end(scene: Scene, start: float) -> float:
    """Return the first kink of the aggregate after `start`, or the end of the segment."""
    stop, by_max = scene.nodes[scene.stop], scene.aggregation == MAX
    for which in range(scene.n_sets):
        if start < scene.notes[3 * which + 2] < stop:
            stop = scene.notes[3 * which + 2]
    if scene.n_sets < 2 or not (by_max or scene.aggregation == BOUNDED_SUM):
        return stop
    # Sets are often level at the very ends, so the lead is read just inside them.
    margin = 1e-9 * (stop - start)
    leader = aggregate_at(scene, start + margin, MAX)[1]
    for _ in range(2 * scene.n_sets if by_max else 1):
        rival = aggregate_at(scene, stop - margin, MAX)[1]
        if (by_max and rival == leader) or stop - start <= 2 * margin:
            break
        change = _change_of_lead(scene, start + margin, stop - margin, leader, rival)
        if change > start + margin:
            stop = change
        else:
            leader = rival
    return stop


@inlined_part
def _change_of_lead(scene: Scene, start: float, stop: float, leader: int, rival: int) -> float:
    """Return where the lead changes sign, by the Illinois method; `start` if it does not."""
    a = b = x = start
    lead_a = lead_b = 0.0
    for step in range(100):
        lead = _lead(scene, x, leader, rival)
        if step == 1 and not min(lead, lead_b) < 0 < max(lead, lead_b):
            return start
        if step > 1 and (abs(lead) < 1e-14 or abs(x - b) <= 1e-12 * (stop - start)):
            break
        a, lead_a = (b, lead_b) if (lead < 0) != (lead_b < 0) else (a, lead_a * 0.5)
        b, lead_b = x, lead
        x = min(max(b - (b - a) * (lead_b / (lead_b - lead_a)), start), stop) if step else stop
    return x


@inlined_part
def _lead(scene: Scene, x: float, leader: int, rival: int) -> float:
    """Return how far one implied set is over another; for the bounded sum, the sum over 1."""
    if scene.aggregation == BOUNDED_SUM:
        return aggregate_at(scene, x, SUM)[0] - 1
    cell, t = _locate(scene, x)
    ahead, behind = _implied(scene, leader, cell, t), _implied(scene, rival, cell, t)
    if scene.straight:
        return (ahead - behind) / max(scene.notes[3 * leader], scene.notes[3 * rival])
    return log((ahead + 1e-305) / (behind + 1e-305))  # Tails are nearly straight in logarithms.


@part
def integrals(scene: Scene, start: float, stop: float, known: float) -> tuple[float, float]:
    """Return a piece's area, and its moment about the middle. `known` is the area so far."""
    if not scene.tabulated:
        return _by_quadrature(scene, start, stop, known)
    center, first, last = (start + stop) * 0.5, 0, scene.n_sets
    if scene.aggregation == MAX and scene.n_sets > 1:
        first = aggregate_at(scene, center, MAX)[1]
        last = first + 1
    (cell_a, t_a), (cell_b, t_b) = _locate(scene, start), _locate(scene, stop)
    area = moment = 0.0
    for which in range(first, last):
        level, column = scene.notes[3 * which], int(scene.notes[3 * which + 1])
        y0, y1 = scene.cells[scene.first, column].y0, scene.cells[scene.stop - 1, column].y1
        rising = y1 > y0
        a = integrals_to(scene.nodes, scene.cells, cell_a, column, t_a, rising, scene.middle)
        b = integrals_to(scene.nodes, scene.cells, cell_b, column, t_b, rising, scene.middle)
        scale = (1.0 if rising else -1.0) * (level if scene.implication == PRODUCT else 1.0)
        own, own_moment, plateau = (
            scale * (b[0] - a[0]),
            scale * (b[1] - a[1]),
            level * (stop - start),
        )
        kink = scene.notes[3 * which + 2]
        clipped = (center > kink) == rising if kink < inf else min(y0, y1) >= level
        if scene.implication == MIN and clipped:
            own, own_moment = plateau, plateau * (center - scene.middle)
        area, moment = area + own, moment + own_moment
    return area, moment


@inlined_part
def _by_quadrature(scene: Scene, start: float, stop: float, known: float) -> tuple[float, float]:
    left, step, area, moment = start, stop - start, 0.0, 0.0
    while left < stop:
        right = left + step if left + 1.01 * step < stop else stop
        half, center = (right - left) * 0.5, (left + right) * 0.5
        fine = tilt = error = tilt_error = 0.0
        for node in range(len(_NODES)):
            x = min(max(center + _NODES[node] * half, left), right)
            height = half * aggregate_at(scene, x, scene.aggregation)[0]
            own, excess = _FINE[node] * height, (_FINE[node] - _ROUGH[node]) * height
            fine, tilt = fine + own, tilt + own * _NODES[node]
            error, tilt_error = error + excess, tilt_error + excess * _NODES[node]
        # The tilt is checked too, because errors on the two sides of the centre can cancel.
        error, allowed = abs(error) + abs(tilt_error), _TOLERANCE * (known + area + fine) + 1e-310
        if error > allowed and half > 1e-12 * (stop - start) and left < left + half * 0.25:
            step = half
            continue
        area, moment = area + fine, moment + fine * (center - scene.middle) + half * tilt
        left, step = right, half * (4 if error < allowed / 64 else 2)
    return area, moment
