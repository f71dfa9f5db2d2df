"""Large data, all simulated: growth, a folder of slides, threads, Dask, and resuming.

    python benchmarks/scale.py [--gigabytes 8] [--only growth folder predict dask]

The slides are written to a temporary folder, and removed at the end. Use a quiet machine.
"""

import argparse
import multiprocessing
import shutil
import sys
import tempfile
import threading
import time
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
from common import print_table, seconds
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

import mifuzzy as mf
from mifuzzy.runtime.progress import reporting

N_FEATURES = 1024
LEARNERS = (mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier, mf.FCMI, mf.AutoRuleClassifier)


def simulated_bag(random, size, n_features, positive):
    """Normal noise. In a positive bag, 1% of the instances are higher by 2 in 16 features."""
    bag = random.standard_normal((size, n_features), np.float32)
    if positive:
        bag[random.choice(size, -(-size // 100), replace=False), :16] += 2
    return bag


def simulated_bags(n_bags, size, n_features):
    random, y = np.random.default_rng(0), np.arange(n_bags) % 2
    return mf.Bags.from_list([simulated_bag(random, size, n_features, each) for each in y]), y


def write_slides(folder, n_bags, mean_size, seed):
    folder.mkdir()
    random = np.random.default_rng(seed)
    for number in range(n_bags):
        size = int(mean_size * random.uniform(0.5, 1.5))
        np.save(folder / f"{number:05}.npy", simulated_bag(random, size, N_FEATURES, number % 2))
    return folder


def read_slides(folder):
    bags = mf.read_bags(folder)[0]
    return bags, np.arange(len(bags)) % 2


def timed(function):
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


def auc(model, folder):
    bags, y = read_slides(folder)
    return roc_auc_score(y, model.predict_proba(bags)[:, 1])


def dense_system(n_rules, n_features):
    random, names = np.random.default_rng(0), [f"x{column}" for column in range(n_features)]

    def rule():
        centers = random.normal(size=n_features).tolist()
        sets = [mf.Gaussian(center, n_features**0.5) for center in centers]
        return mf.Rule(
            mf.And(tuple(map(mf.Condition, names, sets, strict=True))), (mf.Linear("y", 1.0),)
        )

    rules = [rule() for _ in range(n_rules)]
    return mf.FuzzySystem(names, ["y"], rules, conjunction="product", defuzzifier="weighted_sum")


def cost(function):
    """Return the seconds of a call, and the most bytes that it holds."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([timed(function)[1], peak])


def growth():
    def costs(n_bags=200, size=50, n_features=32, n_rules=4):
        bags, y = simulated_bags(n_bags, size, n_features)
        system = dense_system(n_rules, n_features)
        fits = [learner(n_rules, n_jobs=1).fit for learner in LEARNERS[:2]]
        calls = [*(lambda fit=fit: fit(bags, y) for fit in fits), lambda: system.evaluate(bags, 1)]
        return np.concatenate([cost(call) for call in calls])

    costs(n_bags=20)  # Compiles.
    base = costs()
    changes = {
        "bags": {"n_bags": 2000},
        "instances in a bag": {"size": 500},
        "features": {"n_features": 320},
        "rules": {"n_rules": 40},
    }
    tasks = ("MI-Mamdani fit", "Neuro-fuzzy fit", "Predict")
    print_table(
        "Ten times as much: the factor in time and memory, from 200 bags of 50 × 32 and 4 rules",
        ["Ten times the", *(f"{task}, {what}" for task in tasks for what in ("time", "memory"))],
        ([name, *(costs(**change) / base)] for name, change in changes.items()),
    )


def owned_bytes(process):
    """Return resident memory less the pages of files, where the system tells them apart."""
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def watched(function, *arguments):
    """Call a function in a new process. Return its result, and the most GB that it owned."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        process, peak = psutil.Process(pool.submit(own_id).result()), 0
        running = pool.submit(function, *arguments)
        while not running.done():
            peak = max(peak, owned_bytes(process))
            time.sleep(0.02)
        return running.result(), peak / 1e9


def own_id():
    return psutil.Process().pid


def fit_folder(learner, folder, n_jobs):
    """Return a model, and the seconds of the quickest of three fits: the first one compiles."""
    fits = (timed(lambda: learner(n_jobs=n_jobs).fit(*read_slides(folder))) for _ in range(3))
    return min(fits, key=lambda fit: fit[1])


def attention(folder, test_folder):
    """Return the seconds of three epochs of torchmil's attention model on two threads, and AUC."""
    import torch
    from torchmil.models import ABMIL

    torch.manual_seed(0)
    torch.set_num_threads(2)
    model, (bags, y) = ABMIL(in_shape=(N_FEATURES,)), read_slides(folder)
    optimizer, start = torch.optim.Adam(model.parameters(), 1e-3), time.perf_counter()
    for _ in range(3):
        for bag in torch.randperm(len(bags)).tolist():
            optimizer.zero_grad()
            label, instances = torch.tensor([float(y[bag])]), torch.from_numpy(bags[bag])[None]
            sum(model.compute_loss(label, instances)[1].values()).backward()
            optimizer.step()
    elapsed, (bags, y) = time.perf_counter() - start, read_slides(test_folder)
    with torch.no_grad():
        return elapsed, roc_auc_score(y, [model(torch.from_numpy(b)[None]).item() for b in bags])


def folder_rows(folder, test_folder):
    for learner in LEARNERS:
        (model, two), memory = watched(fit_folder, learner, folder, 2)
        (alone, one), _ = watched(fit_folder, learner, folder, 1)
        same = alone.system_ == model.system_
        yield learner.__name__, two, one / two, same, memory, auc(model, test_folder)
    try:
        (elapsed, score), memory = watched(attention, folder, test_folder)
    except ImportError:
        yield "torchmil attention", "not installed", "", "", "", ""
    else:
        yield "torchmil attention, 3 epochs", elapsed, "", "", memory, score


def predict_rows(folder):
    bags, system = read_slides(folder)[0], dense_system(32, N_FEATURES)
    weights, step = np.ones((2, N_FEATURES, 32), np.float32), 256

    def products():
        for file in sorted(folder.iterdir()):
            bag = np.load(file, mmap_mode="r").view(np.ndarray)
            for start in range(0, len(bag), step):
                rows = bag[start : start + step]
                rows @ weights[0] + (rows * rows) @ weights[1]

    with threadpool_limits(1):
        bare = seconds(products, repeats=2)
    one, two = (seconds(lambda n=n: system.evaluate(bags, n), repeats=2) for n in (1, 2))
    yield bare, one, one / bare, one / two


@contextmanager
def workers(count):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}  # Its HTTP port is fixed.
    with (
        LocalCluster(n_workers=count, threads_per_worker=1, **options) as local,
        mf.distributed.cluster(local) as client,
    ):
        yield client


def once_past(share, action):
    """Return a context in which a fit calls `action` when it has come so far."""
    unspent = threading.Lock()
    return reporting(lambda _, done: done > share and unspent.acquire(False) and action())


def interrupt():
    raise KeyboardInterrupt


def dask_rows(folder, test_folder):
    def fit():
        return timed(lambda: mf.MIMamdaniClassifier(n_jobs=1).fit(*read_slides(folder)))

    def row(name, model, elapsed):
        return name, elapsed, model.system_ == local.system_, auc(model, test_folder)

    local, elapsed = fit_folder(mf.MIMamdaniClassifier, folder, 1)
    yield row("Local, one thread", local, elapsed)
    with workers(1):
        yield row("One worker", *fit_folder(mf.MIMamdaniClassifier, folder, 1))
    with workers(2) as client:
        yield row("Two workers", *fit_folder(mf.MIMamdaniClassifier, folder, 1))
        victim = psutil.Process(next(iter(client.run(own_id).values())))
        with once_past(0.2, victim.kill):
            outcome = fit()
        yield row("Two workers, one killed", *outcome)
    checkpoint = folder.parent / "fit.checkpoint"
    with suppress(KeyboardInterrupt), mf.checkpointing(checkpoint), once_past(0.7, interrupt):
        fit()
    with mf.checkpointing(checkpoint):
        outcome = fit()
    yield row("Local, resumed at 70%", *outcome)


def on_slides(parts, gigabytes, place):
    if shutil.disk_usage(place).free < 1.5e9 * gigabytes:
        sys.exit(f"{place} needs {1.5 * gigabytes:g} GB free. Lower --gigabytes, or set TMPDIR.")
    n_bags = max(100, round(gigabytes * 1e9 / (4 * N_FEATURES * 20_000)))
    size = int(gigabytes * 1e9 / (4 * N_FEATURES * n_bags))
    folder = write_slides(place / "train", n_bags, size, 0)
    test_folder = write_slides(place / "test", 30, size, 1)
    about = f"{gigabytes:g} GB: {n_bags} simulated slides of about {size:,} × {N_FEATURES:,}"
    if "folder" in parts:
        header = ["Fit", "Seconds, two threads", "Gain over one", "Same model", "GB owned", "AUC"]
        print_table(f"Fitting {about}", header, folder_rows(folder, test_folder))
    if "predict" in parts:
        header = ["Bare matrix products, s", "Predict, s", "Ratio", "Gain from two threads"]
        print_table(f"32 rules on every feature, one thread, {about}", header, predict_rows(folder))
    if "dask" in parts:
        header = ["MI-Mamdani fit", "Seconds", "Same model", "AUC"]
        print_table(f"Dask and checkpoints, {about}", header, dask_rows(folder, test_folder))


def main():
    parts = ["growth", "folder", "predict", "dask"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gigabytes", type=float, default=8.0)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    if "growth" in options.only:
        growth()
    if set(options.only) != {"growth"}:
        with tempfile.TemporaryDirectory() as place:
            on_slides(options.only, options.gigabytes, Path(place))


if __name__ == "__main__":
    main()
