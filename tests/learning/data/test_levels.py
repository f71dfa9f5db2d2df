"""Categories of many values. All the data is simulated."""

import numpy as np
import pandas as pd

import mifuzzy as mf
from mifuzzy.bags import as_bags
from mifuzzy.learning.data.levels import find_levels


def table(n_rows, n_values, seed):
    random = np.random.default_rng(seed)
    codes = random.integers(n_values, size=n_rows)
    frame = pd.DataFrame({"place": pd.Categorical([f"p{c:04}" for c in codes])})
    return frame.assign(x=random.normal(size=n_rows)), codes, random


def test_values_that_differ_by_chance_share_a_level():
    frame, _, random = table(3000, 300, 0)
    (levels,) = find_levels(as_bags(frame), random.integers(2, size=(1, 3000)), 1).values()
    assert np.unique(levels).tolist() == [1]


def test_a_set_among_hundreds_of_values_is_one_condition():
    (frame, codes, _), (new, new_codes, _) = table(12_000, 300, 0), table(3000, 300, 1)
    model = mf.AutoRuleClassifier().fit(frame, (codes % 7 == 0) & (frame.x > -0.5))
    assert model.score(new, (new_codes % 7 == 0) & (new.x > -0.5)) > 0.99
    assert sum(len(rule.conditions) for rule in model.system_.rules) <= 4


def test_rare_values_do_not_overfit():
    (frame, _, random), (new, _, _) = table(600, 40, 0), table(3000, 40, 1)
    model = mf.AutoRuleClassifier().fit(frame, frame.x + random.normal(size=600) > 0)
    best = 1 / (1 + np.exp(-1.7 * new.x))
    assert np.abs(model.predict_proba(new)[:, 1] - best).mean() < 0.07
