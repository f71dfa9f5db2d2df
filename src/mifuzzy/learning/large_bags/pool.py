"""A few instances of each bag, held in memory and ranked by ever better discriminants."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.learning import defaults
from mifuzzy.learning.initialization.soft_witnesses import draw
from mifuzzy.learning.large_bags.bag_statistics import Scorer
from mifuzzy.learning.large_bags.discriminant import contrasts, fisher_slopes, merit, within_folds

SAMPLE = 1024  # Instances from which a covariance is taken.
_CUTS = 4, 16, 64, 256  # Powers of the ranks, which count about the top fifth to the top 257th.


class Pool(NamedTuple):
    """The instances that a scorer put first, then random ones. The arrays are (bags, pool).

    Attributes
    ----------
    distinct : False where an instance is repeated, as it is in a small bag
    drawn : (pool,), which places hold random instances
    merit : the correlation of the targets with the bags' counts of high scores, at the best cut
    scorer : a better one than that which filled the pool
    """

    positions: NDArray[np.int64]
    distinct: NDArray[np.bool_]
    drawn: NDArray[np.bool_]
    scores: NDArray[np.float32]
    merit: float
    scorer: Scorer

    def leading(self, count: int) -> NDArray[np.int64]:
        """Return the positions of each bag's best instances."""
        order = np.argsort(np.where(self.distinct, -self.scores, np.inf), axis=1, kind="stable")
        return np.take_along_axis(self.positions, order[:, :count], axis=1)


def ranked_pool(
    bags: Bags,
    targets: NDArray,
    folds: NDArray,
    scorer: Scorer,
    highest: NDArray,
    n_random: int,
    random: Generator,
) -> Pool:
    """Add random instances to the `highest`, and learn to tell the best of them all apart."""
    drawn = random.integers(bags.sizes[:, None], size=(len(bags), n_random))
    new = (drawn[:, :, None] != highest[:, None]).all(axis=2)
    distinct = np.hstack([np.diff(highest, prepend=-1) != 0, new])
    positions, (features, slopes) = np.hstack([highest, drawn]), scorer
    instances = bags.take((bags.offsets[:-1, None] + positions).ravel())
    vectors, own = features.vectors(instances), (folds, np.arange(len(bags)))
    # Each fold has its own scores of all the bags, or its labels would come back through theirs.
    scores = (slopes @ vectors.T).reshape(-1, *positions.shape)
    for power in defaults.POOL_POWERS:
        shares = np.array([_ranks(each, distinct) for each in scores]) ** power
        if features.centers.size:
            features = features.around(instances[draw(shares.sum(axis=0).ravel(), SAMPLE, random)])
            vectors, slopes = features.vectors(instances), 0 * slopes
        step = _discriminant(vectors, shares, targets, folds, random)
        slopes = slopes + step
        scores = scores + (step @ vectors.T).reshape(scores.shape)
    scores = within_folds(scores[own], folds)
    ranks = _ranks(scores, distinct)
    # The floor keeps powers from becoming subnormal numbers, which are slow.
    counts = [(np.maximum(ranks, 1e-30 ** (1 / power)) ** power).sum(axis=1) for power in _CUTS]
    found = merit(np.array(counts), targets, folds)
    at_random = np.arange(positions.shape[1]) >= highest.shape[1]
    return Pool(positions, distinct, at_random, scores, found, Scorer(features, slopes))


def _discriminant(
    vectors: NDArray, shares: NDArray, targets: NDArray, folds: NDArray, random: Generator
) -> NDArray[np.float32]:
    """Return slopes (folds, features) among instances that count by shares (folds, bags, pool)."""
    signed, totals = contrasts(targets, folds), shares.sum(axis=2)
    signed -= (np.vecdot(signed, totals) / totals.sum(axis=1))[:, None]
    gaps = (signed[..., None] * shares).reshape(len(shares), -1) @ vectors
    usual = shares.mean(axis=0)
    sample = vectors[draw(usual.ravel(), SAMPLE, random)]
    sums = (usual[:, None] @ vectors.reshape(*usual.shape, -1))[:, 0]
    sums -= usual.sum(axis=1, keepdims=True) * sample.mean(axis=0)
    return fisher_slopes(gaps[None], sample, sums / np.sqrt(np.vecdot(usual, usual).mean()), folds)[
        0
    ]


def _ranks(scores: NDArray, distinct: NDArray) -> NDArray[np.float32]:
    """Return each score's place among all, from 0 to 1, and 0 for a repeat."""
    ranks = np.empty(scores.size, np.float32)
    ranks[scores.argsort(axis=None)] = np.linspace(0, 1, scores.size)
    return ranks.reshape(scores.shape) * distinct
