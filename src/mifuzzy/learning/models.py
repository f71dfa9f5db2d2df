"""A recipe's models, fitted side by side, and what their held-out bags say of it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.blocks import Block
from mifuzzy.learning.losses import Head, fit_head
from mifuzzy.learning.objectives import BagLoss, Strengths
from mifuzzy.learning.premises import Premises
from mifuzzy.learning.training import Schedule, train_conditions
from mifuzzy.learning.workspace import Workspace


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
    workspace: Workspace, premises: Premises, activation: Strengths, ridge: float
) -> Models:
    """Fit the head of fixed premises."""
    inputs = workspace.by_bag(_inputs, premises, activation)
    head = fit_head(inputs, workspace.targets, workspace.weights, workspace.loss, ridge)
    return Models(premises, head, inputs, activation, ridge)


def tune(
    workspace: Workspace, premises: Premises, activation: Strengths, schedule: Schedule
) -> Models:
    """Train premises and their head together, on the bags' labels."""
    start = fit_models(workspace, premises, activation, schedule.ridge)
    objective = BagLoss(workspace.loss, activation)
    trained = train_conditions(workspace, objective, premises, start.centered_head, schedule)
    return fit_models(workspace, trained, activation, schedule.ridge)


def _inputs(block: Block, premises: Premises, activation: Strengths) -> NDArray:
    return activation.on(block).forward(block.pooled(premises))
