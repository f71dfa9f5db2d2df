"""How well a model that learned from bags' labels finds the instances that are truly positive."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.bags import Bags, as_bags
from mifuzzy.errors import MifuzzyError, counted, first_few, warn
from mifuzzy.evaluation.metrics import instance_metrics
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.rule_data import rules_and_data, splittable, subset
from mifuzzy.evaluation.trial import Trial
from mifuzzy.inference.showing import featured_class
from mifuzzy.labels import match_label, positive_label, settled_positive

UNKNOWN = -1


def true_instances(instance_labels: Any, bags: Bags, trial: Trial) -> NDArray[np.int64] | None:
    """Return each instance's position in the trial's classes, or None if there is no truth."""
    if instance_labels is None:
        return None
    if trial.classes is None:
        raise MifuzzyError("True instance labels need classes, and this model predicts a number.")
    codes = encode_instances(
        instance_labels, bags, trial.classes, trial.targets, trial.positive_label
    )
    if trial.positive is not None and len(trial.classes) == 2:
        stray = (codes == trial.positive) & ~np.repeat(trial.is_positive, bags.sizes)
        if stray.any():  # The sign of labels in another order.
            warn(
                f"Negative bags hold {counted(int(stray.sum()), 'instance')} labelled positive. "
                "Instance labels go bag after bag; a column of a frame with scattered bags is put "
                "in that order by np.asarray(column)[bags.source_rows]."
            )
    return codes


def judge_instances(
    result: Evaluation, X: Any, truth: NDArray | None, model: Any = None
) -> Evaluation:
    """Add the instance metrics of a method that has rules: of its folds' models, or of `model`."""
    if truth is None:
        return result
    trial, X = result.trial, splittable(X)
    bags = as_bags(X)
    tests = [test for _, test in trial.splits()] or [np.arange(len(bags))]
    scores, witnesses = np.zeros(bags.n_instances), np.full(len(bags), -1)
    wanted = trial.positive_label
    for fitted, test in zip(result.models or [model], tests, strict=False):
        system, held_out = rules_and_data(fitted, subset(X, test))
        if system is None or system.decision is None:
            return result
        wanted = system.decision.classes[featured_class(system.decision, wanted)]
        own = system.instance_scores(held_out)[:, system.decision.position(wanted)]
        scores[np.repeat(np.isin(np.arange(len(bags)), test), bags.sizes)] = own
        if hasattr(fitted, "witnesses"):
            witnesses[test] = fitted.witnesses(held_out)
        else:
            witnesses[test] = system.explain(held_out).instance
    classes = np.asarray(trial.classes).tolist()
    code = classes.index(match_label(wanted, classes))
    named = np.where(witnesses < 0, len(classes), truth[bags.offsets[:-1] + witnesses])
    alarms = (trial.targets == code) & (result.predicted == code) & (named != UNKNOWN)
    known = truth != UNKNOWN
    metrics = instance_metrics(
        (truth[known] == code, scores[known], np.repeat(trial.units, bags.sizes)[known]),
        (named[alarms] == code, trial.units[alarms]),
    )
    return replace(result, instance_metrics=metrics)


def encode_instances(
    instance_labels: Any, bags: Bags, classes: NDArray, bag_codes: NDArray, pos_label: Any
) -> NDArray[np.int64]:
    """Return each instance's position in `classes`, or `UNKNOWN`."""
    nested = len(instance_labels) and np.ndim(next(iter(instance_labels)))
    labels = np.concatenate(list(instance_labels)) if nested else np.asarray(instance_labels)
    if len(labels) != bags.n_instances:
        raise MifuzzyError(
            f"There are {len(labels):,} instance labels for {bags.n_instances:,} instances."
        )
    known = classes.tolist()
    codes = np.full(len(labels), UNKNOWN)
    for code, label in enumerate(known):
        codes[labels == label] = code
    are_flags = known != [0, 1] and _are_flags(labels)
    has_positive = pos_label is not None or settled_positive(known) is not None
    if len(known) == 2 and (are_flags or has_positive):
        positive = known.index(positive_label(known, pos_label))
        if are_flags:
            codes = np.select([labels == 1, labels == 0], [positive, 1 - positive], UNKNOWN)
        codes[(codes == UNKNOWN) & np.repeat(bag_codes != positive, bags.sizes)] = 1 - positive
    if len(np.unique(codes[codes != UNKNOWN])) < 2:
        raise MifuzzyError(
            f"The instance labels must include two of the bags' labels, {first_few(known)}, but "
            f"they are {first_few(dict.fromkeys(map(str, labels.tolist())))}."
        )
    return codes


def _are_flags(labels: NDArray) -> bool:
    """Tell booleans, or 0 and 1 beside NaN, which mark the positive class whatever it is called."""
    return labels.dtype.kind in "biuf" and np.unique(labels[labels == labels]).tolist() == [0, 1]
