"""Accuracy against rule-base size, on public and simulated data.

python benchmarks/accuracy.py [classic wide mixed raw witness tables corel regression simulated]
    [--seeds 0 1 2] [--models Auto ...]
"""

import argparse
from itertools import combinations

import numpy as np
from common import print_table
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from suites import SUITES, in_parallel, load, measure

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags, make_needle_bags


def summarise(X):
    """Return each bag's mean, least and greatest value of each feature and of each category."""
    bags = mf.bags.as_bags(X)
    columns, starts = [], bags.offsets[:-1]
    for column, values in zip(
        bags.instances.T, bags.categories or [None] * bags.n_features, strict=True
    ):
        columns += [column] if values is None else [column == code for code in range(len(values))]
    rows = np.array(columns, float).T
    known, means = ~np.isnan(rows), np.add.reduceat(np.nan_to_num(rows), starts)
    means /= np.where(counts := np.add.reduceat(known, starts, dtype=int), counts, np.nan)
    return np.hstack([means, np.fmin.reduceat(rows, starts), np.fmax.reduceat(rows, starts)])


CLASSIFIERS = {
    "Auto": mf.AutoRuleClassifier(),
    "MI-Mamdani": mf.MIMamdaniClassifier(),
    "Neuro-fuzzy": mf.NeuroFuzzyClassifier(),
    "10 × 5": mf.NeuroFuzzyClassifier(10, 5),
    "Cluster rules": mf.FuzzyRuleClassifier(),
    "Forest": make_pipeline(FunctionTransformer(summarise), RandomForestClassifier(random_state=0)),
}
REGRESSORS = {
    "Neuro-fuzzy": mf.NeuroFuzzyRegressor(),
    "Linear consequents": mf.NeuroFuzzyRegressor(consequent="linear"),
    "Forest": RandomForestRegressor(random_state=0),
}
USUAL = ["Auto", "MI-Mamdani", "Neuro-fuzzy", "Forest"]
MODELS = {
    "classic": [*USUAL, "10 × 5"],
    "mixed": ["Auto", "Neuro-fuzzy", "10 × 5"],
    "witness": USUAL[:3],
    "tables": ["Auto", "Neuro-fuzzy", "Cluster rules"],
    "corel": ["Auto", "Forest"],
    "regression": list(REGRESSORS),
}


def suite(title, seeds, chosen):
    (names, metric, n_folds), models = (
        SUITES[title],
        REGRESSORS if title == "regression" else CLASSIFIERS,
    )
    also = ["instance AUC"] * (title == "witness")

    def row(label):
        runs = [[measure(models[label], n, n_folds, s, in_parallel) for s in seeds] for n in names]
        scores, sizes, *others = (
            np.mean([[run.get(key, 0) for run in each] for each in runs], axis=1)
            for key in (metric, "conditions", *also)
        )
        digits = 2 if metric == "accuracy" else 3
        cells = [f"{value:.{digits}f}" for value in (*scores, scores.mean())]
        return [label, *cells, *(each.mean() for each in others), f"{np.median(sizes):.0f}"]

    labels = [label for label in MODELS.get(title, USUAL) if not chosen or label in chosen]
    header = ["Model", *names, "Mean", *also, "Median conditions"]
    print_table(f"{title}: {metric}", header, map(row, labels))


def recovers(model, made):
    """Say whether there is one rule for each true concept, on its features and within 0.05."""
    names = [variable.name for variable in model.system_.inputs]
    rules = [
        {
            names.index(each.variable): getattr(each.term, "center", np.nan)
            for each in rule.conditions
        }
        for rule in model.system_.rules
    ]
    return len(rules) == len(made.centers) and all(
        any(
            set(rule) == set(features)
            and np.linalg.norm([rule[f] for f in features] - center) < 0.05
            for rule in rules
        )
        for features, center in zip(made.features, made.centers, strict=True)
    )


def trial(model, make, options, seed):
    made, (bags, y) = (make(concept_seed=seed, random_state=seed + k, **options) for k in (0, 1000))
    model = clone(model).set_params(random_state=seed).fit(*made)
    auc = roc_auc_score(y, model.predict_proba(bags)[:, 1])
    return recovers(model, made), auc, sum(len(rule.conditions) for rule in model.system_.rules)


def simulated(seeds):
    problems = {
        "The paper's": (make_concept_bags, {}),
        "The paper's, 8 irrelevant features": (make_concept_bags, {"n_irrelevant": 8}),
        "The needle": (make_needle_bags, {}),
    }
    models = {label: CLASSIFIERS[label] for label in USUAL[:2]}

    def row(problem, label):
        runs = range(20 * seeds[0], 20 * seeds[0] + 20)
        jobs = (delayed(trial)(models[label], *problems[problem], seed) for seed in runs)
        found, aucs, sizes = np.array(Parallel(-1)(jobs)).T
        return (
            problem,
            label,
            int(found.sum()),
            f"{aucs.mean():.4f}",
            f"{aucs.min():.4f}",
            int(sizes.max()),
        )

    header = ["Problem", "Model", "True rules, of 20", "Mean AUC", "Least AUC", "Most conditions"]
    print_table("Simulated", header, (row(p, label) for p in problems for label in models))


def stability():
    """Print how far eight seeds agree on the features that the rules use."""
    bags, y, _ = load("pbc_visits")
    models = (mf.AutoRuleClassifier(random_state=seed).fit(bags, y) for seed in range(8))
    used = [{c.variable for rule in m.system_.rules for c in rule.conditions} for m in models]
    overlap = np.mean([len(a & b) / len(a | b) for a, b in combinations(used, 2)])
    print(f"\nMean Jaccard overlap of the features used on pbc_visits: {overlap:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*SUITES, "simulated"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--models", nargs="+")
    arguments = parser.parse_args()
    for part in arguments.parts:
        if part == "simulated":
            simulated(arguments.seeds)
            stability()
        else:
            suite(part, arguments.seeds, arguments.models)
