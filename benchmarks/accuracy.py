"""Accuracy against rule-base size, on public and simulated data.

python benchmarks/accuracy.py [classic wide tables corel regression simulated] [--seeds 0 1 2]
"""

import argparse
from functools import cache

import numpy as np
from common import print_table, public_data
from joblib import Parallel, delayed
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags, make_needle_bags

CLASSIC = ["musk1", "musk2", "elephant", "fox", "tiger"]
WIDE = ["brown_creeper", "mutagenesis1", "newsgroups1", "newsgroups11", "trx", "corel_african"]
TABLES = ["iris", "wine", "breast_cancer", "digits"]


def summarise(bags):
    return np.array([np.r_[bag.mean(axis=0), bag.min(axis=0), bag.max(axis=0)] for bag in bags])


SUMMARIES = FunctionTransformer(summarise)
FOREST = make_pipeline(SUMMARIES, RandomForestClassifier(random_state=0))
SVM = make_pipeline(SUMMARIES, StandardScaler(), SVC())
NEURO_FUZZY = {
    "Neuro-fuzzy": mf.NeuroFuzzyClassifier(),
    "Neuro-fuzzy, 10 × 5": mf.NeuroFuzzyClassifier(10, 5),
}


@cache
def load(name):
    if name in [*TABLES, "diabetes"]:
        return getattr(datasets, f"load_{name}")(return_X_y=True)
    if name == "friedman1":
        return datasets.make_friedman1(2000, noise=1.0, random_state=0)
    if name == "xor":
        rows = np.random.default_rng(0).uniform(-1, 1, (400, 2))
        return rows, (rows[:, 0] * rows[:, 1] > 0).astype(int)
    return mf.read_bags(public_data() / "bags" / f"{name}.csv", bag="bag", label="label")


def count_conditions(model):
    rules = model.system_.rules if hasattr(model, "system_") else []
    return sum(len(rule.conditions) for rule in rules)


def fit_fold(model, X, y, train, test):
    model = clone(model).fit(X[train], y[train])
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(model, method):
            return model.predict(X[test]), getattr(model, method)(X[test]), count_conditions(model)
    raise TypeError(model)


def folds_of(model, X, y, n_folds, seed):
    splitter = StratifiedKFold if is_classifier(model) else KFold
    return list(splitter(n_folds, shuffle=True, random_state=seed).split(X, y))


def measure(model, name, n_folds, seed):
    """Return the metrics of the pooled out-of-fold predictions, and the mean size."""
    X, y = load(name)
    folds = folds_of(model, X, y, n_folds, seed)
    results = Parallel(-1)(delayed(fit_fold)(model, X, y, *fold) for fold in folds)
    predicted, scores, sizes = zip(*results, strict=True)
    predicted, scores = np.concatenate(predicted), np.concatenate(scores)
    truth = np.concatenate([y[test] for _, test in folds])
    figures = {"conditions": np.mean(sizes)}
    if not is_classifier(model):
        return figures | {"R²": r2_score(truth, predicted)}
    if len(set(truth)) == 2:
        figures["AUC"] = roc_auc_score(truth, scores[:, 1] if scores.ndim == 2 else scores)
    if scores.ndim == 2:
        figures["log loss"] = log_loss(truth, scores)
    return figures | {"accuracy": 100 * np.mean(predicted == truth)}


def suite(title, names, models, metric, seeds, n_folds=10, also=()):
    def row(label, model):
        runs = [[measure(model, name, n_folds, seed) for seed in seeds] for name in names]
        table = {key: np.mean([[run[key] for run in each] for each in runs], axis=1)
                 for key in (metric, "conditions", *also)}  # fmt: skip
        digits = 1 if metric == "accuracy" else 3
        pairs = zip(table[metric], table["conditions"], strict=True)
        cells = [
            f"{value:.{digits}f}" + (f" ({size:,.0f})" if size else "") for value, size in pairs
        ]
        return [
            label,
            *cells,
            f"{table[metric].mean():.{digits}f}",
            *(table[k].mean() for k in also),
        ]

    header = ["Model", *names, "Mean", *(f"Mean {key}" for key in also)]
    print_table(f"{title}: {metric} (conditions)", header, (row(*item) for item in models.items()))


def classic(seeds):
    models = {
        "MI-Mamdani": mf.MIMamdaniClassifier(),
        "MI-Mamdani, `tune=False`": mf.MIMamdaniClassifier(tune=False),
        **NEURO_FUZZY,
        "Neuro-fuzzy, 4 × 3": mf.NeuroFuzzyClassifier(4, 3),
        "Neuro-fuzzy, `n_terms=3`": mf.NeuroFuzzyClassifier(n_terms=3),
        "Forest on bag summaries": FOREST,
    }
    suite("Classic suite", CLASSIC, models, "accuracy", seeds, also=["log loss"])
    priors = [log_loss(y, np.full(len(y), np.mean(y))) for _, y in map(load, CLASSIC)]
    print(f"\nThe class prior's mean log loss: {np.mean(priors):.3f}")


def wide(seeds):
    models = {"MI-Mamdani": mf.MIMamdaniClassifier(), **NEURO_FUZZY}
    suite("Wide suite", WIDE, models | {"Forest": FOREST, "RBF SVM": SVM}, "AUC", seeds)
    bags, y = load("brown_creeper")
    truth = np.loadtxt(public_data() / "bags" / "brown_creeper.truth.csv", skiprows=1)
    bag_of = np.repeat(np.arange(len(bags)), bags.sizes)

    def instance_auc(model, seed):
        scores = np.empty(bags.n_instances)
        for train, test in folds_of(model, bags, y, 10, seed):
            fitted = clone(model).fit(bags[train], y[train])
            scores[np.isin(bag_of, test)] = fitted.instance_scores(bags[test])[:, 1]
        return roc_auc_score(truth[truth >= 0], scores[truth >= 0])

    rows = ([label, instance_auc(model, seeds[0])] for label, model in models.items())
    print_table("brown_creeper: instance AUC, out of fold, first seed", ["Model", "AUC"], rows)


def tables(seeds):
    models = NEURO_FUZZY | {
        "Neuro-fuzzy, `n_terms=3`": mf.NeuroFuzzyClassifier(n_terms=3),
        "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
    }
    suite("Tables suite", TABLES, models, "accuracy", seeds, 5)
    suite("Noiseless XOR, simulated", ["xor"], NEURO_FUZZY, "accuracy", seeds, 5)


def corel(seeds):
    models = {"Neuro-fuzzy": mf.NeuroFuzzyClassifier(), "Forest": FOREST}
    suite("Twenty classes, first seed", ["corel2000"], models, "accuracy", seeds[:1])


def regression(seeds):
    models = {
        "Neuro-fuzzy": mf.NeuroFuzzyRegressor(),
        "Neuro-fuzzy, 10 × 5": mf.NeuroFuzzyRegressor(10, 5),
        'Neuro-fuzzy, `consequent="linear"`': mf.NeuroFuzzyRegressor(consequent="linear"),
        "Forest": RandomForestRegressor(random_state=0),
    }
    suite("Regression", ["friedman1", "diabetes"], models, "R²", seeds, 5)


def recovers(model, made):
    """Say whether there is one rule for each true concept, on its features and within 0.05."""
    names = [variable.name for variable in model.system_.inputs]
    rules = [
        {names.index(each.variable): each.term.center for each in rule.conditions}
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
    return recovers(model, made), auc, count_conditions(model)


def simulated(seeds):
    problems = {
        "The paper's": (make_concept_bags, {}),
        "The paper's, 8 irrelevant features": (make_concept_bags, {"n_irrelevant": 8}),
        "The needle": (make_needle_bags, {}),
    }
    models = {"MI-Mamdani": mf.MIMamdaniClassifier(), "Neuro-fuzzy": mf.NeuroFuzzyClassifier()}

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


if __name__ == "__main__":
    parts = {part.__name__: part for part in (classic, wide, tables, corel, regression, simulated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.seeds)
