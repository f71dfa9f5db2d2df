import numpy as np

import mifuzzy as mf
from mifuzzy.learning.large_bags.features import InstanceFeatures
from mifuzzy.learning.large_bags.screening import idle_columns, pack_without


def training_set(rows, y):
    return mf.AutoRuleClassifier()._prepare(rows, y, None, None)[0]


def test_a_shift_and_a_spread_are_telling_and_noise_is_not():
    rows, y = np.random.default_rng(0).standard_normal((1000, 100)), np.arange(1000) % 4 == 0
    rows[y, :10] += 1
    rows[y, 10:20] *= 2
    data = training_set(rows, y)
    assert sorted(idle_columns(data, InstanceFeatures.of(data.bags, rows))) == [*range(20, 100)]


def test_a_column_with_gaps_is_never_left_out():
    rows = np.random.default_rng(0).standard_normal((40, 4))
    rows[0, 3] = np.nan
    packed = pack_without(training_set(rows, np.arange(40) % 2), np.array([1, 3]))
    assert packed.scaling.columns.tolist() == [0, 2, 3]
