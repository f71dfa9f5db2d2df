import numpy as np
import pytest
from plain_rules import packed_of
from scipy.optimize import minimize
from scipy.special import softmax

from mifuzzy.learning.selection.calibration import calibrate
from mifuzzy.learning.selection.holdout import Holdout


def true_scores(n_classes, lean, n_bags=1400):
    """Return a packed whose labels were drawn from known scores, and those for each model."""
    random = np.random.default_rng(0)
    scores = 3 * random.normal(size=(n_classes, n_bags))
    scores[0] += lean
    labels = np.array([random.choice(n_classes, p=p) for p in softmax(scores, axis=0).T])
    packed = packed_of(scores.T, labels)
    scores = np.diff(scores, axis=0) if n_classes == 2 else scores
    return packed, np.tile(scores[:, packed.order], (packed.n_models, 1, 1))


@pytest.mark.parametrize(("n_classes", "lean"), [(2, 0), (2, 9), (30, 0)])
@pytest.mark.parametrize("exaggeration", [0.5, 1, 5])
def test_the_factor_undoes_exaggeration(n_classes, lean, exaggeration):
    packed, scores = true_scores(n_classes, lean)
    (factor,) = Holdout(packed).calibrate([exaggeration * scores]).factors
    assert factor * exaggeration == pytest.approx(1, rel=0.25)


def test_only_held_out_scores_count():
    packed, scores = true_scores(2, 0)
    noise = 3 * np.random.default_rng(1).normal(size=scores.shape)
    memorised = np.where(packed.weights[:, None] > 0, 20 * packed.targets - 10, noise)
    factors = Holdout(packed).calibrate([scores, memorised], 0.5).factors
    np.testing.assert_allclose(factors, [1, 0], atol=0.12)


def test_a_kept_model_that_went_astray_is_judged_by_its_own_loss():
    packed, scores = true_scores(2, 0)
    astray = scores.copy()
    astray[-1, :, ::3] = 0
    sound, flawed = (Holdout(packed).calibrate([each]) for each in (scores, astray))
    assert flawed.factors == sound.factors
    assert flawed.loss > sound.loss + 0.05


@pytest.mark.parametrize("n_classes", [2, 5])
def test_calibration_finds_the_optimum_that_scipy_finds(n_classes):
    packed, scores = true_scores(n_classes, 2, n_bags=300)
    kinds = np.array([3 * scores[0], -scores[0] + 1, scores[0] ** 2], float)
    loss, targets, weights = packed.loss, packed.targets, packed.weights[-1].astype(float)

    def total(values):
        blended = np.tensordot(values[:3], kinds, 1) + values[3:, None]
        return loss.values(blended, targets) @ weights + ((values[:3] - 0.5) ** 2).sum()

    own = calibrate(kinds, targets, weights, loss, (0, 0.25), 0.5, 2.0)
    bounds = [(0, 0.25)] * 3 + [(None, None)] * len(targets)
    best = minimize(total, np.zeros(len(bounds)), bounds=bounds)
    assert total(np.append(own.factors, own.bias)) == pytest.approx(best.fun, abs=0.01)
