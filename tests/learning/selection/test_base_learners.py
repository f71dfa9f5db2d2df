"""Each part of the search has data, all simulated, that the others do worse on."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags
from mifuzzy.learning.selection.stacking import BASE_LEARNERS


def correlated(seed):
    random, y = np.random.default_rng(seed), np.arange(150) % 2
    rows = random.normal(size=(150, 12)) @ np.random.default_rng(9).normal(size=(12, 150))
    return rows + random.normal(size=rows.shape) + 0.35 * y[:, None], y


def additive(seed):
    bags = np.random.default_rng(seed).normal(size=(150, 12, 80))
    totals = bags[:, :, :14].max(axis=1).sum(axis=1)
    return bags, totals > np.median(totals)


def blobs(seed):
    random, centers = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(8, 60))
    own = random.integers(4, size=200)
    signs = random.choice([-1, 1], (200, 1))
    return 0.6 * signs * centers[own] + random.normal(size=(200, 60)), own % 2


def few_bags_many_features(seed):
    bags, y = np.random.default_rng(seed).normal(size=(120, 6, 80)), np.arange(120) % 2
    bags[y == 1, 0, :2] = 1.6
    return bags, y


def three_witnesses(seed):
    options = {"n_concepts": 1, "n_witnesses": 3, "n_decoys": 2, "n_irrelevant": 6}
    return make_concept_bags(
        bags_per_concept=100, n_negative=100, bag_size=(5, 15), random_state=seed, **options
    )


def sets_of_values(seed):
    random = np.random.default_rng(seed)
    codes = random.integers(20, size=(800, 3))
    frame = pd.DataFrame(codes, columns=list("abc")).map("v{}".format)
    return frame, (codes[:, 0] % 2 == 0) & (codes[:, 1] % 3 > 0)


def rare_words(seed):
    random, y = np.random.default_rng(seed), np.arange(120) % 2
    counts = np.zeros((120, 8, 300))
    counts[:, :, :20] = random.poisson(0.5, (120, 8, 20))
    counts[y == 1, 0, 20:] = random.random((60, 280)) * (random.random((60, 280)) < 0.01)
    return counts, y


def one_witness_among_clusters(seed):
    random, y = np.random.default_rng(seed), np.arange(200) % 2
    centers = np.random.default_rng(9).normal(size=(43, 16))
    kinds = random.integers(3, 43, size=(200, 60))
    kinds[y == 1, 0] = random.integers(3, size=100)
    return centers[kinds] + 0.55 * random.normal(size=(200, 60, 16)), y


PROBLEMS = {
    "linear": correlated,
    "single": additive,
    "instances": blobs,
    "narrow": few_bags_many_features,
    "counting": three_witnesses,
    "stepwise": sets_of_values,
    "ordinary": rare_words,
    "witnesses": one_witness_among_clusters,
}


def loss_and_size(make):
    model, (X, y) = mf.NeuroFuzzyClassifier().fit(*make(0)), make(1)
    size = sum(len(rule.conditions) for rule in model.system_.rules)
    return 1 - roc_auc_score(y, model.predict_proba(X)[:, 1]), size


@pytest.mark.filterwarnings("ignore::mifuzzy.MifuzzyWarning")
@pytest.mark.parametrize("name", BASE_LEARNERS)
def test_without_it_the_model_is_worse_or_much_larger(name, monkeypatch):
    loss, size = loss_and_size(PROBLEMS[name])
    monkeypatch.setitem(BASE_LEARNERS, name, ("", lambda _: None))
    worse, larger = loss_and_size(PROBLEMS[name])
    assert worse > loss + 0.02 or (larger > 1.5 * size and worse >= loss)


def test_a_union_of_pure_conjunctions_is_found_behind_broad_conditions():
    boards = np.array(list(product("xob", repeat=9)))[np.random.default_rng(0).permutation(3**9)]
    lines = [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]]
    frame, y = pd.DataFrame(boards[:1500]), (boards[:1500, lines] == "x").all(axis=2).any(axis=1)
    assert mf.AutoRuleClassifier().fit(frame[:700], y[:700]).score(frame[700:], y[700:]) == 1
