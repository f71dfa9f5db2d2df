"""One bag's file, read a range of rows at a time. No file stays open, and only paths pickle."""

import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.stores import LazyRows, float_type
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.opening import open_table

_FEATURES = ("features", "feats")
_COORDINATES = ("coords", "coordinates")

_RECYCLED_BYTES = range(2**19, 2**23 + 1)
_spare_memory: deque[NDArray] = deque(maxlen=8)


class RawRows(LazyRows):
    """A matrix that lies whole in a file, from byte `offset`."""

    def __init__(
        self, path: Path, shape: tuple[int, ...], stored: np.dtype, offset: int, order: str = "C"
    ) -> None:
        self.path, self.shape, self.stored = path, shape, stored
        self.offset, self.order, self.dtype = offset, order, float_type(stored)

    def read(self, start: int, stop: int) -> NDArray:
        with _reading(self.path):
            if self.order == "F":
                return np.array(self._mapped()[start:stop], self.dtype, order="C")
            block = _empty((stop - start, self.shape[1]), self.stored)
            with self.path.open("rb") as file:
                file.seek(self.offset + start * block[0].nbytes)
                if file.readinto(block.data) != block.nbytes:
                    raise EOFError("it has been cut short")
        return block.astype(self.dtype, copy=False)

    def take(self, rows: NDArray) -> NDArray:
        with _reading(self.path):
            return np.asarray(self._mapped()[rows], self.dtype)

    def _mapped(self) -> NDArray:
        order: Any = self.order
        return np.memmap(self.path, self.stored, "r", self.offset, self.shape, order)


class Hdf5Rows(LazyRows):
    """A data set of an HDF5 file, read through the library because it is chunked or compressed."""

    def __init__(self, path: Path, key: str, dataset: Any, dtype: np.dtype) -> None:
        self.path, self.key, self.shape, self.dtype = path, key, dataset.shape[-2:], dtype

    def read(self, start: int, stop: int) -> NDArray:
        with _open_hdf5(self.path) as file:
            block = file[self.key][..., start:stop, :]
        return np.asarray(block, self.dtype).reshape(stop - start, -1)


class TableRows(LazyRows):
    """Columns of a table. Parsing is slow, so the rows are remembered if `remember` allows."""

    def __init__(
        self, path: Path, options: ReadOptions, columns: list[int], rows: NDArray, remember: bool
    ) -> None:
        self.path, self.options, self.columns, self.remember = path, options, columns, remember
        self.shape, self.dtype, self.rows = rows.shape, rows.dtype, rows if remember else None

    def read(self, start: int, stop: int) -> NDArray:
        rows = self.rows
        if rows is None:
            rows = open_table(self.path, self.options).load(self.columns, []).numbers
            if rows.shape != self.shape:
                raise MifuzzyError(f"{self.path} has changed since its folder was opened.")
            self.rows = rows if self.remember else None
        return rows[start:stop]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "rows": None}


def _empty(shape: tuple[int, int], dtype: np.dtype) -> NDArray:
    """Return a block whose memory is used again once nothing refers to it.

    A Dask worker hands freed memory back at once, and fresh pages cost more than the reading.
    """
    n_bytes = shape[0] * shape[1] * dtype.itemsize
    if n_bytes not in _RECYCLED_BYTES:
        return np.empty(shape, dtype)
    memory = np.empty(0, np.uint8)
    with suppress(IndexError):
        memory = _spare_memory.pop()
    if not n_bytes <= len(memory) <= 4 * n_bytes:
        memory = np.empty(n_bytes, np.uint8)
    flat = np.frombuffer(memory.data[:n_bytes], dtype)  # Every later view keeps this alive.
    weakref.finalize(flat, _spare_memory.append, memory)
    return flat.reshape(shape)


def open_npy(path: Path) -> RawRows:
    """Read the header of a `.npy` file."""
    with _reading(path):
        array = np.load(path, mmap_mode="r")
    order = "C" if array.flags.c_contiguous else "F"
    return RawRows(path, _bag_shape(array, path), array.dtype, array.offset, order)


def open_hdf5(path: Path) -> tuple[LazyRows, LazyRows | None]:
    """Return the `features` of an HDF5 file, and its `coords` if it has them."""
    with _open_hdf5(path) as file:
        key = next((key for key in _FEATURES if key in file), None)
        if key is None or not hasattr(file[key], "shape"):
            raise MifuzzyError(f"{path} has no data set 'features': it holds {first_few(file)}.")
        dataset = file[key]
        shape, offset = _bag_shape(dataset, path), dataset.id.get_offset()
        # Reading the bytes directly is quicker, and free of the library's one lock.
        features: LazyRows = (
            Hdf5Rows(path, key, dataset, float_type(dataset.dtype))
            if offset is None or file.userblock_size
            else RawRows(path, shape, dataset.dtype, offset)
        )
        key = next((key for key in _COORDINATES if key in file), None)
        if key is None:
            return features, None
        if (n_places := _bag_shape(file[key], path)[0]) != shape[0]:
            raise MifuzzyError(f"{path} has {n_places} {key} for {shape[0]} instances.")
        return features, Hdf5Rows(path, key, file[key], file[key].dtype.newbyteorder("="))


def _bag_shape(array: Any, path: Path) -> tuple[int, ...]:
    shape = array.shape[1:] if len(array.shape) == 3 and array.shape[0] == 1 else array.shape
    if len(shape) != 2 or array.dtype.kind not in "biuf":
        raise MifuzzyError(
            f"{path} holds {array.dtype} values of shape {shape}, but a bag is a 2-D array of real "
            "numbers with a row for each instance."
        )
    if 0 in shape:
        raise MifuzzyError(f"The bag in {path} is empty. Remove the file, and its label.")
    return shape


@contextmanager
def _open_hdf5(path: Path) -> Iterator[Any]:
    try:
        import h5py
    except ImportError:
        raise MifuzzyError(f"Reading {path} needs h5py: pip install 'mifuzzy[h5]'.") from None
    with _reading(path), h5py.File(path, "r", locking=False) as file:
        yield file


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except MifuzzyError:
        raise
    except (OSError, EOFError, ValueError) as error:
        raise MifuzzyError(f"Cannot read {path}: {error}.") from None
