import subprocess
import sys

import numpy as np
import pytest
from large_bags import shifted_bags, thin_small_bags
from numpy.testing import assert_array_equal

import mifuzzy as mf
from mifuzzy.learning.optimization import training
from mifuzzy.runtime.progress import reporting

BAGS, Y, _ = shifted_bags(size=10, n_features=20, share=0.1)


def stop_at(share):
    def callback(_, done):
        if done > share:
            raise KeyboardInterrupt

    return reporting(callback)


def interrupted(path, model, *data, share=0.6):
    with pytest.raises(KeyboardInterrupt), mf.checkpointing(path), stop_at(share):
        model.fit(*data)


@pytest.fixture
def descents(monkeypatch):
    calls, descend = [], training._descend
    monkeypatch.setattr(training, "_descend", lambda *args: calls.append(1) or descend(*args))
    return calls


@pytest.mark.parametrize("learner", [mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier, mf.FCMI])
@pytest.mark.parametrize("large", [False, True])
def test_a_resumed_fit_skips_work_and_ends_the_same(
    learner, large, descents, monkeypatch, tmp_path
):
    thin_small_bags(monkeypatch)
    data, path = shifted_bags()[:2] if large else (BAGS, Y), tmp_path / "fit"
    whole = learner().fit(*data)
    needed = len(descents)
    interrupted(path, learner(), *data, share=0.8)
    descents.clear()
    with mf.checkpointing(path):
        resumed = learner(n_jobs=2).fit(*data)
    assert resumed.system_ == whole.system_
    assert len(descents) < needed
    assert list(tmp_path.iterdir()) == []


def test_a_fit_without_a_fixed_seed_resumes_too(descents, tmp_path):
    with pytest.raises(KeyboardInterrupt), mf.checkpointing(tmp_path / "fit"):
        first = mf.FCMI(random_state=None).fit(BAGS, Y)
        raise KeyboardInterrupt
    descents.clear()
    with mf.checkpointing(tmp_path / "fit"):
        assert mf.FCMI(random_state=None).fit(BAGS, Y).system_ == first.system_
    assert not descents


def test_c_means_resumes(tmp_path):
    model = mf.FuzzyCMeans(3, m=1.1, tol=1e-9, max_iter=2000)
    interrupted(tmp_path / "fit", model, BAGS, share=0.8)
    with np.load(tmp_path / "fit") as archive:
        assert len(archive["keys"]) > 10
    with mf.checkpointing(tmp_path / "fit"):
        resumed = model.fit(BAGS).memberships_
    assert_array_equal(resumed, model.fit(BAGS).memberships_)


def test_a_crash_leaves_a_checkpoint(tmp_path):
    script = """
import os, sys, mifuzzy as mf
from mifuzzy.runtime.progress import reporting
with mf.checkpointing(sys.argv[1]), reporting(lambda _, done: done > 0.7 and os._exit(9)):
    mf.FCMI().fit(*mf.datasets.make_concept_bags(random_state=0))
"""
    path, data = tmp_path / "fit", tuple(mf.datasets.make_concept_bags(random_state=0))
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.exists()
    with mf.checkpointing(path):
        resumed = mf.FCMI().fit(*data)
    assert resumed.system_ == mf.FCMI().fit(*data).system_


def test_other_data_or_options_are_refused(tmp_path):
    path = tmp_path / "fit"
    interrupted(path, mf.FCMI(), BAGS, Y)
    before, rows = path.read_bytes(), BAGS.instances.copy()
    rows[333, 7] += 1e-3
    for model, *data in [
        (mf.FCMI(), mf.Bags(rows, BAGS.offsets), Y),
        (mf.FCMI(), BAGS, 1 - Y),
        (mf.FCMI(), BAGS, Y, 1.0 + Y),
        (mf.FCMI(random_state=1), BAGS, Y),
        (mf.FCMI(2), BAGS, Y),
        (mf.MIMamdaniClassifier(), BAGS, Y),
    ]:
        with pytest.raises(mf.MifuzzyError, match="other data"), mf.checkpointing(path):
            model.fit(*data)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [b"", b"id,label\n", b"PK\x03\x04 cut short"])
def test_another_file_is_left_alone(content, tmp_path):
    (path := tmp_path / "fit").write_bytes(content)
    with pytest.raises(mf.MifuzzyError, match="not a checkpoint"), mf.checkpointing(path):
        mf.FCMI().fit(BAGS, Y)
    assert path.read_bytes() == content
