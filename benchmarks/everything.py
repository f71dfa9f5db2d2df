"""Every public feature on tiny, usual and ten-times-usual simulated data, beside a baseline.

    python benchmarks/everything.py [inputs learners answers logic texts clusters pictures commands]

A cell is milliseconds on one thread, and then how many times faster than the baseline that is.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1", RAYON_NUM_THREADS="1")

import io
import sys
import tempfile
import tomllib
import warnings
from contextlib import chdir
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import skfuzzy
import tomli_w
from accuracy import CLASSIFIERS, summarise
from common import print_table, seconds
from fcmeans import FCM
from inference import on_rows, rule_table, sugeno, voting_system
from matplotlib.figure import Figure
from scipy.io import loadmat, savemat
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import silhouette_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from startup import MIFUZZY, python

import mifuzzy as mf
from mifuzzy import evaluation, plot, report

FOREST = CLASSIFIERS["Forest"]
SIZES = {"Tiny": 30, "Usual": 300, "Ten times": 3000}  # Bags. Tables have five rows for each.
DEFUZZIFIERS = ("centroid", "bisector", "smallest_maximum", "mean_maximum", "largest_maximum")
READ = "import joblib, pandas as pd; t = pd.read_csv('bags.csv'); g = t.groupby('bag'); "
SUMMARISE = READ + "y = g.label.first(); X = g[list(t)[2:]].agg(['mean', 'min', 'max']); "
GROW = SUMMARISE + "from sklearn.ensemble import RandomForestClassifier as F; "
SCRIPTS = {
    "fit": GROW + "import sklearn.model_selection as m; m.cross_val_predict(F(), X, y); "
    "joblib.dump(F().fit(X, y), 'forest')",
    "predict": SUMMARISE + "pd.DataFrame(joblib.load('forest').predict_proba(X)).to_csv('p.csv')",
    "cluster": READ + "from fcmeans import FCM; m = FCM(n_clusters=4, random_state=0); "
    "m.fit(t.values[:, 2:]); pd.DataFrame(m.u).to_csv('u.csv')",
    "plot": READ + "t.plot.scatter('x1', 'x2').figure.savefig('p.png')",
}


def simulated(n_bags):
    """Return bags of 2 to 10 instances in 24 features, their labels, and their long table."""
    counts = {"bags_per_concept": n_bags // 3, "n_negative": n_bags // 3}
    bags, y = mf.datasets.make_concept_bags(**counts, n_irrelevant=22, random_state=7)
    ids = {"bag": np.repeat(np.arange(len(y)), bags.sizes), "label": np.repeat(y, bags.sizes)}
    features = dict(zip(bags.feature_names, bags.instances.round(5).T, strict=True))
    return bags, y, pd.DataFrame(ids | features)


def blobs(n_bags):
    return make_blobs(5 * n_bags, 12, centers=10, cluster_std=5, random_state=7)


def inputs(n):
    bags, y, table = simulated(10 * n)
    arrays, wide, frame = list(bags), table.drop(columns="label"), pl.DataFrame(dict(table.items()))

    def grouped(table):
        return np.split(table.to_numpy(), np.flatnonzero(np.diff(table["bag"])) + 1)

    def read(name, **options):
        return partial(mf.read_bags, name, bag="bag", label="label", **options)

    table.to_csv("a.csv", index=False)
    table.to_csv("b.csv", index=False, sep=";", decimal=",")
    frame.write_parquet("a.parquet")
    savemat("a.mat", {"data": np.array(list(zip(arrays, y, strict=True)), object)})
    yield (
        "`Bags.from_list`",
        partial(mf.Bags.from_list, arrays),
        "`np.vstack`",
        partial(np.vstack, arrays),
    )
    yield (
        "`from_frame`, pandas",
        partial(mf.Bags.from_frame, wide, bag="bag"),
        "`groupby`",
        lambda: [each.to_numpy() for _, each in wide.groupby("bag")],
    )
    yield (
        "`from_frame`, polars",
        partial(mf.Bags.from_frame, frame, bag="bag"),
        "`partition_by`",
        lambda: [each.to_numpy() for each in frame.partition_by("bag")],
    )
    yield "Read CSV", read("a.csv"), "pandas, split", lambda: grouped(pd.read_csv("a.csv"))
    yield (
        "Read decimal commas",
        read("b.csv"),
        "pandas, split",
        lambda: grouped(pd.read_csv("b.csv", sep=";", decimal=",")),
    )
    yield (
        "Read Parquet",
        read("a.parquet"),
        "polars, split",
        lambda: grouped(pl.read_parquet("a.parquet")),
    )
    yield (
        "Read `.mat`",
        partial(mf.read_bags, "a.mat"),
        "SciPy, stack",
        lambda: np.vstack(loadmat("a.mat")["data"][:, 0]),
    )
    columns = {name: column.to_numpy() for name, column in list(table.items())[:5]}
    yield (
        "`write_table`",
        partial(mf.write_table, columns, "c.csv"),
        "pandas",
        lambda: pd.DataFrame(columns).to_csv("c.csv"),
    )
    yield (
        "`PerInstance`",
        partial(mf.PerInstance(StandardScaler()).fit_transform, bags),
        "stack, scale, split",
        lambda: np.split(StandardScaler().fit_transform(np.vstack(arrays)), bags.offsets[1:-1]),
    )


def learners(n):
    bags, y, _ = simulated(n)
    classifiers = {
        "Auto": mf.AutoRuleClassifier(),
        "MI-Mamdani": mf.MIMamdaniClassifier(),
        "FCMI": mf.FCMI(),
        "Neuro-fuzzy": mf.NeuroFuzzyClassifier(),
        "Neuro-fuzzy, `n_terms=3`": mf.NeuroFuzzyClassifier(n_terms=3),
    }
    for name, model in classifiers.items():
        yield (
            f"{name}, bags",
            partial(model.fit, bags, y),
            "forest on summaries",
            partial(clone(FOREST).fit, bags, y),
        )
    table, numbers = blobs(n), make_friedman1(5 * n, noise=1, random_state=7)
    for name, model in (classifiers | {"Rules from clusters": mf.FuzzyRuleClassifier()}).items():
        if name != "FCMI":
            yield (
                f"{name}, 10 classes",
                partial(model.fit, *table),
                "forest",
                partial(RandomForestClassifier().fit, *table),
            )
    for kind in ("constant", "linear"):
        model = mf.NeuroFuzzyRegressor(consequent=kind)
        yield (
            f"Regression, {kind}",
            partial(model.fit, *numbers),
            "forest",
            partial(RandomForestRegressor().fit, *numbers),
        )
    model = mf.MIMamdaniClassifier()
    yield (
        "`cross_validate`, with intervals",
        lambda: evaluation.cross_validate(model, bags, y, n_folds=3).metrics,
        "`cross_val_predict` of the forest",
        partial(cross_val_predict, FOREST, bags, y, cv=3),
    )


def answers(n):
    training, bags = simulated(300)[:2], simulated(n)[0]
    model, forest = mf.NeuroFuzzyClassifier().fit(*training), clone(FOREST).fit(*training)
    arrays, baseline = list(bags), ("forest on summaries", partial(forest.predict_proba, bags))
    frames = [pd.DataFrame(bag, columns=bags.feature_names) for bag in bags]
    yield "`predict_proba`, `Bags`", partial(model.predict_proba, bags), *baseline
    yield "The same, list of arrays", partial(model.predict_proba, arrays), *baseline
    yield (
        "The same, list of frames",
        partial(model.predict_proba, frames),
        baseline[0],
        lambda: forest[-1].predict_proba(summarise([each.to_numpy() for each in frames])),
    )
    for method in ("explain", "instance_scores", "transform"):
        yield f"`{method}`", partial(getattr(model, method), bags), *baseline
    training, rows = blobs(300), pd.DataFrame(blobs(n)[0])
    model, forest = (
        mf.NeuroFuzzyClassifier().fit(*training),
        RandomForestClassifier().fit(*training),
    )
    for method in ("predict", "explain"):
        yield (
            f"`{method}`, 10 classes, frame",
            partial(getattr(model, method), rows),
            "forest",
            partial(forest.predict, rows),
        )


def logic(n):
    systems = {f"`{name}`": rule_table(defuzzifier=name) for name in DEFUZZIFIERS}
    for name, system in (systems | {"Sugeno": sugeno()}).items():
        _, ours, theirs = on_rows(system, 5 * n)
        yield name, ours, "ferrifuzz", theirs
    rows, _, theirs = on_rows(rule_table(), 5 * n)
    for norm, conorm in list(zip(mf.T_NORMS, mf.T_CONORMS, strict=False))[1:]:
        system = rule_table(conjunction=norm, implication=norm, aggregation=conorm)
        yield (
            f"Centroid, `{norm}` and its T-conorm",
            partial(system.evaluate, rows),
            "ferrifuzz, min and max",
            theirs,
        )
    bags, centers = simulated(10 * n)[0].select(["x1", "x2"]), np.linspace(0, 1, 16).reshape(8, 2)

    def pooled():
        truths = np.exp(-50 * cdist(bags.instances, centers, "sqeuclidean"))
        return 1 - np.multiply.reduceat(1 - truths, bags.offsets[:-1])

    pools = [
        *(f"some instance (pooled by {name})" for name in mf.T_CONORMS),
        "at least 3 instances",
        "at least 30% of instances",
    ]
    for pool in pools:
        rules = [
            f"if in {pool} x1 is near {a} +- 0.1 and x2 is near {b} +- 0.1 then z = 1"
            for a, b in centers
        ]
        system = mf.FuzzySystem(
            ["x1", "x2"], ["z"], rules, conjunction="product", defuzzifier="weighted_sum"
        )
        yield f"In {pool}", partial(system.evaluate, bags), "NumPy's algebraic sum", pooled
    x = np.linspace(0, 9, 50 * n)
    yield (
        "`Triangle`",
        partial(mf.Triangle(1, 4, 8), x),
        "scikit-fuzzy",
        partial(skfuzzy.trimf, x, [1, 4, 8]),
    )
    yield (
        "`Gaussian`",
        partial(mf.Gaussian(4, 2), x),
        "scikit-fuzzy",
        partial(skfuzzy.gaussmf, x, 4, 2),
    )
    yield (
        "`Bell`",
        partial(mf.Bell(4, 2, 3), x),
        "scikit-fuzzy",
        partial(skfuzzy.gbellmf, x, 2, 3, 4),
    )


def texts(n):
    centers = np.random.default_rng(7).normal(size=(n // 30 + 3, min(n // 3, 200))).round(3)
    system = voting_system(centers, np.abs(centers) + 1)
    tables = {"rules": [asdict(rule.antecedent) for rule in system.rules]}
    text, baseline = (
        tomli_w.dumps(tables),
        ("the premises as TOML tables", partial(tomli_w.dumps, tables)),
    )
    yield "Print", partial(str, system), *baseline
    yield "`save`", partial(mf.save, system, "model.toml"), *baseline
    mf.save(system, "model.toml")
    yield (
        "`load_system`",
        partial(mf.load_system, "model.toml"),
        baseline[0],
        partial(tomllib.loads, text),
    )


def clusters(n):
    X, y = blobs(n)
    peer = "fuzzy-c-means", partial(FCM(n_clusters=10, m=1.3, random_state=0).fit, X)
    fitted, few = mf.FuzzyCMeans(10, m=1.3).fit(X), X[: 20 * int(n**0.5)]
    yield "`FuzzyCMeans`", partial(clone(fitted).fit, X), *peer
    yield "`PossibilisticCMeans`", partial(mf.PossibilisticCMeans(10, m=1.3).fit, X), *peer
    gaps = cdist(few, few)
    yield (
        "`RelationalCMeans`",
        partial(mf.RelationalCMeans(10, m=1.3).fit, gaps),
        "fuzzy-c-means on the matrix",
        partial(FCM(n_clusters=10, m=1.3, random_state=0).fit, gaps),
    )
    yield (
        "Memberships of new rows",
        partial(fitted.transform, X),
        peer[0],
        partial(peer[1].func.__self__.soft_predict, X),
    )
    yield (
        "`fuzzy_silhouette`",
        partial(mf.fuzzy_silhouette, X, fitted.memberships_),
        "`silhouette_score`",
        partial(silhouette_score, X, fitted.labels_),
    )
    own, other = (
        lambda kind=kind: kind().fit(X, y).predict_proba(X)
        for kind in (mf.FuzzyKNeighborsClassifier, KNeighborsClassifier)
    )
    yield "Fuzzy k-NN, fit and predict", own, "`KNeighborsClassifier`", other


def pictures(n):
    bags, y, _ = simulated(n)
    model = mf.MIMamdaniClassifier().fit(*simulated(300)[:2])
    result, clusterer = (
        evaluation.evaluate_fitted(model, bags, y),
        mf.FuzzyCMeans(3).fit(bags.instances),
    )

    def drawn(function, *arguments):
        return lambda: function(*arguments, ax=plot.blank_axes()).figure.savefig(io.BytesIO())

    def scatter():
        figure = Figure(layout="constrained")
        figure.subplots().scatter(*bags.instances[:, :2].T, c=np.repeat(y, bags.sizes))
        figure.savefig(io.BytesIO())

    calls = {
        "terms": (model, "x1"),
        "rules": (model,),
        "inference": (model, bags, 0),
        "concepts": (model, bags, y),
        "roc": (result,),
        "surface": (model,),
        "memberships": (bags.instances, clusterer),
        "evidence": (model, bags, 0),
    }
    for name, arguments in calls.items():
        yield f"`plot.{name}`", drawn(getattr(plot, name), *arguments), "one scatter plot", scatter
    yield (
        "`write_report`",
        partial(report.write_report, "r.html", model, bags, evaluation=result),
        "one scatter plot",
        scatter,
    )


def commands(n):
    simulated(n)[2].to_csv("bags.csv", index=False)
    data = "bags.csv --bag bag --label label"
    lines = {
        f"fit {data} -o m.toml": "fit",
        "predict m.toml bags.csv -o s.csv": "predict",
        "rules m.toml": "predict",
        "convert m.toml n.toml": "predict",
        f"evaluate {data} --folds 5 --no-baselines": "fit",
        f"cluster {data} -k 4 -o u.csv": "cluster",
        f"plot m.toml {data} --kind concepts -o c.png": "plot",
    }
    for line, script in lines.items():
        yield (
            f"`mifuzzy {line.split()[0]}`",
            partial(python, ".", *MIFUZZY, *line.split()),
            f"a script to {script}",
            partial(python, ".", "-c", SCRIPTS[script]),
        )


def table(part):
    rows = {}
    for n_bags in SIZES.values():
        for name, ours, baseline, theirs in part(n_bags):
            own, other = (seconds(call, repeats=2) for call in (ours, theirs))
            cell = f"{float(f'{1000 * own:.2g}'):,g} ({float(f'{other / own:.2g}'):,g}×)"
            rows.setdefault(name, [name, baseline]).append(cell)
    return rows.values()


if __name__ == "__main__":
    warnings.simplefilter("ignore", mf.MifuzzyWarning)
    parts = (inputs, learners, answers, logic, texts, clusters, pictures, commands)
    for part in parts:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                print_table(part.__name__.title(), ["Feature", "Baseline", *SIZES], table(part))
