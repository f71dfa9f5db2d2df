"""All the data is simulated."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from mifuzzy.learning.prototypes import Examples, cluster_classes, tuning_loss


@pytest.mark.parametrize("bag_size", [1, 4])
def test_the_gradient_matches_finite_differences(bag_size):
    random = np.random.default_rng(0)
    instances = random.normal(size=(30 * bag_size, 3))
    instances[1] = instances[0]
    examples = Examples(instances, np.full(30, bag_size), np.arange(30) % 3, random.random(30), 3)
    rules = cluster_classes(examples, np.array([2, 1, 2]), seed=0)
    vector = random.normal(size=3 + 5 + 5 * 3)
    numeric = approx_fprime(vector, lambda at: tuning_loss(at, rules, examples)[0], 1e-7)
    assert_allclose(tuning_loss(vector, rules, examples)[1], numeric, atol=1e-4)
