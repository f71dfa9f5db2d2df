"""One method's predictions for bags that it was not fitted on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
from mifuzzy.evaluation.trial import Trial

_TITLES = {"auc": "AUC", "r2": "R2"}


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """One method's predictions for bags that it was not fitted on, and the metrics of them.

    ``evaluation["auc"]`` is an `Estimate`; `metrics` holds them all.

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
    """

    name: str
    trial: Trial
    predicted: NDArray
    scores: NDArray | None = None
    models: tuple[Any, ...] = ()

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
        return classification_metrics(self.trial, self.scores, self.predicted)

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
            return Ranking(self.trial.is_positive, self.scores[:, self.trial.scored_class]).roc()
        curves = [Ranking(self.trial.targets == c, self.scores[:, c]).roc() for c in present]
        grid = np.linspace(0, 1, 501)
        mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
        return np.append(0, grid), np.append(0, mean)

    @cached_property
    def roc_area(self) -> float:
        """The area under `roc`, which is quicker to find than all of `metrics`."""
        false_alarms, detections = self.roc()
        return float(np.trapezoid(detections, false_alarms))

    def __getitem__(self, metric: str) -> Estimate:
        if metric not in self.metrics:
            raise KeyError(f"There is no metric {metric!r}, only {first_few(self.metrics)}.")
        return self.metrics[metric]

    def __repr__(self) -> str:
        width = max(map(len, self.titles))
        lines = [
            f"  {title:{width}}  {estimate}"
            for title, estimate in zip(self.titles, self.metrics.values(), strict=True)
        ]
        return "\n".join([f"{self.name}: {self.heading}", *lines])
