import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

from mifuzzy.evaluation import compare, cross_validate
from mifuzzy.evaluation.verdicts import against_baselines, verdict

RANDOM = np.random.default_rng(0)
SITES, Y = np.repeat(["north", "south", "west"], 100), RANDOM.integers(2, size=300)
X = (2 * Y + RANDOM.normal(size=300) - 5 * (SITES == "west"))[:, None]


def test_a_site_whose_probabilities_are_too_low_has_its_own_line():
    result = cross_validate(LogisticRegression(), X, Y, groups=SITES)
    table, west = result.by_group(), SITES == "west"
    assert table["group"] == ["north", "south", "west"]
    assert table["auc"][2] == pytest.approx(roc_auc_score(Y[west], result.scores[west, 1]))
    assert table["observed"][2] == pytest.approx(Y[west].mean())
    assert table["predicted"][2] == pytest.approx(result.scores[west, 1].mean())
    assert table["predicted"][2] < 0.05
    assert str(result).splitlines()[-1].split()[:3] == ["west", "100", f"{table['auc'][2]:.2f}"]


def test_many_groups_get_no_lines_and_numbers_get_their_errors():
    many = cross_validate(LogisticRegression(), X, Y, groups=np.arange(300) // 3)
    assert many.group_rows() == []
    numbers = cross_validate(LinearRegression(), X, Y + 0.5, groups=SITES)
    errors = np.abs(numbers.predicted - Y - 0.5).reshape(3, 100).mean(axis=1)
    assert numbers.by_group()["mean_absolute_error"] == pytest.approx(errors)


@pytest.mark.parametrize("strategy", ["constant", "prior"])
def test_a_constant_is_known_to_rank_nothing(strategy):
    result = cross_validate(DummyClassifier(strategy=strategy, constant=1), X, Y, groups=SITES)
    assert tuple(result["auc"]) == (0.5, 0.5, 0.5)
    assert "do not rely on it" in verdict(result)


def test_calibration_sets_equal_bins_against_what_happened():
    result = cross_validate(LogisticRegression(), X, Y, n_folds=3)
    order, calibration = np.argsort(result.scores[:, 1]), result.calibration()
    assert calibration.counts.tolist() == [30] * 10
    assert calibration.observed == pytest.approx(Y[order].reshape(10, 30).mean(axis=1))
    assert calibration.predicted[-1] == pytest.approx(result.scores[order[-30:], 1].mean())


def test_the_sentence_against_the_baselines_follows_the_figures():
    def sentence(model):
        return against_baselines(compare(model, X[:200], Y[:200], n_folds=2))

    assert "worse than" in sentence(DummyClassifier())
    assert "level with" in sentence(LogisticRegression())
