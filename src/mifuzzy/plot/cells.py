"""A table of small plots, all drawn on one pair of axes.

Hundreds of real subplots would take seconds to lay out, and could not go on a caller's axes.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from mifuzzy.plot import style
from mifuzzy.plot.subjects import Span

# A cell is one unit square. Its plot fills this part of it, with a caption above and numbers below.
_LEFT, _RIGHT, _BOTTOM = 0.05, 0.95, 0.19
_CELL_WIDTH = 1.95  # In inches.
_HEIGHT_AND_TOP = {1: (0.8, 0.72), 2: (0.95, 0.62)}  # By the lines in a caption.
_LABEL_WIDTH = 0.5  # Of the column before the first, which names the rows.
_FONT_SIZE = 8.0
CAPTION_LENGTH = 29
_MOST_NAMED = 4
_SIDES = ("left", "right")


def _fitted(lines: list[str]) -> str:
    return "\n".join(style.literal(line, CAPTION_LENGTH) for line in lines)


class Cell:
    """One small plot, from `span` across and from 0 to 1 up."""

    def __init__(self, table: Table, row: int, column: int, span: Span) -> None:
        self._table, self._ax = table, table.ax
        self._x, self._y, self.span = column, -row - 1, span

    def frame(self, numbered: bool = True) -> None:
        """Draw the base line and, under its ends, their values."""
        self.line(self.span, (0, 0), color=style.GREY, linewidth=0.6)
        if numbered:
            for place, value, side in zip((_LEFT, _RIGHT), self.span, _SIDES, strict=True):
                look = {"ha": side, "va": "top", "color": style.GREY}
                self._text(place, _BOTTOM - 0.04, self._number(value), 0.8, **look)

    def name_places(self, names: tuple[str, ...]) -> None:
        """Write the names of a few categories under their places, or else their number."""
        if len(names) > _MOST_NAMED:
            self.remark(f"{len(names):,} values", color=style.GREY)
            return
        for code, name in enumerate(names):
            place = float(self._place(code, 0)[0]) - self._x
            text = style.literal(name, (CAPTION_LENGTH + 4) // len(names))
            self._text(place, _BOTTOM - 0.04, text, 0.8, ha="center", va="top", color=style.GREY)

    def remark(self, text: str, **look: Any) -> None:
        """Write under the middle of the plot."""
        self._text(0.5, _BOTTOM - 0.04, style.literal(text, 20), 0.8, ha="center", va="top", **look)

    @property
    def beside(self) -> float:
        """The place, just past the span, at which empty cells are drawn."""
        return self.span[1] + 0.04 * (self.span[1] - self.span[0])

    def caption(self, name: str, rest: str = "", **look: Any) -> None:
        """Write above the plot, on two lines if the table has room for them."""
        lines = [name, rest] if self._table.caption_lines == 2 and rest else [f"{name} {rest}"]
        self._text(_LEFT, self._table.top + 0.05, _fitted(lines), va="bottom", **look)

    def note(self, lines: list[str], **look: Any) -> None:
        """Fill the cell with a few lines of text."""
        self._text(_LEFT, 0.52, _fitted(lines), va="center", **look)

    def line(self, x: ArrayLike, y: ArrayLike, **look: Any) -> None:
        self._ax.plot(*self._place(x, y), scalex=False, scaley=False, **look)

    def dots(self, x: ArrayLike, y: ArrayLike, size: float, **look: Any) -> None:
        self.line(x, y, linestyle="", marker="o", markersize=size * self._table.scale, **look)

    def stems(self, x: NDArray, y: NDArray, **look: Any) -> None:
        """Draw a vertical line from 0 up to each point."""
        heights = np.column_stack([np.zeros(len(y)), y, np.full(len(y), np.nan)])
        self.line(np.repeat(x, 3), heights.ravel(), solid_capstyle="butt", **look)

    def area(self, x: NDArray, y: NDArray, color: str, alpha: float) -> None:
        outline = self._place(np.r_[x[0], x, x[-1]], np.r_[0, y, 0])
        self._ax.fill(*outline, color=color, alpha=alpha, linewidth=0)

    def _number(self, value: float) -> str:
        decimals = 2 - int(np.floor(np.log10(self.span[1] - self.span[0])))
        return f"{round(value, decimals) + 0.0:.12g}"

    def _place(self, x: ArrayLike, y: ArrayLike) -> tuple[NDArray, NDArray]:
        across = (np.asarray(x, dtype=float) - self.span[0]) / (self.span[1] - self.span[0])
        return (
            self._x + _LEFT + across * (_RIGHT - _LEFT),
            self._y + _BOTTOM + np.asarray(y, dtype=float) * (self._table.top - _BOTTOM),
        )

    def _text(self, x: float, y: float, text: str, size: float = 1.0, **look: Any) -> None:
        size *= _FONT_SIZE * self._table.scale
        self._ax.text(self._x + x, self._y + y, text, fontsize=size, in_layout=False, **look)


class Table:
    """Rows and columns of cells. On small axes the text shrinks to fit."""

    def __init__(self, ax: Axes | None, n_rows: int, n_columns: int, caption_lines: int) -> None:
        self.caption_lines = caption_lines
        height, self.top = _HEIGHT_AND_TOP[caption_lines]
        wanted = np.multiply((_CELL_WIDTH, height), (n_columns + _LABEL_WIDTH, n_rows))
        self.ax = style.prepare(ax, wanted[0] + 0.1, wanted[1] + 0.5)
        self.ax.set(xlim=(-_LABEL_WIDTH, n_columns), ylim=(-n_rows, 0))
        self.ax.set_axis_off()
        own = np.array(self.ax.get_window_extent().size) / self.ax.figure.dpi
        self.scale = float(min(1, *(own / wanted / 0.75)))  # Layout later frees most of the margin.

    def cell(self, row: int, column: int, span: Span = (0.0, 1.0)) -> Cell:
        return Cell(self, row, column, span)

    def start_row(self, row: int, name: str, remarks: list[str]) -> None:
        self.ax.axhline(-row, color=style.FAINT, linewidth=0.6, clip_on=False)
        size = _FONT_SIZE * self.scale
        remarks = [style.literal(line, 16) for remark in remarks for line in remark.split("\n")]
        self.ax.text(-_LABEL_WIDTH, -row - 0.1, name, fontsize=1.1 * size, va="top", weight="bold")
        text = "\n".join(remarks)
        self.ax.text(
            -_LABEL_WIDTH, -row - 0.33, text, fontsize=0.9 * size, va="top", color=style.GREY
        )

    def title(self, text: str) -> None:
        self.ax.set_title(
            style.literal(text, 110), loc="left", fontsize=1.25 * _FONT_SIZE * self.scale
        )
