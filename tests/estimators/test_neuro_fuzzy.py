import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine, make_friedman1
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags, make_needle_bags

WINE = train_test_split(*load_wine(return_X_y=True), random_state=0)
FRIEDMAN = train_test_split(*make_friedman1(1000, noise=0.5, random_state=0), random_state=0)


def auc(model, made):
    bags, y = made
    return roc_auc_score(y, model.predict_proba(bags)[:, 1])


def held_out_score(model, split):
    X, X_test, y, y_test = split
    return model.fit(X, y).score(X_test, y_test)


@pytest.mark.parametrize("limits", [("auto", "auto"), (10, 5)])
def test_it_finds_the_needle_s_three_rules(limits):
    made = make_needle_bags(random_state=0)
    model = mf.NeuroFuzzyClassifier(*limits).fit(*made)
    names = next(iter(made)).feature_names
    found = {frozenset(names.index(c.variable) for c in r.conditions) for r in model.system_.rules}
    assert found == {frozenset(features) for features in made.features.tolist()}
    assert auc(model, make_needle_bags(random_state=1)) > 0.99


@pytest.mark.parametrize("options", [{"consequent": "linear"}, {"n_terms": 3}])
@pytest.mark.parametrize(("code", "step"), [(-9999, 300), (-9999, 15), (1e30, 15)])
def test_lines_and_terms_do_not_follow_stray_values(options, code, step):
    X = np.random.default_rng(0).normal(size=(600, 3))
    y = 2 * X[:, 0] + X[:, 1]
    X[4:300:step, 0] = code
    model = mf.NeuroFuzzyRegressor(**options).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.8


def test_bags_that_need_three_instances_get_that_quantifier():
    options = {"n_concepts": 1, "n_witnesses": 3, "n_decoys": 2, "n_irrelevant": 3}
    options |= {"bags_per_concept": 100, "n_negative": 100, "bag_size": (5, 15)}
    model = mf.NeuroFuzzyClassifier().fit(*make_concept_bags(random_state=0, **options))
    assert model.system_.rules[0].quantifier == mf.AtLeast(3)
    assert auc(model, make_concept_bags(random_state=1, **options)) > 0.98


def test_a_class_marked_by_any_rare_word_is_found():
    def documents(seed):
        random, y = np.random.default_rng(seed), np.arange(120) % 2
        counts = np.zeros((120, 8, 150))
        counts[:, :, :20] = random.poisson(0.5, (120, 8, 20))
        counts[y == 1, 0, 20:] = random.random((60, 130)) < 0.02
        return list(counts), y

    assert auc(mf.NeuroFuzzyClassifier().fit(*documents(0)), documents(1)) > 0.75


def test_a_score_is_the_bias_plus_the_signed_votes():
    X, X_test, y, _ = WINE
    model = mf.NeuroFuzzyClassifier(6, 3).fit(X, y)
    votes = np.zeros((len(model.system_.rules), 3))
    for row, rule in zip(votes, model.system_.rules, strict=True):
        for vote in rule.consequents:
            row[vote.label] = vote.weight
    odds = np.exp(model.system_.decision.bias + model.transform(X_test) @ votes)
    np.testing.assert_allclose(model.predict_proba(X_test), odds / odds.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    "options",
    [{}, {"n_terms": 3}, {"consequent": "linear"}, {"n_terms": 2, "consequent": "linear"}],
    ids=str,
)
@pytest.mark.parametrize("limits", [("auto", "auto"), (8, 2)])
def test_every_form_learns_within_its_limits_and_saves(options, limits, tmp_path):
    for learner, split, least in [
        (mf.NeuroFuzzyClassifier, WINE, 0.9),
        (mf.NeuroFuzzyRegressor, FRIEDMAN, 0.8),
    ]:
        model = learner(*limits, **options)
        assert held_out_score(model, split) > least
        if limits == (8, 2):
            assert len(model.system_.rules) <= 8
            assert max(len(rule.conditions) for rule in model.system_.rules) <= 2
        mf.save(model, tmp_path / "model.toml")
        assert mf.load_model(tmp_path / "model.toml").system_ == model.system_


def test_xor():
    rows = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    split = train_test_split(rows, rows[:, 0] * rows[:, 1] > 0, random_state=0)
    assert held_out_score(mf.NeuroFuzzyClassifier(), split) > 0.95


@pytest.mark.parametrize("tune_terms", [True, False])
def test_terms_are_shared_named_and_in_order(tune_terms):
    model = mf.NeuroFuzzyClassifier(n_terms=3, tune_terms=tune_terms).fit(
        *load_iris(return_X_y=True)
    )
    conditions = [each for rule in model.system_.rules for each in rule.conditions]
    assert {each.term for each in conditions} <= {"low", "medium", "high"}
    gaps = np.diff(
        [[term.center for term in v.terms.values()] for v in model.system_.inputs if v.terms]
    )
    assert (gaps > 0).all()
    assert np.allclose(gaps[:, 0], gaps[:, 1], rtol=0.02) != tune_terms


@pytest.mark.parametrize("options", [{}, {"n_terms": 3}, {"consequent": "linear"}], ids=str)
def test_importances_select_the_features_that_matter(options):
    X, _, y, _ = FRIEDMAN
    selector = SelectFromModel(mf.NeuroFuzzyRegressor(**options), threshold=-np.inf, max_features=5)
    assert selector.fit(X, y).get_support(indices=True).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("consequent", ["constant", "linear"])
def test_regression_far_from_the_origin_and_on_any_scale(consequent):
    X, X_test, y, y_test = FRIEDMAN
    split = X + 1e6, X_test + 1e6, 1e-4 * y + 1e3, 1e-4 * y_test + 1e3
    assert held_out_score(mf.NeuroFuzzyRegressor(consequent=consequent), split) > 0.88


def test_regression_on_bags():
    bags = list(np.random.default_rng(0).random((300, 4, 3)))
    split = train_test_split(bags, [10 * bag[:, 1].max() for bag in bags], random_state=0)
    assert held_out_score(mf.NeuroFuzzyRegressor(), split) > 0.97
    with pytest.raises(mf.MifuzzyError, match="linear consequent"):
        held_out_score(mf.NeuroFuzzyRegressor(consequent="linear"), split)


def test_a_warm_start_follows_a_concept_that_has_moved():
    bags, y = make_concept_bags(n_irrelevant=2, random_state=0)
    moved = mf.Bags(bags.instances + 0.06, bags.offsets, feature_names=bags.feature_names)
    model = mf.NeuroFuzzyClassifier(init=mf.MIMamdaniClassifier(5).fit(bags, y).system_).fit(
        bags, y
    )
    before, n_rules = model.score(moved, y), len(model.system_.rules)
    model.set_params(init=None, warm_start=True).fit(moved, y)
    assert before < 0.9 < 0.97 < model.score(moved, y)
    assert len(model.system_.rules) == n_rules > 2


@pytest.mark.parametrize(("name", "least"), [("tiger", 0.88), ("newsgroups11", 0.85)])
def test_public_bags(public_data, name, least):
    bags, y = mf.read_bags(public_data / "bags" / f"{name}.csv", bag="bag", label="label")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert (
        cross_val_score(mf.NeuroFuzzyClassifier(), bags, y, cv=folds, scoring="roc_auc").mean()
        > least
    )


def test_a_term_s_name_matches_its_place_in_the_data():
    random = np.random.default_rng(0)
    X = np.column_stack(
        [random.integers(2, size=400), random.integers(1, 4, 400), random.random(400)]
    )
    y = X[:, 0] + (X[:, 1] == 3) + X[:, 2] + random.normal(0, 0.3, 400) > 1.4
    flag, stage, _ = mf.NeuroFuzzyClassifier(n_terms=3).fit(X, y).system_.inputs
    assert {name: term([0, 1]).tolist() for name, term in flag.terms.items()} == {
        "no": [1, 0],
        "yes": [0, 1],
    }
    assert min(stage.terms["low"](1), stage.terms["high"](3)) > 0.999
