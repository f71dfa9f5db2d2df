"""The lines of given premises, and the premises whose lines fit best.

Lines are solved for at every step, so the search is over premises alone. That is variable
projection (Golub and Pereyra, 1973), with Kaufman's (1975) Jacobian. The steps are Levenberg and
Marquardt's on the normal equations: SciPy's own factor the Jacobian, at many times the cost.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from mifuzzy.learning.anfis.rows import Premises, Rows

_RIDGES = 10.0 ** np.arange(-7, 3, 0.5)
# Poor premises would choose a ridge that flattens their lines, and then have no way to improve.
_MOST_RIDGE_IN_SEARCH = 1.0
_RIDGE_EVERY = 10  # Steps.
# The prior's deviation for a centre or a rate, in standard units. Wide sets near the middle of the
# data extrapolate best. On Mackey-Glass, Friedman's problems and a sinc surface, the rules fade
# away under 0.2, and follow noise over 0.5.
_PRIOR = 0.3
# Errors above this share of the variance may be signal that is not yet fitted, and weigh no more.
_MOST_NOISE = 0.1


class Fit(NamedTuple):
    """Premises, their `lines` (outputs, rules, terms), and what solving for them left behind."""

    premises: Premises
    lines: NDArray
    ridge: float
    shares: NDArray
    design: NDArray
    factor: tuple[NDArray, bool]
    errors: NDArray

    @property
    def cost(self) -> float:
        return float((self.errors**2).sum() + self.ridge * (self.lines**2).sum())


def solve(rows: Rows, premises: Premises, ridge: float | None = None, most: float = np.inf) -> Fit:
    """Fit the lines. The ridge is by default the one that best predicts each row left out."""
    shares, targets = rows.shares(premises), rows.roots * rows.targets
    design = rows.design(shares)
    gram = design @ design.T
    if ridge is None:
        values, vectors = np.linalg.eigh(gram)
        turned, inverses = vectors.T @ design, 1 / (values.clip(0) + _RIDGES[:, None])
        spares = np.maximum(1 - inverses @ turned**2, 1e-12)
        left_out = sum(((y - (inverses * (turned @ y)) @ turned) / spares) ** 2 for y in targets)
        ridge = min(float(_RIDGES[np.sum(left_out, axis=1).argmin()]), most)
    least = 1e-13 * np.trace(gram)  # Rounding must not make the matrix singular.
    factor = cho_factor(gram + max(ridge, least) * np.eye(len(gram)), check_finite=False)
    lines = cho_solve(factor, design @ targets.T, check_finite=False).T
    errors, shape = targets - lines @ design, (len(targets), len(shares), -1)
    return Fit(premises, lines.reshape(shape), ridge, shares, design, factor, errors)


def normal_equations(rows: Rows, fit: Fit) -> tuple[NDArray, NDArray]:
    """Return half the cost's Hessian and its way down, by each centre and then by each rate."""
    slots = fit.premises.slots
    offsets, rates = rows.offsets(slots), slots["rate"][:, None]
    hessian, descent = np.zeros((2 * len(slots),) * 2), np.zeros(2 * len(slots))
    for values, errors in zip(fit.lines @ rows.terms, fit.errors, strict=True):
        pulls = rows.roots * fit.shares * (values - (fit.shares * values).sum(axis=0))
        common = pulls[slots["rule"]] * offsets * rates
        slopes = np.vstack([common * rates, -common * offsets])
        # What the lines can make up for is projected out.
        shared = fit.design @ slopes.T
        own = slopes @ slopes.T * (1 + 1e-9 * np.eye(len(slopes)))  # Rounding must not win.
        hessian += own - shared.T @ cho_solve(fit.factor, shared, check_finite=False)
        descent += slopes @ errors
    return hessian, descent


def converge(rows: Rows, premises: Premises, steps: int, tolerance: float) -> Fit:
    """Move the premises until two steps running gain less than a share `tolerance` of the cost."""
    damping, n_small, most_noise = 0.0, 0, _MOST_NOISE * np.mean(rows.targets**2)
    for step in range(steps if len(premises.slots) else 0):
        if step % _RIDGE_EVERY == 0:
            fit = solve(rows, premises, most=_MOST_RIDGE_IN_SEARCH)
        # The prior weighs as much as the data is noisy, so exact data is met.
        prior, point = min(np.mean(fit.errors**2), most_noise) / _PRIOR**2, _point(premises)
        (hessian, descent), cost = normal_equations(rows, fit), fit.cost + prior * point @ point
        damping = damping or 0.1 * abs(np.trace(hessian)) / len(point)
        for _ in range(8):
            damped = hessian + (damping + prior + 1e-30) * np.eye(len(point))
            moved = point + np.linalg.solve(damped, descent - prior * point)
            trial = solve(rows, _at(premises, moved), fit.ridge)
            if (gain := cost - trial.cost - prior * moved @ moved) > 0:
                break
            damping *= 4
        else:
            break
        fit, premises, damping = trial, trial.premises, damping / 3
        if (n_small := n_small + 1 if gain < tolerance * cost else 0) == 2:
            break
    return solve(rows, premises)


def _point(premises: Premises) -> NDArray:
    return np.r_[premises.slots["center"], premises.slots["rate"]]


def _at(premises: Premises, point: NDArray) -> Premises:
    slots = premises.slots.copy()
    slots["center"], slots["rate"] = point[: len(slots)], np.abs(point[len(slots) :])
    return premises._replace(slots=slots)
