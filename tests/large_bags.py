"""Simulated bags, and limits so low that small data takes the paths of large data."""

import numpy as np

import mifuzzy as mf
from mifuzzy.learning.data import packing, subsampling
from mifuzzy.learning.large_bags import working_set
from mifuzzy.runtime import shards


def shifted_bags(n_bags=40, size=600, n_features=48, share=0.01, seed=0):
    """Normal noise. In odd bags a share of the instances are higher by 3 in six features."""
    random, y = np.random.default_rng(seed), np.arange(n_bags) % 2
    bags = random.standard_normal((n_bags, size, n_features), np.float32)
    planted = np.zeros((n_bags, size), bool)
    for bag in np.flatnonzero(y):
        planted[bag, random.choice(size, round(share * size), replace=False)] = True
    bags[planted, :6] += 3
    return mf.Bags.from_list(bags), y, planted


def on_disk(bags, folder):
    folder.mkdir()
    for number, bag in enumerate(bags):
        np.save(folder / f"{number:04}.npy", bag)
    return mf.read_bags(folder)[0]


def thin_small_bags(monkeypatch):
    monkeypatch.setattr(working_set, "AFFORDABLE_VALUES", 2**16)
    monkeypatch.setattr(working_set, "WORKING_VALUES", 2**15)


def subsample_few_bags(monkeypatch, count=400):
    monkeypatch.setattr(subsampling, "MOST_BAGS", count)
    for module in (shards, packing):
        monkeypatch.setattr(module, "SHARD_VALUES", 2**13)
