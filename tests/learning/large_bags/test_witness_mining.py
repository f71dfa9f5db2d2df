import numpy as np
from numpy.testing import assert_allclose

from mifuzzy import Bags
from mifuzzy.learning.conditions import ABOVE, BOUNDED_SUM, EVERY, NEAR, SOME, Premises
from mifuzzy.learning.data.scaling import Scaling
from mifuzzy.learning.large_bags import top_k
from mifuzzy.learning.large_bags.witness_mining import WitnessMiner
from mifuzzy.runtime import shards


def test_every_quantifier_is_pooled_over_a_bag_read_in_pieces(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_VALUES", 500)
    monkeypatch.setattr(top_k, "_MOST_SCORES", 1000)
    rows = np.random.default_rng(0).normal(5, 2, (3000, 5))
    scaling = Scaling(np.array([1, 2, 4]), np.full(3, 5.0), np.full(3, 2.0), *np.ones((6, 3), bool))
    quantifiers = [SOME, 3, EVERY, BOUNDED_SUM]
    premises = Premises.of([0, 2], [NEAR, ABOVE], [3, 3], np.ones((1, 4, 2)), quantifiers)
    positions, pooled = WitnessMiner.of(premises, scaling).fire(Bags(rows, [0, 3000]), 0, 1)

    scaled = (rows - 5) / 2
    distances = (scaled[:, 1] - 3) ** 2 + np.minimum(scaled[:, 4] - 3, 0) ** 2
    order, total = np.argsort(distances), np.exp(-distances).sum()
    assert_allclose(pooled, [*distances[order[[0, 2, -1]]], -np.log(min(total, 1))], atol=1e-4)
    assert positions.tolist() == order[[0, 0, 1, 2, -1, 0, 1, 2, 3]].tolist()
