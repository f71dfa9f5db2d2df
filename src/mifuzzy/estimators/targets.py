"""Checking what comes with each bag: its label or number, its weight and its group."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from mifuzzy.bags import Bags
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.estimators.options import Number, check_option
from mifuzzy.labels import match_label, plain_label


def one_for_each_bag(values: Any, name: str, bags: Bags) -> NDArray:
    """Return `values` as an array with one entry for each bag, none of them missing."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = column_or_1d(array, warn=name == "y")
    if array.ndim != 1:
        raise MifuzzyError(f"{name} should be a 1d array, but its shape is {array.shape}.")
    if len(array) != len(bags):
        raise MifuzzyError(_wrong_length(name, len(array), bags))
    _check_order(values, name, bags)
    absent = _absent(array)
    if absent.any():
        raise MifuzzyError(
            f"{name} is missing, NaN or infinite for {_unit(bags)} {first_few(bags.ids[absent])}. "
            "Fill it in, or leave them out."
        )
    return array


def as_numbers(values: NDArray, name: str) -> NDArray[np.float64]:
    """Return a copy of the values as floats."""
    try:
        numbers = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise MifuzzyError(f"{name} must hold numbers: {error}.") from None
    if not np.isfinite(numbers).all():
        raise MifuzzyError(f"{name} contains NaN or infinity.")
    return numbers


def check_weights(sample_weight: Any, bags: Bags) -> NDArray[np.float64]:
    """Return a weight for each bag: none negative, and not all zero."""
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(len(bags), 1.0 if sample_weight is None else sample_weight)
    weights = as_numbers(one_for_each_bag(sample_weight, "sample_weight", bags), "sample_weight")
    if (weights < 0).any():
        raise MifuzzyError(
            f"sample_weight is negative for {_unit(bags)} {first_few(bags.ids[weights < 0])}."
        )
    if not weights.any():
        raise MifuzzyError("Every sample_weight is zero, so there is nothing to learn from.")
    return weights


def encode(values: NDArray, name: str) -> tuple[NDArray, NDArray[np.int64]]:
    """Return the distinct values in order, and the position of each value among them."""
    if values.dtype == object and all(isinstance(value, Real | np.bool_) for value in values):
        values = np.array(values.tolist())
    try:
        distinct, codes = np.unique(values, return_inverse=True)
    except TypeError:
        kinds = sorted({type(value).__name__ for value in values})
        raise MifuzzyError(
            f"The values of {name} ({', '.join(kinds)}) cannot be put in order. "
            "Give all of them as text, or all as numbers."
        ) from None
    return distinct, codes.astype(np.int64)


def encode_classes(y: NDArray) -> tuple[NDArray, NDArray[np.int64]]:
    """Return the classes, of which there must be two or more, and each label's code."""
    classes, codes = encode(y, "y")
    if _are_measurements(classes, codes):
        raise MifuzzyError(
            f"The labels look continuous: {first_few(classes, 3)}. To predict a number, use "
            "NeuroFuzzyRegressor (--model neuro-fuzzy-regressor). If they are classes, name them."
        )
    if len(classes) < 2:
        raise MifuzzyError(
            f"There is only one class to learn from, {str(classes[0])!r}. "
            "A classifier needs examples of at least two."
        )
    return classes, codes


def storable_classes(classes: NDArray) -> tuple[Any, ...]:
    """Return the classes as a model file holds them: other kinds of label become their text."""
    if classes.dtype.kind in "biuf":
        return tuple(classes.tolist())
    return tuple(str(label) for label in classes)


def class_weights(
    class_weight: Any, classes: tuple[Any, ...], codes: NDArray, weights: NDArray
) -> NDArray[np.float64]:
    """Return the weight of each class that a `class_weight` option asks for."""
    if class_weight == "balanced":
        return 1 / np.bincount(codes, weights)
    given: Mapping[Any, Any] = class_weight or {}
    by_class = dict.fromkeys(classes, 1.0)
    # A rare class can be absent from a fold, so a spare weight is only suspect beside a gap.
    complete = all(label in given for label in classes)
    for label, weight in given.items():
        check_option(f"class_weight[{plain_label(label)!r}]", weight, (Number(0, strict=True),))
        if label in by_class or not complete:
            by_class[match_label(label, classes)] = weight
    return np.array(list(by_class.values()), dtype=np.float64)


def _check_order(values: Any, name: str, bags: Bags) -> None:
    """Refuse a series indexed by bag id in another order: `groupby` sorts, and bags do not."""
    indexed_by = getattr(getattr(values, "index", None), "name", None)
    if indexed_by is None or indexed_by != bags.bag_column:
        return
    index, ids = np.asarray(values.index).astype(str), bags.ids.astype(str)
    if np.isin(index[index != ids], ids).any():  # 7 beside "007" is no sign of another order.
        raise MifuzzyError(
            f"{name} is in the order {first_few(index, 3)}, but the bags are in the order "
            f"{first_few(bags.ids, 3)}. Line them up with {name}.loc[bags.ids]."
        )


def _are_measurements(classes: NDArray, codes: NDArray) -> bool:
    """Tell fractions, or many whole numbers that hardly repeat, from numbered classes."""
    if classes.dtype.kind not in "iuf":
        return False
    hardly_repeat = len(classes) > 20 and np.median(np.bincount(codes)) <= 2
    return bool(hardly_repeat or (classes % 1).any())


def _absent(values: NDArray) -> NDArray[np.bool_]:
    if values.dtype.kind in "fmM":
        return ~np.isfinite(values)
    if values.dtype != object:
        return np.zeros(len(values), dtype=bool)
    return np.array([value is None or not _equals_itself(value) for value in values], dtype=bool)


def _equals_itself(value: Any) -> bool:
    return plain_label(value == value) is True  # False for NaN, and NA for pandas' NA.


def _unit(bags: Bags) -> str:
    return "row" if bags.n_instances == len(bags) else "bag"


def _wrong_length(name: str, length: int, bags: Bags) -> str:
    message = f"{name} has {length} values, but X has {len(bags)} {_unit(bags)}s."
    if length == bags.n_instances:
        return f"{message} That is one for each instance; give one for each bag."
    if length < len(bags) == bags.n_instances:
        return (
            f"{message} If the rows are the instances of {length} bags, "
            'group them with Bags.from_frame(frame, bag="the column of bag ids").'
        )
    return message
