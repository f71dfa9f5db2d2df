import numpy as np
import pytest

import mifuzzy as mf
from mifuzzy.datasets import make_concept_bags

MADE = make_concept_bags(n_concepts=3, n_irrelevant=2, random_state=0)


@pytest.fixture(scope="module")
def model():
    return mf.FCMI().fit(*MADE)


def test_it_counts_and_places_the_concepts_and_assigns_their_bags(model):
    gaps = np.linalg.norm(model.centers_[:, None, :2] - MADE.centers, axis=2)
    assert gaps.shape == (3, 3)
    assert gaps.min(axis=0).max() < 0.05
    positive = MADE.bag_concepts >= 0
    assigned = gaps.argmin(axis=1)[model.memberships_.argmax(axis=1)]
    assert np.mean(assigned[positive] == MADE.bag_concepts[positive]) > 0.95
    np.testing.assert_allclose(model.memberships_.sum(axis=1), 1)


def test_centres_and_scales_give_the_rules_strengths(model):
    bags, _ = MADE
    distances = (model.scales_ * (bags[0][:, None] - model.centers_) ** 2).sum(axis=2)
    np.testing.assert_allclose(model.transform(bags)[0], np.exp(-distances).max(axis=0), rtol=1e-9)


def test_results_are_in_the_data_s_units(model):
    bags, y = MADE
    moved = mf.FCMI().fit(mf.Bags(1000 * bags.instances - 7, bags.offsets), y)
    np.testing.assert_allclose(moved.centers_, 1000 * model.centers_ - 7, atol=5)
    np.testing.assert_allclose(moved.scales_, model.scales_ / 1e6, rtol=0.1)


def test_a_given_count_is_kept():
    assert mf.FCMI(5).fit(*MADE).centers_.shape == (5, 4)
