"""Metrics and their intervals.

Every metric takes a matrix of weights, one row for each resample, so the same code gives the value
(weights of 1) and its Bayesian bootstrap (a random weight for each bag, or for each group).
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from mifuzzy.evaluation.trial import Trial

CONFIDENCE = 0.95
_WEIGHTS_AT_ONCE = 1_000_000
_MOST_INSTANCES = 100_000  # Of each kind, true and false, for the instance AUC.
_RESAMPLES = (100, 1000)  # For large data, whose intervals are narrow anyway, and for small.

Measure = Callable[[NDArray], dict[str, NDArray]]


class Estimate(NamedTuple):
    """A metric's value, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return f"{self.value_text} ({self.interval_text})"

    @property
    def value_text(self) -> str:
        return self._text(self.value)

    @property
    def interval_text(self) -> str:
        return f"{self._text(self.low)} to {self._text(self.high)}"

    @property
    def brief_interval(self) -> str:
        return self.interval_text

    def _text(self, number: float) -> str:
        return f"{number:,.0f}" if 100 <= abs(number) < 1e9 else f"{number:#.3g}"


class Share(Estimate):
    """An estimate of something from 0 to 1."""

    @property
    def brief_interval(self) -> str:
        return f"{self.low:.2f}-{self.high:.2f}"

    def _text(self, number: float) -> str:
        return f"{number:.3f}"


class Ranking:
    """Scores in falling order, from which the ROC curve follows for any weights."""

    def __init__(self, is_positive: NDArray[np.bool_], scores: NDArray) -> None:
        self._order = np.argsort(-scores, kind="stable")
        self._is_positive = is_positive[self._order]
        ordered = scores[self._order]
        self._ends = np.flatnonzero(np.append(ordered[1:] != ordered[:-1], True))  # Of ties.

    @property
    def is_constant(self) -> bool:
        return len(self._ends) == 1

    def roc(self) -> tuple[NDArray, NDArray]:
        """Return the false-alarm rate and the detection rate at each threshold, from (0, 0)."""
        false_alarms, hits = self._alarms(np.ones((1, len(self._order))))
        return false_alarms[0] / false_alarms[0, -1], hits[0] / hits[0, -1]

    def measure(self, weights: NDArray, false_alarm_rate: float) -> dict[str, NDArray]:
        false_alarms, hits = self._alarms(weights)
        precision = hits[:, 1:] / (hits + false_alarms)[:, 1:]
        false_rate, hit_rate = false_alarms / false_alarms[:, -1:], hits / hits[:, -1:]
        return {
            "auc": np.trapezoid(hit_rate, false_rate),
            "average_precision": (np.diff(hit_rate) * precision).sum(axis=1),
            "detection": (hit_rate * (false_rate <= false_alarm_rate + 1e-12)).max(axis=1),
        }

    def _alarms(self, weights: NDArray) -> tuple[NDArray, NDArray]:
        ordered = weights[:, self._order]
        counts = np.zeros((2, len(weights), len(self._ends) + 1))
        for count, chosen in zip(counts, (~self._is_positive, self._is_positive), strict=True):
            count[:, 1:] = np.cumsum(ordered * chosen, axis=1)[:, self._ends]
        return counts[0], counts[1]


def classification_metrics(
    trial: "Trial", scores: NDArray, predicted: NDArray
) -> dict[str, Estimate]:
    """Judge class scores, of shape (n_bags, n_classes), and predicted class codes."""
    present = np.unique(trial.targets)
    judged = present if trial.positive is None else [trial.positive]
    rankings = [Ranking(trial.targets == code, scores[:, code]) for code in judged]
    members = trial.targets[:, None] == present
    right = predicted == trial.targets

    def measure(weights: NDArray) -> dict[str, NDArray]:
        each = [ranking.measure(weights, trial.false_alarm_rate) for ranking in rankings]
        means = {name: np.mean([one[name] for one in each], axis=0) for name in each[0]}
        detection = means.pop("detection")
        return {
            "auc": means.pop("auc"),
            "accuracy": weights @ right / weights.sum(axis=1),
            "balanced_accuracy": ((weights * right) @ members / (weights @ members)).mean(axis=1),
            **means,
            **({} if trial.positive is None else {"detection": detection}),
        }

    counts = trial.unit_counts()
    balanced = len(present) ** 2 / np.sum(1 / counts[present])
    n_units = {"accuracy": trial.n_units, "balanced_accuracy": balanced}
    # What a constant scores by these measures is known, whatever further bags may come.
    if all(ranking.is_constant for ranking in rankings):
        n_units |= {"auc": np.inf, "detection": np.inf}
    if np.ptp(predicted) == 0:
        n_units["balanced_accuracy"] = np.inf
    scarce = balanced if len(judged) > 2 else min(counts[judged].min(), counts.sum() / 2)
    return {
        name: _share_estimate(value, draws, n_units.get(name, scarce))
        for name, (value, draws) in _resample(measure, trial.units).items()
    }


def instance_metrics(
    instances: tuple[NDArray, NDArray, NDArray], witnesses: tuple[NDArray, NDArray]
) -> dict[str, Estimate]:
    """Judge instances (truths, scores and units) and named witnesses (truths and units)."""
    metrics, random = {}, np.random.default_rng(0)
    kinds = [np.flatnonzero(instances[0] == truth) for truth in (False, True)]
    if all(map(len, kinds)):
        kept = np.concatenate([random.permutation(rows)[:_MOST_INSTANCES] for rows in kinds])
        truths, scores, units = (values[kept] for values in instances)
        auc = _resample(partial(Ranking(truths, scores).measure, false_alarm_rate=0), units)["auc"]
        metrics["instance_auc"] = _share_estimate(*auc, len(np.unique(units[truths])))
    right, units = witnesses
    if len(right):
        share = _resample(lambda weights: {"": weights @ right / weights.sum(axis=1)}, units)[""]
        metrics["true_witnesses"] = _share_estimate(*share, len(np.unique(units)))
    return metrics


def lead_over(trial: "Trial", own: NDArray, other: NDArray) -> Estimate:
    """Return by how much some scores beat others on the same bags: in AUC, or in squared error."""

    def merit(scores: NDArray) -> Callable[[NDArray], NDArray]:
        if trial.classes is None:
            return lambda weights: -weights @ (scores - trial.targets) ** 2 / weights.sum(axis=1)
        judged = np.unique(trial.targets) if trial.positive is None else [trial.positive]
        rankings = [Ranking(trial.targets == code, scores[:, code]) for code in judged]
        return lambda weights: np.mean([r.measure(weights, 0)["auc"] for r in rankings], axis=0)

    first, second = merit(own), merit(other)
    value, draws = _resample(lambda weights: {"": first(weights) - second(weights)}, trial.units)[
        ""
    ]
    return _estimate(value, draws, draws)


def regression_metrics(trial: "Trial", predicted: NDArray) -> dict[str, Estimate]:
    """Judge predicted numbers."""
    measure = partial(_errors, trial.targets - trial.targets.mean(), predicted - trial.targets)
    return {
        name: _estimate(value, draws, draws)
        for name, (value, draws) in _resample(measure, trial.units).items()
    }


def _errors(centred: NDArray, errors: NDArray, weights: NDArray) -> dict[str, NDArray]:
    shares = weights / weights.sum(axis=1, keepdims=True)
    squared = shares @ errors**2
    variance = shares @ centred**2 - (shares @ centred) ** 2
    return {
        "mean_absolute_error": shares @ np.abs(errors),
        "root_mean_squared_error": np.sqrt(squared),
        "r2": 1 - squared / np.where(variance > 0, variance, np.nan),
    }


def _resample(measure: Measure, units: NDArray) -> dict[str, tuple[float, NDArray]]:
    """Return each metric's value, and its values under random weights for the units."""
    random = np.random.default_rng(0)
    at_once = int(np.clip(_WEIGHTS_AT_ONCE // len(units), 1, _RESAMPLES[1]))
    batches = [
        measure(random.standard_exponential((at_once, units.max() + 1))[:, units])
        for _ in range(0, _RESAMPLES[0], at_once)
    ]
    return {
        name: (float(values[0]), np.concatenate([batch[name] for batch in batches]))
        for name, values in measure(np.ones((1, len(units)))).items()
    }


def _share_estimate(value: float, draws: NDArray, n_units: float) -> Estimate:
    """Allow for half a unit more, all wrong or all right, as Jeffreys' interval does.

    Resampling alone would give three detections out of three an interval of 1 to 1.
    """
    if n_units == np.inf:
        return Share(*[round(value, 12)] * 3)
    unseen = np.random.default_rng(1).beta(0.5, n_units, len(draws))
    lower = draws * (1 - unseen)
    return Share(*_estimate(min(value, 1.0), lower, np.minimum(lower + unseen, 1)))


def _estimate(value: float, lower_draws: NDArray, upper_draws: NDArray) -> Estimate:
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile(lower_draws, tail), np.quantile(upper_draws, 1 - tail)
    return Estimate(value, min(float(low), value), max(float(high), value))
