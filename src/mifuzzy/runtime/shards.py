"""Shards of bags, and running one function over them: here, on threads, or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.runtime import progress
from mifuzzy.runtime.threads import map_in_order, thread_count

# Numbers in a shard. Boundaries depend on the data alone, so results do not depend on threads.
SHARD_VALUES = 2**19

_BLOCK_VALUES = 2**20
_MOST_SHARDS_IN_PASS = 4096


@dataclass(frozen=True)
class Shard:
    """A run of whole bags, and its place among all the bags."""

    bags: Bags
    first_bag: int
    first_row: int

    @property
    def instances(self) -> NDArray:
        return self.bags.read(0, self.bags.n_instances)

    def blocks(self) -> Iterator[tuple[int, NDArray]]:
        """Yield the instances a bounded block at a time, each with its first row in the shard."""
        step = max(1, _BLOCK_VALUES // self.bags.n_features)
        for start in range(0, self.bags.n_instances, step):
            yield start, self.bags.read(start, min(start + step, self.bags.n_instances))


class Shards(ABC):
    """Pieces of data that stay where they are while functions come to them.

    Functions are called as `function(piece, *arguments)`, and must be importable by name.
    `only` picks the pieces of a mini-batch.
    """

    room: int = 2**27  # Bytes that derived pieces may take up, where they are kept.

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def results[Result](
        self, function: Callable[..., Result], *arguments: Any, only: Sequence[int] | None = None
    ) -> Iterator[Result]:
        """Yield the function's result for each piece, in order."""

    @abstractmethod
    def derive(self, function: Callable[..., Any], *arguments: Any) -> Shards:
        """Return the function's results as new pieces, each kept where it was computed."""

    def map[Result](self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        return list(self.results(function, *arguments))

    def tracked[Result](self, function: Callable[..., Result], *arguments: Any) -> Iterator[Result]:
        """Like `results`, for a long pass that reports its progress."""
        for done, result in enumerate(self.results(function, *arguments), 1):
            progress.report(done / len(self))
            yield result

    def sum(
        self, function: Callable[..., tuple], *arguments: Any, only: Sequence[int] | None = None
    ) -> tuple:
        """Add up results that are tuples of arrays, in the order of the pieces."""
        results = self.results(function, *arguments, only=only)
        total = next(results)
        for result in results:
            total = tuple(left + right for left, right in zip(total, result, strict=True))
        return total


class LocalShards(Shards):
    """Pieces in this process."""

    def __init__(self, pieces: Sequence[Any], n_threads: int) -> None:
        self._pieces = pieces
        self._n_threads = min(n_threads, len(pieces))

    def __len__(self) -> int:
        return len(self._pieces)

    def results[Result](
        self, function: Callable[..., Result], *arguments: Any, only: Sequence[int] | None = None
    ) -> Iterator[Result]:
        pieces = self._pieces if only is None else [self._pieces[index] for index in only]
        return map_in_order(lambda piece: function(piece, *arguments), pieces, self._n_threads)

    def derive(self, function: Callable[..., Any], *arguments: Any) -> Shards:
        return LocalShards(self.map(function, *arguments), self._n_threads)


Placement = Callable[[Sequence[Shard]], Shards]
_placement: ContextVar[Placement | None] = ContextVar("placement", default=None)


@contextmanager
def placing(placement: Placement | None) -> Iterator[None]:
    """Have `open_shards` hand its shards to `placement`, such as a cluster. None keeps them."""
    token = _placement.set(placement)
    try:
        yield
    finally:
        _placement.reset(token)


def open_shards(
    bags: Bags,
    *,
    n_jobs: int | None = None,
    work_per_value: float = 32,
    bag_values: NDArray | None = None,
) -> Shards:
    """Cut bags into shards of about equal size.

    `work_per_value` is the arithmetic that a pass does on each number, which decides whether
    threads pay. `bag_values` is the size at which to count each bag, where that is not its own.
    """
    ends = bags.offsets[1:] * bags.n_features if bag_values is None else np.cumsum(bag_values)
    if placement := _placement.get():
        return placement(_cut(bags, ends))
    pieces = [Shard(bags, 0, 0)] if ends[-1] <= SHARD_VALUES else _cut(bags, ends)
    work = bags.n_instances * bags.n_features * work_per_value
    return LocalShards(pieces, thread_count(n_jobs, work))


def _cut(bags: Bags, ends: NDArray) -> list[Shard]:
    n_shards = int(-(-ends[-1] // SHARD_VALUES))
    if n_shards > 2:
        n_shards += -n_shards % 4  # So that two or four threads finish together.
    inner = np.searchsorted(ends, np.arange(1, n_shards) * (ends[-1] / n_shards)) + 1
    cuts = np.unique([0, *inner, len(bags)]).tolist()
    return [
        Shard(bags.part(first, last), first, int(bags.offsets[first]))
        for first, last in pairwise(cuts)
    ]


def open_pass(bags: Bags, n_jobs: int | None) -> Shards:
    """Cut bags into a bounded number of shards, for functions that read a block at a time."""
    shrinking = SHARD_VALUES * _MOST_SHARDS_IN_PASS / bags.n_instances
    values = bags.sizes * shrinking if shrinking < bags.n_features else None
    return open_shards(bags, n_jobs=n_jobs, bag_values=values)
