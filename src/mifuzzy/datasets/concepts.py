"""Bags that are positive when an instance lies at one of a few planted concepts."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mifuzzy.bags import Bags
from mifuzzy.datasets.simulated import SimulatedBags, require_at_least
from mifuzzy.errors import MifuzzyError

# No background instance is this close to a concept in all of the concept's features.
CLEARANCE = 0.12
_MARGIN = 0.15  # Centres keep this far from the faces of the unit cube.
_MAX_REDRAWS = 200


@dataclass(frozen=True, eq=False)
class ConceptBags(SimulatedBags):
    """Simulated bags with their planted concepts. It unpacks as ``bags, y``.

    Attributes
    ----------
    centers : array of shape (n_concepts, n_concept_features)
        Where each concept lies, in its own features.
    features : array of the same shape
        The columns of those features.
    bag_concepts : array of shape (n_bags,)
        The concept that each positive bag was drawn from, and -1 for a negative bag.
    """

    centers: NDArray[np.float64]
    features: NDArray[np.int64]
    bag_concepts: NDArray[np.int64]


def make_concept_bags(
    *,
    n_concepts: int = 2,
    n_irrelevant: int = 0,
    bags_per_concept: int = 50,
    n_negative: int = 50,
    bag_size: tuple[int, int] = (2, 10),
    n_witnesses: int = 1,
    n_decoys: int = 0,
    spread: float = 0.03,
    concept_seed: int = 0,
    random_state: int | Generator | None = None,
) -> ConceptBags:
    """Simulate the synthetic problem of Khalifa and Frigui (section 5.1) on the unit square.

    A positive bag has an instance at one of the concepts. Every other instance is uniform, but
    never within 0.12 of a concept in both of the first two features.

    Parameters
    ----------
    n_concepts : int
    n_irrelevant : int
        Uniform features added after the two that matter.
    bags_per_concept, n_negative : int
        The numbers of positive bags for each concept, and of negative bags.
    bag_size : (int, int)
        The fewest and the most instances in a bag.
    n_witnesses : int
        Instances at the concept in each positive bag.
    n_decoys : int
        The most instances at a concept in a negative bag, fewer than `n_witnesses`. With decoys,
        only counting tells the classes apart.
    spread : float
        The standard deviation of the witnesses about their centre.
    concept_seed : int
        Places the concepts.
    random_state : int, Generator or None
        Draws the bags. It does not move the concepts, so one draw is a test set for another.

    Returns
    -------
    ConceptBags
        It unpacks as ``bags, y``, and also holds `centers` and `instance_labels`.

    Examples
    --------
    >>> from mifuzzy.datasets import make_concept_bags
    >>> bags, y = make_concept_bags(random_state=0)
    >>> len(bags), int(y.sum())
    (150, 100)
    """
    require_at_least(1, n_concepts=n_concepts, bags_per_concept=bags_per_concept)
    require_at_least(0, n_irrelevant=n_irrelevant, n_negative=n_negative)
    layout = _Layout(
        _spread_out(np.random.default_rng(concept_seed), n_concepts, 2),
        np.tile([0, 1], (n_concepts, 1)),
        2 + n_irrelevant,
        spread,
    )
    bag_concepts = np.repeat(
        np.arange(-1, n_concepts), [n_negative] + [bags_per_concept] * n_concepts
    )
    random = np.random.default_rng(random_state)
    return layout.draw(random, random.permutation(bag_concepts), bag_size, n_witnesses, n_decoys)


def make_needle_bags(
    *,
    n_bags: int = 600,
    n_features: int = 20,
    n_concepts: int = 3,
    n_concept_features: int = 3,
    bag_size: tuple[int, int] = (5, 29),
    spread: float = 0.03,
    concept_seed: int = 0,
    random_state: int | Generator | None = None,
) -> ConceptBags:
    """Simulate narrow concepts, each in a few features of its own, among uniform noise.

    Every other bag is positive and has one instance at a concept. The options not listed here
    are those of `make_concept_bags`.

    Parameters
    ----------
    n_bags, n_features, n_concepts : int
    n_concept_features : int
        How many features, chosen at random, define each concept.

    Returns
    -------
    ConceptBags
        It unpacks as ``bags, y``, and also holds `centers`, `features` and `instance_labels`.

    Examples
    --------
    >>> from mifuzzy.datasets import make_needle_bags
    >>> make_needle_bags(n_bags=10).features.shape
    (3, 3)
    """
    require_at_least(1, n_bags=n_bags, n_concepts=n_concepts, n_concept_features=n_concept_features)
    require_at_least(n_concept_features, n_features=n_features)
    placing = np.random.default_rng(concept_seed)
    features = [placing.permutation(n_features)[:n_concept_features] for _ in range(n_concepts)]
    centers = placing.uniform(_MARGIN, 1 - _MARGIN, (n_concepts, n_concept_features))
    layout = _Layout(centers, np.sort(features), n_features, spread)
    index = np.arange(n_bags)
    bag_concepts = np.where(index % 2, index // 2 % n_concepts, -1)
    return layout.draw(np.random.default_rng(random_state), bag_concepts, bag_size, 1, 0)


def _spread_out(random: Generator, n_points: int, n_dimensions: int) -> NDArray[np.float64]:
    """Place each point at the one of twenty candidates that is farthest from those before it."""
    candidates = random.uniform(_MARGIN, 1 - _MARGIN, (n_points, 20, n_dimensions)).round(2)
    points = candidates[:, 0].copy()
    for index in range(1, n_points):
        gaps = np.abs(candidates[index][:, None] - points[:index]).sum(axis=2).min(axis=1)
        points[index] = candidates[index][gaps.argmax()]
    return points


@dataclass(frozen=True, eq=False)
class _Layout:
    centers: NDArray[np.float64]
    features: NDArray[np.int64]
    n_features: int
    spread: float

    def draw(
        self,
        random: Generator,
        bag_concepts: NDArray[np.int64],
        bag_size: tuple[int, int],
        n_witnesses: int,
        n_decoys: int,
    ) -> ConceptBags:
        fewest, most = bag_size
        require_at_least(0, n_decoys=n_decoys)
        require_at_least(n_decoys + 1, n_witnesses=n_witnesses)
        require_at_least(max(fewest, n_witnesses), **{"The largest bag_size": most})
        # Both classes share the least size, or size alone would give the label away.
        sizes = random.integers(max(fewest, n_witnesses), most + 1, len(bag_concepts))
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        positive = bag_concepts >= 0
        counts = np.where(positive, n_witnesses, random.integers(0, n_decoys + 1, len(sizes)))
        sources = np.where(
            positive, bag_concepts, random.integers(len(self.centers), size=len(sizes))
        )

        owners = np.repeat(np.arange(len(sizes)), sizes)
        shuffled_places = np.lexsort((random.random(len(owners)), owners)) - offsets[owners]
        planted = shuffled_places < counts[owners]
        concepts = sources[owners[planted]]
        instances = self._background(random, len(owners))
        instances[np.flatnonzero(planted)[:, None], self.features[concepts]] = random.normal(
            self.centers[concepts], self.spread
        ).clip(0, 1)

        names = [f"x{column + 1}" for column in range(self.n_features)]
        return ConceptBags(
            Bags(instances, offsets, feature_names=names, bag_column="bag", label_column="label"),
            positive.astype(np.int64),
            (planted & positive[owners]).astype(np.int64),
            self.centers,
            self.features,
            bag_concepts,
        )

    def _background(self, random: Generator, n_instances: int) -> NDArray[np.float64]:
        instances = np.empty((n_instances, self.n_features))
        pending = np.arange(n_instances)
        for _ in range(_MAX_REDRAWS):
            instances[pending] = random.random((len(pending), self.n_features))
            gaps = np.abs(instances[pending[:, None, None], self.features] - self.centers)
            pending = pending[(gaps.max(axis=2) < CLEARANCE).any(axis=1)]
            if not len(pending):
                return instances
        raise MifuzzyError(
            f"{len(self.centers)} concepts leave too little room for other instances. Use fewer."
        )
