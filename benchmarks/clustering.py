"""Clustering, fuzzy k-NN and rules from clusters, beside their peers. Blobs are simulated."""

import time
import warnings
from functools import partial

import numpy as np
from common import print_table, seconds
from fcmeans import FCM
from skfuzzy import cmeans
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import mifuzzy as mf

CLUSTERS = 8
TABLES = ["iris", "wine", "breast_cancer", "digits"]


def table(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def blobs(n_rows, n_features):
    """More blobs than clusters, and overlapping, so that no method settles early."""
    spread = 2 * n_features**0.5
    return datasets.make_blobs(n_rows, n_features, centers=20, cluster_std=spread, random_state=0)


def ours(X, m, n_iter, n_jobs=1):
    options = {"m": m, "init": X[:CLUSTERS], "max_iter": n_iter, "tol": 0, "n_jobs": n_jobs}
    return mf.FuzzyCMeans(**options).fit(X).n_iter_


def k_means(X, m, n_iter):
    return KMeans(CLUSTERS, init=X[:CLUSTERS], max_iter=n_iter, tol=0).fit(X).n_iter_


def fuzzy_c_means(X, m, n_iter):
    FCM(n_clusters=CLUSTERS, m=m, max_iter=n_iter, error=1e-9, random_state=0).fit(X)
    return n_iter


def scikit_fuzzy(X, m, n_iter):
    return cmeans(X.T, CLUSTERS, m, 0, n_iter, seed=0)[5]


def milliseconds_an_iteration(fit, X, m, n_iter):
    """Take the difference of two fits, which leaves out what a fit does only once."""
    counts = n_iter, max(1, n_iter // 3)
    long, short = (seconds(partial(fit, X, m, count), repeats=2) for count in counts)
    return 1000 * (long - short) / (fit(X, m, counts[0]) - counts[1])


def iterations():
    for shape, scale in (((200_000, 16), 1), ((20_000, 500), 1), ((2_000, 4), 5)):
        X = blobs(*shape)[0]
        hard = milliseconds_an_iteration(k_means, X, 1, 15)
        for m in (2.0, 1.7):
            own = milliseconds_an_iteration(ours, X, m, 45 * scale)
            peer = milliseconds_an_iteration(fuzzy_c_means, X, m, 5 * scale)
            slow = milliseconds_an_iteration(scikit_fuzzy, X, m, 3 * scale)
            yield f"{shape[0]:,} × {shape[1]}", m, own, hard, peer, slow, peer / own


def threads():
    X = blobs(200_000, 16)[0]
    for dtype in (np.float64, np.float32):
        one, two = (
            milliseconds_an_iteration(partial(ours, n_jobs=n), X.astype(dtype), 2, 80)
            for n in (1, 2)
        )
        yield dtype.__name__, one, two, one / two


def agreement():
    for name, m in (("iris", 2), ("iris", 1.7), ("wine", 2)):
        X = table(name)[0]
        start = np.random.default_rng(0).dirichlet(np.ones(3), len(X))
        centers = mf.FuzzyCMeans(m=m, init=start, tol=1e-12, max_iter=1000).fit(X).cluster_centers_
        yield (
            name,
            m,
            float(np.abs(centers - cmeans(X.T, 3, m, 1e-12, 1000, init=start.T)[0]).max()),
        )


def digits():
    X, y = table("digits")

    def peer(seed):
        model = FCM(n_clusters=10, random_state=seed)
        model.fit(X)
        return model.u.argmax(axis=1)

    methods = {
        "FuzzyCMeans": lambda seed: mf.FuzzyCMeans(10, random_state=seed).fit_predict(X),
        "KMeans, 10 starts": lambda seed: KMeans(10, n_init=10, random_state=seed).fit_predict(X),
        "fuzzy-c-means": peer,
        "scikit-fuzzy": lambda seed: cmeans(X.T, 10, 2, 1e-5, 300, seed=seed)[1].argmax(axis=0),
    }
    for name, labels in methods.items():
        start = time.perf_counter()
        score = np.mean([adjusted_rand_score(y, labels(seed)) for seed in range(3)])
        yield name, float(score), (time.perf_counter() - start) / 3


def rules():
    square = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    sets = {name: table(name) for name in TABLES} | {"XOR": (square, square.prod(axis=1) > 0)}
    linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    accuracies = []
    for name, (X, y) in sets.items():
        folds = [
            fold
            for seed in range(3)
            for fold in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y)
        ]
        own = cross_validate(
            mf.FuzzyRuleClassifier(n_jobs=1), X, y, cv=folds, return_estimator=True
        )
        peer = cross_validate(linear, X, y, cv=folds)
        accuracies.append([100 * float(result["test_score"].mean()) for result in (own, peer)])
        learned = [model.system_.rules for model in own["estimator"]]
        n_rules = float(np.mean([len(each) for each in learned]))
        n_conditions = float(np.mean([len(rule.conditions) for each in learned for rule in each]))
        yield name, *accuracies[-1], n_rules, n_conditions, float(np.median(own["fit_time"]))
    yield "Mean of the four tables", *np.mean(accuracies[:4], axis=0).tolist(), "", "", ""


def neighbours():
    for n_rows, n_features in ((50_000, 3), (10_000, 12), (20_000, 64)):
        X, y = blobs(n_rows + 4000, n_features)
        for weights in ("uniform", "distance"):
            own, peer = (
                seconds(partial(kind(weights=weights).fit(X[4000:], y[4000:]).predict, X[:4000]))
                for kind in (mf.FuzzyKNeighborsClassifier, KNeighborsClassifier)
            )
            yield f"{n_rows:,} × {n_features}", weights, 1000 * own, 1000 * peer, own / peer


if __name__ == "__main__":
    warnings.simplefilter("ignore", mf.MifuzzyWarning)  # Some timed fits merge their centres.
    with threadpool_limits(1):
        print_table(
            "Milliseconds an iteration, 8 clusters, one thread",
            [
                "Data",
                "m",
                "mifuzzy",
                "KMeans",
                "fuzzy-c-means",
                "scikit-fuzzy",
                "Times faster than fuzzy-c-means",
            ],
            iterations(),
        )
        print_table(
            "Milliseconds an iteration at 200,000 × 16",
            ["Type", "One thread", "Two threads", "Times faster"],
            threads(),
        )
        print_table(
            "Centres against scikit-fuzzy, from the same start",
            ["Data", "m", "Largest difference"],
            agreement(),
        )
        print_table(
            "Digits, 10 clusters, default settings, three seeds",
            ["Method", "Adjusted Rand index", "Seconds a fit"],
            digits(),
        )
        print_table(
            "FuzzyRuleClassifier: 5 folds, three shuffles",
            [
                "Data",
                "Accuracy",
                "Logistic regression",
                "Rules",
                "Conditions a rule",
                "Seconds a fit",
            ],
            rules(),
        )
        print_table(
            "Milliseconds to predict 4,000 rows from 5 neighbours",
            ["Data", "Weights", "mifuzzy", "KNeighborsClassifier", "Ratio"],
            neighbours(),
        )
