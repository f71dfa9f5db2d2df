"""What a wide category costs beside a number: time and peak memory to read a frame and to fit.

    python benchmarks/raw_columns.py [n_rows]

The data is simulated. Each case runs in a process of its own, after a small fit that compiles.
"""

import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl

import mifuzzy as mf
from mifuzzy.bags import as_bags

FRAMES = {"pandas": pd.DataFrame, "polars": pl.DataFrame}


def table(library: str, kind: str, n_rows: int) -> tuple[object, np.ndarray]:
    """Return nine numbers and a column of 1,000 values, as text or as a number, with labels."""
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.normal(size=n_rows) for i in range(9)}
    town = random.integers(0, 1000, n_rows)
    y = (town < 300) & (columns["x0"] > 0) ^ (random.random(n_rows) < 0.05)
    names = np.array([f"town {i}" for i in random.permutation(1000)], object)
    columns["town"] = names[town] if kind == "category" else town + random.random(n_rows)
    return FRAMES[library](columns), y


def measure(library: str, kind: str, n_rows: int) -> None:
    model = mf.NeuroFuzzyClassifier(n_rules=10, max_conditions=5, random_state=0)
    model.fit(*table(library, kind, 5000))
    frame, y = table(library, kind, n_rows)
    start = time.perf_counter()
    as_bags(frame)
    read = time.perf_counter()
    model.fit(frame, y)
    fitted, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"| {library} | {kind} | {read - start:.3f} s | {fitted - read:.2f} s | {peak:.0f} MB "
        f"| {model.score(frame, y):.3f} |"
    )


if __name__ == "__main__":
    if len(sys.argv) == 4:
        measure(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    else:
        print("| Frame | Column | Read | Read and fit | Peak memory | Accuracy |", flush=True)
        print("|---" * 6 + "|", flush=True)
        for library in FRAMES:
            for kind in ("number", "category"):
                n_rows = sys.argv[1] if sys.argv[1:] else "1000000"
                subprocess.run([sys.executable, __file__, library, kind, n_rows], check=True)
