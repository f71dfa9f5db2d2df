"""Can I trust it: the model against baselines, its calibration and its results by group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mifuzzy.evaluation.comparison import TOLD_THE_TRUTH, Comparison
from mifuzzy.evaluation.conditions import percent
from mifuzzy.evaluation.results import Evaluation
from mifuzzy.evaluation.verdicts import against_baselines, verdict
from mifuzzy.report.charts import Span, places, span_of, ticks

_N_STYLES = 8  # Of curves, in the style sheet.
_MOST_DOTS = 2000
_METRICS = {
    "auc": "How well it ranks: the chance that a {noun} of a class scores higher for it than one "
    "of another class. 1 is perfect, and 0.5 is guessing.",
    "accuracy": "The share of {noun}s that got the right class, taking the most probable one.",
    "balanced_accuracy": "The same, with each class counting equally however rare it is.",
    "average_precision": "The share of alarms that are real, averaged from the strictest "
    "threshold to the loosest.",
    "detection": "The share of positive {noun}s that it finds if that share of the others may "
    "raise a false alarm.",
    "mean_absolute_error": "How far a prediction is from the true value, on average.",
    "root_mean_squared_error": "The same, with large errors counting for more.",
    "r2": "The share of the variation that it explains. 1 is perfect, and 0 is guessing the mean.",
}
_BASELINES = {  # By the start of their names.
    TOLD_THE_TRUTH: "rules that were told each instance's true label",
    "naive Mamdani": "rules that assume every instance has its bag's label",
    "rules from clusters": "simple rules, one for each cluster of rows",
    "forest": "a standard method that gives no rules",
    "logistic": "a weighted sum of the features",
    "ridge": "a weighted sum of the features",
    "geometric mean": "the product of a few features",
    "best single": "one feature and one cut-off",
    "the ": "the same guess every time",
}


def describe_trust(comparison: Comparison) -> dict[str, Any]:
    """Return what the template shows of a comparison."""
    first = comparison.learners[0]
    meanings = [_METRICS[name].format(noun=first.trial.noun) for name in first.metrics]
    return {
        "plainly": _plainly(first),
        "verdict": verdict(first),
        "standing": against_baselines(comparison),
        "held_out": first.trial.folds is not None,
        "terms": list(zip(first.titles, meanings, strict=True)),
        "methods": [
            {"result": result, "is_learner": True, "about": _size(result)}
            for result in comparison.learners
        ]
        + [
            {"result": result, "is_learner": False, "about": _about(result)}
            for result in comparison.baselines
        ],
        "features": comparison.features,
        "instances": comparison.instance_rows(),
        "groups": first.group_rows(),
        "roc": None if first.scores is None else _roc_chart(comparison),
        "calibration": _calibration_chart(first),
        "scatter": _scatter(first) if first.scores is None else None,
    }


def _plainly(result: Evaluation) -> str:
    noun = result.trial.noun
    which = f"these {noun}s" if result.trial.folds is None else f"{noun}s that it had not seen"
    if result.scores is None:
        return f"On {which}, it is off by {result['mean_absolute_error'].value_text} on average."
    guess = np.bincount(result.trial.targets).max() / len(result.trial.targets)
    return (
        f"On {which}, its most probable class is right {percent(result['accuracy'].value)} of the "
        f"time, against {percent(guess)} for always guessing the commonest."
    )


def _size(result: Evaluation) -> str:
    return result.size and f"its refits had on average {result.size}"


def _about(result: Evaluation) -> str:
    return next((text for start, text in _BASELINES.items() if result.name.startswith(start)), "")


def _chart(x_title: str, y_title: str, span: Span = (0, 1), **marks: Any) -> dict[str, Any]:
    axes = {"x_title": x_title, "y_title": y_title, "ticks": ticks(span)}
    return axes | {"curves": [], "dots": ""} | marks


def _dots(x: NDArray, y: NDArray) -> str:
    return "".join(f"M{place}h0" for place in places(x, y))


def _roc_chart(comparison: Comparison) -> dict[str, Any]:
    curves = [
        {
            "name": result.name,
            "style": f"c{index % _N_STYLES}" + " learner" * (index < len(comparison.learners)),
            "points": " ".join(places(*result.roc())),
        }
        for index, result in enumerate(comparison.curves)
    ]
    return _chart("false-alarm rate", comparison.learners[0].trial.detection_title, curves=curves)


def _calibration_chart(result: Evaluation) -> dict[str, Any] | None:
    bins = result.calibration()
    if bins is None:
        return None
    line = {"name": result.name, "style": "c0", "points": " ".join(places(*bins[1:]))}
    gap = np.average(np.abs(bins.predicted - bins.observed), weights=bins.counts)
    titles = "probability that it gave", "share that came true"
    return _chart(*titles, curves=[line], dots=_dots(*bins[1:]), gap=round(100 * gap))


def _scatter(result: Evaluation) -> dict[str, Any]:
    pairs = np.stack([result.trial.targets, result.predicted])
    pairs = pairs[:, np.isfinite(pairs[1])][:, :: 1 + pairs.shape[1] // _MOST_DOTS]
    low, high = span_of(pairs.min(), pairs.max()) if pairs.size else (0.0, 1.0)
    return _chart(
        "true value", "prediction", (low, high), dots=_dots(*(pairs - low) / (high - low))
    )
