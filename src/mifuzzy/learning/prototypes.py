"""Rules from clusters: each cluster of a class becomes "close to this centre, then that class".

Centres stay where c-means put them. Widths start from the clusters' spreads, and are then fitted
to the labels together with the weights of the votes. Features are standardised throughout.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from mifuzzy.bags.stores import offsets_of, rows_of
from mifuzzy.clustering.cmeans import TooFewRows
from mifuzzy.clustering.points import Points
from mifuzzy.clustering.selection import Search, Settings

# Widths are stretched until a typical example fires its nearest rule at exp(-this). At a
# cluster's own spread, the product of many Gaussians would be next to 0 everywhere.
_TYPICAL_DISTANCE = 0.4
_FIRST_VOTE = 8.0
# Ridges on the votes, on the logarithm of each width's change, and on the biases' distance from
# the class shares, which are then the probabilities where no rule fires.
_VOTE_RIDGE, _WIDTH_RIDGE, _BIAS_RIDGE = 0.01, 0.3, 0.3
_LARGEST_LOG = 30.0
_STEPS = 50


@dataclass(frozen=True)
class Examples:
    """Standardised instances in bags, with each bag's class and weight."""

    instances: NDArray
    sizes: NDArray
    classes: NDArray
    weights: NDArray
    n_classes: int

    def __getitem__(self, chosen: NDArray) -> "Examples":
        sizes = self.sizes[chosen]
        instances = self.instances[rows_of(self.starts[chosen], sizes)]
        return Examples(
            instances, sizes, self.classes[chosen], self.weights[chosen], self.n_classes
        )

    @cached_property
    def starts(self) -> NDArray:
        return offsets_of(self.sizes)[:-1]

    @cached_property
    def powers(self) -> NDArray:
        """[x², x, 1]: any weighted squared distance is a product with it."""
        return np.column_stack([self.instances**2, self.instances, np.ones(len(self.instances))])

    @cached_property
    def log_shares(self) -> NDArray:
        totals = np.bincount(self.classes, self.weights, self.n_classes) + 1e-3
        return np.log(totals / totals.sum())


@dataclass(frozen=True)
class Prototypes:
    """Rules of strength exp(-Σ precision (x - center)²), each with a vote for its own class.

    A precision of 0 is a condition left out. `contrasts` says how much farther from the centre
    the data at large lies than the cluster does, feature by feature.
    """

    centers: NDArray
    precisions: NDArray
    contrasts: NDArray
    owners: NDArray
    votes: NDArray
    biases: NDArray

    @property
    def relevances(self) -> NDArray:
        """How much each condition does to tell its cluster from the rest."""
        return self.precisions * self.contrasts

    def distances(self, examples: Examples) -> tuple[NDArray, NDArray]:
        """Return each rule's distance to every instance, and its least in each bag."""
        scaled = self.precisions * self.centers
        constant = np.vecdot(scaled, self.centers)
        every = np.column_stack([self.precisions, -2 * scaled, constant]) @ examples.powers.T
        if len(examples.sizes) == len(examples.instances):
            return every, every
        return every, np.minimum.reduceat(every, examples.starts, axis=1)

    def strengths(self, examples: Examples) -> NDArray:
        """Return (n_rules, n_bags)."""
        return np.exp(-self.distances(examples)[1])

    def probabilities(self, strengths: NDArray) -> NDArray:
        """Return (n_classes, n_bags) from strengths (n_rules, n_bags)."""
        ballots = (np.arange(len(self.biases))[:, None] == self.owners) * self.votes
        scores = ballots @ strengths + self.biases[:, None]
        scores = np.exp(scores - scores.max(axis=0))
        return scores / scores.sum(axis=0)


def cluster_classes(examples: Examples, counts: NDArray, seed: int) -> Prototypes:
    """Make a rule from each of up to `counts[c]` clusters of class c."""
    codes = np.repeat(examples.classes, examples.sizes)
    weights = np.repeat(examples.weights / examples.sizes, examples.sizes)
    found = {
        code: _clusters(
            examples.instances[codes == code], weights[codes == code], counts[code], seed
        )
        for code in np.unique(codes[counts[codes] > 0])
    }
    owners = np.concatenate([np.full(len(part[0]), code) for code, part in found.items()])
    centers, variances, sizes = map(np.concatenate, zip(*found.values(), strict=True))
    # Alone, a small cluster's spread is noisy, and 0 where a feature happens to be constant.
    precisions = 1 / (0.45 * variances + 0.45 * (sizes @ variances) / sizes.sum() + 0.1)
    contrasts = np.maximum(1 + centers**2 - variances, 0.05)
    votes = np.full(len(owners), _FIRST_VOTE)
    return _stretched(
        Prototypes(centers, precisions, contrasts, owners, votes, examples.log_shares), examples
    )


def tune(rules: Prototypes, examples: Examples) -> Prototypes:
    """Fit widths, votes and biases to the labels."""
    start = np.concatenate([rules.biases, np.log(rules.votes), np.zeros(rules.precisions.size)])
    fitted = minimize(
        tuning_loss, start, (rules, examples), "L-BFGS-B", jac=True, options={"maxiter": _STEPS}
    )
    return _unpacked(fitted.x, rules)


def tuning_loss(vector: NDArray, start: Prototypes, examples: Examples) -> tuple[float, NDArray]:
    """Return the loss and its gradient, for biases, log votes and log changes of precision."""
    rules = _unpacked(vector, start)
    every, least = rules.distances(examples)
    loss, gradient, by_distance = _vote_loss(rules, np.exp(-np.maximum(least, 0)), examples)
    if every is not least:  # Only a bag's nearest instance has a gradient; copies share it.
        nearest = every == np.repeat(least, examples.sizes, axis=1)
        ties = np.add.reduceat(nearest, examples.starts, axis=1, dtype=float)
        by_distance = nearest * np.repeat(by_distance / ties, examples.sizes, axis=1)
    squares, values, count = np.split(
        by_distance @ examples.powers, [rules.centers.shape[1], -1], axis=1
    )
    by_log = (squares - 2 * rules.centers * values + rules.centers**2 * count) * rules.precisions
    changes = vector[len(gradient) :]
    return (
        loss + _WIDTH_RIDGE / 2 * changes @ changes,
        np.concatenate([gradient, by_log.ravel() + _WIDTH_RIDGE * changes]),
    )


def fit_votes(rules: Prototypes, strengths: NDArray, examples: Examples) -> Prototypes:
    """Fit votes and biases alone, to strengths of shape (n_rules, n_bags)."""
    strengths = np.ascontiguousarray(strengths)

    def loss(vector: NDArray) -> tuple[float, NDArray]:
        return _vote_loss(_unpacked(vector, rules), strengths, examples)[:2]

    start = np.concatenate([rules.biases, np.log(rules.votes)])
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 2 * _STEPS})
    return _unpacked(fitted.x, rules)


def tempered(rules: Prototypes, confidence: float, examples: Examples) -> Prototypes:
    """Shrink the scores towards the class shares; a confidence of 1 leaves them as they are."""
    biases = examples.log_shares + confidence * (rules.biases - examples.log_shares)
    return replace(rules, votes=confidence * rules.votes, biases=biases)


def prune(rules: Prototypes, examples: Examples, n_conditions: int) -> Prototypes:
    """Keep each rule's most relevant conditions, and tune again."""
    ranks = np.argsort(np.argsort(-rules.relevances, axis=1, kind="stable"), axis=1)
    kept = replace(rules, precisions=np.where(ranks < n_conditions, rules.precisions, 0.0))
    return tune(kept, examples)


def _clusters(rows: NDArray, weights: NDArray, count: int, seed: int) -> tuple[NDArray, ...]:
    """Return the clusters' centres, their variances in each feature, and their sizes."""
    points = Points.in_memory(rows, weights)
    settings = Settings(min(count, len(rows)), n_init=1 if count == 1 else 3, tol=1e-2, seed=seed)
    try:
        found = Search(points, replace(settings, n_jobs=1)).fit()
    except TooFewRows:
        return _clusters(rows, weights, min(count - 1, len(np.unique(rows, axis=0))), seed)
    centers = points.units.leave(found.centers)
    pulls = found.memberships.T**found.run.update.m * weights
    pulls /= pulls.sum(axis=1, keepdims=True)
    variances = pulls @ rows**2 - 2 * centers * (pulls @ rows) + centers**2
    return centers, np.maximum(variances, 0), weights @ found.memberships


def _stretched(rules: Prototypes, examples: Examples) -> Prototypes:
    own = rules.owners[:, None] == examples.classes
    nearest = np.where(own, rules.distances(examples)[1], np.inf).min(axis=0)
    typical = max(float(np.median(nearest[own.any(axis=0)])), 0.5)
    return replace(rules, precisions=rules.precisions * _TYPICAL_DISTANCE / typical)


def _unpacked(vector: NDArray, start: Prototypes) -> Prototypes:
    biases, logs = np.split(vector, [len(start.biases)])
    votes, factors = np.split(np.exp(logs.clip(-_LARGEST_LOG, _LARGEST_LOG)), [len(start.votes)])
    precisions = start.precisions * (factors.reshape(len(votes), -1) if len(factors) else 1)
    return replace(start, precisions=precisions, votes=votes, biases=biases)


def _vote_loss(
    rules: Prototypes, strengths: NDArray, examples: Examples
) -> tuple[float, NDArray, NDArray]:
    """Return the log loss with ridges, its gradient for biases and log votes, and for distances."""
    errors = rules.probabilities(strengths)
    true = examples.classes, np.arange(errors.shape[1])
    loss = -np.log(errors[true] + 1e-300) @ examples.weights
    errors[true] -= 1
    errors *= examples.weights
    by_distance = errors[rules.owners]
    by_distance *= strengths
    by_distance *= -rules.votes[:, None]
    drift = rules.biases - examples.log_shares
    loss += (_VOTE_RIDGE * rules.votes @ rules.votes + _BIAS_RIDGE * drift @ drift) / 2
    by_bias = errors.sum(axis=1) + _BIAS_RIDGE * drift
    by_log_vote = _VOTE_RIDGE * rules.votes**2 - by_distance.sum(axis=1)
    return float(loss), np.concatenate([by_bias, by_log_vote]), by_distance
