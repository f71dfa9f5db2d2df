"""The arguments of `Bags`, worked out from a list of bags or from a long frame."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import cells
from mifuzzy.bags.columns import Columns, find_columns, folded, listed
from mifuzzy.bags.grouping import Grouping, empty_bag_error, group_rows
from mifuzzy.bags.kinds import Coded, is_empty, marks_of, read_column, stand_ins, text_of
from mifuzzy.bags.matrices import (
    Matrix,
    Reading,
    are_names,
    check_shape,
    frame_matrix,
    to_array,
    to_matrix,
)
from mifuzzy.bags.stores import JoinedRows, MappedRows, mapping_of, offsets_of
from mifuzzy.errors import MifuzzyError, first_few


def from_list(arrays: Iterable[Any], options: dict[str, Any], reading: Reading) -> dict[str, Any]:
    """Join one table for each bag. What a column is depends on its cells in all of them."""
    if cells.is_frame(arrays):
        raise MifuzzyError("One frame is not a list of bags: use Bags.from_frame(frame, bag=...).")
    if isinstance(arrays, Mapping):
        arrays, options = arrays.values(), {"ids": list(arrays), **options}
    parts = [_opened(table, bag, options.get("ids")) for bag, table in enumerate(arrays)]
    if not parts:
        raise MifuzzyError("There are no bags: the list is empty.")
    offsets = offsets_of(list(map(len, parts)))

    def place(row: int) -> str:
        bag = offsets.searchsorted(row, "right") - 1
        return f"bag {bag}, row {row - offsets[bag]}"

    if all(mapping_of(part) is not None for part in parts) and reading.keeps_numbers:
        matrix = Matrix(JoinedRows([MappedRows(part) for part in _of_one_width(parts)]))
    else:
        if all(map(cells.is_frame, parts)):
            joined, declared = _joined_frames(parts, reading)
        else:
            joined, declared = _joined_arrays(parts), set()
        owners = Grouping(offsets, None).owners
        declared |= set(reading.categorical)
        reading = replace(reading, owners=owners, place=place, categorical=declared)
        matrix = to_matrix(joined, "the bags", reading)
    return {**_arguments(matrix), "offsets": offsets, **options}


def _opened(table: Any, bag: int, ids: Any) -> Any:
    if type(table) is np.ndarray and table.ndim == 2 and table.size:
        return table
    table = cells.open_frame(table) if cells.is_frame(table) else to_array(table, f"bag {bag}")
    if table.shape[:1] == (0,):
        raise empty_bag_error(bag, ids)
    check_shape(table.shape, f"bag {bag}")
    return table


def _of_one_width(parts: list[Any]) -> list[Any]:
    for bag, part in enumerate(parts):
        if part.shape[1] != parts[0].shape[1]:
            raise MifuzzyError(
                f"Bag {bag} has {part.shape[1]} features, but bag 0 has {parts[0].shape[1]}. "
                "Every bag needs the same columns, and a row for each instance."
            )
    return parts


def _joined_arrays(parts: list[Any]) -> NDArray:
    arrays = [np.asarray(part) for part in _of_one_width(parts)]
    are_numbers = all(dtype.kind in "biufc" for dtype in {array.dtype for array in arrays})
    return np.ascontiguousarray(np.concatenate(arrays, dtype=None if are_numbers else object))


def _joined_frames(frames: list[Any], reading: Reading) -> tuple[Any, set[str]]:
    """Lay frames end to end, matching columns by name. Also return the declared categories."""
    if len({type(frame) for frame in frames}) > 1:
        import polars as pl

        frames = [pl.from_pandas(f) if cells.is_pandas(f) else f for f in frames]
    names = cells.column_names(frames[0])
    by_model = reading.in_order(names) is None
    if reading.names is not None and by_model:
        names = [reading.names[position] for position in reading.needed]
    if not cells.is_pandas(frames[0]):
        import polars as pl

        frames = [_with_columns(frame, names, bag, by_model) for bag, frame in enumerate(frames)]
        joined = pl.concat(frames, how="vertical_relaxed")
    else:
        import pandas as pd

        # Picking columns is slow in pandas, so frames that are alike are joined first.
        if not all(frame.columns.equals(frames[0].columns) for frame in frames[1:]):
            frames = [_with_columns(each, names, bag, by_model) for bag, each in enumerate(frames)]
        joined = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    if reading.names is not None:
        return joined, set()
    # Categoricals of different values lose their type when they are joined.
    types = zip(names, frames[0].dtypes, joined.dtypes, strict=True)
    return joined, {n for n, was, now in types if cells.is_declared(was) > cells.is_declared(now)}


def _with_columns(frame: Any, names: list[str], bag: int, may_have_more: bool) -> Any:
    if np.asarray(frame.columns, object).tolist() == names:
        return frame
    if (own := cells.column_names(frame)) != names:
        columns = find_columns(names, own, f"bag {bag}")
        if len(own) > len(names) and not may_have_more:
            extra = [name for position, name in enumerate(own) if position not in columns]
            raise MifuzzyError(f"Bag {bag} has the column {first_few(extra)}, unlike those before.")
        frame = frame.iloc[:, columns] if cells.is_pandas(frame) else frame[:, columns]
    if cells.is_pandas(frame):
        return frame.set_axis(names, axis=1)
    return frame.rename(dict(zip(frame.columns, names, strict=True)))


def notes_of(X: Any, inputs: Collection[str]) -> dict[str, NDArray]:
    """Return the text and dates that a frame, or each of a list, has beside a model's inputs."""
    frames = X if isinstance(X, list | tuple) else [X]
    if not all(map(cells.is_frame, frames)):
        return {}
    frames, taken = list(map(cells.open_frame, frames)), set(map(folded, inputs))
    shared = set.intersection(*(set(cells.column_names(frame)) for frame in frames))
    names = [n for n in cells.column_names(frames[0]) if n in shared and folded(n) not in taken]
    joined, notes = _joined_frames(frames, Reading(names))[0] if names else None, {}
    columns = find_columns(names, cells.column_names(joined), "") if names else []
    for name, column in zip(names, columns, strict=True):
        series = cells.series_at(joined, column)
        with suppress(MifuzzyError):  # Lists are no notes.
            if isinstance(found := cells.cells_of(series, name), Coded):
                notes[name] = np.array([*found.texts, ""], object)[found.codes]
    return notes


def from_frame(
    table: Any, roles: dict[str, Columns], na: Any
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    """Gather the rows of a frame into bags. Also return the dropped columns of a plain table."""
    frame, marks = cells.open_frame(table), marks_of(na)
    names = cells.column_names(frame)
    found = {role: _find(names, given) for role, given in roles.items()}
    if any(len(found[role]) > 1 for role in ("bag", "label", "group", "instance")):
        raise MifuzzyError(
            "bag, label, group and instance each take one column: join several into one."
        )
    check_shape(frame.shape, "the frame")
    kept, categorical = found.pop("keep"), found.pop("categorical")
    taken = {c for role in found for c in found[role] if role != "coordinates" or c not in kept}
    features = [column for column in range(len(names)) if column not in taken]
    full = {
        role: _full_column(cells.series_at(frame, column), names[column], marks)
        for role in ("bag", "label", "group")
        for column in found[role]
    }
    grouping = group_rows(full["bag"]) if "bag" in full else Grouping.of_rows(len(frame))
    reading = Reading(
        na=marks,
        categorical=[names[column] for column in categorical],
        kept=[names[column] for column in kept],
        owners=grouping.owners if "bag" in full else None,
        place="row {} of the frame".format,
    )
    chosen = [names[column] for column in features]
    matrix = frame_matrix(frame, features, chosen, "the frame", reading, named=are_names(names))
    parts = _arguments(matrix) | {
        "instances": grouping.arrange(matrix.store),
        "notes": {name: grouping.arrange(values) for name, values in matrix.notes.items()},
        "offsets": grouping.offsets,
        "source_rows": grouping.order,
        "kept": reading.kept,
        "na": marks,
    }
    parts |= _for_each_bag(full, grouping) | _places(frame, names, found, grouping)
    parts |= {f"{role}_column": names[c] for role in ("bag", "label") for c in found[role]}
    dropped = [] if "bag" in full else found["drop"] + found["instance"]
    return parts, {names[c]: cells.series_at(frame, c).to_numpy() for c in dropped}


def _arguments(matrix: Matrix) -> dict[str, Any]:
    return dict(zip(("instances", "feature_names", "categories", "notes"), matrix, strict=True))


def _find(names: list[str], given: Columns) -> list[int]:
    """Find columns. A name of any type wins over a position."""
    is_one = isinstance(given, float | tuple) and text_of(given) in names
    wanted = [given] if is_one else listed(given)
    wanted = [c if isinstance(c, int | np.integer) else text_of(c) for c in wanted]
    return find_columns(
        [text_of(c) if text_of(c) in names else c for c in wanted], names, "the frame"
    )


def _for_each_bag(full: dict[str, NDArray], grouping: Grouping) -> dict[str, NDArray]:
    found: dict[str, NDArray] = {}
    for role, option in (("bag", "ids"), ("label", "labels"), ("group", "groups")):
        if (values := full.get(role)) is None:
            continue
        if role != "bag" and (conflict := grouping.first_conflict(values)):
            raise MifuzzyError(
                f"Bag {str(found['ids'][conflict[0]])!r} has two {role}s, "
                f"{first_few(values[list(conflict[1:])])}, in rows {conflict[1]} and {conflict[2]} "
                f"of the frame. Give all its rows the bag's {role}."
            )
        found[option] = values[grouping.first_rows]
    return found


def _places(
    frame: Any, names: list[str], found: dict[str, list[int]], grouping: Grouping
) -> dict[str, NDArray]:
    places = {}
    if found["instance"]:
        places["instance_names"] = cells.series_at(frame, *found["instance"]).to_numpy()
    if axes := [names[column] for column in found["coordinates"]]:
        places["coordinates"] = to_matrix(frame, "the frame", Reading(axes)).store
    return {option: grouping.arrange(values) for option, values in places.items()}


def _full_column(series: Any, name: str, na: Sequence[str]) -> NDArray:
    """Return ids or labels as the frame holds them, if none is empty."""
    found = cells.cells_of(series, name)
    if isinstance(found, Coded):
        na = [*na, *stand_ins(found.texts)]
        marked = [not text if found.declared else is_empty(text, na) for text in found.texts]
        empty = np.array([*marked, True])[found.codes]
    else:
        empty = np.isnan(read_column(found, name, na=na).values)
    if empty.any():
        raise MifuzzyError(
            f"Column {name!r} is empty in row {empty.argmax()} of the frame, counted from 0, or "
            "holds a mark such as NA. Fill it in, or leave the row out."
        )
    return series.to_numpy()
