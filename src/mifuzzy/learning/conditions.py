"""The if-parts of rules as arrays, for several models that train side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Sides of a condition. A crisp one has no centre or width: it only excludes levels.
NEAR, ABOVE, BELOW, CRISP = 0, 1, -1, 2

# Quantifiers. A positive k is "in at least k instances".
SOME, EVERY, BOUNDED_SUM, AVERAGE = 1, -1, 0, -2

# Every scaled value has a level, and a set of levels is a mask of bits. A gap is level 0. Otherwise
# it is the value plus 2, kept from 1 to 63, so that in a column of 0 and 1, "no" alone is level 1.
MOST_LEVELS = 63
GAP, NO, YES = np.uint64(1), np.uint64(2), ~np.uint64(3)


def level_bits(levels: NDArray) -> NDArray[np.uint64]:
    return np.uint64(1) << levels.astype(np.uint64)


@dataclass(frozen=True, eq=False)
class Premises:
    """Conjunctions of conditions, in scaled units.

    A condition is false on the levels that it has `excluded`. Elsewhere its distance is
    `scale * (x - center)**2`, or 0 on its side of the centre and on a gap. A scale of 0 marks an
    empty slot. A rule's truth is exp(-distance), where distance is the sum over its conditions, or
    the largest under `by_min`.

    The first five arrays are (models, rules, slots), and `quantifiers` is (models, rules).
    """

    features: NDArray[np.uint32]
    sides: NDArray[np.int8]
    centers: NDArray[np.float32]
    scales: NDArray[np.float32]
    excluded: NDArray[np.uint64]
    quantifiers: NDArray[np.int64]
    by_min: bool = False

    @classmethod
    def of(
        cls,
        features: ArrayLike,
        sides: ArrayLike,
        centers: ArrayLike,
        scales: ArrayLike,
        quantifiers: ArrayLike = SOME,
        by_min: bool = False,
    ) -> Premises:
        """Broadcast the arguments into arrays of the types that the kernels are compiled for."""
        shape = np.broadcast_shapes((1, 1, 1), *map(np.shape, (features, sides, centers, scales)))
        return cls(
            _filled(features, shape, np.uint32),
            _filled(sides, shape, np.int8),
            _filled(centers, shape, np.float32),
            _filled(scales, shape, np.float32),
            np.zeros(shape, np.uint64),
            _filled(quantifiers, shape[:2], np.int64),
            by_min,
        )

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of models, rules and slots."""
        return self.features.shape

    @property
    def conditions(self) -> tuple[NDArray, ...]:
        return self.features, self.sides, self.centers, self.scales, self.excluded

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of conditions in each rule, of shape (models, rules)."""
        return np.count_nonzero(self.scales, axis=2)

    def __getitem__(self, models_and_rules: Any) -> Premises:
        """Index the first two axes, in a way that keeps both."""
        quantifiers = np.ascontiguousarray(self.quantifiers[models_and_rules])
        return self._each(lambda array: np.ascontiguousarray(array[models_and_rules]), quantifiers)

    def take_rules(self, chosen: NDArray) -> Premises:
        """Return rules `chosen[m]` of each model m. A single model is shared by all."""
        return self[np.arange(len(chosen))[:, None] % self.shape[0], chosen]

    def take_slots(self, chosen: NDArray) -> Premises:
        """Return slots `chosen[m, r]` of each rule."""
        return self._each(lambda array: np.take_along_axis(array, chosen, axis=2), self.quantifiers)

    def with_scales(self, scales: NDArray) -> Premises:
        return replace(self, scales=_filled(scales, self.shape, np.float32))

    def with_excluded(self, levels: ArrayLike) -> Premises:
        return replace(self, excluded=_filled(levels, self.shape, np.uint64))

    def compacted(self) -> Premises:
        """Return the same rules with their empty slots last, and as few as can be."""
        order = np.argsort(self.scales == 0, axis=2, kind="stable")
        return self.take_slots(order[:, :, : max(self.lengths.max(), 1)])

    def without_empty(self) -> Premises:
        """Drop the empty rules. Models share one shape, so one with fewer repeats some."""
        used = self.lengths > 0
        order, counts = np.argsort(~used, axis=1, kind="stable"), used.sum(axis=1)[:, None].clip(1)
        return self.take_rules(np.take_along_axis(order, np.arange(counts.max()) % counts, axis=1))

    def joined(self, other: Premises) -> Premises:
        """Return each rule with the conditions of the other's rule as well."""
        pairs = zip(self.conditions, other.conditions, strict=True)
        arrays: list[Any] = [np.concatenate(pair, axis=2) for pair in pairs]
        arrays += self.quantifiers, self.by_min
        return Premises(*arrays)

    def with_quantifiers(self, quantifiers: ArrayLike) -> Premises:
        return replace(self, quantifiers=_filled(quantifiers, self.shape[:2], np.int64))

    def flattened(self) -> Premises:
        """Return the rules of all models as one model."""
        shape = 1, -1, self.shape[2]
        return self._each(lambda array: array.reshape(shape), self.quantifiers.reshape(1, -1))

    def _each(self, change: Callable[[NDArray], NDArray], quantifiers: NDArray) -> Premises:
        arrays: list[Any] = [*map(change, self.conditions), quantifiers, self.by_min]
        return Premises(*arrays)


def concatenate(parts: Sequence[Premises]) -> Premises:
    """Put each model's rules together, giving short ones empty slots.

    A single model is shared by all.
    """
    n_models, _, n_slots = np.max([part.shape for part in parts], axis=0)
    quantifiers = np.hstack([p.quantifiers.repeat(n_models // p.shape[0], 0) for p in parts])
    empty = np.zeros((n_models, quantifiers.shape[1], n_slots))
    joined = Premises.of(0, NEAR, 0, empty, quantifiers, parts[0].by_min)
    start = 0
    for part in parts:
        for whole, piece in zip(joined.conditions, part.conditions, strict=True):
            whole[:, start : start + part.shape[1], : part.shape[2]] = piece
        start += part.shape[1]
    return joined


def _filled(values: ArrayLike, shape: tuple[int, ...], dtype: type) -> NDArray:
    array: NDArray = np.empty(shape, dtype)
    array[...] = values
    return array
