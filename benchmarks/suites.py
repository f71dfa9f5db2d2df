"""The suites of public data on which accuracy is measured, as splits into training and test bags.

docs/accuracy.md describes the folder that MIFUZZY_DATA must name.
"""

import time
import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from common import public_data
from joblib import Parallel, delayed
from sklearn import datasets
from sklearn.base import clone, is_classifier
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

import mifuzzy as mf

# The table, the witnesses' class, the instances in a bag, and the witnesses in a positive one.
WITNESS = {
    f"{table} {label}": (table, label, size, count)
    for table, label, size, count in [
        ("letter", "B", 20, 1),
        ("letter", "S", 20, 1),
        ("letter", "K", 50, 1),
        ("letter", "A", 50, 1),
        ("letter", "E", 200, 5),
        ("penbased", "3", 50, 1),
        ("penbased", "8", 200, 2),
        ("satimage", "4", 20, 1),
        ("optdigits", "8", 20, 1),
    ]
}
MIXED = "adult chess credit german magic phoneme pima spambase splice tic_tac_toe vehicle"


class Suite(NamedTuple):
    names: list[str]
    metric: str
    n_folds: int


SUITES = {
    "classic": Suite(["musk1", "musk2", "elephant", "fox", "tiger"], "accuracy", 10),
    "wide": Suite(
        ["brown_creeper", "mutagenesis1", "newsgroups1", "newsgroups11", "trx", "corel_african"],
        "AUC",
        10,
    ),
    "mixed": Suite(MIXED.split(), "accuracy", 5),
    "raw": Suite(["pbc_visits", "ames_atoms", "review_clauses"], "AUC", 5),
    "witness": Suite(list(WITNESS), "AUC", 1),
    "tables": Suite(["iris", "wine", "breast_cancer", "digits"], "accuracy", 5),
    "regression": Suite(["friedman1", "diabetes"], "R²", 5),
    "corel": Suite(["corel2000"], "accuracy", 10),
}


class Split(NamedTuple):
    """Bags to fit and to test on. `rows` and `truth` are test instances with their true labels."""

    X: Any
    y: np.ndarray
    X_test: Any
    y_test: np.ndarray
    groups: Any = None
    rows: Any = None
    truth: Any = None


@cache
def load(name):
    """Return a set's data as users would give it, its labels, and its groups if it has any."""
    if name == "friedman1":
        return *datasets.make_friedman1(2000, noise=1.0, random_state=0), None
    if hasattr(datasets, f"load_{name}"):
        return *getattr(datasets, f"load_{name}")(return_X_y=True), None
    if name in SUITES["mixed"].names:
        table = pl.read_csv(public_data() / "tables" / f"{name}.csv", infer_schema_length=None)
        return table.drop("label"), table["label"].to_numpy(), None
    if name in SUITES["raw"].names:
        return _raw(name, public_data() / "raw_bags")
    return *mf.read_bags(public_data() / "bags" / f"{name}.csv", bag="bag", label="label"), None


def _raw(name, folder):
    if name == "pbc_visits":
        return *mf.read_bags(folder / "pbc_visits.csv", bag="id", label="event"), None
    if name == "ames_atoms":
        table = pl.read_parquet(folder / "ames_atoms.parquet")
        scaffolds = table.unique("mol", keep="first", maintain_order=True)["scaffold"].to_numpy()
        features = table.drop("smiles", "scaffold", "atom", "alert")
        bags = mf.Bags.from_frame(features, bag="mol", label="mutagen")
        return bags, bags.labels, scaffolds
    clauses = pl.read_csv(folder / "review_clauses.csv")
    about = pl.col("aspects").str.contains("Price|Sound").any().over("review")
    table = pl.DataFrame(np.load(folder / "review_clauses.embeddings.npy").astype(np.float32))
    table = table.hstack(clauses.select("review", label=about.cast(int)))
    bags = mf.Bags.from_frame(table, bag="review", label="label")
    return bags, bags.labels, None


@cache
def instances(table):
    cells = pl.read_csv(public_data() / "instances" / f"{table}.csv", infer_schema=False)
    return cells.drop("label").cast(float).to_numpy(), cells["label"].to_numpy()


def deal(rows, truth, size, n_witnesses, seed):
    """Deal rows into 200 training bags and 400 test bags that share no row."""
    random, halves = np.random.default_rng(seed), []
    training = random.random(len(rows)) < 0.6
    for own, n_bags in ((training, 200), (~training, 400)):
        witnesses, others, y = rows[own & truth], rows[own & ~truth], np.arange(n_bags) % 2
        draws = (
            [random.choice(witnesses, count), random.choice(others, size - count)]
            for count in n_witnesses * y
        )
        halves += [mf.Bags.from_list([random.permutation(np.vstack(each)) for each in draws]), y]
    return Split(*halves, rows=rows[~training], truth=truth[~training])


def splits(name, n_folds, seed, classes=True):
    if name in WITNESS:
        table, label, size, count = WITNESS[name]
        rows, labels = instances(table)
        return [deal(rows, labels == label, size, count, seed)]
    X, y, groups = load(name)
    kind = KFold if not classes else StratifiedKFold if groups is None else StratifiedGroupKFold
    return [
        Split(X[train], y[train], X[test], y[test], None if groups is None else groups[train])
        for train, test in kind(n_folds, shuffle=True, random_state=seed).split(y, y, groups)
    ]


def fit_split(model, split):
    """Return a fit's predictions and scores for the test bags, and figures about the fit."""
    warnings.simplefilter("ignore", mf.MifuzzyWarning)
    model, start = clone(model), time.process_time()
    has_rules = hasattr(model, "explain")
    model.fit(split.X, split.y, **({"groups": split.groups} if has_rules else {}))
    figures = {"seconds": time.process_time() - start}
    if has_rules:
        rules = model.system_.rules
        figures |= {"rules": len(rules), "conditions": sum(len(r.conditions) for r in rules)}
        if split.rows is not None:
            scores = model.instance_scores(split.rows)[:, 1]
            figures["instance AUC"] = roc_auc_score(split.truth, scores)
    method = next(m for m in ("predict_proba", "decision_function", "predict") if hasattr(model, m))
    return model.predict(split.X_test), getattr(model, method)(split.X_test), figures


def in_parallel(function, *arguments):
    return Parallel(-1)(delayed(function)(*each) for each in zip(*arguments, strict=True))


def measure(model, name, n_folds, seed, each=map):
    """Return the metrics of the pooled out-of-fold predictions, and the fits' mean figures."""
    parts = splits(name, n_folds, seed, is_classifier(model))
    predicted, scores, own = zip(*each(fit_split, [model] * len(parts), parts), strict=True)
    predicted, scores = np.concatenate(predicted), np.concatenate(scores)
    truth = np.concatenate([part.y_test for part in parts])
    figures = {key: np.mean([fit[key] for fit in own]) for key in own[0]}
    if not is_classifier(model):
        return figures | {"R²": r2_score(truth, predicted)}
    if len(set(truth)) == 2:
        figures["AUC"] = roc_auc_score(truth, scores[:, 1] if scores.ndim == 2 else scores)
    if scores.ndim == 2:
        figures["log loss"] = log_loss(truth, scores)
    return figures | {"accuracy": 100 * np.mean(predicted == truth)}
