"""MATLAB files: a cell array of bags, or a matrix of features with bag ids and labels."""

import io
import re
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import folded
from mifuzzy.bags.grouping import group_rows
from mifuzzy.errors import MifuzzyError, first_few, suggest
from mifuzzy.files.data.options import ReadOptions
from mifuzzy.files.data.tables.table import FrameTable, frame_of
from mifuzzy.files.decoding import Caution

Variables = dict[str, NDArray]

_USUAL_NAMES = {
    "label": re.compile(r"(?i)^(?!feat|lablist).*(lab|class|target)|^y$"),
    "bag": re.compile(r"^(?i:(?!.*(lab|class|target)).*(bag|group|(^|_)ids?$))|[a-z]I[dD]s?$"),
}
_OWN_COLUMN = re.compile(r"x?-?[0-9]+")  # A column of the matrix, by position.


def open_matlab(data: bytes, source: str, options: ReadOptions) -> FrameTable:
    """Open a `.mat` file as the columns x0, x1, ..., then the bag and the label."""
    variables, has_objects = _load(data, source)
    _name_classes(variables)
    found = {role: _vector(variables, role, options, source) for role in ("label", "bag")}
    names = {role: name for role, name in found.items() if name}
    vectors = {role: _values(variables.pop(name)) for role, name in names.items()}
    matrix = variables.pop(_instances(variables, options.array, source, has_objects))
    if matrix.dtype == object:
        matrix, vectors = _from_cells(matrix, vectors, options.label is not None, source)
    elif len(matrix) != len(vectors.get("bag", matrix)):
        matrix = matrix.T
    if has_objects and len(vectors) < 2:  # They may be the ids or the labels.
        raise _objects(source)
    if len(vectors) == 2 and len(vectors["label"]) != len(vectors["bag"]):
        vectors["label"] = _spread(vectors["label"], vectors["bag"], source)
    extra = {role: vectors[role] for role in ("bag", "label") if role in vectors}
    for role, values in extra.items():
        if len(values) != len(matrix):
            raise MifuzzyError(f"{source} has {len(values)} {role} values for {len(matrix)} rows.")
    frame = frame_of(matrix, **extra)
    roles: dict[str, int] = {role: frame.columns.index(role) for role in extra}
    unread = [name for name, value in variables.items() if value.size > 1]
    notes: list[str] = [Caution(f"Variables not read: {first_few(unread)}.")] if unread else []
    return FrameTable(
        source=source,
        names=frame.columns,
        named=False,
        roles=roles,
        settled={role for role in names if not _OWN_COLUMN.fullmatch(str(getattr(options, role)))},
        frame=frame,
        notes=notes,
    )


def _load(data: bytes, source: str) -> tuple[Variables, bool]:
    """Return the arrays, and whether there are also objects, such as strings or tables."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque

    try:
        variables = loadmat(io.BytesIO(data), spmatrix=False)
    except NotImplementedError:
        raise MifuzzyError(f"{source} is in MATLAB's 7.3 form: save it again with -v7.") from None
    except Exception as error:  # SciPy raises many kinds on a damaged file.
        raise MifuzzyError(f"Cannot read {source} as a MATLAB file: {error}.") from None
    objects = [name for name, value in variables.items() if isinstance(value, MatlabOpaque)]
    plain = {k: v for k, v in variables.items() if not k.startswith("__") and k not in objects}
    return dict(_flattened(plain)), bool(objects)


def _objects(source: str) -> MifuzzyError:
    return MifuzzyError(
        f"{source} holds a MATLAB object, such as a table or a string array, which only MATLAB can "
        "decode. Save its features, bag ids and labels as plain arrays, and text with cellstr."
    )


def _name_classes(variables: Variables) -> None:
    """Put names for the numbers in PRTools' `nlab`, which count from 1 into its `lablist`."""
    for name in [name for name in variables if name.rpartition(".")[2] == "nlab"]:
        numbers, classes = variables[name], variables.pop(f"{name[:-4]}lablist", None)
        if classes is None or not classes.size:
            continue
        if (
            classes.dtype == object
            and (classes.shape[1] > 1 or np.size(classes.flat[0]) > 1)
            and len(classes) > 1
        ):
            # There may be several lists, each with its column. The last row says which is in use.
            current = int(np.ravel(classes[-1, 1])[0]) - 1 if classes.shape[1] > 1 else 0
            numbers = numbers[:, current] if min(numbers.shape) > 1 else numbers
            classes = classes[current, 0]
        known = np.append("", _values(classes).astype(str))
        variables[name] = known[np.where(numbers < len(known), numbers, 0).astype(int).ravel()]


def _instances(variables: Variables, given: str | None, source: str, has_objects: bool) -> str:
    """Return the name of the array of instances: the one that was given, or the only one."""
    numeric = {k: v for k, v in variables.items() if v.dtype.kind in "biuf" and v.size > 1}
    arrays = [name for name, value in numeric.items() if value.size > max(value.shape)]
    arrays += [name for name, value in variables.items() if _holds_bags(value)]
    found = arrays or list(numeric)
    if given is not None:
        found = _named(list({*numeric, *arrays}), given, "array", source)
    if not found and has_objects:
        raise _objects(source)
    if len(found) > 1:
        raise MifuzzyError(
            f"Any of {first_few(found, 8)} in {source} could hold the instances. Name the right "
            "one with --array (array=)."
        )
    if not found or variables[found[0]].ndim > 2:
        shapes = [f"{name} {'×'.join(map(str, v.shape))}" for name, v in variables.items()]
        raise MifuzzyError(
            f"Cannot tell what the bags are in {source}, which holds "
            f"{first_few(shapes) or 'nothing'}. Save one cell array of bags, or a 2-D matrix of "
            "features with vectors of bag ids and labels."
        )
    return found[0]


def _named(names: list[str], given: str, option: str, source: str) -> list[str]:
    """Return the variables that a name could mean, with or without their structure's name."""
    found = [name for name in names if name == given] or [
        name for name in names if folded(given) in (folded(name), folded(name.rpartition(".")[2]))
    ]
    if not found:
        raise MifuzzyError(
            f"{source} has no variable {given!r} for --{option}.{suggest(given, names)} Those "
            f"that could serve are {first_few(names, 8) or 'none'}."
        )
    return found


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


def _from_cells(
    cells: NDArray, vectors: Variables, label_is_named: bool, source: str
) -> tuple[NDArray, Variables]:
    """Read a list of bags, or pairs of a bag and its label, laid either way."""
    if not all(map(_is_matrix, cells[:, 0])) or (len(cells) == 1 and _is_matrix(cells[0, -1])):
        cells = cells.T
    if cells.shape[1] > 2 or any(np.size(cell) != 1 for cell in cells[:, 1:].flat):
        raise MifuzzyError(
            f"The cell array in {source} must hold a row for each bag: its instances, then "
            "one label."
        )
    bags = Bags.from_list(map(_dense, cells[:, 0]))
    vectors = {"bag": bags.ids + 1, **vectors}
    if cells.shape[1] == 2 and not (label_is_named and "label" in vectors):
        paired = _values(cells[:, 1])
        if not np.array_equal(vectors.setdefault("label", paired), paired):
            raise MifuzzyError(
                f"{source} has labels beside its bags, and others in a vector. Name that vector "
                "with --label, or save the file without it."
            )
    if not len(vectors["bag"]) == len(set(vectors["bag"].tolist())) == len(bags):
        raise MifuzzyError(f"{source} must have one id of its own for each of {len(bags)} bags.")
    return bags.instances, {
        role: np.repeat(values, bags.sizes) if len(values) == len(bags) else values
        for role, values in vectors.items()
    }


def _values(vector: NDArray) -> NDArray:
    if vector.dtype == object:
        return np.array([np.asarray(cell).item() if np.size(cell) else "" for cell in vector.flat])
    return np.char.strip(vector.ravel()) if vector.dtype.kind == "U" else vector.ravel()


def _vector(variables: Variables, role: str, options: ReadOptions, source: str) -> str | None:
    """Return the name of the vector that the caller named, or of the one whose name is usual."""
    vectors = [
        name
        for name, value in variables.items()
        if 1 < value.size == max(value.shape, default=0)
        and (value.dtype != object or all(np.size(cell) <= 1 for cell in value.flat))
    ]
    given = getattr(options, role)
    is_hint = getattr(options, f"{role}_optional") and folded(given) not in map(folded, vectors)
    if given is not None and _OWN_COLUMN.fullmatch(str(given)):
        return None
    if given is None or is_hint or (given == role and role not in vectors):
        other = folded(options.bag if role == "label" else options.label)
        usual = [name for name in vectors if _USUAL_NAMES[role].search(name.rpartition(".")[2])]
        found = [name for name in usual if folded(name) != other]
    else:
        found = _named(vectors, given, role, source)
    if len(found) > 1:
        raise MifuzzyError(
            f"Any of {first_few(found)} in {source} could hold the {role}s. Name the right one "
            f"with --{role} ({role}=)."
        )
    return found[0] if found else None


def _spread(labels: NDArray, ids: NDArray, source: str) -> NDArray:
    """Give every instance its bag's label. MATLAB code indexes the labels by the id."""
    distinct, codes = np.unique(ids, return_inverse=True)
    if len(distinct) != len(labels):
        return labels
    as_listed = labels[codes[group_rows(codes).first_rows].argsort()][codes]
    are_positions = ids.dtype.kind in "biuf" and distinct[-1] - distinct[0] == len(labels) - 1
    if not are_positions and (as_listed != labels[codes]).any():
        raise MifuzzyError(
            f"The labels of {source} could follow the sorted bag ids, or the bags as they are "
            "listed. Save a label for each instance."
        )
    return labels[codes]
