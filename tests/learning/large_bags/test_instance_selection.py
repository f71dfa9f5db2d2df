import numpy as np
import pytest

from mifuzzy import Bags
from mifuzzy.learning.large_bags.instance_selection import N_FOLDS, pick_instances
from mifuzzy.runtime.shards import open_pass

N_BAGS, SIZE = 64, 1500
Y = np.arange(N_BAGS) // N_FOLDS % 2


def picked(n_features, change, count):
    """Return the picks, where the first `count` instances of positive bags are changed."""
    rows = np.random.default_rng(0).standard_normal((N_BAGS, SIZE, n_features), np.float32)
    rows[Y == 1, :count] = change(rows[Y == 1, :count])
    bags, folds = Bags.from_list(rows), np.arange(N_BAGS) % N_FOLDS
    return pick_instances(bags, open_pass(bags, 1), 20, np.array([1.0 - Y, Y]), folds, Y >= 0)


@pytest.mark.parametrize(
    ("n_features", "change", "count"),
    [
        (160, lambda x: x + 3 * (np.arange(160) < 4), 4),
        (160, lambda x: 0.9 * x + 0.5, 6),
        (16, lambda x: 0.2 * x + np.linspace(-1.5, 1.5, 16), 6),
    ],
    ids=["a few features", "all features", "a tight cluster"],
)
def test_planted_instances_are_picked(n_features, change, count):
    positions, convinced = picked(n_features, change, count)
    assert convinced
    assert np.mean([len(set(own[own < count])) / count for own in positions[Y == 1]]) > 0.85


def test_noise_does_not_convince():
    assert not picked(160, lambda x: x, 1)[1]
