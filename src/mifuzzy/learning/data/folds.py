"""Holding bags out inside the training set."""

import numpy as np
from numpy.typing import NDArray

N_FOLDS = 3

# With this many bags, one held-out fold is evidence enough.
MANY_BAGS = 1500


def inner_folds(classes: NDArray, groups: NDArray) -> NDArray[np.bool_]:
    """Return which of the shuffled bags each model sees, of shape (models, bags).

    The last model sees all. It is the only one where classes have too few groups to hold out.
    """
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    everything = np.ones((1, len(classes)), bool)
    _, first_of_class, class_of = np.unique(classes, return_index=True, return_inverse=True)
    # Ranking classes by size, then appearance, keeps the folds the same when labels are renamed.
    rarity = np.argsort(np.lexsort((first_of_class, np.bincount(class_of))))[class_of]
    strata = np.full(len(first), rarity.max())
    np.minimum.at(strata, group_of, rarity)  # A group counts as its rarest class.
    folds = np.argsort(np.lexsort((first, strata)))[group_of] % N_FOLDS
    spread = np.zeros((len(first_of_class), N_FOLDS), bool)
    spread[class_of, folds] = True
    if len(classes) < 3 * N_FOLDS or spread.all(axis=1).sum() < min(2, len(spread)):
        return everything
    plenty = len(classes) >= MANY_BAGS and np.bincount(class_of).min() >= MANY_BAGS // 25
    return np.vstack([folds != np.arange(1 if plenty else N_FOLDS)[:, None], everything])
