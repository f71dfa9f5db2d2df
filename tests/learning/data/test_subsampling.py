import numpy as np
import pytest
from large_bags import subsample_few_bags
from numpy.testing import assert_allclose
from plain_rules import packed_of

import mifuzzy as mf
from mifuzzy.learning.conditions import Premises
from mifuzzy.learning.losses import LogisticLoss
from mifuzzy.runtime.shards import Shards

X = np.random.default_rng(0).uniform(-1, 1, (4000, 3))
Y = (X[:, 0] > 0.2) + (X[:, 1] > 0.9) * (X[:, 0] > 0.2) * 1


@pytest.fixture(autouse=True)
def subsampled(monkeypatch):
    subsample_few_bags(monkeypatch)


def count_targets(block, premises):
    return (block.targets.sum(axis=1),)


def test_the_subsample_has_rare_classes_at_their_true_weight():
    packed = packed_of(X, Y)
    assert packed.n_bags < 450
    assert np.bincount(Y[packed.order]).min() >= 400 // 12
    assert_allclose(
        packed.targets @ packed.weights[-1] / packed.n_bags, np.bincount(Y) / 4000, 1e-4
    )


def test_batches_cover_every_bag_and_follow_new_targets():
    packed = packed_of(X, Y)
    rare = packed.relabelled(packed.targets[2:], LogisticLoss())
    common = rare.relabelled(1 - rare.targets, LogisticLoss())
    for each, expected in ((packed, np.bincount(Y)), (rare, sum(Y == 2)), (common, sum(Y < 2))):
        every = range(len(each.batches))
        assert_allclose(
            each.batches.sum(count_targets, Premises.of(0, 0, 0, 1), only=every)[0], expected
        )
    # What a teacher says of the subsample's bags is not known of the others.
    assert rare.relabelled(X[None, packed.order, 0], LogisticLoss()).batches is None


@pytest.mark.parametrize("learner", [mf.MIMamdaniClassifier, mf.NeuroFuzzyClassifier])
def test_packing_at_each_visit_gives_the_same_model(learner, monkeypatch):
    kept = learner().fit(X, Y)
    assert kept.score(X, Y) > 0.95
    monkeypatch.setattr(Shards, "room", 0)
    assert learner().fit(X, Y).system_ == kept.system_


def test_memberships_and_regression_cover_all_rows():
    assert mf.FCMI(1).fit(X, Y > 0).memberships_.shape == (4000, 1)
    target = np.sin(3 * X[:, 0]) + X[:, 1]
    assert mf.NeuroFuzzyRegressor(8, 2).fit(X, target).score(X, target) > 0.9


def test_a_bad_cell_outside_the_subsample_is_placed(tmp_path):
    np.save(tmp_path / "x.npy", np.where(X[3777, 2] == X, np.inf, X))
    with pytest.raises(mf.MifuzzyError, match="infinity in row 3777, column 2"):
        mf.FCMI().fit(np.load(tmp_path / "x.npy", mmap_mode="r"), Y)
