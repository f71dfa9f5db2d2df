"""A threshold that holds a false-alarm rate on new bags.

The plain way is a quantile of the out-of-fold probabilities of the negative bags. It fails because
each fold's model has its own calibration and the final model has yet another: where negative bags
barely fire a rule, their probabilities differ less from each other than the models' biases do, and
the rate comes out as 0 or 1. So each probability is first turned into its standing among the
training bags of the model that gave it. Standings mean the same for every model, and the held-out
ones show how much higher new negative bags stand than those that a model was fitted on.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit
from sklearn.base import clone

from mifuzzy.errors import MifuzzyError
from mifuzzy.evaluation.cross_validation import class_scores, cross_validate, splittable, subset
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.trial import check_rate
from mifuzzy.labels import positive_label
from mifuzzy.learning.progress import stage

_BELOW_ONE = np.nextafter(1, 0)


@dataclass(frozen=True)
class AlarmThreshold:
    """A threshold on the probability of the positive class.

    Attributes
    ----------
    value : float
    positive : the label of the positive class
    false_alarm_rate, detection_rate : float
        The shares of held-out negative and positive bags that raised an alarm at this standing.
    """

    value: float
    positive: Any
    false_alarm_rate: float
    detection_rate: float

    def __str__(self) -> str:
        return (
            f"Alarm when the probability of {str(self.positive)!r} is at least {self.value!r}. "
            f"Out of fold, that gave {self.false_alarm_rate:.1%} false alarms "
            f"and {self.detection_rate:.1%} detection."
        )


def fit_with_false_alarm_rate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    false_alarm_rate: float,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Any = None,
    n_folds: int = 5,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Any:
    """Fit a copy of a rule classifier, with a threshold that holds a false-alarm rate on new bags.

    The threshold is part of the model's `system_`, so `predict` uses it and `save` keeps it. The
    options are those of `cross_validate`.

    Parameters
    ----------
    false_alarm_rate : float
        The share of negative bags that may be predicted positive, such as 0.05.

    Returns
    -------
    The fitted classifier.
    """
    if not hasattr(estimator, "with_threshold"):
        raise MifuzzyError(
            f"A {type(estimator).__name__} cannot hold a threshold. Give a rule classifier, or "
            "use alarm_threshold and compare its value with predict_proba yourself."
        )
    check_false_alarm_rate(false_alarm_rate, y, pos_label)
    shared: dict[str, Any] = {"groups": groups, "sample_weight": sample_weight}
    splitting = {"n_folds": n_folds, "random_state": random_state, "n_jobs": n_jobs}
    with stage(0.0, 0.8):
        held_out = cross_validate(estimator, X, y, pos_label=pos_label, **shared, **splitting)
    with stage(0.8, 1.0):
        given = {name: values for name, values in shared.items() if values is not None}
        model = clone(estimator).fit(X, y, **given)
    alarm = alarm_threshold(model, held_out, X, false_alarm_rate)
    return model.with_threshold(alarm.value, alarm.positive)


def check_false_alarm_rate(false_alarm_rate: float, y: ArrayLike, pos_label: Any = None) -> None:
    """Refuse a rate that these labels cannot support, before any time is spent on fitting."""
    check_rate(false_alarm_rate)
    labels = np.asarray(y).ravel()
    n_negative = int(np.sum(labels != positive_label(dict.fromkeys(labels.tolist()), pos_label)))
    needed = math.ceil(1 / false_alarm_rate - 1 - 1e-9)
    if n_negative < needed:
        raise MifuzzyError(
            f"A false-alarm rate of {false_alarm_rate:g} needs at least {needed:,} negative bags "
            f"to set it from, and there are {n_negative:,}. Add some, or allow a higher rate."
        )


def alarm_threshold(
    model: Any, evaluation: Evaluation, X: Any, false_alarm_rate: float
) -> AlarmThreshold:
    """Find the threshold for a final model from the cross-validation of the same estimator.

    Parameters
    ----------
    model : a classifier with `predict_proba`, fitted on all of `X`
    evaluation : Evaluation
        What `cross_validate` returned for the same estimator and data.
    X : the data
    false_alarm_rate : float

    Returns
    -------
    AlarmThreshold
        Give its `value` and `positive` to the model's `with_threshold`.
    """
    trial, data = evaluation.trial, splittable(X)
    if trial.classes is None or evaluation.scores is None or not evaluation.models:
        raise MifuzzyError("A false-alarm rate needs the cross-validation of a classifier.")
    label = trial.positive_label
    check_false_alarm_rate(false_alarm_rate, trial.y, label)
    is_positive = trial.is_positive

    def scale(fitted: Any, train: NDArray) -> _Standings:
        probabilities = class_scores(fitted, subset(data, train), trial)[:, trial.scored_class]
        return _Standings(probabilities, is_positive[train])

    held_out = evaluation.scores[:, trial.scored_class]
    splits = zip(evaluation.models, trial.splits(), strict=True)
    folds = [(scale(fold_model, train), test) for fold_model, (train, test) in splits]
    random = np.random.default_rng(trial.seed)
    standings = [fold.of(held_out[test[~is_positive[test]]], random) for fold, test in folds]
    # A new value exceeds the k-th of n with chance 1 - k / (n + 1), which is Weibull's quantile.
    cut = float(np.quantile(np.concatenate(standings), 1 - false_alarm_rate, method="weibull"))
    value = scale(model, np.arange(len(is_positive))).threshold_above(cut)
    if value > 1:
        raise MifuzzyError(
            "The model is certain about too many negative bags for any threshold to hold this "
            "false-alarm rate. Allow a higher rate."
        )
    alarms = np.empty(len(held_out), dtype=bool)
    for fold, test in folds:
        alarms[test] = held_out[test] >= fold.threshold_above(cut)
    return AlarmThreshold(
        value, label, float(alarms[~is_positive].mean()), float(alarms[is_positive].mean())
    )


class _Standings:
    """A scale for one model's probabilities, set by its training bags.

    The negative bags run from 0 to 1 by rank, and the typical positive bag stands at 2. Between
    these marks, and past them, the scale is linear in the log odds.
    """

    def __init__(self, probabilities: NDArray, is_positive: NDArray[np.bool_]) -> None:
        self._negatives = np.sort(probabilities[~is_positive])
        odds = _log_odds(self._negatives)
        above = probabilities[is_positive & (probabilities > self._negatives[-1])]
        gap = max(float(np.median(_log_odds(above)) - odds[-1]), 1e-9) if len(above) else 1.0
        far = 2000.0  # Past the log odds of any float.
        self._odds = np.append(odds, odds[-1] + far)
        ranks = np.arange(1, len(odds)) / (len(odds) + 1)
        self._marks = np.concatenate([ranks, [1, 1 + far / gap]])

    def of(self, probabilities: NDArray, random: np.random.Generator) -> NDArray:
        """Return standings. One that ties with several training bags is drawn from among theirs."""
        odds = _log_odds(probabilities)
        highest = np.interp(odds, self._odds, self._marks, left=0)
        lowest = np.minimum(self._marks[np.searchsorted(self._odds, odds)], highest)
        return random.uniform(lowest, highest)

    def threshold_above(self, standing: float) -> float:
        """Return a short threshold that passes what stands higher, but no tie with the rest."""
        n_quiet = np.searchsorted(self._marks, standing, side="right")
        quiet = self._negatives[:n_quiet].max(initial=0.0)
        if quiet >= 1:
            return math.inf
        exact = float(expit(np.interp(standing, self._marks, self._odds)))
        exact = min(max(exact, float(np.nextafter(quiet, 1))), 1.0)
        louder = self._negatives[self._negatives >= exact].min(initial=1.0)
        slack = 0.01 * min(louder - exact, exact)
        shorter = (float(f"{exact + slack / 2:.{digits}g}") for digits in range(1, 17))
        return next((value for value in shorter if exact <= value <= exact + slack), exact)


def _log_odds(probabilities: NDArray) -> NDArray:
    return logit(np.clip(probabilities, 1e-300, _BELOW_ONE))
