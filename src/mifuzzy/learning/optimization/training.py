"""The one training loop: Adam, on a gradient that is summed over shards."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.defaults import Schedule
from mifuzzy.learning.losses import Head
from mifuzzy.learning.optimization.objectives import Objective
from mifuzzy.runtime import progress
from mifuzzy.runtime.checkpoints import remembered

# Shards in a mini-batch. Data with no more than this trains on all of it at every step.
BATCH_SHARDS = 4

_MOMENTUM, _MEMORY = 0.9, 0.99


class Parameters(Protocol):
    """The free numbers behind premises: `values`, and the step size of each in `rates`."""

    values: Sequence[NDArray]
    rates: Sequence[NDArray | float]

    def premises(self, values: Sequence[NDArray], /) -> Premises: ...

    def gradient(
        self, values: Sequence[NDArray], by_center: NDArray, by_log_scale: NDArray, /
    ) -> Sequence[NDArray]: ...


class FreeConditions:
    """Every condition has a centre and a log scale of its own."""

    def __init__(self, start: Premises, breadths: NDArray, schedule: Schedule) -> None:
        self._start, self._used = start, start.scales > 0
        scales = np.where(self._used, start.scales, np.float32(1))
        self.values: Sequence[NDArray] = [start.centers, np.log(scales)]
        # A narrow set takes small steps, or it would jump off its concept.
        reach = np.minimum(breadths[start.features], 1.5 / np.sqrt(scales))
        self.rates: Sequence[NDArray | float] = [schedule.center_rate * reach, schedule.scale_rate]

    def premises(self, values: Sequence[NDArray]) -> Premises:
        return replace(self._start, centers=values[0], scales=np.exp(values[1]) * self._used)

    def gradient(
        self, values: Sequence[NDArray], by_center: NDArray, by_log_scale: NDArray
    ) -> Sequence[NDArray]:
        return by_center, by_log_scale


def train(
    packed: PackedBags, objective: Objective, start: Parameters, head: Head, schedule: Schedule
) -> Sequence[NDArray]:
    """Return the trained values of the parameters. The head trains with them, and is let go."""
    # Chance has its say first, so that a result from a checkpoint leaves the same random state.
    shape = start.premises(start.values).shape
    kept = [_keep_conditions(shape, schedule.dropout, packed.random) for _ in range(schedule.steps)]
    first = 0 if packed.batches is None else int(packed.random.integers(len(packed.batches)))
    descend = partial(_descend, packed, objective, start, head, schedule, kept, first)
    return remembered(descend, schedule, *start.values, *head)


def _descend(
    packed: PackedBags,
    objective: Objective,
    start: Parameters,
    head: Head,
    schedule: Schedule,
    kept: Sequence[NDArray | None],
    first_shard: int,
) -> Sequence[NDArray]:
    arrays = [*start.values, *head]
    rates = [*start.rates, schedule.head_rate, schedule.head_rate]
    flat = _flatten(arrays)
    flat_rates = _flatten([np.broadcast_to(r, a.shape) for r, a in zip(rates, arrays, strict=True)])
    pieces = np.split(flat, np.cumsum([array.size for array in arrays])[:-1])
    *values, weights, bias = (p.reshape(a.shape) for p, a in zip(pieces, arrays, strict=True))
    mean, square = np.zeros_like(flat), np.zeros_like(flat)
    shards = packed.batches or packed.blocks
    n_shards = len(shards)
    for step in range(schedule.steps):
        premises = _drop_conditions(start.premises(values), schedule.dropout, kept[step])
        first = first_shard + step * BATCH_SHARDS
        batch = [(first + i) % n_shards for i in range(min(BATCH_SHARDS, n_shards))]
        moments, by_weight, by_bias = shards.sum(
            objective, premises, Head(weights, bias), only=batch
        )
        by_value = start.gradient(values, *condition_gradient(premises, moments))
        by_weight = by_weight + np.float32(schedule.ridge * len(batch) / n_shards) * weights
        gradient = _flatten([*by_value, by_weight, by_bias])
        mean += (1 - _MOMENTUM) * (gradient - mean)
        square += (1 - _MEMORY) * (gradient * gradient - square)
        unbias = (1 - _MEMORY ** (step + 1)) ** 0.5 / (1 - _MOMENTUM ** (step + 1))
        slowing = min(1.0, 2 * (1 - step / schedule.steps))
        flat -= (slowing * unbias) * flat_rates * mean / (np.sqrt(square) + 1e-6)
        progress.report((step + 1) / schedule.steps)
    return values


def train_conditions(
    packed: PackedBags, objective: Objective, premises: Premises, head: Head, schedule: Schedule
) -> Premises:
    """Train every condition freely."""
    start = FreeConditions(premises, packed.scaling.breadths, schedule)
    return start.premises(train(packed, objective, start, head, schedule))


def condition_gradient(premises: Premises, moments: NDArray) -> tuple[NDArray, NDArray]:
    """Return the derivatives by each condition's centre and by the log of its scale."""
    return -2 * premises.scales * moments[0], premises.scales * moments[1]


def _keep_conditions(shape: tuple[int, ...], chance: float, random: Generator) -> NDArray | None:
    # One draw serves all models and pairs of slots, which the kernel then skips together.
    return random.random((shape[1], (shape[2] + 1) // 2), np.float32) >= chance if chance else None


def _drop_conditions(premises: Premises, chance: float, kept: NDArray | None) -> Premises:
    if kept is None:
        return premises
    factors = np.repeat(kept / np.float32(1 - chance), 2, axis=1)[:, : premises.shape[2]]
    return replace(premises, scales=premises.scales * factors)


def _flatten(arrays: Sequence[NDArray]) -> NDArray[np.float32]:
    return np.concatenate([array.ravel() for array in arrays], dtype=np.float32)
