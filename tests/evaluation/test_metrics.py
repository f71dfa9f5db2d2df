import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from mifuzzy.bags import as_bags
from mifuzzy.evaluation import Evaluation
from mifuzzy.evaluation.trial import Trial


def judged(y, scores, *, regression=False, groups=None, pos_label=None, rate=0.05):
    options = {"groups": groups, "pos_label": pos_label, "false_alarm_rate": rate}
    trial = Trial.describe(as_bags(np.zeros((len(y), 1))), y, regression=regression, **options)
    if regression:
        return Evaluation("test", trial, scores)
    scores = np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
    return Evaluation("test", trial, scores.argmax(axis=1), scores)


def test_two_classes_with_ties_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    y = (random.random(300) < 0.3).astype(int)
    scores = (0.3 * y + 0.7 * random.random(300)).round(1)
    result = judged(y, scores)
    assert {name: estimate.value for name, estimate in result.metrics.items()} == pytest.approx(
        {
            "auc": metrics.roc_auc_score(y, scores),
            "accuracy": metrics.accuracy_score(y, result.predictions),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, result.predictions),
            "average_precision": metrics.average_precision_score(y, scores),
            "detection": np.mean(
                scores[y == 1] > 0.6 + 0.1 * (np.mean(scores[y == 0] > 0.6) > 0.05)
            ),
        }
    )
    assert np.allclose(result.roc(), metrics.roc_curve(y, scores, drop_intermediate=False)[:2])


@pytest.mark.parametrize(("rate", "detection"), [(0.24, 1 / 3), (0.25, 2 / 3), (0.75, 1)])
def test_detection_stays_within_the_false_alarm_rate(rate, detection):
    y, scores = [1, 0, 1, 0, 1, 0, 0], np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.5, 0.1])
    assert judged(y, scores, rate=rate)["detection"].value == pytest.approx(detection)


def test_many_classes_average_each_against_the_rest():
    random = np.random.default_rng(1)
    y = random.integers(4, size=200)
    scores = random.dirichlet(np.ones(4), 200) * 0.8 + 0.2 * np.eye(4)[y]
    result = judged(np.array(list("abcd"))[y], scores)
    assert result["auc"].value == pytest.approx(metrics.roc_auc_score(y, scores, multi_class="ovr"))
    assert result.roc_area == pytest.approx(result["auc"].value, abs=0.005)
    assert "detection" not in result.metrics


def test_the_positive_class_may_sort_first():
    y, scores = np.array(["cancer"] * 2 + ["normal"] * 3), np.array([0.1, 0.5, 0.4, 0.8, 0.9])
    result = judged(y, scores, pos_label="cancer")
    assert result["average_precision"].value == pytest.approx((1 + 2 / 3) / 2)
    assert "positive class 'cancer'" in str(result)


def test_regression_agrees_with_scikit_learn_far_from_zero():
    random = np.random.default_rng(2)
    y = 1e9 + random.normal(size=100)
    predicted = y + 0.5 * random.normal(size=100)
    values = [estimate.value for estimate in judged(y, predicted, regression=True).metrics.values()]
    scorers = (metrics.mean_absolute_error, metrics.root_mean_squared_error, metrics.r2_score)
    assert values == pytest.approx([scorer(y, predicted) for scorer in scorers])


def test_intervals_cover_the_truth():
    random = np.random.default_rng(3)
    y = np.arange(60) % 2
    truth = {"auc": stats.norm.cdf(1.5 / np.sqrt(2)), "accuracy": stats.norm.cdf(0.75)}
    results = [judged(y, 0.5 + 1.5 * (y - 0.5) + random.normal(size=60)) for _ in range(100)]
    for name, value in truth.items():
        assert np.mean([r[name].low <= value <= r[name].high for r in results]) >= 0.9
        assert np.mean([r[name].high - r[name].low for r in results]) < 0.25


def test_a_perfect_score_on_three_positives_is_not_certain():
    y = np.array([1] * 3 + [0] * 97)
    detection = judged(y, y.astype(float))["detection"]
    assert detection.value == 1
    assert detection.low == pytest.approx(stats.beta(3, 0.5).ppf(0.025), abs=0.08)


def test_copies_within_a_group_add_no_certainty():
    random = np.random.default_rng(4)
    y, scores = np.arange(40) % 2, random.random(40)
    once = judged(y, scores)["auc"]
    copied = judged(y.repeat(10), scores.repeat(10), groups=np.arange(40).repeat(10))["auc"]
    assert copied == pytest.approx(once)
