"""Charts of what a model does: its ROC curve, and its output over two inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mifuzzy.errors import MifuzzyError
from mifuzzy.evaluation.examples import value_text
from mifuzzy.evaluation.subject import quietly
from mifuzzy.inference.showing import system_of
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.inference.training_facts import without_training_ranges
from mifuzzy.logic.variables import Variable
from mifuzzy.plot import style
from mifuzzy.plot.scales import Scale
from mifuzzy.plot.subjects import (
    coded_bags,
    find_variable,
    premise_clauses,
    scored_column,
    sets_on,
    telling_span,
    two_inputs,
    value_names,
    within_training,
)

_N_STEPS = 101


def roc(results: Any, *, max_false_alarm_rate: float = 1.0, ax: Axes | None = None) -> Axes:
    """Draw ROC curves, with each AUC in the legend.

    Parameters
    ----------
    results : Evaluation, list of Evaluation, or Comparison
        Of a comparison, the learners and the main baselines are drawn.
    max_false_alarm_rate : float
        Where the horizontal axis ends.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import roc
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> ax = roc(mf.evaluation.cross_validate(model, bags, y, n_folds=2), ax=mf.plot.blank_axes())
    """
    drawn = [results] if hasattr(results, "roc") else list(getattr(results, "curves", results))
    if not all(hasattr(result, "roc") for result in drawn):
        raise MifuzzyError("ROC curves take the results of mifuzzy.evaluation, such as compare's.")
    ax = style.prepare(ax, 6.4, 5.2)
    ax.plot((0, 1), (0, 1), color=style.FAINT, linewidth=1)
    lines = [
        ax.plot(
            *result.roc(),
            color=style.color(index),
            linestyle=style.dashes(index),
            linewidth=1.6 if index else 2.6,
            zorder=2 if index else 3,
        )[0]
        for index, result in enumerate(drawn)
    ]
    labels = [f"{result.roc_area:.3f}  {result.name}" for result in drawn]
    style.legend(
        ax, lines, labels, loc="lower right", title="AUC", alignment="left", handlelength=3
    )
    titles = {result.trial.detection_title for result in drawn}
    title = titles.pop() if len(titles) == 1 else "detection rate"
    ax.set(xlabel="false-alarm rate", ylabel=style.literal(title))
    ax.set(xlim=(-0.01 * max_false_alarm_rate, max_false_alarm_rate), ylim=(0, 1.01))
    ax.grid(color=style.FAINT, linewidth=0.5)
    return ax


def surface(
    model: Any,
    inputs: Sequence[str] = (),
    output: Any = None,
    *,
    fixed: Mapping[str, Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a control surface: an output, or a class's probability, over two inputs.

    It is blank where no rule fires and the output has no default. A system with one input gives a
    line, and axes made with ``projection="3d"`` give a relief.

    Parameters
    ----------
    model : FuzzySystem or fitted rule learner
    inputs : up to two names
        By default those that the rules use most.
    output : an output's name or a class, optional
        By default the first output, or the positive class.
    fixed : dict, optional
        Values for other inputs. By default the middle of an input's range or, if it has none,
        where the first rule that names it holds best.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import surface
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> ax = surface(model, ax=mf.plot.blank_axes())
    """
    system = system_of(model)
    varied = two_inputs(system, inputs)
    column, title = scored_column(system, output)
    resting = _resting_values(system, fixed or {})
    scales = [Scale(v, telling_span(v, sets_on(system, v)), gaps=False) for v in varied]
    grids = np.meshgrid(*(np.linspace(*scale.span, _N_STEPS) for scale in scales))
    rows = np.tile(list(resting.values()), (grids[0].size, 1))
    for scale, grid in zip(scales, grids, strict=True):
        rows[:, system.inputs.index(scale.variable)] = scale.values(grid.ravel())
    with quietly():  # Where no rule fires, it shows as a blank.
        scores = without_training_ranges(system).instance_scores(coded_bags(system, rows))
    heights = scores[:, column].reshape(grids[0].shape)

    ax = style.prepare(ax, 6.4, 4.8)
    names = [style.literal(name) for name in (*(v.name for v in varied), title)]
    if len(varied) == 1:
        ax.plot(grids[0], heights, color=style.BLUE, linewidth=2)
    elif ax.name == "3d":
        ax.plot_surface(*grids, heights, cmap=style.RAMP)  # type: ignore[attr-defined]
        ax.set(zlabel=names[2])
    else:
        bands = ax.contourf(*grids, np.ma.masked_invalid(heights), levels=20, cmap=style.RAMP)
        ax.figure.colorbar(bands, ax=ax, label=names[2])
    ax.set(ylabel=names[1])
    for scale, axis in zip(scales, (ax.xaxis, ax.yaxis), strict=False):
        scale.label(axis)
    used = {condition.variable for rule in system.rules for condition in rule.conditions}
    matter = [v for v in system.inputs if v.name in used or system.kind == "sugeno"]  # Its lines.
    others = [f"{v.name} = {value_text(v, resting[v.name])}" for v in matter if v not in varied]
    if others:
        held = ", ".join(others) if len(others) <= 3 else f"{len(others)} other inputs held fixed"
        ax.set_title(style.literal(f"With {held}", 75), fontsize="medium")
    return ax


def _resting_values(system: FuzzySystem, fixed: Mapping[str, Any]) -> dict[str, float]:
    inputs: dict[str, Variable] = {variable.name: variable for variable in system.inputs}
    values = {name: sum(v.range) / 2 for name, v in inputs.items() if v.range is not None}
    for rule in system.rules:
        if all(condition.variable in values for condition in rule.conditions):
            continue
        for clause in premise_clauses(rule.antecedent, inputs):
            names = value_names(inputs[clause.variable])
            places = np.arange(len(names)) if names else clause.fuzzy_set.knots()
            heights = clause.fuzzy_set(places)
            best = places[heights == heights.max()]
            value = best[0] if names else within_training(inputs[clause.variable], np.median(best))
            values.setdefault(clause.variable, float(value) if heights.any() else np.nan)
    for name, given in fixed.items():
        variable = find_variable(system.inputs, name, "input")
        values[name] = variable.resolve(str(given)).knots()[0] if variable.categories else given
    return {name: float(values.get(name, v.training_mean or 0.0)) for name, v in inputs.items()}
