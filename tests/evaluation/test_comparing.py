import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score

from mifuzzy import Bags, MifuzzyError
from mifuzzy.datasets import make_radar_alarms
from mifuzzy.evaluation import compare

ALARMS = make_radar_alarms(n_high_metal=40, n_low_metal=40, n_clutter=100, random_state=0)


@pytest.fixture(scope="module")
def table():
    options = {
        "instance_labels": ALARMS.instance_labels,
        "geometric_mean": ["down_track", "cross_track"],
    }
    return compare({"<b>": DummyClassifier()}, *ALARMS, n_folds=3, **options)


def test_the_papers_baselines_share_the_learners_folds(table):
    assert [result.name for result in table.baselines] == [
        "Mamdani, instance labels",
        "naive Mamdani",
        "forest on bag summaries",
        "logistic regression on bag means",
        "geometric mean of down_track and cross_track",
        "best single feature",
        "the commonest class",
    ]
    assert {result.name for result in table.features} == set(ALARMS.bags.feature_names)
    assert all(result.trial is table["<b>"].trial for result in table)
    assert table["the commonest class"]["accuracy"].value == pytest.approx(100 / 180)


def test_detectors_rank_each_fold_as_their_plain_formulas_do(table):
    depths = ALARMS.bags.instances.reshape(180, 15, 4)
    plain = {
        "down_track": depths[:, :, 0].max(axis=1),
        "geometric mean of down_track and cross_track": np.sqrt(depths[:, :, :2].prod(axis=2)).max(
            axis=1
        ),
    }
    for name, scores in plain.items():
        for _, test in table[name].trial.splits():
            found = roc_auc_score(ALARMS.y[test], table[name].scores[test, 1])
            assert found == pytest.approx(roc_auc_score(ALARMS.y[test], scores[test]))


def test_displays_hold_every_method(table):
    assert all(result.name[:16] in str(table) for result in table)
    assert max(map(len, str(table).splitlines()[1:])) <= 80
    assert "&lt;b&gt;" in table._repr_html_()
    columns = table.to_columns()
    row = columns["method"].index("naive Mamdani")
    assert [columns[f"auc{end}"][row] for end in ("", "_low", "_high")] == list(
        table["naive Mamdani"]["auc"]
    )


def test_nothing_is_chosen_on_the_test_fold():
    random = np.random.default_rng(0)
    noise = Bags(random.normal(size=(300, 200)), np.arange(101) * 3)
    table = compare(DummyClassifier(), noise, np.arange(100) % 2, n_folds=3)
    # Turning each feature by all the labels would put every one of them above a half.
    assert np.mean([feature.roc_area < 0.5 for feature in table.features]) > 0.35
    assert table["best single feature"].roc_area < 0.62 < table.features[0].roc_area
    assert "Of 200 single features" in str(table)


def test_a_feature_that_is_low_in_positive_bags_is_turned_round():
    random = np.random.default_rng(1)
    values, y = 1e9 + random.random((60, 4, 2)), np.arange(60) % 2
    values[y == 1, 0, 1] -= 2
    table = compare(DummyClassifier(), list(values), np.array(["sick", "well"])[1 - y], n_folds=3)
    assert table.features[0].name == "x1"
    for name in ("x1", "best single feature", "forest on bag summaries"):
        assert table[name]["accuracy"].value > 0.95


def test_many_classes_and_regression_get_their_own_baselines():
    classes = compare([DummyClassifier()] * 2, *load_iris(return_X_y=True), n_folds=2)
    assert [result.name for result in classes.learners] == ["DummyClassifier", "DummyClassifier 2"]
    assert (
        classes["forest"]["accuracy"].value > 0.9 < classes["rules from clusters"]["accuracy"].value
    )
    numbers = compare(LinearRegression(), *load_diabetes(return_X_y=True), n_folds=2)
    assert numbers["the mean"]["r2"].value <= 0 < numbers["forest"]["r2"].value


def test_unusable_features_for_the_geometric_mean_are_refused():
    with pytest.raises(MifuzzyError, match="Did you mean 'down_track'"):
        compare(DummyClassifier(), *ALARMS, geometric_mean=["downtrack"])
    with pytest.raises(MifuzzyError, match="'x0' has negative values"):
        compare(DummyClassifier(), -np.eye(6), [0, 1] * 3, geometric_mean=["x0", "x1"])


def test_a_constant_guess_has_an_auc_of_one_half_although_folds_guess_differently():
    rows, y = np.random.default_rng(0).normal(size=(22, 2)), np.arange(22) % 2
    constant = compare(DummyClassifier(), rows, y, n_folds=10)["the commonest class"]
    assert len(set(constant.predictions)) == 2
    assert constant["auc"].value == 0.5


def test_baselines_learn_from_a_category_and_from_a_gap():
    random = np.random.default_rng(0)
    towns = random.integers(20, size=400)
    frame = pd.DataFrame({"town": [f"t{town}" for town in towns], "x": random.normal(size=400)})
    by_town = compare(DummyClassifier(), frame, towns % 2, n_folds=2)
    assert by_town.features[0].name == "town"
    for name in ("forest", "logistic regression", "best single feature"):
        assert by_town[name].roc_area > 0.97
    gaps = random.random(400) < 0.3
    by_gap = compare(DummyClassifier(), frame.assign(x=frame.x.mask(gaps)), gaps, n_folds=2)
    assert by_gap["logistic regression"].roc_area > 0.99
    with pytest.raises(MifuzzyError, match="'town' has categories"):
        compare(
            DummyClassifier(), frame.assign(x=1 + gaps), towns % 2, geometric_mean=["town", "x"]
        )
