from dataclasses import replace

import numpy as np
import pytest
from hand_written import concept_system, voting_system

import mifuzzy as mf
from mifuzzy.evaluation import cross_validate, describe_rules

MADE = mf.datasets.make_concept_bags(random_state=0)


def test_support_precision_and_examples_follow_the_plain_formulas():
    y = np.where(np.arange(150) % 7 == 0, 0, MADE.y)
    cards = describe_rules(concept_system(MADE), MADE.bags, y, n_examples=4)
    for card, center in zip(cards, MADE.centers, strict=True):
        truths = [np.exp(-((bag - center) ** 2).sum(axis=1) / (2 * 0.06**2)) for bag in MADE.bags]
        strengths = np.array([own.max() for own in truths])
        assert card.support == np.sum(strengths >= 0.5)
        assert card.precision == pytest.approx(y[strengths >= 0.5].mean())
        assert card.examples == [(bag, truths[bag].argmax()) for bag in np.argsort(-strengths)[:4]]
    assert describe_rules(concept_system(MADE), MADE.bags)[0].precision is None


def test_bags_on_disk_are_described_a_few_at_a_time(tmp_path, monkeypatch):
    system, bags = voting_system(["a", "b", "c"], 3, 2)
    whole = describe_rules(system, bags, ["no", "yes"] * 15)
    np.save(tmp_path / "bags.npy", bags.instances)
    on_disk = mf.Bags(np.load(tmp_path / "bags.npy", mmap_mode="r"), bags.offsets)
    monkeypatch.setattr("mifuzzy.evaluation.subject._STRENGTHS_AT_ONCE", 12)
    assert str(describe_rules(system, on_disk, ["no", "yes"] * 15)) == str(whole)


def test_a_vote_against_one_of_two_classes_speaks_for_the_other():
    rules = ["if x is above 5 +- 1 then y is a with weight -2", "if x is below 1 +- 1 then y is a"]
    system = mf.FuzzySystem(
        ["x"], ["y"], rules, decision=mf.Decision("y", ("a", "b")), aggregation="sum"
    )
    cards = describe_rules(system, [[0], [6], [7], [8], [9]], ["a", "b", "b", "b", "unseen"])
    assert [(card.label, card.precision) for card in cards] == [("b", 0.75), ("a", 1.0)]


def test_a_rule_whose_output_lowers_a_class_is_said_to_speak_for_the_other():
    system = concept_system(MADE)
    turned = system.replace(decision=replace(system.decision, slope=(0, -14)))
    assert "then label is 0" in str(describe_rules(turned, MADE.bags, n_examples=0)[0])


def test_a_faint_rule_with_a_great_weight_holds_where_it_decides():
    rule = mf.Rule(mf.Condition("x", mf.Gaussian(0, 1)), mf.Vote("y", 1, 40), usual_strength=0.05)
    decision = mf.Decision("y", (0, 1), bias=(0, -8))
    system = mf.FuzzySystem(["x"], ["y"], [rule], decision=decision, aggregation="sum")
    X = np.linspace(1.3, 4, 50)[:, None]
    (card,) = describe_rules(system, X)
    assert card.threshold == pytest.approx(8 / 40)
    assert card.support == np.sum(system.classify(X) == 1) > 0


def test_a_long_rule_of_little_weight_holds_well_above_its_usual_strength():
    system, bags = voting_system([f"e{column}" for column in range(20)], 1, 20)
    rule = replace(system.rules[0], usual_strength=0.1)
    assert describe_rules(system.replace(rules=[rule]), bags)[0].threshold == pytest.approx(0.15)


def test_a_long_rule_that_is_usually_true_does_not_hold_for_every_bag():
    system, bags = voting_system([f"e{column}" for column in range(20)], 1, 20)
    rule = replace(system.rules[0], usual_strength=0.8)
    assert describe_rules(system.replace(rules=[rule]), bags)[0].threshold == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("note", "shown"), [("The price is right.", "“The price is right.”"), ("1 May", "seen: 1 May")]
)
def test_a_sole_note_has_its_title_unless_it_is_prose(note, shown):
    notes = {"seen": np.full(MADE.bags.n_instances, note)}
    bags = mf.Bags(MADE.bags.instances, MADE.bags.offsets, notes=notes)
    assert f"    {shown}  (" in str(describe_rules(concept_system(MADE), bags)[0])


def test_a_long_rule_is_shown_by_its_name_its_sentences_and_its_telling_conditions():
    names = [f"e{column}" for column in range(20)]
    conditions = [mf.Condition(n, mf.Gaussian(0.5, 0.05 if n == "e13" else 9)) for n in names]
    system, bags = voting_system(names, 1, 1)
    rule = replace(system.rules[0], antecedent=mf.And(conditions), name="price")
    sentences = [f"sentence number {row}" for row in range(120)]
    bags = mf.Bags(bags.instances, bags.offsets, instance_names=sentences)
    (card,) = describe_rules(system.replace(rules=[rule]), bags)
    bag, instance = card.examples[0]
    assert card.name == "price"
    assert card.conditions[0].variable.name == "e13"
    assert str(card).startswith('rule 0 "price": ')
    assert f"“sentence number {4 * bag + instance}”" in str(card)
    assert len(str(card).splitlines()) < 13


def test_a_regressors_rule_gives_the_mean_of_its_bags():
    system = mf.FuzzySystem(
        ["x"], ["z"], "if x is above 5 +- 1 then z = 3", defuzzifier="weighted_sum"
    )
    (card,) = describe_rules(system, [[0], [6], [7]], [1.0, 10.0, 20.0])
    assert (card.support, card.mean, card.precision) == (2, 15.0, None)
    assert "then add 3 to z" in str(card)


def refits(y, seed):
    learner = mf.MIMamdaniClassifier(n_rules=2, tune=False, random_state=seed)
    result = cross_validate(learner, MADE.bags, y, n_folds=5, random_state=seed)
    return describe_rules(learner.fit(MADE.bags, y), MADE.bags, evaluation=result)


def test_every_refit_finds_a_planted_rule_and_few_find_one_fitted_to_noise():
    assert [(card.n_found, card.n_refits) for card in refits(MADE.y, 0)] == [(5, 5)] * 2
    for seed in range(3):
        for card in refits(np.random.default_rng(seed).permutation(MADE.y), seed):
            assert card.n_found <= 2
            assert "may be chance" in str(card)


def test_what_cannot_be_described_is_refused():
    with pytest.raises(mf.MifuzzyError, match="n_examples"):
        describe_rules(concept_system(MADE), MADE.bags, n_examples=-1)
    with pytest.raises(mf.MifuzzyError, match="no rules"):
        describe_rules(mf.MIMamdaniClassifier(), MADE.bags)


@pytest.mark.parametrize(
    ("condition", "remark"),
    [
        ("above 42 +- 30", "the higher the truer"),
        ("below -7 +- 9", "the lower the truer"),
        ("above 8 +- 0.1", "true of 20%"),
        ("above 8 +- 3", "fully true of 20%, half true of 50%"),
        ("near 4.5 +- 1", "half true of 20%"),
    ],
)
def test_a_number_beyond_the_data_is_read_as_a_slope(condition, remark):
    system = mf.FuzzySystem(["x"], ["y"], f"if x is {condition} then y = 1")
    (card,) = describe_rules(system, np.arange(10.0)[:, None])
    assert card.conditions[0].remark == f"{remark}, data 0 to 9"


def test_refits_find_a_faint_rule_that_lowers_a_number():
    X = np.random.default_rng(0).uniform(0, 10, (120, 1))
    y = -np.exp(-((X[:, 0] + 10) ** 2) / 50)
    result = cross_validate(mf.NeuroFuzzyRegressor(1), X, y, n_folds=3)
    system = result.models[0].system_
    rule = f"if {system.inputs[0].name} is below -10 +- 5 then {system.outputs[0].name} = -1"
    (card,) = describe_rules(system.replace(rules=rule), X, y, evaluation=result)
    assert (card.support, card.n_found) == (0, 3)


@pytest.mark.parametrize("threshold", [None, 0.2, 0.8])
def test_a_learned_concept_holds_exactly_where_the_model_gives_its_class(threshold):
    bags, y = mf.datasets.make_concept_bags(spread=0.08, random_state=0)
    model = mf.MIMamdaniClassifier().fit(bags, y)
    model = model if threshold is None else model.with_threshold(threshold)
    holds = model.system_.strengths(bags) >= [
        card.threshold for card in describe_rules(model, bags)
    ]
    assert np.array_equal(holds.any(axis=1), model.predict(bags) == 1)


def test_a_card_says_when_its_rule_alone_tells_little():
    X = np.arange(100.0)[:, None]
    rules = [f"if x is above {cut} +- 0.1 then y is b" for cut in (1, 50)]
    system = mf.FuzzySystem(["x"], ["y"], rules, decision=mf.Decision("y", ("a", "b")))
    cards = describe_rules(system, X, np.where(X[:, 0] >= 50, "b", "a"))
    assert [card.coverage.endswith("tells little") for card in cards] == [True, False]
