"""PyTorch's `.pt` files, as CLAM and slideflow write them. No code in a file is ever run."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.files.data.arrays.rows import (
    COORDINATES,
    FileRows,
    Header,
    bag_shape,
    choose_array,
    reading,
)


class TensorRows(FileRows):
    """A tensor that is a file's whole content, or its entry `key`."""

    def read_header(self) -> Header:
        return _header(self._tensor(), self.path)

    def read_by_library(self, start: int, stop: int) -> NDArray:
        return _to_numpy(self._tensor()[..., start:stop, :]).reshape(stop - start, -1)

    def take(self, rows: NDArray) -> NDArray:
        with self._opened():
            picked = _to_numpy(self._tensor()[..., np.array(rows), :])
        return np.ascontiguousarray(picked.reshape(len(rows), -1), self.dtype)

    def _tensor(self) -> Any:
        content = _load(self.path)
        return content[self.key] if self.key else content


def open_tensor(path: Path, array: str | None) -> tuple[FileRows, Any]:
    """Return the features in a file, and their coordinates if it or slideflow's index has them."""
    content = _load(path)
    if isinstance(content, dict):
        key = choose_array(content, array, path)
        features = TensorRows(path, key, _header(content[key], path))
        for key in COORDINATES:
            if key in content:
                return features, TensorRows(path, key, _header(content[key], path), as_floats=False)
        return features, None
    features = TensorRows(path, "", _header(content, path))
    if not (index := index_of(path)).is_file():
        return features, None
    with reading(index), np.load(index) as arrays:
        return features, arrays["arr_0"]


def index_of(path: Path) -> Path:
    """Return the file in which slideflow keeps the places of a bag's tiles."""
    return path.with_suffix(".index.npz")


def _header(tensor: Any, path: Path) -> Header:
    if not hasattr(tensor, "detach") or tensor.is_sparse:
        raise MifuzzyError(f"{path} holds a {type(tensor).__name__}, but a bag is a dense tensor.")
    dtype = _to_numpy(tensor.new_empty(0)).dtype
    return Header(bag_shape(np.broadcast_to(np.zeros((), dtype), tensor.shape), path), dtype)


def _to_numpy(tensor: Any) -> NDArray:
    """Return a copy, which does not keep the file mapped. NumPy has no bfloat16 or float8."""
    is_foreign = tensor.is_floating_point() and not str(tensor.dtype).endswith((".float16", "64"))
    return np.array((tensor.float() if is_foreign else tensor).detach().numpy())


def _load(path: Path) -> Any:
    try:
        import torch
    except ImportError:
        raise MifuzzyError(f"Reading {path} needs PyTorch: pip install 'mifuzzy[torch]'.") from None
    if not zipfile.is_zipfile(path):
        raise MifuzzyError(
            f"Cannot read {path}: it is damaged, or from before PyTorch 1.6, and loading that "
            "could run code. If you trust it, load it in PyTorch and save it again."
        )
    try:
        return torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        raise MifuzzyError(
            f"{path} is damaged, or holds more than tensors, and loading that could run code. "
            "Save the features alone, with torch.save(tensor, path)."
        ) from None
    except Exception as error:  # PyTorch raises many kinds on a damaged file.
        cause = str(error).partition("\n")[0] or "it is cut short"
        raise MifuzzyError(f"Cannot read {path}: {cause}.") from None
