import numpy as np
import pytest
from plain_rules import problem, random_premises, strengths

from mifuzzy.learning.conditions import AVERAGE, BOUNDED_SUM, EVERY, SOME
from mifuzzy.learning.data.blocks import truths


@pytest.mark.parametrize("by_min", [False, True])
@pytest.mark.parametrize("quantifier", [SOME, 2, 4, EVERY, BOUNDED_SUM, AVERAGE])
def test_pooling_matches_the_plain_formula(quantifier, by_min):
    bags, block, *_ = problem()
    premises = random_premises(quantifier, by_min)
    expected = strengths(bags, premises)[:, :, block.bags]
    np.testing.assert_allclose(truths(block.pooled(premises)), expected, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("n_slots", [1, 2, 5])
def test_bags_longer_than_a_tile_and_empty_slots(n_slots):
    bags, block, *_ = problem(sizes=(3000, 1, 1500))
    premises = random_premises(n_slots=n_slots).with_quantifiers(EVERY)
    premises.scales[:, 0, 1:] = 0
    expected = -np.log(strengths(bags, premises))[:, :, block.bags]
    np.testing.assert_allclose(block.pooled(premises), expected, rtol=1e-4, atol=1e-6)
