import numpy as np
import pytest

from mifuzzy import MifuzzyError
from mifuzzy.datasets import make_concept_bags, make_needle_bags


def gaps_to_concepts(made):
    return np.abs(made.bags.instances[:, made.features] - made.centers).max(axis=2)


def per_bag(values, bags):
    return np.add.reduceat(values.astype(int), bags.offsets[:-1])


def test_the_default_is_the_papers_problem():
    made = make_concept_bags(random_state=0)
    bags, y = made
    assert np.bincount(made.bag_concepts + 1).tolist() == [50, 50, 50]
    assert (bags.sizes.min(), bags.sizes.max(), bags.n_features) == (2, 10, 2)
    assert np.array_equal(per_bag(made.instance_labels, bags), y)


@pytest.mark.parametrize(
    "made",
    [
        make_concept_bags(n_concepts=5, n_irrelevant=3, random_state=1),
        make_needle_bags(random_state=1),
    ],
)
def test_witnesses_lie_at_their_concept_and_nothing_else_does(made):
    gaps = gaps_to_concepts(made)
    is_witness = made.instance_labels == 1
    assert gaps[~is_witness].min() >= 0.12
    own = gaps[np.flatnonzero(is_witness), made.bag_concepts[made.y == 1]]
    assert own.max() < 5 * 0.03


@pytest.mark.parametrize("make", [make_concept_bags, make_needle_bags])
def test_the_seed_draws_new_bags_from_the_same_concepts(make):
    first, again, other = (make(random_state=seed) for seed in (0, 0, 1))
    assert np.array_equal(first.bags.instances, again.bags.instances)
    assert not np.array_equal(first.bags[0], other.bags[0])
    assert np.array_equal(first.centers, other.centers)
    assert not np.array_equal(first.centers, make(concept_seed=1).centers)


def test_with_decoys_only_the_count_tells_the_classes_apart():
    made = make_concept_bags(n_concepts=1, n_witnesses=3, n_decoys=2, spread=0.01, random_state=0)
    counts = per_bag(gaps_to_concepts(made)[:, 0] < 0.12, made.bags)
    assert set(counts[made.y == 1]) == {3}
    assert set(counts[made.y == 0]) == {0, 1, 2}


def test_witnesses_have_no_fixed_place_in_the_bag():
    made = make_concept_bags(bag_size=(4, 4), random_state=0)
    assert made.instance_labels.reshape(-1, 4).sum(axis=0).min() > 10


def test_columns_make_a_long_table():
    made = make_concept_bags(random_state=0)
    columns = made.to_columns()
    assert list(columns) == ["bag", "label", "x1", "x2"]
    assert np.array_equal(columns["x2"][columns["bag"] == 3], made.bags[3][:, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_concepts": 0}, "n_concepts"),
        ({"n_witnesses": 11}, "bag_size"),
        ({"n_decoys": 1}, "n_witnesses"),
    ],
)
def test_impossible_options_are_refused(options, message):
    with pytest.raises(MifuzzyError, match=message):
        make_concept_bags(**options, random_state=0)


def test_concepts_that_fill_the_space_are_refused():
    with pytest.raises(MifuzzyError, match="too little room"):
        make_needle_bags(n_bags=10, n_concepts=100, n_concept_features=1, random_state=0)
