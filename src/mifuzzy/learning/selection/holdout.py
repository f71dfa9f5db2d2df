"""Judging models on held-out bags, and finding the smallest that does as well as the best."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning import defaults
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.losses import weighted_mean
from mifuzzy.learning.optimization.models import Models
from mifuzzy.learning.selection.calibration import Calibration, calibrate

# Standard errors in the test of non-inferiority. STRICT asks for proof that a model is no worse.
# LENIENT, the one-standard-error rule, and RACING ask for evidence that it is worse.
STRICT = 2.0
LENIENT, RACING = -1.0, -2.0


class Holdout:
    """The bags that were held out. Where none could be, the training bags stand in.

    Scores of bags that were trained on can show a model to be too sure, but never too modest.
    Pass `seen=True` if the models' starting point may have been fitted to the held-out bags.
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
        self._largest_factor = defaults.LARGEST_FACTOR if len(unseen) and not seen else 1.0
        self._known: dict[Models, Calibration] = {}

    def calibrate(
        self, scores: Sequence[NDArray], prior: NDArray | float = 1.0, ridge: float = 1.0
    ) -> Calibration:
        """Fit a factor to each kind of score (models, outputs, bags), on the held-out bags."""
        centered = np.array([each - weighted_mean(each, self._training_weights) for each in scores])
        held_out = centered[:, self._models, :, self._bags].transpose(1, 2, 0).astype(np.float64)
        # Even scores that fail on held-out bags keep a trace of their ranking.
        bounds = defaults.LEAST_FACTOR if len(scores) == 1 else 0.0, self._largest_factor
        own = calibrate(held_out, self._targets, self._weights, self._loss, bounds, prior, ridge)
        # The last model, which is kept, may have gone astray where the others did not. It will do
        # no better on new bags than on those that it saw.
        last = np.tensordot(own.factors, centered[:, -1][:, :, self._bags], 1) + own.bias[:, None]
        seen = own._replace(losses=self._loss.values(last, self._targets) * self._weights)
        return own if self.does_as_well(seen, own, LENIENT) else seen

    def validate(self, models: Models) -> Calibration:
        if models not in self._known:
            self._known[models] = self.calibrate([models.scores])
        return self._known[models]

    def does_as_well(self, small: Calibration, large: Calibration, standard_errors: float) -> bool:
        """Test for non-inferiority on the bags' paired losses.

        The mean rise in loss, plus so many of its standard errors, must be within the margin.
        """
        rises = small.losses - large.losses
        bound = rises.mean() + standard_errors * rises.std() / np.sqrt(len(rises))
        return bool(bound <= self._loss.margin + defaults.RELATIVE_MARGIN * large.loss)

    def explained(self, own: Calibration) -> float:
        """Return the fall in mean loss from that of the targets' mean."""
        mean = weighted_mean(self._targets, self._weights[None])[0]
        losses = self._loss.values(self._loss.neutral(mean), self._targets) * self._weights
        return float(losses.mean()) - own.loss

    def explains(self, own: Calibration | None, share: float) -> bool:
        """Say whether that fall is at least this share of the loss."""
        return own is not None and (1 - share) * self.explained(own) >= share * own.loss

    def is_perfect(self, models: Models) -> bool:
        """Say whether no other model could do better by enough to matter."""
        own = self.validate(models)
        least = self._loss.values(self._loss.neutral(self._targets), self._targets) * self._weights
        held_out = len(self._training_weights) > 1
        return held_out and self.does_as_well(own, own._replace(losses=least), LENIENT)

    def is_beaten(self, own: Calibration, rival: Calibration | None) -> bool:
        """Say whether half-finished models are so far behind a rival that they may as well stop."""
        return rival is not None and not self.does_as_well(own, rival, RACING)

    def best(self, options: Sequence[Models]) -> Models:
        return min(options, key=lambda option: self.validate(option).loss)

    def smallest(self, options: Sequence[Models], standard_errors: float) -> Models:
        """Return the smallest option that does as well as the best."""
        best = self.validate(self.best(options))
        good = (o for o in options if self.does_as_well(self.validate(o), best, standard_errors))
        return min(good, key=lambda option: option.size)
