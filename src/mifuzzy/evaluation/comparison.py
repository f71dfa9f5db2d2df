"""Learners and baselines side by side, on the same folds."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import zip_longest
from textwrap import wrap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_regressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from mifuzzy.bags import Bags, as_bags
from mifuzzy.errors import MifuzzyError, MifuzzyWarning, counted, suggest
from mifuzzy.evaluation.baselines import InstanceMamdani, NaiveMamdani, encode_instances
from mifuzzy.evaluation.cross_validation import name_of, run_folds
from mifuzzy.evaluation.detectors import detector_baselines, find_features
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.summaries import Summaries, summarize
from mifuzzy.evaluation.trial import Trial
from mifuzzy.runtime.progress import stage

_SHOWN_FEATURES = 5
_BAGS_A_TREE = 1000  # Larger forests would take longer than the learners that they stand beside.
_NAME_WIDTH, _COLUMN_WIDTH = 26, 9


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Evaluations of several methods on the same folds. Index it by a method's name.

    Attributes
    ----------
    learners, baselines : tuple of Evaluation
    features : tuple of Evaluation
        Each feature alone, best first. That order is hindsight: the baseline "best single
        feature" chooses its feature on each training fold.
    """

    learners: tuple[Evaluation, ...]
    baselines: tuple[Evaluation, ...] = ()
    features: tuple[Evaluation, ...] = ()

    @property
    def shown(self) -> tuple[Evaluation, ...]:
        """The learners, the baselines and the first few features, as displays list them."""
        few = [_alone(feature) for feature in self.features[:_SHOWN_FEATURES]]
        return (*self.learners, *self.baselines, *few)

    @property
    def n_unshown(self) -> int:
        """How many single features `shown` leaves out."""
        return len(self.features[_SHOWN_FEATURES:])

    @property
    def curves(self) -> tuple[Evaluation, ...]:
        """The methods whose ROC curves are worth drawing: not the constant guess, which is last."""
        return (*self.learners, *self.baselines[:-1])

    def __iter__(self) -> Iterator[Evaluation]:
        return iter((*self.learners, *self.baselines, *self.features))

    def __getitem__(self, name: str) -> Evaluation:
        for result in self:
            if result.name == name:
                return result
        raise KeyError(f"There is no method {name!r}.{suggest(name, (r.name for r in self))}")

    def to_columns(self) -> dict[str, list]:
        """Return a table with a row for every method: each metric, and the ends of its interval."""
        results = [*self.learners, *self.baselines, *map(_alone, self.features)]
        columns: dict[str, list] = {"method": [result.name for result in results]}
        for metric in results[0].metrics:
            parts = zip(*(result[metric] for result in results), strict=True)
            for suffix, part in zip(("", "_low", "_high"), parts, strict=True):
                columns[metric + suffix] = list(part)
        return columns

    def __repr__(self) -> str:
        titles = [wrap(title, _COLUMN_WIDTH) for title in self.learners[0].titles]
        rows = [["", *line] for line in zip_longest(*titles, fillvalue="")]
        for result in self.shown:
            estimates = result.metrics.values()
            names = [
                *wrap(result.name, _NAME_WIDTH, subsequent_indent="  "),
                *wrap(f"  {result.size}"),
            ]
            cells = ([estimate.value_text, estimate.brief_interval] for estimate in estimates)
            rows += map(list, zip_longest(names, *cells, fillvalue=""))
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
            for name, *cells in rows
        ]
        return "\n".join([self.learners[0].heading, "", *lines, *self._footnote()])

    def _repr_html_(self) -> str:
        first = self.learners[0]
        rows = [("method", "size", *first.titles)]
        rows += [(r.name, r.size, *map(str, r.metrics.values())) for r in self.shown]
        body = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip_longest(["th"], rows, fillvalue="td")
        )
        caption = escape(". ".join([first.heading, *self._footnote()]))
        return f"<table><caption>{caption}</caption>{body}</table>"

    def _footnote(self) -> list[str]:
        if not self.n_unshown:
            return []
        return [f"Of {len(self.features)} single features, these {_SHOWN_FEATURES} did best."]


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
    """
    named, bags = _by_name(estimators), as_bags(X)
    kinds = {is_regressor(estimator) for estimator in named.values()}
    if len(kinds) != 1:
        raise MifuzzyError("Give one or more estimators: all classifiers, or all regressors.")
    trial = Trial.describe(
        bags,
        y,
        regression=kinds.pop(),
        groups=groups,
        pos_label=pos_label,
        false_alarm_rate=false_alarm_rate,
    ).split(n_folds, random_state)
    find_features(bags, geometric_mean)  # Refuse a misspelt name before the long part.
    if baselines and instance_labels is not None and trial.classes is not None:
        encode_instances(instance_labels, bags, trial.classes, trial.targets, trial.positive_label)
    n_steps = len(named) + baselines
    learners = []
    for step, (name, estimator) in enumerate(named.items()):
        with stage(step / n_steps, (step + 1) / n_steps):
            learners.append(run_folds(estimator, X, trial, n_jobs=n_jobs, name=name))
    if not baselines:
        return Comparison(tuple(learners))
    with stage(len(named) / n_steps, 1.0):
        options = {"instance_labels": instance_labels, "geometric_mean": geometric_mean}
        comparison = with_baselines(learners[0], bags, n_jobs=n_jobs, **options)
    return replace(comparison, learners=tuple(learners))


def with_baselines(
    evaluation: Evaluation,
    X: Any,
    *,
    instance_labels: Any = None,
    geometric_mean: Sequence[str] | None = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Cross-validate the baselines on the folds of an earlier cross-validation.

    They are a forest on each bag's least, mean and greatest values, and a constant guess. Classes
    add `NaiveMamdani`; two classes add each single feature and a geometric mean of features.

    Parameters
    ----------
    evaluation : Evaluation
        What `cross_validate` returned for `X`.
    instance_labels : array of shape (n_instances,), optional
        True labels, as `InstanceMamdani.fit` takes them. They add that baseline.
    geometric_mean : list of str, optional
        Features with no negative values, such as detector confidences. By default the best two
        on each training fold, rescaled to 0..1.

    Returns
    -------
    Comparison
    """
    bags, trial = as_bags(X), evaluation.trial
    if trial.folds is None:
        raise MifuzzyError("Baselines need the result of cross_validate on the same bags.")
    trial.check_bags(bags)
    summaries = summarize(bags, n_jobs)
    two_classes = trial.classes is not None and len(trial.classes) == 2
    if geometric_mean and not two_classes:
        raise MifuzzyError("The geometric mean is a baseline for two classes only.")
    detectors, features = (
        detector_baselines(bags, summaries, trial, geometric_mean) if two_classes else ([], [])
    )
    runs = [*_rule_baselines(bags, trial, instance_labels), *_table_baselines(summaries, trial)]
    results = []
    for step, (name, estimator, data, per_bag) in enumerate(runs):
        with stage(step / len(runs), (step + 1) / len(runs)):
            result = run_folds(estimator, data, trial, n_jobs=n_jobs, name=name, per_bag=per_bag)
        results.append(result if data is bags else replace(result, models=()))  # Forests are large.
    *fitted, constant = results
    if constant.scores is not None:  # It ranks nothing, although folds may differ in their guess.
        constant = replace(constant, scores=np.zeros_like(constant.scores))
    return Comparison((evaluation,), (*fitted, *detectors, constant), tuple(features))


_Run = tuple[str, Any, Any, dict[str, NDArray]]


def _rule_baselines(bags: Bags, trial: Trial, instance_labels: Any) -> Iterator[_Run]:
    if trial.classes is None:
        return
    positive = trial.positive_label
    options: dict[str, Any] = {"pos_label": positive, "random_state": trial.seed}
    if instance_labels is not None:
        codes = encode_instances(instance_labels, bags, trial.classes, trial.targets, positive)
        _warn_of_stray_positives(codes, bags, trial)
        labels = np.array([*trial.classes.tolist(), None], dtype=object)[codes]
        by_bag = np.fromiter(np.split(labels, bags.offsets[1:-1]), dtype=object)
        yield (
            "Mamdani, instance labels",
            InstanceMamdani(**options),
            bags,
            {"instance_labels": by_bag},
        )
    yield (
        "naive Mamdani" if trial.on_bags else "rules from clusters",
        NaiveMamdani(**options),
        bags,
        {},
    )


def _warn_of_stray_positives(codes: NDArray, bags: Bags, trial: Trial) -> None:
    """Positive instances in negative bags are the sign of labels in another order."""
    if trial.positive is None or len(np.asarray(trial.classes)) > 2:
        return
    count = int(np.sum((codes == trial.positive) & ~np.repeat(trial.is_positive, bags.sizes)))
    if count:
        warnings.warn(
            f"Negative bags hold {counted(count, 'instance')} labelled positive. Instance labels "
            "go bag after bag; a column of a frame with scattered bags is put in that order by "
            "np.asarray(column)[bags.source_rows].",
            MifuzzyWarning,
            stacklevel=2,
        )


def _table_baselines(summaries: Summaries, trial: Trial) -> Iterator[_Run]:
    table = np.hstack(summaries) if trial.on_bags else summaries.mean
    # Trees work in single precision, which would lose a small spread about a large mean.
    table = table - np.nan_to_num(np.fmin.reduce(table))
    limit = _BAGS_A_TREE if len(table) > 2 * _BAGS_A_TREE else None
    options = {"max_samples": limit, "random_state": trial.seed}
    name = "forest on bag summaries" if trial.on_bags else "forest"
    if trial.classes is None:
        yield name, RandomForestRegressor(max_features=1 / 3, **options), table, {}
        yield "the mean", DummyRegressor(), table, {}
    else:
        yield name, RandomForestClassifier(**options), table, {}
        yield "the commonest class", DummyClassifier(strategy="most_frequent"), table, {}


def _by_name(estimators: Any) -> dict[str, Any]:
    if isinstance(estimators, Mapping):
        return {str(name): estimator for name, estimator in estimators.items()}
    named, seen = {}, Counter[str]()
    for estimator in estimators if isinstance(estimators, list | tuple) else [estimators]:
        name = name_of(estimator)
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} {seen[name]}"] = estimator
    return named


def _alone(feature: Evaluation) -> Evaluation:
    return replace(feature, name=f"{feature.name} alone")
