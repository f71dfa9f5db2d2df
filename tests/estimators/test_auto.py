"""The default learner. All the data is simulated."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_friedman1
from sklearn.metrics import roc_auc_score

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags, make_needle_bags


def auc(model, X, y):
    return roc_auc_score(y, model.predict_proba(X)[:, 1])


def texts(model):
    return {
        frozenset(
            mf.format_rule(mf.Rule(c, rule.consequents)).split(" then")[0][3:]
            for c in rule.conditions
        )
        for rule in model.system_.rules
    }


@pytest.mark.parametrize("make", [make_concept_bags, make_needle_bags])
def test_concepts_come_back_as_mi_mamdani_rules(make):
    made = make(random_state=0)
    model = mf.AutoRuleClassifier().fit(*made)
    assert (model.system_.kind, len(model.system_.rules)) == ("mamdani", len(made.centers))
    assert "MI-Mamdani" in model.choice_
    assert auc(model, *make(random_state=1)) > 0.99


def test_evidence_that_adds_up_gets_a_dozen_distinct_weighted_rules():
    X, target = make_friedman1(1200, random_state=0)
    model = mf.AutoRuleClassifier().fit(X[:800], target[:800] > 14)
    assert (model.system_.kind, "weighted" in model.choice_) == ("classifier", True)
    assert len(model.system_.rules) <= 12
    assert auc(model, X[800:], target[800:] > 14) > 0.96
    for pair in combinations(model.transform(X).T, 2):
        assert abs(np.corrcoef(pair)[0, 1]) < 0.99


def test_each_further_class_adds_three_rules():
    X, y = load_digits(n_class=4, return_X_y=True)
    model = mf.AutoRuleClassifier().fit(X[::2], y[::2])
    assert len(model.system_.rules) <= 18
    assert model.score(X[1::2], y[1::2]) > 0.95


def test_limits_hold():
    rules = mf.AutoRuleClassifier(1, 1).fit(*make_concept_bags(random_state=0)).system_.rules
    assert [len(rule.conditions) for rule in rules] == [1]


def test_a_shift_of_the_whole_bag_is_read_on_average():
    random, y = np.random.default_rng(0), np.arange(400) % 2
    bags = random.standard_normal((400, 100, 4)) + 0.25 * y[:, None, None] * np.r_[1, -1, 0, 0]
    model = mf.AutoRuleClassifier().fit(bags[:200], y[:200])
    assert model.system_.rules[0].quantifier == mf.OnAverage()
    assert auc(model, bags[200:], y[200:]) > 0.95


def patient_visits(seed, n_bags, missing):
    random, n_rows = np.random.default_rng(seed), 4 * n_bags
    return pd.DataFrame(
        {
            "id": np.arange(n_rows) // 4,
            "sex": np.repeat(random.choice(["f", "m"], n_bags), 4),
            "ward": random.choice(list("abcdefgh"), n_rows),
            "bili": random.normal(size=n_rows),
            "sodium": np.where(random.random(n_rows) < missing, np.nan, random.normal(size=n_rows)),
            "smoker": random.integers(2, size=n_rows),
        }
    )


def patients(seed):
    frame = patient_visits(seed, 600, missing=0.1)
    first = (frame.sex == "f") & frame.ward.isin(list("beg")) & (frame.bili > 0)
    sick = first | (frame.sodium.isna() & (frame.smoker == 1))
    return mf.Bags.from_frame(frame, "id"), sick.groupby(frame.id).any().to_numpy()


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.MIMamdaniClassifier])
@pytest.mark.parametrize("seed", [0, 1, 2, 11])
def test_a_concept_of_raw_columns_gives_its_true_rules(learner, seed):
    model = learner().fit(*patients(seed))
    short, long = sorted(texts(model), key=len)
    assert short == {"sodium is missing", "smoker is yes"}
    assert {text[:13] for text in long} == {"sex is f", "ward is one o", "bili is above"}
    assert "ward is one of (b, e, g)" in long
    assert auc(model, *patients(9)) > 0.99


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.MIMamdaniClassifier])
def test_one_concept_of_a_category_a_number_a_gap_and_a_bag_level_column(learner):
    def is_found(seed):
        visits = patient_visits(seed, 1000, missing=0.5)
        sick = visits.eval("sex == 'f' and ward in ['b', 'e', 'g'] and bili > -0.5")
        y = (sick & visits.sodium.isna()).groupby(visits.id).any().to_numpy()
        rule, *others = texts(learner().fit(mf.Bags.from_frame(visits, "id"), y))
        crisp = {"sex is f", "ward is one of (b, e, g)", "sodium is missing"}
        return (
            not others
            and [text[:13] for text in rule - crisp] == ["bili is above"]
            and crisp < rule
        )

    assert sum(map(is_found, range(5))) >= 3
