"""Fitting on some bags and predicting the others."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from mifuzzy.bags import Bags, as_bags, check_finite, is_rows
from mifuzzy.errors import MifuzzyError
from mifuzzy.estimators.targets import check_weights
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.trial import Trial
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.labels import match_label
from mifuzzy.runtime.delegation import delegate_for
from mifuzzy.runtime.progress import stage
from mifuzzy.runtime.threads import single_threaded_blas, thread_count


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
    sample_weight : array of shape (n_bags,), optional
        For fitting. The metrics count every bag once.
    n_folds : int
        Folds are stratified, and there are fewer where a class has fewer bags or groups.
    pos_label : optional
        The class to detect. Labels such as 0/1 and yes/no settle it.
    false_alarm_rate : float
        The rate at which to report detection.
    random_state : int or None
        Deals the folds.
    n_jobs : int, optional
        Folds run at once, on threads unless a joblib backend is active. By default one for each
        core, or one in all for bags that stream from disk.

    Returns
    -------
    Evaluation
    """
    bags = as_bags(X)
    trial = Trial.describe(
        bags,
        y,
        regression=is_regressor(estimator),
        groups=groups,
        pos_label=pos_label,
        false_alarm_rate=false_alarm_rate,
    ).split(n_folds, random_state)
    per_bag = {} if sample_weight is None else {"sample_weight": check_weights(sample_weight, bags)}
    return run_folds(estimator, X, trial, n_jobs=n_jobs, per_bag=per_bag)


def evaluate_fitted(
    model: Any,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    pos_label: Any = None,
    false_alarm_rate: float = 0.05,
) -> Evaluation:
    """Judge a fitted classifier or regressor, or a `FuzzySystem`, on new labelled bags.

    The options are those of `cross_validate`. On the bags that the model was fitted on, the
    result is too good.

    Returns
    -------
    Evaluation
    """
    name = name_of(model)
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
    decision = getattr(getattr(_last_step(model), "system_", None), "decision", None)
    trial = Trial.describe(
        as_bags(X),
        y,
        regression=classes is None,
        groups=groups,
        pos_label=decision and decision.positive if pos_label is None else pos_label,
        false_alarm_rate=false_alarm_rate,
    )
    if classes is not None:
        trial = _in_classes(trial, np.asarray(classes))
    return Evaluation(name, trial, *_answers(model, X, trial))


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
) -> Evaluation:
    """Cross-validate on the folds of a trial. `per_bag` holds further arguments for `fit`."""
    name = name or name_of(estimator)
    data = splittable(X)
    bags = as_bags(data)
    if getattr(estimator, "missing", None) == "error" and not bags.streams:
        check_finite(bags.instances, bags)  # A fold would count the rows of its own subset.
    serial = n_jobs is None and bags.streams  # Each fit of large data uses every core by itself.
    n_workers = 1 if serial else min(thread_count(n_jobs, np.inf), trial.n_folds)
    if n_jobs is None and not serial and delegate_for(bags, np.inf):
        n_workers = trial.n_folds  # A cluster has cores of its own.
    template = clone(estimator)
    if n_workers > 1:
        options = template.get_params()
        template.set_params(
            **{key: 1 for key in options if key.split("__")[-1] == "n_jobs" and not options[key]}
        )
    arguments = _fit_arguments(template, trial, per_bag or {})
    splits = list(trial.splits())
    results = []
    with single_threaded_blas():
        pending = Parallel(n_workers, prefer="threads", return_as="generator")(
            delayed(_run_fold)(clone(template), data, trial, arguments, *split) for split in splits
        )
        for fold in range(len(splits)):
            with stage(fold / len(splits), (fold + 1) / len(splits), f"cross-validating {name}"):
                results.append(next(pending))
        results.extend(pending)  # Nothing is left, but joblib tidies up only once it knows that.
    models, predicted, scores = zip(*results, strict=True)
    order = np.argsort(np.concatenate([test for _, test in splits]))
    joined = None if trial.classes is None else np.concatenate(scores)[order]
    return Evaluation(name, trial, np.concatenate(predicted)[order], joined, models)


def splittable(X: Any) -> Any:
    """Return tables as they are, and bags in the form whose subsets are views."""
    return X if is_rows(X) else as_bags(X)


def subset(data: Any, chosen: NDArray) -> Any:
    return data[chosen] if isinstance(data, Bags) else _safe_indexing(data, chosen)


def name_of(estimator: Any) -> str:
    return type(_last_step(estimator)).__name__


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
    prefix, last = "", estimator
    if isinstance(estimator, Pipeline):
        prefix, last = f"{estimator.steps[-1][0]}__", estimator[-1]
    arguments = dict(per_bag)
    if trial.groups is not None and has_fit_parameter(last, "groups"):
        arguments["groups"] = trial.groups
    return {prefix + name: values for name, values in arguments.items()}


def _run_fold(
    model: Any, data: Any, trial: Trial, per_bag: dict[str, NDArray], train: NDArray, test: NDArray
) -> tuple[Any, NDArray, NDArray | None]:
    arguments = {name: values[train] for name, values in per_bag.items()}
    model.fit(subset(data, train), trial.y[train], **arguments)
    return model, *_answers(model, subset(data, test), trial)


def _answers(model: Any, X: Any, trial: Trial) -> tuple[NDArray, NDArray | None]:
    """Return the `predicted` and the `scores` of an `Evaluation`."""
    predictions = np.asarray(model.predict(X))
    if trial.classes is None:
        return predictions.ravel(), None
    return _codes(predictions, trial), class_scores(model, X, trial)


def _last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def _codes(labels: NDArray, trial: Trial) -> NDArray[np.intp]:
    distinct, inverse = np.unique(labels, return_inverse=True)
    known = np.asarray(trial.classes).tolist()
    return np.array([known.index(label) for label in distinct.tolist()])[inverse]


def _in_classes(trial: Trial, classes: NDArray) -> Trial:
    """Encode the trial by a model's classes, which may be more than the data has."""
    known = classes.tolist()
    codes = np.array(
        [known.index(match_label(label, known)) for label in np.asarray(trial.classes)]
    )
    positive = None if trial.positive is None else int(codes[trial.positive])
    return replace(trial, targets=codes[trial.targets], classes=classes, positive=positive)
