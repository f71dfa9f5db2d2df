"""Rows and rules in the form that least squares needs: dense, and in double precision."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.logic.rules import Condition
from mifuzzy.logic.variables import Variable

# A Gaussian condition. Its rate is one over its width, and its side is 0 for near, 1 for above
# and -1 for below. It holds on an empty cell.
SLOT = np.dtype(
    [(n, "i8") for n in ("rule", "feature", "side")] + [("center", "f8"), ("rate", "f8")]
)
_FALSE = 1e4  # The distance of a condition that does not hold at all.


class Premises(NamedTuple):
    """The conditions that move, and for each rule those that do not: categories, shared terms."""

    slots: NDArray
    fixed: tuple[tuple[Condition, ...], ...]

    @property
    def n_rules(self) -> int:
        return len(self.fixed)


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table. Arrays have a column for each row.

    Attributes
    ----------
    cells : the values as they are, one line for each of `inputs`
    scaled : the features of the scaling, with NaN for a gap
    terms : what lines are made of: some scaled features, with 0 for a gap, and then ones
    targets : (outputs, rows)
    roots : the square roots of the rows' weights
    """

    inputs: tuple[Variable, ...]
    cells: NDArray
    scaled: NDArray
    terms: NDArray
    targets: NDArray
    roots: NDArray
    _distances: dict[Condition, NDArray] = field(default_factory=dict)

    @classmethod
    def read(cls, data: TrainingSet, scaling: Scaling, linear: NDArray, which: NDArray) -> Rows:
        cells = np.array(data.bags.take(which).T, float, order="C")
        for values, variable in zip(cells, data.inputs, strict=True):
            if variable.fill is not None and not variable.gaps:
                values[np.isnan(values)] = variable.fill
        scaled = (cells[scaling.columns] - scaling.means[:, None]) / scaling.deviations[:, None]
        terms = np.vstack([np.nan_to_num(scaled[linear]), np.ones(len(which))])
        roots = np.sqrt(data.weights[which])
        return cls(data.inputs, cells, scaled, terms, data.targets[:, which], roots)

    def __getitem__(self, which: NDArray) -> Rows:
        arrays = self.cells, self.scaled, self.terms, self.targets, self.roots
        cells, scaled, terms, targets, roots = (array.compress(which, axis=-1) for array in arrays)
        return Rows(self.inputs, cells, scaled, terms, targets, roots)

    def offsets(self, slots: NDArray) -> NDArray:
        """Return how far each row is from each condition's centre, on a side that counts."""
        offsets = self.scaled[slots["feature"]] - slots["center"][:, None]
        return np.where(offsets * slots["side"][:, None] <= 0, offsets, 0.0)

    def shares(self, premises: Premises) -> NDArray:
        """Return the rules' strengths, divided by their sum."""
        slots, of_rule = premises.slots, np.arange(premises.n_rules)[:, None]
        distances = ((of_rule == slots["rule"]) * slots["rate"] ** 2 / 2) @ self.offsets(slots) ** 2
        for rule, conditions in enumerate(premises.fixed):
            for condition in conditions:
                distances[rule] += self.distance(condition)
        strengths = np.exp(np.maximum(distances.min(axis=0) - distances, -100))  # No denormals.
        return strengths / strengths.sum(axis=0)

    def design(self, shares: NDArray) -> NDArray:
        """Return what each number of each rule's line is multiplied by, weighted."""
        return ((shares * self.roots)[:, None] * self.terms).reshape(-1, len(self.roots))

    def scores(self, shares: NDArray, lines: NDArray) -> NDArray:
        """Return the weighted averages of lines of shape (outputs, rules, terms)."""
        return (shares * (lines @ self.terms)).sum(axis=1)

    def distance(self, condition: Condition) -> NDArray:
        """Return minus the logarithm of a condition's truth."""
        if condition not in self._distances:
            column = [variable.name for variable in self.inputs].index(condition.variable)
            truths = self.inputs[column].truths(condition, self.cells[column])
            with np.errstate(divide="ignore"):
                self._distances[condition] = np.minimum(-np.log(truths), _FALSE)
        return self._distances[condition]
