"""How far a system is from data, as residuals whose sum of squares is to be least."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.stores import blocks
from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.inference.reading import matched_bags
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import plain_label


class Misfit:
    """Errors on the scale of each output's spread; for classes, the roots of the deviance."""

    def __init__(self, system: FuzzySystem, X: Any, y: Any) -> None:
        bags = matched_bags(X, system)
        y = getattr(X, "labels", None) if y is None else y
        if y is None:
            raise MifuzzyError("Give the outputs that are wanted for X, as y.")
        self.targets = _columns(system, y) if system.decision else _numbers(system, y)
        if len(self.targets) != len(bags):
            raise MifuzzyError(f"X has {len(bags):,} cases, but y has {len(self.targets):,}.")
        _refuse_gaps(system, bags)
        self.bags = bags
        some = bags.take(np.linspace(0, bags.n_instances - 1, 2000).astype(int))
        columns = dict(zip((own.name for own in system.inputs), some.T, strict=True))
        if system.decision is None:
            columns |= dict(zip((own.name for own in system.outputs), self.targets.T, strict=True))
            spreads = self.targets.std(axis=0)
            self.spreads = np.where(spreads > 0, spreads, np.abs(self.targets[0]) + 1)
        self.extents = {
            name: (float(known.min()), float(known.max()))
            for name, values in columns.items()
            if len(known := values[np.isfinite(values)])
        }

    def __call__(self, system: FuzzySystem) -> NDArray:
        if system.decision is not None:
            right = system.probabilities(self.bags)[np.arange(len(self.targets)), self.targets]
            return np.sqrt(-2 * np.log(np.clip(right, 1e-300, 1)))
        errors = (system.evaluate(self.bags) - self.targets) / self.spreads
        return np.nan_to_num(errors.ravel(), nan=3.0)  # No answer is a large error.


def _refuse_gaps(system: FuzzySystem, bags: Bags) -> None:
    """No tuning can answer such a case, and its error would pass for noise in the others."""
    whole = [own.name for own in system.used_inputs if not own.gaps and own.fill is None]
    needed = np.isin([own.name for own in system.inputs], whole)
    for start, block in blocks(bags.read, bags.n_instances, bags.n_features):
        if len(empty := np.argwhere(np.isnan(block) & needed)):
            row, column = empty[0]
            raise MifuzzyError(
                f"The input {system.inputs[column].name!r} is empty in row {start + row}, counting "
                "from 0, and the rules expect a value. Fill it in, or leave the row out."
            )


def _columns(system: FuzzySystem, labels: Any) -> NDArray:
    listed = np.asarray(labels, object).ravel().tolist()
    columns = {label: system.deciding.position(plain_label(label)) for label in set(listed)}
    return np.array([columns[label] for label in listed], int)


def _numbers(system: FuzzySystem, y: Any) -> NDArray:
    names = [variable.name for variable in system.outputs]
    given = list(y if isinstance(y, Mapping) else getattr(y, "columns", ()))
    if len(given) > 1 or isinstance(y, Mapping):
        if absent := [name for name in names if name not in given]:
            raise MifuzzyError(f"y has no column {first_few(absent)}, only {first_few(given)}.")
        y = np.column_stack([np.asarray(y[name]) for name in names])
    try:
        targets: NDArray = np.ma.filled(np.ma.asarray(y, float), np.nan)
    except TypeError, ValueError:
        raise MifuzzyError(f"y must hold numbers, for {first_few(names)}.") from None
    targets = targets.reshape(-1, 1) if targets.ndim < 2 else targets
    if targets.shape[1:] != (len(names),):
        raise MifuzzyError(f"y needs a column for each output: {first_few(names)}.")
    if not np.isfinite(targets).all():
        row = np.isfinite(targets).all(axis=1).argmin()
        raise MifuzzyError(f"y is empty or infinite in row {row}, counting from 0. Leave it out.")
    return targets
