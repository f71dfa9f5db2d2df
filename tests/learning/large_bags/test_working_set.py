import tracemalloc

import numpy as np
import pytest
from large_bags import on_disk, shifted_bags, thin_small_bags
from sklearn.metrics import log_loss, roc_auc_score

import mifuzzy as mf
from mifuzzy.learning.large_bags import instance_selection, working_set
from mifuzzy.runtime import threads
from mifuzzy.runtime.progress import reporting

LEARNERS = [mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier, mf.FCMI]
LEARNERS += [mf.AutoRuleClassifier, mf.FuzzyRuleClassifier]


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


@pytest.mark.parametrize("learner", LEARNERS[:4])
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


def test_threads_and_pooling_only_some_bags(monkeypatch):
    monkeypatch.setattr(threads, "SMALL_WORK", 0)
    monkeypatch.setattr(instance_selection, "MOST_POOLED_BAGS", 32)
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
        mf.FCMI(missing="error").fit(folder, y)
    assert mf.MIMamdaniClassifier(missing="median").fit(folder, y).score(folder, y) > 0.9


def test_units_do_not_matter():
    gaps = []
    for seed in range(3):
        bags, y, _ = shifted_bags(seed=seed)
        moved = mf.Bags(bags.instances.astype(float) * 1e-3 + 1e6, bags.offsets)
        first, second = (mf.MIMamdaniClassifier().fit(x, y).predict_proba(x) for x in (bags, moved))
        assert (first.argmax(axis=1) == second.argmax(axis=1)).all()
        gaps.append(np.abs(first - second).mean())
    assert np.median(gaps) < 0.02  # Rounding can tip a close choice between two rule bases.


def test_progress_runs_forward_through_the_passes():
    calls = []
    with reporting(lambda *call: calls.append(call)):
        mf.MIMamdaniClassifier().fit(*shifted_bags()[:2])
    stages, shares = zip(*calls, strict=True)
    assert {"reading the data", "checking the rules on whole bags"} <= set(stages)
    assert (np.diff(shares) > -1e-12).all()
    assert shares[-1] == pytest.approx(1)


def with_a_category(seed):
    """A bag is positive if an instance is of kind "d" and high in x1. Others have either alone."""
    random, y = np.random.default_rng(seed), np.arange(60) % 2
    rows = random.standard_normal((60, 600, 4))
    rows[:, :, 0] = random.choice([0, 1, 2, 4], (60, 600))
    rows[:, :6, 0], rows[:, :6, 1], rows[:, 6:12, 1] = 3, random.normal(-1, 0.3, (60, 6)), 3
    rows[y == 1, :3, 1] += 4
    kinds = [tuple("abcde"), None, None, None]
    named = {"feature_names": ["kind", "x1", "x2", "x3"], "categories": kinds}
    return mf.Bags(rows.reshape(-1, 4), np.arange(61) * 600, **named), y


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.NeuroFuzzyClassifier])
def test_a_rule_can_name_a_rare_value(learner):
    model = learner().fit(*with_a_category(0))
    assert model.score(*with_a_category(1)) > 0.95
    assert "kind is d" in str(model.system_)


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.NeuroFuzzyClassifier])
@pytest.mark.parametrize(("count", "size"), [(1, 6000), (12, 600)])
def test_a_gap_can_be_the_mark(learner, count, size):
    def simulated(seed):
        bags, y, _ = shifted_bags(n_bags=60, size=size, n_features=8, share=0, seed=seed)
        bags.instances.reshape(60, size, 8)[y == 1, 7 : 7 + count, 5] = np.nan
        return bags, y

    assert learner().fit(*simulated(0)).score(*simulated(1)) == 1


@pytest.mark.parametrize("learner", LEARNERS)
def test_one_gap_anywhere_on_disk_is_expected_later(learner, tmp_path):
    bags, y, _ = shifted_bags(n_features=80)
    bags.instances[[600 * 36 + 5, 600 * 36 + 7, 600 * 36 + 9, 777], [0, 1, 2, 9]] = np.nan
    folder = on_disk(bags, tmp_path / "bags")
    model = learner().fit(folder, y)
    assert np.flatnonzero([each.gaps for each in model.system_.inputs]).tolist() == [0, 1, 2, 9]
    assert model.score(folder, y) > 0.9


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.NeuroFuzzyClassifier])
@pytest.mark.parametrize("shift", [0.15, 0.4])
def test_a_shift_of_whole_bags_is_learned_and_true_of_them(learner, shift):
    def simulated(seed):
        bags, y, _ = shifted_bags(n_bags=100, n_features=8, share=0, seed=seed)
        bags.instances.reshape(100, 600, 8)[y == 1, :, 0] += shift
        return bags, y

    model, (test, truth) = learner().fit(*simulated(0)), simulated(1)
    chances = model.predict_proba(test)[:, 1]
    assert roc_auc_score(truth, chances) > 0.9
    assert log_loss(truth, chances) < 0.4
    assert {rule.quantifier for rule in model.system_.rules} == {mf.OnAverage()}


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.NeuroFuzzyClassifier])
def test_monotonic_constraints_hold(learner):
    bags, y, _ = shifted_bags()
    signs = np.zeros(48, int)
    signs[:2] = 1, -1  # The second is against the data.
    model = learner(monotonic_cst=signs).fit(bags, y)
    before = model.predict_proba(bags)[:, 1]
    assert roc_auc_score(y, before) > 0.97
    for column in (0, 1):
        moved = mf.Bags(bags.instances + signs * (np.arange(48) == column), bags.offsets)
        assert (model.predict_proba(moved)[:, 1] >= before - 1e-6).all()


@pytest.mark.parametrize("learner", [mf.AutoRuleClassifier, mf.NeuroFuzzyClassifier, mf.FCMI])
def test_rules_leave_out_the_idle_features_of_wide_bags(learner):
    def simulated(seed):
        """Eleven features each mark the witnesses weakly."""
        random, y = np.random.default_rng(seed), np.arange(60) % 2
        rows = random.standard_normal((60, 600, 200), np.float32)
        rows[y == 1, :15, :11] += 2
        return list(rows), y

    model = learner().fit(*simulated(0))
    used = {variable.name for variable in model.system_.used_inputs}
    assert len(used) <= 20
    assert len(used & {f"x{column}" for column in range(11)}) >= 5
    assert model.score(*simulated(1)) > 0.95


def test_a_given_start_keeps_features_that_seem_idle():
    bags, y, _ = shifted_bags(n_features=100, share=0.05)
    rows = 2 * np.random.default_rng(0).normal(size=(600, 100))
    start = (
        mf.NeuroFuzzyClassifier(1, 2).fit(rows, (rows[:, [0, 50]] > [2, -1]).all(axis=1)).system_
    )
    refined = mf.NeuroFuzzyClassifier(init=start).fit(bags, y).system_
    assert len(start.used_inputs) == 2
    assert [v.name for v in refined.used_inputs] == [v.name for v in start.used_inputs]
