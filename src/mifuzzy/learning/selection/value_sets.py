"""Tuning the sets of values in conditions on categories, which gradients cannot move."""

import numpy as np

from mifuzzy.learning import defaults
from mifuzzy.learning.conditions import level_bits
from mifuzzy.learning.data.packing import PackedBags
from mifuzzy.learning.optimization.models import Models
from mifuzzy.learning.selection.pruning import loss_rises


def tune_value_sets(packed: PackedBags, models: Models) -> Models:
    """Add to each set, or take from it, every value for which that clearly lowers the loss."""
    known = np.zeros(packed.n_features, np.uint64)
    for feature, levels in packed.scaling.levels_by_feature.items():
        known[feature] = np.bitwise_or.reduce(level_bits(levels))
    bits = level_bits(np.arange(1, int(known.max()).bit_length()))
    for slot in range(models.premises.shape[2]):
        rules = models.premises
        in_slot = np.arange(rules.shape[2]) == slot
        free = known[rules.features] * (in_slot & (rules.scales > 0))
        if not (free := free * (np.bitwise_count(free) > 2)).any():
            continue
        variants = [rules.with_excluded(rules.excluded ^ (bit & free)) for bit in bits]
        rises = loss_rises(packed, models, variants, np.flatnonzero(free.any(axis=(0, 2))))
        flips = np.bitwise_or.reduce(bits * (rises < -defaults.PRICE_OF_CONCEPT), 2, keepdims=True)
        excluded = rules.excluded ^ (flips & free)
        proper = (excluded & free != 0) & (excluded & free != free)  # Neither all values nor none.
        if (proper & (excluded != rules.excluded)).any():
            models = models.refitted(
                packed, rules.with_excluded(np.where(proper, excluded, rules.excluded))
            )
    return models
