"""The arguments of `Bags`, worked out from a list of bags or from a long frame."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags.columns import Column, Columns, find_columns, listed
from mifuzzy.bags.grouping import empty_bag_error, group_rows
from mifuzzy.bags.matrices import frame_matrix, is_frame, names_of, open_frame, to_store
from mifuzzy.bags.stores import JoinedRows, MappedRows, offsets_of
from mifuzzy.errors import MifuzzyError, first_few


def from_list(
    arrays: Iterable[Any], options: dict[str, Any], wanted: Sequence[str] | None = None
) -> dict[str, Any]:
    """Join one table for each bag. Frames give the `wanted` columns, or those of the first."""
    if is_frame(arrays):
        raise MifuzzyError("One frame is not a list of bags: use Bags.from_frame(frame, bag=...).")
    if isinstance(arrays, Mapping):
        arrays, options = arrays.values(), {"ids": list(arrays), **options}
    parts: list[Any] = []
    names = None
    for bag, table in enumerate(arrays):
        if type(table) is np.ndarray and table.ndim == 2 and table.dtype == float and table.size:
            part, own = table, None
        elif getattr(table, "shape", None) != () and _length(table) == 0:
            raise empty_bag_error(bag, options.get("ids"))
        else:
            part, own = to_store(table, f"bag {bag}", wanted or names)
        if own and names and not wanted and len(table.columns) > len(names):
            extra = [column for column in table.columns if column not in names]
            raise MifuzzyError(f"Bag {bag} has the column {first_few(extra)}, unlike those before.")
        if parts and part.shape[1] != parts[0].shape[1]:
            raise MifuzzyError(
                f"Bag {bag} has {part.shape[1]} features, but bag 0 has {parts[0].shape[1]}. "
                "Every bag needs the same columns, and a row for each instance."
            )
        names = names or own
        parts.append(part)
    if not parts:
        raise MifuzzyError("There are no bags: the list is empty.")
    mapped = all(isinstance(part, MappedRows) for part in parts)
    return {
        "instances": JoinedRows(parts) if mapped else np.ascontiguousarray(np.concatenate(parts)),
        "offsets": offsets_of(list(map(len, parts))),
        "feature_names": names,
        **options,
    }


def _length(table: Any) -> int | None:
    if hasattr(table, "shape"):
        return table.shape[0]
    return len(table) if isinstance(table, list | tuple) else None


def from_frame(
    table: Any,
    bag: Column,
    label: Column | None,
    drop: Columns,
    instance: Column | None,
    coordinates: Columns,
) -> dict[str, Any]:
    """Gather the rows of a frame into bags."""
    frame = open_frame(table)
    columns = frame.columns

    def find(given: Columns) -> list[Any]:
        return [columns[i] for i in find_columns(listed(given), columns, "the frame")]

    if bag is None:
        raise MifuzzyError("Name the column of bag ids: Bags.from_frame(frame, bag=...).")
    if any(len(listed(given)) > 1 for given in (bag, label, instance)):
        raise MifuzzyError("bag, label and instance each take one column: join several into one.")
    used = {column for given in (bag, label, drop, instance, coordinates) for column in find(given)}
    features = [column for column in columns if column not in used]
    instances = frame_matrix(frame, features, "the frame")
    keys = _full_column(frame, *find(bag))
    grouping = group_rows(keys)
    parts = {
        "instances": grouping.arrange(instances),
        "offsets": grouping.offsets,
        "ids": keys[grouping.first_rows],
        "feature_names": names_of(features),
        "source_rows": grouping.order,
        "bag_column": str(*find(bag)),
    }
    if label is not None:
        labels = _full_column(frame, *find(label))
        if conflict := grouping.first_conflict(labels):
            raise MifuzzyError(
                f"Bag {str(parts['ids'][conflict[0]])!r} has two labels, "
                f"{first_few(labels[list(conflict[1:])])}, in rows {conflict[1]} and {conflict[2]} "
                "of the frame. Give all its rows the bag's label."
            )
        parts.update(labels=labels[grouping.first_rows], label_column=str(*find(label)))
    if instance is not None:
        parts["instance_names"] = grouping.arrange(frame.get_column(*find(instance)).to_numpy())
    if places := find(coordinates):
        parts["coordinates"] = grouping.arrange(frame_matrix(frame, places, "the frame"))
    return parts


def _full_column(frame: Any, column: Any) -> NDArray:
    series = frame.get_column(column)
    values = series.to_numpy()
    empty = np.isnan(values) if values.dtype.kind == "f" else series.is_null().to_numpy()
    if empty.any():
        raise MifuzzyError(
            f"Column {column!r} is empty in row {empty.argmax()} of the frame, counted from 0. "
            "Fill it in, or leave the row out."
        )
    return values
