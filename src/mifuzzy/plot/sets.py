"""Pictures of fuzzy sets: a variable's terms, and reasoning from instances that are sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mifuzzy.errors import MifuzzyError
from mifuzzy.inference.analysis.reasoning import instance_truths
from mifuzzy.inference.showing import system_of
from mifuzzy.logic.sets import FuzzySet
from mifuzzy.logic.variables import Variable
from mifuzzy.plot import style
from mifuzzy.plot.scales import Scale
from mifuzzy.plot.subjects import (
    find_variable,
    leading_inputs,
    sample_points,
    sets_on,
    span_of,
    value_names,
)

_MOST_NAMED = 14
_MOST_DRAWN = 200


def terms(source: Any, name: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the membership functions of a variable.

    Parameters
    ----------
    source : Variable, FuzzySystem or fitted rule learner
        A system adds the sets that its rules spell out, such as ``near 5 +- 2``.
    name : str, optional
        One of a system's inputs or outputs. By default the input that its rules use most.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import terms
    >>> ax = terms(mf.Variable.evenly_spaced("heat", (0, 40)), ax=mf.plot.blank_axes())
    """
    spelled: dict[FuzzySet, list[int]] = {}
    if isinstance(source, Variable):
        variable = source
    else:
        system = system_of(source)
        name = leading_inputs(system)[0] if name is None else name
        variable = find_variable([*system.inputs, *system.outputs], name)
        spelled = sets_on(system, variable)
    named = [*variable.terms.items(), *((_rules_text(used), s) for s, used in spelled.items())]
    if not named:
        raise MifuzzyError(f"{variable.name!r} has no terms, and no rule gives it a set.")

    ax = style.prepare(ax, 7, 3.2)
    if value_names(variable):
        return _draw_members(ax, variable, named[:_MOST_NAMED])
    drawn = named[:_MOST_DRAWN]
    span = span_of(variable, [fuzzy_set for _, fuzzy_set in drawn])
    lines = []
    for index, (_, fuzzy_set) in enumerate(drawn):
        x = sample_points([fuzzy_set], span)
        if index < _MOST_NAMED:
            look = {
                "color": style.color(index),
                "linestyle": style.dashes(index // len(style.COLORS)),
            }
            lines += ax.plot(x, fuzzy_set(x), linewidth=2, clip_on=False, **look)  # type: ignore[arg-type]
            ax.fill_between(x, fuzzy_set(x), color=style.color(index), alpha=0.4 / (len(drawn) + 2))
        else:
            others = ax.plot(x, fuzzy_set(x), color=style.FAINT, linewidth=0.8, zorder=1)
    labels = [text for text, _ in drawn[:_MOST_NAMED]]
    if len(named) > _MOST_NAMED:
        lines, labels = lines + others, [*labels, f"{len(named) - _MOST_NAMED} more"]
    style.legend(ax, lines, labels)
    ax.set(xlim=span, ylim=(0, 1.05), xlabel=style.literal(variable.name), ylabel="membership")
    return ax


def _draw_members(ax: Axes, variable: Variable, named: list[tuple[str, FuzzySet]]) -> Axes:
    """Draw a row for each set of categories, with a square at each of its values."""
    codes = np.arange(len(value_names(variable)), dtype=float)
    for row, (_, members) in enumerate(named):
        own = codes[members(codes) > 0]
        ax.plot(own, np.full(len(own), row), "s", color=style.color(row), markersize=9)
    scale = Scale.over(variable, codes)
    scale.label(ax.xaxis)
    ax.set_yticks(range(len(named)), [style.literal(text, 24) for text, _ in named])
    ax.set(xlim=scale.span, ylim=(len(named) - 0.5, -0.5))
    ax.grid(color=style.FAINT, linewidth=0.5)
    return ax


def modus_ponens(
    instances: Sequence[FuzzySet],
    premise: FuzzySet,
    conclusion: FuzzySet,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the inference of "if some x is A then y is C" from instances that are fuzzy sets.

    Each instance's truth is the height of its overlap with A. The greatest of them clips C.

    Parameters
    ----------
    instances : list of FuzzySet
    premise, conclusion : FuzzySet
        A and C.
    ax : Axes, optional

    Returns
    -------
    Axes
        It holds two inset axes, for x and for y.

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import modus_ponens
    >>> warm, fast = mf.Triangle(10, 20, 30), mf.Triangle(40, 60, 80)
    >>> ax = modus_ponens([mf.Triangle(22, 25, 28)], warm, fast, ax=mf.plot.blank_axes())
    """
    ax = style.prepare(ax, 8.5, 3.2)
    ax.set_axis_off()
    left, right = ax.inset_axes((0, 0, 0.6, 1)), ax.inset_axes((0.66, 0, 0.34, 1))
    x = sample_points([premise, *instances], span_of(Variable("x"), [premise, *instances]))
    left.plot(x, premise(x), color=style.INK, linewidth=2, label="A")
    truths = instance_truths(instances, premise)
    for index, (instance, truth) in enumerate(zip(instances, truths, strict=True)):
        label = f"instance {index}: {truth:.2f}" if index < len(style.COLORS) - 1 else None
        color = style.color(index)
        left.plot(x, instance(x), color=color, linestyle=style.dashes(index + 1), label=label)
        left.fill_between(x, np.minimum(instance(x), premise(x)), color=color, alpha=0.3, lw=0)

    strength = truths.max()
    y = sample_points([conclusion], span_of(Variable("y"), [conclusion]))
    right.plot(y, conclusion(y), color=style.INK, linewidth=2, label="C")
    clipped = np.minimum(conclusion(y), strength)
    right.fill_between(y, clipped, color=style.GREY, alpha=0.4, label=f"output: {strength:.2f}")
    for panel, name in ((left, "x"), (right, "y")):
        panel.spines[["top", "right"]].set_visible(False)
        panel.axhline(strength, color=style.GREY, linestyle=":", linewidth=1)
        panel.set(ylim=(0, 1.05), xlabel=name)
        panel.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize="small", frameon=False
        )
    left.set_ylabel("membership")
    return ax


def _rules_text(numbers: list[int]) -> str:
    return f"rule{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
