"""A recipe's models, fitted side by side, and what their held-out bags say of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.defaults import Schedule
from mifuzzy.learning.losses import Head, LogisticLoss, fit_head, weighted_mean
from mifuzzy.learning.optimization.constraints import conformed
from mifuzzy.learning.optimization.objectives import BagLoss, Strengths, Strongest
from mifuzzy.learning.optimization.training import train_conditions


@dataclass(frozen=True, eq=False)
class Models:
    """Premises with the head that fits them, and the `inputs` of that head for each bag."""

    premises: Premises
    head: Head
    inputs: NDArray[np.float32]
    activation: Strengths
    ridge: float

    @cached_property
    def scores(self) -> NDArray[np.float32]:
        return self.head.scores(self.inputs)

    @property
    def size(self) -> int:
        """The number of conditions in the model that is kept."""
        return int(self.premises.lengths[-1].sum())

    def losses(self, packed: PackedBags) -> NDArray:
        """Return each model's loss, summed over the bags that it sees."""
        return np.vecdot(packed.loss.values(self.scores, packed.targets), packed.weights)

    def dispersion(self, packed: PackedBags) -> NDArray:
        """Return the loss that each model may count as one unit of log likelihood."""
        if isinstance(packed.loss, LogisticLoss):
            return np.ones(len(self.inputs))
        return np.maximum(2 * self.losses(packed) / packed.weights.sum(axis=1), 1e-4)

    def refitted(self, packed: PackedBags, premises: Premises) -> Models:
        """Return these models after a small change to their rules. The last may come alone."""
        start = Head(*(each[-packed.n_models :] for each in self.head))
        return fit_models(packed, premises, self.activation, self.ridge, start)

    @property
    def centered_head(self) -> Head:
        """The same head, for inputs less their mean."""
        return Head(self.head.weights, self.scores.mean(axis=2, keepdims=True))


def fit_models(
    packed: PackedBags,
    premises: Premises,
    activation: Strengths,
    ridge: float,
    start: Head | None = None,
) -> Models:
    """Fit the head of premises, which change only to meet monotonic constraints."""
    inputs = activation.forward(packed.pooled(premises))
    head = fit_head(
        inputs, packed.targets, packed.weights, packed.loss, ridge, activation.voters, start
    )
    if isinstance(activation, Strongest) and (against := head.weights < 0).any():
        # A concept speaks for its class. If it does not, it says next to nothing.
        neutral = packed.loss.neutral(weighted_mean(packed.targets, packed.weights))
        head = Head(
            np.where(against, np.float32(0.01), head.weights), np.where(against, neutral, head.bias)
        )
    if packed.directions is not None and (
        mended := conformed(premises, head.weights[:, 0], packed.directions)
    ):
        return fit_models(packed, mended, activation, ridge)
    return Models(premises, head, inputs, activation, ridge)


def tune(
    packed: PackedBags, premises: Premises, activation: Strengths, schedule: Schedule
) -> Models:
    """Train premises and their head together, on the bags' labels."""
    return retune(packed, fit_models(packed, premises, activation, schedule.ridge), schedule)


def retune(packed: PackedBags, start: Models, schedule: Schedule) -> Models:
    objective = BagLoss(packed.loss, start.activation)
    trained = train_conditions(packed, objective, start.premises, start.centered_head, schedule)
    return fit_models(packed, trained, start.activation, schedule.ridge, start.head)
