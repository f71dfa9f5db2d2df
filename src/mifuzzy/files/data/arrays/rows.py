"""A matrix in a file, read a range of rows at a time. No file stays open, and only paths pickle."""

import os
import weakref
import zlib
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.stores import LazyRows, float_type
from mifuzzy.errors import MifuzzyError, first_few

FEATURES = ("features", "feats", "patch_embeddings")
COORDINATES = ("coords", "coordinates")

_HEADER_BYTES = 2048
_RECYCLED_BYTES = range(2**19, 2**23 + 1)
_spare_memory: deque[NDArray] = deque(maxlen=8)


class Runs(NamedTuple):
    """Where rows lie in a file as plain bytes: each run starts at a row, and at a byte."""

    rows: NDArray
    offsets: NDArray


class Header(NamedTuple):
    """What a file says of its matrix."""

    shape: tuple[int, ...]
    stored: np.dtype
    runs: Runs | None = None  # None if only the format's library can read it.


class FileRows(LazyRows):
    """Rows that are read as plain bytes where that is known to be right, and else by a library."""

    def __init__(
        self, path: Path, key: str = "", header: Header | None = None, as_floats: bool = True
    ) -> None:
        self.path, self.key = path, key
        with reading(path), path.open("rb") as file:
            self._seen = _stamp(file), header or self.read_header()
        self.shape, stored, _ = self._seen[1]
        self.dtype = float_type(stored) if as_floats else stored.newbyteorder("=")

    def read_header(self) -> Header:
        """Look at the file as it is now."""
        raise NotImplementedError

    def read_by_library(self, start: int, stop: int) -> NDArray:
        """Return rows of a matrix that has no `runs`."""
        raise NotImplementedError

    def read(self, start: int, stop: int) -> NDArray:
        with self._opened() as (file, (_, stored, runs)):
            if runs is None:
                return np.ascontiguousarray(self.read_by_library(start, stop), self.dtype)
            size = self.shape[1] * stored.itemsize
            first, last = runs.rows.searchsorted([start, stop - 1], "right")
            bounds = [0, *((runs.rows[first:last] - start) * size).tolist(), (stop - start) * size]
            offsets = runs.offsets[first - 1 : last].tolist()
            offsets[0] += int(start - runs.rows[first - 1]) * size
            block = _read_runs(file, offsets, bounds).view(stored).reshape(stop - start, -1)
        return block.astype(self.dtype, copy=False)

    def take(self, rows: NDArray) -> NDArray:
        with self._opened() as (file, (_, stored, runs)):
            if runs is None:
                return super().take(rows)
            size = self.shape[1] * stored.itemsize
            run = runs.rows.searchsorted(rows, "right") - 1
            offsets = runs.offsets[run] + (rows - runs.rows[run]) * size
            picked = at_bytes(np.memmap(file, mode="r"), np.dtype((np.void, size)), offsets)
        return np.asarray(picked.view(stored).reshape(-1, self.shape[1]), self.dtype)

    def check_shape(self, shape: tuple[int, ...]) -> None:
        """Refuse a file whose matrix is no longer the one that was counted."""
        if shape != self.shape:
            raise MifuzzyError(
                f"{self.path} has changed since its folder was opened: its shape was {self.shape} "
                f"and is now {shape}. Open the folder again."
            )

    @contextmanager
    def _opened(self) -> Iterator[tuple[BinaryIO, Header]]:
        with reading(self.path), self.path.open("rb", buffering=0) as file:
            stamp, header = self._seen
            if (now := _stamp(file)) != stamp:  # It was replaced, or this is a worker's own copy.
                header = self.read_header()
                self.check_shape(header.shape)
                self._seen = now, header
            yield file, header


class NpyRows(FileRows):
    """A `.npy` file."""

    def read_header(self) -> Header:
        array = np.lib.format.open_memmap(self.path, "r")
        runs = one_run(array.offset) if array.flags.c_contiguous else None
        return Header(bag_shape(array, self.path), array.dtype, runs)

    def read_by_library(self, start: int, stop: int) -> NDArray:
        return np.array(np.load(self.path, mmap_mode="r").reshape(self.shape)[start:stop])


def one_run(offset: int) -> Runs:
    """Describe a matrix that lies whole in its file."""
    return Runs(np.zeros(1, np.int64), np.array([offset]))


def at_bytes(content: NDArray, dtype: np.dtype, offsets: NDArray) -> NDArray:
    """Return the values that start at these bytes, however they are aligned."""
    return np.ndarray(len(content) - dtype.itemsize + 1, dtype, content, strides=(1,))[offsets]


def _read_runs(file: BinaryIO, offsets: list[int], bounds: list[int]) -> NDArray:
    """Return the bytes at each offset, laid between each two `bounds`."""
    runs = list(zip(offsets, bounds, bounds[1:], strict=False))
    span = offsets[-1] + bounds[-1] - bounds[-2] - offsets[0]
    # With little between the runs, one call and closing the gaps beats a call for each.
    at_once = span <= 1.25 * bounds[-1] and offsets == sorted(offsets)
    memory = _empty(span if at_once else bounds[-1])
    content = memory.data
    for offset, begin, end in [(offsets[0], 0, span)] if at_once else runs:
        file.seek(offset)
        _fill(content[begin:end], file)
    for offset, begin, end in runs[1:] if at_once else ():
        content[begin:end] = content[offset - offsets[0] :][: end - begin]
    return memory[: bounds[-1]]


def _fill(space: memoryview, file: Any) -> None:
    while space:  # One call gives 2 GB at most.
        if not (count := file.readinto(space)):
            raise EOFError("it has been cut short")
        space = space[count:]


def _stamp(file: BinaryIO) -> tuple[int, int, int]:
    """Tell one version of a file from another. The clock alone is too coarse for that."""
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns, zlib.crc32(file.read(_HEADER_BYTES))


def _empty(n_bytes: int) -> NDArray:
    """Return bytes whose memory is used again once nothing refers to it.

    A Dask worker hands freed memory back at once, and fresh pages cost more than the reading.
    """
    if n_bytes not in _RECYCLED_BYTES:
        return np.empty(n_bytes, np.uint8)
    memory = np.empty(0, np.uint8)
    with suppress(IndexError):
        memory = _spare_memory.pop()
    if not n_bytes <= len(memory) <= 4 * n_bytes:
        memory = np.empty(n_bytes + n_bytes // 8, np.uint8)  # The next may be a little longer.
    flat = np.frombuffer(memory.data[:n_bytes], np.uint8)  # Every later view keeps this alive.
    weakref.finalize(flat, _spare_memory.append, memory)
    return flat


def bag_shape(array: Any, path: Path) -> tuple[int, ...]:
    """Return the shape of an array that can be a bag. It may be a batch of one."""
    shape = tuple(array.shape or ())
    shape = shape[1:] if len(shape) == 3 and shape[0] == 1 else shape
    if len(shape) != 2 or array.dtype.kind not in "biuf":
        raise MifuzzyError(
            f"{path} holds {array.dtype} values of shape {shape}, but a bag is a 2-D array of real "
            "numbers with a row for each instance."
        )
    if 0 in shape:
        raise MifuzzyError(f"The bag in {path} is empty. Remove the file, and its label.")
    return shape


def choose_array(names: Collection[str], given: str | None, path: Path) -> str:
    """Return the name of the array of instances: the one that was given, or the one usual name."""
    wanted: Sequence[str] = FEATURES if given is None else [given]
    found = [name for name in wanted if name in names]
    if len(found) != 1:
        fault = "more than one array of features" if found else f"no array {wanted[0]!r}"
        raise MifuzzyError(
            f"{path} has {fault}: it holds {first_few(names, 8) or 'nothing'}. Name the one that "
            "holds the instances with --array (array=)."
        )
    return found[0]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except MifuzzyError:
        raise
    except (OSError, EOFError, ValueError, KeyError, IndexError) as error:
        raise MifuzzyError(f"Cannot read {path}: {error}.") from None
