"""Where in a bag the evidence lies: over an image, at coordinates, or by position."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from mifuzzy.errors import MifuzzyError
from mifuzzy.evaluation.effects import holding_strengths
from mifuzzy.inference.explanation import Explanation
from mifuzzy.inference.showing import system_of
from mifuzzy.logic.printing import rule_title
from mifuzzy.plot import style
from mifuzzy.plot.subjects import bag_title, one_bag, scored_column

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_MOST_BARS = 200


def evidence(
    model: Any,
    X: Any,
    bag: int | str = 0,
    *,
    image: ArrayLike | None = None,
    patch_size: float | None = None,
    output: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the score of each instance of one bag, and mark the witness of its main reason.

    Bags with two coordinates give a map. Others give a bar for each instance.

    Parameters
    ----------
    model : FuzzySystem or fitted rule learner
    X : bags
    bag : int or str
        Its position in `X`, or its id as text.
    image : array, optional
        Shown beneath the map. The coordinates are the (x, y) of the patches' top left corners.
    patch_size : float, optional
        By default the step between coordinates that lie on a grid; others are drawn as dots.
    output : a class or an output's name, optional
        By default the positive class, the predicted one of several, or the first output.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import mifuzzy as mf
    >>> from mifuzzy.plot import evidence
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> model = mf.MIMamdaniClassifier(random_state=0).fit(bags, y)
    >>> ax = evidence(model, bags, 3, ax=mf.plot.blank_axes())
    """
    system = system_of(model)
    chosen = one_bag(model, X, bag)
    why, decision = system.explain(chosen), system.decision
    if output is None and decision and decision.positive is None and len(decision.classes) > 2:
        output = why.predictions[0]
    column, title = scored_column(system, output)
    scores = system.instance_scores(chosen)[:, column]
    witness = int(why.instance[0])
    places = (
        np.arange(len(scores)) if chosen.coordinates is None else np.asarray(chosen.coordinates)
    )
    places = places.reshape(len(scores), -1).astype(float)
    limits = (None, None) if system.decision is None else (0, 1)
    if places.shape[1] >= 2:
        ax = style.prepare(ax, 7.2, 4.8)
        drawn = _draw_map(ax, places[:, :2], scores, witness, image, patch_size)
        drawn.set_clim(*limits)
        ax.figure.colorbar(
            drawn, cax=ax.inset_axes((1.02, 0, 0.03, 1)), label=style.literal(title, 45)
        )
    elif image is not None:
        raise MifuzzyError(
            "These bags have no (x, y) coordinates to place their instances on the image. Name "
            "the columns with coordinates= (--coordinates), or cut the image with patch_bags."
        )
    else:
        ax = style.prepare(ax, 7, 3.2)
        _draw_bars(ax, places[:, 0], scores, witness)
        across = "instance" if chosen.coordinates is None else "coordinate"
        ax.set(xlabel=across, ylabel=style.literal(title, 36), ylim=limits)
        ax.set_ylim(top=ax.get_ylim()[1] * 1.06 if limits[1] else None)
    ax.set_title(style.literal(f"{bag_title(chosen)}: {_main_reason(why)}", 85), fontsize="medium")
    return ax


def _main_reason(why: Explanation) -> str:
    number, instance = int(why.rule[0]), why.instance[0]
    if number < 0:
        return "no rule leads"
    if why.witness_names is not None:
        instance = why.witness_names[0, number]
    holds = why.strengths[0, number] >= holding_strengths(why.system)[number]
    how = ", by" if holds else " is weak, at"
    unmeasured = ", ".join(why.filled[0, number])
    return (
        f"{rule_title(number, why.system.rules[number])}{how} instance {instance}"
        + f" ({unmeasured} not measured)" * bool(unmeasured)
    )


def _draw_bars(ax: Axes, places: NDArray, scores: NDArray, witness: int) -> None:
    width = float(np.clip(_MOST_BARS / len(places), 0.5, 14))
    ax.vlines(places, 0, scores, color=style.BLUE, linewidth=width)
    if witness >= 0:
        ax.vlines(places[witness], 0, scores[witness], color=style.VERMILION, linewidth=width)
        ax.plot(places[witness], scores[witness], "v", color=style.INK, clip_on=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def _draw_map(
    ax: Axes, places: NDArray, scores: NDArray, witness: int, image: Any, patch_size: float | None
) -> Any:
    side = patch_size or _grid_step(places)
    if image is not None:
        height, width = np.shape(image)[:2]
        ax.imshow(image, cmap="gray", extent=(0, width, height, 0))
        ax.set(xticks=[], yticks=[])
    order = np.argsort(scores)  # Where patches overlap, the higher score is on top.
    drawn: Any
    if side:
        # Over an image the patches are drawn small, so that the image shows around them.
        share = 1.0 if image is None else 0.42
        squares = places[order, None] + side * (0.5 + share * (_SQUARE - 0.5))
        drawn = PolyCollection(list(squares), array=scores[order], cmap=style.RAMP, linewidths=0)
        ax.add_collection(drawn)
        ax.autoscale_view()
    else:
        size = float(np.clip(20_000 / len(scores), 2, 60))
        drawn = ax.scatter(
            places[order, 0], places[order, 1], c=scores[order], s=size, cmap=style.RAMP
        )
    if not ax.yaxis_inverted() and side:
        ax.invert_yaxis()
    ax.set_aspect("equal")
    halo: dict[str, Any] = {
        "path_effects": [withStroke(linewidth=4.5, foreground="white")],
        "lw": 2,
    }
    if witness >= 0 and side:
        ax.add_patch(Rectangle(places[witness], side, side, fill=False, ec=style.VERMILION, **halo))
    if witness >= 0 and (not side or side < np.ptp(places) / 40):
        x, y = places[witness] + side / 2
        ax.scatter(x, y, s=260, fc="none", ec=style.VERMILION, **halo)
    return drawn


def _grid_step(places: NDArray) -> float:
    """Return the step of the grid on which the places lie, or 0 if they lie on none."""
    levels = [np.unique(axis) for axis in places.T]
    steps = np.concatenate([np.diff(axis) for axis in levels])
    shared = sum(map(len, levels)) < 1.5 * len(places)
    return float(np.median(steps)) if shared and len(steps) else 0.0
