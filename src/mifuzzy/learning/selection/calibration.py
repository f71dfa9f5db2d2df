"""Platt scaling: the factors and the bias that turn scores into honest predictions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.losses import Loss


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
    """Fit factors within `bounds`, drawn to a `prior`, to scores (kinds, outputs, bags)."""
    shares, n_kinds = weights / weights.sum(), len(scores)
    means, neutral = scores @ shares, loss.neutral((targets @ shares)[:, None])
    centered = scores - means[:, :, None]
    rows = centered.reshape(n_kinds, -1)
    # In units of about one standard error each, a few steps are enough.
    variances = loss.variances(loss.expected(neutral))[:, 0]
    curvatures = centered**2 @ weights @ variances / 4 + ridge, variances * weights.sum() + 0.1
    units = np.concatenate(curvatures) ** -0.5

    def blended(values: NDArray) -> NDArray:
        return (values[:n_kinds] @ rows).reshape(targets.shape) + values[n_kinds:, None]

    def objective(scaled: NDArray) -> tuple[float, NDArray]:
        values = scaled * units
        whole, drift = blended(values), values[:n_kinds] - prior
        errors = (loss.expected(whole) - targets) * weights
        gradient = np.concatenate([rows @ errors.ravel() + ridge * drift, errors.sum(axis=1)])
        return loss.values(whole, targets) @ weights + ridge / 2 * drift @ drift, gradient * units

    start = np.append(np.clip(np.full(n_kinds, 0.7 * prior), *bounds), neutral)
    limits = np.full((len(start), 2), [-np.inf, np.inf])
    limits[:n_kinds] = bounds
    options = {"gtol": 1e-3 if bounds[0] == bounds[1] else 0.05, "maxiter": 40}
    within = Bounds(*limits.T / units)
    values = units * minimize(objective, start / units, jac=True, bounds=within, options=options).x
    factors, losses = values[:n_kinds], loss.values(blended(values), targets) * weights
    return Calibration(factors, values[n_kinds:] - factors @ means, losses)


def calibrated_bias(packed: PackedBags, scores: NDArray) -> NDArray:
    """Return the bias (outputs,) that goes with the last model's scores (outputs, bags)."""
    weights = packed.weights[-1].astype(np.float64)
    return calibrate(scores[None], packed.targets, weights, packed.loss, (1, 1)).bias
