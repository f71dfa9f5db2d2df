"""The terms of one variable as coordinates of a search: what may move, and what stays in order.

A set's places are its corners and centres. Each has a role: the foot from which the set rises,
its top, or the foot to which it falls. Places of one role keep their order, so terms do. A foot
that rises before another term has fallen goes on doing so, and so no gap opens.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.logic import sets
from mifuzzy.tuning.space import KEPT_DISTANCE, Space

RISE, TOP, FALL = 1, 2, 4

_FLAT_TOPPED = {"left": RISE, "top_left": TOP, "top_right": TOP, "right": FALL}
_BETWEEN_SIGMOIDS = {"left_center": RISE | TOP, "right_center": TOP | FALL}
_ROLES = {
    "singleton": {"value": TOP},
    "triangle": {"left": RISE, "peak": TOP, "right": FALL},
    **dict.fromkeys(["trapezoid", "pi_shape"], _FLAT_TOPPED),
    **{kind: {"left": TOP, "right": FALL} for kind in ("left_shoulder", "z_shape")},
    **{kind: {"left": RISE, "right": TOP} for kind in ("right_shoulder", "s_shape")},
    **{kind: {"center": TOP} for kind in ("gaussian", "above", "below", "bell")},
    "two_sided_gaussian": {"left_center": TOP, "right_center": TOP},
    **dict.fromkeys(["sigmoid_difference", "sigmoid_product"], _BETWEEN_SIGMOIDS),
    "concave": {"inflection": 0, "end": TOP},
}
# How many times a width or a slope may grow or shrink.
_MOST_CHANGE = 10.0
# A smooth term keeps this share of the way to its neighbours as its width, or half what it had.
_LEAST_WIDTH = 0.25


def places_of(shape: Any) -> list[tuple[Any, float, int]]:
    """Return the field, value and role of each of a set's places. Joined sets have none."""
    if isinstance(shape, sets.PiecewiseLinear):
        heights = [0.0, *(y for _, y in shape.points), 0.0]
        roles = [
            TOP if y == max(heights) else 0 if y else RISE * (after > 0) | FALL * (earlier > 0)
            for earlier, y, after in zip(heights, heights[1:], heights[2:], strict=False)
        ]
        return [(i, shape.points[i][0], role) for i, role in enumerate(roles)]
    if isinstance(shape, sets.Sigmoid):
        return [("center", shape.center, TOP | (RISE if shape.slope > 0 else FALL))]
    return [(name, getattr(shape, name), role) for name, role in _ROLES.get(shape.kind, {}).items()]


@dataclass
class _Node:
    """One or more places that move as one."""

    value: float
    low: float
    high: float
    roles: int = 0


class Partition:
    """Some sets on one axis, by any keys.

    Parameters
    ----------
    extent
        The stretch of the axis that is in use.
    fenced
        Whether tops stay inside the extent, and feet that cover its ends go on covering them.
    tied
        Whether corners that different sets share move together.
    pinned
        Places that do not move.
    """

    def __init__(
        self,
        space: Space,
        shapes: Mapping[Any, sets.FuzzySet],
        frozen: Collection[Any],
        extent: tuple[float, float],
        fenced: bool,
        tied: bool,
        pinned: Collection[float] = (),
    ) -> None:
        self.shapes, self.extent, self.fenced = shapes, extent, fenced
        self.moving = [key for key, own in shapes.items() if key not in frozen and places_of(own)]
        nodes: dict[Any, _Node] = {}
        used: dict[Any, dict[Any, Any]] = {key: {} for key in shapes}
        for key, shape in shapes.items():
            shares = tied and not isinstance(shape, sets.Singleton)
            for name, value, role in places_of(shape):
                used[key][name] = identity = (value,) if shares else (value, key)
                low, high = (
                    (value, value) if key in frozen or value in pinned else self._room(shape, value)
                )
                node = nodes.setdefault(identity, _Node(value, low, high))
                node.low, node.high = max(node.low, low), min(node.high, high)
                node.roles |= role
        order = sorted(nodes, key=lambda own: (nodes[own].value, not nodes[own].roles & RISE))
        position = {identity: index for index, identity in enumerate(order)}
        self.nodes = {key: {n: position[own] for n, own in used[key].items()} for key in shapes}
        self._lay_out(space, [nodes[identity] for identity in order])
        self.sizes = {key: _sizes(space, shapes[key]) for key in self.moving}

    def _room(self, shape: sets.FuzzySet, value: float) -> tuple[float, float]:
        low, high = self.extent
        least, most = min(value, low) - (high - low), max(value, high) + (high - low)
        if not self.fenced:
            return least, most
        if value < low:
            return least, low - KEPT_DISTANCE * (low - value)
        if value > high:
            return high + KEPT_DISTANCE * (value - high), most
        places = places_of(shape)
        roles = {role & one for _, x, role in places if x == value for one in (RISE, TOP, FALL)}
        if TOP in roles and ((value == low and RISE in roles) or (value == high and FALL in roles)):
            return value, value  # A vertical edge would uncover the end.
        top_inside = any(role & TOP and low <= x <= high for _, x, role in places)
        return (least, most) if top_inside and TOP not in roles else (low, high)

    def _lay_out(self, space: Space, nodes: list[_Node]) -> None:
        self.values = np.array([node.value for node in nodes])
        roles = np.array([node.roles for node in nodes], int)
        before = (roles[:, None] & roles > 0) & (self.values[:, None] < self.values)
        before |= (roles & RISE > 0)[:, None] & (roles & FALL > 0)
        for own in self.nodes.values():
            before[np.ix_(*[list(own.values())] * 2)] = True
        lows, highs = (np.array([getattr(n, end) for n in nodes]) for end in ("low", "high"))
        scale = self.extent[1] - self.extent[0]
        self.tops = np.flatnonzero(roles & TOP)
        self.places = space.places(self.values, lows, highs, np.triu(before, 1), scale)

    def at(self, point: NDArray) -> dict[Any, sets.FuzzySet]:
        """Return the sets at a point of the search."""
        places, shapes = self.places(point), dict(self.shapes)
        for key in self.moving:
            shape: Any = shapes[key]
            moved = {name: float(places[node]) for name, node in self.nodes[key].items()}
            if isinstance(shape, sets.PiecewiseLinear):
                points = tuple((moved[i], y) for i, (_, y) in enumerate(shape.points))
                shapes[key] = sets.PiecewiseLinear(points)
                continue
            for name, size in self.sizes[key].items():
                moved[name] = size(point)
                if name.endswith("width") and self.fenced:
                    node = self.nodes[key][name.replace("width", "center")]
                    had = getattr(shape, name) / self._reach(self.values, node)
                    least = min(_LEAST_WIDTH, had / 2) * self._reach(places, node)
                    moved[name] = max(moved[name], least)
            shapes[key] = replace(shape, **moved)
        return shapes

    def _reach(self, places: NDArray, node: int) -> float:
        """Return the way to the farther neighbour, or twice the way to a bare end of the axis."""
        center, tops, (low, high) = places[node], places[self.tops], self.extent
        below = tops[tops < center].max(initial=2 * low - center)
        return float(
            max(center - below, tops[tops > center].min(initial=2 * high - center) - center)
        )


def _sizes(space: Space, shape: Any) -> dict[str, Any]:
    names = [own.name for own in fields(shape) if own.name.endswith(("width", "slope"))]
    return {name: space.size(getattr(shape, name), _MOST_CHANGE) for name in names}
