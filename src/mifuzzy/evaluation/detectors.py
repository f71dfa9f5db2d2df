"""Baselines that give each bag one number: a single feature, or a geometric mean of features.

They answer two-class questions. Whatever is chosen about a detector (which extreme of the bag, in
which direction, and where to cut it) is chosen on each fold's training bags.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.bags.columns import Columns, default_names, find_columns, listed
from mifuzzy.errors import MifuzzyError
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.summaries import Summaries
from mifuzzy.evaluation.trial import Trial
from mifuzzy.runtime.shards import Shard, open_shards


class _Fitted(NamedTuple):
    """Detectors fitted on one training fold, and their readings of every bag."""

    auc: NDArray  # (n_detectors,) on the training bags
    sign: NDArray  # (n_detectors,): 1 where high values are positive
    scores: NDArray  # (n_detectors, n_bags), as ranks so that folds can be pooled
    alarms: NDArray  # (n_detectors, n_bags)

    def pick(self, detectors: NDArray | list[int]) -> _Fitted:
        return _Fitted(*(values[detectors] for values in self))


def detector_baselines(
    bags: Bags, summaries: Summaries, trial: Trial, geometric_mean: Columns
) -> tuple[list[Evaluation], list[Evaluation]]:
    """Return the geometric mean and the best feature, and then each single feature, best first."""
    names = feature_names(bags)
    numeric = np.array([column not in summaries.tallies for column in range(len(names))])
    columns, given = find_features(bags, geometric_mean), None
    chosen = [names[column] for column in columns]
    if columns:
        _refuse_unfit(summaries.least[:, columns], numeric[columns], chosen)
        given = _geometric_mean(bags, columns, np.zeros(len(columns)), np.ones(len(columns)))

    each, best, combined = (_Pooled(trial, count) for count in (len(names), 1, 1))
    for train, test in trial.splits():
        rated = summaries.rated(trial, train)
        both = _fit(np.concatenate([rated.greatest.T, rated.least.T]), trial, train)
        fitted = both.pick(np.arange(len(names)) + len(names) * both.auc.reshape(2, -1).argmax(0))
        order = np.argsort(-fitted.auc, kind="stable")
        each.keep(fitted, test)
        best.keep(fitted.pick(order[:1]), test)
        if numeric.sum() > 1:
            top, mean = order[numeric[order]][:2], given
            if mean is None:
                mean = _rescaled_mean(bags, summaries, top, fitted.sign[top], train)
            combined.keep(_fit(mean[None], trial, train), test)

    title = f"geometric mean of {' and '.join(chosen) or 'two features'}"
    methods = combined.evaluations([title]) if numeric.sum() > 1 else []
    methods += best.evaluations(["best single feature"])
    return methods, sorted(each.evaluations(names), key=lambda result: -result.roc_area)


def feature_names(bags: Bags) -> list[str]:
    return list(bags.feature_names or default_names(bags.n_features))


def find_features(bags: Bags, wanted: Columns) -> list[int]:
    """Return the columns of the features to take a geometric mean of."""
    return find_columns(listed(wanted), feature_names(bags), "the features")


class _Pooled:
    """The readings that each bag got while it was held out."""

    def __init__(self, trial: Trial, n_detectors: int) -> None:
        self._trial = trial
        self._scores = np.empty((n_detectors, len(trial.targets)))
        self._alarms = np.empty(self._scores.shape, dtype=bool)

    def keep(self, fitted: _Fitted, test: NDArray) -> None:
        self._scores[:, test], self._alarms[:, test] = (
            fitted.scores[:, test],
            fitted.alarms[:, test],
        )

    def evaluations(self, names: Sequence[str]) -> list[Evaluation]:
        positive = self._trial.scored_class
        signs = np.where(np.arange(2) == positive, 1, -1)
        return [
            Evaluation(
                name, self._trial, np.where(alarms, positive, 1 - positive), np.outer(scores, signs)
            )
            for name, scores, alarms in zip(names, self._scores, self._alarms, strict=True)
        ]


def _fit(readings: NDArray, trial: Trial, train: NDArray) -> _Fitted:
    """Rank, turn and cut each row of `readings`, looking only at the training bags."""
    is_positive = trial.is_positive[train]
    fitted = (_fit_one(row, train, is_positive) for row in readings)
    return _Fitted(*map(np.array, zip(*fitted, strict=True)))


def _fit_one(values: NDArray, train: NDArray, is_positive: NDArray[np.bool_]) -> tuple:
    if (missing := np.isnan(values)).any():
        known = values[train][~missing[train]]
        values = np.where(missing, np.median(known) if len(known) else 0.0, values)
    levels, level_of = np.unique(values[train], return_inverse=True)
    counts, positives = np.bincount(level_of), np.bincount(level_of, is_positive)
    negatives = counts - positives
    auc = positives @ (np.cumsum(negatives) - negatives / 2) / (positives.sum() * negatives.sum())
    sign = 1 if auc >= 0.5 else -1

    cuts = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])
    gain = np.append(0, np.cumsum(negatives - positives))  # From calling what is below negative.
    alarms = sign * values > sign * cuts[np.argmax(sign * gain)]

    ranks = np.interp(values, levels, (np.cumsum(counts) - counts / 2) / len(train)) - 0.5
    beyond = (values - values.clip(levels[0], levels[-1])) / (np.ptp(levels) or 1.0)
    return max(auc, 1 - auc), sign, sign * (ranks + beyond), alarms


def _rescaled_mean(
    bags: Bags, summaries: Summaries, columns: NDArray, signs: NDArray, train: NDArray
) -> NDArray:
    """Take the geometric mean of features that each rise from 0 to 1 over the training bags."""
    low = np.fmin.reduce(summaries.least[:, columns][train])
    high = np.fmax.reduce(summaries.greatest[:, columns][train])
    span = np.where(high > low, high - low, 1)
    return _geometric_mean(
        bags, columns.tolist(), np.asarray(np.where(signs > 0, low, high)), signs * span
    )


def _geometric_mean(bags: Bags, columns: list[int], zero: NDArray, unit: NDArray) -> NDArray:
    return np.concatenate(open_shards(bags).map(_greatest_mean, columns, zero, unit))


def _greatest_mean(shard: Shard, columns: list[int], zero: NDArray, unit: NDArray) -> NDArray:
    values = np.concatenate([block[:, columns] for _, block in shard.blocks()])
    means = (((values - zero) / unit).clip(0) ** (1 / len(columns))).prod(axis=1)
    return np.fmax.reduceat(means, shard.bags.offsets[:-1])


def _refuse_unfit(least: NDArray, numeric: NDArray, names: Sequence[str]) -> None:
    for name, values, is_number in zip(names, least.T, numeric, strict=True):
        if not is_number or (values < 0).any():
            kind = "negative values" if is_number else "categories"
            raise MifuzzyError(
                f"Feature {name!r} has {kind}, so it has no geometric mean. Choose "
                "features such as detector confidences, or name none to have two rescaled."
            )
