"""From whatever a user passes as X to the bags that a learner or a fitted system takes."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags, check_finite, is_rows
from mifuzzy.bags.columns import default_names
from mifuzzy.bags.stores import rows_of, spread_rows
from mifuzzy.errors import MifuzzyError, MifuzzyWarning, first_few
from mifuzzy.logic.variables import Variable

# What is worked out from a sample of streamed bags uses this many numbers, from this many places.
SAMPLE_VALUES = 2**23
_SAMPLE_RUNS = 2048
_ROWS_FOR_COPY = 20  # Fewer may equal the labels by chance.


def training_inputs(bags: Bags, missing: str) -> tuple[Bags, tuple[Variable, ...]]:
    """Return the bags with any NaN filled in, and a variable for each of their features.

    Bags that stream are not read through here: the learner checks them as it reads.
    """
    names = bags.feature_names or default_names(bags.n_features)
    if not bags.streams:
        check_finite(bags.instances, bags, allow_nan=missing == "median")
    if missing != "median":
        return bags, tuple(Variable(name) for name in names)
    medians = _medians(sample_instances(bags)[0], names)
    inputs = tuple(Variable(name, fill=fill) for name, fill in zip(names, medians, strict=True))
    return bags.fill(medians), inputs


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


def _medians(instances: NDArray, names: Sequence[str]) -> list[float]:
    medians, empty = [], []
    for name, column in zip(names, instances.T, strict=True):
        known = column[np.isfinite(column)].astype(np.float64)
        if len(known):
            medians.append(float(np.median(known)))
        else:
            empty.append(name)
    if empty:
        raise MifuzzyError(
            f"Column {first_few(empty)} has no values to take a median of. "
            "Leave it out (drop=, or --drop)."
        )
    return medians


def warn_of_copied_label(bags: Bags, labels: NDArray) -> None:
    """Warn of a named feature that is the label, as a frame has until that column is dropped."""
    named_by_reader = bags.label_column is not None  # Then it was set aside, or kept on purpose.
    if named_by_reader or bags.feature_names is None or bags.streams:
        return
    if labels.dtype.kind not in "biuf" or bags.n_instances < _ROWS_FOR_COPY:
        return
    expected = np.repeat(labels, bags.sizes)
    head = bags.read(0, _ROWS_FOR_COPY) == expected[:_ROWS_FOR_COPY, None]
    for column in np.flatnonzero(head.all(axis=0)):
        if (bags.instances[:, column] == expected).all():
            warnings.warn(
                f"Feature {bags.feature_names[column]!r} is a copy of y, so the rules will only "
                "read the answer from it. Drop that column, or name it in Bags.from_frame(label=).",
                MifuzzyWarning,
                stacklevel=4,
            )


def output_name(bags: Bags, y: Any, inputs: Sequence[Variable], default: str) -> str:
    """Return what the rules call their output: the labels' own name, unless a feature has it."""
    own = getattr(y, "name", None)
    name = own if own and isinstance(own, str) else bags.label_column or default
    taken = {variable.name for variable in inputs}
    while name in taken:
        name += "_"
    return name


def remember_features(estimator: Any, count: int, names: Sequence[str] | None) -> None:
    """Set `n_features_in_`, and `feature_names_in_` only if there are names."""
    estimator.n_features_in_ = count
    vars(estimator).pop("feature_names_in_", None)
    if names is not None:
        estimator.feature_names_in_ = np.array(names, dtype=object)


def match_remembered(estimator: Any, X: Any) -> Bags:
    """Return X as bags with the features that `remember_features` noted."""
    named = hasattr(estimator, "feature_names_in_")
    names = estimator.feature_names_in_ if named else default_names(estimator.n_features_in_)
    return match_features(X, list(names), named, type(estimator).__name__)


def match_features(X: Any, names: Sequence[str], named: bool, owner: str) -> Bags:
    """Return X as bags with the features that `owner` was fitted on.

    Columns are matched by name where both sides have names, and by position otherwise.
    """
    bags = as_bags(X, names if named else None)
    if bags.feature_names is not None and not named:
        by_name = set(names) <= set(bags.feature_names)
        bags = bags.select(names) if by_name else bags.rename(None)
    if bags.n_features != len(names):
        raise MifuzzyError(
            f"X has {bags.n_features} features, but {owner} is expecting {len(names)} features "
            "as input. Columns without names are matched by position."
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
