"""Monotonic constraints, met by the form of each rule, and so everywhere.

A rule of positive weight may only have "above" on a feature that must rise, and "below" on one that
must fall. A rule of negative weight has them the other way round.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import ABOVE, BELOW, CRISP, NEAR, NO, YES, Premises


def conformed(premises: Premises, weights: NDArray, directions: NDArray) -> Premises | None:
    """Open the "near" conditions that break a constraint, and drop the others that do.

    `weights` is (models, rules), or (models, 1) if the rules share one. Return None if all hold.
    """
    wanted = np.sign(weights)[:, :, None] * directions[premises.features]
    no, yes = ((premises.excluded & level) != 0 for level in (NO, YES))
    crisp = np.where(no == yes, wanted, np.where(no, ABOVE, BELOW))
    leaning = np.where(premises.sides == CRISP, crisp, premises.sides)
    wrong = (premises.scales > 0) & (wanted != 0) & (leaning != wanted)
    if not wrong.any():
        return None
    sides = np.where(wrong & (leaning == NEAR), wanted, premises.sides).astype(np.int8)
    return replace(premises, sides=sides, scales=premises.scales * ~(wrong & (leaning != NEAR)))
