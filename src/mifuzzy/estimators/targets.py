"""Checking what comes with each bag: its label or number, its weight and its group."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from mifuzzy.bags import Bags
from mifuzzy.bags.aligning import check_order
from mifuzzy.bags.copies import copies_joined
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.estimators.options import Number, check_option
from mifuzzy.labels import match_label, plain_label

_BLANKS = ("", "nan", "<NA>")  # What a gap becomes when labels are turned into text.
_MANY_CLASSES = 20
_TOO_MANY_CLASSES = 50


def one_for_each_bag(values: Any, name: str, bags: Bags) -> NDArray:
    """Return `values` as an array with one entry for each bag, none of them missing."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = column_or_1d(array, warn=name == "y")
    if array.ndim != 1:
        raise MifuzzyError(f"{name} should be a 1d array, but its shape is {array.shape}.")
    if len(array) != len(bags):
        raise MifuzzyError(_wrong_length(name, len(array), bags))
    check_order(values, name, vars(bags).get("ids"), bags.bag_column)
    absent = (
        _absent(array) | np.ma.getmask(values).ravel() if np.ma.isMA(values) else _absent(array)
    )
    if absent.any():
        raise MifuzzyError(
            f"{name} is missing, masked, NaN or infinite for {_unit(bags)} "
            f"{first_few(bags.ids[absent])}. Fill it in, or leave them out."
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


def split_groups(groups: Any, bags: Bags) -> NDArray[np.int64] | None:
    """Return codes for the bags that no split may part: a group, given or carried, and copies."""
    if (groups := bags.groups if groups is None else groups) is not None:
        groups = encode(one_for_each_bag(groups, "groups", bags), "groups")[1]
    return copies_joined(bags, groups)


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
            "NeuroFuzzyRegressor (--model neuro-fuzzy-regressor). If they are classes, give "
            "them as text."
        )
    if blank := [label for label in classes.tolist() if label in _BLANKS]:
        raise MifuzzyError(f"y holds {blank[0]!r}, which is no label. Fill it in, or leave it out.")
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


def _are_measurements(classes: NDArray, codes: NDArray) -> bool:
    """Tell fractions, or whole numbers such as ages and prices, from numbered classes."""
    if classes.dtype.kind not in "iuf":
        return False
    if (classes % 1).any() or len(classes) <= _MANY_CLASSES:
        return bool((classes % 1).any())
    counts, low, high = np.bincount(codes), float(classes[0]), float(classes[-1])
    # Many classes are numbered from 0 or 1, or were collected in equal numbers, or have codes
    # that lie far apart. Ages are none of these.
    are_numbered = low in (0, 1) and len(classes) <= _TOO_MANY_CLASSES
    are_even, are_apart = counts.max() <= 1.5 * counts.min(), high - low > 10 * len(classes)
    return bool(np.median(counts) <= 2 or not (are_numbered or are_even or are_apart))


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
