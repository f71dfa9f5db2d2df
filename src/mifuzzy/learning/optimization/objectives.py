"""What training minimises on one block, each with its gradient beside it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.data.blocks import Block, Pooling, truths
from mifuzzy.learning.optimization.losses import Head, Loss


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

    def on(self, block: Block) -> "Strengths":
        """Return this activation, given whatever else it needs of a block."""
        return self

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

    sharpness: float = 4.0

    def forward(self, pooled: NDArray) -> NDArray:
        return truths(pooled.min(axis=1, keepdims=True))

    def backward(self, pooled: NDArray, inputs: NDArray, slopes: NDArray) -> NDArray:
        return -inputs * slopes * normalised(np.float32(self.sharpness) * pooled)


@dataclass(frozen=True, eq=False, kw_only=True)
class LocalLines(Strengths):
    """ANFIS, on rows: each rule's normalised strength, alone and times each of `features`.

    The features themselves come first. They give a line that all rules share, so that the ridge
    draws each rule's line towards that one and not towards 0.
    """

    features: NDArray[np.int64]
    terms: NDArray[np.float32] | None = None  # A block's features, and a last row of ones.

    def on(self, block: Block) -> "LocalLines":
        ones = np.ones_like(block.columns[:1])
        return replace(self, terms=np.vstack([block.columns[self.features], ones]))

    def forward(self, pooled: NDArray) -> NDArray:
        shares = np.concatenate([np.ones_like(pooled[:, :1]), normalised(pooled)], axis=1)
        return (shares[:, :, None] * self.terms).reshape(len(pooled), -1, pooled.shape[2])

    def backward(self, pooled: NDArray, inputs: NDArray, slopes: NDArray) -> NDArray:
        by_term = (slopes * inputs).reshape(len(pooled), pooled.shape[1] + 1, -1, pooled.shape[2])
        by_log_share = by_term[:, 1:].sum(axis=2)
        return normalised(pooled) * by_log_share.sum(axis=1, keepdims=True) - by_log_share

    def lines(self, weights: NDArray) -> NDArray:
        """Return each rule's own line from a model's weights: (outputs, rules, features + 1)."""
        by_rule = weights.reshape(len(weights), -1, len(self.features) + 1)
        return by_rule[:, 1:] + by_rule[:, :1]


@dataclass(frozen=True)
class BagLoss:
    """The loss of a head on the bags' labels.

    Inputs are centred on the block's mean, so the bias need not chase the rules as they move.
    """

    loss: Loss
    activation: Strengths
    sharpness: float = 8.0

    def __call__(self, block: Block, premises: Premises, head: Head) -> Gradient:
        pooling, activation = Pooling(block, premises), self.activation.on(block)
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
