"""Candidate conditions, placed where the data is. Each is a rule of one condition: a word."""

import numpy as np
from numpy.typing import NDArray

from mifuzzy.learning.conditions import ABOVE, BELOW, NEAR, Premises, concatenate
from mifuzzy.learning.data.packing import PackedBags


def narrow_conditions(packed: PackedBags, n_centers: int = 10) -> Premises:
    """Return "near" conditions that tile each feature's values, closer where those are denser."""
    ordered = np.sort(packed.sample[0], axis=0)
    marks = ordered[np.linspace(2, len(ordered) - 3, 2 * n_centers + 1).astype(int)]
    widths = 0.6 * (marks[2::2] - marks[:-2:2])
    # Where many instances share a value, the set spans part of the way to the next one.
    gaps = np.diff(ordered, axis=0)
    least = 0.3 * np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=2.0)
    typical = np.maximum(least, 0.5 * np.median(widths, axis=0))
    return _vocabulary(NEAR, marks[1::2], np.maximum(widths, typical))


def extreme_conditions(packed: PackedBags, side: int | None = None) -> Premises:
    """Return conditions placed among the bags' largest and smallest values of each feature.

    They are "above" and "below", or all of the one `side` given.
    """
    scaling, parts = packed.scaling, []
    for direction, limits in ((ABOVE, scaling.highest), (BELOW, scaling.lowest)):
        scorers = Premises.of(np.arange(packed.n_features)[:, None], NEAR, limits[:, None], 1)
        # How far each bag's extreme falls short of the overall one.
        short = np.sort(np.sqrt(packed.pooled(scorers)[0]), axis=1)
        marks = short[:, (np.array([0.1, 0.4]) * short.shape[1]).astype(int)].T
        spreads = short.std(axis=1)
        marks = np.minimum(marks, short[:, -1] - spreads)
        widths = np.broadcast_to(np.where(spreads > 1e-3, 0.7 * spreads, 0), marks.shape)
        parts.append(
            _vocabulary(direction if side is None else side, limits - direction * marks, widths)
        )
    return concatenate(parts)


def shoulder_conditions(packed: PackedBags) -> Premises:
    """Return "above" and "below" conditions at a few quantiles of each feature."""
    ordered = np.sort(packed.sample[0], axis=0)
    marks = ordered[(np.array([0.1, 0.35, 0.65, 0.9]) * len(ordered)).astype(int)]
    widths = np.broadcast_to(np.maximum((marks[-1] - marks[0]) / 6, 0.05), marks[1:].shape)
    return concatenate(
        [_vocabulary(ABOVE, marks[1:], widths), _vocabulary(BELOW, marks[:-1], widths)]
    )


def _vocabulary(side: int, centers: NDArray, widths: NDArray) -> Premises:
    """Make one-condition rules from arrays of shape (per feature, features), without repeats."""
    fresh = np.ones(centers.shape, bool)
    fresh[1:] = centers[1:] != centers[:-1]
    usable = fresh & (widths > 0)
    usable[0, 0] |= not usable.any()  # Never empty.
    scales = 0.5 / np.maximum(widths[usable], 1e-6) ** 2
    features = np.nonzero(usable)[1]
    return Premises.of(features[:, None], side, centers[usable][:, None], scales[:, None])
