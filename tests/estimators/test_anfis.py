import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1, make_moons

import mifuzzy as mf

RANDOM = np.random.default_rng(0)
ROWS, FRESH = RANDOM.uniform(-3, 3, (2, 300, 2))
NOISE = RANDOM.normal(size=300)


def anfis(**options):
    return mf.NeuroFuzzyRegressor(consequent="linear", **options)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def test_sixteen_rules_predict_mackey_glass():
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "mackey_glass.py"))
    X, y = benchmark["mackey_glass"]()
    model = anfis(n_rules=16).fit(X[:500], y[:500])
    assert rmse(model, X[500:], y[500:]) < 0.0025
    assert len({rule.antecedent for rule in model.system_.rules}) == len(model.system_.rules) <= 16


def test_a_plane_far_from_the_origin_is_one_rule_with_its_own_numbers():
    model = anfis().fit(ROWS + 1e4, ROWS @ [2, -0.5] + 7 + 0.01 * NOISE)
    (rule,) = model.system_.rules
    assert dict(rule.consequents[0].coefficients) == pytest.approx({"x0": 2, "x1": -0.5}, abs=2e-3)
    assert rmse(model, FRESH + 1e4, FRESH @ [2, -0.5] + 7) < 0.003


def test_a_wave_is_found_although_it_has_no_bend_on_average():
    model = anfis().fit(ROWS, np.sin(2 * ROWS[:, 0]) + 0.2 * NOISE)
    assert rmse(model, FRESH, np.sin(2 * FRESH[:, 0])) < 0.12
    assert model.feature_importances_[0] > 0.8


def test_noise_is_not_followed():
    assert rmse(anfis(n_rules=16).fit(ROWS, NOISE), FRESH, 0) < 0.2


def test_the_limits_hold():
    rules = (
        anfis(n_rules=5, max_conditions=2).fit(*make_friedman1(300, random_state=0)).system_.rules
    )
    assert 1 < len(rules) <= 5
    assert max(len(rule.conditions) for rule in rules) <= 2


def test_categories_flags_and_gaps_get_lines_of_their_own():
    def table(rows):
        gear = np.array(["a", "b", "c"])[np.arange(300) % 3]
        on, gap = np.arange(300) % 2, np.arange(300) % 5 == 0
        y = np.where(gear == "b", 5 - rows[:, 0], rows[:, 0]) + on * 2 * rows[:, 0] + 4 * gap
        load = np.where(gap, np.nan, rows[:, 1])
        return pd.DataFrame({"gear": gear, "on": on, "x": rows[:, 0], "load": load}), y

    assert rmse(anfis().fit(*table(ROWS)), *table(FRESH)) < 0.2


def test_weights_decide_between_rows_that_disagree():
    X, y = np.vstack([ROWS, ROWS + 1e-6]), np.r_[np.abs(ROWS[:, 0]), np.abs(ROWS[:, 0]) + 1]
    model = anfis().fit(X, y, sample_weight=np.repeat([3, 1], 300))
    assert np.mean(model.predict(FRESH) - np.abs(FRESH[:, 0])) == pytest.approx(0.25, abs=0.03)


def test_the_lines_of_a_long_table_use_more_rows_than_its_premises():
    X, noise = np.split(np.random.default_rng(1).normal(size=(60_000, 21)), [20], axis=1)
    model = anfis(n_rules=1).fit(X, X.sum(axis=1) + noise[:, 0])
    assert rmse(model, X, X.sum(axis=1)) < 0.035  # 4,096 rows would leave 0.07.


def test_a_start_loses_its_duplicates_and_keeps_fitting():
    rules = [f"if x0 is near {center} +- 1 then y = 0" for center in (-1, -1, 1)]
    model = anfis(init=mf.FuzzySystem(["x0", "x1"], ["y"], rules)).fit(ROWS, np.abs(ROWS[:, 0]))
    assert len({rule.antecedent for rule in model.system_.rules}) == len(model.system_.rules)
    assert rmse(model, FRESH, np.abs(FRESH[:, 0])) < 0.05


def test_classes_are_told_apart_along_a_curve():
    model = mf.NeuroFuzzyClassifier(consequent="linear")
    model.fit(*make_moons(400, noise=0.2, random_state=0))
    assert model.score(*make_moons(400, noise=0.2, random_state=1)) > 0.94


@pytest.mark.filterwarnings("ignore:.*outside its range")
@pytest.mark.parametrize("suffix", [".fis", ".fcl"])
@pytest.mark.parametrize("consequent", ["constant", "linear"])
def test_a_regressor_keeps_its_answers_in_other_formats(consequent, suffix, tmp_path):
    model = mf.NeuroFuzzyRegressor(consequent=consequent).fit(ROWS, 50 + np.prod(ROWS, axis=1))
    mf.save(model, tmp_path / f"model{suffix}")
    answers = mf.load_system(tmp_path / f"model{suffix}").evaluate(FRESH)[:, 0]
    assert answers == pytest.approx(model.predict(FRESH), abs=1e-9)


@pytest.mark.parametrize("options", [{}, {"n_terms": 2}, {"n_terms": 2, "n_rules": 1}], ids=str)
@pytest.mark.parametrize("learner", [mf.NeuroFuzzyRegressor, mf.NeuroFuzzyClassifier])
def test_every_row_gets_an_answer_from_categories_alone(learner, options):
    X = pd.DataFrame({"gear": list("abcd") * 50})
    model = learner(consequent="linear", **options).fit(X, (X.gear == "a") * 1)
    assert len(model.system_.rules) <= options.get("n_rules", 12)
    assert (model.transform(X).max(axis=1) > 0).all()
    assert options.get("n_rules") == 1 or model.score(X, (X.gear == "a") * 1) > 0.99


def test_an_exact_plane_is_one_rule():
    assert len(anfis().fit(ROWS, ROWS[:, 0]).system_.rules) == 1
