import warnings

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hand_written import concept_system
from sklearn import config_context, model_selection
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import mifuzzy as mf
from mifuzzy import FuzzyRuleClassifier, MifuzzyError
from mifuzzy.datasets import make_concept_bags
from mifuzzy.evaluation import NaiveMamdani, TooFewToSplit, cross_validate, evaluate_fitted
from mifuzzy.runtime.progress import reporting


class Recorder(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, sample_weight=None, groups=None):
        self.classes_, self.seen_ = np.unique(y), (X.ids, sample_weight, groups)
        return self

    def predict_proba(self, X):
        return np.full((len(X), len(self.classes_)), 1 / len(self.classes_))

    def predict(self, X):
        return self.classes_[np.zeros(len(X), int)]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_probabilities_are_those_of_scikit_learn_on_the_same_folds(n_jobs):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X, y = X[~X.duplicated()], y[~X.duplicated()]
    model = KNeighborsClassifier()
    result = cross_validate(model, X, y, n_folds=4, random_state=3, n_jobs=n_jobs)
    by_class = np.bincount(4 * y + result.trial.folds).reshape(3, 4)
    assert np.ptp(by_class, axis=1).max() == np.ptp(by_class.sum(axis=0)) == 1
    folds = model_selection.PredefinedSplit(result.trial.folds)
    expected = model_selection.cross_val_predict(model, X, y, cv=folds, method="predict_proba")
    assert np.array_equal(result.scores, expected)


@pytest.mark.parametrize(
    "wrap", [lambda model: model, lambda m: make_pipeline(FunctionTransformer(), m)]
)
def test_groups_stay_whole_and_reach_fit_with_the_weights(wrap):
    bags, y = make_concept_bags(random_state=0)
    patients, weights = np.array([f"p{bag % 25:02}" for bag in range(150)]), np.arange(150) + 1.0
    result = cross_validate(wrap(Recorder()), bags, y, groups=patients, sample_weight=weights)
    assert result.trial.n_folds == 10
    for model, (_, test) in zip(result.models, result.trial.splits(), strict=True):
        ids, seen_weights, seen_groups = (model[-1] if hasattr(model, "steps") else model).seen_
        assert not set(patients[ids]) & set(patients[test])
        assert np.array_equal(seen_weights, weights[ids])
        assert np.array_equal(seen_groups, ids % 25)


def test_groups_stop_near_copies_from_flattering_a_model():
    random = np.random.default_rng(0)
    patients = np.arange(200).repeat(4)
    X, y = random.normal(size=(200, 3))[patients], patients % 2
    X += random.normal(scale=1e-3, size=X.shape)
    model = KNeighborsClassifier(1)
    assert cross_validate(model, X, y)["accuracy"].value > 0.95
    assert cross_validate(model, X, y, groups=patients)["accuracy"].value < 0.65


def test_three_positive_bags_give_three_folds_with_one_each():
    bags, y = make_concept_bags(n_concepts=1, bags_per_concept=3, random_state=0)
    result = cross_validate(Recorder(), bags, y)
    assert sorted(result.trial.folds[y == 1]) == [0, 1, 2]


def test_a_class_missing_from_a_training_fold_gets_no_probability():
    X = np.arange(21.0)[:, None]
    y = np.array(["rare"] + ["zebra"] * 10 + ["ant"] * 10)
    with pytest.warns(mf.MifuzzyWarning, match="'rare' lies in one fold"):
        result = cross_validate(LogisticRegression(), X, y, n_folds=5)
    assert result.scores[0, 1] == 0
    assert result.scores[0].argmax() == 2
    assert result.predictions[-1] == "ant"


def test_a_classifier_without_probabilities_is_ranked_by_its_scores():
    X = np.arange(20.0)[:, None]
    assert cross_validate(RidgeClassifier(), X, X[:, 0] > 9)["auc"].value == 1


def test_regression():
    X = np.arange(20.0)[:, None]
    result = cross_validate(LinearRegression(), X, 3 * X[:, 0] + 0.5, groups=np.arange(20) // 5)
    assert result.trial.n_folds == 4
    assert result["r2"].value == pytest.approx(1)


def test_another_joblib_backend_gives_the_same_result():
    bags, y = make_concept_bags(random_state=0)
    model = NaiveMamdani(random_state=0)
    with joblib.parallel_config("sequential"):
        serial = cross_validate(model, list(bags), y, n_folds=3, n_jobs=2)
    assert np.array_equal(serial.scores, cross_validate(model, bags, y, n_folds=3, n_jobs=2).scores)


def test_progress_rises_to_the_end():
    shares = []
    with reporting(lambda _, share: shares.append(share)):
        cross_validate(Recorder(), *make_concept_bags(random_state=0))
    assert np.diff(shares).min() > -1e-9
    assert shares[-1] == pytest.approx(1)


def test_a_fitted_system_is_judged_on_new_bags_whose_labels_are_text():
    made = make_concept_bags(random_state=5)
    result = evaluate_fitted(concept_system(made), made.bags, made.y.astype(str))
    assert result["auc"].value > 0.99
    assert np.array_equal(result.predictions, concept_system(made).classify(made.bags))


def test_a_class_that_a_fitted_model_never_saw_counts_as_wrong():
    made = make_concept_bags(random_state=5)
    system, y = concept_system(made), np.where(np.arange(150) < 15, 2, made.y)
    with pytest.warns(mf.MifuzzyWarning, match="no class '2'"):
        result = evaluate_fitted(system, made.bags, y)
    assert result["accuracy"].value == pytest.approx(np.mean(system.classify(made.bags) == y))
    with pytest.raises(MifuzzyError, match="No label"), pytest.warns(mf.MifuzzyWarning):
        evaluate_fitted(system, made.bags, made.y + 5)


def test_an_empty_cell_is_named_by_its_row_in_the_whole_table():
    X = pd.DataFrame({"a": np.arange(40.0)})
    X.loc[39, "a"] = np.nan
    with pytest.raises(MifuzzyError, match="row 39, column 'a'"):
        cross_validate(FuzzyRuleClassifier(missing="error"), X, np.arange(40) % 2)


@pytest.mark.parametrize(
    ("y", "options", "error", "message"),
    [
        ([1, 0, 0, 0, 0, 0], {}, TooFewToSplit, "two rows for each"),
        ([1, 1, 0, 0, 0, 0], {"groups": [0, 0, 1, 1, 2, 2]}, TooFewToSplit, "two groups"),
        ([0, 1] * 3, {"false_alarm_rate": 5}, MifuzzyError, "below 1"),
        ([0, 1] * 3, {"n_folds": 1}, MifuzzyError, "n_folds"),
        ([0, 1] * 3, {"pos_label": 2}, MifuzzyError, "no class '2'"),
        ([0, 1] * 2, {}, MifuzzyError, "4 values"),
        (None, {}, MifuzzyError, "needs labels"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(y, options, error, message):
    with pytest.raises(error, match=message):
        cross_validate(LogisticRegression(), np.eye(6), y, **options)


def test_a_fitted_model_is_not_judged_on_what_it_cannot_be():
    bags, y = mf.datasets.make_concept_bags(bags_per_concept=8, n_negative=10, random_state=0)
    model = mf.MIMamdaniClassifier(n_rules=1, tune=False, random_state=0).fit(bags, y)
    with pytest.raises(mf.MifuzzyError, match="from_frame"):
        mf.evaluation.evaluate_fitted(model, bags.instances, np.repeat(y, bags.sizes))
    with pytest.raises(mf.MifuzzyError, match="Every label is '0'"):
        mf.evaluation.evaluate_fitted(model, bags[y == 0], y[y == 0])
    with pytest.raises(KeyError, match="only 'auc'"):
        mf.evaluation.evaluate_fitted(model, bags, y)["AUC"]


def test_any_fitted_estimator_is_judged_on_a_test_set():
    X, y = load_iris(return_X_y=True)
    for model, metric in [(mf.FuzzyKNeighborsClassifier(), "accuracy"), (LinearRegression(), "r2")]:
        piped = make_pipeline(FunctionTransformer(), model).fit(X[::2], y[::2])
        result = evaluate_fitted(piped, X[1::2], y[1::2])
        assert result[metric].value == pytest.approx(piped.score(X[1::2], y[1::2]))


def test_an_evaluation_is_not_paired_with_bags_in_another_order(tmp_path):
    made = make_concept_bags(random_state=0)
    result, others = cross_validate(Recorder(), *made), made.bags[::-1]
    with pytest.raises(MifuzzyError, match="same order"):
        mf.evaluation.with_baselines(result, others)
    with pytest.raises(MifuzzyError, match="same order"):
        mf.evaluation.alarm_threshold(Recorder().fit(*made), result, others, 0.1)
    with pytest.raises(MifuzzyError, match="same order"):
        mf.report.write_report(tmp_path / "r.html", concept_system(made), others, evaluation=result)


def test_instance_labels_in_another_order_are_pointed_out():
    made = make_concept_bags(bags_per_concept=10, n_negative=20, random_state=0)
    result = cross_validate(Recorder(), *made, n_folds=2)
    with pytest.warns(mf.MifuzzyWarning, match="source_rows"):
        mf.evaluation.with_baselines(result, made.bags, instance_labels=made.instance_labels[::-1])


@pytest.mark.parametrize("groups", [None, np.arange(90) // 2])
def test_copies_of_a_bag_share_a_fold_whatever_their_ids_and_groups(groups):
    originals = list(np.random.default_rng(0).normal(size=(30, 4, 2)))
    result = cross_validate(Recorder(), originals * 3, np.arange(90) % 2, groups=groups, n_folds=3)
    folds = result.trial.folds.reshape(3, 30)
    assert (folds == folds[0]).all()
    assert "copies kept together" in result.heading


def test_the_groups_of_bags_are_the_default():
    bags = mf.Bags(np.arange(24.0)[:, None], np.arange(13) * 2, groups=np.arange(12) // 4)
    folds = cross_validate(Recorder(), bags, np.arange(12) % 2).trial.folds
    assert sorted(map(tuple, folds.reshape(3, 4))) == [(0,) * 4, (1,) * 4, (2,) * 4]


def test_groups_reach_the_learner_under_metadata_routing():
    bags, y = make_concept_bags(random_state=0)
    with config_context(enable_metadata_routing=True):
        piped = make_pipeline(FunctionTransformer(), Recorder().set_fit_request(groups=True))
        result = cross_validate(piped, bags, y, groups=np.arange(150) % 25, n_folds=2, n_jobs=1)
    ids, _, groups = result.models[0][-1].seen_
    assert np.array_equal(groups, ids % 25)


def test_a_search_gets_the_groups_for_its_inner_folds_and_a_lazy_frame_is_collected():
    X = np.arange(40.0)[:, None]
    search = model_selection.GridSearchCV(
        LogisticRegression(), {"alpha": [1]}, cv=model_selection.GroupKFold(2)
    )
    result = cross_validate(
        search, pl.LazyFrame(X), X[:, 0] > 19, groups=np.arange(40) % 8, n_folds=2
    )
    assert result["auc"].value > 0.99


def test_only_a_start_that_was_learned_is_said_to_flatter_the_figures():
    made = make_concept_bags(bags_per_concept=8, n_negative=16, random_state=0)
    learned = mf.MIMamdaniClassifier(n_rules=1, tune=False, random_state=0).fit(*made).system_
    with pytest.warns(mf.MifuzzyWarning, match="too good"):
        cross_validate(mf.NeuroFuzzyClassifier(init=learned), *made, n_folds=2)
    with warnings.catch_warnings(action="error", category=mf.MifuzzyWarning):
        cross_validate(mf.NeuroFuzzyClassifier(init=concept_system(made)), *made, n_folds=2)


def test_the_positive_class_reaches_the_learner_and_comes_from_it():
    bags, y = make_concept_bags(random_state=0)
    labels = np.array(["normal", "cancer"])[y]
    told = cross_validate(NaiveMamdani(), bags, labels, pos_label="cancer", n_folds=2)
    assert told.models[0].pos_label == "cancer"
    own = cross_validate(NaiveMamdani(pos_label="cancer"), bags, labels, n_folds=2)
    assert own.trial.positive_label == "cancer"


@pytest.mark.filterwarnings("error", "ignore:No rule fired")
@pytest.mark.parametrize(
    "model",
    [
        mf.AutoRuleClassifier(),
        mf.AutoRuleClassifier(missing="median"),
        mf.NeuroFuzzyRegressor(2, consequent="linear"),
        NaiveMamdani(random_state=0),
    ],
    ids=repr,
)
def test_a_row_with_a_columns_only_empty_cell_is_answered(model):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(150, 2)), columns=["a", "b"])
    X["kind"] = random.choice(["p", "q"], len(X))
    amounts = X.a + X.b + 2 * (X.kind == "p")
    first, second = np.argsort(-X.a.to_numpy())[:2]
    X.loc[first, "b"], X.loc[second, "kind"] = np.nan, None
    y = amounts if isinstance(model, mf.NeuroFuzzyRegressor) else amounts > 1
    result = cross_validate(model, X, y, n_folds=3)
    answers = result.predicted if result.scores is None else result.scores[:, 1]
    assert np.isfinite(answers).all() and (answers[[first, second]] != 0.5).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_fold_that_finds_no_rule_does_not_speak_of_the_fitted_model(n_jobs):
    X, y = np.zeros((30, 1)), np.arange(30) % 2
    X[1], ids = 1, np.arange(30.0)[:, None]
    constant = FunctionTransformer(lambda rows: rows[:, :1])
    model = make_pipeline(constant, mf.AutoRuleClassifier())
    result = cross_validate(model, np.hstack([X, ids]), y, n_folds=3, n_jobs=n_jobs)
    assert any(not fold[-1].system_.used_inputs for fold in result.models)
