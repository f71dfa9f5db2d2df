"""Guessing which instances of the positive bags are witnesses, before there are any rules.

Every instance of a negative bag is a labelled example. A kernel discriminant tells the likely
witnesses from those examples, most of all from the ones that look most like witnesses. Its scores
make the next guess, and over the rounds the guesses harden. A bag is always scored by a
discriminant fitted without it, or a wrong witness would confirm itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.special import expit

from mifuzzy.bags.stores import offsets_of
from mifuzzy.learning import defaults

_MOST_COMPONENTS = 64
_SAMPLE = 1500  # Instances from which a covariance is taken.


class Witnesses(NamedTuple):
    """Each instance's score and its share of its bag, both of shape (models, instances)."""

    scores: NDArray[np.float32]
    shares: NDArray[np.float32]


def soft_witnesses(
    instances: NDArray, sizes: NDArray, positive: NDArray, weights: NDArray, random: Generator
) -> Witnesses:
    """Score instances, given bag by bag, for each model. `weights` is (models, bags)."""
    points, owners = _whitened(instances, random), np.repeat(np.arange(len(sizes)), sizes)
    kept, rounds = np.arange(len(owners)), defaults.WITNESS_ROUNDS
    scores = np.zeros((len(weights), len(owners)), np.float32)
    found = Witnesses(scores, (scores + 1 / sizes[owners]).astype(np.float32))
    for turn in range(rounds):
        if turn >= rounds // 3 and turn % 2:
            leading = _leading(found.scores, owners[kept])
            kept, found = kept[leading], Witnesses(*(each[:, leading] for each in found))
        bags = _Bags(owners[kept], positive, weights)
        step = bags.discriminant(
            _kernels(points[kept], bags, found.shares[-1], random), found, random
        )
        scores = defaults.WITNESS_MEMORY * found.scores + _standardised(step)
        sharpness = np.interp(turn, [0, rounds - 1], defaults.WITNESS_SHARPNESS)
        found = Witnesses(scores, bags.shares(np.float32(sharpness) * _standardised(scores)))
    whole = Witnesses(*np.zeros((2, len(weights), len(owners)), np.float32))
    whole.scores[:] = found.scores.min()
    whole.scores[:, kept], whole.shares[:, kept] = found
    return whole


class _Bags:
    """The bags of the instances that are still in the running."""

    def __init__(self, owners: NDArray, positive: NDArray, weights: NDArray) -> None:
        self.owners, self.positive, self.weights = owners, positive, weights
        self.sizes = np.bincount(owners)
        self.offsets = offsets_of(self.sizes)
        self.even = (1 / self.sizes[owners]).astype(np.float32)

    def largest(self, values: NDArray) -> NDArray:
        return np.maximum.reduceat(values, self.offsets[:-1], axis=1)

    def normalised(self, values: NDArray) -> NDArray:
        totals = np.add.reduceat(values, self.offsets[:-1], axis=1)
        return values / totals.repeat(self.sizes, axis=1)

    def shares(self, scores: NDArray) -> NDArray:
        """Return a softmax in each bag, capped so that all of its witnesses share alike."""
        shares = np.exp(np.maximum(scores - self.largest(scores).repeat(self.sizes, axis=1), -30))
        shares, caps = self.normalised(shares), 1 / self._witness_counts(scores)
        for _ in range(4 if caps.min() < 1 else 0):
            shares = self.normalised(np.minimum(shares, caps))
        return shares

    def _witness_counts(self, scores: NDArray) -> NDArray:
        """Return the fewest witnesses that a positive bag has on average, of shape (models, 1).

        That is the largest sure excess of high scores over those of the negative bags.
        """
        marks = np.quantile(scores[-1], 1 - 0.5 ** np.arange(1, 7)).astype(np.float32)
        above = np.add.reduceat(scores > marks[:, None, None], self.offsets[:-1], 2, np.float32)
        sides = self.weights * np.array([self.positive, ~self.positive])[:, None, None]
        sides /= sides.sum(axis=3, keepdims=True) + 1e-9
        shares = above / self.sizes
        means = np.vecdot(sides, shares)
        errors = np.sqrt(np.vecdot(sides**2, (shares - means[..., None]) ** 2).sum(axis=0))
        excess = (means[0] - means[1] - 2 * errors).max(axis=0) * (sides[0, 0] @ self.sizes)
        return np.maximum(excess, 1)[:, None].astype(np.float32)

    def discriminant(self, features: NDArray, found: Witnesses, random: Generator) -> NDArray:
        """Return Fisher's scores (models, instances), each fold's from the other folds."""
        focused = defaults.WITNESS_FOCUS * found.shares + (1 - defaults.WITNESS_FOCUS) * self.even
        sample = features[draw(focused[-1], min(_SAMPLE, len(features)), random)]
        sample -= sample.mean(axis=0)
        covariance = sample.T @ sample
        covariance.flat[:: len(covariance) + 1] += (
            defaults.WITNESS_KERNEL_RIDGE * covariance.trace() / len(covariance) + 1e-6
        )
        # As in boosting, bags that the scores so far get wrong count most.
        margins = _standardised(self.largest(found.scores)) * np.where(self.positive, 1, -1)
        sides = self.weights * expit(-margins) * np.array([[self.positive], [~self.positive]])
        masses = sides.astype(np.float32).repeat(self.sizes, axis=2)
        masses *= np.array([found.shares, focused])
        cuts = self.offsets[np.linspace(0, len(self.sizes), defaults.WITNESS_FOLDS + 1).astype(int)]
        folds = list(map(slice, cuts[:-1], cuts[1:], strict=True))
        sums = np.array([masses[:, :, fold] @ features[fold] for fold in folds])
        totals = np.array([masses[:, :, fold].sum(axis=2, keepdims=True) for fold in folds])
        means = (sums.sum(axis=0) - sums) / (totals.sum(axis=0) - totals + 1e-6)
        gaps = (means[:, 0] - means[:, 1]).reshape(-1, features.shape[1])
        slopes = np.linalg.solve(covariance, gaps.T).T.reshape(len(folds), -1, features.shape[1])
        middle = np.ones(len(features), np.float32) @ features / len(features)
        pairs = zip(slopes * np.float32(len(sample)), folds, strict=True)
        return np.hstack([own @ features[fold].T - (own @ middle)[:, None] for own, fold in pairs])


def _kernels(points: NDArray, bags: _Bags, shares: NDArray, random: Generator) -> NDArray:
    """Return Gaussians of two widths, centred on likely witnesses and on their look-alikes."""
    chances = (
        shares
        * np.where(bags.positive, 2 / bags.positive.sum(), 1 / (~bags.positive).sum())[bags.owners]
    )
    centers = points[draw(chances, min(defaults.WITNESS_KERNELS, len(points) // 10 + 1), random)]
    # The last two columns of a point are its squared length and 1.
    lifted = np.column_stack([2 * centers[:, :-2], -centers[:, -1], -centers[:, -2]])
    exponents = points @ (
        lifted.T * np.resize(np.array(defaults.WITNESS_KERNEL_RATES, np.float32), len(centers))
    )
    return np.exp(np.maximum(exponents, -20, out=exponents), out=exponents)


def _whitened(instances: NDArray, random: Generator) -> NDArray[np.float32]:
    """Return the main components, half way to equal variances, with a mean square length of 1."""
    sample = instances[random.integers(len(instances), size=_SAMPLE)]
    mean = sample.mean(axis=0)
    sample -= mean
    if sample.shape[1] > 2 * _MOST_COMPONENTS:  # A random sketch, refined once, is close enough.
        basis = np.linalg.qr(sample.T @ (sample @ sample[: 2 * _MOST_COMPONENTS].T))[0]
    else:
        basis = np.eye(sample.shape[1], dtype=np.float32)
    sample = sample @ basis
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    axes = basis @ (axes * (np.abs(variances) + 0.05) ** -0.25)[:, -_MOST_COMPONENTS:]
    points = instances @ axes - mean @ axes
    points /= np.sqrt(np.vecdot(points, points).mean()) + 1e-9
    return np.column_stack([points, np.vecdot(points, points), np.ones_like(points[:, 0])])


def _leading(scores: NDArray, owners: NDArray) -> NDArray[np.bool_]:
    """Mark about the better half of each bag, by the model that thinks best of each instance."""
    order, sizes = np.lexsort((-scores.max(axis=0), owners)), np.bincount(owners)
    leading = np.empty(len(owners), bool)
    leading[order] = (
        np.arange(len(owners)) - offsets_of(sizes)[owners]
        < np.maximum(sizes // 2, defaults.WITNESS_FEWEST_KEPT)[owners]
    )
    return leading


def _standardised(values: NDArray) -> NDArray:
    return (values - values.mean(axis=1, keepdims=True)) / (
        values.std(axis=1, keepdims=True) + 1e-9
    )


def draw(chances: NDArray, count: int, random: Generator) -> NDArray[np.int64]:
    """Draw positions in proportion to their chances."""
    ends = np.cumsum(chances, dtype=float)
    return ends.searchsorted(random.random(count) * ends[-1])
