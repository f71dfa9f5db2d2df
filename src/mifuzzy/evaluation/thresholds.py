"""A threshold that holds a false-alarm rate on new bags.

A plain quantile of the negative bags' out-of-fold probabilities is not safe, because each fold's
model has its own calibration and the final model has yet another. Where negative bags barely fire
a rule, their probabilities can differ less from each other than the models' biases do. So each is
first translated to the final model's scale. The fold's training bags, which both models were
fitted on, link the two scales: the k-th highest score of one stands for that of the other.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from mifuzzy.bags import as_bags
from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators.targets import check_weights, one_for_each_bag
from mifuzzy.evaluation.cross_validation import (
    class_scores,
    cross_validate,
    named_positive,
    told_positive,
)
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.rule_data import splittable, subset
from mifuzzy.evaluation.trial import check_rate
from mifuzzy.labels import positive_label
from mifuzzy.runtime.progress import stage

_BELOW_ONE = np.nextafter(1, 0)


@dataclass(frozen=True)
class AlarmThreshold:
    """A threshold on the probability of the positive class.

    Attributes
    ----------
    value : float
    positive : the label of the positive class
    false_alarm_rate, detection_rate : float
        The shares of held-out negative and positive bags that would have raised an alarm.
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
    options are those of `cross_validate`. Bags of weight 0 play no part; the rate counts each of
    the others once.

    Parameters
    ----------
    false_alarm_rate : float
        The share of negative bags that may be predicted positive, such as 0.05.

    Returns
    -------
    The fitted classifier.

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.evaluation import fit_with_false_alarm_rate
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = fit_with_false_alarm_rate(mf.FCMI(random_state=0), bags, y, 0.1, n_folds=2)
    >>> 0 < model.system_.decision.threshold < 1
    True
    """
    if not hasattr(estimator, "with_threshold"):
        raise MifuzzyError(
            f"A {type(estimator).__name__} cannot hold a threshold. Give a rule classifier, or "
            "use alarm_threshold and compare its value with predict_proba yourself."
        )
    shared: dict[str, Any] = {"y": y, "groups": groups}
    if sample_weight is not None:
        X, shared = _without_weightless(X, sample_weight, shared)
    check_false_alarm_rate(false_alarm_rate, shared["y"], named_positive([estimator], pos_label))
    splitting = {"n_folds": n_folds, "random_state": random_state, "n_jobs": n_jobs}
    with stage(0.0, 0.8):
        held_out = cross_validate(estimator, X, pos_label=pos_label, **shared, **splitting)
    with stage(0.8, 1.0):
        given = {name: values for name, values in shared.items() if values is not None}
        model = told_positive(estimator, pos_label).fit(X, **given)
    alarm = alarm_threshold(model, held_out, X, false_alarm_rate)
    return model.with_threshold(alarm.value, alarm.positive)


def _without_weightless(
    X: Any, sample_weight: ArrayLike, per_bag: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """Leave out bags of weight 0, whose labels would otherwise still place the threshold."""
    bags = as_bags(X)
    weights = check_weights(sample_weight, bags)
    kept = np.flatnonzero(weights)
    chosen = {"sample_weight": weights[kept]}
    for name, values in per_bag.items():
        if values is not None:
            checked = one_for_each_bag(values, name, bags)
            chosen[name] = subset(values if hasattr(values, "name") else checked, kept)
    return subset(splittable(X), kept), chosen


def check_false_alarm_rate(false_alarm_rate: float, y: ArrayLike, pos_label: Any = None) -> None:
    """Refuse a rate that these labels cannot support, before any time is spent on fitting.

    Examples
    --------
    >>> from mifuzzy.evaluation import check_false_alarm_rate
    >>> check_false_alarm_rate(0.05, [0] * 19 + [1])
    """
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

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.evaluation import alarm_threshold, cross_validate
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.FCMI(random_state=0).fit(bags, y)
    >>> alarm = alarm_threshold(model, cross_validate(model, bags, y, n_folds=2), bags, 0.1)
    >>> alarm.false_alarm_rate <= 0.1
    True
    """
    trial, data = evaluation.trial, splittable(X)
    if trial.classes is None or evaluation.scores is None or not evaluation.models:
        raise MifuzzyError("A false-alarm rate needs the cross-validation of a classifier.")
    trial.check_bags(as_bags(data))
    label = trial.positive_label
    check_false_alarm_rate(false_alarm_rate, trial.y, label)
    column, is_positive = trial.scored_class, trial.is_positive
    final = class_scores(model, data, trial)[:, column]
    linked = held_out_log_odds(final, evaluation, data, column)
    # A new value exceeds the k-th of n with chance 1 - k / (n + 1), which is Weibull's quantile.
    cut = float(np.quantile(linked[~is_positive], 1 - false_alarm_rate, method="weibull"))
    value, alarms = _threshold_above(cut, final), linked > cut
    return AlarmThreshold(
        value, label, float(alarms[~is_positive].mean()), float(alarms[is_positive].mean())
    )


def held_out_log_odds(final: NDArray, evaluation: Evaluation, X: Any, column: int) -> NDArray:
    """Put each bag's held-out probability of a class on the scale of the final model's, `final`."""
    trial, scores = evaluation.trial, np.asarray(evaluation.scores)
    linked, random = np.empty(len(final)), np.random.default_rng(trial.seed)
    for fold_model, (train, test) in zip(evaluation.models, trial.splits(), strict=True):
        own = class_scores(fold_model, subset(X, train), trial)[:, column]
        linked[test] = _translate(scores[test, column], own, final[train], random)
    return linked


def _translate(held_out: NDArray, own: NDArray, final: NDArray, random: Generator) -> NDArray:
    """Return held-out probabilities as log odds of the final model.

    `own` and `final` are the two models' probabilities for the same training bags. Past their
    ends the scales differ by a shift.
    """
    odds, source, target = _log_odds(held_out), *(np.sort(_log_odds(p)) for p in (own, final))
    inside = odds.clip(source[0], source[-1])
    between = np.interp(inside, source, target)
    # A score that ties with several training bags stands for any one of them.
    first, last = np.searchsorted(source, inside), np.searchsorted(source, inside, side="right")
    tied = target[random.integers(first, np.maximum(last, first + 1))]
    return np.where(last > first, tied, between) + (odds - inside)


def _threshold_above(cut: float, probabilities: NDArray) -> float:
    """Return a short threshold just past some log odds, so that bags tied there stay quiet."""
    is_quiet = _log_odds(probabilities) <= cut
    quiet = float(probabilities[is_quiet].max(initial=0.0))
    if quiet >= 1:
        raise MifuzzyError(
            "The model is certain about too many negative bags for any threshold to hold this "
            "false-alarm rate. Allow a higher rate."
        )
    exact = max(float(expit(cut)), math.nextafter(quiet, 1))
    slack = 0.01 * min(probabilities[~is_quiet].min(initial=1.0) - exact, exact)
    shorter = (float(f"{exact + slack / 2:.{digits}g}") for digits in range(1, 17))
    return next((value for value in shorter if exact <= value <= exact + slack), exact)


def _log_odds(probabilities: NDArray) -> NDArray:
    return logit(np.clip(probabilities, 1e-300, _BELOW_ONE))
