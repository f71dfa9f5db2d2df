import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mifuzzy import Bags, FuzzySystem, MifuzzyError
from mifuzzy.datasets import make_concept_bags
from mifuzzy.evaluation import InstanceMamdani, NaiveMamdani
from mifuzzy.evaluation.baselines import encode_instances

TRAIN, TEST = make_concept_bags(random_state=0), make_concept_bags(random_state=1)


def test_true_instance_labels_solve_the_concept_problem():
    model = InstanceMamdani(random_state=0).fit(*TRAIN, TRAIN.instance_labels)
    assert isinstance(model.system_, FuzzySystem)
    assert roc_auc_score(TEST.y, model.predict_proba(TEST.bags)[:, 1]) > 0.97


def test_a_naive_bag_ranks_by_its_highest_scoring_instance():
    model = NaiveMamdani(random_state=0).fit(*TRAIN)
    highest = np.array([model.system_.probabilities(bag)[:, 1].max() for bag in TEST.bags])
    assert np.diff(model.predict_proba(TEST.bags)[highest.argsort(), 1]).min() >= 0


@pytest.mark.parametrize(
    ("classes", "labels", "expected"),
    [
        ([0, 1], [1, -1, 0, -1, 0], [1, -1, 0, 0, 0]),
        ([-1, 1], [1, -1, np.nan, np.nan, -1], [1, 0, -1, 0, 0]),
        (["no", "yes"], [True, False, False, False, False], [1, 0, 0, 0, 0]),
        ([-1, 1], [1, 0, np.nan, 0, 0], [1, 0, -1, 0, 0]),
        (["no", "yes"], [1, 0, 0, 0, 0], [1, 0, 0, 0, 0]),
        (["clutter", "mine"], ["mine", "?", "clutter", "clutter", "?"], [1, -1, 0, 0, -1]),
        (["no", "yes"], [["yes", "?", "no"], ["no", "?"]], [1, -1, 0, 0, 0]),
    ],
)
def test_instance_labels_are_read_in_the_bags_own_labels(classes, labels, expected):
    bags = Bags(np.zeros((5, 1)), [0, 3, 5])
    assert (
        encode_instances(labels, bags, np.array(classes), np.array([1, 0]), None).tolist()
        == expected
    )


def test_unusable_instance_labels_are_refused():
    with pytest.raises(MifuzzyError, match="150 instance labels"):
        InstanceMamdani().fit(*TRAIN, TRAIN.y)
    with pytest.raises(MifuzzyError, match="must include two"):
        InstanceMamdani().fit(*TRAIN, TRAIN.instance_labels + 5)
