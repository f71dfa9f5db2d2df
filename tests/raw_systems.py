"""Seeded systems over raw columns, bags for them, and their strengths by plain Python."""

import math
from functools import reduce

import numpy as np

import mifuzzy as mf

COLOURS = ("blue", "green", "missing", "red", "sky blue")
INPUTS = [
    mf.Variable("size"),
    mf.Variable("dose", gaps=True),
    mf.Variable("colour", categories=COLOURS, gaps=True),
    mf.Variable.yes_no("smoker", gaps=True),
    mf.Variable("sex", categories=["f", "m"], bag_level=True),
    mf.Variable("age", bag_level=True),
]
NAMES = [variable.name for variable in INPUTS]
QUANTIFIERS = [
    *(mf.Some(), mf.Some("bounded_sum"), mf.OnAverage()),
    *(mf.AtLeast(2), mf.AtLeastShare(0.5), mf.AtLeastShare(1.0)),
]


def raw_bags(random, n_bags=40):
    """Return each bag as a list of dicts, with None for a gap, and all of them as `Bags`."""

    def gappy(value):
        return None if random.random() < 0.2 else value

    bags = []
    for _ in range(n_bags):
        facts = {"sex": str(random.choice(["f", "m"])), "age": random.normal()}
        bags.append(
            [
                {
                    "size": random.normal(),
                    "dose": gappy(random.normal()),
                    "colour": gappy(str(random.choice(COLOURS))),
                    "smoker": gappy(int(random.integers(2))),
                    **facts,
                }
                for _ in range(random.integers(1, 6))
            ]
        )
    rows = [[v.codes.get(row[v.name], row[v.name]) for v in INPUTS] for bag in bags for row in bag]
    offsets, categories = np.cumsum([0, *map(len, bags)]), [v.categories or None for v in INPUTS]
    return bags, mf.Bags(np.array(rows, float), offsets, feature_names=NAMES, categories=categories)


def raw_condition(random):
    variable = INPUTS[random.integers(len(INPUTS))]
    negated = ("not",) * (random.random() < 0.3)
    if variable.gaps and random.random() < 0.2:
        return mf.Condition(variable.name, mf.Missing(), negated)
    or_missing = bool(variable.gaps and random.random() < 0.4)
    if variable.categories:
        values = random.choice(variable.categories, 3)[: 1 if variable.name == "sex" else None]
        return mf.Condition(variable.name, mf.OneOf(values), negated, or_missing)
    if variable.terms:
        return mf.Condition(variable.name, str(random.choice(["no", "yes"])), (), or_missing)
    kind = [mf.Gaussian, mf.Above, mf.Below][random.integers(3)]
    return mf.Condition(variable.name, kind(random.normal(), 1.5), (), or_missing)


def raw_rules(random, consequent, n_rules=5):
    """Return conjunctions like those that are learned. `consequent` makes what each concludes."""
    return [
        mf.Rule(
            mf.And([raw_condition(random) for _ in range(random.integers(1, 4))]),
            consequent(),
            weight=random.choice([1, 0.7]),
            quantifier=QUANTIFIERS[random.integers(len(QUANTIFIERS))],
        )
        for _ in range(n_rules)
    ]


def plain_truth(condition, row):
    value, term, negated = row[condition.variable], condition.term, "not" in condition.hedges
    if isinstance(term, mf.Missing):
        return float((value is None) != negated)
    if value is None:
        return float(condition.or_missing)
    if isinstance(term, mf.OneOf):
        return float((value in term.values) != negated)
    if isinstance(term, str):
        return float(value == (term == "yes"))
    offset = value - term.center
    flat = (term.kind == "above" and offset > 0) or (term.kind == "below" and offset < 0)
    return 1.0 if flat else math.exp(-0.5 * (offset / term.width) ** 2)


def plain_strength(rule, bag, conjunction):
    """Read the rule as it is printed: what stands before the quantifier is judged only once."""
    join = min if conjunction == "min" else lambda a, b: a * b

    def truth(conditions, row):
        return reduce(join, (plain_truth(condition, row) for condition in conditions), 1.0)

    outside, inside = rule.conditions[: rule.n_outside], rule.conditions[rule.n_outside :]
    pooled = (rule.quantifier or (lambda truths: truths[0]))([truth(inside, row) for row in bag])
    return rule.weight * join(truth(outside, bag[0]), pooled)
