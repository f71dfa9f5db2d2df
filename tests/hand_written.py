"""Systems written by hand, for the tests of evaluation, pictures and the report."""

import numpy as np

from mifuzzy import Bags, FuzzySystem, Variable
from mifuzzy.logic.decision import Decision
from mifuzzy.logic.rules import And, Conclusion, Condition, Rule, Vote
from mifuzzy.logic.sets import Gaussian, Singleton


def concept_system(made):
    """Return MI-Mamdani rules that sit on the true concepts of simulated bags."""
    names = made.bags.feature_names
    rules = [
        Rule(
            And([Condition(names[f], Gaussian(c, 0.06)) for f, c in zip(*pair, strict=True)]),
            Conclusion("label", "yes"),
        )
        for pair in zip(made.features, made.centers, strict=True)
    ]
    return FuzzySystem(
        [Variable(name) for name in names],
        [Variable("label", {"yes": Singleton(1)})],
        rules,
        conjunction="product",
        defuzzifier="weighted_centroid",
        decision=Decision("label", (0, 1), bias=(0, -4), slope=(0, 14), sources=(None, "label")),
    )


def voting_system(names, n_rules, n_conditions, classes=("no", "yes")):
    """Return random classifier rules, and 30 bags of 4 instances that fire them."""
    random = np.random.default_rng(0)
    width = round(0.3 * n_conditions**0.5, 2)
    rules = [
        Rule(
            And(
                [
                    Condition(names[column], Gaussian(round(random.random(), 2), width))
                    for column in random.permutation(len(names))[:n_conditions]
                ]
            ),
            Vote("class", classes[number % len(classes)], round(random.uniform(0.5, 3), 2)),
        )
        for number in range(n_rules)
    ]
    system = FuzzySystem(
        [Variable(name) for name in names],
        [Variable("class")],
        rules,
        conjunction="product",
        aggregation="sum",
        decision=Decision("class", classes),
    )
    return system, Bags(random.random((120, len(names))), np.arange(31) * 4, feature_names=names)


def raw_system():
    """Return rules on a category, a gap and a filled cell, and one bag that has them all."""
    inputs = [
        Variable("town", categories=["Ely", "Rye", "Wye"]),
        Variable("dose", gaps=True, training_range=(0, 10)),
        Variable("age", fill=50),
    ]
    rules = [
        'rule 0 "old": if town is not Rye and age is above 40 +- 5 then risk = 1',
        "if dose is above 5 +- 1 or missing then risk = 2",
    ]
    rows = [[0, np.nan, np.nan], [1, 2, 30], [2, 3, 20]]
    columns = {"feature_names": ["town", "dose", "age"]}
    bags = Bags(rows, [0, 3], categories=[inputs[0].categories, None, None], **columns)
    return FuzzySystem(inputs, ["risk"], rules, defuzzifier="weighted_sum"), bags


def tipper():
    return FuzzySystem(
        [
            Variable.evenly_spaced("service", (0, 10), ["poor", "good", "great"]),
            Variable.evenly_spaced("food", (0, 10), ["bad", "tasty"]),
        ],
        [Variable.evenly_spaced("tip", (0, 30), ["low", "fair", "high"])],
        [
            "if service is poor or food is not tasty then tip is low",
            "if service is good then tip is fair",
            "if service is great and food is very tasty then tip is high",
        ],
    )
