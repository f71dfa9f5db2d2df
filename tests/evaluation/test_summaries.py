import numpy as np
import pytest

from mifuzzy import Bags
from mifuzzy.evaluation.summaries import summarize
from mifuzzy.evaluation.trial import Trial
from mifuzzy.runtime import shards


def test_summaries_skip_nan_and_span_blocks(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_VALUES", 14)
    random = np.random.default_rng(0)
    parts = [random.normal(size=(size, 2)) for size in (1, 30, 2, 7, 5)]
    parts[1][3, 0] = np.nan
    summaries = summarize(Bags.from_list(parts))
    for name, plain in {"least": np.nanmin, "mean": np.nanmean, "greatest": np.nanmax}.items():
        assert np.allclose(getattr(summaries, name), [plain(part, axis=0) for part in parts])
    assert summaries.empty[1] == pytest.approx([1 / 30, 0])


def test_a_wide_category_stays_one_column_and_is_rated_without_the_test_labels():
    codes = np.random.default_rng(0).integers(300, size=(900, 1)).astype(float)
    bags = Bags(codes, np.arange(301) * 3, categories=[tuple(f"v{n:03}" for n in range(300))])
    y, train = np.arange(300) % 2, np.arange(200)
    options = {"regression": False, "groups": None, "pos_label": None, "false_alarm_rate": 0.05}

    def table(labels):
        trial = Trial.describe(bags, labels, **options)
        return summarize(bags).rated(trial, train).table(extremes=True)

    assert table(y).shape == (300, 3)
    assert np.array_equal(table(y), table(np.r_[y[:200], 1 - y[200:]]))
    assert abs(np.corrcoef(table(y)[:200, 0], y[:200])[0, 1]) < 0.2  # Nor by a bag's own label.
