"""Losses of scores against targets, and the ridge fit of the weights that make the scores.

Scores are (models, outputs, bags), targets (outputs, bags) and bag weights (models, bags).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Loss:
    """Half the squared error, of targets with unit variance."""

    longest_step = np.inf  # How far one step of `fit_head` may move a score.
    margin = 0.001  # A rise in mean loss that is too small to matter.

    def expected(self, scores: NDArray) -> NDArray:
        """The targets that the scores predict. Less the true ones, this is the gradient."""
        return scores

    def values(self, scores: NDArray, targets: NDArray) -> NDArray:
        """The loss of each bag."""
        return 0.5 * ((scores - targets) ** 2).sum(axis=-2)

    def curvature(self, expected: NDArray, direction: NDArray) -> NDArray:
        """The Hessian by the scores, times a direction."""
        return direction

    def variances(self, expected: NDArray) -> NDArray:
        """The Hessian's diagonal."""
        return np.ones_like(expected)

    def neutral(self, mean_targets: NDArray) -> NDArray:
        """The scores that predict the mean."""
        return mean_targets


class LogisticLoss(Loss):
    """Log loss for two classes, with one score: the log odds."""

    longest_step = 5.0
    margin = 0.01

    def expected(self, scores: NDArray) -> NDArray:
        return 1 / (1 + np.exp(np.minimum(-scores, 60)))  # Several times faster than SciPy's.

    def values(self, scores: NDArray, targets: NDArray) -> NDArray:
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores)))
        return (softplus - scores * targets).sum(axis=-2)

    def curvature(self, expected: NDArray, direction: NDArray) -> NDArray:
        return self.variances(expected) * direction

    def variances(self, expected: NDArray) -> NDArray:
        return expected * (1 - expected)

    def neutral(self, mean_targets: NDArray) -> NDArray:
        return np.log(mean_targets + 1e-4) - np.log(1 - mean_targets + 1e-4)


class SoftmaxLoss(LogisticLoss):
    """Log loss with one score for each class."""

    def expected(self, scores: NDArray) -> NDArray:
        odds = np.exp(np.maximum(scores - scores.max(axis=-2, keepdims=True), -40))
        return odds / odds.sum(axis=-2, keepdims=True)

    def values(self, scores: NDArray, targets: NDArray) -> NDArray:
        shifted = scores - scores.max(axis=-2, keepdims=True)
        totals = np.exp(np.maximum(shifted, -40)).sum(axis=-2)
        return np.log(totals) - (shifted * targets).sum(axis=-2)

    def curvature(self, expected: NDArray, direction: NDArray) -> NDArray:
        return expected * (direction - (expected * direction).sum(axis=-2, keepdims=True))

    def neutral(self, mean_targets: NDArray) -> NDArray:
        return np.log(mean_targets + 1e-4)


class Head(NamedTuple):
    """Scores as `weights` (models, outputs, n) times n inputs, plus `bias` (models, outputs, 1)."""

    weights: NDArray[np.float32]
    bias: NDArray[np.float32]

    def scores(self, inputs: NDArray) -> NDArray[np.float32]:
        return self.weights @ inputs + self.bias


def weighted_mean(values: NDArray, weights: NDArray) -> NDArray:
    """Return each model's mean over bags, of shape (models, rows, 1)."""
    return values @ (weights / weights.sum(axis=1, keepdims=True))[:, :, None]


def fit_head(
    inputs: NDArray,
    targets: NDArray,
    weights: NDArray,
    loss: Loss,
    ridge: float,
    voters: NDArray | None = None,
    start: Head | None = None,
) -> Head:
    """Minimise each model's loss plus ridge / 2 * |weights|^2, on inputs (models, n, bags).

    This is conjugate gradients, preconditioned by one Hessian that all outputs share. For one
    output that is Newton's method; for many it avoids a matrix of (outputs * n)^2. Weights outside
    the mask `voters` stay 0.
    """
    means = weighted_mean(inputs, weights)
    design = np.concatenate([inputs - means, np.ones_like(inputs[:, :1])], axis=1)
    transposed, by_bag = design.transpose(0, 2, 1), weights[:, None]
    penalty = np.append(np.full(inputs.shape[1], ridge), 1e-3).astype(np.float32)
    solution = np.zeros((len(design), len(targets), design.shape[1]), np.float32)
    solution[:, :, -1:] = loss.neutral(weighted_mean(targets, weights))
    if start is not None:
        solution[:] = np.concatenate([start.weights, start.scores(means)], axis=2)
    free = np.ones_like(solution)
    free[:, :, :-1] = 1 if voters is None else voters
    scores = solution @ design
    direction, last_gradient, last_progress = np.zeros_like(solution), 0, np.float32(np.inf)
    for step in range(25):
        expected = loss.expected(scores)
        gradient = (((expected - targets) * by_bag) @ transposed + penalty * solution) * free
        if step & (step - 1) == 0:  # The Hessian changes less and less: steps 0, 1, 2, 4, 8, ...
            variances = loss.variances(expected).mean(axis=1, keepdims=True) * by_bag
            hessian = (design * variances) @ transposed
            # The small multiple of the diagonal outweighs single-precision rounding.
            hessian += np.eye(len(penalty), dtype=np.float32) * (penalty + 1e-5 * hessian)
            inverse, last_progress = np.linalg.inv(hessian), np.float32(np.inf)
        descent = gradient @ inverse * free
        progress = _dot(gradient, descent)
        if progress.max() < max(2e-3, 1e-5 * inputs.shape[2]):
            break
        momentum = np.maximum(_dot(gradient - last_gradient, descent) / last_progress, 0)
        direction = momentum * direction - descent
        last_gradient, last_progress = gradient, progress + 1e-20
        change = direction @ design
        bend = _dot(loss.curvature(expected, change) * by_bag, change)
        length = -_dot(gradient, direction) / (bend + _dot(penalty * direction, direction) + 1e-20)
        reach = np.abs(change).max(axis=(1, 2), keepdims=True) * np.abs(length)
        length /= np.maximum(reach / np.float32(loss.longest_step), 1)
        solution += length * direction
        scores += length * change
    slopes = solution[:, :, :-1]
    return Head(slopes.copy(), solution[:, :, -1:] - slopes @ means)


def _dot(left: NDArray, right: NDArray) -> NDArray:
    return (left * right).sum(axis=(1, 2), keepdims=True)
