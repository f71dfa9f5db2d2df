"""What every rule learner promises, whatever its method. All the data is simulated."""

from copy import copy
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags

CLASSIFIERS = [mf.AutoRuleClassifier, mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier]
LEARNERS = [*CLASSIFIERS, mf.FCMI, mf.NeuroFuzzyRegressor]
each_classifier = pytest.mark.parametrize("learner", CLASSIFIERS)
each_learner = pytest.mark.parametrize("learner", LEARNERS)

BAGS, Y = make_concept_bags(bags_per_concept=20, n_negative=40, random_state=0)
NEW_BAGS, NEW_Y = make_concept_bags(bags_per_concept=50, n_negative=100, random_state=1)


def fit(learner, X=BAGS, y=Y, **arguments):
    return learner(random_state=0).fit(X, y, **arguments)


@cache
def fitted(learner):
    return fit(learner)


def scores(model, X):
    return model.predict_proba(X)[:, 1] if hasattr(model, "predict_proba") else model.predict(X)


def auc(model, X=NEW_BAGS):
    return roc_auc_score(NEW_Y, scores(model, X))


def long_frame(bags, y):
    frame = pd.DataFrame(bags.instances, columns=bags.feature_names)
    return frame.assign(bag=np.repeat(bags.ids, bags.sizes), label=np.repeat(y, bags.sizes))


@parametrize_with_checks(
    [learner(random_state=0) for learner in LEARNERS],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "Repeated bags change the inner splits."
    },
    xfail_strict=False,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@each_classifier
def test_model_selection_splits_bags(learner):
    model = learner(n_rules=2, random_state=0)
    patients = np.arange(len(BAGS)) // 4
    by_patient = {"cv": GroupKFold(2), "groups": patients, "params": {"groups": patients}}
    assert cross_val_score(model, BAGS, Y, scoring="roc_auc", **by_patient).mean() > 0.85

    pipeline = make_pipeline(mf.PerInstance(StandardScaler()), model)
    option = f"{learner.__name__.lower()}__n_rules"
    search = GridSearchCV(pipeline, {option: [1, 2]}, cv=2, scoring="roc_auc").fit(list(BAGS), Y)
    assert search.best_params_ == {option: 2}
    assert auc(search, list(NEW_BAGS)) > 0.95


@each_classifier
def test_scattered_rows_and_descending_ids_give_the_same_model(learner):
    frame = long_frame(BAGS, Y)
    frame["bag"] = -frame["bag"]
    scattered = frame.iloc[np.argsort(frame.groupby("bag").cumcount(), kind="stable")]
    bags = mf.Bags.from_frame(scattered, bag="bag", label="label")
    assert fit(learner, bags, bags.labels).system_ == fitted(learner).system_


@each_classifier
def test_ids_come_back_as_typed(learner):
    ids = ["007", "7", "1.1", "1.10"]
    bags = mf.Bags.from_frame(pd.DataFrame({"id": ids, "x1": 0.5, "x2": 0.5}), bag="id")
    assert fitted(learner).explain(bags).ids.tolist() == ids


@each_classifier
@pytest.mark.parametrize(
    "labels",
    [(1, 2), (-1, 1), ("no", "yes"), (False, True), ("normal", "cancer"), ("inactive", "active")],
)
def test_labels_come_back_and_their_order_costs_nothing(learner, labels):
    labels = np.array(labels)
    model = fit(learner, y=labels[Y])
    assert model.predict(NEW_BAGS).dtype == labels.dtype
    assert model.score(NEW_BAGS, labels[NEW_Y]) >= fitted(learner).score(NEW_BAGS, NEW_Y) - 0.03
    assert getattr(model, "concept_class_", labels[1]) == labels[1]


@each_classifier
def test_three_classes(learner):
    names = np.array(["none", "first", "second"])
    train, test = (make_concept_bags(bags_per_concept=25, random_state=seed) for seed in (2, 3))
    model = fit(learner, train.bags, names[train.bag_concepts + 1])
    assert model.classes_.tolist() == ["first", "none", "second"]
    assert model.score(test.bags, names[test.bag_concepts + 1]) > 0.9


@each_classifier
def test_one_class_is_refused(learner):
    with pytest.raises(mf.MifuzzyError, match="only one class"):
        fit(learner, y=np.ones(len(BAGS)))


@each_learner
@pytest.mark.parametrize(
    ("bag", "message"),
    [
        (np.empty((0, 2)), "3.* (empty|no instances)"),
        (np.array([[0, 0], [0, np.nan]]), r"NaN.* bag '3' \(instance 1\).* column"),
        (np.array([[np.inf, 0]]), r"infinity in bag '3' \(instance 0\)"),
    ],
)
def test_an_unusable_bag_is_named(learner, bag, message):
    bags = list(BAGS)
    bags[3] = bag
    with pytest.raises(mf.MifuzzyError, match=message):
        learner(missing="error").fit(bags, Y)
    with pytest.raises(mf.MifuzzyError, match=message):
        copy(fitted(learner)).set_params(missing="error").predict(bags)


@each_learner
def test_nan_in_bags_on_disk_is_refused_kept_or_filled(learner, tmp_path):
    instances = BAGS.instances.copy()
    instances[BAGS.offsets[5], 1] = np.nan
    np.save(tmp_path / "instances.npy", instances)
    bags = mf.Bags(np.load(tmp_path / "instances.npy", mmap_mode="r"), BAGS.offsets)
    with pytest.raises(mf.MifuzzyError, match=r"NaN.* bag '5'"):
        learner(missing="error").fit(bags, Y)
    kept = fit(learner, bags)
    assert [variable.gaps for variable in kept.system_.inputs] == [False, True]
    assert auc(kept) > 0.95
    model = learner(missing="median", random_state=0).fit(bags, Y)
    assert model.system_.inputs[1].fill == np.nanmedian(instances[:, 1])
    assert auc(model) > 0.95


@each_learner
def test_a_long_frame_is_refused_but_its_instances_can_be_scored(learner):
    model, frame = fitted(learner), long_frame(BAGS, Y)
    for method in (model.predict, model.transform, model.explain):
        with pytest.raises(mf.MifuzzyError, match=r"Bags\.from_frame.*instance_scores"):
            method(frame)
    assert_array_equal(model.instance_scores(frame), model.instance_scores(BAGS))


@each_learner
def test_columns_are_matched_by_name(learner):
    model = fitted(learner)
    frames = [pd.DataFrame({"note": "-", "x2": bag[:, 1], "x1": bag[:, 0]}) for bag in BAGS[:9]]
    assert_array_equal(scores(model, frames), scores(model, BAGS[:9]))
    with pytest.raises(mf.MifuzzyError, match="no column 'x1'"):
        model.predict(BAGS.select(["x2"]))


@each_learner
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda bag: bag * [1e-6, 1], id="tiny column"),
        pytest.param(lambda bag: bag + np.array([0, 1e9]), id="distant column"),
        pytest.param(lambda bag: np.insert(bag, 1, 7.0, axis=1), id="constant column"),
        pytest.param(lambda bag: bag[[0, 0, 0, *range(len(bag))]], id="repeated instance"),
    ],
)
def test_awkward_data_costs_no_accuracy(learner, change):
    model = fit(learner, list(map(change, BAGS)))
    assert auc(model, list(map(change, NEW_BAGS))) >= auc(fitted(learner)) - 0.02


@each_learner
@pytest.mark.parametrize("code", [-9999, 1e30, -1.7e308])
def test_a_few_stray_values_do_not_flatten_a_feature(learner, code):
    instances = BAGS.instances.copy()
    instances[::97, 0] = instances[5::89, 1] = code
    model = fit(learner, mf.Bags(instances, BAGS.offsets, feature_names=BAGS.feature_names))
    assert auc(model) >= auc(fitted(learner)) - 0.02


@each_learner
def test_one_bag_full_of_stray_values_does_not_flatten_a_feature(learner):
    bags, y = np.random.default_rng(0).normal(size=(160, 20, 3)), np.arange(160) % 2
    bags[y == 1, 0, :2] += 4
    bags[4, :, :2] = 1e30
    model = fit(learner, list(bags[:80]), y[:80])
    assert roc_auc_score(y[80:], scores(model, list(bags[80:]))) > 0.95


@pytest.mark.parametrize("learner", [*LEARNERS, mf.FuzzyRuleClassifier])
def test_a_distant_code_that_marks_a_class_is_learned(learner):
    bags, y = np.random.default_rng(0).normal(size=(120, 4, 3)), np.arange(120) % 2
    bags[y == 1, 0, 0] = 1e9
    model = fit(learner, list(bags[:80]), y[:80])
    assert roc_auc_score(y[80:], scores(model, list(bags[80:]))) == 1


@each_learner
def test_a_class_off_to_one_side_of_correlated_features_is_found(learner):
    random, y = np.random.default_rng(0), np.arange(400) % 2
    bags = random.normal(size=(400, 12, 5)) @ random.normal(size=(5, 30))
    bags += 0.7 * random.normal(size=bags.shape)
    bags[:, 0, :4] += 2.5 * y[:, None]  # Less than these features' usual spread.
    model = fit(learner, list(bags[:200]), y[:200])
    assert roc_auc_score(y[200:], scores(model, list(bags[200:]))) > 0.9


@each_learner
def test_under_max_a_repeat_leaves_a_rule_s_strength(learner):
    model = fitted(learner)
    under_max = [rule.quantifier in (None, mf.Some("max")) for rule in model.system_.rules]
    repeated = [np.repeat(bag, 2, axis=0) for bag in BAGS]
    assert any(under_max)
    assert_array_equal(model.transform(repeated)[:, under_max], model.transform(BAGS)[:, under_max])


@each_learner
def test_an_instance_s_score_does_not_depend_on_its_bag(learner):
    model = fitted(learner)
    witness = BAGS.instances[model.instance_scores(BAGS)[:, -1].argmax()]
    background = np.zeros((9_999, 2))
    small, large = (np.vstack([witness, background[: size - 1]]) for size in (10, 10_000))
    assert_allclose(model.instance_scores([small])[0], model.instance_scores([large])[0])


@each_classifier
@pytest.mark.parametrize(("n_positive", "n_negative"), [(10, 190), (3, 40)])
def test_rare_positive_bags_still_rank(learner, n_positive, n_negative):
    rare = make_concept_bags(
        n_concepts=1, bags_per_concept=n_positive, n_negative=n_negative, random_state=0
    )
    new_bags, new_y = make_concept_bags(n_concepts=1, random_state=1)
    assert roc_auc_score(new_y, scores(fit(learner, *rare), new_bags)) > 0.85


@each_classifier
def test_groups_keep_copies_of_a_bag_from_vouching_for_each_other(learner):
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(30), 4)

    def slides():
        noise = [random.normal(size=(3, 6)) for _ in range(30)]
        return [noise[patient] + random.normal(0, 0.01, (3, 6)) for patient in patients]

    model = fit(learner, slides(), patients % 2, groups=patients)
    assert np.abs(scores(model, slides()) - 0.5).mean() < 0.2


@each_learner
def test_a_misspelt_option_is_refused(learner):
    with pytest.raises(mf.MifuzzyError, match="Did you mean 'median'"):
        learner(missing="medain").fit(BAGS, Y)
    count = "n_concepts" if learner is mf.FCMI else "n_rules"
    for value in ("atuo", 0, 2.5):
        with pytest.raises(mf.MifuzzyError, match=f"{count} must be 'auto' or"):
            learner(**{count: value}).fit(BAGS, Y)


@each_learner
def test_weight_zero_removes_a_bag(learner):
    bags = mf.Bags.from_list([np.full((3, 2), 1e3), *BAGS], feature_names=BAGS.feature_names)
    y = pd.Series([1, *Y], name=BAGS.label_column)
    model = fit(learner, bags, y, sample_weight=[0] + [1] * len(BAGS))
    assert model.system_ == fitted(learner).system_


@each_learner
def test_the_global_generator_is_left_alone(learner):
    before = np.random.get_state()  # noqa: NPY002
    learner(random_state=None).fit(BAGS, Y)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@each_learner
def test_a_saved_model_is_the_same_model(learner, tmp_path):
    model = fitted(learner)
    mf.save(model, tmp_path / "model.toml")
    loaded = mf.load_model(tmp_path / "model.toml")
    assert_array_equal(scores(loaded, NEW_BAGS), scores(model, NEW_BAGS))
    assert_array_equal(loaded.feature_importances_, model.feature_importances_)
    assert loaded.get_params() == model.get_params()
    assert clone(loaded).fit(BAGS, Y).system_ == model.system_
