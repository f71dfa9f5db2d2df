"""Seconds to start, and to fit for the first time, against importing NumPy or scikit-learn."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import print_table, seconds

SKLEARN = "sklearn.linear_model"
MIFUZZY = ("-m", "mifuzzy")
FIT = (*MIFUZZY, "fit", "demo/alarms.csv", "--bag", "alarm", "--label", "mine", "-o", "model.toml")
PREDICT = (*MIFUZZY, "predict", "model.toml", "demo/next_week.csv", "-o", "scores.csv")


def python(folder, *arguments, **variables):
    """Run Python in a folder, and return the seconds that it took."""
    start, environment = time.perf_counter(), os.environ | variables
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def rows(folder):
    def warm(*arguments):
        return seconds(lambda: python(folder, *arguments), repeats=7)

    def cold(name, *arguments):
        return python(folder, *arguments, NUMBA_CACHE_DIR=str(Path(folder, name)))

    python(folder, *MIFUZZY, "demo")
    imports = {name: warm("-c", f"import {name}") for name in ("numpy", SKLEARN)}
    cases = [
        ("`import mifuzzy`", warm("-c", "import mifuzzy"), "numpy"),
        ("`mifuzzy --help`", warm(*MIFUZZY, "--help"), "numpy"),
        ("The first `fit`, which compiles", cold("first", *FIT), SKLEARN),
        ("The same, neuro-fuzzy", cold("other", *FIT, "--model", "neuro-fuzzy"), SKLEARN),
        ("A later `fit`", warm(*FIT), SKLEARN),
        ("A later `predict`", warm(*PREDICT), SKLEARN),
    ]
    for name, own, module in cases:
        yield name, own, f"`import {module}`", imports[module], own / imports[module]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        print_table("Start-up", ["Command", "Seconds", "Against", "Seconds", "Ratio"], rows(place))
