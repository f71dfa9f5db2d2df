"""HDF5 files, as CLAM, TRIDENT and STAMP write them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.arrays.chunks import find_chunks
from mifuzzy.files.data.arrays.rows import (
    COORDINATES,
    FileRows,
    Header,
    Runs,
    bag_shape,
    choose_array,
    one_run,
    reading,
)


class Hdf5Rows(FileRows):
    """One data set of an HDF5 file."""

    def read_header(self) -> Header:
        with _open(self.path) as file:
            return _header(file, self.key, self.path)

    def read_by_library(self, start: int, stop: int) -> NDArray:
        with _open(self.path) as file:
            dataset = file[self.key]
            self.check_shape(
                dataset.shape[-2:]
            )  # It may lie in another file, which is not watched.
            return dataset[..., start:stop, :].reshape(stop - start, -1)


def open_hdf5(path: Path, array: str | None) -> tuple[FileRows, FileRows | None]:
    """Return the features in a file, and their coordinates if it has them."""
    with _open(path) as file:
        key = choose_array(file, array, path)
        features = Hdf5Rows(path, key, _header(file, key, path))
        for key in COORDINATES:
            if key in file:
                return features, Hdf5Rows(path, key, _header(file, key, path), as_floats=False)
    return features, None


def _header(file: Any, key: str, path: Path) -> Header:
    dataset = file[key]
    if not hasattr(dataset, "shape"):
        raise MifuzzyError(
            f"{key!r} in {path} is a group. Name its data set with --array (array=)."
        )
    shape = bag_shape(dataset, path)
    for source in dataset.virtual_sources() if dataset.is_virtual else ():
        name = Path(source.file_name)
        if not (name.exists() or (path.parent / name).exists()):  # The library would give zeros.
            raise MifuzzyError(f"{path} takes its {key} from {name}, which is not there.")
    return Header(shape, dataset.dtype, _runs(dataset) if _is_plain(file, dataset) else None)


def _is_plain(file: Any, dataset: Any) -> bool:
    """Tell that the values lie in this very file, on disk, as NumPy would lay them out."""
    import h5py

    storage = dataset.id.get_create_plist()
    return (
        dataset.id.fileno == file.id.fileno  # Not so behind an external link.
        and file.mode == "r"  # Not so while this process is writing to it.
        and not file.userblock_size
        and storage.get_layout() in (h5py.h5d.CONTIGUOUS, h5py.h5d.CHUNKED)
        and storage.get_nfilters() == storage.get_external_count() == 0
        and dataset.id.get_type() == h5py.h5t.py_create(dataset.dtype)  # Not so for bfloat16.
    )


def _runs(dataset: Any) -> Runs | None:
    """Find every row's bytes. The library spends longer on a small chunk than on a megabyte."""
    if dataset.chunks is None:
        offset = dataset.id.get_offset()
        return None if offset is None else one_run(offset)
    *batch, height, width = dataset.chunks
    if batch not in ([], [1]) or width != dataset.shape[-1]:
        return None
    rows, offsets = find_chunks(dataset)
    if not np.array_equal(
        rows, np.arange(0, dataset.shape[-2], height)
    ):  # Some were never written.
        return None
    starts = np.append(True, np.diff(offsets) != height * width * dataset.dtype.itemsize)
    return Runs(rows[starts], offsets[starts])


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    try:
        import h5py
    except ImportError:
        raise MifuzzyError(f"Reading {path} needs h5py: pip install 'mifuzzy[h5]'.") from None
    with reading(path):
        try:
            file = h5py.File(path, "r", locking=False)  # Shared disks often have no locks.
        except OSError:
            file = h5py.File(path, "r")  # If this process has it open, the setting must agree.
        with file:
            yield file
