import numpy as np
import pytest
from plain_rules import packed_of
from scipy.special import softmax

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
