"""An input along an axis, with a place for each category and one for empty cells."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from mifuzzy.logic.variables import Variable
from mifuzzy.plot import style
from mifuzzy.plot.subjects import Span, value_names

_MOST_NAMED = 12


@dataclass(frozen=True)
class Scale:
    """Where an input's values lie. With `gaps`, empty cells lie in a band below the span."""

    variable: Variable
    span: Span
    gaps: bool

    @classmethod
    def over(cls, variable: Variable, values: NDArray) -> Scale:
        known = values[~np.isnan(values)]
        low, high = (known.min(), known.max()) if len(known) else (0.0, 1.0)
        if names := value_names(variable):
            low, high = min(low, 0) - 0.5, len(names) - 0.5
        return cls(variable, (float(low), float(high)), len(known) < len(values))

    @property
    def _band(self) -> float:
        return (self.span[1] - self.span[0] or 1.0) / 10

    def places(self, values: NDArray, seed: int) -> NDArray:
        """Return where to draw values. Those that would coincide are shaken apart."""
        shake = np.random.default_rng(seed).uniform(-0.3, 0.3, len(values))
        known = values + shake if value_names(self.variable) else values
        return np.where(np.isnan(values), self.span[0] + self._band * (shake - 1), known)

    def values(self, places: NDArray) -> NDArray:
        """Return the values that lie at some places."""
        names = value_names(self.variable)
        known = np.rint(places).clip(np.ceil(self.span[0]), len(names) - 1) if names else places
        return np.where(self.gaps & (places < self.span[0] - self._band / 2), np.nan, known)

    def label(self, axis: Axis) -> None:
        axis.set_label_text(style.literal(self.variable.name))
        names = value_names(self.variable)
        if not (names or self.gaps):
            return
        if names:
            codes = range(0, len(names), 1 + (len(names) - 1) // _MOST_NAMED)
            ticks = {float(code): style.literal(names[code], 14) for code in codes}
            ticks |= {-1.0: "unseen"} if self.span[0] < -1 else {}
        else:
            numbers = MaxNLocator(6).tick_values(*self.span)
            ticks = {x: f"{x:.6g}" for x in numbers if self.span[0] <= x <= self.span[1]}
        if self.gaps:
            ticks[self.span[0] - self._band] = (
                "empty" if self.variable.fill is None else "not\nmeasured"
            )
        axis.set_ticks(list(ticks), list(ticks.values()))
        if axis is axis.axes.xaxis and sum(map(len, ticks.values())) > 50:
            axis.set_tick_params(labelrotation=90)
