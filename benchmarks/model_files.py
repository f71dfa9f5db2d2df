"""Printing, saving and loading large systems, beside reading the same rules as plain TOML data."""

import tempfile
import tomllib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import tomli_w
from common import print_table, seconds

import mifuzzy as mf


def dense(n_rules, n_features):
    """Return a classifier shaped like a learned one, with a condition on every feature."""
    rng, names = np.random.default_rng(0), [f"f{i}" for i in range(n_features)]
    rules = []
    for centers in rng.normal(size=(n_rules, n_features)).round(3).tolist():
        sets = (mf.Gaussian(center, 1.5) for center in centers)
        rules.append(mf.Rule(mf.And(map(mf.Condition, names, sets)), mf.Vote("label", "yes", 2.0)))
    return mf.FuzzySystem(names, ["label"], rules, aggregation="sum")


def grid(n_inputs):
    """Return a Mamdani system with a full table of five terms for each input."""
    *inputs, output = (mf.Variable.evenly_spaced(f"x{i}", (0, 1), 5) for i in range(n_inputs + 1))
    return mf.FuzzySystem(inputs, [output], mf.rule_table(inputs, output, lambda *terms: terms[0]))


def row(name, system, path):
    sample = system.rules[: max(1, len(system.rules) // 10)]
    tables = tomli_w.dumps({"rules": [asdict(rule.antecedent) for rule in sample]})
    return [
        name,
        1e3 * seconds(lambda: str(system), repeats=2),
        1e3 * seconds(lambda: mf.save(system, path), repeats=2),
        1e3 * seconds(lambda: mf.load_system(path), repeats=2),
        1e3 * seconds(lambda: tomllib.loads(tables), repeats=2) * len(system.rules) / len(sample),
    ]


if __name__ == "__main__":
    systems = {
        "8 rules of 5 conditions": dense(8, 5),
        "20 rules of 1,000 conditions": dense(20, 1000),
        "15,625 rules of 6 conditions": grid(6),
    }
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            "Model files, in milliseconds",
            ["System", "print", "save", "load", "tomllib on the premises (scaled from a tenth)"],
            (row(name, system, Path(folder, "model.toml")) for name, system in systems.items()),
        )
