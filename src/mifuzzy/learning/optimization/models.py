"""A recipe's models, fitted side by side, and what their held-out bags say of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.optimization.constraints import conformed
from mifuzzy.learning.optimization.losses import Head, fit_head
from mifuzzy.learning.optimization.objectives import BagLoss, Strengths
from mifuzzy.learning.optimization.training import Schedule, train_conditions


@dataclass(frozen=True, eq=False)
class Models:
    """Premises with the head that fits them, and the `inputs` of that head for each bag."""

    premises: Premises
    head: Head
    inputs: NDArray[np.float32]
    activation: Strengths
    ridge: float

    @property
    def scores(self) -> NDArray[np.float32]:
        return self.head.scores(self.inputs)

    @property
    def size(self) -> int:
        """The number of conditions in the model that is kept."""
        return int(self.premises.lengths[-1].sum())

    @property
    def centered_head(self) -> Head:
        """The same head, for inputs less their mean."""
        return Head(self.head.weights, self.scores.mean(axis=2, keepdims=True))


def fit_models(
    packed: PackedBags, premises: Premises, activation: Strengths, ridge: float
) -> Models:
    """Fit the head of premises, which change only to meet monotonic constraints."""
    inputs = packed.by_bag(_inputs, premises, activation)
    head = fit_head(inputs, packed.targets, packed.weights, packed.loss, ridge, activation.voters)
    if packed.directions is not None and (
        mended := conformed(premises, head.weights[:, 0], packed.directions)
    ):
        return fit_models(packed, mended, activation, ridge)
    return Models(premises, head, inputs, activation, ridge)


def tune(
    packed: PackedBags, premises: Premises, activation: Strengths, schedule: Schedule
) -> Models:
    """Train premises and their head together, on the bags' labels."""
    start = fit_models(packed, premises, activation, schedule.ridge)
    objective = BagLoss(packed.loss, activation)
    trained = train_conditions(packed, objective, start.premises, start.centered_head, schedule)
    return fit_models(packed, trained, activation, schedule.ridge)


def _inputs(block: Block, premises: Premises, activation: Strengths) -> NDArray:
    return activation.on(block).forward(block.pooled(premises))
