"""One method's predictions for bags that it was not fitted on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.errors import MifuzzyError, counted, first_few
from mifuzzy.evaluation.metrics import (
    CONFIDENCE,
    Estimate,
    Ranking,
    classification_metrics,
    regression_metrics,
)
from mifuzzy.evaluation.tables import aligned

if TYPE_CHECKING:
    from mifuzzy.evaluation.trial import Trial

_TITLES = {"auc": "AUC", "r2": "R2", "instance_auc": "instance AUC"}
_FEW_GROUPS = 12
_MOST_BINS, _BAGS_A_BIN = 10, 20


class Calibration(NamedTuple):
    """Bags in bins of rising probability: how many, their mean probability, and the true share."""

    counts: NDArray
    predicted: NDArray
    observed: NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """One method's predictions for bags that it was not fitted on, and the metrics of them.

    ``evaluation["auc"]`` is an `Estimate`; `metrics` and `instance_metrics` hold them all.

    Attributes
    ----------
    name : str
    trial : Trial
        The right answers and the folds.
    predicted : array of shape (n_bags,)
        Class codes or numbers. `predictions` has them in the user's labels.
    scores : array of shape (n_bags, n_classes), or None for regression
        Probabilities, where the method gives them; otherwise any score that rises with the class.
    models : tuple
        The model fitted for each fold.
    instance_metrics : dict of Estimate
        Where the instances' true labels were given: `instance_auc`, and `true_witnesses`, which is
        the share of rightly detected bags whose named instance is truly positive.
    """

    name: str
    trial: "Trial"
    predicted: NDArray
    scores: NDArray | None = None
    models: tuple[Any, ...] = ()
    instance_metrics: dict[str, Estimate] = field(default_factory=dict)

    @property
    def predictions(self) -> NDArray:
        """The prediction for each bag, in the user's labels."""
        return self.trial.decode(self.predicted)

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        """The metrics of all folds' predictions together.

        For classes: `auc`, `accuracy`, `balanced_accuracy`, `average_precision` and, where a class
        is positive, `detection` at the trial's false-alarm rate. Without a positive class, `auc`
        and `average_precision` are means over the classes, each against the rest.
        For numbers: `mean_absolute_error`, `root_mean_squared_error` and `r2`.
        """
        if self.scores is None:
            return regression_metrics(self.trial, self.predicted)
        return classification_metrics(self.trial, self.ranked, self.predicted)

    @cached_property
    def ranked(self) -> NDArray:
        """What the bags are ranked by. A constant ranks nothing, though folds may differ in it."""
        if self.scores is None:
            return self.predicted
        tests = [test for _, test in self.trial.splits()]
        constant = all((self.scores[test] == self.scores[test[0]]).all() for test in tests)
        mixed = any(np.ptp(self.trial.targets[test]) for test in tests)
        return np.zeros_like(self.scores) if constant and mixed else self.scores

    @property
    def heading(self) -> str:
        """What was measured, to go above a table of metrics."""
        return f"{self.trial}, with {CONFIDENCE:.0%} intervals"

    @property
    def titles(self) -> list[str]:
        """What to call each of `metrics`."""
        rate = f"{100 * self.trial.false_alarm_rate:g}%"
        titles = {**_TITLES, "detection": f"detection at {rate} false alarms"}
        return [titles.get(name, name.replace("_", " ")) for name in self.metrics]

    @property
    def instance_figures(self) -> list[tuple[str, Estimate]]:
        """Each of `instance_metrics`, after its title."""
        named = self.instance_metrics.items()
        return [(_TITLES.get(name, name.replace("_", " ")), value) for name, value in named]

    @property
    def size(self) -> str:
        """The mean numbers of rules and conditions over the folds, for a method that has rules."""
        bases = [model.system_.rules for model in self.models if hasattr(model, "system_")]
        if not bases:
            return ""
        rules = round(sum(map(len, bases)) / len(bases))
        conditions = round(
            sum(len(rule.conditions) for base in bases for rule in base) / len(bases)
        )
        return f"{counted(rules, 'rule')}, {counted(conditions, 'condition')}"

    def alarm_rates(self) -> tuple[float, float]:
        """Return the shares of negative and of positive bags that were predicted positive."""
        if self.trial.positive is None:
            raise MifuzzyError("Alarms need a positive class: name it with pos_label (--positive).")
        alarms, is_positive = self.predicted == self.trial.positive, self.trial.is_positive
        return float(alarms[~is_positive].mean()), float(alarms[is_positive].mean())

    def roc(self) -> tuple[NDArray, NDArray]:
        """Return the false-alarm rates and the detection rates along the ROC curve.

        Without a positive class, it is the mean of the curves of each class against the rest,
        or for two classes the curve of the last.
        """
        if self.scores is None:
            raise MifuzzyError("A ROC curve needs classes, and this model predicts numbers.")
        present = np.unique(self.trial.targets)
        if self.trial.positive is not None or len(present) == 2:
            return Ranking(self.trial.is_positive, self.ranked[:, self.trial.scored_class]).roc()
        curves = [Ranking(self.trial.targets == c, self.ranked[:, c]).roc() for c in present]
        grid = np.linspace(0, 1, 501)
        mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
        return np.append(0, grid), np.append(0, mean)

    @cached_property
    def roc_area(self) -> float:
        """The area under `roc`, which is quicker to find than all of `metrics`."""
        false_alarms, detections = self.roc()
        return float(np.trapezoid(detections, false_alarms))

    def calibration(self) -> Calibration | None:
        """Set the probabilities against what happened. None if the scores are no probabilities.

        They are those of the positive class or, among several classes, of each prediction.
        """
        claims = self._claims()
        if claims is None:
            return None
        n_bins = int(np.clip(len(claims[0]) // _BAGS_A_BIN, 2, _MOST_BINS))
        edges = np.quantile(claims[0], np.arange(1, n_bins) / n_bins)
        bins = np.unique(np.searchsorted(edges, claims[0]), return_inverse=True)[1]
        counts = np.bincount(bins)
        return Calibration(counts, *(np.bincount(bins, values) / counts for values in claims))

    def by_group(self) -> dict[str, list]:
        """Return a table with a row for each group: its own figures, and its calibration.

        A pooled figure can hide a site where every probability is too low. For classes the columns
        are `auc`, `accuracy`, `observed` (the true share) and `predicted` (the mean probability),
        as in `calibration`. For numbers they are `mean_absolute_error` and the two means.
        """
        trial, claims = self.trial, self._claims()
        if trial.groups is None or trial.group_names is None:
            raise MifuzzyError("These bags have no groups: give groups (--group).")
        counts = np.bincount(trial.groups)
        table = {"group": trial.group_names.tolist(), f"{trial.noun}s": counts.tolist()}
        each: dict[str, NDArray] = {}
        if self.scores is None:
            each["mean_absolute_error"] = np.abs(self.predicted - trial.targets)
            claims = self.predicted, trial.targets
        else:
            members = np.split(np.argsort(trial.groups, kind="stable"), np.cumsum(counts)[:-1])
            table["auc"] = [self._auc_of(chosen) for chosen in members]
            each["accuracy"] = self.predicted == trial.targets
        if claims is not None:
            each |= {"observed": claims[1], "predicted": claims[0]}
        means = {name: np.bincount(trial.groups, values) / counts for name, values in each.items()}
        return table | {name: values.tolist() for name, values in means.items()}

    def group_rows(self) -> list[list[str]]:
        """Return `by_group` as text under its titles, or nothing unless the groups are few."""
        trial = self.trial
        if trial.group_names is None or not 1 < len(trial.group_names) <= _FEW_GROUPS:
            return []
        titles = {"observed": "true mean", "predicted": "mean prediction"}
        if trial.classes is not None:
            subject = "right" if self._of_predictions else f"of {trial.classes[trial.scored_class]}"
            titles = {"observed": f"share {subject}", "predicted": "mean probability"}
        table, shape = self.by_group(), "{:.4g}" if trial.classes is None else "{:.2f}"
        rows = [[(_TITLES | titles).get(name, name.replace("_", " ")) for name in table]]
        for name, count, *values in zip(*table.values(), strict=True):
            cells = ("-" if np.isnan(value) else shape.format(value) for value in values)
            rows.append([str(name), f"{count:,}", *cells])
        return rows

    @property
    def _of_predictions(self) -> bool:
        return self.trial.positive is None and len(np.asarray(self.trial.classes)) > 2

    def _claims(self) -> tuple[NDArray, NDArray] | None:
        """Return a probability for each bag, and whether it came true."""
        if self.scores is None or self.scores.min() < 0 or not np.allclose(self.scores.sum(1), 1):
            return None
        claimed = self.predicted if self._of_predictions else self.trial.scored_class
        return self.scores[np.arange(len(self.scores)), claimed], self.trial.targets == claimed

    def _auc_of(self, chosen: NDArray) -> float:
        targets = self.trial.targets[chosen]
        judged = np.unique(targets) if self._of_predictions else [self.trial.scored_class]
        curves = [
            Ranking(targets == code, self.ranked[chosen, code]).roc()
            for code in judged
            if 0 < np.sum(targets == code) < len(targets)
        ]
        return float(np.mean([np.trapezoid(y, x) for x, y in curves])) if curves else np.nan

    def __getitem__(self, metric: str) -> Estimate:
        known = self.metrics | self.instance_metrics
        if metric not in known:
            raise KeyError(f"There is no metric {metric!r}, only {first_few(known, 7)}.")
        return known[metric]

    def __repr__(self) -> str:
        figures = [*zip(self.titles, self.metrics.values(), strict=True), *self.instance_figures]
        width = max(len(title) for title, _ in figures)
        lines = [f"  {title:{width}}  {estimate}" for title, estimate in figures]
        if groups := aligned(self.group_rows(), indent="  "):
            lines += ["", *groups]
        return "\n".join([f"{self.name}: {self.heading}", *lines])
