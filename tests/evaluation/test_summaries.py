import numpy as np

from mifuzzy import Bags
from mifuzzy.evaluation.summaries import summarize
from mifuzzy.runtime import shards


def test_summaries_skip_nan_and_span_blocks(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_VALUES", 14)
    random = np.random.default_rng(0)
    parts = [random.normal(size=(size, 2)) for size in (1, 30, 2, 7, 5)]
    parts[1][3, 0] = np.nan
    for found, plain in zip(
        summarize(Bags.from_list(parts)), (np.nanmin, np.nanmean, np.nanmax), strict=True
    ):
        assert np.allclose(found, [plain(part, axis=0) for part in parts])
