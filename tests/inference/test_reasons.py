"""Explanations judged by what the system does, over every kind of system."""

from dataclasses import replace

import numpy as np
import pytest
from raw_systems import INPUTS, raw_bags, raw_rules

import mifuzzy as mf
from mifuzzy.inference.training_facts import with_training_facts

pytestmark = pytest.mark.filterwarnings("ignore:No rule fired")

CLASSES = ("a", "b", "c")
SETS = {"low": mf.Triangle(0, 2, 6), "mid": mf.Gaussian(5, 1), "high": mf.Triangle(4, 9, 10)}
SLOPES = {"up": mf.RightShoulder(2, 9), "down": mf.ZShape(1, 6)}


def random_system(kind, random):
    def pick(choices):
        return list(choices)[random.integers(len(choices))]

    def made(consequent, outputs, **options):
        rules = raw_rules(random, consequent, 6)
        return mf.FuzzySystem(INPUTS, outputs, rules, conjunction="product", **options)

    family, how = kind.split()
    bias, slope = random.normal(size=3), random.uniform(1, 5, 3)
    if family == "votes":
        low, decision = (
            -1 if how == "sum" else 0.1,
            mf.Decision("y", CLASSES, bias=bias, slope=slope),
        )
        return made(
            lambda: mf.Vote("y", pick(CLASSES), random.uniform(low, 1)),
            ["y"],
            aggregation=how,
            decision=decision,
        )
    if family == "concepts":
        outputs = [mf.Variable(name, {"yes": mf.Singleton(1)}) for name in "yz"]
        decision = mf.Decision("label", CLASSES, bias=bias, slope=slope, sources=(None, "y", "z"))
        return made(
            lambda: mf.Conclusion(pick("yz"), "yes"), outputs, defuzzifier=how, decision=decision
        )
    if family == "sugeno":
        output = mf.Variable("y", bias=3, default=-1)
        return made(lambda: mf.Linear("y", random.normal()), [output], defuzzifier=how)
    terms = SLOPES if family == "tsukamoto" else SETS
    options = {"aggregation": how} if family == "aggregated" else {"defuzzifier": how}
    output = mf.Variable("y", terms, (0, 10), default=4)
    return made(lambda: mf.Conclusion("y", pick(terms)), [output], **options)


KINDS = [
    *("votes sum", "votes max", "votes algebraic_sum", "concepts weighted_centroid"),
    *("sugeno weighted_sum", "sugeno weighted_average", "tsukamoto weighted_average"),
    *("mamdani centroid", "mamdani weighted_centroid", "mamdani mean_maximum", "aggregated sum"),
]


def score_of(system, bags, toward):
    """Work out what is explained from the system's public answers alone."""
    if system.decision is None:
        return system.evaluate(bags)[:, 0]
    logs = np.log(system.probabilities(bags))
    own = logs[np.arange(len(logs)), [CLASSES.index(label) for label in toward]]
    return own - (logs.sum(axis=1) - own) / 2


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_the_base_and_the_contributions_are_the_score(seed, kind, trained):
    random = np.random.default_rng(seed)
    system, (_, bags) = random_system(kind, random), raw_bags(random)
    system = with_training_facts(system, bags) if trained else system
    why = system.explain(bags)
    expected = score_of(system, bags, why.toward)
    np.testing.assert_allclose(why.scores, expected, atol=1e-9)
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), expected, atol=1e-9)
    # The base hides nothing about a bag, so long as some rule speaks of it.
    for toward in set(why.toward):
        bases = why.base[(why.toward == toward) & (why.strengths > 0).any(axis=1)]
        np.testing.assert_allclose(bases, bases[0], atol=1e-9)
    assert ((why.instance >= 0) == (why.rule >= 0)).all() and (why.instance < bags.sizes).all()


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("kind", ["votes max", "concepts weighted_centroid", "mamdani centroid"])
@pytest.mark.parametrize("seed", range(3))
def test_under_max_the_rules_that_contribute_nothing_can_all_be_deleted(seed, kind, trained):
    random = np.random.default_rng(seed)
    system, (_, bags) = random_system(kind, random), raw_bags(random, 12)
    system = with_training_facts(system, bags) if trained else system
    why, n_idle = system.explain(bags), 0
    for bag, contributions in enumerate(why.contributions):
        n_idle += ((contributions == 0) & (why.strengths[bag] > 0)).sum()
        kept = [
            replace(r, weight=r.weight * (c != 0))
            for r, c in zip(system.rules, contributions, strict=True)
        ]
        score = score_of(system.replace(rules=kept), bags[[bag]], why.toward[[bag]])
        assert score[0] == pytest.approx(why.scores[bag], abs=1e-6)
    assert n_idle


@pytest.mark.parametrize("kind", ["votes sum", "sugeno weighted_sum"])
def test_in_a_sum_a_contribution_is_what_is_lost_if_the_rule_is_as_strong_as_usual(kind):
    random = np.random.default_rng(0)
    system, (_, bags) = random_system(kind, random), raw_bags(random)
    weights = random.uniform(1, 3, len(bags))
    system = with_training_facts(system.replace(outputs=["y"]), bags, weights)
    why = system.explain(bags)
    for number, rule in enumerate(system.rules):
        usual = np.average(why.strengths[:, number], weights=weights)
        steady = system.replace_rule(number, mf.Rule(mf.And(()), rule.consequents, usual))
        lost = why.scores - score_of(steady, bags, why.toward)
        np.testing.assert_allclose(why.contributions[:, number], lost, atol=1e-3)


@pytest.mark.parametrize("defuzzifier", ["weighted_sum", "weighted_average"])
def test_a_formula_is_measured_from_the_mean_of_its_inputs(defuzzifier):
    system = mf.FuzzySystem(["x"], ["y"], "if always then y = 2*x + 1", defuzzifier=defuzzifier)
    why = with_training_facts(system, mf.Bags([[9.0], [11.0]], [0, 1, 2])).explain([[9], [12]])
    assert (why.base.tolist(), why.contributions.tolist()) == ([21, 21], [[-2], [4]])


def planted(n_bags=60):
    """Ordinary instances near 0, and instance 3 of every second bag near 9."""
    bags = np.random.default_rng(0).normal(size=(n_bags, 6, 1))
    bags[1::2, 3] += 9
    return mf.Bags.from_list(bags)


@pytest.mark.parametrize("classes", [("normal", "tumour"), ("tumour", "normal"), (0, 1)])
@pytest.mark.parametrize(
    ("premise", "weight", "bias"),
    [
        ("in some instance x is above 7 +- 1", -9, 4),
        ("in at least 100% of instances x is below 3 +- 1", 9, -4),
        ("on average x is below 3 +- 1", 60, -55),
    ],
)
def test_the_planted_instance_is_named_whichever_class_is_described(classes, premise, weight, bias):
    rules = [
        f"if {premise} then y is {classes[0]} with weight {weight}",
        f"if x is below 50 +- 1 then y is {classes[1]} with weight 20",  # True of every bag.
    ]
    decision = mf.Decision("y", classes, bias=(bias, -20))
    system = mf.FuzzySystem(["x"], ["y"], rules, aggregation="sum", decision=decision)
    why = with_training_facts(system, planted()).explain(planted())[1::2]
    assert set(why.predictions) == {classes[1]}
    assert set(why.rule) == {0} and set(why.instance) == {3}
    assert (why.contributions[:, 1] == 0).all()


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("kind", KINDS[:4])
@pytest.mark.parametrize("seed", range(4))
def test_an_alarm_has_a_reason_however_low_the_threshold(seed, kind, trained):
    random = np.random.default_rng(seed)
    system, (_, bags) = random_system(kind, random), raw_bags(random)
    decision = replace(system.decision, threshold=0.0, positive=CLASSES[seed % 3])
    system = system.replace(decision=decision)
    why = (with_training_facts(system, bags) if trained else system).explain(bags)
    assert (why.rule >= 0).all() and (why.instance >= 0).all()
    best, cited = why.contributions.max(axis=1), why.contributions[np.arange(len(why)), why.rule]
    assert (cited == best)[best > 0].all()


def test_a_rule_leads_even_when_every_strength_underflows():
    rules = ["if x is near 0 +- 0.01 then y is cat", "if x is near 1 +- 0.01 then y is dog"]
    assert mf.FuzzySystem(["x"], ["y"], rules).explain([0.45, 0.55]).rule.tolist() == [0, 1]


def test_contributions_can_be_toward_any_class_or_output():
    system = mf.FuzzySystem(["x"], ["y", "z"], "if always then y = 1 and z = 3*x")
    assert system.explain([2], toward="z").contributions.tolist() == [[6]]
    random = np.random.default_rng(0)
    system, (_, bags) = random_system("votes sum", random), raw_bags(random)
    why = system.explain(bags, toward="b")
    expected = score_of(system, bags, ["b"] * len(bags))
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), expected, atol=1e-9)
