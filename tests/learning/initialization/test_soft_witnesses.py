"""All the data is simulated."""

import numpy as np
import pytest

from mifuzzy.learning.initialization.soft_witnesses import soft_witnesses

POSITIVE = np.arange(160) % 2 == 1


def guessed(n_witnesses, weights, flip=False):
    random = np.random.default_rng(0)
    kinds = random.integers(2, 30, size=(160, 40))
    kinds[POSITIVE, :n_witnesses] = random.integers(2, size=(80, n_witnesses))
    rows = random.normal(size=(30, 12))[kinds.ravel()] + 0.4 * random.normal(size=(6400, 12))
    found = soft_witnesses(
        np.float32(rows), np.full(160, 40), POSITIVE, np.float32(weights), random
    )
    return (each.reshape(len(weights), 160, 40) for each in found)


@pytest.mark.parametrize("n_witnesses", [1, 6])
def test_every_witness_of_a_bag_gets_its_share(n_witnesses):
    _, shares = guessed(n_witnesses, np.ones((1, 160)))
    np.testing.assert_allclose(shares.sum(axis=2), 1, rtol=1e-4)
    assert (shares[0, POSITIVE, :n_witnesses] > 0.3 / n_witnesses).mean() > 0.85


def test_without_witnesses_held_out_bags_are_not_told_apart():
    held_out = np.arange(160) // 2 % 2 == 0
    scores, _ = guessed(0, [~held_out, np.ones(160)])
    highest = scores[0, held_out].max(axis=1)
    assert abs(np.corrcoef(highest, POSITIVE[held_out])[0, 1]) < 0.3
