import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags
from mifuzzy.learning.optimization.objectives import BagLoss

TRAINING = make_concept_bags(n_irrelevant=2, random_state=0)
TEST = make_concept_bags(n_irrelevant=2, random_state=1)


def auc(model, made=TEST):
    bags, y = made
    return roc_auc_score(y, model.predict_proba(bags)[:, 1])


def centers(model):
    ordered = (sorted(rule.conditions, key=lambda c: c.variable) for rule in model.system_.rules)
    return sorted([each.term.center for each in conditions] for conditions in ordered)


@pytest.mark.parametrize(("n_concepts", "n_irrelevant"), [(1, 0), (2, 0), (2, 8), (4, 3)])
def test_it_finds_each_concept_once_in_its_own_features(n_concepts, n_irrelevant):
    made = make_concept_bags(n_concepts=n_concepts, n_irrelevant=n_irrelevant, random_state=3)
    model = mf.MIMamdaniClassifier().fit(*made)
    np.testing.assert_allclose(centers(model), sorted(made.centers.tolist()), atol=0.05)
    assert model.feature_importances_[:2].sum() == pytest.approx(1)


@pytest.mark.parametrize("tune", [True, False])
@pytest.mark.parametrize(
    "options",
    [{}, {"consequent": "share"}, {"width_rule": "density"}, {"conjunction": "min"}],
    ids=str,
)
def test_every_variant_separates_new_bags(tune, options):
    model = mf.MIMamdaniClassifier(tune=tune, **options).fit(*TRAINING)
    assert auc(model) > 0.99
    assert model.score(*TEST) > 0.93


@pytest.mark.parametrize("conjunction", ["product", "min"])
def test_probabilities_follow_from_the_printed_numbers(conjunction):
    model = mf.MIMamdaniClassifier(conjunction=conjunction).fit(*TRAINING)
    (bags, _), join = TEST, getattr(np, conjunction[:4])

    def strength(rule, bag):
        columns = (bag[:, bags.feature_names.index(c.variable)] for c in rule.conditions)
        sets = (c.term for c in rule.conditions)
        grades = [
            np.exp(-0.5 * ((x - s.center) / s.width) ** 2)
            for x, s in zip(columns, sets, strict=True)
        ]
        return join(grades, axis=0).max()

    outputs = np.array([max(strength(rule, bag) for rule in model.system_.rules) for bag in bags])
    decision = model.system_.decision
    expected = 1 / (1 + np.exp(-(decision.bias[1] + decision.slope[1] * outputs)))
    np.testing.assert_allclose(model.predict_proba(bags)[:, 1], expected, rtol=1e-9)


def test_a_share_consequent_is_the_truth_weighted_share_of_positive_instances():
    model, (bags, y) = mf.MIMamdaniClassifier(consequent="share").fit(*TRAINING), TRAINING
    truths = model.system_.strengths(
        mf.Bags(bags.instances, np.arange(bags.n_instances + 1), feature_names=bags.feature_names)
    )
    shares = np.repeat(y, bags.sizes) @ truths / truths.sum(axis=0)
    stated = [rule.consequents[0].term.center for rule in model.system_.rules]
    np.testing.assert_allclose(stated, shares, atol=0.006)


@pytest.mark.parametrize("conjunction", ["product", "min"])
def test_the_density_halves_one_width_from_the_centre(conjunction):
    bags, y = make_concept_bags(n_concepts=1, random_state=0)
    options = {"tune": False, "conjunction": conjunction}
    concept, widened = (
        mf.MIMamdaniClassifier(1, width_rule=rule, **options).fit(bags, y).system_.rules[0]
        for rule in ("scale", "density")
    )
    sets = {each.variable: each.term for each in concept.conditions}
    center, widths = np.array([[sets[n].center, sets[n].width] for n in bags.feature_names]).T

    def log_density(center):
        join = np.prod if conjunction == "product" else np.min
        grades = (join(np.exp(-0.5 * ((bag - center) / widths) ** 2), axis=1) for bag in bags)
        misses = np.array([np.prod(1 - 0.999 * each) for each in grades])
        return np.log(np.where(y == 1, 1 - misses, misses)).sum() / y.sum()

    for each in widened.conditions:
        step = each.term.width * (np.array(bags.feature_names) == each.variable)
        lowest = min(log_density(center - step), log_density(center + step))
        assert np.exp(lowest - log_density(center)) == pytest.approx(0.5, abs=0.03)


def test_the_concept_class_is_learned_or_given():
    bags, y = TRAINING
    assert mf.MIMamdaniClassifier().fit(bags, 1 - y).concept_class_ == 0
    assert mf.MIMamdaniClassifier(concept_class=1).fit(bags, 1 - y).concept_class_ == 1
    with pytest.raises(mf.MifuzzyError, match="no class '7'"):
        mf.MIMamdaniClassifier(concept_class=7).fit(bags, y)


@pytest.mark.parametrize(("n_rules", "max_conditions"), [(2, 1), (3, 2), (7, 3)])
def test_limits_hold_over_all_classes(n_rules, max_conditions):
    model = mf.MIMamdaniClassifier(n_rules, max_conditions)
    rules = model.fit(next(iter(TRAINING)), TRAINING.bag_concepts).system_.rules
    assert len(rules) == n_rules
    assert max(len(rule.conditions) for rule in rules) <= max_conditions


def test_class_weights_move_the_probabilities():
    bags, y = make_concept_bags(spread=0.15, random_state=0)
    light, heavy = (
        mf.MIMamdaniClassifier(class_weight={0: 1, 1: weight}).fit(bags, y).predict_proba(bags)
        for weight in (0.2, 5)
    )
    assert heavy[:, 1].mean() > light[:, 1].mean() + 0.2


def test_labels_without_meaning_give_no_confidence():
    (bags, y), (fresh, _) = TRAINING, TEST
    shuffles = (np.random.default_rng(seed).permutation(y) for seed in range(3))
    spreads = [
        mf.MIMamdaniClassifier().fit(bags, each).predict_proba(fresh)[:, 1].std()
        for each in shuffles
    ]
    assert np.mean(spreads) < 0.08


def test_musk1(public_data):
    bags, y = mf.read_bags(public_data / "bags" / "musk1.csv", bag="bag", label="label")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_predict(mf.MIMamdaniClassifier(), bags, y, cv=folds, method="predict_proba")
    assert roc_auc_score(y, scores[:, 1]) > 0.88
    assert log_loss(y, scores) < 0.5


def test_untuned_with_a_count_it_is_the_paper_s_two_stages(monkeypatch):
    monkeypatch.setattr(BagLoss, "__call__", None)  # No step may follow the labels' loss.
    rules = mf.MIMamdaniClassifier(2, tune=False).fit(*TRAINING).system_.rules
    assert [rule.quantifier for rule in rules] == [mf.Some(), mf.Some()]
    assert {type(each.term) for rule in rules for each in rule.conditions} == {mf.Gaussian}


def test_a_class_marked_by_anything_odd_is_found_by_what_is_ordinary():
    def documents(seed):
        random, y = np.random.default_rng(seed), np.arange(120) % 2
        counts = np.zeros((120, 8, 300))
        counts[y == 1, 0] = random.random((60, 300)) * (random.random((60, 300)) < 0.01)
        return counts + (np.arange(300) < 20) * random.normal(0, 0.1, counts.shape), y

    model = mf.MIMamdaniClassifier().fit(*documents(0))
    assert model.system_.rules[0].quantifier == mf.AtLeastShare(1.0)
    assert model.concept_class_ == 0


def test_a_huge_count_of_rules_is_capped():
    assert len(mf.MIMamdaniClassifier(100_000).fit(*TRAINING).system_.rules) <= 64
