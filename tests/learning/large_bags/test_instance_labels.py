import numpy as np
import pytest
from large_bags import thin_small_bags
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import mifuzzy as mf
from mifuzzy.learning import defaults
from mifuzzy.learning.large_bags import working_set
from mifuzzy.learning.large_bags.instance_labels import witness_chances
from mifuzzy.learning.large_bags.pool import Pool

N_BAGS, SIZE = 80, 1000
Y = np.arange(N_BAGS) % 2


@pytest.fixture(autouse=True)
def thinned(monkeypatch):
    thin_small_bags(monkeypatch)


def noise(seed, n_features=8):
    return np.random.default_rng(seed).standard_normal((N_BAGS, SIZE, n_features), np.float32)


def test_a_chance_is_the_excess_over_the_other_class():
    # High scores are three times as common in positive bags, so two in three are witnesses.
    positive, everywhere = np.arange(2000) % 2 == 1, np.ones((2000, 100), bool)
    high = np.arange(100) < np.where(positive, 30, 10)[:, None]
    scores = high + np.random.default_rng(0).random(high.shape) / 2
    chances = witness_chances(Pool(None, everywhere, None, scores, 1.0, None), positive)
    assert_allclose(np.median(chances[high]), 2 / 3, atol=0.03)
    assert chances[~high].mean() < 0.001


def test_chance_alone_makes_no_witnesses():
    scores, everywhere = np.random.default_rng(0).random((40, 100)), np.ones((40, 100), bool)
    chances = witness_chances(Pool(None, everywhere, None, scores, 1.0, None), Y[:40] == 1)
    assert chances.mean() < 0.005


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.MIMamdaniClassifier])
@pytest.mark.parametrize("label", [0, 1])
def test_every_kind_of_witness_is_ranked_high(learner, label):
    def simulated(seed):
        """Either kind alone tells every bag's label."""
        rows = noise(seed)
        rows[label == Y, :15, :2] += 6
        rows[label == Y, 15:30, 2:5] -= 2.5
        return rows

    model, rows = learner().fit(list(simulated(0)), Y), simulated(1)
    assert model.score(list(rows), Y) > 0.95
    scores = model.instance_scores([rows[label]])[:, label]
    for kind in (scores[:15], scores[15:30]):
        assert roc_auc_score(np.arange(985) < 15, np.append(kind, scores[30:])) > 0.95


def test_rules_ask_for_several_witnesses_where_one_is_no_proof():
    def simulated(seed):
        rows, counts = noise(seed), np.where(Y, 12, np.arange(N_BAGS) % 3)
        rows[np.arange(SIZE) < counts[:, None], :3] += 4
        return list(rows)

    model = mf.AutoRuleClassifier().fit(simulated(0), Y)
    assert model.score(simulated(1), Y) > 0.95
    assert model.system_.kind == "mamdani"
    assert model.system_.rules[0].quantifier.count >= 3


def test_options_hold_for_rules_from_instances():
    rows = noise(0)
    for kind in range(3):
        rows[Y == 1, 10 * kind : 10 * kind + 10, 2 * kind : 2 * kind + 2] += 4
    rules = mf.AutoRuleClassifier(n_rules=2, max_conditions=1).fit(list(rows), Y).system_.rules
    assert len(rules) <= 2
    assert all(" and " not in str(rule) for rule in rules)
    assert mf.MIMamdaniClassifier(concept_class=0).fit(list(rows), Y).concept_class_ == 0


def test_a_column_that_is_seldom_more_than_0_or_1_can_be_predicted_on():
    rows = noise(0)
    rows[:, :, 0] = rows[:, :, 0] > 1
    rows[Y == 1, :15, :2] = 1, 3.5
    rows[:, 15:30, :2] = 0, 3.5
    rows[4, 500, 0] = 2
    assert mf.AutoRuleClassifier().fit(list(rows), Y).score(list(rows), Y) > 0.95


def test_look_alikes_that_fool_the_first_rules_are_learned_from(monkeypatch):
    monkeypatch.setattr(defaults, "INSTANCE_ROWS", (600, 0, 40))  # The first lessons have none.
    monkeypatch.delattr(working_set, "_on_working_set")

    def simulated(seed):
        rows = noise(seed)
        rows[Y == 1, :10, :2] += 6
        rows[:, 10:20, :2] += 6
        rows[:, 10:20, 2] += 5
        return list(rows)

    assert mf.AutoRuleClassifier().fit(simulated(0), Y).score(simulated(1), Y) > 0.95
