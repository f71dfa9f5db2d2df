"""MATLAB files: a cell array of bags, or a matrix of features with bag ids and labels."""

import io
import re
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.grouping import group_rows
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.table import FrameTable, frame_of

Variables = dict[str, NDArray]

_LABEL_NAME = r"lab|class|target|^y$"
_BAG_NAME = rf"^(?!.*({_LABEL_NAME})).*(bag|ids?$|group)"


def open_matlab(data: bytes, source: str, options: ReadOptions) -> FrameTable:
    """Open a `.mat` file as the columns x0, x1, ..., then the bag and the label."""
    variables = dict(_flattened(_load(data, source)))
    cells = [name for name, value in variables.items() if _holds_bags(value)]
    matrices = [
        n for n, v in variables.items() if v.dtype.kind in "biuf" and v.ndim == 2 and v.size
    ]
    ids: NDArray | None
    if len(cells) == 1:
        matrix, ids, labels = _from_cells(variables.pop(cells[0]), source)
    elif matrices and not cells:
        matrix = variables.pop(max(matrices, key=lambda name: variables[name].size))
        ids, labels = _vector(variables, options.bag, _BAG_NAME, source), None
        matrix = matrix.T if ids is not None and len(matrix) != len(ids) else matrix
    else:
        raise MifuzzyError(
            f"Cannot tell what the bags are in {source}, which holds "
            f"{first_few(variables) or 'nothing'}. Save one cell array of bags, or a matrix of "
            "features with vectors of bag ids and labels."
        )
    if labels is None:
        labels = _vector(variables, options.label, _LABEL_NAME, source)
    if labels is not None and ids is not None and len(labels) != len(ids):
        labels = _spread(labels, ids)
    extra = {role: v for role, v in (("bag", ids), ("label", labels)) if v is not None}
    for role, values in extra.items():
        if len(values) != len(matrix):
            raise MifuzzyError(f"{source} has {len(values)} {role} values for {len(matrix)} rows.")
    frame = frame_of(matrix, **extra)
    roles = {role: frame.columns.index(role) for role in extra}
    return FrameTable(source=source, names=frame.columns, named=False, roles=roles, frame=frame)


def _load(data: bytes, source: str) -> dict[str, Any]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque

    try:
        variables = loadmat(io.BytesIO(data), spmatrix=False)
    except NotImplementedError:
        raise MifuzzyError(f"{source} is in MATLAB's 7.3 form: save it again with -v7.") from None
    except Exception as error:  # SciPy raises many kinds on a damaged file.
        raise MifuzzyError(f"Cannot read {source} as a MATLAB file: {error}.") from None
    plain = {
        name: value
        for name, value in variables.items()
        if not name.startswith("__") and not isinstance(value, MatlabOpaque)
    }
    if not plain and any(isinstance(value, MatlabOpaque) for value in variables.values()):
        raise MifuzzyError(
            f"{source} holds a MATLAB object, which only MATLAB can decode. Save its features, bag "
            "ids and labels as plain arrays."
        )
    return plain


def _flattened(variables: dict[str, Any]) -> Iterator[tuple[str, NDArray]]:
    """Yield every array, with a structure's fields under dotted names."""
    for name, value in variables.items():
        array = _dense(value)
        if array.dtype.names is None:
            yield name, array
            continue
        fields = {f"{name}.{key}": array[key] for key in array.dtype.names}
        yield from _flattened({k: v.item() if v.size == 1 else v for k, v in fields.items()})


def _dense(value: Any) -> NDArray:
    return value.toarray() if hasattr(value, "toarray") else np.asarray(value)


def _is_matrix(cell: Any) -> bool:
    return hasattr(cell, "dtype") and cell.dtype.kind in "biuf" and prod(cell.shape) > 1


def _holds_bags(value: NDArray) -> bool:
    if value.dtype != object or value.ndim != 2:
        return False
    return any(_is_matrix(cell) and min(cell.shape) > 1 for cell in value.flat)


def _from_cells(cells: NDArray, source: str) -> tuple[NDArray, NDArray, NDArray | None]:
    """Read a list of bags, or pairs of a bag and its label, laid either way."""
    if not all(map(_is_matrix, cells[:, 0])) or (len(cells) == 1 and _is_matrix(cells[0, -1])):
        cells = cells.T
    if cells.shape[1] > 2 or any(np.size(cell) != 1 for cell in cells[:, 1:].flat):
        raise MifuzzyError(
            f"The cell array in {source} must hold a row for each bag: its instances, then "
            "one label."
        )
    bags = Bags.from_list(map(_dense, cells[:, 0]))
    labels = np.repeat(_values(cells[:, 1]), bags.sizes) if cells.shape[1] == 2 else None
    return bags.instances, np.repeat(bags.ids + 1, bags.sizes), labels


def _values(vector: NDArray) -> NDArray:
    if vector.dtype == object:
        return np.array([np.asarray(cell).item() if np.size(cell) else "" for cell in vector.flat])
    return np.char.strip(vector.ravel()) if vector.dtype.kind == "U" else vector.ravel()


def _vector(variables: Variables, given: object, pattern: str, source: str) -> NDArray | None:
    """Take out the vector that the caller named, or the one whose name fits."""
    vectors = [
        name
        for name, value in variables.items()
        if 1 < value.size == max(value.shape, default=0)
        and (value.dtype != object or all(np.size(cell) <= 1 for cell in value.flat))
    ]
    fitting = [name for name in vectors if re.search(pattern, name.rpartition(".")[2].lower())]
    found = [name for name in vectors if name == given] or fitting
    if len(found) > 1:
        raise MifuzzyError(
            f"Several variables of {source} could hold the same thing: {first_few(found)}. "
            "Name the right ones with --bag and --label."
        )
    return _values(variables.pop(found[0])) if found else None


def _spread(labels: NDArray, ids: NDArray) -> NDArray:
    """Give every instance its bag's label. MATLAB code indexes the labels by the id."""
    distinct, codes = np.unique(ids, return_inverse=True)
    if len(distinct) != len(labels):
        return labels
    if ids.dtype.kind in "biuf" and np.array_equal(distinct - distinct[0], np.arange(len(labels))):
        return labels[codes]
    return labels[codes[group_rows(codes).first_rows].argsort()][codes]
