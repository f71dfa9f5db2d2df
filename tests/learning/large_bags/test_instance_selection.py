import numpy as np
import pytest

from mifuzzy import Bags
from mifuzzy.learning import defaults
from mifuzzy.learning.data.training_set import TrainingSet
from mifuzzy.learning.large_bags.instance_selection import select_instances
from mifuzzy.runtime.shards import open_pass

N_BAGS, SIZE = 64, 1500
Y = np.arange(N_BAGS) % 2


def noise(n_features):
    return np.random.default_rng(0).standard_normal((N_BAGS, SIZE, n_features), np.float32)


def selected(rows, count, **options):
    """Return the selection, and its share of the first `count` instances of positive bags."""
    bags = Bags(rows.reshape(N_BAGS * SIZE, -1), np.arange(N_BAGS + 1) * SIZE, **options)
    data = TrainingSet(bags, Y, np.ones(N_BAGS), None, (0, 1), (), "y", 0, True)
    selection = select_instances(data, open_pass(bags, 1), np.random.default_rng(0))
    return selection, (selection.pools[1].leading(count)[Y == 1] < count).mean()


@pytest.mark.parametrize(
    ("n_features", "change", "count"),
    [
        (160, lambda x: x + 3 * (np.arange(160) < 4), 4),
        (160, lambda x: 0.9 * x + 0.5, 6),
        (160, lambda x: x * np.where(np.arange(160) < 12, 3, 1), 8),
        (6, lambda x: 0.1 * x + np.linspace(-1, 1, 6), 8),
    ],
    ids=["a few features", "all features", "a wider spread", "a tight cluster"],
)
def test_planted_instances_come_first(n_features, change, count):
    rows = noise(n_features)
    rows[Y == 1, :count] = change(rows[Y == 1, :count])
    selection, found = selected(rows, count)
    assert found > 0.6
    assert selection.convincing


def test_a_concept_across_correlated_features_is_found():
    rows = noise(80)
    rows[Y == 1, :8, :16] += np.resize([1.5, -1.5], 16)
    rows += 5 * rows[:, :, 76:] @ np.random.default_rng(1).normal(size=(4, 80))
    assert selected(rows, 8)[1] > 0.6


def test_what_a_whole_bag_shares_is_discounted():
    rows, random = noise(160), np.random.default_rng(1)
    rows[Y == 1, :15, :12] += 2
    rows += random.normal(0, 0.3, (N_BAGS, 1, 8)) @ random.normal(size=(8, 160))
    selection, found = selected(rows, 15)
    assert found > 0.45
    assert selection.convincing


@pytest.mark.parametrize("mark", [3, np.nan], ids=["a value", "a gap"])
def test_a_mark_in_a_category_is_found(mark):
    rows = noise(80)
    rows[:, :, 0] = np.random.default_rng(1).choice([0, 1, 2, 4, 5, 6], (N_BAGS, SIZE))
    rows[Y == 1, :15, 0] = mark
    assert selected(rows, 15, categories=[tuple("abcdefg"), *[None] * 79])[1] > 0.8


@pytest.mark.parametrize("n_features", [8, 160])
def test_noise_promises_nothing(n_features):
    assert max(pool.merit for pool in selected(noise(n_features), 1)[0].pools) < defaults.PROMISING
