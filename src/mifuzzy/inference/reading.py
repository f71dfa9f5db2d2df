"""Matching data to a system's inputs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.logic.knowledge_base import KnowledgeBase
from mifuzzy.logic.variables import Variable


def needed_bags(X: Any, system: KnowledgeBase) -> tuple[KnowledgeBase, Bags]:
    """Return a system and bags with a column for each of its inputs.

    Of named columns only those that the rules use are read, and the system is then `narrowed`.
    """
    inputs = system.inputs
    if system.narrowed is system or type(X) is np.ndarray:
        return system, _with_inputs(X, inputs)
    names = X.feature_names if isinstance(X, Bags) else getattr(X, "columns", None)
    if names is not None and len(names) == len(inputs) and not system.has_categories:
        with suppress(MifuzzyError):  # To take the data whole is quicker than to pick columns.
            return system, _with_inputs(X, inputs)
    bags = _with_inputs(X, inputs, system.used_columns)
    return system if bags.feature_names is None else system.narrowed, bags


def matched_bags(X: Any, system: KnowledgeBase | Sequence[Variable]) -> Bags:
    """Return rows or bags with one column for each input, in order.

    An input that no rule of a system uses, and that the data lacks, is empty.
    """
    if not isinstance(system, KnowledgeBase):
        return _with_inputs(X, system)
    with suppress(MifuzzyError):
        return _with_inputs(X, system.inputs)
    narrowed, bags = needed_bags(X, system)
    names = [variable.name for variable in system.inputs]
    columns = [names.index(variable.name) for variable in narrowed.inputs]

    def widened(rows: NDArray) -> NDArray:
        wide = np.full((len(rows), len(names)), np.nan, rows.dtype)
        wide[:, columns] = rows
        return wide

    wide = bags.map_rows(widened, names, len(names), bags.dtype)
    if system.has_categories:
        wide.categories = tuple(variable.categories or None for variable in system.inputs)
    return wide


def _with_inputs(X: Any, inputs: Sequence[Variable], used: list[int] | None = None) -> Bags:
    """A flat list of values is one row, or one value a row if there is a single input."""
    flat = isinstance(X, list | tuple | np.ndarray) and getattr(X, "ndim", 1) == 1 and len(X)
    categories = tuple([variable.categories or None for variable in inputs])
    if flat and (np.isscalar(X[0]) or X[0] is None):
        X = np.array(X, object if any(categories) else None)
        X = X.reshape((-1, 1) if len(inputs) == 1 else (1, -1))
    names = [variable.name for variable in inputs]
    bags = as_bags(X, names, categories if any(categories) else None, used=used)
    if bags.feature_names is None and bags.n_features != len(names):
        raise MifuzzyError(
            f"The data has {bags.n_features} columns, but the system has {len(names)} inputs: "
            f"{first_few(names)}."
        )
    return bags


def broadcast_inputs(inputs: Sequence[Variable], values: Mapping[str, Any]) -> tuple[NDArray, ...]:
    """Return each input's values in one shape, with NaN for what is masked or absent."""
    arrays = {}
    for variable in inputs:
        value: Any = values.get(variable.name)
        if variable.categories:
            value = np.asanyarray(value, object)
        elif (
            variable.is_yes_no
            and np.asarray(value).dtype.kind == "U"
            and np.isin(value, ["no", "yes"]).all()
        ):
            value = np.asarray(value) == "yes"
        elif np.asarray(value).dtype.kind not in "biufO":
            raise MifuzzyError(
                f"The input {variable.name!r} must be a number or an array of numbers."
            )
        value = np.nan if value is None else value
        arrays[variable.name] = np.where(value.mask, np.nan, value) if np.ma.isMA(value) else value
    try:
        return np.broadcast_arrays(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name!r} is {np.shape(array)}" for name, array in arrays.items())
        raise MifuzzyError(f"The inputs' shapes do not fit together: {shapes}.") from None
