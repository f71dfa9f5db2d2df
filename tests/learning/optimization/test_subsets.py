from itertools import combinations

import numpy as np
import pytest

from mifuzzy.learning.optimization.subsets import exchange


@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_beats_the_subset_chosen(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(60, 8)) + random.normal(size=(60, 1))
    Y, costs = (
        X @ random.normal(size=(8, 2)) + random.normal(size=(60, 2)),
        random.uniform(0, 60, 8),
    )

    def objective(subset):
        fitted = X[:, subset] @ np.linalg.lstsq(X[:, subset], Y)[0]
        return ((Y - fitted) ** 2).sum() + costs[subset].sum()

    chosen, both = np.arange(8) < 2, np.hstack([X, Y])
    exchange(both.T @ both, costs, chosen, 4, 50)
    own = set(np.flatnonzero(chosen))
    subsets = (set(each) for size in range(1, 5) for each in combinations(range(8), size))
    nearby = [each for each in subsets if len(each - own) <= 1 and len(own - each) <= 1]
    assert len(own) <= 4
    assert objective([*own]) == pytest.approx(min(objective([*each]) for each in nearby))
