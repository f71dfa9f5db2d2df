"""Remembering the costly results of fits, so that one that was cut short can be replayed.

A fit is a fixed sequence of steps. Given the results of the first few, it takes the same path.
"""

import hashlib
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mifuzzy import __version__
from mifuzzy.bags import Bags
from mifuzzy.runtime import progress
from mifuzzy.runtime.shards import Shard, open_pass

Arrays = Sequence[NDArray]


class Checkpoint(Protocol):
    """Results in the order of their steps, each under a key that says what went into it."""

    def begin(self, key: str) -> None:
        """Start a fit, refusing to if another was recorded at this point."""

    def replay(self, key: str) -> Arrays | None:
        """Return the next result, if it was recorded under this key."""

    def record(self, key: str, result: Arrays) -> None: ...


_checkpoint: ContextVar[Checkpoint | None] = ContextVar("checkpoint", default=None)


@contextmanager
def keeping(checkpoint: Checkpoint) -> Iterator[None]:
    """Have fits in this context replay and extend a checkpoint."""
    token = _checkpoint.set(checkpoint)
    try:
        yield
    finally:
        _checkpoint.reset(token)


def begin_fit(bags: Bags, n_jobs: int | None, *settings: Any) -> None:
    """Tie the steps that follow to every number in the bags, and to all else that decides them."""
    if checkpoint := _checkpoint.get():
        with progress.stage(0, 0, "checking the data for the checkpoint"):
            sums = np.array(list(open_pass(bags, n_jobs).tracked(_checksum)))
        checkpoint.begin(_key(__version__, sums, bags.offsets, bags.feature_names, *settings))


def remembered(compute: Callable[[], Arrays], *inputs: Any) -> Arrays:
    """Return `compute()`, or what it gave for the same `inputs` before the fit was cut short."""
    checkpoint = _checkpoint.get()
    if checkpoint is None:
        return compute()
    key = _key(*inputs)
    if (result := checkpoint.replay(key)) is None:
        result = compute()
        checkpoint.record(key, result)
    return result


def remembered_seed(seed: int) -> int:
    """Return the seed that the fit first had, which without a fixed `random_state` is another."""
    return int(remembered(lambda: [np.array(seed)], "seed")[0])


def _key(*inputs: Any) -> str:
    digest = hashlib.sha256()
    for each in inputs:
        is_array = isinstance(each, np.ndarray)
        digest.update(repr((each.shape, each.dtype) if is_array else each).encode())
        digest.update(each.tobytes() if is_array else b"")
    return digest.hexdigest()


def _checksum(shard: Shard) -> int:
    checksum = 0
    for _, block in shard.blocks():
        checksum = zlib.crc32(np.ascontiguousarray(block).data, checksum)
    return checksum
