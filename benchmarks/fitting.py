"""Seconds a fit on one thread, beside torchmil, LightGBM, EBM, highfis and WEKA's MIDD.

python benchmarks/fitting.py [classic mixed tables weka]

WEKA is Debian's `weka`; WEKA_JAR names its jar if that is elsewhere.
"""

import os
import re
import subprocess
import sys
from timeit import timeit

import highfis
import numpy as np
import torch
from common import print_table, public_data, seconds
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from sklearn.preprocessing import MinMaxScaler
from suites import SUITES, load
from threadpoolctl import threadpool_limits
from torchmil.models import ABMIL

import mifuzzy as mf


def fit_attention(bags, y, epochs=50, batch=16):
    """Train torchmil's attention model on standardised bags, padded batch by batch."""
    mean, deviation = bags.instances.mean(axis=0), bags.instances.std(axis=0) + 1e-6
    tensors = [torch.tensor((bag - mean) / deviation, dtype=torch.float32) for bag in bags]
    labels, model = torch.tensor(y, dtype=torch.float32), ABMIL((bags.n_features,))
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    for _ in range(epochs):
        for chosen in torch.randperm(len(bags)).split(batch):
            padded = torch.nn.utils.rnn.pad_sequence([tensors[i] for i in chosen], True)
            mask = torch.arange(padded.shape[1]) < torch.tensor(bags.sizes)[chosen, None]
            optimizer.zero_grad()
            sum(model.compute_loss(labels[chosen], padded, mask)[1].values()).backward()
            optimizer.step()


def weka_seconds():
    """Return the time that WEKA itself reports for building the model, without Java's start."""
    jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
    data = public_data() / "native" / "musk1.arff"
    command = ["java", "-cp", jar, "weka.classifiers.mi.MIDD", "-t", str(data), "-no-cv"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return float(re.search(r"build model: ([\d.]+)", output)[1])


def fit_seconds(model, X, y):
    return seconds(lambda: model.set_params(n_jobs=1).fit(X, y))


def with_ratios(rows):
    """Add the peer's time over the first of ours to each row, then the geometric means."""
    rows = [[*row, row[-1] / row[1]] for row in rows]
    return [*rows, ["Geometric mean", *np.exp(np.log([row[1:] for row in rows]).mean(axis=0))]]


def bag_row(name):
    bags, y, _ = load(name)
    ours = [mf.AutoRuleClassifier(), mf.NeuroFuzzyClassifier(), mf.MIMamdaniClassifier()]
    peer = seconds(lambda: fit_attention(bags, y), repeats=2)
    return [name, *(fit_seconds(model, bags, y) for model in ours), peer]


def mixed_row(name):
    X, y, _ = load(name)
    frame = X.to_pandas()
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    boosted = fit_seconds(LGBMClassifier(verbose=-1), frame, y)
    additive = timeit(
        lambda: ExplainableBoostingClassifier(outer_bags=2, n_jobs=1).fit(frame, y), number=1
    )
    return [name, fit_seconds(mf.AutoRuleClassifier(), X, y), boosted, additive]


def table_row(name):
    X, y, _ = load(name)
    scaled = MinMaxScaler().fit_transform(X)
    peer = seconds(lambda: highfis.HTSKClassifier(random_state=0).fit(scaled, y), repeats=2)
    return [name, fit_seconds(mf.NeuroFuzzyClassifier(), X, y), peer]


PARTS = {
    "classic": (bag_row, ["Auto", "Neuro-fuzzy", "MI-Mamdani", "torchmil"]),
    "mixed": (mixed_row, ["Auto", "LightGBM", "EBM"]),
    "tables": (table_row, ["Neuro-fuzzy", "highfis HTSK"]),
}

if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for part in sys.argv[1:] or [*PARTS, "weka"]:
            if part == "weka":
                ours, weka = (
                    fit_seconds(mf.MIMamdaniClassifier(), *load("musk1")[:2]),
                    weka_seconds(),
                )
                print_table("musk1", ["MI-Mamdani", "MIDD", "Ratio"], [[ours, weka, weka / ours]])
            else:
                row, header = PARTS[part]
                rows = with_ratios(map(row, SUITES[part].names))
                print_table(part, ["Set", *header, "Ratio"], rows)
