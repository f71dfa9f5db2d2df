"""Learners and baselines side by side, on the same folds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mifuzzy.bags import Bags, as_bags
from mifuzzy.errors import MifuzzyError
from mifuzzy.evaluation.baselines import InstanceMamdani, NaiveMamdani
from mifuzzy.evaluation.comparison import TOLD_THE_TRUTH, Comparison
from mifuzzy.evaluation.cross_validation import (
    checked_data,
    name_of,
    named_positive,
    run_folds,
    told_positive,
)
from mifuzzy.evaluation.detectors import detector_baselines, find_features
from mifuzzy.evaluation.instances import judge_instances, true_instances
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.summaries import Summaries, summarize
from mifuzzy.evaluation.trial import Trial
from mifuzzy.runtime.progress import stage

_BAGS_A_TREE = 1000  # Larger forests would take longer than the learners that they stand beside.


def compare(
    estimators: Any,
    X: Any,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    n_folds: int = 10,
    pos_label: Any = None,
    false_alarm_rate: float = 0.05,
    baselines: bool = True,
    instance_labels: Any = None,
    geometric_mean: Sequence[str] | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate estimators beside the baselines, all on the same folds.

    The options not listed here are those of `cross_validate`.

    Parameters
    ----------
    estimators : an estimator, a list of them, or a dict of them by name
    baselines : bool
        Whether to add the baselines of `with_baselines`.
    instance_labels, geometric_mean : optional
        As for `with_baselines`.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.evaluation import compare
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> table = compare(mf.MIMamdaniClassifier(random_state=0), bags, y, n_folds=2)
    >>> table["MIMamdaniClassifier"].roc_area > table["best single feature"].roc_area
    True
    """
    named = _by_name(estimators)
    X = checked_data(list(named.values()), X, y)
    bags = as_bags(X)
    kinds = {is_regressor(estimator) for estimator in named.values()}
    if len(kinds) != 1:
        raise MifuzzyError("Give one or more estimators: all classifiers, or all regressors.")
    trial = Trial.describe(
        bags,
        y,
        regression=kinds.pop(),
        groups=groups,
        pos_label=named_positive(list(named.values()), pos_label),
        false_alarm_rate=false_alarm_rate,
    ).split(n_folds, random_state)
    find_features(bags, geometric_mean)  # Refuse a misspelt name before the long part.
    truth = true_instances(instance_labels, bags, trial)
    n_steps = len(named) + baselines
    learners = []
    for step, (name, estimator) in enumerate(named.items()):
        with stage(step / n_steps, (step + 1) / n_steps):
            learner = told_positive(estimator, pos_label)
            result = run_folds(learner, X, trial, n_jobs=n_jobs, name=name)
            learners.append(judge_instances(result, X, truth))
    if not baselines:
        return Comparison(tuple(learners))
    with stage(len(named) / n_steps, 1.0):
        return Comparison(tuple(learners), *_baselines(bags, trial, truth, geometric_mean, n_jobs))


def with_baselines(
    evaluation: Evaluation,
    X: Any,
    *,
    instance_labels: Any = None,
    geometric_mean: Sequence[str] | None = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate the baselines on the folds of an earlier cross-validation.

    They are a forest on each bag's least, mean and greatest values, a linear model on its means,
    and a constant guess. Classes add `NaiveMamdani`; two classes add each single feature and a
    geometric mean of features.

    Parameters
    ----------
    evaluation : Evaluation
        What `cross_validate` returned for `X`.
    instance_labels : array of shape (n_instances,), optional
        True labels, as `InstanceMamdani.fit` takes them. They add that baseline, and the
        instance metrics of every method that has rules.
    geometric_mean : list of str, optional
        Features with no negative values, such as detector confidences. By default the best two
        on each training fold, rescaled to 0..1.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.evaluation import with_baselines
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> result = mf.evaluation.cross_validate(mf.FCMI(random_state=0), bags, y, n_folds=2)
    >>> with_baselines(result, bags)["the commonest class"]["auc"].value
    0.5
    """
    bags, trial = as_bags(X), evaluation.trial
    if trial.folds is None:
        raise MifuzzyError("Baselines need the result of cross_validate on the same bags.")
    trial.check_bags(bags)
    truth = true_instances(instance_labels, bags, trial)
    learner = evaluation if evaluation.instance_metrics else judge_instances(evaluation, X, truth)
    return Comparison((learner,), *_baselines(bags, trial, truth, geometric_mean, n_jobs))


def _baselines(
    bags: Bags, trial: Trial, truth: NDArray | None, geometric_mean: Any, n_jobs: int | None
) -> tuple[tuple[Evaluation, ...], tuple[Evaluation, ...]]:
    """Return the baselines, with the constant guess last, and the single features."""
    summaries = summarize(bags, n_jobs)
    two_classes = trial.classes is not None and len(trial.classes) == 2
    if geometric_mean and not two_classes:
        raise MifuzzyError("The geometric mean is a baseline for two classes only.")
    detectors, features = (
        detector_baselines(bags, summaries, trial, geometric_mean) if two_classes else ([], [])
    )
    runs = [*_rule_baselines(bags, trial, truth), *_table_baselines(summaries, trial)]
    results = []
    for step, (name, estimator, options) in enumerate(runs):
        with stage(step / len(runs), (step + 1) / len(runs)):
            result = run_folds(estimator, bags, trial, n_jobs=n_jobs, name=name, **options)
        if "table_for" in options:
            results.append(replace(result, models=()))  # Forests are large.
        else:
            results.append(judge_instances(result, bags, truth))
    *fitted, constant = results
    return (*fitted, *detectors, constant), tuple(features)


_Run = tuple[str, Any, dict[str, Any]]


def _rule_baselines(bags: Bags, trial: Trial, truth: NDArray | None) -> Iterator[_Run]:
    if trial.classes is None:
        return
    options: dict[str, Any] = {"pos_label": trial.positive_label, "random_state": trial.seed}
    if truth is not None:
        labels = np.array([*trial.classes.tolist(), None], dtype=object)[truth]
        by_bag = np.fromiter(np.split(labels, bags.offsets[1:-1]), dtype=object)
        yield TOLD_THE_TRUTH, InstanceMamdani(**options), {"per_bag": {"instance_labels": by_bag}}
    yield "naive Mamdani" if trial.on_bags else "rules from clusters", NaiveMamdani(**options), {}


def _table_baselines(summaries: Summaries, trial: Trial) -> Iterator[_Run]:
    wide = {"table_for": lambda train: summaries.rated(trial, train).table(extremes=True)}
    means = {"table_for": lambda train: summaries.rated(trial, train).table(extremes=False)}
    blank = {"table_for": lambda _: np.zeros((len(trial.targets), 1))}
    limit = _BAGS_A_TREE if len(trial.targets) > 2 * _BAGS_A_TREE else None
    options = {"max_samples": limit, "random_state": trial.seed}
    forest = "forest on bag summaries" if trial.on_bags else "forest"
    on_means = " on bag means" * trial.on_bags
    scaled = SimpleImputer(keep_empty_features=True), StandardScaler()
    if trial.classes is None:
        yield forest, RandomForestRegressor(max_features=1 / 3, **options), wide
        yield f"ridge regression{on_means}", make_pipeline(*scaled, RidgeCV()), means
        yield "the mean", DummyRegressor(), blank
    else:
        logistic = make_pipeline(*scaled, LogisticRegression(max_iter=1000))
        yield forest, RandomForestClassifier(**options), wide
        yield f"logistic regression{on_means}", logistic, means
        yield "the commonest class", DummyClassifier(strategy="most_frequent"), blank


def _by_name(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        return {str(name): estimator for name, estimator in estimators.items()}
    named, seen = {}, Counter[str]()
    for estimator in estimators if isinstance(estimators, list | tuple) else [estimators]:
        name = name_of(estimator)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} {seen[name]}"] = estimator
    return named
