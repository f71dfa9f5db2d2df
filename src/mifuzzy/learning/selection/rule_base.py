"""What a learner hands back: one model's rules, rounded, calibrated and in order of worth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import ABOVE, BELOW, NEAR, Premises, concatenate
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.losses import Head
from mifuzzy.learning.optimization.models import Models
from mifuzzy.learning.selection.calibration import calibrated_bias
from mifuzzy.learning.selection.pruning import saliences

# A rule that moves the scores less than this, as a standard deviation over bags, is left out.
_LEAST_WORTH = 0.002


@dataclass(frozen=True, eq=False)
class RuleBase:
    """One model's rules, with conditions strongest first, and empty slots last.

    Attributes
    ----------
    weights : (outputs, rules)
    bias : (outputs,)
    importances : of each scaled feature, in units of the score
    terms : the terms that the conditions are taken from, if they are shared
    """

    premises: Premises
    weights: NDArray
    bias: NDArray
    importances: NDArray
    terms: Premises | None = None

    @property
    def head(self) -> Head:
        return Head(self.weights[None], self.bias[None, :, None])


def finish(
    final: PackedBags, parts: Sequence[Models], factors: Sequence[float] | NDArray
) -> RuleBase:
    """Put rule bases together as one. `final` has no folds."""
    parts = [part.refitted(final, _as_printed(final, part.premises)) for part in parts]
    premises = concatenate([part.premises for part in parts])
    inputs = np.concatenate([part.inputs[0] for part in parts])
    weights = np.hstack([f * part.head.weights[0] for part, f in zip(parts, factors, strict=True)])
    worths = np.linalg.norm(weights, axis=0) * inputs.std(axis=1)
    order = np.argsort(-worths, kind="stable")[: max(1, (worths >= _LEAST_WORTH).sum())]
    premises, importances = rank_conditions(final, premises[:, order], worths[order])
    bias = calibrated_bias(final, weights[:, order] @ inputs[order])
    return RuleBase(premises, weights[:, order], bias, importances)


def _as_printed(packed: PackedBags, premises: Premises) -> Premises:
    return packed.scaling.rounded(within_range(packed, premises[-1:]))


def within_range(packed: PackedBags, premises: Premises) -> Premises:
    """Say "above" or "below" for "near" a value beyond the data, which on the data is the same."""
    scaling, features, centers = packed.scaling, premises.features, premises.centers
    beyond = (centers > scaling.highest[features]) * ABOVE
    beyond += (centers < scaling.lowest[features]) * BELOW
    return replace(
        premises, sides=np.where(premises.sides == NEAR, beyond, premises.sides).astype(np.int8)
    )


def describe_rounded(packed: PackedBags, premises: Premises) -> tuple[Premises, NDArray]:
    """Round and sort the last model's rules, of which only the strongest counts in a bag.

    Returns them, and importances that sum to 1.
    """
    premises = packed.scaling.rounded(premises[-1:])
    strengths = packed.strengths(premises)[0]
    positives = packed.targets[0] * packed.weights[-1]
    worths = (strengths * (strengths == strengths.max(axis=0))) @ positives + 1e-9
    order = np.argsort(-worths, kind="stable")
    return rank_conditions(packed, premises[:, order], worths[order] / worths.sum())


def rank_conditions(
    packed: PackedBags, premises: Premises, worths: NDArray
) -> tuple[Premises, NDArray]:
    """Sort each rule's conditions, and share its worth among their features."""
    salience = saliences(packed, premises)
    shares = np.maximum(salience[0], 0) + 1e-9 * (premises.scales[0] > 0)
    shares *= (worths / (shares.sum(axis=1) + 1e-30))[:, None]
    importances = np.bincount(premises.features.ravel(), shares.ravel(), packed.n_features)
    return premises.take_slots(
        np.argsort(-salience, axis=2, kind="stable")
    ).compacted(), importances
