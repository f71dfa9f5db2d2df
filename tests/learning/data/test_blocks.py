import numpy as np
import pytest
from plain_rules import problem, random_premises, strengths

from mifuzzy.learning.conditions import (
    ABOVE,
    AVERAGE,
    BOUNDED_SUM,
    CRISP,
    EVERY,
    GAP,
    NO,
    SOME,
    Premises,
    level_bits,
)
from mifuzzy.learning.data.blocks import lay_out, truths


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


def test_a_condition_is_false_on_the_levels_that_it_excludes_and_true_on_a_gap_otherwise():
    columns = np.float32([[np.nan, -1, 0, 1, 61], [np.nan, -0.4, -0.4, 2.5, 2.5]])
    block = lay_out(columns, np.ones(5, int), 0, np.zeros((1, 5), "f"), np.ones((1, 5), "f"))
    features, sides = [[0], [0], [1], [1], [1]], [[CRISP], [CRISP], [CRISP], [ABOVE], [ABOVE]]
    excluded = [[~level_bits(np.array([2, 63])).sum()], [~GAP], [NO | GAP], [GAP], [np.uint64(0)]]
    grades = truths(block.pooled(Premises.of(features, sides, 0.6, 1).with_excluded(excluded)))[0]
    low = np.exp(-1)
    expected = [
        [0, 0, 1, 0, 1],
        [1, 0, 0, 0, 0],
        [0, 0, 0, 1, 1],
        [0, low, low, 1, 1],
        [1, low, low, 1, 1],
    ]
    np.testing.assert_allclose(grades, expected, atol=1e-6)
