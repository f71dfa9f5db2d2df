"""Platt scaling: the factors and the bias that turn scores into honest predictions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.losses import Loss

_NEGLIGIBLE = 1e-3  # Twice the gain in log likelihood that a step promises.


class Calibration(NamedTuple):
    """A factor for each kind of score, a bias for each output, and each bag's loss under them."""

    factors: NDArray[np.float64]
    bias: NDArray[np.float64]
    losses: NDArray[np.float64]

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


def calibrate(
    scores: NDArray,
    targets: NDArray,
    weights: NDArray,
    loss: Loss,
    bounds: tuple[float, float],
    prior: NDArray | float = 1.0,
    ridge: float = 1.0,
) -> Calibration:
    """Fit factors within `bounds`, drawn to a `prior`, to scores (kinds, outputs, bags).

    This is Newton's method, on the biases and on the factors that are not pressed against a bound.
    """
    shares, n_kinds = weights / weights.sum(), len(scores)
    means, neutral = scores @ shares, loss.neutral((targets @ shares)[:, None])
    centered = scores - means[:, :, None]
    rows = centered.reshape(n_kinds, -1)
    low, high = np.repeat([bounds, (-np.inf, np.inf)], [n_kinds, len(targets)], axis=0).T

    def attempt(values: NDArray) -> tuple[float, NDArray, NDArray, NDArray]:
        values = np.minimum(np.maximum(values, low), high)
        blended = (values[:n_kinds] @ rows).reshape(targets.shape) + values[n_kinds:, None]
        losses, drift = loss.values(blended, targets) * weights, values[:n_kinds] - prior
        return losses.sum() + ridge / 2 * drift @ drift, values, blended, losses

    total, values, blended, losses = attempt(np.append(np.full(n_kinds, 0.7 * prior), neutral))
    hessian = np.empty((len(values), len(values)))
    for _ in range(30):
        expected = loss.expected(blended)
        errors, bent = (expected - targets) * weights, loss.curvature(expected, centered) * weights
        by_factor = rows @ errors.ravel() + ridge * (values[:n_kinds] - prior)
        gradient = np.concatenate([by_factor, errors.sum(axis=1)])
        hessian[:n_kinds, :n_kinds] = bent.reshape(rows.shape) @ rows.T + ridge * np.eye(n_kinds)
        hessian[:n_kinds, n_kinds:] = bent.sum(axis=2)
        hessian[n_kinds:] = np.hstack(
            [hessian[:n_kinds, n_kinds:].T, -expected * weights @ expected.T]
        )
        np.fill_diagonal(hessian[n_kinds:, n_kinds:], loss.variances(expected) @ weights + 1e-3)
        free = np.where(gradient > 0, values > low, values < high)
        step = np.zeros_like(values)
        step[free] = np.linalg.solve(hessian[free][:, free], gradient[free])
        if step @ gradient < _NEGLIGIBLE:
            break
        # A full step can overshoot badly where a class is rare.
        trials = (attempt(values - step / 3**cuts) for cuts in range(12))
        if (better := next((each for each in trials if each[0] < total), None)) is None:
            break
        total, values, blended, losses = better
    return Calibration(values[:n_kinds], values[n_kinds:] - values[:n_kinds] @ means, losses)


def calibrated_bias(packed: PackedBags, scores: NDArray) -> NDArray:
    """Return the bias (outputs,) that goes with the last model's scores (outputs, bags)."""
    weights = packed.weights[-1].astype(np.float64)
    return calibrate(scores[None], packed.targets, weights, packed.loss, (1, 1)).bias
