"""Explanations of learned rules, judged by what the models do. All data but pbc is simulated."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

import mifuzzy as mf

CLASSIFIERS = [
    mf.AutoRuleClassifier,
    mf.MIMamdaniClassifier,
    mf.NeuroFuzzyClassifier,
    mf.FCMI,
    mf.FuzzyRuleClassifier,
]
each_classifier = pytest.mark.parametrize("learner", CLASSIFIERS)
each_seed = pytest.mark.parametrize("seed", range(2))


def planted(seed, n_bags=60, size=12):
    """Return noise in which each odd bag has one instance that is high in four features."""
    random, y = np.random.default_rng(seed), np.arange(n_bags) % 2
    bags, places = random.normal(size=(n_bags, size, 6)), random.integers(size, size=n_bags)
    bags[y == 1, places[y == 1], :4] += 4
    return bags, y, places


@cache
def fitted(learner, seed):
    bags, y, _ = planted(seed)
    return learner(random_state=seed).fit(bags, y)


@each_classifier
@pytest.mark.parametrize(
    "labels",
    [(0, 1), (1, 0), ("normal", "tumour"), ("normal", "cancer"), ("yes", "no"), (2, 1)],
    ids=str,
)
def test_the_planted_witness_is_named_under_any_labels(learner, labels):
    labels, seed = np.array(labels), len(str(labels))
    (bags, y, _), (new, truth, places) = planted(seed), planted(seed + 100, 400)
    explanation = learner().fit(bags, labels[y]).explain(new)
    assert (explanation.predictions == labels[1])[truth == 1].mean() > 0.85
    assert (explanation.instance == places)[truth == 1].mean() >= 0.95


@each_classifier
@each_seed
def test_the_parts_add_up_to_the_log_odds(learner, seed):
    model, bags = fitted(learner, seed), planted(9)[0]
    explanation = model.system_.explain(bags, toward=1)
    chances = model.predict_proba(bags)[:, 1]
    assert_allclose(explanation.base + explanation.contributions.sum(1), logit(chances), atol=1e-5)


@pytest.mark.parametrize("learner", [mf.MIMamdaniClassifier, mf.FCMI])
@each_seed
def test_deleting_rules_that_contribute_nothing_changes_nothing(learner, seed):
    bags, y = mf.datasets.make_concept_bags(n_concepts=3, random_state=seed)
    system = learner(3, random_state=seed).fit(bags, y).system_
    for bag, parts in zip(bags[::15], system.explain(bags[::15]).contributions, strict=True):
        kept = [rule for rule, part in zip(system.rules, parts, strict=True) if part]
        assert len(kept) < len(system.rules)
        assert_allclose(
            system.replace(rules=kept).probabilities([bag]), system.probabilities([bag])
        )


@each_classifier
@each_seed
def test_replacing_the_witness_by_an_ordinary_instance_lowers_the_score(learner, seed):
    model, (bags, y, _) = fitted(learner, seed), planted(9)
    alarms = bags[(y == 1) & (model.predict(bags) == 1)]
    changed = alarms.copy()
    changed[np.arange(len(alarms)), model.explain(alarms).instance] = 0
    assert len(alarms) > 25
    assert (model.predict_proba(changed)[:, 1] < model.predict_proba(alarms)[:, 1]).all()


@pytest.mark.parametrize("learner", CLASSIFIERS[:3])
@pytest.mark.parametrize("seed", range(4))
def test_risk_does_not_reverse_beyond_the_data(learner, seed):
    random = np.random.default_rng(seed)
    bags = random.standard_normal((300, 10, 4))
    y = bags[:, :, 0].max(axis=1) + 0.3 * random.standard_normal(300) > 1.5
    extreme = np.zeros((1, 10, 4))
    extreme[0, 9, 0] = 1.5 * bags[:, :, 0].max()
    explanation = learner().fit(bags, y).explain(extreme)
    assert (explanation.predictions[0], explanation.instance[0]) == (True, 9)


def test_a_concept_with_a_fall_on_both_sides_stays_near():
    model = mf.MIMamdaniClassifier().fit(*mf.datasets.make_concept_bags(random_state=0))
    assert {type(c.term) for rule in model.system_.rules for c in rule.conditions} == {mf.Gaussian}


def test_a_concept_never_speaks_against_its_own_class():
    bags, y, _ = planted(0, size=100)
    for label in (0, 1):
        model = mf.MIMamdaniClassifier(concept_class=label).fit(bags, y)
        assert min(model.system_.decision.slope) >= 0


@pytest.mark.parametrize("learner", CLASSIFIERS[:3])
def test_what_is_near_lies_within_the_data(learner):
    random = np.random.default_rng(0)
    bags = random.lognormal(size=(200, 3, 40))
    y = np.log(bags).sum(axis=2).max(axis=1) + 3 * random.normal(size=200) > 5
    for rule in learner().fit(bags, y).system_.rules:
        for each in (c for c in rule.conditions if type(c.term) is mf.Gaussian):
            values = bags[:, :, int(each.variable[1:])]
            assert (
                abs(each.term.center - np.clip(each.term.center, 0, values.max()))
                < np.ptp(values) / 10
            )


@pytest.mark.parametrize("learner", CLASSIFIERS[:2])
@pytest.mark.parametrize("seed", range(3))
def test_every_alarm_on_real_visits_has_a_reason(public_data, learner, seed):
    path = public_data / "raw_bags" / "pbc_visits.csv"
    bags, y = mf.read_bags(path, bag="id", label="event")
    model = learner(random_state=seed).fit(bags, y)
    explanation = model.explain(bags)
    alarms = np.flatnonzero(explanation.predictions == 1)
    assert getattr(model, "concept_class_", 1) == 1
    assert (explanation.instance[alarms] >= 0).all()
    assert (explanation.contributions[alarms, explanation.rule[alarms]] > 0).all()
