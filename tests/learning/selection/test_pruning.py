from dataclasses import replace

import numpy as np
import pytest
from plain_rules import packed_of
from scipy.special import log_softmax

from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.optimization.models import fit_models
from mifuzzy.learning.optimization.objectives import SUM
from mifuzzy.learning.selection.pruning import loss_rises


@pytest.mark.parametrize("n_classes", [2, 6])
def test_a_rise_is_that_of_the_log_loss_with_one_rule_changed(n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 6))
    packed = packed_of(X, X[:, :n_classes].argmax(axis=1)).without_folds()
    rules = Premises.of(np.arange(6)[:, None], 1, 1.5, np.full((1, 6, 1), 0.4))
    variant, models = replace(rules, centers=rules.centers - 1), fit_models(packed, rules, SUM, 0.1)

    def loss(strengths):
        scores = models.head.scores(strengths[None].astype(float))[0]
        if n_classes == 2:
            return np.sum(np.logaddexp(0, scores) - scores * packed.targets)
        return -np.sum(log_softmax(scores, axis=0) * packed.targets)

    before, after = (packed.strengths(each)[0] for each in (rules, variant))
    after += (before - after).mean(axis=1, keepdims=True)  # The bias follows.
    changed = [np.where(np.arange(6)[:, None] == rule, after, before) for rule in range(6)]
    expected = [loss(each) - loss(before) for each in changed]
    np.testing.assert_allclose(loss_rises(packed, models, [variant])[0, :, 0], expected, atol=0.01)
    some = loss_rises(packed, models, [variant], np.array([1]))[0, :3, 0]
    np.testing.assert_allclose(some, [np.inf, expected[1], np.inf], atol=0.01)
