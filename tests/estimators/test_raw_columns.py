"""Every rule learner takes categories, gaps and bag-level columns as they come. Simulated data."""

from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mifuzzy as mf

LEARNERS = [
    mf.AutoRuleClassifier,
    mf.FuzzyRuleClassifier,
    mf.MIMamdaniClassifier,
    mf.NeuroFuzzyClassifier,
    mf.NeuroFuzzyRegressor,
    mf.FCMI,
]
each_learner = pytest.mark.parametrize("learner", LEARNERS)


def visits(seed, n_bags=160):
    """Return three visits of each patient, and whether one had high bili with some edema."""
    random, n_rows = np.random.default_rng(seed), 3 * n_bags
    frame = pd.DataFrame(
        {
            "id": np.arange(n_rows) // 3,
            "sex": np.repeat(random.choice(["f", "m"], n_bags), 3),
            "edema": random.choice(["none", "slight", "mild", "resistant"], n_rows),
            "bili": random.choice([1.0, 5.0], n_rows) + random.normal(0, 0.5, n_rows),
            "chol": np.where(random.random(n_rows) < 0.2, np.nan, random.normal(size=n_rows)),
        }
    )
    sick = frame.edema.isin(["mild", "resistant"]) & (frame.bili > 3)
    return frame, sick.groupby(frame.id).any().to_numpy().astype(int)


FRAME, Y = visits(0)
NEW_FRAME, NEW_Y = visits(1)
BAGS, NEW_BAGS = mf.Bags.from_frame(FRAME, "id"), mf.Bags.from_frame(NEW_FRAME, "id")


@cache
def fitted(learner):
    return learner(random_state=0).fit(BAGS, Y)


def scores(model, X):
    return model.predict_proba(X)[:, 1] if hasattr(model, "predict_proba") else model.predict(X)


@each_learner
def test_a_concept_of_a_category_and_a_number_is_learned_and_saved(learner, tmp_path):
    model = fitted(learner)
    assert roc_auc_score(NEW_Y, scores(model, NEW_BAGS)) > 0.95
    mf.save(model, tmp_path / "model.toml")
    loaded = mf.load_model(tmp_path / "model.toml")
    assert_array_equal(scores(loaded, NEW_BAGS), scores(model, NEW_BAGS))


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_every_form_of_frame_gives_the_same_model_and_answers(convert):
    model = fitted(mf.NeuroFuzzyClassifier)
    parts = [
        convert(own.drop(columns="id").reset_index(drop=True)) for _, own in FRAME.groupby("id")
    ]
    for X in (mf.Bags.from_frame(convert(FRAME), "id"), parts):
        assert mf.NeuroFuzzyClassifier(random_state=0).fit(X, Y).system_ == model.system_
        assert_array_equal(scores(model, X), scores(model, BAGS))


@each_learner
def test_a_bag_s_answer_does_not_depend_on_the_values_that_come_with_it(learner):
    model, rows = fitted(learner), NEW_FRAME.groupby("id")
    alone = [scores(model, mf.Bags.from_frame(rows.get_group(i), "id"))[0] for i in range(12)]
    np.testing.assert_allclose(alone, scores(model, NEW_BAGS)[:12], rtol=1e-6, atol=1e-9)


@pytest.mark.filterwarnings("ignore::mifuzzy.MifuzzyWarning")
@pytest.mark.parametrize("learner", LEARNERS[:2])
@pytest.mark.parametrize("scaled", [False, True])
def test_a_test_fold_may_have_a_value_or_a_gap_that_training_lacked(learner, scaled):
    frame = FRAME.copy()
    frame.loc[0, "edema"], frame.loc[3, "bili"] = "gross", np.nan
    model = learner(n_rules=2, random_state=0)
    model = make_pipeline(mf.PerInstance(StandardScaler()), model) if scaled else model
    bags = mf.Bags.from_frame(frame, "id")
    held_out = cross_val_predict(model, bags, Y, cv=KFold(2), method="predict_proba")
    assert roc_auc_score(Y, held_out[:, 1]) > 0.8


@pytest.mark.parametrize("missing", ["keep", "error", "median"])
def test_a_prediction_needs_only_the_columns_that_the_rules_use(missing):
    table = FRAME[["sex", "bili"]].assign(age=FRAME.chol.fillna(0))
    model = mf.NeuroFuzzyClassifier(1, 1, missing=missing).fit(table, table.bili > 3)
    expected = model.predict_proba(table)
    for X in (table[["bili"]], table.assign(age=np.nan), table.assign(sex=None, age="?!")):
        assert_array_equal(model.predict_proba(X), expected)
        assert_array_equal(model.predict_proba(mf.Bags.from_frame(X)), expected)


def test_the_marks_of_training_are_gaps_at_prediction_too(tmp_path):
    table = FRAME[["bili", "chol"]]
    marked, y = table.fillna(-9999), table.chol.isna() | (table.chol > 1)
    model = mf.NeuroFuzzyClassifier(random_state=0).fit(mf.Bags.from_frame(marked, na=-9999), y)
    mf.save(model, tmp_path / "model.toml")
    loaded = mf.load_model(tmp_path / "model.toml")
    assert_array_equal(loaded.predict_proba(marked), model.predict_proba(table))
    assert loaded.score(marked, y) > 0.97


def test_an_explanation_shows_a_frame_s_own_notes_beside_each_witness():
    frame = FRAME[:9].assign(note=[f"visit {row}" for row in range(9)])
    explanation = fitted(mf.NeuroFuzzyClassifier).explain([own for _, own in frame.groupby("id")])
    columns = explanation.to_columns()
    expected = [f"visit {3 * bag + at}" for bag, at in enumerate(columns["instance"])]
    assert columns["note"].tolist() == expected
