"""What all pictures share: colours, sizes, and keeping users' names as plain text."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK = COLORS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#222222",
)
GREY, FAINT = "#6E6E6E", "#D5D5D5"
RAMP = "viridis"
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "o^sDvP*X<>p"


class _Blank(Figure):
    """A figure that the picture drawn on it may resize."""


def blank_axes() -> Axes:
    """Return axes on a new figure that takes its size from the picture, without using pyplot.

    Use it in servers and threads, or where there is no display; save with ``ax.figure.savefig``.

    Examples
    --------
    >>> from mifuzzy.plot import blank_axes
    >>> lines = blank_axes().plot([0, 1], [0, 1])
    """
    return _Blank(layout="constrained", dpi=120).add_subplot()


def prepare(ax: Axes | None, width: float, height: float) -> Axes:
    """Return the caller's axes as they are, or new ones of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    elif isinstance(ax.figure, _Blank):
        ax.figure.set_size_inches(width, height)
    if ax.name != "3d":
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def dashes(index: int) -> Any:
    return _DASHES[index % len(_DASHES)]


def marker(index: int) -> str:
    return _MARKERS[index % len(_MARKERS)]


def literal(text: object, limit: int = 60) -> str:
    """Return text on one line, shortened in the middle, that Matplotlib will not read as maths."""
    shown = " ".join(str(text).split())
    if len(shown) > limit:
        shown = f"{shown[: limit // 2]}…{shown[-((limit - 1) // 2) :]}"
    return shown.replace("$", r"\$")


def legend(ax: Axes, handles: Sequence[Any], labels: Sequence[object], **options: Any) -> None:
    """Add a legend, beside the axes unless `options` give a `loc`."""
    if "loc" not in options:
        options |= {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False}
    ax.legend(handles, list(map(literal, labels)), fontsize="small", **options)
