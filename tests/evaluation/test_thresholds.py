import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression

import mifuzzy as mf
from mifuzzy.evaluation import alarm_threshold, cross_validate, fit_with_false_alarm_rate


class Shifty(ClassifierMixin, BaseEstimator):
    """Ranks by the first feature, with a bias that depends on how many rows it was fitted on."""

    def __init__(self, gain=1e-3):
        self.gain = gain

    def fit(self, X, y):
        self.classes_, self.bias_ = np.unique(y), -len(y) / 100
        return self

    def predict_proba(self, X):
        positive = expit(self.bias_ + self.gain * X[:, 0])
        return np.column_stack([1 - positive, positive])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def draw(seed, count, n_features=1):
    X, y = np.random.default_rng(seed).normal(size=(count, n_features)), np.arange(count) % 2
    X[:, 0] += 2 * y
    return X, y


def fresh_rate(estimator, X, y, fresh):
    model = estimator.fit(X, y)
    alarm = alarm_threshold(model, cross_validate(estimator, X, y, n_folds=5), X, 0.05)
    return np.mean(model.predict_proba(fresh)[:, 1] >= alarm.value)


@pytest.mark.parametrize(("count", "n_fits"), [(60, 120), (300, 30)])
def test_the_rate_holds_though_the_final_model_is_calibrated_differently(count, n_fits):
    fresh = draw(99, 40_000)[0][::2]
    rates = [fresh_rate(Shifty(), *draw(seed, count), fresh) for seed in range(n_fits)]
    assert 0.04 < np.mean(rates) < 0.06


def test_the_rate_holds_for_a_model_that_overfits():
    fresh = draw(99, 8000, 60)[0][::2]
    rates = [fresh_rate(LogisticRegression(), *draw(seed, 200, 60), fresh) for seed in range(12)]
    assert 0.03 < np.mean(rates) < 0.07


def test_negatives_tied_at_the_threshold_stay_quiet():
    X, y = draw(0, 400)
    X = (X > 2.5).astype(float)
    assert fresh_rate(Shifty(1), X, y, np.array([[0.0], [1.0]])) == 0.5


def test_negatives_that_the_model_is_certain_of_are_refused():
    X, y = draw(0, 400)
    with pytest.raises(mf.MifuzzyError, match="certain about too many"):
        fresh_rate(Shifty(1e6), X, y, X)


def test_the_threshold_is_used_by_predict_and_survives_saving(tmp_path):
    names = np.array(["normal", "cancer"])
    (X, y), fresh = draw(0, 1200), draw(1, 8000)[0][::2]
    estimator = mf.FuzzyRuleClassifier(random_state=0)
    model = fit_with_false_alarm_rate(estimator, X, names[y], 0.05, pos_label="cancer")
    mf.save(model, tmp_path / "model.toml")
    predictions = mf.load_model(tmp_path / "model.toml").predict(fresh)
    assert np.array_equal(predictions, model.predict(fresh))
    assert 0.03 < np.mean(predictions == "cancer") < 0.07


@pytest.mark.parametrize(
    ("labels", "rate", "message"),
    [((0, 1), 0.01, "99 negative bags"), (("a", "b"), 0.05, "pos_label"), ((0, 1), 0, "above 0")],
)
def test_a_rate_that_cannot_be_set_is_refused(labels, rate, message):
    X, y = draw(0, 100)
    with pytest.raises(mf.MifuzzyError, match=message):
        fit_with_false_alarm_rate(mf.FuzzyRuleClassifier(), X, np.array(labels)[y], rate)


def test_bags_of_weight_zero_do_not_move_the_threshold():
    X, y = draw(0, 300)
    weights = np.arange(300) % 5 > 0
    wrong, estimator = np.where(weights, y, 1 - y), mf.FuzzyRuleClassifier()
    model = fit_with_false_alarm_rate(estimator, X, wrong, 0.05, sample_weight=weights)
    without = fit_with_false_alarm_rate(estimator, X[weights], y[weights], 0.05)
    assert model.system_ == without.system_
