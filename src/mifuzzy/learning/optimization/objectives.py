"""What training minimises on one block, each with its gradient beside it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import FARTHEST, Block, Pooling, truths
from mifuzzy.learning.losses import Head, Loss


class Gradient(NamedTuple):
    """Each model's loss, the conditions' moments (see `Block.moments`), and the head's gradient."""

    losses: NDArray
    moments: NDArray
    head_weights: NDArray
    head_bias: NDArray


Objective = Callable[[Block, Premises, Head], Gradient]


@dataclass(frozen=True, eq=False)
class Strengths:
    """The inputs of a head are the rules' firing strengths, so its score is their weighted sum.

    The mask `voters` (outputs, rules) says which rules may speak about which outputs.
    """

    voters: NDArray[np.bool_] | None = None

    def forward(self, pooled: NDArray) -> NDArray:
        return truths(pooled)

    def backward(self, pooled: NDArray, inputs: NDArray, slopes: NDArray) -> NDArray:
        """Turn derivatives by the inputs into derivatives by the pooled distances."""
        return -inputs * slopes


SUM = Strengths()


@dataclass(frozen=True, eq=False)
class Strongest(Strengths):
    """The one input is the largest strength: Mamdani rules that all conclude the singleton 1.

    Rules nearly as strong share the gradient; the sharper, the fewer.
    """

    sharpness: float = defaults.RULE_SHARPNESS

    def forward(self, pooled: NDArray) -> NDArray:
        return truths(pooled.min(axis=1, keepdims=True))

    def backward(self, pooled: NDArray, inputs: NDArray, slopes: NDArray) -> NDArray:
        return inputs * -slopes * normalised(np.float32(self.sharpness) * pooled)


class Nearest(Strongest):
    """The one input is the log of the largest strength, which has a gradient however far off."""

    def forward(self, pooled: NDArray) -> NDArray:
        return -np.minimum(pooled.min(axis=1, keepdims=True), FARTHEST)

    def backward(self, pooled: NDArray, inputs: NDArray, slopes: NDArray) -> NDArray:
        return super().backward(pooled, inputs > -FARTHEST, slopes)


@dataclass(frozen=True)
class BagLoss:
    """The loss of a head on the bags' labels.

    Inputs are centred on the block's mean, so the bias need not chase the rules as they move.
    """

    loss: Loss
    activation: Strengths
    sharpness: float = defaults.INSTANCE_SHARPNESS

    def __call__(self, block: Block, premises: Premises, head: Head) -> Gradient:
        pooling, activation = Pooling(block, premises), self.activation
        inputs = activation.forward(pooling.pooled)
        centered = _centered(inputs)
        scores = head.scores(centered)
        errors = (self.loss.expected(scores) - block.targets) * block.weights[:, None]
        by_input = head.weights.transpose(0, 2, 1) @ _centered(errors)
        slopes = activation.backward(pooling.pooled, inputs, by_input)
        voters = True if activation.voters is None else activation.voters
        return Gradient(
            (self.loss.values(scores, block.targets) * block.weights).sum(axis=1),
            pooling.moments(slopes, self.sharpness),
            errors @ centered.transpose(0, 2, 1) * voters,
            errors.sum(axis=2, keepdims=True),
        )


def normalised(pooled: NDArray) -> NDArray:
    """Return strengths that sum to 1 over rules, however far the bag is from all of them."""
    shares = truths(pooled - pooled.min(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def _centered(values: NDArray) -> NDArray:
    return values - values.sum(axis=2, keepdims=True) / np.float32(values.shape[2])
