import numpy as np

from mifuzzy.learning.data.folds import inner_folds


def test_each_bag_is_held_out_once_and_a_rare_class_is_in_every_fold():
    classes = np.random.default_rng(0).permutation([1] * 3 + [0] * 57)
    seen = inner_folds(classes, np.arange(60))
    assert seen[-1].all()
    assert ((~seen).sum(axis=0) == 1).all()
    assert (~seen[:-1] @ classes).tolist() == [1, 1, 1]


def test_a_group_stays_on_one_side():
    groups = np.random.default_rng(0).integers(12, size=90)
    seen = inner_folds(np.arange(90) % 2, groups)
    assert len(seen) == 4
    assert all(set(groups[fold]).isdisjoint(groups[~fold]) for fold in seen)


def test_nothing_is_held_out_of_a_class_of_two():
    assert inner_folds(np.array([1] * 2 + [0] * 30), np.arange(32)).shape == (1, 32)


def test_renaming_classes_leaves_the_folds():
    classes = np.random.default_rng(0).integers(3, size=50)
    assert (inner_folds(classes, np.arange(50)) == inner_folds(2 - classes, np.arange(50))).all()
