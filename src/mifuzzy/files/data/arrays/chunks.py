"""Where the chunks of an HDF5 data set lie.

The library tells of one chunk at a time, which for a row to a chunk takes longer than a whole fit.
So the usual index is read with NumPy, by the HDF5 File Format Specification: a version 1 object
header, whose version 3 layout message points to a version 1 B-tree. Any other goes to the library.
"""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.stores import rows_of
from mifuzzy.files.data.arrays.rows import at_bytes

_LAYOUT_MESSAGE = 8
_CHUNKED_IN_VERSION_3 = b"\x03\x02"
_NODE = np.dtype([("mark", "S5"), ("level", "u1"), ("count", "<u2"), ("siblings", "<u8", 2)])
_MANY_CHUNKS = 100


def find_chunks(dataset: Any) -> tuple[NDArray, NDArray]:
    """Return the first row of each chunk that has been written, and its place in the file."""
    import h5py

    file = dataset.file
    is_long = dataset.shape[-2] > _MANY_CHUNKS * dataset.chunks[-2]
    if is_long and file.id.get_create_plist().get_sizes() == (8, 8):
        content = np.memmap(file.filename, mode="r")
        root = _root(content, h5py.h5o.get_info(dataset.id).addr, dataset.ndim)
        if root is not None and (found := _leaves(content, root, dataset.ndim)) is not None:
            return found["corner"][:, -3].astype(np.int64), found["address"].astype(np.int64)
    chunks: list[int] = []  # Plain numbers, since the collector would sweep over tuples.
    if hasattr(dataset.id, "chunk_iter"):  # From HDF5 1.12.3.
        dataset.id.chunk_iter(lambda chunk: chunks.extend((chunk[0][-2], chunk[2])))
    return np.array(chunks[::2], np.int64), np.array(chunks[1::2], np.int64)


def _root(content: NDArray, header: int, n_axes: int) -> int | None:
    """Return the address of the B-tree, if the header's first block gives one."""
    version, length = struct.unpack_from("<B7xI", content.data, header)
    position = header + 16
    while version == 1 and position < header + 16 + length:
        kind, size, flags = struct.unpack_from("<HHB", content.data, position)
        if kind == _LAYOUT_MESSAGE:
            form, n_sizes, root = struct.unpack_from("<2sBQ", content.data, position + 8)
            is_known = form == _CHUNKED_IN_VERSION_3 and n_sizes == n_axes + 1 and not flags & 2
            return root if is_known and root < len(content) else None
        position += 8 + size
    return None


def _leaves(content: NDArray, root: int, n_axes: int) -> NDArray | None:
    """Walk down the tree a level at a time, and return the entries of the lowest."""
    entry = np.dtype([("size", "<u4", 2), ("corner", "<u8", n_axes + 1), ("address", "<u8")])
    addresses = np.array([root])
    for level in range(at_bytes(content, _NODE, addresses)["level"][0], -1, -1):
        nodes = at_bytes(content, _NODE, addresses)
        if (nodes["mark"] != b"TREE\x01").any() or (nodes["level"] != level).any():
            return None
        counts = nodes["count"].astype(np.int64)
        within = rows_of(np.zeros_like(counts), counts) * entry.itemsize
        entries = at_bytes(content, entry, (addresses + _NODE.itemsize).repeat(counts) + within)
        addresses = entries["address"].astype(np.int64)
    return entries
