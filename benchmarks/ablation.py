"""What each part of the search is worth: the default learner, with that part switched off.

python benchmarks/ablation.py [PART ...] [--seed 10] [--folds 3]
"""

import argparse
from unittest.mock import patch

import numpy as np
from common import print_table
from joblib import Parallel, delayed
from suites import SUITES, measure

import mifuzzy as mf
from mifuzzy.learning.selection import stacking

NAMES = ["classic", "wide", "mixed", "raw", "witness"]


def without(part, name, n_folds, seed):
    learners = {key: value for key, value in stacking.BASE_LEARNERS.items() if key != part}
    with patch.dict(stacking.BASE_LEARNERS, learners, clear=True):
        return measure(mf.AutoRuleClassifier(n_jobs=1), name, n_folds, seed)


def row(part, n_folds, seed):
    """Return each suite's mean AUC, which is steadier than accuracy, over its two-class sets."""
    cells = [part]
    for suite in NAMES:
        jobs = (delayed(without)(part, name, n_folds, seed) for name in SUITES[suite].names)
        cells.append(f"{np.mean([run['AUC'] for run in Parallel(-1)(jobs) if 'AUC' in run]):.3f}")
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["nothing", *stacking.BASE_LEARNERS])
    parser.add_argument("--seed", type=int, default=10)
    parser.add_argument("--folds", type=int, default=3)
    arguments = parser.parse_args()
    rows = (row(part, arguments.folds, arguments.seed) for part in arguments.parts)
    print_table("Mean AUC", ["Without", *NAMES], rows)
