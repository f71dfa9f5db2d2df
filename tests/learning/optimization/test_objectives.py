"""Every hand-derived gradient, against finite differences of a plain formula."""

import numpy as np
import pytest
from plain_rules import (
    N_MODELS,
    N_RULES,
    finite_differences,
    instance_truths,
    problem,
    random_premises,
    strengths,
)
from scipy.special import logsumexp

from mifuzzy.learning.conditions import AVERAGE, BOUNDED_SUM, EVERY, SOME, Premises
from mifuzzy.learning.losses import Head, LogisticLoss, Loss, SoftmaxLoss
from mifuzzy.learning.optimization.diverse_density import CERTAINTY, DiverseDensity
from mifuzzy.learning.optimization.objectives import SUM, BagLoss, Nearest, Strongest
from mifuzzy.learning.optimization.shared_terms import SharedTerms
from mifuzzy.learning.optimization.training import condition_gradient

HARD = 1e5  # So sharp that only the witness has a gradient.
LOSSES = {
    "squared": (Loss(), 1, lambda z, y: 0.5 * ((z - y) ** 2).sum(axis=1)),
    "logistic": (LogisticLoss(), 1, lambda z, y: (np.logaddexp(0, z) - z * y).sum(axis=1)),
    "softmax": (SoftmaxLoss(), 3, lambda z, y: logsumexp(z, axis=1) - (z * y).sum(axis=1)),
}


def assert_close(actual, expected):
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(actual, expected, rtol=2e-3, atol=2e-4 * np.abs(expected).max())


def check_conditions(gradient, premises, total):
    by_center, by_log_scale = condition_gradient(premises, gradient.moments)
    assert_close(by_center, finite_differences(lambda c: total(c, None), premises.centers))
    logs = np.log(premises.scales.astype(float))
    assert_close(by_log_scale, finite_differences(lambda s: total(None, np.exp(s)), logs))


def check_bag_loss(loss_name, activation, plain_inputs, n_inputs, premises, **shape):
    loss, n_outputs, plain_loss = LOSSES[loss_name]
    bags, block, targets, weights = problem(n_outputs, **shape)
    random = np.random.default_rng(2)
    head = Head(*(random.normal(size=(N_MODELS, n_outputs, n)).astype("f") for n in (n_inputs, 1)))

    def total(centers, scales, slopes=head.weights, bias=head.bias):
        inputs = plain_inputs(strengths(bags, premises, centers, scales), bags)
        scores = slopes @ (inputs - inputs.mean(axis=2, keepdims=True)) + bias
        return (plain_loss(scores, targets) * weights).sum()

    gradient = BagLoss(loss, activation, HARD)(block, premises, head)
    check_conditions(gradient, premises, total)
    by_weight = finite_differences(lambda slopes: total(None, None, slopes), head.weights)
    assert_close(gradient.head_weights, by_weight)
    by_bias = finite_differences(lambda bias: total(None, None, bias=bias), head.bias)
    assert_close(gradient.head_bias, by_bias)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("quantifier", [SOME, 3, EVERY, BOUNDED_SUM, AVERAGE])
def test_weighted_sum(loss, quantifier):
    check_bag_loss(loss, SUM, lambda each, _: each, N_RULES, random_premises(quantifier))


@pytest.mark.parametrize("by_min", [False, True])
def test_strongest_rule(by_min):
    def strongest(each, _):
        return each.max(axis=1, keepdims=True)

    check_bag_loss(
        "logistic", Strongest(sharpness=HARD), strongest, 1, random_premises(by_min=by_min)
    )


def test_nearest_rule():
    def nearest(each, _):
        return np.log(each.max(axis=1, keepdims=True))

    check_bag_loss("logistic", Nearest(sharpness=HARD), nearest, 1, random_premises())


@pytest.mark.parametrize("by_min", [False, True])
@pytest.mark.parametrize("narrowing", [1, 12], ids=["near", "far enough to underflow"])
def test_diverse_density(by_min, narrowing):
    bags, block, targets, weights = problem()
    premises, m = random_premises(by_min=by_min), 1.5
    premises = premises.with_scales(narrowing * premises.scales)

    def total(centers, scales):
        value = 0.0
        for bag, label, weight in zip(bags, targets[0], weights.T, strict=True):
            chances = float(CERTAINTY) * instance_truths(bag, premises, centers, scales)
            log_miss = np.log1p(-chances).sum(axis=2)
            costs = -np.log(-np.expm1(log_miss)) if label else -log_miss
            shares = costs ** (1 / (1 - m)) if label else None
            powers = (shares / shares.sum(axis=1, keepdims=True)) ** m if label else 1
            value += weight @ (powers * costs).sum(axis=1)
        return value

    no_head = Head(np.zeros(0), np.zeros(0))
    check_conditions(DiverseDensity(m)(block, premises, no_head), premises, total)


def test_shared_terms_pass_gradients_on_and_keep_their_order():
    features, centers = np.repeat(np.arange(5), 3)[:, None], np.tile([-1.0, 0, 1], 5)[:, None]
    shared = SharedTerms(
        random_premises(), Premises.of(features, 0, centers, 2.0), 3, np.array([[-1e9], [1e9]])
    )
    random = np.random.default_rng(3)
    values = [value + 3 * random.normal(size=value.shape) for value in shared.values]
    assert (np.diff(shared.terms(values).centers.reshape(N_MODELS, 5, 3)) > 0).all()
    pulls = random.normal(size=(2, N_MODELS, N_RULES, 3))

    def total(position, value):
        premises = shared.premises([*values[:position], value, *values[position + 1 :]])
        return (pulls * [premises.centers, np.log(premises.scales)]).sum()

    for position, gradient in enumerate(shared.gradient(values, *pulls)):
        assert_close(
            gradient, finite_differences(lambda v, p=position: total(p, v), values[position])
        )
