"""Judging recipes on held-out bags: calibration, blending, and the smallest that does as well."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.optimization.losses import fit_bias, weighted_mean
from mifuzzy.learning.optimization.models import Models

# Standard errors by which a smaller rule base must be shown to do as well as a larger one.
STRICT, LENIENT = 2.0, -1.0

# Even scores that fail on held-out bags keep a trace of their ranking.
_LEAST_FACTOR = 0.05


@dataclass(frozen=True, eq=False)
class Validation:
    """The factor that calibrates each recipe's scores, and the held-out bags' losses under them."""

    factors: NDArray[np.float64]
    losses: NDArray[np.float64]

    @property
    def loss(self) -> float:
        return float(self.losses.mean())


class _Attempt(NamedTuple):
    total: float
    factors: NDArray
    bias: NDArray
    expected: NDArray
    losses: NDArray


class Holdout:
    """The bags that were held out. Where none could be, the training bags stand in.

    Scores of bags that were trained on can show a recipe to be too sure, but never too modest.
    Pass `seen=True` if the recipe's starting point may have been fitted to the held-out bags.
    """

    def __init__(self, packed: PackedBags, *, seen: bool = False) -> None:
        unseen = packed.weights[:-1] == 0
        self._models, self._bags = np.nonzero(unseen if len(unseen) else packed.weights)
        self._loss, self._training_weights = packed.loss, packed.weights
        self._weights = packed.weights[-1, self._bags].astype(np.float64)
        targets = packed.targets[:, self._bags].astype(np.float64)
        mean = weighted_mean(targets, self._weights[None])[0]
        # As in Platt scaling: one doubtful bag keeps a perfect ranking from meaning certainty.
        self._targets = targets + (mean - targets) / (len(self._bags) + 1)
        self._neutral = self._loss.neutral(mean)
        self._prior_loss = np.mean(self._loss.values(self._neutral, self._targets) * self._weights)
        self._largest_factor = 4.0 if len(unseen) and not seen else 1.0
        self._validations: dict[Models, Validation] = {}

    def judge(
        self, scores: Sequence[NDArray], prior: NDArray | float = 1.0, pull: float = 1.0
    ) -> Validation:
        """Fit a factor of 0 or more to each recipe's held-out scores, pulled towards a `prior`."""
        inputs = np.array([self._held_out(each) for each in scores])
        rows, weights = inputs.reshape(len(inputs), -1), self._weights

        def attempt(factors: NDArray, bias: NDArray) -> _Attempt:
            blended = (factors @ rows).reshape(inputs.shape[1:])
            bias = fit_bias(blended, self._targets, weights, self._loss, bias, steps=2)
            blended += bias
            losses = self._loss.values(blended, self._targets) * weights
            total = losses.sum() + pull / 2 * ((factors - prior) ** 2).sum()
            return _Attempt(total, factors, bias, self._loss.expected(blended), losses)

        best = attempt(np.full(len(inputs), 0.7 * prior), self._neutral)
        for _ in range(30):  # Newton's method, on the factors that are not held at a limit.
            last, variances = best, self._loss.variances(best.expected) * weights
            # The bias follows a factor by minus this mean, so only the rest of a score counts.
            means = (np.vecdot(inputs, variances) / (variances.sum(axis=1) + 1e-9))[..., None]
            rest = (inputs - means).reshape(rows.shape)
            errors = (last.expected - self._targets) * weights
            gradient = rest @ errors.ravel() + pull * (last.factors - prior)
            free = np.where(gradient > 0, last.factors > 0, last.factors < self._largest_factor)
            bent = self._loss.curvature(last.expected, rest.reshape(inputs.shape)) * weights
            hessian = np.outer(free, free) * (bent.reshape(rows.shape) @ rest.T)
            step = np.linalg.solve(hessian + pull * np.eye(len(rows)), gradient * free)
            for cuts in range(8):  # A full step can overshoot badly where a class is rare.
                factors = np.clip(last.factors - step / 3**cuts, 0, self._largest_factor)
                trial = attempt(factors, last.bias - (means.T @ (factors - last.factors)).T)
                if trial.total <= last.total + 1e-3:
                    best = trial
                    break
            if last.total - best.total < 0.05:
                break
        if best.factors.sum() < _LEAST_FACTOR:
            best.factors[0] = _LEAST_FACTOR
        return Validation(best.factors, best.losses)

    def validate(self, models: Models) -> Validation:
        """Judge one recipe alone, once."""
        if models not in self._validations:
            self._validations[models] = self.judge([models.scores])
        return self._validations[models]

    def does_as_well(self, small: Validation, large: Validation, standard_errors: float) -> bool:
        """Say whether the rise in loss, plus `standard_errors` standard errors, is too small to matter."""
        rises = small.losses - large.losses
        bound = rises.mean() + standard_errors * rises.std() / np.sqrt(len(rises))
        # Where almost all is explained, what is left rests on a few bags, and more can be forgiven.
        explained = max(0.0, 1 - large.loss / (self._prior_loss + 1e-12))
        forgiven = self._loss.negligible * min(self._prior_loss, 0.7) * (1 + 5 * explained**3)
        return bool(bound <= forgiven + 0.02 * large.loss)

    def is_flawless(self, validation: Validation) -> bool:
        """Say whether no other recipe could do better by enough to matter."""
        least = self._loss.values(self._loss.neutral(self._targets), self._targets) * self._weights
        return self.does_as_well(validation, Validation(validation.factors, least), 0.0)

    def is_hopeless(self, models: Models, rival: Validation | None) -> bool:
        """Say whether a half-finished recipe is so far behind a rival that it may as well stop."""
        return rival is not None and not self.does_as_well(self.validate(models), rival, -2.0)

    def best(self, options: Sequence[Models]) -> Models:
        return min(options, key=lambda option: self.validate(option).loss)

    def smallest(self, options: Sequence[Models], standard_errors: float) -> Models:
        """Return the smallest option that does as well as the best."""
        if len(options) == 1:
            return options[0]
        best = self.validate(self.best(options))
        good = (
            each
            for each in options
            if self.does_as_well(self.validate(each), best, standard_errors)
        )
        return min(good, key=lambda option: option.size)

    def _held_out(self, scores: NDArray) -> NDArray[np.float64]:
        """Return each bag's score, less the mean, from the model that did not train on it."""
        centered = scores - weighted_mean(scores, self._training_weights)
        return centered[self._models, :, self._bags].T.astype(np.float64)
