"""From whatever a user passes as X to the bags that a learner or a fitted system takes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, check_finite, is_rows
from mifuzzy.bags.columns import default_names, find_columns
from mifuzzy.bags.kinds import BAGS_FOR_NO_VALUE, Categories, text_of
from mifuzzy.bags.leaks import check_leaks
from mifuzzy.bags.recoding import with_seen_categories
from mifuzzy.bags.stores import blocks, is_in_memory, rows_of, spread_rows
from mifuzzy.errors import MifuzzyError, first_few, unused_name, warn
from mifuzzy.logic.variables import Variable

if TYPE_CHECKING:
    from mifuzzy.inference.record import FitRecord
    from mifuzzy.inference.system import FuzzySystem

# What is worked out from a sample of streamed bags uses this many numbers, from this many places.
SAMPLE_VALUES = 2**23
_SAMPLE_RUNS = 2048


def screened(bags: Bags, labels: NDArray, regression: bool) -> Bags:
    """Check named columns for leaks, unless whatever read these labels has done so."""
    was_read = bags.label_column is not None and np.array_equal(bags.labels, labels)  # type: ignore[arg-type]
    if was_read or bags.feature_names is None:
        return bags
    return check_leaks(bags, labels, regression=regression)


def training_inputs(bags: Bags, missing: str) -> tuple[Bags, tuple[Variable, ...]]:
    """Return the bags as a learner takes them, and a variable for each of their features.

    Bags that stream are not searched for gaps here: the learner meets them as it reads.
    """
    bags = with_seen_categories(bags)
    names = bags.feature_names or default_names(bags.n_features)
    categories = bags.categories or (None,) * len(names)
    gaps = np.zeros(len(names), bool) if bags.streams else _gaps(bags, missing != "error")
    fills: list[float | None] = [None] * len(names)
    if missing == "median":  # A category has no median, so its gaps stay.
        fills = _medians(sample_instances(bags)[0], names, categories)
        bags = bags.fill(np.array(fills, float))
    facts = zip(names, categories, fills, gaps.tolist(), _bag_level(bags).tolist(), strict=True)
    return bags, tuple(
        Variable(name, fill=fill, categories=own or (), gaps=gap and fill is None, bag_level=level)
        for name, own, fill, gap, level in facts
    )


def _gaps(bags: Bags, allowed: bool) -> NDArray[np.bool_]:
    """Tell which columns have an empty cell, and refuse infinity."""
    gaps = np.zeros(bags.n_features, bool)
    for start, block in blocks(bags.read, bags.n_instances, bags.n_features):
        if not np.isfinite(block).all():
            check_finite(block, bags, start, allow_nan=allowed)
            gaps |= np.isnan(block).any(axis=0)
    return gaps


def _bag_level(bags: Bags) -> NDArray[np.bool_]:
    """Tell which columns differ between bags, and never within one."""
    columns = np.arange(bags.n_features if bags.n_instances > len(bags) else 0)
    varies = np.zeros(bags.n_features, bool)
    most = bags.n_instances if is_in_memory(bags._store) else SAMPLE_VALUES // bags.n_features
    last = None
    for start, block in blocks(bags.read, min(most, bags.n_instances), bags.n_features, 64):
        if not len(columns):
            break
        rows = np.concatenate(
            [(block[:1] if last is None else last)[:, columns], block[:, columns]]
        )
        gaps, last = np.isnan(rows), block[-1:]
        changes = (rows[1:] != rows[:-1]) & ~(gaps[1:] & gaps[:-1])
        varies[columns] |= changes.any(axis=0)
        first, stop = bags.offsets.searchsorted([start, start + len(block)])
        changes[bags.offsets[first:stop] - start] = False
        columns = columns[~changes.any(axis=0)]
    return varies & np.isin(np.arange(bags.n_features), columns)


def directions(
    monotonic_cst: Any, inputs: Sequence[Variable], n_classes: int
) -> NDArray[np.int8] | None:
    """Return 1, -1 or 0 for each input, or None if the option constrains nothing."""
    if monotonic_cst is None:
        return None
    names, signs = [variable.name for variable in inputs], np.zeros(len(inputs), np.int8)
    if isinstance(monotonic_cst, Mapping):
        keys = [text_of(key) if text_of(key) in names else key for key in monotonic_cst]
        try:
            signs[find_columns(keys, names, "the features")] = list(monotonic_cst.values())
        except MifuzzyError as error:
            raise MifuzzyError(f"monotonic_cst (--rising, --falling): {error}") from None
    elif len(monotonic_cst) == len(names):
        signs[:] = monotonic_cst
    else:
        raise MifuzzyError(
            f"monotonic_cst has {len(monotonic_cst)} entries, but there are {len(names)} features. "
            "Give one for each, or a dict by name."
        )
    if unordered := [names[i] for i in np.flatnonzero(signs).tolist() if inputs[i].categories]:
        raise MifuzzyError(
            f"monotonic_cst (--rising, --falling) names {first_few(unordered)}, whose values are "
            "categories and have no order."
        )
    if signs.any() and n_classes > 2:
        raise MifuzzyError(
            f"monotonic_cst (--rising, --falling) needs two classes, and there are {n_classes}."
        )
    return signs if signs.any() else None


def sample_instances(bags: Bags) -> tuple[NDArray, NDArray[np.int64]]:
    """Return the instances and their rows: all, or an even spread of bags too large to hold."""
    if not bags.streams or bags.n_instances * bags.n_features <= SAMPLE_VALUES:
        return bags.read(0, bags.n_instances), np.arange(bags.n_instances)
    n_rows = max(1, SAMPLE_VALUES // bags.n_features)
    n_runs = min(_SAMPLE_RUNS, n_rows)
    length = n_rows // n_runs
    starts = spread_rows(bags.n_instances, n_runs)
    sample = np.concatenate([bags.read(start, start + length) for start in starts.tolist()])
    return sample, rows_of(starts, np.full(n_runs, length))


def _medians(
    instances: NDArray, names: Sequence[str], categories: Categories
) -> list[float | None]:
    known = (column[np.isfinite(column)].astype(np.float64) for column in instances.T)
    medians = [float(np.median(values)) if len(values) else None for values in known]
    numbers = [column for column, values in enumerate(categories) if not values]
    if empty := [names[column] for column in numbers if medians[column] is None]:
        raise MifuzzyError(
            f"Column {first_few(empty)} has no values to take a median of. "
            "Leave it out (drop=, or --drop)."
        )
    return [None if values else median for median, values in zip(medians, categories, strict=True)]


def output_name(bags: Bags, y: Any, inputs: Sequence[Variable], default: str) -> str:
    """Return what the rules call their output: the labels' own name, unless a feature has it."""
    own = getattr(y, "name", None)
    name = own if own and isinstance(own, str) else bags.label_column or default
    return unused_name(name, {variable.name for variable in inputs})


def remember_features(estimator: Any, count: int, names: Sequence[str] | None) -> None:
    """Set `n_features_in_`, and `feature_names_in_` only if there are names."""
    estimator.n_features_in_ = count
    vars(estimator).pop("feature_names_in_", None)
    if names is not None:
        estimator.feature_names_in_ = np.array(names, dtype=object)


def match_remembered(estimator: Any, X: Any, categories: Categories | None = None) -> Bags:
    """Return X as bags with the features that `remember_features` noted."""
    named = hasattr(estimator, "feature_names_in_")
    names = estimator.feature_names_in_ if named else default_names(estimator.n_features_in_)
    return check_width(as_bags(X, list(names), categories, named=named), estimator)


def match_system(X: Any, system: "FuzzySystem", record: "FitRecord") -> Bags:
    """Return X as the system's training data was read. Of named columns, only the used are read."""
    names = tuple(variable.name for variable in system.inputs)
    categories = tuple(variable.categories or None for variable in system.inputs)
    as_they_are = isinstance(X, Bags) and X.feature_names == names and not X.categories
    used = None if as_they_are else system.used_columns or None  # To pick would copy them.
    known = categories if any(categories) else None
    return as_bags(X, names, known, used=used, na=record.na, named=record.named_features)


def refuse_gaps(bags: Bags, system: "FuzzySystem") -> None:
    """Refuse an empty cell in a column that the rules use, in bags from `match_system`."""
    for start, block in blocks(bags.read, bags.n_instances, bags.n_features):
        if not np.isfinite(block).all():
            is_whole = bags.n_features == len(system.inputs)
            used = np.isin(np.arange(bags.n_features), system.used_columns) | (not is_whole)
            check_finite(np.where(used, block, 0), bags, start)


def warn_of_empty_columns(bags: Bags, system: "FuzzySystem") -> None:
    """Say so if a used column has no value at all, in more bags than may lack one by chance."""
    if len(bags) < BAGS_FOR_NO_VALUE or not (empty := np.isnan(bags.read(0, 1)[0])).any():
        return
    names = np.array(bags.feature_names or [variable.name for variable in system.inputs])
    answered = [v.name for v in system.used_inputs if v.gaps or v.fill is not None]
    empty &= np.isin(names, answered)  # The system itself warns of any other gap.
    for _, block in blocks(bags.read, bags.n_instances, bags.n_features, 64):
        if not (empty := empty & np.isnan(block).all(axis=0)).any():
            return
    warn(f"Column {first_few(names[empty])} is wholly empty, and the model uses it.")


def check_width(bags: Bags, estimator: Any) -> Bags:
    """Refuse columns that have no names, unless there is one for each feature."""
    if bags.feature_names is None and bags.n_features != estimator.n_features_in_:
        raise MifuzzyError(
            f"X has {bags.n_features} features, but {type(estimator).__name__} is expecting "
            f"{estimator.n_features_in_} features as input. Columns without names are matched by "
            "position."
        )
    return bags


def refuse_rows(X: Any, bag_column: str | None) -> None:
    """Refuse a plain table where a model of real bags would take each row for a whole bag."""
    if is_rows(X):
        raise MifuzzyError(
            "This model was fitted on bags, but X is a plain table, whose rows would each "
            f"pass for a bag. Group them with Bags.from_frame(frame, bag={bag_column or 'bag'!r}), "
            "pass [X] if X is one bag, or call instance_scores(X) to score each row."
        )
