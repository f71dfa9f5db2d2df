"""Where instances live: an array, a mapped file, many files, or a view of any of these."""

import mmap
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError

# A selection from memory up to this size is copied: later reads of a copy are quicker.
SMALL_BYTES = 32 * 2**20

# Numbers read at a time to get at scattered rows, from a store that can only read ranges.
_SPAN_VALUES = 2**23


class InstanceStore(Protocol):
    """Rows that are read a slice at a time. An array is one; so is a folder of files."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __getitem__(self, rows: slice, /) -> NDArray: ...


class LazyRows:
    """Rows that are made or fetched when asked for. Subclasses supply `read`."""

    shape: tuple[int, ...]
    dtype: np.dtype

    def read(self, start: int, stop: int) -> NDArray:
        """Return rows `start` to `stop`, where `0 <= start < stop <= len(self)`."""
        raise NotImplementedError

    def take(self, rows: NDArray) -> NDArray:
        """Return scattered rows. It is quickest if those that lie together come together."""
        return _take_in_spans(self, rows)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any, /) -> NDArray:
        if isinstance(rows, slice) and rows.step in (None, 1):
            start, stop, _ = rows.indices(len(self))
            if start >= stop:
                return np.empty((0, *self.shape[1:]), self.dtype)
            return self.read(start, stop)
        every = range(len(self))
        chosen = np.asarray(every[rows] if isinstance(rows, slice) else rows)
        found = [self.read(every[row], every[row] + 1) for row in chosen.ravel()]
        return np.array(found, self.dtype).reshape(*chosen.shape, *self.shape[1:])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.array(self[:], dtype=dtype, copy=copy)


class MappedRows(LazyRows):
    """A memory-mapped array. It pickles as its path and its place in the file."""

    def __init__(self, array: NDArray) -> None:
        self.array = array
        self.shape, self.dtype = array.shape, float_type(array.dtype)

    def read(self, start: int, stop: int) -> NDArray:
        return np.asarray(self.array[start:stop], self.dtype)

    def take(self, rows: NDArray) -> NDArray:
        return np.asarray(self.array[rows], self.dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        array, whole = self.array, mapping_of(self.array)
        if whole is None or whole.filename is None or whole.mode == "c":
            return MappedRows, (np.asarray(array),)  # No file holds these values.
        # A slice inherits its parent's `offset`, so the true one comes from the addresses.
        offset = whole.offset + array.ctypes.data - whole.ctypes.data
        layout = array.shape, array.dtype, offset, array.strides
        return _reopen, (str(whole.filename), *layout, _ends(array))


def _reopen(
    path: str,
    shape: tuple[int, ...],
    dtype: np.dtype,
    offset: int,
    strides: tuple[int, ...],
    ends: int,
) -> MappedRows:
    with suppress(OSError, TypeError, ValueError):  # The file is gone, or is too short.
        array = np.ndarray(shape, dtype, np.memmap(path, mode="r"), offset, strides)
        if _ends(array) == ends:
            return MappedRows(array)
    raise MifuzzyError(
        f"{path} is not the file that was mapped. Open it again, and let every worker see the "
        "same file under that path."
    )


def _ends(array: NDArray) -> int:
    """Return a checksum of the first and last rows."""
    return zlib.crc32(array[:1].tobytes() + array[-1:].tobytes())


def mapping_of(array: Any) -> np.memmap | None:
    """Return the memory map that `array` is a view of, if any."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return array
        array = array.base
    return None


class JoinedRows(LazyRows):
    """Stores laid end to end, such as the files of a folder."""

    def __init__(self, parts: Sequence[InstanceStore]) -> None:
        self.parts = list(parts)
        self.offsets = offsets_of([part.shape[0] for part in parts])
        self.shape = (int(self.offsets[-1]), *parts[0].shape[1:])
        self.dtype = np.result_type(*{part.dtype for part in parts})

    def read(self, start: int, stop: int) -> NDArray:
        pieces, starts, stops = _overlaps(self.offsets, start, stop)
        blocks = [self.parts[i][a:b] for i, a, b in zip(pieces, starts, stops, strict=True)]
        return _join(blocks, self.dtype)

    def take(self, rows: NDArray) -> NDArray:
        runs = _runs(rows, self.offsets.searchsorted(rows, "right") - 1)
        return _join([take(self.parts[i], own - self.offsets[i]) for i, own in runs], self.dtype)


class ChosenRows(LazyRows):
    """Ranges of another store's rows, laid end to end."""

    def __init__(self, source: InstanceStore, starts: NDArray, sizes: NDArray) -> None:
        self.source, self.starts, self.offsets = source, starts, offsets_of(sizes)
        self.shape, self.dtype = (int(self.offsets[-1]), *source.shape[1:]), source.dtype

    def read(self, start: int, stop: int) -> NDArray:
        pieces, starts, stops = _overlaps(self.offsets, start, stop)
        starts, stops = starts + self.starts[pieces], stops + self.starts[pieces]
        if np.array_equal(starts[1:], stops[:-1]):
            return self.source[starts[0] : stops[-1]]
        if isinstance(self.source, np.ndarray | MappedRows):
            return take(self.source, rows_of(starts, stops - starts))
        return _join([self.source[a:b] for a, b in zip(starts, stops, strict=True)], self.dtype)

    def take(self, rows: NDArray) -> NDArray:
        pieces = self.offsets.searchsorted(rows, "right") - 1
        return take(self.source, self.starts[pieces] + rows - self.offsets[pieces])


class PickedRows(LazyRows):
    """Single rows of another store."""

    def __init__(self, source: InstanceStore, rows: NDArray) -> None:
        self.source, self.rows = source, rows
        self.shape, self.dtype = (len(rows), *source.shape[1:]), source.dtype

    def read(self, start: int, stop: int) -> NDArray:
        return take(self.source, self.rows[start:stop])

    def take(self, rows: NDArray) -> NDArray:
        return take(self.source, self.rows[rows])


class EditedRows(LazyRows):
    """Another store's rows, passed through a function as they are read."""

    def __init__(
        self, source: InstanceStore, edit: Callable[[NDArray], Any], width: int, dtype: np.dtype
    ) -> None:
        self.source, self.edit = source, edit
        self.shape, self.dtype = (source.shape[0], width), dtype

    def read(self, start: int, stop: int) -> NDArray:
        return np.ascontiguousarray(self.edit(self.source[start:stop]), self.dtype)

    def take(self, rows: NDArray) -> NDArray:
        return np.ascontiguousarray(self.edit(take(self.source, rows)), self.dtype)


def take(store: InstanceStore, rows: NDArray) -> NDArray:
    """Return scattered rows of any store."""
    if isinstance(store, np.ndarray):
        return store[rows]
    return store.take(rows) if isinstance(store, LazyRows) else _take_in_spans(store, rows)


def _take_in_spans(store: InstanceStore, rows: NDArray) -> NDArray:
    runs = _runs(rows, rows // max(1, _SPAN_VALUES // store.shape[1]))
    blocks = [store[own.min() : own.max() + 1][own - own.min()] for _, own in runs]
    return _join(blocks, store.dtype)


def _runs(rows: NDArray, keys: NDArray) -> Iterator[tuple[int, NDArray]]:
    """Yield each run of rows that have the same key, with that key."""
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    return zip(keys[firsts].tolist(), np.split(rows, firsts[1:]), strict=True)


def with_columns(store: InstanceStore, columns: list[int]) -> InstanceStore:
    """Return a view of these columns."""
    if columns == list(range(store.shape[1])):
        return store
    return EditedRows(store, partial(np.take, indices=columns, axis=1), len(columns), store.dtype)


def with_fill(store: InstanceStore, values: NDArray) -> InstanceStore:
    """Return a view in which NaN reads as its column's value."""
    return EditedRows(store, partial(_fill, values.astype(store.dtype)), len(values), store.dtype)


def _fill(values: NDArray, block: NDArray) -> NDArray:
    missing = np.isnan(block)
    return np.where(missing, values, block) if missing.any() else block


def take_rows(store: Any, starts: NDArray, sizes: NDArray) -> Any:
    """Return a view of ranges of rows, each of which is one bag of `store` or all of it."""
    if isinstance(store, EditedRows):
        source = take_rows(store.source, starts, sizes)
        return EditedRows(source, store.edit, store.shape[1], store.dtype)
    if isinstance(store, PickedRows):
        return PickedRows(store.source, store.rows[rows_of(starts, sizes)])
    if isinstance(store, ChosenRows | JoinedRows):
        pieces = np.searchsorted(store.offsets, starts, side="right") - 1
        bounds = store.offsets[pieces], store.offsets[pieces + 1]
        if np.array_equal(bounds, (starts, starts + sizes)):
            if isinstance(store, JoinedRows):
                return JoinedRows([store.parts[piece] for piece in pieces])
            return take_rows(store.source, store.starts[pieces], sizes)
    if np.array_equal(starts[1:], starts[:-1] + sizes[:-1]):
        rows = slice(starts[0], starts[-1] + sizes[-1])
        if isinstance(store, np.ndarray):
            return store[rows]
        if isinstance(store, MappedRows):
            return MappedRows(store.array[rows])
    return ChosenRows(store, starts, sizes)


def is_in_memory(store: Any) -> bool:
    """Tell whether the rows come from an array in this process, not from files."""
    while isinstance(store, ChosenRows | EditedRows | PickedRows):
        store = store.source
    return isinstance(store, np.ndarray)


def is_small(store: InstanceStore) -> bool:
    """Tell whether a copy of every row would be cheap."""
    return int(np.prod(store.shape)) * store.dtype.itemsize <= SMALL_BYTES


def float_type(dtype: np.dtype) -> np.dtype:
    """Return the type that numbers are read as: floats keep their precision."""
    return np.dtype(f"f{dtype.itemsize}" if dtype.kind == "f" and dtype.itemsize < 8 else "f8")


def spread_rows(n_rows: int, count: int) -> NDArray[np.int64]:
    """Return `count` rows, evenly spread from the first. They repeat if there are too few."""
    return np.arange(count) * n_rows // count


def blocks(
    read: Callable[[int, int], NDArray], n_rows: int, width: int, first: int | None = None
) -> Iterator[tuple[int, NDArray]]:
    """Yield every row, in blocks that stay in the cache, each with the row at which it starts.

    A short `first` block suits a search that can often stop at once.
    """
    step = max(16, 2**16 // width)
    starts = [0, *range(first or step, n_rows, step)]
    for start, stop in zip(starts, [*starts[1:], n_rows], strict=True):
        yield start, read(start, stop)


def offsets_of(sizes: Any) -> NDArray[np.int64]:
    """Return where ranges of these sizes start, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def rows_of(starts: NDArray, sizes: NDArray) -> NDArray[np.int64]:
    """Return every row number in the ranges."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def _overlaps(offsets: NDArray, start: int, stop: int) -> tuple[NDArray, NDArray, NDArray]:
    """Return the pieces that rows `start` to `stop` touch, and the range within each."""
    pieces = np.arange(offsets.searchsorted(start, "right") - 1, offsets.searchsorted(stop))
    firsts = offsets[pieces]
    return pieces, np.maximum(start - firsts, 0), np.minimum(stop, offsets[pieces + 1]) - firsts


def _join(blocks: list[NDArray], dtype: np.dtype) -> NDArray:
    return np.asarray(blocks[0], dtype) if len(blocks) == 1 else np.concatenate(blocks, dtype=dtype)


def is_store(instances: Any) -> bool:
    """Tell whether to read slices as needed: from our own stores, h5py, Zarr and their like."""
    if isinstance(instances, LazyRows):
        return True
    dtype = getattr(instances, "dtype", None)
    is_floats = isinstance(dtype, np.dtype) and dtype.kind == "f" and dtype.isnative
    return is_floats and not isinstance(instances, np.ndarray) and not hasattr(instances, "toarray")
