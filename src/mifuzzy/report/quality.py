"""The report's section on how good the model is, with its charts as SVG coordinates."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from mifuzzy.evaluation import Comparison, Evaluation

SIDE = 300  # Of a chart, in SVG units.
_N_STYLES = 7  # Of curves, in the style sheet.
_MOST_DOTS = 2000
_MOST_CLASSES = 20


def describe_quality(comparison: "Comparison") -> dict[str, Any]:
    """Return what the template shows of a comparison."""
    first = comparison.learners[0]
    return {
        "heading": first.heading,
        "titles": first.titles,
        "results": comparison.shown,
        "n_learners": len(comparison.learners),
        "features": comparison.features if comparison.n_unshown else (),
        "chart": _scatter(first) if first.scores is None else _roc_chart(comparison),
        "confusion": _confusion(first),
    }


def _roc_chart(comparison: "Comparison") -> dict[str, Any]:
    curves = [
        {
            "name": f"{result.name} (AUC {result['auc'].value_text})",
            "style": f"c{index % _N_STYLES}" + " learner" * (index < len(comparison.learners)),
            "points": " ".join(_places(*result.roc())),
        }
        for index, result in enumerate(comparison.curves)
    ]
    ticks = [(SIDE * step // 5, f"{step / 5:g}") for step in range(6)]
    return {
        "x_title": "false-alarm rate",
        "y_title": comparison.learners[0].trial.detection_title,
        "ticks": ticks,
        "curves": curves,
        "dots": "",
    }


def _scatter(result: "Evaluation") -> dict[str, Any]:
    pairs = np.stack([result.trial.targets, result.predicted])
    pairs = pairs[:, np.isfinite(pairs[1])][:, :: 1 + pairs.shape[1] // _MOST_DOTS]
    low, high = (pairs.min(), pairs.max()) if pairs.size else (0.0, 1.0)
    span = high - low or 1.0
    return {
        "x_title": "true value",
        "y_title": f"held-out prediction of {result.name}",
        "ticks": [(SIDE * step // 4, f"{low + span * step / 4:.3g}") for step in range(5)],
        "curves": [],
        "dots": "".join(f"M{place}h0" for place in _places(*(pairs - low) / span)),
    }


def _places(x: NDArray, y: NDArray) -> list[str]:
    """Return points of the unit square in SVG units, without those too close to tell apart."""
    halves = np.round(2 * SIDE * np.column_stack([x, 1 - y])) / 2
    return list(dict.fromkeys(f"{across:g},{down:g}" for across, down in halves.tolist()))


def _confusion(result: "Evaluation") -> dict[str, list[int]]:
    classes = result.trial.classes
    if classes is None or len(classes) > _MOST_CLASSES:
        return {}
    cells = np.bincount(
        result.trial.targets * len(classes) + result.predicted, minlength=len(classes) ** 2
    )
    return dict(zip(map(str, classes), cells.reshape(len(classes), -1).tolist(), strict=True))
