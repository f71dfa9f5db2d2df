import tracemalloc

import numpy as np
import pytest
from large_bags import on_disk, shifted_bags, thin_small_bags
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import mifuzzy as mf
from mifuzzy.learning.large_bags import working_set
from mifuzzy.runtime import threads
from mifuzzy.runtime.progress import reporting

LEARNERS = [mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier, mf.FCMI]


@pytest.fixture(autouse=True)
def thinned(monkeypatch):
    thin_small_bags(monkeypatch)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_rare_concept_is_learned_from_a_folder(learner, tmp_path):
    bags, y, _ = shifted_bags()
    assert working_set.working_size(bags) < 30
    model = learner().fit(on_disk(bags, tmp_path / "bags"), y)
    test, truth, _ = shifted_bags(seed=1)
    assert roc_auc_score(truth, model.predict_proba(test)[:, 1]) > 0.97
    assert model.score(test, truth) >= 0.85
    assert model.system_ == learner().fit(bags, y).system_


@pytest.mark.parametrize("learner", LEARNERS)
def test_calibration_is_true_of_whole_bags(learner):
    bags, y, _ = shifted_bags(share=0.002)
    y[:8] = 1
    # A fitted bias makes the probabilities add up to the labels.
    assert learner().fit(bags, y).predict_proba(bags)[:, 1].mean() == pytest.approx(0.6, abs=0.02)


def test_noise_is_not_taken_for_a_concept():
    bags, y, _ = shifted_bags(n_bags=60, share=0)
    chances = mf.MIMamdaniClassifier().fit(bags, y).predict_proba(shifted_bags(share=0, seed=1)[0])
    assert np.abs(chances - 0.5).mean() < 0.15


def test_three_classes_and_a_number():
    def simulated(seed):
        bags, y, planted = shifted_bags(n_bags=72, seed=seed)
        third = np.arange(72) % 4 == 3
        bags.instances[(planted & third[:, None]).ravel(), :6] -= 6
        return bags, y + third

    (bags, y), (test, truth) = simulated(0), simulated(1)
    assert mf.MIMamdaniClassifier().fit(bags, y).score(test, truth) > 0.85
    assert mf.NeuroFuzzyRegressor().fit(bags, 10.0 * y).score(test, 10.0 * truth) > 0.7


def test_threads_and_scouting_only_some_bags(monkeypatch):
    monkeypatch.setattr(threads, "SMALL_WORK", 0)
    monkeypatch.setattr(working_set, "MOST_SCOUTED_BAGS", 32)
    bags, y, _ = shifted_bags(n_bags=60)
    one, three = (mf.MIMamdaniClassifier(n_jobs=count).fit(bags, y) for count in (1, 3))
    assert one.system_ == three.system_
    assert one.score(*shifted_bags(seed=1)[:2]) >= 0.9


def test_one_bag_of_a_million_is_never_copied(tmp_path):
    small, y, _ = shifted_bags(n_bags=40, size=20, n_features=32, share=0.1)
    rows = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (1_000_800, 32))
    rows[:800] = small.instances
    np.random.default_rng(0).standard_normal(dtype=np.float32, out=rows[800:])
    bags, y = mf.Bags(rows, [*small.offsets, len(rows)]), [*y, 0]
    mf.MIMamdaniClassifier(n_jobs=1).fit(*shifted_bags()[:2])  # Compiling takes memory too.
    tracemalloc.start()
    model = mf.MIMamdaniClassifier(n_jobs=1).fit(bags, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 2
    assert model.predict(bags)[-1] == 0
    assert model.score(bags, y) > 0.9


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_a_bad_cell_is_placed(dtype, tmp_path):
    bags, y, _ = shifted_bags()
    rows = bags.instances.astype(dtype)
    rows[600 * 37 + 5, 9] = np.nan
    folder = on_disk(mf.Bags(rows, bags.offsets), tmp_path / "bags")
    with pytest.raises(mf.MifuzzyError, match=r"bag '0037' \(instance 5\), row 22205, column 9"):
        mf.FCMI().fit(folder, y)
    assert mf.MIMamdaniClassifier(missing="median").fit(folder, y).score(folder, y) > 0.9


def test_units_do_not_matter():
    bags, y, _ = shifted_bags()
    moved = mf.Bags(bags.instances.astype(float) * 1e-3 + 1e6, bags.offsets)
    first, second = (mf.MIMamdaniClassifier().fit(x, y).predict_proba(x) for x in (bags, moved))
    assert_allclose(first, second, atol=0.05)


def test_progress_runs_forward_through_the_passes():
    calls = []
    with reporting(lambda *call: calls.append(call)):
        mf.MIMamdaniClassifier().fit(*shifted_bags()[:2])
    stages, shares = zip(*calls, strict=True)
    assert {"reading the data", "checking the rules on whole bags"} <= set(stages)
    assert (np.diff(shares) > -1e-12).all()
    assert shares[-1] == pytest.approx(1)
