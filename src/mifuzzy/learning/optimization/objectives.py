"""What training minimises on one block, each with its gradient beside it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, Pooling, truths
from mifuzzy.learning.data.kernels import FARTHEST
from mifuzzy.learning.losses import Head, Loss


class Gradient(NamedTuple):
    """The conditions' moments (see `Block.moments`), and the head's gradient."""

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
        """Turn minus the derivatives by the inputs into derivatives by the pooled distances."""
        return np.multiply(slopes, inputs, out=slopes)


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
        return inputs * slopes * normalised(np.float32(self.sharpness) * pooled)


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
        scores = _centered(head.weights @ inputs) + head.bias
        errors = (self.loss.expected(scores) - block.targets) * block.weights[:, None]
        centered = _centered(errors)
        # BLAS is slow at an outer product.
        product = np.multiply if errors.shape[1] == 1 else np.matmul
        slopes = activation.backward(pooling.pooled, inputs, product(-head.weights.mT, centered))
        voters = True if activation.voters is None else activation.voters
        return Gradient(
            pooling.moments(slopes, self.sharpness),
            centered @ inputs.mT * voters,
            errors.sum(axis=2, keepdims=True),
        )


def normalised(pooled: NDArray) -> NDArray:
    """Return strengths that sum to 1 over rules, however far the bag is from all of them."""
    shares = truths(pooled - pooled.min(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def _centered(values: NDArray) -> NDArray:
    return values - values.sum(axis=2, keepdims=True) / np.float32(values.shape[2])
