"""Squares and bags are simulated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags

WINE, GROWER = load_wine(return_X_y=True)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def xor(n_rows, n_features=2, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (n_rows, n_features))
    return X, X[:, 0] * X[:, 1] > 0


@parametrize_with_checks(
    [mf.FuzzyRuleClassifier(n_rules=3)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Repeated rows change the inner splits."
    },
    xfail_strict=False,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_xor_takes_a_rule_for_each_quadrant_and_drops_the_noise():
    model = mf.FuzzyRuleClassifier().fit(*xor(400, 4))
    assert model.score(*xor(2000, 4, seed=1)) > 0.95
    found = {
        (
            *(c.term.center > 0 for c in sorted(rule.conditions, key=lambda c: c.variable)),
            vote.label,
        )
        for rule in model.system_.rules
        for vote in rule.consequents
    }
    assert found == {(x, y, x == y) for x in (False, True) for y in (False, True)}
    assert model.feature_importances_[:2].sum() == pytest.approx(1)


def test_four_points_of_xor_are_learned_with_four_rules():
    X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
    assert mf.FuzzyRuleClassifier(4).fit(X, y).predict(X).tolist() == y
    assert mf.FuzzyRuleClassifier().fit(X * 10, y * 10).predict(X).tolist() == y


def test_probabilities_stay_sensible_with_many_conditions():
    X, y = load_digits(return_X_y=True)
    model = mf.FuzzyRuleClassifier(10, max_conditions=64).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.92
    assert log_loss(y[1::2], model.predict_proba(X[1::2])) < 0.3
    far = X[:1] + 1e4
    assert not model.transform(far).any()
    assert model.predict_proba(far).max() < 0.4


@pytest.mark.parametrize("n_rules", [1, 2, 7])
def test_limits_are_kept(n_rules):
    rules = mf.FuzzyRuleClassifier(n_rules, max_conditions=3).fit(WINE, GROWER).system_.rules
    assert 0 < len(rules) <= n_rules
    assert max(len(rule.conditions) for rule in rules) == 3


def test_units_and_constant_columns_do_not_matter():
    changed = np.column_stack(
        [WINE[:, 0] * 1e-6, WINE[:, 1] + 1e9, WINE[:, 2:], WINE[:, 0] * 0 + 0.1]
    )
    options = {"n_rules": 3, "max_conditions": 14}
    model = mf.FuzzyRuleClassifier(**options).fit(changed, GROWER)
    expected = mf.FuzzyRuleClassifier(**options).fit(WINE, GROWER).predict_proba(WINE)
    assert_allclose(model.predict_proba(changed), expected, atol=0.05)
    assert model.feature_importances_[-1] == 0


def test_labels_that_are_noise_give_no_confidence_even_when_rows_repeat():
    random = np.random.default_rng(0)
    X, groups = random.normal(size=(1060, 30)), np.repeat(np.arange(60), 3)
    model = mf.FuzzyRuleClassifier().fit(X[groups], groups % 2, groups=groups)
    assert np.abs(model.predict_proba(X[60:]) - 0.5).mean() < 0.1


def test_constant_data_gives_the_class_shares():
    model = mf.FuzzyRuleClassifier().fit(np.ones((40, 2)), np.arange(40) < 10)
    assert_allclose(model.predict_proba([[1, 1]]), [[0.75, 0.25]], atol=0.01)


def test_a_rare_class_survives_the_sampling_of_a_large_table():
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    y = np.arange(len(X)) < 40
    X[y] = X[y] / 4 + 4
    model = mf.FuzzyRuleClassifier(2, max_conditions=2).fit(X, y)
    assert model.predict(X[y]).mean() > 0.9
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.001, rel=0.3)


def test_bags_are_learned_from_memory_or_from_disk(tmp_path):
    bags, y = make_concept_bags(bags_per_concept=30, n_negative=60, random_state=0)
    new, new_y = make_concept_bags(bags_per_concept=50, n_negative=100, random_state=1)
    model = mf.FuzzyRuleClassifier().fit(bags, y)
    assert roc_auc_score(new_y, model.predict_proba(new)[:, 1]) > 0.85
    np.save(tmp_path / "rows.npy", bags.instances)
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    mapped = mf.Bags(rows, bags.offsets, feature_names=bags.feature_names)
    assert mf.FuzzyRuleClassifier().fit(mapped, y).system_.rules == model.system_.rules


def test_a_saved_model_gives_the_same_answers(tmp_path):
    model = mf.FuzzyRuleClassifier(3).fit(WINE, GROWER)
    mf.save(model, tmp_path / "wine.toml")
    loaded = mf.load_model(tmp_path / "wine.toml")
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.predict_proba(WINE), model.predict_proba(WINE))


def test_the_neuro_fuzzy_classifier_refines_the_rules():
    start = mf.FuzzyRuleClassifier(4, max_conditions=2).fit(*xor(300))
    refined = mf.NeuroFuzzyClassifier(init=start.system_, random_state=0).fit(*xor(300))
    assert len(refined.system_.rules) <= 4
    assert refined.system_ != start.system_
    assert refined.score(*xor(2000, seed=1)) > 0.95


def test_stray_codes_do_not_drag_the_centres():
    coded = np.where(np.random.default_rng(0).random(WINE.shape) < 0.01, -9999, WINE)
    assert (
        mf.FuzzyRuleClassifier().fit(coded[::2], GROWER[::2]).score(WINE[1::2], GROWER[1::2]) > 0.9
    )
