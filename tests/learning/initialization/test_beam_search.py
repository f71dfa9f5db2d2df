import numpy as np
import pytest
from plain_rules import instance_truths, packed_of, problem

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.initialization.beam_search import BeamSearch


@pytest.mark.parametrize("counting", [False, True])
def test_a_merit_is_the_variance_that_the_joined_rule_explains(counting):
    arrays = problem(sizes=np.arange(40) % 6 + 1)[0]
    labels = np.array([bag[:, 0].max() > 1 for bag in arrays]).astype(int)
    packed = packed_of(arrays, labels)
    # The parent is wide, so that no instance is skipped.
    parent, word = Premises.of(1, 0, 0.5, 0.1), Premises.of(0, 1, 1.5, 2.0)
    truths = [
        instance_truths(scaled, parent) * instance_truths(scaled, word)
        for scaled in (packed.scaling.apply(arrays[index]).T for index in packed.order)
    ]
    strengths = np.array([each.sum() if counting else each.max() for each in truths])
    merits = BeamSearch(packed, counting).merits(word, parent)[:, 0, 0]
    for merit, seen in zip(merits, packed.weights > 0, strict=True):
        x, y = (each[seen] - each[seen].mean() for each in (strengths, packed.targets[0]))
        assert merit == pytest.approx((x @ y) ** 2 / (x @ x + 0.3), rel=1e-3)
