"""Fitting on some bags and predicting the others."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray
from sklearn import config_context
from sklearn.base import clone, is_regressor
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from mifuzzy.bags import Bags, as_bags, check_finite
from mifuzzy.errors import MifuzzyError, MifuzzyWarning, first_few, warn
from mifuzzy.estimators.base import RuleLearner
from mifuzzy.estimators.targets import check_weights, one_for_each_bag
from mifuzzy.estimators.validation import screened
from mifuzzy.evaluation.instances import judge_instances, true_instances
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.rule_data import (
    in_classes,
    last_step,
    ready_for,
    rules_and_data,
    splittable,
    subset,
)
from mifuzzy.evaluation.trial import Trial
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.runtime.delegation import delegate_for
from mifuzzy.runtime.progress import stage
from mifuzzy.runtime.threads import single_threaded_blas, thread_count

_FEW_VALUES = 10_000
_NO_RULE_FOUND = ".* the same answer"
FITTED_START = (
    "The starting rules (init) were learned from data. If that included these bags, no fold is "
    "really held out, and the figures are too good."
)


def cross_validate(
    estimator: Any,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    n_folds: int = 10,
    pos_label: Any = None,
    false_alarm_rate: float = 0.05,
    instance_labels: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Predict every bag with a copy of the estimator that was fitted without it.

    Parameters
    ----------
    estimator : a scikit-learn classifier or regressor
    X : Bags, list of arrays or frames, or a table
    y : array of shape (n_bags,)
    groups : array of shape (n_bags,), optional
        Bags of one group, such as a patient's slides, stay on one side of every split. The
        estimator gets the groups too, if its `fit` takes them, and intervals resample whole groups.
        By default those of `Bags`. Identical bags stay on one side too, whatever their ids.
    sample_weight : array of shape (n_bags,), optional
        For fitting. The metrics count every bag once.
    n_folds : int
        Folds are stratified, and there are fewer where a class has fewer bags or groups.
    pos_label : optional
        The class to detect. Labels such as 0/1 and yes/no settle it. The estimator is told too, if
        it has a `pos_label` that is not set.
    false_alarm_rate : float
        The rate at which to report detection.
    instance_labels : array of shape (n_instances,), optional
        True labels, as `InstanceMamdani.fit` takes them. The estimator never sees them: they add
        the instance AUC, and how often the named witness is true.
    random_state : int or None
        Deals the folds.
    n_jobs : int, optional
        Folds run at once, on threads unless a joblib backend is active. By default one for each
        core, or one in all for bags that stream from disk.

    Returns
    -------
    Evaluation

    References
    ----------
    D. B. Rubin, "The Bayesian Bootstrap", The Annals of Statistics 9(1), 1981, for the intervals.

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.evaluation import cross_validate
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> result = cross_validate(mf.MIMamdaniClassifier(random_state=0), bags, y, n_folds=3)
    >>> result["auc"].value > 0.9
    True
    """
    X = checked_data([estimator], X, y)
    bags = as_bags(X)
    trial = Trial.describe(
        bags,
        y,
        regression=is_regressor(estimator),
        groups=groups,
        pos_label=named_positive([estimator], pos_label),
        false_alarm_rate=false_alarm_rate,
    ).split(n_folds, random_state)
    per_bag = {} if sample_weight is None else {"sample_weight": check_weights(sample_weight, bags)}
    truth = true_instances(instance_labels, bags, trial)
    learner = told_positive(estimator, pos_label)
    return judge_instances(run_folds(learner, X, trial, n_jobs=n_jobs, per_bag=per_bag), X, truth)


def evaluate_fitted(
    model: Any,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    pos_label: Any = None,
    false_alarm_rate: float = 0.05,
    instance_labels: Any = None,
) -> Evaluation:
    """Judge a fitted classifier or regressor, or a `FuzzySystem`, on new labelled bags.

    The options are those of `cross_validate`. On the bags that the model was fitted on, the
    result is too good.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.evaluation import evaluate_fitted
    >>> old, new = (mf.datasets.make_concept_bags(random_state=seed) for seed in (0, 1))
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(*old)
    >>> evaluate_fitted(model, *new)["accuracy"].value > 0.9
    True
    """
    name, X = name_of(model), splittable(X)
    if isinstance(model, FuzzySystem):
        name, model = model.name or "the model", _SystemAsEstimator(model)
    else:
        check_is_fitted(model)
    classes = getattr(model, "classes_", None)
    if classes is not None and y is not None and len(set(np.ravel(y).tolist())) == 1:
        raise MifuzzyError(
            f"Every label is {str(np.ravel(y)[0])!r}, and the metrics need two classes. To count "
            "the alarms on such data, use predict."
        )
    decision = getattr(getattr(last_step(model), "system_", None), "decision", None)
    bags = as_bags(X)
    trial = Trial.describe(
        bags,
        y,
        regression=classes is None,
        groups=groups,
        pos_label=named_positive([model], pos_label, decision and decision.positive),
        false_alarm_rate=false_alarm_rate,
    )
    if classes is not None:
        trial = _in_classes(trial, np.asarray(classes))
    truth = true_instances(instance_labels, bags, trial)
    return judge_instances(Evaluation(name, trial, *_answers(model, X, trial)), X, truth, model)


class _SystemAsEstimator:
    """Gives a system the names that a fitted estimator has."""

    def __init__(self, system: FuzzySystem) -> None:
        if system.decision is None and len(system.outputs) != 1:
            raise MifuzzyError(f"One y cannot be compared with {len(system.outputs)} outputs.")
        self.system_, self.classes_ = system, system.decision and system.decision.classes
        self.predict = system.evaluate if system.decision is None else system.classify
        self.predict_proba = system.probabilities


def run_folds(
    estimator: Any,
    X: Any,
    trial: Trial,
    *,
    n_jobs: int | None,
    name: str | None = None,
    per_bag: Mapping[str, NDArray] | None = None,
    table_for: Callable[[NDArray], NDArray] | None = None,
) -> Evaluation:
    """Cross-validate on the folds of a trial.

    `per_bag` holds further arguments for `fit`. `table_for` turns the positions of a fold's
    training bags into a row for every bag, which then stands in for `X`.
    """
    name = name or name_of(estimator)
    data = splittable(X)
    bags = as_bags(data)
    if getattr(estimator, "missing", None) == "error" and not bags.streams:
        check_finite(bags.instances, bags)  # A fold would count the rows of its own subset.
    _warn_of_fitted_start(estimator)
    n_workers = _folds_at_once(bags, trial.n_folds, n_jobs, on_table=table_for is not None)
    template = clone(estimator)
    if n_workers > 1:
        _set_where_unset(template, "n_jobs", 1)
    arguments = _fit_arguments(template, trial, per_bag or {})
    splits = list(trial.splits())
    results = []
    with single_threaded_blas(), warnings.catch_warnings():
        # A fold that finds no rule lowers the figures, and says nothing of the user's own model.
        warnings.filterwarnings("ignore", _NO_RULE_FOUND, MifuzzyWarning)
        pending = Parallel(n_workers, prefer="threads", return_as="generator")(
            delayed(_run_fold)(
                clone(template),
                table_for(split[0]) if table_for else data,
                trial,
                arguments,
                *split,
            )
            for split in splits
        )
        for fold in range(len(splits)):
            with stage(fold / len(splits), (fold + 1) / len(splits), f"cross-validating {name}"):
                results.append(next(pending))
        results.extend(pending)  # Nothing is left, but joblib tidies up only once it knows that.
    models, predicted, scores = zip(*results, strict=True)
    order = np.argsort(np.concatenate([test for _, test in splits]))
    joined = None if trial.classes is None else np.concatenate(scores)[order]
    return Evaluation(name, trial, np.concatenate(predicted)[order], joined, models)


def _folds_at_once(bags: Bags, n_folds: int, n_jobs: int | None, on_table: bool) -> int:
    if n_jobs is None and not on_table:
        if bags.streams:
            return 1  # Each fit of large data uses every core by itself.
        if delegate_for(bags, np.inf):
            return n_folds  # A cluster has cores of its own.
    if n_jobs is None and bags.n_instances * bags.n_features < _FEW_VALUES:
        return 1  # Such fits are nearly all Python, so threads would only contend.
    return min(thread_count(n_jobs, np.inf), n_folds)


def checked_data(estimators: list[Any], X: Any, y: Any) -> Any:
    """Return the data to split. Rule learners' columns are read and screened once, on all of it."""
    X = splittable(X)
    if y is None or not all(isinstance(estimator, RuleLearner) for estimator in estimators):
        return X
    bags = as_bags(X)
    return screened(bags, one_for_each_bag(y, "y", bags), any(map(is_regressor, estimators)))


def named_positive(estimators: list[Any], pos_label: Any, otherwise: Any = None) -> Any:
    """Return the positive class that the caller names or, failing that, an estimator's own."""
    own = (getattr(last_step(estimator), "pos_label", None) for estimator in estimators)
    return next((label for label in (pos_label, otherwise, *own) if label is not None), None)


def told_positive(estimator: Any, pos_label: Any) -> Any:
    """Return a copy of an estimator whose rules will describe the positive class, if it can."""
    return _set_where_unset(clone(estimator), "pos_label", pos_label)


def _options_named(estimator: Any, name: str) -> dict[str, Any]:
    """Return the options of that name at any depth, but not scikit-learn's own."""
    options = estimator.get_params()
    return {
        key: value
        for key, value in options.items()
        for owner, _, own in [key.rpartition("__")]
        if own == name and not type(options.get(owner, estimator)).__module__.startswith("sklearn")
    }


def _set_where_unset(estimator: Any, name: str, value: Any) -> Any:
    unset = [key for key, own in _options_named(estimator, name).items() if own is None]
    return estimator.set_params(**dict.fromkeys(unset, value))


def _warn_of_fitted_start(estimator: Any) -> None:
    starts = _options_named(estimator, "init").values()
    if any(getattr(start, "trained", False) for start in starts):
        warn(FITTED_START)


def name_of(estimator: Any) -> str:
    return type(last_step(estimator)).__name__


def class_scores(model: Any, X: Any, trial: Trial) -> NDArray:
    """Return a column for each class of the trial, even one that the model never saw."""
    if hasattr(model, "predict_proba"):
        known, unseen = model.predict_proba(X), 0.0
    else:
        known, unseen = model.decision_function(X), -np.inf
        known = np.column_stack([-known, known]) if known.ndim == 1 else known
    scores = np.full((len(known), len(np.asarray(trial.classes))), unseen)
    scores[:, _codes(np.asarray(model.classes_), trial)] = known
    return scores


def _fit_arguments(estimator: Any, trial: Trial, per_bag: Mapping[str, NDArray]) -> dict[str, Any]:
    """Return the arguments of `fit`, under the names by which they reach the last step."""
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return {f"{name}__{k}": v for k, v in _fit_arguments(last, trial, per_bag).items()}
    splitter = get_routing_for_object(getattr(estimator, "cv", None))
    if splitter.consumes("split", ["groups"]):  # A search on inner folds.
        return {**per_bag, "groups": trial.units}
    takes_groups = trial.groups is not None and has_fit_parameter(estimator, "groups")
    return {**per_bag, "groups": trial.groups} if takes_groups else dict(per_bag)


def _run_fold(
    model: Any, data: Any, trial: Trial, per_bag: dict[str, NDArray], train: NDArray, test: NDArray
) -> tuple[Any, NDArray, NDArray | None]:
    arguments = {name: values[train] for name, values in per_bag.items()}
    with config_context(enable_metadata_routing=False):  # The arguments name their own steps.
        model.fit(subset(data, train), trial.y[train], **arguments)
    held_out = subset(data, test)
    if hasattr(learner := last_step(model), "system_"):
        system = ready_for(learner.system_, rules_and_data(model, held_out)[1])
        if trial.classes is None and system.defuzzifier != "weighted_sum":  # No rule may fire.
            mean = float(trial.targets[train].mean())
            system = system.replace(outputs=[replace(own, default=mean) for own in system.outputs])
        learner.system_ = system
    return model, *_answers(model, held_out, trial)


def _answers(model: Any, X: Any, trial: Trial) -> tuple[NDArray, NDArray | None]:
    """Return the `predicted` and the `scores` of an `Evaluation`."""
    predictions = np.asarray(model.predict(X))
    if trial.classes is None:
        return predictions.ravel(), None
    return _codes(predictions, trial), class_scores(model, X, trial)


def _codes(labels: NDArray, trial: Trial) -> NDArray[np.intp]:
    distinct, inverse = np.unique(labels, return_inverse=True)
    known = np.asarray(trial.classes).tolist()
    return np.array([known.index(label) for label in distinct.tolist()])[inverse]


def _in_classes(trial: Trial, classes: NDArray) -> Trial:
    """Encode the trial by a model's classes, which may differ from those of the data."""
    known, codes = in_classes(np.asarray(trial.classes).tolist(), classes.tolist())
    if codes.min() >= len(classes):
        raise MifuzzyError(f"No label is one of the model's classes, {first_few(classes)}.")
    if len(known) > len(classes):
        classes = np.array(known, dtype=object)
    positive = None if trial.positive is None else int(codes[trial.positive])
    return replace(trial, targets=codes[trial.targets], classes=classes, positive=positive)
